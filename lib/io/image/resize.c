/* Which passes a resize takes, in which order, and in what memory. */
#include "io/image/resize.h"

#include "core/error.h"
#include "core/floats.h"
#include "io/image/image.h"
#include "io/image/resize_pass.h"

/* Each pass rounds to 8 bits, so their order shows in the result. This is Pillow 13's rule. */
bool resize_goes_down_first(const resize_axis *across, const resize_axis *down)
{
    const int64_t rows_lost = (int64_t)down->source_size - down->resized_size;
    const int64_t columns_lost = (int64_t)across->source_size - across->resized_size;
    return rows_lost > 0 && rows_lost > 2 * columns_lost;
}

saccade_status resize_check_scale(const saccade_image *image, int32_t width, int32_t height)
{
    enum { MOST_SHRINKING = 1 << 20 }; /* beyond it the weights round to nothing */
    if (image->width / width <= MOST_SHRINKING && image->height / height <= MOST_SHRINKING)
        return SACCADE_OK;
    return FAIL(SACCADE_ERROR_LIMIT,
                "%dx%d to %dx%d shrinks a side by more than the limit of %d times", image->width,
                image->height, width, height, MOST_SHRINKING);
}

/* Resizes `*image` along one axis into `target`, and makes it describe the result. */
static void run_pass(saccade_image *image, const resize_axis *axis, bool down, uint8_t *work,
                     uint8_t *target)
{
    if (axis->max_taps == 0)
        return;
    resize_pass(image, axis, down, work, target);
    const int32_t format = image_plain_format(image);
    const int32_t width = down ? image->width : axis->count;
    *image = image_over(target, width, down ? axis->count : image->height,
                        (size_t)width * format_channels(format), format);
}

saccade_status image_resize_window(const saccade_image *image, int32_t width, int32_t height,
                                   int32_t filter, image_window window, host_buffer *scratch,
                                   uint8_t *rgb)
{
    TRY(image_check_host(image));
    if (filter != SACCADE_FILTER_BILINEAR && filter != SACCADE_FILTER_BICUBIC &&
        filter != SACCADE_FILTER_LANCZOS)
        return FAIL(SACCADE_ERROR_ARGUMENT, "unknown resizing filter %d", filter);
    if (window.width == 0 || window.height == 0)
        return SACCADE_OK;
    TRY(resize_check_scale(image, width, height));
    const size_t row_size = (size_t)window.width * 3;
    if (width == image->width && height == image->height) {
        image_copy_window(image, window, SACCADE_FORMAT_RGB, rgb, row_size);
        return SACCADE_OK;
    }

    resize_axis across =
        resize_axis_measure(filter, image->width, width, window.left, window.width);
    resize_axis down =
        resize_axis_measure(filter, image->height, height, window.top, window.height);
    const bool down_first = resize_goes_down_first(&across, &down);
    const bool gray = image->format == SACCADE_FORMAT_GRAY;

    const size_t down_at = resize_axis_bytes(&across);
    const size_t work_at = down_at + resize_axis_bytes(&down);
    const size_t middle_at = work_at + resize_work_bytes(&across, &down);
    const size_t middle_pixels = down_first ? (size_t)across.source.count * down.count
                                            : (size_t)across.count * down.source.count;
    const size_t gray_at = middle_at + middle_pixels * (gray ? 1 : 3);
    TRY(host_buffer_reserve(scratch, gray_at + (gray ? (size_t)across.count * down.count : 0), 1));
    uint8_t *memory = scratch->data;
    resize_axis_weigh(&across, memory);
    resize_axis_weigh(&down, memory + down_at);

    saccade_image part = *image;
    part.data += down.source.first * part.row_stride + across.source.first * part.pixel_stride;
    part.width = across.source.count;
    part.height = down.source.count;
    run_pass(&part, down_first ? &down : &across, down_first, memory + work_at, memory + middle_at);
    run_pass(&part, down_first ? &across : &down, !down_first, memory + work_at,
             gray ? memory + gray_at : rgb);
    if (part.data != rgb)
        image_copy_window(&part, (image_window){0, 0, window.width, window.height},
                          SACCADE_FORMAT_RGB, rgb, row_size);
    return SACCADE_OK;
}

saccade_status saccade_image_resize(const saccade_image *image, int32_t width, int32_t height,
                                    int32_t filter, saccade_image **resized)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(resized);
    *resized = NULL;
    REQUIRE(image);
    uint8_t *rgb;
    TRY(image_create(width, height, resized, &rgb));
    host_buffer scratch = {0};
    const saccade_status status = image_resize_window(
        image, width, height, filter, (image_window){0, 0, width, height}, &scratch, rgb);
    host_buffer_release(&scratch);
    if (status != SACCADE_OK) {
        saccade_image_destroy(*resized);
        *resized = NULL;
    }
    return status;
}
