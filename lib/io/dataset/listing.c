#include "io/dataset/listing.h"

#include "core/error.h"
#include "core/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <utf8proc.h>

static int fold(char letter)
{
    const unsigned char byte = (unsigned char)letter;
    return byte == '_' ? ' ' : byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

int compare_loosely(const char *a, size_t a_length, const char *b, size_t b_length)
{
    for (size_t i = 0; i < a_length && i < b_length; i++)
        if (fold(a[i]) != fold(b[i]))
            return fold(a[i]) - fold(b[i]);
    return (a_length > b_length) - (a_length < b_length);
}

saccade_status text_normalize(const char *text, text_form form, char **normal)
{
    static const utf8proc_option_t steps[] = {[TEXT_COMPOSED] = UTF8PROC_COMPOSE,
                                              [TEXT_DECOMPOSED] = UTF8PROC_DECOMPOSE,
                                              [TEXT_FOLDED] = UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                                              UTF8PROC_CASEFOLD};
    uint8_t *mapped;
    const utf8proc_ssize_t length = utf8proc_map((const uint8_t *)text, (ssize_t)strlen(text),
                                                 &mapped, steps[form] | UTF8PROC_STABLE);
    *normal = length == UTF8PROC_ERROR_INVALIDUTF8 ? strdup(text) : (char *)mapped;
    return *normal ? SACCADE_OK : FAIL_MEMORY();
}

bool is_one_of(const char *name, const char *choices)
{
    for (const size_t length = strlen(name);;) {
        const char *end = strchrnul(choices, '|');
        if (compare_loosely(name, length, choices, (size_t)(end - choices)) == 0)
            return true;
        if (!*end)
            return false;
        choices = end + 1;
    }
}

bool extension_is_one_of(const char *name, const char *choices)
{
    const char *dot = strrchr(name, '.');
    return dot && is_one_of(dot + 1, choices);
}

bool has_photo_extension(const char *name)
{
    return extension_is_one_of(name, "jpg|jpeg|jpe|jfif|png|webp|gif|bmp|tif|tiff|heic|heif|avif|"
                                     "jxl|jp2|ppm|pgm|dng|cr2|cr3|nef|arw");
}

static int is_users_own(const struct dirent *entry)
{
    return entry->d_name[0] != '.' &&
           !is_one_of(entry->d_name, "thumbs.db|ehthumbs.db|desktop.ini|icon\r|__macosx|@eadir|"
                                     "__pycache__|lost+found|$recycle.bin");
}

static int in_byte_order(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* A broken link counts as a file, so that reading it reports the error. */
static saccade_status resolve_type(const char *folder, struct dirent *entry)
{
    char *path;
    TRY(path_join(folder, entry->d_name, &path));
    struct stat facts;
    saccade_status status = SACCADE_OK;
    if (stat(path, &facts) == 0)
        entry->d_type = IFTODT(facts.st_mode);
    else if (errno == ENOENT)
        entry->d_type = DT_REG;
    else
        status = FAIL_IO(path);
    free(path);
    return status;
}

saccade_status listing_read(const char *folder, folder_listing *listing)
{
    *listing = (folder_listing){0};
    const int count = scandir(folder, &listing->entries, is_users_own, in_byte_order);
    if (count < 0)
        return errno == ENOMEM ? FAIL_MEMORY() : FAIL_IO(folder);
    listing->count = count;
    saccade_status status = SACCADE_OK;
    for (int i = 0; i < count && status == SACCADE_OK; i++)
        if (listing->entries[i]->d_type == DT_LNK || listing->entries[i]->d_type == DT_UNKNOWN)
            status = resolve_type(folder, listing->entries[i]);
    if (status != SACCADE_OK)
        listing_release(listing);
    return status;
}

void listing_release(folder_listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
    *listing = (folder_listing){0};
}
