/* What the trainer learns and reports, and that it does so the same way each time. */
#include "io/checkpoint/tensor_store.h"
#include "runs.h"
#include "train/trainer.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#define LEARNER                                                                                    \
    SENSOR "width=16 depth=1 heads=2 mlp_width=16 train_fixations=4 batch_size=16 augment=0 "      \
           "learning_rate=0.002 "

/* On pictures that no run has seen. */
static double accuracy(const char *folder, const char *settings)
{
    enum { COUNT = 60 };
    saccade_dataset *data = stripes(9000, COUNT, NULL);
    saccade_tdfn *model = load_tdfn(temporary_path("%s", folder), "threads=1");
    double right = 0;
    for (size_t i = 0; i < COUNT; i++) {
        saccade_image *image;
        int32_t best;
        ASSERT_OK(saccade_dataset_image(data, i, &image));
        saccade_result *result = classify_images(model, &image, 1, settings);
        ck_assert_uint_eq(saccade_result_top(result, 0, &best, 1), 1);
        right += strcmp(saccade_tdfn_label(model, best), saccade_dataset_label(data, i)) == 0;
        saccade_result_destroy(result);
        saccade_image_destroy(image);
    }
    saccade_tdfn_destroy(model);
    saccade_dataset_destroy(data);
    return right / COUNT;
}

/* One fixation at random gets half right, so the generator must read the overview. */
START_TEST(a_whole_recipe_learns_where_to_look)
{
    saccade_dataset *data = stripes(0, 3000, NULL);
    train(data, "run", _i ? LEARNER "recipe=paper epochs=5" : LEARNER "recipe=joint epochs=5");
    ck_assert_double_ge(accuracy("run", "fixations=1"), 0.9);
    ck_assert_double_le(accuracy("run", "fixations=0"), 0.6);
    saccade_dataset_destroy(data);
}
END_TEST

static const char *starting_from(const char *folder, const char *settings)
{
    char *text = test_memory(PATH_MAX, 1);
    snprintf(text, PATH_MAX, "start=%s %s", temporary_path("%s", folder), settings);
    return text;
}

/* Every tensor differs between the two runs' models if it is, or is not, the generator's. */
static void assert_only_changed(const char *before, const char *after, bool generator)
{
    tensor_store store = {0};
    ASSERT_OK(tensor_store_open(&store, temporary_path("%s", before), NULL));
    for (size_t i = 0, count; i < store.count; i++) {
        const char *name = store.tensors[i].name;
        const void *old =
            stored_values(temporary_path("%s", before), "model.safetensors", name, &count);
        const void *new =
            stored_values(temporary_path("%s", after), "model.safetensors", name, &count);
        const bool changed = memcmp(old, new, count * sizeof(float)) != 0;
        ck_assert_msg(changed == ((strstr(name, "generator.") == name) == generator), "%s", name);
    }
    tensor_store_close(&store);
}

START_TEST(each_phase_learns_its_own_part)
{
    saccade_dataset *data = stripes(0, 3000, NULL);
    train(data, "new", LEARNER "recipe=task epochs=1 learning_rate=0");
    train(data, "task", starting_from("new", LEARNER "recipe=task epochs=4"));
    assert_only_changed("new", "task", false);
    ck_assert_double_ge(accuracy("task", "fixations=4 policy=random"), 0.9);
    ck_assert_double_le(accuracy("task", "fixations=1 policy=sampled"), 0.75);

    train(data, "policy", starting_from("task", LEARNER "recipe=policy epochs=1"));
    assert_only_changed("task", "policy", true);
    ck_assert_double_ge(accuracy("policy", "fixations=1"), 0.9);
    saccade_dataset_destroy(data);
}
END_TEST

