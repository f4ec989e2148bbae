#include "operations.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void *cpu_allocate(size_t size)
{
    enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };
    void *memory;
    if (posix_memalign(&memory, size < HUGE_PAGE ? CACHE_LINE : HUGE_PAGE, size ? size : 1) != 0)
        return NULL;
    /* Whole pages only, so that nothing past the end becomes resident. */
    if (size >= HUGE_PAGE)
        madvise(memory, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

bool cpu_has_room(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory != MAP_FAILED && munmap(memory, size) == 0;
}

saccade_stream *cpu_stream_create(saccade_device *device)
{
    saccade_stream *stream = calloc(1 + (size_t)device->threads, sizeof *stream);
    if (!stream)
        return NULL;
    *stream = (saccade_stream){.kernels = device->kernels,
                               .pool = device->pool,
                               .lanes = stream + 1,
                               .lane_count = device->threads};
    for (saccade_stream *lane = stream->lanes; lane < stream->lanes + stream->lane_count; lane++)
        *lane = (saccade_stream){.kernels = device->kernels,
                                 .lanes = lane,
                                 .lane_count = 1,
                                 .rivals = device->threads - 1};
    return stream;
}

void cpu_stream_destroy(saccade_stream *stream)
{
    for (int32_t i = 0; stream && i < stream->lane_count; i++) {
        free(stream->lanes[i].scratch);
        free(stream->lanes[i].shared);
    }
    free(stream);
}

saccade_status cpu_finish(saccade_stream *stream, const char **reason)
{
    saccade_status status = SACCADE_OK;
    for (int32_t i = 0; i < stream->lane_count; i++) {
        if (stream->lanes[i].out_of_memory) {
            status = SACCADE_ERROR_MEMORY;
            *reason = "out of memory";
        }
        stream->lanes[i].out_of_memory = false;
    }
    return status;
}

static bool grow(saccade_stream *lane, void **memory, size_t *held, size_t size)
{
    if (*memory && *held >= size)
        return true;
    free(*memory);
    *memory = cpu_allocate(size);
    *held = size;
    lane->out_of_memory |= !*memory;
    return *memory != NULL;
}

bool cpu_reserve(saccade_stream *stream, size_t size)
{
    for (saccade_stream *lane = stream->lanes; lane < stream->lanes + stream->lane_count; lane++)
        if (!grow(lane, &lane->scratch, &lane->scratch_size, size))
            return false;
    return true;
}

void *cpu_share(saccade_stream *stream, size_t size)
{
    saccade_stream *lane = stream->lanes;
    return grow(lane, &lane->shared, &lane->shared_size, size) ? lane->shared : NULL;
}

typedef struct tile_job {
    saccade_stream *lanes;
    saccade_tile_task task;
    void *user;
} tile_job;

static void run_tile(void *user, int32_t tile, int32_t worker)
{
    const tile_job *job = user;
    job->task(job->user, tile, worker, &job->lanes[worker]);
}

void cpu_parallel(saccade_stream *stream, int32_t tiles, saccade_tile_task task, void *user)
{
    if (stream->pool) {
        pool_run(stream->pool, tiles, run_tile, &(tile_job){stream->lanes, task, user});
        return;
    }
    for (int32_t tile = 0; tile < tiles; tile++)
        task(user, tile, 0, stream);
}

typedef struct range_job {
    int64_t count, ranges;
    cpu_range_task task;
    const void *user;
} range_job;

static void run_range(void *user, int32_t range, int32_t worker, saccade_stream *lane)
{
    (void)worker;
    const range_job *job = user;
    job->task(job->user, job->count * range / job->ranges, job->count * (range + 1) / job->ranges,
              lane);
}

void cpu_parallel_ranges(saccade_stream *stream, int64_t count, int64_t cost, cpu_range_task task,
                         const void *user)
{
    enum { LEAST_COST = 32768, RANGES_PER_LANE = 8 };
    const int64_t worthwhile = divide_up(count, divide_up(LEAST_COST, cost));
    const int64_t most = stream->lane_count > 1 ? RANGES_PER_LANE * stream->lane_count : 1;
    range_job job = {count, smaller(worthwhile, most), task, user};
    cpu_parallel(stream, (int32_t)job.ranges, run_range, &job);
}
