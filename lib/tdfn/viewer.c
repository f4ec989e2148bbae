#include "tdfn/viewer.h"

#include "core/error.h"
#include "core/options.h"
#include "io/image/image.h"

#include <stdlib.h>

saccade_status viewing_rules_from(const saccade_options *options, viewing_rules *rules)
{
    const bool fixed = option_is_set(options, OPTION_FIXATIONS);
    if (fixed &&
        (option_is_set(options, OPTION_THRESHOLD) || option_is_set(options, OPTION_MAX_FIXATIONS)))
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "fixations is an exact count, so it cannot go with threshold or max_fixations");
    *rules = (viewing_rules){
        .policy = (policy)option_choice(options, OPTION_POLICY),
        .seed = (uint64_t)option_int(options, OPTION_SEED),
        .most_fixations =
            (int32_t)option_int(options, fixed ? OPTION_FIXATIONS : OPTION_MAX_FIXATIONS),
        .stops_when_sure = !fixed,
        .threshold = (float)option_float(options, OPTION_THRESHOLD),
    };
    return SACCADE_OK;
}

static void lay_out(void *user, carver *carver)
{
    viewer *viewer = user;
    eye *eye = &viewer->eye;
    const tdfn_config *config = &eye->network->config;
    const size_t classes = config->class_count, positions = position_count(config);
    const size_t count = eye->capacity, region = config->region_size;
    eye_carve(eye, carver, MOST_FIXATIONS);
    viewer->overview = glance_carve(eye, carver, &eye->network->low, false);
    viewer->region = glance_carve(eye, carver, &eye->network->high, false);
    viewer->readout = readout_carve(eye, carver, MOST_FIXATIONS, false);
    viewer->probabilities =
        carve(carver, count, (classes > positions ? classes : positions) * sizeof(float));
    viewer->map_sums = carve(carver, positions, sizeof(float));
    viewer->region_pixels = carve(carver, region * region, config->channels);
    viewer->answers.logits = carve(carver, count, classes * sizeof(float));
    viewer->answers.probabilities = carve(carver, count, classes * sizeof(float));
    viewer->answers.embeddings = carve(carver, count, config->block.width * sizeof(float));
    viewer->answers.sure = carve(carver, count, sizeof(int32_t));
}

/* A failure leaves the viewer with no capacity, and fit only to be destroyed. */
static saccade_status reserve(viewer *viewer, const tdfn_network *network, int32_t count)
{
    if (count <= viewer->eye.capacity)
        return SACCADE_OK;
    const size_t picture = picture_size(&network->config), path = MOST_FIXATIONS * sizeof(corner);
    saccade_status status = eye_reserve(&viewer->eye, network, count);
    if (status == SACCADE_OK)
        status = host_buffer_reserve(&viewer->staging, count, picture > path ? picture : path);
    if (status == SACCADE_OK)
        status = engine_carve(&viewer->engine, lay_out, viewer);
    if (status != SACCADE_OK)
        viewer->eye.capacity = 0;
    return status;
}

saccade_status viewer_create(saccade_context *context, const tdfn_network *network, viewer **viewer)
{
    *viewer = calloc(1, sizeof **viewer + context->threads * sizeof(sensor_scratch));
    saccade_status status = *viewer ? engine_open(&(*viewer)->engine, context) : FAIL_MEMORY();
    if (status == SACCADE_OK)
        status = reserve(*viewer, network, FEW_PICTURES);
    if (status != SACCADE_OK) {
        viewer_destroy(*viewer);
        *viewer = NULL;
    }
    return status;
}

void viewer_destroy(viewer *viewer)
{
    if (!viewer)
        return;
    for (int32_t i = 0; i < viewer->engine.context->threads; i++)
        sensor_scratch_release(&viewer->scratch[i]);
    host_buffer_release(&viewer->staging);
    intake_release(&viewer->intake, &viewer->engine);
    eye_release(&viewer->eye);
    engine_close(&viewer->engine);
    free(viewer);
}

typedef struct sensing {
    viewer *viewer;
    saccade_image *const *images;
    int32_t side, channels;
} sensing;

static saccade_status sense_on_host(void *user, int32_t picture, int32_t worker)
{
    const sensing *job = user;
    const size_t size = (size_t)job->side * job->side * job->channels;
    if (image_is_on_device(job->images[picture]))
        return SACCADE_OK;
    return sense_square(job->images[picture], job->side, job->channels,
                        &job->viewer->scratch[worker],
                        (uint8_t *)job->viewer->staging.data + picture * size);
}

/* Resizes images to squares of `side` in the backend's `squares`. viewer_finish follows, even after
 * a failure. */
static saccade_status viewer_sense(viewer *viewer, engine *lane, saccade_image *const *images,
                                   int32_t count, int32_t side, uint8_t *squares)
{
    const int32_t channels = viewer->eye.network->config.channels;
    if (count_device_images(images, count) < count) {
        TRY(for_each_picture(lane, count, sense_on_host,
                             &(sensing){viewer, images, side, channels}));
        lane->backend->upload(lane->stream, squares, viewer->staging.data,
                              (size_t)count * side * side * channels);
    }
    return intake_run(&viewer->intake, lane, images, count, resize_to_fill,
                      &(image_window){0, 0, side, side}, channels, squares);
}

