#include "core/error.h"
#include "core/floats.h"
#include "tdfn/model.h"

#include <saccade/episode.h>

#include <math.h>
#include <stdlib.h>

struct saccade_episode {
    saccade_tdfn *model;
    viewer *viewer;
    viewing_rules rules;
    saccade_result *result; /* empty before a beginning, and after a failed look */
    bool has_picture;
    host_buffer reconstruction;
};

/* One call's work, which runs on a lane. */
typedef struct episode_call episode_call;
struct episode_call {
    saccade_status (*run)(episode_call *call, engine *lane);
    saccade_episode *episode;
    const saccade_image *image;
    corner corner;
    int32_t head;
    float *values;
};

saccade_status saccade_episode_create(saccade_tdfn *model, const saccade_options *options,
                                      saccade_episode **episode)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(episode);
    *episode = NULL;
    REQUIRE(model);
    saccade_episode *created = calloc(1, sizeof *created);
    if (!created)
        return FAIL_MEMORY();
    atomic_fetch_add(&model->references, 1);
    created->model = model;
    saccade_status status = viewing_rules_from(options, &created->rules);
    if (status == SACCADE_OK)
        status = take_viewer(model, &created->viewer);
    if (status == SACCADE_OK)
        status = saccade_result_create(&created->result);
    if (status == SACCADE_OK)
        status = result_reserve(created->result, model_result_shape(model, 1, MOST_FIXATIONS));
    if (status == SACCADE_OK)
        *episode = created;
    else
        saccade_episode_destroy(created);
    return status;
}

void saccade_episode_destroy(saccade_episode *episode)
{
    if (!episode)
        return;
    put_back_viewer(episode->model, episode->viewer);
    host_buffer_release(&episode->reconstruction);
    saccade_result_destroy(episode->result);
    saccade_tdfn_destroy(episode->model);
    free(episode);
}

static const tdfn_config *config_of(const saccade_episode *episode)
{
    return &episode->model->network.config;
}

static eye *eye_of(const saccade_episode *episode)
{
    return &episode->viewer->eye;
}

static saccade_status run_on_lane(void *user, int32_t tile, int32_t worker, engine *lane)
{
    (void)tile;
    (void)worker;
    episode_call *call = user;
    eye_of(call->episode)->engine = lane;
    return call->run(call, lane);
}

static saccade_status run_call(episode_call *call)
{
    USE_DEFAULT_FLOATS;
    return engine_parallel(&call->episode->viewer->engine, 1, run_on_lane, call);
}

static saccade_status answer(saccade_episode *episode, engine *lane)
{
    episode->result->count = 0;
    viewer_read(episode->viewer, true, episode->result, 0);
    viewer_download_answers(episode->viewer, 1, episode->result, 0);
    TRY(engine_finish(lane));
    return result_finish(episode->result);
}

static saccade_status look_at_overview(episode_call *call, engine *lane)
{
    saccade_episode *episode = call->episode;
    /* A proposal takes a corner's room, even after the last fixation. */
    eye_begin(eye_of(episode), lane, 1, 1 + MOST_FIXATIONS);
    TRY(viewer_sense_one(episode->viewer, lane, call->image, !episode->has_picture));
    viewer_begin(episode->viewer, &episode->rules, episode->result, 0);
    return answer(episode, lane);
}

static saccade_status begin(saccade_episode *episode, const saccade_image *image, bool whole)
{
    episode->result->count = 0;
    episode->has_picture = whole;
    return run_call(&(episode_call){look_at_overview, episode, .image = image});
}

saccade_status saccade_episode_begin(saccade_episode *episode, const saccade_image *image)
{
    REQUIRE(episode);
    REQUIRE(image);
    return begin(episode, image, true);
}

saccade_status saccade_episode_begin_overview(saccade_episode *episode,
                                              const saccade_image *overview)
{
    REQUIRE(episode);
    REQUIRE(overview);
    return begin(episode, overview, false);
}

int32_t saccade_episode_is_done(const saccade_episode *episode)
{
    if (!episode || episode->result->count == 0)
        return true;
    const viewing_rules *rules = &episode->rules;
    for (int32_t i = 0; rules->stops_when_sure && i < config_of(episode)->class_count; i++)
        if (episode->result->probabilities[i] >= rules->threshold)
            return true;
    return eye_of(episode)->gazes.made >= rules->most_fixations;
}

