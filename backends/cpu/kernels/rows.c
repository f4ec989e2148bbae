/* Layer norm and softmax of one row. */
#include "simd.h"

#include <math.h>

/* The sum of x - mean, or of its square. Four running sums hide the addition's latency. */
ALWAYS_INLINE float sum_deviations(int32_t count, const float *input, float mean, bool squared)
{
    enum { CHAINS = 4, BLOCK = CHAINS * LANES };
    vec sums[CHAINS] = {0};
    int32_t i = 0;
    while (i + BLOCK <= count) {
        UNROLL
        for (int chain = 0; chain < CHAINS; chain++, i += LANES) {
            const vec deviation = vec_load(input + i) - mean;
            sums[chain] = vec_fma(deviation, squared ? deviation : vec_set(1), sums[chain]);
        }
    }
    for (; i < count; i += LANES) {
        const vec deviation = vec_keep(vec_load_up_to(input + i, count - i) - mean, count - i, 0);
        sums[0] = vec_fma(deviation, squared ? deviation : vec_set(1), sums[0]);
    }
    return vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

void KERNEL(normalize)(int32_t count, const float *input, const float *scale, const float *bias,
                       float epsilon, float *output)
{
    const float mean = sum_deviations(count, input, 0, false) / (float)count;
    const float variance = sum_deviations(count, input, mean, true) / (float)count;
    const float inverse = 1 / sqrtf(variance + epsilon);
    for (int32_t i = 0; i < count; i += LANES) {
        const int32_t left = count - i;
        const vec standard = (vec_load_up_to(input + i, left) - mean) * inverse;
        vec_store_up_to(
            output + i,
            vec_fma(standard, vec_load_up_to(scale + i, left), vec_load_up_to(bias + i, left)),
            left);
    }
}

ALWAYS_INLINE vec biased_scores(const float *input, float scale, const float *bias, int32_t at,
                                int32_t count)
{
    vec scores = vec_load_up_to(input + at, count - at) * scale;
    if (bias)
        scores += vec_load_up_to(bias + at, count - at);
    return vec_keep(scores, count - at, -INFINITY);
}

void KERNEL(softmax)(int32_t count, const float *input, float scale, const float *bias,
                     float *output)
{
    /* Anything smaller becomes zero, which keeps slow subnormal numbers out of what follows. */
    const float least_exponent = -80;
    vec peaks = vec_set(-INFINITY), sums = vec_set(0);
    for (int32_t i = 0; i < count; i += LANES)
        peaks = vec_max(peaks, biased_scores(input, scale, bias, i, count));
    const float peak = vec_largest(peaks);
    for (int32_t i = 0; i < count; i += LANES) {
        const vec exponent = (biased_scores(input, scale, bias, i, count) - peak) * (float)M_LOG2E;
        const vec power = (vec)((int_vec)vec_exp2(exponent) & ~(exponent < least_exponent));
        sums += power;
        vec_store_up_to(output + i, power, count - i);
    }
    const float inverse = 1 / vec_sum(sums);
    for (int32_t i = 0; i < count; i += LANES)
        vec_store_up_to(output + i, vec_load_up_to(output + i, count - i) * inverse, count - i);
}
