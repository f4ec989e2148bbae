/* Both passes weigh 16 independent lines at once. Going down, those are 16 neighbouring bytes of
 * each row; going across, 16 rows are transposed to make them so. */
#include "io/image/resize_pass.h"

#include <string.h>

enum { LANES = 16, TILE_WIDTH = 128, TAPS_PER_ROUND = 128 };

typedef float f32x4 __attribute__((vector_size(LANES)));
typedef int32_t i32x4 __attribute__((vector_size(LANES)));
typedef uint32_t u32x4 __attribute__((vector_size(LANES)));
typedef int16_t i16x8 __attribute__((vector_size(LANES)));
typedef uint16_t u16x8 __attribute__((vector_size(LANES)));

/* The weighted sums of eight samples. A sum needs 31 bits, and baseline x86-64 has no fast 32-bit
 * multiply. So each is kept twice: as a float, which is within 2^14 after TAPS_PER_ROUND taps, and
 * modulo 2^16, which is exact. Together they give the exact sum. */
typedef struct partial_sums {
    f32x4 near_even, near_odd;
    u16x8 low;
} partial_sums;

typedef struct exact_sums {
    i32x4 even, odd;
} exact_sums;

static inline void add_tap(partial_sums *sums, u16x8 samples, resize_tap tap)
{
    const u32x4 pairs = (u32x4)samples;
    sums->near_even += __builtin_convertvector((i32x4)(pairs & 0xffff), f32x4) * tap.whole;
    sums->near_odd += __builtin_convertvector((i32x4)(pairs >> 16), f32x4) * tap.whole;
    sums->low += samples * (u16x8)((u32x4){0} + tap.low_twice);
}

/* The number closest to `near` that ends in the low 16 bits of `low`. */
static inline i32x4 correct(f32x4 near, u32x4 low)
{
    const i32x4 guess = __builtin_convertvector(near, i32x4);
    return guess + ((i32x4)((low - (u32x4)guess) << 16) >> 16);
}

static inline void add_round(exact_sums *sums, partial_sums round)
{
    sums->even += correct(round.near_even, (u32x4)round.low);
    sums->odd += correct(round.near_odd, (u32x4)round.low >> 16);
}

static inline u16x8 to_samples(exact_sums sums)
{
    const i16x8 tops = (i16x8)((u32x4)sums.even >> 16 | ((u32x4)sums.odd & 0xffff0000));
    const i16x8 levels = tops >> (WEIGHT_BITS - 16);
    return (u16x8)(((levels & (levels > 0)) | (levels > 255)) & 255);
}

/* Writes LANES bytes: the rounded and clamped sums of `count` lines that start `stride` apart. */
static inline void weigh_lines(const uint8_t *lines, size_t stride, const resize_tap *taps,
                               int32_t count, uint8_t *target)
{
    const i32x4 half = (i32x4){0} + (1 << (WEIGHT_BITS - 1));
    exact_sums even = {half, half}, odd = even;
    for (int32_t i = 0; i < count;) {
        partial_sums even_round = {0}, odd_round = {0};
        for (const int32_t end = i + smaller(count - i, TAPS_PER_ROUND); i < end; i++) {
            u16x8 bytes;
            memcpy(&bytes, lines + i * stride, LANES);
            add_tap(&even_round, bytes & 255, taps[i]);
            add_tap(&odd_round, bytes >> 8, taps[i]);
        }
        add_round(&even, even_round);
        add_round(&odd, odd_round);
    }
    const u16x8 bytes = to_samples(even) | to_samples(odd) << 8;
    memcpy(target, &bytes, LANES);
}

static inline void riffle(const uint8_t *restrict from, uint8_t *restrict to)
{
    enum { HALF = LANES * LANES / 2 };
    for (size_t i = 0; i < HALF; i++) {
        to[2 * i] = from[i];
        to[2 * i + 1] = from[HALF + i];
    }
}

/* Four perfect shuffles transpose a 16x16 block. */
static inline void transpose_block(const uint8_t *from, size_t from_stride, uint8_t *to,
                                   size_t to_stride)
{
    uint8_t block[LANES * LANES], spare[LANES * LANES];
    for (size_t i = 0; i < LANES; i++)
        memcpy(block + i * LANES, from + i * from_stride, LANES);
    riffle(block, spare);
    riffle(spare, block);
    riffle(block, spare);
    riffle(spare, block);
    for (size_t i = 0; i < LANES; i++)
        memcpy(to + i * to_stride, block + i * LANES, LANES);
}

static size_t padded_size(int32_t pixels, size_t channels)
{
    return (pixels * channels + LANES - 1) / LANES * LANES;
}

size_t resize_work_bytes(const resize_axis *across, const resize_axis *down)
{
    const size_t strips =
        (padded_size(across->source.count, 3) + padded_size(across->count, 3)) * LANES * 2;
    const int32_t widest =
        across->count > across->source.count ? across->count : across->source.count;
    const size_t tile = padded_size(smaller(widest, TILE_WIDTH), 3) * down->source.count;
    return strips > tile ? strips : tile;
}

void resize_across(const saccade_image *image, const resize_axis *axis, uint8_t *work,
                   uint8_t *target)
{
    const int32_t format = image_plain_format(image);
    const size_t channels = (size_t)format_channels(format), row_size = axis->count * channels;
    const size_t stride = padded_size(image->width, channels);
    const size_t resized_stride = padded_size(axis->count, channels);
    uint8_t *rows = work, *columns = rows + LANES * stride;
    uint8_t *resized_columns = columns + LANES * stride;
    uint8_t *resized_rows = resized_columns + LANES * resized_stride;

    for (int32_t top = 0, height; top < image->height; top += height) {
        height = smaller(LANES, image->height - top);
        image_copy_window(image, (image_window){0, top, image->width, height}, format, rows,
                          stride);
        for (size_t x = 0; x < stride; x += LANES)
            transpose_block(rows + x, stride, columns + x * LANES, LANES);
        for (int32_t x = 0; x < axis->count; x++) {
            const resize_span span = axis->spans[x];
            for (size_t c = 0; c < channels; c++)
                weigh_lines(columns + (span.first * channels + c) * LANES, channels * LANES,
                            axis->taps + x * axis->max_taps, span.count,
                            resized_columns + (x * channels + c) * LANES);
        }
        for (size_t x = 0; x < resized_stride; x += LANES)
            transpose_block(resized_columns + x * LANES, LANES, resized_rows + x, resized_stride);
        for (int32_t y = 0; y < height; y++)
            memcpy(target + (top + y) * row_size, resized_rows + y * resized_stride, row_size);
    }
}

void resize_down(const saccade_image *image, const resize_axis *axis, uint8_t *work,
                 uint8_t *target)
{
    const int32_t format = image_plain_format(image);
    const size_t channels = (size_t)format_channels(format), row_size = image->width * channels;
    for (int32_t left = 0, width; left < image->width; left += width) {
        width = smaller(TILE_WIDTH, image->width - left);
        const size_t stride = padded_size(width, channels);
        image_copy_window(image, (image_window){left, 0, width, image->height}, format, work,
                          stride);
        for (int32_t y = 0; y < axis->count; y++) {
            const resize_span span = axis->spans[y];
            uint8_t row[TILE_WIDTH * 3];
            for (size_t x = 0; x < stride; x += LANES)
                weigh_lines(work + span.first * stride + x, stride, axis->taps + y * axis->max_taps,
                            span.count, row + x);
            memcpy(target + y * row_size + left * channels, row, width * channels);
        }
    }
}
