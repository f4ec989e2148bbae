/* Typed fields of a JSON file, with errors that name the file and the key. */
#ifndef SACCADE_IO_JSON_FIELDS_H
#define SACCADE_IO_JSON_FIELDS_H

#include <saccade/options.h>

#include <jansson.h>
#include <stdbool.h>

/* A file, or an object within one, which borrows from the file. */
typedef struct json_fields {
    json_t *object; /* NULL reads as an empty object */
    char *path;
} json_fields;

/* Reads a file, which must hold an object and keep within the options in SACCADE_SCOPE_CHECKPOINT.
 * Close it even after a failure. */
saccade_status fields_read(const char *path, const saccade_options *limits, json_fields *file);
saccade_status fields_open(const char *folder, const char *name, const saccade_options *limits,
                           json_fields *file);
/* The same from text in memory, which `path` names in errors. */
saccade_status fields_parse(const char *path, const char *text, size_t size,
                            const saccade_options *limits, json_fields *file);
void fields_close(json_fields *file);

/* The value, or NULL where it is absent or null. */
json_t *field(const json_fields *fields, const char *key);

/* An error where it is absent or null. */
saccade_status field_expect(const json_fields *fields, const char *key);

/* Each leaves its output, the default, alone where the field is absent or null. */
saccade_status field_object(const json_fields *fields, const char *key, json_fields *value);
saccade_status field_bool(const json_fields *fields, const char *key, bool *value);
saccade_status field_string(const json_fields *fields, const char *key, const char **value);
saccade_status field_int(const json_fields *fields, const char *key, int32_t lowest,
                         int32_t highest, int32_t *value);
saccade_status field_number(const json_fields *fields, const char *key, double lowest,
                            double highest, double *value);
/* A list of `count`, or one value for them all. Sizes are from 1 to `highest`. */
saccade_status field_sizes(const json_fields *fields, const char *key, int count, int32_t highest,
                           int32_t *values);
saccade_status field_numbers(const json_fields *fields, const char *key, int count, double lowest,
                             double highest, double *values);

/* SACCADE_ERROR_UNSUPPORTED, quoting the field and saying what `supported` there is instead. */
saccade_status field_refuse(const json_fields *fields, const char *key, const char *supported);

/* Refuses the field unless it is absent, null or equal to `json`, which is JSON text. */
saccade_status field_require(const json_fields *fields, const char *key, const char *json);

/* Whether `word` is in a list that ends with NULL. */
bool is_listed(const char *word, const char *const *list);

#endif
