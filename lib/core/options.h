/* How the library reads options. `options` may be NULL throughout. */
#ifndef SACCADE_CORE_OPTIONS_H
#define SACCADE_CORE_OPTIONS_H

#include <saccade/options.h>

#include <stdbool.h>

typedef enum option_id {
    OPTION_BACKEND,
    OPTION_THREADS,
    OPTION_PRECISION,
    OPTION_ISA,
    OPTION_DEVICE,
    OPTION_MAX_BATCH,
    OPTION_MAX_PIXELS,
    OPTION_SIGMA_CENTER,
    OPTION_SIGMA_SURROUND,
    OPTION_TAU,
    OPTION_BANDWIDTH,
    OPTION_ORDER,
    OPTION_PATCH_SIZE,
    OPTION_PATCHES,
    OPTION_SELECTION,
    OPTION_SEED,
    OPTION_SPLIT,
    OPTION_FIXATIONS,
    OPTION_THRESHOLD,
    OPTION_MAX_FIXATIONS,
    OPTION_POLICY,
    OPTION_IMAGE_SIZE,
    OPTION_CHANNELS,
    OPTION_DOWNSCALE,
    OPTION_OVERVIEW_PATCH,
    OPTION_REGION_SIZE,
    OPTION_REGION_PATCH,
    OPTION_FIXATION_STRIDE,
    OPTION_CHANNEL_REGION,
    OPTION_WIDTH,
    OPTION_DEPTH,
    OPTION_HEADS,
    OPTION_MLP_WIDTH,
    OPTION_CLASSES,
    OPTION_ARCH,
    OPTION_START,
    OPTION_RESUME,
    OPTION_RECIPE,
    OPTION_EPOCHS,
    OPTION_BATCH_SIZE,
    OPTION_ACCUMULATE,
    OPTION_OPTIMIZER,
    OPTION_LEARNING_RATE,
    OPTION_WARMUP,
    OPTION_WEIGHT_DECAY,
    OPTION_CLIP,
    OPTION_DROPOUT,
    OPTION_ALPHA,
    OPTION_AUGMENT,
    OPTION_TRAIN_FIXATIONS,
    OPTION_VALIDATION,
    OPTION_STEPS,
    OPTION_SIZE,
    OPTION_POSITIONS,
    OPTION_HEAD,
    OPTION_TRAIN_BLOCKS,
    OPTION_HEAD_BOOST,
    OPTION_MIN_PATCHES,
    OPTION_FLIP,
    OPTION_CROP,
    OPTION_SMOOTHING,
    OPTION_DISTILL,
    OPTION_TEACHER,
    OPTION_MICRO_BATCH,
    OPTION_RECOMPUTE,
    OPTION_BUDGET,
    OPTION_CALIBRATION,
    OPTION_MAX_HEADER_BYTES,
    OPTION_MAX_HEADER_VALUES,
    OPTION_MAX_NESTING,
    OPTION_MAX_PARAMETERS,
    OPTION_MAX_INPUT_SIDE,
    OPTION_MAX_INPUT_PATCHES,
    OPTION_COUNT
} option_id;

bool option_is_set(const saccade_options *options, option_id id);
int64_t option_int(const saccade_options *options, option_id id);
double option_float(const saccade_options *options, option_id id);
const char *option_string(const saccade_options *options, option_id id);

void *option_stream(const saccade_options *options);

typedef struct team_settings {
    saccade_all_reduce all_reduce;
    void *user;
    int32_t rank, ranks;
} team_settings;

team_settings option_team(const saccade_options *options);

/* The position of a string option's value among its choices. */
int option_choice(const saccade_options *options, option_id id);

/* Sets in `to` an option, or each within `scopes`, that is set in `from`. */
saccade_status option_copy(saccade_options *to, const saccade_options *from, option_id id);
saccade_status options_copy(saccade_options *to, const saccade_options *from, uint32_t scopes);

/* SACCADE_ERROR_LIMIT if there are more `things` than the option allows. `path` may be NULL. */
saccade_status check_limit(const saccade_options *options, option_id id, const char *path,
                           int64_t amount, const char *things);

/* Tells the callback, if there is one. SACCADE_ERROR_CANCELLED if it asks to stop. */
saccade_status report_progress(const saccade_options *options, int64_t done, int64_t total);

#endif
