/* From a data set's labels to a model's classes. */
#include "core/error.h"
#include "io/dataset/dataset.h"

#include <stdlib.h>
#include <string.h>

/* A model's whole label, or one of its comma-separated synonyms, folded. */
typedef struct class_name {
    const char *text;
    size_t length;
    int32_t class_index;
    bool whole;
} class_name;

typedef struct class_table {
    label_forms *labels;
    int32_t label_count;
    byte_list names; /* of class_name, sorted loosely */
    bool has_names;
    bool names_are_other_numbers; /* as in "1", "2", "3", where a label 0 is not class 0 */
} class_table;

typedef enum closeness { UNRELATED, SYNONYM, LOOSE, PLAIN, EXACT } closeness;

/* What a model with no names calls a class. */
static bool is_placeholder(const label_forms *label, int32_t class_index)
{
    const size_t prefix = strncmp(label->plain, "LABEL_", 6) == 0 ? 6 : 0;
    return dataset_class_number(label->plain + prefix) == class_index;
}

static int compare_names(const void *left, const void *right)
{
    const class_name *a = left, *b = right;
    const int order = compare_loosely(a->text, a->length, b->text, b->length);
    return order != 0 ? order : a->class_index - b->class_index;
}

static saccade_status list_names(const char *label, int32_t class_index, byte_list *names)
{
    class_name name = {label, strlen(label), class_index, true};
    TRY(byte_list_append(names, &name, sizeof name));
    if (!strchr(label, ','))
        return SACCADE_OK;
    for (name.whole = false; *label; label += strcspn(label, ",")) {
        name.text = label += strspn(label, ", ");
        name.length = strcspn(label, ",");
        while (name.length > 0 && label[name.length - 1] == ' ')
            name.length--;
        TRY(byte_list_append(names, &name, sizeof name));
    }
    return SACCADE_OK;
}

/* Close the table even after a failure. */
static saccade_status table_open(class_table *table, const char *const *labels, int32_t count)
{
    *table = (class_table){.labels = calloc(count, sizeof *table->labels)};
    if (!table->labels)
        return FAIL_MEMORY();
    table->label_count = count;
    for (int32_t i = 0; i < count; i++) {
        if (!labels[i])
            return FAIL(SACCADE_ERROR_ARGUMENT, "the model's label %d is NULL", i);
        TRY(label_forms_make(labels[i], &table->labels[i]));
        TRY(list_names(table->labels[i].folded, i, &table->names));
        const int64_t number = dataset_class_number(table->labels[i].plain);
        table->names_are_other_numbers |= number >= 0 && number != i;
        table->has_names |= !is_placeholder(&table->labels[i], i);
    }
    qsort(table->names.data, table->names.size / sizeof(class_name), sizeof(class_name),
          compare_names);
    return SACCADE_OK;
}

static void table_close(class_table *table)
{
    for (int32_t i = 0; i < table->label_count; i++)
        label_forms_release(&table->labels[i]);
    free(table->labels);
    free(table->names.data);
}

