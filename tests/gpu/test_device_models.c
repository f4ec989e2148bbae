/* Whole models in a GPU's large tiles: the CPU's answers, with few transfers. */
#include "device_support.h"
#include "runs.h"

#include <stdlib.h>

enum { MOST_INPUT = 32 * 32 * 3 };

/* For a GPU that is only simulated, or that a sanitizer watches. */
static bool briefly(void)
{
    return getenv("SACCADE_TEST_BRIEFLY") != NULL;
}

/* One kind of model on one context. */
typedef struct either {
    saccade_smt *smt;
    saccade_tdfn *tdfn;
} either;

static either load_either(saccade_context *context, const char *name)
{
    either model = {0};
    if (strncmp(name, "models/", 7) == 0)
        ASSERT_OK(saccade_smt_load(context, fixture_path("%s", name), NULL, &model.smt));
    else
        ASSERT_OK(saccade_tdfn_load(context, strchr(name, '/') ? fixture_path("%s", name) : name,
                                    NULL, &model.tdfn));
    return model;
}

static void destroy_either(either model)
{
    saccade_smt_destroy(model.smt);
    saccade_tdfn_destroy(model.tdfn);
}

static saccade_result *answer(either model, saccade_image *const *images, size_t count,
                              const char *settings, uint8_t *inputs)
{
    saccade_options *options = options_from("%s", settings);
    saccade_result *result;
    ASSERT_OK(saccade_result_create(&result));
    ASSERT_OK(saccade_result_set_input_buffer(result, inputs, count * MOST_INPUT));
    ASSERT_OK(model.smt ? saccade_smt_classify(model.smt, images, count, options, result)
                        : saccade_tdfn_classify(model.tdfn, images, count, options, result));
    saccade_options_destroy(options);
    return result;
}

static const struct {
    const char *model, *settings;
} calls[] = {
    {"models/hf-vit", "patches=5"},
    {"models/timm-distilled", "patches=7 selection=random"},
    {"models/hf-dinov2", "selection=center patches=3"},
    {"models/timm-fc-norm", ""},
    {"tdfn/reference", "fixations=3"},
    {"tdfn/reference", "fixations=0"},
    {"tdfn/reference", "fixations=2 policy=random seed=4"},
    {"tdfn/reference", "threshold=0.5 max_fixations=5 policy=sampled"},
    /* The last two are not brief. */
    {"tdfn/reference", "fixations=18 policy=random"},
    {"tdfn-mnist", "threshold=0.8 max_fixations=3"},
};

/* In one tile and in several, with host images among the device's. */
START_TEST(the_answers_are_the_cpus)
{
    const int count = briefly() ? 7 : 45;
    if (_i % 2) {
        rig.context->traits.tile_images = count / 2 - 1;
        rig.context->traits.tile_rows = 2 * count;
    }
    const char *settings = calls[_i / 2].settings;
    const twin_lists images = make_twin_lists(count, -1, 32, 32);
    for (int i = 5; i < count; i += 7)
        images.device[i] = images.host[i];
    saccade_context *cpu = context_from("threads=1 precision=f32");
    const either reference = load_either(cpu, calls[_i / 2].model);
    const either model = load_either(rig.context, calls[_i / 2].model);
    uint8_t *expected_inputs = test_memory(count, MOST_INPUT);
    saccade_result *expected = answer(reference, images.host, count, settings, expected_inputs);
    /* The third call repeats the second, which a backend may replay. */
    for (int call = 0; call < 3; call++) {
        uint8_t *inputs = test_memory(count, MOST_INPUT);
        saccade_result *result =
            answer(model, call ? images.device : images.host, count, settings, inputs);
        ck_assert(memcmp(inputs, expected_inputs, (size_t)count * MOST_INPUT) == 0);
        assert_same_answers(result, expected, 1e-3);
        saccade_result_destroy(result);
    }
    saccade_result_destroy(expected);
    destroy_either(model);
    destroy_either(reference);
    saccade_context_destroy(cpu);
}
END_TEST