static saccade_status check_begun(const saccade_episode *episode)
{
    if (episode->result->count == 0)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the episode has not begun");
    return SACCADE_OK;
}

static saccade_status download_head(episode_call *call, engine *lane)
{
    const saccade_episode *episode = call->episode;
    viewer_download_head(episode->viewer, call->head, call->values);
    episode->result->macs[0] += head_macs(&episode->model->network, call->head);
    TRY(engine_finish(lane));
    return check_output(call->values, episode->model->network.heads[call->head].output.outputs);
}

static saccade_status read_head(saccade_episode *episode, int32_t head, float *values)
{
    TRY(check_begun(episode));
    return run_call(&(episode_call){download_head, episode, .head = head, .values = values});
}

static saccade_status propose(episode_call *call, engine *lane)
{
    const saccade_episode *episode = call->episode;
    const saccade_gazes *gazes = &eye_of(episode)->gazes;
    viewer_choose(episode->viewer, episode->rules.policy, episode->result, 0);
    lane->backend->download(lane->stream, &call->corner, gazes->corners + 2 * (size_t)gazes->made,
                            sizeof call->corner);
    return viewer_finish_choices(episode->viewer, lane, SACCADE_OK, 0);
}

saccade_status saccade_episode_propose(saccade_episode *episode, int32_t *x, int32_t *y)
{
    REQUIRE(episode);
    REQUIRE(x);
    REQUIRE(y);
    TRY(check_begun(episode));
    episode_call call = {.run = propose, .episode = episode};
    TRY(run_call(&call));
    *x = call.corner.x + config_of(episode)->region_size / 2;
    *y = call.corner.y + config_of(episode)->region_size / 2;
    return SACCADE_OK;
}

static saccade_status look_at_region(episode_call *call, engine *lane)
{
    saccade_episode *episode = call->episode;
    viewer *viewer = episode->viewer;
    if (call->image)
        TRY(viewer_sense_region(viewer, lane, call->image));
    record_fixation(config_of(episode), call->corner, episode->result, 0, viewer->eye.gazes.made);
    eye_aim(&viewer->eye, call->corner);
    viewer_fixate(viewer, call->image ? viewer->region_pixels : NULL, episode->result, 0);
    return answer(episode, lane);
}

saccade_status saccade_episode_fixate(saccade_episode *episode, int32_t x, int32_t y,
                                      const saccade_image *region)
{
    REQUIRE(episode);
    TRY(check_begun(episode));
    if (eye_of(episode)->gazes.made == MOST_FIXATIONS)
        return FAIL(SACCADE_ERROR_LIMIT, "an episode holds at most %d fixations", MOST_FIXATIONS);
    episode_call call = {look_at_region, episode, .image = region};
    TRY(corner_of_fixation(config_of(episode), x, y, &call.corner));
    if (!region && !episode->has_picture)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "the episode began with an overview, so a fixation needs its region's pixels");
    return run_call(&call);
}

const saccade_result *saccade_episode_result(const saccade_episode *episode)
{
    return episode ? episode->result : NULL;
}

saccade_status saccade_episode_read(saccade_episode *episode, int32_t head, float *values,
                                    size_t count)
{
    REQUIRE(episode);
    REQUIRE(values);
    TRY(check_head(episode->model, head, count));
    return read_head(episode, head, values);
}

saccade_status saccade_episode_reconstruct(saccade_episode *episode, saccade_image **image)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(image);
    *image = NULL;
    REQUIRE(episode);
    const int32_t size = picture_size(config_of(episode));
    TRY(host_buffer_reserve(&episode->reconstruction, size, sizeof(float)));
    float *values = episode->reconstruction.data;
    TRY(read_head(episode, SACCADE_HEAD_RECONSTRUCTOR, values));
    uint8_t *picture = episode->viewer->staging.data;
    for (int32_t i = 0; i < size; i++)
        picture[i] = (uint8_t)lrintf(255 * fminf(fmaxf(values[i], 0), 1));
    return picture_to_image(config_of(episode), picture, image);
}
