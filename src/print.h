/* Results on standard output. */
#ifndef SACCADE_COMMAND_PRINT_H
#define SACCADE_COMMAND_PRINT_H

#include <jansson.h>
#include <stdbool.h>

/* A file name or a label, with its control characters spelled out. */
void print_text(const char *text);

/* Prints an object on one line and releases it. */
void print_json(json_t *object);

/* Whether everything printed so far was written. */
bool print_flush(void);

/* A JSON string of any bytes. */
json_t *json_text(const char *text);

/* Adds `value` to an object or an array, which takes it over. */
void json_put(json_t *object, const char *key, json_t *value);
void json_push(json_t *array, json_t *value);

#endif
