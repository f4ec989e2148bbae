/* What the tests of TDFN and of its trainer share. */
#ifndef SACCADE_TESTS_TDFN_SUPPORT_H
#define SACCADE_TESTS_TDFN_SUPPORT_H

#include "numbers.h"

#include <stdbool.h>

/* The shape of the model in tests/fixtures/tdfn/reference. */
enum {
    SIDE = 12,
    PIXELS = SIDE * SIDE * 3,
    OVERVIEW = 6,
    REGION = 6,
    POSITIONS = 16,
    WIDTH = 9,
    CLASSES = 5
};

/* `settings` are the context's. */
saccade_tdfn *load_tdfn(const char *folder, const char *settings);
saccade_tdfn *load_reference(const char *settings);

saccade_result *classify_images(saccade_tdfn *model, saccade_image *const *images, size_t count,
                                const char *settings);
saccade_episode *create_episode(saccade_tdfn *model, const char *settings);

/* The region of a picture of the reference model's size round a fixation, as a view. */
saccade_image *region_at(const uint8_t *picture, int32_t x, int32_t y);

/* A tensor in a safetensors file, in memory that lasts until the test ends. NULL if it has none. */
float *stored_values(const char *folder, const char *file, const char *name, size_t *count);

void copy_file(const char *from, const char *to);

/* Replaces the first `before` in a file, which must have one. */
void edit_file(const char *path, const char *before, const char *after);

#endif
