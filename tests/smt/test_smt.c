/* The SMT handle's behaviour. tests/checkpoint compares its numbers with transformers and timm. */
#include "models.h"

#include <math.h>
#include <stdio.h>

static size_t patches_used(const saccade_result *result, size_t image)
{
    size_t count;
    saccade_result_patches(result, image, &count);
    return count;
}

START_TEST(the_default_budget_is_the_checkpoints)
{
    saccade_smt *model = load_model(_i ? "smt-linear" : "hf-vit", "");
    saccade_image **images = noise_images(1);
    saccade_result *result = classify(model, images, 1, "");
    const int64_t trained = saccade_smt_property(model, SACCADE_SMT_DEFAULT_PATCHES);
    ck_assert_int_eq(patches_used(result, 0), trained);
    ck_assert_int_eq(trained < saccade_smt_property(model, SACCADE_SMT_PATCH_COUNT), _i);
    saccade_result_destroy(result);
    destroy_images(images, 1);
    saccade_smt_destroy(model);
}
END_TEST

START_TEST(batches_and_threads_change_nothing)
{
    enum { COUNT = 71 }; /* more than two tiles, and prime */
    const char *const calls[] = {"", "patches=5", "patches=7 selection=random seed=3"};
    saccade_smt *serial = load_model("hf-vit", "threads=1");
    saccade_smt *threaded = load_model("hf-vit", _i % 2 ? "threads=2" : "threads=5");
    saccade_image **images = noise_images(COUNT);
    saccade_result *batch = classify(threaded, images, COUNT, calls[_i / 2]);
    for (size_t i = 0; i < COUNT; i++) {
        saccade_result *alone = classify(i % 2 ? serial : threaded, images + i, 1, calls[_i / 2]);
        ck_assert_msg(same_answer(batch, i, alone, 0), "image %zu differs", i);
        saccade_result_destroy(alone);
    }
    saccade_result_destroy(batch);
    destroy_images(images, COUNT);
    saccade_smt_destroy(serial);
    saccade_smt_destroy(threaded);
}
END_TEST

START_TEST(a_ragged_batch_of_the_callers_patches_equals_selection)
{
    enum { COUNT = 40 };
    saccade_smt *model = load_model("hf-vit", "threads=3");
    saccade_image **images = noise_images(COUNT);
    saccade_result *alone[COUNT], *batch;
    int32_t counts[COUNT], patches[COUNT * 16], *next = patches;
    for (size_t i = 0; i < COUNT; i++) {
        char budget[32];
        counts[i] = 1 + (int32_t)(i * 7 % 16);
        snprintf(budget, sizeof budget, "patches=%d", counts[i]);
        alone[i] = classify(model, images + i, 1, budget);
        next = mempcpy(next, saccade_result_patches(alone[i], 0, NULL), counts[i] * sizeof *next);
    }
    ASSERT_OK(saccade_result_create(&batch));
    ASSERT_OK(saccade_smt_classify_patches(model, images, COUNT, patches, counts, NULL, batch));
    for (size_t i = 0; i < COUNT; i++) {
        ck_assert(same_answer(batch, i, alone[i], 0));
        ck_assert_int_eq(saccade_result_macs(batch, i), saccade_result_macs(alone[i], 0));
        saccade_result_destroy(alone[i]);
    }
    saccade_result_destroy(batch);
    destroy_images(images, COUNT);
    saccade_smt_destroy(model);
}
END_TEST

