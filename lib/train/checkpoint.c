/* Saving a run and resuming it. */
#include "core/error.h"
#include "core/file.h"
#include "io/checkpoint/flat_file.h"
#include "io/checkpoint/json_text.h"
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

static bool read_amount(const json_fields *note, const char *key, double *amount)
{
    *amount = json_number_value(field(note, key));
    return json_is_number(field(note, key));
}

saccade_status resume_state(saccade_trainer *trainer, const saved_run *saved)
{
    run_state *state = &trainer->state;
    const json_fields *note = &saved->note;
    json_t *history = field(note, "history");
    const json_int_t step = json_integer_value(field(note, "step"));
    const json_int_t fingerprint = json_integer_value(field(note, "data"));
    if (!json_is_integer(field(note, "step")) || !json_is_integer(field(note, "data")) ||
        !json_is_array(history) || !read_amount(note, "seconds", &state->seconds) ||
        !read_amount(note, "loss_sum", &state->loss_sum) ||
        !read_amount(note, "loss_samples", &state->loss_samples))
        return FAIL(SACCADE_ERROR_FORMAT, "%s: the training state is incomplete",
                    saved->store.path);
    if ((uint64_t)fingerprint != trainer->samples.fingerprint)
        return FAIL(SACCADE_ERROR_ARGUMENT, "%s: the run began on other data", trainer->folder);
    if (step < 0 || step > trainer->steps)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: its step lies outside the run", saved->store.path);
    if ((int64_t)json_array_size(history) > divide_up(step, trainer->steps_per_epoch) ||
        state->seconds < 0 || state->loss_samples < 0)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: its history or its counts do not fit its step",
                    saved->store.path);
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
    char *text = json_to_text(note, JSON_COMPACT);
    json_decref(note);
    return text;
}

static saccade_status put_line(new_file *file, const json_t *value, size_t flags)
{
    char *text = json_to_text(value, flags);
    if (!text)
        return FAIL_MEMORY();
    const size_t length = strlen(text);
    text[length] = '\n';
    const saccade_status status = file_put(file, text, length + 1);
    free(text);
    return status;
}

static saccade_status put_history(const void *history, new_file *file)
{
    for (size_t i = 0; i < json_array_size(history); i++)
        TRY(put_line(file, json_array_get(history, i), JSON_REAL_PRECISION(6)));
    return SACCADE_OK;
}

static saccade_status put_indented(const void *value, new_file *file)
{
    return put_line(file, value, JSON_INDENT(2) | JSON_ENSURE_ASCII);
}

saccade_status write_json(const char *folder, const char *name, const json_t *value)
{
    return file_replace_with(folder, name, put_indented, value);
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
    return file_replace_with(folder, "metrics.jsonl", put_history, trainer->state.history);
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
