#include "support.h"

#include <malloc.h>
#include <math.h>

static saccade_view row_of(const void *data, int32_t width, int32_t format, int64_t pixel_stride)
{
    return (saccade_view){.size = sizeof(saccade_view),
                          .format = format,
                          .type = SACCADE_TYPE_U8,
                          .data = data,
                          .width = width,
                          .height = 1,
                          .pixel_stride = pixel_stride,
                          .channel_stride = 1};
}

static void assert_sample(const saccade_dataset *dataset, size_t sample, const char *label,
                          const uint8_t expected[6])
{
    saccade_image *image;
    uint8_t rgb[6];
    ck_assert_str_eq(saccade_dataset_label(dataset, sample), label);
    ASSERT_OK(saccade_dataset_image(dataset, sample, &image));
    ASSERT_OK(saccade_image_read(image, rgb, sizeof rgb));
    ck_assert_mem_eq(rgb, expected, sizeof rgb);
    saccade_image_destroy(image);
}

START_TEST(pictures_and_names_are_copied)
{
    uint8_t bgra[2][8] = {{1, 2, 3, 255, 4, 5, 6, 255}, {7, 8, 9, 255, 0, 0, 0, 0}};
    char oak[] = "oak";
    const saccade_view last = row_of(bgra[1], 2, SACCADE_FORMAT_BGRA, 4);
    saccade_dataset *dataset;
    ASSERT_OK(saccade_dataset_from_arrays(&last, -8, (int32_t[]){2, 0}, 2,
                                          (const char *[]){"elm", "ash", oak}, 3, &dataset));
    memset(bgra, 0, sizeof bgra);
    oak[0] = 0;
    ck_assert_uint_eq(saccade_dataset_count(dataset), 2);
    assert_sample(dataset, 0, "oak", (uint8_t[]){9, 8, 7, 255, 255, 255});
    assert_sample(dataset, 1, "elm", (uint8_t[]){3, 2, 1, 6, 5, 4});
    int32_t classes[2];
    ASSERT_FAILS(saccade_dataset_match(dataset, (const char *[]){"oak"}, 1, classes),
                 SACCADE_ERROR_FORMAT, "the arrays: the label 'elm'");
    saccade_dataset_destroy(dataset);
}
END_TEST

START_TEST(floats_are_scaled_and_checked)
{
    float values[2][2] = {{0, 1}, {0.2F, 0.4F}};
    const int32_t classes[] = {0, 70000};
    saccade_view view = row_of(values, 2, SACCADE_FORMAT_GRAY, sizeof(float));
    view.type = SACCADE_TYPE_F32;
    view.white = 1;
    saccade_dataset *dataset;
    ASSERT_OK(saccade_dataset_from_arrays(&view, 8, classes, 2, NULL, 0, &dataset));
    assert_sample(dataset, 1, "70000", (uint8_t[]){51, 51, 51, 102, 102, 102});
    saccade_dataset_destroy(dataset);
    values[1][1] = NAN;
    ASSERT_FAILS(saccade_dataset_from_arrays(&view, 8, classes, 2, NULL, 0, &dataset),
                 SACCADE_ERROR_NUMERIC, "picture 1: pixel (1, 0)");
    ck_assert_ptr_null(dataset);
}
END_TEST

static size_t bytes_allocated(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

START_TEST(grey_takes_a_byte_a_pixel)
{
    enum { WIDTH = 1 << 20 };
    const saccade_view view = row_of((uint8_t[]){9}, WIDTH, SACCADE_FORMAT_GRAY, 0);
    const size_t before = bytes_allocated();
    saccade_dataset *dataset;
    ASSERT_OK(saccade_dataset_from_arrays(&view, 0, (int32_t[4]){0}, 4, NULL, 0, &dataset));
    ck_assert_uint_lt(bytes_allocated(), before + 5 * (size_t)WIDTH);
    saccade_dataset_destroy(dataset);
}
END_TEST

START_TEST(bad_arguments_are_named)
{
    const saccade_view view = row_of((uint8_t[]){9}, 1, SACCADE_FORMAT_GRAY, 1);
    const int32_t classes[] = {0, 1, -1};
    const char *const names[] = {"elm", ""};
    const struct {
        const saccade_view *view;
        int64_t stride;
        const int32_t *classes;
        size_t count;
        const char *const *names;
        size_t name_count;
        const char *cause;
    } calls[] = {{NULL, 0, classes, 2, NULL, 0, "first"},
                 {&view, 0, NULL, 2, NULL, 0, "classes"},
                 {&view, 0, classes, 0, NULL, 0, "at least one"},
                 {&view, INT64_MAX, classes, 2, NULL, 0, "picture_stride"},
                 {&view, 0, classes, 3, NULL, 0, "picture 2: its class, -1"},
                 {&view, 0, classes, 2, names, 1, "picture 1: its class, 1"},
                 {&view, 0, classes, 2, names, 2, "class 1 has no name"},
                 {&view, 0, classes, 2, NULL, 2, "class 0 has no name"}};
    for (int i = 0; i < COUNT_OF(calls); i++) {
        saccade_dataset *dataset;
        ASSERT_FAILS(saccade_dataset_from_arrays(calls[i].view, calls[i].stride, calls[i].classes,
                                                 calls[i].count, calls[i].names,
                                                 calls[i].name_count, &dataset),
                     SACCADE_ERROR_ARGUMENT, calls[i].cause);
        ck_assert_ptr_null(dataset);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, pictures_and_names_are_copied);
    tcase_add_test(tests, floats_are_scaled_and_checked);
    tcase_add_test(tests, grey_takes_a_byte_a_pixel);
    tcase_add_test(tests, bad_arguments_are_named);
}
