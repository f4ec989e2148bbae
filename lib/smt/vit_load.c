/* A ViT's parameter table, and loading through it. */
#include "smt/vit_source.h"

#include "core/error.h"
#include "core/options.h"

#include <stdlib.h>

static void add_host(vit_source *source, const char *name, tensor_shape shape, float **array)
{
    parameters_add(&source->table, source->checkpoint.names.scope, name,
                   (parameter){.shape = shape, .place = PLACE_HOST, .array = array});
}

static void list_embeddings(vit_source *source, vit *model)
{
    const vit_config *config = &model->config;
    const vit_layout *layout = &source->checkpoint.layout;
    const vit_names *names = &source->checkpoint.names;
    token_parts *parts = &source->parts;
    const int32_t width = config->block.width;

    parameters_add(&source->table, names->scope, names->patch_weight,
                   (parameter){.shape = SHAPE(width, 3, config->patch_size, config->patch_size),
                               .place = PLACE_MATRIX,
                               .matrix = &model->patch_projection});
    add_host(source, names->patch_bias, SHAPE(width), &parts->patch_bias);
    if (layout->class_token)
        add_host(source, names->class_token, SHAPE(1, 1, width), &parts->class_token);
    if (layout->distillation_token)
        add_host(source, names->distillation_token, SHAPE(1, 1, width), &parts->distillation_token);
    if (layout->registers)
        add_host(source, names->registers, SHAPE(1, layout->registers, width), &parts->registers);
    if (layout->linear_positions) {
        add_host(source, "embeddings.position_projection.weight", SHAPE(width, 2),
                 &parts->position_weight);
        add_host(source, "embeddings.position_projection.bias", SHAPE(width),
                 &parts->position_bias);
    } else {
        const int32_t positions = (layout->prefix_positions ? config->prefix_tokens : 0) +
                                  layout->table_rows * layout->table_columns;
        add_host(source, names->positions, SHAPE(1, positions, width), &parts->positions);
    }
}

saccade_status vit_list_parameters(vit_source *source, vit *model, const saccade_context *context)
{
    vit_config *config = &model->config;
    const vit_layout *layout = &source->checkpoint.layout;
    const vit_names *names = &source->checkpoint.names;
    parameter_table *table = &source->table;

    parameters_release(table);
    config->block.compact = block_can_be_compact(&config->block, context);
    if (!model->blocks)
        model->blocks = calloc(config->depth, sizeof *model->blocks);
    if (!model->blocks)
        return FAIL_MEMORY();
    list_embeddings(source, model);
    for (int32_t i = 0; i < config->depth; i++) {
        char scope[PARAMETER_NAME_SIZE];
        snprintf(scope, sizeof scope, "%s%s%d.", names->scope, names->blocks, i);
        source->block_entries[i] = table->count;
        parameters_add_block(table, scope, &names->block, &config->block, layout->qkv_bias,
                             layout->layer_scale ? source->layer_scales[i] : NULL,
                             &model->blocks[i]);
    }
    parameters_add_norm(table, names->scope, names->final_norm, &model->final_norm, &config->block);
    source->classifier_entry = table->count;
    for (int32_t i = 0; i < config->classifiers; i++)
        parameters_add_linear(table, "", names->classifiers[i], &model->classifiers[i],
                              config->class_count, config->block.width, true,
                              (parameter){.factor = 1.0F / (float)config->classifiers});
    return parameters_finish(table);
}

saccade_status vit_source_open(vit_source *source, vit *model, const saccade_context *context,
                               const char *folder, const saccade_options *limits)
{
    const vit_checkpoint *checkpoint = &source->checkpoint;
    parameter_table *table = &source->table;
    TRY(vit_checkpoint_open(&source->checkpoint, folder, limits, &model->config));
    TRY(vit_list_parameters(source, model, context));
    /* The mask token serves only pretraining, and the embedding is taken before the pooler. */
    static const char *const unused[] = {"embeddings.mask_token", "pooler.dense.weight",
                                         "pooler.dense.bias"};
    for (size_t i = 0;
         checkpoint->layout.family != FAMILY_TIMM && i < sizeof unused / sizeof *unused; i++)
        parameters_add(table, checkpoint->names.scope, unused[i],
                       (parameter){.place = PLACE_NOWHERE});
    TRY(parameters_finish(table));
    TRY(tensor_store_check(&checkpoint->tensors, table));
    model->parameter_count = parameters_value_count(table);
    TRY(check_limit(limits, OPTION_MAX_PARAMETERS, checkpoint->tensors.path, model->parameter_count,
                    "parameters"));
    return vit_checkpoint_read_labels(checkpoint, &model->config);
}

saccade_status vit_source_load(vit_source *source, vit *model, engine *engine,
                               const saccade_options *options)
{
    const vit_checkpoint *checkpoint = &source->checkpoint;
    TRY(parameters_allocate(&source->table, engine->context));
    saccade_status status =
        tensor_store_load(&checkpoint->tensors, &source->table, engine, options);
    if (status == SACCADE_OK)
        status = vit_build_token_table(model, engine, &checkpoint->layout, &source->parts);
    /* Uploads may still be writing to the memory that the caller is about to release. */
    if (status != SACCADE_OK)
        engine_abandon(engine);
    return status;
}

void vit_source_close(vit_source *source)
{
    parameters_release(&source->table);
    vit_checkpoint_close(&source->checkpoint);
}

saccade_status vit_load(vit *model, engine *engine, const char *folder,
                        const saccade_options *options)
{
    *model = (vit){0};
    vit_source source = {0};
    saccade_status status = vit_source_open(&source, model, engine->context, folder, options);
    if (status == SACCADE_OK)
        status = vit_source_load(&source, model, engine, options);
    vit_source_close(&source);
    return status;
}

void vit_release(vit *model, saccade_context *context)
{
    context->backend->weights_destroy(context->device, model->patch_projection);
    context->backend->release(context->device, model->token_table);
    for (int32_t i = 0; model->blocks && i < model->config.depth; i++)
        block_release(&model->blocks[i], context);
    free(model->blocks);
    norm_release(&model->final_norm, context);
    for (int i = 0; i < 2; i++)
        linear_release(&model->classifiers[i], context);
    vit_config_release(&model->config);
    *model = (vit){0};
}
