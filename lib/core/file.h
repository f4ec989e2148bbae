#ifndef SACCADE_CORE_FILE_H
#define SACCADE_CORE_FILE_H

#include <saccade/base.h>

/* Reads a whole file or pipe of at most `limit` bytes. The caller frees `*bytes`, which ends with a
 * NUL that `*size` does not count. Errors name the path. */
saccade_status file_read(const char *path, size_t limit, uint8_t **bytes, size_t *size);

/* "folder/name", which the caller frees. */
saccade_status path_join(const char *folder, const char *name, char **path);

#endif
