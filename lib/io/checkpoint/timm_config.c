/* Vision transformers as timm saves them. */
#include "io/checkpoint/vit_checkpoint.h"

#include "core/error.h"
#include "io/checkpoint/timm_architectures.h"

#include <string.h>

/* Arguments that are read below, that the tensors tell, or that matter only in training. */
static const char *const understood[] = {
    "img_size",         "patch_size",      "num_classes",    "global_pool",
    "embed_dim",        "depth",           "num_heads",      "qkv_bias",
    "init_values",      "class_token",     "no_embed_class", "reg_tokens",
    "dynamic_img_size", "mlp_ratio",       "fc_norm",        "drop_rate",
    "pos_drop_rate",    "patch_drop_rate", "proj_drop_rate", "attn_drop_rate",
    "drop_path_rate",   "weight_init",     "fix_init",       NULL};

/* Arguments that are supported only at timm's default, given as JSON. */
static const struct {
    const char *key, *value;
} defaults[] = {
    {"in_chans", "3"},
    {"act_layer", "\"gelu\""},
    {"norm_layer", "\"layernorm\""},
    {"pos_embed", "\"learn\""},
    {"proj_bias", "true"},
    {"final_norm", "true"},
    {"pre_norm", "false"},
    {"qk_norm", "false"},
    {"scale_attn_norm", "false"},
    {"scale_mlp_norm", "false"},
    {"pool_include_prefix", "false"},
    {"dynamic_img_pad", "false"},
};

static saccade_status check_argument(const json_fields *arguments, const char *key)
{
    for (size_t i = 0; i < sizeof defaults / sizeof *defaults; i++)
        if (strcmp(key, defaults[i].key) == 0)
            return field_require(arguments, key, defaults[i].value);
    if (field(arguments, key) && !is_listed(key, understood))
        return field_refuse(arguments, key, "it is not a known key of model_args");
    return SACCADE_OK;
}

static saccade_status read_architecture(const json_fields *file, vit_layout *layout,
                                        vit_config *config)
{
    const char *name = "";
    TRY(field_string(file, "architecture", &name));
    const timm_architecture *known = timm_architecture_find(name);
    if (!known)
        return field_refuse(file, "architecture", "timm's plain ViT and DeiT models are");
    *layout = (vit_layout){.family = FAMILY_TIMM,
                           .class_token = !(known->traits & NO_CLASS_TOKEN),
                           .distillation_token = known->traits & DISTILLED,
                           .qkv_bias = !(known->traits & NO_QKV_BIAS),
                           .layer_scale = known->traits & LAYER_SCALE,
                           .registers = known->registers,
                           .prefix_positions = !(known->traits & NO_EMBED_CLASS)};
    config->block = (block_shape){.width = known->width, .heads = known->heads, .epsilon = 1e-6F};
    config->depth = known->depth;
    config->patch_size = known->patch_size;
    config->pooling = layout->class_token ? POOL_CLASS_TOKEN : POOL_NORM_THEN_MEAN;
    return SACCADE_OK;
}

static saccade_status read_arguments(const json_fields *arguments, vit_layout *layout,
                                     vit_config *config)
{
    const char *key;
    json_t *value;
    json_object_foreach(arguments->object, key, value)
    {
        TRY(check_argument(arguments, key));
    }
    TRY(field_int(arguments, "embed_dim", 1, MAX_WIDTH, &config->block.width));
    TRY(field_int(arguments, "num_heads", 1, MAX_WIDTH, &config->block.heads));
    TRY(field_int(arguments, "depth", 1, MAX_DEPTH, &config->depth));
    TRY(read_patch_size(arguments, config));
    TRY(field_int(arguments, "reg_tokens", 0, MAX_REGISTERS, &layout->registers));
    TRY(field_bool(arguments, "qkv_bias", &layout->qkv_bias));
    TRY(field_bool(arguments, "class_token", &layout->class_token));
    bool no_embed_class = !layout->prefix_positions;
    TRY(field_bool(arguments, "no_embed_class", &no_embed_class));
    layout->prefix_positions = !no_embed_class;
    const json_t *initial_scale = json_object_get(arguments->object, "init_values");
    if (initial_scale)
        layout->layer_scale = json_number_value(initial_scale) != 0;
    if (layout->distillation_token && layout->registers)
        return field_refuse(arguments, "reg_tokens", "a distilled model has none");
    return SACCADE_OK;
}

