/* A ViT's weights on the backend, in the form that inference uses. Immutable once loaded. */
#ifndef SACCADE_SMT_VIT_H
#define SACCADE_SMT_VIT_H

#include "io/checkpoint/vit_config.h"
#include "nn/block.h"

typedef struct vit {
    vit_config config;
    int64_t parameter_count;

    /* width x (3 * patch_size^2), with no bias: that is part of the token table. */
    saccade_weights *patch_projection;
    /* (prefix tokens + patches) x width: what each token holds before its pixels are added. Both
     * position encodings come down to this. */
    float *token_table;
    block_weights *blocks; /* layer scale is folded into each branch's last layer */
    norm_layer final_norm;
    /* Classifier i reads token i. Two are each halved, so that their sum is the average. */
    linear_layer classifiers[2];
} vit;

/* Release `model` even after a failure. Reports progress through `options`. */
saccade_status vit_load(vit *model, engine *engine, const char *folder,
                        const saccade_options *options);
void vit_release(vit *model, saccade_context *context);

#endif
