/* One update of the weights, and validation. */
#include "core/error.h"
#include "core/options.h"
#include "train/trainer.h"

#include <math.h>
#include <string.h>

enum { MOST_SHARDS = 16 };
enum { FOR_SHUFFLING = 1, FOR_LESSONS, FOR_SAMPLES, FOR_DROPOUT };

static int64_t divide_up(int64_t count, int64_t step)
{
    return (count + step - 1) / step;
}

int32_t shards_for(int64_t update_size)
{
    const int64_t tiles = divide_up(update_size, TILE);
    return (int32_t)(tiles < MOST_SHARDS ? tiles : MOST_SHARDS);
}

static phase phase_at(const saccade_trainer *trainer, int64_t step)
{
    return recipe_phase(trainer->settings, &trainer->model->network, step, trainer->steps);
}

static double learning_rate_at(const saccade_trainer *trainer, int64_t step)
{
    const phase phase = phase_at(trainer, step);
    return option_float(trainer->settings, OPTION_LEARNING_RATE) *
           schedule_factor(step - phase.first_step, phase.end_step - phase.first_step,
                           option_float(trainer->settings, OPTION_WARMUP));
}

static int64_t latest_step(const saccade_trainer *trainer)
{
    return trainer->state.step > 0 ? trainer->state.step - 1 : 0;
}

const char *saccade_trainer_phase(const saccade_trainer *trainer)
{
    if (!trainer)
        return NULL;
    const phase phase = phase_at(trainer, latest_step(trainer));
    return recipe_phase_name(&phase, latest_step(trainer));
}

double latest_learning_rate(const saccade_trainer *trainer)
{
    return learning_rate_at(trainer, latest_step(trainer));
}

typedef struct step_job {
    saccade_trainer *trainer;
    phase phase;
    uint64_t seed;
    const uint32_t *samples;
    int64_t count, tiles;
    double losses[MOST_SHARDS];
} step_job;

static saccade_status learn_tile(step_job *job, int64_t tile, pupil *pupil, engine *lane,
                                 int32_t shard)
{
    const saccade_trainer *trainer = job->trainer;
    const uint64_t place = trainer->state.step * trainer->update_size;
    /* The two halves of an update get the same lessons, so that two workers finish together. */
    random_source random =
        random_for(job->seed, FOR_LESSONS, place + tile % divide_up(job->tiles, 2));
    float blanking;
    lesson lesson =
        recipe_lesson(trainer->settings, &job->phase, trainer->state.step, &random, &blanking);
    lesson.scale = 1 / (float)job->count;

    const float strength = (float)option_float(trainer->settings, OPTION_AUGMENT);
    int32_t classes[TILE], count = 0;
    for (int64_t i = tile * TILE; count < TILE && i < job->count; i++, count++) {
        gaze *gaze = &pupil->eye.gazes[count];
        gaze->random = random_for(job->seed, FOR_SAMPLES, place + i);
        gaze->blank_overview = random_unit(&gaze->random) < blanking;
        augment_sample(&trainer->samples, job->samples[i], strength, &gaze->random, gaze->picture);
        average_overview(&trainer->model->network.config, gaze);
        classes[count] = trainer->samples.classes[job->samples[i]];
    }
    pupil->eye.random = random_for(job->seed, FOR_DROPOUT, place + tile);
    double loss;
    TRY(pupil_learn(pupil, lane, &lesson, classes, count,
                    optimizer_shard(&trainer->optimizer, shard), &loss));
    job->losses[shard] += loss;
    return SACCADE_OK;
}

static saccade_status learn_shard(void *user, int32_t shard, int32_t worker, engine *lane)
{
    step_job *job = user;
    const int32_t shards = job->trainer->optimizer.shard_count;
    for (int64_t tile = job->tiles * shard / shards; tile < job->tiles * (shard + 1) / shards;
         tile++)
        TRY(learn_tile(job, tile, job->trainer->pupils[worker], lane, shard));
    return SACCADE_OK;
}

saccade_status train_step(saccade_trainer *trainer)
{
    run_state *state = &trainer->state;
    const saccade_options *settings = trainer->settings;
    const int64_t epoch = state->step / trainer->steps_per_epoch;
    const int64_t first = state->step % trainer->steps_per_epoch * trainer->update_size;
    const int64_t left = (int64_t)trainer->samples.training_count - first;
    step_job job = {.trainer = trainer,
                    .phase = phase_at(trainer, state->step),
                    .seed = (uint64_t)option_int(settings, OPTION_SEED),
                    .samples = trainer->samples.order + first,
                    .count = left < trainer->update_size ? left : trainer->update_size};
    job.tiles = divide_up(job.count, TILE);
    if (trainer->shuffled_epoch != epoch)
        samples_shuffle(&trainer->samples, random_for(job.seed, FOR_SHUFFLING, epoch));
    trainer->shuffled_epoch = epoch;

    const saccade_status status =
        engine_parallel(&trainer->engine, trainer->optimizer.shard_count, learn_shard, &job);
    optimizer_collect(&trainer->optimizer,
                      &trainer->engine); /* a failure must empty the shards too */
    TRY(status);
    double loss = 0;
    for (int32_t shard = 0; shard < trainer->optimizer.shard_count; shard++)
        loss += job.losses[shard];
    if (!isfinite(loss))
        return FAIL(SACCADE_ERROR_NUMERIC, "the loss is NaN or infinite");
    const update update = {
        .first_entry = job.phase.first_entry,
        .end_entry = job.phase.end_entry,
        .step = state->step - job.phase.first_step + 1,
        .learning_rate = (float)learning_rate_at(trainer, state->step),
        .weight_decay = (float)option_float(settings, OPTION_WEIGHT_DECAY),
        .clip = (float)option_float(settings, OPTION_CLIP),
        .muon = strcmp(option_string(settings, OPTION_OPTIMIZER), "muon") == 0,
    };
    TRY(optimizer_update(&trainer->optimizer, &trainer->engine, &update));
    state->loss_sum = (first > 0 ? state->loss_sum : 0) + loss;
    state->loss_samples = (double)(first + job.count);
    state->step++;
    return SACCADE_OK;
}

static saccade_status count_right(saccade_trainer *trainer, const uint32_t *indices, size_t count,
                                  const saccade_options *options, saccade_result *result,
                                  size_t *right)
{
    enum { ROUND = 512 };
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
            status = saccade_tdfn_classify(trainer->model, images, size, options, result);
        for (size_t i = 0; i < size; i++) {
            int32_t best = -1;
            saccade_result_top(result, i, &best, 1);
            *right += best == samples->classes[indices[first + i]];
            saccade_image_destroy(images[i]);
        }
    }
    return status;
}

saccade_status measure_accuracy(saccade_trainer *trainer, const uint32_t *indices, size_t count,
                                double *accuracy)
{
    saccade_options *options;
    saccade_result *result = NULL;
    size_t right = 0;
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
        status = count_right(trainer, indices, count, options, result, &right);
    saccade_result_destroy(result);
    saccade_options_destroy(options);
    *accuracy = count ? (double)right / (double)count : NAN;
    return status;
}
