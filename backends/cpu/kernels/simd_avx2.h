/* Eight lanes of AVX2 with FMA. simd_portable.h describes each function. */
#ifndef SACCADE_CPU_SIMD_AVX2_H
#define SACCADE_CPU_SIMD_AVX2_H

#include <immintrin.h>
#include <stdint.h>

#define ISA_NAME "avx2"
#define KERNEL(name) name##_avx2

enum { LANES = 8, TILE_ROWS = 6, WORD_TILE_ROWS = 4, BYTE_TILE_ROWS = 5 };
enum { FAST_WORDS = 1, BYTE_ZERO = 128 };
typedef float vec __attribute__((vector_size(32)));
typedef int32_t int_vec __attribute__((vector_size(32)));
typedef uint32_t bit_vec __attribute__((vector_size(32)));

static inline vec vec_set(float value)
{
    return _mm256_set1_ps(value);
}

static inline vec vec_fma(vec a, vec b, vec c)
{
    return _mm256_fmadd_ps(a, b, c);
}

/* Left to choose among the three forms of the instruction, GCC moves sums from register to register
 * and spills some, which costs a tenth of the product's speed. */
static inline vec vec_accumulate(vec sum, vec broadcast, vec b)
{
    __asm__("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(broadcast), "x"(b));
    return sum;
}

static inline vec vec_max(vec a, vec b)
{
    return _mm256_max_ps(a, b);
}

static inline vec vec_sqrt(vec a)
{
    return _mm256_sqrt_ps(a);
}

static inline vec vec_load_some(const float *from, int count)
{
    return _mm256_maskload_ps(from, (__m256i)((int_vec){0, 1, 2, 3, 4, 5, 6, 7} < count));
}

static inline vec vec_load_quad(const float *from)
{
    return _mm256_broadcast_ps((const __m128 *)from);
}

/* A masked store takes over 40 operations on Zen. */
static inline void vec_store_some(float *to, vec value, int count)
{
    __m128 part = _mm256_castps256_ps128(value);
    if (count & 4) {
        _mm_storeu_ps(to, part);
        part = _mm256_extractf128_ps(value, 1);
    }
    if (count & 2) {
        _mm_storeu_si64(to + (count & 4), _mm_castps_si128(part));
        part = _mm_movehl_ps(part, part);
    }
    if (count & 1)
        _mm_store_ss(to + (count & 6), part);
}

static inline float vec_sum(vec a)
{
    const __m128 four = _mm256_castps256_ps128(a) + _mm256_extractf128_ps(a, 1);
    const __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
}

static inline float vec_largest(vec a)
{
    const __m128 four = _mm_max_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    const __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
    return two[0] > two[1] ? two[0] : two[1];
}

static inline void vec_transpose(vec rows[LANES])
{
    vec pairs[LANES], fours[LANES];
    for (int i = 0; i < LANES; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
    for (int i = 0; i < LANES; i += 2) {
        const int first = (i & 4) + (i & 2) / 2;
        fours[i] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0x44);
        fours[i + 1] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0xee);
    }
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(fours[i], fours[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(fours[i], fours[i + 4], 0x31);
    }
}

/* Winograd's inner product: (a0 + w1)(a1 + w0) is a0 w0 + a1 w1, plus an excess from each side
 * alone. That turns half the multiplications into additions, which more units can do. The order is
 * the fastest of all 130 on Zen 3. */
static inline void words_accumulate(bit_vec sums[2], vec first, vec second,
                                    const vec first_weights[2], const vec second_weights[2])
{
    vec left, right;
    __asm__("vpaddw %6, %3, %5\n\tvpaddw %7, %3, %3\n\t"
            "vpaddw %8, %2, %4\n\tvpaddw %9, %2, %2\n\t"
            "vpmaddwd %4, %5, %4\n\tvpmaddwd %2, %3, %2\n\t"
            "vpaddd %4, %0, %0\n\tvpaddd %2, %1, %1"
            : "+x"(sums[0]), "+x"(sums[1]), "+&x"(first), "+&x"(second), "=&x"(left), "=&x"(right)
            : "x"(first_weights[0]), "x"(first_weights[1]), "x"(second_weights[0]),
              "x"(second_weights[1]));
}

#define SIMD_HAS_OWN_SUMS

static inline bit_vec words_excess(bit_vec words)
{
    return (bit_vec)_mm256_madd_epi16((__m256i)words, _mm256_srli_epi64((__m256i)words, 32));
}

/* A lane is two 16-bit sums, one for each half of the group, which wrap until they are whole. */
static inline uint32_t bytes_start(uint32_t low, uint32_t high)
{
    return (low & 0xffff) | high << 16;
}

static inline bit_vec bytes_accumulate(bit_vec sum, vec input, vec weights)
{
    const __m256i products = _mm256_maddubs_epi16((__m256i)input, (__m256i)weights);
    __asm__ volatile("vpaddw %1, %0, %0" : "+x"(sum) : "x"(products));
    return sum;
}

static inline int_vec bytes_total(bit_vec sum)
{
    return (int_vec)_mm256_madd_epi16((__m256i)sum, _mm256_set1_epi16(1));
}

#endif
