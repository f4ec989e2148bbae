/* A backend and its worker threads. Any number of threads may use one context at once, and on
 * the CPU it works in both processes after fork. */
#ifndef SACCADE_CONTEXT_H
#define SACCADE_CONTEXT_H

#include "options.h"

typedef struct saccade_context saccade_context;

/* Reads `backend`, `threads`, `precision`, `isa`, `device`, the stream, and `max_batch`, which
 * holds for every handle made from it. The context owns threads - 1 workers, which help whichever
 * thread calls the library. */
SACCADE_API saccade_status saccade_context_create(const saccade_options *options,
                                                  saccade_context **context);

/* Handles made from a context keep it alive, so the order of destruction is free. */
SACCADE_API void saccade_context_destroy(saccade_context *context);

/* These give 0 or NULL for a NULL context. The context owns the strings. */
SACCADE_API int32_t saccade_context_threads(const saccade_context *context);
SACCADE_API const char *saccade_context_backend(const saccade_context *context);

/* One line on the kernels and libraries in use, for people to read. */
SACCADE_API const char *saccade_context_description(const saccade_context *context);

#endif
