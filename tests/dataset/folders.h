/* Data sets written into the temporary folder. */
#ifndef SACCADE_TESTS_FOLDERS_H
#define SACCADE_TESTS_FOLDERS_H

#include "support.h"

/* These make the folders that lead to `name`. A photo is known by its width, which is 1 to 8. */
void write_file(const char *name, const void *bytes, size_t size);
void write_text(const char *name, const char *text);
void write_photo(const char *name, int32_t width);

saccade_status open_here(saccade_dataset **dataset);

#endif
