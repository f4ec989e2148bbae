/* The vocabulary that kernels are written in: one instruction set's header, and what follows from
 * it. Vectors also have C's arithmetic operators. */
#ifndef SACCADE_CPU_SIMD_H
#define SACCADE_CPU_SIMD_H

#include SIMD_HEADER
#include "kernels.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#ifdef __clang__ /* which would apply a count before inlining has made the bounds constant */
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif

enum { PANEL_WIDTH = 2 * LANES };

multiply_panels_kernel KERNEL(multiply_panels);
quantize_kernel KERNEL(quantize);
strassen_input_kernel KERNEL(strassen_input);
strassen_scratch_kernel KERNEL(strassen_scratch);
multiply_strassen_kernel KERNEL(multiply_strassen);
transpose_kernel KERNEL(transpose);
pack_panel_kernel KERNEL(pack_panel);
normalize_kernel KERNEL(normalize);
normalize_backward_kernel KERNEL(normalize_backward);
head_group_kernel KERNEL(attend_group), KERNEL(attend_group_backward);
head_group_scratch_kernel KERNEL(head_group_scratch);
softmax_kernel KERNEL(softmax);
luminance_kernel KERNEL(luminance);
convolve_kernel KERNEL(convolve);
convolve_two_kernel KERNEL(convolve_two);
curvature_stage_kernel KERNEL(curvature_stage);
sum_rows_kernel KERNEL(sum_rows);
squared_norm_kernel KERNEL(squared_norm);
dropout_kernel KERNEL(dropout);
adamw_kernel KERNEL(adamw);

/* Applies a product's activation or gate to its output, which is still in the cache. */
void KERNEL(activate)(const panel_product *product);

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

ALWAYS_INLINE vec vec_select(int_vec condition, vec yes, vec no)
{
    return (vec)((condition & (int_vec)yes) | (~condition & (int_vec)no));
}

/* `value` in the first `left` lanes, and `filler` in the others. */
ALWAYS_INLINE vec vec_keep(vec value, int64_t left, float filler)
{
    if (__builtin_expect(left >= LANES, 1))
        return value;
    int_vec lane;
    for (int i = 0; i < LANES; i++)
        lane[i] = i;
    return vec_select(lane < (int32_t)left, value, vec_set(filler));
}

#ifndef SIMD_HAS_OWN_SUMS /* which a set defines if its integer sums are not plain ones */
/* Of each even word as words_accumulate's `first` and the next as `second`, spread anyhow over the
 * lanes. */
ALWAYS_INLINE bit_vec words_excess(bit_vec words)
{
    (void)words;
    return (bit_vec){0};
}

/* A lane of a byte sum, from what its low two bytes and its high two have given so far. */
ALWAYS_INLINE uint32_t bytes_start(uint32_t low, uint32_t high)
{
    return low + high;
}
#endif

ALWAYS_INLINE uint32_t bit_sum(bit_vec x)
{
    uint32_t sum = 0;
    for (int i = 0; i < LANES; i++)
        sum += x[i];
    return sum;
}

ALWAYS_INLINE void store_trailer(float *words, uint32_t correction, float step)
{
    memcpy(words, &correction, sizeof correction);
    words[1] = step;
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
    const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    const vec whole = x + rounder;
    const vec fraction = vec_polynomial(x - (whole - rounder), minimax, 6);
    return (vec)((bit_vec)fraction + ((bit_vec)whole << 23));
}

#endif
