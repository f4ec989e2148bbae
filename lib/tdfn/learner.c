/* How the trainer teaches a TDFN. */
#include "core/error.h"
#include "core/options.h"
#include "io/checkpoint/flat_file.h"
#include "tdfn/model.h"
#include "tdfn/pictures.h"
#include "tdfn/recipe.h"
#include "train/trainer.h"

#include <stdlib.h>
#include <string.h>

typedef struct classroom {
    saccade_tdfn *model;
    pupil *pupils[]; /* one for each worker */
} classroom;

static tdfn_network *network_of(const saccade_trainer *trainer)
{
    const classroom *room = trainer->model;
    return &room->model->network;
}

/* The most pictures in a tile. */
static int32_t tile_size(const saccade_trainer *trainer, int64_t pictures)
{
    const int64_t most = trainer->engine.context->traits.tile_images;
    const int64_t wanted = pictures > FEW_PICTURES ? pictures : FEW_PICTURES;
    return (int32_t)(wanted < most ? wanted : most);
}

static int32_t pupil_capacity(const saccade_trainer *trainer)
{
    return tile_size(trainer, trainer->update_size);
}

/* Gives the network its config. Only a start model also gives it weights. */
static saccade_status choose_model(saccade_trainer *trainer, const saccade_options *options,
                                   const json_fields *saved_config)
{
    tdfn_network *network = network_of(trainer);
    tdfn_config *config = &network->config;
    const char *start = option_string(options, OPTION_START);
    if (saved_config) {
        TRY(tdfn_config_from_json(saved_config, config));
        return check_unchanged(options, config->options, SACCADE_SCOPE_TDFN, trainer->folder);
    }
    if (*start) {
        TRY(network_load(network, &trainer->engine, start, options));
        return check_unchanged(options, config->options, SACCADE_SCOPE_TDFN, start);
    }
    if (strcmp(option_string(options, OPTION_RECIPE), "policy") == 0)
        return FAIL(
            SACCADE_ERROR_ARGUMENT,
            "the policy recipe trains only the generator, so it needs a model to start from");
    TRY(tdfn_config_from_options(options, config));
    if (!option_is_set(options, OPTION_CHANNELS)) {
        TRY(find_channels(&trainer->samples, &config->channels));
        TRY(saccade_options_set_int(config->options, "channels", config->channels));
    }
    TRY(find_labels(trainer->samples.dataset, &config->labels, &config->class_count));
    return saccade_options_set_int(config->options, "classes", config->class_count);
}

static saccade_status describe(saccade_trainer *trainer, const saccade_options *options,
                               const json_fields *saved_config)
{
    saccade_context *context = trainer->engine.context;
    classroom *room = trainer->model = calloc(1, sizeof *room + context->threads * sizeof(pupil *));
    if (!room)
        return FAIL_MEMORY();
    TRY(model_create(context, &room->model));
    TRY(choose_model(trainer, options, saved_config));
    tdfn_network *network = network_of(trainer);
    trainer->parameters = &network->parameters;
    trainer->host_size = trainer->samples.count * picture_size(&network->config);
    trainer->labels = network->config.labels;
    trainer->class_count = network->config.class_count;
    trainer->shard_count =
        tiles_go_in_turn(context)
            ? 1
            : shards_for(divide_up(trainer->update_size, pupil_capacity(trainer)));
    TRY(check_limit(options, OPTION_MAX_INPUT_SIDE, trainer->folder, network->config.image_size,
                    "pixels on a side"));
    if (!network->parameters.values)
        TRY(network_list_parameters(network));
    /* A saved config's sizes are not trusted with memory until the tensors bear them out. */
    return saved_config
               ? tensor_store_check_some(trainer->saved_tensors, &network->parameters.table)
               : SACCADE_OK;
}

static size_t workspace_size(saccade_trainer *trainer)
{
    const int32_t longest = (int32_t)option_int(trainer->settings, OPTION_TRAIN_FIXATIONS);
    const int32_t threads = trainer->engine.context->threads;
    return pupil_workspace_size(network_of(trainer), pupil_capacity(trainer), longest) *
           (threads < trainer->shard_count ? threads : trainer->shard_count);
}

