#include "smt/session.h"

#include "core/error.h"
#include "core/options.h"
#include "io/image/image.h"
#include "saliency/chain.h"
#include "select/ranking.h"
#include "smt/budget/acuity.h"
#include "smt/forward.h"
#include "smt/prepare.h"

#include <stdlib.h>
#include <string.h>

/* A long call goes through in tiles, which bounds its memory and the wait for a cancel. While a
 * device works on one tile, the host prepares the next. */
typedef struct tile {
    size_t first; /* among the call's images */
    saccade_image *const *images;
    saccade_batch batch;
    int32_t bands; /* that each image is resized in */
} tile;

struct smt_session {
    const vit *model;
    engine engine;
    engine host; /* for preparing, which must not wait for the other's work */
    saliency_chain chain;
    ranking ranking;
    host_buffer seen;
    host_buffer *resize_scratch; /* one for each worker */
    const budget_plan *plan;     /* the call's, or NULL */
    fovea fovea;

    /* The latest tile to be prepared. */
    tile tile;
    host_buffer pixels, host_starts;

    /* The latest to be started. */
    int32_t *starts;
    saccade_tokens tokens;
    vit_pass pass;
    float *embeddings;
};

saccade_status session_create(saccade_context *context, const vit *model,
                              const saccade_filter_settings *saliency, smt_session **session)
{
    *session = calloc(1, sizeof **session);
    if (!*session)
        return FAIL_MEMORY();
    (*session)->model = model;
    (*session)->chain.settings = *saliency;
    saccade_status status = engine_open(&(*session)->engine, context);
    if (status == SACCADE_OK)
        status = engine_open(&(*session)->host, context);
    (*session)->resize_scratch = calloc(context->threads, sizeof(host_buffer));
    if (!(*session)->resize_scratch)
        status = FAIL_MEMORY();
    if (status != SACCADE_OK) {
        session_destroy(*session);
        *session = NULL;
    }
    return status;
}

void session_destroy(smt_session *session)
{
    if (!session)
        return;
    for (int32_t i = 0; session->resize_scratch && i < session->engine.context->threads; i++)
        host_buffer_release(&session->resize_scratch[i]);
    free(session->resize_scratch);
    host_buffer_release(&session->pixels);
    host_buffer_release(&session->host_starts);
    host_buffer_release(&session->seen);
    fovea_release(&session->fovea, &session->engine);
    ranking_release(&session->ranking);
    chain_release(&session->chain, &session->engine);
    engine_close(&session->host);
    engine_close(&session->engine);
    free(session);
}

/* A repeated patch would count twice in attention. */
static saccade_status check_patch_lists(smt_session *session, const int32_t *patches,
                                        const size_t *starts, size_t count)
{
    const int32_t total = vit_patch_count(&session->model->config);
    TRY(host_buffer_reserve(&session->seen, total, sizeof(bool)));
    bool *seen = session->seen.data;
    for (size_t image = 0; image < count; image++) {
        memset(seen, 0, total * sizeof(bool));
        for (size_t i = starts[image]; i < starts[image + 1]; i++) {
            if (patches[i] < 0 || patches[i] >= total)
                return FAIL(SACCADE_ERROR_ARGUMENT, "image %zu: patch %d is not from 0 to %d",
                            image, patches[i], total - 1);
            if (seen[patches[i]])
                return FAIL(SACCADE_ERROR_ARGUMENT, "image %zu: patch %d is listed twice", image,
                            patches[i]);
            seen[patches[i]] = true;
        }
    }
    return SACCADE_OK;
}

/* Takes as many of the `left` images as fit, and at least one. */
static saccade_status fill_tile(smt_session *session, const size_t *patch_starts, size_t left)
{
    enum { LEAST_IMAGES = 32 }; /* with few patches each, a small model's tile is too small */
    const saccade_device_traits *traits = &session->engine.context->traits;
    const size_t most = traits->tile_images > LEAST_IMAGES ? traits->tile_images : LEAST_IMAGES;
    TRY(host_buffer_reserve(&session->host_starts, most + 1, sizeof(int32_t)));
    int32_t *starts = session->host_starts.data;
    saccade_batch batch = {0};
    starts[0] = 0;
    for (size_t i = 0; i == 0 || (i < left && i < most); i++) {
        const int32_t patches = session->plan ? session->plan->tokens[0]
                                              : (int32_t)(patch_starts[i + 1] - patch_starts[i]);
        const int32_t tokens = session->model->config.prefix_tokens + patches;
        if (i > 0 && batch.rows + tokens > traits->tile_rows)
            break;
        batch.rows += tokens;
        batch.longest = tokens > batch.longest ? tokens : batch.longest;
        starts[++batch.images] = batch.rows;
    }
    session->tile.batch = batch;
    return SACCADE_OK;
}

