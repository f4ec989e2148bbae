/* Under a limit on memory, as a batch scheduler sets, a call succeeds or says what it lacks. */
#include "jobs.h"

#include "runs.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static rlim_t bytes_in_use(void)
{
    size_t size;
    char *pages = (char *)read_whole_file("/proc/self/statm", &size);
    const rlim_t bytes = strtoul(pages, NULL, 10) * getpagesize();
    free(pages);
    return bytes;
}

/* Each test runs in a process of its own, so the limit ends with it. */
static void set_limit(rlim_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    setrlimit(RLIMIT_AS, &limit);
}

static void allow_megabytes(rlim_t more)
{
    set_limit(bytes_in_use() + (more << 20));
}

/* The limit holds until a call fails. */
static rlim_t ceiling;

static void impose(void)
{
    set_limit(ceiling);
}

static void lift(saccade_status status, const char *call)
{
    set_limit(RLIM_INFINITY);
    if (status == SACCADE_OK)
        return;
    if (status != SACCADE_ERROR_MEMORY || ceiling == RLIM_INFINITY)
        ck_abort_msg("%s gave status %d: %s", call, status, saccade_error_message());
    ceiling = RLIM_INFINITY;
}

enum { ANSWERED = 10, REFUSED };

static void *run_and_exit(void *job)
{
    const uint64_t answer = answer_under(job, &(conditions){impose, lift});
    const int outcome = ceiling == RLIM_INFINITY ? REFUSED : ANSWERED;
    _exit(answer == answer_under(job, NULL) ? outcome : EXIT_FAILURE);
}

/* In a process where FFTW and OpenBLAS have yet to allocate. On a new thread that has no room for a
 * heap of its own, each of malloc's blocks takes a whole page. */
static int outcome_within(const job *job, rlim_t room, bool on_new_thread)
{
    enum { SECONDS_TO_CALL_A_HANG = 30, STACK_SIZE = 1 << 20 };
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(SECONDS_TO_CALL_A_HANG);
        ceiling = bytes_in_use() + STACK_SIZE + room;
        if (!on_new_thread)
            run_and_exit((void *)job);
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, STACK_SIZE);
        set_limit(ceiling + (1 << 20)); /* enough to set the job up */
        if (pthread_create(&thread, &attributes, run_and_exit, (void *)job) == 0)
            pthread_join(thread, NULL);
        _exit(EXIT_FAILURE);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(WIFEXITED(status) && WEXITSTATUS(status) >= ANSWERED,
                  "%s %s: wait status %#x with %lu KiB%s", job->path, job->settings, status,
                  (unsigned long)room >> 10, on_new_thread ? " on a new thread" : "");
    return WEXITSTATUS(status);
}

/* FFTW allocates as it runs a transform of this prime length. */
static void filter_long_lines(const job *job)
{
    (void)job;
    enum { LENGTH = 262147, LINES = 2 };
    static uint8_t pixels[LENGTH * LINES] = {255};
    static float map[LENGTH * LINES];
    saccade_image *image = wrap_pixels(pixels, LENGTH, LINES, SACCADE_FORMAT_GRAY);
    saccade_saliency *chain;
    CREATE(chain, saccade_saliency_create(context, options, &chain));
    RETRY(saccade_saliency_run(chain, image));
    RETRY(saccade_saliency_read(chain, SACCADE_STAGE_MAP, map, COUNT_OF(map)));
    note(map, sizeof map);
    saccade_saliency_destroy(chain);
    saccade_image_destroy(image);
}

static void decode(const job *job)
{
    const char *path = fixture_path("%s", job->path);
    saccade_image *image;
    CREATE(image, saccade_image_load(path, NULL, &image));
    note_image(image);
}

#define STEPS "batch_size=32 steps=2 validation=0 "

static const struct {
    job job;
    rlim_t megabytes; /* past which nothing more is wanted */
    rlim_t limits[2]; /* in the short form and the long */
} hungry[] = {
    {{filter_pictures, "", "order=4 threads=3", NULL}, 96, {16, 600}},
    {{filter_long_lines, "", "order=4 threads=3", NULL}, 400, {0, 100}},
    {{decode, "images/lossless.webp", "", NULL}, 8, {8, 600}},
    {{load_smt, "models/hf-dinov2", "threads=3", NULL}, 320, {16, 600}},
    {{make_steps, "folders", TINY STEPS "threads=4", write_photo_folders}, 900, {16, 600}},
    {{make_steps, "folders", SMALL_SMT STEPS "patches=5 order=4 threads=3", write_photo_folders},
     700,
     {16, 600}},
};

