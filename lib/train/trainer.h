/* The trainer handle, for the files that implement it and for the learners. */
#ifndef SACCADE_TRAIN_TRAINER_H
#define SACCADE_TRAIN_TRAINER_H

#include "io/checkpoint/tensor_store.h"
#include "train/learner.h"
#include "train/optimizer.h"
#include "train/team.h"

#include <sys/types.h>

/* With the weights and moments, all that a run needs to go on: its random numbers follow from the
 * seed and the step. */
typedef struct run_state {
    int64_t step;
    double seconds;
    double loss_sum, loss_samples; /* of the latest epoch */
    json_t *history;               /* an object for each finished epoch */
} run_state;

/* The backward passes since the last update. */
typedef struct pending_update {
    int32_t passes;
    int64_t scheduled; /* samples of the data set's own batch, if that was among them */
    tally tally;
} pending_update;

struct saccade_trainer {
    engine engine;
    team team;
    char *folder;
    int lock;     /* the folder's descriptor, or -1 */
    pid_t locker; /* the process that holds the lock, or 0 */
    bool made_folder;
    /* Of the state last known to be in the folder, and of one that a failed save may have left. */
    uint64_t saved_digest, attempted_digest;
    saccade_options *settings;
    const tensor_store *saved_tensors; /* while a saved run is being opened */

    const learner *learner;
    /* The learner sets these, and owns them. */
    void *model;
    flat_parameters *parameters;
    char *const *labels;
    int32_t class_count, shard_count;
    size_t host_size; /* of the pictures and whatever else it keeps outside the backend */

    samples samples;
    optimizer optimizer;
    int64_t update_size, steps_per_epoch, steps;
    int64_t shuffled_epoch;
    run_state state;
    pending_update pending;
    bool is_reporting; /* to the progress callback of a run */
    bool is_spoilt;    /* by an update that changed only some of the weights */
    double missed;     /* photos that all the ranks have left out of this epoch, since it resumed */
    double learning_rate; /* of the latest update */
    double clock;         /* when `state.seconds` was last brought up to date */
};

static inline int64_t divide_up(int64_t count, int64_t step)
{
    return (count + step - 1) / step;
}

static inline int64_t latest_step(const saccade_trainer *trainer)
{
    return trainer->state.step > 0 ? trainer->state.step - 1 : 0;
}

enum { MOST_SHARDS = 16 };

static inline int32_t shards_for(int64_t tiles)
{
    return (int32_t)(tiles < MOST_SHARDS ? tiles : MOST_SHARDS);
}

/* step.c. Ranks call the last three together. Updates and measurements fail with
 * SACCADE_ERROR_NUMERIC where the model's output is not finite. */
double seconds_now(void);
saccade_status check_unspoilt(const saccade_trainer *trainer);
/* Also refuses a call from the progress callback, which would disturb the run. */
saccade_status check_can_learn(const saccade_trainer *trainer);
double scheduled_rate(const saccade_trainer *trainer, int64_t step);
saccade_status learn_next_batch(saccade_trainer *trainer);
/* `learned` is the status of this rank's backward pass. */
saccade_status make_update(saccade_trainer *trainer, saccade_status learned, double learning_rate);
/* Adds a line to the history, unless the latest epoch has one or is unfinished. */
saccade_status record_epoch(saccade_trainer *trainer);
/* The accuracy of no samples is NaN. */
saccade_status measure_accuracy(saccade_trainer *trainer, const uint32_t *indices, size_t count,
                                double *accuracy);

/* checkpoint.c. A saved run is all zeros until it is opened, and has no path if there is none. */
#define STATE_FILE "training.safetensors"
typedef struct saved_run {
    tensor_store store;
    json_fields note;
    uint64_t digest;               /* never 0 */
    const saccade_options *limits; /* borrowed */
} saved_run;

saccade_status saved_run_open(saved_run *saved, const char *folder, const saccade_options *limits);
void saved_run_close(saved_run *saved);

/* Once the samples and the optimiser exist. */
saccade_status resume_state(saccade_trainer *trainer, const saved_run *saved);

saccade_status save_checkpoint(saccade_trainer *trainer);
saccade_status write_json(const char *folder, const char *name, const json_t *value);

/* folder.c. Creates and locks the folder, and refuses one that holds a model, unless `resume`
 * allows it. */
saccade_status claim_folder(saccade_trainer *trainer, bool resume);
void release_folder(const saccade_trainer *trainer);
/* These refuse a model, and any run or model, that someone else has put in the folder. */
saccade_status check_model_is_from(const saved_run *saved, const char *folder);
saccade_status check_folder(saccade_trainer *trainer);
/* Of killed saves. */
saccade_status remove_leftovers(const saccade_trainer *trainer);

/* settings.c. Gives the trainer its learner and settings, with every default settled. */
saccade_status choose_settings(saccade_trainer *trainer, const saccade_options *given,
                               const saved_run *saved);
/* A new object; NULL when memory runs out. */
json_t *settings_to_json(const saccade_trainer *trainer);

/* Refuses an option in `scopes` that is set in `given` and differs from what `source` has kept. */
saccade_status check_unchanged(const saccade_options *given, const saccade_options *kept,
                               uint32_t scopes, const char *source);

#endif
