/* One pass of the ViT over chosen patches, wholly on the backend. */
#ifndef SACCADE_SMT_FORWARD_H
#define SACCADE_SMT_FORWARD_H

#include "smt/vit.h"

typedef struct vit_pass {
    block_activations scratch;
    float *patch_pixels, *tokens;
    float *pooled; /* vit_pooled_tokens rows for each image; the first is its embedding */
    float *logits, *probabilities;
} vit_pass;

int32_t vit_pooled_tokens(const vit_config *config);

vit_pass vit_carve(carver *carver, const vit_config *config, const saccade_batch *batch);

void vit_forward(const engine *engine, const vit *model, const vit_pass *pass,
                 const saccade_tokens *tokens, const uint8_t *rgb);

/* The multiply-adds that vit_forward spends on an image, and that an ordinary ViT would. */
int64_t vit_macs(const vit_config *config, int32_t patches);
int64_t vit_dense_macs(const vit_config *config);

#endif
