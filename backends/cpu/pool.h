/* Worker threads that help whichever thread calls. Lock-free, so it survives fork. */
#ifndef SACCADE_CPU_POOL_H
#define SACCADE_CPU_POOL_H

#include <stdint.h>

typedef struct thread_pool thread_pool;
typedef void (*pool_task)(void *user, int32_t index, int32_t worker);

/* `threads` counts the caller. Workers start on first use. NULL when memory runs out. */
thread_pool *pool_create(int32_t threads);
void pool_destroy(thread_pool *pool);

/* Runs every index below `count`. The caller is worker 0, and works alone while another thread has
 * the pool. Each worker takes a run of neighbouring indices in order, then helps the others. */
void pool_run(thread_pool *pool, int32_t count, pool_task task, void *user);

#endif
