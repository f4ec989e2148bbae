/* What earlier versions saved, which every later one must open. No generator writes these fixtures,
 * and neither they nor their rows below may change: a new format version adds its own. */
#include "smt_runs.h"

#include "io/checkpoint/tensor_store.h"

#include <glob.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

enum { CLASS_COUNT = 3, SAVED_STEP = 7, LAST_STEP = 15 };

/* Each is a model and its run on 45 stripes. The probabilities are the first stripe's, as the
 * version that saved it answered before and after resuming. */
static const struct saved_run {
    const char *folder;
    const char *settings; /* for a new run of the same kind */
    int version;
    uint32_t checksum;
    double saved[CLASS_COUNT], finished[CLASS_COUNT], final_loss;
} runs[] = {
    {"tdfn/saved-run",
     TINY,
     1,
     0xfd2e0588,
     {0.287552, 0.371291, 0.341157},
     {0.317425, 0.368947, 0.313628},
     1.119459},
    {"smt/saved-run",
     TINY_SMT "positions=linear",
     1,
     0x80eafd2b,
     {0.380687, 0.300187, 0.319126},
     {0.407199, 0.281364, 0.311437},
     1.017071},
    {"smt/saved-table-run",
     TINY_SMT "positions=table",
     1,
     0xa227ae25,
     {0.407011, 0.163980, 0.429008},
     {0.513050, 0.140433, 0.346516},
     0.738799},
    /* In timm's layout, with frozen tensors. */
    {"smt/saved-timm-run",
     "start=smt/saved-timm-run",
     1,
     0xe16ed66b,
     {0.622454, 0.136427, 0.241119},
     {0.636738, 0.209393, 0.153870},
     0.675519},
};

static const struct saved_calibration {
    const char *file, *model;
    int version;
    uint32_t checksum;
    double answer[CLASS_COUNT]; /* at the file's own budget */
} calibrations[] = {
    {"smt/saved-calibration.json",
     "smt/saved-table-run",
     1,
     0x29c1eec3,
     {0.406878, 0.163977, 0.429146}},
};

static void assert_untouched(const char *pattern, uint32_t checksum)
{
    glob_t found;
    uLong sum = 0;
    ck_assert_int_eq(glob(fixture_path("%s", pattern), 0, NULL, &found), 0);
    for (char **path = found.gl_pathv; *path; path++) {
        size_t size;
        uint8_t *bytes = read_whole_file(*path, &size);
        sum = crc32_z(sum, bytes, size);
        free(bytes);
    }
    globfree(&found);
    ck_assert_msg(sum == checksum, "%s has been rewritten (%#lx): restore it", pattern, sum);
}

static saccade_status open_model(const char *folder, const char *calibration, saccade_smt **smt,
                                 saccade_tdfn **tdfn)
{
    int32_t kind;
    *smt = NULL;
    *tdfn = NULL;
    saccade_status status = saccade_checkpoint_kind(folder, &kind);
    saccade_context *context = context_from("threads=1 precision=f32 %s", backend_settings());
    saccade_options *options = options_from("calibration=%s", calibration);
    if (status == SACCADE_OK)
        status = kind == SACCADE_KIND_SMT ? saccade_smt_load(context, folder, options, smt)
                                          : saccade_tdfn_load(context, folder, NULL, tdfn);
    saccade_options_destroy(options);
    saccade_context_destroy(context);
    return status;
}

static void assert_answer(const char *folder, const char *calibration, const double *expected,
                          double tolerance)
{
    saccade_smt *smt;
    saccade_tdfn *tdfn;
    saccade_image *image;
    saccade_result *result;
    ASSERT_OK(open_model(folder, calibration, &smt, &tdfn));
    ASSERT_OK(saccade_dataset_image(data, 0, &image));
    if (tdfn) {
        result = classify_images(tdfn, &image, 1, "fixations=2");
    } else {
        ASSERT_OK(saccade_result_create(&result));
        ASSERT_OK(saccade_smt_classify(smt, &image, 1, NULL, result));
    }
    assert_close(saccade_result_probabilities(result, 0, NULL), expected, CLASS_COUNT, tolerance);
    saccade_result_destroy(result);
    saccade_image_destroy(image);
    saccade_smt_destroy(smt);
    saccade_tdfn_destroy(tdfn);
}

START_TEST(a_saved_run_answers_and_resumes_as_it_did)
{
    const struct saved_run *run = &runs[_i];
    assert_untouched(text_of("%s/*", run->folder), run->checksum);
    assert_answer(fixture_path("%s", run->folder), "", run->saved, 1e-5);
    copy_folder(fixture_path("%s", run->folder), "run");
    saccade_trainer *trainer =
        open_trainer(data, "run", text_of("resume=1 %s", backend_settings()));
    ck_assert(saccade_trainer_metric(trainer, SACCADE_METRIC_STEP) == SAVED_STEP);
    ASSERT_OK(saccade_trainer_run(trainer, NULL));
    ck_assert(saccade_trainer_metric(trainer, SACCADE_METRIC_STEP) == LAST_STEP);
    ck_assert(saccade_trainer_metric(trainer, SACCADE_METRIC_EPOCH) == 5);
    ck_assert_double_eq_tol(saccade_trainer_metric(trainer, SACCADE_METRIC_LOSS), run->final_loss,
                            1e-4);
    saccade_trainer_destroy(trainer);
    assert_answer(temporary_path("run"), "", run->finished, 1e-4);
}
END_TEST

