/* Four lanes in the compiler's own vectors, which become SSE2, NEON or scalar code. */
#ifndef SACCADE_CPU_SIMD_PORTABLE_H
#define SACCADE_CPU_SIMD_PORTABLE_H

#include <math.h>
#include <stdint.h>

#define ISA_NAME "portable"
#define KERNEL(name) name##_portable

enum { LANES = 4, TILE_ROWS = 5, WORD_TILE_ROWS = 2, BYTE_TILE_ROWS = 2 };
enum {
    FAST_WORDS = 0, /* whether i16 products beat f32 ones */
    BYTE_ZERO = 0   /* added to an input byte, where the instruction wants it unsigned */
};
typedef float vec __attribute__((vector_size(16)));
typedef int32_t int_vec __attribute__((vector_size(16)));
typedef uint32_t bit_vec __attribute__((vector_size(16)));

static inline vec vec_set(float value)
{
    return (vec){value, value, value, value};
}

/* a * b + c */
static inline vec vec_fma(vec a, vec b, vec c)
{
    return a * b + c;
}

/* The same, for a sum that must stay in its register. `broadcast` must come from vec_set. */
static inline vec vec_accumulate(vec sum, vec broadcast, vec b)
{
    return vec_fma(broadcast, b, sum);
}

/* Gives `b` where either is NaN. */
static inline vec vec_max(vec a, vec b)
{
    const int_vec take_a = a > b;
    return (vec)((take_a & (int_vec)a) | (~take_a & (int_vec)b));
}

static inline vec vec_sqrt(vec a)
{
    return (vec){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

/* The first `count` lanes, from 0 to LANES - 1. Loading fills the others with zeros. */
static inline vec vec_load_some(const float *from, int count)
{
    vec value = {0};
    for (int i = 0; i < count; i++)
        value[i] = from[i];
    return value;
}

/* Four aligned floats, repeated to fill the vector. */
static inline vec vec_load_quad(const float *from)
{
    return (vec){from[0], from[1], from[2], from[3]};
}

static inline void vec_store_some(float *to, vec value, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = value[i];
}

/* Adds the upper half of the lanes to the lower, until one is left. */
static inline float vec_sum(vec a)
{
    return (a[0] + a[2]) + (a[1] + a[3]);
}

/* May or may not pass over a NaN. */
static inline float vec_largest(vec a)
{
    a = vec_max(a, (vec){a[2], a[3], a[0], a[1]});
    return a[0] > a[1] ? a[0] : a[1];
}

static inline void vec_transpose(vec rows[LANES])
{
    const vec a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    for (int i = 0; i < LANES; i++)
        rows[i] = (vec){a[i], b[i], c[i], d[i]};
}

/* In each lane, the dot product of its signed fields of `bits` bits. */
static inline bit_vec dot_fields(int bits, vec a, vec b)
{
    int_vec sum = {0};
    for (int above = 0; above < 32; above += bits)
        sum += ((int_vec)((bit_vec)a << above) >> (32 - bits)) *
               ((int_vec)((bit_vec)b << above) >> (32 - bits));
    return (bit_vec)sum;
}

/* Every operand holds two 16-bit values a lane. sums[i] += first . first_weights[i] + second .
 * second_weights[i], and may also gain the words_excess of the inputs and that of the weights. */
static inline void words_accumulate(bit_vec sums[2], vec first, vec second,
                                    const vec first_weights[2], const vec second_weights[2])
{
    for (int i = 0; i < 2; i++)
        sums[i] +=
            dot_fields(16, first, first_weights[i]) + dot_fields(16, second, second_weights[i]);
}

/* Adds the dot product of each lane's four bytes. `input` is the same in every lane. */
static inline bit_vec bytes_accumulate(bit_vec sum, vec input, vec weights)
{
    return sum + dot_fields(8, input, weights);
}

static inline int_vec bytes_total(bit_vec sum)
{
    return (int_vec)sum;
}

#endif
