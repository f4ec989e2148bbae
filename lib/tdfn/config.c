#include "tdfn/config.h"

#include "core/error.h"
#include "core/options.h"
#include "io/checkpoint/settings.h"

#include <string.h>

static saccade_status check_divides(const char *whole_name, int32_t whole, const char *part_name,
                                    int32_t part)
{
    if (whole % part == 0)
        return SACCADE_OK;
    return FAIL(SACCADE_ERROR_ARGUMENT, "%s (%d) must be a multiple of %s (%d)", whole_name, whole,
                part_name, part);
}

static saccade_status check_shape(const tdfn_config *config)
{
    enum { MOST_PATCHES_ACROSS = 32 };
    TRY(check_divides("image_size", config->image_size, "downscale", config->downscale));
    TRY(check_divides("the overview's side", config->overview_size, "overview_patch",
                      config->overview_patch));
    TRY(check_divides("region_size", config->region_size, "region_patch", config->region_patch));
    TRY(check_divides("width", config->block.width, "heads", config->block.heads));
    if (config->region_size > config->image_size)
        return FAIL(SACCADE_ERROR_ARGUMENT, "region_size (%d) is larger than image_size (%d)",
                    config->region_size, config->image_size);
    if (config->overview_size / config->overview_patch > MOST_PATCHES_ACROSS ||
        config->region_size / config->region_patch > MOST_PATCHES_ACROSS)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "the overview and a region may each be at most %d patches across",
                    MOST_PATCHES_ACROSS);
    return SACCADE_OK;
}

saccade_status tdfn_config_from_options(const saccade_options *options, tdfn_config *config)
{
    *config = (tdfn_config){
        .image_size = (int32_t)option_int(options, OPTION_IMAGE_SIZE),
        .channels = (int32_t)option_int(options, OPTION_CHANNELS),
        .downscale = (int32_t)option_int(options, OPTION_DOWNSCALE),
        .overview_patch = (int32_t)option_int(options, OPTION_OVERVIEW_PATCH),
        .region_size = (int32_t)option_int(options, OPTION_REGION_SIZE),
        .region_patch = (int32_t)option_int(options, OPTION_REGION_PATCH),
        .fixation_stride = (int32_t)option_int(options, OPTION_FIXATION_STRIDE),
        .channel_region = (int32_t)option_int(options, OPTION_CHANNEL_REGION),
        .depth = (int32_t)option_int(options, OPTION_DEPTH),
        .class_count = (int32_t)option_int(options, OPTION_CLASSES),
        .block = {.width = (int32_t)option_int(options, OPTION_WIDTH),
                  .heads = (int32_t)option_int(options, OPTION_HEADS),
                  .mlp_width = (int32_t)option_int(options, OPTION_MLP_WIDTH),
                  .epsilon = 1e-5F},
    };
    const int32_t last_corner = config->image_size - config->region_size;
    config->overview_size = config->image_size / config->downscale;
    config->grid_size = last_corner / config->fixation_stride + 1;
    config->encoding_grid_size =
        (last_corner + config->fixation_stride / 2) / config->channel_region + 1;
    TRY(check_shape(config));
    TRY(saccade_options_create(&config->options));
    return options_copy(config->options, options, SACCADE_SCOPE_TDFN);
}

void tdfn_config_release(tdfn_config *config)
{
    saccade_options_destroy(config->options);
    labels_release(config->labels, config->class_count);
    *config = (tdfn_config){0};
}

bool is_tdfn_config(const json_fields *file)
{
    const char *type = json_string_value(field(file, "model_type"));
    return type && strcmp(type, "tdfn") == 0;
}

static saccade_status read_shape(const json_fields *shape, saccade_options *options,
                                 tdfn_config *config)
{
    TRY(all_options_from_json(shape, SACCADE_SCOPE_TDFN, options));
    return blame_file(shape, tdfn_config_from_options(options, config));
}

saccade_status tdfn_config_from_json(const json_fields *file, tdfn_config *config)
{
    *config = (tdfn_config){0};
    if (!is_tdfn_config(file))
        return FAIL(SACCADE_ERROR_UNSUPPORTED, "%s: not a TDFN: its model_type is not \"tdfn\"",
                    file->path);
    json_fields own, shape;
    TRY(field_expect(file, "saccade"));
    TRY(field_object(file, "saccade", &own));
    TRY(check_format_version(&own));
    TRY(field_object(file, "shape", &shape));
    saccade_options *options;
    TRY(saccade_options_create(&options));
    const saccade_status status = read_shape(&shape, options, config);
    saccade_options_destroy(options);
    TRY(status);
    TRY(field_expect(file, "pixel_mean"));
    TRY(field_expect(file, "pixel_deviation"));
    TRY(field_number(file, "pixel_mean", 0, 1, &config->pixel_mean));
    TRY(field_number(file, "pixel_deviation", 1e-3, 1, &config->pixel_deviation));
    return labels_read(field(file, "labels"), file->path, "labels", config->class_count,
                       &config->labels);
}

json_t *tdfn_config_to_json(const tdfn_config *config)
{
    json_t *labels = json_array();
    for (int32_t i = 0; labels && i < config->class_count; i++) {
        if (json_array_append_new(labels, json_string(config->labels[i])) != 0) {
            json_decref(labels);
            labels = NULL;
        }
    }
    return json_pack(
        "{s:s, s:{s:i}, s:o, s:f, s:f, s:o}", "model_type", "tdfn", "saccade", "format_version",
        FORMAT_VERSION, "shape", options_to_json(config->options, SACCADE_SCOPE_TDFN), "pixel_mean",
        config->pixel_mean, "pixel_deviation", config->pixel_deviation, "labels", labels);
}
