#include "saliency/chain.h"

#include "core/error.h"
#include "core/options.h"
#include "io/image/image.h"

static double setting(const saccade_options *options, const saccade_options *fallback, option_id id)
{
    return option_float(option_is_set(options, id) ? options : fallback, id);
}

saccade_filter_settings saliency_settings(const saccade_options *options,
                                          const saccade_options *fallback)
{
    return (saccade_filter_settings){
        .sigma_center = setting(options, fallback, OPTION_SIGMA_CENTER),
        .sigma_surround = setting(options, fallback, OPTION_SIGMA_SURROUND),
        .tau = setting(options, fallback, OPTION_TAU),
        .bandwidth = setting(options, fallback, OPTION_BANDWIDTH),
        .order = (int32_t)setting(options, fallback, OPTION_ORDER),
    };
}

saccade_status chain_plan(saliency_chain *chain, const engine *engine, int32_t images,
                          int32_t width, int32_t height)
{
    chain->images = images;
    if (chain->filter && chain->width == width && chain->height == height)
        return SACCADE_OK;
    chain_release(chain, engine);
    chain->width = width;
    chain->height = height;
    TRY(host_buffer_reserve(&chain->row, width, 3));
    chain->filter =
        engine->backend->filter_create(engine->context->device, &chain->settings, width, height);
    if (!chain->filter)
        return FAIL(SACCADE_ERROR_MEMORY, "out of memory for the saliency of %d x %d pixels", width,
                    height);
    return SACCADE_OK;
}

static int64_t pixel_count(const saliency_chain *chain)
{
    return (int64_t)chain->images * chain->width * chain->height;
}

void chain_carve(saliency_chain *chain, carver *carver)
{
    chain->rgb = carve(carver, pixel_count(chain), 3);
    chain->contrast = carve(carver, pixel_count(chain), sizeof(float));
    chain->plane = carve(carver, pixel_count(chain), sizeof(float));
}

void chain_release(saliency_chain *chain, const engine *engine)
{
    if (chain->filter)
        engine->backend->filter_destroy(engine->context->device, chain->filter);
    chain->filter = NULL;
    host_buffer_release(&chain->row);
}

void chain_upload(const saliency_chain *chain, const engine *engine, const saccade_image *image)
{
    const size_t row_size = 3 * (size_t)chain->width;
    for (int32_t y = 0; y < chain->height; y++)
        engine->backend->upload(engine->stream, chain->rgb + y * row_size,
                                image_row(image, y, chain->row.data), row_size);
}

void chain_contrast(const saliency_chain *chain, const engine *engine)
{
    chain_stage(chain, engine, SACCADE_STAGE_LUMINANCE);
    engine->backend->ratio_of_gaussians(engine->stream, chain->filter, chain->images, chain->plane,
                                        chain->contrast);
}

const float *chain_stage(const saliency_chain *chain, const engine *engine, int32_t stage)
{
    if (stage == SACCADE_STAGE_CONTRAST)
        return chain->contrast;
    if (stage == SACCADE_STAGE_LUMINANCE)
        engine->backend->luminance(engine->stream, pixel_count(chain), chain->rgb, chain->plane);
    else
        engine->backend->curvature(engine->stream, chain->filter, chain->images, chain->contrast,
                                   stage, chain->plane);
    return chain->plane;
}
