/* One thread's way to a backend: a stream, and a workspace that only grows. */
#ifndef SACCADE_CORE_ENGINE_H
#define SACCADE_CORE_ENGINE_H

#include "core/context.h"

typedef struct engine {
    const saccade_backend *backend;
    saccade_stream *stream;
    saccade_context *context;
    char *workspace;
    size_t workspace_size;
} engine;

/* Retains the context. Close the engine even after a failure; all zeros is a closed engine. */
saccade_status engine_open(engine *engine, saccade_context *context);
void engine_close(engine *engine);

/* Waits for the stream and turns its first failure into the thread's error. */
saccade_status engine_finish(engine *engine);

/* Waits for the stream after a failure elsewhere, and drops its own, which would otherwise be
 * blamed on the next call. */
void engine_abandon(engine *engine);

/* Runs host work on the context's threads, and returns a failed tile's status and message. `lane`
 * is the worker's own serial engine, which has no workspace; `worker` is below context->threads. */
typedef saccade_status (*engine_task)(void *user, int32_t tile, int32_t worker, engine *lane);
saccade_status engine_parallel(engine *engine, int32_t tiles, engine_task task, void *user);

/* Hands out pieces of the workspace. */
typedef struct carver {
    char *base; /* NULL while measuring */
    size_t used;
} carver;
void *carve(carver *carver, size_t count, size_t size);

/* Calls `layout` once to measure and, with the workspace grown to fit, once more to carve. Growing
 * discards the contents. */
saccade_status engine_carve(engine *engine, void (*layout)(void *user, carver *carver), void *user);

#endif
