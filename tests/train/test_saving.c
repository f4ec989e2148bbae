/* Fails, or dies at, each call to the disk in turn while a run or a calibration is saved. */
#include "faulty_disk.h"
#include "smt_runs.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 3 };
static const disk_fault faults[] = {
    DISK_FAILS_ONCE,
#ifndef __SANITIZE_ADDRESS__ /* which makes these slow, and has little to add about them */
    DISK_KILLS,
    DISK_KEEPS_FAILING,
#endif
};
static const char *const kinds[] = {TINY "width=4 mlp_width=4 ", TINY_SMT "width=4 depth=1 "};
#define RUN "batch_size=2 steps=3 validation=0 resume=1"
#define FOLDER "new/run"

static const struct scenario {
    const char *name;
    int old_step, new_step; /* of the folder's model, or -1 for none */
    bool stays_open;
} scenarios[] = {
    {"first save", -1, 0, false}, {"later save", 1, 2, true}, {"resumed run", 2, 3, false}};

static const struct scenario *scenario;
static const char *settings;
static bool is_smt;
static saccade_dataset *few;
static saccade_context *context;
static saccade_trainer *trainer;

static void open_context(void)
{
    few = stripes(0, 3, NULL);
    context = context_from("threads=1");
}

static void close_context(void)
{
    saccade_context_destroy(context);
    saccade_dataset_destroy(few);
}

static void close_trainer(void)
{
    saccade_trainer_destroy(trainer);
    trainer = NULL;
}

static void advance_to(int step)
{
    while (saccade_trainer_metric(trainer, SACCADE_METRIC_STEP) < step) {
        ASSERT_OK(saccade_trainer_backward(trainer, NULL, NULL, 0, NULL));
        ASSERT_OK(saccade_trainer_update(trainer, -1));
    }
}

static const char *const step_folders[STEPS + 1] = {"0", "1", "2", "3"};

/* An undisturbed run, in a folder for each step. */
static void save_every_step(int kind)
{
    is_smt = kind == 1;
    settings = text_of("%s" RUN, kinds[kind]);
    for (int step = 0; step <= STEPS; step++) {
        trainer = open_trainer(few, step_folders[step], settings);
        advance_to(step);
        ASSERT_OK(saccade_trainer_save(trainer));
        close_trainer();
        ck_assert(!step ||
                  !same_bytes(step_folders[step - 1], step_folders[step], "model.safetensors"));
    }
}

static bool opens(const char *folder)
{
    saccade_smt *smt = NULL;
    saccade_tdfn *tdfn = NULL;
    const char *path = temporary_path("%s", folder);
    const saccade_status status = is_smt ? saccade_smt_load(context, path, NULL, &smt)
                                         : saccade_tdfn_load(context, path, NULL, &tdfn);
    saccade_smt_destroy(smt);
    saccade_tdfn_destroy(tdfn);
    return status == SACCADE_OK;
}

static bool holds_step(const char *folder, int step)
{
    const char *sound = step_folders[step];
    return same_bytes(folder, sound, "model.safetensors") &&
           same_bytes(folder, sound, "config.json") &&
           (!is_smt || same_bytes(folder, sound, "preprocessor_config.json"));
}

