/* A data set as the trainer holds it: every picture at the model's size, in memory. */
#ifndef SACCADE_TRAIN_SAMPLES_H
#define SACCADE_TRAIN_SAMPLES_H

#include "core/engine.h"
#include "core/random.h"

#include <saccade/dataset.h>

/* All zeros is empty. */
typedef struct samples {
    size_t count, training_count;
    int32_t side, channels;
    uint8_t *pixels;
    int32_t *classes;
    uint32_t *split; /* the training samples, then the held-out ones */
    uint32_t *order; /* the training samples, as the current epoch takes them */
    double mean, deviation;
    uint64_t fingerprint; /* of the pixels and classes */
} samples;

/* The data set's distinct labels: numbers in their order, then names in byte order, however their
 * accents are encoded. `*count` may ask for more classes than that, which numbered labels allow.
 * Release the labels even after a failure. */
saccade_status find_labels(const saccade_dataset *dataset, char ***labels, int32_t *count);

/* 3 if any of a few samples spread through the data set has colour, and otherwise 1. */
saccade_status find_channels(const saccade_dataset *dataset, int32_t *channels);

/* Reads `validation` and `seed`, and reports progress. Release the samples even after a failure. */
saccade_status samples_load(samples *samples, engine *engine, const saccade_dataset *dataset,
                            char *const *labels, int32_t label_count,
                            const saccade_options *settings, const saccade_options *progress);
void samples_release(samples *samples);

void samples_shuffle(const samples *samples, random_source random);

const uint8_t *sample_pixels(const samples *samples, size_t sample);

/* A sample shifted, turned and zoomed at random, by up to 1/16 of its side, 15 degrees and 15% for
 * a strength of 1. */
void augment_sample(const samples *samples, size_t sample, float strength, random_source *random,
                    uint8_t *pixels);

#endif
