/* Loading the fixtures, and editing a copy of one. */
#ifndef SACCADE_TESTS_CHECKPOINT_SUPPORT_H
#define SACCADE_TESTS_CHECKPOINT_SUPPORT_H

#include "support.h"

#include <jansson.h>

/* Loads a folder on two threads. */
saccade_status load_model(const char *folder, const saccade_options *options, saccade_smt **model);

/* The folder's model gives the answers in the fixture's expected.json. */
void assert_answers(const char *folder, const char *fixture);

/* Copies a fixture to the folder COPY, which the functions below work on. */
#define COPY temporary_path("model")
void copy_fixture(const char *fixture);

/* Loading fails with this status, and the message names both the file and the cause. */
void assert_refused(saccade_status status, const char *file, const char *cause);

/* Merges JSON, written with single quotes, into a file. A top-level "remove" removes its key. */
void edit_json(const char *file, const char *changes);

typedef struct weights_file {
    json_t *header;
    uint8_t *data;
    size_t size;
} weights_file;

/* model.safetensors. Writing starts the data at `remainder` modulo 8, and frees the parts. */
weights_file read_weights(void);
void write_weights(weights_file *weights, size_t remainder);

/* Where a tensor's bytes begin (0) or end (1) in `data`. */
size_t tensor_offset(const weights_file *weights, const char *name, int which);

#endif
