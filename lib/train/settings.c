/* A run's settings: the kind of model, the defaults that suit it, and what a saved run kept. */
#include "io/checkpoint/settings.h"

#include "core/error.h"
#include "train/trainer.h"

#include <saccade/checkpoint.h>

#include <string.h>

/* These describe a call rather than the run, or matter only to its memory and rounding. */
static bool may_change(option_id id)
{
    return id == OPTION_RESUME || id == OPTION_START || id == OPTION_TEACHER ||
           id == OPTION_MICRO_BATCH || id == OPTION_RECOMPUTE;
}

saccade_status check_unchanged(const saccade_options *given, const saccade_options *kept,
                               uint32_t scopes, const char *source)
{
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const saccade_option_info *info = saccade_option_at(id);
        if (!(info->scopes & scopes) || !option_is_set(given, id) || may_change(id))
            continue;
        if (info->type == SACCADE_OPTION_STRING) {
            if (strcmp(option_string(given, id), option_string(kept, id)) != 0)
                return FAIL(SACCADE_ERROR_ARGUMENT, "%s: its %s is '%s', and cannot become '%s'",
                            source, info->name, option_string(kept, id), option_string(given, id));
        } else if (option_float(given, id) != option_float(kept, id)) {
            return FAIL(SACCADE_ERROR_ARGUMENT, "%s: its %s is %.16g, and cannot become %.16g",
                        source, info->name, option_float(kept, id), option_float(given, id));
        }
    }
    return SACCADE_OK;
}

static bool is_smt(const saccade_options *options)
{
    return strcmp(option_string(options, OPTION_ARCH), "smt") == 0;
}

static uint32_t scopes_of(const saccade_options *settings)
{
    return SACCADE_SCOPE_TRAIN | (is_smt(settings) ? SACCADE_SCOPE_SMT : 0);
}

/* An option that other calls read too is let be, since one object may serve them all. */
static saccade_status refuse_strangers(const saccade_options *given, bool smt)
{
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const saccade_option_info *info = saccade_option_at(id);
        const bool for_tdfn = info->scopes == SACCADE_SCOPE_TDFN || id == OPTION_ALPHA ||
                              id == OPTION_AUGMENT || id == OPTION_TRAIN_FIXATIONS;
        if (option_is_set(given, id) && (smt ? for_tdfn : info->scopes == SACCADE_SCOPE_SMT))
            return FAIL(SACCADE_ERROR_ARGUMENT, "%s does not apply to %s", info->name,
                        smt ? "an SMT" : "a TDFN; for an SMT, set arch to smt");
    }
    const char *recipe = option_string(given, OPTION_RECIPE);
    if (smt && option_is_set(given, OPTION_RECIPE) && strcmp(recipe, "paper") != 0)
        return FAIL(SACCADE_ERROR_ARGUMENT, "an SMT has no recipe '%s', only 'paper'", recipe);
    return SACCADE_OK;
}

static saccade_status follow_start(saccade_options *settings, const saccade_options *given)
{
    const char *start = option_string(given, OPTION_START);
    int32_t kind;
    TRY(saccade_checkpoint_identify(start, given, &kind));
    const bool smt = kind == SACCADE_KIND_SMT;
    if (option_is_set(settings, OPTION_ARCH) && is_smt(settings) != smt)
        return FAIL(SACCADE_ERROR_ARGUMENT, "%s is %s", start,
                    smt ? "an SMT, and a TDFN can start only from a TDFN"
                        : "a TDFN, and an SMT can start only from an SMT or a ViT");
    return saccade_options_set_string(settings, "arch", smt ? "smt" : "tdfn");
}

/* Sets those of the names, each followed by its value, that are unset. NULL ends the list. */
static saccade_status fall_back(saccade_options *settings, const char *const *defaults)
{
    for (; *defaults; defaults += 2)
        for (option_id id = 0; id < OPTION_COUNT; id++)
            if (strcmp(saccade_option_at(id)->name, defaults[0]) == 0 &&
                !option_is_set(settings, id))
                TRY(saccade_options_parse(settings, defaults[0], defaults[1]));
    return SACCADE_OK;
}

#define FALL_BACK(settings, ...) fall_back(settings, (const char *const[]){__VA_ARGS__, NULL})

static saccade_status choose_smt_defaults(saccade_options *settings, bool has_start)
{
    if (strcmp(option_string(settings, OPTION_RECIPE), "paper") == 0) {
        TRY(FALL_BACK(settings, "optimizer", "adamw", "learning_rate", "0.003"));
        TRY(FALL_BACK(settings, "weight_decay", "0.3", "dropout", "0.1", "clip", "1"));
        TRY(FALL_BACK(settings, "epochs", "300", "warmup", "0.06666666666666667"));
        TRY(FALL_BACK(settings, "batch_size", "256", "accumulate", "16"));
        return has_start ? SACCADE_OK : FALL_BACK(settings, "size", "base");
    }
    if (!has_start)
        return SACCADE_OK;
    if (option_int(settings, OPTION_TRAIN_BLOCKS) == 0)
        TRY(FALL_BACK(settings, "learning_rate", "0.002"));
    TRY(FALL_BACK(settings, "optimizer", "adamw", "learning_rate", "0.00005", "warmup", "0.1"));
    return FALL_BACK(settings, "epochs", "5", "batch_size", "16");
}

