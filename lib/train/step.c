/* Backward passes, updates and validation. */
#include "core/error.h"
#include "core/floats.h"
#include "core/result.h"
#include "train/trainer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

double seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double scheduled_rate(const saccade_trainer *trainer, int64_t step)
{
    const stage stage = trainer->learner->stage_at(trainer, step);
    return option_float(trainer->settings, OPTION_LEARNING_RATE) *
           schedule_factor(step - stage.first_step, stage.end_step - stage.first_step,
                           option_float(trainer->settings, OPTION_WARMUP));
}

saccade_status check_unspoilt(const saccade_trainer *trainer)
{
    if (trainer->is_spoilt)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "an update failed midway; destroy this trainer, and resume the run in %s",
                    trainer->folder);
    return SACCADE_OK;
}

saccade_status check_can_learn(const saccade_trainer *trainer)
{
    if (trainer->is_reporting)
        return FAIL(SACCADE_ERROR_ARGUMENT, "a trainer cannot train from its own callback");
    return check_unspoilt(trainer);
}

static saccade_status check_steps_left(const saccade_trainer *trainer)
{
    TRY(check_can_learn(trainer));
    if (trainer->state.step < trainer->steps)
        return SACCADE_OK;
    return FAIL(SACCADE_ERROR_ARGUMENT, "the run has made all its %" PRId64 " steps",
                trainer->steps);
}

/* A failure discards the earlier passes too, with which its part of a gradient is mixed. */
static saccade_status learn(saccade_trainer *trainer, const batch *batch)
{
    const optimizer *optimizer = &trainer->optimizer;
    engine *engine = &trainer->engine;
    pending_update *pending = &trainer->pending;
    if (optimizer->shard_count == 0 && pending->passes == 0)
        engine->backend->clear(engine->stream, optimizer->gradients,
                               trainer->parameters->trained_size * sizeof(float));
    const saccade_status status = trainer->learner->learn(trainer, batch, &pending->tally);
    if (optimizer->shard_count > 0)
        (pending->passes ? optimizer_accumulate : optimizer_collect)(optimizer, engine);
    pending->passes++;
    if (status != SACCADE_OK) {
        engine_abandon(engine);
        *pending = (pending_update){0};
    }
    return status;
}

static batch batch_at(saccade_trainer *trainer, int64_t step)
{
    const int64_t first = step % trainer->steps_per_epoch * trainer->update_size;
    const int64_t left = (int64_t)trainer->samples.training_count - first;
    const int64_t count = left < trainer->update_size ? left : trainer->update_size;
    return (batch){.samples = &trainer->samples,
                   .indices = trainer->samples.order + first,
                   .count = count,
                   .place = (uint64_t)step * trainer->update_size,
                   .scale = 1 / (float)count,
                   .rank = trainer->team.settings.rank,
                   .ranks = trainer->team.settings.ranks};
}

saccade_status learn_next_batch(saccade_trainer *trainer)
{
    const int64_t step = trainer->state.step, epoch = step / trainer->steps_per_epoch;
    const uint64_t seed = (uint64_t)option_int(trainer->settings, OPTION_SEED);
    if (trainer->shuffled_epoch != epoch)
        samples_shuffle(&trainer->samples, random_for(seed, FOR_SHUFFLING, epoch));
    trainer->shuffled_epoch = epoch;
    batch now = batch_at(trainer, step);
    const batch next = batch_at(trainer, step + 1);
    if ((step + 1) % trainer->steps_per_epoch != 0 && step + 1 < trainer->steps)
        now.next = &next;
    TRY(learn(trainer, &now));
    trainer->pending.scheduled = now.count;
    return SACCADE_OK;
}

static saccade_status learn_from_host(saccade_trainer *trainer, samples *given,
                                      const int32_t *classes)
{
    const team_settings *team = &trainer->team.settings;
    given->classes = calloc(given->count, sizeof *given->classes);
    given->order = calloc(given->count, sizeof *given->order);
    if (!given->classes || !given->order)
        return FAIL_MEMORY();
    for (size_t i = 0; i < given->count; i++) {
        if (classes[i] < 0 || classes[i] >= trainer->class_count)
            return FAIL(SACCADE_ERROR_ARGUMENT, "image %zu: its class, %d, is not from 0 to %d", i,
                        classes[i], trainer->class_count - 1);
        given->classes[i] = classes[i];
        given->order[i] = (uint32_t)i;
    }
    /* Such a batch may have any size, so it takes a place far from all others. */
    random_source place = random_for(trainer->state.step, team->rank, trainer->pending.passes);
    const batch batch = {.samples = given,
                         .indices = given->order,
                         .count = (int64_t)given->count,
                         .place = random_next(&place),
                         .scale = 1 / ((float)given->count * (float)team->ranks),
                         .ranks = 1};
    return learn(trainer, &batch);
}

