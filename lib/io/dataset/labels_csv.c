/* A data set listed in labels.csv. */
#include "core/error.h"
#include "core/file.h"
#include "io/dataset/csv_layout.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A sheet's totals, or a rule under a header. */
static saccade_status find_if_decoration(const saccade_dataset *dataset, const char *file,
                                         bool *is_decoration)
{
    *is_decoration = is_one_of(file, "total|total:|totals|subtotal|grand total|sum") ||
                     (strlen(file) >= 3 && !file[strspn(file, "-=:")]);
    if (!*is_decoration)
        return SACCADE_OK;
    char *path;
    TRY(path_join(dataset->root, file, &path));
    *is_decoration = access(path, F_OK) != 0;
    free(path);
    return SACCADE_OK;
}

static saccade_status add_sample(saccade_dataset *dataset, char *file, const char *label,
                                 size_t line)
{
    if (!*file)
        return FAIL(SACCADE_ERROR_FORMAT, "the file name is missing; add it, or delete the row");
    /* Windows writes its paths with backslashes. */
    for (char *slash = strchr(file, '\\'); slash; slash = strchr(slash, '\\'))
        *slash = '/';
    /* A script that walked the folders lists these. What lies above the data is not its doing. */
    const size_t root = strlen(dataset->root);
    const char *within = *file != '/'                              ? file
                         : strncmp(file, dataset->root, root) == 0 ? file + root
                                                                   : strrchr(file, '/');
    if (is_clutter(within))
        return SACCADE_OK;
    if (!*label)
        return FAIL(SACCADE_ERROR_FORMAT, "'%.200s' has no label; add one, or delete the row",
                    file);
    if (label[0] == '#' && is_one_of(label, "#n/a|#ref!|#value!|#name?|#div/0!|#num!|#null!"))
        return FAIL(SACCADE_ERROR_FORMAT,
                    "the label '%s' is a spreadsheet's error; correct it, or delete the row",
                    label);
    return dataset_add(dataset, file, label, line);
}

static saccade_status read_row(saccade_dataset *dataset, csv_place *place, csv_layout *layout,
                               csv_row *row)
{
    const csv_place start = *place;
    TRY(csv_read_row(place, layout->delimiter, row));
    char *file = csv_cell(row, layout->file_column);
    bool skipped = row->count == 0;
    if (!skipped && !has_photo_extension(file)) {
        /* Files joined end to end repeat their header, perhaps in another order. */
        TRY(csv_is_column_name(file) ? csv_take_header(row, layout, &skipped)
                                     : find_if_decoration(dataset, file, &skipped));
    }
    if (skipped)
        return SACCADE_OK;
    if (row->count > layout->columns)
        return FAIL(SACCADE_ERROR_FORMAT,
                    "%zu cells, but line %zu has %zu; put quotes round a cell that contains '%c'",
                    row->count, layout->start.line, layout->columns, layout->delimiter);
    return add_sample(dataset, file, csv_cell(row, layout->label_column), start.line);
}

static saccade_status check_same_label(const saccade_dataset *dataset, size_t sample, size_t first)
{
    const char *label = saccade_dataset_label(dataset, sample);
    const char *earlier = saccade_dataset_label(dataset, first);
    if (strcmp(label, earlier) == 0)
        return SACCADE_OK;
    label_forms a, b = {0};
    saccade_status status = label_forms_make(label, &a);
    if (status == SACCADE_OK)
        status = label_forms_make(earlier, &b);
    if (status == SACCADE_OK && strcmp(a.plain, b.plain) != 0)
        status = FAIL(SACCADE_ERROR_FORMAT,
                      "line %zu: '%.200s' is labelled '%.200s', but '%.200s' on line %zu; keep one "
                      "of the rows",
                      dataset_line(dataset, sample), dataset_file(dataset, sample), label, earlier,
                      dataset_line(dataset, first));
    label_forms_release(&a);
    label_forms_release(&b);
    return status;
}

static saccade_status check_one_label_each(const saccade_dataset *dataset)
{
    size_t *firsts;
    TRY(dataset_find_firsts(dataset, dataset_file, &firsts));
    saccade_status status = SACCADE_OK;
    for (size_t i = 0; status == SACCADE_OK && i < saccade_dataset_count(dataset); i++)
        status = check_same_label(dataset, i, firsts[i]);
    free(firsts);
    return status;
}

static saccade_status check_is_text(const char *text, size_t size)
{
    const char *end = text + strlen(text);
    if (end == text + size)
        return SACCADE_OK;
    size_t line = 1;
    for (; text < end; text++)
        line += *text == '\n';
    return FAIL(SACCADE_ERROR_FORMAT,
                "line %zu: a NUL byte, as in UTF-16 or a workbook; save the file as CSV UTF-8",
                line);
}

static saccade_status read_table(saccade_dataset *dataset, const char *text, size_t size,
                                 csv_row *row)
{
    static const char byte_order_mark[] = "\ufeff";
    TRY(check_is_text(text, size));
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    csv_layout layout;
    TRY(csv_find_layout(text, row, &layout));
    for (csv_place place = layout.start; *place.text;) {
        const size_t line = place.line;
        const saccade_status status = read_row(dataset, &place, &layout, row);
        if (status != SACCADE_OK)
            return FAIL(status, "line %zu: %s", line, saccade_error_message());
    }
    if (saccade_dataset_count(dataset) == 0)
        return FAIL(SACCADE_ERROR_FORMAT, "lists no photos");
    return check_one_label_each(dataset);
}

saccade_status dataset_read_labels_csv(saccade_dataset *dataset)
{
    uint8_t *text;
    size_t size;
    TRY(dataset_check_regular(dataset->label_file));
    TRY(file_read(dataset->label_file, INT32_MAX, &text, &size));
    csv_row row = {0};
    const saccade_status status = read_table(dataset, (const char *)text, size, &row);
    free(row.cells.data);
    free(text);
    return status == SACCADE_OK
               ? status
               : FAIL(status, "%s: %s", dataset->label_file, saccade_error_message());
}
