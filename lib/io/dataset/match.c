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
    const char *const *labels;
    char **folded_labels;
    int32_t label_count;
    const class_name *names; /* sorted loosely */
    size_t name_count;
    bool names_are_other_numbers; /* as in "1", "2", "3", where a label 0 is not class 0 */
} class_table;

typedef enum closeness { UNRELATED, SYNONYM, LOOSE, EXACT } closeness;

int64_t dataset_class_number(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    const char *rest = text + digits;
    if (rest[0] == '.')
        rest += 1 + strspn(rest + 1, "0");
    return digits > 0 && !*rest ? strtoll(text, NULL, 10) : -1;
}

/* Folds case and accents, and spells a whole number one way: 007 and 7.0 are 7. */
static saccade_status fold_label(const char *label, char **folded)
{
    TRY(text_normalize(label, TEXT_FOLDED, folded));
    char *text = *folded;
    if (dataset_class_number(text) >= 0) {
        text[strcspn(text, ".")] = 0;
        const size_t zeros = strspn(text, "0"), skipped = zeros - (text[zeros] == 0);
        memmove(text, text + skipped, strlen(text + skipped) + 1);
    }
    return SACCADE_OK;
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

static size_t first_name_not_below(const class_table *table, const char *label, size_t length)
{
    size_t low = 0;
    for (size_t high = table->name_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const class_name *name = &table->names[middle];
        if (compare_loosely(name->text, name->length, label, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static saccade_status match_number(const class_table *table, const char *label, int32_t *found)
{
    const int64_t number = dataset_class_number(label);
    if (number < 0 || table->names_are_other_numbers)
        return FAIL(SACCADE_ERROR_FORMAT, "the label '%s' is none of the model's %d classes", label,
                    table->label_count);
    if (number >= table->label_count)
        return FAIL(SACCADE_ERROR_FORMAT, "the label '%s' is beyond the model's classes, 0 to %d",
                    label, table->label_count - 1);
    *found = (int32_t)number;
    return SACCADE_OK;
}

static saccade_status match_label(const class_table *table, const char *label, const char *folded,
                                  int32_t *found)
{
    const size_t length = strlen(folded);
    closeness best = UNRELATED;
    int32_t rival = -1;
    for (size_t i = first_name_not_below(table, folded, length); i < table->name_count; i++) {
        const class_name *name = &table->names[i];
        if (compare_loosely(name->text, name->length, folded, length) != 0)
            break;
        const closeness fit = !name->whole                                           ? SYNONYM
                              : strcmp(table->labels[name->class_index], label) != 0 ? LOOSE
                                                                                     : EXACT;
        if (fit > best) {
            best = fit;
            *found = name->class_index;
            rival = -1;
        } else if (fit == best && name->class_index != *found) {
            rival = name->class_index;
        }
    }
    if (rival >= 0)
        return FAIL(SACCADE_ERROR_FORMAT,
                    "the label '%s' fits both class %d ('%s') and class %d ('%s'); use the number",
                    label, *found, table->labels[*found], rival, table->labels[rival]);
    return best == UNRELATED ? match_number(table, label, found) : SACCADE_OK;
}

static saccade_status match_samples(const saccade_dataset *dataset, class_table *table,
                                    byte_list *names, int32_t *classes)
{
    for (int32_t i = 0; i < table->label_count; i++) {
        if (!table->labels[i])
            return FAIL(SACCADE_ERROR_ARGUMENT, "the model's label %d is NULL", i);
        TRY(fold_label(table->labels[i], &table->folded_labels[i]));
        TRY(list_names(table->folded_labels[i], i, names));
        const int64_t number = dataset_class_number(table->labels[i]);
        table->names_are_other_numbers |= number >= 0 && number != i;
    }
    table->names = (const class_name *)names->data;
    table->name_count = names->size / sizeof(class_name);
    qsort(names->data, table->name_count, sizeof(class_name), compare_names);

    for (size_t i = 0; i < saccade_dataset_count(dataset); i++) {
        const char *label = saccade_dataset_label(dataset, i);
        char *folded;
        TRY(fold_label(label, &folded));
        const saccade_status status = match_label(table, label, folded, &classes[i]);
        free(folded);
        if (status != SACCADE_OK) {
            dataset_locate_error(dataset, i);
            return status;
        }
    }
    return SACCADE_OK;
}

saccade_status saccade_dataset_match(const saccade_dataset *dataset, const char *const *labels,
                                     size_t label_count, int32_t *classes)
{
    REQUIRE(dataset);
    REQUIRE(labels);
    REQUIRE(classes);
    if (label_count < 1 || label_count > INT32_MAX)
        return FAIL(SACCADE_ERROR_ARGUMENT, "cannot match against %zu labels", label_count);
    class_table table = {.labels = labels, .label_count = (int32_t)label_count};
    table.folded_labels = calloc(label_count, sizeof *table.folded_labels);
    if (!table.folded_labels)
        return FAIL_MEMORY();
    byte_list names = {0};
    const saccade_status status = match_samples(dataset, &table, &names, classes);
    free(names.data);
    for (size_t i = 0; i < label_count; i++)
        free(table.folded_labels[i]);
    free(table.folded_labels);
    return status;
}
