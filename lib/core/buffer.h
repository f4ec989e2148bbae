/* Host memory that only grows, so that a warm call allocates nothing. */
#ifndef SACCADE_CORE_BUFFER_H
#define SACCADE_CORE_BUFFER_H

#include <saccade/base.h>

/* All zeros is an empty buffer. */
typedef struct host_buffer {
    void *data;
    size_t capacity;
} host_buffer;

/* Makes room for count * size bytes. Growing discards the contents. */
saccade_status host_buffer_reserve(host_buffer *buffer, size_t count, size_t size);
void host_buffer_release(host_buffer *buffer);

#endif