/* The limits lie closest where they are least. */
START_TEST(no_limit_ends_or_hangs_the_process)
{
    const job *job = &hungry[_i].job;
    const rlim_t count = hungry[_i].limits[is_long("limits")], most = hungry[_i].megabytes << 20;
    if (job->prepare)
        job->prepare(job);
    rlim_t refused = 0;
    for (rlim_t i = 0; i < count; i++)
        refused += outcome_within(job, most / count * i / count * i, i % 2) == REFUSED;
    ck_assert(refused > 0 && refused < count);
    printf("%lu limits, %lu refused\n", (unsigned long)count, (unsigned long)refused);
}
END_TEST

START_TEST(loading_does_not_wait_for_openblas)
{
    saccade_context *context = context_from("threads=1");
    const char *folder = fixture_path("models/hf-dinov2"); /* which interpolates its positions */
    saccade_smt *model;
    allow_megabytes(32);
    ASSERT_FAILS(saccade_smt_load(context, folder, NULL, &model), SACCADE_ERROR_MEMORY,
                 "out of memory");
    allow_megabytes(160);
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(saccade_smt_load(context, folder, NULL, &model));
        saccade_smt_destroy(model);
        allow_megabytes(32); /* enough, now that OpenBLAS has its buffer */
    }
    saccade_context_destroy(context);
}
END_TEST

/* FFTW needs most for a long side of prime length. */
START_TEST(fftw_does_not_end_the_process)
{
    enum { LENGTH = 50021 };
    saccade_context *context = context_from("threads=1");
    saccade_options *options = options_from("order=4");
    saccade_image *image =
        wrap_pixels(random_bytes(LENGTH), _i ? 1 : LENGTH, _i ? LENGTH : 1, SACCADE_FORMAT_GRAY);
    float *map = test_memory(LENGTH, sizeof *map);
    saccade_saliency *chain;
    ASSERT_OK(saccade_saliency_create(context, options, &chain));
    saccade_status status = SACCADE_ERROR_MEMORY;
    for (rlim_t megabytes = 1; status == SACCADE_ERROR_MEMORY && megabytes < 64; megabytes++) {
        allow_megabytes(megabytes);
        status = saccade_saliency_run(chain, image);
    }
    ASSERT_OK(status);
    allow_megabytes(0);
    ASSERT_FAILS(saccade_saliency_read(chain, SACCADE_STAGE_MAP, map, LENGTH), SACCADE_ERROR_MEMORY,
                 "out of memory");
    allow_megabytes(32);
    ASSERT_OK(saccade_saliency_read(chain, SACCADE_STAGE_MAP, map, LENGTH));
    saccade_saliency_destroy(chain);
    saccade_image_destroy(image);
    saccade_options_destroy(options);
    saccade_context_destroy(context);
}
END_TEST

START_TEST(a_large_webp_is_not_called_damaged)
{
    enum { CANVAS_AT = 24 };
    const uint8_t sides[] = {0xff, 0x0f, 0, 0xff, 0x0f, 0}; /* 4096 by 4096 */
    size_t size;
    uint8_t *bytes = read_whole_file(fixture_path("images/animated.webp"), &size);
    memcpy(bytes + CANVAS_AT, sides, sizeof sides);
    saccade_image *image;
    allow_megabytes(32);
    ASSERT_FAILS(saccade_image_decode(bytes, size, NULL, &image), SACCADE_ERROR_MEMORY,
                 "out of memory");
    free(bytes);
}
END_TEST

void add_address_space_tests(TCase *tests)
{
    if (SANITIZED) /* a sanitizer cannot run under such a limit */
        return;
    for (int i = 0; i < COUNT_OF(hungry); i++)
        if (hungry[i].limits[is_long("limits")] > 0)
            tcase_add_loop_test(tests, no_limit_ends_or_hangs_the_process, i, i + 1);
    tcase_add_test(tests, loading_does_not_wait_for_openblas);
    tcase_add_loop_test(tests, fftw_does_not_end_the_process, 0, 2);
    tcase_add_test(tests, a_large_webp_is_not_called_damaged);
}
