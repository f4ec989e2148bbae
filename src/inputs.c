#include "inputs.h"

#include "print.h"
#include "report.h"
#include "text.h"

#include <dirent.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { IDENTITY_SIZE = 40 };

static const char *identity_of(const struct stat *facts, char text[IDENTITY_SIZE])
{
    snprintf(text, IDENTITY_SIZE, "%jx:%jx", (uintmax_t)facts->st_dev, (uintmax_t)facts->st_ino);
    return text;
}

bool inputs_add_file(inputs *list, const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return FAIL_IO(path);
    if ((list->count & (list->count - 1)) == 0) /* full at each power of two */
        list->files = allocated(reallocarray(list->files, 2 * list->count + 1, sizeof(input)));
    if (!list->places)
        list->places = allocated(json_object());
    char identity[IDENTITY_SIZE];
    json_put(list->places, identity_of(&facts, identity), json_integer((json_int_t)list->count));
    list->files[list->count++] = (input){allocated(strdup(path))};
    return true;
}

static bool is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static int is_photo(const struct dirent *entry)
{
    /* Formats that cannot be read are listed too, so that they get an error and are not missed. */
    static const char *const extensions[] = {".jpg",  ".jpeg", ".jpe", ".jfif", ".png",
                                             ".webp", ".avif", ".bmp", ".gif",  ".heic",
                                             ".heif", ".jxl",  ".tif", ".tiff"};
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++)
        if (text_has_extension(entry->d_name, extensions[i]))
            return entry->d_name[0] != '.';
    return false;
}

/* A pipe is read only where the user names it, since it may never have a writer. */
static bool add_entry(inputs *list, const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || S_ISREG(facts.st_mode))
        return inputs_add_file(list, path);
    return S_ISDIR(facts.st_mode) || FAIL("%s: not a regular file", path);
}

static bool add_folder(inputs *list, const char *folder)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_photo, alphasort);
    if (count < 0)
        return FAIL_IO(folder);
    const char *separator = text_has_extension(folder, "/") ? "" : "/";
    const size_t before = list->count;
    bool complete = true;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        complete &= format_path(path, "%s%s%s", folder, separator, entries[i]->d_name) &&
                    add_entry(list, path);
        free(entries[i]);
    }
    free(entries);
    list->had_folder = true;
    if (list->count == before)
        return FAIL("%s: no photos in this folder (subfolders are not searched)", folder);
    return complete;
}

bool inputs_add_operands(inputs *list, const char *const *operands, size_t count)
{
    bool complete = true;
    for (size_t i = 0; i < count; i++)
        complete &= (is_folder(operands[i]) ? add_folder : inputs_add_file)(list, operands[i]);
    return complete;
}

void inputs_release(inputs *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->files[i].path);
    free(list->files);
    json_decref(list->places);
}

bool inputs_spared(const inputs *list, const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return true;
    char identity[IDENTITY_SIZE];
    const json_t *place = json_object_get(list->places, identity_of(&facts, identity));
    return !place || FAIL("%s: the output would replace the input %s", path,
                          list->files[json_integer_value(place)].path);
}
