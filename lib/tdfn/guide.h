/* A teacher for the generator, which sees the whole picture: it favours regions with much detail
 * that no fixation has covered yet. It serves only in training. */
#ifndef SACCADE_TDFN_GUIDE_H
#define SACCADE_TDFN_GUIDE_H

#include "tdfn/sensor.h"

/* Writes a weight for each position. `scratch` holds 2 * image_size * channels values. */
void guide_weigh(const tdfn_config *config, const uint8_t *picture, uint32_t *scratch,
                 float *weights);

/* Lowers the weights of the regions that overlap a fixation. */
void guide_inhibit(const tdfn_config *config, corner fixation, float *weights);

/* The weights as probabilities, with none for visited positions. */
void guide_probabilities(const tdfn_config *config, const gaze *gaze, const float *weights,
                         float *probabilities);

#endif
