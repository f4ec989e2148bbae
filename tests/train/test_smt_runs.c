/* SMT runs: start models and heads, what is saved, resuming, and photos that cannot be read. */
#include "model_fixtures.h"
#include "smt_runs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static saccade_smt *load_saved(const char *folder)
{
    saccade_context *context = context_from("threads=1");
    saccade_smt *model;
    ASSERT_OK(saccade_smt_load(context, temporary_path("%s", folder), NULL, &model));
    saccade_context_destroy(context);
    return model;
}

START_TEST(every_family_takes_a_new_head_and_is_saved_as_it_was_trained)
{
    saccade_dataset *named = stripes(0, 12, (const char *[]){"level", "upright", "échecs"});
    saccade_trainer *trainer =
        open_trainer(named, "run",
                     text_of("start=%s patches=4 tau=0.05 batch_size=6 steps=4 learning_rate=0.01",
                             fixture_path("models/%s", model_fixtures[_i])));
    run_until(trainer, 3);
    saccade_trainer_destroy(trainer);
    trainer = open_trainer(named, "run", "resume=1");
    double loss;
    ASSERT_OK(saccade_trainer_backward(trainer, photos, photo_classes, PHOTOS, &loss));
    ck_assert_double_gt(fabs(loss - log(3)), 1e-4);
    ck_assert_double_eq_tol(loss_of_saved_model("run"), loss, 1e-5);
    saccade_smt *model = load_saved("run");
    ck_assert_str_eq(saccade_smt_label(model, 2), "échecs");
    ck_assert_int_eq(saccade_smt_property(model, SACCADE_SMT_CLASS_COUNT), 3);
    saccade_smt_destroy(model);
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(named);
}
END_TEST

START_TEST(a_head_is_kept_only_for_its_own_classes)
{
    train(data, "three", TINY_SMT "steps=3");
    const char *seven = text_of("start=%s", fixture_path("models/hf-vit"));
    const char *three = text_of("start=%s", temporary_path("three"));
    saccade_dataset *named = stripes(0, 12, (const char *[]){"chess", "level", "upright"});
    train(named, "names", TINY_SMT "steps=3");
    const char *names = text_of("start=%s", temporary_path("names"));
    const struct {
        const char *start, *settings;
        int32_t classes;
        bool kept;
    } choices[] = {{seven, "", 3, false},         {seven, "head=keep", 7, true},
                   {seven, "distill=1", 7, true}, {three, "", 3, true},
                   {three, "head=new", 3, false}, {three, "classes=5", 5, false},
                   {names, "", 3, false},         {names, "head=keep", 3, true}};
    for (int i = 0; i < COUNT_OF(choices); i++) {
        saccade_trainer *trainer = open_trainer(
            data, text_of("run%d", i), text_of("%s %s", choices[i].start, choices[i].settings));
        ck_assert_ptr_nonnull(saccade_trainer_label(trainer, choices[i].classes - 1));
        ck_assert_ptr_null(saccade_trainer_label(trainer, choices[i].classes));
        double loss;
        ASSERT_OK(saccade_trainer_backward(trainer, photos, photo_classes, PHOTOS, &loss));
        ck_assert((fabs(loss - log(choices[i].classes)) > 1e-5) == choices[i].kept);
        saccade_trainer_destroy(trainer);
    }
    saccade_trainer *trainer = open_trainer(named, "same names", names);
    double loss;
    ASSERT_OK(saccade_trainer_backward(trainer, photos, photo_classes, PHOTOS, &loss));
    ck_assert_double_eq_tol(loss, loss_of_saved_model("names"), 1e-5);
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(named);
}
END_TEST

START_TEST(frozen_tensors_stay_and_have_no_moments)
{
    const char *start = text_of("%s", fixture_path("models/hf-vit"));
    train(data, "run",
          text_of("start=%s train_blocks=1 steps=4 learning_rate=0.01 optimizer=muon", start));
    static const char *const names[] = {
        "vit.embeddings.cls_token", "vit.encoder.layer.0.output.dense.weight",
        "vit.encoder.layer.1.attention.attention.value.weight", "vit.layernorm.bias"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        size_t count;
        const float *moments = stored_values(temporary_path("run"), "training.safetensors",
                                             text_of("first_moment.%s", names[i]), &count);
        const float *before = stored_values(start, "model.safetensors", names[i], &count);
        const float *after =
            stored_values(temporary_path("run"), "model.safetensors", names[i], &count);
        size_t changed = 0;
        for (size_t j = 0; j < count; j++)
            changed += before[j] != after[j];
        ck_assert_uint_eq(changed, i < 2 ? 0 : count);
        ck_assert((moments != NULL) == (i >= 2));
    }
}
END_TEST

