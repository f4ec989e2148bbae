/* A run's folder: stopping and resuming, failures, and what is never overwritten. */
#include "runs.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Three steps in each of five epochs. */
#define RUN TINY "epochs=5 batch_size=16 validation=0.1 dropout=0.1 augment=1 seed=5 "

static const char *const files[] = {"training.safetensors", "model.safetensors", "config.json",
                                    "metrics.jsonl"};
static saccade_dataset *data;

static void open_data(void)
{
    data = stripes(0, 45, NULL);
}

static void close_data(void)
{
    saccade_dataset_destroy(data);
}

static void train_until(const char *folder, const char *settings, int64_t step)
{
    saccade_trainer *trainer = open_trainer(data, folder, settings);
    run_until(trainer, step);
    saccade_trainer_destroy(trainer);
}

static void assert_same_run(const char *folder, const char *other)
{
    for (int i = 0; i < COUNT_OF(files); i++)
        ck_assert_msg(same_bytes(folder, other, files[i]), "%s has changed", files[i]);
}

/* A stop after every step falls within epochs, at their ends, and round the change of phase. */
START_TEST(stopping_anywhere_changes_nothing)
{
    const char *settings = _i ? RUN "recipe=paper" : RUN "recipe=joint";
    saccade_trainer *whole = open_trainer(data, "whole", settings);
    ASSERT_OK(saccade_trainer_run(whole, NULL));
    ck_assert_str_eq(saccade_trainer_phase(whole), _i ? "policy" : "joint");
    train_until("pieces", settings, 1);
    for (int64_t step = 2; step < 15; step++)
        train_until("pieces", step % 2 ? "resume=1" : "resume=1 threads=3", step);
    ck_assert(!same_bytes("whole", "pieces", "model.safetensors"));

    saccade_trainer *pieces = open_trainer(data, "pieces", RUN "resume=1");
    ASSERT_OK(saccade_trainer_run(pieces, NULL));
    ck_assert(same_bytes("whole", "pieces", "model.safetensors"));
    for (int32_t metric = SACCADE_METRIC_STEP; metric <= SACCADE_METRIC_LEARNING_RATE; metric++)
        ck_assert(saccade_trainer_metric(whole, metric) == saccade_trainer_metric(pieces, metric));
    saccade_trainer_destroy(whole);
    saccade_trainer_destroy(pieces);
}
END_TEST

START_TEST(a_cancelled_handle_runs_on_and_a_finished_run_stays)
{
    train(data, "whole", RUN "resume=1"); /* with nothing to resume, it begins */
    saccade_trainer *trainer = open_trainer(data, "run", RUN);
    run_until(trainer, 4);
    ASSERT_OK(saccade_trainer_run(trainer, NULL));
    saccade_trainer_destroy(trainer);
    ck_assert(same_bytes("whole", "run", "model.safetensors"));
    copy_folder(temporary_path("run"), "kept");
    train(data, "run", "resume=1");
    assert_same_run("run", "kept");
}
END_TEST

START_TEST(the_state_alone_mends_a_crash)
{
    train(data, "whole", RUN);
    train_until("run", RUN, 7);
    for (int i = 1; i < COUNT_OF(files); i++)
        ck_assert_int_eq(unlink(temporary_path("run/%s", files[i])), 0);
    write_whole_file(temporary_path("run/training.safetensors.partial"), "half", 4);
    train(data, "run", "resume=1");
    ck_assert(same_bytes("whole", "run", "model.safetensors"));
    ck_assert(same_bytes("whole", "run", "config.json"));
    ck_assert_int_ne(access(temporary_path("run/training.safetensors.partial"), F_OK), 0);
}
END_TEST

