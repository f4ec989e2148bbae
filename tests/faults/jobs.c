/* The jobs that need no trainer, and the list of them all. */
#include "jobs.h"

#include "runs.h"

#include <stdlib.h>

static void set_options(const job *job)
{
    (void)job;
    saccade_options *own;
    saccade_context *started;
    double tau;
    CREATE(own, saccade_options_create(&own));
    RETRY(saccade_options_set_string(own, "precision", "f32"));
    RETRY(saccade_options_parse(own, "tau", "0.1"));
    RETRY(saccade_options_get_float(own, "tau", &tau));
    CREATE(started, saccade_context_create(own, &started));
    note(&tau, sizeof tau);
    note_text(saccade_context_description(started));
    saccade_context_destroy(started);
    saccade_options_destroy(own);
}

static saccade_view view_of_floats(float *values, int32_t side)
{
    for (int32_t i = 0; i < side * side; i++)
        values[i] = (float)(i * 37 % 101) / 128;
    return (saccade_view){.size = sizeof(saccade_view),
                          .format = SACCADE_FORMAT_GRAY,
                          .type = SACCADE_TYPE_F32,
                          .data = values,
                          .width = side,
                          .height = side,
                          .row_stride = side * (int64_t)sizeof *values,
                          .pixel_stride = sizeof *values,
                          .white = 1};
}

static void convert_and_draw(const job *job)
{
    (void)job;
    enum { SIDE = 16, AREA = SIDE * SIDE };
    float values[AREA];
    const saccade_view view = view_of_floats(values, SIDE);
    saccade_image *image, *made;
    CREATE(image, saccade_image_from_view(&view, &image));
    CREATE(made, saccade_image_resize(image, 7, 23, SACCADE_FILTER_LANCZOS, &made));
    note_image(made);
    CREATE(made, saccade_draw_heat_map(image, values, AREA, &made));
    note_image(made);
    CREATE(made, saccade_draw_patches(image, 4, (int32_t[]){1, 5}, 2, &made));
    note_image(made);
    CREATE(made, saccade_draw_acuity(image, 4, values, AREA / 16, &made));
    note_image(made);
    uint8_t *png;
    size_t size;
    CREATE(png, saccade_image_encode_png(image, &png, &size));
    CREATE(made, saccade_image_decode(png, size, NULL, &made));
    note_image(made);
    saccade_bytes_destroy(png);
    saccade_image_destroy(image);
}

void filter_pictures(const job *job)
{
    (void)job;
    static float values[64 * 64];
    saccade_saliency *chain;
    CREATE(chain, saccade_saliency_create(context, options, &chain));
    for (int i = 0; i < 2; i++) {
        const size_t count =
            (size_t)saccade_image_width(pictures[i]) * saccade_image_height(pictures[i]);
        RETRY(saccade_saliency_run(chain, pictures[i]));
        RETRY(saccade_saliency_read(chain, SACCADE_STAGE_MAP, values, count));
        note(values, count * sizeof *values);
    }
    saccade_saliency_destroy(chain);
}

static void select_patches(const job *job)
{
    enum { SIDE = 16, KEPT = 3 };
    float values[SIDE * SIDE];
    const saccade_view map = view_of_floats(values, SIDE);
    int32_t patches[2 * KEPT];
    saccade_selector *selector;
    CREATE(selector, saccade_selector_create(context, options, &selector));
    RETRY(saccade_selector_select_batch(selector, pictures, 2, KEPT, patches));
    note(patches, sizeof patches);
    if (!strstr(job->settings, "selection")) {
        RETRY(saccade_selector_select_map(selector, &map, KEPT, patches));
        RETRY(saccade_selector_scores(selector, values, COUNT_OF(values)));
        note(patches, sizeof patches);
        note(values, sizeof values);
    }
    saccade_selector_destroy(selector);
}

static const char *model_folder(const job *job)
{
    if (job->prepare)
        return temporary_path("%s", job->path);
    return strchr(job->path, '/') ? fixture_path("%s", job->path) : job->path;
}

static saccade_smt *loaded_smt(const job *job)
{
    saccade_smt *model;
    ASSERT_OK(saccade_smt_load(context, model_folder(job), options, &model));
    return model;
}

