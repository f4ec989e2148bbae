#include "pictures.h"

#include "io/image/orientation.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#include <jpeglib.h>
#include <png.h>

enum { WIDTH = 17, HEIGHT = 31, AFTER_PNG_HEADER = 33, PNG_END_SIZE = 12 };

typedef struct file_bytes {
    uint8_t data[4096];
    size_t size;
} file_bytes;

static void insert(file_bytes *file, size_t at, const void *bytes, size_t size)
{
    ck_assert_uint_le(file->size + size, sizeof file->data);
    memmove(file->data + at + size, file->data + at, file->size - at);
    memcpy(file->data + at, bytes, size);
    file->size += size;
}

static file_bytes fixture(const char *name)
{
    file_bytes file = {0};
    size_t size;
    uint8_t *bytes = read_whole_file(fixture_path("images/%s", name), &size);
    insert(&file, 0, bytes, size);
    free(bytes);
    return file;
}

static size_t find(const file_bytes *file, const char *text)
{
    const uint8_t *found = memmem(file->data, file->size, text, strlen(text));
    ck_assert_ptr_nonnull(found);
    return (size_t)(found - file->data);
}

static saccade_image *decode(const file_bytes *file)
{
    saccade_image *image;
    ASSERT_OK(saccade_image_decode(file->data, file->size, NULL, &image));
    return image;
}

static uint32_t checksum_of(const char *name)
{
    return take_checksum(load_image(fixture_path("images/%s", name)));
}

static void insert_png_chunk(file_bytes *file, size_t at, const char *type, const void *data,
                             uint8_t size)
{
    uint8_t chunk[300] = {[3] = size};
    memcpy(chunk + 4, type, 4);
    memcpy(chunk + 8, data, size);
    png_save_uint_32(chunk + 8 + size, crc32(0, chunk + 4, size + 4));
    insert(file, at, chunk, size + 12);
}

START_TEST(fixtures_decode_as_in_pillow)
{
    FILE *table = fopen(fixture_path("images/decoded.txt"), "r");
    char name[64];
    int count = 0;
    for (unsigned expected; fscanf(table, "%63s %u", name, &expected) == 2; count++)
        ck_assert_msg(checksum_of(name) == expected, "%s differs", name);
    fclose(table);
    ck_assert_int_eq(count, 22);
    ck_assert_uint_eq(checksum_of("progressive.jpg"), checksum_of("scene.jpg"));
}
END_TEST

static void assert_turned(const file_bytes *file, const char *original, int orientation)
{
    saccade_image *stored = load_image(fixture_path("images/%s", original)), *image = decode(file);
    const int width = orientation < 5 ? WIDTH : HEIGHT, height = WIDTH + HEIGHT - width;
    ck_assert_int_eq(saccade_image_width(image), width);
    uint8_t *before = pixels_of(stored), *after = pixels_of(image);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const int left = width - 1 - x, up = height - 1 - y;
            const size_t column = (int[]){x, left, left, x, y, y, up, up}[orientation - 1];
            const size_t row = (int[]){y, y, up, up, x, left, left, x}[orientation - 1];
            ck_assert_mem_eq(after + 3L * (y * width + x), before + 3 * (row * WIDTH + column), 3);
        }
    }
    free(before);
    free(after);
    saccade_image_destroy(stored);
    saccade_image_destroy(image);
}

