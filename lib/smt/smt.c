#include "core/error.h"
#include "core/floats.h"
#include "core/idle.h"
#include "core/options.h"
#include "io/image/image.h"
#include "io/loader.h"
#include "saliency/chain.h"
#include "smt/budget/acuity.h"
#include "smt/budget/calibration.h"
#include "smt/forward.h"
#include "smt/prepare.h"
#include "smt/session.h"

#include <saccade/smt.h>

#include <stdlib.h>

struct saccade_smt {
    saccade_context *context;
    vit vit;
    saccade_filter_settings saliency;
    calibration calibration;
    idle_list sessions;
};

static saccade_status load(saccade_smt *model, const char *folder, const saccade_options *options)
{
    engine engine;
    saccade_status status = engine_open(&engine, model->context);
    if (status == SACCADE_OK)
        status = vit_load(&model->vit, &engine, folder, options);
    engine_close(&engine);
    model->saliency = saliency_settings(options, model->vit.config.saliency);
    model->calibration = (calibration){usual_rule(&model->vit.config), 1};
    const char *path = option_string(options, OPTION_CALIBRATION);
    if (status == SACCADE_OK && *path)
        status = calibration_read(path, options, model->context, &model->vit, &model->calibration);
    return status;
}

saccade_status saccade_smt_load(saccade_context *context, const char *folder,
                                const saccade_options *options, saccade_smt **model)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(model);
    *model = NULL;
    REQUIRE(context);
    REQUIRE(folder);
    saccade_smt *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return FAIL_MEMORY();
    loaded->context = context_retain(context);
    const saccade_status status = load(loaded, folder, options);
    if (status == SACCADE_OK)
        *model = loaded;
    else
        saccade_smt_destroy(loaded);
    return status;
}

void saccade_smt_destroy(saccade_smt *model)
{
    if (!model)
        return;
    for (smt_session *session; (session = idle_take(&model->sessions));)
        session_destroy(session);
    vit_release(&model->vit, model->context);
    saccade_context_destroy(model->context);
    free(model);
}

/* Image i gets counts[i] patches, or `common` of them where there are no counts. */
static saccade_status reserve_result(const vit_config *config, size_t images, const int32_t *counts,
                                     int32_t common, bool with_acuity, saccade_result *result)
{
    const int32_t total = vit_patch_count(config);
    size_t patches = 0;
    for (size_t i = 0; i < images; i++) {
        const int32_t count = counts ? counts[i] : common;
        if (count < 1 || count > total)
            return FAIL(SACCADE_ERROR_ARGUMENT,
                        "patches must be from 1 to %d for this model, not %d", total, count);
        patches += count;
    }
    TRY(result_reserve(result,
                       (result_shape){images, config->class_count, config->block.width, patches, 0,
                                      input_size(config), with_acuity ? total : 0}));
    for (size_t i = 0; i < images; i++)
        result->patch_starts[i + 1] = result->patch_starts[i] + (counts ? counts[i] : common);
    return SACCADE_OK;
}

/* Fills a result that has been reserved. */
static saccade_status run(saccade_smt *model, saccade_image *const *images, const int32_t *patches,
                          const budget_plan *plan, const saccade_options *options,
                          saccade_result *result)
{
    smt_session *session = idle_take(&model->sessions);
    if (!session)
        TRY(session_create(model->context, &model->vit, &model->saliency, &session));
    const saccade_status status =
        session_classify(session, images, result->shape.images, patches, plan, options, result);
    session_destroy(idle_put(&model->sessions, session));
    return status;
}

/* With no plan, on the patches that the model was trained with. */
static saccade_status run_plan(saccade_smt *model, saccade_image *const *images, size_t count,
                               const budget_plan *plan, const saccade_options *options,
                               saccade_result *result)
{
    const vit_config *config = &model->vit.config;
    const bool saves = plan && !plan_is_plain(config, plan);
    TRY(reserve_result(config, count, NULL,
                       saves ? patches_in_view(config, plan) : config->trained_patches, saves,
                       result));
    return run(model, images, NULL, saves ? plan : NULL, options, result);
}

static saccade_status classify(saccade_smt *model, saccade_image *const *images, size_t count,
                               const int32_t *patches, const int32_t *patch_counts,
                               const saccade_options *options, saccade_result *result)
{
    TRY(check_batch(model->context, images, count));
    const vit_config *config = &model->vit.config;
    const bool has_budget = option_is_set(options, OPTION_BUDGET);
    if (patch_counts || option_is_set(options, OPTION_PATCHES)) {
        if (has_budget)
            return FAIL(SACCADE_ERROR_ARGUMENT, "budget and patches cannot go together");
        TRY(reserve_result(config, count, patch_counts,
                           (int32_t)option_int(options, OPTION_PATCHES), false, result));
        return run(model, images, patches, NULL, options, result);
    }
    const double budget =
        has_budget ? option_float(options, OPTION_BUDGET) : model->calibration.budget;
    budget_plan plan;
    TRY(plan_budget(config, &model->calibration.rule, budget, &plan));
    return run_plan(model, images, count, &plan, options, result);
}

