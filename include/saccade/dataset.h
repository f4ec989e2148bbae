/* Labelled images: a folder with labels.csv, with class subfolders, or with IDX files. A data set
 * never changes, so any number of threads may use it at once. */
#ifndef SACCADE_DATASET_H
#define SACCADE_DATASET_H

#include "image.h"

typedef struct saccade_dataset saccade_dataset;

/* Reads `split` and `max_pixels`. Photos are listed now and decoded when asked for. */
SACCADE_API saccade_status saccade_dataset_open(const char *folder, const saccade_options *options,
                                                saccade_dataset **dataset);

/* Copies `count` pictures from the caller's arrays. Each lies like `first`, and `picture_stride`
 * bytes after the one before. A class is an index into `names`; with no names (NULL and 0) its
 * label is its number. */
SACCADE_API saccade_status saccade_dataset_from_arrays(const saccade_view *first,
                                                       int64_t picture_stride,
                                                       const int32_t *classes, size_t count,
                                                       const char *const *names, size_t name_count,
                                                       saccade_dataset **dataset);
SACCADE_API void saccade_dataset_destroy(saccade_dataset *dataset);

SACCADE_API size_t saccade_dataset_count(const saccade_dataset *dataset);

/* A sample's label as the data set spells it: a class name or a number. The data set owns it.
 * NULL if there is no such sample. */
SACCADE_API const char *saccade_dataset_label(const saccade_dataset *dataset, size_t sample);

/* A new image of a sample, which the caller destroys and which may outlive the data set. */
SACCADE_API saccade_status saccade_dataset_image(const saccade_dataset *dataset, size_t sample,
                                                 saccade_image **image);

/* Writes each sample's class among a model's `labels`, matching by name or class number and never
 * by order. A label that fits no class, or several, is an error that names it. `classes` has room
 * for saccade_dataset_count values. */
SACCADE_API saccade_status saccade_dataset_match(const saccade_dataset *dataset,
                                                 const char *const *labels, size_t label_count,
                                                 int32_t *classes);

#endif
