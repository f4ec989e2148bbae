#include "core/file.h"

#include "core/error.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static saccade_status read_to_end(FILE *file, const char *path, size_t limit, file_vetter vet,
                                  const void *user, uint8_t **bytes, size_t *size)
{
    enum { VETTED_BYTES = 16 << 20 };
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0)
        return FAIL_IO(path);
    /* A pipe's size is unknown, so the buffer doubles until a read falls short. */
    for (size_t expected = (size_t)facts.st_size; expected <= limit;) {
        const size_t capacity = vet && expected >= VETTED_BYTES ? VETTED_BYTES : expected + 1;
        uint8_t *grown = realloc(*bytes, capacity);
        if (!grown)
            return FAIL(SACCADE_ERROR_MEMORY, "%s: out of memory", path);
        *bytes = grown;
        *size += fread(grown + *size, 1, capacity - *size, file);
        if (ferror(file))
            return FAIL_IO(path);
        if (*size < capacity) {
            grown[*size] = 0;
            return SACCADE_OK;
        }
        if (vet && capacity == VETTED_BYTES) {
            const saccade_status status = vet(user, grown, capacity);
            if (status != SACCADE_OK)
                return FAIL(status, "%s: %s", path, saccade_error_message());
            vet = NULL;
        }
        if (expected < capacity)
            expected = capacity <= limit && 2 * capacity > limit ? limit : 2 * capacity;
    }
    return FAIL(SACCADE_ERROR_LIMIT, "%s: larger than the limit of %zu bytes", path, limit);
}

saccade_status file_read_vetted(const char *path, size_t limit, file_vetter vet, const void *user,
                                uint8_t **bytes, size_t *size)
{
    *bytes = NULL;
    *size = 0;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL_IO(path);
    const saccade_status status = read_to_end(file, path, limit, vet, user, bytes, size);
    fclose(file);
    if (status != SACCADE_OK) {
        free(*bytes);
        *bytes = NULL;
    }
    return status;
}

saccade_status file_read(const char *path, size_t limit, uint8_t **bytes, size_t *size)
{
    return file_read_vetted(path, limit, NULL, NULL, bytes, size);
}

void file_prefetch(const char *path)
{
    /* Opening a pipe and closing it again could end its writer. */
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    posix_fadvise(file, 0, 0, POSIX_FADV_WILLNEED);
    close(file);
}

static saccade_status write_partial(const char *partial, const char *path, file_writer writer,
                                    const void *user)
{
    FILE *file = fopen(partial, "wbxe");
    if (!file)
        return FAIL_IO(path);
    saccade_status status = writer(user, file);
    if (status == SACCADE_OK && (fflush(file) != 0 || ferror(file) || fsync(fileno(file)) != 0))
        status = FAIL_IO(path);
    return fclose(file) == 0 || status != SACCADE_OK ? status : FAIL_IO(path);
}

saccade_status file_replace_with(const char *folder, const char *name, file_writer writer,
                                 const void *user)
{
    char *path, *partial;
    TRY(path_join(folder, name, &path));
    if (asprintf(&partial, "%s.partial", path) < 0) {
        free(path);
        return FAIL_MEMORY();
    }
    unlink(partial); /* a killed run may have left one */
    saccade_status status = write_partial(partial, path, writer, user);
    if (status == SACCADE_OK && rename(partial, path) != 0)
        status = FAIL_IO(path);
    if (status != SACCADE_OK)
        unlink(partial);
    free(partial);
    free(path);
    return status;
}

typedef struct piece_list {
    const file_piece *pieces;
    size_t count;
} piece_list;

static saccade_status write_pieces(const void *user, FILE *stream)
{
    const piece_list *list = user;
    for (size_t i = 0; i < list->count; i++)
        if (list->pieces[i].size > 0)
            fwrite(list->pieces[i].bytes, 1, list->pieces[i].size, stream);
    return SACCADE_OK;
}

saccade_status file_replace(const char *folder, const char *name, const file_piece *pieces,
                            size_t count)
{
    return file_replace_with(folder, name, write_pieces, &(piece_list){pieces, count});
}

saccade_status path_join(const char *folder, const char *name, char **path)
{
    const size_t length = strlen(folder);
    const char *separator = length > 0 && folder[length - 1] == '/' ? "" : "/";
    if (asprintf(path, "%s%s%s", folder, separator, name) >= 0)
        return SACCADE_OK;
    *path = NULL;
    return FAIL_MEMORY();
}
