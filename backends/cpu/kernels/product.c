/* The matrix product's inner kernel, and the packing that feeds it. */
#include "simd.h"

enum { STEPS = 4, CACHE_LINE = 64 }; /* of the depth, for each prefetch */

/* One panel's part of a product. */
typedef struct panel_job {
    const panel_product *product;
    const float *panel;
    int64_t column;
    vec bias[2];
    uintptr_t prefetch, prefetch_step; /* integers, since they may run past the weights */
} panel_job;

ALWAYS_INLINE void accumulate(int rows, vec sums[TILE_ROWS][2],
                              const float *const inputs[TILE_ROWS], int64_t at,
                              const float *weights)
{
    const vec left = vec_load(weights), right = vec_load(weights + LANES);
    UNROLL
    for (int row = 0; row < rows; row++) {
        const vec value = vec_set(inputs[row][at]);
        sums[row][0] = vec_accumulate(sums[row][0], value, left);
        sums[row][1] = vec_accumulate(sums[row][1], value, right);
    }
}

/* Out of line: a matrix has at most one narrow panel. */
static __attribute__((noinline)) void store_narrow_tile(int rows, const panel_job *job,
                                                        int64_t corner, const float *sums)
{
    const panel_product *product = job->product;
    const int64_t columns = product->columns - job->column;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column += LANES) {
            const int64_t at = corner + row * product->output_stride + column;
            vec value = vec_load(sums + row * PANEL_WIDTH + column);
            if (product->addend)
                value += vec_load_up_to(product->addend + at, columns - column);
            vec_store_up_to(product->output + at, value, columns - column);
        }
    }
}

ALWAYS_INLINE void store_tile(int rows, const panel_job *job, int64_t first_row,
                              vec sums[TILE_ROWS][2])
{
    const panel_product *product = job->product;
    const int64_t stride = product->output_stride, corner = first_row * stride + job->column;
    if (__builtin_expect(product->columns - job->column < PANEL_WIDTH, 0)) {
        float spilled[TILE_ROWS * PANEL_WIDTH];
        UNROLL
        for (int64_t i = 0; i < 2 * (int64_t)rows; i++)
            vec_store(spilled + i * LANES, sums[i / 2][i % 2]);
        store_narrow_tile(rows, job, corner, spilled);
        return;
    }
    const float *addend = product->addend;
    float *output = product->output + corner;
    if (addend) {
        UNROLL
        for (int64_t i = 0; i < 2 * (int64_t)rows; i++)
            sums[i / 2][i % 2] += vec_load(addend + corner + i / 2 * stride + i % 2 * LANES);
    }
    UNROLL
    for (int64_t i = 0; i < 2 * (int64_t)rows; i++)
        vec_store(output + i / 2 * stride + i % 2 * LANES, sums[i / 2][i % 2]);
}

/* `rows` and `transposed` are constants wherever this is inlined, which keeps the sums in
 * registers. */
ALWAYS_INLINE void multiply_tile(int rows, bool transposed, panel_job *job, int64_t first_row)
{
    const panel_product *product = job->product;
    const int64_t row_step = transposed ? 1 : product->input_stride;
    const int64_t depth_step = transposed ? product->input_stride : 1;
    vec sums[TILE_ROWS][2];
    const float *inputs[TILE_ROWS];
    UNROLL
    for (int row = 0; row < rows; row++) {
        sums[row][0] = job->bias[0];
        sums[row][1] = job->bias[1];
        inputs[row] = product->input + (first_row + row) * row_step;
        if (transposed) /* a weight gradient, which has been out of the cache since the last pass */
            __builtin_prefetch(product->output + (first_row + row) * product->output_stride);
    }
    const float *weights = job->panel;
    const int64_t depth = product->depth;
    int64_t step = 0;
    for (; !transposed && step + STEPS <= depth; step += STEPS) {
        __builtin_prefetch((const void *)job->prefetch, 0, 2); // NOLINT(performance-no-int-to-ptr)
        job->prefetch += job->prefetch_step;
        UNROLL
        for (int i = 0; i < STEPS; i++, weights += PANEL_WIDTH)
            accumulate(rows, sums, inputs, step + i, weights);
    }
    for (; step < depth; step++, weights += PANEL_WIDTH)
        accumulate(rows, sums, inputs, step * depth_step, weights);
    store_tile(rows, job, first_row, sums);
}

