#include "core/file.h"

#include "core/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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

saccade_status folder_sync(const char *folder)
{
    /* Some folders can be written but not read, and some file systems have nothing to do. */
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES ? SACCADE_OK : FAIL_IO(folder);
    const saccade_status status =
        fsync(descriptor) == 0 || errno == EINVAL ? SACCADE_OK : FAIL_IO(folder);
    close(descriptor);
    return status;
}

struct new_file {
    int descriptor;
    const char *path; /* that it will have */
};

saccade_status file_put(new_file *file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(file->descriptor, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return FAIL_IO(file->path);
        done += count < 0 ? 0 : (size_t)count;
    }
    return SACCADE_OK;
}

/* Under a name of its own, so that two writers of one file cannot publish each other's halves. */
static saccade_status create_partial(const char *folder, const char *name, char partial[PATH_MAX],
                                     new_file *file)
{
    enum { LONGEST_NAME = 200, ATTEMPTS = 1000 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (snprintf(partial, PATH_MAX, "%s/%.*s.%d-%d" FILE_PARTIAL, folder, LONGEST_NAME, name,
                     getpid(), attempt) >= PATH_MAX)
            return FAIL(SACCADE_ERROR_IO, "%s: the path is too long", file->path);
        file->descriptor = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file->descriptor >= 0)
            return SACCADE_OK;
        if (errno != EEXIST)
            break;
    }
    return FAIL_IO(file->path);
}

static saccade_status fill_and_close(new_file *file, file_writer writer, const void *user)
{
    struct stat old;
    if (stat(file->path, &old) == 0) /* a private file stays private, where there are modes */
        fchmod(file->descriptor, old.st_mode & 0777);
    saccade_status status = writer(user, file);
    if (status == SACCADE_OK && fsync(file->descriptor) != 0)
        status = FAIL_IO(file->path);
    return close(file->descriptor) == 0 || status != SACCADE_OK ? status : FAIL_IO(file->path);
}

static saccade_status replace(const char *folder, const char *name, const char *path,
                              file_writer writer, const void *user)
{
    char partial[PATH_MAX];
    new_file file = {.path = path};
    TRY(create_partial(folder, name, partial, &file));
    saccade_status status = fill_and_close(&file, writer, user);
    if (status == SACCADE_OK && rename(partial, path) != 0)
        status = FAIL_IO(path);
    if (status == SACCADE_OK)
        return folder_sync(folder);
    unlink(partial);
    return status;
}

saccade_status file_replace_with(const char *folder, const char *name, file_writer writer,
                                 const void *user)
{
    char *path;
    TRY(path_join(folder, name, &path));
    const saccade_status status = replace(folder, name, path, writer, user);
    free(path);
    return status;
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
