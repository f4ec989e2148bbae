/* A trainable model's parameters in one array, with the matrices first. Gradients and AdamW's
 * moments are arrays of the same layout. */
#ifndef SACCADE_NN_FLAT_H
#define SACCADE_NN_FLAT_H

#include "core/random.h"
#include "nn/parameters.h"

/* All zeros but for a filled table, whose matrices are whole layers. */
typedef struct flat_parameters {
    parameter_table table;
    int64_t *offsets; /* of each entry */
    int64_t size;
    float *values;
} flat_parameters;

/* Gives every entry its place. Release the parameters even after a failure. */
saccade_status flat_allocate(flat_parameters *flat, const engine *engine);
void flat_release(flat_parameters *flat, saccade_context *context);

/* Draws a new model's values into a host array of the flat layout. */
void flat_initialize(const flat_parameters *flat, random_source *random, float *host);

/* Brings the packed weights up to date with the values. */
saccade_status flat_pack(const flat_parameters *flat, engine *engine);

/* Calls `change` for each matrix among the entries from `first` up to `end`, in parallel, and packs
 * it while it is in the cache. */
typedef void (*flat_change)(const void *user, const engine *lane, const parameter *entry,
                            int64_t offset);
saccade_status flat_change_matrices(const flat_parameters *flat, engine *engine, size_t first,
                                    size_t end, flat_change change, const void *user);

/* Where the other entries among those lie. */
typedef struct flat_range {
    int64_t first, end;
} flat_range;
flat_range flat_arrays_among(const flat_parameters *flat, size_t first, size_t end);

#endif
