#include "faulty_disk.h"

#include <check.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

faulty_disk disk;
static ino_t unsynced_file, unsynced_folder;

void disk_begin(disk_fault fault, int calls_left)
{
    disk = (faulty_disk){.fault = fault, .calls_left = calls_left};
    unsynced_file = unsynced_folder = 0;
}

bool disk_end(void)
{
    disk.fault = DISK_SOUND;
    return unsynced_folder == 0;
}

static bool fails(bool vital)
{
    if (disk.fault == DISK_SOUND || disk.fault >= DISK_STUTTERS || disk.calls_left-- > 0 ||
        (disk.struck && disk.fault == DISK_FAILS_ONCE))
        return false;
    if (disk.fault == DISK_KILLS)
        raise(SIGKILL);
    disk.struck = true;
    disk.lost_data |= vital;
    errno = ENOSPC;
    return true;
}

static bool is_read_only(void)
{
    if (disk.fault == DISK_READ_ONLY)
        errno = EROFS;
    return disk.fault == DISK_READ_ONLY;
}

static ino_t inode_of(int descriptor, const char *path)
{
    struct stat facts;
    return fstatat(descriptor, path, &facts, AT_EMPTY_PATH) == 0 ? facts.st_ino : 0;
}

static int note_name(int outcome, const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (outcome == 0 && disk.fault != DISK_SOUND) {
        ck_assert_msg(!unsynced_folder, "%s could reach the disk before an earlier name", path);
        unsynced_folder = inode_of(AT_FDCWD, dirname(copy));
    }
    return outcome;
}

/* Declares real_NAME, and begins the function that stands in for NAME. */
#define WRAP(type, name, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type wrap_##name(__VA_ARGS__)

WRAP(int, open64, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if ((flags & O_CREAT && is_read_only()) || (flags & (O_CREAT | O_DIRECTORY) && fails(true)))
        return -1;
    return real_open64(path, flags, mode);
}

WRAP(ssize_t, write, int descriptor, const void *bytes, size_t size)
{
    static bool interrupted;
    unsynced_file = inode_of(descriptor, "");
    if (disk.fault == DISK_STUTTERS && (interrupted = !interrupted)) {
        errno = EINTR;
        return -1;
    }
    const size_t half = (size + 1) / 2;
    const ssize_t first = real_write(descriptor, bytes, half);
    if (fails(true))
        return -1;
    return disk.fault == DISK_STUTTERS
               ? first
               : first + real_write(descriptor, (const char *)bytes + half, size - half);
}

/* No machine stops here, so there is no need to wait for the real disk. */
WRAP(int, fsync, int descriptor)
{
    if (fails(true))
        return -1;
    const ino_t synced = inode_of(descriptor, "");
    unsynced_file = synced == unsynced_file ? 0 : unsynced_file;
    unsynced_folder = synced == unsynced_folder ? 0 : unsynced_folder;
    return 0;
}

WRAP(int, close, int descriptor)
{
    const bool written = (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
    const int outcome = real_close(descriptor);
    return fails(written) ? -1 : outcome;
}

WRAP(int, rename, const char *from, const char *to)
{
    void (*const before)(void) = disk.before_rename;
    disk.before_rename = NULL;
    if (before)
        before();
    ck_assert_msg(inode_of(AT_FDCWD, from) != unsynced_file || !unsynced_file, "%s is not synced",
                  from);
    return fails(true) ? -1 : note_name(real_rename(from, to), to);
}

WRAP(int, mkdir, const char *path, mode_t mode)
{
    return is_read_only() || fails(true) ? -1 : note_name(real_mkdir(path, mode), path);
}

WRAP(int, unlink, const char *path)
{
    return fails(false) ? -1 : real_unlink(path);
}

WRAP(int, unlinkat, int folder, const char *name, int flags)
{
    return fails(false) ? -1 : real_unlinkat(folder, name, flags);
}

WRAP(int, access, const char *path, int mode)
{
    return mode & W_OK && is_read_only() ? -1 : real_access(path, mode);
}

WRAP(int, flock, int descriptor, int operation)
{
    errno = ENOLCK;
    return disk.cannot_lock ? -1 : real_flock(descriptor, operation);
}