START_TEST(an_episode_is_the_cpus)
{
    const twins picture = make_twins(1, 40, 31), overview = make_twins(6, OVERVIEW, OVERVIEW);
    const twins region = make_twins(4, 9, 5);
    saccade_context *cpu = context_from("threads=1");
    saccade_episode *episodes[2];
    for (int i = 0; i < 2; i++) {
        const either model = load_either(i ? rig.context : cpu, "tdfn/reference");
        episodes[i] = create_episode(model.tdfn, "policy=sampled");
        destroy_either(model);
        ASSERT_OK(
            _i ? saccade_episode_begin(episodes[i], i ? picture.device : picture.host)
               : saccade_episode_begin_overview(episodes[i], i ? overview.device : overview.host));
        for (int made = 0; made < 3; made++) {
            const saccade_image *given = i ? region.device : region.host;
            int32_t x, y;
            ASSERT_OK(saccade_episode_propose(episodes[i], &x, &y));
            ASSERT_OK(saccade_episode_fixate(episodes[i], x, y, _i && made != 1 ? NULL : given));
        }
    }
    assert_same_answers(saccade_episode_result(episodes[1]), saccade_episode_result(episodes[0]),
                        1e-3);
    for (int i = 0; i < 2; i++)
        saccade_episode_destroy(episodes[i]);
    saccade_context_destroy(cpu);
}
END_TEST

static traffic warm_traffic(either model, saccade_image *const *images, size_t count,
                            const char *settings)
{
    for (int i = 0; i < 2; i++) {
        seen = (traffic){0};
        saccade_result_destroy(answer(model, images, count, settings, NULL));
    }
    return seen;
}

static const struct {
    const char *model, *settings;
    int waits;
} quiet_calls[] = {
    {"models/timm-distilled", "patches=5", 1},
    {"tdfn/reference", "fixations=3", 1},
    {"tdfn/reference", "fixations=3 policy=sampled", 1},
    {"tdfn/reference", "fixations=3 policy=random", 1},
    {"tdfn/reference", "threshold=1 max_fixations=3", 4},
};

START_TEST(transfers_do_not_grow_with_the_batch)
{
    enum { COUNT = 256 };
    const twin_lists lists = make_twin_lists(COUNT, 2, 21, 23);
    saccade_image **images = _i % 2 ? lists.device : lists.host;
    const char *settings = quiet_calls[_i / 2].settings;
    const int waits = quiet_calls[_i / 2].waits;
    watch_traffic();
    const either model = load_either(rig.context, quiet_calls[_i / 2].model);
    const traffic one = warm_traffic(model, images, 1, settings);
    const traffic all = warm_traffic(model, images, COUNT, settings);
    ck_assert_int_eq(all.waits, waits);
    ck_assert_int_eq(all.uploads, one.uploads);
    ck_assert_int_eq(all.downloads, 4 + (model.tdfn != NULL) + waits - 1);
    ck_assert_int_eq(all.resamples, _i % 2 ? 2 : 0);
    /* For each image the answers, three corners, and a flag for each wait before the last. Then one
     * number, which shows NaN in the generator. */
    if (model.tdfn)
        ck_assert_uint_eq(all.downloaded,
                          4UL * COUNT * (2 * CLASSES + WIDTH + 3 * 2 + waits - 1) + 4);
    destroy_either(model);
}
END_TEST

START_TEST(a_picture_goes_up_at_once)
{
    const saccade_image *image = make_twins(_i, 64, 48).host;
    watch_traffic();
    saccade_selector *selector;
    ASSERT_OK(saccade_selector_create(rig.context, NULL, &selector));
    seen = (traffic){0};
    ASSERT_OK(saccade_selector_select(selector, image, 1, (int32_t[1]){0}));
    ck_assert_int_eq(seen.uploads, 1);
    ck_assert_int_eq(seen.waits, 1);
    saccade_selector_destroy(selector);
}
END_TEST

static saccade_trainer *trainer_on(saccade_context *context, const saccade_dataset *data,
                                   const char *folder, const char *settings)
{
    saccade_options *options = options_from("%s", settings);
    saccade_trainer *trainer;
    ASSERT_OK(
        saccade_trainer_create(context, data, temporary_path("%s", folder), options, &trainer));
    saccade_options_destroy(options);
    return trainer;
}

static const char *const recipes[] = {
    TINY "batch_size=70 epochs=2 validation=0 recipe=joint dropout=0.1",
    TINY "batch_size=70 epochs=2 validation=0 recipe=paper optimizer=adamw",
    "arch=smt image_size=8 patch_size=2 patches=5 selection=random width=8 depth=2 heads=2 "
    "batch_size=70 epochs=2 validation=0 flip=1 smoothing=0.1"};

