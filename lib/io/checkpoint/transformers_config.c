/* ViT, DeiT and DINOv2 as Hugging Face's transformers saves them. */
#include "io/checkpoint/vit_checkpoint.h"

#include "core/error.h"

#include <string.h>

static const struct {
    const char *model_type, *scope;
} families[] = {[FAMILY_VIT] = {"vit", "vit."},
                [FAMILY_DEIT] = {"deit", "deit."},
                [FAMILY_DINOV2] = {"dinov2", "dinov2."}};

static saccade_status read_family(const json_fields *file, vit_family *family)
{
    const char *type = NULL;
    TRY(field_string(file, "model_type", &type));
    if (!type)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: there is no model_type or architecture", file->path);
    for (*family = FAMILY_VIT; *family <= FAMILY_DINOV2; ++*family)
        if (strcmp(type, families[*family].model_type) == 0)
            return SACCADE_OK;
    return field_refuse(file, "model_type", "vit, deit and dinov2 are");
}

static saccade_status refuse_variants(const json_fields *file)
{
    static const char *const erf_gelu[] = {"gelu", "gelu_python", NULL};
    const char *activation = "gelu";
    TRY(field_string(file, "hidden_act", &activation));
    if (!is_listed(activation, erf_gelu))
        return field_refuse(file, "hidden_act", "only gelu is");
    if (field(file, "quantization_config"))
        return field_refuse(file, "quantization_config", "only unquantised weights are");
    if (field(file, "auto_map"))
        return field_refuse(file, "auto_map", "the model is defined by Python code of its own");
    TRY(field_require(file, "num_channels", "3"));
    TRY(field_require(file, "use_swiglu_ffn", "false"));
    TRY(field_require(file, "is_causal", "false"));
    return field_require(file, "pruned_heads", "{}");
}

static saccade_status read_block_shape(const json_fields *file, bool is_dinov2, block_shape *block)
{
    *block = (block_shape){.width = 768, .heads = 12, .mlp_width = 3072};
    TRY(field_int(file, "hidden_size", 1, MAX_WIDTH, &block->width));
    TRY(field_int(file, "num_attention_heads", 1, MAX_WIDTH, &block->heads));
    if (is_dinov2) {
        double ratio = 4;
        TRY(field_number(file, "mlp_ratio", 1.0 / block->width,
                         (double)MAX_MLP_WIDTH / block->width, &ratio));
        const int32_t mlp_width = (int32_t)(block->width * ratio);
        block->mlp_width = mlp_width > 1 ? mlp_width : 1;
    } else {
        TRY(field_int(file, "intermediate_size", 1, MAX_MLP_WIDTH, &block->mlp_width));
    }
    int32_t head_width = block->width / block->heads;
    TRY(field_int(file, "head_dim", 1, MAX_WIDTH, &head_width));
    if (head_width != block->width / block->heads)
        return field_refuse(file, "head_dim", "only hidden_size / num_attention_heads is");
    double epsilon = is_dinov2 ? 1e-6 : 1e-12;
    TRY(field_number(file, "layer_norm_eps", 1e-30, 1, &epsilon));
    block->epsilon = (float)epsilon;
    return SACCADE_OK;
}

static saccade_status read_input(vit_checkpoint *checkpoint, const char *folder,
                                 const saccade_options *limits, vit_config *config)
{
    const json_fields *file = &checkpoint->file;
    vit_layout *layout = &checkpoint->layout;
    int32_t size[2] = {224, 224};
    TRY(field_sizes(file, "image_size", 2, MAX_SIDE, size));
    layout->table_rows = size[0] / config->patch_size;
    layout->table_columns = size[1] / config->patch_size;
    /* transformers takes a table that it interpolates to be square. */
    if (layout->family == FAMILY_DINOV2 && layout->table_rows != layout->table_columns)
        return field_refuse(file, "image_size", "DINOv2's position table must be square");

    const json_fields *processor = &checkpoint->processor;
    if (folder)
        TRY(fields_open(folder, "preprocessor_config.json", limits, &checkpoint->processor));
    TRY(transformers_read_preprocessing(processor, layout->family, config));
    if (layout->family != FAMILY_DINOV2 &&
        (config->input_height != size[0] || config->input_width != size[1]))
        return FAIL(SACCADE_ERROR_FORMAT,
                    "%s: gives images of %d x %d, but image_size in config.json is %d x %d",
                    processor->path, config->input_width, config->input_height, size[1], size[0]);
    return SACCADE_OK;
}

saccade_status transformers_read_config(vit_checkpoint *checkpoint, const char *folder,
                                        const saccade_options *limits, vit_config *config)
{
    const json_fields *file = &checkpoint->file;
    vit_family family;
    TRY(read_family(file, &family));
    TRY(refuse_variants(file));
    const bool is_dinov2 = family == FAMILY_DINOV2;
    checkpoint->layout = (vit_layout){.family = family,
                                      .class_token = true,
                                      .distillation_token = family == FAMILY_DEIT,
                                      .qkv_bias = true,
                                      .layer_scale = is_dinov2,
                                      .prefix_positions = true};
    TRY(field_bool(file, "qkv_bias", &checkpoint->layout.qkv_bias));
    TRY(read_block_shape(file, is_dinov2, &config->block));
    config->depth = 12;
    TRY(field_int(file, "num_hidden_layers", 1, MAX_DEPTH, &config->depth));
    config->patch_size = is_dinov2 ? 14 : 16;
    TRY(read_patch_size(file, config));
    config->pooling = POOL_CLASS_TOKEN;
    checkpoint->labels_key = "id2label";
    checkpoint->labels = field(file, "id2label");
    return read_input(checkpoint, folder, limits, config);
}

