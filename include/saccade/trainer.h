/* Trains a model into a folder. One thread uses a trainer at a time.
 *
 * The folder receives config.json and model.safetensors, which are the model; training.safetensors,
 * which is all that `resume` needs; and metrics.jsonl, a line for each epoch. Each is replaced
 * whole or not at all. One seed gives the same weights for any thread count, interrupted or not. */
#ifndef SACCADE_TRAINER_H
#define SACCADE_TRAINER_H

#include "context.h"
#include "dataset.h"

typedef struct saccade_trainer saccade_trainer;

/* Reads the options in SACCADE_SCOPE_TRAIN and SACCADE_SCOPE_TDFN, and loads every sample, with
 * progress; the data set is not needed afterwards. A folder that already holds a model is refused
 * unless `resume` is 1. Resuming takes unset options from the checkpoint, and refuses other data or
 * a changed option. */
SACCADE_API saccade_status saccade_trainer_create(saccade_context *context,
                                                  const saccade_dataset *dataset,
                                                  const char *folder,
                                                  const saccade_options *options,
                                                  saccade_trainer **trainer);
SACCADE_API void saccade_trainer_destroy(saccade_trainer *trainer);

/* Trains to the end, saving after each epoch and at least once a minute. `options` carries only the
 * progress callback, which hears of each step and may read the trainer's metrics. Cancelling saves
 * too, and another run goes on from there. A loss that is not finite ends the run with
 * SACCADE_ERROR_NUMERIC and leaves the last checkpoint as it was. */
SACCADE_API saccade_status saccade_trainer_run(saccade_trainer *trainer,
                                               const saccade_options *options);

enum {
    SACCADE_METRIC_STEP = 0, /* updates made */
    SACCADE_METRIC_STEPS = 1,
    SACCADE_METRIC_EPOCH = 2, /* epochs finished */
    SACCADE_METRIC_EPOCHS = 3,
    SACCADE_METRIC_LOSS = 4,     /* the task loss, averaged over the latest epoch so far */
    SACCADE_METRIC_ACCURACY = 5, /* on the held-out slice, at 4 fixations, after the last epoch */
    SACCADE_METRIC_LEARNING_RATE = 6,
    SACCADE_METRIC_SECONDS = 7, /* spent training, earlier runs included */
    SACCADE_METRIC_SECONDS_LEFT = 8,
    SACCADE_METRIC_TRAINING_SAMPLES = 9,
    SACCADE_METRIC_VALIDATION_SAMPLES = 10
};

/* NaN for a metric that has no value yet, an unknown one, or a NULL trainer. */
SACCADE_API double saccade_trainer_metric(const saccade_trainer *trainer, int32_t metric);

/* The latest step's phase: "task", "joint" or "policy". */
SACCADE_API const char *saccade_trainer_phase(const saccade_trainer *trainer);

#endif