START_TEST(a_start_model_gives_its_shape_labels_and_weights)
{
    saccade_dataset *data = stripes(0, 20, (const char *[]){"level", "upright", "chess"});
    saccade_dataset *more = stripes(51, 2, (const char *[]){"upright", "chess", "level"});
    saccade_dataset *other = stripes(0, 20, (const char *[]){"level", "upright", "tartan"});
    saccade_trainer *trainer;
    train(data, "first", TINY "epochs=1");
    train(more, "second", starting_from("first", "epochs=1 learning_rate=0"));
    ck_assert(same_bytes("first", "second", "model.safetensors"));
    ck_assert(same_bytes("first", "second", "config.json"));
    ASSERT_FAILS(try_trainer(data, "third", starting_from("first", "width=16"), &trainer),
                 SACCADE_ERROR_ARGUMENT, "its width is 8");
    ASSERT_FAILS(try_trainer(other, "third", starting_from("first", ""), &trainer),
                 SACCADE_ERROR_FORMAT, "tartan");
    ASSERT_FAILS(try_trainer(data, "third", starting_from("gone", ""), &trainer), SACCADE_ERROR_IO,
                 "gone");
    ASSERT_FAILS(try_trainer(data, "third", TINY "recipe=policy", &trainer), SACCADE_ERROR_ARGUMENT,
                 "a model to start from");
    saccade_dataset_destroy(data);
    saccade_dataset_destroy(more);
    saccade_dataset_destroy(other);
}
END_TEST

#define NOISY TINY "epochs=2 dropout=0.1 augment=1 batch_size=16 "
static const struct {
    const char *one, *other;
    bool same;
} pairs[] = {
    {NOISY "threads=1", NOISY "threads=3", true},
    {NOISY "recipe=paper", NOISY "recipe=paper threads=3", true},
    {NOISY "batch_size=150", NOISY "batch_size=150 threads=3", true}, /* more tiles than shards */
    {NOISY, NOISY "batch_size=8 accumulate=2", true},
    {NOISY "optimizer=adamw", NOISY "optimizer=adamw threads=3", true},
    {NOISY "width=64 mlp_width=256", NOISY "width=64 mlp_width=256 threads=3", true},
    {NOISY "optimizer=adamw", NOISY "optimizer=muon", false},
    {NOISY, NOISY "seed=1", false},
    {NOISY, NOISY "dropout=0", false},
    {NOISY, NOISY "augment=0", false},
    {NOISY "alpha=1", NOISY "alpha=0", false},
    {NOISY "clip=0", NOISY "clip=0.01", false},
    {NOISY "weight_decay=0", NOISY "weight_decay=1", false},
};

START_TEST(only_the_options_decide_the_weights)
{
    saccade_dataset *data = stripes(0, 170, NULL);
    train(data, "one", pairs[_i].one);
    train(data, "other", pairs[_i].other);
    ck_assert(same_bytes("one", "other", "model.safetensors") == pairs[_i].same);
    saccade_dataset_destroy(data);
}
END_TEST

static double number_in(const json_t *line, const char *key)
{
    ck_assert_msg(json_is_number(json_object_get(line, key)), "no %s", key);
    return json_number_value(json_object_get(line, key));
}

static json_t *read_metrics(const char *folder)
{
    FILE *file = fopen(temporary_path("%s/metrics.jsonl", folder), "r");
    ck_assert_ptr_nonnull(file);
    json_t *lines = json_array();
    for (char text[1024]; fgets(text, sizeof text, file);)
        ck_assert_int_eq(json_array_append_new(lines, json_loads(text, 0, NULL)), 0);
    fclose(file);
    return lines;
}

#define METRIC(name) saccade_trainer_metric(trainer, SACCADE_METRIC_##name)

