#include "tdfn/network.h"

#include "core/error.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static saccade_status list_encoder(tdfn_network *network, const char *scope, encoder *encoder)
{
    static const block_names names = {.attention_norm = "norm1",
                                      .mlp_norm = "norm2",
                                      .qkv = {"attn.qkv"},
                                      .projection = "attn.proj",
                                      .expand = "mlp.fc1",
                                      .contract = "mlp.fc2"};
    const tdfn_config *config = &network->config;
    parameter_table *table = &network->parameters.table;
    *encoder = (struct encoder){.shape = config->block,
                                .depth = config->depth,
                                .keep = PAIR,
                                .blocks = calloc(config->depth, sizeof *encoder->blocks)};
    if (!encoder->blocks)
        return FAIL_MEMORY();
    for (int32_t i = 0; i < config->depth; i++) {
        char block_scope[PARAMETER_NAME_SIZE];
        snprintf(block_scope, sizeof block_scope, "%sblocks.%d.", scope, i);
        parameters_add_block(table, block_scope, &names, &config->block, true, NULL,
                             &encoder->blocks[i]);
    }
    parameters_add_norm(table, scope, "norm", &encoder->norm, &config->block);
    return SACCADE_OK;
}

static void list_table(tdfn_network *network, const char *scope, const char *name, int32_t rows,
                       float **array)
{
    parameters_add(&network->parameters.table, scope, name,
                   (parameter){.shape = SHAPE(rows, network->config.block.width),
                               .place = PLACE_ARRAY,
                               .array = array,
                               .initial_deviation = 0.5F});
}

static saccade_status list_channel(tdfn_network *network, const char *scope, int32_t side,
                                   int32_t patch_size, channel *channel)
{
    const tdfn_config *config = &network->config;
    channel->side = side;
    channel->patch_size = patch_size;
    channel->length = PAIR + (side / patch_size) * (side / patch_size);
    parameters_add_linear(&network->parameters.table, scope, "embedding", &channel->embedding,
                          config->block.width, patch_size * patch_size * config->channels, false,
                          (parameter){.initial_deviation = 1.2F});
    list_table(network, scope, "tokens", channel->length, &channel->tokens);
    return list_encoder(network, scope, &channel->encoder);
}

static void list_head(tdfn_network *network, int32_t index, const char *scope, int32_t hidden,
                      int32_t activation, int32_t outputs)
{
    two_layer *head = &network->heads[index];
    parameter_table *table = &network->parameters.table;
    head->activation = activation;
    parameters_add_linear(table, scope, "fc1", &head->hidden, hidden, network->config.block.width,
                          true, (parameter){.hidden = true, .initial_deviation = 1});
    parameters_add_linear(table, scope, "fc2", &head->output, outputs, hidden, true,
                          (parameter){.initial_deviation = 0.1F});
}

saccade_status network_list_parameters(tdfn_network *network)
{
    const tdfn_config *config = &network->config;
    const int32_t width = config->block.width;
    TRY(list_channel(network, "low.", config->overview_size, config->overview_patch,
                     &network->low));
    TRY(list_channel(network, "high.", config->region_size, config->region_patch, &network->high));
    list_table(network, "hybrid.", "channel_encodings",
               1 + config->encoding_grid_size * config->encoding_grid_size,
               &network->channel_encodings);
    TRY(list_encoder(network, "hybrid.", &network->hybrid));
    list_head(network, SACCADE_HEAD_CLASSIFIER, "classifier.", 4 * width, SACCADE_ACTIVATION_GELU,
              config->class_count);
    list_head(network, SACCADE_HEAD_RECONSTRUCTOR, "reconstructor.", 2 * width,
              SACCADE_ACTIVATION_GELU, picture_size(config));
    network->generator_entry = network->parameters.table.count;
    list_head(network, SACCADE_HEAD_GENERATOR, "generator.", 4 * width,
              SACCADE_ACTIVATION_LEAKY_RELU, position_count(config));
    return parameters_finish(&network->parameters.table);
}

void network_release(tdfn_network *network, saccade_context *context)
{
    flat_release(&network->parameters, context);
    free(network->low.encoder.blocks);
    free(network->high.encoder.blocks);
    free(network->hybrid.blocks);
    tdfn_config_release(&network->config);
}

/* Fills a square table with plane waves of random direction and length, so that neighbouring places
 * start alike and distances can be read off. `reach` is about how far, in places, likeness lasts.
 */
static void fill_with_waves(float *table, int32_t side, int32_t width, float reach, float deviation,
                            random_source *random)
{
    float across = 0, down = 0, phase = 0;
    for (int32_t i = 0; i < width; i++) {
        if (i % 2 == 0) {
            across = random_normal(random) / reach;
            down = random_normal(random) / reach;
            phase = 2 * (float)M_PI * random_unit(random);
        } else {
            phase += (float)M_PI_2;
        }
        for (int32_t y = 0; y < side; y++)
            for (int32_t x = 0; x < side; x++)
                table[((size_t)y * side + x) * width + i] =
                    deviation * (float)M_SQRT2 * cosf(across * (float)x + down * (float)y + phase);
    }
}

saccade_status network_initialize(const tdfn_network *network, engine *engine, uint64_t seed)
{
    const tdfn_config *config = &network->config;
    const flat_parameters *flat = &network->parameters;
    const int32_t width = config->block.width;
    float *host = malloc(flat->size * sizeof *host);
    if (!host)
        return FAIL_MEMORY();
    random_source random = {seed};
    flat_initialize(flat, &random, host);
    const channel *channels[] = {&network->low, &network->high};
    for (int i = 0; i < 2; i++)
        fill_with_waves(host + (channels[i]->tokens - flat->values) + (size_t)PAIR * width,
                        channels[i]->side / channels[i]->patch_size, width, 1, 1.2F, &random);
    fill_with_waves(
        host + (network->channel_encodings - flat->values) + width, config->encoding_grid_size,
        width, 1.5F * (float)config->region_size / (float)config->channel_region, 0.9F, &random);
    engine->backend->upload(engine->stream, flat->values, host, flat->size * sizeof *host);
    free(host);
    return flat_pack(flat, engine);
}
