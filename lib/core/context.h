#ifndef SACCADE_CORE_CONTEXT_H
#define SACCADE_CORE_CONTEXT_H

#include <saccade/backend.h>
#include <saccade/context.h>
#include <saccade/image.h>

#include <stdatomic.h>

struct saccade_context {
    atomic_int references;
    int32_t threads;
    size_t max_batch;
    const saccade_backend *backend;
    saccade_device *device;
    saccade_device_traits traits;
    void *module; /* from dlopen; NULL for the built-in backend */
};

/* Adds a reference, which saccade_context_destroy drops. */
saccade_context *context_retain(saccade_context *context);

/* Refuses a batch of images that is too long, or has a NULL in it. */
saccade_status check_batch(const saccade_context *context, saccade_image *const *images,
                           size_t count);

#endif