saccade_status viewer_finish(viewer *viewer, engine *lane, saccade_status status, size_t first)
{
    return intake_finish(&viewer->intake, lane, status, first);
}

static saccade_status sense_and_finish(viewer *viewer, engine *lane, const saccade_image *image,
                                       int32_t side, uint8_t *square)
{
    saccade_image *only = (saccade_image *)image;
    return viewer_finish(viewer, lane, viewer_sense(viewer, lane, &only, 1, side, square), 0);
}

saccade_status viewer_sense_region(viewer *viewer, engine *lane, const saccade_image *image)
{
    return sense_and_finish(viewer, lane, image, viewer->eye.network->config.region_size,
                            viewer->region_pixels);
}

saccade_status viewer_sense_one(viewer *viewer, engine *lane, const saccade_image *image,
                                bool may_be_overview)
{
    const eye *eye = &viewer->eye;
    const int32_t side = eye->network->config.overview_size;
    if (may_be_overview && saccade_image_width(image) == side &&
        saccade_image_height(image) == side)
        return sense_and_finish(viewer, lane, image, side, eye->overviews);
    TRY(sense_and_finish(viewer, lane, image, eye->network->config.image_size, eye->pictures));
    eye_average(eye);
    return SACCADE_OK;
}

static void count_macs(const viewer *viewer, int64_t macs, saccade_result *result, size_t first)
{
    for (int32_t i = 0; i < viewer->eye.gazes.count; i++)
        result->macs[first + viewer->eye.active[i]] += macs;
}

void viewer_begin(viewer *viewer, const viewing_rules *rules, saccade_result *result, size_t first)
{
    eye *eye = &viewer->eye;
    /* Each picture draws its own numbers, the same in any batch. */
    if (rules->policy != POLICY_LEARNED)
        eye->engine->backend->seed_generators(eye->engine->stream, eye->gazes.count,
                                              overview_bytes(&eye->network->config), eye->overviews,
                                              rules->seed, eye->gazes.generators);
    for (int32_t i = 0; i < eye->gazes.count; i++) {
        result->macs[first + i] = glance_macs(&eye->network->low);
        result->fixation_counts[first + i] = 0;
    }
    eye->engine->backend->clear(eye->engine->stream, viewer->map_sums,
                                position_count(&eye->network->config) * sizeof(float));
    see_overview(eye, &viewer->overview);
}

void viewer_fixate(viewer *viewer, const uint8_t *regions, saccade_result *result, size_t first)
{
    eye *eye = &viewer->eye;
    see_region(eye, &viewer->region, regions);
    count_macs(viewer, glance_macs(&eye->network->high), result, first);
    for (int32_t i = 0; i < eye->gazes.count; i++)
        result->fixation_counts[first + eye->active[i]]++;
}

static const float *head_probabilities(viewer *viewer, int32_t head)
{
    const eye *eye = &viewer->eye;
    eye->engine->backend->softmax(eye->engine->stream, eye->gazes.count,
                                  eye->network->heads[head].output.outputs,
                                  run_head(eye, &viewer->readout, head), viewer->probabilities);
    return viewer->probabilities;
}

static void keep(const eye *eye, const float *rows, int32_t width, int32_t stride, float *answers)
{
    eye->engine->backend->place_rows(eye->engine->stream, eye->gazes.count, width, eye->listed,
                                     rows, stride, answers);
}

void viewer_read(viewer *viewer, bool classify, saccade_result *result, size_t first)
{
    enum { CLASSIFIER = SACCADE_HEAD_CLASSIFIER };
    eye *eye = &viewer->eye;
    const readout *readout = &viewer->readout;
    const int32_t classes = eye->network->config.class_count;
    const int32_t width = eye->network->config.block.width;
    read_work_memory(eye, &viewer->readout);
    count_macs(viewer, encoder_macs(&eye->network->hybrid, readout->encoder.batch.longest), result,
               first);
    if (!classify)
        return;
    keep(eye, head_probabilities(viewer, CLASSIFIER), classes, classes,
         viewer->answers.probabilities);
    keep(eye, readout->heads[CLASSIFIER].output, classes, classes, viewer->answers.logits);
    keep(eye, readout->pair, width, PAIR * width, viewer->answers.embeddings);
    count_macs(viewer, head_macs(eye->network, CLASSIFIER), result, first);
}

void viewer_download_answers(const viewer *viewer, int32_t count, saccade_result *result,
                             size_t first)
{
    const saccade_backend *backend = viewer->eye.engine->backend;
    saccade_stream *stream = viewer->eye.engine->stream;
    const size_t classes = result->shape.class_count, width = result->shape.embedding_size;
    backend->download(stream, result->logits + first * classes, viewer->answers.logits,
                      count * classes * sizeof(float));
    backend->download(stream, result->probabilities + first * classes,
                      viewer->answers.probabilities, count * classes * sizeof(float));
    backend->download(stream, result->embeddings + first * width, viewer->answers.embeddings,
                      count * width * sizeof(float));
}