START_TEST(changed_options_or_data_are_refused)
{
    static const char *const changes[][2] = {{"resume=1 epochs=6", "its epochs is 5"},
                                             {"resume=1 seed=0", "its seed is 5"},
                                             {"resume=1 dropout=0.2", "its dropout is 0.1"},
                                             {"resume=1 recipe=task", "its recipe is 'joint'"},
                                             {"resume=1 width=16", "its width is 8"},
                                             {"resume=1 classes=4", "its classes is 3"}};
    saccade_trainer *trainer;
    train_until("run", RUN "recipe=joint", 4);
    copy_folder(temporary_path("run"), "kept");
    for (int i = 0; i < COUNT_OF(changes); i++)
        ASSERT_FAILS(try_trainer(data, "run", changes[i][0], &trainer), SACCADE_ERROR_ARGUMENT,
                     changes[i][1]);
    saccade_dataset *others[] = {stripes(0, 44, NULL), stripes(12, 45, NULL),
                                 stripes(0, 45, (const char *[]){"1", "0", "2"})};
    for (int i = 0; i < COUNT_OF(others); i++) {
        ASSERT_FAILS(try_trainer(others[i], "run", "resume=1", &trainer), SACCADE_ERROR_ARGUMENT,
                     "other data");
        saccade_dataset_destroy(others[i]);
    }
    assert_same_run("run", "kept");
}
END_TEST

START_TEST(a_damaged_state_is_named)
{
    /* Edits keep the header's length. */
    static const struct {
        const char *before, *after, *cause;
        saccade_status status;
    } edits[] = {
        {"\\\"step\\\":14", "\\\"step\\\":99", "outside the run", SACCADE_ERROR_FORMAT},
        {"\\\"step\\\":14", "\\\"stop\\\":14", "incomplete", SACCADE_ERROR_FORMAT},
        {"\\\"epochs\\\":5", "\\\"epochs\\\":0", "epochs", SACCADE_ERROR_FORMAT},
        {"first_moment.low.t", "first_moment.lox.t", "lox.tokens", SACCADE_ERROR_UNSUPPORTED}};
    saccade_trainer *trainer;
    train_until("run", RUN, 14);
    edit_file(temporary_path("run/training.safetensors"), edits[_i].before, edits[_i].after);
    ASSERT_FAILS(try_trainer(data, "run", "resume=1", &trainer), edits[_i].status, edits[_i].cause);
    ck_assert_ptr_nonnull(strstr(saccade_error_message(), "run/training.safetensors"));
}
END_TEST

START_TEST(nan_keeps_the_last_good_checkpoint)
{
    /* The later two overflow on the last step of an epoch, just before a save. */
    static const char *const settings[] = {RUN "learning_rate=1e30",
                                           RUN "learning_rate=1e30 batch_size=64",
                                           RUN "learning_rate=1e30 batch_size=64 validation=0"};
    train(data, "new", RUN "learning_rate=0");
    saccade_trainer *trainer = open_trainer(data, "run", settings[_i]);
    for (int attempt = 0; attempt < 2; attempt++) {
        ASSERT_FAILS(saccade_trainer_run(trainer, NULL), SACCADE_ERROR_NUMERIC,
                     "learning_rate in a new folder");
        ck_assert(same_bytes("new", "run", "model.safetensors"));
    }
    saccade_trainer_destroy(trainer);
    trainer = open_trainer(data, "run", "resume=1");
    ck_assert(saccade_trainer_metric(trainer, SACCADE_METRIC_STEP) == 0);
    saccade_trainer_destroy(trainer);
}
END_TEST

START_TEST(nothing_is_overwritten)
{
    saccade_trainer *trainer;
    train_until("run", RUN, 4);
    copy_folder(temporary_path("run"), "kept");
    ASSERT_FAILS(try_trainer(data, "run", RUN, &trainer), SACCADE_ERROR_IO, "already holds");
    assert_same_run("run", "kept");
    for (int i = 1; i < COUNT_OF(files); i++) {
        ck_assert_int_eq(unlink(temporary_path("run/%s", files[i - 1])), 0);
        ASSERT_FAILS(try_trainer(data, "run", RUN, &trainer), SACCADE_ERROR_IO, "already holds");
        ASSERT_FAILS(try_trainer(data, "run", RUN "resume=1", &trainer), SACCADE_ERROR_IO,
                     "no run to resume");
        ck_assert(same_bytes("run", "kept", files[i]));
    }
    ASSERT_FAILS(try_trainer(data, "kept/config.json", RUN, &trainer), SACCADE_ERROR_IO,
                 "config.json");
}
END_TEST

