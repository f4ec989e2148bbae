#include "smt/session.h"

#include "core/error.h"
#include "core/options.h"
#include "saliency/chain.h"
#include "select/ranking.h"
#include "smt/forward.h"
#include "smt/prepare.h"

#include <stdlib.h>
#include <string.h>

/* A long call goes through in tiles, which bounds its memory and the wait for a cancel. */
enum { TILE_IMAGES = 32, TILE_ROWS = 640 };

struct smt_session {
    const vit *model;
    engine engine;
    saliency_chain chain;
    ranking ranking;
    host_buffer pixels, seen;
    host_buffer *resize_scratch; /* one for each worker */

    /* The current tile. */
    saccade_image *const *images;
    int32_t bands; /* that each image is resized in */
    int32_t host_starts[TILE_IMAGES + 1], *starts;
    saccade_tokens tokens;
    vit_pass pass;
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
    host_buffer_release(&session->seen);
    ranking_release(&session->ranking);
    chain_release(&session->chain, &session->engine);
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
static void fill_tile(smt_session *session, const size_t *patch_starts, size_t left)
{
    const int32_t prefix = session->model->config.prefix_tokens;
    saccade_batch batch = {0};
    for (size_t i = 0; i < left && i < TILE_IMAGES; i++) {
        const int32_t tokens = prefix + (int32_t)(patch_starts[i + 1] - patch_starts[i]);
        if (i > 0 && batch.rows + tokens > TILE_ROWS)
            break;
        batch.rows += tokens;
        batch.longest = tokens > batch.longest ? tokens : batch.longest;
        session->host_starts[++batch.images] = batch.rows;
    }
    session->tokens = (saccade_tokens){.batch = batch, .prefix = prefix};
}

static void lay_out(void *user, carver *carver)
{
    smt_session *session = user;
    saccade_tokens *tokens = &session->tokens;
    chain_carve(&session->chain, carver);
    ranking_carve(&session->ranking, carver);
    session->starts = carve(carver, tokens->batch.images + 1, sizeof(int32_t));
    session->pass = vit_carve(carver, &session->model->config, &tokens->batch);
    tokens->batch.starts = session->starts;
    tokens->patches = session->ranking.patches;
}

static saccade_status prepare_band(void *user, int32_t tile, int32_t worker, engine *lane)
{
    (void)lane;
    smt_session *session = user;
    const vit_config *config = &session->model->config;
    const int32_t image = tile / session->bands, band = tile % session->bands;
    return prepare_rows(
        config, session->images[image], config->input_height * band / session->bands,
        config->input_height * (band + 1) / session->bands, &session->resize_scratch[worker],
        (uint8_t *)session->pixels.data + image * input_size(config));
}

static saccade_status upload_pixels(smt_session *session)
{
    enum { LEAST_BAND = 16 }; /* rows: neighbouring bands repeat some of each other's work */
    const vit_config *config = &session->model->config;
    engine *engine = &session->engine;
    const int32_t images = session->tokens.batch.images;
    const int32_t wanted = (engine->context->threads + images - 1) / images;
    const int32_t most = (config->input_height + LEAST_BAND - 1) / LEAST_BAND;
    session->bands = wanted < most ? wanted : most;
    TRY(host_buffer_reserve(&session->pixels, images, input_size(config)));
    TRY(engine_parallel(engine, images * session->bands, prepare_band, session));
    engine->backend->upload(engine->stream, session->chain.rgb, session->pixels.data,
                            images * input_size(config));
    return SACCADE_OK;
}

static void select_patches(const smt_session *session, int32_t keep)
{
    const engine *engine = &session->engine;
    const ranking *ranking = &session->ranking;
    const saliency_chain *chain = &session->chain;
    if (ranking->selection == SELECT_SALIENCY) {
        chain_contrast(chain, engine);
        ranking_score_maps(ranking, engine, chain_stage(chain, engine, SACCADE_STAGE_MAP));
    } else {
        const size_t row_size = 3 * (size_t)chain->width;
        const uint8_t *row = session->pixels.data;
        for (int32_t image = 0; image < chain->images; image++) {
            random_source random = {ranking->seed};
            for (int32_t y = 0; ranking->selection == SELECT_RANDOM && y < chain->height; y++) {
                random_absorb(&random, row, row_size);
                row += row_size;
            }
            ranking_score_baseline(ranking, engine, image, &random);
        }
    }
    ranking_choose(ranking, engine, keep);
}

static saccade_status download_answers(smt_session *session, size_t first, saccade_result *result)
{
    const vit_config *config = &session->model->config;
    const vit_pass *pass = &session->pass;
    const saccade_backend *backend = session->engine.backend;
    saccade_stream *stream = session->engine.stream;
    const size_t images = session->tokens.batch.images, width = result->shape.embedding_size;
    const size_t *starts = result->patch_starts + first, classes = result->shape.class_count;
    backend->download(stream, result->patches + starts[0], session->tokens.patches,
                      (starts[images] - starts[0]) * sizeof(int32_t));
    backend->download(stream, result->logits + first * classes, pass->logits,
                      images * classes * sizeof(float));
    backend->download(stream, result->probabilities + first * classes, pass->probabilities,
                      images * classes * sizeof(float));
    for (size_t i = 0; i < images; i++) {
        backend->download(stream, result->embeddings + (first + i) * width,
                          pass->pooled + i * vit_pooled_tokens(config) * width,
                          width * sizeof(float));
        result->macs[first + i] = vit_macs(config, (int32_t)(starts[i + 1] - starts[i]));
    }
    return engine_finish(&session->engine);
}

static saccade_status classify_tile(smt_session *session, size_t first, const int32_t *patches,
                                    saccade_result *result)
{
    const vit_config *config = &session->model->config;
    engine *engine = &session->engine;
    const int32_t images = session->tokens.batch.images;
    const int32_t most_patches = session->tokens.batch.longest - config->prefix_tokens;
    const saccade_grid grid = {images, config->input_width, config->input_height,
                               config->patch_size};
    TRY(ranking_plan(&session->ranking, grid, most_patches));
    TRY(chain_plan(&session->chain, engine, images, grid.width, grid.height));
    TRY(engine_carve(engine, lay_out, session));

    TRY(upload_pixels(session));
    result_keep_inputs(result, first, images, session->pixels.data);
    engine->backend->upload(engine->stream, session->starts, session->host_starts,
                            (images + 1) * sizeof(int32_t));
    const size_t *starts = result->patch_starts + first;
    if (patches)
        engine->backend->upload(engine->stream, session->ranking.patches, patches + starts[0],
                                (starts[images] - starts[0]) * sizeof(int32_t));
    else
        select_patches(session, most_patches);
    vit_forward(engine, session->model, &session->pass, &session->tokens, session->chain.rgb);
    return download_answers(session, first, result);
}

saccade_status session_classify(smt_session *session, saccade_image *const *images, size_t count,
                                const int32_t *patches, const saccade_options *options,
                                saccade_result *result)
{
    if (patches)
        TRY(check_patch_lists(session, patches, result->patch_starts, count));
    ranking_configure(&session->ranking, options);
    for (size_t done = 0; done < count;) {
        session->images = images + done;
        fill_tile(session, result->patch_starts + done, count - done);
        TRY(classify_tile(session, done, patches, result));
        done += session->tokens.batch.images;
        TRY(report_progress(options, (int64_t)done, (int64_t)count));
    }
    return result_finish(result);
}
