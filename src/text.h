/* Users' text: file names, labels and what they typed. */
#ifndef SACCADE_COMMAND_TEXT_H
#define SACCADE_COMMAND_TEXT_H

#include <stdbool.h>
#include <stdio.h>

typedef enum { TEXT_UNICODE, TEXT_PRINTABLE } text_rule;

/* Writes bytes that are not UTF-8 as \xNN. TEXT_PRINTABLE does the same to control characters. */
void text_write(FILE *stream, const char *text, text_rule rule);

/* Whether `name` ends with `extension`, in either case. */
bool text_has_extension(const char *name, const char *extension);

/* The number of single-character edits between two words, to suggest what was meant. */
int text_distance(const char *typed, const char *known);

#endif
