/* What the trainer needs from a kind of model. */
#ifndef SACCADE_TRAIN_LEARNER_H
#define SACCADE_TRAIN_LEARNER_H

#include "io/checkpoint/json_fields.h"
#include "train/samples.h"

#include <saccade/trainer.h>

/* The purposes of random_for. A run's random numbers follow from its seed and its place alone. */
enum { FOR_SHUFFLING = 1, FOR_LESSONS, FOR_SAMPLES, FOR_DROPOUT, FOR_SELECTION };

/* A stretch of steps with one learning-rate schedule, over some of the parameters. */
typedef struct stage {
    const char *name;
    int64_t first_step, end_step;
    size_t first_entry, end_entry;
    size_t head_entries; /* the last of those, which `head_boost` applies to */
} stage;

/* Samples that `ranks` trainers share out. Every rank sees the whole batch. */
typedef struct batch {
    samples *samples;
    const uint32_t *indices;
    int64_t count;
    uint64_t place; /* of its first sample among all that the run takes */
    float scale;    /* of each sample's gradient */
    int32_t rank, ranks;
    const struct batch *next; /* what is likely to follow, for a loader to read ahead; or NULL */
} batch;

typedef struct share {
    int64_t first, end;
} share;

/* This rank's part of the batch's `units`, which are samples or tiles of them. */
static inline share share_of(const batch *batch, int64_t units)
{
    return (share){units * batch->rank / batch->ranks, units * (batch->rank + 1) / batch->ranks};
}

/* Sums over the samples that could be read. */
typedef struct tally {
    double samples, loss, right;
} tally;

typedef struct learner {
    /* Sets the trainer's model, with its table of parameters, labels, shard count and host size.
     * The config is a saved run's or, where that is NULL, comes from the start model or the
     * options. */
    saccade_status (*describe)(saccade_trainer *trainer, const saccade_options *options,
                               const json_fields *saved_config);
    /* The backend memory that the model will take beyond its parameters and optimiser. */
    size_t (*workspace_size)(saccade_trainer *trainer);
    /* Gives the samples their fingerprint and the parameters their memory and, unless a saved run
     * is about to, their first values. */
    saccade_status (*load)(saccade_trainer *trainer, const saccade_options *options, bool resumes);
    /* Also after a failure of any of those. */
    void (*destroy)(saccade_trainer *trainer);

    stage (*stage_at)(const saccade_trainer *trainer, int64_t step);
    /* Adds the gradient of this rank's share to the optimiser's shards or, if it has none, to its
     * gradients. Tallies samples and loss. */
    saccade_status (*learn)(saccade_trainer *trainer, const batch *batch, tally *tally);
    /* Classifies this rank's share, and tallies samples and right answers. Fails with
     * SACCADE_ERROR_NUMERIC where the model's output is not finite. */
    saccade_status (*judge)(saccade_trainer *trainer, const batch *batch, tally *tally);

    /* A new object, which `describe` reads back; NULL when memory runs out. */
    json_t *(*config)(const saccade_trainer *trainer);
    /* Writes the files that open as a model. */
    saccade_status (*save_model)(saccade_trainer *trainer, const json_t *config);
} learner;

extern const learner tdfn_learner, smt_learner;

#endif