START_TEST(the_model_selects_as_the_selector_does)
{
    const char *const settings[] = {"", "tau=0.01 sigma_center=2 order=4",
                                    "selection=random seed=9", "selection=center",
                                    "selection=grid"};
    saccade_smt *model = load_model("hf-vit", settings[_i]);
    saccade_context *context = context_from("threads=1");
    saccade_options *options = options_from(
        "%s patch_size=%d", settings[_i], (int)saccade_smt_property(model, SACCADE_SMT_PATCH_SIZE));
    saccade_image **images = noise_images(1), *prepared;
    saccade_selector *selector;
    int32_t expected[12];
    ASSERT_OK(saccade_smt_prepare(model, images[0], &prepared));
    ASSERT_OK(saccade_selector_create(context, options, &selector));
    ASSERT_OK(saccade_selector_select(selector, prepared, 12, expected));
    saccade_result *result = classify(model, images, 1, settings[_i]);
    ck_assert_mem_eq(saccade_result_patches(result, 0, NULL), expected, sizeof expected);
    saccade_result_destroy(result);
    saccade_selector_destroy(selector);
    saccade_image_destroy(prepared);
    destroy_images(images, 1);
    saccade_options_destroy(options);
    saccade_context_destroy(context);
    saccade_smt_destroy(model);
}
END_TEST

START_TEST(probabilities_and_ranks_follow_the_logits)
{
    saccade_smt *model = load_model("hf-vit", "");
    saccade_image **images = noise_images(2);
    saccade_result *result = classify(model, images, 2, "");
    size_t classes;
    const float *logits = saccade_result_logits(result, 1, &classes);
    ck_assert_int_eq(classes, saccade_smt_property(model, SACCADE_SMT_CLASS_COUNT));
    double total = 0, *expected = test_memory(classes, sizeof(double));
    for (size_t i = 0; i < classes; i++)
        total += exp((double)logits[i]);
    for (size_t i = 0; i < classes; i++)
        expected[i] = exp((double)logits[i]) / total;
    assert_close(saccade_result_probabilities(result, 1, NULL), expected, classes, 1e-6);

    int32_t *all = test_memory(classes + 3, sizeof(int32_t)), best[2];
    ck_assert_uint_eq(saccade_result_top(result, 1, all, classes + 3), classes);
    for (size_t i = 1; i < classes; i++)
        ck_assert_float_gt(logits[all[i - 1]], logits[all[i]]);
    ck_assert_uint_eq(saccade_result_top(result, 1, best, 2), 2);
    ck_assert_mem_eq(best, all, sizeof best);
    ck_assert_ptr_null(saccade_result_logits(result, 2, NULL));
    ck_assert_ptr_null(saccade_smt_label(model, (int32_t)classes));
    saccade_result_destroy(result);
    destroy_images(images, 2);
    saccade_smt_destroy(model);
}
END_TEST

START_TEST(any_size_and_a_black_picture_work)
{
    const int sizes[][2] = {{1, 1}, {17, 31}, {4, 1000}, {1000, 4}, {4000, 3000}};
    saccade_smt *model = load_model(_i ? "hf-dinov2" : "hf-vit", "threads=2");
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        const int width = sizes[i][0], height = sizes[i][1];
        saccade_image *image =
            wrap_pixels(test_memory((size_t)width * height, 3), width, height, SACCADE_FORMAT_RGB);
        saccade_result *result = classify(model, &image, 1, "patches=3");
        for (int32_t rank = 0; rank < 3; rank++)
            ck_assert_int_eq(saccade_result_patches(result, 0, NULL)[rank], rank);
        ck_assert_int_eq(saccade_result_logits(result, 0, NULL) == NULL, _i);
        ck_assert_float_finite(saccade_result_embedding(result, 0, NULL)[0]);
        saccade_result_destroy(result);
        saccade_image_destroy(image);
    }
    saccade_smt_destroy(model);
}
END_TEST

static int32_t stop_at_once(void *user, int64_t done, int64_t total)
{
    *(int64_t *)user = total - done;
    return 1;
}

