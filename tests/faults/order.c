/* Calls that come too early, too late, or from inside a callback. */
#include "calls.h"

#include <fenv.h>
#include <math.h>

#define ASSERT_REFUSED(call, text) ASSERT_FAILS(call, SACCADE_ERROR_ARGUMENT, text)

static saccade_smt *smt;
static saccade_tdfn *tdfn;
static saccade_result *result;
static saccade_trainer *trainer;
static int callbacks;

START_TEST(nothing_is_read_before_it_is_made)
{
    saccade_context *context = context_from("threads=1");
    saccade_saliency *chain;
    saccade_selector *selector;
    saccade_episode *episode;
    saccade_loader *loader;
    saccade_image *image;
    float values[64], *gradient;
    int32_t x, y;
    int64_t count;
    tdfn = load_reference("threads=1");
    ASSERT_OK(saccade_saliency_create(context, NULL, &chain));
    ASSERT_OK(saccade_selector_create(context, NULL, &selector));
    ASSERT_OK(saccade_episode_create(tdfn, NULL, &episode));
    ASSERT_OK(saccade_tdfn_loader(tdfn, NULL, &loader));
    saccade_tdfn_destroy(tdfn);
    saccade_context_destroy(context);

    ASSERT_REFUSED(saccade_saliency_read(chain, SACCADE_STAGE_MAP, values, 64), "comes first");
    ASSERT_REFUSED(saccade_selector_scores(selector, values, 64), "comes first");
    ASSERT_REFUSED(saccade_loader_next(loader, &image), "no photo");
    ASSERT_REFUSED(saccade_episode_propose(episode, &x, &y), "not begun");
    ASSERT_REFUSED(saccade_episode_fixate(episode, 5, 5, NULL), "not begun");
    ASSERT_REFUSED(saccade_episode_read(episode, SACCADE_HEAD_GENERATOR, values, 64), "not begun");
    ASSERT_REFUSED(saccade_episode_reconstruct(episode, &image), "not begun");
    trainer = open_trainer(data, "run", TINY "steps=1");
    ASSERT_REFUSED(saccade_trainer_gradient(trainer, &gradient, &count, NULL), "backward pass");
    ASSERT_REFUSED(saccade_trainer_update(trainer, -1), "backward pass");
    ASSERT_OK(saccade_trainer_run(trainer, NULL));
    ASSERT_REFUSED(saccade_trainer_backward(trainer, NULL, NULL, 0, NULL), "all its 1 steps");

    saccade_trainer_destroy(trainer);
    saccade_loader_destroy(loader);
    saccade_episode_destroy(episode);
    saccade_selector_destroy(selector);
    saccade_saliency_destroy(chain);
}
END_TEST

static saccade_status classify_with(bool is_smt, size_t count, const saccade_options *options,
                                    saccade_result *into)
{
    saccade_image **images = test_memory(count, sizeof(saccade_image *));
    for (size_t i = 0; i < count; i++)
        images[i] = photos[i % PHOTOS];
    return is_smt ? saccade_smt_classify(smt, images, count, options, into)
                  : saccade_tdfn_classify(tdfn, images, count, options, into);
}

static int32_t classify_again(void *other, int64_t done, int64_t total)
{
    (void)done, (void)total;
    uint8_t pixel;
    for (int is_smt = 0; is_smt < 2; is_smt++) {
        ASSERT_REFUSED(classify_with(is_smt, 1, NULL, result), "still being filled");
        ASSERT_OK(classify_with(is_smt, 1, NULL, other));
    }
    ASSERT_REFUSED(saccade_result_set_input_buffer(result, &pixel, 1), "still being filled");
    ck_assert_uint_eq(saccade_result_count(result), 0);
    fesetround(FE_UPWARD);
    callbacks++;
    return 0;
}

/* The two models have different contexts, and the results pass between them. */
START_TEST(a_callback_may_classify_but_not_into_the_same_result)
{
    enum { IMAGES = 40 };
    saccade_context *context = context_from("threads=2");
    saccade_options *options = options_from("seed=0");
    saccade_result *other;
    ASSERT_OK(saccade_smt_load(context, fixture_path("models/timm-deit3"), NULL, &smt));
    tdfn = load_reference("threads=1");
    ASSERT_OK(saccade_result_create(&result));
    ASSERT_OK(saccade_result_create(&other));
    ASSERT_OK(saccade_options_set_progress(options, classify_again, other));
    ASSERT_OK(classify_with(_i, IMAGES, options, result));
    ck_assert_int_gt(callbacks, _i);
    ASSERT_OK(classify_with(_i, IMAGES, NULL, other));
    size_t classes;
    const float *expected = saccade_result_logits(other, IMAGES - 1, &classes);
    ck_assert_mem_eq(saccade_result_logits(result, IMAGES - 1, NULL), expected,
                     classes * sizeof(float));
    saccade_result_destroy(other);
    saccade_result_destroy(result);
    saccade_tdfn_destroy(tdfn);
    saccade_smt_destroy(smt);
    saccade_options_destroy(options);
    saccade_context_destroy(context);
}
END_TEST

static int32_t train_again(void *user, int64_t done, int64_t total)
{
    (void)user, (void)done, (void)total;
    ASSERT_REFUSED(saccade_trainer_run(trainer, NULL), "its own callback");
    ASSERT_REFUSED(saccade_trainer_backward(trainer, NULL, NULL, 0, NULL), "its own callback");
    ASSERT_REFUSED(saccade_trainer_update(trainer, -1), "its own callback");
    ASSERT_OK(saccade_trainer_save(trainer));
    callbacks++;
    return 0;
}

START_TEST(a_callback_may_save_but_not_train)
{
    const char *settings = _i ? TINY_SMT "steps=2 batch_size=8" : TINY "steps=2 batch_size=8";
    saccade_options *options = options_from("seed=0");
    ASSERT_OK(saccade_options_set_progress(options, train_again, NULL));
    trainer = open_trainer(data, "disturbed", settings);
    ASSERT_OK(saccade_trainer_run(trainer, options));
    ck_assert_int_eq(callbacks, 2);
    train(data, "alone", settings);
    ck_assert(same_bytes("disturbed", "alone", "model.safetensors"));
    saccade_trainer_destroy(trainer);
    saccade_options_destroy(options);
}
END_TEST

void add_order_tests(TCase *tests)
{
    tcase_add_test(tests, nothing_is_read_before_it_is_made);
    tcase_add_loop_test(tests, a_callback_may_classify_but_not_into_the_same_result, 0, 2);
    tcase_add_loop_test(tests, a_callback_may_save_but_not_train, 0, 2);
}
