/* Planning, creating and asking a trainer. */
#include "train/trainer.h"

#include "core/error.h"
#include "core/floats.h"
#include "io/checkpoint/json_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* All that can be known before any large allocation. */
static saccade_status describe(saccade_trainer *trainer, const saccade_dataset *dataset,
                               const saccade_options *options, saved_run *saved)
{
    if (strcmp(trainer->engine.context->traits.precision, "f16") == 0)
        return FAIL(SACCADE_ERROR_UNSUPPORTED,
                    "training cannot use f16, in which small gradients vanish: use bf16 or f32");
    if (option_int(options, OPTION_RESUME))
        TRY(saved_run_open(saved, trainer->folder, options));
    TRY(choose_settings(trainer, options, saved));
    trainer->update_size = option_int(trainer->settings, OPTION_BATCH_SIZE) *
                           option_int(trainer->settings, OPTION_ACCUMULATE);
    TRY(samples_open(&trainer->samples, dataset));
    json_fields config;
    TRY(field_object(&saved->note, "config", &config));
    trainer->saved_tensors = &saved->store;
    const saccade_status status =
        trainer->learner->describe(trainer, options, saved->store.path ? &config : NULL);
    trainer->saved_tensors = NULL;
    TRY(status);
    TRY(check_limit(options, OPTION_MAX_PARAMETERS, trainer->folder,
                    parameters_value_count(&trainer->parameters->table), "parameters"));
    return flat_lay_out(trainer->parameters);
}

static saccade_status prepare(saccade_trainer *trainer, const saccade_dataset *dataset,
                              const saccade_options *options, saved_run *saved)
{
    samples *samples = &trainer->samples;
    TRY(describe(trainer, dataset, options, saved));
    TRY(saccade_dataset_match(dataset, (const char *const *)trainer->labels, trainer->class_count,
                              samples->classes));
    TRY(trainer->learner->load(trainer, options, saved->store.path != NULL));
    TRY(samples_split(samples, trainer->class_count, trainer->settings));
    trainer->steps_per_epoch = divide_up((int64_t)samples->training_count, trainer->update_size);
    trainer->steps = option_int(trainer->settings, OPTION_STEPS);
    if (trainer->steps == 0)
        trainer->steps = trainer->steps_per_epoch * option_int(trainer->settings, OPTION_EPOCHS);
    trainer->shuffled_epoch = -1;
    trainer->state.history = json_array();
    if (!trainer->state.history)
        return FAIL_MEMORY();
    TRY(optimizer_create(&trainer->optimizer, &trainer->engine, trainer->parameters,
                         trainer->shard_count));
    if (saved->store.path)
        TRY(resume_state(trainer, saved));
    trainer->learning_rate = scheduled_rate(trainer, latest_step(trainer));
    return engine_finish(&trainer->engine);
}

/* The first values of every tensor, which any training changes. */
static saccade_status absorb_weights(saccade_trainer *trainer, random_source *hash)
{
    enum { PROBED = 16 };
    const flat_parameters *flat = trainer->parameters;
    engine *engine = &trainer->engine;
    float *values = calloc(flat->table.count, PROBED * sizeof *values);
    if (!values)
        return FAIL_MEMORY();
    for (size_t i = 0; i < flat->table.count; i++) {
        const int64_t count = shape_value_count(&flat->table.parameters[i].shape);
        engine->backend->download(engine->stream, values + i * PROBED,
                                  flat->values + flat->offsets[i],
                                  (count < PROBED ? count : PROBED) * sizeof *values);
    }
    const saccade_status status = engine_finish(engine);
    random_absorb(hash, values, flat->table.count * PROBED * sizeof *values);
    free(values);
    return status;
}

/* Of what the ranks must have in common: data, step, settings, the model's config and weights. */
static saccade_status digest_run(saccade_trainer *trainer, uint64_t *digest)
{
    random_source hash =
        random_for(trainer->samples.fingerprint, trainer->state.step, trainer->parameters->size);
    json_t *settings = settings_to_json(trainer);
    json_object_del(settings, "teacher"); /* a path, which may differ between machines */
    json_t *run = json_pack("[oo]", settings, trainer->learner->config(trainer));
    char *text = json_to_text(run, JSON_COMPACT);
    json_decref(run);
    if (!text)
        return FAIL_MEMORY();
    random_absorb(&hash, text, strlen(text));
    free(text);
    TRY(absorb_weights(trainer, &hash));
    *digest = random_next(&hash);
    return SACCADE_OK;
}

static saccade_status set_up(saccade_trainer *trainer, const saccade_dataset *dataset,
                             const saccade_options *options, saved_run *saved)
{
    const team *team = &trainer->team;
    engine *engine = &trainer->engine;
    saccade_status status = SACCADE_OK;
    if (team->settings.rank == 0)
        status = claim_folder(trainer, option_int(options, OPTION_RESUME));
    TRY(team_agree(team, engine, status, NULL, 0));
    uint64_t digest = 0;
    status = prepare(trainer, dataset, options, saved);
    if (status == SACCADE_OK && team->settings.ranks > 1)
        status = digest_run(trainer, &digest);
    TRY(team_agree(team, engine, status, NULL, 0));
    bool same;
    TRY(team_compare(team, engine, digest, &same));
    if (!same)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "the ranks differ in their data, options or first weights; to resume, all of "
                    "them must see %s",
                    trainer->folder);
    return SACCADE_OK;
}

