#include "simd.h"

const cpu_kernels KERNEL(kernels) = {
    .name = ISA_NAME,
    .panel_width = PANEL_WIDTH,
    .multiply_panel = KERNEL(multiply_panel),
    .transpose = KERNEL(transpose),
    .pack_panel = KERNEL(pack_panel),
    .normalize = KERNEL(normalize),
    .softmax = KERNEL(softmax),
    .luminance = KERNEL(luminance),
    .convolve = KERNEL(convolve),
    .curvature_stage = KERNEL(curvature_stage),
};
