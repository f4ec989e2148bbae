/* One worker's memory for inference, and the rules for where to look and when to stop. */
#ifndef SACCADE_TDFN_VIEWER_H
#define SACCADE_TDFN_VIEWER_H

#include "core/result.h"
#include "io/image/intake.h"
#include "tdfn/eye.h"

/* In the order of the `policy` option's choices. */
typedef enum policy { POLICY_LEARNED, POLICY_SAMPLED, POLICY_RANDOM } policy;

typedef struct viewing_rules {
    policy policy;
    uint64_t seed;
    int32_t most_fixations;
    bool stops_when_sure;
    float threshold;
} viewing_rules;

saccade_status viewing_rules_from(const saccade_options *options, viewing_rules *rules);

typedef struct viewer {
    engine engine; /* owns the workspace; the work itself runs on a lane */
    eye eye;
    glance overview, region;
    readout readout;
    float *probabilities;
    /* The sum of the generator's maps, and its first value on the host. A choice hides NaN. */
    float *map_sums, map_sum;
    uint8_t *region_pixels; /* of one region that the caller brings */
    /* Each picture's latest answer, and whether each gaze's reached the threshold. */
    struct {
        float *logits, *probabilities, *embeddings;
        int32_t *sure;
    } answers;

    intake intake;
    host_buffer staging;      /* for each picture, what goes up or comes down */
    sensor_scratch scratch[]; /* one for each worker */
} viewer;

saccade_status viewer_create(saccade_context *context, const tdfn_network *network,
                             viewer **viewer);
void viewer_destroy(viewer *viewer);

saccade_status viewer_finish(viewer *viewer, engine *lane, saccade_status status, size_t first);

/* Each resizes one image into the viewer. The second fills the first picture and its overview or,
 * if the image `may_be_overview` and has that size, only the overview. */
saccade_status viewer_sense_region(viewer *viewer, engine *lane, const saccade_image *image);
saccade_status viewer_sense_one(viewer *viewer, engine *lane, const saccade_image *image,
                                bool may_be_overview);

/* Looks at the overviews of the eye's gazes, whose answers start at `first` in `result`. */
void viewer_begin(viewer *viewer, const viewing_rules *rules, saccade_result *result, size_t first);

/* Looks at each gaze's next corner, and counts the fixation. `regions` is as for see_region. */
void viewer_fixate(viewer *viewer, const uint8_t *regions, saccade_result *result, size_t first);

/* Runs the hybrid encoder and, if `classify`, keeps each gaze's answer. */
void viewer_read(viewer *viewer, bool classify, saccade_result *result, size_t first);

/* Those of the first `count` pictures, into the result. */
void viewer_download_answers(const viewer *viewer, int32_t count, saccade_result *result,
                             size_t first);

/* A head's values for the gazes, as the public interface gives them, into host memory. */
void viewer_download_head(viewer *viewer, int32_t head, float *values);

/* Gives each gaze its next corner. */
void viewer_choose(viewer *viewer, policy policy, saccade_result *result, size_t first);

/* viewer_finish after choices, which fails if any since the beginning came from NaN. */
saccade_status viewer_finish_choices(viewer *viewer, engine *lane, saccade_status status,
                                     size_t first);

/* Writes a region's centre among an image's fixations. */
void record_fixation(const tdfn_config *config, corner corner, saccade_result *result, size_t image,
                     int32_t index);

/* All of that for a tile of images. Before the end, only a threshold reads anything back: which
 * gazes to drop. */
saccade_status viewer_classify(viewer *viewer, engine *lane, saccade_image *const *images,
                               int32_t count, const viewing_rules *rules, saccade_result *result,
                               size_t first);

#endif