static double take_step(saccade_trainer *trainer)
{
    double loss;
    ASSERT_OK(saccade_trainer_backward(trainer, NULL, NULL, 0, &loss));
    ASSERT_OK(saccade_trainer_update(trainer, -1));
    return loss;
}

/* Against the CPU's operations in tiles of the same size, since a tile shares one lesson. */
START_TEST(training_follows_the_cpu)
{
    saccade_dataset *data = stripes(0, briefly() ? 80 : 300, NULL);
    saccade_context *cpu = context_from("threads=1");
    cpu->traits.tile_images = rig.context->traits.tile_images;
    watch_traffic();
    saccade_trainer *expected = trainer_on(cpu, data, "cpu", recipes[_i]);
    saccade_trainer *trainer = trainer_on(rig.context, data, "device", recipes[_i]);
    saccade_image *image = make_twins(0, 8, 8).device;
    ASSERT_FAILS(saccade_trainer_backward(trainer, &image, (int32_t[]){0}, 1, NULL),
                 SACCADE_ERROR_UNSUPPORTED, "needs it on the host");
    const int steps = (int)saccade_trainer_metric(trainer, SACCADE_METRIC_STEPS);
    ck_assert_int_ge(steps, 4);
    for (int step = 0; step < steps; step++) {
        seen = (traffic){0};
        const double loss = take_step(trainer);
        /* A TDFN waits for its rewards, its loss, the gradient's norm and the update. */
        if (!strstr(recipes[_i], "arch=smt")) {
            ck_assert_int_le(seen.waits, 4);
            ck_assert_int_le(seen.downloads, 5);
        }
        ck_assert_double_eq_tol(loss, take_step(expected), 1e-3 * loss);
    }
    saccade_trainer_destroy(trainer);
    saccade_trainer_destroy(expected);
    saccade_context_destroy(cpu);
    saccade_dataset_destroy(data);
}
END_TEST

/* One fixation at random gets half right, so the generator must read the overview. */
START_TEST(one_lesson_for_each_update_learns_where_to_look)
{
    enum { COUNT = 60 };
    saccade_dataset *data = stripes(0, 6000, NULL), *unseen = stripes(9000, COUNT, NULL);
    saccade_trainer *trainer =
        trainer_on(rig.context, data, "run",
                   SENSOR "width=16 depth=1 heads=2 mlp_width=16 train_fixations=4 batch_size=48 "
                          "augment=0 learning_rate=0.004 epochs=5");
    ASSERT_OK(saccade_trainer_run(trainer, NULL));
    saccade_tdfn *model = load_tdfn(temporary_path("run"), "threads=1");
    int right = 0;
    for (size_t i = 0; i < COUNT; i++) {
        saccade_image *image;
        int32_t best;
        ASSERT_OK(saccade_dataset_image(unseen, i, &image));
        saccade_result *result = classify_images(model, &image, 1, "fixations=1");
        saccade_result_top(result, 0, &best, 1);
        right += strcmp(saccade_tdfn_label(model, best), saccade_dataset_label(unseen, i)) == 0;
        saccade_result_destroy(result);
        saccade_image_destroy(image);
    }
    ck_assert_int_ge(right, 9 * COUNT / 10);
    saccade_tdfn_destroy(model);
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(unseen);
    saccade_dataset_destroy(data);
}
END_TEST

void add_tests(TCase *tests)
{
    add_device_rig(tests);
    tcase_add_loop_test(tests, the_answers_are_the_cpus, 0, 2 * (COUNT_OF(calls) - 2 * briefly()));
    tcase_add_loop_test(tests, an_episode_is_the_cpus, 0, 2);
    tcase_add_loop_test(tests, a_picture_goes_up_at_once, 0, 2);
    tcase_add_loop_test(tests, training_follows_the_cpu, 0, COUNT_OF(recipes));
    if (briefly())
        return;
    tcase_add_loop_test(tests, transfers_do_not_grow_with_the_batch, 0, 2 * COUNT_OF(quiet_calls));
    tcase_add_test(tests, one_lesson_for_each_update_learns_where_to_look);
}
