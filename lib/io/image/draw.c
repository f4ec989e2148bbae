#include "core/error.h"
#include "core/floats.h"
#include "io/image/image.h"
#include "io/image/pixels.h"

#include <saccade/draw.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* From night blue through plum and coral to cream; each stop is lighter than the last. */
enum { RAMP_STOPS = 6 };
static const float ramp[RAMP_STOPS][3] = {{12, 16, 48},  {66, 38, 140},  {168, 50, 138},
                                          {240, 98, 76}, {253, 184, 64}, {255, 250, 214}};
static const uint8_t outline[3] = {255, 200, 64};

static saccade_status copy_as_rgb(const saccade_image *image, saccade_image **copy, uint8_t **rgb)
{
    TRY(image_check_host(image));
    TRY(image_create(image->width, image->height, copy, rgb));
    image_copy_window(image, (image_window){0, 0, image->width, image->height}, SACCADE_FORMAT_RGB,
                      *rgb, (size_t)image->width * 3);
    return SACCADE_OK;
}

static float luminance(const uint8_t *rgb)
{
    return 0.299f * (float)rgb[0] + 0.587f * (float)rgb[1] + 0.114f * (float)rgb[2];
}

/* The value at the top of the ramp: the 99th percentile of the positive values, to within 7%, so
 * that a few peaks do not flatten the rest. Positive floats sort as their bits do. */
static float hottest_value(const float *map, size_t count)
{
    enum { DROPPED_BITS = 19, BINS = 1 << (31 - DROPPED_BITS) };
    uint32_t histogram[BINS] = {0}, positives = 0, bits;
    for (size_t i = 0; i < count; i++) {
        if (map[i] > 0) {
            memcpy(&bits, &map[i], sizeof bits);
            histogram[bits >> DROPPED_BITS]++;
            positives++;
        }
    }
    uint32_t bin = BINS - 1;
    for (uint32_t above = 0; bin > 1 && (above += histogram[bin]) <= positives / 100;)
        bin--;
    float value;
    bits = bin << DROPPED_BITS;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* `heat` is from 0 to 1. The picture shows through most where it is cold. */
static void paint_heat(uint8_t *pixel, float heat)
{
    const float position = heat * (RAMP_STOPS - 1);
    const int stop = smaller((int)position, RAMP_STOPS - 2);
    const float between = position - (float)stop;
    const float cover = 0.6f + 0.35f * heat, behind = (1 - cover) * luminance(pixel);
    for (int c = 0; c < 3; c++) {
        const float color = ramp[stop][c] + between * (ramp[stop + 1][c] - ramp[stop][c]);
        pixel[c] = (uint8_t)(cover * color + behind);
    }
}

saccade_status saccade_draw_heat_map(const saccade_image *image, const float *map, size_t count,
                                     saccade_image **picture)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(picture);
    *picture = NULL;
    REQUIRE(image);
    REQUIRE(map);
    if (count != (size_t)image->width * image->height)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the map has %zu values, but the image is %dx%d", count,
                    image->width, image->height);
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(map[i]))
            return FAIL(SACCADE_ERROR_NUMERIC, "value %zu of the map is NaN or infinite", i);
        if (map[i] < 0)
            return FAIL(SACCADE_ERROR_ARGUMENT, "value %zu of the map is negative", i);
    }
    uint8_t *rgb;
    TRY(copy_as_rgb(image, picture, &rgb));
    const float hottest = hottest_value(map, count);
    for (size_t i = 0; i < count; i++)
        paint_heat(rgb + 3 * i, map[i] < hottest ? map[i] / hottest : 1);
    return SACCADE_OK;
}

typedef struct patch_grid {
    int32_t size, columns, rows;
    bool *chosen;
} patch_grid;

static bool is_chosen(const patch_grid *grid, int64_t x, int64_t y)
{
    if (x < 0 || y < 0)
        return false;
    const int64_t column = x / grid->size, row = y / grid->size;
    return column < grid->columns && row < grid->rows && grid->chosen[row * grid->columns + column];
}

/* Neighbouring patches share one outline, which leaves more of the picture to see. */
static bool is_on_outline(const patch_grid *grid, int64_t x, int64_t y)
{
    const int64_t thickness = 1 + grid->size / 32;
    return !is_chosen(grid, x - thickness, y) || !is_chosen(grid, x + thickness, y) ||
           !is_chosen(grid, x, y - thickness) || !is_chosen(grid, x, y + thickness);
}

