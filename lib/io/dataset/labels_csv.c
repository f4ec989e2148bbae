/* A data set listed in labels.csv. */
#include "core/error.h"
#include "core/file.h"
#include "io/dataset/csv_rows.h"
#include "io/dataset/dataset.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TITLE_LINES = 100 };

/* A column's own name, then the names that stand in for it. */
static const char *const file_names[2] = {
    "file", "filename|file name|filepath|file path|path|image|image name|image path|img|photo"};
static const char *const label_names[2] = {
    "label", "labels|class|class name|class id|class index|category|target"};

typedef struct table_layout {
    char delimiter;
    size_t first_line; /* of the header, or of the first sample if there is none; 0 until found */
    size_t columns, file_column, label_column;
    size_t rows_seen;
    bool has_header, ambiguous;
} table_layout;

typedef struct table_reader {
    saccade_dataset *dataset;
    table_layout layout;
} table_reader;

/* Returns how many columns fit equally well. */
static size_t find_column(const csv_row *row, const char *const names[2], size_t *column)
{
    size_t matches = 0;
    for (int rank = 0; rank < 2 && matches == 0; rank++) {
        const char *cell = row->cells;
        for (size_t i = 0; i < row->count; i++, cell += strlen(cell) + 1) {
            /* NumPy's savetxt starts its header with "# ". */
            if (is_one_of(cell + strspn(cell, "# "), names[rank])) {
                *column = i;
                matches++;
            }
        }
    }
    return matches;
}

static saccade_status find_first_row(void *user, const csv_row *row)
{
    table_layout *layout = user;
    const size_t files = find_column(row, file_names, &layout->file_column);
    const size_t labels = find_column(row, label_names, &layout->label_column);
    const bool photo_first = has_photo_extension(csv_cell(row, 0));
    const bool photo_second = has_photo_extension(csv_cell(row, 1));
    if (files > 0 && labels > 0) {
        layout->has_header = true;
        layout->ambiguous = files > 1 || labels > 1;
    } else if (layout->rows_seen == 0 && row->count == 2 && photo_first != photo_second) {
        layout->file_column = photo_second;
        layout->label_column = photo_first;
    } else {
        layout->rows_seen++;
        return row->line < MAX_TITLE_LINES ? SACCADE_OK : SACCADE_ERROR_CANCELLED;
    }
    layout->first_line = row->line;
    layout->columns = layout->has_header ? row->total : row->count;
    return SACCADE_ERROR_CANCELLED;
}

/* The delimiter is the one under which the text has a header. */
static saccade_status find_layout(const char *text, table_layout *best)
{
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        table_layout layout = {.delimiter = *delimiter};
        if (csv_visit_rows(text, *delimiter, find_first_row, &layout) == SACCADE_ERROR_MEMORY)
            return FAIL_MEMORY();
        if (layout.first_line > 0 &&
            (best->first_line == 0 || layout.first_line < best->first_line))
            *best = layout;
    }
    if (best->first_line == 0)
        return FAIL(SACCADE_ERROR_FORMAT, "found no header; line 1 should be file,label");
    if (best->ambiguous)
        return FAIL(SACCADE_ERROR_FORMAT,
                    "line %zu: several columns could hold the file or the label; name one 'file' "
                    "and one 'label'",
                    best->first_line);
    return SACCADE_OK;
}

static saccade_status add_row(void *user, const csv_row *row)
{
    const table_reader *reader = user;
    const table_layout *layout = &reader->layout;
    if (row->line < layout->first_line + layout->has_header)
        return SACCADE_OK;
    const char *file = csv_cell(row, layout->file_column);
    const char *label = csv_cell(row, layout->label_column);
    /* Files joined end to end repeat their header. */
    if (is_one_of(file, file_names[0]) && is_one_of(label, label_names[0]))
        return SACCADE_OK;
    if (row->count > layout->columns)
        return FAIL(SACCADE_ERROR_FORMAT,
                    "%zu cells, but line %zu has %zu; put quotes round a cell that contains '%c'",
                    row->count, layout->first_line, layout->columns, layout->delimiter);
    if (!*file)
        return FAIL(SACCADE_ERROR_FORMAT, "the file name is missing");
    if (!*label)
        return FAIL(SACCADE_ERROR_FORMAT, "'%s' has no label", file);
    /* Windows writes its paths with backslashes. */
    for (char *slash = strchr(file, '\\'); slash; slash = strchr(slash, '\\'))
        *slash = '/';
    return dataset_add(reader->dataset, file, label, row->line);
}

static saccade_status read_table(saccade_dataset *dataset, const char *text, size_t size)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strlen(text) != size)
        return FAIL(SACCADE_ERROR_FORMAT, "not UTF-8 text (UTF-16, or a workbook?); save it as "
                                          "CSV UTF-8");
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    table_reader reader = {.dataset = dataset};
    TRY(find_layout(text, &reader.layout));
    TRY(csv_visit_rows(text, reader.layout.delimiter, add_row, &reader));
    if (saccade_dataset_count(dataset) == 0)
        return FAIL(SACCADE_ERROR_FORMAT, "lists no photos");
    return SACCADE_OK;
}

saccade_status dataset_read_labels_csv(saccade_dataset *dataset)
{
    uint8_t *text;
    size_t size;
    TRY(file_read(dataset->label_file, INT32_MAX, &text, &size));
    const saccade_status status = read_table(dataset, (const char *)text, size);
    free(text);
    return status == SACCADE_OK
               ? status
               : FAIL(status, "%s: %s", dataset->label_file, saccade_error_message());
}
