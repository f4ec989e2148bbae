/* The model that --model names. The verbs run either kind through these functions. */
#ifndef SACCADE_COMMAND_MODEL_H
#define SACCADE_COMMAND_MODEL_H

#include "command.h"

#include <jansson.h>

/* The options that one kind reads, and all those of a verb that runs a model. */
enum {
    SCOPES_SMT = SACCADE_SCOPE_SALIENCY | SACCADE_SCOPE_CLASSIFY | SACCADE_SCOPE_LOAD,
    SCOPES_TDFN = SACCADE_SCOPE_FIXATE,
    SCOPES_INFERENCE = SACCADE_SCOPE_CONTEXT | SACCADE_SCOPE_IMAGE | SACCADE_SCOPE_CHECKPOINT |
                       SCOPES_SMT | SCOPES_TDFN
};

typedef struct {
    const char *name;
    char folder[PATH_MAX];
    const saccade_options *options;
    saccade_context *context;
    saccade_smt *smt; /* this or `tdfn` is NULL */
    saccade_tdfn *tdfn;
    size_t class_count; /* 0 if it gives only embeddings */
} model;

/* Fetches a model if need be, and gives its folder and its SACCADE_KIND_*. */
bool model_find(const char *name, const saccade_options *limits, char folder[PATH_MAX],
                int32_t *kind);

/* Finds the model and loads it. Gives an exit status; close it whatever that is. */
int model_open(model *loaded, const arguments *given);
void model_close(model *loaded);

saccade_status model_loader(const model *loaded, saccade_loader **loader);
saccade_status model_run(const model *loaded, saccade_image *const *images, size_t count,
                         saccade_result *result);
const char *model_label(const model *loaded, int32_t class_index);

/* How many patches or fixations one image took; and such a count, or a mean of them, in words. */
size_t model_looks(const model *loaded, const saccade_result *result, size_t image);
void model_print_looks(const model *loaded, double looks);

/* Adds one image's patches or fixations to a JSON object. */
void model_put_looks(const model *loaded, const saccade_result *result, size_t image,
                     json_t *object);

/* Prints a count of multiply-adds and, for an SMT, its share of the dense model's. */
void model_print_macs(const model *loaded, double macs);

void model_input_size(const model *loaded, int32_t *width, int32_t *height);

/* Adds the model's kind and sizes to a JSON object. */
void model_put_facts(const model *loaded, json_t *object);

#endif
