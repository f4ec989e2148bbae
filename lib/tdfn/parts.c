/* Each part of the network, run by itself. */
#include "core/error.h"
#include "core/finite.h"
#include "core/floats.h"
#include "tdfn/model.h"

typedef struct part_call part_call;
struct part_call {
    saccade_status (*run)(const part_call *call);
    viewer *viewer;
    engine *lane;
    const saccade_image *image;
    corner corner;
    const float *input;
    size_t pair_count;
    int32_t head;
    float *output;
};

static size_t pair_bytes(const viewer *viewer)
{
    return sizeof(float) * PAIR * viewer->eye.network->config.block.width;
}

static saccade_status download_pair(const part_call *call, const float *pair)
{
    const engine *engine = call->viewer->eye.engine;
    engine->backend->download(engine->stream, call->output, pair, pair_bytes(call->viewer));
    return SACCADE_OK;
}

static saccade_status upload_pairs(const part_call *call, float *pairs)
{
    const engine *engine = call->viewer->eye.engine;
    const size_t size = call->pair_count * pair_bytes(call->viewer);
    if (!all_finite(call->input, size / sizeof(float)))
        return FAIL(SACCADE_ERROR_NUMERIC, "the tokens hold NaN or infinity");
    engine->backend->upload(engine->stream, pairs, call->input, size);
    return SACCADE_OK;
}

static saccade_status low_resolution_channel(const part_call *call)
{
    eye *eye = &call->viewer->eye;
    TRY(viewer_sense_one(call->viewer, call->lane, call->image, true));
    see_overview(eye, &call->viewer->overview);
    return download_pair(call, eye->pairs);
}

static saccade_status high_resolution_channel(const part_call *call)
{
    eye *eye = &call->viewer->eye;
    TRY(viewer_sense_region(call->viewer, call->lane, call->image));
    eye_aim(eye, call->corner);
    see_region(eye, &call->viewer->region, call->viewer->region_pixels);
    return download_pair(call, eye->pairs);
}

static saccade_status hybrid_encoder(const part_call *call)
{
    eye *eye = &call->viewer->eye;
    TRY(upload_pairs(call, eye->pairs));
    eye->gazes.made = (int32_t)call->pair_count - 1;
    for (int32_t i = 0; i <= eye->gazes.made; i++)
        eye->memories[i] = i;
    read_work_memory(eye, &call->viewer->readout);
    return download_pair(call, call->viewer->readout.pair);
}

static saccade_status one_head(const part_call *call)
{
    TRY(upload_pairs(call, call->viewer->readout.pair));
    viewer_download_head(call->viewer, call->head, call->output);
    return SACCADE_OK;
}

static size_t output_count(const part_call *call)
{
    return call->run == one_head
               ? (size_t)call->viewer->eye.network->heads[call->head].output.outputs
               : pair_bytes(call->viewer) / sizeof(float);
}

static saccade_status run_on_lane(void *user, int32_t tile, int32_t worker, engine *lane)
{
    (void)tile;
    (void)worker;
    part_call *call = user;
    call->lane = lane;
    eye_begin(&call->viewer->eye, lane, 1, 1);
    TRY(viewer_finish(call->viewer, lane, call->run(call), 0));
    return check_output(call->output, output_count(call));
}

static saccade_status run_part(saccade_tdfn *model, part_call call)
{
    USE_DEFAULT_FLOATS;
    TRY(take_viewer(model, &call.viewer));
    const saccade_status status = engine_parallel(&call.viewer->engine, 1, run_on_lane, &call);
    put_back_viewer(model, call.viewer);
    return status;
}

saccade_status saccade_tdfn_low_resolution_channel(saccade_tdfn *model,
                                                   const saccade_image *overview, float *pair)
{
    REQUIRE(model);
    REQUIRE(overview);
    REQUIRE(pair);
    return run_part(model, (part_call){low_resolution_channel, .image = overview, .output = pair});
}

saccade_status saccade_tdfn_high_resolution_channel(saccade_tdfn *model,
                                                    const saccade_image *region, int32_t x,
                                                    int32_t y, float *pair)
{
    REQUIRE(model);
    REQUIRE(region);
    REQUIRE(pair);
    part_call call = {high_resolution_channel, .image = region, .output = pair};
    TRY(corner_of_fixation(&model->network.config, x, y, &call.corner));
    return run_part(model, call);
}

saccade_status saccade_tdfn_hybrid_encoder(saccade_tdfn *model, const float *work_memory,
                                           size_t pair_count, float *pair)
{
    REQUIRE(model);
    REQUIRE(work_memory);
    REQUIRE(pair);
    if (pair_count < 1 || pair_count > 1 + MOST_FIXATIONS)
        return FAIL(SACCADE_ERROR_ARGUMENT, "work memory holds from 1 to %d pairs, not %zu",
                    1 + MOST_FIXATIONS, pair_count);
    return run_part(model, (part_call){hybrid_encoder, .input = work_memory,
                                       .pair_count = pair_count, .output = pair});
}

saccade_status saccade_tdfn_head(saccade_tdfn *model, int32_t head, const float *pair,
                                 float *values, size_t count)
{
    REQUIRE(model);
    REQUIRE(pair);
    REQUIRE(values);
    TRY(check_head(model, head, count));
    return run_part(model, (part_call){one_head, .input = pair, .pair_count = 1, .head = head,
                                       .output = values});
}
