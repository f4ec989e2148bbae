#include "core/error.h"
#include "core/finite.h"
#include "core/floats.h"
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
    host_buffer staging;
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
    host_buffer_release(&selector->staging);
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

static saccade_status begin(saccade_selector *selector, int32_t images, int32_t width,
                            int32_t height, int32_t count)
{
    selector->has_sums = false;
    return ranking_plan(&selector->ranking,
                        (saccade_grid){images, width, height, selector->patch_size}, count);
}

/* Follows the scoring, which gave `status`, of images that are numbered from `first`. */
static saccade_status choose(saccade_selector *selector, saccade_status status, size_t first,
                             int32_t count, int32_t *patches)
{
    engine *engine = &selector->engine;
    if (status == SACCADE_OK) {
        ranking_choose(&selector->ranking, engine, count);
        engine->backend->download(engine->stream, patches, selector->ranking.patches,
                                  sizeof(int32_t) * count * selector->ranking.grid.images);
    }
    TRY(intake_finish(&selector->chain.intake, engine, status, first));
    selector->has_sums = selector->ranking.selection == SELECT_SALIENCY;
    return SACCADE_OK;
}

static saccade_status fill_chain(saccade_selector *selector, saccade_image *const *images)
{
    const saccade_grid *grid = &selector->ranking.grid;
    TRY(chain_plan(&selector->chain, &selector->engine, grid->images, grid->width, grid->height));
    TRY(engine_carve(&selector->engine, lay_out_with_chain, selector));
    return chain_fill(&selector->chain, &selector->engine, images);
}

/* A random choice is drawn on the host, from the pixels. */
static saccade_status score_at_random(saccade_selector *selector, saccade_image *const *images)
{
    engine *engine = &selector->engine;
    const ranking *ranking = &selector->ranking;
    const saccade_grid *grid = &ranking->grid;
    const size_t row_size = 3 * (size_t)grid->width, rows = (size_t)grid->images * grid->height;
    if (count_device_images(images, grid->images) > 0) {
        TRY(host_buffer_reserve(&selector->staging, rows, row_size));
        TRY(fill_chain(selector, images));
        engine->backend->download(engine->stream, selector->staging.data, selector->chain.rgb,
                                  rows * row_size);
        TRY(engine_finish(engine));
        ranking_score_baselines(ranking, selector->staging.data);
        return SACCADE_OK;
    }
    TRY(host_buffer_reserve(&selector->staging, 1, row_size));
    for (int32_t i = 0; i < grid->images; i++) {
        random_source random = {ranking->seed};
        for (int32_t y = 0; y < grid->height; y++)
            random_absorb(&random, image_row(images[i], y, selector->staging.data), row_size);
        ranking_score_baseline(ranking, i, &random);
    }
    return engine_carve(engine, lay_out_ranking, selector);
}

static saccade_status score(saccade_selector *selector, saccade_image *const *images)
{
    engine *engine = &selector->engine;
    const ranking *ranking = &selector->ranking;
    if (ranking->selection == SELECT_RANDOM)
        return score_at_random(selector, images);
    if (ranking->selection != SELECT_SALIENCY) {
        ranking_score_baselines(ranking, NULL);
        return engine_carve(engine, lay_out_ranking, selector);
    }
    TRY(fill_chain(selector, images));
    chain_contrast(&selector->chain, engine);
    ranking_score_maps(ranking, engine, chain_stage(&selector->chain, engine, SACCADE_STAGE_MAP));
    return SACCADE_OK;
}

/* How many of the `left` images go at once: those of one size that fit, and at least one. */
static int32_t tile_length(const saccade_selector *selector, saccade_image *const *images,
                           size_t left)
{
    enum { PIXELS_IN_A_ROW = 16 * 16 }; /* a tile is as large as a ViT's */
    const saccade_device_traits *traits = &selector->engine.context->traits;
    const int32_t width = saccade_image_width(*images), height = saccade_image_height(*images);
    const int64_t fit = (int64_t)traits->tile_rows * PIXELS_IN_A_ROW / width / height;
    int32_t count = 1;
    while ((size_t)count < left && count < fit && count < traits->tile_images &&
           saccade_image_width(images[count]) == width &&
           saccade_image_height(images[count]) == height)
        count++;
    return count;
}

