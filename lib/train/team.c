#include "train/team.h"

#include "core/error.h"
#include "core/floats.h"

/* A message counts the ranks with each status, and then has the values. */
enum { STATUSES = SACCADE_ERROR_NUMERIC + 1, MESSAGE_SIZE = STATUSES + MOST_SHARED_VALUES };

saccade_status team_open(team *team, const engine *engine, const saccade_options *options)
{
    team->settings = option_team(options);
    if (team->settings.ranks == 1)
        return SACCADE_OK;
    team->message =
        engine->backend->allocate(engine->context->device, MESSAGE_SIZE * sizeof(float));
    return team->message ? SACCADE_OK : FAIL_MEMORY();
}

void team_close(team *team, const engine *engine)
{
    if (team->message)
        engine->backend->release(engine->context->device, team->message);
    *team = (struct team){0};
}

saccade_status team_sum(const team *team, engine *engine, float *values, int64_t count)
{
    USE_DEFAULT_FLOATS;
    const team_settings *settings = &team->settings;
    if (settings->ranks == 1)
        return SACCADE_OK;
    void *stream = engine->backend->native_stream(engine->stream);
    if (settings->all_reduce(settings->user, values, count, engine->context->traits.memory,
                             stream) != 0)
        return FAIL(SACCADE_ERROR_BACKEND, "rank %d: the all-reduce callback failed",
                    settings->rank);
    return SACCADE_OK;
}

saccade_status team_agree(const team *team, engine *engine, saccade_status status, double *values,
                          int32_t count)
{
    if (team->settings.ranks == 1)
        return status;
    float message[MESSAGE_SIZE] = {0};
    message[status < STATUSES ? status : SACCADE_ERROR_BACKEND] = 1;
    for (int32_t i = 0; i < count; i++)
        message[STATUSES + i] = (float)values[i];
    engine->backend->upload(engine->stream, team->message, message, sizeof message);
    TRY(team_sum(team, engine, team->message, MESSAGE_SIZE));
    engine->backend->download(engine->stream, message, team->message, sizeof message);
    TRY(engine_finish(engine));
    TRY(status);
    for (saccade_status failure = 1; failure < STATUSES; failure++)
        if (message[failure] > 0)
            return FAIL(failure, "another rank %s",
                        failure == SACCADE_ERROR_CANCELLED ? "was cancelled" : "failed");
    for (int32_t i = 0; i < count; i++)
        values[i] = message[STATUSES + i];
    return SACCADE_OK;
}

saccade_status team_compare(const team *team, engine *engine, uint64_t digest, bool *same)
{
    /* A byte at a time, whose sums are exact. */
    double sums[MOST_SHARED_VALUES], differences = 0;
    for (int i = 0; i < MOST_SHARED_VALUES; i++)
        sums[i] = (uint8_t)(digest >> 8 * i);
    TRY(team_agree(team, engine, SACCADE_OK, sums, MOST_SHARED_VALUES));
    for (int i = 0; i < MOST_SHARED_VALUES; i++)
        differences += sums[i] != (double)team->settings.ranks * (uint8_t)(digest >> 8 * i);
    TRY(team_agree(team, engine, SACCADE_OK, &differences, 1));
    *same = differences == 0;
    return SACCADE_OK;
}
