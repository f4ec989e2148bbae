/* The image files that a verb's operands name. */
#ifndef SACCADE_COMMAND_INPUTS_H
#define SACCADE_COMMAND_INPUTS_H

#include <jansson.h>
#include <stdbool.h>

typedef struct {
    char *path;
} input;

typedef struct {
    input *files;
    size_t count;
    json_t *places; /* from a file's device and inode to its index */
    bool had_folder;
} inputs;

/* Each adds to a list that starts zeroed. An operand is a file, or a folder that stands for the
 * photos in it or, if it has none, below it. Whatever is missing is reported, and the rest is still
 * added. */
bool inputs_add_file(inputs *list, const char *path);
bool inputs_add_operands(inputs *list, const char *const *operands, size_t count);
void inputs_release(inputs *list);

/* Fails if writing to `path` would replace an input, under any of its names. */
bool inputs_spared(const inputs *list, const char *path);

#endif
