/* Where a label file's table begins, and which of its columns matter. */
#ifndef SACCADE_IO_CSV_LAYOUT_H
#define SACCADE_IO_CSV_LAYOUT_H

#include "io/dataset/csv_rows.h"

typedef struct csv_layout {
    char delimiter;
    csv_place start; /* of the header, or of the first sample if there is none */
    size_t columns, file_column, label_column;
} csv_layout;

/* `row` is scratch. */
saccade_status csv_find_layout(const char *text, csv_row *row, csv_layout *layout);

/* Whether a cell is a header's name for the file column or the label column. */
bool csv_is_column_name(const char *cell);

/* If the row is a header, takes the columns from it. */
saccade_status csv_take_header(const csv_row *row, csv_layout *layout, bool *is_header);

#endif
