/* Trains a model into a folder. One thread uses a trainer at a time.
 *
 * The folder receives config.json, model.safetensors and any preprocessor_config.json, which are
 * the model; training.safetensors, which is all that `resume` needs; and metrics.jsonl, a line for
 * each epoch. Each is replaced whole or not at all. One seed gives the same weights for any thread
 * count, interrupted or not.
 *
 * With saccade_options_set_all_reduce, several trainers share each batch. They all call create,
 * run, update and save, in the same order, and those fail or are cancelled on all of them together.
 * Only rank 0 writes to the folder. */
#ifndef SACCADE_TRAINER_H
#define SACCADE_TRAINER_H

#include "context.h"
#include "dataset.h"

typedef struct saccade_trainer saccade_trainer;

/* Reads the options in SACCADE_SCOPE_TRAIN and _CHECKPOINT, and those of the kind of model:
 * SACCADE_SCOPE_TDFN, or SACCADE_SCOPE_SMT and _SALIENCY. Reports progress while it loads. The data
 * set is not needed afterwards, though an SMT reads the photos' files as it goes. A folder that
 * already holds a model is refused unless `resume` is 1. Resuming takes unset options from the
 * checkpoint, and refuses other data or a changed option. */
SACCADE_API saccade_status saccade_trainer_create(saccade_context *context,
                                                  const saccade_dataset *dataset,
                                                  const char *folder,
                                                  const saccade_options *options,
                                                  saccade_trainer **trainer);
SACCADE_API void saccade_trainer_destroy(saccade_trainer *trainer);

/* The bytes that such a trainer would take, on the backend and besides that on the host. Writes
 * nothing, loads no SMT's weights and calls no other rank. */
SACCADE_API saccade_status saccade_trainer_plan(saccade_context *context,
                                                const saccade_dataset *dataset, const char *folder,
                                                const saccade_options *options,
                                                size_t *backend_bytes, size_t *host_bytes);

/* Trains to the end, saving after each epoch and each minute, or more rarely if that is slow.
 * `options` carries only the progress callback, which hears of each step and may read the trainer's
 * metrics. Cancelling saves too, and another run goes on from there. A loss that is not finite ends
 * the run with SACCADE_ERROR_NUMERIC and leaves the last checkpoint as it was. */
SACCADE_API saccade_status saccade_trainer_run(saccade_trainer *trainer,
                                               const saccade_options *options);

/* A step of the caller's own loop is one or more backward passes, then an update. Each pass adds
 * the gradient of its batch's mean loss, which `loss` receives unless it is NULL. With no images
 * (NULL, NULL and 0) the batch is the data set's next. A pass that fails midway empties the
 * gradient. */
SACCADE_API saccade_status saccade_trainer_backward(saccade_trainer *trainer,
                                                    saccade_image *const *images,
                                                    const int32_t *classes, size_t count,
                                                    double *loss);

/* This rank's gradient so far, which the caller may change until the update. It lies in memory of
 * the SACCADE_DEVICE_ kind that `device` receives, unless that is NULL. */
SACCADE_API saccade_status saccade_trainer_gradient(saccade_trainer *trainer, float **values,
                                                    int64_t *count, int32_t *device);

/* The name of a tensor that learns, and its place in the gradient. NULL past the last. `offset` and
 * `count` may be NULL. */
SACCADE_API const char *saccade_trainer_parameter(const saccade_trainer *trainer, size_t index,
                                                  int64_t *offset, int64_t *count);

/* Sums the gradient over the ranks, clips it and changes the weights. A negative rate stands for
 * the schedule's, and every rank must give the same. At the end of an epoch it measures the
 * accuracy. If memory or the backend fails while the weights change, the trainer refuses to learn
 * or save from then on: destroy it, and resume the run. */
SACCADE_API saccade_status saccade_trainer_update(saccade_trainer *trainer, double learning_rate);

/* Saves the run as it was after the latest update. */
SACCADE_API saccade_status saccade_trainer_save(saccade_trainer *trainer);

enum {
    SACCADE_METRIC_STEP = 0, /* updates made */
    SACCADE_METRIC_STEPS = 1,
    SACCADE_METRIC_EPOCH = 2, /* epochs finished */
    SACCADE_METRIC_EPOCHS = 3,
    SACCADE_METRIC_LOSS = 4,     /* the task loss, averaged over the latest epoch so far */
    SACCADE_METRIC_ACCURACY = 5, /* held out, after the last epoch; a TDFN's at 4 fixations */
    SACCADE_METRIC_LEARNING_RATE = 6,
    SACCADE_METRIC_SECONDS = 7, /* spent training, earlier runs included */
    SACCADE_METRIC_SECONDS_LEFT = 8,
    SACCADE_METRIC_TRAINING_SAMPLES = 9,
    SACCADE_METRIC_VALIDATION_SAMPLES = 10,
    SACCADE_METRIC_UNREADABLE = 11, /* photos that this trainer has had to leave out */
    SACCADE_METRIC_PATCHES = 12     /* that an SMT looks at, at most; NaN for a TDFN */
};

/* NaN for a metric that has no value yet, an unknown one, or a NULL trainer. */
SACCADE_API double saccade_trainer_metric(const saccade_trainer *trainer, int32_t metric);

/* The latest step's phase: "task", "joint" or "policy". An SMT has only the first. */
SACCADE_API const char *saccade_trainer_phase(const saccade_trainer *trainer);

/* The trainer owns these. Each is NULL past the last: a class's label, and the message, with the
 * file's name, for each photo that could not be read. */
SACCADE_API const char *saccade_trainer_label(const saccade_trainer *trainer, int32_t class_index);
SACCADE_API const char *saccade_trainer_unreadable(const saccade_trainer *trainer, size_t index);

#endif
