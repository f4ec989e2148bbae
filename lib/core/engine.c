#include "core/engine.h"

#include "core/error.h"

#include <stdio.h>

saccade_status engine_open(engine *engine, saccade_context *context)
{
    *engine = (struct engine){.backend = context->backend, .context = context_retain(context)};
    engine->stream = engine->backend->stream_create(context->device);
    return engine->stream ? SACCADE_OK : FAIL_MEMORY();
}

void engine_close(engine *engine)
{
    if (!engine->context)
        return;
    engine->backend->stream_destroy(engine->stream);
    engine->backend->release(engine->context->device, engine->workspace);
    saccade_context_destroy(engine->context);
    *engine = (struct engine){0};
}

saccade_status engine_finish(engine *engine)
{
    const char *reason = "failed";
    const saccade_status status = engine->backend->finish(engine->stream, &reason);
    if (status != SACCADE_OK)
        return FAIL(status, "backend '%s': %s", engine->backend->name, reason);
    return SACCADE_OK;
}

void engine_abandon(engine *engine)
{
    const char *ignored;
    engine->backend->finish(engine->stream, &ignored);
}

typedef struct parallel_job {
    const engine *engine;
    engine_task task;
    void *user;
    atomic_int status;
    char message[ERROR_MESSAGE_SIZE]; /* the failed worker's own is local to its thread */
} parallel_job;

static void run_tile(void *user, int32_t tile, int32_t worker, saccade_stream *stream)
{
    parallel_job *job = user;
    if (atomic_load(&job->status) != SACCADE_OK)
        return;
    engine lane = {
        .backend = job->engine->backend, .stream = stream, .context = job->engine->context};
    const saccade_status status = job->task(job->user, tile, worker, &lane);
    int none = SACCADE_OK;
    if (status != SACCADE_OK && atomic_compare_exchange_strong(&job->status, &none, status))
        snprintf(job->message, sizeof job->message, "%s", saccade_error_message());
}

saccade_status engine_parallel(engine *engine, int32_t tiles, engine_task task, void *user)
{
    parallel_job job = {.engine = engine, .task = task, .user = user};
    engine->backend->parallel(engine->stream, tiles, run_tile, &job);
    const saccade_status status = atomic_load(&job.status);
    if (status == SACCADE_OK)
        return SACCADE_OK;
    engine_abandon(engine);
    return FAIL(status, "%s", job.message);
}

void *carve(carver *carver, size_t count, size_t size)
{
    enum { ALIGNMENT = 256 };
    void *piece = carver->base ? carver->base + carver->used : NULL;
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX ||
        carver->used > PTRDIFF_MAX - bytes)
        carver->used = SIZE_MAX;
    else
        carver->used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return piece;
}

saccade_status engine_carve(engine *engine, void (*layout)(void *user, carver *carver), void *user)
{
    carver measure = {0};
    layout(user, &measure);
    if (measure.used > PTRDIFF_MAX)
        return FAIL_MEMORY();
    if (measure.used > engine->workspace_size) {
        saccade_device *device = engine->context->device;
        engine->backend->release(device, engine->workspace);
        engine->workspace = engine->backend->allocate(device, measure.used);
        engine->workspace_size = engine->workspace ? measure.used : 0;
        if (!engine->workspace)
            return FAIL(SACCADE_ERROR_MEMORY, "out of memory for a workspace of %zu bytes",
                        measure.used);
    }
    layout(user, &(carver){.base = engine->workspace});
    return SACCADE_OK;
}
