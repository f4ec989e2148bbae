#include "io/checkpoint/tensor_store.h"

#include "core/error.h"
#include "core/file.h"
#include "core/options.h"
#include "io/checkpoint/json_fields.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char single_name[] = "model.safetensors";
static const char index_name[] = "model.safetensors.index.json";

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const stored_tensor *)left)->name, ((const stored_tensor *)right)->name);
}

const stored_tensor *tensor_store_find(const tensor_store *store, const char *name)
{
    const stored_tensor key = {.name = (char *)name};
    return store->count ? bsearch(&key, store->tensors, store->count, sizeof key, compare_names)
                        : NULL;
}

static saccade_status add_file(tensor_store *store, const char *folder, const char *name,
                               const saccade_options *limits)
{
    safetensors **files = reallocarray(store->files, store->file_count + 1, sizeof(safetensors *));
    if (!files)
        return FAIL_MEMORY();
    store->files = files;
    return safetensors_open(folder, name, limits, &files[store->file_count++]);
}

static saccade_status list_tensors(tensor_store *store)
{
    size_t total = 0;
    for (size_t i = 0; i < store->file_count; i++)
        total += store->files[i]->count;
    store->tensors = calloc(total + 1, sizeof *store->tensors);
    if (!store->tensors)
        return FAIL_MEMORY();
    for (size_t i = 0; i < store->file_count; i++)
        for (size_t j = 0; j < store->files[i]->count; j++)
            store->tensors[store->count++] = store->files[i]->tensors[j];
    qsort(store->tensors, store->count, sizeof *store->tensors, compare_names);
    for (size_t i = 1; i < store->count; i++) {
        const stored_tensor *tensor = &store->tensors[i];
        if (compare_names(tensor - 1, tensor) == 0)
            return FAIL(SACCADE_ERROR_FORMAT, "%s: tensor '%s' is also in %s", tensor->file->path,
                        tensor->name, tensor[-1].file->path);
    }
    return SACCADE_OK;
}

/* `opened` is an object that serves as a set of names. */
static saccade_status add_shards(tensor_store *store, const char *folder, const json_fields *map,
                                 const saccade_options *limits, json_t *opened)
{
    int64_t header_size = 0;
    const char *name;
    json_t *value;
    json_object_foreach(map->object, name, value)
    {
        /* The name is what is checked, not where it leads: the hub's cache is made of symlinks. */
        const char *shard = json_string_value(value);
        if (!shard || !*shard || strchr(shard, '/') || strcmp(shard, "..") == 0)
            return FAIL(SACCADE_ERROR_FORMAT,
                        "%s: the shard '%s' of tensor '%s' is not a file name within the folder",
                        map->path, shard ? shard : "", name);
        if (json_object_get(opened, shard))
            continue;
        if (json_object_set_new(opened, shard, json_true()) != 0)
            return FAIL_MEMORY();
        TRY(add_file(store, folder, shard, limits));
        header_size += store->files[store->file_count - 1]->header_size;
        TRY(check_limit(limits, OPTION_MAX_HEADER_BYTES, map->path, header_size,
                        "bytes in the shards' headers"));
    }
    return SACCADE_OK;
}

static saccade_status open_shards(tensor_store *store, const char *folder, const json_fields *index,
                                  const saccade_options *limits)
{
    json_fields map;
    TRY(field_object(index, "weight_map", &map));
    if (json_object_size(map.object) == 0)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: weight_map lists no tensors", index->path);
    json_t *opened = json_object();
    const saccade_status status =
        opened ? add_shards(store, folder, &map, limits, opened) : FAIL_MEMORY();
    json_decref(opened);
    TRY(status);
    TRY(list_tensors(store));
    const char *name;
    json_t *value;
    json_object_foreach(map.object, name, value)
    {
        const stored_tensor *tensor = tensor_store_find(store, name);
        if (!tensor || strcmp(basename(tensor->file->path), json_string_value(value)) != 0)
            return FAIL(SACCADE_ERROR_FORMAT, "%s: tensor '%s' is not in its shard, %s",
                        index->path, name, json_string_value(value));
    }
    return SACCADE_OK;
}

/* Leaves folder/name in store->path. A broken symlink counts, so that its error is the one told. */
static saccade_status look_for(tensor_store *store, const char *folder, const char *name,
                               bool *found)
{
    free(store->path);
    TRY(path_join(folder, name, &store->path));
    struct stat facts;
    *found = lstat(store->path, &facts) == 0;
    return SACCADE_OK;
}