START_TEST(any_part_of_a_model_is_refused_by_any_path)
{
    static const char *const parts[] = {"preprocessor_config.json",
                                        "model.safetensors.index.json",
                                        "model-00002-of-00003.safetensors",
                                        "pytorch_model.bin",
                                        "pytorch_model-00001-of-00002.bin",
                                        "tf_model.h5",
                                        "flax_model.msgpack"};
    static const char *const paths[] = {"model", "model/", "link", "link/../model/."};
    saccade_trainer *trainer;
    ck_assert_int_eq(mkdir(temporary_path("model"), 0777), 0);
    ck_assert_int_eq(symlink("model", temporary_path("link")), 0);
    write_whole_file(temporary_path("model/notes.txt"), "mine", 4);
    for (int i = 0; i < COUNT_OF(parts); i++) {
        ck_assert_int_eq(symlink("on-another-disk", temporary_path("model/%s", parts[i])), 0);
        for (int j = 0; j < COUNT_OF(paths); j++)
            ASSERT_FAILS(try_trainer(data, paths[j], j % 2 ? RUN : RUN "resume=1", &trainer),
                         SACCADE_ERROR_IO, parts[i]);
        ck_assert_int_eq(unlink(temporary_path("model/%s", parts[i])), 0);
    }
    train_until("link", RUN, 1);
    ck_assert_int_eq(access(temporary_path("model/notes.txt"), F_OK), 0);
}
END_TEST

static void put_model_in(const char *folder)
{
    for (int i = 1; i <= 2; i++)
        copy_file(temporary_path("other/%s", files[i]), temporary_path("%s/%s", folder, files[i]));
}

START_TEST(a_model_that_arrives_later_is_not_overwritten)
{
    copy_folder(fixture_path("tdfn/reference"), "other");
    saccade_trainer *trainer = open_trainer(data, "unsaved", RUN);
    put_model_in("unsaved");
    ASSERT_FAILS(saccade_trainer_run(trainer, NULL), SACCADE_ERROR_IO, "already holds");
    saccade_trainer_destroy(trainer);

    trainer = open_trainer(data, "run", RUN);
    run_until(trainer, 2);
    put_model_in("run");
    ASSERT_FAILS(saccade_trainer_save(trainer), SACCADE_ERROR_IO, "not what this run saved");
    saccade_trainer_destroy(trainer);
    ASSERT_FAILS(try_trainer(data, "run", "resume=1", &trainer), SACCADE_ERROR_IO,
                 "run/config.json: is not what this run saved");
    for (int i = 1; i <= 2; i++)
        ck_assert(same_bytes("other", "unsaved", files[i]) && same_bytes("other", "run", files[i]));
}
END_TEST

START_TEST(a_snapshot_in_the_hub_cache_is_never_written)
{
    static const char snapshot[] = "models--owner--name/snapshots/commit";
    saccade_trainer *trainer;
    ASSERT_FAILS(try_trainer(data, snapshot, RUN, &trainer), SACCADE_ERROR_IO, "Face's cache");
    train_until("run", RUN, 2);
    copy_folder(temporary_path("run"), snapshot);
    ck_assert_int_eq(symlink(snapshot, temporary_path("link")), 0);
    ASSERT_FAILS(try_trainer(data, "link", "resume=1", &trainer), SACCADE_ERROR_IO, "Face's cache");
    assert_same_run(snapshot, "run");
}
END_TEST

START_TEST(a_live_run_mends_its_own_files)
{
    saccade_trainer *trainer = open_trainer(data, "run", RUN);
    run_until(trainer, 2);
    copy_folder(temporary_path("run"), "kept");
    for (int i = 0; i < 2 * COUNT_OF(files); i++) {
        const char *path = temporary_path("run/%s", files[i / 2]);
        ck_assert_int_eq(i % 2 ? unlink(path) : truncate(path, 100), 0);
        ASSERT_OK(saccade_trainer_save(trainer));
        assert_same_run("run", "kept");
    }
    saccade_trainer_destroy(trainer);
}
END_TEST

