/* The data set handle. */
#include "io/dataset/dataset.h"

#include "core/error.h"
#include "core/file.h"
#include "core/floats.h"
#include "core/options.h"
#include "core/random.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

saccade_status byte_list_append(byte_list *list, const void *bytes, size_t size)
{
    if (size == 0)
        return SACCADE_OK;
    if (size > list->capacity - list->size) {
        const size_t capacity = 2 * list->size + size;
        char *grown = list->size < PTRDIFF_MAX / 2 ? realloc(list->data, capacity) : NULL;
        if (!grown)
            return FAIL_MEMORY();
        list->data = grown;
        list->capacity = capacity;
    }
    memcpy(list->data + list->size, bytes, size);
    list->size += size;
    return SACCADE_OK;
}

static const dataset_sample *sample_at(const saccade_dataset *dataset, size_t sample)
{
    return (const dataset_sample *)dataset->samples.data + sample;
}

saccade_status dataset_add(saccade_dataset *dataset, const char *file, const char *label,
                           size_t line)
{
    dataset_sample sample = {.file = dataset->text.size, .line = line};
    TRY(byte_list_append(&dataset->text, file, strlen(file) + 1));
    sample.label = dataset->text.size;
    TRY(byte_list_append(&dataset->text, label, strlen(label) + 1));
    return byte_list_append(&dataset->samples, &sample, sizeof sample);
}

void dataset_locate_error(const saccade_dataset *dataset, size_t sample)
{
    const size_t line = sample_at(dataset, sample)->line;
    if (line > 0)
        error_set("%s: line %zu: %s", dataset->label_file, line, saccade_error_message());
    else
        error_set("%s: %s", dataset->label_file ? dataset->label_file : dataset->folder,
                  saccade_error_message());
}

static saccade_status read_by_layout(saccade_dataset *dataset, const folder_listing *listing,
                                     const saccade_options *options)
{
    const char *label_name = NULL;
    bool has_idx = false;
    for (int i = 0; i < listing->count; i++) {
        const char *name = listing->entries[i]->d_name;
        if (is_one_of(name, "labels.csv"))
            label_name = name; /* lower case sorts last, so it wins */
        has_idx |= is_idx_name(name);
    }
    if (!label_name)
        return has_idx ? dataset_read_idx(dataset, option_string(options, OPTION_SPLIT))
                       : dataset_read_class_folders(dataset, listing);
    TRY(path_join(dataset->folder, label_name, &dataset->label_file));
    return dataset_read_labels_csv(dataset);
}

static saccade_status read_dataset(saccade_dataset *dataset, const char *folder,
                                   const saccade_options *options)
{
    dataset->folder = strdup(folder);
    if (!dataset->folder)
        return FAIL_MEMORY();
    dataset->root = realpath(folder, NULL);
    if (!dataset->root)
        return FAIL_IO(folder);
    struct stat facts;
    if (stat(folder, &facts) == 0 && S_ISREG(facts.st_mode))
        return FAIL(SACCADE_ERROR_IO, "%s: is a file; give the folder that holds it", folder);
    dataset->max_pixels = option_int(options, OPTION_MAX_PIXELS);
    folder_listing listing;
    TRY(listing_read(folder, &listing));
    const saccade_status status = read_by_layout(dataset, &listing, options);
    listing_release(&listing);
    return status;
}

saccade_status saccade_dataset_open(const char *folder, const saccade_options *options,
                                    saccade_dataset **dataset)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(dataset);
    *dataset = NULL;
    REQUIRE(folder);
    saccade_dataset *opened = calloc(1, sizeof *opened);
    if (!opened)
        return FAIL_MEMORY();
    const saccade_status status = read_dataset(opened, folder, options);
    if (status == SACCADE_OK)
        *dataset = opened;
    else
        saccade_dataset_destroy(opened);
    return status;
}

saccade_status saccade_dataset_from_arrays(const saccade_view *first, int64_t picture_stride,
                                           const int32_t *classes, size_t count,
                                           const char *const *names, size_t name_count,
                                           saccade_dataset **dataset)
{
    REQUIRE(dataset);
    *dataset = NULL;
    if (count == 0)
        return FAIL(SACCADE_ERROR_ARGUMENT, "a data set needs at least one picture");
    REQUIRE_AT_MOST(count, INT32_MAX);
    REQUIRE_AT_MOST(name_count, INT32_MAX);
    REQUIRE(first);
    REQUIRE(classes);
    saccade_dataset *made = calloc(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY();
    made->folder = strdup("the arrays");
    saccade_status status =
        made->folder ? dataset_copy_labels(made, classes, count, names, name_count) : FAIL_MEMORY();
    if (status == SACCADE_OK)
        status = dataset_copy_pictures(made, first, picture_stride);
    if (status == SACCADE_OK)
        *dataset = made;
    else
        saccade_dataset_destroy(made);
    return status;
}

saccade_dataset *dataset_retain(const saccade_dataset *dataset)
{
    saccade_dataset *shared = (saccade_dataset *)dataset; /* no reader sees the count */
    atomic_fetch_add(&shared->sharers, 1);
    return shared;
}

void saccade_dataset_destroy(saccade_dataset *dataset)
{
    if (!dataset || atomic_fetch_sub(&dataset->sharers, 1) > 0)
        return;
    free(dataset->folder);
    free(dataset->root);
    free(dataset->label_file);
    free(dataset->text.data);
    free(dataset->samples.data);
    free(dataset->pixels.data);
    free(dataset);
}

size_t saccade_dataset_count(const saccade_dataset *dataset)
{
    return dataset ? dataset->samples.size / sizeof(dataset_sample) : 0;
}

const char *saccade_dataset_label(const saccade_dataset *dataset, size_t sample)
{
    if (sample >= saccade_dataset_count(dataset))
        return NULL;
    return dataset->text.data + sample_at(dataset, sample)->label;
}

const char *dataset_file(const saccade_dataset *dataset, size_t sample)
{
    return dataset->text.data + sample_at(dataset, sample)->file;
}

size_t dataset_line(const saccade_dataset *dataset, size_t sample)
{
    return sample_at(dataset, sample)->line;
}

saccade_status dataset_check_sample(const saccade_dataset *dataset, size_t sample)
{
    if (sample >= saccade_dataset_count(dataset))
        return FAIL(SACCADE_ERROR_ARGUMENT, "%s: there is no sample %zu among %zu", dataset->folder,
                    sample, saccade_dataset_count(dataset));
    return SACCADE_OK;
}

saccade_status dataset_find_firsts(const saccade_dataset *dataset, sample_text text_of,
                                   size_t **firsts)
{
    const size_t count = dataset->samples.size / sizeof(dataset_sample), size = 2 * count + 1;
    size_t *slots = calloc(size, sizeof *slots); /* a hash table of samples, counted from 1 */
    *firsts = slots ? calloc(count, sizeof **firsts) : NULL;
    for (size_t i = 0; *firsts && i < count; i++) {
        const char *text = text_of(dataset, i);
        random_source hash = {0};
        random_absorb(&hash, text, strlen(text));
        size_t slot = random_next(&hash) % size;
        while (slots[slot] && strcmp(text_of(dataset, slots[slot] - 1), text) != 0)
            slot = (slot + 1) % size;
        slots[slot] = slots[slot] ? slots[slot] : i + 1;
        (*firsts)[i] = slots[slot] - 1;
    }
    free(slots);
    return *firsts ? SACCADE_OK : FAIL_MEMORY();
}
