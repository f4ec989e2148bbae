/* Puts what was accepted to work, so that its sizes reach the code that trusts them. */
#include "fuzz.h"

#include "core/finite.h"

#include <string.h>

enum { SIDE = 12, SAMPLES = 6 };

static const uint8_t *the_pixels(void)
{
    static uint8_t pixels[SAMPLES * SIDE * SIDE * 3];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)(i * i / 7);
    return pixels;
}

saccade_context *the_context(void)
{
    static saccade_context *context;
    if (!context) {
        saccade_options *options;
        EXPECT_OK(saccade_options_create(&options));
        EXPECT_OK(saccade_options_set_int(options, "threads", 1));
        EXPECT_OK(saccade_context_create(options, &context));
        saccade_options_destroy(options);
    }
    return context;
}

saccade_image *the_image(void)
{
    static saccade_image *image;
    if (!image)
        EXPECT_OK(saccade_image_wrap(the_pixels(), SIDE, SIDE + 5, (int64_t)SIDE * 3,
                                     SACCADE_FORMAT_RGB, &image));
    return image;
}

saccade_dataset *the_dataset(void)
{
    static saccade_dataset *dataset;
    static const int32_t classes[SAMPLES] = {0, 1, 2, 0, 1, 2};
    if (!dataset) {
        const saccade_view first = {.size = sizeof first,
                                    .format = SACCADE_FORMAT_GRAY,
                                    .type = SACCADE_TYPE_U8,
                                    .data = the_pixels(),
                                    .width = SIDE,
                                    .height = SIDE,
                                    .row_stride = SIDE,
                                    .pixel_stride = 1};
        EXPECT_OK(saccade_dataset_from_arrays(&first, (int64_t)SIDE * SIDE, classes, SAMPLES, NULL,
                                              0, &dataset));
    }
    return dataset;
}

static void check_answer(const saccade_result *result, int64_t classes)
{
    size_t count;
    const float *values = saccade_result_embedding(result, 0, &count);
    EXPECT(count > 0 && all_finite(values, count));
    values = saccade_result_probabilities(result, 0, &count);
    EXPECT((int64_t)count == classes);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    EXPECT(count == 0 || fabs(sum - 1) < 1e-3);
    EXPECT(saccade_result_macs(result, 0) > 0);
}

bool try_smt(saccade_smt *model, const saccade_options *options)
{
    const int64_t classes = saccade_smt_property(model, SACCADE_SMT_CLASS_COUNT),
                  total = saccade_smt_property(model, SACCADE_SMT_PATCH_COUNT),
                  pixels = saccade_smt_property(model, SACCADE_SMT_INPUT_WIDTH) *
                           saccade_smt_property(model, SACCADE_SMT_INPUT_HEIGHT);
    EXPECT(classes == 0 || saccade_smt_label(model, (int32_t)classes - 1));
    if (saccade_smt_property(model, SACCADE_SMT_DENSE_MACS) > 4000000 || pixels > 70000)
        return true;
    saccade_result *result;
    saccade_image *image = the_image();
    EXPECT_OK(saccade_result_create(&result));
    const bool answered = SUCCEEDS(saccade_smt_classify(model, &image, 1, options, result), "");
    if (answered) {
        check_answer(result, classes);
        size_t count;
        const int32_t *patches = saccade_result_patches(result, 0, &count);
        EXPECT(count > 0);
        for (size_t i = 0; i < count; i++)
            EXPECT(patches[i] >= 0 && patches[i] < total);
    }
    saccade_result_destroy(result);
    return answered;
}

bool try_tdfn(saccade_tdfn *model, const saccade_options *options)
{
    const int64_t side = saccade_tdfn_property(model, SACCADE_TDFN_IMAGE_SIZE),
                  region = saccade_tdfn_property(model, SACCADE_TDFN_REGION_SIZE);
    saccade_result *result;
    saccade_image *image = the_image();
    EXPECT_OK(saccade_result_create(&result));
    const bool answered = SUCCEEDS(saccade_tdfn_classify(model, &image, 1, options, result), "");
    if (answered) {
        check_answer(result, saccade_tdfn_property(model, SACCADE_TDFN_CLASS_COUNT));
        size_t count;
        const int32_t *places = saccade_result_fixations(result, 0, &count);
        for (size_t i = 0; i < 2 * count; i++)
            EXPECT(places[i] >= region / 2 && places[i] - region / 2 + region <= side);
    }
    saccade_result_destroy(result);
    return answered;
}

static bool take_step(saccade_trainer *trainer)
{
    EXPECT(saccade_trainer_phase(trainer));
    EXPECT(saccade_trainer_metric(trainer, SACCADE_METRIC_EPOCH) <=
           saccade_trainer_metric(trainer, SACCADE_METRIC_EPOCHS));
    double loss;
    if (!SUCCEEDS(saccade_trainer_backward(trainer, NULL, NULL, 0, &loss), "") ||
        !SUCCEEDS(saccade_trainer_update(trainer, -1), ""))
        return false;
    EXPECT(isfinite(loss));
    return SUCCEEDS(saccade_trainer_save(trainer), "");
}

static void check_resumes_at(const char *folder, double step)
{
    saccade_options *options;
    saccade_trainer *trainer;
    EXPECT_OK(saccade_options_create(&options));
    EXPECT_OK(saccade_options_set_int(options, "resume", 1));
    EXPECT_OK(saccade_trainer_create(the_context(), the_dataset(), folder, options, &trainer));
    EXPECT(saccade_trainer_metric(trainer, SACCADE_METRIC_STEP) == step);
    saccade_trainer_destroy(trainer);
    saccade_options_destroy(options);
}

bool try_training(const char *folder, const saccade_options *options)
{
    enum { MOST_BYTES = 3 << 20, MOST_PATCHES = 100 };
    size_t backend, host;
    if (!SUCCEEDS(
            saccade_trainer_plan(the_context(), the_dataset(), folder, options, &backend, &host),
            ""))
        return false;
    if (backend + host > MOST_BYTES)
        return true;
    saccade_trainer *trainer;
    if (!SUCCEEDS(saccade_trainer_create(the_context(), the_dataset(), folder, options, &trainer),
                  ""))
        return false;
    const double before = saccade_trainer_metric(trainer, SACCADE_METRIC_STEP);
    const bool is_slow = saccade_trainer_metric(trainer, SACCADE_METRIC_PATCHES) > MOST_PATCHES;
    const bool stepped = !is_slow && take_step(trainer);
    saccade_trainer_destroy(trainer);
    if (stepped)
        check_resumes_at(folder, before + 1);
    return stepped || is_slow;
}
