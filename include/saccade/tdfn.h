/* The task-driven fixation network: it sees a blurred overview, then takes sharp looks until it is
 * sure. Any number of threads may use one model at once; they share its weights.
 *
 * A fixation is its region's centre in the model's input pixels: the region starts region_size / 2
 * to the left of it and above it, and lies inside the input. */
#ifndef SACCADE_TDFN_H
#define SACCADE_TDFN_H

#include "context.h"
#include "image.h"
#include "result.h"

typedef struct saccade_tdfn saccade_tdfn;

/* Loads a folder that the trainer saved, or the built-in model, "tdfn-mnist". Reads the
 * options in SACCADE_SCOPE_CHECKPOINT. */
SACCADE_API saccade_status saccade_tdfn_load(saccade_context *context, const char *folder,
                                             const saccade_options *options, saccade_tdfn **model);

/* Episodes keep their model alive, so the order of destruction is free. */
SACCADE_API void saccade_tdfn_destroy(saccade_tdfn *model);

/* Resizes each image to the model's input and looks until it has made `fixations` or, where that is
 * unset, until `threshold` or `max_fixations`. Also reads `policy` and `seed`. Reports progress in
 * images, and may be cancelled. The embedding is the hybrid encoder's first token. */
SACCADE_API saccade_status saccade_tdfn_classify(saccade_tdfn *model, saccade_image *const *images,
                                                 size_t count, const saccade_options *options,
                                                 saccade_result *result);

/* A new image of the model's input. */
SACCADE_API saccade_status saccade_tdfn_prepare(const saccade_tdfn *model,
                                                const saccade_image *image,
                                                saccade_image **prepared);

enum {
    SACCADE_TDFN_IMAGE_SIZE = 0, /* the input, the overview and a region are squares */
    SACCADE_TDFN_CHANNELS = 1,
    SACCADE_TDFN_OVERVIEW_SIZE = 2,
    SACCADE_TDFN_REGION_SIZE = 3,
    /* The generator chooses among grid_size x grid_size positions, listed row by row. The one at
     * (row, column) is the fixation x = column * stride + region_size / 2, and y likewise. */
    SACCADE_TDFN_FIXATION_STRIDE = 4,
    SACCADE_TDFN_GRID_SIZE = 5,
    SACCADE_TDFN_CLASS_COUNT = 6,
    SACCADE_TDFN_WIDTH = 7, /* of a token */
    SACCADE_TDFN_DEPTH = 8,
    SACCADE_TDFN_HEADS = 9,
    SACCADE_TDFN_PARAMETERS = 10
};

/* One of the numbers above; -1 for a NULL model or an unknown property. */
SACCADE_API int64_t saccade_tdfn_property(const saccade_tdfn *model, int32_t property);

/* A class's label in UTF-8, owned by the model; NULL if there is no such class. */
SACCADE_API const char *saccade_tdfn_label(const saccade_tdfn *model, int32_t class_index);

/* The parts, each by itself. A pair is 2 * width values: a class token, then a reconstruction
 * token. The two channels return theirs with its channel encoding added, ready for work memory.
 *
 * An overview of the overview's own size is used as it is; any other image is resized to the input
 * and averaged down. A region of any size is resized to the region's. */
SACCADE_API saccade_status saccade_tdfn_low_resolution_channel(saccade_tdfn *model,
                                                               const saccade_image *overview,
                                                               float *pair);
SACCADE_API saccade_status saccade_tdfn_high_resolution_channel(saccade_tdfn *model,
                                                                const saccade_image *region,
                                                                int32_t x, int32_t y, float *pair);

/* `work_memory` holds from 1 to 65 pairs, the overview's first. */
SACCADE_API saccade_status saccade_tdfn_hybrid_encoder(saccade_tdfn *model,
                                                       const float *work_memory, size_t pair_count,
                                                       float *pair);

/* What each head makes of the hybrid encoder's pair. */
enum {
    SACCADE_HEAD_CLASSIFIER = 0,    /* a probability for each class */
    SACCADE_HEAD_RECONSTRUCTOR = 1, /* the input, row by row with channels together, near 0 to 1 */
    SACCADE_HEAD_GENERATOR = 2      /* a probability for each position of the grid */
};

/* `count` is the room in `values`. */
SACCADE_API saccade_status saccade_tdfn_head(saccade_tdfn *model, int32_t head, const float *pair,
                                             float *values, size_t count);

#endif
