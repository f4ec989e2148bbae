/* The CPU backend's devices and streams. */
#ifndef SACCADE_CPU_H
#define SACCADE_CPU_H

#include "kernels/kernels.h"
#include "pool.h"

#include <saccade/backend.h>

struct saccade_device {
    const cpu_kernels *kernels;
    number_format format; /* of large weights, for inference */
    thread_pool *pool;
    int32_t threads;
    saccade_device_traits traits;
    char description[160];
};

/* A caller's stream spreads work over its lanes: a serial stream for each worker. A lane's only
 * lane is itself. */
struct saccade_stream {
    const cpu_kernels *kernels;
    thread_pool *pool;
    saccade_stream *lanes;
    int32_t lane_count;
    void *scratch, *shared;
    size_t scratch_size, shared_size;
    int32_t rivals; /* of a lane: the other workers, which may allocate while it does */
    bool out_of_memory;
};

/* Aligned to a cache line, and backed by huge pages where it is large. Release with free. */
void *cpu_allocate(size_t size);

/* Whether the process could have `size` more bytes now. For libraries that cannot report that they
 * ran out; another thread may still take the memory first. */
bool cpu_has_room(size_t size);

/* Gives every lane `size` bytes of scratch, or records the failure and returns false. */
bool cpu_reserve(saccade_stream *stream, size_t size);

/* `size` bytes for all the lanes of one operation, or NULL with the failure recorded. */
void *cpu_share(saccade_stream *stream, size_t size);

void cpu_parallel(saccade_stream *stream, int32_t tiles, saccade_tile_task task, void *user);

/* Splits `count` items of about `cost` arithmetic operations each into ranges that are worth a
 * hand-off, and runs those in parallel. */
typedef void (*cpu_range_task)(const void *user, int64_t first, int64_t end, saccade_stream *lane);
void cpu_parallel_ranges(saccade_stream *stream, int64_t count, int64_t cost, cpu_range_task task,
                         const void *user);

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t divide_up(int64_t count, int64_t step)
{
    return (count + step - 1) / step;
}

#endif
