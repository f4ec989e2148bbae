/* tests/python compares drawn cases with Pillow itself. */
#include "properties.h"

typedef struct resizing {
    int width, height, new_width, new_height, filter;
} resizing;

static int draw_side(void)
{
    return draw_int(1, draw_int(0, 2) ? 90 : 4);
}

static resizing draw_resizing(void)
{
    resizing job = {.filter = draw_int(SACCADE_FILTER_LANCZOS, SACCADE_FILTER_BICUBIC)};
    job.width = draw_side();
    job.height = draw_side();
    job.new_width = draw_int(0, 5) ? draw_side() : job.width;
    job.new_height = draw_int(0, 5) ? draw_side() : job.height;
    return job;
}

/* Both destroy the image. */
static uint8_t *take_pixels(saccade_image *image)
{
    const size_t size = (size_t)3 * saccade_image_width(image) * saccade_image_height(image);
    uint8_t *rgb = test_memory(size, 1);
    ASSERT_OK(saccade_image_read(image, rgb, size));
    saccade_image_destroy(image);
    return rgb;
}

static uint8_t *take_resized(saccade_image *image, const resizing *job)
{
    saccade_image *resized;
    ASSERT_OK(saccade_image_resize(image, job->new_width, job->new_height, job->filter, &resized));
    saccade_image_destroy(image);
    ck_assert_int_eq(saccade_image_width(resized), job->new_width);
    ck_assert_int_eq(saccade_image_height(resized), job->new_height);
    return take_pixels(resized);
}

static void a_view_resizes_as_its_packed_copy(void)
{
    const resizing job = draw_resizing();
    const int turn = draw_int(1, 7), count = job.width * job.height;
    const uint8_t *rgb = draw_pixels(job.width, job.height);
    uint8_t *packed = test_memory(count, 3);
    for (int i = 0; i < 3 * count; i++)
        packed[i] = rgb[3 * turned_source(job.width, job.height, turn, i / 3) + i % 3];
    saccade_image *view = turned_view(rgb, job.width, job.height, turn);
    saccade_image *copy =
        turned_view(packed, saccade_image_width(view), saccade_image_height(view), 0);
    ck_assert_mem_eq(take_resized(view, &job), take_resized(copy, &job),
                     (size_t)3 * job.new_width * job.new_height);
}

/* One colour is the narrowest range, which even the filters that overshoot must keep. */
static void levels_stay_within_the_pictures_range(void)
{
    const resizing job = draw_resizing();
    const int low = draw_int(0, 255);
    const int high = job.filter == SACCADE_FILTER_BILINEAR ? draw_int(low, 255) : low;
    uint8_t *rgb = draw_pixels(job.width, job.height);
    for (int i = 0; i < 3 * job.width * job.height; i++)
        rgb[i] = (uint8_t)(low + rgb[i] * (high - low) / 255);
    const uint8_t *resized = take_resized(turned_view(rgb, job.width, job.height, 0), &job);
    for (int i = 0; i < 3 * job.new_width * job.new_height; i++)
        if (resized[i] < low || resized[i] > high)
            ck_abort_msg("%d is not from %d to %d", resized[i], low, high);
}

static void the_same_size_and_a_png_change_nothing(void)
{
    resizing job = draw_resizing();
    job.new_width = job.width;
    job.new_height = job.height;
    const uint8_t *rgb = draw_pixels(job.width, job.height);
    saccade_image *image = turned_view(rgb, job.width, job.height, 0), *decoded;
    uint8_t *png;
    size_t size;
    ASSERT_OK(saccade_image_encode_png(image, &png, &size));
    ASSERT_OK(saccade_image_decode(png, size, NULL, &decoded));
    saccade_bytes_destroy(png);
    saccade_image_destroy(image);
    ck_assert_mem_eq(take_resized(decoded, &job), rgb, (size_t)3 * job.width * job.height);
}

const property resizer_properties[] = {
    {"a view resizes as its packed copy", 150, a_view_resizes_as_its_packed_copy},
    {"levels stay within the picture's range", 150, levels_stay_within_the_pictures_range},
    {"the same size and a PNG change nothing", 40, the_same_size_and_a_png_change_nothing},
    {0}};
