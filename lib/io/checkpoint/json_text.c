#include "io/checkpoint/json_text.h"

#include "core/error.h"
#include "core/options.h"
#include "core/plain_locale.h"

#include <errno.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef struct json_extent {
    int64_t values, nesting;
    size_t longest_token; /* with the spaces round it */
} json_extent;

/* What the text would cost: jansson recurses, and takes up to 300 bytes for a value. */
static json_extent measure(const char *text, size_t size)
{
    json_extent extent = {0};
    int64_t depth = 0;
    bool quoted = false;
    for (size_t i = 0, token = 0; i <= size; i++) {
        const int byte = i < size ? text[i] : ',';
        const bool opens = byte == '[' || byte == '{', closes = byte == ']' || byte == '}';
        if (byte == '\\' && i + 1 < size) {
            i += quoted;
        } else if (byte == '"') {
            quoted = !quoted;
        } else if (i == size || (!quoted && (opens || closes || byte == ','))) {
            extent.longest_token = MAX(extent.longest_token, i - token);
            token = i;
            extent.values += !closes;
            depth += opens - closes;
            extent.nesting = MAX(extent.nesting, depth);
        }
    }
    return extent;
}

/* The only failure that jansson's parser misses is in growing its buffer for a token. So it is fed
 * ["xxx...", TEXT], and grows the buffer once and for all on the x's, where the feed can watch for
 * that failure and stop. */
enum { OPENING, PADDING, COMMA, TEXT, CLOSING, PIECES };

typedef struct feed {
    struct {
        const char *bytes; /* NULL for the padding */
        size_t size;
    } pieces[PIECES];
    int piece;
    size_t done;
} feed;

static size_t feed_more(void *buffer, size_t room, void *user)
{
    feed *source = user;
    while (source->piece < PIECES && source->done == source->pieces[source->piece].size) {
        source->piece++;
        source->done = 0;
    }
    if (source->piece == PIECES || (source->piece <= COMMA && errno == ENOMEM))
        return 0;
    const size_t size = MIN(room, source->pieces[source->piece].size - source->done);
    if (source->piece == PADDING)
        memset(buffer, 'x', size);
    else
        memcpy(buffer, source->pieces[source->piece].bytes + source->done, size);
    source->done += size;
    return size;
}

/* jansson copes with a decimal point of one byte, and aborts on a longer one. Other locales are
 * left on, since it asks localeconv, whose answer all threads share. */
static locale_t suit_jansson(void)
{
    return strlen(nl_langinfo(RADIXCHAR)) > 1 ? locale_make_plain() : (locale_t)0;
}

saccade_status json_from_text(const char *text, size_t size, size_t flags,
                              const saccade_options *limits, json_t **value)
{
    *value = NULL;
    if (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) { /* some editors add this mark */
        text += 3;
        size -= 3;
    }
    const json_extent extent = measure(text, size);
    TRY(check_limit(limits, OPTION_MAX_NESTING, NULL, extent.nesting, "levels of JSON"));
    TRY(check_limit(limits, OPTION_MAX_HEADER_VALUES, NULL, extent.values, "JSON values"));

    /* The buffer doubles as it fills, so this length leaves it room for the closing quote. */
    size_t padding = 64;
    while (padding < extent.longest_token / 2 + 16)
        padding *= 2;
    const feed whole = {
        .pieces = {{"[\"", 2}, {NULL, padding}, {"\",", 2}, {text, size}, {"]", 1}}};
    json_error_t error;
    const locale_t host = suit_jansson();
    feed source;
    json_t *pair;
    /* A malloc that had to look elsewhere for room leaves ENOMEM too, but then has that room. */
    int attempts = 3;
    do {
        source = whole;
        errno = 0;
        pair = json_load_callback(feed_more, &source, flags, &error);
    } while (!pair && errno == ENOMEM && --attempts > 0);
    locale_restore(host);
    if (!pair && errno == ENOMEM)
        return FAIL_MEMORY();
    if (json_array_size(pair) == 2)
        *value = json_incref(json_array_get(pair, 1));
    json_decref(pair);
    if (*value)
        return SACCADE_OK;
    if (source.piece > TEXT)
        return FAIL(SACCADE_ERROR_FORMAT, "the JSON is cut short, or is not one whole value");
    return FAIL(SACCADE_ERROR_FORMAT, "line %d: %s", error.line, error.text);
}

char *json_to_text(const json_t *value, size_t flags)
{
    const locale_t host = suit_jansson();
    const size_t size = json_dumpb(value, NULL, 0, flags);
    char *text = size > 0 ? calloc(size + 1, 1) : NULL;
    const bool whole = text && json_dumpb(value, text, size, flags) == size;
    locale_restore(host);
    if (whole)
        return text;
    free(text);
    return NULL;
}
