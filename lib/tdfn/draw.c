/* The picture of an episode, which is replayed through the public calls. */
#include "core/error.h"
#include "core/floats.h"
#include "io/image/image.h"
#include "tdfn/sensor.h"

#include <saccade/draw.h>
#include <saccade/episode.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_PANEL = 160, MOST_COLUMNS = 9, GAP = 8, DOT = 3, CAPTION = 5 * DOT + GAP };

static const uint8_t ink[3] = {40, 40, 40}, latest[3] = {255, 200, 64}, earlier[3] = {150, 118, 48},
                     path[3] = {40, 170, 255};

typedef struct area {
    int32_t left, top, width, height;
} area;

/* A place in the picture's RGB pixels. */
typedef struct canvas {
    uint8_t *origin;
    ptrdiff_t stride;
} canvas;

typedef struct drawing {
    const int32_t *fixations;
    int32_t side, overview_side, region_side; /* in input pixels */
    int32_t scale;
    saccade_episode *episode;
    uint8_t *input, *scratch; /* side x side, RGB */
} drawing;

static canvas moved(canvas from, ptrdiff_t x, ptrdiff_t y)
{
    return (canvas){from.origin + y * from.stride + 3 * x, from.stride};
}

static void fill(canvas target, area box, const uint8_t color[3])
{
    for (int32_t y = box.top; y < box.top + box.height; y++)
        for (int32_t x = box.left; x < box.left + box.width; x++)
            memcpy(moved(target, x, y).origin, color, 3);
}

static area enlarged(const drawing *drawing, area box)
{
    const int32_t scale = drawing->scale;
    return (area){box.left * scale, box.top * scale, box.width * scale, box.height * scale};
}

static const uint8_t *pixel_at(const drawing *drawing, const uint8_t *rgb, size_t x, size_t y)
{
    return rgb + 3 * (y * drawing->side + x);
}

/* Pixels stay square, so that the picture shows no more detail than the model has. */
static void paint_pixels(const drawing *drawing, canvas panel, const uint8_t *rgb, area box)
{
    for (int32_t y = box.top; y < box.top + box.height; y++)
        for (int32_t x = box.left; x < box.left + box.width; x++)
            fill(panel, enlarged(drawing, (area){x, y, 1, 1}), pixel_at(drawing, rgb, x, y));
}

static void paint_overview(const drawing *drawing, canvas panel)
{
    const int32_t block = drawing->side / drawing->overview_side, count = block * block;
    for (int32_t top = 0; top < drawing->side; top += block) {
        for (int32_t left = 0; left < drawing->side; left += block) {
            uint8_t mean[3];
            for (int c = 0; c < 3; c++) {
                int32_t sum = count / 2;
                for (int32_t i = 0; i < count; i++)
                    sum += pixel_at(drawing, drawing->input, left + i % block, top + i / block)[c];
                mean[c] = (uint8_t)(sum / count);
            }
            fill(panel, enlarged(drawing, (area){left, top, block, block}), mean);
        }
    }
}

static area region_of(const drawing *drawing, size_t fixation)
{
    const int32_t side = drawing->region_side, *point = drawing->fixations + 2 * fixation;
    return (area){point[0] - side / 2, point[1] - side / 2, side, side};
}

static void paint_outline(canvas panel, area box, int32_t thickness, const uint8_t color[3])
{
    for (int32_t y = 0; y < box.height; y++)
        for (int32_t x = 0; x < box.width; x++)
            if (x < thickness || y < thickness || x >= box.width - thickness ||
                y >= box.height - thickness)
                fill(panel, (area){box.left + x, box.top + y, 1, 1}, color);
}

/* A line between two regions' centres, with round ends and smooth edges. */
static void paint_stroke(const drawing *drawing, canvas panel, size_t from, size_t to, float radius)
{
    const area start = enlarged(drawing, region_of(drawing, from));
    const area end = enlarged(drawing, region_of(drawing, to));
    const float dx = (float)(end.left - start.left), dy = (float)(end.top - start.top);
    const float centre = (float)(start.width - 1) / 2, square = fmaxf(dx * dx + dy * dy, 1);
    const int32_t top = (int32_t)((float)start.top + centre + fminf(dy, 0) - radius - 1);
    const int32_t bottom = (int32_t)((float)start.top + centre + fmaxf(dy, 0) + radius + 1);
    for (int32_t y = top < 0 ? 0 : top; y <= bottom && y < drawing->side * drawing->scale; y++) {
        for (int32_t x = 0; x < drawing->side * drawing->scale; x++) {
            const float u = (float)(x - start.left) - centre, v = (float)(y - start.top) - centre;
            const float along = (u * dx + v * dy) / square;
            const float nearest = along < 0 ? 0 : along > 1 ? 1 : along;
            const float across = u - nearest * dx, down = v - nearest * dy;
            const float cover = radius + 0.5F - sqrtf(across * across + down * down);
            uint8_t *pixel = moved(panel, x, y).origin;
            for (int c = 0; cover > 0 && c < 3; c++)
                pixel[c] =
                    (uint8_t)((float)pixel[c] + fminf(cover, 1) * (float)(path[c] - pixel[c]));
        }
    }
}

