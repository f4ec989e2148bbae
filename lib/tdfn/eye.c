#include "tdfn/eye.h"

#include "core/error.h"

#include <string.h>

_Static_assert((int)TILE <= (int)MOST_SEQUENCES, "an encoder takes a whole tile");

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static size_t pixel_values(const channel *channel)
{
    return (size_t)channel->length * channel->embedding.inputs;
}

static size_t pair_size(const eye *eye)
{
    return PAIR * (size_t)eye->network->config.block.width;
}

saccade_status eye_create(eye *eye, const tdfn_network *network)
{
    const size_t picture = picture_size(&network->config);
    size_t row = larger(pixel_values(&network->low), pixel_values(&network->high));
    for (int head = 0; head < HEADS; head++)
        row = larger(row, network->heads[head].output.outputs);
    eye->network = network;
    TRY(host_buffer_reserve(&eye->host, TILE, row * sizeof(float) + 2 * picture));
    eye->staging = eye->host.data;
    uint8_t *pixels = (uint8_t *)(eye->staging + TILE * row);
    for (size_t i = 0; i < TILE; i++) {
        eye->gazes[i].picture = pixels + 2 * i * picture;
        eye->gazes[i].overview = eye->gazes[i].picture + picture;
    }
    return SACCADE_OK;
}

void eye_release(eye *eye)
{
    host_buffer_release(&eye->host);
}

void eye_carve(eye *eye, carver *carver, int32_t fixations)
{
    eye->pairs = carve(carver, (size_t)TILE * (1 + fixations), pair_size(eye) * sizeof(float));
}

glance glance_carve(carver *carver, const channel *channel, bool save)
{
    glance glance = {.channel = channel,
                     .encoder =
                         encoder_carve(carver, &channel->encoder, TILE * channel->length, save)};
    glance.pixels = carve(carver, TILE, pixel_values(channel) * sizeof(float));
    glance.encodings = carve(carver, TILE, PAIR * sizeof(int32_t));
    return glance;
}

readout readout_carve(carver *carver, const tdfn_network *network, int32_t fixations, bool save)
{
    const int32_t pairs = TILE * (1 + fixations);
    const int64_t width = network->config.block.width;
    readout readout = {.encoder = encoder_carve(carver, &network->hybrid, PAIR * pairs, save)};
    readout.sources = carve(carver, pairs, sizeof(int32_t));
    readout.pair = carve(carver, TILE, PAIR * width * sizeof(float));
    readout.visited = carve(carver, TILE, position_count(&network->config) * sizeof(float));
    for (int head = 0; head < HEADS; head++) {
        const linear_layer *output = &network->heads[head].output;
        two_layer_pass *pass = &readout.heads[head];
        pass->input_stride = PAIR * width;
        pass->hidden = carve(carver, TILE, output->inputs * sizeof(float));
        pass->slopes = save ? carve(carver, TILE, output->inputs * sizeof(float)) : NULL;
        pass->output = carve(carver, TILE, output->outputs * sizeof(float));
    }
    return readout;
}

void eye_begin(eye *eye, const engine *engine, int32_t count)
{
    eye->engine = engine;
    eye->pair_count = 0;
    eye->active_count = count;
    for (int32_t i = 0; i < count; i++) {
        eye->active[i] = &eye->gazes[i];
        eye->gazes[i].count = 0;
    }
}

static void begin_encoder(eye *eye, encoder_pass *pass, int32_t length)
{
    encoder_begin(eye->engine, pass, eye->active_count, length);
    pass->dropout = eye->dropout;
    pass->seed = (uint32_t)random_next(&eye->random);
}

/* A row for each token: zeros for the pair, then each patch row by row with channels together. */
static void cut_patches(const tdfn_config *config, const channel *channel, const uint8_t *pixels,
                        size_t row_stride, float *values)
{
    const float scale = (float)(1 / (255 * config->pixel_deviation));
    const float shift = (float)(-config->pixel_mean / config->pixel_deviation);
    const size_t patch = channel->patch_size, run = patch * config->channels;
    memset(values, 0, PAIR * run * patch * sizeof *values);
    values += PAIR * run * patch;
    for (size_t top = 0; top < (size_t)channel->side; top += patch)
        for (size_t left = 0; left < (size_t)channel->side * config->channels; left += run)
            for (size_t y = top; y < top + patch; y++)
                for (size_t x = left; x < left + run; x++)
                    *values++ = (float)pixels[y * row_stride + x] * scale + shift;
}

/* From the patches in `staging` to a pair for each active gaze. */
static void run_channel(eye *eye, glance *glance, const int32_t *encodings)
{
    const engine *engine = eye->engine;
    const channel *channel = glance->channel;
    const int32_t count = eye->active_count, width = eye->network->config.block.width;
    encoder_pass *pass = &glance->encoder;
    begin_encoder(eye, pass, channel->length);
    engine->backend->upload(engine->stream, glance->pixels, eye->staging,
                            count * pixel_values(channel) * sizeof(float));
    engine->backend->upload(engine->stream, glance->encodings, encodings,
                            sizeof *encodings * PAIR * count);
    engine->backend->gather_positions(engine->stream,
                                      &(saccade_tokens){pass->batch, channel->length, NULL}, width,
                                      channel->tokens, pass->tokens);
    linear_forward(engine, &channel->embedding,
                   (saccade_linear_args){.rows = pass->batch.rows,
                                         .input = glance->pixels,
                                         .residual = pass->tokens,
                                         .output = pass->tokens});

    glance->first_pair = eye->pair_count;
    float *pairs = eye->pairs + eye->pair_count * pair_size(eye);
    encoder_forward(engine, &channel->encoder, pass, pairs);
    engine->backend->gather_rows(engine->stream, PAIR * count, width, glance->encodings,
                                 eye->network->channel_encodings, pairs, pairs);
    for (int32_t i = 0; i < count; i++)
        eye->active[i]->pairs[eye->active[i]->count] = eye->pair_count++;
}

