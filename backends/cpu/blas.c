/* Products of plain matrices, on a private copy of OpenBLAS that never starts a thread. */
#include "operations.h"

#include <cblas.h>
#include <stdatomic.h>

/* OpenBLAS starts a thread for each CPU as it loads unless these are already set, and its public
 * setter comes too late for that. The priority puts this before its constructor. */
extern int blas_cpu_number, blas_num_threads;

__attribute__((constructor(101))) static void keep_blas_serial(void)
{
    blas_cpu_number = 1;
    blas_num_threads = 1;
}

const char *cpu_blas_core(void)
{
    return openblas_get_corename();
}

typedef struct matmul_job {
    const saccade_matmul_args *args;
    int32_t band;
} matmul_job;

static void multiply_band(const matmul_job *job, int32_t tile)
{
    const saccade_matmul_args *args = job->args;
    const int64_t first = (int64_t)tile * job->band;
    cblas_sgemm(CblasRowMajor, args->transpose_a ? CblasTrans : CblasNoTrans,
                args->transpose_b ? CblasTrans : CblasNoTrans,
                (int)smaller(job->band, args->rows - first), args->columns, args->inner, 1,
                args->a + first * (args->transpose_a ? 1 : args->inner),
                args->transpose_a ? args->rows : args->inner, args->b,
                args->transpose_b ? args->inner : args->columns, 0, args->c + first * args->columns,
                args->columns);
}

/* OpenBLAS maps and keeps a buffer for each concurrent caller, and retries for ever if it cannot.
 */
static void multiply_if_room(void *user, int32_t tile, int32_t worker, saccade_stream *lane)
{
    (void)worker;
    enum { BUFFER_SIZE = 129 << 20 };
    static atomic_int callers, buffers;
    const int needed = atomic_fetch_add(&callers, 1) + 1;
    int held = atomic_load(&buffers);
    if (needed <= held || cpu_has_room((size_t)(needed - held) * BUFFER_SIZE)) {
        multiply_band(user, tile);
        while (needed > held && !atomic_compare_exchange_weak(&buffers, &held, needed)) {
        }
    } else {
        lane->out_of_memory = true;
    }
    atomic_fetch_sub(&callers, 1);
}

void cpu_matmul(saccade_stream *stream, const saccade_matmul_args *args)
{
    /* A fixed band keeps results the same for any thread count. OpenBLAS has a fixed table of
     * buffers for concurrent callers, which the cap on bands stays within. */
    enum { LEAST_BAND = 256, MOST_BANDS = 32 };
    const int64_t bands = smaller(divide_up(args->rows, LEAST_BAND), MOST_BANDS);
    matmul_job job = {args, (int32_t)divide_up(args->rows, bands)};
    cpu_parallel(stream, (int32_t)divide_up(args->rows, job.band), multiply_if_room, &job);
}
