/* The model that --model names. A new kind of model is added here, and the verbs run it through
 * these functions. */
#ifndef SACCADE_COMMAND_MODEL_H
#define SACCADE_COMMAND_MODEL_H

#include "command.h"

#include <jansson.h>

typedef struct {
    const char *name;
    char folder[PATH_MAX];
    const saccade_options *options;
    saccade_context *context;
    saccade_smt *smt;
    size_t class_count; /* 0 if it gives only embeddings */
} model;

/* Fetches the model if need be, and loads it. Gives an exit status; close it whatever that is. */
int model_open(model *loaded, const arguments *given);
void model_close(model *loaded);

saccade_status model_run(const model *loaded, saccade_image *const *images, size_t count,
                         saccade_result *result);
const char *model_label(const model *loaded, int32_t class_index);

/* What the model looked at in one image: printed in words, or added to a JSON object. */
void model_print_glance(const model *loaded, const saccade_result *result, size_t image);
void model_put_glance(const saccade_result *result, size_t image, json_t *object);

/* Prints a count of multiply-adds, and its share of the dense model's. */
void model_print_macs(const model *loaded, double macs);

/* Adds the model's kind and sizes to a JSON object. */
void model_put_facts(const model *loaded, json_t *object);

#endif
