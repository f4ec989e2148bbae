#include "output.h"

#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static _Atomic(const char *) unfinished;

static void remove_unfinished(int signal_number)
{
    const char *path = atomic_load(&unfinished);
    if (path)
        unlink(path);
    raise(signal_number);
}

static void remove_if_interrupted(const char *path)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction removal = {.sa_handler = remove_unfinished, .sa_flags = SA_RESETHAND};
    atomic_store(&unfinished, path);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction previous;
        if (sigaction(signals[i], NULL, &previous) == 0 && previous.sa_handler != SIG_IGN)
            sigaction(signals[i], &removal, NULL);
    }
}

/* A symbolic link stays, and the file that it leads to is replaced, or made. Call this only once
 * stat has followed the links, so that the system has had its say on them. */
static bool find_target(const char *path, char target[PATH_MAX])
{
    enum { MOST_LINKS = 40 };
    if (!format_path(target, "%s", path))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        char link[PATH_MAX] = "", before[PATH_MAX];
        if (readlink(target, link, sizeof link - 1) < 0)
            return true;
        const char *slash = link[0] == '/' ? NULL : strrchr(target, '/');
        snprintf(before, sizeof before, "%.*s", slash ? (int)(slash + 1 - target) : 0, target);
        if (!format_path(target, "%s%s", before, link))
            return false;
    }
    errno = ELOOP;
    return FAIL_IO(path);
}

bool output_possible(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) == 0) {
        errno = EISDIR;
        if (S_ISDIR(facts.st_mode) || access(path, W_OK) != 0)
            return FAIL_IO(path);
        if (!S_ISREG(facts.st_mode))
            return true;
    } else if (errno != ENOENT) {
        return FAIL_IO(path);
    }
    char target[PATH_MAX];
    return find_target(path, target) &&
           (access(dirname(target), W_OK | X_OK) == 0 || FAIL_IO(path));
}

static mode_t new_file_mode(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

bool output_open(output *file, const char *path)
{
    *file = (output){.name = path};
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    if (exists && !S_ISREG(facts.st_mode)) {
        file->stream = fopen(path, "wbe");
        return file->stream || FAIL_IO(path);
    }
    if (!exists && errno != ENOENT)
        return FAIL_IO(path);
    if (!find_target(path, file->target))
        return false;
    const char *slash = strrchr(file->target, '/');
    const int longest_name = 200; /* leaves room for the suffix */
    const int kept = (slash ? (int)(slash - file->target) : 0) + longest_name;
    if (!format_path(file->temporary, "%.*s.XXXXXX" OUTPUT_UNFINISHED, kept, file->target))
        return false;
    const int descriptor = mkostemps(file->temporary, sizeof OUTPUT_UNFINISHED - 1, O_CLOEXEC);
    if (descriptor < 0)
        return FAIL_IO(path);
    remove_if_interrupted(file->temporary);
    /* Where the file system has no modes, this fails harmlessly. */
    fchmod(descriptor, exists ? facts.st_mode & 0777 : new_file_mode());
    file->stream = allocated(fdopen(descriptor, "w+b"));
    return true;
}

void output_abandon(output *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary[0])
        unlink(file->temporary);
    atomic_store(&unfinished, NULL);
}

/* Some folders can be written but not read, and some file systems have nothing to do. */
static bool rename_durably(output *file)
{
    if (rename(file->temporary, file->target) != 0)
        return false;
    const int folder = open(dirname(file->target), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno == EACCES;
    const bool synced = fsync(folder) == 0 || errno == EINVAL;
    close(folder);
    return synced;
}

bool output_finish(output *file)
{
    const bool direct = !file->temporary[0];
    bool done = fflush(file->stream) == 0 && !ferror(file->stream) &&
                (direct || fsync(fileno(file->stream)) == 0);
    if (done) {
        done = fclose(file->stream) == 0 && (direct || rename_durably(file));
        file->stream = NULL;
    }
    if (!done) {
        report_errno(file->name);
        output_abandon(file);
    }
    atomic_store(&unfinished, NULL);
    return done;
}

bool output_bytes(const char *path, const void *bytes, size_t size)
{
    output file;
    if (!output_open(&file, path))
        return false;
    fwrite(bytes, 1, size, file.stream);
    return output_finish(&file);
}

bool output_png(const char *path, const saccade_image *image)
{
    uint8_t *bytes = NULL;
    size_t size = 0;
    const bool done =
        check(saccade_image_encode_png(image, &bytes, &size)) && output_bytes(path, bytes, size);
    saccade_bytes_destroy(bytes);
    return done;
}
