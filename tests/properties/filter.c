#include "properties.h"
#include "saliency_reference.h"

#include <math.h>

/* Half are at the default order and near the bandwidths where the route changes. */
static saccade_filter_settings draw_settings(void)
{
    saccade_filter_settings settings;
    settings.sigma_center = draw_int(0, 3) ? draw_real(0.1, 2) : 0;
    settings.sigma_surround = draw_int(0, 7) ? draw_real(0.5, 12) : 0;
    settings.tau = draw_real(0.02, 2);
    settings.order = draw_int(0, 1) ? 2 : 2 * draw_int(2, 5);
    settings.bandwidth = draw_real(0.1, settings.order == 2 ? 0.35 : 1);
    return settings;
}

/* Destroys the image. */
static float *run_stage(const saccade_filter_settings *settings, int threads, saccade_image *image,
                        int stage)
{
    saccade_context *context = context_from("threads=%d", threads);
    saccade_options *options =
        options_from("sigma_center=%.17g sigma_surround=%.17g tau=%.17g bandwidth=%.17g order=%d",
                     settings->sigma_center, settings->sigma_surround, settings->tau,
                     settings->bandwidth, settings->order);
    const size_t count = (size_t)saccade_image_width(image) * saccade_image_height(image);
    float *values = test_memory(count, sizeof(float));
    saccade_saliency *chain;
    ASSERT_OK(saccade_saliency_create(context, options, &chain));
    ASSERT_OK(saccade_saliency_run(chain, image));
    ASSERT_OK(saccade_saliency_read(chain, stage, values, count));
    saccade_saliency_destroy(chain);
    saccade_options_destroy(options);
    saccade_context_destroy(context);
    saccade_image_destroy(image);
    return values;
}

static double largest(const double *values, int count)
{
    double found = 0;
    for (int i = 0; i < count; i++)
        found = fmax(found, fabs(values[i]));
    return found;
}

/* A stage may cancel to nothing, as the map of a straight edge does, so the error is measured
 * against the responses that go into it, with a floor for the contrast's own rounding. */
static void every_stage_matches_the_reference(void)
{
    const int width = draw_int(1, 24), height = draw_int(1, 24), count = width * height;
    const saccade_filter_settings settings = draw_settings();
    const uint8_t *rgb = draw_pixels(width, height);
    const reference_stages expected = reference_saliency_cut(rgb, width, height, &settings, 4);
    const double response = fmax(largest(expected.stage[SACCADE_STAGE_LAPLACE], count),
                                 largest(expected.stage[SACCADE_STAGE_ECCENTRICITY], count));
    const double rounding = 1e-5 * fmax(1, largest(expected.stage[SACCADE_STAGE_CONTRAST], count));
    const double error = 1e-3 * response + rounding;
    for (int stage = 0; stage <= SACCADE_STAGE_MAP; stage++) {
        const double tolerance = stage <= SACCADE_STAGE_CONTRAST ? rounding
                                 : stage == SACCADE_STAGE_MAP    ? 2 * error * (response + error)
                                                                 : error;
        assert_close(run_stage(&settings, 1, turned_view(rgb, width, height, 0), stage),
                     expected.stage[stage], count, tolerance);
    }
}

static void the_map_turns_with_the_picture(void)
{
    const int width = draw_int(1, 70), height = draw_int(1, 70), count = width * height;
    const saccade_filter_settings settings = draw_settings();
    const uint8_t *rgb = draw_pixels(width, height);
    const int turn = draw_int(1, 7);
    const float *map =
        run_stage(&settings, 1, turned_view(rgb, width, height, 0), SACCADE_STAGE_MAP);
    double *expected = test_memory(count, sizeof(double));
    for (int i = 0; i < count; i++) {
        expected[i] = map[turned_source(width, height, turn, i)];
        if (!(expected[i] >= 0))
            ck_abort_msg("pixel %d is %g", i, expected[i]);
    }
    assert_close(run_stage(&settings, 1, turned_view(rgb, width, height, turn), SACCADE_STAGE_MAP),
                 expected, count, 1e-3 * largest(expected, count) + 1e-5);
}

static void threads_change_no_bit(void)
{
    const int width = draw_int(1, 300), height = draw_int(1, 300);
    const saccade_filter_settings settings = draw_settings();
    const uint8_t *rgb = draw_pixels(width, height);
    const int stage = draw_int(0, SACCADE_STAGE_MAP), threads = draw_int(2, 5);
    ck_assert_mem_eq(run_stage(&settings, 1, turned_view(rgb, width, height, 0), stage),
                     run_stage(&settings, threads, turned_view(rgb, width, height, 0), stage),
                     sizeof(float) * width * height);
}

const property filter_properties[] = {
    {"every stage matches the reference", 30, every_stage_matches_the_reference},
    {"the map turns with the picture", 60, the_map_turns_with_the_picture},
    {"threads change no bit", 12, threads_change_no_bit},
    {0}};
