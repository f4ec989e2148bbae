/* The saliency handle: accuracy on whole pictures, and the operator's properties. */
#include "numbers.h"
#include "saliency_reference.h"

#include <math.h>

static const saccade_filter_settings defaults = {1, 8, 0.3, 0.3, 2};

/* Both routes: direct filters, and transforms. */
static const char *const routes[] = {"", "order=4", "bandwidth=0.5"};

static saccade_saliency *make_chain(const char *settings)
{
    saccade_context *context = context_from("threads=2");
    saccade_options *options = options_from("%s", settings);
    saccade_saliency *chain;
    ASSERT_OK(saccade_saliency_create(context, options, &chain));
    saccade_options_destroy(options);
    saccade_context_destroy(context);
    return chain;
}

static float *stage_from(saccade_saliency *chain, const uint8_t *rgb, int width, int height,
                         int stage)
{
    saccade_image *image = wrap_pixels(rgb, width, height, SACCADE_FORMAT_RGB);
    ASSERT_OK(saccade_saliency_run(chain, image));
    saccade_image_destroy(image);
    float *values = test_memory((size_t)width * height, sizeof(float));
    ASSERT_OK(saccade_saliency_read(chain, stage, values, (size_t)width * height));
    return values;
}

static float *stage_of(const char *settings, const uint8_t *rgb, int width, int height, int stage)
{
    saccade_saliency *chain = make_chain(settings);
    float *values = stage_from(chain, rgb, width, height, stage);
    saccade_saliency_destroy(chain);
    return values;
}

static uint8_t *paint(int width, int height, int (*level)(int x, int y))
{
    uint8_t *rgb = test_memory((size_t)width * height, 3);
    for (int i = 0; i < 3 * width * height; i++)
        rgb[i] = (uint8_t)level(i / 3 % width, i / 3 / width);
    return rgb;
}

static uint8_t *photo(int width, int height)
{
    saccade_image *cat, *small;
    uint8_t *rgb = test_memory((size_t)width * height, 3);
    ASSERT_OK(saccade_image_load(fixture_path("../../examples/cat.jpg"), NULL, &cat));
    ASSERT_OK(saccade_image_resize(cat, width, height, SACCADE_FILTER_BILINEAR, &small));
    ASSERT_OK(saccade_image_read(small, rgb, (size_t)3 * width * height));
    saccade_image_destroy(small);
    saccade_image_destroy(cat);
    return rgb;
}

static int ramp(int x, int y)
{
    return 2 * x + y;
}

static int vertical_edge(int x, int y)
{
    (void)y;
    return x < 30 ? 40 : 220;
}

static int horizontal_edge(int x, int y)
{
    return vertical_edge(y, x);
}

static int corner(int x, int y)
{
    return x >= 30 && y >= 30 ? 220 : 40;
}

static int brightest(const float *map, int count)
{
    int best = 0;
    for (int i = 0; i < count; i++) {
        if (!isfinite(map[i]))
            ck_abort_msg("pixel %d is not finite", i);
        best = map[i] > map[best] ? i : best;
    }
    return best;
}

static void assert_matches(const char *text, const saccade_filter_settings *settings,
                           const uint8_t *rgb, int width, int height)
{
    const reference_stages expected = reference_saliency(rgb, width, height, settings);
    for (int stage = 0; stage <= SACCADE_STAGE_MAP; stage++) {
        const double error = relative_error(stage_of(text, rgb, width, height, stage),
                                            expected.stage[stage], (size_t)width * height);
        ck_assert_msg(error < 1e-3, "stage %d is off by %g", stage, error);
    }
}

START_TEST(photos_match_the_reference)
{
    const int sizes[][2] = {{112, 112}, {17, 31}, {101, 67}, {4, 300}};
    assert_matches("", &defaults, photo(sizes[_i][0], sizes[_i][1]), sizes[_i][0], sizes[_i][1]);
}
END_TEST

START_TEST(every_parameter_reaches_the_filter)
{
    assert_matches("sigma_center=1.5 sigma_surround=5 tau=0.05 bandwidth=0.2 order=4",
                   &(saccade_filter_settings){1.5, 5, 0.05, 0.2, 4}, photo(59, 43), 59, 43);
}
END_TEST

/* A transform that wrapped round would put strong corners at the ramp's borders. */
START_TEST(borders_are_mirrored)
{
    assert_matches("", &defaults, paint(83, 61, ramp), 83, 61);
}
END_TEST

/* The worst case for sampled derivatives: most of the picture's energy is at Nyquist. */
START_TEST(scan_lines_match_the_reference)
{
    enum { WIDTH = 97, HEIGHT = 64, ROW = 3 * WIDTH };
    uint8_t *rgb = photo(WIDTH, HEIGHT);
    for (size_t y = 0; y < HEIGHT; y += 2)
        memset(rgb + y * ROW, 0, ROW);
    assert_matches("", &defaults, rgb, WIDTH, HEIGHT);
}
END_TEST