START_TEST(threads_and_stops_change_nothing)
{
    copy_folder(fixture_path("models/hf-vit"), "teacher");
    const char *const runs[] = {
        TINY_SMT "patches=9 min_patches=2 dropout=0.1 crop=0.5 flip=1 micro_batch=4",
        TINY_SMT "patches=5 selection=random positions=table smoothing=0.1",
        /* A resumed run starts with nothing in its cache. */
        text_of("start=%s patches=6 distill=0.7 flip=1 micro_batch=5", temporary_path("teacher")),
    };
    const char *settings = text_of("%s batch_size=16 epochs=3 validation=0.1", runs[_i]);
    train(data, "whole", settings);
    for (int64_t step = 1; step < 9; step++) {
        saccade_trainer *trainer =
            open_trainer(data, "pieces",
                         step == 1 ? settings : text_of("resume=1 threads=%d", (int)step % 4 + 1));
        run_until(trainer, step);
        saccade_trainer_destroy(trainer);
    }
    ck_assert(!same_bytes("whole", "pieces", "model.safetensors"));
    train(data, "pieces", text_of("%s resume=1", settings));
    ck_assert(same_bytes("whole", "pieces", "model.safetensors"));
    ck_assert(same_bytes("whole", "pieces", "config.json"));
}
END_TEST

START_TEST(each_option_changes_what_is_learned)
{
    static const char *const changes[] = {
        "flip=1",           "crop=0.5",      "min_patches=2", "dropout=0.1",
        "selection=center", "smoothing=0.1", "tau=0.001",     "seed=1"};
    train(data, "plain", TINY_SMT "patches=6 steps=3");
    for (int i = 0; i < COUNT_OF(changes); i++) {
        train(data, changes[i], text_of(TINY_SMT "patches=6 steps=3 %s", changes[i]));
        ck_assert_msg(!same_bytes("plain", changes[i], "model.safetensors"), "%s", changes[i]);
    }
}
END_TEST

/* A new head starts at zero, so after one update its weights are in proportion to its rate. */
START_TEST(a_boost_speeds_the_heads_weights_alone)
{
    const char *const plain[] = {
        TINY_SMT "optimizer=muon", TINY_SMT "optimizer=adamw width=256 mlp_width=600",
        text_of("start=%s learning_rate=0.00005", fixture_path("models/hf-deit-teacher"))};
    const char *const boosted[] = {text_of("%s head_boost=40", plain[0]),
                                   text_of("%s head_boost=40", plain[1]),
                                   text_of("start=%s", fixture_path("models/hf-deit-teacher"))};
    saccade_trainer *trainers[] = {open_trainer(data, "plain", plain[_i]),
                                   open_trainer(data, "boosted", boosted[_i])};
    const float *weights[2];
    size_t count;
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(saccade_trainer_backward(trainers[i], photos, photo_classes, PHOTOS, NULL));
        ASSERT_OK(saccade_trainer_update(trainers[i], 0.001));
        weights[i] = weights_of_run(trainers[i], &count);
    }
    const char *name;
    int64_t first, size;
    for (size_t i = 0; (name = saccade_trainer_parameter(trainers[0], i, &first, &size)); i++) {
        if (strstr(name, "classifier.weight")) {
            ck_assert_float_eq_tol(fabsf(weights[0][first]), 0.001F, 1e-5F);
            for (int64_t at = first; at < first + size; at++)
                ck_assert_float_eq_tol(weights[1][at], 40 * weights[0][at], 1e-6F);
        } else {
            ck_assert_mem_eq(weights[0] + first, weights[1] + first, size * sizeof(float));
        }
    }
    saccade_trainer_destroy(trainers[0]);
    saccade_trainer_destroy(trainers[1]);
}
END_TEST

START_TEST(a_resumed_run_keeps_its_settings_and_finds_its_teacher)
{
    copy_folder(fixture_path("models/hf-vit"), "teacher");
    saccade_trainer *trainer = open_trainer(
        data, "run", text_of("start=%s patches=6 distill=1", temporary_path("teacher")));
    run_until(trainer, 2);
    saccade_trainer_destroy(trainer);
    static const char *const changes[][2] = {{"patches=7", "its patches is 6"},
                                             {"tau=0.1", "its tau is 0.3"},
                                             {"width=8", "its width is 30"},
                                             {"arch=tdfn", "its arch is 'smt'"},
                                             {"flip=1", "its flip is 0"},
                                             {"batch_size=64", "its batch_size is 16"},
                                             {"positions=linear", "are 'table'"},
                                             {"train_blocks=1", "its train_blocks"},
                                             {"start=tdfn-mnist", "its run trains an SMT"}};
    for (int i = 0; i < COUNT_OF(changes); i++)
        ASSERT_FAILS(try_trainer(data, "run", text_of("resume=1 %s", changes[i][0]), &trainer),
                     SACCADE_ERROR_ARGUMENT, changes[i][1]);
    saccade_dataset *other = stripes(12, 45, NULL);
    ASSERT_FAILS(try_trainer(other, "run", "resume=1", &trainer), SACCADE_ERROR_ARGUMENT,
                 "other data");
    saccade_dataset_destroy(other);

    ck_assert_int_eq(rename(temporary_path("teacher"), temporary_path("moved")), 0);
    ASSERT_FAILS(try_trainer(data, "run", "resume=1", &trainer), SACCADE_ERROR_IO, "the teacher");
    ASSERT_FAILS(
        try_trainer(data, "run", text_of("resume=1 teacher=%s", temporary_path("run")), &trainer),
        SACCADE_ERROR_ARGUMENT, "another teacher");
    train(data, "run",
          text_of("resume=1 recompute=1 micro_batch=2 teacher=%s", temporary_path("moved")));
}
END_TEST

