/* Four threads make 100,000 mixed calls on shared models. Each answer must equal, to the bit, the
 * one that a lone thread got, and the process must not grow. */
#include "errands.h"

#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 10, MOST_ERRANDS = 16 };

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { CALLS = 2000, SANITIZED = 1 };
#else
enum { CALLS = 100000, SANITIZED = 0 };
#endif

static uint64_t expected[MOST_ERRANDS][VARIANTS];

typedef struct soaker {
    runner runner;
    random_source choices;
    char complaint[256];
} soaker;

static saccade_status run_errand(runner *runner, int errand, int variant)
{
    runner->digest = (random_source){0};
    return errands[errand].run(runner, variant);
}

static void *soak(void *argument)
{
    soaker *self = argument;
    for (long left = test_effort() * CALLS / ROUNDS / THREADS; left > 0 && !self->complaint[0];
         left--) {
        int errand = 0;
        for (int ticket = (int)random_below(&self->choices, 1000); ticket >= errands[errand].share;)
            ticket -= errands[errand++].share;
        const int variant = (int)random_below(&self->choices, VARIANTS);
        const saccade_status status = run_errand(&self->runner, errand, variant);
        if (status != SACCADE_OK || self->runner.digest.state != expected[errand][variant])
            snprintf(self->complaint, sizeof self->complaint, "%s %d: %s", errands[errand].name,
                     variant, status ? saccade_error_message() : "the answer changed");
    }
    return NULL;
}

static void run_round(soaker soakers[THREADS])
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, soak, &soakers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < THREADS; i++)
        ck_assert_msg(!soakers[i].complaint[0], "%s", soakers[i].complaint);
}

static long count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    ck_assert_ptr_nonnull(listing);
    long count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

static long resident_bytes(void)
{
    size_t size;
    char *pages = (char *)read_whole_file("/proc/self/statm", &size), *second;
    strtol(pages, &second, 10);
    const long resident = strtol(second, NULL, 10) * getpagesize();
    free(pages);
    return resident;
}

/* A model's pool of workspaces grows whenever more calls overlap than before, which the allowance
 * covers. A leak too slow to use that up is for the run under ASan to find. */
static void assert_flat(const char *what, const long sizes[ROUNDS])
{
    enum { ALLOWANCE = 2 << 20 };
    printf("%-9s", what);
    for (int round = 0; round < ROUNDS; round++)
        printf(" %ld", sizes[round] / 1024);
    printf(" KiB\n");
    fflush(stdout);
    ck_assert_int_lt(sizes[ROUNDS - 1], sizes[0] + ALLOWANCE);
}

START_TEST(answers_and_memory_hold_steady)
{
    static world world;
    mallopt(M_ARENA_MAX,
            1); /* or each new thread may wake another arena, which looks like growth */
    world_open(&world);
    soaker soakers[THREADS];
    for (int i = 0; i < THREADS; i++)
        soakers[i] = (soaker){runner_open(&world, i), {i}, ""};
    for (int errand = 0; errands[errand].name; errand++)
        for (int variant = 0; variant < VARIANTS; variant++) {
            ASSERT_OK(run_errand(&soakers[0].runner, errand, variant));
            expected[errand][variant] = soakers[0].runner.digest.state;
        }

    const long descriptors = count_entries("/proc/self/fd");
    long heap[ROUNDS], resident[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        run_round(soakers);
        for (int i = 0; i < THREADS; i++)
            runner_settle(&soakers[i].runner);
        const struct mallinfo2 now = mallinfo2();
        heap[round] = (long)(now.uordblks + now.hblkhd);
        malloc_trim(0);
        resident[round] = resident_bytes();
    }
    ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);
    if (!SANITIZED) { /* those hold freed memory back, and find leaks themselves */
        assert_flat("allocated", heap);
        assert_flat("resident", resident);
    }
    for (int i = 0; i < THREADS; i++)
        runner_close(&soakers[i].runner);
    world_close(&world);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, answers_and_memory_hold_steady);
}
