/* What model to train: a new one, a start model with the data's classes, or a saved run's. */
#include "smt/train/student.h"

#include "core/error.h"
#include "io/checkpoint/settings.h"
#include "io/dataset/dataset.h"
#include "train/trainer.h"

#include <stdlib.h>
#include <string.h>

/* Takes `value`, which is NULL if memory ran out. */
static saccade_status put(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0 ? SACCADE_OK : FAIL_MEMORY();
}

/* Takes `object`, in the same way. */
static saccade_status hold_file(json_fields *file, json_t *object, const char *path)
{
    *file = (json_fields){.object = object, .path = strdup(path)};
    return object && file->path ? SACCADE_OK : FAIL_MEMORY();
}

static saccade_status put_transformers_labels(json_t *file, char *const *labels, int32_t count)
{
    json_object_del(file, "num_labels");
    json_object_del(file, "_num_labels");
    TRY(put(file, "id2label", json_object()));
    TRY(put(file, "label2id", json_object()));
    for (int32_t i = 0; i < count; i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", i);
        TRY(put(json_object_get(file, "id2label"), number, json_string(labels[i])));
        TRY(put(json_object_get(file, "label2id"), labels[i], json_integer(i)));
    }
    return SACCADE_OK;
}

static saccade_status put_timm_labels(json_t *file, char *const *labels, int32_t count)
{
    json_t *places[] = {file, json_object_get(file, "pretrained_cfg"),
                        json_object_get(file, "model_args")};
    for (int i = 0; i < 3; i++) {
        json_object_del(places[i], "labels");
        json_object_del(places[i], "label_names");
        json_object_del(places[i], "label_descriptions");
        if (i == 0 || json_object_get(places[i], "num_classes"))
            TRY(put(places[i], "num_classes", json_integer(count)));
    }
    TRY(put(file, "label_names", json_array()));
    for (int32_t i = 0; i < count; i++)
        if (json_array_append_new(json_object_get(file, "label_names"), json_string(labels[i])))
            return FAIL_MEMORY();
    return SACCADE_OK;
}

static saccade_status give_new_head(student *student, const saccade_dataset *dataset,
                                    const saccade_options *settings)
{
    vit_checkpoint *checkpoint = &student->source.checkpoint;
    vit_config *config = &student->vit.config;
    json_t *file = checkpoint->file.object;
    student->has_new_head = true;
    checkpoint->labels = NULL;
    labels_release(config->labels, config->class_count);
    config->labels = NULL;
    config->class_count = (int32_t)option_int(settings, OPTION_CLASSES);
    TRY(find_labels(dataset, &config->labels, &config->class_count));
    if (checkpoint->layout.family == FAMILY_TIMM) {
        config->classifiers = 1 + checkpoint->layout.distillation_token;
        return put_timm_labels(file, config->labels, config->class_count);
    }
    config->classifiers = config->classifiers > 1 ? config->classifiers : 1;
    const char *saved_as = transformers_name_classifier(
        &checkpoint->names, checkpoint->layout.family, config->classifiers);
    if (saved_as)
        TRY(put(file, "architectures", json_pack("[s]", saved_as)));
    return put_transformers_labels(file, config->labels, config->class_count);
}

/* Writes the patch count, the selection and the saliency settings into config.json. */
static saccade_status put_own_settings(student *student, saccade_options *settings,
                                       const saccade_options *given)
{
    const vit_checkpoint *checkpoint = &student->source.checkpoint;
    vit_config *config = &student->vit.config;
    if (option_is_set(settings, OPTION_PATCHES))
        config->trained_patches = (int32_t)option_int(settings, OPTION_PATCHES);
    if (config->trained_patches > vit_patch_count(config))
        return FAIL(SACCADE_ERROR_ARGUMENT, "patches must be from 1 to %d for this model, not %d",
                    vit_patch_count(config), config->trained_patches);
    TRY(saccade_options_set_int(settings, "patches", config->trained_patches));
    TRY(options_copy(config->saliency, given, SACCADE_SCOPE_SALIENCY));
    TRY(option_copy(config->saliency, given, OPTION_SELECTION));
    TRY(option_copy(settings, config->saliency, OPTION_SELECTION));
    return put(checkpoint->file.object, "saccade",
               json_pack("{s:i, s:s, s:i, s:s, s:o}", "format_version", FORMAT_VERSION,
                         "position_encoding",
                         checkpoint->layout.linear_positions ? "linear" : "table", "patches",
                         config->trained_patches, "selection",
                         option_string(settings, OPTION_SELECTION), "saliency",
                         options_to_json(config->saliency, SACCADE_SCOPE_SALIENCY)));
}

