/* Products of plain matrices, on a private copy of OpenBLAS that never starts a thread. */
#include "operations.h"

#include <cblas.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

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
    int32_t rivals;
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
 * So its buffers are made here, where there is room, and no more callers than that go in. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

enum { BUFFER_SIZE = 129 << 20, MOST_BUFFERS = 32 /* its table of them is fixed */ };

/* Whoever holds the lock, once those inside have left, has every buffer. It is held across fork, so
 * the child has no callers. */
static pthread_mutex_t buffers_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int callers, inside, buffers;

static void lock_buffers(void)
{
    pthread_mutex_lock(&buffers_lock);
    while (inside > 0)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
}

static void unlock_buffers(void)
{
    pthread_mutex_unlock(&buffers_lock);
}

static void forget_callers(void)
{
    callers = 0;
    unlock_buffers();
}

__attribute__((constructor)) static void guard_buffers_across_fork(void)
{
    pthread_atfork(lock_buffers, unlock_buffers, forget_callers);
}

/* Between the look for room and OpenBLAS's mapping, each rival may get a heap of its own from
 * malloc, and its scratch memory. */
static bool has_room_for_buffer(int32_t rivals)
{
    enum { TAKEN_BY_A_RIVAL = 96 << 20 };
    const size_t size = 1 + (size_t)rivals * TAKEN_BY_A_RIVAL;
    void *theirs = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (theirs == MAP_FAILED)
        return false;
    const bool found = cpu_has_room(BUFFER_SIZE);
    munmap(theirs, size);
    return found;
}

/* With every buffer taken, OpenBLAS maps another. */
static void make_buffers(int wanted, int32_t rivals)
{
    void *taken[MOST_BUFFERS];
    int count = 0;
    while (count < smaller(wanted, MOST_BUFFERS) &&
           (count < buffers || has_room_for_buffer(rivals)))
        taken[count++] = blas_memory_alloc(0);
    if (count > buffers)
        buffers = count;
    while (count > 0)
        blas_memory_free(taken[--count]);
}

/* A caller for whom there is no buffer works alone, in another's. */
static void multiply_if_room(void *user, int32_t tile, int32_t worker, saccade_stream *lane)
{
    (void)worker;
    const int wanted = atomic_fetch_add(&callers, 1) + 1;
    if (wanted <= buffers) {
        pthread_mutex_lock(&buffers_lock);
        inside++;
        unlock_buffers();
        multiply_band(user, tile);
        inside--;
    } else {
        lock_buffers();
        make_buffers(wanted, ((const matmul_job *)user)->rivals);
        if (buffers > 0)
            multiply_band(user, tile);
        else
            lane->out_of_memory = true;
        unlock_buffers();
    }
    atomic_fetch_sub(&callers, 1);
}

void cpu_matmul(saccade_stream *stream, const saccade_matmul_args *args)
{
    /* A fixed band keeps results the same for any thread count. */
    enum { LEAST_BAND = 256, MOST_BANDS = 32 };
    const int64_t bands = smaller(divide_up(args->rows, LEAST_BAND), MOST_BANDS);
    matmul_job job = {args, (int32_t)divide_up(args->rows, bands), stream->rivals};
    cpu_parallel(stream, (int32_t)divide_up(args->rows, job.band), multiply_if_room, &job);
}