static saccade_status prepare_band(void *user, int32_t part, int32_t worker, engine *lane)
{
    (void)lane;
    smt_session *session = user;
    const vit_config *config = &session->model->config;
    const int32_t bands = session->tile.bands, image = part / bands, band = part % bands;
    if (image_is_on_device(session->tile.images[image]))
        return SACCADE_OK;
    return prepare_rows(config, session->tile.images[image], config->input_height * band / bands,
                        config->input_height * (band + 1) / bands, &session->resize_scratch[worker],
                        (uint8_t *)session->pixels.data + image * input_size(config));
}

/* The host's part of the tile that begins with image `first`. */
static saccade_status prepare_tile(smt_session *session, saccade_image *const *images, size_t first,
                                   const saccade_result *result)
{
    enum { LEAST_BAND = 16 }; /* rows: neighbouring bands repeat some of each other's work */
    const vit_config *config = &session->model->config;
    tile *tile = &session->tile;
    *tile = (struct tile){.first = first, .images = images + first};
    TRY(fill_tile(session, result->patch_starts + first, result->shape.images - first));
    const int32_t count = tile->batch.images;
    const int32_t wanted = (session->host.context->threads + count - 1) / count;
    const int32_t most = (config->input_height + LEAST_BAND - 1) / LEAST_BAND;
    tile->bands = wanted < most ? wanted : most;
    TRY(host_buffer_reserve(&session->pixels, count, input_size(config)));
    if (count_device_images(tile->images, count) == count)
        return SACCADE_OK;
    return engine_parallel(&session->host, count * tile->bands, prepare_band, session);
}

static void lay_out(void *user, carver *carver)
{
    smt_session *session = user;
    const vit_config *config = &session->model->config;
    saccade_tokens *tokens = &session->tokens;
    chain_carve(&session->chain, carver);
    ranking_carve(&session->ranking, carver);
    session->starts = carve(carver, tokens->batch.images + 1, sizeof(int32_t));
    session->pass = vit_carve(carver, config, &tokens->batch);
    session->embeddings = carve(carver, tokens->batch.images, config->block.width * sizeof(float));
    if (session->plan)
        fovea_carve(&session->fovea, carver);
    tokens->batch.starts = session->starts;
    tokens->patches = session->ranking.patches;
}

static saccade_status fill_pixels(smt_session *session, const saccade_result *result)
{
    const vit_config *config = &session->model->config;
    const tile *tile = &session->tile;
    engine *engine = &session->engine;
    const int32_t count = tile->batch.images;
    const size_t size = input_size(config);
    if (count_device_images(tile->images, count) < count)
        engine->backend->upload(engine->stream, session->chain.rgb, session->pixels.data,
                                count * size);
    TRY(intake_run(&session->chain.intake, engine, tile->images, count, plan_input, config, 3,
                   session->chain.rgb));
    result_keep_inputs(result, engine, tile->first, count, session->chain.rgb);
    return SACCADE_OK;
}

static saccade_status select_patches(smt_session *session, int32_t keep)
{
    engine *engine = &session->engine;
    const ranking *ranking = &session->ranking;
    const saliency_chain *chain = &session->chain;
    /* A random choice is drawn on the host, from the pixels. */
    if (ranking->selection == SELECT_RANDOM &&
        count_device_images(session->tile.images, chain->images) > 0) {
        engine->backend->download(engine->stream, session->pixels.data, chain->rgb,
                                  chain->images * input_size(&session->model->config));
        TRY(engine_finish(engine));
    }
    if (ranking->selection == SELECT_SALIENCY) {
        chain_contrast(chain, engine);
        ranking_score_maps(ranking, engine, chain_stage(chain, engine, SACCADE_STAGE_MAP));
    } else {
        ranking_score_baselines(ranking, session->pixels.data);
    }
    ranking_choose(ranking, engine, keep);
    return SACCADE_OK;
}

static bool selects(const smt_session *session)
{
    return !session->plan || session->fovea.selects;
}

