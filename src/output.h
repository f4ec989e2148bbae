/* Files that appear whole or not at all: each is written beside its target, then renamed. One is
 * open at a time. */
#ifndef SACCADE_COMMAND_OUTPUT_H
#define SACCADE_COMMAND_OUTPUT_H

#include <saccade/image.h>

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* An unfinished file is named TARGET.XXXXXX and this. */
#define OUTPUT_UNFINISHED ".incomplete"

typedef struct {
    FILE *stream;
    const char *name; /* as it was given, for messages */
    char target[PATH_MAX];
    char temporary[PATH_MAX]; /* empty for a device or a pipe, which is written directly */
} output;

/* Whether `path` could be written, to fail before long work rather than after it. */
bool output_possible(const char *path);

/* Follow a successful open with output_finish or output_abandon. Errors in writing to the stream
 * are reported by output_finish. */
bool output_open(output *file, const char *path);
bool output_finish(output *file);
void output_abandon(output *file);

bool output_bytes(const char *path, const void *bytes, size_t size);
bool output_png(const char *path, const saccade_image *image);

#endif
