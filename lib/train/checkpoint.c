/* Saving a run and resuming it. */
#include "core/error.h"
#include "core/file.h"
#include "io/checkpoint/flat_file.h"
#include "io/checkpoint/settings.h"
#include "train/trainer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Tells one save from another, since a note holds the settings, the step and the time taken. */
static uint64_t digest_of(const char *note)
{
    random_source hash = {0};
    random_absorb(&hash, note, strlen(note));
    return random_next(&hash) | 1;
}

saccade_status saved_run_open(saved_run *saved, const char *folder, const saccade_options *limits)
{
    saved->limits = limits;
    char *path;
    TRY(path_join(folder, STATE_FILE, &path));
    const bool exists = faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
    free(path);
    if (!exists)
        return SACCADE_OK;
    TRY(tensor_store_open_file(&saved->store, folder, STATE_FILE, limits));
    const char *note = saved->store.files[0]->note;
    if (!note)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: not a training state", saved->store.path);
    saved->digest = digest_of(note);
    TRY(fields_parse(saved->store.path, note, strlen(note), limits, &saved->note));
    return check_format_version(&saved->note);
}

void saved_run_close(saved_run *saved)
{
    fields_close(&saved->note);
    tensor_store_close(&saved->store);
}

enum { SECTIONS = 3 };

static void list_state(const saccade_trainer *trainer, flat_section sections[SECTIONS])
{
    sections[0] = (flat_section){"", trainer->parameters->values};
    sections[1] = (flat_section){"first_moment.", trainer->optimizer.first_moments};
    sections[2] = (flat_section){"second_moment.", trainer->optimizer.second_moments};
}

saccade_status resume_state(saccade_trainer *trainer, const saved_run *saved)
{
    run_state *state = &trainer->state;
    json_int_t step, fingerprint;
    json_t *history;
    if (json_unpack(saved->note.object, "{s:I, s:I, s:F, s:F, s:F, s:o}", "step", &step, "data",
                    &fingerprint, "seconds", &state->seconds, "loss_sum", &state->loss_sum,
                    "loss_samples", &state->loss_samples, "history", &history) != 0 ||
        !json_is_array(history))
        return FAIL(SACCADE_ERROR_FORMAT, "%s: the training state is incomplete",
                    saved->store.path);
    if ((uint64_t)fingerprint != trainer->samples.fingerprint)
        return FAIL(SACCADE_ERROR_ARGUMENT, "%s: the run began on other data", trainer->folder);
    if (step < 0 || step > trainer->steps)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: its step lies outside the run", saved->store.path);
    state->step = step;
    json_decref(state->history);
    state->history = json_incref(history);

    const flat_parameters *flat = trainer->parameters;
    flat_section sections[SECTIONS];
    list_state(trainer, sections);
    TRY(flat_read(flat, &trainer->engine, &saved->store, sections, SECTIONS));
    trainer->saved_digest = saved->digest;
    TRY(check_model_is_from(saved, trainer->folder));
    return flat_pack(flat, &trainer->engine);
}

/* NULL when memory runs out. */
static char *state_note(const saccade_trainer *trainer, json_t *config)
{
    const run_state *state = &trainer->state;
    json_t *settings = settings_to_json(trainer);
    json_t *note = json_pack(
        "{s:i, s:O, s:o, s:I, s:I, s:f, s:f, s:f, s:O}", "format_version", FORMAT_VERSION, "config",
        config, "settings", settings, "data", (json_int_t)trainer->samples.fingerprint, "step",
        (json_int_t)state->step, "seconds", state->seconds, "loss_sum", state->loss_sum,
        "loss_samples", state->loss_samples, "history", state->history);
    char *text = json_dumps(note, JSON_COMPACT);
    json_decref(note);
    return text;
}

/* A line for each of the array's values. */
static saccade_status write_lines(const char *folder, const char *name, const json_t *values,
                                  size_t flags)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    bool whole = stream && values;
    for (size_t i = 0; whole && i < json_array_size(values); i++)
        whole =
            json_dumpf(json_array_get(values, i), stream, flags) == 0 && fputc('\n', stream) != EOF;
    whole &= stream && fclose(stream) == 0;
    const saccade_status status =
        whole ? file_replace(folder, name, &(file_piece){text, size}, 1) : FAIL_MEMORY();
    free(text);
    return status;
}

saccade_status write_json(const char *folder, const char *name, const json_t *value)
{
    json_t *values = json_pack("[O]", value);
    const saccade_status status = write_lines(folder, name, values, JSON_INDENT(2));
    json_decref(values);
    return status;
}

/* The state goes first and stands alone, so after a crash a resumed run rewrites the others. The
 * config never changes within a run, so the model is never a mixture. */
static saccade_status write_files(saccade_trainer *trainer, const json_t *config, const char *note)
{
    const flat_parameters *flat = trainer->parameters;
    const char *folder = trainer->folder;
    flat_section sections[SECTIONS];
    list_state(trainer, sections);
    trainer->attempted_digest = digest_of(note);
    TRY(flat_write(flat, &trainer->engine, folder, STATE_FILE, sections, SECTIONS, note));
    trainer->saved_digest = trainer->attempted_digest;
    TRY(trainer->learner->save_model(trainer, config));
    return write_lines(folder, "metrics.jsonl", trainer->state.history, JSON_REAL_PRECISION(6));
}

saccade_status save_checkpoint(saccade_trainer *trainer)
{
    TRY(check_folder(trainer));
    TRY(remove_leftovers(trainer));
    json_t *config = trainer->learner->config(trainer);
    char *note = state_note(trainer, config);
    const saccade_status status = note ? write_files(trainer, config, note) : FAIL_MEMORY();
    free(note);
    json_decref(config);
    return status;
}
