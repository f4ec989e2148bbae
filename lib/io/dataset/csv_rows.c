#include "io/dataset/csv_rows.h"

#include "core/error.h"
#include "io/dataset/dataset.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

typedef struct csv_reader {
    csv_visitor visit;
    void *user;
    csv_row row;
    byte_list cells;
    bool between_rows;
    saccade_status status;
} csv_reader;

const char *csv_cell(const csv_row *row, size_t column)
{
    if (column >= row->count)
        return "";
    const char *cell = row->cells;
    while (column-- > 0)
        cell += strlen(cell) + 1;
    return cell;
}

/* Spaces inside quotes, and the no-break spaces and byte order marks that pasting leaves. */
static void trim(const char **text, size_t *length)
{
    static const char *const blanks[] = {" ", "\t", "\xc2\xa0", "\xef\xbb\xbf"};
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
    csv_reader *reader = user;
    const char *text = bytes;
    trim(&text, &length);
    if (reader->status == SACCADE_OK)
        reader->status = byte_list_append(&reader->cells, text, length);
    if (reader->status == SACCADE_OK)
        reader->status = byte_list_append(&reader->cells, "", 1);
    reader->row.total++;
    if (length > 0)
        reader->row.count = reader->row.total;
}

static void on_row(int terminator, void *user)
{
    (void)terminator;
    csv_reader *reader = user;
    reader->row.cells = reader->cells.data;
    if (reader->status == SACCADE_OK && reader->row.count > 0)
        reader->status = reader->visit(reader->user, &reader->row);
    reader->row.count = reader->row.total = reader->cells.size = 0;
    reader->between_rows = true;
}

static saccade_status parser_failure(struct csv_parser *parser)
{
    if (csv_error(parser) != CSV_EPARSE)
        return FAIL_MEMORY();
    return FAIL(SACCADE_ERROR_FORMAT, "a quotation mark is unclosed or out of place");
}

/* libcsv does not count lines, so it is fed one at a time. */
static saccade_status feed_lines(struct csv_parser *parser, const char *text, csv_reader *reader)
{
    for (size_t line = 1; *text; line++) {
        size_t length = strcspn(text, "\r\n");
        length += text[length] == '\r';
        length += text[length] == '\n';
        if (reader->between_rows)
            reader->row.line = line;
        reader->between_rows = false;
        if (csv_parse(parser, text, length, on_cell, on_row, reader) != length)
            return parser_failure(parser);
        TRY(reader->status);
        text += length;
    }
    return csv_fini(parser, on_cell, on_row, reader) == 0 ? reader->status : parser_failure(parser);
}

saccade_status csv_visit_rows(const char *text, char delimiter, csv_visitor visit, void *user)
{
    /* Strict, because a stray quote would otherwise swallow the rows below it. */
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_reader reader = {.visit = visit, .user = user, .between_rows = true};
    const saccade_status status = feed_lines(&parser, text, &reader);
    csv_free(&parser);
    free(reader.cells.data);
    if (status == SACCADE_OK || status == SACCADE_ERROR_CANCELLED)
        return status;
    return FAIL(status, "line %zu: %s", reader.row.line, saccade_error_message());
}
