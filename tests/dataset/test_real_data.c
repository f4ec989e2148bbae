/* The data sets under SACCADE_DATA. */
#include "support.h"

static const struct {
    const char *folder, *split, *first_label;
    size_t count;
    int32_t last_height;
} sets[] = {{"mnist", "test", "7", 10000, 28},
            {"mnist", "train", "5", 60000, 28},
            {"photos/val", "test", "472", 1300, 227}};

START_TEST(real_data_sets_open)
{
    saccade_options *options = options_from("split=%s", sets[_i].split);
    saccade_dataset *dataset;
    ASSERT_OK(saccade_dataset_open(data_path("%s", sets[_i].folder), options, &dataset));
    ck_assert_uint_eq(saccade_dataset_count(dataset), sets[_i].count);
    ck_assert_str_eq(saccade_dataset_label(dataset, 0), sets[_i].first_label);
    saccade_image *image;
    ASSERT_OK(saccade_dataset_image(dataset, sets[_i].count - 1, &image));
    ck_assert_int_eq(saccade_image_height(image), sets[_i].last_height);
    saccade_image_destroy(image);
    saccade_dataset_destroy(dataset);
    saccade_options_destroy(options);
}
END_TEST

void add_tests(TCase *tests)
{
    skip_without_data();
    tcase_add_loop_test(tests, real_data_sets_open, 0, COUNT_OF(sets));
}
