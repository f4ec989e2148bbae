#include "io/dataset/csv_rows.h"

#include "core/error.h"

#include <csv.h>
#include <string.h>

typedef struct row_reader {
    csv_row *row;
    bool ended;
    saccade_status status;
} row_reader;

size_t csv_line_length(csv_place place)
{
    return strcspn(place.text, "\r\n");
}

csv_place csv_next_line(csv_place place)
{
    const char *end = place.text + csv_line_length(place);
    end += *end == '\r';
    end += *end == '\n';
    return (csv_place){end, place.line + 1};
}

char *csv_cell(const csv_row *row, size_t column)
{
    if (column >= row->count)
        return "";
    char *cell = row->cells.data;
    while (column-- > 0)
        cell += strlen(cell) + 1;
    return cell;
}

/* Spaces inside quotes, what pasting leaves, and the Ctrl-Z with which Windows ends joined files.
 */
static void trim(const char **text, size_t *length)
{
    static const char *const blanks[] = {" ",      "\t",     "\r",     "\n",    "\x1a",
                                         "\u00a0", "\u200b", "\u3000", "\ufeff"};
    for (size_t before = 0; before != *length;) {
        before = *length;
        for (size_t i = 0; i < sizeof blanks / sizeof *blanks; i++) {
            const size_t size = strlen(blanks[i]);
            if (*length >= size && memcmp(*text + *length - size, blanks[i], size) == 0)
                *length -= size;
            if (*length >= size && memcmp(*text, blanks[i], size) == 0) {
                *text += size;
                *length -= size;
            }
        }
    }
}

static void on_cell(void *bytes, size_t length, void *user)
{
    row_reader *reader = user;
    csv_row *row = reader->row;
    const char *text = bytes;
    trim(&text, &length);
    if (reader->status == SACCADE_OK)
        reader->status = byte_list_append(&row->cells, text, length);
    if (reader->status == SACCADE_OK)
        reader->status = byte_list_append(&row->cells, "", 1);
    row->total++;
    if (length > 0)
        row->count = row->total;
}

static void on_row(int terminator, void *user)
{
    (void)terminator;
    row_reader *reader = user;
    reader->ended = true;
}

/* libcsv neither counts lines nor stops after a row, so it is fed a line at a time. */
static bool feed_lines(struct csv_parser *parser, csv_place *place, row_reader *reader)
{
    for (const char *first = place->text; !reader->ended && *place->text;) {
        const char *line = place->text;
        *place = csv_next_line(*place);
        const size_t length = (size_t)(place->text - line);
        /* Its buffer grows by a fixed step, which would be quadratic in a long cell. */
        csv_set_blk_size(parser, (size_t)(place->text - first));
        if (csv_parse(parser, line, length, on_cell, on_row, reader) != length)
            return false;
    }
    return csv_fini(parser, on_cell, on_row, reader) == 0;
}

saccade_status csv_read_row(csv_place *place, char delimiter, csv_row *row)
{
    /* Strict, because a stray quote would otherwise swallow the rows below it. */
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)delimiter);
    row->count = row->total = row->cells.size = 0;
    row_reader reader = {.row = row};
    if (!feed_lines(&parser, place, &reader))
        reader.status = csv_error(&parser) != CSV_EPARSE
                            ? FAIL_MEMORY()
                            : FAIL(SACCADE_ERROR_FORMAT,
                                   "a quotation mark is unclosed or out of place; put quotes round "
                                   "the whole cell, and double those inside it");
    csv_free(&parser);
    if (reader.status != SACCADE_OK)
        row->count = row->total = 0;
    return reader.status;
}