START_TEST(failures_leave_the_model_usable)
{
    enum { COUNT = 50 };
    saccade_smt *model = load_model("hf-vit", "");
    saccade_image **images = noise_images(COUNT);
    saccade_result *before = classify(model, images, 1, ""),
                   *result = classify(model, images, 2, "");
    saccade_options *options = options_from("patches=100000");
    ASSERT_FAILS(saccade_smt_classify(model, images, 1, options, result), SACCADE_ERROR_ARGUMENT,
                 "not 100000");
    ck_assert_uint_eq(saccade_result_count(result), 0);
    ASSERT_FAILS(saccade_smt_classify(model, (saccade_image *[]){images[0], NULL}, 2, NULL, result),
                 SACCADE_ERROR_ARGUMENT, "image 1 is NULL");
    const struct {
        int32_t patches[2], count;
        const char *cause;
    } lists[] = {{{3, 3}, 2, "listed twice"},
                 {{0, -1}, 2, "patch -1"},
                 {{9999}, 1, "patch 9999"},
                 {{0}, 0, "not 0"}};
    for (int i = 0; i < COUNT_OF(lists); i++)
        ASSERT_FAILS(saccade_smt_classify_patches(model, images, 1, lists[i].patches,
                                                  &lists[i].count, NULL, result),
                     SACCADE_ERROR_ARGUMENT, lists[i].cause);

    int64_t left = 0;
    ASSERT_OK(saccade_options_set_int(options, "patches", 2));
    ASSERT_OK(saccade_options_set_progress(options, stop_at_once, &left));
    ASSERT_FAILS(saccade_smt_classify(model, images, COUNT, options, result),
                 SACCADE_ERROR_CANCELLED, "cancelled");
    ck_assert_int_gt(left, 0);

    ASSERT_OK(saccade_smt_classify(model, NULL, 0, NULL, result));
    ASSERT_OK(saccade_smt_classify(model, images, 1, NULL, result));
    ck_assert(same_answer(before, 0, result, 0));
    saccade_options_destroy(options);
    saccade_result_destroy(before);
    saccade_result_destroy(result);
    destroy_images(images, COUNT);
    saccade_smt_destroy(model);
}
END_TEST

START_TEST(max_batch_holds_for_every_handle)
{
    saccade_context *context = context_from("max_batch=8");
    saccade_image **images = noise_images(9);
    saccade_smt *smt;
    saccade_tdfn *tdfn;
    saccade_selector *selector;
    ASSERT_OK(saccade_smt_load(context, fixture_path("models/hf-vit"), NULL, &smt));
    ASSERT_OK(saccade_tdfn_load(context, "tdfn-mnist", NULL, &tdfn));
    ASSERT_OK(saccade_selector_create(context, NULL, &selector));
    saccade_result *result = classify(smt, images, 8, "");
    int32_t patches[9];
    const saccade_status limit = SACCADE_ERROR_LIMIT;
    const char *cause = "9 images is more than max_batch (8)";
    ASSERT_FAILS(saccade_smt_classify(smt, images, 9, NULL, result), limit, cause);
    ASSERT_FAILS(saccade_smt_calibrate(smt, images, 9, NULL, temporary_path("c")), limit, cause);
    ASSERT_FAILS(saccade_tdfn_classify(tdfn, images, 9, NULL, result), limit, cause);
    ASSERT_FAILS(saccade_selector_select_batch(selector, images, 9, 1, patches), limit, cause);
    saccade_result_destroy(result);
    saccade_selector_destroy(selector);
    saccade_tdfn_destroy(tdfn);
    saccade_smt_destroy(smt);
    destroy_images(images, 9);
    saccade_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_default_budget_is_the_checkpoints, 0, 2);
    tcase_add_loop_test(tests, batches_and_threads_change_nothing, 0, 6);
    tcase_add_test(tests, a_ragged_batch_of_the_callers_patches_equals_selection);
    tcase_add_loop_test(tests, the_model_selects_as_the_selector_does, 0, 5);
    tcase_add_test(tests, probabilities_and_ranks_follow_the_logits);
    tcase_add_loop_test(tests, any_size_and_a_black_picture_work, 0, 2);
    tcase_add_test(tests, failures_leave_the_model_usable);
    tcase_add_test(tests, max_batch_holds_for_every_handle);
}
