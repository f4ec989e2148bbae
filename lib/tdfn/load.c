/* Opening a saved or a built-in TDFN. */
#include "core/error.h"
#include "core/floats.h"
#include "core/options.h"
#include "io/checkpoint/flat_file.h"
#include "tdfn/built_in.h"
#include "tdfn/model.h"

#include <saccade/checkpoint.h>

#include <string.h>

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n"                                                   \
            ".incbin \"" file "\"\n" #name "_end:\n"                                               \
            ".popsection")

EMBED(mnist_config, BUILT_IN_CONFIG);
EMBED(mnist_weights, BUILT_IN_WEIGHTS);
__attribute__((visibility("hidden"))) extern const uint8_t mnist_config[], mnist_config_end[],
    mnist_weights[], mnist_weights_end[];

static bool is_built_in(const char *folder)
{
    return strcmp(folder, "tdfn-mnist") == 0;
}

static saccade_status open_config(const char *folder, const saccade_options *limits,
                                  json_fields *file)
{
    if (!is_built_in(folder))
        return fields_open(folder, "config.json", limits, file);
    return fields_parse(folder, (const char *)mnist_config,
                        (uintptr_t)mnist_config_end - (uintptr_t)mnist_config, limits, file);
}

static saccade_status open_weights(const char *folder, const saccade_options *limits,
                                   tensor_store *store)
{
    if (!is_built_in(folder))
        return tensor_store_open(store, folder, limits);
    return tensor_store_open_bytes(store, folder, mnist_weights,
                                   (uintptr_t)mnist_weights_end - (uintptr_t)mnist_weights, limits);
}

saccade_status saccade_checkpoint_kind(const char *folder, int32_t *kind)
{
    return saccade_checkpoint_identify(folder, NULL, kind);
}

saccade_status saccade_checkpoint_identify(const char *folder, const saccade_options *options,
                                           int32_t *kind)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(folder);
    REQUIRE(kind);
    json_fields file;
    const saccade_status status = open_config(folder, options, &file);
    *kind = is_tdfn_config(&file) ? SACCADE_KIND_TDFN : SACCADE_KIND_SMT;
    fields_close(&file);
    return status;
}

static saccade_status load(tdfn_network *network, engine *engine, const char *folder,
                           const saccade_options *limits, json_fields *file, tensor_store *store)
{
    flat_parameters *flat = &network->parameters;
    TRY(open_config(folder, limits, file));
    TRY(tdfn_config_from_json(file, &network->config));
    TRY(check_limit(limits, OPTION_MAX_INPUT_SIDE, file->path, network->config.image_size,
                    "pixels on a side"));
    TRY(open_weights(folder, limits, store));
    /* The config's sizes are not trusted with memory until the tensors bear them out. */
    TRY(network_list_parameters(network));
    TRY(tensor_store_check(store, &flat->table));
    TRY(check_limit(limits, OPTION_MAX_PARAMETERS, store->path,
                    parameters_value_count(&flat->table), "parameters"));
    TRY(flat_allocate(flat, engine));
    TRY(flat_read(flat, engine, store, &(flat_section){"", flat->values}, 1));
    return flat_pack(flat, engine);
}

saccade_status network_load(tdfn_network *network, engine *engine, const char *folder,
                            const saccade_options *limits)
{
    json_fields file = {0};
    tensor_store store = {0};
    const saccade_status status = load(network, engine, folder, limits, &file, &store);
    tensor_store_close(&store);
    fields_close(&file);
    return status;
}

saccade_status saccade_tdfn_load(saccade_context *context, const char *folder,
                                 const saccade_options *options, saccade_tdfn **model)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(model);
    *model = NULL;
    REQUIRE(context);
    REQUIRE(folder);
    TRY(model_create(context, model));
    engine engine;
    saccade_status status = engine_open(&engine, context);
    if (status == SACCADE_OK)
        status = network_load(&(*model)->network, &engine, folder, options);
    if (status == SACCADE_OK)
        status = report_progress(options, 1, 1);
    engine_close(&engine);
    if (status != SACCADE_OK) {
        saccade_tdfn_destroy(*model);
        *model = NULL;
    }
    return status;
}
