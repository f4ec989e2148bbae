/* The classes of a new model, from its training data. */
#include "train/samples.h"

#include "core/error.h"
#include "io/dataset/dataset.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CLASSES = 65536 };

static int compare_labels(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    const uint64_t first = dataset_class_number(a), second = dataset_class_number(b);
    if (first == UINT64_MAX && second == UINT64_MAX)
        return strcmp(a, b);
    return (first > second) - (first < second);
}

static saccade_status keep_labels(const char **sorted, int32_t distinct, char ***labels,
                                  int32_t *count)
{
    const int32_t wanted = *count ? *count : distinct;
    const int64_t largest = dataset_class_number(sorted[distinct - 1]);
    const bool numbered = wanted != distinct;
    if (numbered && (largest < 0 || largest >= wanted))
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "classes is %d, but the data has %d labels, the last of them '%s'", wanted,
                    distinct, sorted[distinct - 1]);
    if (wanted < 2)
        return FAIL(SACCADE_ERROR_FORMAT, "every sample has the label '%s': training needs two",
                    sorted[0]);
    *labels = calloc(wanted, sizeof **labels);
    if (!*labels)
        return FAIL_MEMORY();
    *count = wanted;
    for (int32_t i = 0; i < wanted; i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", i);
        const char *label = numbered ? number : sorted[i];
        json_t *text = json_string(label);
        json_decref(text);
        if (!text)
            return FAIL(SACCADE_ERROR_FORMAT, "the label '%s' is not UTF-8 text", label);
        (*labels)[i] = strdup(label);
        if (!(*labels)[i])
            return FAIL_MEMORY();
    }
    return SACCADE_OK;
}

saccade_status find_labels(const saccade_dataset *dataset, char ***labels, int32_t *count)
{
    const size_t total = saccade_dataset_count(dataset);
    const char **sorted = calloc(total, sizeof *sorted);
    if (!sorted)
        return FAIL_MEMORY();
    for (size_t i = 0; i < total; i++)
        sorted[i] = saccade_dataset_label(dataset, i);
    qsort(sorted, total, sizeof *sorted, compare_labels);
    size_t distinct = 1;
    for (size_t i = 1; i < total; i++)
        if (compare_labels(&sorted[i], &sorted[distinct - 1]) != 0)
            sorted[distinct++] = sorted[i];
    const saccade_status status =
        distinct > MOST_CLASSES
            ? FAIL(SACCADE_ERROR_LIMIT, "the data has %zu classes, more than the limit of %d",
                   distinct, MOST_CLASSES)
            : keep_labels(sorted, (int32_t)distinct, labels, count);
    free(sorted);
    return status;
}
