#include "pictures.h"

#include <zlib.h>

uint8_t *noise_pixels(int32_t width, int32_t height)
{
    const size_t size = (size_t)width * height * 3;
    uint8_t *rgb = malloc(size);
    uint32_t state = 1;
    for (size_t i = 0; i < size; i++) {
        state = state * 1664525 + 1013904223;
        const int level = (int)(state >> 23) - 128;
        rgb[i] = level < 0 ? 0 : level > 255 ? 255 : level;
    }
    return rgb;
}

saccade_image *wrap_rgb(const uint8_t *rgb, int32_t width, int32_t height)
{
    saccade_image *image;
    ASSERT_OK(saccade_image_wrap(rgb, width, height, 3LL * width, SACCADE_FORMAT_RGB, &image));
    return image;
}

saccade_image *load_image(const char *path)
{
    saccade_image *image;
    ASSERT_OK(saccade_image_load(path, NULL, &image));
    return image;
}

size_t rgb_size(const saccade_image *image)
{
    return (size_t)saccade_image_width(image) * saccade_image_height(image) * 3;
}

uint8_t *pixels_of(const saccade_image *image)
{
    uint8_t *rgb = malloc(rgb_size(image));
    ASSERT_OK(saccade_image_read(image, rgb, rgb_size(image)));
    return rgb;
}

uint32_t take_checksum(saccade_image *image)
{
    uint8_t *rgb = pixels_of(image);
    const uint32_t checksum = crc32_z(0, rgb, rgb_size(image));
    free(rgb);
    saccade_image_destroy(image);
    return checksum;
}

double take_difference(saccade_image *image, const saccade_image *expected)
{
    ck_assert_int_eq(saccade_image_width(image), saccade_image_width(expected));
    ck_assert_int_eq(saccade_image_height(image), saccade_image_height(expected));
    uint8_t *a = pixels_of(image), *b = pixels_of(expected);
    const size_t size = rgb_size(image);
    double total = 0;
    for (size_t i = 0; i < size; i++)
        total += abs(a[i] - b[i]);
    free(a);
    free(b);
    saccade_image_destroy(image);
    return total / (double)size;
}
