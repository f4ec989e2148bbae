/* Filling a data set from the caller's arrays. */
#include "core/error.h"
#include "io/dataset/dataset.h"
#include "io/image/image.h"
#include "io/image/pixels.h"

#include <stdio.h>
#include <stdlib.h>

saccade_status dataset_copy_labels(saccade_dataset *dataset, const int32_t *classes, size_t count,
                                   const char *const *names, size_t name_count)
{
    for (size_t i = 0; i < name_count; i++)
        if (!names || !names[i] || !*names[i])
            return FAIL(SACCADE_ERROR_ARGUMENT, "class %zu has no name", i);
    for (size_t i = 0; i < count; i++) {
        if (classes[i] < 0)
            return FAIL(SACCADE_ERROR_ARGUMENT, "picture %zu: its class, %d, is negative", i,
                        classes[i]);
        if (names && (size_t)classes[i] >= name_count)
            return FAIL(SACCADE_ERROR_ARGUMENT,
                        "picture %zu: its class, %d, is beyond the %zu names", i, classes[i],
                        name_count);
        char number[16];
        snprintf(number, sizeof number, "%d", classes[i]);
        TRY(dataset_add(dataset, "", names ? names[classes[i]] : number, 0));
    }
    return SACCADE_OK;
}

saccade_status dataset_copy_pictures(saccade_dataset *dataset, const saccade_view *first,
                                     int64_t stride)
{
    TRY(view_check(first));
    const size_t count = saccade_dataset_count(dataset);
    const int64_t limit = PTRDIFF_MAX / 4 / (int64_t)count;
    if (stride < -limit || stride > limit)
        return FAIL(SACCADE_ERROR_ARGUMENT, "picture_stride reaches beyond any memory");
    dataset->width = first->width;
    dataset->height = first->height;
    dataset->format = image_plain_format(&(saccade_image){.format = first->format});
    const size_t row_size = (size_t)first->width * format_channels(dataset->format);
    const size_t size = row_size * first->height;
    dataset->pixels.data = calloc(count, size);
    if (!dataset->pixels.data)
        return FAIL(SACCADE_ERROR_MEMORY, "out of memory for %zu pictures of %zu bytes", count,
                    size);
    dataset->pixels.size = dataset->pixels.capacity = count * size;

    saccade_view view = *first;
    for (size_t i = 0; i < count; i++) {
        view.data = (const uint8_t *)first->data + (int64_t)i * stride;
        saccade_image *image;
        const saccade_status status = saccade_image_from_view(&view, &image);
        if (status != SACCADE_OK)
            return FAIL(status, "picture %zu: %s", i, saccade_error_message());
        image_copy_window(image, (image_window){0, 0, view.width, view.height}, dataset->format,
                          (uint8_t *)dataset->pixels.data + i * size, row_size);
        saccade_image_destroy(image);
    }
    return SACCADE_OK;
}
