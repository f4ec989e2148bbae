#include "core/error.h"
#include "core/finite.h"
#include "core/options.h"
#include "io/image/image.h"
#include "saliency/chain.h"
#include "select/ranking.h"

#include <saccade/selector.h>

#include <stdlib.h>
#include <string.h>

struct saccade_selector {
    engine engine;
    saliency_chain chain;
    ranking ranking;
    int32_t patch_size;
    bool has_sums;
    float *map; /* the caller's, on the backend */
    host_buffer row;
};

saccade_status saccade_selector_create(saccade_context *context, const saccade_options *options,
                                       saccade_selector **selector)
{
    REQUIRE(selector);
    *selector = NULL;
    REQUIRE(context);
    saccade_selector *created = calloc(1, sizeof *created);
    if (!created)
        return FAIL_MEMORY();
    created->chain.settings = saliency_settings(options, NULL);
    created->patch_size = (int32_t)option_int(options, OPTION_PATCH_SIZE);
    ranking_configure(&created->ranking, options);
    const saccade_status status = engine_open(&created->engine, context);
    if (status == SACCADE_OK)
        *selector = created;
    else
        saccade_selector_destroy(created);
    return status;
}

void saccade_selector_destroy(saccade_selector *selector)
{
    if (!selector)
        return;
    chain_release(&selector->chain, &selector->engine);
    ranking_release(&selector->ranking);
    host_buffer_release(&selector->row);
    engine_close(&selector->engine);
    free(selector);
}

static void lay_out_ranking(void *user, carver *carver)
{
    ranking_carve(&((saccade_selector *)user)->ranking, carver);
}

static void lay_out_with_chain(void *user, carver *carver)
{
    lay_out_ranking(user, carver);
    chain_carve(&((saccade_selector *)user)->chain, carver);
}

static void lay_out_with_map(void *user, carver *carver)
{
    saccade_selector *selector = user;
    const saccade_grid *grid = &selector->ranking.grid;
    lay_out_ranking(user, carver);
    selector->map = carve(carver, (size_t)grid->width * grid->height, sizeof(float));
}

static saccade_status begin(saccade_selector *selector, int32_t width, int32_t height,
                            int32_t count)
{
    selector->has_sums = false;
    TRY(ranking_plan(&selector->ranking, (saccade_grid){1, width, height, selector->patch_size},
                     count));
    return host_buffer_reserve(&selector->row, width, sizeof(float));
}

static saccade_status choose(saccade_selector *selector, int32_t count, int32_t *patches)
{
    engine *engine = &selector->engine;
    ranking_choose(&selector->ranking, engine, count);
    engine->backend->download(engine->stream, patches, selector->ranking.patches,
                              count * sizeof(int32_t));
    TRY(engine_finish(engine));
    selector->has_sums = selector->ranking.selection == SELECT_SALIENCY;
    return SACCADE_OK;
}

saccade_status saccade_selector_select(saccade_selector *selector, const saccade_image *image,
                                       int32_t count, int32_t *patches)
{
    REQUIRE(selector);
    REQUIRE(image);
    REQUIRE(patches);
    const int32_t width = saccade_image_width(image), height = saccade_image_height(image);
    TRY(begin(selector, width, height, count));
    engine *engine = &selector->engine;
    const ranking *ranking = &selector->ranking;
    if (ranking->selection == SELECT_SALIENCY) {
        saliency_chain *chain = &selector->chain;
        TRY(chain_plan(chain, engine, 1, width, height));
        TRY(engine_carve(engine, lay_out_with_chain, selector));
        chain_upload(chain, engine, image);
        chain_contrast(chain, engine);
        ranking_score_maps(ranking, engine, chain_stage(chain, engine, SACCADE_STAGE_MAP));
    } else {
        TRY(engine_carve(engine, lay_out_ranking, selector));
        random_source random = {ranking->seed};
        for (int32_t y = 0; ranking->selection == SELECT_RANDOM && y < height; y++)
            random_absorb(&random, image_row(image, y, selector->row.data), 3 * (size_t)width);
        ranking_score_baseline(ranking, engine, 0, &random);
    }
    return choose(selector, count, patches);
}

static saccade_status read_map_row(const saccade_view *map, int32_t y, float *row)
{
    const char *from = (const char *)map->data + y * map->row_stride;
    for (int32_t x = 0; x < map->width; x++)
        memcpy(&row[x], from + x * map->pixel_stride, sizeof(float));
    if (!all_finite(row, map->width))
        return FAIL(SACCADE_ERROR_NUMERIC, "the map has NaN or infinity in row %d", y);
    return SACCADE_OK;
}

saccade_status saccade_selector_select_map(saccade_selector *selector, const saccade_view *map,
                                           int32_t count, int32_t *patches)
{
    REQUIRE(selector);
    REQUIRE(map);
    REQUIRE(patches);
    TRY(view_check(map));
    if (map->format != SACCADE_FORMAT_GRAY || map->type != SACCADE_TYPE_F32)
        return FAIL(SACCADE_ERROR_ARGUMENT, "a map has one channel of 32-bit floats");
    if (selector->ranking.selection != SELECT_SALIENCY)
        return FAIL(SACCADE_ERROR_ARGUMENT, "only selection by saliency reads a map");
    TRY(begin(selector, map->width, map->height, count));
    engine *engine = &selector->engine;
    TRY(engine_carve(engine, lay_out_with_map, selector));
    for (int32_t y = 0; y < map->height; y++) {
        TRY(read_map_row(map, y, selector->row.data));
        engine->backend->upload(engine->stream, selector->map + (int64_t)y * map->width,
                                selector->row.data, map->width * sizeof(float));
    }
    ranking_score_maps(&selector->ranking, engine, selector->map);
    return choose(selector, count, patches);
}

saccade_status saccade_selector_scores(saccade_selector *selector, float *scores, size_t count)
{
    REQUIRE(selector);
    REQUIRE(scores);
    if (!selector->has_sums)
        return FAIL(SACCADE_ERROR_ARGUMENT, "no scores: a selection by saliency comes first");
    const size_t total = grid_patch_count(&selector->ranking.grid);
    if (count < total)
        return FAIL(SACCADE_ERROR_ARGUMENT, "there are %zu scores, but room for %zu", total, count);
    engine *engine = &selector->engine;
    engine->backend->download(engine->stream, scores, selector->ranking.scores,
                              total * sizeof(float));
    return engine_finish(engine);
}
