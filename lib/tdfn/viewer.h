/* One worker's memory for inference, and the rules for where to look and when to stop. */
#ifndef SACCADE_TDFN_VIEWER_H
#define SACCADE_TDFN_VIEWER_H

#include "core/result.h"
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
    sensor_scratch scratch;
} viewer;

saccade_status viewer_create(saccade_context *context, const tdfn_network *network,
                             viewer **viewer);
void viewer_destroy(viewer *viewer);

/* Looks at the overviews of the first `count` gazes, whose answers start at `first` in `result`. */
void viewer_begin(viewer *viewer, const engine *lane, int32_t count, const viewing_rules *rules,
                  saccade_result *result, size_t first);

/* Looks at each active gaze's latest fixation, and records it. */
void viewer_fixate(viewer *viewer, saccade_result *result, size_t first);

/* Runs the hybrid encoder and, if `classify`, writes each active gaze's answer. */
void viewer_read(viewer *viewer, bool classify, saccade_result *result, size_t first);

/* A head's values for the active gazes, as the public interface gives them, into host memory. */
void viewer_download_head(viewer *viewer, int32_t head, float *values);

/* Whether a gaze has seen enough. Its answer is read only under a threshold. */
bool viewer_is_done(const viewing_rules *rules, const gaze *gaze, const saccade_result *result,
                    size_t image);

/* The next region for a gaze. `map` is the generator's, or scratch for the random policy. */
corner viewer_choose(const viewer *viewer, policy policy, gaze *gaze, float *map);

/* All of that for a tile of images, dropping each as it finishes. */
saccade_status viewer_classify(viewer *viewer, engine *lane, saccade_image *const *images,
                               int32_t count, const viewing_rules *rules, saccade_result *result,
                               size_t first);

#endif
