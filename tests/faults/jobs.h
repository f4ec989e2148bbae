/* Jobs are short uses of the library, which the tests run under adverse conditions. A job's answer
 * must be the same under all of them. */
#ifndef SACCADE_TESTS_JOBS_H
#define SACCADE_TESTS_JOBS_H

#include "numbers.h"
#include "sweeps.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct job {
    void (*run)(const struct job *job);
    const char *path;     /* under tests/fixtures, or else as `prepare` sees fit */
    const char *settings; /* for every call that takes options */
    void (*prepare)(const struct job *job); /* once, before any run; may be NULL */
} job;

extern const job jobs[];
extern const int job_count;

/* What holds during each call that a job makes to the library. */
typedef struct conditions {
    void (*impose)(void);
    /* Also ends the test, unless the status is one that the conditions explain. */
    void (*lift)(saccade_status status, const char *call);
} conditions;

/* Prepares the job, runs it undisturbed, and gives a hash of its answer. */
uint64_t usual_answer(const job *job);
uint64_t answer_under(const job *job, const conditions *conditions);

/* The rest is for the jobs themselves. */
void call_begins(void);
bool call_failed(saccade_status status, const char *call);
#define FAILED(call) (call_begins(), call_failed((call), #call))

/* A handle must bear a failure, so the same call is made again. */
#define RETRY(call)                                                                                \
    while (FAILED(call)) {                                                                         \
    }

/* The same for a call that creates `handle`, which a failure must leave NULL. */
#define CREATE(handle, call)                                                                       \
    while (((handle) = (void *)&job_count), FAILED(call))                                          \
    ck_assert_ptr_null(handle)

/* These add to the answer. An image is also destroyed. */
void note(const void *bytes, size_t size);
void note_text(const char *text);
void note_image(saccade_image *image);
void note_result(const saccade_result *result);

/* While a job runs: its options, a context with them, and pictures of several sizes. */
enum { PICTURES = 9 };
extern saccade_options *options;
extern saccade_context *context;
extern saccade_image *pictures[PICTURES];

/* jobs.c */
void filter_pictures(const job *job);
void load_smt(const job *job);

/* training_jobs.c */
#define SMALL_SMT "arch=smt image_size=8 patch_size=2 width=16 depth=1 heads=2 mlp_width=8 "
void write_photo_folders(const job *job);
void open_data_set(const job *job);
void plan_run(const job *job);
void make_steps(const job *job);
void write_half_a_run(const job *job);
void resume_run(const job *job);
void write_wide_model(const job *job);

/* Each file of tests has one of these. */
void add_allocation_tests(TCase *tests);
void add_address_space_tests(TCase *tests);
void add_host_tests(TCase *tests);

#endif
