/* The SIMD kernels. This folder is compiled once for each instruction set. */
#ifndef SACCADE_CPU_KERNELS_H
#define SACCADE_CPU_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

/* output = gelu?(input * panel + bias + addend). An output's sum runs in the same order whatever
 * the row count, so results do not depend on batches or threads. */
typedef struct panel_product {
    int32_t rows, columns, depth; /* columns is at most the panel's width */
    bool gelu;
    const float *input;
    const float *panel;      /* depth x panel_width */
    const float *next_panel; /* fetched into the cache meanwhile */
    const float *bias;       /* or NULL */
    const float *addend;     /* or NULL; laid out like the output */
    float *output;
    int64_t input_stride, output_stride;
} panel_product;

/* Half of a symmetric filter, or of an odd one, from its centre outwards. */
typedef struct filter_taps {
    int32_t radius;
    bool odd;
    float *values;
} filter_taps;

typedef void multiply_panel_kernel(const panel_product *product);
/* output[column][row] = input[row][column] */
typedef void transpose_kernel(int32_t rows, int32_t columns, const float *input,
                              int64_t input_stride, float *output, int64_t output_stride);
/* Copies up to a panel's width of columns, and pads with zeros. */
typedef void pack_panel_kernel(int32_t rows, int32_t columns, const float *input, int64_t stride,
                               float *panel);
typedef void normalize_kernel(int32_t count, const float *input, const float *scale,
                              const float *bias, float epsilon, float *output);
/* softmax(input * scale + bias), where bias may be NULL */
typedef void softmax_kernel(int32_t count, const float *input, float scale, const float *bias,
                            float *output);
typedef void luminance_kernel(int64_t count, const uint8_t *rgb, float *output);
/* output[x] = the sum of taps[i] * lines[i][x], for i from -radius to radius */
typedef void convolve_kernel(int64_t count, const float *const *lines, const filter_taps *taps,
                             float *output);
typedef void curvature_stage_kernel(int64_t count, const float *laplace, const float *cosine,
                                    const float *sine, int32_t stage, float *output);

typedef struct cpu_kernels {
    const char *name;
    int32_t panel_width;
    multiply_panel_kernel *multiply_panel;
    transpose_kernel *transpose;
    pack_panel_kernel *pack_panel;
    normalize_kernel *normalize;
    softmax_kernel *softmax;
    luminance_kernel *luminance;
    convolve_kernel *convolve;
    curvature_stage_kernel *curvature_stage;
} cpu_kernels;

extern const cpu_kernels kernels_portable, kernels_avx2;

#endif
