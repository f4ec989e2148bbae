/* Rows of CSV text, with their line numbers. */
#ifndef SACCADE_IO_CSV_ROWS_H
#define SACCADE_IO_CSV_ROWS_H

#include <saccade/base.h>

typedef struct csv_row {
    size_t line;
    char *cells;  /* one after another, each trimmed and ending in a NUL */
    size_t count; /* up to the last that is not empty */
    size_t total; /* with the empty ones at the end */
} csv_row;

/* The empty string for a column that the row lacks. */
const char *csv_cell(const csv_row *row, size_t column);

typedef saccade_status (*csv_visitor)(void *user, const csv_row *row);

/* Visits each row that is not blank. An error, the visitor's too, gains its line number. A
 * visitor stops early, with no message, by returning SACCADE_ERROR_CANCELLED. */
saccade_status csv_visit_rows(const char *text, char delimiter, csv_visitor visit, void *user);

#endif