static void download_answers(smt_session *session, saccade_result *result)
{
    const vit_config *config = &session->model->config;
    const vit_pass *pass = &session->pass;
    const saccade_backend *backend = session->engine.backend;
    saccade_stream *stream = session->engine.stream;
    const size_t first = session->tile.first, images = session->tokens.batch.images;
    const size_t width = result->shape.embedding_size, classes = result->shape.class_count;
    const size_t *starts = result->patch_starts + first;
    const bool spread = vit_pooled_tokens(config) > 1;
    if (spread)
        backend->place_rows(stream, (int32_t)images, (int32_t)width, NULL, pass->pooled,
                            vit_pooled_tokens(config) * (int64_t)width, session->embeddings);
    if (selects(session))
        backend->download(stream, result->patches + starts[0], session->tokens.patches,
                          (starts[images] - starts[0]) * sizeof(int32_t));
    backend->download(stream, result->embeddings + first * width,
                      spread ? session->embeddings : pass->pooled, images * width * sizeof(float));
    backend->download(stream, result->logits + first * classes, pass->logits,
                      images * classes * sizeof(float));
    backend->download(stream, result->probabilities + first * classes, pass->probabilities,
                      images * classes * sizeof(float));
    for (size_t i = 0; i < images; i++)
        result->macs[first + i] = session->plan
                                      ? session->plan->macs
                                      : vit_macs(config, (int32_t)(starts[i + 1] - starts[i]));
}

/* Gives the prepared tile to the device, after which the host's copy is free for the next. */
static saccade_status start_tile(smt_session *session, const int32_t *patches,
                                 saccade_result *result)
{
    const vit_config *config = &session->model->config;
    engine *engine = &session->engine;
    session->tokens =
        (saccade_tokens){.batch = session->tile.batch, .prefix = config->prefix_tokens};
    const int32_t images = session->tokens.batch.images;
    const int32_t most_patches = session->tokens.batch.longest - config->prefix_tokens;
    const saccade_grid grid = {images, config->input_width, config->input_height,
                               config->patch_size};
    TRY(ranking_plan(&session->ranking, grid, most_patches));
    TRY(chain_plan(&session->chain, engine, images, grid.width, grid.height));
    if (session->plan)
        TRY(fovea_plan(&session->fovea, engine, session->model, session->plan, images));
    TRY(engine_carve(engine, lay_out, session));

    engine->backend->upload(engine->stream, session->starts, session->host_starts.data,
                            (images + 1) * sizeof(int32_t));
    TRY(fill_pixels(session, result));
    const size_t *starts = result->patch_starts + session->tile.first;
    if (patches)
        engine->backend->upload(engine->stream, session->ranking.patches, patches + starts[0],
                                (starts[images] - starts[0]) * sizeof(int32_t));
    else if (selects(session))
        TRY(select_patches(session, most_patches));
    if (session->plan)
        TRY(fovea_forward(&session->fovea, engine, &session->pass, session->tokens,
                          session->chain.rgb));
    else
        vit_forward(engine, session->model, &session->pass, &session->tokens, session->chain.rgb);
    download_answers(session, result);
    return SACCADE_OK;
}

saccade_status session_classify(smt_session *session, saccade_image *const *images, size_t count,
                                const int32_t *patches, const budget_plan *plan,
                                const saccade_options *options, saccade_result *result)
{
    engine *engine = &session->engine;
    if (patches)
        TRY(check_patch_lists(session, patches, result->patch_starts, count));
    session->plan = plan;
    ranking_configure(&session->ranking, options);
    if (!option_is_set(options, OPTION_SELECTION))
        session->ranking.selection =
            (selection)option_choice(session->model->config.saliency, OPTION_SELECTION);
    if (count > 0)
        TRY(prepare_tile(session, images, 0, result));
    for (size_t first = 0, end; first < count; first = end) {
        end = first + session->tile.batch.images;
        saccade_status status = start_tile(session, patches, result);
        if (status == SACCADE_OK && end < count) {
            engine->backend->native_stream(engine->stream); /* sends the work off */
            status = prepare_tile(session, images, end, result);
        }
        TRY(intake_finish(&session->chain.intake, engine, status, first));
        if (plan)
            TRY(acuity_measure(&session->fovea, &session->seen, first, result));
        TRY(result_report(result, options, end));
    }
    return result_finish(result);
}
