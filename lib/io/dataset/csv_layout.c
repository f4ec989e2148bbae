#include "io/dataset/csv_layout.h"

#include "core/error.h"

#include <string.h>

enum { MAX_TITLE_LINES = 100, RANKS = 3, QUOTED_BYTES = 80 };

/* The rarer inside a cell, the sooner it is tried. */
static const char delimiters[] = "\t;|,";

/* A column's own name, then the names that stand in for it, the likelier first. */
static const char *const file_names[RANKS] = {
    "file", "filename|file name|filepath|file path|path|image|image name|image path|img|photo",
    "files|filenames|fname|images|imagename|imagepath|image file|image id|img name|img path"};
static const char *const label_names[RANKS] = {
    "label", "labels|class|class name|class id|class index|category|target",
    "classes|classid|classname|label id|label name"};

/* RANKS if it is none of the names. */
static int rank_of(const char *cell, const char *const names[RANKS])
{
    cell += strspn(cell, "# "); /* NumPy's savetxt starts its header so */
    int rank = 0;
    while (rank < RANKS && !is_one_of(cell, names[rank]))
        rank++;
    return rank;
}

bool csv_is_column_name(const char *cell)
{
    return rank_of(cell, file_names) < RANKS || rank_of(cell, label_names) < RANKS;
}

/* Returns how many columns fit equally well. */
static size_t find_column(const csv_row *row, const char *const names[RANKS], size_t *column)
{
    size_t matches = 0;
    int best = RANKS - 1;
    const char *cell = row->cells.data;
    for (size_t i = 0; i < row->count; i++, cell += strlen(cell) + 1) {
        const int rank = rank_of(cell, names);
        if (rank > best)
            continue;
        matches = rank < best ? 1 : matches + 1;
        best = rank;
        *column = i;
    }
    return matches;
}

saccade_status csv_take_header(const csv_row *row, csv_layout *layout, bool *is_header)
{
    csv_layout found = *layout;
    const size_t files = find_column(row, file_names, &found.file_column);
    const size_t labels = find_column(row, label_names, &found.label_column);
    *is_header = files > 0 && labels > 0;
    if (!*is_header)
        return SACCADE_OK;
    if (files > 1 || labels > 1)
        return FAIL(SACCADE_ERROR_FORMAT,
                    "several columns could hold the %s, such as '%.80s'; name just one '%s'",
                    files > 1 ? "file" : "label",
                    csv_cell(row, files > 1 ? found.file_column : found.label_column),
                    files > 1 ? "file" : "label");
    found.columns = row->total;
    *layout = found;
    return SACCADE_OK;
}

/* A title need not be valid CSV: such a line reads as a row with no cells. */
static saccade_status peek(csv_place place, char delimiter, csv_row *row)
{
    const saccade_status status = csv_read_row(&place, delimiter, row);
    return status == SACCADE_ERROR_MEMORY ? status : SACCADE_OK;
}

static bool mentions_photo(csv_place place)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    const char *end = place.text + csv_line_length(place);
    for (const char *dot = place.text; (dot = memchr(dot, '.', (size_t)(end - dot))); dot++)
        if (is_photo_extension(dot + 1, strspn(dot + 1, letters)))
            return true;
    return false;
}

static saccade_status try_header(csv_place place, csv_row *row, csv_layout *layout, bool *found)
{
    for (const char *delimiter = delimiters; *delimiter && !*found; delimiter++) {
        *layout = (csv_layout){.delimiter = *delimiter, .start = place};
        TRY(peek(place, *delimiter, row));
        const saccade_status status = csv_take_header(row, layout, found);
        if (status != SACCADE_OK)
            return FAIL(status, "line %zu: %s", place.line, saccade_error_message());
    }
    return SACCADE_OK;
}

/* Then the delimiter that this line seems to have is part of its label. */
static bool only_commas_follow(csv_place place, char delimiter)
{
    const csv_place next = csv_next_line(place);
    const size_t length = csv_line_length(next);
    return !memchr(next.text, delimiter, length) && memchr(next.text, ',', length);
}

/* A photo and its label need no header. A header that is there must call that column a label, since
 * it could as well hold widths or row numbers. */
static saccade_status try_pair(csv_place place, csv_place above, csv_row *row, csv_layout *layout,
                               bool *found)
{
    for (const char *delimiter = delimiters; *delimiter && !*found; delimiter++) {
        TRY(peek(place, *delimiter, row));
        const bool first = has_photo_extension(csv_cell(row, 0));
        const bool second = has_photo_extension(csv_cell(row, 1));
        if (row->count != 2 || first == second || only_commas_follow(place, *delimiter))
            continue;
        *layout = (csv_layout){*delimiter, place, 2, second, first};
        TRY(peek(above, *delimiter, row));
        *found = row->count < 2 || strncmp(above.text, "sep=", 4) == 0 ||
                 rank_of(csv_cell(row, layout->label_column), label_names) < RANKS;
    }
    return SACCADE_OK;
}

/* Sorting a sheet can move its header down among the samples. */
static saccade_status check_is_title(csv_place place, csv_row *row, const csv_layout *layout)
{
    TRY(peek(place, layout->delimiter, row));
    const char *file = csv_cell(row, layout->file_column);
    if (!has_photo_extension(file) || !*csv_cell(row, layout->label_column))
        return SACCADE_OK;
    return FAIL(SACCADE_ERROR_FORMAT,
                "line %zu: '%.200s' is above the header; move line %zu to the top", place.line,
                file, layout->start.line);
}

/* Such as "Files, Classes", which may as well head a summary above the table. */
static bool is_doubtful_header(const csv_row *row, const csv_layout *layout)
{
    return rank_of(csv_cell(row, layout->file_column), file_names) == RANKS - 1 ||
           rank_of(csv_cell(row, layout->label_column), label_names) == RANKS - 1;
}

saccade_status csv_find_layout(const char *text, csv_row *row, csv_layout *layout)
{
    /* The first line with a photo, the last with text before it, and the first with text. */
    csv_place photo = {"", 0}, above = {"", 0}, first = {"", 1};
    csv_layout doubtful = {0};
    for (csv_place place = {text, 1}; *place.text && place.line <= MAX_TITLE_LINES;
         place = csv_next_line(place)) {
        if (strspn(place.text, " \t;|,") == csv_line_length(place))
            continue;
        first = *first.text ? first : place;
        bool found = false;
        TRY(try_header(place, row, layout, &found));
        if (found && (photo.line > 0 || !is_doubtful_header(row, layout)))
            return check_is_title(photo, row, layout);
        if (found && !doubtful.delimiter)
            doubtful = *layout;
        if (photo.line == 0 && mentions_photo(place)) {
            if (doubtful.delimiter)
                break;
            photo = place;
            TRY(try_pair(place, above, row, layout, &found));
            if (found)
                return SACCADE_OK;
        }
        above = photo.line == 0 ? place : above;
    }
    if (doubtful.delimiter) {
        *layout = doubtful;
        return SACCADE_OK;
    }
    const csv_place shown = photo.line > 0 && above.line > 0 ? above : first;
    const size_t length = csv_line_length(shown);
    return FAIL(SACCADE_ERROR_FORMAT,
                "found no header: line %zu is '%.*s'; name one column 'file' and one 'label'",
                shown.line, (int)(length < QUOTED_BYTES ? length : QUOTED_BYTES), shown.text);
}