static void note_smt(saccade_smt *model)
{
    saccade_result *result;
    ASSERT_OK(saccade_result_create(&result));
    ASSERT_OK(saccade_smt_classify(model, pictures, 1, NULL, result));
    note_result(result);
    for (int32_t i = 0; saccade_smt_label(model, i); i++)
        note_text(saccade_smt_label(model, i));
    saccade_result_destroy(result);
    saccade_smt_destroy(model);
}

void load_smt(const job *job)
{
    const char *folder = model_folder(job);
    saccade_smt *model;
    int32_t kind;
    RETRY(saccade_checkpoint_kind(folder, &kind));
    note(&kind, sizeof kind);
    CREATE(model, saccade_smt_load(context, folder, options, &model));
    note_smt(model);
}

static void classify_smt(const job *job)
{
    saccade_smt *model = loaded_smt(job);
    saccade_result *result;
    saccade_image *prepared;
    CREATE(result, saccade_result_create(&result));
    for (size_t count = 1; count <= 3; count += 2) {
        while (FAILED(saccade_smt_classify(model, pictures, count, options, result)))
            ck_assert_uint_eq(saccade_result_count(result), 0);
        note_result(result);
    }
    RETRY(saccade_smt_classify_patches(model, pictures, 2, (int32_t[]){2, 0, 3}, (int32_t[]){2, 1},
                                       NULL, result));
    note_result(result);
    CREATE(prepared, saccade_smt_prepare(model, pictures[0], &prepared));
    note_image(prepared);
    saccade_result_destroy(result);
    saccade_smt_destroy(model);
}

/* A photo that failed has left the queue, so it is queued again. */
static void load_photos(const job *job)
{
    const char *paths[] = {fixture_path("images/scene.jpg"), fixture_path("images/scene.png")};
    saccade_smt *model = loaded_smt(job);
    saccade_loader *loader;
    CREATE(loader, saccade_smt_loader(model, options, &loader));
    for (int i = 0; i < 2; i++)
        RETRY(saccade_loader_add_file(loader, paths[i]));
    saccade_image *images[2];
    for (int i = 0; i < 2; i++)
        if (FAILED(saccade_loader_next(loader, &images[i])))
            ck_assert_ptr_null(images[i]);
    for (int i = 0; i < 2; i++) {
        while (!images[i]) {
            RETRY(saccade_loader_add_file(loader, paths[i]));
            (void)FAILED(saccade_loader_next(loader, &images[i]));
        }
        note_image(images[i]);
    }
    saccade_loader_destroy(loader);
    saccade_smt_destroy(model);
}

static void calibrate(const job *job)
{
    const char *path = temporary_path("calibration.json");
    saccade_smt *model = loaded_smt(job);
    remove(path);
    RETRY(saccade_smt_calibrate(model, pictures, 8, options, path));
    saccade_smt_destroy(model);
    size_t size;
    uint8_t *bytes = read_whole_file(path, &size);
    note(bytes, size);
    free(bytes);
}

static void write_calibration(const job *job)
{
    answer_under(&(struct job){calibrate, job->path, job->settings, NULL}, NULL);
}

static void load_calibrated(const job *job)
{
    const char *folder = fixture_path("%s", job->path);
    saccade_smt *model;
    ASSERT_OK(
        saccade_options_set_string(options, "calibration", temporary_path("calibration.json")));
    CREATE(model, saccade_smt_load(context, folder, options, &model));
    note_smt(model);
}

static void load_and_classify_tdfn(const job *job)
{
    const char *folder = model_folder(job);
    saccade_tdfn *model;
    saccade_result *result;
    CREATE(model, saccade_tdfn_load(context, folder, options, &model));
    CREATE(result, saccade_result_create(&result));
    while (FAILED(saccade_tdfn_classify(model, pictures, 3, options, result)))
        ck_assert_uint_eq(saccade_result_count(result), 0);
    note_result(result);
    note_text(saccade_tdfn_label(model, 1));
    saccade_result_destroy(result);
    saccade_tdfn_destroy(model);
}

static saccade_tdfn *loaded_tdfn(const job *job)
{
    saccade_tdfn *model;
    ASSERT_OK(saccade_tdfn_load(context, model_folder(job), options, &model));
    return model;
}

