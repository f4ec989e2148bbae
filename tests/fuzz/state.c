/* The input is the JSON in a training state, then bytes to lay over its tensors. */
#include "fuzz.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define STATE "training.safetensors"

typedef struct base_run {
    const char *settings;
    json_t *header;
    span file, tensors;
} base_run;

static base_run bases[] = {
    {.settings = "arch=smt width=4 depth=1 heads=2 mlp_width=4 image_size=8 patch_size=2 patches=8 "
                 "min_patches=4 batch_size=4 validation=0.3 flip=1"},
    {.settings = "arch=tdfn width=4 depth=1 heads=2 mlp_width=4 image_size=8 downscale=4 "
                 "region_size=4 train_fixations=2 batch_size=4 validation=0.3"},
};

static json_t *metadata_of(const base_run *base)
{
    return json_object_get(base->header, "__metadata__");
}

static void train(base_run *base)
{
    saccade_options *options;
    EXPECT_OK(saccade_options_create(&options));
    EXPECT(parse_options(span_of(base->settings), options, &(uint32_t){0}));
    EXPECT(try_training("base-run", options));
    saccade_options_destroy(options);
    base->file = get_file("base-run", STATE);
    remove_folder("base-run");
    uint64_t length;
    memcpy(&length, base->file.bytes, sizeof length);
    const uint8_t *text = base->file.bytes + sizeof length;
    base->header = json_loadb((const char *)text, length, 0, NULL);
    base->tensors = (span){text + length, base->file.size - sizeof length - length};
}

static base_run *base_at(int index)
{
    if (!bases[index].header)
        train(&bases[index]);
    return &bases[index];
}

static void put_state(const base_run *base, span note, span overlay)
{
    json_t *header = json_copy(base->header), *metadata = json_copy(metadata_of(base));
    json_object_set_new(metadata, "saccade", json_stringn((const char *)note.bytes, note.size));
    json_object_set_new(header, "__metadata__", metadata);
    char *text = json_dumps(header, JSON_COMPACT);
    uint8_t *tensors = malloc(base->tensors.size);
    EXPECT(text && tensors);
    memcpy(tensors, base->tensors.bytes, base->tensors.size);
    /* Two bytes choose a value, and two more become its sign, exponent and first digits. */
    for (const uint8_t *edit = overlay.bytes; overlay.size >= 4; edit += 4, overlay.size -= 4)
        memcpy(tensors + (edit[0] << 8 | edit[1]) % (base->tensors.size / 4) * 4 + 2, edit + 2, 2);
    remove_folder("run");
    put_safetensors("run", STATE, span_of(text), (span){tensors, base->tensors.size});
    free(tensors);
    free(text);
    json_decref(header);
}

bool fuzz_state(span input)
{
    const span note = next_part(&input);
    put_state(base_at(memmem(note.bytes, note.size, "\"shape\"", 7) != NULL), note, input);
    saccade_options *options;
    EXPECT_OK(saccade_options_create(&options));
    EXPECT_OK(saccade_options_set_int(options, "resume", 1));
    const bool accepted = try_training("run", options);
    saccade_options_destroy(options);
    return accepted;
}

void seed_state(seed_visitor visit)
{
    for (int i = 0; i < 2; i++) {
        char *seed;
        const char *note = json_string_value(json_object_get(metadata_of(base_at(i)), "saccade"));
        EXPECT(asprintf(&seed, "%s" SEPARATOR "1234", note) > 0);
        visit(span_of(seed));
        free(seed);
    }
}