START_TEST(a_saved_calibration_answers_as_it_did)
{
    const struct saved_calibration *saved = &calibrations[_i];
    assert_untouched(saved->file, saved->checksum);
    assert_answer(fixture_path("%s", saved->model), fixture_path("%s", saved->file), saved->answer,
                  1e-5);
}
END_TEST

static int version_in(json_t *object, const char *section, const char *key)
{
    const json_t *holder = section ? json_object_get(object, section) : object;
    const int version = (int)json_integer_value(json_object_get(holder, key));
    json_decref(object);
    return version;
}

static int model_version(const char *folder)
{
    return version_in(json_load_file(text_of("%s/config.json", folder), 0, NULL), "saccade",
                      "format_version");
}

static int state_version(const char *folder)
{
    tensor_store store;
    ASSERT_OK(tensor_store_open_file(&store, folder, "training.safetensors", NULL));
    json_t *note = json_loads(store.files[0]->note, 0, NULL);
    tensor_store_close(&store);
    return version_in(note, NULL, "format_version");
}

static int calibration_version(const char *path)
{
    return version_in(json_load_file(path, 0, NULL), NULL, "saccade_calibration");
}

START_TEST(the_version_that_a_run_is_saved_in_has_a_fixture)
{
    const char *settings = runs[_i].settings, *written = text_of("%s", temporary_path("run"));
    ck_assert_int_eq(chdir(fixture_path(".")), 0);
    train(data, "run", text_of("%s steps=1", settings));
    bool covered = false;
    for (const struct saved_run *run = runs; run < runs + COUNT_OF(runs); run++)
        covered |= strcmp(run->settings, settings) == 0 &&
                   model_version(run->folder) == model_version(written) &&
                   state_version(run->folder) == state_version(written);
    ck_assert_msg(covered, "no fixture has version %d for %s", model_version(written), settings);
}
END_TEST

START_TEST(the_version_that_a_calibration_is_saved_in_has_a_fixture)
{
    saccade_smt *smt;
    saccade_tdfn *none;
    saccade_image *images[2 * PHOTOS];
    for (int i = 0; i < COUNT_OF(images); i++)
        images[i] = photos[i % PHOTOS];
    saccade_options *options = options_from("budget=0.6");
    ASSERT_OK(open_model(fixture_path("%s", calibrations[0].model), "", &smt, &none));
    ASSERT_OK(saccade_smt_calibrate(smt, images, COUNT_OF(images), options, temporary_path("fit")));
    saccade_smt_destroy(smt);
    saccade_options_destroy(options);
    const int written = calibration_version(temporary_path("fit"));
    bool covered = false;
    for (int i = 0; i < COUNT_OF(calibrations); i++)
        covered |= calibration_version(fixture_path("%s", calibrations[i].file)) == written;
    ck_assert_msg(covered, "no fixture has version %d", written);
}
END_TEST

static void make_newer(const char *name, const char *before_version, int version)
{
    edit_file(temporary_path("%s", name), text_of("%s%d", before_version, version),
              text_of("%s9", before_version));
}

static void assert_too_new(saccade_status status, const char *name)
{
    ASSERT_FAILS(status, SACCADE_ERROR_UNSUPPORTED, "newer");
    ck_assert_ptr_nonnull(strstr(saccade_error_message(), name));
}

START_TEST(a_newer_model_or_run_is_refused)
{
    saccade_smt *smt;
    saccade_tdfn *tdfn;
    saccade_trainer *trainer;
    copy_folder(fixture_path("%s", runs[_i].folder), "run");
    make_newer("run/config.json", "\"format_version\": ", runs[_i].version);
    make_newer("run/training.safetensors", "\\\"format_version\\\":", runs[_i].version);
    assert_too_new(open_model(temporary_path("run"), "", &smt, &tdfn), "run/config.json");
    assert_too_new(try_trainer(data, "tuned", text_of("start=%s", temporary_path("run")), &trainer),
                   "run/config.json");
    assert_too_new(try_trainer(data, "run", "resume=1", &trainer), "run/training.safetensors");
}
END_TEST

START_TEST(a_newer_calibration_is_refused)
{
    saccade_smt *smt;
    saccade_tdfn *tdfn;
    copy_file(fixture_path("%s", calibrations[0].file), temporary_path("fit.json"));
    make_newer("fit.json", "\"saccade_calibration\": ", calibrations[0].version);
    assert_too_new(open_model(fixture_path("%s", calibrations[0].model), temporary_path("fit.json"),
                              &smt, &tdfn),
                   "fit.json");
}
END_TEST

void add_tests(TCase *tests)
{
    add_smt_data(tests);
    tcase_add_loop_test(tests, a_saved_run_answers_and_resumes_as_it_did, 0, COUNT_OF(runs));
    tcase_add_loop_test(tests, a_saved_calibration_answers_as_it_did, 0, COUNT_OF(calibrations));
    tcase_add_loop_test(tests, the_version_that_a_run_is_saved_in_has_a_fixture, 0, COUNT_OF(runs));
    tcase_add_test(tests, the_version_that_a_calibration_is_saved_in_has_a_fixture);
    tcase_add_loop_test(tests, a_newer_model_or_run_is_refused, 0, COUNT_OF(runs));
    tcase_add_test(tests, a_newer_calibration_is_refused);
}