saccade_status saccade_selector_select_batch(saccade_selector *selector,
                                             saccade_image *const *images, size_t image_count,
                                             int32_t count, int32_t *patches)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(selector);
    TRY(check_batch(selector->engine.context, images, image_count));
    if (image_count > 0)
        REQUIRE(patches);
    for (size_t first = 0; first < image_count; first += selector->ranking.grid.images) {
        saccade_image *const *tile = images + first;
        TRY(begin(selector, tile_length(selector, tile, image_count - first),
                  saccade_image_width(*tile), saccade_image_height(*tile), count));
        TRY(choose(selector, score(selector, tile), first, count, patches + first * count));
    }
    return SACCADE_OK;
}

saccade_status saccade_selector_select(saccade_selector *selector, const saccade_image *image,
                                       int32_t count, int32_t *patches)
{
    REQUIRE(selector);
    REQUIRE(image);
    REQUIRE(patches);
    return saccade_selector_select_batch(selector, &(saccade_image *){(saccade_image *)image}, 1,
                                         count, patches);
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

/* Minus infinity ranks last, as a map that masks a patch with -FLT_MAX means it to. */
static saccade_status check_sums(saccade_selector *selector)
{
    engine *engine = &selector->engine;
    const size_t total = grid_patch_count(&selector->ranking.grid);
    TRY(engine_finish(engine));
    TRY(host_buffer_reserve(&selector->staging, total, sizeof(float)));
    float *sums = selector->staging.data;
    engine->backend->download(engine->stream, sums, selector->ranking.scores, total * sizeof *sums);
    TRY(engine_finish(engine));
    for (size_t i = 0; i < total; i++)
        if (!(sums[i] <= FLT_MAX))
            return FAIL(SACCADE_ERROR_NUMERIC, "the map's values are too large to sum in patch %zu",
                        i);
    return SACCADE_OK;
}

static saccade_status score_map(saccade_selector *selector, const saccade_view *map)
{
    enum { BAND_VALUES = 1 << 21 }; /* bounds the copy */
    engine *engine = &selector->engine;
    const size_t width = map->width, height = map->height, band = 1 + BAND_VALUES / width;
    TRY(engine_carve(engine, lay_out_with_map, selector));
    for (size_t top = 0; top < height; top += band) {
        const size_t rows = height - top < band ? height - top : band;
        TRY(host_buffer_reserve(&selector->staging, rows * width, sizeof(float)));
        for (size_t y = 0; y < rows; y++)
            TRY(read_map_row(map, (int32_t)(top + y), (float *)selector->staging.data + y * width));
        engine->backend->upload(engine->stream, selector->map + top * width, selector->staging.data,
                                rows * width * sizeof(float));
    }
    ranking_score_maps(&selector->ranking, engine, selector->map);
    return check_sums(selector);
}

saccade_status saccade_selector_select_map(saccade_selector *selector, const saccade_view *map,
                                           int32_t count, int32_t *patches)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(selector);
    REQUIRE(map);
    REQUIRE(patches);
    TRY(view_check(map));
    if (map->format != SACCADE_FORMAT_GRAY || map->type != SACCADE_TYPE_F32)
        return FAIL(SACCADE_ERROR_ARGUMENT, "a map has one channel of 32-bit floats");
    if (selector->ranking.selection != SELECT_SALIENCY)
        return FAIL(SACCADE_ERROR_ARGUMENT, "only selection by saliency reads a map");
    TRY(begin(selector, 1, map->width, map->height, count));
    return choose(selector, score_map(selector, map), 0, count, patches);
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
    engine->backend->download(engine->stream, scores,
                              selector->ranking.scores +
                                  (selector->ranking.grid.images - 1) * total,
                              total * sizeof(float));
    return engine_finish(engine);
}
