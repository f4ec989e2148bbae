/* A folder's tensors by name, from model.safetensors or from shards with an index. */
#ifndef SACCADE_IO_TENSOR_STORE_H
#define SACCADE_IO_TENSOR_STORE_H

#include "io/checkpoint/safetensors.h"

typedef struct tensor_store {
    char *path; /* of the one file, or of the index */
    safetensors **files;
    size_t file_count;
    stored_tensor *tensors; /* sorted by name, which they borrow from their files */
    size_t count;
} tensor_store;

/* `limits` are the options in SACCADE_SCOPE_CHECKPOINT. Close the store even after a failure; all
 * zeros is a closed store. */
saccade_status tensor_store_open(tensor_store *store, const char *folder,
                                 const saccade_options *limits);
/* The same for one named file, and for one in memory that outlives the store. */
saccade_status tensor_store_open_file(tensor_store *store, const char *folder, const char *name,
                                      const saccade_options *limits);
saccade_status tensor_store_open_bytes(tensor_store *store, const char *path, const uint8_t *bytes,
                                       size_t size, const saccade_options *limits);
void tensor_store_close(tensor_store *store);

/* NULL if there is none. */
const stored_tensor *tensor_store_find(const tensor_store *store, const char *name);

/* Checks that the store holds exactly the table's tensors, in the table's shapes. */
saccade_status tensor_store_check(const tensor_store *store, const parameter_table *table);

/* The same, but it may hold others too. */
saccade_status tensor_store_check_some(const tensor_store *store, const parameter_table *table);

/* Fills an allocated table that has passed the check. Reports progress in values. */
saccade_status tensor_store_load(const tensor_store *store, const parameter_table *table,
                                 engine *engine, const saccade_options *options);

#endif