static saccade_status begin_settings(saccade_options *settings, const saccade_options *given)
{
    const char *start = option_string(given, OPTION_START);
    TRY(options_copy(settings, given, SACCADE_SCOPE_TRAIN));
    if (*start)
        TRY(follow_start(settings, given));
    TRY(refuse_strangers(given, is_smt(settings)));
    TRY(options_copy(settings, given, scopes_of(settings) & ~SACCADE_SCOPE_TRAIN));
    TRY(saccade_options_set_string(settings, "start", ""));
    TRY(saccade_options_set_int(settings, "resume", 0));
    if (option_is_set(given, OPTION_EPOCHS) && option_int(given, OPTION_STEPS) > 0)
        return FAIL(SACCADE_ERROR_ARGUMENT, "give epochs or steps, not both");
    return is_smt(settings) ? choose_smt_defaults(settings, *start) : SACCADE_OK;
}

/* An option with no default value is saved only where it is set. */
static bool is_always_saved(const saccade_option_info *info)
{
    return info->type == SACCADE_OPTION_STRING || info->default_number >= info->minimum;
}

/* A model's shape is in its config. */
static bool is_shape(option_id id)
{
    return (saccade_option_at(id)->scopes & SACCADE_SCOPE_TDFN) || id == OPTION_PATCH_SIZE ||
           id == OPTION_POSITIONS;
}

/* Gives a run that was saved before an option existed the value that it ran with. */
static saccade_status add_later_option(const json_fields *kept, const char *name, json_int_t value)
{
    if (field(kept, name) || json_object_set_new(kept->object, name, json_integer(value)) == 0)
        return SACCADE_OK;
    return FAIL_MEMORY();
}

/* A resumed run needs no start model, so it may be gone, but one of the other kind is a mistake. */
static saccade_status check_start_kind(const saccade_trainer *trainer, const saccade_options *given)
{
    const char *start = option_string(given, OPTION_START);
    const bool smt = is_smt(trainer->settings);
    int32_t kind;
    if (!*start || saccade_checkpoint_identify(start, given, &kind) != SACCADE_OK ||
        (kind == SACCADE_KIND_SMT) == smt)
        return SACCADE_OK;
    return FAIL(SACCADE_ERROR_ARGUMENT,
                "%s: its run trains %s, and cannot go on from %s; choose another folder",
                trainer->folder, smt ? "an SMT" : "a TDFN", start);
}

static saccade_status resume_settings(saccade_trainer *trainer, const saccade_options *given,
                                      const saved_run *saved)
{
    saccade_options *settings = trainer->settings;
    json_fields kept;
    TRY(field_expect(&saved->note, "settings"));
    TRY(field_object(&saved->note, "settings", &kept));
    TRY(add_later_option(&kept, "steps", 0));
    TRY(add_later_option(&kept, "head_boost", 1));
    TRY(options_from_json(&kept, SACCADE_SCOPE_TRAIN | SACCADE_SCOPE_SMT, settings));
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const saccade_option_info *info = saccade_option_at(id);
        if ((info->scopes & scopes_of(settings)) && is_always_saved(info) && !is_shape(id))
            TRY(field_expect(&kept, info->name)); /* a default may change, and a run may not */
    }
    TRY(check_unchanged(given, settings, SACCADE_SCOPE_TRAIN, trainer->folder));
    TRY(check_start_kind(trainer, given));
    TRY(refuse_strangers(given, is_smt(settings)));
    if (!is_smt(settings))
        return SACCADE_OK;
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (is_shape(id) || may_change(id)) /* the learner holds the shape to the config */
            TRY(option_copy(settings, given, id));
    TRY(saccade_options_set_string(settings, "start", ""));
    TRY(saccade_options_set_int(settings, "resume", 0));
    return check_unchanged(given, settings, SACCADE_SCOPE_SMT, trainer->folder);
}

saccade_status choose_settings(saccade_trainer *trainer, const saccade_options *given,
                               const saved_run *saved)
{
    TRY(saccade_options_create(&trainer->settings));
    TRY(saved->store.path ? resume_settings(trainer, given, saved)
                          : begin_settings(trainer->settings, given));
    trainer->learner = is_smt(trainer->settings) ? &smt_learner : &tdfn_learner;
    return SACCADE_OK;
}

json_t *settings_to_json(const saccade_trainer *trainer)
{
    json_t *object = options_to_json(trainer->settings, scopes_of(trainer->settings));
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const saccade_option_info *info = saccade_option_at(id);
        if (is_shape(id) || !(is_always_saved(info) || option_is_set(trainer->settings, id)))
            json_object_del(object, info->name);
    }
    return object;
}
