/* Four lanes of 64-bit Arm's NEON, with the dot-product extension. simd_portable.h describes each
 * function. */
#ifndef SACCADE_CPU_SIMD_NEON_H
#define SACCADE_CPU_SIMD_NEON_H

#include <arm_neon.h>
#include <stdint.h>

#define ISA_NAME "neon"
#define KERNEL(name) name##_neon

/* Sixteen sums keep four multipliers busy. A row of bytes takes four of the 32 registers. */
enum { LANES = 4, TILE_ROWS = 8, WORD_TILE_ROWS = 6, BYTE_TILE_ROWS = 6 };
/* smlal makes four products, as fmla does, and few cores issue as many of them. */
enum { FAST_WORDS = 0, BYTE_ZERO = 0 };
typedef float vec __attribute__((vector_size(16)));
typedef int32_t int_vec __attribute__((vector_size(16)));
typedef uint32_t bit_vec __attribute__((vector_size(16)));

static inline vec vec_set(float value)
{
    return vdupq_n_f32(value);
}

static inline vec vec_fma(vec a, vec b, vec c)
{
    return vfmaq_f32(c, a, b);
}

/* The products read one lane of their input, so that it is loaded as a scalar. A load that fills
 * every lane would take a turn from the multipliers. */
static inline vec vec_accumulate(vec sum, vec broadcast, vec b)
{
    __asm__("fmla %0.4s, %1.4s, %2.s[0]" : "+w"(sum) : "w"(b), "w"(broadcast[0]));
    return sum;
}

/* fmax would give NaN for a NaN in `a`. */
static inline vec vec_max(vec a, vec b)
{
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

static inline vec vec_sqrt(vec a)
{
    return vsqrtq_f32(a);
}

static inline vec vec_load_some(const float *from, int count)
{
    return (vec){count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

static inline vec vec_load_quad(const float *from)
{
    return vld1q_f32(from);
}

static inline void vec_store_some(float *to, vec value, int count)
{
    if (count & 2)
        vst1_f32(to, vget_low_f32(value));
    if (count & 1)
        to[count & 2] = count & 2 ? value[2] : value[0];
}

static inline float vec_sum(vec a)
{
    return vaddv_f32(vget_low_f32(a) + vget_high_f32(a));
}

static inline float vec_largest(vec a)
{
    return vmaxvq_f32(a);
}

static inline void vec_transpose(vec rows[LANES])
{
    const float32x4x2_t even = vzipq_f32(rows[0], rows[2]), odd = vzipq_f32(rows[1], rows[3]);
    rows[0] = vzip1q_f32(even.val[0], odd.val[0]);
    rows[1] = vzip2q_f32(even.val[0], odd.val[0]);
    rows[2] = vzip1q_f32(even.val[1], odd.val[1]);
    rows[3] = vzip2q_f32(even.val[1], odd.val[1]);
}

/* Every row of a tile parts the same weights into low and high halves, so that is done once. */
static inline void add_word_products(bit_vec sums[2], vec input, const vec weights[2])
{
    const int16x8_t low = vuzp1q_s16((int16x8_t)weights[0], (int16x8_t)weights[1]);
    const int16x8_t high = vuzp2q_s16((int16x8_t)weights[0], (int16x8_t)weights[1]);
    const int16x4_t pair = vcreate_s16(((bit_vec)input)[0]);
    const int32x4_t left = vmlal_lane_s16((int32x4_t)sums[0], vget_low_s16(low), pair, 0);
    const int32x4_t right = vmlal_high_lane_s16((int32x4_t)sums[1], low, pair, 0);
    sums[0] = (bit_vec)vmlal_lane_s16(left, vget_low_s16(high), pair, 1);
    sums[1] = (bit_vec)vmlal_high_lane_s16(right, high, pair, 1);
}

static inline void words_accumulate(bit_vec sums[2], vec first, vec second,
                                    const vec first_weights[2], const vec second_weights[2])
{
    add_word_products(sums, first, first_weights);
    add_word_products(sums, second, second_weights);
}

static inline bit_vec bytes_accumulate(bit_vec sum, vec input, vec weights)
{
    __asm__("sdot %0.4s, %1.16b, %2.4b[0]" : "+w"(sum) : "w"(weights), "w"(input[0]));
    return sum;
}

static inline int_vec bytes_total(bit_vec sum)
{
    return (int_vec)sum;
}

#endif
