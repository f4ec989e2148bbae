/* The library in a host that has called setlocale. Run it through with-locales.sh. */
#include "folders.h"
#include "smt_runs.h"

#include <ctype.h>
#include <jansson.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    int category;
    const char *name, *half;
} locales[] = {{LC_ALL, "tr_TR", "0,5"}, {LC_NUMERIC, "wide-point", "0\u066b5"}};

static void assert_host_keeps(int locale)
{
    char half[8];
    snprintf(half, sizeof half, "%g", 0.5);
    ck_assert_str_eq(half, locales[locale].half);
}

static void enter(int locale)
{
    ck_assert_msg(setlocale(locales[locale].category, locales[locale].name) != NULL,
                  "there is no locale '%s'", locales[locale].name);
    assert_host_keeps(locale);
}

static void leave(void)
{
    ck_assert_ptr_nonnull(setlocale(LC_ALL, "C"));
}

START_TEST(options_and_messages_have_a_decimal_point)
{
    enter(_i);
    saccade_options *options = options_from("tau=0.25");
    double tau;
    ASSERT_OK(saccade_options_get_float(options, "tau", &tau));
    ck_assert(tau == 0.25);
    ASSERT_FAILS(saccade_options_parse(options, "tau", locales[_i].half), SACCADE_ERROR_ARGUMENT,
                 "must be a number");
    ASSERT_FAILS(saccade_options_parse(options, "dropout", "1.5"), SACCADE_ERROR_ARGUMENT,
                 "from 0 to 0.9, not 1.5");
    saccade_options_destroy(options);
    assert_host_keeps(_i);
}
END_TEST

static void assert_metrics_are_json(const char *folder)
{
    json_t *first =
        json_load_file(temporary_path("%s/metrics.jsonl", folder), JSON_DISABLE_EOF_CHECK, NULL);
    ck_assert(json_is_real(json_object_get(first, "loss")));
    json_decref(first);
}

START_TEST(runs_are_saved_and_resumed_alike)
{
    const char *const kinds[] = {TINY "dropout=0.25",
                                 text_of("start=%s tau=0.25", fixture_path("models/hf-vit"))};
    for (int kind = 0; kind < COUNT_OF(kinds); kind++) {
        const char *settings =
            text_of("%s learning_rate=0.015 epochs=1 batch_size=16", kinds[kind]);
        const char *plain = text_of("plain%d", kind), *local = text_of("local%d", kind);
        train(data, plain, settings);
        enter(_i);
        saccade_trainer *trainer = open_trainer(data, local, settings);
        run_until(trainer, 1);
        saccade_trainer_destroy(trainer);
        train(data, local, "resume=1");
        assert_host_keeps(_i);
        leave();
        ck_assert(same_bytes(plain, local, "model.safetensors"));
        ck_assert(same_bytes(plain, local, "config.json"));
        assert_metrics_are_json(local);
        train(data, local, "resume=1");
    }
}
END_TEST

/* Writes folder/fit.json, and loads the model with it. */
static void calibrate(const char *folder)
{
    saccade_context *context = context_from("threads=1");
    saccade_image *images[2 * PHOTOS];
    for (int i = 0; i < COUNT_OF(images); i++)
        images[i] = photos[i % PHOTOS];
    write_text(text_of("%s/notes.txt", folder), "");
    const char *path = text_of("%s", temporary_path("%s/fit.json", folder));
    saccade_options *options = options_from("budget=0.75 calibration=%s", path);
    saccade_smt *model;
    ASSERT_OK(saccade_smt_load(context, fixture_path("models/hf-vit"), NULL, &model));
    ASSERT_OK(saccade_smt_calibrate(model, images, COUNT_OF(images), options, path));
    saccade_smt_destroy(model);
    ASSERT_OK(saccade_smt_load(context, fixture_path("models/hf-vit"), options, &model));
    saccade_smt_destroy(model);
    saccade_options_destroy(options);
    saccade_context_destroy(context);
}

START_TEST(calibrations_are_the_same_bytes)
{
    calibrate("plain");
    enter(_i);
    calibrate("local");
    ck_assert(same_bytes("plain", "local", "fit.json"));
}
END_TEST

static void assert_classes(const int32_t expected[3])
{
    saccade_dataset *dataset;
    int32_t classes[3] = {0};
    ASSERT_OK(open_here(&dataset));
    ck_assert_uint_eq(saccade_dataset_count(dataset), 3);
    ASSERT_OK(
        saccade_dataset_match(dataset, (const char *[]){"ibis", "kite", "zebra"}, 3, classes));
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(classes[i], expected[i]);
    saccade_dataset_destroy(dataset);
}

START_TEST(names_fold_and_sort_as_anywhere)
{
    enter(0);
    ck_assert(tolower('I') != 'i' && strcoll("kite", "Zebra") < 0);
    write_photo("IBIS/a.JFIF", 1);
    write_text("IBIS/DESKTOP.INI", "");
    write_photo("kite/a.png", 1);
    write_photo("Zebra/a.png", 1);
    assert_classes((int32_t[]){0, 2, 1});
    write_text("LABELS.CSV", "FILE;CLASS_ID\na.JFIF;KITE\nb.png;2.0\nc.png;IBIS\n");
    assert_classes((int32_t[]){1, 2, 0});
}
END_TEST

void add_tests(TCase *tests)
{
    add_smt_data(tests);
    tcase_add_checked_fixture(tests, NULL, leave);
    tcase_add_loop_test(tests, options_and_messages_have_a_decimal_point, 0, COUNT_OF(locales));
    tcase_add_loop_test(tests, runs_are_saved_and_resumed_alike, 0, COUNT_OF(locales));
    tcase_add_loop_test(tests, calibrations_are_the_same_bytes, 0, COUNT_OF(locales));
    tcase_add_test(tests, names_fold_and_sort_as_anywhere);
}