saccade_status saccade_trainer_backward(saccade_trainer *trainer, saccade_image *const *images,
                                        const int32_t *classes, size_t count, double *loss)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(trainer);
    TRY(check_steps_left(trainer));
    const tally before = trainer->pending.tally;
    if (trainer->pending.passes == 0)
        trainer->clock = seconds_now();
    if (images) {
        REQUIRE(classes);
        if (count < 1)
            return FAIL(SACCADE_ERROR_ARGUMENT, "a batch cannot hold 0 images");
        TRY(check_batch(trainer->engine.context, images, count));
        samples given = {.count = count, .images = images};
        const saccade_status status = learn_from_host(trainer, &given, classes);
        samples_release(&given);
        TRY(status);
    } else if (classes || count > 0) {
        return FAIL(SACCADE_ERROR_ARGUMENT, "%s: images is NULL", __func__);
    } else if (trainer->pending.scheduled > 0) {
        return FAIL(SACCADE_ERROR_ARGUMENT, "the data set's batch is already in the gradient");
    } else {
        TRY(learn_next_batch(trainer));
    }
    const tally *after = &trainer->pending.tally;
    if (loss)
        *loss = after->samples > before.samples
                    ? (after->loss - before.loss) / (after->samples - before.samples)
                    : NAN;
    return SACCADE_OK;
}

/* A few bad photos must not end a run, but a disk that has gone must, before the weights change. */
static saccade_status check_readable(saccade_trainer *trainer, double scheduled, double read)
{
    samples *samples = &trainer->samples;
    if (read >= scheduled)
        return SACCADE_OK;
    if (2 * read < scheduled)
        TRY(team_agree(&trainer->team, &trainer->engine,
                       samples_probe(samples, samples->split, samples->count), NULL, 0));
    return samples_check_readable(samples, (size_t)(trainer->missed + scheduled - read),
                                  samples->training_count);
}

static saccade_status change_weights(saccade_trainer *trainer, double learning_rate)
{
    const saccade_options *settings = trainer->settings;
    const stage stage = trainer->learner->stage_at(trainer, trainer->state.step);
    const update update = {
        .first_entry = stage.first_entry,
        .end_entry = stage.end_entry,
        .step = trainer->state.step - stage.first_step + 1,
        .learning_rate = (float)learning_rate,
        .head_entries = stage.head_entries,
        .head_boost = (float)option_float(settings, OPTION_HEAD_BOOST),
        .weight_decay = (float)option_float(settings, OPTION_WEIGHT_DECAY),
        .clip = (float)option_float(settings, OPTION_CLIP),
        .muon = strcmp(option_string(settings, OPTION_OPTIMIZER), "muon") == 0,
    };
    return optimizer_update(&trainer->optimizer, &trainer->engine, &update);
}

saccade_status make_update(saccade_trainer *trainer, saccade_status learned, double learning_rate)
{
    run_state *state = &trainer->state;
    const team *team = &trainer->team;
    engine *engine = &trainer->engine;
    const pending_update pending = trainer->pending;
    trainer->pending = (pending_update){0};
    enum { LOSS, SAMPLES };
    double sums[] = {[LOSS] = pending.tally.loss, [SAMPLES] = pending.tally.samples};
    TRY(team_agree(team, engine, learned, sums, 2));
    if (!isfinite(sums[LOSS]))
        return FAIL(SACCADE_ERROR_NUMERIC, "the loss is NaN or infinite");
    TRY(record_epoch(trainer)); /* in case that failed after the last update */
    if (pending.scheduled > 0)
        TRY(check_readable(trainer, (double)pending.scheduled, sums[SAMPLES]));
    TRY(team_sum(team, engine, trainer->optimizer.gradients, trainer->parameters->trained_size));
    const saccade_status changed =
        team_agree(team, engine, change_weights(trainer, learning_rate), NULL, 0);
    /* A gradient that is not finite is refused before anything changes. */
    trainer->is_spoilt = changed != SACCADE_OK && changed != SACCADE_ERROR_NUMERIC;
    TRY(changed);

    const bool begins_epoch = state->step % trainer->steps_per_epoch == 0;
    state->loss_sum = (begins_epoch ? 0 : state->loss_sum) + sums[LOSS];
    state->loss_samples = (begins_epoch ? 0 : state->loss_samples) + sums[SAMPLES];
    state->step++;
    trainer->missed += fmax((double)pending.scheduled - sums[SAMPLES], 0);
    if (state->step % trainer->steps_per_epoch == 0)
        trainer->missed = 0;
    trainer->learning_rate = learning_rate;
    const double now = seconds_now();
    state->seconds += now - trainer->clock;
    trainer->clock = now;
    return record_epoch(trainer);
}

