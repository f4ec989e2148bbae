/* Sixteen lanes of AVX-512 with VNNI. simd_portable.h describes each function. */
#ifndef SACCADE_CPU_SIMD_AVX512_H
#define SACCADE_CPU_SIMD_AVX512_H

#include <immintrin.h>
#include <stdint.h>

#define ISA_NAME "avx512"
#define KERNEL(name) name##_avx512
#define NARROWER_KERNELS (&kernels_avx2)

/* Sixteen sums keep two multipliers busy. More rows of floats would run out of pointers, and of
 * ways in the L1 cache. A row of bytes takes four of the 32 registers. */
enum { LANES = 16, TILE_ROWS = 8, WORD_TILE_ROWS = 8, BYTE_TILE_ROWS = 6 };
enum { FAST_WORDS = 1, BYTE_ZERO = 128 };
typedef float vec __attribute__((vector_size(64)));
typedef int32_t int_vec __attribute__((vector_size(64)));
typedef uint32_t bit_vec __attribute__((vector_size(64)));

/* Keeps GCC from moving a sum from register to register. Emulation has no such registers. */
#ifdef __AVX512F__
#define PIN(sum) __asm__("" : "+v"(sum))
#else
#define PIN(sum) (void)(sum)
#endif

static inline vec vec_set(float value)
{
    return _mm512_set1_ps(value);
}

static inline vec vec_fma(vec a, vec b, vec c)
{
    return _mm512_fmadd_ps(a, b, c);
}

static inline vec vec_accumulate(vec sum, vec broadcast, vec b)
{
    sum = vec_fma(broadcast, b, sum);
    PIN(sum);
    return sum;
}

static inline vec vec_max(vec a, vec b)
{
    return _mm512_max_ps(a, b);
}

static inline vec vec_sqrt(vec a)
{
    return _mm512_sqrt_ps(a);
}

static inline vec vec_load_some(const float *from, int count)
{
    return _mm512_maskz_loadu_ps((1U << count) - 1, from);
}

static inline vec vec_load_quad(const float *from)
{
    return _mm512_broadcast_f32x4(_mm_load_ps(from));
}

static inline void vec_store_some(float *to, vec value, int count)
{
    _mm512_mask_storeu_ps(to, (1U << count) - 1, value);
}

static inline float vec_sum(vec a)
{
    a += _mm512_shuffle_f32x4(a, a, 0x4e);
    a += _mm512_shuffle_f32x4(a, a, 0xb1);
    a += _mm512_shuffle_ps(a, a, 0x4e);
    return a[0] + a[1];
}

static inline float vec_largest(vec a)
{
    a = vec_max(a, _mm512_shuffle_f32x4(a, a, 0x4e));
    a = vec_max(a, _mm512_shuffle_f32x4(a, a, 0xb1));
    a = vec_max(a, _mm512_shuffle_ps(a, a, 0x4e));
    return a[0] > a[1] ? a[0] : a[1];
}

static inline void vec_transpose(vec rows[LANES])
{
    vec pairs[LANES], fours[LANES];
    for (int i = 0; i < LANES; i += 2) {
        pairs[i] = _mm512_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm512_unpackhi_ps(rows[i], rows[i + 1]);
    }
    for (int i = 0; i < LANES; i += 2) {
        const int first = (i & 12) + (i & 2) / 2;
        fours[i] = _mm512_shuffle_ps(pairs[first], pairs[first + 2], 0x44);
        fours[i + 1] = _mm512_shuffle_ps(pairs[first], pairs[first + 2], 0xee);
    }
    for (int i = 0; i < 4; i++) {
        const vec top_even = _mm512_shuffle_f32x4(fours[i], fours[i + 4], 0x88);
        const vec top_odd = _mm512_shuffle_f32x4(fours[i], fours[i + 4], 0xdd);
        const vec bottom_even = _mm512_shuffle_f32x4(fours[i + 8], fours[i + 12], 0x88);
        const vec bottom_odd = _mm512_shuffle_f32x4(fours[i + 8], fours[i + 12], 0xdd);
        rows[i] = _mm512_shuffle_f32x4(top_even, bottom_even, 0x88);
        rows[i + 4] = _mm512_shuffle_f32x4(top_odd, bottom_odd, 0x88);
        rows[i + 8] = _mm512_shuffle_f32x4(top_even, bottom_even, 0xdd);
        rows[i + 12] = _mm512_shuffle_f32x4(top_odd, bottom_odd, 0xdd);
    }
}

static inline bit_vec add_word_products(bit_vec sum, vec input, vec weights)
{
    sum = (bit_vec)_mm512_dpwssd_epi32((__m512i)sum, (__m512i)input, (__m512i)weights);
    PIN(sum);
    return sum;
}

static inline void words_accumulate(bit_vec sums[2], vec first, vec second,
                                    const vec first_weights[2], const vec second_weights[2])
{
    sums[0] = add_word_products(sums[0], first, first_weights[0]);
    sums[1] = add_word_products(sums[1], first, first_weights[1]);
    sums[0] = add_word_products(sums[0], second, second_weights[0]);
    sums[1] = add_word_products(sums[1], second, second_weights[1]);
}

static inline bit_vec bytes_accumulate(bit_vec sum, vec input, vec weights)
{
    sum = (bit_vec)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)input, (__m512i)weights);
    PIN(sum);
    return sum;
}

static inline int_vec bytes_total(bit_vec sum)
{
    return (int_vec)sum;
}

#endif
