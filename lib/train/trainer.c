#include "train/trainer.h"

#include "core/error.h"
#include "core/options.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Gives the network its config. Only a start model also gives it weights. */
static saccade_status choose_model(saccade_trainer *trainer, const saccade_dataset *dataset,
                                   const saccade_options *options, const saved_run *saved)
{
    tdfn_network *network = &trainer->model->network;
    tdfn_config *config = &network->config;
    const char *start = option_string(options, OPTION_START);
    if (saved->store.path) {
        TRY(resume_settings(trainer, saved, options));
        return check_unchanged(options, config->options, SACCADE_SCOPE_TDFN, trainer->folder);
    }
    TRY(options_copy(trainer->settings, options, SACCADE_SCOPE_TRAIN));
    /* These two describe this call, not the run. */
    TRY(saccade_options_set_string(trainer->settings, "start", ""));
    TRY(saccade_options_set_int(trainer->settings, "resume", 0));
    if (*start) {
        TRY(network_load(network, &trainer->engine, start));
        return check_unchanged(options, config->options, SACCADE_SCOPE_TDFN, start);
    }
    if (strcmp(option_string(options, OPTION_RECIPE), "policy") == 0)
        return FAIL(
            SACCADE_ERROR_ARGUMENT,
            "the policy recipe trains only the generator, so it needs a model to start from");
    TRY(tdfn_config_from_options(options, config));
    if (!option_is_set(options, OPTION_CHANNELS)) {
        TRY(find_channels(dataset, &config->channels));
        TRY(saccade_options_set_int(config->options, "channels", config->channels));
    }
    TRY(find_labels(dataset, &config->labels, &config->class_count));
    return saccade_options_set_int(config->options, "classes", config->class_count);
}

static saccade_status prepare_training(saccade_trainer *trainer)
{
    const saccade_options *settings = trainer->settings;
    const int64_t count = (int64_t)trainer->samples.training_count;
    trainer->update_size =
        option_int(settings, OPTION_BATCH_SIZE) * option_int(settings, OPTION_ACCUMULATE);
    trainer->steps_per_epoch = (count + trainer->update_size - 1) / trainer->update_size;
    trainer->steps = trainer->steps_per_epoch * option_int(settings, OPTION_EPOCHS);
    trainer->shuffled_epoch = -1;
    saccade_context *context = trainer->engine.context;
    trainer->state.history = json_array();
    trainer->pupils = calloc(context->threads, sizeof(pupil *));
    if (!trainer->state.history || !trainer->pupils)
        return FAIL_MEMORY();
    for (int32_t i = 0; i < context->threads; i++)
        TRY(pupil_create(context, &trainer->model->network, &trainer->pupils[i]));
    return optimizer_create(&trainer->optimizer, &trainer->engine,
                            &trainer->model->network.parameters, shards_for(trainer->update_size));
}

static saccade_status set_up(saccade_trainer *trainer, saccade_context *context,
                             const saccade_dataset *dataset, const saccade_options *options,
                             saved_run *saved)
{
    TRY(engine_open(&trainer->engine, context));
    TRY(saccade_options_create(&trainer->settings));
    TRY(model_create(context, &trainer->model));
    TRY(claim_folder(trainer, option_int(options, OPTION_RESUME), saved));
    TRY(choose_model(trainer, dataset, options, saved));

    tdfn_network *network = &trainer->model->network;
    tdfn_config *config = &network->config;
    trainer->samples = (samples){.side = config->image_size, .channels = config->channels};
    TRY(samples_load(&trainer->samples, &trainer->engine, dataset, config->labels,
                     config->class_count, trainer->settings, options));
    const bool has_weights = network->parameters.values != NULL;
    if (!has_weights) {
        TRY(network_list_parameters(network));
        TRY(flat_allocate(&network->parameters, &trainer->engine));
    }
    TRY(prepare_training(trainer));
    if (saved->store.path)
        return resume_state(trainer, saved);
    if (has_weights)
        return SACCADE_OK;
    config->pixel_mean = trainer->samples.mean;
    config->pixel_deviation = trainer->samples.deviation;
    return network_initialize(network, &trainer->engine,
                              (uint64_t)option_int(options, OPTION_SEED));
}

saccade_status saccade_trainer_create(saccade_context *context, const saccade_dataset *dataset,
                                      const char *folder, const saccade_options *options,
                                      saccade_trainer **trainer)
{
    REQUIRE(trainer);
    *trainer = NULL;
    REQUIRE(context);
    REQUIRE(dataset);
    REQUIRE(folder);
    saccade_trainer *created = calloc(1, sizeof *created);
    if (!created)
        return FAIL_MEMORY();
    created->lock = -1;
    created->folder = strdup(folder);
    saved_run saved = {0};
    const saccade_status status =
        created->folder ? set_up(created, context, dataset, options, &saved) : FAIL_MEMORY();
    saved_run_close(&saved);
    if (status == SACCADE_OK)
        *trainer = created;
    else
        saccade_trainer_destroy(created);
    return status;
}

