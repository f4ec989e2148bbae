#include "io/checkpoint/vit_checkpoint.h"

#include "core/error.h"
#include "core/options.h"
#include "io/checkpoint/settings.h"

#include <string.h>
#include <sys/param.h>

saccade_status read_patch_size(const json_fields *fields, vit_config *config)
{
    int32_t sides[2] = {config->patch_size, config->patch_size};
    TRY(field_sizes(fields, "patch_size", 2, MAX_PATCH_SIZE, sides));
    if (sides[0] != sides[1])
        return field_refuse(fields, "patch_size", "only square patches are");
    config->patch_size = sides[0];
    return SACCADE_OK;
}

saccade_status read_row_count(const tensor_store *tensors, const char *name, int32_t highest,
                              int32_t *rows)
{
    const stored_tensor *tensor = tensor_store_find(tensors, name);
    if (!tensor)
        return SACCADE_OK;
    if (tensor->shape.rank != 2 || tensor->shape.sizes[0] < 1 || tensor->shape.sizes[0] > highest)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: tensor '%s' must be a matrix of 1 to %d rows",
                    tensor->file->path, name, highest);
    *rows = (int32_t)tensor->shape.sizes[0];
    return SACCADE_OK;
}

static saccade_status check_sizes(const vit_checkpoint *checkpoint, const saccade_options *limits,
                                  const vit_config *config)
{
    const char *path = checkpoint->file.path;
    const block_shape *block = &config->block;
    if (block->width % block->heads != 0)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: a width of %d does not divide into %d heads", path,
                    block->width, block->heads);
    const int32_t patches = vit_patch_count(config);
    if (patches < 1)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: patch_size %d exceeds the input of %d x %d", path,
                    config->patch_size, config->input_width, config->input_height);
    TRY(check_limit(limits, OPTION_MAX_INPUT_PATCHES, path, patches, "patches"));
    if ((int64_t)patches * block->width > MAX_TOKEN_VALUES)
        return FAIL(SACCADE_ERROR_LIMIT, "%s: %d patches of width %d exceed the limit of %d values",
                    path, patches, block->width, MAX_TOKEN_VALUES);
    const int32_t positions = checkpoint->layout.table_rows * checkpoint->layout.table_columns;
    if (positions < 1)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: patch_size exceeds image_size", path);
    TRY(check_limit(limits, OPTION_MAX_INPUT_PATCHES, path, positions, "patches in image_size"));
    return check_limit(limits, OPTION_MAX_INPUT_SIDE,
                       checkpoint->processor.path ? checkpoint->processor.path : path,
                       MAX(config->input_width, config->input_height), "pixels on a side");
}

static saccade_status read_own_settings(const json_fields *settings, vit_layout *layout,
                                        vit_config *config)
{
    static const char *const keys[] = {"format_version", "position_encoding", "patches",
                                       "selection",      "saliency",          NULL};
    const char *key;
    json_t *value;
    json_object_foreach(settings->object, key, value)
    {
        if (!is_listed(key, keys))
            return field_refuse(settings, key, "saccade has no such key");
    }
    const char *encoding = "table";
    TRY(field_string(settings, "position_encoding", &encoding));
    layout->linear_positions = strcmp(encoding, "linear") == 0;
    if (!layout->linear_positions && strcmp(encoding, "table") != 0)
        return field_refuse(settings, "position_encoding", "linear and table are");
    if (layout->linear_positions && layout->family == FAMILY_TIMM)
        return field_refuse(settings, "position_encoding", "for a timm model only table is");
    config->trained_patches = vit_patch_count(config);
    TRY(field_int(settings, "patches", 1, vit_patch_count(config), &config->trained_patches));
    json_fields saliency;
    TRY(field_object(settings, "saliency", &saliency));
    TRY(saccade_options_create(&config->saliency));
    const char *selection = option_string(NULL, OPTION_SELECTION);
    TRY(field_string(settings, "selection", &selection));
    TRY(blame_file(settings, saccade_options_set_string(config->saliency, "selection", selection)));
    return options_from_json(&saliency, SACCADE_SCOPE_SALIENCY, config->saliency);
}

static saccade_status read_config(vit_checkpoint *checkpoint, const char *folder,
                                  const saccade_options *limits, vit_config *config)
{
    const json_fields *file = &checkpoint->file;
    json_fields settings;
    TRY(field_object(file, "saccade", &settings));
    TRY(check_format_version(&settings));
    TRY(field(file, "architecture") ? timm_read_config(checkpoint, config)
                                    : transformers_read_config(checkpoint, folder, limits, config));
    vit_layout *layout = &checkpoint->layout;
    config->prefix_tokens = layout->class_token + layout->distillation_token + layout->registers;
    TRY(check_sizes(checkpoint, limits, config));
    return read_own_settings(&settings, layout, config);
}

static saccade_status read_names(vit_checkpoint *checkpoint, vit_config *config)
{
    return checkpoint->layout.family == FAMILY_TIMM ? timm_read_names(checkpoint, config)
                                                    : transformers_read_names(checkpoint, config);
}

saccade_status vit_checkpoint_open(vit_checkpoint *checkpoint, const char *folder,
                                   const saccade_options *limits, vit_config *config)
{
    *checkpoint = (vit_checkpoint){0};
    *config = (vit_config){0};
    TRY(fields_open(folder, "config.json", limits, &checkpoint->file));
    TRY(read_config(checkpoint, folder, limits, config));
    TRY(tensor_store_open(&checkpoint->tensors, folder, limits));
    return read_names(checkpoint, config);
}

saccade_status vit_checkpoint_adopt(vit_checkpoint *checkpoint, const tensor_store *tensors,
                                    const saccade_options *limits, vit_config *config)
{
    *config = (vit_config){0};
    TRY(read_config(checkpoint, NULL, limits, config));
    checkpoint->tensors = *tensors;
    const saccade_status status = read_names(checkpoint, config);
    checkpoint->tensors = (tensor_store){0};
    return status;
}

void vit_checkpoint_close(vit_checkpoint *checkpoint)
{
    tensor_store_close(&checkpoint->tensors);
    fields_close(&checkpoint->processor);
    fields_close(&checkpoint->file);
}

saccade_status vit_checkpoint_read_labels(const vit_checkpoint *checkpoint, vit_config *config)
{
    return labels_read(checkpoint->labels, checkpoint->file.path, checkpoint->labels_key,
                       config->class_count, &config->labels);
}

void vit_config_release(vit_config *config)
{
    labels_release(config->labels, config->class_count);
    saccade_options_destroy(config->saliency);
    *config = (vit_config){0};
}
