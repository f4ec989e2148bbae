/* What a TDFN is shown of one picture, and where it has looked. All of it is on the host. */
#ifndef SACCADE_TDFN_SENSOR_H
#define SACCADE_TDFN_SENSOR_H

#include "core/buffer.h"
#include "core/random.h"
#include "tdfn/config.h"

#include <saccade/image.h>

enum { MOST_FIXATIONS = 64 };

/* A region's top left pixel. */
typedef struct corner {
    int32_t x, y;
} corner;

/* Pixels are packed, with the model's channels. */
typedef struct gaze {
    uint8_t *picture, *overview;
    bool blank_overview;
    int32_t count;
    corner fixations[MOST_FIXATIONS];
    int32_t pairs[1 + MOST_FIXATIONS]; /* where its work memory lies among the eye's pairs */
    random_source random;
} gaze;

/* Starts as all zeros. */
typedef struct sensor_scratch {
    host_buffer resizing, rgb;
} sensor_scratch;
void sensor_scratch_release(sensor_scratch *scratch);

/* Resizes an image to a square of `side`, whose rows start `row_stride` bytes apart. */
saccade_status sense_square(const saccade_image *image, int32_t side, int32_t channels,
                            sensor_scratch *scratch, uint8_t *pixels, size_t row_stride);

/* Fills the picture and its overview. */
saccade_status sense_picture(const tdfn_config *config, const saccade_image *image,
                             sensor_scratch *scratch, gaze *gaze);

/* The same, except that an image of the overview's size fills only that. */
saccade_status sense_overview(const tdfn_config *config, const saccade_image *image,
                              sensor_scratch *scratch, gaze *gaze);

/* Fills one region of the picture. */
saccade_status sense_region(const tdfn_config *config, const saccade_image *image, corner corner,
                            sensor_scratch *scratch, gaze *gaze);

/* Averages the picture down to the overview. */
void average_overview(const tdfn_config *config, gaze *gaze);

/* A new image of packed pixels with the model's channels. */
saccade_status picture_to_image(const tdfn_config *config, const uint8_t *picture,
                                saccade_image **image);

/* The region that a caller's fixation names, which must lie inside the picture. */
saccade_status corner_of_fixation(const tdfn_config *config, int32_t x, int32_t y, corner *corner);

/* Between positions of the generator's grid and regions. A region off the grid has the nearest. */
corner corner_of_position(const tdfn_config *config, int32_t position);
int32_t position_of_corner(const tdfn_config *config, corner corner);

/* A region's row among the channel encodings. */
int32_t encoding_of_corner(const tdfn_config *config, corner corner);

/* Sets each visited position's value, unless there may be no other left. */
void mark_visited(const tdfn_config *config, const gaze *gaze, float value, float *positions);

/* An index drawn in proportion to `weights`. */
int32_t draw_index(const float *weights, int32_t count, random_source *random);

/* An unvisited position, uniformly. `scratch` has room for every position. */
int32_t draw_unvisited(const tdfn_config *config, gaze *gaze, float *scratch);

#endif
