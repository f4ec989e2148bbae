/* The network's steps for a tile of pictures, forward and backward. Inference and training differ
 * only in whether each step has memory of its own. */
#ifndef SACCADE_TDFN_EYE_H
#define SACCADE_TDFN_EYE_H

#include "tdfn/network.h"
#include "tdfn/sensor.h"

enum { TILE = 8 }; /* pictures whose tokens stay in the cache together */

typedef struct eye {
    const engine *engine;
    const tdfn_network *network;
    gaze gazes[TILE];
    /* The gazes that the next step serves, which have made equally many fixations. */
    gaze *active[TILE];
    int32_t active_count;
    float *pairs; /* every pair that the channels have given, with its channel encoding */
    int32_t pair_count;
    float dropout;
    random_source random; /* for dropout */
    float *staging;       /* host: a row for each picture of anything that goes up or comes down */
    host_buffer host;
} eye;

/* One channel's look at each active picture. */
typedef struct glance {
    const channel *channel;
    encoder_pass encoder;
    float *pixels;
    int32_t *encodings, first_pair;
} glance;

/* The hybrid encoder over each active picture's work memory, and the heads after it. */
typedef struct readout {
    encoder_pass encoder;
    int32_t *sources;
    float *pair, *visited;
    two_layer_pass heads[HEADS];
} readout;

/* Sets up the host memory of an eye that is all zeros. */
saccade_status eye_create(eye *eye, const tdfn_network *network);
void eye_release(eye *eye);

/* With `save`, a backward pass can follow. */
void eye_carve(eye *eye, carver *carver, int32_t fixations);
glance glance_carve(carver *carver, const channel *channel, bool save);
readout readout_carve(carver *carver, const tdfn_network *network, int32_t fixations, bool save);

/* Makes the first `count` gazes active, with no fixations and an empty work memory. */
void eye_begin(eye *eye, const engine *engine, int32_t count);

/* Adds to each work memory: the overview's pair, or that of the gaze's latest fixation. */
void see_overview(eye *eye, glance *glance);
void see_region(eye *eye, glance *glance);

/* Fills `readout->pair`. */
void read_work_memory(eye *eye, readout *readout);

/* One head's output for that pair, before any softmax. The generator's rules out visited places. */
const float *run_head(const eye *eye, readout *readout, int32_t head);

/* For one picture. */
int64_t glance_macs(const channel *channel);
int64_t head_macs(const tdfn_network *network, int32_t head);

/* The backward steps, in the reverse of their order above. `pair_gradients` lies like the eye's
 * pairs, and `pair_gradient` like the readout's. Both are added to. */
void head_backward(const eye *eye, const backprop *backprop, const readout *readout, int32_t head,
                   const float *output_gradient, float *pair_gradient);
void work_memory_backward(const eye *eye, const backprop *backprop, const readout *readout,
                          const float *pair_gradient, const block_gradients *scratch,
                          float *pair_gradients);
void glance_backward(const eye *eye, const backprop *backprop, const glance *glance,
                     const float *pair_gradients, const block_gradients *scratch);

#endif
