/* Training's passes over flat arrays. */
#include "simd.h"

#include <math.h>

ALWAYS_INLINE void sum_columns(int vectors, int64_t left, int64_t rows, const float *input,
                               int64_t stride, float *total)
{
    vec sums[4];
    UNROLL
    for (int64_t i = 0; i < vectors; i++)
        sums[i] = vec_load_up_to(total + i * LANES, left);
    for (int64_t row = 0; row < rows; row++) {
        UNROLL
        for (int64_t i = 0; i < vectors; i++)
            sums[i] += vec_load_up_to(input + row * stride + i * LANES, left);
    }
    UNROLL
    for (int64_t i = 0; i < vectors; i++)
        vec_store_up_to(total + i * LANES, sums[i], left);
}

void KERNEL(sum_rows)(int64_t rows, int64_t width, const float *input, int64_t stride, float *total)
{
    enum { VECTORS = 4, BLOCK = VECTORS * LANES };
    int64_t column = 0;
    for (; column + BLOCK <= width; column += BLOCK)
        sum_columns(VECTORS, LANES, rows, input + column, stride, total + column);
    for (; column < width; column += LANES)
        sum_columns(1, width - column, rows, input + column, stride, total + column);
}

float KERNEL(squared_norm)(int64_t count, const float *values)
{
    enum { RUN = 4096 }; /* longer runs would lose small terms */
    double total = 0;
    for (int64_t i = 0; i < count;) {
        vec sum = vec_set(0);
        for (const int64_t end = i + RUN; i < end && i < count; i += LANES) {
            const vec value = vec_load_up_to(values + i, count - i);
            sum += value * value;
        }
        total += vec_sum(sum);
    }
    return (float)total;
}

void KERNEL(dropout)(const saccade_dropout_args *shared)
{
    const saccade_dropout_args args = *shared;
    const int32_t cut = (int32_t)(args.rate * 0x1p24F);
    const float boost = 1 / (1 - args.rate);
    for (int64_t i = 0; i < args.count; i++) {
        /* MurmurHash3's finaliser. */
        uint32_t bits = args.seed + (uint32_t)i * 0x9e3779b9U;
        bits = (bits ^ bits >> 16) * 0x85ebca6bU;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
        const float kept = args.input[i] * boost * (float)((int32_t)(bits >> 8) >= cut);
        args.output[i] = args.residual ? args.residual[i] + kept : kept;
    }
}

void KERNEL(adamw)(const saccade_adamw_args *shared, int64_t first, int64_t end)
{
    const saccade_adamw_args args = *shared;
    const float rate = (float)(args.learning_rate / (1 - pow(args.beta1, (double)args.step)));
    const float unbias = (float)(1 / sqrt(1 - pow(args.beta2, (double)args.step)));
    const float keep = 1 - args.learning_rate * args.weight_decay;
    for (int64_t i = first; i < end; i += LANES) {
        const int64_t left = end - i;
        const vec gradient = vec_load_up_to(args.gradients + i, left) * args.gradient_scale;
        const vec mean =
            vec_load_up_to(args.first_moments + i, left) * args.beta1 + gradient * (1 - args.beta1);
        const vec square = vec_load_up_to(args.second_moments + i, left) * args.beta2 +
                           gradient * gradient * (1 - args.beta2);
        const vec change = mean * rate / (vec_sqrt(square) * unbias + args.epsilon);
        vec_store_up_to(args.first_moments + i, mean, left);
        vec_store_up_to(args.second_moments + i, square, left);
        vec_store_up_to(args.values + i, vec_load_up_to(args.values + i, left) * keep - change,
                        left);
    }
}
