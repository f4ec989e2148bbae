#ifndef SACCADE_CORE_RESULT_H
#define SACCADE_CORE_RESULT_H

#include "core/buffer.h"
#include "core/engine.h"

#include <saccade/image.h>
#include <saccade/result.h>

#include <stdbool.h>

typedef struct result_shape {
    size_t images, class_count, embedding_size;
    size_t patches;        /* of all the images */
    size_t most_fixations; /* of one */
    size_t input_size;     /* of one, in bytes */
    size_t acuity_size;    /* of one */
} result_shape;

/* Each array lists the images one after another. */
struct saccade_result {
    size_t count; /* 0 until result_finish */
    result_shape shape;
    int64_t *macs;
    size_t *patch_starts; /* images + 1 offsets into `patches` */
    int32_t *patches, *fixation_counts, *fixations;
    float *logits, *probabilities, *embeddings, *acuity;
    host_buffer memory;
    uint8_t *inputs; /* the caller's, or NULL */
    size_t input_room;
    bool is_reporting; /* the call that fills it is in the progress callback */
};

/* Empties the result and makes room for an answer, which starts with no patches or fixations. */
saccade_status result_reserve(saccade_result *result, result_shape shape);

/* Downloads the inputs of `count` images from `first` on, if the caller asked for them. */
void result_keep_inputs(const saccade_result *result, const engine *engine, size_t first,
                        size_t count, const uint8_t *pixels);

/* report_progress, during which the result cannot be given to another call. */
saccade_status result_report(saccade_result *result, const saccade_options *options, size_t done);

/* Refuses NaN and infinity in what a model gave. */
saccade_status check_output(const float *values, size_t count);

/* Makes the answer readable, unless it holds NaN or infinity. */
saccade_status result_finish(saccade_result *result);

#endif