void viewer_download_head(viewer *viewer, int32_t head, float *values)
{
    const eye *eye = &viewer->eye;
    const float *output = head == SACCADE_HEAD_RECONSTRUCTOR ? run_head(eye, &viewer->readout, head)
                                                             : head_probabilities(viewer, head);
    eye->engine->backend->download(eye->engine->stream, values, output,
                                   sizeof(float) * eye->gazes.count *
                                       eye->network->heads[head].output.outputs);
}

void viewer_choose(viewer *viewer, policy policy, saccade_result *result, size_t first)
{
    static const int32_t choices[] = {[POLICY_LEARNED] = SACCADE_CHOOSE_BEST,
                                      [POLICY_SAMPLED] = SACCADE_CHOOSE_SAMPLED,
                                      [POLICY_RANDOM] = SACCADE_CHOOSE_UNVISITED};
    const eye *eye = &viewer->eye;
    if (policy != POLICY_RANDOM) {
        eye->engine->backend->sum_rows(
            eye->engine->stream, eye->gazes.count, position_count(&eye->network->config),
            head_probabilities(viewer, SACCADE_HEAD_GENERATOR), viewer->map_sums);
        count_macs(viewer, head_macs(eye->network, SACCADE_HEAD_GENERATOR), result, first);
    }
    eye->engine->backend->choose_fixations(eye->engine->stream, &eye->gazes, choices[policy],
                                           viewer->probabilities);
}

saccade_status viewer_finish_choices(viewer *viewer, engine *lane, saccade_status status,
                                     size_t first)
{
    if (status == SACCADE_OK)
        lane->backend->download(lane->stream, &viewer->map_sum, viewer->map_sums, sizeof(float));
    TRY(viewer_finish(viewer, lane, status, first));
    return check_output(&viewer->map_sum, 1);
}

void record_fixation(const tdfn_config *config, corner corner, saccade_result *result, size_t image,
                     int32_t index)
{
    int32_t *fixation = result->fixations + 2 * (image * result->shape.most_fixations + index);
    fixation[0] = corner.x + config->region_size / 2;
    fixation[1] = corner.y + config->region_size / 2;
}

static saccade_status run_episodes(viewer *viewer, engine *lane, const viewing_rules *rules,
                                   saccade_result *result, size_t first)
{
    eye *eye = &viewer->eye;
    viewer_begin(viewer, rules, result, first);
    while (eye->gazes.made < rules->most_fixations) {
        if (rules->stops_when_sure || rules->policy != POLICY_RANDOM)
            viewer_read(viewer, rules->stops_when_sure, result, first);
        if (rules->stops_when_sure) {
            lane->backend->reaches_threshold(
                lane->stream, eye->gazes.count, eye->network->config.class_count,
                viewer->probabilities, rules->threshold, viewer->answers.sure);
            lane->backend->download(lane->stream, viewer->staging.data, viewer->answers.sure,
                                    eye->gazes.count * sizeof(int32_t));
        }
        viewer_choose(viewer, rules->policy, result, first);
        if (rules->stops_when_sure) {
            TRY(engine_finish(lane));
            eye_drop(eye, viewer->staging.data);
        }
        if (eye->gazes.count == 0)
            return SACCADE_OK;
        viewer_fixate(viewer, NULL, result, first);
    }
    viewer_read(viewer, true, result, first);
    return SACCADE_OK;
}

saccade_status viewer_classify(viewer *viewer, engine *lane, saccade_image *const *images,
                               int32_t count, const viewing_rules *rules, saccade_result *result,
                               size_t first)
{
    eye *eye = &viewer->eye;
    const tdfn_config *config = &eye->network->config;
    const size_t room = rules->most_fixations;
    TRY(reserve(viewer, eye->network, count));
    saccade_status status =
        viewer_sense(viewer, lane, images, count, config->image_size, eye->pictures);
    if (status == SACCADE_OK) {
        eye_begin(eye, lane, count, rules->most_fixations);
        result_keep_inputs(result, lane, first, count, eye->pictures);
        eye_average(eye);
        status = run_episodes(viewer, lane, rules, result, first);
    }
    if (status == SACCADE_OK) {
        viewer_download_answers(viewer, count, result, first);
        lane->backend->download(lane->stream, viewer->staging.data, eye->gazes.corners,
                                count * room * sizeof(corner));
    }
    TRY(viewer_finish_choices(viewer, lane, status, first));
    const corner *corners = viewer->staging.data;
    for (int32_t i = 0; i < count; i++)
        for (int32_t made = 0; made < result->fixation_counts[first + i]; made++)
            record_fixation(config, corners[i * room + made], result, first + i, made);
    return SACCADE_OK;
}
