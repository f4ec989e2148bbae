#include "nn/block.h"

block_scratch block_carve(carver *carver, const block_shape *shape, int32_t rows)
{
    const size_t qkv_width = 3 * (size_t)shape->width, mlp_width = shape->mlp_width;
    const size_t widest = qkv_width > mlp_width ? qkv_width : mlp_width;
    block_scratch scratch;
    scratch.normalized = carve(carver, (size_t)rows * shape->width, sizeof(float));
    scratch.wide = carve(carver, rows * widest, sizeof(float));
    return scratch;
}

void norm_forward(const engine *engine, const block_shape *shape, const norm_layer *norm,
                  int32_t rows, const float *input, float *output)
{
    engine->backend->normalize(engine->stream, &(saccade_normalize_args){
                                                   .rows = rows,
                                                   .width = shape->width,
                                                   .epsilon = shape->epsilon,
                                                   .input = input,
                                                   .scale = norm->scale,
                                                   .bias = norm->bias,
                                                   .output = output,
                                               });
}

typedef enum linear_ending { STORE, STORE_GELU, ADD } linear_ending;

static void linear(const engine *engine, const linear_layer *layer, int32_t rows,
                   const float *input, int32_t inputs, linear_ending ending, float *output)
{
    const saccade_linear_args args = {
        .rows = rows,
        .activation = ending == STORE_GELU ? SACCADE_ACTIVATION_GELU : SACCADE_ACTIVATION_NONE,
        .input = input,
        .input_stride = inputs,
        .weights = layer->weights,
        .bias = layer->bias,
        .residual = ending == ADD ? output : NULL,
        .output = output,
    };
    engine->backend->linear(engine->stream, &args);
}

void block_forward(const engine *engine, const block_shape *shape, const block_weights *weights,
                   const block_scratch *scratch, const block_pass *pass)
{
    const int32_t width = shape->width;
    int32_t rows = pass->batch.rows;
    float *tokens = pass->tokens, *narrow = scratch->normalized, *wide = scratch->wide;
    const saccade_attention_args attention = {
        .batch = pass->batch,
        .heads = shape->heads,
        .head_width = width / shape->heads,
        .queries = pass->keep,
        .qkv = wide,
        .key_bias = pass->key_bias,
        .output = narrow,
        .class_weights = pass->class_weights,
    };

    norm_forward(engine, shape, &weights->attention_norm, rows, tokens, narrow);
    linear(engine, &weights->qkv, rows, narrow, width, STORE, wide);
    engine->backend->attention(engine->stream, &attention);
    if (pass->keep) {
        engine->backend->first_tokens(engine->stream, &pass->batch, pass->keep, width, tokens,
                                      pass->kept_tokens);
        tokens = pass->kept_tokens;
        rows = pass->batch.images * pass->keep;
    }
    linear(engine, &weights->projection, rows, narrow, width, ADD, tokens);

    norm_forward(engine, shape, &weights->mlp_norm, rows, tokens, narrow);
    linear(engine, &weights->expand, rows, narrow, width, STORE_GELU, wide);
    linear(engine, &weights->contract, rows, wide, shape->mlp_width, ADD, tokens);
}

int64_t block_macs(const block_shape *shape, int32_t tokens, int32_t keep)
{
    const int64_t width = shape->width, outputs = keep ? keep : tokens;
    const int64_t qkv = 3 * width * width * tokens;
    const int64_t attention = 2 * width * tokens * outputs;
    return qkv + attention + (width + 2 * (int64_t)shape->mlp_width) * width * outputs;
}
