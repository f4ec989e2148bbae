/* Opening TDFNs, the built-in one among them, and what is refused. */
#include "tdfn_support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

START_TEST(a_model_describes_itself)
{
    saccade_tdfn *model = load_reference("");
    /* The parameters are as many as the values in its file. */
    const int64_t properties[] = {SIDE, 3, OVERVIEW, REGION, 2, 4, CLASSES, WIDTH, 2, 3, 13761, -1};
    for (int32_t i = 0; i < COUNT_OF(properties); i++)
        ck_assert_int_eq(saccade_tdfn_property(model, i), properties[i]);
    ck_assert_int_eq(saccade_tdfn_property(model, -1), -1);
    ck_assert_int_eq(saccade_tdfn_property(NULL, 0), -1);
    ck_assert_str_eq(saccade_tdfn_label(model, 2), "猫");
    ck_assert_str_eq(saccade_tdfn_label(model, 3), "a \"kite\"");
    ck_assert(!saccade_tdfn_label(model, CLASSES) && !saccade_tdfn_label(model, -1));
    saccade_tdfn_destroy(model);
}
END_TEST

START_TEST(each_kind_of_model_has_its_handle)
{
    int32_t kind;
    ASSERT_OK(saccade_checkpoint_kind(fixture_path("tdfn/reference"), &kind));
    ck_assert_int_eq(kind, SACCADE_KIND_TDFN);
    ASSERT_OK(saccade_checkpoint_kind(fixture_path("models/hf-vit"), &kind));
    ck_assert_int_eq(kind, SACCADE_KIND_SMT);
    ASSERT_OK(saccade_checkpoint_kind("tdfn-mnist", &kind));
    ck_assert_int_eq(kind, SACCADE_KIND_TDFN);
    ASSERT_FAILS(saccade_checkpoint_kind(temporary_path("gone"), &kind), SACCADE_ERROR_IO, "gone");

    saccade_context *context = context_from("threads=1");
    saccade_tdfn *model;
    ASSERT_FAILS(saccade_tdfn_load(context, fixture_path("models/hf-vit"), NULL, &model),
                 SACCADE_ERROR_UNSUPPORTED, "not a TDFN");
    saccade_context_destroy(context);
}
END_TEST

static void copy_reference(void)
{
    copy_file(fixture_path("tdfn/reference/config.json"), temporary_path("config.json"));
    copy_file(fixture_path("tdfn/reference/model.safetensors"),
              temporary_path("model.safetensors"));
}

static void assert_refused(saccade_status status, const char *file, const char *cause)
{
    saccade_context *context = context_from("threads=1");
    saccade_tdfn *model;
    ASSERT_FAILS(saccade_tdfn_load(context, temporary_path("."), NULL, &model), status, cause);
    ck_assert_msg(strstr(saccade_error_message(), file) != NULL, "%s", saccade_error_message());
    ck_assert_ptr_null(model);
    saccade_context_destroy(context);
}

enum { FORMAT = SACCADE_ERROR_FORMAT, UNSUPPORTED = SACCADE_ERROR_UNSUPPORTED };
static const struct {
    const char *before, *after;
    saccade_status status;
    const char *file, *cause;
} damage[] = {
    {"\"shape\": {", "\"shape\": {{", FORMAT, "config.json", "line"},
    {"\"shape\"", "\"form\"", FORMAT, "config.json", "missing"},
    {"\"saccade\"", "\"other\"", FORMAT, "config.json", "saccade is missing"},
    {"_version\": 1", "_version\": 999", UNSUPPORTED, "config.json", "newer libsaccade"},
    {"\"depth\": 2,", "", FORMAT, "config.json", "depth is missing"},
    {"\"depth\": 2", "\"depth\": 2, \"gates\": 1", UNSUPPORTED, "config.json", "gates"},
    {"\"depth\": 2", "\"depth\": 2, \"threads\": 9", UNSUPPORTED, "config.json", "threads"},
    {"\"depth\": 2", "\"depth\": -1", FORMAT, "config.json", "depth"},
    {"\"depth\": 2", "\"depth\": 2.5", FORMAT, "config.json", "depth"},
    {"\"depth\": 2", "\"depth\": \"two\"", FORMAT, "config.json", "depth"},
    {"\"depth\": 2", "\"depth\": null", FORMAT, "config.json", "depth"},
    {"\"width\": 9", "\"width\": 4294967305", FORMAT, "config.json", "width"},
    {"\"heads\": 3", "\"heads\": 2", FORMAT, "config.json", "multiple of heads"},
    {"\"channels\": 3", "\"channels\": 2", FORMAT, "config.json", "channels"},
    {"\"downscale\": 2", "\"downscale\": 24", FORMAT, "config.json", "multiple of downscale"},
    {"_stride\": 2", "_stride\": 0", FORMAT, "config.json", "fixation_stride"},
    {"\"region_size\": 6", "\"region_size\": 14", FORMAT, "config.json", "larger than image_size"},
    {"\"image_size\": 12", "\"image_size\": 510", FORMAT, "config.json", "patches"},
    {"\"classes\": 5", "\"classes\": 0", FORMAT, "config.json", "classes"},
    {"\"oak\",", "", FORMAT, "config.json", "labels"},
    {"\"pixel_mean\": 0.45,", "", FORMAT, "config.json", "pixel_mean is missing"},
    {"_deviation\": 0.3", "_deviation\": 0", FORMAT, "config.json", "pixel_deviation"},
    {"\"width\": 9", "\"width\": 1023", FORMAT, "model.safetensors", "low.embedding.weight"},
    {"\"depth\": 2", "\"depth\": 64", FORMAT, "model.safetensors", "low.blocks.2."},
    {"\"depth\": 2", "\"depth\": 1", UNSUPPORTED, "model.safetensors", "blocks.1."},
};

