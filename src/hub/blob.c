#include "hub/blob.h"

#include "output.h"
#include "report.h"
#include "text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A large file's ETag is its SHA-256, and a small one's is its SHA-1 as a Git object. */
enum { SHA256_DIGITS = 64, GIT_DIGITS = 40 };

static bool is_hash(const char *etag)
{
    return is_hex(etag, SHA256_DIGITS) || is_hex(etag, GIT_DIGITS);
}

enum { DIGITS_SIZE = 2 * EVP_MAX_MD_SIZE + 1 };

/* The kind of hash that the file's ETag is. */
static bool compute_hash(FILE *stream, const remote_file *file, char digits[DIGITS_SIZE])
{
    const bool git = is_hex(file->etag, GIT_DIGITS);
    const long long size = fseeko(stream, 0, SEEK_END) == 0 ? ftello(stream) : -1;
    if (size < 0 || fseeko(stream, 0, SEEK_SET) != 0)
        return FAIL_IO(file->name);
    EVP_MD_CTX *hash = allocated(EVP_MD_CTX_new());
    bool hashed = EVP_DigestInit_ex(hash, git ? EVP_sha1() : EVP_sha256(), NULL);
    char block[65536];
    size_t length = git ? (size_t)snprintf(block, sizeof block, "blob %lld", size) + 1 : 0;
    do
        hashed = hashed && EVP_DigestUpdate(hash, block, length);
    while ((length = fread(block, 1, sizeof block, stream)) > 0);
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned digest_size = 0;
    hashed = hashed && !ferror(stream) && EVP_DigestFinal_ex(hash, digest, &digest_size);
    EVP_MD_CTX_free(hash);
    for (size_t i = 0; i < digest_size; i++)
        snprintf(digits + 2 * i, 3, "%02x", digest[i]);
    return hashed || FAIL("%s: could not compute its hash", file->name);
}

static bool check_hash(FILE *stream, const remote_file *file)
{
    char digits[DIGITS_SIZE] = "";
    return !is_hash(file->etag) || (compute_hash(stream, file, digits) &&
                                    (strcmp(digits, file->etag) == 0 ||
                                     FAIL("%s: the download is damaged: its hash is %s, not %s",
                                          file->name, digits, file->etag)));
}

/* A crash of another tool, or a copy of the cache, may have left less than the hub describes. */
static bool is_intact(const char *path, const remote_file *file)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        (file->size >= 0 && facts.st_size != file->size))
        return false;
    if (!is_hash(file->etag))
        return true;
    char digits[DIGITS_SIZE] = "";
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return false;
    const bool hashed = compute_hash(stream, file, digits);
    fclose(stream);
    return hashed && strcmp(digits, file->etag) == 0;
}

/* Takes the lock that huggingface_hub takes, and gives its descriptor or -1. It only saves a second
 * download of the same file, so work goes on where there are no locks. */
static int take_lock(const char *path, const char *name)
{
    const int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0664);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) == 0)
        return lock;
    if (errno == EWOULDBLOCK) {
        fprintf(stderr, "Waiting for another download of %s\n", name);
        if (flock(lock, LOCK_EX) == 0)
            return lock;
    }
    close(lock);
    return -1;
}

/* Removes what killed downloads of this blob left behind. Needs the lock. */
static void remove_leftovers(const cache *store, const char *blob)
{
    char path[PATH_MAX];
    DIR *blobs = format_path(path, "%s/blobs", store->folder) ? opendir(path) : NULL;
    if (!blobs)
        return;
    const size_t length = strlen(blob);
    for (const struct dirent *entry; (entry = readdir(blobs));)
        if (strncmp(entry->d_name, blob, length) == 0 && entry->d_name[length] == '.' &&
            text_has_extension(entry->d_name, OUTPUT_UNFINISHED))
            unlinkat(dirfd(blobs), entry->d_name, 0);
    closedir(blobs);
}

static bool download(const cache *store, http_client *client, const remote_file *file,
                     const char *path)
{
    if (file->size >= 1000000)
        fprintf(stderr, "Downloading %s of %s (%.0f MB)\n", file->name, client->id,
                (double)file->size / 1e6);
    output blob;
    if (!output_open(&blob, path))
        return false;
    if (http_download(client, store->commit, file, blob.stream) && check_hash(blob.stream, file))
        return output_finish(&blob);
    output_abandon(&blob);
    return false;
}

bool blob_fetch(const cache *store, http_client *client, const remote_file *file)
{
    if (!is_plain_name(file->etag))
        return FAIL("%s: the hub gave no usable ETag ('%s')", file->name, file->etag);
    if (!is_hash(file->etag) && file->size < 0)
        return FAIL("%s: the hub gave neither a hash nor a size to check it by", file->name);
    char path[PATH_MAX], lock_path[PATH_MAX], blob[PATH_MAX];
    if (!cache_path(store, file->name, path))
        return false;
    if (is_intact(path, file))
        return true;
    /* Any other ETag, such as a time and a size, may be the same for two files. */
    const bool named = is_hash(file->etag) ? format_path(blob, "%s", file->etag)
                                           : format_path(blob, "%s-%s", store->commit, file->name);
    if (!named || !format_path(path, "%s/blobs/%s", store->folder, blob) ||
        !format_path(lock_path, "%s/%s.lock", store->locks, blob) || !make_parents(path) ||
        !make_parents(lock_path))
        return false;
    const int lock = take_lock(lock_path, file->name);
    if (lock >= 0)
        remove_leftovers(store, blob);
    const bool done = is_intact(path, file) || download(store, client, file, path);
    if (lock >= 0)
        close(lock);
    return done && cache_link(store, file->name, blob);
}
