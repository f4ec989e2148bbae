#include "core/context.h"

#include "core/error.h"
#include "core/floats.h"
#include "core/options.h"
#include "core/registry.h"

#include <sched.h>
#include <stdlib.h>

static int32_t cpus_in_affinity_mask(void)
{
    cpu_set_t mask[8]; /* room for 8,192 CPUs */
    if (sched_getaffinity(0, sizeof mask, mask) != 0)
        return 1;
    return CPU_COUNT_S(sizeof mask, mask);
}

static saccade_status open_device(saccade_context *context, const saccade_options *options)
{
    const int32_t threads = (int32_t)option_int(options, OPTION_THREADS);
    context->threads = threads ? threads : cpus_in_affinity_mask();
    TRY(registry_open(option_string(options, OPTION_BACKEND), &context->backend, &context->module));
    const saccade_device_settings settings = {
        .threads = context->threads,
        .precision = option_string(options, OPTION_PRECISION),
        .isa = option_string(options, OPTION_ISA),
        .ordinal = (int32_t)option_int(options, OPTION_DEVICE),
        .caller_stream = option_stream(options),
    };
    const char *reason = "failed to start";
    const saccade_status status =
        context->backend->device_create(&settings, &context->device, &reason);
    if (status != SACCADE_OK)
        return FAIL(status, "backend '%s': %s", context->backend->name, reason);
    context->traits = *context->backend->traits(context->device);
    return SACCADE_OK;
}

saccade_status saccade_context_create(const saccade_options *options, saccade_context **context)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(context);
    *context = calloc(1, sizeof **context);
    if (!*context)
        return FAIL_MEMORY();
    atomic_init(&(*context)->references, 1);
    (*context)->max_batch = (size_t)option_int(options, OPTION_MAX_BATCH);
    const saccade_status status = open_device(*context, options);
    if (status != SACCADE_OK) {
        saccade_context_destroy(*context);
        *context = NULL;
    }
    return status;
}

saccade_context *context_retain(saccade_context *context)
{
    atomic_fetch_add(&context->references, 1);
    return context;
}

saccade_status check_batch(const saccade_context *context, saccade_image *const *images,
                           size_t count)
{
    if (count > context->max_batch)
        return FAIL(SACCADE_ERROR_LIMIT, "a batch of %zu images is more than max_batch (%zu)",
                    count, context->max_batch);
    for (size_t i = 0; i < count; i++)
        if (!images || !images[i])
            return FAIL(SACCADE_ERROR_ARGUMENT, "image %zu is NULL", i);
    return SACCADE_OK;
}

void saccade_context_destroy(saccade_context *context)
{
    if (!context || atomic_fetch_sub(&context->references, 1) > 1)
        return;
    if (context->device)
        context->backend->device_destroy(context->device);
    registry_close(context->module);
    free(context);
}

int32_t saccade_context_threads(const saccade_context *context)
{
    return context ? context->threads : 0;
}

const char *saccade_context_backend(const saccade_context *context)
{
    return context ? context->backend->name : NULL;
}

const char *saccade_context_description(const saccade_context *context)
{
    return context ? context->traits.description : NULL;
}
