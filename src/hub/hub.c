/* Which files make a model. One walk over them both checks the cache and fills it. */
#include "hub/hub.h"

#include "hub/blob.h"
#include "report.h"
#include "text.h"

#include <jansson.h>
#include <string.h>
#include <strings.h>

#define CONFIG "config.json"
#define PREPROCESSOR "preprocessor_config.json"
#define WEIGHTS "model.safetensors"
#define INDEX "model.safetensors.index.json"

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

static bool store_file(const walk *at, const remote_file *file)
{
    return blob_fetch(&at->store, at->client, file) &&
           cache_link(&at->store, file->name, file->etag);
}

/* FILE_UNKNOWN is a failure, and so is the lack of a required file. */
static file_state obtain(const walk *at, const char *name, bool required)
{
    const file_state known = cache_state(&at->store, name);
    if (known == FILE_PRESENT || !at->client)
        return known;
    remote_file file;
    if (!http_describe(at->client, at->store.commit, name, required, &file))
        return FILE_UNKNOWN;
    if (!file.exists)
        return cache_mark_absent(&at->store, name) ? FILE_ABSENT : FILE_UNKNOWN;
    if (file.commit[0] && strcmp(file.commit, at->store.commit) != 0) {
        report("%s: the hub gave commit %s for %s", name, file.commit, at->store.commit);
        return FILE_UNKNOWN;
    }
    return store_file(at, &file) ? FILE_PRESENT : FILE_UNKNOWN;
}

static json_t *read_json(const walk *at, const char *name)
{
    char path[PATH_MAX];
    if (!cache_path(&at->store, name, path))
        return NULL;
    json_error_t error;
    return json_load_file(path, JSON_DECODE_INT_AS_REAL, &error);
}

/* timm keeps its preprocessing in config.json, so a cache that timm filled has no other file. */
static bool is_timm(const walk *at)
{
    json_t *config = read_json(at, CONFIG);
    const bool timm = json_object_get(config, "architecture") != NULL;
    json_decref(config);
    return timm;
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
    bool complete = json_object_size(map) > 0 || (at->client && FAIL(INDEX ": no weight_map"));
    for (void *entry = json_object_iter(map); entry && complete;
         entry = json_object_iter_next(map, entry))
        complete = obtain_shard(at, json_string_value(json_object_iter_value(entry)));
    json_decref(index);
    return complete;
}

static bool obtain_weights(const walk *at)
{
    if (cache_state(&at->store, WEIGHTS) == FILE_PRESENT)
        return true;
    if (cache_state(&at->store, INDEX) == FILE_PRESENT)
        return obtain_shards(at);
    file_state state = obtain(at, WEIGHTS, false);
    if (state != FILE_ABSENT)
        return state == FILE_PRESENT;
    state = obtain(at, INDEX, false);
    if (state == FILE_ABSENT && at->client)
        report("the model has no " WEIGHTS "; weights in other formats are not read");
    return state == FILE_PRESENT && obtain_shards(at);
}

/* The weights come last, so that a snapshot with only some of its files cannot be loaded. */
static bool obtain_model(const walk *at)
{
    return obtain(at, CONFIG, true) == FILE_PRESENT &&
           (is_timm(at) || obtain(at, PREPROCESSOR, false) != FILE_UNKNOWN) && obtain_weights(at);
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
    return store_file(at, &config) && obtain_model(at) && cache_set_main(&at->store);
}

static bool fetch(const char *id, char folder[PATH_MAX])
{
    walk at = {.client = NULL};
    if (!cache_open(&at.store, id))
        return false;
    if (at.store.commit[0] && obtain_model(&at))
        return cache_path(&at.store, NULL, folder);
    if (is_offline())
        return FAIL("HF_HUB_OFFLINE is set, and there is no complete copy in %s", at.store.folder);
    http_client client;
    at.client = &client;
    const bool done = http_open(&client, id) && download_model(&at);
    http_close(&client);
    return done && cache_path(&at.store, NULL, folder);
}

bool hub_fetch(const char *id, const char *failure, char folder[PATH_MAX])
{
    char subject[512];
    snprintf(subject, sizeof subject, "%s %s", id, failure);
    report_subject(subject);
    const bool done = fetch(id, folder);
    report_subject(NULL);
    return done;
}