saccade_status saccade_smt_classify(saccade_smt *model, saccade_image *const *images, size_t count,
                                    const saccade_options *options, saccade_result *result)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(result);
    result->count = 0;
    REQUIRE(model);
    return classify(model, images, count, NULL, NULL, options, result);
}

saccade_status saccade_smt_classify_patches(saccade_smt *model, saccade_image *const *images,
                                            size_t count, const int32_t *patches,
                                            const int32_t *patch_counts,
                                            const saccade_options *options, saccade_result *result)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(result);
    result->count = 0;
    REQUIRE(model);
    if (count > 0) {
        REQUIRE(patches);
        REQUIRE(patch_counts);
    }
    return classify(model, images, count, patches, patch_counts, options, result);
}

typedef struct photos {
    saccade_smt *model;
    saccade_image *const *images;
} photos;

static saccade_status run_photos(void *user, const budget_plan *plan, size_t first, size_t count,
                                 saccade_result *result)
{
    const photos *photos = user;
    return run_plan(photos->model, photos->images + first, count, plan, NULL, result);
}

saccade_status saccade_smt_calibrate(saccade_smt *model, saccade_image *const *images, size_t count,
                                     const saccade_options *options, const char *path)
{
    enum { LEAST_PHOTOS = 8 };
    USE_DEFAULT_FLOATS;
    REQUIRE(model);
    REQUIRE(path);
    TRY(check_batch(model->context, images, count));
    if (count < LEAST_PHOTOS)
        return FAIL(SACCADE_ERROR_ARGUMENT, "calibration needs at least %d photos, not %zu",
                    LEAST_PHOTOS, count);
    if (option_is_set(options, OPTION_PATCHES))
        return FAIL(SACCADE_ERROR_ARGUMENT, "calibration fits a budget, not a count of patches");
    TRY(calibration_check_target(path));
    calibration fitted = {.budget = option_is_set(options, OPTION_BUDGET)
                                        ? option_float(options, OPTION_BUDGET)
                                        : 0.33};
    fit_record record = {.photos = count};
    TRY(calibration_fit(&model->vit.config, run_photos, &(photos){model, images}, options, &fitted,
                        &record));
    return calibration_write(path, model->context, &model->vit, &fitted, &record);
}

saccade_status saccade_smt_prepare(const saccade_smt *model, const saccade_image *image,
                                   saccade_image **prepared)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(prepared);
    *prepared = NULL;
    REQUIRE(model);
    REQUIRE(image);
    const vit_config *config = &model->vit.config;
    uint8_t *rgb;
    TRY(image_create(config->input_width, config->input_height, prepared, &rgb));
    host_buffer scratch = {0};
    const saccade_status status =
        prepare_rows(config, image, 0, config->input_height, &scratch, rgb);
    host_buffer_release(&scratch);
    if (status != SACCADE_OK) {
        saccade_image_destroy(*prepared);
        *prepared = NULL;
    }
    return status;
}

saccade_status saccade_smt_loader(const saccade_smt *model, const saccade_options *options,
                                  saccade_loader **loader)
{
    REQUIRE(loader);
    *loader = NULL;
    REQUIRE(model);
    const vit_config *config = &model->vit.config;
    return loader_create(model->context, plan_input, config, sizeof *config, options, loader);
}

saccade_status saccade_smt_saliency(const saccade_smt *model, saccade_saliency **chain)
{
    REQUIRE(chain);
    *chain = NULL;
    REQUIRE(model);
    return saliency_create(model->context, model->saliency, chain);
}

int64_t saccade_smt_property(const saccade_smt *model, int32_t property)
{
    if (!model)
        return -1;
    const vit_config *config = &model->vit.config;
    const int64_t properties[] = {
        [SACCADE_SMT_INPUT_WIDTH] = config->input_width,
        [SACCADE_SMT_INPUT_HEIGHT] = config->input_height,
        [SACCADE_SMT_PATCH_SIZE] = config->patch_size,
        [SACCADE_SMT_PATCH_COUNT] = vit_patch_count(config),
        [SACCADE_SMT_DEFAULT_PATCHES] = config->trained_patches,
        [SACCADE_SMT_CLASS_COUNT] = config->class_count,
        [SACCADE_SMT_EMBEDDING_SIZE] = config->block.width,
        [SACCADE_SMT_DEPTH] = config->depth,
        [SACCADE_SMT_HEADS] = config->block.heads,
        [SACCADE_SMT_PARAMETERS] = model->vit.parameter_count,
        [SACCADE_SMT_DENSE_MACS] = vit_dense_macs(config),
    };
    return (uint32_t)property < sizeof properties / sizeof properties[0] ? properties[property]
                                                                         : -1;
}

const char *saccade_smt_label(const saccade_smt *model, int32_t class_index)
{
    if (!model || class_index < 0 || class_index >= model->vit.config.class_count)
        return NULL;
    return model->vit.config.labels[class_index];
}