static int32_t int_or(const saccade_options *settings, option_id id, int32_t fallback)
{
    return option_is_set(settings, id) ? (int32_t)option_int(settings, id) : fallback;
}

saccade_status student_invent(student *student, const saccade_dataset *dataset,
                              saccade_options *settings, const saccade_options *given)
{
    enum { HEAD_WIDTH = 64 };
    /* In the order of the `size` option's choices. */
    static const struct {
        int32_t width, depth;
    } sizes[] = {{192, 12}, {384, 12}, {768, 12}, {1024, 24}};
    const int size = option_choice(settings, OPTION_SIZE);
    const int32_t width = int_or(settings, OPTION_WIDTH, sizes[size].width);
    const int32_t heads = int_or(settings, OPTION_HEADS, (width + HEAD_WIDTH - 1) / HEAD_WIDTH);
    const int32_t side = int_or(settings, OPTION_IMAGE_SIZE, 224);
    static const char name[] = "the new model";
    vit_checkpoint *checkpoint = &student->source.checkpoint;
    TRY(hold_file(&checkpoint->file,
                  json_pack("{s:s, s:s, s:i, s:i, s:i, s:i, s:i, s:i, s:i, s:f, s:b, s:{s:i, s:s}}",
                            "model_type", "vit", "hidden_act", "gelu", "hidden_size", width,
                            "num_hidden_layers", int_or(settings, OPTION_DEPTH, sizes[size].depth),
                            "num_attention_heads", heads, "intermediate_size",
                            int_or(settings, OPTION_MLP_WIDTH, 4 * width), "image_size", side,
                            "patch_size", (int)option_int(settings, OPTION_PATCH_SIZE),
                            "num_channels", 3, "layer_norm_eps", 1e-6, "qkv_bias", 1, "saccade",
                            "format_version", FORMAT_VERSION, "position_encoding",
                            option_string(settings, OPTION_POSITIONS)),
                  name));
    TRY(hold_file(&checkpoint->processor,
                  json_pack("{s:s, s:{s:i, s:i}, s:i, s:[fff], s:[fff]}", "image_processor_type",
                            "ViTImageProcessor", "size", "height", side, "width", side, "resample",
                            SACCADE_FILTER_BILINEAR, "image_mean", 0.5, 0.5, 0.5, "image_std", 0.5,
                            0.5, 0.5),
                  name));
    const saccade_status status =
        vit_checkpoint_adopt(checkpoint, &(tensor_store){0}, given, &student->vit.config);
    if (status != SACCADE_OK) /* no file is at fault */
        return status == SACCADE_ERROR_FORMAT ? SACCADE_ERROR_ARGUMENT : status;
    TRY(give_new_head(student, dataset, settings));
    return put_own_settings(student, settings, given);
}

static saccade_status check_shape(const student *student, const saccade_options *settings,
                                  const char *source)
{
    const vit_config *config = &student->vit.config;
    const struct {
        option_id id;
        int32_t value;
    } facts[] = {
        {OPTION_IMAGE_SIZE, config->input_width},
        {OPTION_IMAGE_SIZE, config->input_height},
        {OPTION_PATCH_SIZE, config->patch_size},
        {OPTION_WIDTH, config->block.width},
        {OPTION_DEPTH, config->depth},
        {OPTION_HEADS, config->block.heads},
        {OPTION_MLP_WIDTH, config->block.mlp_width},
        {OPTION_CLASSES, config->class_count},
    };
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        if (int_or(settings, facts[i].id, facts[i].value) != facts[i].value)
            return FAIL(SACCADE_ERROR_ARGUMENT, "%s: its %s is %d, and cannot become %d", source,
                        saccade_option_at(facts[i].id)->name, facts[i].value,
                        int_or(settings, facts[i].id, 0));
    const char *positions = student->source.checkpoint.layout.linear_positions ? "linear" : "table";
    if (option_is_set(settings, OPTION_POSITIONS) &&
        strcmp(option_string(settings, OPTION_POSITIONS), positions) != 0)
        return FAIL(SACCADE_ERROR_ARGUMENT, "%s: its positions are '%s', and cannot change", source,
                    positions);
    return SACCADE_OK;
}

/* How many of the model's classes the data has, or 0 if it has a label of its own. A number that
 * is only a class's position counts as its own, unless `by_position`. */