START_TEST(metrics_follow_the_run)
{
    saccade_dataset *data = stripes(0, 48, NULL);
    saccade_trainer *trainer = open_trainer(
        data, "run",
        TINY "recipe=task epochs=4 batch_size=8 validation=0.25 learning_rate=0.01 warmup=0.3");
    ck_assert(METRIC(STEP) == 0 && METRIC(STEPS) == 20 && METRIC(EPOCH) == 0 &&
              METRIC(EPOCHS) == 4);
    ck_assert(METRIC(TRAINING_SAMPLES) == 36 && METRIC(VALIDATION_SAMPLES) == 12);
    ck_assert(isnan(METRIC(LOSS)) && isnan(METRIC(ACCURACY)) && isnan(METRIC(SECONDS_LEFT)));
    ck_assert(isnan(saccade_trainer_metric(trainer, 13)) && isnan(saccade_trainer_metric(NULL, 0)));
    run_until(trainer, 1);
    /* A new model guesses among three, and the reconstruction adds a little. */
    ck_assert_double_eq_tol(METRIC(LOSS), log(3), 0.4);
    ck_assert_double_eq_tol(METRIC(SECONDS_LEFT), 19 * METRIC(SECONDS), 1e-9);
    ASSERT_OK(saccade_trainer_run(trainer, NULL));
    ck_assert(METRIC(STEP) == 20 && METRIC(EPOCH) == 4 && METRIC(SECONDS_LEFT) == 0);

    json_t *lines = read_metrics("run");
    ck_assert_uint_eq(json_array_size(lines), 4);
    for (int epoch = 1; epoch <= 4; epoch++) {
        const json_t *line = json_array_get(lines, epoch - 1);
        const double share = epoch == 1 ? 5 / 6.0 : (1 + cos(M_PI * (5 * epoch - 7) / 14)) / 2;
        ck_assert(number_in(line, "epoch") == epoch && number_in(line, "step") == 5 * epoch);
        ck_assert_str_eq(json_string_value(json_object_get(line, "phase")), "task");
        ck_assert_double_eq_tol(number_in(line, "learning_rate"), 0.01 * share, 1e-8);
        ck_assert_double_eq_tol(remainder(12 * number_in(line, "accuracy"), 1), 0, 1e-4);
    }
    const json_t *last = json_array_get(lines, 3);
    ck_assert_double_eq_tol(number_in(last, "loss"), METRIC(LOSS), 1e-5);
    ck_assert_double_eq_tol(number_in(last, "accuracy"), METRIC(ACCURACY), 1e-5);
    ck_assert_double_eq_tol(number_in(last, "seconds"), METRIC(SECONDS), 1e-3);
    json_decref(lines);
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(data);
}
END_TEST

static const struct {
    size_t count;
    const char *settings;
} odd_runs[] = {
    {17, TINY "batch_size=16"}, /* the last update has one sample */
    {9, TINY "batch_size=64 recipe=paper"},
    {2, TINY "batch_size=1 warmup=1"},
    {9, TINY "region_size=8 train_fixations=32"}, /* one position, visited again and again */
    {9, TINY "channels=3 image_size=15 downscale=5 region_size=3 region_patch=3 fixation_stride=5 "
             "channel_region=7 width=5 heads=5 augment=2"},
    {9, TINY "image_size=1 downscale=1 region_size=1 region_patch=1 width=1 heads=1"},
};

START_TEST(odd_data_and_shapes_train)
{
    char settings[1024];
    snprintf(settings, sizeof settings, "%s epochs=3 validation=0", odd_runs[_i].settings);
    saccade_dataset *data = stripes(0, odd_runs[_i].count, NULL);
    saccade_trainer *trainer = open_trainer(data, "a/new/folder", settings);
    saccade_dataset_destroy(data);
    ASSERT_OK(saccade_trainer_run(trainer, NULL));
    ck_assert(METRIC(TRAINING_SAMPLES) == (double)odd_runs[_i].count && isnan(METRIC(ACCURACY)));
    ck_assert(METRIC(LOSS) > 0 && METRIC(LOSS) < 3);
    json_t *lines = read_metrics("a/new/folder");
    ck_assert(json_is_null(json_object_get(json_array_get(lines, 2), "accuracy")));
    json_decref(lines);
    saccade_trainer_destroy(trainer);
    saccade_tdfn_destroy(load_tdfn(temporary_path("a/new/folder"), "threads=1"));
}
END_TEST

START_TEST(labels_are_numbers_in_order_then_names)
{
    static const struct {
        const char *names[3], *settings, *labels[5];
    } cases[] = {
        {{"猫", "a \"b\"\n", "Z"}, TINY "epochs=1", {"Z", "a \"b\"\n", "猫"}},
        {{"10", "ant", "9"}, TINY "epochs=1", {"9", "10", "ant"}},
        {{"3", "0", "1"}, TINY "epochs=1 classes=4", {"0", "1", "2", "3"}},
        {{"cafe\u0301", "caff\u00e8", "caf\u00e9"}, TINY "epochs=1", {"caff\u00e8", "caf\u00e9"}},
        {{"1.0", "0", "1"}, TINY "epochs=1", {"0", "1"}},
        {{"22222222222222222222", "11111111111111111111", "3"},
         TINY "epochs=1",
         {"3", "11111111111111111111", "22222222222222222222"}}};
    saccade_dataset *data = stripes(0, 6, cases[_i].names);
    train(data, "run", cases[_i].settings);
    saccade_tdfn *model = load_tdfn(temporary_path("run"), "threads=1");
    for (int32_t i = 0; i < 5; i++)
        ck_assert_pstr_eq(saccade_tdfn_label(model, i), cases[_i].labels[i]);
    saccade_tdfn_destroy(model);
    saccade_dataset_destroy(data);
}
END_TEST