START_TEST(a_damaged_config_is_named)
{
    copy_reference();
    edit_file(temporary_path("config.json"), damage[_i].before, damage[_i].after);
    assert_refused(damage[_i].status, damage[_i].file, damage[_i].cause);
}
END_TEST

START_TEST(damaged_weights_are_named)
{
    size_t size;
    copy_reference();
    uint8_t *bytes = read_whole_file(temporary_path("model.safetensors"), &size);
    write_whole_file(temporary_path("model.safetensors"), bytes, size - 4);
    assert_refused(SACCADE_ERROR_FORMAT, "model.safetensors", "");
    memset(bytes + size - 4, 0xff, 4);
    write_whole_file(temporary_path("model.safetensors"), bytes, size);
    assert_refused(SACCADE_ERROR_NUMERIC, "model.safetensors", "NaN");
    ck_assert_int_eq(unlink(temporary_path("model.safetensors")), 0);
    assert_refused(SACCADE_ERROR_IO, "model.safetensors", "");
    free(bytes);
}
END_TEST

#define ASSERT_MISUSE(call, text) ASSERT_FAILS(call, SACCADE_ERROR_ARGUMENT, text)

static int32_t cancel(void *user, int64_t done, int64_t total)
{
    (void)user;
    return done <= total;
}

START_TEST(misuse_of_a_model_is_named)
{
    saccade_tdfn *model = load_reference("");
    saccade_image *images[] = {wrap_pixels(random_bytes(4), 2, 2, SACCADE_FORMAT_GRAY), NULL};
    saccade_result *result = classify_images(model, NULL, 0, "");
    saccade_options *options = options_from("fixations=2 threshold=0.5");
    ASSERT_MISUSE(saccade_tdfn_classify(model, images, 1, options, result), "threshold");
    ASSERT_MISUSE(saccade_tdfn_classify(model, images, 2, NULL, result), "image 1");
    ASSERT_MISUSE(saccade_tdfn_classify(NULL, images, 1, NULL, result), "model");
    saccade_options_destroy(options);
    options = options_from("fixations=1");
    ASSERT_OK(saccade_options_set_progress(options, cancel, NULL));
    ASSERT_FAILS(saccade_tdfn_classify(model, images, 1, options, result), SACCADE_ERROR_CANCELLED,
                 "cancelled");
    ck_assert_uint_eq(saccade_result_count(result), 0);

    float pair[2 * WIDTH] = {0}, values[PIXELS];
    float *longest = test_memory(65, sizeof pair);
    ASSERT_OK(saccade_tdfn_hybrid_encoder(model, longest, 65, pair));
    ASSERT_MISUSE(saccade_tdfn_hybrid_encoder(model, longest, 66, pair), "1 to 65");
    ASSERT_MISUSE(saccade_tdfn_hybrid_encoder(model, longest, 0, pair), "1 to 65");
    ASSERT_MISUSE(saccade_tdfn_high_resolution_channel(model, images[0], 2, 3, pair), "3 to 9");
    ASSERT_MISUSE(saccade_tdfn_head(model, 3, pair, values, PIXELS), "no head 3");
    ASSERT_MISUSE(saccade_tdfn_head(model, SACCADE_HEAD_GENERATOR, pair, values, 15), "16 values");
    pair[2 * WIDTH - 1] = NAN;
    ASSERT_FAILS(saccade_tdfn_head(model, SACCADE_HEAD_CLASSIFIER, pair, values, PIXELS),
                 SACCADE_ERROR_NUMERIC, "NaN");
    saccade_options_destroy(options);
    saccade_result_destroy(result);
    saccade_image_destroy(images[0]);
    saccade_tdfn_destroy(model);
}
END_TEST