void see_overview(eye *eye, glance *glance)
{
    const tdfn_config *config = &eye->network->config;
    const size_t size = pixel_values(glance->channel);
    for (int32_t i = 0; i < eye->active_count; i++) {
        if (eye->active[i]->blank_overview)
            memset(eye->staging + i * size, 0, size * sizeof(float));
        else
            cut_patches(config, glance->channel, eye->active[i]->overview,
                        (size_t)config->overview_size * config->channels, eye->staging + i * size);
    }
    run_channel(eye, glance, (int32_t[TILE * PAIR]){0});
}

void see_region(eye *eye, glance *glance)
{
    const tdfn_config *config = &eye->network->config;
    const size_t row_stride = (size_t)config->image_size * config->channels;
    int32_t encodings[TILE * PAIR];
    for (size_t i = 0; i < (size_t)eye->active_count; i++) {
        const gaze *gaze = eye->active[i];
        const corner corner = gaze->fixations[gaze->count - 1];
        cut_patches(config, glance->channel,
                    gaze->picture + corner.y * row_stride + (size_t)corner.x * config->channels,
                    row_stride, eye->staging + i * pixel_values(glance->channel));
        encodings[PAIR * i] = encodings[PAIR * i + 1] = encoding_of_corner(config, corner);
    }
    run_channel(eye, glance, encodings);
}

void read_work_memory(eye *eye, readout *readout)
{
    const engine *engine = eye->engine;
    const size_t pairs = 1 + eye->active[0]->count, all = eye->active_count * pairs;
    int32_t sources[TILE * (1 + MOST_FIXATIONS)];
    for (int32_t i = 0; i < eye->active_count; i++)
        memcpy(sources + i * pairs, eye->active[i]->pairs, pairs * sizeof *sources);
    engine->backend->upload(engine->stream, readout->sources, sources, all * sizeof *sources);
    begin_encoder(eye, &readout->encoder, PAIR * (int32_t)pairs);
    engine->backend->gather_rows(engine->stream, (int32_t)all, (int32_t)pair_size(eye),
                                 readout->sources, eye->pairs, NULL, readout->encoder.tokens);
    encoder_forward(engine, &eye->network->hybrid, &readout->encoder, readout->pair);
}

/* The classifier reads the class token, and the other heads the reconstruction token. */
static size_t token_offset(const eye *eye, int32_t head)
{
    return head == SACCADE_HEAD_CLASSIFIER ? 0 : eye->network->config.block.width;
}

const float *run_head(const eye *eye, readout *readout, int32_t head)
{
    const tdfn_config *config = &eye->network->config;
    two_layer_pass *pass = &readout->heads[head];
    pass->rows = eye->active_count;
    pass->input = readout->pair + token_offset(eye, head);
    if (head == SACCADE_HEAD_GENERATOR) {
        const size_t positions = position_count(config),
                     size = sizeof(float) * pass->rows * positions;
        memset(eye->staging, 0, size);
        for (int32_t i = 0; i < pass->rows; i++)
            mark_visited(config, eye->active[i], -1e9F, eye->staging + i * positions);
        eye->engine->backend->upload(eye->engine->stream, readout->visited, eye->staging, size);
        pass->residual = readout->visited;
    }
    two_layer_forward(eye->engine, &eye->network->heads[head], pass);
    return pass->output;
}

int64_t glance_macs(const channel *channel)
{
    return channel->length * linear_macs(&channel->embedding) +
           encoder_macs(&channel->encoder, channel->length);
}

int64_t head_macs(const tdfn_network *network, int32_t head)
{
    return linear_macs(&network->heads[head].hidden) + linear_macs(&network->heads[head].output);
}

void head_backward(const eye *eye, const backprop *backprop, const readout *readout, int32_t head,
                   const float *output_gradient, float *pair_gradient)
{
    two_layer_backward(backprop, &eye->network->heads[head], &readout->heads[head], output_gradient,
                       true, pair_gradient + token_offset(eye, head));
}

void work_memory_backward(const eye *eye, const backprop *backprop, const readout *readout,
                          const float *pair_gradient, const block_gradients *scratch,
                          float *pair_gradients)
{
    encoder_backward(backprop, &eye->network->hybrid, &readout->encoder, pair_gradient, scratch);
    eye->engine->backend->scatter_rows(eye->engine->stream, readout->encoder.batch.rows / PAIR,
                                       (int32_t)pair_size(eye), readout->sources, scratch->tokens,
                                       pair_gradients);
}

void glance_backward(const eye *eye, const backprop *backprop, const glance *glance,
                     const float *pair_gradients, const block_gradients *scratch)
{
    const engine *engine = eye->engine;
    const channel *channel = glance->channel;
    const saccade_batch *batch = &glance->encoder.batch;
    const int32_t width = eye->network->config.block.width;
    const float *gradient = pair_gradients + glance->first_pair * pair_size(eye);
    engine->backend->scatter_rows(engine->stream, PAIR * batch->images, width, glance->encodings,
                                  gradient, gradient_of(backprop, eye->network->channel_encodings));
    encoder_backward(backprop, &channel->encoder, &glance->encoder, gradient, scratch);
    engine->backend->sum_rows(engine->stream, batch->images, channel->length * width,
                              scratch->tokens, gradient_of(backprop, channel->tokens));
    linear_backward(backprop, &channel->embedding, glance->pixels,
                    (saccade_linear_args){.rows = batch->rows, .input = scratch->tokens});
}
