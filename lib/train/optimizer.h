/* AdamW and Muon over flat parameters, with gradient clipping and the learning-rate schedule. */
#ifndef SACCADE_TRAIN_OPTIMIZER_H
#define SACCADE_TRAIN_OPTIMIZER_H

#include "nn/flat.h"

/* All zeros is a released optimiser. Every array is on the backend, in the flat layout. */
typedef struct optimizer {
    const flat_parameters *parameters;
    /* Each shard sums its own tiles' gradients, in order, so the total does not depend on threads.
     * A large model has none, and adds straight to `gradients`. */
    int32_t shard_count;
    float *shards, *gradients, *first_moments, *second_moments, *squared_norm;
} optimizer;

typedef struct update {
    size_t first_entry, end_entry; /* the parameters that learn; only matrices decay */
    int64_t step;                  /* of these parameters, from 1 */
    float learning_rate, weight_decay, clip;
    size_t head_entries; /* the last parameters, whose matrices learn `head_boost` times as fast */
    float head_boost;
    bool muon; /* for the hidden matrices; AdamW has the rest */
} update;

size_t optimizer_size(const flat_parameters *parameters, int32_t shard_count);

/* Release the optimiser even after a failure. */
saccade_status optimizer_create(optimizer *optimizer, const engine *engine,
                                const flat_parameters *parameters, int32_t shard_count);
void optimizer_release(optimizer *optimizer, const engine *engine);

float *optimizer_shard(const optimizer *optimizer, int32_t shard);

/* Each empties the shards. The first sets `gradients` to their sum, and the second adds it. */
void optimizer_collect(const optimizer *optimizer, const engine *engine);
void optimizer_accumulate(const optimizer *optimizer, const engine *engine);

/* Updates the values and the packed weights, or changes nothing if the gradient is not finite. */
saccade_status optimizer_update(const optimizer *optimizer, engine *engine, const update *update);

/* The share of the top rate at `step` of `steps`, from 0: a linear rise, then half a cosine. */
double schedule_factor(int64_t step, int64_t steps, double warmup_share);

#endif
