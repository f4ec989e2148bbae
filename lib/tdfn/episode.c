#include "core/error.h"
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
    int32_t head; /* that the current call reads */
    float *values;
};

saccade_status saccade_episode_create(saccade_tdfn *model, const saccade_options *options,
                                      saccade_episode **episode)
{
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
    saccade_result_destroy(episode->result);
    saccade_tdfn_destroy(episode->model);
    free(episode);
}

static const tdfn_config *config_of(const saccade_episode *episode)
{
    return &episode->model->network.config;
}

static gaze *gaze_of(const saccade_episode *episode)
{
    return episode->viewer->eye.gazes;
}

/* An episode uses only the first gaze. */
static uint8_t *spare_picture(const saccade_episode *episode)
{
    return episode->viewer->eye.gazes[1].picture;
}

static saccade_status look_on_lane(void *user, int32_t tile, int32_t worker, engine *lane)
{
    (void)tile;
    (void)worker;
    saccade_episode *episode = user;
    episode->viewer->eye.engine = lane;
    if (gaze_of(episode)->count == 0)
        viewer_begin(episode->viewer, lane, 1, &episode->rules, episode->result, 0);
    else
        viewer_fixate(episode->viewer, episode->result, 0);
    viewer_read(episode->viewer, true, episode->result, 0);
    return engine_finish(lane);
}

static saccade_status look(saccade_episode *episode)
{
    episode->result->count = 0;
    TRY(engine_parallel(&episode->viewer->engine, 1, look_on_lane, episode));
    return result_finish(episode->result);
}

static saccade_status begin(saccade_episode *episode, const saccade_image *image, bool whole)
{
    episode->result->count = 0;
    episode->has_picture = whole;
    gaze_of(episode)->count = 0;
    TRY((whole ? sense_picture : sense_overview)(config_of(episode), image,
                                                 &episode->viewer->scratch, gaze_of(episode)));
    return look(episode);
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
    return !episode || episode->result->count == 0 ||
           viewer_is_done(&episode->rules, gaze_of(episode), episode->result, 0);
}

static saccade_status check_begun(const saccade_episode *episode)
{
    if (episode->result->count == 0)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the episode has not begun");
    return SACCADE_OK;
}

static saccade_status read_on_lane(void *user, int32_t tile, int32_t worker, engine *lane)
{
    (void)tile;
    (void)worker;
    saccade_episode *episode = user;
    episode->viewer->eye.engine = lane;
    viewer_download_head(episode->viewer, episode->head, episode->values);
    episode->result->macs[0] += head_macs(&episode->model->network, episode->head);
    return engine_finish(lane);
}

static saccade_status read_head(saccade_episode *episode, int32_t head, float *values)
{
    TRY(check_begun(episode));
    episode->head = head;
    episode->values = values;
    return engine_parallel(&episode->viewer->engine, 1, read_on_lane, episode);
}

saccade_status saccade_episode_propose(saccade_episode *episode, int32_t *x, int32_t *y)
{
    REQUIRE(episode);
    REQUIRE(x);
    REQUIRE(y);
    float *map = episode->viewer->eye.staging;
    TRY(episode->rules.policy == POLICY_RANDOM ? check_begun(episode)
                                               : read_head(episode, SACCADE_HEAD_GENERATOR, map));
    const corner corner =
        viewer_choose(episode->viewer, episode->rules.policy, gaze_of(episode), map);
    *x = corner.x + config_of(episode)->region_size / 2;
    *y = corner.y + config_of(episode)->region_size / 2;
    return SACCADE_OK;
}

/* The region goes on a spare picture, since later fixations may cut from the episode's own. */
static saccade_status look_at_region(saccade_episode *episode, const saccade_image *region,
                                     corner corner)
{
    gaze *gaze = gaze_of(episode);
    uint8_t *own = gaze->picture;
    gaze->picture = spare_picture(episode);
    saccade_status status =
        sense_region(config_of(episode), region, corner, &episode->viewer->scratch, gaze);
    if (status == SACCADE_OK) {
        gaze->count++;
        status = look(episode);
    }
    gaze->picture = own;
    return status;
}

saccade_status saccade_episode_fixate(saccade_episode *episode, int32_t x, int32_t y,
                                      const saccade_image *region)
{
    REQUIRE(episode);
    TRY(check_begun(episode));
    gaze *gaze = gaze_of(episode);
    if (gaze->count == MOST_FIXATIONS)
        return FAIL(SACCADE_ERROR_LIMIT, "an episode holds at most %d fixations", MOST_FIXATIONS);
    corner *corner = &gaze->fixations[gaze->count];
    TRY(corner_of_fixation(config_of(episode), x, y, corner));
    if (region)
        return look_at_region(episode, region, *corner);
    if (!episode->has_picture)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "the episode began with an overview, so a fixation needs its region's pixels");
    gaze->count++;
    return look(episode);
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
    REQUIRE(image);
    *image = NULL;
    REQUIRE(episode);
    const eye *eye = &episode->viewer->eye;
    TRY(read_head(episode, SACCADE_HEAD_RECONSTRUCTOR, eye->staging));
    uint8_t *picture = spare_picture(episode);
    for (int32_t i = 0; i < picture_size(config_of(episode)); i++)
        picture[i] = (uint8_t)lrintf(255 * fminf(fmaxf(eye->staging[i], 0), 1));
    return picture_to_image(config_of(episode), picture, image);
}
