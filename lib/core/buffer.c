#include "core/buffer.h"

#include "core/error.h"

#include <stdlib.h>

saccade_status host_buffer_reserve(host_buffer *buffer, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return FAIL_MEMORY();
    if (bytes <= buffer->capacity)
        return SACCADE_OK;
    host_buffer_release(buffer);
    buffer->data = malloc(bytes);
    if (!buffer->data)
        return FAIL_MEMORY();
    buffer->capacity = bytes;
    return SACCADE_OK;
}

void host_buffer_release(host_buffer *buffer)
{
    free(buffer->data);
    *buffer = (host_buffer){0};
}
