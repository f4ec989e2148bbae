#include "numbers.h"

#include <math.h>
#include <stdbool.h>

enum { SIDE = 224, PIXELS = SIDE * SIDE, COLUMNS = 14, TOTAL = COLUMNS * COLUMNS };

static saccade_selector *make_selector(const char *settings)
{
    saccade_context *context = context_from("threads=2");
    saccade_options *options = options_from("%s", settings);
    saccade_selector *selector;
    ASSERT_OK(saccade_selector_create(context, options, &selector));
    saccade_options_destroy(options);
    saccade_context_destroy(context);
    return selector;
}

/* Also checks that the patches are distinct and in range. */
static const int32_t *select_from(const char *settings, const uint8_t *gray, int32_t count)
{
    saccade_selector *selector = make_selector(settings);
    saccade_image *image = wrap_pixels(gray, SIDE, SIDE, SACCADE_FORMAT_GRAY);
    int32_t *patches = test_memory(count, sizeof(int32_t));
    ASSERT_OK(saccade_selector_select(selector, image, count, patches));
    saccade_image_destroy(image);
    saccade_selector_destroy(selector);
    bool seen[TOTAL] = {0};
    for (int32_t i = 0; i < count; i++) {
        ck_assert(patches[i] >= 0 && patches[i] < TOTAL && !seen[patches[i]]);
        seen[patches[i]] = true;
    }
    return patches;
}

static saccade_view map_view(const float *values, int32_t width, int32_t height)
{
    return (saccade_view){.size = sizeof(saccade_view),
                          .format = SACCADE_FORMAT_GRAY,
                          .type = SACCADE_TYPE_F32,
                          .data = values,
                          .width = width,
                          .height = height,
                          .row_stride = width * (int64_t)sizeof(float),
                          .pixel_stride = sizeof(float)};
}

START_TEST(brighter_dots_rank_first)
{
    uint8_t *gray = test_memory(PIXELS, 1);
    const int32_t expected[] = {150, 3, 77};
    for (int i = 0; i < 3; i++)
        gray[(expected[i] / COLUMNS * 16 + 8) * SIDE + expected[i] % COLUMNS * 16 + 8] =
            250 - 70 * i;
    const int32_t *patches = select_from("", gray, 3);
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(patches[i], expected[i]);
}
END_TEST

START_TEST(flat_pictures_tie_to_the_lowest_indices)
{
    const uint8_t *gray = memset(test_memory(PIXELS, 1), _i % 2 ? 137 : 0, PIXELS);
    const int32_t *patches = select_from(_i < 2 ? "" : "order=4", gray, 49);
    for (int32_t i = 0; i < 49; i++)
        ck_assert_int_eq(patches[i], i);
}
END_TEST

START_TEST(stripes_give_finite_scores_and_distinct_patches)
{
    uint8_t *gray = test_memory(PIXELS, 1);
    for (int i = 0; i < PIXELS; i++)
        gray[i] = (_i % 2 ? i / SIDE : i % SIDE) / (_i / 2 * 7 + 1) % 2 * 255;
    select_from("", gray, 49);
    saccade_selector *selector = make_selector("");
    saccade_image *image = wrap_pixels(gray, SIDE, SIDE, SACCADE_FORMAT_GRAY);
    float scores[TOTAL];
    ASSERT_OK(saccade_selector_select(selector, image, 1, &(int32_t){0}));
    ASSERT_OK(saccade_selector_scores(selector, scores, TOTAL));
    assert_close(scores, test_memory(TOTAL, sizeof(double)), TOTAL, 1e-4);
    saccade_image_destroy(image);
    saccade_selector_destroy(selector);
}
END_TEST

