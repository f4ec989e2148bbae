/* Threads, fork and the affinity mask. */
#include "models.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { IMAGES = 6 };

typedef struct scene {
    saccade_smt *model;
    saccade_image **images;
    saccade_result *expected;
} scene;

static scene open_scene(const char *settings)
{
    scene scene = {load_model("hf-vit", settings), noise_images(IMAGES), NULL};
    scene.expected = classify(scene.model, scene.images, IMAGES, "");
    return scene;
}

static void close_scene(const scene *scene)
{
    saccade_result_destroy(scene->expected);
    destroy_images(scene->images, IMAGES);
    saccade_smt_destroy(scene->model);
}

/* Returns the scene if every answer is as expected, or else NULL. */
static void *repeat_scene(void *argument)
{
    const scene *scene = argument;
    saccade_result *result;
    int right = saccade_result_create(&result) == SACCADE_OK;
    for (size_t round = 0; right && round < 100; round++) {
        const size_t first = round % IMAGES;
        right = saccade_smt_classify(scene->model, scene->images + first, IMAGES - first, NULL,
                                     result) == SACCADE_OK &&
                same_answer(result, 0, scene->expected, first);
    }
    saccade_result_destroy(result);
    return right ? argument : NULL;
}

static int thread_count(void)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return -1;
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

START_TEST(four_threads_share_one_model)
{
    scene scene = open_scene(_i ? "threads=3 order=4" : "threads=2");
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, repeat_scene, &scene), 0);
    for (int i = 0; i < 4; i++) {
        void *outcome;
        ck_assert_int_eq(pthread_join(threads[i], &outcome), 0);
        ck_assert_ptr_nonnull(outcome);
    }
    close_scene(&scene);
}
END_TEST

START_TEST(both_processes_work_after_fork)
{
    scene scene = open_scene("threads=3");
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        alarm(60);
        const int right = repeat_scene(&scene) && thread_count() == 3;
        close_scene(&scene);
        _exit(!right);
    }
    ck_assert_ptr_nonnull(repeat_scene(&scene));
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    close_scene(&scene);
}
END_TEST

START_TEST(a_child_can_destroy_what_it_never_used)
{
    const scene scene = open_scene("threads=3");
    const pid_t child = fork();
    if (child == 0)
        alarm(60);
    close_scene(&scene);
    if (child == 0)
        _exit(0);
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}
END_TEST

START_TEST(one_cpu_in_the_mask_means_one_thread_and_no_pinning)
{
    cpu_set_t one, after;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    scene scene = open_scene("");
    ck_assert_int_eq(thread_count(), 1);
    ck_assert_int_eq(sched_getaffinity(0, sizeof after, &after), 0);
    ck_assert(CPU_EQUAL(&one, &after));
    close_scene(&scene);
}
END_TEST

static int threads_at_start;

START_TEST(the_only_threads_are_the_ones_asked_for)
{
    ck_assert_int_eq(threads_at_start, 1);                     /* OpenBLAS has started none */
    saccade_smt *model = load_model("hf-dinov2", "threads=4"); /* which multiplies with OpenBLAS */
    saccade_image **images = noise_images(IMAGES);
    saccade_result_destroy(classify(model, images, IMAGES, ""));
    ck_assert_int_eq(thread_count(), 4);
    destroy_images(images, IMAGES);
    saccade_smt_destroy(model);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, four_threads_share_one_model, 0, 2);
#ifdef __SANITIZE_THREAD__
    return; /* it runs a thread of its own, and lets none start after a fork */
#endif
    threads_at_start = thread_count();
    tcase_add_test(tests, both_processes_work_after_fork);
    tcase_add_test(tests, a_child_can_destroy_what_it_never_used);
    tcase_add_test(tests, one_cpu_in_the_mask_means_one_thread_and_no_pinning);
    tcase_add_test(tests, the_only_threads_are_the_ones_asked_for);
}