START_TEST(impossible_settings_are_named)
{
    const char *vit = text_of("%s", fixture_path("models/hf-vit"));
    const char *const mistakes[][2] = {
        {TINY_SMT "heads=5", "5 heads"},
        {TINY_SMT "patch_size=9", "exceeds the input"},
        {TINY_SMT "patches=17", "from 1 to 16"},
        {TINY_SMT "patches=4 min_patches=5", "min_patches"},
        {TINY_SMT "train_blocks=1", "a model to start from"},
        {TINY_SMT "distill=0.5", "a start model or a teacher"},
        {TINY_SMT "recipe=policy", "only 'paper'"},
        {TINY_SMT "augment=1", "does not apply to an SMT"},
        {TINY_SMT "epochs=2 steps=2", "not both"},
        {text_of(TINY_SMT "teacher=%s", vit), "needs distill"},
        {text_of(TINY_SMT "teacher=%s distill=1", vit), "7 classes cannot teach 3"},
        {text_of(TINY_SMT "teacher=%s distill=1 classes=7", vit), "sees 32 x 32"},
        {text_of("start=%s train_blocks=3", vit), "from 0 to 2"},
        {text_of("start=%s size=base", vit), "its own size"},
        {text_of("start=%s image_size=64", vit), "its image_size is 32"},
        {text_of("start=%s head=keep", fixture_path("models/hf-dinov2")), "no head to keep"},
    };
    saccade_trainer *trainer;
    for (int i = 0; i < COUNT_OF(mistakes); i++)
        ASSERT_FAILS(try_trainer(data, "run", mistakes[i][0], &trainer), SACCADE_ERROR_ARGUMENT,
                     mistakes[i][1]);
    ck_assert_int_ne(access(temporary_path("run"), F_OK), 0);
}
END_TEST

START_TEST(the_paper_recipe_sets_only_defaults)
{
    saccade_trainer *trainer =
        open_trainer(data, "run", TINY_SMT "recipe=paper learning_rate=0.001");
    ck_assert(saccade_trainer_metric(trainer, SACCADE_METRIC_EPOCHS) == 300);
    run_until(trainer, 20); /* an epoch is one step, so this is the top of the schedule */
    ck_assert_double_eq_tol(saccade_trainer_metric(trainer, SACCADE_METRIC_LEARNING_RATE), 0.001,
                            1e-12);
    saccade_trainer_destroy(trainer);
    saccade_trainer_destroy(open_trainer(data, "run",
                                         "resume=1 optimizer=adamw weight_decay=0.3 dropout=0.1 "
                                         "batch_size=256 accumulate=16 clip=1"));
}
END_TEST

enum { FILES = 150 };

static const char *photo_path(int index)
{
    return temporary_path("photos/%d/%d.png", index % 3, index);
}

/* Class folders in which the first `broken` photos are not pictures. */
static saccade_dataset *write_photos(int broken)
{
    mkdir(temporary_path("photos"), 0777);
    for (int i = 0; i < FILES; i++) {
        saccade_image *image;
        uint8_t *png;
        size_t size;
        mkdir(temporary_path("photos/%d", i % 3), 0777);
        ASSERT_OK(saccade_dataset_image(data, i % 45, &image));
        ASSERT_OK(saccade_image_encode_png(image, &png, &size));
        write_whole_file(photo_path(i), png, i < broken ? size / 2 : size);
        saccade_bytes_destroy(png);
        saccade_image_destroy(image);
    }
    saccade_dataset *folder;
    ASSERT_OK(saccade_dataset_open(temporary_path("photos"), NULL, &folder));
    return folder;
}

