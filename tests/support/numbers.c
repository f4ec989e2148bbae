#include "numbers.h"

#include "core/random.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BLOCKS = 16384 };
static void *blocks[MOST_BLOCKS];
static int block_count;
static random_source generator;

void reset_test_data(void)
{
    while (block_count > 0)
        free(blocks[--block_count]);
    generator = (random_source){0};
}

void *test_memory(size_t count, size_t size)
{
    ck_assert_int_lt(block_count, MOST_BLOCKS);
    blocks[block_count] = calloc(count ? count : 1, size);
    ck_assert_ptr_nonnull(blocks[block_count]);
    return blocks[block_count++];
}

float *random_floats(size_t count, float low, float high)
{
    float *values = test_memory(count, sizeof(float));
    for (size_t i = 0; i < count; i++)
        values[i] = low + (high - low) * (float)random_below(&generator, 1 << 24) * 0x1p-24F;
    return values;
}

uint8_t *random_bytes(size_t count)
{
    uint8_t *bytes = test_memory(count, 1);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)random_below(&generator, 256);
    return bytes;
}

void assert_close(const float *actual, const double *expected, size_t count, double tolerance)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabs(actual[i] - expected[i]) <= tolerance))
            ck_abort_msg("value %zu of %zu is %.9g, not %.9g", i, count, actual[i], expected[i]);
}

double relative_error(const float *actual, const double *expected, size_t count)
{
    double error = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        error += pow(actual[i] - expected[i], 2);
        norm += pow(expected[i], 2);
    }
    return sqrt(error / norm);
}

saccade_image *wrap_pixels(const uint8_t *pixels, int width, int height, int32_t format)
{
    saccade_image *image;
    const int64_t channels = format == SACCADE_FORMAT_GRAY ? 1 : 3;
    ASSERT_OK(saccade_image_wrap(pixels, width, height, channels * width, format, &image));
    return image;
}
