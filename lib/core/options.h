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
    OPTION_COUNT
} option_id;

bool option_is_set(const saccade_options *options, option_id id);
int64_t option_int(const saccade_options *options, option_id id);
double option_float(const saccade_options *options, option_id id);
const char *option_string(const saccade_options *options, option_id id);

/* The position of a string option's value among its choices. */
int option_choice(const saccade_options *options, option_id id);

/* Tells the callback, if there is one. SACCADE_ERROR_CANCELLED if it asks to stop. */
saccade_status report_progress(const saccade_options *options, int64_t done, int64_t total);

#endif
