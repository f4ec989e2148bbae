/* The steps of `group_tokens` and `merge_tokens` that do not depend on how work is shared out. */
#ifndef SACCADE_COMMON_MERGING_H
#define SACCADE_COMMON_MERGING_H

#include "portable.h"

#include <math.h>

/* Finite and above zero, even if attention underflowed, is NaN or failed to run. */
PORTABLE float token_weight(const saccade_merge_args *args, int64_t row)
{
    const float size = args->masses[2 * row];
    if (!args->class_weights)
        return size;
    float attention = 0;
    for (int64_t head = 0; head < args->heads; head++)
        attention += args->class_weights[head * args->batch.rows + row];
    attention /= (float)args->heads * size;
    return size * powf(attention > 1e-9F && attention < 2 ? attention : 1e-9F, args->trust);
}

/* Ward's clustering of one image. A group goes by its first token, and the others weigh nothing. */
typedef struct clustering {
    int64_t first, count; /* the rows after the prefix */
    float *pairs;         /* [i * count + j] for j <= i: a product, and later the cost of joining */
    float *weights;
    float *least;     /* each group's lowest cost with an earlier one */
    int32_t *nearest; /* that group, or -1; for a token that has joined one, the one it joined */
} clustering;

PORTABLE clustering clustering_of(const saccade_merge_args *args, int64_t image)
{
    const int64_t start = args->batch.starts[image];
    clustering state;
    state.first = start + args->prefix;
    state.count = args->batch.starts[image + 1] - state.first;
    state.pairs = (float *)args->workspace + start * (args->batch.longest + 3);
    state.weights = state.pairs + state.count * state.count;
    state.least = state.weights + state.count;
    state.nearest = (int32_t *)(state.least + state.count);
    return state;
}

PORTABLE int64_t joins_of(const saccade_merge_args *args, const clustering *state, int64_t image)
{
    const int32_t *starts = args->merged.starts + image;
    return state->count - (starts[1] - starts[0] - args->prefix);
}

/* Until the costs are known, `least` holds the inverse lengths. */
PORTABLE void weigh_token(const saccade_merge_args *args, const clustering *state, int64_t i)
{
    const int64_t row = state->first + i;
    state->weights[i] = token_weight(args, row) * args->masses[2 * row + 1];
    state->least[i] = 1 / sqrtf(state->pairs[i * state->count + i]);
}

PORTABLE void price_pair(const clustering *state, int64_t i, int64_t j)
{
    float *pair = state->pairs + i * state->count + j;
    const float distance = 1 - *pair * state->least[i] * state->least[j];
    const float a = state->weights[i], b = state->weights[j];
    *pair = (distance > 0 && distance < 3 ? distance : 0) * (a * b / (a + b));
}

PORTABLE float *cost_of(const clustering *state, int64_t i, int64_t j)
{
    return state->pairs + (i > j ? i * state->count + j : j * state->count + i);
}

/* Lance and Williams' update for when `leaving` joins `staying`, before their weights change.
 * Gives whether `other` must look for its nearest again. */
PORTABLE int reprice(const clustering *state, int64_t staying, int64_t leaving, int64_t other)
{
    const float a = state->weights[staying], b = state->weights[leaving], c = state->weights[other];
    if (c == 0 || other == staying || other == leaving)
        return other == staying;
    float *cost = cost_of(state, staying, other);
    *cost = ((a + c) * *cost + (b + c) * *cost_of(state, leaving, other) -
             c * *cost_of(state, staying, leaving)) /
            (a + b + c);
    return other > staying && (state->nearest[other] == staying ||
                               state->nearest[other] == leaving || *cost <= state->least[other]);
}

PORTABLE void join(const clustering *state, int64_t staying, int64_t leaving)
{
    state->weights[staying] += state->weights[leaving];
    state->weights[leaving] = 0;
    state->least[leaving] = INFINITY;
}

PORTABLE int32_t group_of(const clustering *state, int64_t token)
{
    while (state->weights[token] == 0)
        token = state->nearest[token];
    int32_t earlier = 0;
    for (int64_t i = 0; i < token; i++)
        earlier += state->weights[i] != 0;
    return earlier;
}

/* What a merged token's mean is multiplied by. */
PORTABLE float stretch_factor(const saccade_merge_args *args, float members_length, float length)
{
    return length > 0 ? powf(members_length / length, args->stretch) : 1;
}

PORTABLE void record_mass(const saccade_merge_args *args, int64_t row, float size, float priors)
{
    args->merged_masses[2 * row] = size;
    args->merged_masses[2 * row + 1] = priors / size;
    args->key_bias[row] = logf(size);
}

#endif