static bool has_tensor(const vit_checkpoint *checkpoint, const char *blocks, const char *name)
{
    char full[PARAMETER_NAME_SIZE];
    snprintf(full, sizeof full, "%s%s%s", checkpoint->names.scope, blocks, name);
    return tensor_store_find(&checkpoint->tensors, full) != NULL;
}

/* transformers 5 renamed the blocks, their attention and their MLP, and not all in every family. */
static void read_block_names(vit_checkpoint *checkpoint)
{
    vit_names *names = &checkpoint->names;
    names->blocks =
        has_tensor(checkpoint, "layers.", "0.mlp.fc1.weight") ? "layers." : "encoder.layer.";
    if (has_tensor(checkpoint, names->blocks, "0.attention.q_proj.weight"))
        names->block =
            (block_names){.qkv = {"attention.q_proj", "attention.k_proj", "attention.v_proj"},
                          .projection = "attention.o_proj"};
    else
        names->block = (block_names){.qkv = {"attention.attention.query", "attention.attention.key",
                                             "attention.attention.value"},
                                     .projection = "attention.output.dense"};
    block_names *block = &names->block;
    const bool has_mlp = has_tensor(checkpoint, names->blocks, "0.mlp.fc1.weight");
    block->expand = has_mlp ? "mlp.fc1" : "intermediate.dense";
    block->contract = has_mlp ? "mlp.fc2" : "output.dense";
    const bool is_dinov2 = checkpoint->layout.family == FAMILY_DINOV2;
    block->attention_norm = is_dinov2 ? "norm1" : "layernorm_before";
    block->mlp_norm = is_dinov2 ? "norm2" : "layernorm_after";
    block->layer_scales[0] = "layer_scale1.lambda1";
    block->layer_scales[1] = "layer_scale2.lambda1";
}

static saccade_status read_classifiers(vit_checkpoint *checkpoint, vit_config *config)
{
    const tensor_store *tensors = &checkpoint->tensors;
    const bool has_teacher = checkpoint->layout.family == FAMILY_DEIT &&
                             tensor_store_find(tensors, "cls_classifier.weight");
    checkpoint->names.classifiers[0] = has_teacher ? "cls_classifier" : "classifier";
    checkpoint->names.classifiers[1] = "distillation_classifier";
    /* DINOv2's own classifier reads the mean patch too, so its tensors are refused by name. One
     * that this library trained reads the class token alone, and has another name. */
    if (checkpoint->layout.family == FAMILY_DINOV2) {
        checkpoint->names.classifiers[0] = "token_classifier";
        TRY(read_row_count(tensors, "token_classifier.weight", MAX_CLASSES, &config->class_count));
        config->classifiers = config->class_count > 0;
        return SACCADE_OK;
    }

    /* A base model may keep the labels of the classifier that it came from. */
    const char *saved_as =
        json_string_value(json_array_get(field(&checkpoint->file, "architectures"), 0));
    if (saved_as && strstr(saved_as, "ForImageClassification"))
        config->class_count = (int32_t)json_object_size(checkpoint->labels);
    if (config->class_count == 0)
        TRY(read_row_count(tensors, has_teacher ? "cls_classifier.weight" : "classifier.weight",
                           MAX_CLASSES, &config->class_count));
    config->classifiers = config->class_count > 0 ? 1 + has_teacher : 0;
    return SACCADE_OK;
}

saccade_status transformers_read_names(vit_checkpoint *checkpoint, vit_config *config)
{
    checkpoint->names = (vit_names){
        .scope = families[checkpoint->layout.family].scope,
        .class_token = "embeddings.cls_token",
        .distillation_token = "embeddings.distillation_token",
        .positions = "embeddings.position_embeddings",
        .patch_weight = "embeddings.patch_embeddings.projection.weight",
        .patch_bias = "embeddings.patch_embeddings.projection.bias",
        .final_norm = "layernorm",
    };
    if (tensor_store_find(&checkpoint->tensors, checkpoint->names.patch_weight))
        checkpoint->names.scope = "";
    read_block_names(checkpoint);
    return read_classifiers(checkpoint, config);
}

const char *transformers_name_classifier(vit_names *names, vit_family family, int32_t classifiers)
{
    if (family == FAMILY_DINOV2)
        return NULL;
    names->scope = families[family].scope;
    if (family == FAMILY_VIT)
        return "ViTForImageClassification";
    return classifiers > 1 ? "DeiTForImageClassificationWithTeacher" : "DeiTForImageClassification";
}
