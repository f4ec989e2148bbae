/* The training loop, and when it saves. */
#include "core/error.h"
#include "core/floats.h"
#include "train/trainer.h"

#include <inttypes.h>

saccade_status saccade_trainer_save(saccade_trainer *trainer)
{
    enum { PROBES = 8 };
    USE_DEFAULT_FLOATS;
    REQUIRE(trainer);
    TRY(check_unspoilt(trainer));
    const size_t count = trainer->samples.training_count;
    double accuracy;
    TRY(record_epoch(trainer));
    /* Weights can be finite and still overflow the model, and those must not replace good ones. */
    TRY(measure_accuracy(trainer, trainer->samples.split, count < PROBES ? count : PROBES,
                         &accuracy));
    const saccade_status status =
        trainer->team.settings.rank == 0 ? save_checkpoint(trainer) : SACCADE_OK;
    return team_agree(&trainer->team, &trainer->engine, status, NULL, 0);
}

typedef struct latest_save {
    double ended, took;
} latest_save;

static saccade_status timed_save(saccade_trainer *trainer, latest_save *latest)
{
    const double began = seconds_now();
    TRY(saccade_trainer_save(trainer));
    latest->ended = seconds_now();
    latest->took = latest->ended - began;
    return SACCADE_OK;
}

/* After each epoch and each minute, unless saving would then take over a fiftieth of the time. */
static bool save_is_due(const saccade_trainer *trainer, const latest_save *latest)
{
    enum { SECONDS_BETWEEN_SAVES = 60, WORK_PER_SAVE = 50, QUICKLY_SAVED_VALUES = 1 << 22 };
    const double since = seconds_now() - latest->ended;
    const bool affordable =
        trainer->parameters->size <= QUICKLY_SAVED_VALUES || since >= WORK_PER_SAVE * latest->took;
    return affordable &&
           (trainer->state.step % trainer->steps_per_epoch == 0 || since >= SECONDS_BETWEEN_SAVES);
}

static saccade_status run_steps(saccade_trainer *trainer, const saccade_options *options)
{
    const run_state *state = &trainer->state;
    trainer->clock = seconds_now();
    trainer->pending = (pending_update){0};
    /* Also before the first step, so that a full disk shows now and a crash is mended. */
    latest_save latest;
    TRY(timed_save(trainer, &latest));
    while (state->step < trainer->steps) {
        TRY(make_update(trainer, learn_next_batch(trainer), scheduled_rate(trainer, state->step)));
        enum { CANCEL, SAVE };
        double votes[2];
        trainer->is_reporting = true;
        votes[CANCEL] = report_progress(options, state->step, trainer->steps) != SACCADE_OK;
        trainer->is_reporting = false;
        votes[SAVE] = trainer->team.settings.rank == 0 && save_is_due(trainer, &latest);
        TRY(team_agree(&trainer->team, &trainer->engine, SACCADE_OK, votes, 2));
        if (votes[CANCEL] > 0 || votes[SAVE] > 0 || state->step == trainer->steps)
            TRY(timed_save(trainer, &latest));
        if (votes[CANCEL] > 0)
            return FAIL(SACCADE_ERROR_CANCELLED, "cancelled; %s holds the run so far",
                        trainer->folder);
    }
    return SACCADE_OK;
}

saccade_status saccade_trainer_run(saccade_trainer *trainer, const saccade_options *options)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(trainer);
    TRY(check_can_learn(trainer));
    const saccade_status status = run_steps(trainer, options);
    if (status == SACCADE_ERROR_NUMERIC)
        error_set("training stopped after step %" PRId64 ": %s; %s keeps the last good checkpoint. "
                  "Try a lower learning_rate in a new folder",
                  trainer->state.step, saccade_error_message(), trainer->folder);
    return status;
}
