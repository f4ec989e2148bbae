#include "nn/parameters.h"

#include "core/error.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool shapes_equal(const tensor_shape *a, const tensor_shape *b)
{
    return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0;
}

int64_t shape_value_count(const tensor_shape *shape)
{
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= shape->sizes[axis];
    return count;
}

static void add_named(parameter_table *table, const char *scope, const char *name,
                      const char *suffix, parameter entry)
{
    if (table->count == table->capacity) {
        const size_t capacity = 2 * table->capacity + 64;
        parameter *grown = reallocarray(table->parameters, capacity, sizeof *grown);
        if (!grown) {
            table->out_of_memory = true;
            return;
        }
        table->parameters = grown;
        table->capacity = capacity;
    }
    snprintf(entry.name, sizeof entry.name, "%s%s%s", scope, name, suffix);
    entry.parts = entry.parts ? entry.parts : 1;
    entry.factor = entry.factor != 0 ? entry.factor : 1;
    table->parameters[table->count++] = entry;
}

void parameters_add(parameter_table *table, const char *scope, const char *name, parameter entry)
{
    add_named(table, scope, name, "", entry);
}

void parameters_add_linear(parameter_table *table, const char *scope, const char *name,
                           linear_layer *layer, int32_t outputs, int32_t inputs, bool has_bias,
                           parameter like)
{
    layer->inputs = inputs;
    layer->outputs = outputs * (like.parts ? like.parts : 1);
    parameter weight = like, bias = like;
    weight.shape = SHAPE(outputs, inputs);
    weight.place = PLACE_MATRIX;
    weight.matrix = &layer->weights;
    weight.layer = layer;
    weight.initial_deviation /= sqrtf((float)inputs);
    bias.initial_deviation = 0;
    add_named(table, scope, name, ".weight", weight);
    bias.shape = SHAPE(outputs);
    bias.place = PLACE_ARRAY;
    bias.array = &layer->bias;
    if (has_bias)
        add_named(table, scope, name, ".bias", bias);
}

void parameters_add_norm(parameter_table *table, const char *scope, const char *name,
                         norm_layer *norm, const block_shape *shape)
{
    const int32_t width = norm->width = shape->width;
    norm->epsilon = shape->epsilon;
    add_named(
        table, scope, name, ".weight",
        (parameter){
            .shape = SHAPE(width), .place = PLACE_ARRAY, .array = &norm->scale, .initial_mean = 1});
    add_named(table, scope, name, ".bias",
              (parameter){.shape = SHAPE(width), .place = PLACE_ARRAY, .array = &norm->bias});
}

void parameters_add_block(parameter_table *table, const char *scope, const block_names *names,
                          const block_shape *shape, bool qkv_bias, float **layer_scales,
                          block_weights *block)
{
    const int32_t width = shape->width, parts = names->qkv[1] ? 3 : 1;
    /* Attention starts sharp enough to tell tokens apart, and each block starts near identity. */
    parameter scaled[2] = {{.hidden = true, .initial_deviation = 0.3F},
                           {.hidden = true, .initial_deviation = 0.3F}};
    for (int i = 0; layer_scales && i < 2; i++) {
        parameters_add(
            table, scope, names->layer_scales[i],
            (parameter){.shape = SHAPE(width), .place = PLACE_HOST, .array = &layer_scales[i]});
        scaled[i].row_scales = &layer_scales[i];
    }
    parameters_add_norm(table, scope, names->attention_norm, &block->attention_norm, shape);
    for (int32_t part = 0; part < parts; part++)
        parameters_add_linear(
            table, scope, names->qkv[part], &block->qkv, 3 * width / parts, width, qkv_bias,
            (parameter){.part = part, .parts = parts, .hidden = true, .initial_deviation = 1.3F});
    parameters_add_linear(table, scope, names->projection, &block->projection, width, width, true,
                          scaled[0]);
    block->attention_norm.compact = block->mlp_norm.compact = shape->compact;
    block->mlp.activation = SACCADE_ACTIVATION_GELU;
    parameters_add_norm(table, scope, names->mlp_norm, &block->mlp_norm, shape);
    parameters_add_linear(table, scope, names->expand, &block->mlp.hidden, shape->mlp_width, width,
                          true, (parameter){.hidden = true, .initial_deviation = 1});
    parameters_add_linear(table, scope, names->contract, &block->mlp.output, width,
                          shape->mlp_width, true, scaled[1]);
}