/* One common class, and eight of one sample each. */
START_TEST(every_class_keeps_a_sample_to_learn_from)
{
    static const struct {
        size_t count, held_out;
    } cases[] = {{40, 20}, {12, 3}, {8, 0}};
    const int32_t classes[40] = {1, 2, 3, 4, 5, 6, 7, 8};
    const saccade_view first = {sizeof first,    SACCADE_FORMAT_GRAY, SACCADE_TYPE_U8,
                                .data = classes, .width = 1,          .height = 1};
    saccade_dataset *data;
    ASSERT_OK(saccade_dataset_from_arrays(&first, 4, classes, cases[_i].count, NULL, 0, &data));
    saccade_trainer *trainer = open_trainer(data, "run", TINY "validation=0.5");
    ck_assert(METRIC(VALIDATION_SAMPLES) == (double)cases[_i].held_out);
    uint64_t seen = 0;
    for (size_t i = 0; i < cases[_i].count; i++) {
        const uint32_t sample = trainer->samples.split[i];
        ck_assert(classes[sample] == 0 || i < trainer->samples.training_count);
        seen |= UINT64_C(1) << sample;
    }
    ck_assert_uint_eq(seen + 1, UINT64_C(1) << cases[_i].count);
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(data);
}
END_TEST

START_TEST(data_that_cannot_teach_is_refused)
{
    saccade_dataset *single = stripes(0, 1, NULL), *data = stripes(0, 6, NULL);
    saccade_trainer *trainer;
    ASSERT_FAILS(try_trainer(single, "run", TINY, &trainer), SACCADE_ERROR_FORMAT, "needs two");
    ASSERT_FAILS(try_trainer(data, "run", TINY "classes=2", &trainer), SACCADE_ERROR_ARGUMENT,
                 "3 labels");
    ASSERT_FAILS(try_trainer(NULL, "run", TINY, &trainer), SACCADE_ERROR_ARGUMENT, "dataset");
    ck_assert_ptr_null(trainer);
    saccade_dataset_destroy(single);
    saccade_dataset_destroy(data);
}
END_TEST

START_TEST(unset_channels_follow_the_data)
{
    const uint8_t pixels[2][3] = {{9, 9, 9}, {200, 200, _i ? 40 : 200}};
    const saccade_view first = {sizeof first,       SACCADE_FORMAT_RGB, SACCADE_TYPE_U8,
                                .data = pixels,     .width = 1,         .height = 1,
                                .channel_stride = 1};
    saccade_dataset *data;
    ASSERT_OK(saccade_dataset_from_arrays(&first, 3, (int32_t[]){0, 1}, 2, NULL, 0, &data));
    train(data, "run", TINY "epochs=1");
    saccade_tdfn *model = load_tdfn(temporary_path("run"), "threads=1");
    ck_assert_int_eq(saccade_tdfn_property(model, SACCADE_TDFN_CHANNELS), _i ? 3 : 1);
    saccade_tdfn_destroy(model);
    saccade_dataset_destroy(data);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_whole_recipe_learns_where_to_look, 0, 2);
    tcase_add_test(tests, each_phase_learns_its_own_part);
    tcase_add_test(tests, a_start_model_gives_its_shape_labels_and_weights);
    tcase_add_loop_test(tests, only_the_options_decide_the_weights, 0, COUNT_OF(pairs));
    tcase_add_test(tests, metrics_follow_the_run);
    tcase_add_loop_test(tests, odd_data_and_shapes_train, 0, COUNT_OF(odd_runs));
    tcase_add_loop_test(tests, labels_are_numbers_in_order_then_names, 0, 6);
    tcase_add_loop_test(tests, unset_channels_follow_the_data, 0, 2);
    tcase_add_loop_test(tests, every_class_keeps_a_sample_to_learn_from, 0, 3);
    tcase_add_test(tests, data_that_cannot_teach_is_refused);
}
