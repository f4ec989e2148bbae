/* What the sources of a data set share. */
#ifndef SACCADE_IO_DATASET_H
#define SACCADE_IO_DATASET_H

#include "io/dataset/listing.h"
#include "io/dataset/names.h"
#include "io/image/load.h"

#include <saccade/dataset.h>

#include <stdatomic.h>
#include <stdbool.h>

/* Memory that grows at its end. All zeros is empty. */
typedef struct byte_list {
    char *data;
    size_t size, capacity;
} byte_list;

saccade_status byte_list_append(byte_list *list, const void *bytes, size_t size);

typedef struct dataset_sample {
    size_t file, label; /* offsets into the data set's text */
    size_t line;        /* of the label file, or 0 */
} dataset_sample;

struct saccade_dataset {
    atomic_int sharers; /* owners beyond the first */
    char *folder;       /* for arrays, what errors call them */
    char *root;         /* the folder's absolute path, since photos are read after a chdir too */
    char *label_file;   /* NULL for class folders */
    int64_t max_pixels;
    byte_list text, samples;
    byte_list pixels; /* IDX and arrays: every sample's packed pixels */
    int32_t width, height, format;
};

/* Adds an owner, which saccade_dataset_destroy drops. */
saccade_dataset *dataset_retain(const saccade_dataset *dataset);

/* `file` is absolute or relative to the folder; it is empty for IDX and arrays. */
saccade_status dataset_add(saccade_dataset *dataset, const char *file, const char *label,
                           size_t line);

saccade_status dataset_check_sample(const saccade_dataset *dataset, size_t sample);

/* Of a sample that exists. */
const char *dataset_file(const saccade_dataset *dataset, size_t sample);
size_t dataset_line(const saccade_dataset *dataset, size_t sample);

/* For each sample, the first one with the same text, in a list that the caller frees. */
typedef const char *(*sample_text)(const saccade_dataset *dataset, size_t sample);
saccade_status dataset_find_firsts(const saccade_dataset *dataset, sample_text text_of,
                                   size_t **firsts);

/* Opening a pipe would wait for a writer, and a device may never end. */
saccade_status dataset_check_regular(const char *path);

/* saccade_dataset_image for a sample that exists. A photo follows the goal, if there is one. */
saccade_status dataset_load(const saccade_dataset *dataset, size_t sample, const image_goal *goal,
                            saccade_image **image);
void dataset_prefetch(const saccade_dataset *dataset, size_t sample);

/* Puts where a sample came from before the current error message. */
void dataset_locate_error(const saccade_dataset *dataset, size_t sample);

/* Each reader fills an empty data set. */
saccade_status dataset_read_labels_csv(saccade_dataset *dataset);
saccade_status dataset_read_idx(saccade_dataset *dataset, const char *split);
saccade_status dataset_read_class_folders(saccade_dataset *dataset, const folder_listing *listing);

/* The labels come first, and say how many pictures there are. */
saccade_status dataset_copy_labels(saccade_dataset *dataset, const int32_t *classes, size_t count,
                                   const char *const *names, size_t name_count);
saccade_status dataset_copy_pictures(saccade_dataset *dataset, const saccade_view *first,
                                     int64_t stride);

/* Whether two models' labels for one class could mean the same. One that is only the class's number
 * agrees with any. */
saccade_status labels_agree(const char *one, const char *other, int32_t class_index, bool *agree);

bool is_idx_name(const char *name);

#endif
