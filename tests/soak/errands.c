#include "errands.h"

#include "core/error.h"
#include "models.h"
#include "smt_runs.h"

#include <stdio.h>

enum { MOST_PIXELS = 110 * 95 }; /* of a noise image */

void world_open(world *world)
{
    static const char *const looks[VARIANTS] = {
        "fixations=0",
        "patches=3 fixations=2",
        "budget=0.6 threshold=0.3 max_fixations=4",
        "patches=7 selection=random fixations=3 policy=random seed=5",
        "patches=1 selection=grid fixations=1 policy=sampled",
        "budget=0.9 max_fixations=2"};
    static const char *const files[VARIANTS] = {"scene.jpg", "progressive.jpg", "inks.jpg",
                                                "alpha.png", "lossless.webp",   "turned-6.webp"};
    world->context = context_from("threads=3");
    world->data = stripes(0, 12, NULL);
    memcpy((void *)world->images, (void *)noise_images(VARIANTS), sizeof world->images);
    for (int i = 0; i < VARIANTS; i++) {
        world->looks[i] = options_from("%s", looks[i]);
        snprintf(world->files[i], PATH_MAX, "%s", fixture_path("images/%s", files[i]));
    }
    world->filters[0] = options_from("patch_size=5");
    world->filters[1] = options_from("order=4"); /* which plans with FFTW */
    world->training[0] = options_from(TINY "batch_size=4");
    world->training[1] = options_from(TINY_SMT "batch_size=4 patches=5");
    snprintf(world->model_folders[0], PATH_MAX, "%s", fixture_path("models/hf-vit"));
    snprintf(world->model_folders[1], PATH_MAX, "%s", fixture_path("models/hf-dinov2"));
    snprintf(world->runs, PATH_MAX, "%s", temporary_path("run"));
    ASSERT_OK(saccade_smt_load(world->context, world->model_folders[0], NULL, &world->smt));
    ASSERT_OK(
        saccade_tdfn_load(world->context, fixture_path("tdfn/reference"), NULL, &world->tdfn));
}

void world_close(world *world)
{
    destroy_images(world->images, VARIANTS);
    for (int i = 0; i < VARIANTS; i++)
        saccade_options_destroy(world->looks[i]);
    for (int i = 0; i < 2; i++) {
        saccade_options_destroy(world->filters[i]);
        saccade_options_destroy(world->training[i]);
    }
    saccade_dataset_destroy(world->data);
    saccade_tdfn_destroy(world->tdfn);
    saccade_smt_destroy(world->smt);
    saccade_context_destroy(world->context);
}

runner runner_open(const world *world, int number)
{
    runner runner = {.world = world, .number = number};
    ASSERT_OK(saccade_result_create(&runner.result));
    ASSERT_OK(saccade_selector_create(world->context, world->filters[0], &runner.selector));
    for (int i = 0; i < 2; i++)
        ASSERT_OK(saccade_saliency_create(world->context, world->filters[i], &runner.chains[i]));
    return runner;
}

void runner_settle(runner *runner)
{
    const saccade_image *image = runner->world->images[0];
    for (int i = 0; i < 2; i++)
        ASSERT_OK(saccade_saliency_run(runner->chains[i], image));
    ASSERT_OK(saccade_selector_select(runner->selector, image, 1, &(int32_t){0}));
}

void runner_close(runner *runner)
{
    saccade_result_destroy(runner->result);
    saccade_selector_destroy(runner->selector);
    for (int i = 0; i < 2; i++)
        saccade_saliency_destroy(runner->chains[i]);
}

static void note_result(runner *runner, const saccade_result *result)
{
    for (size_t i = 0, length; i < saccade_result_count(result); i++) {
        const void *values = saccade_result_logits(result, i, &length);
        random_absorb(&runner->digest, values, length * sizeof(float));
        if ((values = saccade_result_patches(result, i, &length)))
            random_absorb(&runner->digest, values, length * sizeof(int32_t));
        if ((values = saccade_result_fixations(result, i, &length)))
            random_absorb(&runner->digest, values, length * 2 * sizeof(int32_t));
    }
}

/* Destroys the image. */
static saccade_status note_image(runner *runner, saccade_image *image)
{
    uint8_t rgb[3 * MOST_PIXELS];
    const size_t size = (size_t)3 * saccade_image_width(image) * saccade_image_height(image);
    const saccade_status status = saccade_image_read(image, rgb, sizeof rgb);
    if (status == SACCADE_OK)
        random_absorb(&runner->digest, rgb, size);
    saccade_image_destroy(image);
    return status;
}

static saccade_status classify_with(runner *runner, saccade_smt *model, int variant)
{
    const world *world = runner->world;
    TRY(saccade_smt_classify(model, world->images + variant, variant == 1 ? 5 : 1,
                             world->looks[variant], runner->result));
    note_result(runner, runner->result);
    return SACCADE_OK;
}

static saccade_status classify_by_patches(runner *runner, int variant)
{
    return classify_with(runner, runner->world->smt, variant);
}

static saccade_status classify_by_fixations(runner *runner, int variant)
{
    const world *world = runner->world;
    TRY(saccade_tdfn_classify(world->tdfn, world->images + variant, variant == 1 ? 5 : 1,
                              world->looks[variant], runner->result));
    note_result(runner, runner->result);
    return SACCADE_OK;
}