/* Each rank changes its own weights, so with another rate it would quietly drift from the rest. */
static saccade_status agree_on_rate(saccade_trainer *trainer, double learning_rate)
{
    uint64_t bits;
    bool same;
    memcpy(&bits, &learning_rate, sizeof bits);
    TRY(team_compare(&trainer->team, &trainer->engine, bits, &same));
    if (!isfinite(learning_rate))
        return FAIL(SACCADE_ERROR_ARGUMENT, "the learning rate is NaN or infinite");
    const double most = saccade_option_at(OPTION_LEARNING_RATE)->maximum;
    if (learning_rate > most)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the learning rate must be at most %g, not %g", most,
                    learning_rate);
    return same ? SACCADE_OK
                : FAIL(SACCADE_ERROR_ARGUMENT,
                       "the ranks differ in their learning rate; here it is %g", learning_rate);
}

saccade_status saccade_trainer_update(saccade_trainer *trainer, double learning_rate)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(trainer);
    TRY(check_steps_left(trainer));
    TRY(agree_on_rate(trainer, learning_rate));
    saccade_status status = SACCADE_OK;
    if (trainer->pending.passes == 0)
        status = FAIL(SACCADE_ERROR_ARGUMENT, "an update needs a backward pass before it");
    return make_update(trainer, status,
                       learning_rate < 0 ? scheduled_rate(trainer, trainer->state.step)
                                         : learning_rate);
}

saccade_status saccade_trainer_gradient(saccade_trainer *trainer, float **values, int64_t *count,
                                        int32_t *device)
{
    REQUIRE(trainer);
    REQUIRE(values);
    REQUIRE(count);
    TRY(check_unspoilt(trainer));
    if (trainer->pending.passes == 0)
        return FAIL(SACCADE_ERROR_ARGUMENT, "there is no gradient before a backward pass");
    *values = trainer->optimizer.gradients;
    *count = trainer->parameters->trained_size;
    if (device)
        *device = trainer->engine.context->traits.memory;
    return engine_finish(&trainer->engine);
}

saccade_status measure_accuracy(saccade_trainer *trainer, const uint32_t *indices, size_t count,
                                double *accuracy)
{
    const batch batch = {.samples = &trainer->samples,
                         .indices = indices,
                         .count = (int64_t)count,
                         .rank = trainer->team.settings.rank,
                         .ranks = trainer->team.settings.ranks};
    tally tally = {0};
    const saccade_status status = trainer->learner->judge(trainer, &batch, &tally);
    if (status != SACCADE_OK)
        engine_abandon(&trainer->engine);
    double sums[] = {tally.right, tally.samples};
    TRY(team_agree(&trainer->team, &trainer->engine, status, sums, 2));
    *accuracy = sums[1] > 0 ? sums[0] / sums[1] : NAN;
    return SACCADE_OK;
}

static json_t *number_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

saccade_status record_epoch(saccade_trainer *trainer)
{
    const samples *samples = &trainer->samples;
    const run_state *state = &trainer->state;
    const int64_t epoch = state->step == trainer->steps
                              ? divide_up(state->step, trainer->steps_per_epoch)
                              : state->step / trainer->steps_per_epoch;
    if (epoch == (int64_t)json_array_size(state->history))
        return SACCADE_OK;
    double accuracy;
    TRY(measure_accuracy(trainer, samples->split + samples->training_count, samples->held_out_count,
                         &accuracy));
    json_t *line =
        json_pack("{s:I, s:I, s:s, s:o, s:o, s:f, s:f}", "epoch", (json_int_t)epoch, "step",
                  (json_int_t)state->step, "phase", saccade_trainer_phase(trainer), "loss",
                  number_or_null(saccade_trainer_metric(trainer, SACCADE_METRIC_LOSS)), "accuracy",
                  number_or_null(accuracy), "learning_rate", trainer->learning_rate, "seconds",
                  state->seconds);
    const saccade_status status =
        json_array_append_new(state->history, line) == 0 ? SACCADE_OK : FAIL_MEMORY();
    return team_agree(&trainer->team, &trainer->engine, status, NULL, 0);
}
