/* Each library's evaluation transform, reduced to one resize, one crop and one affine map. */
#include "io/checkpoint/vit_checkpoint.h"

#include "core/error.h"

#include <saccade/image.h>

#include <math.h>
#include <string.h>

typedef struct channel_statistics {
    double mean[3], deviation[3];
} channel_statistics;

static const channel_statistics unchanged = {{0, 0, 0}, {1, 1, 1}};
static const channel_statistics halves = {{0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}};
static const channel_statistics imagenet = {{0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
static const channel_statistics clip = {{0.48145466, 0.4578275, 0.40821073},
                                        {0.26862954, 0.26130258, 0.27577711}};

static saccade_status read_statistics(const json_fields *fields, const char *mean,
                                      const char *deviation, channel_statistics *statistics)
{
    TRY(field_numbers(fields, mean, 3, -1e6, 1e6, statistics->mean));
    return field_numbers(fields, deviation, 3, 1e-6, 1e6, statistics->deviation);
}

static void set_normalization(preprocessing *steps, double rescale,
                              const channel_statistics *statistics)
{
    for (int channel = 0; channel < 3; channel++) {
        steps->scale[channel] = (float)(rescale / statistics->deviation[channel]);
        steps->shift[channel] =
            (float)(-statistics->mean[channel] / statistics->deviation[channel]);
    }
}

/* Both libraries pad an image that is smaller than the crop. */
static bool needs_padding(const vit_config *config)
{
    const preprocessing *steps = &config->preprocessing;
    return (steps->short_side ? steps->short_side : steps->resize_width) < config->input_width ||
           (steps->short_side ? steps->short_side : steps->resize_height) < config->input_height;
}

/* The defaults of a transformers processor class. */
typedef struct processor_class {
    const char *name;
    int32_t size, filter;
    bool square, crops;
    const channel_statistics *statistics;
} processor_class;

static const processor_class processors[] = {
    [FAMILY_VIT] = {"ViT", 224, SACCADE_FILTER_BILINEAR, true, false, &halves},
    [FAMILY_DEIT] = {"DeiT", 256, SACCADE_FILTER_BICUBIC, true, true, &halves},
    [FAMILY_DINOV2] = {"Bit", 224, SACCADE_FILTER_BICUBIC, false, true, &clip},
};

static saccade_status read_processor_class(const json_fields *file, const processor_class **found)
{
    static const char *const endings[] = {"ImageProcessor", "ImageProcessorFast",
                                          "ImageProcessorPil", "FeatureExtractor", NULL};
    const char *key =
        field(file, "image_processor_type") ? "image_processor_type" : "feature_extractor_type";
    const char *name = NULL;
    TRY(field_string(file, key, &name));
    if (!name)
        return SACCADE_OK;
    for (size_t i = 0; i < sizeof processors / sizeof *processors; i++) {
        const size_t length = strlen(processors[i].name);
        if (strncmp(name, processors[i].name, length) == 0 && is_listed(name + length, endings)) {
            *found = &processors[i];
            return SACCADE_OK;
        }
    }
    return field_refuse(file, key, "the ViT, DeiT and Bit processors are");
}

/* transformers takes a step that is null to be off, not at its default. */
static saccade_status read_step(const json_fields *file, const char *key, bool *is_on)
{
    *is_on = *is_on && !json_is_null(json_object_get(file->object, key));
    return field_bool(file, key, is_on);
}

static saccade_status refuse_other_steps(const json_fields *file)
{
    static const char *const known[] = {"do_resize",    "do_center_crop", "do_rescale",
                                        "do_normalize", "do_convert_rgb", NULL};
    const char *key;
    json_t *value;
    json_object_foreach(file->object, key, value)
    {
        if (strncmp(key, "do_", 3) == 0 && !is_listed(key, known))
            TRY(field_require(file, key, "false"));
    }
    bool resizes = true;
    TRY(read_step(file, "do_resize", &resizes));
    return resizes ? SACCADE_OK : field_refuse(file, "do_resize", "only true is");
}

/* A number, [height, width], {height, width}, or {shortest_edge}, which sets `*is_short_side`. */
static saccade_status read_size(const json_fields *file, const char *key, int32_t size[2],
                                bool *is_short_side)
{
    const json_fields sides = {.object = field(file, key), .path = file->path};
    if (!json_is_object(sides.object)) {
        *is_short_side = *is_short_side && !json_is_array(sides.object);
        return field_sizes(file, key, 2, MAX_SIDE, size);
    }
    const char *side;
    json_t *value;
    int given = 0;
    json_object_foreach(sides.object, side, value)
    {
        given += !json_is_null(value);
    }
    *is_short_side = given == 1 && field(&sides, "shortest_edge");
    if (*is_short_side)
        return field_int(&sides, "shortest_edge", 1, MAX_SIDE, &size[0]);
    if (given != 2 || !field(&sides, "height") || !field(&sides, "width"))
        return field_refuse(file, key, "height with width, or shortest_edge alone, is");
    TRY(field_int(&sides, "height", 1, MAX_SIDE, &size[0]));
    return field_int(&sides, "width", 1, MAX_SIDE, &size[1]);
}

static saccade_status read_processor_geometry(const json_fields *file,
                                              const processor_class *processor, vit_config *config)
{
    preprocessing *steps = &config->preprocessing;
    bool square = processor->square, crops = processor->crops;
    if (field(file, "size"))
        TRY(read_step(file, "default_to_square", &square));
    int32_t size[2] = {processor->size, processor->size};
    bool is_short_side = !square;
    TRY(read_size(file, "size", size, &is_short_side));
    if (is_short_side) {
        steps->short_side = size[0];
    } else {
        steps->resize_height = size[0];
        steps->resize_width = size[1];
    }

    TRY(read_step(file, "do_center_crop", &crops));
    if (crops) {
        if (!processor->crops && !field(file, "crop_size"))
            return FAIL(SACCADE_ERROR_FORMAT, "%s: do_center_crop needs a crop_size", file->path);
        size[0] = size[1] = 224;
        is_short_side = false;
        TRY(read_size(file, "crop_size", size, &is_short_side));
    }
    if (is_short_side)
        return field_refuse(file, crops ? "crop_size" : "size", "the input needs a fixed size");
    config->input_height = size[0];
    config->input_width = size[1];
    steps->crop_rounding = CROP_ROUNDS_DOWN;
    if (needs_padding(config))
        return field_refuse(file, "crop_size", "it exceeds size, which would pad the image");
    return SACCADE_OK;
}

saccade_status transformers_read_preprocessing(const json_fields *file, vit_family family,
                                               vit_config *config)
{
    const processor_class *processor = &processors[family];
    TRY(read_processor_class(file, &processor));
    TRY(refuse_other_steps(file));
    TRY(read_processor_geometry(file, processor, config));

    preprocessing *steps = &config->preprocessing;
    steps->filter = processor->filter; /* the numbers are Pillow's */
    TRY(field_int(file, "resample", 0, INT32_MAX, &steps->filter));
    if (steps->filter < SACCADE_FILTER_LANCZOS || steps->filter > SACCADE_FILTER_BICUBIC)
        return field_refuse(file, "resample", "1, 2 and 3 are: Lanczos, bilinear and bicubic");

    bool rescales = true, normalizes = true;
    TRY(read_step(file, "do_rescale", &rescales));
    TRY(read_step(file, "do_normalize", &normalizes));
    double rescale = rescales ? 1.0 / 255 : 1;
    if (rescales)
        TRY(field_number(file, "rescale_factor", 1e-9, 1e6, &rescale));
    channel_statistics statistics = normalizes ? *processor->statistics : unchanged;
    if (normalizes)
        TRY(read_statistics(file, "image_mean", "image_std", &statistics));
    set_normalization(steps, rescale, &statistics);
    return SACCADE_OK;
}

static saccade_status read_timm_input_size(const json_fields *pretrained,
                                           const json_fields *model_args, vit_config *config)
{
    int32_t input[3] = {3, 224, 224};
    TRY(field_sizes(pretrained, "input_size", 3, MAX_SIDE, input));
    if (input[0] != 3)
        return field_refuse(pretrained, "input_size", "only 3 channels are");
    bool is_fixed = false, is_dynamic = false;
    TRY(field_bool(pretrained, "fixed_input_size", &is_fixed));
    TRY(field_bool(model_args, "dynamic_img_size", &is_dynamic));
    is_fixed = is_fixed && !is_dynamic;

    /* Unless the size is fixed, timm keeps the position table's grid, which by default is square,
     * and resamples it to fit the input. */
    int32_t size[2] = {input[1], is_fixed ? input[2] : input[1]};
    TRY(field_sizes(model_args, "img_size", 2, MAX_SIDE, size));
    if (!is_fixed && (size[0] != input[1] || size[1] != input[2]))
        return field_refuse(pretrained, "input_size", "it differs from the model's img_size");
    config->input_height = size[0];
    config->input_width = size[1];
    return SACCADE_OK;
}

static saccade_status read_timm_filter(const json_fields *pretrained, int32_t *filter)
{
    static const char *const names[] = {[SACCADE_FILTER_LANCZOS] = "lanczos",
                                        [SACCADE_FILTER_BILINEAR] = "bilinear",
                                        [SACCADE_FILTER_BICUBIC] = "bicubic"};
    const char *name = "bicubic";
    TRY(field_string(pretrained, "interpolation", &name));
    for (*filter = SACCADE_FILTER_LANCZOS; *filter <= SACCADE_FILTER_BICUBIC; ++*filter)
        if (strcmp(name, names[*filter]) == 0)
            return SACCADE_OK;
    return field_refuse(pretrained, "interpolation", "bilinear, bicubic and lanczos are");
}

saccade_status timm_read_preprocessing(const json_fields *pretrained, const json_fields *model_args,
                                       vit_config *config)
{
    preprocessing *steps = &config->preprocessing;
    TRY(read_timm_input_size(pretrained, model_args, config));
    TRY(read_timm_filter(pretrained, &steps->filter));

    double share = 0.875;
    TRY(field_number(pretrained, "crop_pct", 0.1, 10, &share));
    const int32_t width = (int32_t)floor(config->input_width / share);
    const int32_t height = (int32_t)floor(config->input_height / share);
    const char *mode = "center";
    TRY(field_string(pretrained, "crop_mode", &mode));
    const bool squashes = strcmp(mode, "squash") == 0;
    if (!squashes && strcmp(mode, "center") != 0)
        return field_refuse(pretrained, "crop_mode", "center and squash are");
    if (!squashes && width == height) {
        steps->short_side = width;
    } else {
        steps->resize_width = width;
        steps->resize_height = height;
        steps->cover = !squashes;
    }
    steps->crop_rounding = CROP_ROUNDS_TO_EVEN;
    if (needs_padding(config))
        return field_refuse(pretrained, "crop_pct", "above 1 it would pad the image");

    channel_statistics statistics = imagenet;
    TRY(read_statistics(pretrained, "mean", "std", &statistics));
    set_normalization(steps, 1.0 / 255, &statistics);
    return SACCADE_OK;
}
