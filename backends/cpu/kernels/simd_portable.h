/* Four lanes in the compiler's own vectors, which become SSE2, NEON or scalar code. */
#ifndef SACCADE_CPU_SIMD_PORTABLE_H
#define SACCADE_CPU_SIMD_PORTABLE_H

#include <math.h>
#include <stdint.h>

#define ISA_NAME "portable"
#define KERNEL(name) name##_portable

enum { LANES = 4, TILE_ROWS = 5 };
typedef float vec __attribute__((vector_size(16)));
typedef int32_t int_vec __attribute__((vector_size(16)));

static inline vec vec_set(float value)
{
    return (vec){value, value, value, value};
}

/* a * b + c */
static inline vec vec_fma(vec a, vec b, vec c)
{
    return a * b + c;
}

/* The same, for a sum that must stay in its register. */
static inline vec vec_accumulate(vec sum, vec a, vec b)
{
    return vec_fma(a, b, sum);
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

static inline float vec_sum(vec a)
{
    return (a[0] + a[2]) + (a[1] + a[3]);
}

static inline void vec_transpose(vec rows[LANES])
{
    const vec a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    for (int i = 0; i < LANES; i++)
        rows[i] = (vec){a[i], b[i], c[i], d[i]};
}

#endif
