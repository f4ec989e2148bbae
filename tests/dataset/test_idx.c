#include "support.h"

#include <stdlib.h>
#include <zlib.h>

/* Two images, each 2 wide and 1 high, and one spare byte. */
static const uint8_t images[21] = {0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 10, 20, 30, 40};
static const uint8_t labels[10] = {0, 0, 8, 1, 0, 0, 0, 2, 7, 200};
enum { IMAGES_SIZE = sizeof images - 1 };

static void write_idx(const char *name, const uint8_t *bytes, unsigned size)
{
    gzFile file = gzopen(temporary_path("%s", name), strstr(name, ".gz") ? "wb" : "wbT");
    ck_assert_int_eq(gzwrite(file, bytes, size), size);
    ck_assert_int_eq(gzclose(file), Z_OK);
}

static void assert_refused(saccade_status status, const char *cause)
{
    saccade_dataset *dataset;
    ASSERT_FAILS(saccade_dataset_open(temporary_path("."), NULL, &dataset), status, cause);
}

START_TEST(every_spelling_is_read)
{
    static const char *const pairs[][3] = {
        {"t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte.gz", "test"},
        {"t10k-images.idx3-ubyte.gz", "t10k-labels.idx1-ubyte", "test"},
        {"train-images-idx3-ubyte.gz", "train-labels.idx1-ubyte.gz", "train"}};
    write_idx(pairs[_i][0], images, IMAGES_SIZE);
    write_idx(pairs[_i][1], labels, sizeof labels);
    saccade_options *options = options_from("split=%s", pairs[_i][2]);
    saccade_dataset *dataset;
    ASSERT_OK(saccade_dataset_open(temporary_path("."), options, &dataset));
    ck_assert_uint_eq(saccade_dataset_count(dataset), 2);
    ck_assert_str_eq(saccade_dataset_label(dataset, 1), "200");
    saccade_image *image;
    ASSERT_OK(saccade_dataset_image(dataset, 1, &image));
    saccade_dataset_destroy(dataset);
    uint8_t rgb[6];
    ASSERT_OK(saccade_image_read(image, rgb, sizeof rgb));
    ck_assert_int_eq(saccade_image_width(image), 2);
    ck_assert_mem_eq(rgb, ((uint8_t[]){30, 30, 30, 40, 40, 40}), 6);
    saccade_image_destroy(image);
    saccade_options_destroy(options);
}
END_TEST

START_TEST(the_other_split_never_stands_in)
{
    write_idx("train-images-idx3-ubyte", images, IMAGES_SIZE);
    write_idx("train-labels-idx1-ubyte", labels, sizeof labels);
    assert_refused(SACCADE_ERROR_IO, "needs the file t10k-images-idx3-ubyte");
}
END_TEST

START_TEST(a_wrong_header_is_named)
{
    static const struct {
        int at, value;
        unsigned size;
        saccade_status status;
        const char *cause;
    } faults[] = {{0, '<', 20, SACCADE_ERROR_FORMAT, "ubyte: not an IDX file"},
                  {2, 13, 20, SACCADE_ERROR_UNSUPPORTED, "type 0x0d"},
                  {4, 255, 20, SACCADE_ERROR_FORMAT, "cut short"},
                  {8, 255, 20, SACCADE_ERROR_LIMIT, "max_pixels"},
                  {7, 0, 16, SACCADE_ERROR_FORMAT, "is empty"},
                  {7, 1, 18, SACCADE_ERROR_FORMAT, "2 labels for 1 images"},
                  {0, 0, 21, SACCADE_ERROR_FORMAT, "more data"}};
    write_idx("t10k-labels-idx1-ubyte", labels, sizeof labels);
    for (int i = 0; i < COUNT_OF(faults); i++) {
        uint8_t changed[sizeof images];
        memcpy(changed, images, sizeof images);
        changed[faults[i].at] = faults[i].value;
        write_idx("t10k-images-idx3-ubyte", changed, faults[i].size);
        assert_refused(faults[i].status, faults[i].cause);
    }
}
END_TEST

START_TEST(damaged_gzip_is_an_error)
{
    write_idx("t10k-labels-idx1-ubyte", labels, sizeof labels);
    write_idx("t10k-images-idx3-ubyte.gz", images, IMAGES_SIZE);
    size_t size;
    uint8_t *bytes = read_whole_file(temporary_path("t10k-images-idx3-ubyte.gz"), &size);
    for (size_t cut = 0; cut < size; cut++) {
        write_whole_file(temporary_path("t10k-images-idx3-ubyte.gz"), bytes, cut);
        assert_refused(SACCADE_ERROR_FORMAT, "cut short");
    }
    bytes[size - 8] ^= 1;
    write_whole_file(temporary_path("t10k-images-idx3-ubyte.gz"), bytes, size);
    assert_refused(SACCADE_ERROR_FORMAT, "ubyte.gz: the gzip data is damaged");
    free(bytes);
}
END_TEST

/* The headers alone decide, so these stand for files that really inflate so far. */
START_TEST(gzip_may_not_inflate_without_bound)
{
    static const uint8_t claims[][16] = {{0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 64, 0, 0, 0, 64, 0},
                                         {0, 0, 8, 3, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1}};
    uint8_t header[8] = {0, 0, 8, 1};
    memcpy(header + 4, claims[_i] + 4, 4);
    write_idx("t10k-images-idx3-ubyte.gz", claims[_i], sizeof *claims);
    write_idx("t10k-labels-idx1-ubyte.gz", header, sizeof header);
    assert_refused(SACCADE_ERROR_LIMIT, "t10k-images-idx3-ubyte.gz: its");
    assert_refused(SACCADE_ERROR_LIMIT, "the limit for gzip of 256 MiB");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, gzip_may_not_inflate_without_bound, 0, 2);
    tcase_add_loop_test(tests, every_spelling_is_read, 0, 3);
    tcase_add_test(tests, the_other_split_never_stands_in);
    tcase_add_test(tests, a_wrong_header_is_named);
    tcase_add_test(tests, damaged_gzip_is_an_error);
}
