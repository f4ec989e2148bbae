#include "pictures.h"

#include <math.h>

enum { WIDTH = 50, HEIGHT = 35, COUNT = WIDTH * HEIGHT, GRAY = 150 };

static saccade_image *gray_image(void)
{
    static uint8_t rgb[COUNT * 3];
    return wrap_rgb(memset(rgb, GRAY, sizeof rgb), WIDTH, HEIGHT);
}

static int brightness(const saccade_image *picture, int x, int y)
{
    uint8_t *rgb = pixels_of(picture);
    const uint8_t *pixel = rgb + 3L * (y * WIDTH + x);
    const int level = (pixel[0] * 30 + pixel[1] * 59 + pixel[2] * 11) / 100;
    free(rgb);
    return level;
}

START_TEST(heat_rises_with_the_map_despite_a_peak)
{
    float map[COUNT];
    for (int i = 0; i < COUNT; i++)
        map[i] = (float)(i % WIDTH) * (_i ? 1e-20f : 1);
    map[COUNT - 1] = 1e30f;
    saccade_image *image = gray_image(), *picture;
    ASSERT_OK(saccade_draw_heat_map(image, map, COUNT, &picture));
    for (int x = 8; x < WIDTH; x += 8)
        ck_assert_int_gt(brightness(picture, x, 0), brightness(picture, x - 8, 0) + 10);
    saccade_image_destroy(picture);
    saccade_image_destroy(image);
}
END_TEST

START_TEST(an_empty_map_is_cold_and_a_bad_one_is_refused)
{
    float map[COUNT] = {0};
    saccade_image *image = gray_image(), *picture;
    ASSERT_OK(saccade_draw_heat_map(image, map, COUNT, &picture));
    ck_assert_int_lt(brightness(picture, 5, 5), GRAY / 2);
    saccade_image_destroy(picture);
    ASSERT_FAILS(saccade_draw_heat_map(image, map, 9, &picture), SACCADE_ERROR_ARGUMENT, "50x35");
    map[7] = -1;
    ASSERT_FAILS(saccade_draw_heat_map(image, map, COUNT, &picture), SACCADE_ERROR_ARGUMENT,
                 "value 7");
    map[7] = NAN;
    ASSERT_FAILS(saccade_draw_heat_map(image, map, COUNT, &picture), SACCADE_ERROR_NUMERIC,
                 "value 7");
    saccade_image_destroy(image);
}
END_TEST

START_TEST(chosen_patches_stay_bright)
{
    saccade_image *image = gray_image(), *picture;
    ASSERT_OK(saccade_draw_patches(image, 16, (int32_t[]){5, 0}, 2, &picture));
    for (int patch = 0; patch < 6; patch++) {
        const int level = brightness(picture, patch % 3 * 16 + 8, patch / 3 * 16 + 8);
        ck_assert(patch % 5 == 0 ? level == GRAY : level < GRAY / 2);
    }
    ck_assert_int_gt(brightness(picture, 47, 24), GRAY);     /* the outline */
    ck_assert_int_lt(brightness(picture, 49, 24), GRAY / 2); /* left over */
    saccade_image_destroy(picture);
    ASSERT_FAILS(saccade_draw_patches(image, 16, (int32_t[]){6}, 1, &picture),
                 SACCADE_ERROR_ARGUMENT, "no patch 6");
    ASSERT_FAILS(saccade_draw_patches(image, 0, NULL, 0, &picture), SACCADE_ERROR_ARGUMENT,
                 "patch size");
    saccade_image_destroy(image);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, heat_rises_with_the_map_despite_a_peak, 0, 2);
    tcase_add_test(tests, an_empty_map_is_cold_and_a_bad_one_is_refused);
    tcase_add_test(tests, chosen_patches_stay_bright);
}
