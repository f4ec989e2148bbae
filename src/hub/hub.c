/* Which files make a model. One walk over them both checks the cache and fills it. */
#include "hub/hub.h"

#include "hub/blob.h"
#include "report.h"
#include "text.h"

#include <jansson.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define CONFIG "config.json"
#define PREPROCESSOR "preprocessor_config.json"
#define WEIGHTS "model.safetensors"
#define INDEX "model.safetensors.index.json"

enum { LARGEST_JSON_MIB = 8 }; /* which can take 80 times that once parsed */

typedef struct {
    cache store;
    http_client *client; /* NULL while only looking in the cache, which reports nothing */
} walk;

static bool is_id_part(const char *start, size_t length)
{
    char part[97];
    if (length == 0 || length >= sizeof part)
        return false;
    snprintf(part, sizeof part, "%.*s", (int)length, start);
    return is_plain_name(part) && part[0] != '-' && !strchr("-.", part[length - 1]) &&
           !strstr(part, "--") && !strstr(part, "..");
}

bool hub_id_valid(const char *id)
{
    const size_t first = strcspn(id, "/");
    return is_id_part(id, first) &&
           (!id[first] || is_id_part(id + first + 1, strlen(id + first + 1)));
}

/* FILE_UNKNOWN is a failure, and so is the lack of a required file. */
static file_state obtain(const walk *at, const char *name, bool required)
{
    if (!at->client)
        return cache_state(&at->store, name);
    remote_file file;
    if (!http_describe(at->client, at->store.commit, name, required, &file))
        return FILE_UNKNOWN;
    if (file.commit[0] && strcmp(file.commit, at->store.commit) != 0) {
        report("%s: the hub gave commit %s for %s", name, file.commit, at->store.commit);
        return FILE_UNKNOWN;
    }
    if (file.exists)
        return blob_fetch(&at->store, at->client, &file) ? FILE_PRESENT : FILE_UNKNOWN;
    /* A 404 that names no commit may be a proxy's passing fault, so it is not remembered. */
    return !file.commit[0] || cache_mark_absent(&at->store, name) ? FILE_ABSENT : FILE_UNKNOWN;
}

static json_t *read_json(const walk *at, const char *name)
{
    char path[PATH_MAX];
    struct stat facts;
    if (!cache_path(&at->store, name, path) || stat(path, &facts) != 0 ||
        facts.st_size > LARGEST_JSON_MIB << 20)
        return NULL;
    json_error_t error;
    return json_load_file(path, JSON_DECODE_INT_AS_REAL, &error);
}

/* timm and a TDFN keep their preprocessing in config.json, and have no other file for it. */
static bool needs_preprocessor(const walk *at)
{
    json_t *config = read_json(at, CONFIG);
    const char *type = json_string_value(json_object_get(config, "model_type"));
    const bool needs =
        !json_object_get(config, "architecture") && !(type && strcmp(type, "tdfn") == 0);
    json_decref(config);
    return needs;
}

static bool obtain_preprocessor(const walk *at)
{
    if (obtain(at, PREPROCESSOR, false) == FILE_UNKNOWN)
        return false;
    return cache_state(&at->store, PREPROCESSOR) != FILE_UNKNOWN ||
           FAIL(PREPROCESSOR ": the hub did not send it, and the model cannot run without it");
}

static bool obtain_shard(const walk *at, const char *name)
{
    if (name && is_plain_name(name) && text_has_extension(name, ".safetensors"))
        return obtain(at, name, true) == FILE_PRESENT;
    return at->client && FAIL(INDEX ": '%s' is not a shard's file name", name ? name : "");
}

static bool obtain_shards(const walk *at)
{
    json_t *index = read_json(at, INDEX), *map = json_object_get(index, "weight_map");
    bool complete = json_object_size(map) > 0 ||
                    (at->client && FAIL(INDEX ": has no weight_map, or exceeds the limit of %d MiB",
                                        LARGEST_JSON_MIB));
    json_t *obtained = allocated(json_object());
    for (void *entry = json_object_iter(map); entry && complete;
         entry = json_object_iter_next(map, entry)) {
        const char *name = json_string_value(json_object_iter_value(entry));
        complete = json_object_get(obtained, name) || obtain_shard(at, name);
        json_object_set_new(obtained, name, json_true());
    }
    json_decref(obtained);
    json_decref(index);
    return complete;
}

static bool obtain_weights(const walk *at)
{
    file_state state = obtain(at, WEIGHTS, false);
    if (state == FILE_PRESENT || (state == FILE_UNKNOWN && at->client))
        return state == FILE_PRESENT;
    state = obtain(at, INDEX, false);
    if (state == FILE_ABSENT && at->client)
        report("the model has no " WEIGHTS "; weights in other formats are not read");
    return state == FILE_PRESENT && obtain_shards(at);
}

/* The weights come last, so that a snapshot with only some of its files cannot be loaded. */
static bool obtain_all_but_config(const walk *at)
{
    return (!needs_preprocessor(at) || obtain_preprocessor(at)) && obtain_weights(at);
}

static bool is_offline(void)
{
    const char *value = environment("HF_HUB_OFFLINE");
    return value && (strcmp(value, "1") == 0 || strcasecmp(value, "true") == 0 ||
                     strcasecmp(value, "yes") == 0 || strcasecmp(value, "on") == 0);
}

/* The first answer fixes the commit, and refs/main names it only once all of it is there. */
static bool download_model(walk *at)
{
    remote_file config;
    if (!http_describe(at->client, "main", CONFIG, true, &config))
        return false;
    if (!is_hex(config.commit, COMMIT_LENGTH))
        return FAIL("the hub gave no usable commit ('%s'); check HF_ENDPOINT and any proxy",
                    config.commit);
    memcpy(at->store.commit, config.commit, sizeof at->store.commit);
    return blob_fetch(&at->store, at->client, &config) && obtain_all_but_config(at) &&
           cache_set_main(&at->store);
}

static bool fetch(const char *id, bool update, char folder[PATH_MAX])
{
    walk at = {.client = NULL};
    if (!cache_open(&at.store, id))
        return false;
    if (update && is_offline())
        return FAIL("HF_HUB_OFFLINE is set");
    if (!update && at.store.commit[0] && cache_state(&at.store, CONFIG) == FILE_PRESENT &&
        obtain_all_but_config(&at))
        return cache_path(&at.store, NULL, folder);
    if (is_offline())
        return FAIL("HF_HUB_OFFLINE is set, and there is no complete copy in %s", at.store.folder);
    http_client client;
    at.client = &client;
    const bool done = http_open(&client, id) && download_model(&at);
    http_close(&client);
    return done && cache_path(&at.store, NULL, folder);
}

bool hub_fetch(const char *id, bool update, const char *failure, char folder[PATH_MAX])
{
    char subject[512];
    snprintf(subject, sizeof subject, "%s %s", id, failure);
    report_subject(subject);
    const bool done = fetch(id, update, folder);
    report_subject(NULL);
    return done;
}
