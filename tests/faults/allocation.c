/* With any allocation failed, a call gives the right answer or says that memory ran out. It leaks
 * nothing, and succeeds when it is made again. */
#include "injector.h"
#include "jobs.h"
#include "pictures.h"

#include "io/checkpoint/flat_file.h"
#include "io/image/intake.h"
#include "io/image/load.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>

static char trial[256];
static long refusals;

static void arm(void)
{
    injector_arm(true);
}

static void judge(saccade_status status, const char *call)
{
    static long refused_at = -1;
    injector_arm(false);
    if (status == SACCADE_OK)
        return;
    /* The loader reads ahead, so one shortage may cost it two photos. */
    const bool explained =
        injector_has_struck() && (refusals == 0 || refused_at == injector_count());
    if (!explained || status != SACCADE_ERROR_MEMORY || !strstr(saccade_error_message(), "memory"))
        ck_abort_msg("%s: %s gave status %d%s: %s", trial, call, status,
                     refusals ? " after the shortage" : "", saccade_error_message());
    refusals++;
    refused_at = injector_count();
    injector_relent();
}

static const conditions shortage = {arm, judge};

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

/* A thread that has been joined is listed for a moment longer. */
static bool threads_come_to(int count)
{
    for (int tries = 0; tries < 100000 && count_entries("/proc/self/task") > count; tries++)
        sched_yield();
    return count_entries("/proc/self/task") <= count;
}

/* Loops make most allocations, so the short form fails only the first from each place in the code,
 * and takes the two kinds of shortage in turn. */
static void sweep(const job *job, size_t spared_size, bool every)
{
    const int threads = count_entries("/proc/self/task");
    const uint64_t expected = usual_answer(job);
    saccade_options_create(NULL); /* a thread keeps the room for its first message */
    const int descriptors = count_entries("/proc/self/fd");
    injector_begin((sabotage){.spared_size = spared_size});
    ck_assert(answer_under(job, &shortage) == expected);
    const long count = injector_count();
    long trials = 0, refused = 0;
    for (long victim = 1; victim <= count; victim++) {
        if (!every && !injector_is_first_from_its_place(victim))
            continue;
        for (int kinds = every ? 2 : 1; kinds > 0; kinds--) {
            const bool lasting = trials++ % 2;
            snprintf(trial, sizeof trial, "%s %s, allocation %ld%s", job->path, job->settings,
                     victim, lasting ? " and on" : "");
            refusals = 0;
            injector_begin((sabotage){victim, lasting, spared_size});
            ck_assert_msg(answer_under(job, &shortage) == expected, "%s: a wrong answer", trial);
            ck_assert_msg(injector_live_blocks() == 0, "%s: a leak", trial);
            refused += refusals > 0;
        }
    }
    ck_assert_int_gt(refused, 2);
    ck_assert_int_eq(count_entries("/proc/self/fd"), descriptors);
    ck_assert(threads_come_to(threads));
    printf("%ld allocations, %ld trials, %ld refused\n", count, trials, refused);
}

START_TEST(a_job_bears_any_failed_allocation)
{
    sweep(&jobs[_i], 0, is_long("allocations"));
}
END_TEST

static const char *const photos[] = {
    "turned-6.webp", "turned-3.webp", "alpha.webp", "lossy.webp",   "lossless.webp",
    "animated.webp", "scene.jpg",     "inks.jpg",   "restarts.jpg", "progressive.jpg",
    "scene.png",     "palette.png",   "alpha.png",  "color-key.png"};

static void decode_whole_and_shrunk(const job *job)
{
    const image_goal shrinking = {.rule = resize_to_fill, .user = &(image_window){0, 0, 3, 2}};
    saccade_image *image;
    CREATE(image, saccade_image_load(job->path, NULL, &image));
    note_image(image);
    CREATE(image, image_load(job->path, INT32_MAX, &shrinking, &image));
    note_image(image);
}

/* JPEGs and PNGs are given an orientation, which is the easiest thing to lose. */
START_TEST(a_decoder_bears_any_failed_allocation)
{
    /* libwebp may crash without its table of code lengths, so the decoder looks for room first. */
    enum { CODE_LENGTH_TABLE_SIZE = 512 };
    for (int i = 0; i < COUNT_OF(photos); i++) {
        const char *path = fixture_path("images/%s", photos[i]);
        const char *turned = temporary_path("%s", photos[i]);
        const bool webp = strstr(path, ".webp");
        if (!webp)
            write_turned(turned, path, 6);
        sweep(&(job){decode_whole_and_shrunk, webp ? path : turned, "", NULL},
              webp ? CODE_LENGTH_TABLE_SIZE : 0, true);
    }
}
END_TEST

static void write_empty_state(const job *job)
{
    (void)job;
    const char *folder = temporary_path(".");
    engine engine;
    ASSERT_OK(engine_open(&engine, context));
    RETRY(flat_write(&(flat_parameters){0}, &engine, folder, "state", NULL, 0, "a note"));
    engine_close(&engine);
    size_t size;
    uint8_t *bytes = read_whole_file(temporary_path("state"), &size);
    note(bytes, size);
    free(bytes);
    remove(temporary_path("state"));
}

START_TEST(a_state_is_never_saved_without_its_note)
{
    sweep(&(job){write_empty_state, "", "", NULL}, 0, true);
}
END_TEST

static void *fail_at_once(void *library)
{
    __typeof__(saccade_options_create) *create;
    __typeof__(saccade_error_message) *message;
    *(void **)&create = dlsym(library, "saccade_options_create");
    *(void **)&message = dlsym(library, "saccade_error_message");
    injector_begin((sabotage){.victim = 1, .lasting = true});
    injector_arm(true);
    const bool told = !*message() && create(&options) == SACCADE_ERROR_MEMORY &&
                      strcmp(message(), "out of memory") == 0;
    injector_arm(false);
    return told ? library : NULL;
}

/* There glibc allocates thread-local variables at their first use, and aborts if it cannot. */
START_TEST(a_library_from_dlopen_reports_a_new_threads_first_failure)
{
    void *library = dlopen(SHARED_LIBRARY, RTLD_NOW), *told = NULL;
    ck_assert_msg(library != NULL, "%s", dlerror());
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, fail_at_once, library), 0);
    pthread_join(thread, &told);
    ck_assert_ptr_nonnull(told);
    dlclose(library);
}
END_TEST

void add_allocation_tests(TCase *tests)
{
    tcase_add_test(tests, a_library_from_dlopen_reports_a_new_threads_first_failure);
    tcase_add_loop_test(tests, a_job_bears_any_failed_allocation, 0, job_count);
    tcase_add_test(tests, a_state_is_never_saved_without_its_note);
    tcase_add_test(tests, a_decoder_bears_any_failed_allocation);
}
