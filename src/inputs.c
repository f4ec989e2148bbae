#include "inputs.h"

#include "print.h"
#include "report.h"
#include "text.h"

#include <dirent.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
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

static bool is_photo(const char *name)
{
    /* Formats that cannot be read are listed too, so that they get an error and are not missed. */
    static const char *const extensions[] = {".jpg",  ".jpeg", ".jpe", ".jfif", ".png",
                                             ".webp", ".avif", ".bmp", ".gif",  ".heic",
                                             ".heif", ".jxl",  ".tif", ".tiff"};
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++)
        if (text_has_extension(name, extensions[i]))
            return true;
    return false;
}

/* The others hold thumbnails, deleted photos or nothing readable. */
static int is_users_own(const struct dirent *entry)
{
    static const char *const others[] = {"@eaDir",     "#recycle", "$RECYCLE.BIN",
                                         "lost+found", "__MACOSX", "System Volume Information"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strcasecmp(entry->d_name, others[i]) == 0)
            return false;
    return entry->d_name[0] != '.';
}

static bool add_entries(inputs *list, const char *folder, json_t *visited);

/* `visited` is the set of folders entered so far, or NULL to enter none. */
static bool add_entry(inputs *list, const char *path, json_t *visited)
{
    if (!visited && !is_photo(path))
        return true;
    struct stat facts;
    if (stat(path, &facts) != 0)
        return FAIL_IO(path);
    /* A pipe is read only where the user names it, since it may never have a writer. */
    if (!S_ISDIR(facts.st_mode))
        return !is_photo(path) || (S_ISREG(facts.st_mode) ? inputs_add_file(list, path)
                                                          : FAIL("%s: not a regular file", path));
    char identity[IDENTITY_SIZE];
    if (!visited || json_object_get(visited, identity_of(&facts, identity)))
        return true;
    json_put(visited, identity, json_null());
    return add_entries(list, path, visited);
}

static bool add_entries(inputs *list, const char *folder, json_t *visited)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_users_own, alphasort);
    if (count < 0)
        return FAIL_IO(folder);
    const char *separator = text_has_extension(folder, "/") ? "" : "/";
    char *path = allocate(PATH_MAX, 1); /* folders may nest too deep for the stack */
    bool complete = true;
    for (int i = 0; i < count; i++) {
        complete &= format_path(path, "%s%s%s", folder, separator, entries[i]->d_name) &&
                    add_entry(list, path, visited);
        free(entries[i]);
    }
    free(path);
    free(entries);
    return complete;
}

static bool add_folder(inputs *list, const char *folder)
{
    const size_t before = list->count;
    list->had_folder = true;
    bool complete = add_entries(list, folder, NULL);
    if (complete && list->count == before) {
        json_t *visited = allocated(json_object());
        complete = add_entry(list, folder, visited);
        json_decref(visited);
    }
    return complete &&
           (list->count > before || FAIL("%s: no photos in this folder or below it", folder));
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
