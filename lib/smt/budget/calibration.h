/* Fitting the budget's rule to a model, and the file that holds the result. */
#ifndef SACCADE_SMT_BUDGET_CALIBRATION_H
#define SACCADE_SMT_BUDGET_CALIBRATION_H

#include "smt/budget/plan.h"
#include "smt/vit.h"

#include <saccade/result.h>

typedef struct calibration {
    budget_rule rule;
    double budget; /* that it was fitted at */
} calibration;

/* For people: how far the answers were from those with no budget, before and after. */
typedef struct fit_record {
    size_t photos;
    double usual_distance, fitted_distance;
} fit_record;

/* Refuses another model's file. */
saccade_status calibration_read(const char *path, const saccade_options *limits,
                                saccade_context *context, const vit *model, calibration *found);

/* Fails unless `path` is free or holds a calibration, in a folder that can be written. */
saccade_status calibration_check_target(const char *path);
saccade_status calibration_write(const char *path, saccade_context *context, const vit *model,
                                 const calibration *fitted, const fit_record *record);

/* Runs the model on `count` of the photos from `first` on; with no budget if `plan` is NULL. */
typedef saccade_status (*photo_run)(void *user, const budget_plan *plan, size_t first, size_t count,
                                    saccade_result *result);

/* Moves the rule from the usual one, at fitted->budget, on record->photos photos. */
saccade_status calibration_fit(const vit_config *config, photo_run run, void *user,
                               const saccade_options *options, calibration *fitted,
                               fit_record *record);

#endif
