/* A model's parameters: each one's name and shape in a checkpoint, and where it goes. */
#ifndef SACCADE_NN_PARAMETERS_H
#define SACCADE_NN_PARAMETERS_H

#include "nn/block.h"

#include <stdbool.h>

enum { MAX_RANK = 8, PARAMETER_NAME_SIZE = 96 };

typedef struct tensor_shape {
    int32_t rank;
    int64_t sizes[MAX_RANK];
} tensor_shape;

#define SHAPE(...)                                                                                 \
    ((tensor_shape){(int32_t)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})

bool shapes_equal(const tensor_shape *a, const tensor_shape *b);
int64_t shape_value_count(const tensor_shape *shape);

typedef enum parameter_place {
    PLACE_NOWHERE, /* a checkpoint may hold it, and the model does not use it */
    PLACE_HOST,    /* *array, from malloc */
    PLACE_ARRAY,   /* *array, on the backend */
    PLACE_MATRIX   /* *matrix, with a row for each index of the first axis */
} parameter_place;

typedef struct parameter {
    char name[PARAMETER_NAME_SIZE];
    tensor_shape shape;
    parameter_place place;
    float **array;
    saccade_weights **matrix;
    linear_layer *layer; /* the matrix's, if it has one */
    bool hidden;         /* from features to features: Muon may train it, and it bears 8 bits */
    /* A new model draws each value from a normal distribution. */
    float initial_mean, initial_deviation;
    /* Tensors of one shape may be stacked in one place, as query, key and value are. */
    int32_t part, parts;
    /* Loading multiplies row i by factor, and by (*row_scales)[i], a PLACE_HOST parameter. */
    float factor;
    float *const *row_scales;
} parameter;

/* All zeros is an empty table. Adding to it reports nothing: parameters_finish does. */
typedef struct parameter_table {
    parameter *parameters;
    size_t count, capacity;
    bool out_of_memory;
} parameter_table;

/* The name is scope + name. `parts` and `factor` may be left 0, for 1. */
void parameters_add(parameter_table *table, const char *scope, const char *name, parameter entry);

/* NAME.weight and NAME.bias of a layer. `like` gives the stacking and scaling of both, and the
 * initial deviation of the layer's outputs for inputs of deviation 1. */
void parameters_add_linear(parameter_table *table, const char *scope, const char *name,
                           linear_layer *layer, int32_t outputs, int32_t inputs, bool has_bias,
                           parameter like);
void parameters_add_norm(parameter_table *table, const char *scope, const char *name,
                         norm_layer *norm, const block_shape *shape);

/* What a family of checkpoints calls the parts of a block. */
typedef struct block_names {
    const char *attention_norm, *mlp_norm;
    const char *qkv[3]; /* one tensor for all three, or one each */
    const char *projection, *expand, *contract;
    const char *layer_scales[2];
} block_names;

/* `layer_scales` is NULL, or two places for the host arrays that are folded into the weights. */
void parameters_add_block(parameter_table *table, const char *scope, const block_names *names,
                          const block_shape *shape, bool qkv_bias, float **layer_scales,
                          block_weights *block);

/* Call after the last addition, and before anything below. */
saccade_status parameters_finish(const parameter_table *table);

int64_t parameters_value_count(const parameter_table *table);

/* Makes every place. The model owns those on the backend, even after a failure. */
saccade_status parameters_allocate(const parameter_table *table, saccade_context *context);

/* Frees the table and its host arrays. */
void parameters_release(parameter_table *table);

/* An array counts as one column. */
int64_t parameter_rows(const parameter *parameter);
int64_t parameter_columns(const parameter *parameter);
void parameter_set_rows(const parameter *parameter, const engine *engine, int64_t first_row,
                        int64_t rows, const float *host);

void linear_release(linear_layer *layer, saccade_context *context);
void norm_release(norm_layer *norm, saccade_context *context);
void block_release(block_weights *block, saccade_context *context);

#endif