/* Tiles of nearly equal height, since a short one cannot hide the multiply-add's latency. */
typedef struct tiling {
    int32_t tiles, short_rows, tall_tiles;
} tiling;

ALWAYS_INLINE void multiply_panel(bool transposed, panel_job *job, tiling tiling)
{
    int64_t row = 0;
    UNROLL
    for (int height = TILE_ROWS; height > 0; height--) {
        const int32_t tall = height == tiling.short_rows + 1 ? tiling.tall_tiles : 0;
        const int32_t count = height == tiling.short_rows ? tiling.tiles - tiling.tall_tiles : tall;
        for (int32_t tile = 0; tile < count; tile++, row += height)
            multiply_tile(height, transposed, job, row);
    }
}

void KERNEL(multiply_panels)(const panel_product *product)
{
    const int32_t tiles = (product->rows + TILE_ROWS - 1) / TILE_ROWS;
    const tiling tiling = {tiles, product->rows / tiles, product->rows % tiles};
    /* Each tile fetches its share of the next panel, which spreads the memory traffic evenly. */
    const uint32_t share = ((uint32_t)sizeof(float) * STEPS * PANEL_WIDTH + tiles - 1) / tiles;
    panel_job job = {.product = product,
                     .panel = product->panels,
                     .prefetch_step = share < CACHE_LINE ? share : CACHE_LINE};
    for (;; job.column += PANEL_WIDTH, job.panel += product->panel_step) {
        const int64_t left = product->columns - job.column;
        const bool last = left <= PANEL_WIDTH;
        const float *after = product->next_panel ? product->next_panel : job.panel;
        job.prefetch = (uintptr_t)(last ? after : job.panel + product->panel_step);
        UNROLL
        for (int64_t half = 0; half < 2; half++)
            job.bias[half] =
                product->bias && left > half * LANES
                    ? vec_load_up_to(product->bias + job.column + half * LANES, left - half * LANES)
                    : vec_set(0);
        if (product->transposed)
            multiply_panel(true, &job, tiling);
        else
            multiply_panel(false, &job, tiling);
        if (last)
            break;
    }
    if (product->activation != SACCADE_ACTIVATION_NONE || product->gate)
        KERNEL(activate)(product);
}

void KERNEL(transpose)(int32_t rows, int32_t columns, const float *input, int64_t input_stride,
                       float *output, int64_t output_stride)
{
    for (int64_t column = 0; column < columns; column += LANES) {
        for (int64_t row = 0; row < rows; row += LANES) {
            vec square[LANES];
            UNROLL
            for (int i = 0; i < LANES; i++)
                square[i] = row + i < rows
                                ? vec_load_up_to(input + (row + i) * input_stride + column,
                                                 columns - column)
                                : vec_set(0);
            vec_transpose(square);
            UNROLL
            for (int i = 0; i < LANES; i++)
                if (column + i < columns)
                    vec_store_up_to(output + (column + i) * output_stride + row, square[i],
                                    rows - row);
        }
    }
}

void KERNEL(pack_panel)(int32_t rows, int32_t columns, const float *input, int64_t stride,
                        float *panel)
{
    for (int64_t row = 0; row < rows; row++, panel += PANEL_WIDTH) {
        const float *from = input + row * stride;
        vec_store(panel, vec_load_up_to(from, columns));
        vec_store(panel + LANES,
                  columns > LANES ? vec_load_up_to(from + LANES, columns - LANES) : vec_set(0));
    }
}