/* Destroy the trainer even after a failure. */
static saccade_status open_trainer(saccade_context *context, const char *folder,
                                   const saccade_options *options, saccade_trainer **trainer)
{
    *trainer = calloc(1, sizeof **trainer);
    if (!*trainer)
        return FAIL_MEMORY();
    (*trainer)->lock = -1;
    (*trainer)->folder = strdup(folder);
    if (!(*trainer)->folder)
        return FAIL_MEMORY();
    TRY(engine_open(&(*trainer)->engine, context));
    return team_open(&(*trainer)->team, &(*trainer)->engine, options);
}

saccade_status saccade_trainer_create(saccade_context *context, const saccade_dataset *dataset,
                                      const char *folder, const saccade_options *options,
                                      saccade_trainer **trainer)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(trainer);
    *trainer = NULL;
    REQUIRE(context);
    REQUIRE(dataset);
    REQUIRE(folder);
    saccade_trainer *created;
    saved_run saved = {0};
    saccade_status status = open_trainer(context, folder, options, &created);
    if (status == SACCADE_OK)
        status = set_up(created, dataset, options, &saved);
    saved_run_close(&saved);
    if (status == SACCADE_OK)
        *trainer = created;
    else
        saccade_trainer_destroy(created);
    return status;
}

saccade_status saccade_trainer_plan(saccade_context *context, const saccade_dataset *dataset,
                                    const char *folder, const saccade_options *options,
                                    size_t *backend_bytes, size_t *host_bytes)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(context);
    REQUIRE(dataset);
    REQUIRE(folder);
    REQUIRE(backend_bytes);
    REQUIRE(host_bytes);
    saccade_trainer *draft;
    saved_run saved = {0};
    saccade_status status = open_trainer(context, folder, options, &draft);
    if (status == SACCADE_OK)
        status = describe(draft, dataset, options, &saved);
    if (status == SACCADE_OK) {
        *backend_bytes = flat_backend_size(draft->parameters, context) +
                         optimizer_size(draft->parameters, draft->shard_count) +
                         draft->learner->workspace_size(draft);
        *host_bytes = draft->host_size + draft->samples.count * BYTES_PER_SAMPLE;
    }
    saved_run_close(&saved);
    saccade_trainer_destroy(draft);
    return status;
}

void saccade_trainer_destroy(saccade_trainer *trainer)
{
    if (!trainer)
        return;
    json_decref(trainer->state.history);
    optimizer_release(&trainer->optimizer, &trainer->engine);
    samples_release(&trainer->samples);
    if (trainer->learner)
        trainer->learner->destroy(trainer);
    saccade_options_destroy(trainer->settings);
    team_close(&trainer->team, &trainer->engine);
    engine_close(&trainer->engine);
    release_folder(trainer);
    free(trainer->folder);
    free(trainer);
}

double saccade_trainer_metric(const saccade_trainer *trainer, int32_t metric)
{
    USE_DEFAULT_FLOATS;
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
        [SACCADE_METRIC_EPOCHS] = (double)divide_up(trainer->steps, trainer->steps_per_epoch),
        [SACCADE_METRIC_LOSS] =
            state->loss_samples > 0 ? state->loss_sum / state->loss_samples : NAN,
        [SACCADE_METRIC_ACCURACY] = json_is_number(accuracy) ? json_number_value(accuracy) : NAN,
        [SACCADE_METRIC_LEARNING_RATE] = trainer->learning_rate,
        [SACCADE_METRIC_SECONDS] = state->seconds,
        [SACCADE_METRIC_SECONDS_LEFT] = step > 0 ? state->seconds * (steps - step) / step : NAN,
        [SACCADE_METRIC_TRAINING_SAMPLES] = (double)trainer->samples.training_count,
        [SACCADE_METRIC_VALIDATION_SAMPLES] = (double)trainer->samples.held_out_count,
        [SACCADE_METRIC_UNREADABLE] = (double)trainer->samples.unreadable_count,
        [SACCADE_METRIC_PATCHES] = trainer->learner == &smt_learner
                                       ? option_float(trainer->settings, OPTION_PATCHES)
                                       : NAN,
    };
    return (uint32_t)metric < sizeof metrics / sizeof metrics[0] ? metrics[metric] : NAN;
}

const char *saccade_trainer_phase(const saccade_trainer *trainer)
{
    USE_DEFAULT_FLOATS;
    return trainer ? trainer->learner->stage_at(trainer, latest_step(trainer)).name : NULL;
}

const char *saccade_trainer_label(const saccade_trainer *trainer, int32_t class_index)
{
    if (!trainer || class_index < 0 || class_index >= trainer->class_count)
        return NULL;
    return trainer->labels[class_index];
}

const char *saccade_trainer_unreadable(const saccade_trainer *trainer, size_t index)
{
    if (!trainer || index >= trainer->samples.unreadable_count)
        return NULL;
    return trainer->samples.faults[trainer->samples.unreadable[index]];
}

const char *saccade_trainer_parameter(const saccade_trainer *trainer, size_t index, int64_t *offset,
                                      int64_t *count)
{
    const flat_parameters *flat = trainer ? trainer->parameters : NULL;
    if (!flat || index >= flat->table.count - flat->frozen)
        return NULL;
    const parameter *entry = &flat->table.parameters[flat->frozen + index];
    if (offset)
        *offset = flat->offsets[flat->frozen + index];
    if (count)
        *count = shape_value_count(&entry->shape);
    return entry->name;
}
