/* The curvature saliency filter chain. A chain holds the last image's stages, so one thread uses
 * it at a time. */
#ifndef SACCADE_SALIENCY_H
#define SACCADE_SALIENCY_H

#include "context.h"
#include "image.h"

typedef struct saccade_saliency saccade_saliency;

enum {
    SACCADE_STAGE_LUMINANCE = 0,
    SACCADE_STAGE_CONTRAST = 1, /* the ratio of Gaussians */
    SACCADE_STAGE_LAPLACE = 2,
    SACCADE_STAGE_COSINE = 3,
    SACCADE_STAGE_SINE = 4,
    SACCADE_STAGE_ECCENTRICITY = 5, /* sqrt(cosine^2 + sine^2) */
    SACCADE_STAGE_MAP = 6           /* |D| = |laplace^2 - eccentricity^2| */
};

/* Reads `sigma_center`, `sigma_surround`, `tau`, `bandwidth` and `order`. */
SACCADE_API saccade_status saccade_saliency_create(saccade_context *context,
                                                   const saccade_options *options,
                                                   saccade_saliency **chain);
SACCADE_API void saccade_saliency_destroy(saccade_saliency *chain);

/* Filters an image at its own size. The image is not needed afterwards. */
SACCADE_API saccade_status saccade_saliency_run(saccade_saliency *chain,
                                                const saccade_image *image);

/* Writes one stage of the last run, row by row. `count` is at least width * height. */
SACCADE_API saccade_status saccade_saliency_read(saccade_saliency *chain, int32_t stage,
                                                 float *values, size_t count);

#endif