static size_t count_files(const char *folder, const char *pattern)
{
    glob_t found = {0};
    glob(temporary_path("%s/%s", folder, pattern), 0, NULL, &found);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void finish_and_compare(const char *folder)
{
    advance_to(STEPS);
    ASSERT_OK(saccade_trainer_save(trainer));
    close_trainer();
    ck_assert(holds_step(folder, STEPS));
    ck_assert_uint_eq(count_files(folder, "*"), 4 + is_smt);
    remove_folder(folder);
}

static void prepare_run(void)
{
    if (scenario->old_step < 0) {
        rmdir(temporary_path("new"));
        return;
    }
    mkdir(temporary_path("new"), 0777);
    copy_folder(temporary_path("%d", scenario->old_step), FOLDER);
    write_whole_file(temporary_path(FOLDER "/model.safetensors.1-0.partial"), "half", 4);
    if (scenario->stays_open)
        trainer = open_trainer(few, FOLDER, settings);
}

static saccade_status save_run(void)
{
    const saccade_status status =
        trainer ? SACCADE_OK : try_trainer(few, FOLDER, settings, &trainer);
    if (status != SACCADE_OK)
        return status;
    advance_to(scenario->new_step);
    return saccade_trainer_save(trainer);
}

static void check_run(disk_fault fault, bool saved)
{
    if (opens(FOLDER))
        ck_assert(holds_step(FOLDER, scenario->new_step) ||
                  (!saved && scenario->old_step >= 0 && holds_step(FOLDER, scenario->old_step)));
    else
        ck_assert_msg(!saved && scenario->old_step < 0, "%s", saccade_error_message());
    if (fault == DISK_FAILS_ONCE && !saved)
        ck_assert_uint_eq(count_files(FOLDER, "*.partial"), count_files(FOLDER, "*.1-0.partial"));
    /* After a passing fault the live trainer goes on, and after the others a new one. */
    if (fault != DISK_FAILS_ONCE || !trainer) {
        close_trainer();
        trainer = open_trainer(few, FOLDER, settings);
        ck_assert(saccade_trainer_metric(trainer, SACCADE_METRIC_STEP) >=
                  (saved ? scenario->new_step : scenario->old_step));
    }
    finish_and_compare(FOLDER);
}

/* Whether the save said that it succeeded. Afterwards disk.struck tells whether it met the fault.
 */
static bool attempt(saccade_status (*save)(void), disk_fault fault, int point)
{
    const pid_t child = fault == DISK_KILLS ? fork() : 0;
    if (child == 0) {
        disk_begin(fault, point);
        const saccade_status status = save();
        const bool synced = disk_end();
        if (fault == DISK_KILLS)
            _exit(status);
        if (disk.lost_data) {
            ASSERT_FAILS(status, SACCADE_ERROR_IO, "No space left");
            ck_assert_ptr_nonnull(strstr(saccade_error_message(), temporary_path("%s", "")));
        } else {
            ASSERT_OK(status);
            ck_assert_msg(synced, "the last new name is not synced");
        }
        return status == SACCADE_OK;
    }
    int ending;
    ck_assert_int_eq(waitpid(child, &ending, 0), child);
    disk.struck = WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL;
    ck_assert(disk.struck || ending == 0);
    return !disk.struck;
}

static int sweep(void (*prepare)(void), saccade_status (*save)(void),
                 void (*check)(disk_fault, bool), disk_fault fault)
{
    for (int point = 0;; point++) {
        prepare();
        const bool saved = attempt(save, fault, point), struck = disk.struck;
        check(fault, saved);
        if (!struck)
            return point;
    }
}

START_TEST(a_run_survives_a_fault_at_any_point)
{
    scenario = &scenarios[_i / 2];
    save_every_step(_i % 2);
    int points = 0;
    for (int i = 0; i < COUNT_OF(faults); i++) {
        if (faults[i] == DISK_KEEPS_FAILING && !scenario->stays_open)
            continue; /* it differs only in the tidying up, which all three share */
        points = sweep(prepare_run, save_run, check_run, faults[i]);
        ck_assert_int_ge(points, 32); /* eight for each of four files */
    }
    printf("%s, %s: %d points\n", is_smt ? "SMT" : "TDFN", scenario->name, points);
    fflush(stdout);
}
END_TEST

START_TEST(interrupted_and_short_writes_are_finished)
{
    scenario = &scenarios[1];
    save_every_step(0);
    prepare_run();
    ck_assert(attempt(save_run, DISK_STUTTERS, 0));
    check_run(DISK_STUTTERS, true);
}
END_TEST

START_TEST(without_locks_a_second_run_is_found_before_it_is_overwritten)
{
    save_every_step(0);
    disk.cannot_lock = true;
    saccade_trainer *other = open_trainer(few, FOLDER, _i ? settings : TINY RUN);
    if (_i)
        ASSERT_OK(saccade_trainer_save(other));
    trainer = open_trainer(few, FOLDER, settings);
    advance_to(1);
    ASSERT_OK(saccade_trainer_save(trainer));
    ASSERT_FAILS(saccade_trainer_run(other, NULL), SACCADE_ERROR_IO, "another run has saved");
    saccade_trainer_destroy(other);
    ck_assert(holds_step(FOLDER, 1));
    finish_and_compare(FOLDER);
}
END_TEST

static saccade_smt *model;

static saccade_status calibrate(const char *path, double budget, saccade_progress progress)
{
    saccade_image *images[2 * PHOTOS];
    for (int i = 0; i < COUNT_OF(images); i++)
        images[i] = photos[i % PHOTOS];
    saccade_options *options = options_from("budget=%g", budget);
    ASSERT_OK(saccade_options_set_progress(options, progress, NULL));
    const saccade_status status =
        saccade_smt_calibrate(model, images, COUNT_OF(images), options, temporary_path("%s", path));
    saccade_options_destroy(options);
    return status;
}

static void calibrate_both_ways(void)
{
    ASSERT_OK(saccade_smt_load(context, fixture_path("models/timm-deit3"), NULL, &model));
    ck_assert_int_eq(mkdir(temporary_path("old"), 0777) || mkdir(temporary_path("new"), 0777), 0);
    ASSERT_OK(calibrate("old/fit.json", 0.9, NULL));
    ASSERT_OK(calibrate("new/fit.json", 0.8, NULL));
}

static void prepare_calibration(void)
{
    copy_folder(temporary_path("old"), "out");
}

static saccade_status save_calibration(void)
{
    return calibrate("out/fit.json", 0.8, NULL);
}

static void check_calibration(disk_fault fault, bool saved)
{
    ck_assert(same_bytes("out", "new", "fit.json") ||
              (!saved && same_bytes("out", "old", "fit.json")));
    ck_assert(fault != DISK_FAILS_ONCE || count_files("out", "*") == 1);
    ASSERT_OK(save_calibration());
    ck_assert(same_bytes("out", "new", "fit.json"));
    remove_folder("out");
}

START_TEST(a_calibration_survives_a_fault_at_any_point)
{
    calibrate_both_ways();
    int points = 0;
    for (int i = 0; i < COUNT_OF(faults); i++) {
        points = sweep(prepare_calibration, save_calibration, check_calibration, faults[i]);
        ck_assert_int_ge(points, 8);
    }
    printf("calibration: %d points\n", points);
    fflush(stdout);
    saccade_smt_destroy(model);
}
END_TEST

static void die_in_another_calibration(void)
{
    ck_assert(!attempt(save_calibration, DISK_KILLS, 1)); /* in its first write */
}

START_TEST(two_writers_of_one_file_do_not_mix)
{
    calibrate_both_ways();
    prepare_calibration();
    disk.before_rename = die_in_another_calibration;
    ASSERT_OK(save_calibration());
    ck_assert_uint_eq(count_files("out", "*.partial"), 1);
    ck_assert(same_bytes("out", "new", "fit.json"));
    saccade_smt_destroy(model);
}
END_TEST

START_TEST(a_replaced_file_keeps_its_mode_and_may_have_the_longest_name)
{
    calibrate_both_ways();
    const char *name = text_of("%0250d.json", 0);
    struct stat facts;
    ASSERT_OK(calibrate(name, 0.9, NULL));
    ck_assert_int_eq(chmod(temporary_path("%s", name), 0600), 0);
    ASSERT_OK(calibrate(name, 0.8, NULL));
    ck_assert_int_eq(stat(temporary_path("%s", name), &facts), 0);
    ck_assert_int_eq(facts.st_mode & 0777, 0600);
    saccade_smt_destroy(model);
}
END_TEST

static int32_t forbid_work(void *user, int64_t done, int64_t total)
{
    (void)user;
    ck_abort_msg("%lld of %lld done, with nowhere to save it", (long long)done, (long long)total);
    return 1;
}

START_TEST(a_hopeless_destination_fails_before_the_work)
{
    save_every_step(1);
    calibrate_both_ways();
    ASSERT_FAILS(calibrate("absent/fit.json", 0.8, forbid_work), SACCADE_ERROR_IO, "No such");
    disk_begin(DISK_READ_ONLY, 0);
    ASSERT_FAILS(calibrate("old/fit.json", 0.8, forbid_work), SACCADE_ERROR_IO, "Read-only");
    static const char *const folders[] = {"absent", ".", "1"};
    for (int i = 0; i < COUNT_OF(folders); i++)
        ASSERT_FAILS(try_trainer(few, folders[i], settings, &trainer), SACCADE_ERROR_IO,
                     "Read-only");
    disk_end();
    trainer = open_trainer(few, FOLDER, settings);
    disk_begin(DISK_KEEPS_FAILING, 0);
    ASSERT_FAILS(saccade_trainer_run(trainer, NULL), SACCADE_ERROR_IO, "No space left");
    disk_end();
    ck_assert(saccade_trainer_metric(trainer, SACCADE_METRIC_STEP) == 0);
    close_trainer();
    saccade_smt_destroy(model);
}
END_TEST

void add_tests(TCase *tests)
{
    add_smt_data(tests);
    tcase_add_checked_fixture(tests, open_context, close_context);
    tcase_add_loop_test(tests, a_run_survives_a_fault_at_any_point, 0, 2 * COUNT_OF(scenarios));
    tcase_add_test(tests, interrupted_and_short_writes_are_finished);
    tcase_add_loop_test(tests, without_locks_a_second_run_is_found_before_it_is_overwritten, 0, 2);
    tcase_add_test(tests, a_calibration_survives_a_fault_at_any_point);
    tcase_add_test(tests, two_writers_of_one_file_do_not_mix);
    tcase_add_test(tests, a_replaced_file_keeps_its_mode_and_may_have_the_longest_name);
    tcase_add_test(tests, a_hopeless_destination_fails_before_the_work);
}
