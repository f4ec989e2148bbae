#include "pictures.h"

#include "io/image/resize_pass.h"

#include <stdio.h>

static saccade_image *resize(const saccade_image *image, int width, int height, int filter)
{
    saccade_image *resized;
    ASSERT_OK(saccade_image_resize(image, width, height, filter, &resized));
    return resized;
}

START_TEST(results_equal_pillows)
{
    FILE *table = fopen(fixture_path("images/resized.txt"), "r");
    int from_width, from_height, width, height, filter, count = 0;
    for (unsigned expected; fscanf(table, "%d %d %d %d %d %u", &from_width, &from_height, &width,
                                   &height, &filter, &expected) == 6;
         count++) {
        uint8_t *rgb = noise_pixels(from_width, from_height);
        saccade_image *image = wrap_rgb(rgb, from_width, from_height);
        ck_assert_msg(take_checksum(resize(image, width, height, filter)) == expected,
                      "line %d differs", count + 1);
        saccade_image_destroy(image);
        free(rgb);
    }
    fclose(table);
    ck_assert_int_eq(count, 51);
}
END_TEST

static int below(int limit)
{
    static unsigned seed = 1;
    return rand_r(&seed) % limit;
}

START_TEST(a_window_of_any_format_is_a_crop_of_the_rgb_result)
{
    uint8_t *noise = noise_pixels(300, 200);
    for (int round = 0; round < 40; round++) {
        const int from_width = 1 + below(200), from_height = 1 + below(200), filter = 1 + below(3);
        const int width = below(4) ? 1 + below(200) : from_width;
        const int height = below(4) ? 1 + below(200) : from_height;
        saccade_image *image;
        ASSERT_OK(saccade_image_wrap(noise, from_width, from_height, 900, _i, &image));
        uint8_t *rgb = pixels_of(image);
        saccade_image *plain = wrap_rgb(rgb, from_width, from_height);
        saccade_image *whole = resize(plain, width, height, filter);
        uint8_t *expected = pixels_of(whole);

        image_window window = {.left = below(width), .top = below(height)};
        window.width = 1 + below(width - window.left);
        window.height = 1 + below(height - window.top);
        const size_t row_size = (size_t)window.width * 3;
        uint8_t *part = malloc(row_size * window.height);
        host_buffer scratch = {0};
        ASSERT_OK(image_resize_window(image, width, height, filter, window, &scratch, part));
        for (long y = 0; y < window.height; y++)
            ck_assert_mem_eq(part + y * row_size,
                             expected + 3 * ((window.top + y) * width + window.left), row_size);
        host_buffer_release(&scratch);
        free(part);
        free(expected);
        free(rgb);
        saccade_image_destroy(whole);
        saccade_image_destroy(plain);
        saccade_image_destroy(image);
    }
    free(noise);
}
END_TEST

START_TEST(the_portable_pass_equals_the_fastest)
{
    enum { SIDE = 75, MOST = 160 };
    static uint8_t fastest[3 * SIDE * MOST], portable[3 * SIDE * MOST];
    uint8_t *noise = noise_pixels(SIDE, SIDE);
    const saccade_image image = image_over(noise, SIDE, SIDE, (size_t)3 * SIDE, _i);
    for (int round = 0; round < 20; round++) {
        const int size = round % 4 < 2 ? 1 + below(SIDE - 1) : MOST - below(SIDE);
        resize_axis axis = resize_axis_measure(1 + below(3), SIDE, size, 0, size);
        void *weights = malloc(resize_axis_bytes(&axis));
        uint8_t *work = calloc(resize_work_bytes(&axis, &axis), 1);
        resize_axis_weigh(&axis, weights);
        resize_pass(&image, &axis, round % 2, work, fastest);
        resize_pass_portable(&image, &axis, round % 2, work, portable);
        ck_assert_mem_eq(fastest, portable, sizeof fastest);
        free(work);
        free(weights);
    }
    free(noise);
}
END_TEST

START_TEST(a_window_costs_only_what_it_needs)
{
    static uint8_t part[224 * 224 * 3];
    uint8_t *rgb = noise_pixels(4, 1000);
    saccade_image *image = wrap_rgb(rgb, 4, 1000);
    host_buffer scratch = {0};
    ASSERT_OK(image_resize_window(image, 256, 64000, SACCADE_FILTER_BICUBIC,
                                  (image_window){16, 31888, 224, 224}, &scratch, part));
    ck_assert_uint_lt(scratch.capacity, sizeof part);
    host_buffer_release(&scratch);
    saccade_image_destroy(image);
    free(rgb);
}
END_TEST

START_TEST(a_side_cannot_shrink_past_the_weights_precision)
{
    const saccade_view line = {.size = sizeof line,
                               .format = SACCADE_FORMAT_GRAY,
                               .type = SACCADE_TYPE_U8,
                               .data = "\xc8",
                               .width = _i ? 1 : 10000000,
                               .height = _i ? 10000000 : 1};
    saccade_image *image, *resized;
    ASSERT_OK(saccade_image_from_view(&line, &image));
    ASSERT_FAILS(saccade_image_resize(image, 1, 1, SACCADE_FILTER_BICUBIC, &resized),
                 SACCADE_ERROR_LIMIT, "1048576 times");
    saccade_image_destroy(image);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    saccade_image *image = wrap_rgb((const uint8_t *)"rgb", 1, 1), *resized;
    ASSERT_FAILS(saccade_image_resize(image, 0, 5, SACCADE_FILTER_BICUBIC, &resized),
                 SACCADE_ERROR_ARGUMENT, "0x5");
    ASSERT_FAILS(saccade_image_resize(image, 99999, 99999, SACCADE_FILTER_BICUBIC, &resized),
                 SACCADE_ERROR_LIMIT, "99999x99999");
    ASSERT_FAILS(saccade_image_resize(image, 5, 5, 0, &resized), SACCADE_ERROR_ARGUMENT,
                 "filter 0");
    ck_assert_ptr_null(resized);
    saccade_image_destroy(image);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, results_equal_pillows);
    tcase_add_loop_test(tests, a_window_of_any_format_is_a_crop_of_the_rgb_result,
                        SACCADE_FORMAT_GRAY, SACCADE_FORMAT_BGRX + 1);
    tcase_add_loop_test(tests, the_portable_pass_equals_the_fastest, SACCADE_FORMAT_GRAY,
                        SACCADE_FORMAT_BGR + 1);
    tcase_add_test(tests, a_window_costs_only_what_it_needs);
    tcase_add_loop_test(tests, a_side_cannot_shrink_past_the_weights_precision, 0, 2);
    tcase_add_test(tests, bad_arguments_are_refused);
}
