/* The classes of a new model, from its training data. */
#include "train/samples.h"

#include "core/error.h"
#include "io/dataset/dataset.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CLASSES = 65536 };

typedef struct spelling {
    const char *text;
    char *composed;
} spelling;

/* Names come last, and with them digits too many to be read as a number. */
static int64_t rank_of(const spelling *label)
{
    const int64_t number = dataset_class_number(label->text);
    return number < 0 ? INT64_MAX : number;
}

static int compare_classes(const spelling *a, const spelling *b)
{
    const int64_t first = rank_of(a), second = rank_of(b);
    if (first == INT64_MAX && second == INT64_MAX)
        return strcmp(a->composed, b->composed);
    return (first > second) - (first < second);
}

/* A class's shortest spelling comes first. */
static int compare_spellings(const void *left, const void *right)
{
    const spelling *a = left, *b = right;
    const int order = compare_classes(a, b);
    const size_t first = strlen(a->text), second = strlen(b->text);
    return order != 0 ? order : (first > second) - (first < second);
}

static saccade_status keep_labels(const spelling *sorted, int32_t distinct, char ***labels,
                                  int32_t *count)
{
    const int32_t wanted = *count ? *count : distinct;
    const int64_t largest = dataset_class_number(sorted[distinct - 1].text);
    const bool numbered = wanted != distinct;
    if (numbered && (largest < 0 || largest >= wanted))
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "classes is %d, but the data has %d labels, the last of them '%s'", wanted,
                    distinct, sorted[distinct - 1].text);
    if (wanted < 2)
        return FAIL(SACCADE_ERROR_FORMAT, "every sample has the label '%s': training needs two",
                    sorted[0].text);
    *labels = calloc(wanted, sizeof **labels);
    if (!*labels)
        return FAIL_MEMORY();
    *count = wanted;
    for (int32_t i = 0; i < wanted; i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", i);
        const char *label = numbered ? number : sorted[i].text;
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

static saccade_status sort_labels(const saccade_dataset *dataset, spelling *sorted, char ***labels,
                                  int32_t *count)
{
    const size_t total = saccade_dataset_count(dataset);
    for (size_t i = 0; i < total; i++) {
        sorted[i].text = saccade_dataset_label(dataset, i);
        TRY(text_normalize(sorted[i].text, TEXT_COMPOSED, &sorted[i].composed));
    }
    qsort(sorted, total, sizeof *sorted, compare_spellings);
    size_t distinct = 1;
    for (size_t i = 1; i < total; i++) {
        const spelling next = sorted[i];
        if (compare_classes(&next, &sorted[distinct - 1]) == 0)
            continue;
        sorted[i] = sorted[distinct];
        sorted[distinct++] = next;
    }
    if (distinct > MOST_CLASSES)
        return FAIL(SACCADE_ERROR_LIMIT, "the data has %zu classes, more than the limit of %d",
                    distinct, MOST_CLASSES);
    return keep_labels(sorted, (int32_t)distinct, labels, count);
}

saccade_status find_labels(const saccade_dataset *dataset, char ***labels, int32_t *count)
{
    const size_t total = saccade_dataset_count(dataset);
    spelling *sorted = calloc(total, sizeof *sorted);
    if (!sorted)
        return FAIL_MEMORY();
    const saccade_status status = sort_labels(dataset, sorted, labels, count);
    for (size_t i = 0; i < total; i++)
        free(sorted[i].composed);
    free(sorted);
    return status;
}
