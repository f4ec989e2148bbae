#include "pictures.h"

/* tdfn-mnist's sensor, and where its panels lie in the picture. */
enum {
    SIDE = 32,
    BLOCK = 8,
    SCALE = 5,
    LEFT = 8,
    ACROSS = 168,
    UPPER = 31,
    LOWER = 195,
    BAND = 363
};

static saccade_tdfn *model;
static saccade_image *input;

/* Each block of the overview is a chequer of two greys, and has its own mean. */
static int block_mean(int x, int y)
{
    return 90 + 8 * (y / BLOCK * 4 + x / BLOCK);
}

static int level(int x, int y)
{
    return block_mean(x, y) + ((x + y) % 2 ? 20 : -20);
}

static void set_up(void)
{
    static uint8_t gray[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        gray[i] = (uint8_t)level(i % SIDE, i / SIDE);
    ASSERT_OK(saccade_image_wrap(gray, SIDE, SIDE, SIDE, SACCADE_FORMAT_GRAY, &input));
    saccade_context *context = context_from("threads=1");
    ASSERT_OK(saccade_tdfn_load(context, "tdfn-mnist", NULL, &model));
    saccade_context_destroy(context);
}

static void tear_down(void)
{
    saccade_image_destroy(input);
    saccade_tdfn_destroy(model);
}

/* The picture's colour at the middle of an input pixel in one panel. */
static const uint8_t *shown(const saccade_image *picture, const uint8_t *rgb, int column, int top,
                            int x, int y)
{
    const int across = LEFT + column * ACROSS + x * SCALE + 2, down = top + y * SCALE + 2;
    return rgb + 3L * (down * saccade_image_width(picture) + across);
}

START_TEST(regions_light_up_in_order)
{
    const int32_t fixations[] = {4, 6, 28, 6, 12, 28};
    saccade_image *picture;
    ASSERT_OK(saccade_draw_fixations(model, input, fixations, 3, &picture));
    uint8_t *rgb = pixels_of(picture);
    for (int i = 0; i < SIDE * SIDE; i++)
        ck_assert_int_eq(*shown(picture, rgb, 0, UPPER, i % SIDE, i / SIDE),
                         block_mean(i % SIDE, i / SIDE));
    for (int column = 1; column <= 3; column++) {
        for (long i = 0; i < 3; i++) {
            const int x = fixations[2 * i] - 3, y = fixations[2 * i + 1] - 3;
            const int red = *shown(picture, rgb, column, UPPER, x, y);
            ck_assert(i < column ? red == level(x, y) : red < level(x, y) * 2 / 3);
        }
        /* The first saccade runs along the top edge of row 6. */
        const uint8_t *between = shown(picture, rgb, column, UPPER - 2, 16, 6);
        ck_assert_int_eq(between[2] > between[0], column >= 2);
    }
    free(rgb);
    saccade_image_destroy(picture);
}
END_TEST

START_TEST(each_column_has_its_reconstruction)
{
    const int32_t fixations[] = {16, 16, 9, 21};
    saccade_image *picture, *expected;
    ASSERT_OK(saccade_draw_fixations(model, input, fixations, 2, &picture));
    uint8_t *rgb = pixels_of(picture);
    saccade_episode *episode;
    ASSERT_OK(saccade_episode_create(model, NULL, &episode));
    ASSERT_OK(saccade_episode_begin(episode, input));
    for (int column = 0; column <= 2; column++) {
        if (column > 0)
            ASSERT_OK(saccade_episode_fixate(episode, fixations[2 * column - 2],
                                             fixations[2 * column - 1], NULL));
        ASSERT_OK(saccade_episode_reconstruct(episode, &expected));
        uint8_t *pixels = pixels_of(expected);
        for (int i = 0; i < SIDE * SIDE; i++)
            ck_assert_mem_eq(shown(picture, rgb, column, LOWER, i % SIDE, i / SIDE),
                             pixels + 3L * i, 3);
        free(pixels);
        saccade_image_destroy(expected);
    }
    saccade_episode_destroy(episode);
    free(rgb);
    saccade_image_destroy(picture);
}
END_TEST

static const struct {
    int count, columns, bands;
} layouts[] = {{0, 1, 1}, {8, 9, 1}, {9, 5, 2}, {16, 9, 2}, {64, 9, 8}};

START_TEST(long_episodes_wrap)
{
    int32_t corners[128];
    for (int i = 0; i < COUNT_OF(corners); i++)
        corners[i] = i % 3 ? 4 : 28;
    saccade_image *picture;
    ASSERT_OK(
        saccade_draw_fixations(model, input, _i ? corners : NULL, layouts[_i].count, &picture));
    ck_assert_int_eq(saccade_image_width(picture), LEFT + layouts[_i].columns * ACROSS);
    ck_assert_int_eq(saccade_image_height(picture), (long)layouts[_i].bands * BAND);
    saccade_image_destroy(picture);
}
END_TEST

START_TEST(impossible_fixations_are_refused)
{
    const int32_t fixations[130] = {16, 16, 16, 29};
    saccade_image *picture;
    ASSERT_FAILS(saccade_draw_fixations(model, input, fixations, 2, &picture),
                 SACCADE_ERROR_ARGUMENT, "(16, 29)");
    ck_assert_ptr_null(picture);
    ASSERT_FAILS(saccade_draw_fixations(model, input, fixations, 65, &picture), SACCADE_ERROR_LIMIT,
                 "at most 64");
    ASSERT_FAILS(saccade_draw_fixations(model, input, NULL, 1, &picture), SACCADE_ERROR_ARGUMENT,
                 "fixations");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, regions_light_up_in_order);
    tcase_add_test(tests, each_column_has_its_reconstruction);
    tcase_add_loop_test(tests, long_episodes_wrap, 0, COUNT_OF(layouts));
    tcase_add_test(tests, impossible_fixations_are_refused);
}
