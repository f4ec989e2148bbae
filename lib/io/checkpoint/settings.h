/* What any model's config.json may hold: a format version, options and labels. */
#ifndef SACCADE_IO_SETTINGS_H
#define SACCADE_IO_SETTINGS_H

#include "io/checkpoint/json_fields.h"

#include <saccade/options.h>

enum { FORMAT_VERSION = 1 };

/* Checks the "saccade" object, if there is one. A newer format may change any other field's
 * meaning, so this is read before them. */
saccade_status check_format_version(const json_fields *settings);

/* For the status of a call whose arguments came from the file: a wrong one is the file's fault. */
saccade_status blame_file(const json_fields *fields, saccade_status status);

/* Sets an option for each key. A key outside `scopes` is refused. */
saccade_status options_from_json(const json_fields *fields, uint32_t scopes,
                                 saccade_options *options);

/* The same, but every option in `scopes` must be there: a default may change, and what was saved
 * may not. */
saccade_status all_options_from_json(const json_fields *fields, uint32_t scopes,
                                     saccade_options *options);

/* A new object of every option in `scopes`; NULL if memory runs out. */
json_t *options_to_json(const saccade_options *options, uint32_t scopes);

/* `json` is an object keyed by class, a list, or NULL, and is the field `key` of `path`. Release
 * the labels even after a failure. */
saccade_status labels_read(const json_t *json, const char *path, const char *key, int32_t count,
                           char ***labels);
void labels_release(char **labels, int32_t count);

#endif
