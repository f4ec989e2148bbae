/* Images from the caller's own pixels. */
#include "core/error.h"
#include "core/floats.h"
#include "io/image/image.h"
#include "io/image/pixels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Small enough that the sum of a view's three offsets cannot overflow. */
static bool stride_is_possible(int64_t stride, int32_t count)
{
    const int64_t limit = PTRDIFF_MAX / 4 / count;
    return stride >= -limit && stride <= limit;
}

static saccade_status check_anywhere(const saccade_view *view)
{
    REQUIRE(view);
    if (view->size < sizeof *view)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the view's size is %u; set it to sizeof(saccade_view)",
                    view->size);
    if (!view->data)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the pointer to the pixels is NULL");
    TRY(image_check_size(view->width, view->height));
    if (format_channels(view->format) == 0)
        return FAIL(SACCADE_ERROR_ARGUMENT, "unknown pixel format %d", view->format);
    if (view->type < SACCADE_TYPE_U8 || view->type > SACCADE_TYPE_F32)
        return FAIL(SACCADE_ERROR_ARGUMENT, "unknown sample type %d", view->type);
    if (view->device != SACCADE_DEVICE_HOST && view->device != SACCADE_DEVICE_CUDA)
        return FAIL(SACCADE_ERROR_UNSUPPORTED,
                    "the pixels are on device %d, which is neither the host nor CUDA",
                    view->device);
    if (!stride_is_possible(view->row_stride, view->height) ||
        !stride_is_possible(view->pixel_stride, view->width) ||
        !stride_is_possible(view->channel_stride, format_channels(view->format)))
        return FAIL(SACCADE_ERROR_ARGUMENT, "the strides reach beyond any memory");
    return SACCADE_OK;
}

saccade_status view_check(const saccade_view *view)
{
    TRY(check_anywhere(view));
    if (view->device != SACCADE_DEVICE_HOST)
        return FAIL(SACCADE_ERROR_UNSUPPORTED,
                    "the view is of CUDA memory, and this needs it on the host; copy it there");
    return SACCADE_OK;
}

static float wide_sample(const uint8_t *address, int32_t type)
{
    if (type == SACCADE_TYPE_U16) {
        uint16_t value;
        memcpy(&value, address, sizeof value);
        return value;
    }
    float value;
    memcpy(&value, address, sizeof value);
    return value;
}

static saccade_status refuse_sample(const saccade_view *view, int32_t x, int32_t y, float value)
{
    if (!isfinite(value))
        return FAIL(SACCADE_ERROR_NUMERIC, "pixel (%d, %d) is NaN or infinite", x, y);
    return FAIL(SACCADE_ERROR_ARGUMENT, "pixel (%d, %d) holds %g, outside the range %g to %g", x, y,
                value, view->black, view->white);
}

static saccade_status narrow_samples(const saccade_view *view, uint8_t *pixels)
{
    const int channels = format_channels(view->format);
    const int used = channels == 4 && !format_has_alpha(view->format) ? 3 : channels;
    const double scale = 255 / ((double)view->white - view->black);
    for (int32_t y = 0; y < view->height; y++) {
        const uint8_t *row = (const uint8_t *)view->data + y * view->row_stride;
        for (int32_t x = 0; x < view->width; x++, pixels += channels) {
            for (int c = 0; c < used; c++) {
                const float value = wide_sample(
                    row + x * view->pixel_stride + c * view->channel_stride, view->type);
                const double level = ((double)value - view->black) * scale + 0.5;
                if (!(level >= 0 && level < 256))
                    return refuse_sample(view, x, y, value);
                pixels[c] = (uint8_t)level;
            }
        }
    }
    return SACCADE_OK;
}

static saccade_status convert_view(const saccade_view *view, saccade_image **image)
{
    USE_DEFAULT_FLOATS;
    uint8_t *pixels;
    TRY(image_allocate(view->width, view->height, view->format, image, &pixels));
    const saccade_status status = narrow_samples(view, pixels);
    if (status != SACCADE_OK) {
        saccade_image_destroy(*image);
        *image = NULL;
    }
    return status;
}

static saccade_status check_range(const saccade_view *view)
{
    USE_DEFAULT_FLOATS;
    if (!isfinite(view->black) || !isfinite(view->white) || view->black >= view->white)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the view's black (%g) must be below its white (%g)",
                    view->black, view->white);
    return SACCADE_OK;
}

saccade_status saccade_image_from_view(const saccade_view *view, saccade_image **image)
{
    REQUIRE(image);
    *image = NULL;
    TRY(check_anywhere(view));
    const bool wide = view->type != SACCADE_TYPE_U8;
    if (wide)
        TRY(check_range(view));
    if (wide && view->device == SACCADE_DEVICE_HOST)
        return convert_view(view, image);
    *image = malloc(sizeof **image);
    if (!*image)
        return FAIL_MEMORY();
    **image = (saccade_image){.data = view->data,
                              .width = view->width,
                              .height = view->height,
                              .format = view->format,
                              .row_stride = view->row_stride,
                              .pixel_stride = view->pixel_stride,
                              .channel_stride = view->channel_stride,
                              .device = view->device,
                              .type = view->type,
                              .black = wide ? view->black : 0,
                              .white = wide ? view->white : 0};
    return SACCADE_OK;
}

saccade_status saccade_image_wrap(const void *pixels, int32_t width, int32_t height,
                                  int64_t row_stride, int32_t format, saccade_image **image)
{
    REQUIRE(image);
    *image = NULL;
    const int64_t row_size = (int64_t)width * format_channels(format);
    if (height > 1 && row_stride > -row_size && row_stride < row_size)
        return FAIL(SACCADE_ERROR_ARGUMENT, "row_stride is %lld, but a row takes %lld bytes",
                    (long long)row_stride, (long long)row_size);
    const saccade_view view = {.size = sizeof view,
                               .format = format,
                               .type = SACCADE_TYPE_U8,
                               .data = pixels,
                               .width = width,
                               .height = height,
                               .row_stride = row_stride,
                               .pixel_stride = format_channels(format),
                               .channel_stride = 1};
    return saccade_image_from_view(&view, image);
}
