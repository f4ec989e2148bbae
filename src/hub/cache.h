/* One model's part of Hugging Face's cache, laid out as huggingface_hub does:
 *
 *   models--OWNER--NAME/blobs/ETAG               a file's bytes
 *                       snapshots/COMMIT/FILE    a link to its blob
 *                       .no_exist/COMMIT/FILE    the commit has no such file
 *                       refs/main                the commit in use
 *   .locks/models--OWNER--NAME/ETAG.lock */
#ifndef SACCADE_COMMAND_CACHE_H
#define SACCADE_COMMAND_CACHE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum { COMMIT_LENGTH = 40 };

typedef struct {
    char folder[PATH_MAX], locks[PATH_MAX];
    char commit[COMMIT_LENGTH + 1]; /* empty until it is known */
} cache;

typedef enum { FILE_UNKNOWN, FILE_PRESENT, FILE_ABSENT } file_state;

/* A variable's value; NULL if it is unset or empty. */
const char *environment(const char *name);

/* Whether `text` is exactly `length` lower-case hexadecimal digits. */
bool is_hex(const char *text, size_t length);

/* Whether `name` is safe as one part of a path and of a URL. */
bool is_plain_name(const char *name);

/* Makes the folders that lead to `path`. */
bool make_parents(const char *path);

/* Reads refs/main, and creates nothing. */
bool cache_open(cache *store, const char *id);

/* These concern the snapshot of `store->commit`, whose folder is the path of a NULL name. */
bool cache_path(const cache *store, const char *name, char path[PATH_MAX]);
file_state cache_state(const cache *store, const char *name);
bool cache_link(const cache *store, const char *name, const char *blob);
bool cache_mark_absent(const cache *store, const char *name);
bool cache_set_main(const cache *store);

#endif
