/* The pre-norm transformer block, for every model and backend. */
#ifndef SACCADE_NN_BLOCK_H
#define SACCADE_NN_BLOCK_H

#include "core/engine.h"

typedef struct linear_layer {
    saccade_weights *weights;
    float *bias; /* or NULL */
} linear_layer;

typedef struct norm_layer {
    float *scale, *bias;
} norm_layer;

typedef struct block_shape {
    int32_t width, heads, mlp_width;
    float epsilon;
} block_shape;

typedef struct block_weights {
    norm_layer attention_norm, mlp_norm;
    linear_layer qkv, projection, expand, contract;
} block_weights;

/* Memory that any number of blocks use in turn. */
typedef struct block_scratch {
    float *normalized, *wide;
} block_scratch;

typedef struct block_pass {
    saccade_batch batch;
    float *tokens; /* batch.rows x width */
    /* 0 updates every token in place. k writes only each image's first k, to `kept_tokens`. */
    int32_t keep;
    float *kept_tokens;
    const float *key_bias; /* as in saccade_attention_args */
    float *class_weights;
} block_pass;

block_scratch block_carve(carver *carver, const block_shape *shape, int32_t rows);

void block_forward(const engine *engine, const block_shape *shape, const block_weights *weights,
                   const block_scratch *scratch, const block_pass *pass);

/* The multiply-adds for one image. `keep` is as in block_pass. */
int64_t block_macs(const block_shape *shape, int32_t tokens, int32_t keep);

/* Layer norm, which models also use after their last block. */
void norm_forward(const engine *engine, const block_shape *shape, const norm_layer *norm,
                  int32_t rows, const float *input, float *output);

#endif