/* The input, dim where it has not been seen, under the first `count` fixations. */
static void paint_scan_path(const drawing *drawing, canvas panel, size_t count)
{
    for (int32_t i = 0; i < 3 * drawing->side * drawing->side; i++)
        drawing->scratch[i] = (uint8_t)(24 + drawing->input[i] / 4);
    paint_pixels(drawing, panel, drawing->scratch, (area){0, 0, drawing->side, drawing->side});
    for (size_t i = 0; i < count; i++)
        paint_pixels(drawing, panel, drawing->input, region_of(drawing, i));
    for (size_t i = 0; i + 1 < count; i++)
        paint_outline(panel, enlarged(drawing, region_of(drawing, i)), 1, earlier);
    /* Older saccades are thinner, so that the newest stands out in a long path. */
    for (size_t i = 0; i + 1 < count; i++) {
        paint_stroke(drawing, panel, i, i + 1, i + 2 == count ? 1.5F : 0.6F);
        paint_stroke(drawing, panel, i, i, 2.5F);
    }
    paint_stroke(drawing, panel, count - 1, count - 1, 4);
    paint_outline(panel, enlarged(drawing, region_of(drawing, count - 1)), 2, latest);
}

static void paint_number(canvas caption, int32_t number)
{
    /* Three dots by five: each octal digit is a row. */
    static const uint16_t glyphs[10] = {075557, 026227, 071747, 071717, 055711,
                                        074717, 074757, 071111, 075757, 075717};
    char text[16];
    for (int i = 0, length = snprintf(text, sizeof text, "%d", number); i < length; i++)
        for (int32_t dot = 0; dot < 15; dot++)
            if (glyphs[text[i] - '0'] >> (14 - dot) & 1)
                fill(caption, (area){(4 * i + dot % 3) * DOT, dot / 3 * DOT, DOT, DOT}, ink);
}

static saccade_status take_pixels(const drawing *drawing, saccade_image *image, uint8_t *rgb)
{
    const saccade_status status =
        saccade_image_read(image, rgb, (size_t)3 * drawing->side * drawing->side);
    saccade_image_destroy(image);
    return status;
}

static saccade_status paint_column(const drawing *drawing, canvas column, size_t count)
{
    if (count > 0) {
        const int32_t *point = drawing->fixations + 2 * (count - 1);
        TRY(saccade_episode_fixate(drawing->episode, point[0], point[1], NULL));
        paint_scan_path(drawing, moved(column, 0, CAPTION), count);
    } else {
        paint_overview(drawing, moved(column, 0, CAPTION));
    }
    paint_number(column, (int32_t)count);
    saccade_image *reconstruction;
    TRY(saccade_episode_reconstruct(drawing->episode, &reconstruction));
    TRY(take_pixels(drawing, reconstruction, drawing->scratch));
    paint_pixels(drawing, moved(column, 0, CAPTION + drawing->side * drawing->scale + GAP / 2),
                 drawing->scratch, (area){0, 0, drawing->side, drawing->side});
    return SACCADE_OK;
}

static saccade_status draw(drawing *drawing, saccade_tdfn *model, const saccade_image *image,
                           int32_t count, saccade_image **picture)
{
    saccade_image *prepared;
    TRY(saccade_tdfn_prepare(model, image, &prepared));
    TRY(take_pixels(drawing, prepared, drawing->input));
    TRY(saccade_episode_create(model, NULL, &drawing->episode));
    TRY(saccade_episode_begin(drawing->episode, image));

    const int32_t bands = count / MOST_COLUMNS + 1, columns = count / bands + 1;
    const int32_t panel = drawing->side * drawing->scale;
    const int32_t across = panel + GAP, down = CAPTION + 2 * panel + GAP / 2 + 2 * GAP;
    const int32_t width = GAP + columns * across, height = bands * down;
    canvas whole = {.stride = 3 * (ptrdiff_t)width};
    TRY(image_create(width, height, picture, &whole.origin));
    memset(whole.origin, 255, (size_t)whole.stride * height);
    for (int32_t i = 0; i <= count; i++)
        TRY(paint_column(drawing,
                         moved(whole, GAP + i % columns * across, GAP + i / columns * down), i));
    return SACCADE_OK;
}

saccade_status saccade_draw_fixations(saccade_tdfn *model, const saccade_image *image,
                                      const int32_t *fixations, size_t count,
                                      saccade_image **picture)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(picture);
    *picture = NULL;
    REQUIRE(model);
    REQUIRE(image);
    if (count > 0)
        REQUIRE(fixations);
    if (count > MOST_FIXATIONS)
        return FAIL(SACCADE_ERROR_LIMIT, "an episode holds at most %d fixations, not %zu",
                    MOST_FIXATIONS, count);
    const int32_t side = (int32_t)saccade_tdfn_property(model, SACCADE_TDFN_IMAGE_SIZE);
    drawing drawing = {
        .fixations = fixations,
        .side = side,
        .overview_side = (int32_t)saccade_tdfn_property(model, SACCADE_TDFN_OVERVIEW_SIZE),
        .region_side = (int32_t)saccade_tdfn_property(model, SACCADE_TDFN_REGION_SIZE),
        .scale = (SMALLEST_PANEL + side - 1) / side,
        .input = calloc((size_t)side * side, 3),
        .scratch = calloc((size_t)side * side, 3),
    };
    const saccade_status status = drawing.input && drawing.scratch
                                      ? draw(&drawing, model, image, (int32_t)count, picture)
                                      : FAIL_MEMORY();
    if (status != SACCADE_OK) {
        saccade_image_destroy(*picture);
        *picture = NULL;
    }
    saccade_episode_destroy(drawing.episode);
    free(drawing.scratch);
    free(drawing.input);
    return status;
}