saccade_status tensor_store_open_file(tensor_store *store, const char *folder, const char *name,
                                      const saccade_options *limits)
{
    *store = (tensor_store){0};
    TRY(path_join(folder, name, &store->path));
    TRY(add_file(store, folder, name, limits));
    return list_tensors(store);
}

saccade_status tensor_store_open_bytes(tensor_store *store, const char *path, const uint8_t *bytes,
                                       size_t size, const saccade_options *limits)
{
    *store = (tensor_store){.path = strdup(path), .files = calloc(1, sizeof(safetensors *))};
    if (!store->path || !store->files)
        return FAIL_MEMORY();
    TRY(safetensors_open_bytes(path, bytes, size, limits, &store->files[store->file_count++]));
    return list_tensors(store);
}

saccade_status tensor_store_open(tensor_store *store, const char *folder,
                                 const saccade_options *limits)
{
    *store = (tensor_store){0};
    bool found;
    TRY(look_for(store, folder, single_name, &found));
    if (found) {
        tensor_store_close(store);
        return tensor_store_open_file(store, folder, single_name, limits);
    }
    TRY(look_for(store, folder, index_name, &found));
    if (found) {
        json_fields index;
        saccade_status status = fields_open(folder, index_name, limits, &index);
        if (status == SACCADE_OK)
            status = open_shards(store, folder, &index, limits);
        fields_close(&index);
        return status;
    }
    static const char *const pickles[] = {"pytorch_model.bin", "pytorch_model.bin.index.json"};
    for (size_t i = 0; i < sizeof pickles / sizeof *pickles; i++) {
        TRY(look_for(store, folder, pickles[i], &found));
        if (found)
            return FAIL(SACCADE_ERROR_UNSUPPORTED,
                        "%s: PyTorch pickles are not supported; save the model as %s", store->path,
                        single_name);
    }
    return FAIL(SACCADE_ERROR_IO, "%s: there is no %s or %s", folder, single_name, index_name);
}

void tensor_store_close(tensor_store *store)
{
    for (size_t i = 0; i < store->file_count; i++)
        safetensors_close(store->files[i]);
    free(store->files);
    free(store->tensors);
    free(store->path);
    *store = (tensor_store){0};
}

typedef struct shape_text {
    char text[MAX_RANK * 22 + 1];
} shape_text;

static shape_text describe_shape(const tensor_shape *shape)
{
    shape_text result = {""};
    for (int axis = 0, used = 0; axis < shape->rank; axis++)
        used += snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64,
                         axis ? ", " : "", shape->sizes[axis]);
    return result;
}

static saccade_status check_parameter(const tensor_store *store, const parameter *parameter)
{
    if (parameter->place == PLACE_NOWHERE)
        return SACCADE_OK;
    const stored_tensor *tensor = tensor_store_find(store, parameter->name);
    if (!tensor)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: tensor '%s' is missing", store->path,
                    parameter->name);
    if (shapes_equal(&tensor->shape, &parameter->shape))
        return SACCADE_OK;
    const shape_text found = describe_shape(&tensor->shape);
    const shape_text wanted = describe_shape(&parameter->shape);
    return FAIL(SACCADE_ERROR_FORMAT,
                "%s: tensor '%s' has shape [%s], but config.json implies [%s]", tensor->file->path,
                tensor->name, found.text, wanted.text);
}

saccade_status tensor_store_check_some(const tensor_store *store, const parameter_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        TRY(check_parameter(store, &table->parameters[i]));
    return SACCADE_OK;
}

saccade_status tensor_store_check(const tensor_store *store, const parameter_table *table)
{
    bool *wanted = calloc(store->count + 1, sizeof *wanted);
    if (!wanted)
        return FAIL_MEMORY();
    for (size_t i = 0; i < table->count; i++) {
        const stored_tensor *tensor = tensor_store_find(store, table->parameters[i].name);
        if (tensor)
            wanted[tensor - store->tensors] = true;
    }
    size_t stranger = 0;
    while (wanted[stranger])
        stranger++;
    free(wanted);
    /* Strangers first: they explain more than the tensors whose place they take. */
    if (stranger < store->count)
        return FAIL(SACCADE_ERROR_UNSUPPORTED,
                    "%s: tensor '%s' is not supported: the model that config.json describes has no "
                    "place for it",
                    store->tensors[stranger].file->path, store->tensors[stranger].name);
    return tensor_store_check_some(store, table);
}
