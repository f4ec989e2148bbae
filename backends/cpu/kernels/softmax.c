#include "simd.h"

#include <math.h>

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