saccade_status parameters_finish(const parameter_table *table)
{
    return table->out_of_memory ? FAIL_MEMORY() : SACCADE_OK;
}

int64_t parameters_value_count(const parameter_table *table)
{
    int64_t count = 0;
    for (size_t i = 0; i < table->count; i++)
        if (table->parameters[i].place != PLACE_NOWHERE)
            count += shape_value_count(&table->parameters[i].shape);
    return count;
}

int64_t parameter_rows(const parameter *parameter)
{
    return parameter->place == PLACE_MATRIX ? parameter->shape.sizes[0]
                                            : shape_value_count(&parameter->shape);
}

int64_t parameter_columns(const parameter *parameter)
{
    return shape_value_count(&parameter->shape) / parameter_rows(parameter);
}

static bool allocate(const parameter *parameter, saccade_context *context)
{
    const int64_t rows = parameter->parts * parameter_rows(parameter);
    if (parameter->place == PLACE_MATRIX) {
        *parameter->matrix = context->backend->weights_create(context->device, (int32_t)rows,
                                                              (int32_t)parameter_columns(parameter),
                                                              !parameter->hidden);
        return *parameter->matrix != NULL;
    }
    const size_t size = rows * sizeof(float);
    *parameter->array = parameter->place == PLACE_HOST
                            ? malloc(size)
                            : context->backend->allocate(context->device, size);
    return *parameter->array != NULL;
}

saccade_status parameters_allocate(const parameter_table *table, saccade_context *context)
{
    for (size_t i = 0; i < table->count; i++) {
        const parameter *parameter = &table->parameters[i];
        if (parameter->place != PLACE_NOWHERE && parameter->part == 0 &&
            !allocate(parameter, context))
            return FAIL(SACCADE_ERROR_MEMORY, "out of memory for tensor '%s'", parameter->name);
    }
    return SACCADE_OK;
}

void parameters_release(parameter_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        const parameter *parameter = &table->parameters[i];
        if (parameter->place == PLACE_HOST) {
            free(*parameter->array);
            *parameter->array = NULL;
        }
    }
    free(table->parameters);
    *table = (parameter_table){0};
}

void parameter_set_rows(const parameter *parameter, const engine *engine, int64_t first_row,
                        int64_t rows, const float *host)
{
    const int64_t row = parameter->part * parameter_rows(parameter) + first_row;
    if (parameter->place == PLACE_MATRIX)
        engine->backend->weights_upload(engine->stream, *parameter->matrix, (int32_t)row,
                                        (int32_t)rows, host);
    else if (parameter->place == PLACE_ARRAY)
        engine->backend->upload(engine->stream, *parameter->array + row, host, rows * sizeof *host);
    else
        memcpy(*parameter->array + row, host, rows * sizeof *host);
}

void linear_release(linear_layer *layer, saccade_context *context)
{
    context->backend->weights_destroy(context->device, layer->weights);
    context->backend->release(context->device, layer->bias);
}

void norm_release(norm_layer *norm, saccade_context *context)
{
    context->backend->release(context->device, norm->scale);
    context->backend->release(context->device, norm->bias);
}

void block_release(block_weights *block, saccade_context *context)
{
    norm_release(&block->attention_norm, context);
    norm_release(&block->mlp_norm, context);
    linear_release(&block->qkv, context);
    linear_release(&block->projection, context);
    linear_release(&block->mlp.hidden, context);
    linear_release(&block->mlp.output, context);
}