void saccade_trainer_destroy(saccade_trainer *trainer)
{
    if (!trainer)
        return;
    for (int32_t i = 0; trainer->pupils && i < trainer->engine.context->threads; i++)
        pupil_destroy(trainer->pupils[i]);
    free(trainer->pupils);
    json_decref(trainer->state.history);
    optimizer_release(&trainer->optimizer, &trainer->engine);
    samples_release(&trainer->samples);
    saccade_tdfn_destroy(trainer->model);
    saccade_options_destroy(trainer->settings);
    engine_close(&trainer->engine);
    release_folder(trainer);
    free(trainer->folder);
    free(trainer);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Adds a line to the history, unless the latest epoch has one or is unfinished. */
static saccade_status record_epoch(saccade_trainer *trainer)
{
    const samples *samples = &trainer->samples;
    const run_state *state = &trainer->state;
    const int64_t epoch = state->step / trainer->steps_per_epoch;
    if (epoch == (int64_t)json_array_size(state->history))
        return SACCADE_OK;
    double accuracy;
    TRY(measure_accuracy(trainer, samples->split + samples->training_count,
                         samples->count - samples->training_count, &accuracy));
    json_t *line =
        json_pack("{s:I, s:I, s:s, s:f, s:o?, s:f, s:f}", "epoch", (json_int_t)epoch, "step",
                  (json_int_t)state->step, "phase", saccade_trainer_phase(trainer), "loss",
                  state->loss_sum / state->loss_samples, "accuracy", json_real(accuracy),
                  "learning_rate", latest_learning_rate(trainer), "seconds", state->seconds);
    return json_array_append_new(state->history, line) == 0 ? SACCADE_OK : FAIL_MEMORY();
}

/* Weights can be finite and still overflow the model, and those must not replace good ones. */
static saccade_status save_if_sound(saccade_trainer *trainer)
{
    const size_t count = trainer->samples.training_count;
    double accuracy;
    TRY(measure_accuracy(trainer, trainer->samples.split, count < TILE ? count : TILE, &accuracy));
    return save_checkpoint(trainer);
}

static saccade_status run_steps(saccade_trainer *trainer, const saccade_options *options)
{
    enum { SECONDS_BETWEEN_SAVES = 60 };
    run_state *state = &trainer->state;
    const double origin = now() - state->seconds;
    TRY(record_epoch(trainer));
    /* Also before the first step, so that a full disk shows now and a crash is mended. */
    TRY(save_if_sound(trainer));
    for (double saved_at = state->seconds; state->step < trainer->steps;) {
        TRY(train_step(trainer));
        state->seconds = now() - origin;
        TRY(record_epoch(trainer));
        const bool cancelled = report_progress(options, state->step, trainer->steps) != SACCADE_OK;
        if (cancelled || state->step % trainer->steps_per_epoch == 0 ||
            state->seconds - saved_at >= SECONDS_BETWEEN_SAVES) {
            TRY(save_if_sound(trainer));
            saved_at = state->seconds;
        }
        if (cancelled)
            return FAIL(SACCADE_ERROR_CANCELLED, "cancelled; %s holds the run so far",
                        trainer->folder);
    }
    return SACCADE_OK;
}

saccade_status saccade_trainer_run(saccade_trainer *trainer, const saccade_options *options)
{
    REQUIRE(trainer);
    const saccade_status status = run_steps(trainer, options);
    if (status == SACCADE_ERROR_NUMERIC)
        error_set("training stopped after step %" PRId64 ": %s; %s keeps the last good checkpoint. "
                  "Try a lower learning_rate in a new folder",
                  trainer->state.step, saccade_error_message(), trainer->folder);
    return status;
}

double saccade_trainer_metric(const saccade_trainer *trainer, int32_t metric)
{
    if (!trainer)
        return NAN;
    const run_state *state = &trainer->state;
    const size_t epochs = json_array_size(state->history);
    const json_t *accuracy =
        json_object_get(json_array_get(state->history, epochs - 1), "accuracy");
    const double step = (double)state->step, steps = (double)trainer->steps;
    const double metrics[] = {
        [SACCADE_METRIC_STEP] = step,
        [SACCADE_METRIC_STEPS] = steps,
        [SACCADE_METRIC_EPOCH] = (double)epochs,
        [SACCADE_METRIC_EPOCHS] = option_float(trainer->settings, OPTION_EPOCHS),
        [SACCADE_METRIC_LOSS] = step > 0 ? state->loss_sum / state->loss_samples : NAN,
        [SACCADE_METRIC_ACCURACY] = json_is_number(accuracy) ? json_number_value(accuracy) : NAN,
        [SACCADE_METRIC_LEARNING_RATE] = latest_learning_rate(trainer),
        [SACCADE_METRIC_SECONDS] = state->seconds,
        [SACCADE_METRIC_SECONDS_LEFT] = step > 0 ? state->seconds * (steps - step) / step : NAN,
        [SACCADE_METRIC_TRAINING_SAMPLES] = (double)trainer->samples.training_count,
        [SACCADE_METRIC_VALIDATION_SAMPLES] =
            (double)(trainer->samples.count - trainer->samples.training_count),
    };
    return (uint32_t)metric < sizeof metrics / sizeof metrics[0] ? metrics[metric] : NAN;
}