static saccade_status read_head(const json_fields *fields, vit_config *config)
{
    TRY(field_int(fields, "num_classes", 0, MAX_CLASSES, &config->class_count));
    const char *pool = NULL;
    TRY(field_string(fields, "global_pool", &pool));
    if (pool && strcmp(pool, "token") != 0 && strcmp(pool, "avg") != 0)
        return field_refuse(fields, "global_pool", "token and avg are");
    if (pool)
        config->pooling = strcmp(pool, "token") == 0 ? POOL_CLASS_TOKEN : POOL_NORM_THEN_MEAN;
    return SACCADE_OK;
}

saccade_status timm_read_config(vit_checkpoint *checkpoint, vit_config *config)
{
    const json_fields *file = &checkpoint->file;
    vit_layout *layout = &checkpoint->layout;
    TRY(read_architecture(file, layout, config));
    json_fields pretrained, arguments;
    TRY(field_object(file, "pretrained_cfg", &pretrained));
    if (!pretrained.object)
        pretrained = *file; /* before timm 0.8, its fields were at the top */
    TRY(field_object(file, "model_args", &arguments));
    TRY(read_arguments(&arguments, layout, config));

    config->class_count = 1000;
    TRY(read_head(&pretrained, config));
    TRY(read_head(file, config));
    TRY(read_head(&arguments, config));
    config->classifiers = config->class_count > 0 ? 1 + layout->distillation_token : 0;
    if (config->pooling == POOL_CLASS_TOKEN ? !layout->class_token : layout->distillation_token)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: global_pool does not suit the model's tokens",
                    file->path);

    checkpoint->labels_key = field(file, "labels") ? "labels" : "label_names";
    checkpoint->labels = field(file, checkpoint->labels_key);
    if (!checkpoint->labels)
        checkpoint->labels = field(&pretrained, checkpoint->labels_key);

    TRY(timm_read_preprocessing(&pretrained, &arguments, config));
    layout->table_rows = config->input_height / config->patch_size;
    layout->table_columns = config->input_width / config->patch_size;
    return SACCADE_OK;
}

saccade_status timm_read_names(vit_checkpoint *checkpoint, vit_config *config)
{
    checkpoint->names = (vit_names){
        .scope = "",
        .class_token = "cls_token",
        .distillation_token = "dist_token",
        .registers = "reg_token",
        .positions = "pos_embed",
        .patch_weight = "patch_embed.proj.weight",
        .patch_bias = "patch_embed.proj.bias",
        .blocks = "blocks.",
        .block = {.attention_norm = "norm1",
                  .mlp_norm = "norm2",
                  .qkv = {"attn.qkv"},
                  .projection = "attn.proj",
                  .expand = "mlp.fc1",
                  .contract = "mlp.fc2",
                  .layer_scales = {"ls1.gamma", "ls2.gamma"}},
        .final_norm = "norm",
        .classifiers = {"head", "head_dist"},
    };
    /* fc_norm follows the pooling, which for one token makes no difference. timm's distilled
     * models never apply it. */
    if (tensor_store_find(&checkpoint->tensors, "fc_norm.weight") &&
        !checkpoint->layout.distillation_token) {
        checkpoint->names.final_norm = "fc_norm";
        if (config->pooling == POOL_NORM_THEN_MEAN)
            config->pooling = POOL_MEAN_THEN_NORM;
    }
    config->block.mlp_width = 4 * config->block.width;
    return read_row_count(&checkpoint->tensors, "blocks.0.mlp.fc1.weight", MAX_MLP_WIDTH,
                          &config->block.mlp_width);
}
