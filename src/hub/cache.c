#include "hub/cache.h"

#include "output.h"
#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool is_hex(const char *text, size_t length)
{
    return strspn(text, "0123456789abcdef") == length && !text[length];
}

bool is_plain_name(const char *name)
{
    const size_t length =
        strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.");
    return length > 0 && length <= 128 && !name[length] && name[0] != '.';
}

bool make_parents(const char *path)
{
    char folder[PATH_MAX];
    if (!format_path(folder, "%s", path))
        return false;
    for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return FAIL_IO(folder);
        *slash = '/';
    }
    return true;
}

static bool find_root(char root[PATH_MAX])
{
    static const struct {
        const char *variable, *below;
    } places[] = {
        {"HF_HUB_CACHE", ""},
        {"HUGGINGFACE_HUB_CACHE", ""},
        {"HF_HOME", "/hub"},
        {"XDG_CACHE_HOME", "/huggingface/hub"},
        {"HOME", "/.cache/huggingface/hub"},
    };
    const char *home = environment("HOME");
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *value = environment(places[i].variable);
        if (!value)
            continue;
        /* huggingface_hub expands a ~ that the shell left alone. */
        if (home && value[0] == '~' && (value[1] == '/' || !value[1]))
            return format_path(root, "%s%s%s", home, value + 1, places[i].below);
        return format_path(root, "%s%s", value, places[i].below);
    }
    return FAIL("there is no cache folder: set HF_HOME or HOME");
}

bool cache_open(cache *store, const char *id)
{
    char root[PATH_MAX], name[PATH_MAX], ref[PATH_MAX];
    const int owner = (int)strcspn(id, "/");
    if (!find_root(root) ||
        !format_path(name, "models--%.*s%s%s", owner, id, id[owner] ? "--" : "",
                     id[owner] ? id + owner + 1 : "") ||
        !format_path(store->folder, "%s/%s", root, name) ||
        !format_path(store->locks, "%s/.locks/%s", root, name) ||
        !format_path(ref, "%s/refs/main", store->folder))
        return false;

    FILE *file = fopen(ref, "re");
    if (!file || !fgets(store->commit, sizeof store->commit, file) ||
        !is_hex(store->commit, COMMIT_LENGTH))
        store->commit[0] = '\0';
    if (file)
        fclose(file);
    return true;
}

bool cache_path(const cache *store, const char *name, char path[PATH_MAX])
{
    return format_path(path, "%s/snapshots/%s%s%s", store->folder, store->commit, name ? "/" : "",
                       name ? name : "");
}

static bool absent_path(const cache *store, const char *name, char path[PATH_MAX])
{
    return format_path(path, "%s/.no_exist/%s/%s", store->folder, store->commit, name);
}

file_state cache_state(const cache *store, const char *name)
{
    char path[PATH_MAX];
    struct stat facts;
    if (cache_path(store, name, path) && stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
        facts.st_size > 0)
        return FILE_PRESENT;
    return absent_path(store, name, path) && access(path, F_OK) == 0 ? FILE_ABSENT : FILE_UNKNOWN;
}

bool cache_link(const cache *store, const char *name, const char *blob)
{
    char path[PATH_MAX], target[PATH_MAX];
    if (!cache_path(store, name, path) || !format_path(target, "../../blobs/%s", blob) ||
        !make_parents(path))
        return false;
    /* Another fetch may have made the link already, or something damaged may be there. */
    for (int attempt = 0; attempt < 2; attempt++) {
        if (symlink(target, path) == 0)
            return true;
        if (errno != EEXIST)
            break;
        char found[PATH_MAX] = "";
        if (readlink(path, found, sizeof found - 1) > 0 && strcmp(found, target) == 0)
            return true;
        unlink(path);
    }
    return FAIL_IO(path);
}

bool cache_mark_absent(const cache *store, const char *name)
{
    char path[PATH_MAX];
    return absent_path(store, name, path) && make_parents(path) && output_bytes(path, "", 0);
}

bool cache_set_main(const cache *store)
{
    char path[PATH_MAX];
    return format_path(path, "%s/refs/main", store->folder) && make_parents(path) &&
           output_bytes(path, store->commit, COMMIT_LENGTH);
}
