/* The example backend module sees every call, and changes no result. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEPTH = 2, CLASSES = 7 }; /* of models/hf-vit */

static saccade_result *classify_with(const char *backend, const char *name, int calls)
{
    saccade_options *options = options_from("threads=2 patches=5");
    saccade_context *context;
    saccade_smt *model;
    saccade_image *image;
    saccade_result *result;
    ASSERT_OK(saccade_options_set_string(options, "backend", backend));
    ASSERT_OK(saccade_context_create(options, &context));
    ck_assert_str_eq(saccade_context_backend(context), name);
    ASSERT_OK(saccade_smt_load(context, fixture_path("models/hf-vit"), options, &model));
    ASSERT_OK(saccade_image_load(fixture_path("models/photos/wide.png"), options, &image));
    ASSERT_OK(saccade_result_create(&result));
    for (int i = 0; i < calls; i++)
        ASSERT_OK(saccade_smt_classify(model, &image, 1, options, result));
    saccade_image_destroy(image);
    saccade_smt_destroy(model);
    saccade_context_destroy(context);
    saccade_options_destroy(options);
    return result;
}

START_TEST(it_counts_calls_and_equals_the_cpu)
{
    const int calls = _i, saved = dup(STDERR_FILENO);
    FILE *report = tmpfile();
    ck_assert_ptr_nonnull(report);
    dup2(fileno(report), STDERR_FILENO);
    saccade_result *counted = classify_with(getenv("COUNTING_BACKEND"), "counting", calls);
    dup2(saved, STDERR_FILENO);
    close(saved);

    /* A block has four linear layers and two norms. Around the blocks are the patch projection,
     * the final norm and the classifier. */
    char expected[128], line[128];
    snprintf(expected, sizeof expected, "counted %d linear, %d attention, %d normalize\n",
             calls * (4 * DEPTH + 2), calls * DEPTH, calls * (2 * DEPTH + 1));
    rewind(report);
    ck_assert_ptr_nonnull(fgets(line, sizeof line, report));
    ck_assert_str_eq(line, expected);
    fclose(report);

    saccade_result *plain = classify_with("cpu", "cpu", 1);
    ck_assert_mem_eq(saccade_result_logits(counted, 0, NULL), saccade_result_logits(plain, 0, NULL),
                     CLASSES * sizeof(float));
    ck_assert_mem_eq(saccade_result_patches(counted, 0, NULL),
                     saccade_result_patches(plain, 0, NULL), 5 * sizeof(int32_t));
    saccade_result_destroy(counted);
    saccade_result_destroy(plain);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_counts_calls_and_equals_the_cpu, 1, 3);
}