START_TEST(a_few_unreadable_photos_are_counted_and_many_are_an_error)
{
    const char *settings =
        text_of("%s epochs=2 batch_size=8 threads=2", _i ? TINY : TINY_SMT "patches=8");
    saccade_dataset *folder = write_photos(20);
    saccade_trainer *trainer = open_trainer(folder, "run", settings);
    saccade_dataset_destroy(folder); /* which the trainer no longer needs */
    ASSERT_OK(saccade_trainer_run(trainer, NULL));
    ck_assert(saccade_trainer_metric(trainer, SACCADE_METRIC_UNREADABLE) == 20);
    ck_assert(saccade_trainer_metric(trainer, SACCADE_METRIC_LOSS) < log(3) + 0.1);
    ck_assert_ptr_nonnull(strstr(saccade_trainer_unreadable(trainer, 19), ".png"));
    ck_assert_ptr_null(saccade_trainer_unreadable(trainer, 20));
    saccade_trainer_destroy(trainer);

    for (int broken = FILES; broken > FILES / 2; broken -= FILES / 3) {
        folder = write_photos(broken);
        saccade_status status = try_trainer(folder, text_of("bad%d", broken), settings, &trainer);
        if (status == SACCADE_OK && broken < FILES)
            status = saccade_trainer_run(trainer, NULL);
        ASSERT_FAILS(status, SACCADE_ERROR_FORMAT, "cannot be read, such as");
        saccade_trainer_destroy(trainer);
        saccade_dataset_destroy(folder);
    }
}
END_TEST

START_TEST(the_hosts_small_batches_are_not_unreadable_photos)
{
    saccade_dataset *folder = write_photos(FILES / 3);
    saccade_trainer *trainer = open_trainer(folder, "run", TINY_SMT "epochs=1 batch_size=16");
    for (int step = 0; step < 6; step++) {
        ASSERT_OK(saccade_trainer_backward(trainer, photos, photo_classes, 1, NULL));
        ASSERT_OK(saccade_trainer_update(trainer, -1));
    }
    ASSERT_OK(saccade_trainer_run(trainer, NULL));
    ck_assert(saccade_trainer_metric(trainer, SACCADE_METRIC_UNREADABLE) > 0);
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(folder);
}
END_TEST

START_TEST(photos_that_vanish_stop_the_run_and_it_resumes)
{
    static const char settings[] = TINY_SMT "epochs=2 batch_size=8 resume=1";
    saccade_dataset *folder = write_photos(0);
    train(folder, "whole", settings);
    saccade_trainer *trainer = open_trainer(folder, "run", settings);
    run_until(trainer, _i ? 14 : 3); /* late in an epoch, the run could reach a save */
    ck_assert_int_eq(rename(temporary_path("photos"), temporary_path("away")), 0);
    ASSERT_FAILS(saccade_trainer_run(trainer, NULL), SACCADE_ERROR_FORMAT, "cannot be read");
    saccade_trainer_destroy(trainer);
    ck_assert_int_eq(rename(temporary_path("away"), temporary_path("photos")), 0);
    train(folder, "run", settings);
    ck_assert(same_bytes("whole", "run", "model.safetensors"));
    saccade_dataset_destroy(folder);
}
END_TEST

START_TEST(a_forked_child_trains_on)
{
    static const char settings[] = TINY_SMT "patches=8 epochs=2 batch_size=32 threads=3";
    train(data, "whole", settings);
    saccade_trainer *trainer = open_trainer(data, "run", settings);
    run_until(trainer, 1);
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0)
        _exit(saccade_trainer_run(trainer, NULL));
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    ck_assert(same_bytes("whole", "run", "model.safetensors"));
    saccade_trainer_destroy(trainer);
}
END_TEST

void add_tests(TCase *tests)
{
    add_smt_data(tests);
    tcase_add_loop_test(tests, every_family_takes_a_new_head_and_is_saved_as_it_was_trained, 0,
                        COUNT_OF(model_fixtures));
    tcase_add_test(tests, a_head_is_kept_only_for_its_own_classes);
    tcase_add_test(tests, frozen_tensors_stay_and_have_no_moments);
    tcase_add_loop_test(tests, threads_and_stops_change_nothing, 0, 3);
    tcase_add_test(tests, each_option_changes_what_is_learned);
    tcase_add_loop_test(tests, a_boost_speeds_the_heads_weights_alone, 0, 3);
    tcase_add_test(tests, a_resumed_run_keeps_its_settings_and_finds_its_teacher);
    tcase_add_test(tests, impossible_settings_are_named);
    tcase_add_test(tests, the_paper_recipe_sets_only_defaults);
    tcase_add_loop_test(tests, a_few_unreadable_photos_are_counted_and_many_are_an_error, 0, 2);
    tcase_add_test(tests, the_hosts_small_batches_are_not_unreadable_photos);
    tcase_add_loop_test(tests, photos_that_vanish_stop_the_run_and_it_resumes, 0, 2);
    tcase_add_test(tests, a_forked_child_trains_on);
}
