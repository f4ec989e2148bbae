#include "tdfn/model.h"

#include "core/error.h"
#include "core/floats.h"
#include "core/options.h"
#include "io/loader.h"

#include <stdlib.h>

saccade_status model_create(saccade_context *context, saccade_tdfn **model)
{
    *model = calloc(1, sizeof **model);
    if (!*model)
        return FAIL_MEMORY();
    atomic_init(&(*model)->references, 1);
    (*model)->context = context_retain(context);
    return SACCADE_OK;
}

void saccade_tdfn_destroy(saccade_tdfn *model)
{
    if (!model || atomic_fetch_sub(&model->references, 1) > 1)
        return;
    for (viewer *viewer; (viewer = idle_take(&model->viewers));)
        viewer_destroy(viewer);
    network_release(&model->network, model->context);
    saccade_context_destroy(model->context);
    free(model);
}

saccade_status take_viewer(saccade_tdfn *model, viewer **viewer)
{
    *viewer = idle_take(&model->viewers);
    return *viewer ? SACCADE_OK : viewer_create(model->context, &model->network, viewer);
}

void put_back_viewer(saccade_tdfn *model, viewer *viewer)
{
    const bool usable = viewer && viewer->eye.capacity > 0;
    viewer_destroy(usable ? idle_put(&model->viewers, viewer) : viewer);
}

result_shape model_result_shape(const saccade_tdfn *model, size_t images, int32_t most_fixations)
{
    const tdfn_config *config = &model->network.config;
    return (result_shape){images, config->class_count, config->block.width,
                          0,      most_fixations,      picture_size(config),
                          0};
}

saccade_status check_head(const saccade_tdfn *model, int32_t head, size_t count)
{
    if (head < 0 || head >= HEADS)
        return FAIL(SACCADE_ERROR_ARGUMENT, "there is no head %d", head);
    const int32_t outputs = model->network.heads[head].output.outputs;
    if (count < (size_t)outputs)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the head gives %d values, but there is room for %zu",
                    outputs, count);
    return SACCADE_OK;
}

typedef struct classify_job {
    saccade_tdfn *model;
    viewer *own; /* the calling thread's */
    viewing_rules rules;
    saccade_image *const *images;
    saccade_result *result;
    size_t first, count; /* of the current round */
    int32_t tiles;
} classify_job;

static saccade_status classify_tile(void *user, int32_t tile, int32_t worker, engine *lane)
{
    const classify_job *job = user;
    const size_t first = job->first + job->count * tile / job->tiles;
    const size_t end = job->first + job->count * (tile + 1) / job->tiles;
    viewer *viewer = job->own;
    if (worker > 0)
        TRY(take_viewer(job->model, &viewer));
    const saccade_status status = viewer_classify(
        viewer, lane, job->images + first, (int32_t)(end - first), &job->rules, job->result, first);
    if (worker > 0)
        put_back_viewer(job->model, viewer);
    return status;
}

static saccade_status classify_all(classify_job *job, size_t count, const saccade_options *options)
{
    enum { TILES_PER_WORKER = 64 }; /* between reports of progress */
    const saccade_context *context = job->model->context;
    const bool in_turn = tiles_go_in_turn(context);
    const size_t threads = context->threads, tile = context->traits.tile_images;
    const size_t round = in_turn ? tile : threads * TILES_PER_WORKER * tile;
    for (; job->first < count; job->first += job->count) {
        job->count = count - job->first < round ? count - job->first : round;
        /* As many tiles for each worker, as long as there are images to fill them. */
        const size_t tiles = (job->count + threads * tile - 1) / (threads * tile) * threads;
        job->tiles = in_turn ? 1 : (int32_t)(tiles < job->count ? tiles : job->count);
        TRY(in_turn ? classify_tile(job, 0, 0, &job->own->engine)
                    : engine_parallel(&job->own->engine, job->tiles, classify_tile, job));
        TRY(result_report(job->result, options, job->first + job->count));
    }
    return result_finish(job->result);
}

saccade_status saccade_tdfn_classify(saccade_tdfn *model, saccade_image *const *images,
                                     size_t count, const saccade_options *options,
                                     saccade_result *result)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(result);
    result->count = 0;
    REQUIRE(model);
    TRY(check_batch(model->context, images, count));
    classify_job job = {.model = model, .images = images, .result = result};
    TRY(viewing_rules_from(options, &job.rules));
    TRY(result_reserve(result, model_result_shape(model, count, job.rules.most_fixations)));
    TRY(take_viewer(model, &job.own));
    const saccade_status status = classify_all(&job, count, options);
    put_back_viewer(model, job.own);
    return status;
}

saccade_status saccade_tdfn_loader(const saccade_tdfn *model, const saccade_options *options,
                                   saccade_loader **loader)
{
    REQUIRE(loader);
    *loader = NULL;
    REQUIRE(model);
    const int32_t side = model->network.config.image_size;
    const image_window square = {0, 0, side, side};
    return loader_create(model->context, resize_to_fill, &square, sizeof square, options, loader);
}

saccade_status saccade_tdfn_prepare(const saccade_tdfn *model, const saccade_image *image,
                                    saccade_image **prepared)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(prepared);
    *prepared = NULL;
    REQUIRE(model);
    REQUIRE(image);
    const tdfn_config *config = &model->network.config;
    uint8_t *picture = malloc(picture_size(config));
    if (!picture)
        return FAIL_MEMORY();
    sensor_scratch scratch = {0};
    saccade_status status =
        sense_square(image, config->image_size, config->channels, &scratch, picture);
    if (status == SACCADE_OK)
        status = picture_to_image(config, picture, prepared);
    sensor_scratch_release(&scratch);
    free(picture);
    return status;
}

int64_t saccade_tdfn_property(const saccade_tdfn *model, int32_t property)
{
    if (!model)
        return -1;
    const tdfn_config *config = &model->network.config;
    const int64_t properties[] = {
        [SACCADE_TDFN_IMAGE_SIZE] = config->image_size,
        [SACCADE_TDFN_CHANNELS] = config->channels,
        [SACCADE_TDFN_OVERVIEW_SIZE] = config->overview_size,
        [SACCADE_TDFN_REGION_SIZE] = config->region_size,
        [SACCADE_TDFN_FIXATION_STRIDE] = config->fixation_stride,
        [SACCADE_TDFN_GRID_SIZE] = config->grid_size,
        [SACCADE_TDFN_CLASS_COUNT] = config->class_count,
        [SACCADE_TDFN_WIDTH] = config->block.width,
        [SACCADE_TDFN_DEPTH] = config->depth,
        [SACCADE_TDFN_HEADS] = config->block.heads,
        [SACCADE_TDFN_PARAMETERS] = parameters_value_count(&model->network.parameters.table),
    };
    return (uint32_t)property < sizeof properties / sizeof properties[0] ? properties[property]
                                                                         : -1;
}

const char *saccade_tdfn_label(const saccade_tdfn *model, int32_t class_index)
{
    if (!model || class_index < 0 || class_index >= model->network.config.class_count)
        return NULL;
    return model->network.config.labels[class_index];
}
