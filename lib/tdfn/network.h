/* A TDFN's weights, under the paper's names. */
#ifndef SACCADE_TDFN_NETWORK_H
#define SACCADE_TDFN_NETWORK_H

#include "nn/encoder.h"
#include "nn/flat.h"
#include "tdfn/config.h"

#include <saccade/tdfn.h>

enum { PAIR = 2, HEADS = SACCADE_HEAD_GENERATOR + 1 }; /* a class and a reconstruction token */

/* The low- or the high-resolution channel. */
typedef struct channel {
    int32_t side, patch_size, length; /* pixels, pixels and tokens, the pair included */
    linear_layer embedding;           /* with no bias: that is part of `tokens` */
    float *tokens;                    /* the pair, then each patch's position encoding */
    encoder encoder;
} channel;

typedef struct tdfn_network {
    tdfn_config config;
    channel low, high;
    float *channel_encodings; /* the low-resolution channel's, then each region's, row by row */
    encoder hybrid;
    two_layer heads[HEADS];
    flat_parameters parameters;
    size_t generator_entry; /* the generator's parameters end the table, from this entry on */
} tdfn_network;

/* Fills the parameter table from `network->config`, ready for flat_allocate. Release the network
 * even after a failure. */
saccade_status network_list_parameters(tdfn_network *network);
void network_release(tdfn_network *network, saccade_context *context);

/* Gives an allocated network its first weights. */
saccade_status network_initialize(const tdfn_network *network, engine *engine, uint64_t seed);

#endif