static saccade_status step_an_episode(runner *runner, int variant)
{
    const world *world = runner->world;
    saccade_episode *episode;
    TRY(saccade_episode_create(world->tdfn, world->looks[variant], &episode));
    TRY(saccade_episode_begin(episode, world->images[variant]));
    for (int32_t x, y; !saccade_episode_is_done(episode);) {
        TRY(saccade_episode_propose(episode, &x, &y));
        TRY(saccade_episode_fixate(episode, x, y, NULL));
    }
    note_result(runner, saccade_episode_result(episode));
    saccade_image *picture;
    TRY(saccade_episode_reconstruct(episode, &picture));
    saccade_episode_destroy(episode);
    return note_image(runner, picture);
}

static saccade_status filter_and_draw(runner *runner, int variant)
{
    const saccade_image *image = runner->world->images[variant];
    const size_t pixels = (size_t)saccade_image_width(image) * saccade_image_height(image);
    float map[MOST_PIXELS];
    saccade_image *picture;
    TRY(saccade_saliency_run(runner->chains[variant % 2], image));
    TRY(saccade_saliency_read(runner->chains[variant % 2], SACCADE_STAGE_MAP, map, MOST_PIXELS));
    random_absorb(&runner->digest, map, pixels * sizeof *map);
    TRY(saccade_draw_heat_map(image, map, pixels, &picture));
    return note_image(runner, picture);
}

static saccade_status select_patches(runner *runner, int variant)
{
    int32_t patches[8];
    TRY(saccade_selector_select(runner->selector, runner->world->images[variant], 8, patches));
    random_absorb(&runner->digest, patches, sizeof patches);
    return SACCADE_OK;
}

static saccade_status convert_a_file(runner *runner, int variant)
{
    saccade_image *photo, *small;
    uint8_t *png;
    size_t size;
    TRY(saccade_image_load(runner->world->files[variant], NULL, &photo));
    TRY(saccade_image_resize(photo, 5 + variant, 9, 1 + variant % 3, &small));
    saccade_image_destroy(photo);
    TRY(saccade_image_encode_png(small, &png, &size));
    random_absorb(&runner->digest, png, size);
    saccade_bytes_destroy(png);
    return note_image(runner, small);
}

static saccade_status use_a_loader(runner *runner, int variant)
{
    const world *world = runner->world;
    saccade_loader *loader;
    saccade_image *image;
    TRY(saccade_tdfn_loader(world->tdfn, NULL, &loader));
    TRY(saccade_loader_add_file(loader, world->files[variant]));
    TRY(saccade_loader_add_sample(loader, world->data, variant));
    TRY(saccade_loader_add_file(loader, world->runs)); /* missing, and never taken */
    for (int i = 0; i < 2; i++) {
        TRY(saccade_loader_next(loader, &image));
        TRY(note_image(runner, image));
    }
    saccade_loader_destroy(loader);
    return SACCADE_OK;
}

static int32_t cancel(void *user, int64_t done, int64_t total)
{
    (void)user;
    return done <= total;
}

/* The message must be this thread's, while the others fail in their own ways. */
static saccade_status make_a_mistake(runner *runner, int variant)
{
    const world *world = runner->world;
    saccade_options *options;
    TRY(saccade_options_create(&options));
    TRY(saccade_options_set_int(options, "patches", variant % 2 ? 100 + variant : 2));
    TRY(saccade_options_set_int(options, "max_pixels", 1 + variant));
    TRY(saccade_options_set_progress(options, cancel, NULL));
    saccade_image *image;
    const saccade_status status =
        variant < 4 ? saccade_smt_classify(world->smt, world->images, 2, options, runner->result)
                    : saccade_image_load(world->files[variant], options, &image);
    saccade_options_destroy(options);
    random_absorb(&runner->digest, saccade_error_message(), strlen(saccade_error_message()));
    return status != SACCADE_OK ? SACCADE_OK : FAIL(SACCADE_ERROR_ARGUMENT, "it was accepted");
}

static saccade_status load_a_model(runner *runner, int variant)
{
    saccade_context *context;
    saccade_smt *model;
    TRY(saccade_context_create(NULL, &context));
    TRY(saccade_smt_load(context, runner->world->model_folders[variant % 2], NULL, &model));
    saccade_context_destroy(context);
    const saccade_status status = classify_with(runner, model, variant);
    saccade_smt_destroy(model);
    return status;
}

static saccade_status train_two_steps(runner *runner, int variant)
{
    const world *world = runner->world;
    char folder[PATH_MAX + 16];
    snprintf(folder, sizeof folder, "%s-%d", world->runs, runner->number);
    saccade_trainer *trainer;
    TRY(saccade_trainer_create(world->context, world->data, folder, world->training[variant % 2],
                               &trainer));
    for (int step = 0; step < 2; step++) {
        double loss;
        TRY(saccade_trainer_backward(trainer, NULL, NULL, 0, &loss));
        TRY(saccade_trainer_update(trainer, 0.01));
        random_absorb(&runner->digest, &loss, sizeof loss);
    }
    saccade_trainer_destroy(trainer);
    return SACCADE_OK;
}

const errand errands[] = {{"SMT", 300, classify_by_patches},
                          {"TDFN", 250, classify_by_fixations},
                          {"episode", 80, step_an_episode},
                          {"saliency", 60, filter_and_draw},
                          {"selector", 100, select_patches},
                          {"file", 50, convert_a_file},
                          {"loader", 50, use_a_loader},
                          {"mistake", 100, make_a_mistake},
                          {"loading", 5, load_a_model},
                          {"training", 5, train_two_steps},
                          {0}};