static void paint_patches(const patch_grid *grid, int32_t width, int32_t height, uint8_t *pixel)
{
    /* An outline would cover most of a smaller patch. */
    const bool outlined = grid->size >= 4;
    for (int32_t y = 0; y < height; y++) {
        for (int32_t x = 0; x < width; x++, pixel += 3) {
            if (!is_chosen(grid, x, y)) {
                const float gray = luminance(pixel);
                for (int c = 0; c < 3; c++)
                    pixel[c] = (uint8_t)(0.15f * (float)pixel[c] + 0.2f * gray);
            } else if (outlined && is_on_outline(grid, x, y)) {
                memcpy(pixel, outline, sizeof outline);
            }
        }
    }
}

static saccade_status check_patch_size(const saccade_image *image, int32_t patch_size)
{
    if (patch_size < 1 || patch_size > smaller(image->width, image->height))
        return FAIL(SACCADE_ERROR_ARGUMENT, "a patch size of %d does not fit a %dx%d image",
                    patch_size, image->width, image->height);
    return SACCADE_OK;
}

saccade_status saccade_draw_patches(const saccade_image *image, int32_t patch_size,
                                    const int32_t *patches, size_t count, saccade_image **picture)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(picture);
    *picture = NULL;
    REQUIRE(image);
    if (count > 0)
        REQUIRE(patches);
    REQUIRE_AT_MOST(count, INT32_MAX);
    TRY(check_patch_size(image, patch_size));
    patch_grid grid = {patch_size, image->width / patch_size, image->height / patch_size, NULL};
    const int32_t total = grid.columns * grid.rows;
    for (size_t i = 0; i < count; i++)
        if (patches[i] < 0 || patches[i] >= total)
            return FAIL(SACCADE_ERROR_ARGUMENT, "there is no patch %d in a grid of %dx%d",
                        patches[i], grid.columns, grid.rows);
    grid.chosen = calloc((size_t)total, sizeof *grid.chosen);
    if (!grid.chosen)
        return FAIL_MEMORY();
    for (size_t i = 0; i < count; i++)
        grid.chosen[patches[i]] = true;
    uint8_t *rgb;
    const saccade_status status = copy_as_rgb(image, picture, &rgb);
    if (status == SACCADE_OK)
        paint_patches(&grid, image->width, image->height, rgb);
    free(grid.chosen);
    return status;
}

static void paint_cell(uint8_t *corner, int64_t stride, int64_t width, int64_t height, double light)
{
    for (int c = 0; c < 3; c++) {
        int64_t sum = 0;
        for (int64_t i = 0; i < width * height; i++)
            sum += corner[i / width * stride + i % width * 3 + c];
        for (int64_t i = 0; i < width * height; i++)
            corner[i / width * stride + i % width * 3 + c] =
                (uint8_t)(light * (double)sum / (double)(width * height) + 0.5);
    }
}

/* The cells double in size with each fifth that `share` is below 1. */
static void paint_coarsely(uint8_t *corner, int64_t stride, int64_t size, float share)
{
    const int halvings = (int)(5 * (1 - share));
    const int64_t cells =
        halvings == 0 ? size : smaller((int32_t)size, halvings < 4 ? 16 >> halvings : 1);
    const double light = share > 0 ? fmin(1, 0.45 + 0.7 * share) : 0.2;
    for (int64_t i = 0; i < cells * cells; i++) {
        const int64_t row = i / cells, column = i % cells;
        const int64_t top = row * size / cells, left = column * size / cells;
        paint_cell(corner + top * stride + 3 * left, stride, (column + 1) * size / cells - left,
                   (row + 1) * size / cells - top, light);
    }
}

saccade_status saccade_draw_acuity(const saccade_image *image, int32_t patch_size,
                                   const float *acuity, size_t count, saccade_image **picture)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(picture);
    *picture = NULL;
    REQUIRE(image);
    REQUIRE(acuity);
    TRY(check_patch_size(image, patch_size));
    const size_t columns = image->width / patch_size, rows = image->height / patch_size;
    if (count != columns * rows)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the acuity has %zu values, but the grid is %zux%zu",
                    count, columns, rows);
    float sharpest = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(acuity[i]) || acuity[i] < 0)
            return FAIL(SACCADE_ERROR_ARGUMENT,
                        "value %zu of the acuity is negative, NaN or infinite", i);
        sharpest = fmaxf(sharpest, acuity[i]);
    }
    uint8_t *rgb;
    TRY(copy_as_rgb(image, picture, &rgb));
    const int64_t stride = 3 * (int64_t)image->width;
    for (size_t i = 0; i < count; i++)
        paint_coarsely(rgb + (i / columns * stride + i % columns * 3) * patch_size, stride,
                       patch_size, sharpest > 0 ? acuity[i] / sharpest : 0);
    return SACCADE_OK;
}
