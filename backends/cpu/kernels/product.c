/* The matrix product's inner kernel, and the packing that feeds it. */
#include "simd.h"

enum { STEPS = 4, CACHE_LINE = 64 }; /* of the depth, for each prefetch */

ALWAYS_INLINE void accumulate(int rows, vec sums[TILE_ROWS][2],
                              const float *const inputs[TILE_ROWS], int64_t step,
                              const float *weights)
{
    const vec left = vec_load(weights), right = vec_load(weights + LANES);
    UNROLL
    for (int row = 0; row < rows; row++) {
        const vec value = vec_set(inputs[row][step]);
        sums[row][0] = vec_accumulate(sums[row][0], value, left);
        sums[row][1] = vec_accumulate(sums[row][1], value, right);
    }
}

ALWAYS_INLINE void finish_tile(int rows, int columns, const panel_product *product,
                               int64_t first_row, vec sums[TILE_ROWS][2])
{
    const int64_t stride = product->output_stride;
    const float *addend = product->addend;
    float *output = product->output;
    const bool gelu = product->gelu;
    UNROLL
    for (int64_t half = 0; half < 2; half++) {
        const int64_t column = half * LANES, left = columns - column;
        if (left <= 0)
            break;
        const vec bias = product->bias ? vec_load_up_to(product->bias + column, left) : vec_set(0);
        UNROLL
        for (int row = 0; row < rows; row++) {
            const int64_t at = (first_row + row) * stride + column;
            vec value = sums[row][half] + bias;
            if (addend)
                value += vec_load_up_to(addend + at, left);
            vec_store_up_to(output + at, gelu ? vec_gelu(value) : value, left);
        }
    }
}

/* Out of line: a matrix has at most one narrow panel. */
static __attribute__((noinline)) void finish_narrow_tile(int rows, const panel_product *product,
                                                         int64_t first_row, const float *sums)
{
    for (int64_t row = 0; row < rows; row++) {
        const float *from = sums + row * PANEL_WIDTH;
        vec pair[TILE_ROWS][2] = {{vec_load(from), vec_load(from + LANES)}};
        finish_tile(1, product->columns, product, first_row + row, pair);
    }
}

/* `rows` is a constant wherever this is inlined, which keeps the sums in registers. */
ALWAYS_INLINE void multiply_tile(int rows, const panel_product *product, int64_t first_row,
                                 uintptr_t prefetch, uintptr_t prefetch_step)
{
    vec sums[TILE_ROWS][2];
    const float *inputs[TILE_ROWS];
    UNROLL
    for (int row = 0; row < rows; row++) {
        sums[row][0] = sums[row][1] = vec_set(0);
        inputs[row] = product->input + (first_row + row) * product->input_stride;
    }
    const float *weights = product->panel;
    const int64_t depth = product->depth;
    int64_t step = 0;
    for (; step + STEPS <= depth; step += STEPS, prefetch += prefetch_step) {
        /* An integer, since it may run past the weights. NOLINTNEXTLINE(performance-no-int-to-ptr)
         */
        __builtin_prefetch((const void *)prefetch, 0, 2);
        UNROLL
        for (int i = 0; i < STEPS; i++, weights += PANEL_WIDTH)
            accumulate(rows, sums, inputs, step + i, weights);
    }
    for (; step < depth; step++, weights += PANEL_WIDTH)
        accumulate(rows, sums, inputs, step, weights);

    if (product->columns == PANEL_WIDTH) {
        finish_tile(rows, PANEL_WIDTH, product, first_row, sums);
        return;
    }
    float spilled[TILE_ROWS * PANEL_WIDTH];
    UNROLL
    for (int64_t i = 0; i < 2 * (int64_t)rows; i++)
        vec_store(spilled + i * LANES, sums[i / 2][i % 2]);
    finish_narrow_tile(rows, product, first_row, spilled);
}

void KERNEL(multiply_panel)(const panel_product *product)
{
    /* Tiles of nearly equal height, since a short one cannot hide the multiply-add's latency. Each
     * fetches its share of the next panel, which spreads the memory traffic evenly. */
    const int32_t tiles = (product->rows + TILE_ROWS - 1) / TILE_ROWS;
    const int32_t short_rows = product->rows / tiles, tall_tiles = product->rows % tiles;
    const uintptr_t share = (sizeof(float) * STEPS * PANEL_WIDTH + tiles - 1) / tiles;
    const uintptr_t step = share < CACHE_LINE ? share : CACHE_LINE;
    uintptr_t prefetch = (uintptr_t)product->next_panel;
    for (int32_t tile = 0, row = 0; tile < tiles; tile++) {
        const int32_t rows = short_rows + (tile < tall_tiles);
        UNROLL
        for (int height = 1; height <= TILE_ROWS; height++)
            if (rows == height)
                multiply_tile(height, product, row, prefetch, step);
        row += rows;
        prefetch += step * (product->depth / STEPS);
    }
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
