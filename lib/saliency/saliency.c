#include "core/error.h"
#include "core/floats.h"
#include "saliency/chain.h"

#include <stdbool.h>
#include <stdlib.h>

struct saccade_saliency {
    engine engine;
    saliency_chain chain;
    bool has_run;
};

saccade_status saliency_create(saccade_context *context, saccade_filter_settings settings,
                               saccade_saliency **chain)
{
    saccade_saliency *saliency = calloc(1, sizeof *saliency);
    if (!saliency)
        return FAIL_MEMORY();
    saliency->chain.settings = settings;
    const saccade_status status = engine_open(&saliency->engine, context);
    if (status == SACCADE_OK)
        *chain = saliency;
    else
        saccade_saliency_destroy(saliency);
    return status;
}

saccade_status saccade_saliency_create(saccade_context *context, const saccade_options *options,
                                       saccade_saliency **chain)
{
    REQUIRE(chain);
    *chain = NULL;
    REQUIRE(context);
    return saliency_create(context, saliency_settings(options, NULL), chain);
}

void saccade_saliency_destroy(saccade_saliency *chain)
{
    if (!chain)
        return;
    chain_release(&chain->chain, &chain->engine);
    engine_close(&chain->engine);
    free(chain);
}

static void lay_out(void *chain, carver *carver)
{
    chain_carve(chain, carver);
}

saccade_status saccade_saliency_run(saccade_saliency *chain, const saccade_image *image)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(chain);
    chain->has_run = false;
    REQUIRE(image);
    TRY(chain_plan(&chain->chain, &chain->engine, 1, saccade_image_width(image),
                   saccade_image_height(image)));
    TRY(engine_carve(&chain->engine, lay_out, &chain->chain));
    const saccade_status status =
        chain_fill(&chain->chain, &chain->engine, &(saccade_image *){(saccade_image *)image});
    if (status == SACCADE_OK)
        chain_contrast(&chain->chain, &chain->engine);
    TRY(intake_finish(&chain->chain.intake, &chain->engine, status, 0));
    chain->has_run = true;
    return SACCADE_OK;
}

saccade_status saccade_saliency_read(saccade_saliency *chain, int32_t stage, float *values,
                                     size_t count)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(chain);
    REQUIRE(values);
    if (stage < SACCADE_STAGE_LUMINANCE || stage > SACCADE_STAGE_MAP)
        return FAIL(SACCADE_ERROR_ARGUMENT, "there is no saliency stage %d", stage);
    if (!chain->has_run)
        return FAIL(SACCADE_ERROR_ARGUMENT, "no stage to read: saccade_saliency_run comes first");
    const size_t pixels = (size_t)chain->chain.width * chain->chain.height;
    if (count < pixels)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the stage has %zu values, but there is room for %zu",
                    pixels, count);
    engine *engine = &chain->engine;
    engine->backend->download(engine->stream, values, chain_stage(&chain->chain, engine, stage),
                              pixels * sizeof(float));
    return engine_finish(engine);
}