START_TEST(order_two_is_the_hessian_determinant)
{
    enum { WIDTH = 71, HEIGHT = 50, COUNT = WIDTH * HEIGHT };
    const char *settings = _i ? "sigma_center=0.9" : ""; /* direct filters, then transforms */
    const uint8_t *rgb = photo(WIDTH, HEIGHT);
    const float *stage = stage_of(settings, rgb, WIDTH, HEIGHT, SACCADE_STAGE_CONTRAST);
    double contrast[COUNT], expected[COUNT];
    for (int i = 0; i < COUNT; i++)
        contrast[i] = stage[i];
    const double sigma = 1 / (defaults.bandwidth * sqrt(2 * M_PI));
    const double *xx = reference_blur(contrast, WIDTH, HEIGHT, sigma, 2, 0);
    const double *yy = reference_blur(contrast, WIDTH, HEIGHT, sigma, 0, 2);
    const double *xy = reference_blur(contrast, WIDTH, HEIGHT, sigma, 1, 1);
    for (int i = 0; i < COUNT; i++)
        expected[i] = fabs(4 * (xx[i] * yy[i] - xy[i] * xy[i]));
    const float *map = stage_of(settings, rgb, WIDTH, HEIGHT, SACCADE_STAGE_MAP);
    ck_assert_double_lt(relative_error(map, expected, COUNT), 1e-4);
}
END_TEST

START_TEST(corners_respond_and_straight_edges_do_not)
{
    enum { SIDE = 64, COUNT = SIDE * SIDE };
    const float *map =
        stage_of(routes[_i], paint(SIDE, SIDE, corner), SIDE, SIDE, SACCADE_STAGE_MAP);
    const int peak = brightest(map, COUNT);
    ck_assert_float_gt(map[peak], 1e-3F);
    ck_assert_double_lt(hypot(peak % SIDE - 30, floor((double)peak / SIDE) - 30), 3);
    for (int i = 0; i < 2; i++) {
        const uint8_t *rgb = paint(SIDE, SIDE, i ? vertical_edge : horizontal_edge);
        const float *edge = stage_of(routes[_i], rgb, SIDE, SIDE, SACCADE_STAGE_MAP);
        ck_assert_float_lt(edge[brightest(edge, COUNT)], 1e-5F * map[peak]);
    }
}
END_TEST

START_TEST(one_chain_serves_changing_sizes)
{
    const int sizes[][2] = {{1, 1}, {17, 31}, {4, 1000}, {1000, 1}, {31, 17}, {31, 17}};
    saccade_saliency *chain = make_chain(routes[_i]);
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        const int width = sizes[i][0], height = sizes[i][1];
        const uint8_t *rgb = random_bytes((size_t)3 * width * height);
        const float *map = stage_from(chain, rgb, width, height, SACCADE_STAGE_MAP);
        ck_assert_float_ge(map[brightest(map, width * height)], 0);
        ck_assert_mem_eq(map, stage_of(routes[_i], rgb, width, height, SACCADE_STAGE_MAP),
                         sizeof(float) * width * height);
    }
    saccade_saliency_destroy(chain);
}
END_TEST

START_TEST(twelve_megapixels)
{
    enum { WIDTH = 4000, HEIGHT = 3000, DOT = 2345 * WIDTH + 3456 };
    uint8_t *rgb = test_memory((size_t)WIDTH * HEIGHT, 3);
    memset(rgb + (size_t)3 * DOT, 255, 3);
    ck_assert_int_eq(brightest(stage_of("", rgb, WIDTH, HEIGHT, SACCADE_STAGE_MAP), WIDTH * HEIGHT),
                     DOT);
}
END_TEST

START_TEST(misuse_is_named)
{
    saccade_saliency *chain = make_chain("");
    float values[4];
    ASSERT_FAILS(saccade_saliency_read(chain, 0, values, 4), SACCADE_ERROR_ARGUMENT, "comes first");
    stage_from(chain, random_bytes(12), 2, 2, SACCADE_STAGE_MAP);
    ASSERT_FAILS(saccade_saliency_read(chain, 0, values, 3), SACCADE_ERROR_ARGUMENT, "room for 3");
    ASSERT_FAILS(saccade_saliency_read(chain, 7, values, 4), SACCADE_ERROR_ARGUMENT, "stage 7");
    ASSERT_FAILS(saccade_saliency_run(chain, NULL), SACCADE_ERROR_ARGUMENT, "image is NULL");
    saccade_saliency_destroy(chain);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, photos_match_the_reference, 0, 4);
    tcase_add_test(tests, every_parameter_reaches_the_filter);
    tcase_add_test(tests, borders_are_mirrored);
    tcase_add_test(tests, scan_lines_match_the_reference);
    tcase_add_loop_test(tests, order_two_is_the_hessian_determinant, 0, 2);
    tcase_add_loop_test(tests, corners_respond_and_straight_edges_do_not, 0, COUNT_OF(routes));
    tcase_add_loop_test(tests, one_chain_serves_changing_sizes, 0, COUNT_OF(routes));
    tcase_add_test(tests, twelve_megapixels);
    tcase_add_test(tests, misuse_is_named);
}
