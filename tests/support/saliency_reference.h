/* The filter chain in double precision, straight from its definition: convolutions, and a plain
 * Fourier transform of the picture beside its mirror images. It shares no code with the library. */
#ifndef SACCADE_TESTS_SALIENCY_REFERENCE_H
#define SACCADE_TESTS_SALIENCY_REFERENCE_H

#include <saccade/backend.h>
#include <saccade/saliency.h>

typedef struct reference_stages {
    double *stage[SACCADE_STAGE_MAP + 1]; /* in test_memory */
} reference_stages;

reference_stages reference_saliency(const uint8_t *rgb, int width, int height,
                                    const saccade_filter_settings *settings);

/* The same with the contrast's Gaussians cut off at `reach` deviations. */
reference_stages reference_saliency_cut(const uint8_t *rgb, int width, int height,
                                        const saccade_filter_settings *settings, double reach);

/* A mirrored Gaussian blur, or its first or second derivative along each axis. */
double *reference_blur(const double *plane, int width, int height, double sigma, int along_x,
                       int along_y);

#endif
