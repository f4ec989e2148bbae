/* The sensorimotor transformer: a ViT that sees only the selected patches. Any number of threads
 * may use one model at once; they share its weights. */
#ifndef SACCADE_SMT_H
#define SACCADE_SMT_H

#include "context.h"
#include "image.h"
#include "result.h"
#include "saliency.h"

typedef struct saccade_smt saccade_smt;

/* Loads a Hugging Face or timm folder. Saliency options that are set override the checkpoint's.
 * Reads `calibration` and SACCADE_SCOPE_CHECKPOINT. Reports progress, and may be cancelled. */
SACCADE_API saccade_status saccade_smt_load(saccade_context *context, const char *folder,
                                            const saccade_options *options, saccade_smt **model);
SACCADE_API void saccade_smt_destroy(saccade_smt *model);

/* Resizes each image as the checkpoint says, selects patches and runs the transformer. Reads
 * `patches` or `budget`, `selection` and `seed`. Reports progress in images, and may be cancelled.
 */
SACCADE_API saccade_status saccade_smt_classify(saccade_smt *model, saccade_image *const *images,
                                                size_t count, const saccade_options *options,
                                                saccade_result *result);

/* The same on the caller's patches. `patches` holds the images' lists one after another: image i
 * has patch_counts[i] distinct row-major indices, and at least one. */
SACCADE_API saccade_status saccade_smt_classify_patches(
    saccade_smt *model, saccade_image *const *images, size_t count, const int32_t *patches,
    const int32_t *patch_counts, const saccade_options *options, saccade_result *result);

/* Fits the way that a budget is spent to this model, on 8 or more unlabelled images, and writes a
 * file for the `calibration` option. The model does not change. Reads `budget`, and unset takes
 * 0.33. Only an earlier calibration at `path` is replaced, whole or not at all. Reports progress,
 * and may be cancelled. */
SACCADE_API saccade_status saccade_smt_calibrate(saccade_smt *model, saccade_image *const *images,
                                                 size_t count, const saccade_options *options,
                                                 const char *path);

/* A new image of what the model sees: resized and cropped, not yet normalised. */
SACCADE_API saccade_status saccade_smt_prepare(const saccade_smt *model, const saccade_image *image,
                                               saccade_image **prepared);

/* A new filter chain with the settings that the model selects by. */
SACCADE_API saccade_status saccade_smt_saliency(const saccade_smt *model, saccade_saliency **chain);

enum {
    SACCADE_SMT_INPUT_WIDTH = 0,
    SACCADE_SMT_INPUT_HEIGHT = 1,
    SACCADE_SMT_PATCH_SIZE = 2,
    SACCADE_SMT_PATCH_COUNT = 3,     /* in the whole input */
    SACCADE_SMT_DEFAULT_PATCHES = 4, /* what the checkpoint was trained with */
    SACCADE_SMT_CLASS_COUNT = 5,     /* 0 for a model that gives only embeddings */
    SACCADE_SMT_EMBEDDING_SIZE = 6,
    SACCADE_SMT_DEPTH = 7,
    SACCADE_SMT_HEADS = 8,
    SACCADE_SMT_PARAMETERS = 9,
    SACCADE_SMT_DENSE_MACS = 10 /* of the ordinary ViT: every token through every block */
};

/* One of the numbers above; -1 for a NULL model or an unknown property. */
SACCADE_API int64_t saccade_smt_property(const saccade_smt *model, int32_t property);

/* A class's label in UTF-8, owned by the model; NULL if there is no such class. A checkpoint with
 * no labels gives the class's number as text. */
SACCADE_API const char *saccade_smt_label(const saccade_smt *model, int32_t class_index);

#endif