static saccade_status load(saccade_trainer *trainer, const saccade_options *options, bool resumes)
{
    classroom *room = trainer->model;
    tdfn_network *network = network_of(trainer);
    engine *engine = &trainer->engine;
    double mean, deviation;
    TRY(hold_pictures(&trainer->samples, &network->config, engine, options));
    summarize_pictures(&trainer->samples, &mean, &deviation);
    for (int32_t i = 0; i < (tiles_go_in_turn(engine->context) ? 1 : engine->context->threads); i++)
        TRY(pupil_create(engine->context, network, pupil_capacity(trainer), &room->pupils[i]));
    if (network->parameters.values)
        return SACCADE_OK;
    TRY(flat_allocate(&network->parameters, engine));
    if (resumes)
        return SACCADE_OK;
    network->config.pixel_mean = mean;
    network->config.pixel_deviation = deviation;
    return network_initialize(network, engine, (uint64_t)option_int(options, OPTION_SEED));
}

static void destroy(saccade_trainer *trainer)
{
    classroom *room = trainer->model;
    if (!room)
        return;
    for (int32_t i = 0; i < trainer->engine.context->threads; i++)
        pupil_destroy(room->pupils[i]);
    saccade_tdfn_destroy(room->model);
    free(room);
}

static phase phase_at(const saccade_trainer *trainer, int64_t step)
{
    return recipe_phase(trainer->settings, network_of(trainer), step, trainer->steps);
}

static stage stage_at(const saccade_trainer *trainer, int64_t step)
{
    const phase phase = phase_at(trainer, step);
    return (stage){recipe_phase_name(&phase, step),
                   phase.first_step,
                   phase.end_step,
                   phase.first_entry,
                   phase.end_entry,
                   0};
}

typedef struct step_job {
    saccade_trainer *trainer;
    const batch *batch;
    phase phase;
    int64_t tile_size, tiles;
    tally tallies[MOST_SHARDS];
} step_job;

typedef struct tile_job {
    const batch *batch;
    pupil *pupil;
    int64_t first;
    uint64_t seed;
    float blanking, strength;
} tile_job;

static saccade_status prepare_picture(void *user, int32_t picture, int32_t worker)
{
    (void)worker;
    const tile_job *job = user;
    const batch *batch = job->batch;
    const pupil *pupil = job->pupil;
    const uint32_t sample = batch->indices[job->first + picture];
    random_source random = random_for(job->seed, FOR_SAMPLES, batch->place + job->first + picture);
    pupil->host.blanks[picture] = random_unit(&random) < job->blanking;
    augment_sample(batch->samples, sample, job->strength, &random,
                   pupil->host.pictures +
                       (size_t)picture * picture_size(&pupil->eye.network->config));
    pupil->host.generators[picture] = random;
    pupil->host.classes[picture] = batch->samples->classes[sample];
    return SACCADE_OK;
}

static saccade_status learn_tile(step_job *job, int64_t tile, pupil *pupil, engine *lane,
                                 int32_t shard)
{
    const saccade_trainer *trainer = job->trainer;
    const batch *batch = job->batch;
    const uint64_t seed = (uint64_t)option_int(trainer->settings, OPTION_SEED);
    /* The two halves of an update get the same lessons, so that two workers finish together. */
    random_source random =
        random_for(seed, FOR_LESSONS, batch->place + tile % divide_up(job->tiles, 2));
    float blanking;
    lesson lesson =
        recipe_lesson(trainer->settings, &job->phase, trainer->state.step, &random, &blanking);
    lesson.scale = batch->scale;

    const float strength = (float)option_float(trainer->settings, OPTION_AUGMENT);
    const int64_t first = tile * job->tile_size, left = batch->count - first;
    const int32_t count = (int32_t)(left < job->tile_size ? left : job->tile_size);
    TRY(for_each_picture(lane, count, prepare_picture,
                         &(tile_job){batch, pupil, first, seed, blanking, strength}));
    pupil->eye.random = random_for(seed, FOR_DROPOUT, batch->place + tile);
    double loss;
    TRY(pupil_learn(pupil, lane, &lesson, count, optimizer_shard(&trainer->optimizer, shard),
                    &loss));
    job->tallies[shard].loss += loss;
    job->tallies[shard].samples += count;
    return SACCADE_OK;
}

