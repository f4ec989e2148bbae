/* Every option. The command's flags and Python's keywords come from this table. */
#include "core/options.h"

#define NUMBER(kind, label, scope, value, low, high, text)                                         \
    {                                                                                              \
        .size = sizeof(saccade_option_info), .type = SACCADE_OPTION_##kind, .scopes = (scope),     \
        .name = (label), .help = (text), .default_number = (value), .minimum = (low),              \
        .maximum = (high)                                                                          \
    }
#define STRING(label, scope, value, allowed, text)                                                 \
    {                                                                                              \
        .size = sizeof(saccade_option_info), .type = SACCADE_OPTION_STRING, .scopes = (scope),     \
        .name = (label), .help = (text), .choices = (allowed), .default_text = (value)             \
    }

enum { SCOPE_SELECTION = SACCADE_SCOPE_SELECTOR | SACCADE_SCOPE_CLASSIFY };

static const saccade_option_info table[OPTION_COUNT] = {
    [OPTION_BACKEND] = STRING("backend", SACCADE_SCOPE_CONTEXT, "cpu", NULL,
                              "cpu, or a backend module's name or path"),
    [OPTION_THREADS] = NUMBER(INT, "threads", SACCADE_SCOPE_CONTEXT, 0, 0, 1024,
                              "threads to use; 0 is one for each CPU in the affinity mask"),
    [OPTION_PRECISION] = STRING("precision", SACCADE_SCOPE_CONTEXT, "f32", "f32",
                                "arithmetic of the matrix products"),
    [OPTION_ISA] = STRING("isa", SACCADE_SCOPE_CONTEXT, "auto", "auto|portable|avx2",
                          "the widest instruction set that the CPU kernels may use"),
    [OPTION_MAX_PIXELS] = NUMBER(INT, "max_pixels", SACCADE_SCOPE_IMAGE, 268435456, 1, INT32_MAX,
                                 "refuse to decode an image with more pixels"),
    [OPTION_SIGMA_CENTER] = NUMBER(FLOAT, "sigma_center", SACCADE_SCOPE_SALIENCY, 1, 0, 1000,
                                   "deviation of the centre Gaussian, in pixels"),
    [OPTION_SIGMA_SURROUND] = NUMBER(FLOAT, "sigma_surround", SACCADE_SCOPE_SALIENCY, 8, 0, 1000,
                                     "deviation of the surround Gaussian, in pixels"),
    [OPTION_TAU] = NUMBER(FLOAT, "tau", SACCADE_SCOPE_SALIENCY, 0.3, 1e-6, 1000,
                          "added to the surround; smaller makes shadows count for more"),
    [OPTION_BANDWIDTH] = NUMBER(FLOAT, "bandwidth", SACCADE_SCOPE_SALIENCY, 0.3, 0.001, 1000,
                                "width of the curvature filter, in cycles per pixel"),
    [OPTION_ORDER] = NUMBER(INT, "order", SACCADE_SCOPE_SALIENCY, 2, 2, 64,
                            "angular order of the curvature filter; even"),
    [OPTION_PATCH_SIZE] =
        NUMBER(INT, "patch_size", SACCADE_SCOPE_SELECTOR, 16, 1, 4096, "a patch's side, in pixels"),
    [OPTION_PATCHES] = NUMBER(INT, "patches", SACCADE_SCOPE_CLASSIFY, 0, 1, INT32_MAX,
                              "patches to look at; unset, as many as the model was trained with"),
    [OPTION_SELECTION] = STRING("selection", SCOPE_SELECTION, "saliency",
                                "saliency|random|center|grid", "how patches are chosen"),
    [OPTION_SEED] =
        NUMBER(INT, "seed", SCOPE_SELECTION, 0, 0, 9007199254740991.0, "seed of random selection"),
    [OPTION_SPLIT] = STRING("split", SACCADE_SCOPE_DATASET, "test", "test|train",
                            "which pair of a folder's IDX files to read"),
};

const saccade_option_info *saccade_option_at(size_t index)
{
    return index < OPTION_COUNT ? &table[index] : NULL;
}
