#include "pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    CACHE_LINE = 64,
    GATE_OPEN = 1 << 30,
    /* Longer than the gaps inside a pass, since waking a thread costs as much as an operation. */
    SPIN_NANOSECONDS = 300000
};

typedef struct worker {
    _Alignas(CACHE_LINE) atomic_int next; /* this worker's share of the job ends at `end` */
    int32_t end, index;
    pthread_t thread;
    thread_pool *pool;
} worker;

struct thread_pool {
    /* Process ids rather than flags: a child must not take its parent's state for its own. */
    atomic_int owner, started_in;
    int32_t threads, running;
    pool_task task;
    void *user;
    _Alignas(CACHE_LINE) atomic_uint generation;
    /* GATE_OPEN plus the number of workers inside the job. A late one finds the gate shut, so the
     * caller never waits for a thread that has not begun. */
    atomic_int gate;
    atomic_int sleepers;
    atomic_bool stopping;
    worker workers[];
};

static void relax(unsigned spins)
{
    if (spins % 64 == 63)
        sched_yield(); /* there may be more threads than CPUs */
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void work(thread_pool *pool, int32_t self)
{
    for (int32_t i = 0; i < pool->threads; i++) {
        worker *share = &pool->workers[(self + i) % pool->threads];
        while (atomic_load_explicit(&share->next, memory_order_relaxed) < share->end) {
            const int32_t index = atomic_fetch_add_explicit(&share->next, 1, memory_order_relaxed);
            if (index < share->end)
                pool->task(pool->user, index, self);
        }
    }
}

static unsigned await_job(thread_pool *pool, unsigned seen)
{
    const int64_t deadline = nanoseconds() + SPIN_NANOSECONDS;
    for (unsigned spins = 0;; spins++) {
        const unsigned generation = atomic_load(&pool->generation);
        if (generation != seen)
            return generation;
        relax(spins);
        if (nanoseconds() > deadline) {
            atomic_fetch_add(&pool->sleepers, 1);
            syscall(SYS_futex, &pool->generation, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
            atomic_fetch_sub(&pool->sleepers, 1);
        }
    }
}

static void announce(thread_pool *pool)
{
    atomic_fetch_add(&pool->generation, 1);
    if (atomic_load(&pool->sleepers) > 0)
        syscall(SYS_futex, &pool->generation, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static void *worker_main(void *argument)
{
    const worker *self = argument;
    thread_pool *pool = self->pool;
    unsigned seen = atomic_load(&pool->generation);
    for (; !atomic_load(&pool->stopping); seen = await_job(pool, seen)) {
        int gate = atomic_load(&pool->gate);
        while ((gate & GATE_OPEN) && !atomic_compare_exchange_weak(&pool->gate, &gate, gate + 1)) {
        }
        if (gate & GATE_OPEN) {
            work(pool, self->index);
            atomic_fetch_sub(&pool->gate, 1);
        }
    }
    return NULL;
}

/* If a thread cannot start, the others take its share. */
static void start_workers(thread_pool *pool)
{
    atomic_store(&pool->gate, 0);
    atomic_store(&pool->sleepers, 0);
    sigset_t all, before;
    sigfillset(&all); /* the host's signals belong to its own threads */
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (pool->running = 1; pool->running < pool->threads; pool->running++) {
        worker *next = &pool->workers[pool->running];
        if (pthread_create(&next->thread, NULL, worker_main, next) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool acquire(thread_pool *pool)
{
    const int process = getpid();
    int owner = atomic_load(&pool->owner);
    if (owner == process || !atomic_compare_exchange_strong(&pool->owner, &owner, process))
        return false;
    if (atomic_exchange(&pool->started_in, process) != process)
        start_workers(pool);
    return true;
}

void pool_run(thread_pool *pool, int32_t count, pool_task task, void *user)
{
    if (count < 2 || pool->threads < 2 || !acquire(pool)) {
        for (int32_t index = 0; index < count; index++)
            task(user, index, 0);
        return;
    }
    pool->task = task;
    pool->user = user;
    for (int64_t i = 0; i < pool->threads; i++) {
        worker *share = &pool->workers[i];
        atomic_store_explicit(&share->next, (int)(count * i / pool->threads), memory_order_relaxed);
        share->end = (int32_t)(count * (i + 1) / pool->threads);
    }
    atomic_store(&pool->gate, GATE_OPEN);
    announce(pool);
    work(pool, 0);
    atomic_fetch_sub(&pool->gate, GATE_OPEN);
    for (unsigned spins = 0; atomic_load(&pool->gate) != 0; spins++)
        relax(spins);
    atomic_store(&pool->owner, 0);
}

thread_pool *pool_create(int32_t threads)
{
    const size_t size = sizeof(thread_pool) + threads * sizeof(worker);
    thread_pool *pool = aligned_alloc(CACHE_LINE, size);
    if (!pool)
        return NULL;
    memset(pool, 0, size);
    pool->threads = threads;
    for (int32_t i = 0; i < threads; i++) {
        pool->workers[i].index = i;
        pool->workers[i].pool = pool;
    }
    return pool;
}

void pool_destroy(thread_pool *pool)
{
    if (pool && atomic_load(&pool->started_in) == getpid()) {
        atomic_store(&pool->stopping, true);
        announce(pool);
        for (int32_t i = 1; i < pool->running; i++)
            pthread_join(pool->workers[i].thread, NULL);
    }
    free(pool);
}
