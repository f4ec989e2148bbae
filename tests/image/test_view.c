#include "pictures.h"

#include "io/image/image.h"

#include <math.h>

/* The image is one row that holds `expected`. */
static void assert_row(const saccade_view *view, const uint8_t *expected)
{
    saccade_image *image;
    ASSERT_OK(saccade_image_from_view(view, &image));
    uint8_t *rgb = pixels_of(image), scratch[16];
    ck_assert_int_eq(memcmp(rgb, expected, rgb_size(image)), 0);
    ck_assert_int_eq(memcmp(image_row(image, 0, scratch), expected, rgb_size(image)), 0);
    free(rgb);
    saccade_image_destroy(image);
}

static saccade_view row_view(const void *data, int32_t format, int32_t type, int32_t width,
                             int64_t pixel_stride, int64_t channel_stride)
{
    return (saccade_view){.size = sizeof(saccade_view),
                          .format = format,
                          .type = type,
                          .data = data,
                          .width = width,
                          .height = 1,
                          .pixel_stride = pixel_stride,
                          .channel_stride = channel_stride};
}

START_TEST(every_format_reads_as_rgb)
{
    static const uint8_t pixel[4] = {0, 100, 200, 51};
    static const uint8_t expected[][3] = {
        [SACCADE_FORMAT_GRAY] = {0, 0, 0},       [SACCADE_FORMAT_RGB] = {0, 100, 200},
        [SACCADE_FORMAT_BGR] = {200, 100, 0},    [SACCADE_FORMAT_RGBA] = {204, 224, 244},
        [SACCADE_FORMAT_BGRA] = {244, 224, 204}, [SACCADE_FORMAT_RGBX] = {0, 100, 200},
        [SACCADE_FORMAT_BGRX] = {200, 100, 0}};
    const saccade_view view = row_view(pixel, _i, SACCADE_TYPE_U8, 1, 4, 1);
    assert_row(&view, expected[_i]);
}
END_TEST

START_TEST(strides_may_be_planar_negative_or_zero)
{
    static const uint8_t data[6] = {1, 2, 3, 4, 5, 6};
    saccade_view view = row_view(data, SACCADE_FORMAT_RGB, SACCADE_TYPE_U8, 2, 1, 2);
    assert_row(&view, (uint8_t[]){1, 3, 5, 2, 4, 6});
    view = row_view(data + 5, SACCADE_FORMAT_RGB, SACCADE_TYPE_U8, 2, -3, -1);
    assert_row(&view, (uint8_t[]){6, 5, 4, 3, 2, 1});
    view = row_view(data, SACCADE_FORMAT_RGB, SACCADE_TYPE_U8, 2, 0, 1);
    assert_row(&view, (uint8_t[]){1, 2, 3, 1, 2, 3});

    saccade_image *bottom_up;
    ASSERT_OK(saccade_image_wrap(data + 3, 1, 2, -3, SACCADE_FORMAT_RGB, &bottom_up));
    ck_assert_uint_eq(take_checksum(bottom_up),
                      take_checksum(wrap_rgb((uint8_t[]){4, 5, 6, 1, 2, 3}, 1, 2)));
}
END_TEST

START_TEST(wide_samples_are_scaled_and_checked)
{
    uint8_t unaligned[7];
    memcpy(unaligned + 1, (uint16_t[]){128, 129, 65535}, 6);
    saccade_view view = row_view(unaligned + 1, SACCADE_FORMAT_RGB, SACCADE_TYPE_U16, 1, 6, 2);
    saccade_image *image;
    ASSERT_FAILS(saccade_image_from_view(&view, &image), SACCADE_ERROR_ARGUMENT, "white");
    view.white = 65535;
    assert_row(&view, (uint8_t[]){0, 1, 255});

    float values[4] = {-1.001f, 0.2f, 1.001f, NAN};
    view = row_view(values, SACCADE_FORMAT_BGRX, SACCADE_TYPE_F32, 1, 16, 4);
    view.black = -1;
    view.white = 1;
    assert_row(&view, (uint8_t[]){255, 153, 0});
    view.format = SACCADE_FORMAT_BGRA;
    ASSERT_FAILS(saccade_image_from_view(&view, &image), SACCADE_ERROR_NUMERIC, "(0, 0)");
    values[3] = 255;
    ASSERT_FAILS(saccade_image_from_view(&view, &image), SACCADE_ERROR_ARGUMENT, "holds 255");
    ck_assert_ptr_null(image);
}
END_TEST

START_TEST(bad_views_are_refused)
{
    uint8_t data[12] = {0};
    const saccade_view good = row_view(data, SACCADE_FORMAT_RGB, SACCADE_TYPE_U8, 2, 3, 1);
    saccade_view bad[] = {good, good, good, good, good, good, good};
    bad[0].size = 8;
    bad[1].data = NULL;
    bad[2].width = -1;
    bad[3].format = 9;
    bad[4].type = 0;
    bad[5].pixel_stride = INT64_MIN;
    bad[6].device = 1;
    const char *causes[] = {"size", "NULL", "-1x1", "format 9", "type 0", "strides", "device 1"};
    saccade_image *image;
    for (int i = 0; i < COUNT_OF(bad); i++)
        ASSERT_FAILS(saccade_image_from_view(&bad[i], &image),
                     i == 6 ? SACCADE_ERROR_UNSUPPORTED : SACCADE_ERROR_ARGUMENT, causes[i]);
    ASSERT_FAILS(saccade_image_wrap(data, 2, 2, 2, SACCADE_FORMAT_RGB, &image),
                 SACCADE_ERROR_ARGUMENT, "a row takes 6 bytes");
    image = wrap_rgb(data, 2, 2);
    ASSERT_FAILS(saccade_image_read(image, data, 11), SACCADE_ERROR_ARGUMENT, "needs 12 bytes");
    saccade_image_destroy(image);
}
END_TEST

START_TEST(png_encoding_round_trips)
{
    static const int shapes[][3] = {
        {1, 1, SACCADE_FORMAT_RGB}, {17, 31, SACCADE_FORMAT_BGRA}, {4, 1000, SACCADE_FORMAT_GRAY}};
    uint8_t *noise = noise_pixels(30, 1000), *png;
    saccade_image *image, *decoded;
    size_t size;
    ASSERT_OK(saccade_image_wrap(noise, shapes[_i][0], shapes[_i][1], 90, shapes[_i][2], &image));
    ASSERT_OK(saccade_image_encode_png(image, &png, &size));
    ASSERT_OK(saccade_image_decode(png, size, NULL, &decoded));
    ck_assert_double_eq(take_difference(decoded, image), 0);
    saccade_bytes_destroy(png);
    saccade_image_destroy(image);
    free(noise);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_format_reads_as_rgb, SACCADE_FORMAT_GRAY,
                        SACCADE_FORMAT_BGRX + 1);
    tcase_add_test(tests, strides_may_be_planar_negative_or_zero);
    tcase_add_test(tests, wide_samples_are_scaled_and_checked);
    tcase_add_test(tests, bad_views_are_refused);
    tcase_add_loop_test(tests, png_encoding_round_trips, 0, 3);
}
