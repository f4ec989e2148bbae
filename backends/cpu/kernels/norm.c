/* Layer norm, forward and backward. A vector's worth of rows goes together, so that narrow rows
 * share the sums across lanes, the square root and the division. */
#include "simd.h"

/* The rows' offsets. A short block repeats its last row. */
typedef struct row_block {
    int count;
    int64_t starts[LANES];
    vec mean, inverse_deviation; /* a lane for each row */
} row_block;

/* Lane i receives the total of sums[i]. */
ALWAYS_INLINE vec lane_totals(vec sums[LANES])
{
    vec_transpose(sums);
    UNROLL
    for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLL
        for (int i = 0; i < half; i++)
            sums[i] += sums[i + half];
    }
    return sums[0];
}

/* Runs `body` on each vector of a row. `left` is a constant in all but the last. */
#define FOR_COLUMNS(width, body, ...)                                                              \
    do {                                                                                           \
        int64_t column = 0;                                                                        \
        for (; column + LANES <= (width); column += LANES)                                         \
            body(column, LANES, __VA_ARGS__);                                                      \
        if (column < (width))                                                                      \
            body(column, (width)-column, __VA_ARGS__);                                             \
    } while (0)

ALWAYS_INLINE void add_deviations(int64_t column, int64_t left, bool squared, const float *input,
                                  const row_block *block, vec sums[LANES])
{
    UNROLL
    for (int i = 0; i < LANES; i++) {
        const vec x = vec_load_up_to(input + block->starts[i] + column, left);
        const vec deviation = vec_keep(x - block->mean[i], left, 0);
        sums[i] = squared ? vec_fma(deviation, deviation, sums[i]) : sums[i] + x;
    }
}

ALWAYS_INLINE void measure_block(const saccade_normalize_args *args, int32_t first,
                                 row_block *block)
{
    block->count = args->rows - first < LANES ? args->rows - first : LANES;
    for (int i = 0; i < LANES; i++)
        block->starts[i] =
            (int64_t)(first + (i < block->count ? i : block->count - 1)) * args->width;
    vec sums[LANES] = {0}, squares[LANES] = {0};
    block->mean = vec_set(0);
    FOR_COLUMNS(args->width, add_deviations, false, args->input, block, sums);
    block->mean = lane_totals(sums) / (float)args->width;
    FOR_COLUMNS(args->width, add_deviations, true, args->input, block, squares);
    /* A variance that overflowed gives NaN. Its inverse, 0, would leave a plausible row. */
    const vec variance = lane_totals(squares) / (float)args->width;
    block->inverse_deviation = 1 / vec_sqrt(variance + args->epsilon) + variance * 0;
}

ALWAYS_INLINE vec standardized(const float *input, const row_block *block, int i, int64_t column,
                               int64_t left)
{
    return (vec_load_up_to(input + block->starts[i] + column, left) - block->mean[i]) *
           block->inverse_deviation[i];
}

ALWAYS_INLINE void write_output(int64_t column, int64_t left, const saccade_normalize_args *args,
                                const row_block *block, int i)
{
    const vec x = standardized(args->input, block, i, column, left);
    vec_store_up_to(args->output + block->starts[i] + column,
                    vec_fma(x, vec_load_up_to(args->scale + column, left),
                            vec_load_up_to(args->bias + column, left)),
                    left);
}

void KERNEL(normalize)(const saccade_normalize_args *shared)
{
    const saccade_normalize_args args = *shared; /* a copy, which no store can alias */
    for (int32_t first = 0; first < args.rows; first += LANES) {
        row_block block;
        measure_block(&args, first, &block);
        for (int i = 0; i < block.count; i++)
            FOR_COLUMNS(args.width, write_output, &args, &block, i);
    }
}

/* Sums each row's gradient * scale, either alone or times the standardised input. */
ALWAYS_INLINE void add_gradients(int64_t column, int64_t left, bool weighted,
                                 const saccade_normalize_args *args, const float *gradient,
                                 const row_block *block, vec sums[LANES])
{
    const vec scale = vec_load_up_to(args->scale + column, left);
    UNROLL
    for (int i = 0; i < LANES; i++) {
        const vec factor =
            weighted ? scale * standardized(args->input, block, i, column, left) : scale;
        sums[i] =
            vec_fma(vec_load_up_to(gradient + block->starts[i] + column, left), factor, sums[i]);
    }
}

ALWAYS_INLINE void write_gradients(int64_t column, int64_t left, const saccade_normalize_args *args,
                                   const saccade_normalize_gradients *gradients,
                                   const row_block *block, const vec means[2])
{
    const vec scale = vec_load_up_to(args->scale + column, left);
    vec scale_sum = vec_load_up_to(gradients->scale + column, left);
    vec bias_sum = vec_load_up_to(gradients->bias + column, left);
    for (int i = 0; i < block->count; i++) {
        const int64_t at = block->starts[i] + column;
        const vec x = standardized(args->input, block, i, column, left);
        const vec gradient = vec_load_up_to(gradients->output + at, left);
        scale_sum = vec_fma(gradient, x, scale_sum);
        bias_sum += gradient;
        const vec centered =
            gradient * scale - vec_fma(x, vec_set(means[1][i]), vec_set(means[0][i]));
        const vec residual =
            gradients->residual ? vec_load_up_to(gradients->residual + at, left) : vec_set(0);
        vec_store_up_to(gradients->input + at,
                        vec_fma(centered, vec_set(block->inverse_deviation[i]), residual), left);
    }
    vec_store_up_to(gradients->scale + column, scale_sum, left);
    vec_store_up_to(gradients->bias + column, bias_sum, left);
}

void KERNEL(normalize_backward)(const saccade_normalize_args *shared,
                                const saccade_normalize_gradients *shared_gradients)
{
    const saccade_normalize_args args = *shared;
    const saccade_normalize_gradients gradients = *shared_gradients;
    for (int32_t first = 0; first < args.rows; first += LANES) {
        row_block block;
        measure_block(&args, first, &block);
        vec means[2];
        UNROLL
        for (int weighted = 0; weighted < 2; weighted++) {
            vec sums[LANES] = {0};
            FOR_COLUMNS(args.width, add_gradients, weighted, &args, gradients.output, &block, sums);
            means[weighted] = lane_totals(sums) / (float)args.width;
        }
        FOR_COLUMNS(args.width, write_gradients, &args, &gradients, &block, means);
    }
}