/* A look that fails may end the episode, which then begins again. */
static bool look_twice(saccade_episode *episode, int32_t fixations[4])
{
    RETRY(saccade_episode_begin(episode, pictures[0]));
    for (int32_t *at = fixations; at < fixations + 4; at += 2) {
        RETRY(saccade_episode_propose(episode, at, at + 1));
        if (FAILED(saccade_episode_fixate(episode, at[0], at[1],
                                          at == fixations ? NULL : pictures[1])))
            return false;
    }
    return true;
}

static void step_through_episode(const job *job)
{
    saccade_tdfn *model = loaded_tdfn(job);
    saccade_episode *episode;
    saccade_image *image;
    int32_t fixations[4];
    float values[64] = {0};
    CREATE(episode, saccade_episode_create(model, options, &episode));
    while (!look_twice(episode, fixations)) {
    }
    note_result(saccade_episode_result(episode));
    RETRY(saccade_episode_read(episode, SACCADE_HEAD_GENERATOR, values, COUNT_OF(values)));
    note(values, sizeof values);
    CREATE(image, saccade_episode_reconstruct(episode, &image));
    note_image(image);
    CREATE(image, saccade_draw_fixations(model, pictures[0], fixations, 1, &image));
    note_image(image);
    saccade_episode_destroy(episode);
    saccade_tdfn_destroy(model);
}

static void run_parts(const job *job)
{
    saccade_tdfn *model = loaded_tdfn(job);
    const int64_t width = saccade_tdfn_property(model, SACCADE_TDFN_WIDTH);
    float memory[128], pair[64], values[16] = {0};
    RETRY(saccade_tdfn_low_resolution_channel(model, pictures[0], memory));
    RETRY(saccade_tdfn_high_resolution_channel(model, pictures[1], 5, 5, memory + 2 * width));
    RETRY(saccade_tdfn_hybrid_encoder(model, memory, 2, pair));
    RETRY(saccade_tdfn_head(model, SACCADE_HEAD_CLASSIFIER, pair, values, COUNT_OF(values)));
    note(values, sizeof values);
    saccade_tdfn_destroy(model);
}

#define SHORT_RUN "batch_size=4 steps=2 validation=0.25 "

const job jobs[] = {
    {set_options, "", "", NULL},
    {convert_and_draw, "", "", NULL},
    {filter_pictures, "", "threads=3", NULL},
    {filter_pictures, "", "order=4", NULL},
    {select_patches, "", "patch_size=4", NULL},
    {select_patches, "", "patch_size=4 selection=random", NULL},
    {open_data_set, "folders", "", write_photo_folders},
    {open_data_set, "listed", "", write_photo_folders},
    {open_data_set, "idx", "", write_photo_folders},
    {load_smt, "models/hf-dinov2", "", NULL},
    {load_smt, "models/hf-vit-headless-shards", "", NULL},
    {load_smt, "models/smt-linear", "threads=3", NULL},
    {load_smt, "models/timm-distilled", "", NULL},
    {load_smt, "wide", "precision=i8", write_wide_model},
    {classify_smt, "models/timm-deit3", "", NULL},
    {classify_smt, "models/timm-fc-norm", "patches=3 threads=3", NULL},
    {classify_smt, "models/hf-vit", "budget=0.7", NULL},
    {classify_smt, "models/hf-vit", "budget=0.3", NULL},
    {classify_smt, "wide", "precision=i16 patches=3 order=4", write_wide_model},
    {load_photos, "models/timm-deit3", "", NULL},
    {calibrate, "models/timm-deit3", "budget=0.6", NULL},
    {load_calibrated, "models/timm-deit3", "budget=0.6", write_calibration},
    {load_and_classify_tdfn, "tdfn/saved-run", "threads=3 max_fixations=2", NULL},
    {step_through_episode, "tdfn/reference", "", NULL},
    {run_parts, "tdfn/reference", "", NULL},
    {plan_run, "folders", SMALL_SMT, write_photo_folders},
    {make_steps, "folders", TINY SHORT_RUN, write_photo_folders},
    {make_steps, "folders", SMALL_SMT SHORT_RUN "steps=3 patches=5 crop=0.5", write_photo_folders},
    {resume_run, "", TINY SHORT_RUN "threads=2", write_half_a_run},
    {resume_run, "models/timm-deit3", SHORT_RUN "distill=0.5", write_half_a_run},
};
const int job_count = COUNT_OF(jobs);
