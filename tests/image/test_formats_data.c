/* Every file under SACCADE_DATA/formats. */
#include "pictures.h"

#include <stdio.h>

START_TEST(pngsuite_matches_an_independent_decoder)
{
    setenv("SCRIPT", PNG_REFERENCE, 1);
    setenv("FOLDER", data_path("formats/pngsuite"), 1);
    FILE *reference = popen("python3 \"$SCRIPT\" \"$FOLDER\"", "r");
    char name[64];
    int width, count = 0;
    for (unsigned expected; fscanf(reference, "%63s %d %u", name, &width, &expected) == 3;
         count++) {
        saccade_image *image = load_image(data_path("formats/pngsuite/%s", name));
        ck_assert_int_eq(saccade_image_width(image), width);
        ck_assert_msg(take_checksum(image) == expected, "%s differs", name);
    }
    ck_assert_int_eq(pclose(reference), 0);
    ck_assert_int_eq(count, 161);
}
END_TEST

/* The files differ by their numeral and by JPEG's loss; a wrong turn differs by tens of levels. */
START_TEST(every_orientation_comes_out_upright)
{
    saccade_image *upright = load_image(data_path("formats/exif/Landscape_1.jpg"));
    saccade_image *turned = load_image(data_path("formats/exif/Landscape_%d.jpg", _i));
    ck_assert_int_gt(saccade_image_width(upright), saccade_image_height(upright));
    ck_assert_double_lt(take_difference(turned, upright), 5);
    saccade_image_destroy(upright);
}
END_TEST

void add_tests(TCase *tests)
{
    skip_without_data();
    tcase_add_test(tests, pngsuite_matches_an_independent_decoder);
    tcase_add_loop_test(tests, every_orientation_comes_out_upright, 2, 9);
}
