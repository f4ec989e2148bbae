/* The steps of loading a ViT, for the trainer, which takes them one at a time. */
#ifndef SACCADE_SMT_VIT_SOURCE_H
#define SACCADE_SMT_VIT_SOURCE_H

#include "smt/vit_tokens.h"

/* All zeros is closed. */
typedef struct vit_source {
    vit_checkpoint checkpoint;
    parameter_table table;
    token_parts parts;
    float *layer_scales[MAX_DEPTH][2];
    /* The entries are the embeddings', then each block's, the final norm's and the classifiers'. */
    size_t block_entries[MAX_DEPTH], classifier_entry;
} vit_source;

/* Gives an empty model its config and labels, and checks the tensors, with nothing on the backend
 * yet. Close the source and release the model even after a failure. */
saccade_status vit_source_open(vit_source *source, vit *model, const saccade_context *context,
                               const char *folder, const saccade_options *limits);
saccade_status vit_source_load(vit_source *source, vit *model, engine *engine,
                               const saccade_options *options);
void vit_source_close(vit_source *source);

/* Fills the table afresh, from the checkpoint's names and the model's config. */
saccade_status vit_list_parameters(vit_source *source, vit *model, const saccade_context *context);

#endif
