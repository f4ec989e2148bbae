/* An open ViT folder, and the readers of each library's configuration. */
#ifndef SACCADE_IO_VIT_CHECKPOINT_H
#define SACCADE_IO_VIT_CHECKPOINT_H

#include "io/checkpoint/json_fields.h"
#include "io/checkpoint/tensor_store.h"
#include "io/checkpoint/vit_config.h"

/* Ceilings that keep every product of sizes in range, whatever the caller's limits.
 * docs/checkpoints.md lists them. */
enum {
    MAX_WIDTH = 16384,
    MAX_MLP_WIDTH = 131072,
    MAX_DEPTH = 256,
    MAX_SIDE = 8192,
    MAX_PATCH_SIZE = 1024,
    MAX_REGISTERS = 256,
    MAX_CLASSES = 1 << 22,
    MAX_TOKEN_VALUES = 1 << 26
};

typedef enum vit_family { FAMILY_VIT, FAMILY_DEIT, FAMILY_DINOV2, FAMILY_TIMM } vit_family;

/* Which tensors there are, beyond what vit_config says. Inference has no need of this. */
typedef struct vit_layout {
    vit_family family;
    bool class_token, distillation_token, qkv_bias, layer_scale;
    int32_t registers;
    bool linear_positions;
    bool prefix_positions;             /* the position table starts with the prefix tokens' rows */
    int32_t table_rows, table_columns; /* the position table's grid of patches */
} vit_layout;

/* What a checkpoint calls its tensors. */
typedef struct vit_names {
    const char *scope; /* before every name but the classifiers' */
    const char *class_token, *distillation_token, *registers, *positions;
    const char *patch_weight, *patch_bias;
    const char *blocks; /* before a block's number */
    block_names block;
    const char *final_norm, *classifiers[2];
} vit_names;

typedef struct vit_checkpoint {
    json_fields file;      /* config.json */
    json_fields processor; /* preprocessor_config.json, which timm does not have */
    tensor_store tensors;
    vit_layout layout;
    vit_names names;
    const json_t *labels; /* an object keyed by class, a list, or NULL; borrowed from `file` */
    const char *labels_key;
} vit_checkpoint;

/* Fills all of `config` but its labels. Close and release both even after a failure. */
saccade_status vit_checkpoint_open(vit_checkpoint *checkpoint, const char *folder,
                                   const saccade_options *limits, vit_config *config);
/* The same for a checkpoint whose two files are set. `tensors` only tells their names and sizes,
 * and may be empty for a new transformers model. */
saccade_status vit_checkpoint_adopt(vit_checkpoint *checkpoint, const tensor_store *tensors,
                                    const saccade_options *limits, vit_config *config);
void vit_checkpoint_close(vit_checkpoint *checkpoint);

/* Separate, because the class count is not to be trusted until the tensors have been checked. */
saccade_status vit_checkpoint_read_labels(const vit_checkpoint *checkpoint, vit_config *config);

void vit_config_release(vit_config *config);

/* The steps of vit_checkpoint_open: a library's configuration, then its tensors' names. */
saccade_status transformers_read_config(vit_checkpoint *checkpoint, const char *folder,
                                        const saccade_options *limits, vit_config *config);
saccade_status transformers_read_names(vit_checkpoint *checkpoint, vit_config *config);
saccade_status timm_read_config(vit_checkpoint *checkpoint, vit_config *config);
saccade_status timm_read_names(vit_checkpoint *checkpoint, vit_config *config);

/* Names the tensors as they are where the model has a classifier, and gives the class that saves it
 * so, or NULL if transformers has none. */
const char *transformers_name_classifier(vit_names *names, vit_family family, int32_t classifiers);

/* Each sets the input size too. `model_args` may override timm's. */
saccade_status transformers_read_preprocessing(const json_fields *file, vit_family family,
                                               vit_config *config);
saccade_status timm_read_preprocessing(const json_fields *pretrained, const json_fields *model_args,
                                       vit_config *config);

/* Reads a patch_size field, which may be a pair of equal sides. */
saccade_status read_patch_size(const json_fields *fields, vit_config *config);

/* A size that only the tensors tell: the rows of a matrix, or `*rows` unchanged if it is absent. */
saccade_status read_row_count(const tensor_store *tensors, const char *name, int32_t highest,
                              int32_t *rows);

#endif
