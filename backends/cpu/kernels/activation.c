/* What follows a product: an activation with its derivative, or the gate of the backward pass. */
#include "simd.h"

#include <math.h>

typedef struct activated {
    vec value, slope;
} activated;

/* x Phi(x) = max(x, 0) - |x| Phi(-|x|), within 3e-7 of the erf form. log2 Phi is close to a
 * parabola, so a short polynomial fits it. */
ALWAYS_INLINE activated gelu(vec x)
{
    static const float log2_phi[] = {2.798137036e-05F,
                                     7.228885243e-04F,
                                     7.922362995e-03F,
                                     5.315614150e-02F,
                                     -4.589710171e-01F,
                                     1.151133804e+00F,
                                     -1};
    const vec negative = vec_max((vec)((int_vec)x | INT32_MIN), vec_set(-6));
    const vec tail = vec_exp2(vec_polynomial(negative, log2_phi, 7));
    const float log2_peak = -1.32574806F; /* of the normal density */
    const vec density =
        vec_exp2(vec_fma(negative * negative, vec_set(-0.5F * (float)M_LOG2E), vec_set(log2_peak)));
    const vec left_slope = vec_fma(negative, density, tail);
    return (activated){vec_fma(negative, tail, vec_max(vec_set(0), x)),
                       vec_select(x > 0, 1 - left_slope, left_slope)};
}

ALWAYS_INLINE activated leaky_relu(vec x)
{
    const vec slope = vec_select(x > 0, vec_set(1), vec_set(0.01F));
    return (activated){x * slope, slope};
}

/* `activation` and `keep_slopes` are constants, so each use computes only what it stores. Several
 * vectors go together to overlap their long chains of dependent operations. */
ALWAYS_INLINE void activate_vectors(int vectors, int activation, bool keep_slopes,
                                    const panel_product *product, int64_t at, int64_t left)
{
    float *output = product->output + at, *slopes = product->slopes;
    activated results[4];
    UNROLL
    for (int64_t i = 0; i < vectors; i++) {
        const vec x = vec_load_up_to(output + i * LANES, left);
        if (activation == SACCADE_ACTIVATION_NONE)
            results[i].value = x * vec_load_up_to(product->gate + at + i * LANES, left);
        else
            results[i] = activation == SACCADE_ACTIVATION_GELU ? gelu(x) : leaky_relu(x);
    }
    UNROLL
    for (int64_t i = 0; i < vectors; i++) {
        vec_store_up_to(output + i * LANES, results[i].value, left);
        if (keep_slopes)
            vec_store_up_to(slopes + at + i * LANES, results[i].slope, left);
    }
}

ALWAYS_INLINE void activate_all(int activation, bool keep_slopes, const panel_product *product)
{
    enum { VECTORS = 4, BLOCK = VECTORS * LANES };
    for (int64_t row = 0; row < product->rows; row++) {
        int64_t at = row * product->output_stride;
        const int64_t end = at + product->columns;
        for (; at + BLOCK <= end; at += BLOCK)
            activate_vectors(VECTORS, activation, keep_slopes, product, at, LANES);
        for (; at < end; at += LANES)
            activate_vectors(1, activation, keep_slopes, product, at, end - at);
    }
}

void KERNEL(activate)(const panel_product *product)
{
    UNROLL
    for (int kind = SACCADE_ACTIVATION_GELU; kind <= SACCADE_ACTIVATION_LEAKY_RELU; kind++) {
        if (product->activation == kind && product->slopes)
            activate_all(kind, true, product);
        else if (product->activation == kind)
            activate_all(kind, false, product);
    }
    if (product->gate)
        activate_all(SACCADE_ACTIVATION_NONE, false, product);
}