START_TEST(the_callers_map_with_any_strides)
{
    const float values[3][5] = {{1, 0, -4, 0, 99}, {0, 2, 0, 9, 99}, {99, 99, 99, 99, 99}};
    saccade_selector *selector = make_selector("patch_size=2");
    saccade_view map = map_view(values[0], 5, 3);
    int32_t patches[2];
    float scores[2];
    ASSERT_OK(saccade_selector_select_map(selector, &map, 2, patches));
    ASSERT_OK(saccade_selector_scores(selector, scores, 2));
    ck_assert(patches[0] == 1 && patches[1] == 0 && scores[0] == 3 && scores[1] == 5);

    map.data = &values[0][3];
    map.width = 4;
    map.pixel_stride = -map.pixel_stride;
    ASSERT_OK(saccade_selector_select_map(selector, &map, 2, patches));
    ck_assert(patches[0] == 0 && patches[1] == 1);
    saccade_selector_destroy(selector);
}
END_TEST

START_TEST(center_spreads_outwards)
{
    const int32_t *patches = select_from("selection=center", random_bytes(PIXELS), TOTAL);
    ck_assert_mem_eq(patches, ((int32_t[]){90, 91, 104, 105}), 4 * sizeof(int32_t));
    ck_assert_mem_eq(patches + TOTAL - 4, ((int32_t[]){0, 13, 182, 195}), 4 * sizeof(int32_t));
}
END_TEST

START_TEST(grid_is_a_lattice_then_a_chequerboard)
{
    const int32_t *patches = select_from("selection=grid", random_bytes(PIXELS), 98);
    for (int i = 0; i < 98; i++) {
        ck_assert_int_eq(patches[i] / COLUMNS % 2, i < 49);
        ck_assert_int_eq(patches[i] % COLUMNS % 2, i < 49);
    }
}
END_TEST

START_TEST(random_follows_the_seed_and_the_picture)
{
    enum { DRAWS = 200 };
    uint8_t *gray = random_bytes(PIXELS);
    const size_t size = 49 * sizeof(int32_t);
    const int32_t *first = select_from("selection=random", gray, 49);
    ck_assert_mem_eq(first, select_from("selection=random", gray, 49), size);
    ck_assert_mem_ne(first, select_from("selection=random seed=1", gray, 49), size);
    int counts[TOTAL] = {0};
    for (int draw = 0; draw < DRAWS; draw++) {
        gray[PIXELS - 1 - draw]++;
        const int32_t *patches = select_from("selection=random", gray, 49);
        for (int i = 0; i < 49; i++)
            counts[patches[i]]++;
    }
    for (int i = 0; i < TOTAL; i++) /* the mean is 50, and the deviation 6 */
        ck_assert(counts[i] > 25 && counts[i] < 75);
}
END_TEST

START_TEST(misuse_is_named)
{
    saccade_selector *selector = make_selector("patch_size=1");
    saccade_view map = map_view((const float[]){1, 2, 3, NAN}, 2, 2);
    int32_t patches[5];
    ASSERT_FAILS(saccade_selector_select_map(selector, &map, 5, patches), SACCADE_ERROR_ARGUMENT,
                 "cannot select 5 patches: 2 x 2 pixels hold 4");
    ASSERT_FAILS(saccade_selector_select_map(selector, &map, 0, patches), SACCADE_ERROR_ARGUMENT,
                 "cannot select 0");
    ASSERT_FAILS(saccade_selector_select_map(selector, &map, 1, patches), SACCADE_ERROR_NUMERIC,
                 "row 1");
    ASSERT_FAILS(saccade_selector_scores(selector, (float[4]){0}, 4), SACCADE_ERROR_ARGUMENT,
                 "comes first");
    map.type = SACCADE_TYPE_U8;
    ASSERT_FAILS(saccade_selector_select_map(selector, &map, 1, patches), SACCADE_ERROR_ARGUMENT,
                 "32-bit floats");
    saccade_selector_destroy(selector);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, brighter_dots_rank_first);
    tcase_add_loop_test(tests, flat_pictures_tie_to_the_lowest_indices, 0, 4);
    tcase_add_loop_test(tests, stripes_give_finite_scores_and_distinct_patches, 0, 4);
    tcase_add_test(tests, the_callers_map_with_any_strides);
    tcase_add_test(tests, center_spreads_outwards);
    tcase_add_test(tests, grid_is_a_lattice_then_a_chequerboard);
    tcase_add_test(tests, random_follows_the_seed_and_the_picture);
    tcase_add_test(tests, misuse_is_named);
}
