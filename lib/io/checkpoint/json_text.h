/* JSON to text and back. jansson's own functions for this pass over some failed allocations, and
 * then drop a key or a character, overrun a buffer or abort. */
#ifndef SACCADE_IO_JSON_TEXT_H
#define SACCADE_IO_JSON_TEXT_H

#include <saccade/options.h>

#include <jansson.h>

/* Within `max_header_values` and `max_nesting`. `flags` are jansson's. An error does not name the
 * file, and leaves `*value` NULL. */
saccade_status json_from_text(const char *text, size_t size, size_t flags,
                              const saccade_options *limits, json_t **value);

/* The caller frees it. NULL if memory runs out, or if `value` is NULL. */
char *json_to_text(const json_t *value, size_t flags);

#endif
