/* A model's folder: its JSON files, and its weights. */
#include "fuzz.h"

#include "smt/vit_source.h"
#include "tdfn/model.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool try_folder(const char *folder, const saccade_options *options)
{
    int32_t kind;
    if (!SUCCEEDS(saccade_checkpoint_kind(folder, &kind), folder))
        return false;
    saccade_smt *smt = NULL;
    saccade_tdfn *tdfn = NULL;
    const bool answered =
        kind == SACCADE_KIND_TDFN
            ? SUCCEEDS(saccade_tdfn_load(the_context(), folder, options, &tdfn), folder) &&
                  try_tdfn(tdfn, options)
            : SUCCEEDS(saccade_smt_load(the_context(), folder, options, &smt), folder) &&
                  try_smt(smt, NULL) && try_smt(smt, options);
    saccade_smt_destroy(smt);
    saccade_tdfn_destroy(tdfn);
    return answered;
}

static void put_weights(const parameter_table *table)
{
    enum { MOST_VALUES = 60000, MOST_TENSORS = 200 };
    static float values[MOST_VALUES];
    for (int i = 0; values[MOST_VALUES - 1] == 0; i++)
        values[i] = ((float)(i * 37 % 64) - 31.5F) / 64;
    if (table->count > MOST_TENSORS || parameters_value_count(table) > MOST_VALUES)
        return;
    char *text;
    size_t size, end = 0;
    FILE *header = open_memstream(&text, &size);
    EXPECT(header);
    fputs("{\"__metadata__\":{}", header);
    for (size_t i = 0; i < table->count; i++) {
        const parameter *entry = &table->parameters[i];
        const size_t begin = end;
        end += shape_value_count(&entry->shape) * sizeof *values;
        fprintf(header, ",\"%s\":{\"dtype\":\"F32\",\"data_offsets\":[%zu,%zu],\"shape\":[",
                entry->name, begin, end);
        for (int axis = 0; axis < entry->shape.rank; axis++)
            fprintf(header, "%s%lld", axis ? "," : "", (long long)entry->shape.sizes[axis]);
        fputs("]}", header);
    }
    EXPECT(fputc('}', header) != EOF && fclose(header) == 0);
    put_safetensors("model", "model.safetensors", span_of(text), (span){(uint8_t *)values, end});
    free(text);
}

/* A load that fails for want of tensors leaves a table of those that it wanted. Unless they are
 * too many, they are then made, so that no config is stopped merely by its weights. */
static void make_weights_to_fit(span config)
{
    put_safetensors("model", "model.safetensors", span_of("{}"), span_of(""));
    if (memmem(config.bytes, config.size, "\"tdfn\"", 6)) {
        tdfn_network network = {0};
        engine engine;
        EXPECT_OK(engine_open(&engine, the_context()));
        EXPECT(!SUCCEEDS(network_load(&network, &engine, "model", NULL), "model/"));
        put_weights(&network.parameters.table);
        network_release(&network, the_context());
        engine_close(&engine);
    } else {
        vit_source source = {0};
        vit model = {0};
        EXPECT(!SUCCEEDS(vit_source_open(&source, &model, the_context(), "model", NULL), "model/"));
        while (source.table.count > 0 &&
               source.table.parameters[source.table.count - 1].place == PLACE_NOWHERE)
            source.table.count--;
        put_weights(&source.table);
        vit_source_close(&source);
        vit_release(&model, the_context());
    }
}

/* The input is config.json, preprocessor_config.json and a calibration. */
bool fuzz_configs(span input)
{
    const span config = next_part(&input);
    put_file("model", "config.json", config);
    put_file("model", "preprocessor_config.json", next_part(&input));
    put_file("model", "calibration.json", input);
    make_weights_to_fit(config);
    saccade_options *options;
    EXPECT_OK(saccade_options_create(&options));
    EXPECT_OK(saccade_options_set_int(options, "max_fixations", 2));
    EXPECT_OK(input.size > 0
                  ? saccade_options_set_string(options, "calibration", "model/calibration.json")
                  : saccade_options_set_int(options, "patches", 1));
    const bool accepted = try_folder("model", options);
    saccade_options_destroy(options);
    return accepted;
}

void seed_configs(seed_visitor visit)
{
    glob_t found;
    EXPECT(glob(FIXTURES "/{models/*,*/saved-run}/config.json", GLOB_BRACE, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *folder = found.gl_pathv[i], *seed;
        *strrchr(folder, '/') = 0;
        const span config = get_file(folder, "config.json");
        const bool has_processor = !strstr((const char *)config.bytes, "\"architecture\"") &&
                                   !strstr((const char *)config.bytes, "\"tdfn\"");
        const span processor =
            has_processor ? get_file(folder, "preprocessor_config.json") : (span){0};
        EXPECT(asprintf(&seed, "%s" SEPARATOR "%s", (const char *)config.bytes,
                        has_processor ? (const char *)processor.bytes : "") > 0);
        visit(span_of(seed));
        free(seed);
        free((void *)config.bytes);
        free((void *)processor.bytes);
    }
    globfree(&found);
}

/* A line of JSON is a header, and is given its length. Anything else is the whole file. */
static void put_shard(const char *name, span part)
{
    const uint8_t *end = memchr(part.bytes, '\n', part.size);
    if (!end || part.bytes[0] != '{') {
        put_file("weights", name, part);
        return;
    }
    const size_t length = end - part.bytes;
    put_safetensors("weights", name, (span){part.bytes, length},
                    (span){end + 1, part.size - length - 1});
}

/* The input is model.safetensors, or an index and the shards "a" and "b". */
bool fuzz_safetensors(span input)
{
    static const char config[] =
        "{\"architecture\": \"vit_tiny_patch16_224\", \"num_classes\": 2, \"input_size\": [3, 2, "
        "2],"
        "\"model_args\": {\"embed_dim\": 2, \"num_heads\": 1, \"depth\": 1, \"patch_size\": 1}}";
    if (access("weights", F_OK) != 0)
        put_file("weights", "config.json", span_of(config));
    const span first = next_part(&input), none = span_of("");
    const bool has_shards = input.size > 0;
    put_shard("model.safetensors", has_shards ? none : first);
    put_file("weights", "model.safetensors.index.json", has_shards ? first : none);
    put_shard("a", next_part(&input));
    put_shard("b", input);
    return try_folder("weights", NULL);
}