START_TEST(a_folder_serves_one_run_at_a_time)
{
    saccade_trainer *first = open_trainer(data, "run", RUN), *second;
    ASSERT_FAILS(try_trainer(data, "run", RUN, &second), SACCADE_ERROR_IO, "another run");
    run_until(first, 2);
    ASSERT_FAILS(try_trainer(data, "run/.", "resume=1", &second), SACCADE_ERROR_IO, "another run");
    saccade_trainer_destroy(first);
    train(data, "run", "resume=1");
}
END_TEST

START_TEST(a_run_saves_only_to_the_folder_that_it_claimed)
{
    train(data, "whole", RUN);
    train_until("elsewhere/run", RUN "seed=6", 2);
    copy_folder(temporary_path("elsewhere/run"), "kept");
    saccade_context *context = context_from("threads=1");
    saccade_options *options = options_from(RUN);
    saccade_trainer *trainer;
    ck_assert_int_eq(chdir(temporary_path(".")), 0);
    ASSERT_OK(saccade_trainer_create(context, data, "run", options, &trainer));
    ck_assert_int_eq(chdir("elsewhere"), 0);
    run_until(trainer, 4);
    assert_same_run("elsewhere/run", "kept");

    ck_assert_int_eq(rename("../run", "../moved") || rename("run", "../run"), 0);
    ASSERT_FAILS(saccade_trainer_run(trainer, NULL), SACCADE_ERROR_IO, "moved or removed");
    saccade_trainer_destroy(trainer);
    assert_same_run("run", "kept");
    train(data, "moved", "resume=1");
    ck_assert(same_bytes("whole", "moved", "model.safetensors"));
    saccade_options_destroy(options);
    saccade_context_destroy(context);
}
END_TEST

START_TEST(a_forked_child_does_not_keep_the_folder)
{
    saccade_trainer *trainer = open_trainer(data, "run", RUN);
    run_until(trainer, 2);
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0)
        _exit((int)sleep(60));
    saccade_trainer_destroy(trainer);
    const saccade_status status = try_trainer(data, "run", "resume=1", &trainer);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    ASSERT_OK(status);
    saccade_trainer_destroy(trainer);
}
END_TEST

START_TEST(a_refused_run_leaves_no_folder)
{
    saccade_trainer *trainer;
    ASSERT_FAILS(try_trainer(data, "run", "heads=5", &trainer), SACCADE_ERROR_ARGUMENT, "heads");
    ck_assert_int_ne(access(temporary_path("run"), F_OK), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_data, close_data);
    tcase_add_loop_test(tests, stopping_anywhere_changes_nothing, 0, 2);
    tcase_add_test(tests, a_cancelled_handle_runs_on_and_a_finished_run_stays);
    tcase_add_test(tests, the_state_alone_mends_a_crash);
    tcase_add_test(tests, changed_options_or_data_are_refused);
    tcase_add_loop_test(tests, a_damaged_state_is_named, 0, 4);
    tcase_add_loop_test(tests, nan_keeps_the_last_good_checkpoint, 0, 3);
    tcase_add_test(tests, nothing_is_overwritten);
    tcase_add_test(tests, any_part_of_a_model_is_refused_by_any_path);
    tcase_add_test(tests, a_model_that_arrives_later_is_not_overwritten);
    tcase_add_test(tests, a_snapshot_in_the_hub_cache_is_never_written);
    tcase_add_test(tests, a_live_run_mends_its_own_files);
    tcase_add_test(tests, a_folder_serves_one_run_at_a_time);
    tcase_add_test(tests, a_run_saves_only_to_the_folder_that_it_claimed);
    tcase_add_test(tests, a_forked_child_does_not_keep_the_folder);
    tcase_add_test(tests, a_refused_run_leaves_no_folder);
}
