/* Rows of CSV text, with their line numbers. */
#ifndef SACCADE_IO_CSV_ROWS_H
#define SACCADE_IO_CSV_ROWS_H

#include "io/dataset/dataset.h"

typedef struct csv_place {
    const char *text; /* from the start of a line to the end of the file */
    size_t line;
} csv_place;

size_t csv_line_length(csv_place place);
csv_place csv_next_line(csv_place place);

/* Starts as all zeros, and serves any number of reads. The owner frees `cells.data`. */
typedef struct csv_row {
    byte_list cells; /* one after another, each trimmed and ending in a NUL */
    size_t count;    /* up to the last that is not empty */
    size_t total;    /* with the empty ones at the end */
} csv_row;

/* The empty string for a column that the row lacks. */
char *csv_cell(const csv_row *row, size_t column);

/* Reads the row at `*place`, which may be blank or span lines, and moves past it. */
saccade_status csv_read_row(csv_place *place, char delimiter, csv_row *row);

#endif