START_TEST(exif_orientation_is_applied_in_either_byte_order)
{
    const uint8_t orientation = 1 + _i / 2;
    const uint8_t blocks[2][26] = {
        {'I', 'I', 42, 0, 8, 0, 0, 0, 1, 0, 0x12, 1, 3, 0, 1, 0, 0, 0, orientation},
        {'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation}};
    for (int gray = 0; gray < 2; gray++) {
        file_bytes jpeg = fixture(gray ? "gray.jpg" : "scene.jpg");
        insert(&jpeg, 2, blocks[_i % 2], 26);
        insert(&jpeg, 2, (uint8_t[]){0xff, 0xe1, 0, 34, 'E', 'x', 'i', 'f', 0, 0}, 10);
        insert(&jpeg, 2, "\xff\xe1\0\x0ahttp://x", 12); /* XMP uses the same marker */
        assert_turned(&jpeg, gray ? "gray.jpg" : "scene.jpg", orientation);
    }
    for (int late = 0; late < 2; late++) {
        file_bytes png = fixture("alpha.png");
        insert_png_chunk(&png, late ? png.size - PNG_END_SIZE : AFTER_PNG_HEADER, "eXIf",
                         blocks[_i % 2], 26);
        assert_turned(&png, "alpha.png", orientation);
    }
}
END_TEST

START_TEST(cut_or_changed_exif_gives_an_orientation_or_none)
{
    const uint8_t exif[] = "MM\0*\0\0\0\10\0\2"
                           "\1\0\0\3\0\0\0\1\0\5\0\0"
                           "\1\22\0\4\0\0\0\1\0\0\0\7";
    for (size_t size = 1; size < sizeof exif; size++) {
        uint8_t *part = memcpy(malloc(size), exif, size);
        ck_assert_int_eq(exif_orientation(part, size), size == sizeof exif - 1 ? 7 : 0);
        unsigned invalid = 0;
        for (size_t i = 0; i < 256 * size; i++) {
            part[i / 256]++;
            invalid += (unsigned)exif_orientation(part, size) > 8;
        }
        ck_assert_uint_eq(invalid, 0);
        free(part);
    }
}
END_TEST

START_TEST(cmyk_and_ycck_match_their_rgb_twin)
{
    saccade_image *twin = load_image(fixture_path("images/scene.png"));
    uint8_t *rgb = pixels_of(twin);
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    FILE *file = fopen(temporary_path("inks.jpg"), "wb");
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = WIDTH;
    jpeg.image_height = HEIGHT;
    jpeg.input_components = 4;
    jpeg.in_color_space = JCS_CMYK;
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, _i ? JCS_YCCK : JCS_CMYK);
    jpeg_set_quality(&jpeg, 100, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    for (size_t y = 0; y < HEIGHT; y++) {
        uint8_t row[WIDTH * 4];
        for (size_t i = 0; i < sizeof row; i++)
            row[i] = i % 4 == 3 ? 255 : rgb[3 * (y * WIDTH + i / 4) + i % 4];
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){row}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    fclose(file);
    ck_assert_double_lt(take_difference(load_image(temporary_path("inks.jpg")), twin), 2);
    free(rgb);
    saccade_image_destroy(twin);
}
END_TEST

START_TEST(every_16_bit_level_is_rounded_and_gamma_is_ignored)
{
    static uint8_t levels[256][512];
    png_bytep rows[256];
    for (size_t i = 0; i < 65536; i++)
        png_save_uint_16((rows[i / 256] = levels[i / 256]) + i % 256 * 2, i);
    FILE *file = fopen(temporary_path("deep.png"), "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, 256, 256, 16, PNG_COLOR_TYPE_GRAY, _i /* interlaced */, 0, 0);
    png_set_gAMA(png, info, 1.0);
    png_set_rows(png, info, rows);
    png_write_png(png, info, 0, NULL);
    png_destroy_write_struct(&png, &info);
    fclose(file);

    saccade_image *image = load_image(temporary_path("deep.png"));
    uint8_t *rgb = pixels_of(image);
    int wrong = 0;
    for (size_t i = 0; i < rgb_size(image); i++)
        wrong += rgb[i] != (i / 3 + 128) / 257;
    ck_assert_int_eq(wrong, 0);
    free(rgb);
    saccade_image_destroy(image);
}
END_TEST

START_TEST(harmless_oddities_decode)
{
    file_bytes jpeg = fixture("scene.jpg"), png = fixture("scene.png");
    file_bytes webp = fixture("lossy.webp"), unended = jpeg;
    insert(&jpeg, find(&jpeg, "\xff\xda"), "stray", 5);
    insert(&jpeg, jpeg.size - 2, "stray bytes from a webcam", 25);
    insert(&jpeg, jpeg.size, "trailer", 7);
    insert(&jpeg, 2, "\xff\xe1\0\020Exif\0\0II*\0\xff\xff\xff\xff", 18);
    ck_assert_uint_eq(take_checksum(decode(&jpeg)), checksum_of("scene.jpg"));
    unended.size -= 2;
    ck_assert_uint_eq(take_checksum(decode(&unended)), checksum_of("scene.jpg"));
    insert(&png, AFTER_PNG_HEADER, "\0\0\0\3tEXta\0bBAD!", 15);
    insert_png_chunk(&png, AFTER_PNG_HEADER, "iCCP", "junk", 4);
    insert(&png, png.size, "trailer", 7);
    ck_assert_uint_eq(take_checksum(decode(&png)), checksum_of("scene.png"));
    insert(&webp, webp.size, "trailer", 7);
    ck_assert_uint_eq(take_checksum(decode(&webp)), checksum_of("lossy.webp"));
}
END_TEST

static const char *const samples[] = {"scene.jpg",  "progressive.jpg", "restarts.jpg",
                                      "inks.jpg",   "scene.png",       "palette.png",
                                      "lossy.webp", "turned-6.webp",   "animated.webp"};

START_TEST(a_file_cut_anywhere_is_an_error)
{
    const file_bytes file = fixture(samples[_i]);
    const size_t end_marker = strstr(samples[_i], ".jpg") && _i != 1 ? 2 : 0;
    for (size_t size = 1; size < file.size - end_marker; size++) {
        saccade_image *image;
        void *cut = memcpy(malloc(size), file.data, size);
        ASSERT_FAILS(saccade_image_decode(cut, size, NULL, &image), SACCADE_ERROR_FORMAT,
                     size < 12 ? "" : "cut short");
        ck_assert_ptr_null(image);
        free(cut);
    }
}
END_TEST

START_TEST(no_changed_byte_makes_a_library_print)
{
    FILE *output = tmpfile();
    const int kept = dup(STDERR_FILENO);
    dup2(fileno(output), STDERR_FILENO);
    saccade_options *options = options_from("max_pixels=10000");
    file_bytes file = fixture(samples[_i]);
    int refused = 0;
    for (size_t i = 0; i < file.size; i++) {
        saccade_image *image;
        file.data[i] ^= 0xff;
        refused += saccade_image_decode(file.data, file.size, options, &image) != SACCADE_OK;
        file.data[i] ^= 0xff;
        saccade_image_destroy(image);
    }
    dup2(kept, STDERR_FILENO);
    ck_assert_int_eq(lseek(fileno(output), 0, SEEK_END), 0);
    ck_assert_int_gt(refused, 0);
    saccade_options_destroy(options);
    fclose(output);
}
END_TEST

START_TEST(damaged_pixels_are_an_error)
{
    saccade_image *image;
    file_bytes jpeg = fixture("scene.jpg"), png = fixture("scene.png");
    insert(&jpeg, jpeg.size - 60, "\xff\xd9", 2);
    ASSERT_FAILS(saccade_image_decode(jpeg.data, jpeg.size, NULL, &image), SACCADE_ERROR_FORMAT,
                 "damaged JPEG");
    png.data[find(&png, "IDAT") + 20] ^= 1;
    ASSERT_FAILS(saccade_image_decode(png.data, png.size, NULL, &image), SACCADE_ERROR_FORMAT,
                 "damaged PNG");
}
END_TEST

START_TEST(a_wrong_zlib_checksum_in_its_own_chunk_is_an_error)
{
    const file_bytes whole = fixture("scene.png");
    const uint8_t *stream = whole.data + find(&whole, "IDAT") + 4;
    file_bytes png = whole;
    png.size = AFTER_PNG_HEADER;
    insert_png_chunk(&png, png.size, "IDAT", stream, png_get_uint_32(stream - 8) - 4);
    insert_png_chunk(&png, png.size, "IDAT", "oops", 4);
    insert_png_chunk(&png, png.size, "IEND", "", 0);
    saccade_image *image;
    ASSERT_FAILS(saccade_image_decode(png.data, png.size, NULL, &image), SACCADE_ERROR_FORMAT,
                 "damaged PNG: IDAT");
}
END_TEST

START_TEST(max_pixels_is_the_limit)
{
    saccade_options *tight = options_from("max_pixels=526"),
                    *enough = options_from("max_pixels=527");
    saccade_image *image;
    const char *path = fixture_path("images/%s", samples[_i]);
    ASSERT_FAILS(saccade_image_load(path, tight, &image), SACCADE_ERROR_LIMIT, "max_pixels (526)");
    ASSERT_OK(saccade_image_load(path, enough, &image));
    saccade_image_destroy(image);
    saccade_options_destroy(tight);
    saccade_options_destroy(enough);
}
END_TEST

START_TEST(a_huge_header_is_refused_before_allocating)
{
    file_bytes png = fixture("scene.png");
    png_save_uint_32(png.data + 16, INT32_MAX);
    png_save_uint_32(png.data + 20, INT32_MAX);
    png_save_uint_32(png.data + 29, crc32(0, png.data + 12, 17));
    saccade_image *image;
    ASSERT_FAILS(saccade_image_decode(png.data, png.size, NULL, &image), SACCADE_ERROR_LIMIT,
                 "2147483647x2147483647");
}
END_TEST

START_TEST(a_long_file_is_refused_by_its_beginning)
{
    const file_bytes file = fixture(samples[_i]);
    const char *path = temporary_path("scan");
    saccade_options *tight = options_from("max_pixels=526");
    saccade_image *image;
    write_whole_file(path, file.data, file.size);
    ck_assert_int_eq(truncate(path, 17 << 20), 0);
    ck_assert_uint_eq(take_checksum(load_image(path)), checksum_of(samples[_i]));

    ck_assert_int_eq(truncate(path, 2000 << 20), 0);
    ASSERT_FAILS(saccade_image_load(path, tight, &image), SACCADE_ERROR_LIMIT, "max_pixels (526)");
    ck_assert_ptr_nonnull(strstr(saccade_error_message(), path));
    ASSERT_FAILS(saccade_image_load("/dev/zero", NULL, &image), SACCADE_ERROR_FORMAT,
                 "/dev/zero: not a JPEG");
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_SELF, &usage), 0);
    ck_assert_int_lt(usage.ru_maxrss, 500 << 10);
    saccade_options_destroy(tight);
}
END_TEST

START_TEST(files_are_read_by_content)
{
    const file_bytes png = fixture("scene.png");
    const char *path = temporary_path("café au lait.JPG");
    write_whole_file(path, png.data, png.size);
    ck_assert_uint_eq(take_checksum(load_image(path)), checksum_of("scene.png"));

    static const struct {
        const char *bytes, *cause;
        size_t size;
        saccade_status status;
    } others[] = {{"GIF89a", "lait.JPG: GIF images", 6, SACCADE_ERROR_UNSUPPORTED},
                  {"\0\0\0\30ftypheic", "lait.JPG: HEIC images", 12, SACCADE_ERROR_UNSUPPORTED},
                  {"<html>", "lait.JPG: not a JPEG, PNG or WebP", 6, SACCADE_ERROR_FORMAT},
                  {"", "lait.JPG: the file is empty", 0, SACCADE_ERROR_FORMAT}};
    saccade_image *image;
    for (int i = 0; i < COUNT_OF(others); i++) {
        write_whole_file(path, others[i].bytes, others[i].size);
        ASSERT_FAILS(saccade_image_load(path, NULL, &image), others[i].status, others[i].cause);
    }
    ASSERT_FAILS(saccade_image_load(fixture_path("images"), NULL, &image), SACCADE_ERROR_IO,
                 "images: Is a directory");
    ASSERT_FAILS(saccade_image_load(temporary_path("no.jpg"), NULL, &image), SACCADE_ERROR_IO,
                 "no.jpg: No such file");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, fixtures_decode_as_in_pillow);
    tcase_add_loop_test(tests, exif_orientation_is_applied_in_either_byte_order, 0, 16);
    tcase_add_test(tests, cut_or_changed_exif_gives_an_orientation_or_none);
    tcase_add_loop_test(tests, cmyk_and_ycck_match_their_rgb_twin, 0, 2);
    tcase_add_loop_test(tests, every_16_bit_level_is_rounded_and_gamma_is_ignored, 0, 2);
    tcase_add_test(tests, harmless_oddities_decode);
    tcase_add_loop_test(tests, a_file_cut_anywhere_is_an_error, 0, COUNT_OF(samples));
    tcase_add_loop_test(tests, no_changed_byte_makes_a_library_print, 0, COUNT_OF(samples));
    tcase_add_test(tests, damaged_pixels_are_an_error);
    tcase_add_test(tests, a_wrong_zlib_checksum_in_its_own_chunk_is_an_error);
    tcase_add_loop_test(tests, max_pixels_is_the_limit, 0, COUNT_OF(samples));
    tcase_add_test(tests, a_huge_header_is_refused_before_allocating);
    tcase_add_loop_test(tests, a_long_file_is_refused_by_its_beginning, 0, COUNT_OF(samples));
    tcase_add_test(tests, files_are_read_by_content);
}