static const class_name *first_name_not_below(const class_table *table, const char *label,
                                              size_t length)
{
    const class_name *names = (const class_name *)table->names.data;
    size_t low = 0;
    for (size_t high = table->names.size / sizeof *names; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_loosely(names[middle].text, names[middle].length, label, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return names + low;
}

/* A synonym in the label's own case rivals a whole name in another: to ImageNet, `Cardigan` may be
 * "cardigan" or "Cardigan, Cardigan Welsh corgi". */
static closeness fit_of(const class_table *table, const class_name *name, const label_forms *label)
{
    const label_forms *own = &table->labels[name->class_index];
    if (!name->whole)
        return strstr(own->plain, label->plain) ? LOOSE : SYNONYM;
    if (strcmp(own->text, label->text) == 0)
        return EXACT;
    return strcmp(own->plain, label->plain) == 0 ? PLAIN : LOOSE;
}

/* The class whose name fits best, and another that fits as well. Each is -1 if there is none. */
static void find_by_name(const class_table *table, const label_forms *label, int32_t *found,
                         int32_t *rival)
{
    const class_name *end = (const class_name *)(table->names.data + table->names.size);
    const size_t length = strlen(label->folded);
    closeness best = UNRELATED;
    *found = *rival = -1;
    for (const class_name *name = first_name_not_below(table, label->folded, length);
         name < end && compare_loosely(name->text, name->length, label->folded, length) == 0;
         name++) {
        const closeness fit = fit_of(table, name, label);
        if (fit > best) {
            best = fit;
            *found = name->class_index;
            *rival = -1;
        } else if (fit == best && name->class_index != *found) {
            *rival = name->class_index;
        }
    }
}

static const char *advice_for_stranger(const class_table *table, const char *label)
{
    if (!text_is_utf8(label))
        return "it is not UTF-8, so save or rename it as that";
    if (!table->has_names)
        return "the model has no names for them, so use class numbers";
    if (table->names_are_other_numbers)
        return "use one of their names";
    if (label[0] == 'n' && strspn(label + 1, "0123456789") == 8)
        return "replace WordNet ids with class names or numbers";
    return "use one of their names or numbers";
}

static saccade_status match_label(const class_table *table, const label_forms *label,
                                  int32_t *found)
{
    int32_t rival;
    find_by_name(table, label, found, &rival);
    if (rival >= 0)
        return FAIL(SACCADE_ERROR_FORMAT,
                    "the label '%.200s' fits both class %d ('%.200s') and class %d ('%.200s'); use "
                    "the number",
                    label->text, *found, table->labels[*found].text, rival,
                    table->labels[rival].text);
    if (*found >= 0)
        return SACCADE_OK;
    /* Folding would also make a number of ² or ①, which are names. */
    const int64_t number = dataset_class_number(label->plain);
    if (number < 0 || table->names_are_other_numbers)
        return FAIL(SACCADE_ERROR_FORMAT,
                    "the label '%.200s' is none of the model's %d classes, such as '%.200s'; %s",
                    label->text, table->label_count, table->labels[0].text,
                    advice_for_stranger(table, label->text));
    if (number >= table->label_count)
        return FAIL(SACCADE_ERROR_FORMAT,
                    "the label '%.200s' is beyond the model's classes, 0 to %d; count from 0, or "
                    "use their names",
                    label->text, table->label_count - 1);
    *found = (int32_t)number;
    return SACCADE_OK;
}

static saccade_status match_sample(const class_table *table, const saccade_dataset *dataset,
                                   size_t sample, int32_t *found)
{
    label_forms label;
    saccade_status status = label_forms_make(saccade_dataset_label(dataset, sample), &label);
    if (status == SACCADE_OK)
        status = match_label(table, &label, found);
    if (status != SACCADE_OK)
        dataset_locate_error(dataset, sample);
    label_forms_release(&label);
    return status;
}

saccade_status saccade_dataset_match(const saccade_dataset *dataset, const char *const *labels,
                                     size_t label_count, int32_t *classes)
{
    REQUIRE(dataset);
    REQUIRE(labels);
    REQUIRE(classes);
    if (label_count < 1 || label_count > INT32_MAX)
        return FAIL(SACCADE_ERROR_ARGUMENT, "cannot match against %zu labels", label_count);
    size_t *firsts;
    TRY(dataset_find_firsts(dataset, saccade_dataset_label, &firsts));
    class_table table;
    saccade_status status = table_open(&table, labels, (int32_t)label_count);
    for (size_t i = 0; status == SACCADE_OK && i < saccade_dataset_count(dataset); i++) {
        if (firsts[i] == i)
            status = match_sample(&table, dataset, i, &classes[i]);
        else
            classes[i] = classes[firsts[i]];
    }
    table_close(&table);
    free(firsts);
    return status;
}

saccade_status labels_agree(const char *one, const char *other, int32_t class_index, bool *agree)
{
    class_table tables[2] = {0};
    saccade_status status = table_open(&tables[0], &one, 1);
    if (status == SACCADE_OK)
        status = table_open(&tables[1], &other, 1);
    *agree = false;
    for (int i = 0; status == SACCADE_OK && i < 2; i++) {
        int32_t found, rival;
        find_by_name(&tables[1 - i], tables[i].labels, &found, &rival);
        *agree |= found >= 0 || is_placeholder(tables[i].labels, class_index);
    }
    table_close(&tables[0]);
    table_close(&tables[1]);
    return status;
}