START_TEST(misuse_of_an_episode_is_named_and_harmless)
{
    saccade_tdfn *model = load_reference("");
    saccade_episode *episode = create_episode(model, "fixations=1");
    saccade_tdfn_destroy(model); /* the episode keeps it alive */
    saccade_image *image = wrap_pixels(random_bytes(4), 2, 2, SACCADE_FORMAT_GRAY), *picture;
    int32_t x, y;
    float values[PIXELS];
    ck_assert(saccade_episode_is_done(episode));
    ASSERT_MISUSE(saccade_episode_propose(episode, &x, &y), "not begun");
    ASSERT_MISUSE(saccade_episode_fixate(episode, 5, 5, image), "not begun");
    ASSERT_MISUSE(saccade_episode_read(episode, 0, values, PIXELS), "not begun");
    ASSERT_MISUSE(saccade_episode_reconstruct(episode, &picture), "not begun");

    ASSERT_OK(saccade_episode_begin_overview(episode, image));
    ASSERT_MISUSE(saccade_episode_fixate(episode, 5, 5, NULL), "needs its region");
    ASSERT_MISUSE(saccade_episode_fixate(episode, 5, 10, image), "3 to 9");
    ASSERT_MISUSE(saccade_episode_fixate(episode, INT32_MIN, 5, image), "3 to 9");
    ASSERT_MISUSE(saccade_episode_read(episode, 0, values, CLASSES - 1), "room for 4");
    ck_assert(!saccade_episode_is_done(episode));
    for (int32_t made = 0; made < 64; made++)
        ASSERT_OK(saccade_episode_fixate(episode, 3 + made % 7, 9 - made % 5, image));
    ASSERT_FAILS(saccade_episode_fixate(episode, 5, 5, image), SACCADE_ERROR_LIMIT, "at most 64");
    size_t count;
    const int32_t *fixations = saccade_result_fixations(saccade_episode_result(episode), 0, &count);
    ck_assert(count == 64 && fixations[2] == 4 && fixations[3] == 8);
    saccade_image_destroy(image);
    saccade_episode_destroy(episode);
}
END_TEST

/* Each digit is one stroke through points of MNIST's 28 x 28 canvas, as x, y pairs up to a 0. */
static const struct {
    const char *label;
    double points[28];
} digits[] = {
    {"0", {15, 5, 10, 8, 7, 15, 8, 21, 12, 23, 18, 20, 21, 13, 20, 7, 15, 5}},
    {"1", {16, 5, 12, 23}},
    {"2", {9, 8, 13, 5, 17, 6, 18, 10, 14, 17, 8, 22, 14, 20, 22, 21}},
    {"3", {9, 6, 15, 5, 18, 8, 16, 12, 12, 13, 17, 14, 19, 18, 16, 22, 11, 23, 7, 21}},
    {"4", {10, 6, 7, 15, 18, 14, 19, 6, 16, 24}},
    {"7", {7, 8, 20, 8, 16, 16, 12, 25}},
};

static saccade_image *draw_digit(const double *points)
{
    enum { CANVAS = 28 };
    uint8_t *pixels = test_memory(CANVAS, CANVAS);
    for (const double *from = points; from[2] != 0; from += 2) {
        const double run = from[2] - from[0], rise = from[3] - from[1];
        for (int y = 0; y < CANVAS; y++) {
            for (int x = 0; x < CANVAS; x++) {
                const double across = x - from[0], down = y - from[1];
                const double along =
                    fmin(fmax((across * run + down * rise) / (run * run + rise * rise), 0), 1);
                const double ink = fmin(1.8 - hypot(across - along * run, down - along * rise), 1);
                pixels[y * CANVAS + x] = (uint8_t)fmax(pixels[y * CANVAS + x], 255 * ink);
            }
        }
    }
    return wrap_pixels(pixels, CANVAS, CANVAS, SACCADE_FORMAT_GRAY);
}

START_TEST(the_built_in_model_reads_clear_digits)
{
    saccade_tdfn *model = load_tdfn("tdfn-mnist", "threads=1");
    for (int i = 0; i < COUNT_OF(digits); i++) {
        saccade_image *image = draw_digit(digits[i].points);
        saccade_result *result = classify_images(model, &image, 1, "");
        int32_t best;
        ck_assert_uint_eq(saccade_result_top(result, 0, &best, 1), 1);
        ck_assert_str_eq(saccade_tdfn_label(model, best), digits[i].label);
        saccade_result_destroy(result);
        saccade_image_destroy(image);
    }
    saccade_tdfn_destroy(model);
}
END_TEST

START_TEST(the_built_in_model_is_small)
{
    struct stat facts;
    ck_assert_int_eq(stat(fixture_path("../../lib/tdfn/mnist/model.safetensors"), &facts), 0);
    ck_assert_int_le(facts.st_size, 2000000);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_model_describes_itself);
    tcase_add_test(tests, each_kind_of_model_has_its_handle);
    tcase_add_loop_test(tests, a_damaged_config_is_named, 0, COUNT_OF(damage));
    tcase_add_test(tests, damaged_weights_are_named);
    tcase_add_test(tests, misuse_of_a_model_is_named);
    tcase_add_test(tests, misuse_of_an_episode_is_named_and_harmless);
    tcase_add_test(tests, the_built_in_model_reads_clear_digits);
    tcase_add_test(tests, the_built_in_model_is_small);
}