static saccade_status count_shared_classes(const vit_config *config, const saccade_dataset *dataset,
                                           bool by_position, int32_t *shared)
{
    const size_t count = saccade_dataset_count(dataset);
    int32_t *classes = calloc(count + config->class_count, sizeof *classes);
    if (!classes)
        return FAIL_MEMORY();
    int32_t *uses = classes + count;
    const saccade_status status = saccade_dataset_match(
        dataset, (const char *const *)config->labels, config->class_count, classes);
    for (size_t i = 0; status == SACCADE_OK && i < count; i++) {
        const int64_t number = dataset_class_number(saccade_dataset_label(dataset, i));
        if (!by_position && number != dataset_class_number(config->labels[classes[i]])) {
            *shared = 0;
            break;
        }
        *shared += uses[classes[i]]++ == 0;
    }
    free(classes);
    return status == SACCADE_ERROR_MEMORY ? status : SACCADE_OK;
}

/* Labels 0 to 9 fit any ten classes, whose names the saved model would then give to digits. */
static saccade_status choose_head(student *student, const saccade_dataset *dataset,
                                  const saccade_options *settings, const char *start)
{
    enum { HEAD_AUTO, HEAD_KEEP, HEAD_NEW }; /* in the order of the option's choices */
    const vit_config *config = &student->vit.config;
    const int choice = option_choice(settings, OPTION_HEAD);
    if (choice == HEAD_KEEP)
        return config->class_count > 0
                   ? SACCADE_OK
                   : FAIL(SACCADE_ERROR_ARGUMENT, "%s: there is no head to keep", start);
    const bool teaches_itself =
        option_float(settings, OPTION_DISTILL) > 0 && !*option_string(settings, OPTION_TEACHER);
    int32_t shared = 0;
    if (choice == HEAD_AUTO &&
        int_or(settings, OPTION_CLASSES, config->class_count) == config->class_count &&
        config->class_count > 0)
        TRY(count_shared_classes(config, dataset, teaches_itself, &shared));
    if (shared > 0 && (shared == config->class_count || teaches_itself))
        return SACCADE_OK;
    return give_new_head(student, dataset, settings);
}

saccade_status student_inherit(student *student, const saccade_context *context,
                               const saccade_dataset *dataset, saccade_options *settings,
                               const saccade_options *given)
{
    const char *start = option_string(given, OPTION_START);
    if (option_is_set(settings, OPTION_SIZE))
        return FAIL(SACCADE_ERROR_ARGUMENT, "%s: a start model brings its own size", start);
    TRY(vit_source_open(&student->source, &student->vit, context, start, given));
    const vit_checkpoint *checkpoint = &student->source.checkpoint;
    student->start_scope = checkpoint->names.scope;
    TRY(choose_head(student, dataset, settings, start));
    TRY(check_shape(student, settings, start));
    /* transformers would otherwise read the logits of a multi-label start through a sigmoid. */
    json_object_del(checkpoint->file.object, "problem_type");
    static const char *const types[] = {"dtype", "torch_dtype"};
    for (int i = 0; i < 2; i++)
        if (field(&checkpoint->file, types[i]))
            TRY(put(checkpoint->file.object, types[i], json_string("float32")));
    return put_own_settings(student, settings, given);
}

saccade_status student_recall(student *student, const saccade_context *context,
                              const json_fields *saved, const tensor_store *tensors,
                              const saccade_options *settings, const saccade_options *given)
{
    vit_checkpoint *checkpoint = &student->source.checkpoint;
    vit_config *config = &student->vit.config;
    json_fields model, processor;
    TRY(field_expect(saved, "model"));
    TRY(field_object(saved, "model", &model));
    TRY(field_object(saved, "preprocessor", &processor));
    TRY(hold_file(&checkpoint->file, json_incref(model.object), saved->path));
    if (!field(&model, "architecture")) {
        TRY(field_expect(saved, "preprocessor"));
        TRY(hold_file(&checkpoint->processor, json_incref(processor.object), saved->path));
    }
    TRY(vit_checkpoint_adopt(checkpoint, tensors, given, config));
    if (config->class_count == 0 || option_int(settings, OPTION_PATCHES) != config->trained_patches)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: its settings do not fit its model", saved->path);
    TRY(vit_list_parameters(&student->source, &student->vit, context));
    TRY(tensor_store_check_some(tensors, &student->source.table));
    TRY(vit_checkpoint_read_labels(checkpoint, config));
    TRY(check_shape(student, settings, saved->path));
    return check_unchanged(given, config->saliency, SACCADE_SCOPE_SALIENCY, saved->path);
}
