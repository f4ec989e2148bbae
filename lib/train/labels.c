/* The classes of a new model, from its training data. */
#include "train/samples.h"

#include "core/error.h"
#include "io/dataset/dataset.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CLASSES = 65536 };

typedef struct spelling {
    label_forms forms;
    size_t sample; /* the first that has it */
} spelling;

/* Names come last, and with them digits too many to be read as a number. */
static int64_t rank_of(const spelling *label)
{
    const int64_t number = dataset_class_number(label->forms.plain);
    return number < 0 ? INT64_MAX : number;
}

static int compare_classes(const spelling *a, const spelling *b)
{
    const int64_t first = rank_of(a), second = rank_of(b);
    return first == second ? strcmp(a->forms.plain, b->forms.plain) : first > second ? 1 : -1;
}

/* A class's shortest spelling comes first. */
static int compare_spellings(const void *left, const void *right)
{
    const spelling *a = left, *b = right;
    const int order = compare_classes(a, b);
    const size_t first = strlen(a->forms.text), second = strlen(b->forms.text);
    if (order != 0 || first == second)
        return order != 0 ? order : strcmp(a->forms.text, b->forms.text);
    return first > second ? 1 : -1;
}

static int compare_folded(const spelling *a, const spelling *b)
{
    const char *first = a->forms.folded, *second = b->forms.folded;
    return compare_loosely(first, strlen(first), second, strlen(second));
}

static int compare_looks(const void *left, const void *right)
{
    const spelling *a = left, *b = right;
    const int order = compare_folded(a, b);
    return order != 0 ? order : (a->sample > b->sample) - (a->sample < b->sample);
}

/* In a typed list, `Cat` beside `cat` or a stray `NaN` is more likely a slip than a class. This
 * reorders the classes. */
static saccade_status check_for_slips(const saccade_dataset *dataset, spelling *classes,
                                      size_t count)
{
    qsort(classes, count, sizeof *classes, compare_looks);
    for (size_t i = 0; i < count; i++) {
        const char *label = classes[i].forms.text;
        if (i > 0 && compare_folded(&classes[i - 1], &classes[i]) == 0)
            error_set(
                "the label '%.200s' is nearly '%.200s', on line %zu; spell them alike, or set "
                "classes to %zu to keep both",
                label, classes[i - 1].forms.text, dataset_line(dataset, classes[i - 1].sample),
                count);
        else if (is_one_of(label, "nan|n/a|<na>|null") || strcmp(label, "NA") == 0)
            error_set("the label '%s' looks like a missing value; delete such rows, or set classes "
                      "to %zu to keep it",
                      label, count);
        else
            continue;
        dataset_locate_error(dataset, classes[i].sample);
        return SACCADE_ERROR_FORMAT;
    }
    return SACCADE_OK;
}

static saccade_status keep_labels(const spelling *sorted, int32_t distinct, char ***labels,
                                  int32_t *count)
{
    const int32_t wanted = *count ? *count : distinct;
    const bool numbered = wanted != distinct;
    if (numbered && rank_of(&sorted[distinct - 1]) >= wanted)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "classes is %d, but the data has %d labels, the last of them '%s'", wanted,
                    distinct, sorted[distinct - 1].forms.text);
    if (wanted < 2)
        return FAIL(SACCADE_ERROR_FORMAT, "every sample has the label '%.200s': training needs two",
                    sorted[0].forms.text);
    *labels = calloc(wanted, sizeof **labels);
    if (!*labels)
        return FAIL_MEMORY();
    *count = wanted;
    for (int32_t i = 0; i < wanted; i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", i);
        (*labels)[i] = strdup(numbered ? number : sorted[i].forms.text);
        if (!(*labels)[i])
            return FAIL_MEMORY();
    }
    return SACCADE_OK;
}

/* `spellings` holds every one made, even after a failure. */
static saccade_status list_spellings(const saccade_dataset *dataset, const size_t *firsts,
                                     byte_list *spellings)
{
    for (size_t i = 0; i < saccade_dataset_count(dataset); i++) {
        if (firsts[i] != i)
            continue;
        const char *label = saccade_dataset_label(dataset, i);
        if (!text_is_utf8(label)) { /* which config.json could not hold */
            error_set("the label '%.200s' is not UTF-8 text; save or rename it as that", label);
            dataset_locate_error(dataset, i);
            return SACCADE_ERROR_FORMAT;
        }
        TRY(byte_list_append(spellings, &(spelling){.sample = i}, sizeof(spelling)));
        spelling *added = (spelling *)(spellings->data + spellings->size) - 1;
        TRY(label_forms_make(label, &added->forms));
    }
    return SACCADE_OK;
}

static saccade_status choose_labels(const saccade_dataset *dataset, spelling *sorted, size_t total,
                                    char ***labels, int32_t *count)
{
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
        return FAIL(SACCADE_ERROR_LIMIT, "%s: has %zu classes, more than the limit of %d",
                    dataset->folder, distinct, MOST_CLASSES);
    const bool may_have_slips = *count == 0 && dataset_line(dataset, 0) > 0;
    TRY(keep_labels(sorted, (int32_t)distinct, labels, count));
    return may_have_slips ? check_for_slips(dataset, sorted, distinct) : SACCADE_OK;
}

saccade_status find_labels(const saccade_dataset *dataset, char ***labels, int32_t *count)
{
    size_t *firsts;
    TRY(dataset_find_firsts(dataset, saccade_dataset_label, &firsts));
    byte_list list = {0};
    saccade_status status = list_spellings(dataset, firsts, &list);
    free(firsts);
    spelling *spellings = (spelling *)list.data;
    const size_t total = list.size / sizeof *spellings;
    if (status == SACCADE_OK && spellings) /* no data set is empty */
        status = choose_labels(dataset, spellings, total, labels, count);
    for (size_t i = 0; i < total; i++)
        label_forms_release(&spellings[i].forms);
    free(spellings);
    return status;
}
