#ifndef SACCADE_CORE_FILE_H
#define SACCADE_CORE_FILE_H

#include <saccade/base.h>

#include <stdio.h>

/* Reads a whole file or pipe of at most `limit` bytes. The caller frees `*bytes`, which ends with a
 * NUL that `*size` does not count. Errors name the path. */
saccade_status file_read(const char *path, size_t limit, uint8_t **bytes, size_t *size);

/* The same, but `vet` sees the first megabytes of a larger file, and may refuse it before the rest
 * is read. */
typedef saccade_status (*file_vetter)(const void *user, const uint8_t *bytes, size_t size);
saccade_status file_read_vetted(const char *path, size_t limit, file_vetter vet, const void *user,
                                uint8_t **bytes, size_t *size);

/* Asks the system to start reading a regular file into its cache. Failures are left to the read. */
void file_prefetch(const char *path);

/* Replaces folder/name with what `writer` puts in the file, whole or not at all, even if the
 * machine stops. On success the change is on the disk. A killed writer leaves NAME.*.partial. */
#define FILE_PARTIAL ".partial"
typedef struct new_file new_file;
typedef saccade_status (*file_writer)(const void *user, new_file *file);
saccade_status file_put(new_file *file, const void *bytes, size_t size);
saccade_status file_replace_with(const char *folder, const char *name, file_writer writer,
                                 const void *user);

/* Waits until the folder's list of names is on the disk. */
saccade_status folder_sync(const char *folder);

/* "folder/name", which the caller frees. */
saccade_status path_join(const char *folder, const char *name, char **path);

#endif
