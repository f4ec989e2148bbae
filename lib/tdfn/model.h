/* The TDFN handle, for the files that implement it and for the trainer. */
#ifndef SACCADE_TDFN_MODEL_H
#define SACCADE_TDFN_MODEL_H

#include "core/idle.h"
#include "tdfn/viewer.h"

struct saccade_tdfn {
    atomic_int references;
    saccade_context *context;
    tdfn_network network;
    idle_list viewers;
};

/* A handle whose network is all zeros. */
saccade_status model_create(saccade_context *context, saccade_tdfn **model);

/* Gives an empty network the config and weights of a folder or a built-in model. */
saccade_status network_load(tdfn_network *network, engine *engine, const char *folder,
                            const saccade_options *limits);

/* A viewer is the caller's alone until it is put back. NULL may be put back. */
saccade_status take_viewer(saccade_tdfn *model, viewer **viewer);
void put_back_viewer(saccade_tdfn *model, viewer *viewer);

result_shape model_result_shape(const saccade_tdfn *model, size_t images, int32_t most_fixations);

/* Checks a head's number, and that `count` values are room for its output. */
saccade_status check_head(const saccade_tdfn *model, int32_t head, size_t count);

#endif
