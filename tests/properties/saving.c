#include "properties.h"
#include "smt_runs.h"

#include <stdbool.h>
#include <stdio.h>

enum { STEPS = 4 };

static const char *draw_word(const char *a, const char *b)
{
    return draw_int(0, 1) ? a : b;
}

/* Text that JSON must escape, or that a careless reader would take for something else. */
static const char *draw_label(char initial)
{
    static const char *const pieces[] = {"\"", "\\", "\\u0041", "\n", "\x1b", "é",
                                         "猫", "🐈",  ", ",      "0",  "%s",   "null"};
    const char *label = text_of("%c", initial);
    for (int left = draw_int(0, 3); left > 0; left--)
        label = text_of("%s%sx", label, pieces[draw_int(0, COUNT_OF(pieces) - 1)]);
    return label;
}

/* C leaves the order of a call's arguments open, so each draw is a statement. */
static const char *with_int(const char *settings, const char *name, int value)
{
    return text_of("%s %s=%d", settings, name, value);
}

static const char *draw_recipe(bool is_smt)
{
    const int heads = draw_int(1, 3);
    const char *settings =
        text_of("steps=%d heads=%d optimizer=%s", STEPS, heads, draw_word("muon", "adamw"));
    settings = with_int(settings, "width", heads * draw_int(2, 9));
    settings = with_int(settings, "depth", draw_int(1, 2));
    settings = with_int(settings, "mlp_width", draw_int(1, 20));
    settings = with_int(settings, "batch_size", draw_int(1, 9));
    settings = with_int(settings, "accumulate", draw_int(1, 2));
    settings = with_int(settings, "seed", draw_int(0, 1 << 30));
    settings = text_of("%s dropout=%.17g", settings, draw_int(0, 1) ? draw_real(0, 0.3) : 0);
    settings = text_of("%s learning_rate=%.17g", settings, draw_real(1e-4, 1e-2));
    if (!is_smt)
        return with_int(text_of(SENSOR "%s", settings), "train_fixations", draw_int(1, 3));
    const int patch = draw_int(1, 4), across = draw_int(2, 4);
    settings = text_of("%s arch=smt patch_size=%d image_size=%d positions=%s", settings, patch,
                       patch * across, draw_word("linear", "table"));
    settings = text_of("%s tau=%.17g", settings, draw_real(0.1, 1));
    settings = with_int(settings, "flip", draw_int(0, 1));
    return with_int(settings, "patches", draw_int(1, across * across));
}

static void assert_loads_with_labels(const char *folder, bool is_smt, const char *const names[3])
{
    saccade_context *context = context_from("threads=1");
    saccade_smt *smt = NULL;
    saccade_tdfn *tdfn = NULL;
    ASSERT_OK(is_smt ? saccade_smt_load(context, temporary_path("%s", folder), NULL, &smt)
                     : saccade_tdfn_load(context, temporary_path("%s", folder), NULL, &tdfn));
    for (int i = 0; i < 3; i++)
        ck_assert_str_eq(is_smt ? saccade_smt_label(smt, i) : saccade_tdfn_label(tdfn, i),
                         names[i]);
    saccade_smt_destroy(smt);
    saccade_tdfn_destroy(tdfn);
    saccade_context_destroy(context);
}

/* The state alone carries a run on, and a model read and written again has the same bytes. */
static void assert_nothing_is_lost(bool is_smt)
{
    static int serial;
    const char *whole = text_of("whole-%d", ++serial), *parts = text_of("parts-%d", serial);
    const char *copy = text_of("copy-%d", serial), *recipe = draw_recipe(is_smt), *names[3];
    for (int i = 0; i < 3; i++)
        names[i] = draw_label((char)('a' + i));
    saccade_dataset *samples = stripes(0, draw_int(6, 30), names);
    train(samples, whole, recipe);

    saccade_trainer *trainer = open_trainer(samples, parts, recipe);
    run_until(trainer, draw_int(1, STEPS - 1));
    saccade_trainer_destroy(trainer);
    train(samples, parts, text_of("resume=1 threads=%d", draw_int(1, 3)));
    ck_assert_msg(same_bytes(whole, parts, "model.safetensors"), "resuming differs: %s", recipe);
    ck_assert(same_bytes(whole, parts, "config.json"));

    trainer = open_trainer(samples, copy, text_of("start=%s", temporary_path("%s", whole)));
    ASSERT_OK(saccade_trainer_save(trainer));
    saccade_trainer_destroy(trainer);
    ck_assert_msg(same_bytes(whole, copy, "model.safetensors"), "the copy differs: %s", recipe);
    assert_loads_with_labels(copy, is_smt, names);
    saccade_dataset_destroy(samples);
}

static void saving_a_tdfn_loses_nothing(void)
{
    assert_nothing_is_lost(false);
}

static void saving_an_smt_loses_nothing(void)
{
    assert_nothing_is_lost(true);
}

const property saving_properties[] = {
    {"saving a TDFN loses nothing", 6, saving_a_tdfn_loses_nothing},
    {"saving an SMT loses nothing", 6, saving_an_smt_loses_nothing},
    {0}};