static saccade_status learn_shard(void *user, int32_t shard, int32_t worker, engine *lane)
{
    step_job *job = user;
    const classroom *room = job->trainer->model;
    const share own = share_of(job->batch, job->tiles);
    const int64_t tiles = own.end - own.first, shards = job->trainer->shard_count;
    for (int64_t tile = tiles * shard / shards; tile < tiles * (shard + 1) / shards; tile++)
        TRY(learn_tile(job, own.first + tile, room->pupils[worker], lane, shard));
    return SACCADE_OK;
}

static saccade_status learn(saccade_trainer *trainer, const batch *batch, tally *tally)
{
    if (!batch->samples->pixels) /* a host's own */
        TRY(hold_pictures(batch->samples, &network_of(trainer)->config, &trainer->engine, NULL));
    /* A large tile is cut down until every rank has one. */
    const int64_t each = divide_up(batch->count, batch->ranks);
    step_job job = {
        .trainer = trainer,
        .batch = batch,
        .phase = phase_at(trainer, trainer->state.step),
        .tile_size = tile_size(trainer, each < trainer->update_size ? each : trainer->update_size)};
    job.tiles = divide_up(batch->count, job.tile_size);
    TRY(tiles_go_in_turn(trainer->engine.context)
            ? learn_shard(&job, 0, 0, &trainer->engine)
            : engine_parallel(&trainer->engine, trainer->shard_count, learn_shard, &job));
    for (int32_t shard = 0; shard < trainer->shard_count; shard++) {
        tally->loss += job.tallies[shard].loss;
        tally->samples += job.tallies[shard].samples;
    }
    return SACCADE_OK;
}

static saccade_status count_right(saccade_trainer *trainer, const uint32_t *indices, size_t count,
                                  const saccade_options *options, saccade_result *result,
                                  double *right)
{
    enum { ROUND = 512 };
    const classroom *room = trainer->model;
    const samples *samples = &trainer->samples;
    const int32_t format = samples->channels == 3 ? SACCADE_FORMAT_RGB : SACCADE_FORMAT_GRAY;
    saccade_status status = SACCADE_OK;
    for (size_t first = 0; status == SACCADE_OK && first < count; first += ROUND) {
        const size_t size = count - first < ROUND ? count - first : ROUND;
        saccade_image *images[ROUND] = {0};
        for (size_t i = 0; status == SACCADE_OK && i < size; i++)
            status = saccade_image_wrap(sample_pixels(samples, indices[first + i]), samples->side,
                                        samples->side, (int64_t)samples->side * samples->channels,
                                        format, &images[i]);
        if (status == SACCADE_OK)
            status = saccade_tdfn_classify(room->model, images, size, options, result);
        for (size_t i = 0; i < size; i++) {
            int32_t best = -1;
            saccade_result_top(result, i, &best, 1);
            *right += best == samples->classes[indices[first + i]];
            saccade_image_destroy(images[i]);
        }
    }
    return status;
}

static saccade_status judge(saccade_trainer *trainer, const batch *batch, tally *tally)
{
    const share own = share_of(batch, batch->count);
    saccade_options *options;
    saccade_result *result = NULL;
    TRY(saccade_options_create(&options));
    /* The paper's first phase leaves the generator untrained. */
    const bool untrained = phase_at(trainer, latest_step(trainer)).kind == LESSON_TASK;
    saccade_status status =
        saccade_options_set_string(options, "policy", untrained ? "random" : "learned");
    if (status == SACCADE_OK)
        status = saccade_options_set_int(options, "fixations", 4);
    if (status == SACCADE_OK)
        status = saccade_result_create(&result);
    if (status == SACCADE_OK)
        status = count_right(trainer, batch->indices + own.first, own.end - own.first, options,
                             result, &tally->right);
    saccade_result_destroy(result);
    saccade_options_destroy(options);
    tally->samples += (double)(own.end - own.first);
    return status;
}

static json_t *config(const saccade_trainer *trainer)
{
    return tdfn_config_to_json(&network_of(trainer)->config);
}

static saccade_status save_model(saccade_trainer *trainer, const json_t *config)
{
    const flat_parameters *flat = trainer->parameters;
    TRY(flat_write(flat, &trainer->engine, trainer->folder, "model.safetensors",
                   &(flat_section){"", flat->values}, 1, NULL));
    return write_json(trainer->folder, "config.json", config);
}

const learner tdfn_learner = {describe, workspace_size, load,   destroy,   stage_at,
                              learn,    judge,          config, save_model};
