#ifndef SACCADE_CORE_RESULT_H
#define SACCADE_CORE_RESULT_H

#include "core/buffer.h"

#include <saccade/result.h>

/* Each array lists the images one after another. */
struct saccade_result {
    size_t count; /* set last, once every image is answered */
    size_t class_count, embedding_size;
    int64_t *macs;
    size_t *patch_starts; /* count + 1 offsets into `patches` */
    int32_t *patches;
    float *logits, *probabilities, *embeddings;
    host_buffer memory;
};

/* Empties the result and makes room for an answer. */
saccade_status result_reserve(saccade_result *result, size_t images, size_t class_count,
                              size_t embedding_size, size_t patches);

#endif
