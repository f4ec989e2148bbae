/* Pillow's resizing, to the bit. */
#ifndef SACCADE_IO_RESIZE_H
#define SACCADE_IO_RESIZE_H

#include "core/buffer.h"

#include <saccade/image.h>

typedef struct image_window {
    int32_t left, top, width, height;
} image_window;

/* Writes one window of the image resized to width x height, as packed RGB, and computes no more
 * than that window needs. The window lies inside the resized image. `scratch` is the only memory
 * allocated. */
saccade_status image_resize_window(const saccade_image *image, int32_t width, int32_t height,
                                   int32_t filter, image_window window, host_buffer *scratch,
                                   uint8_t *rgb);

/* Refuses a resizing that the weights are too coarse for. */
saccade_status resize_check_scale(const saccade_image *image, int32_t width, int32_t height);

#endif
