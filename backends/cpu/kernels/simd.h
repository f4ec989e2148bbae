/* The vocabulary that kernels are written in: one instruction set's header, and what follows from
 * it. Vectors also have C's arithmetic operators. */
#ifndef SACCADE_CPU_SIMD_H
#define SACCADE_CPU_SIMD_H

#include SIMD_HEADER
#include "kernels.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

enum { PANEL_WIDTH = 2 * LANES };

multiply_panel_kernel KERNEL(multiply_panel);
transpose_kernel KERNEL(transpose);
pack_panel_kernel KERNEL(pack_panel);
normalize_kernel KERNEL(normalize);
softmax_kernel KERNEL(softmax);
luminance_kernel KERNEL(luminance);
convolve_kernel KERNEL(convolve);
curvature_stage_kernel KERNEL(curvature_stage);

ALWAYS_INLINE vec vec_load(const float *from)
{
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

ALWAYS_INLINE void vec_store(float *to, vec value)
{
    memcpy(to, &value, sizeof value);
}

/* For the end of an array, where `left` elements remain. */
ALWAYS_INLINE vec vec_load_up_to(const float *from, int64_t left)
{
    return __builtin_expect(left >= LANES, 1) ? vec_load(from) : vec_load_some(from, (int)left);
}

ALWAYS_INLINE void vec_store_up_to(float *to, vec value, int64_t left)
{
    if (__builtin_expect(left >= LANES, 1))
        vec_store(to, value);
    else
        vec_store_some(to, value, (int)left);
}

/* `value` in the first `left` lanes, and `filler` in the others. */
ALWAYS_INLINE vec vec_keep(vec value, int64_t left, float filler)
{
    if (__builtin_expect(left >= LANES, 1))
        return value;
    int_vec lane;
    for (int i = 0; i < LANES; i++)
        lane[i] = i;
    const int_vec inside = lane < (int32_t)left;
    return (vec)((inside & (int_vec)value) | (~inside & (int_vec)vec_set(filler)));
}

ALWAYS_INLINE float vec_largest(vec a)
{
    float largest = a[0];
    for (int i = 1; i < LANES; i++)
        largest = a[i] > largest ? a[i] : largest;
    return largest;
}

/* Coefficients run from the highest power down. */
ALWAYS_INLINE vec vec_polynomial(vec x, const float *coefficients, int count)
{
    vec sum = vec_set(coefficients[0]);
    UNROLL
    for (int i = 1; i < count; i++)
        sum = vec_fma(sum, x, vec_set(coefficients[i]));
    return sum;
}

/* 2^x for x from -125 to 125, within 2e-7 of its value. */
ALWAYS_INLINE vec vec_exp2(vec x)
{
    static const float minimax[] = {1.326473873e-03F, 9.671516668e-03F, 5.550733753e-02F,
                                    2.402224202e-01F, 6.931469776e-01F, 1};
    typedef uint32_t bits __attribute__((vector_size(sizeof(vec))));
    const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    const vec whole = x + rounder;
    const vec fraction = vec_polynomial(x - (whole - rounder), minimax, 6);
    return (vec)((bits)fraction + ((bits)whole << 23));
}

/* x Phi(x) = max(x, 0) - |x| Phi(-|x|), within 3e-7 of the erf form. log2 Phi is close to a
 * parabola, so a short polynomial fits it. */
ALWAYS_INLINE vec vec_gelu(vec x)
{
    static const float log2_phi[] = {2.798137036e-05F,
                                     7.228885243e-04F,
                                     7.922362995e-03F,
                                     5.315614150e-02F,
                                     -4.589710171e-01F,
                                     1.151133804e+00F,
                                     -1};
    const vec negative = vec_max((vec)((int_vec)x | INT32_MIN), vec_set(-6));
    return vec_fma(negative, vec_exp2(vec_polynomial(negative, log2_phi, 7)),
                   vec_max(vec_set(0), x));
}

#endif
