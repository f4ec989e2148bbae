/* Each numeric option at its least and its most, through the calls that read it: a finite answer or
 * a refusal, in a modest amount of memory. */
#include "calls.h"
#include "sweeps.h"

#include "core/finite.h"

#include <math.h>
#include <stdio.h>
#include <sys/resource.h>

static saccade_context *context;
static const char *setting;
static int answers;

static bool succeeds(saccade_status status)
{
    ck_assert_msg(status == SACCADE_OK || status == SACCADE_ERROR_ARGUMENT ||
                      status == SACCADE_ERROR_LIMIT || status == SACCADE_ERROR_NUMERIC,
                  "%s: status %d: %s", setting, status, saccade_error_message());
    return status == SACCADE_OK;
}

static void expect_finite(const float *values, size_t count)
{
    ck_assert_msg(count > 0 && all_finite(values, count), "%s gives NaN or infinity", setting);
    answers++;
}

static void filter_and_select(const saccade_options *options)
{
    saccade_image *image;
    saccade_saliency *chain;
    saccade_selector *selector;
    if (!succeeds(saccade_image_load(fixture_path("models/photos/wide.png"), options, &image)))
        return;
    const size_t count = (size_t)saccade_image_width(image) * saccade_image_height(image);
    float *values = test_memory(count, sizeof *values);
    ASSERT_OK(saccade_saliency_create(context, options, &chain));
    ASSERT_OK(saccade_saliency_run(chain, image));
    ASSERT_OK(saccade_saliency_read(chain, SACCADE_STAGE_MAP, values, count));
    expect_finite(values, count);
    ASSERT_OK(saccade_selector_create(context, options, &selector));
    int32_t patch;
    if (succeeds(saccade_selector_select(selector, image, 1, &patch))) {
        ASSERT_OK(saccade_selector_scores(selector, values, count));
        expect_finite(values, count);
    }
    saccade_selector_destroy(selector);
    saccade_saliency_destroy(chain);
    saccade_image_destroy(image);
}

static void classify_with_both(const saccade_options *options)
{
    saccade_smt *smt;
    saccade_tdfn *tdfn;
    saccade_result *result;
    ASSERT_OK(saccade_result_create(&result));
    ASSERT_OK(saccade_smt_load(context, fixture_path("models/timm-deit3"), options, &smt));
    ASSERT_OK(saccade_tdfn_load(context, fixture_path("tdfn/saved-run"), options, &tdfn));
    for (int is_smt = 0; is_smt < 2; is_smt++) {
        if (!succeeds(is_smt ? saccade_smt_classify(smt, photos, 2, options, result)
                             : saccade_tdfn_classify(tdfn, photos, 2, options, result)))
            continue;
        size_t count;
        const float *probabilities = saccade_result_probabilities(result, 1, &count);
        expect_finite(probabilities, count);
    }
    saccade_tdfn_destroy(tdfn);
    saccade_smt_destroy(smt);
    saccade_result_destroy(result);
}

/* A run that plans to take much memory is made only in the long form. */
static void make_a_step(const char *model)
{
    static int runs;
    const size_t most_bytes = (size_t)(is_long("options") ? 1024 : 8) << 20;
    const char *folder = text_of("%s", temporary_path("run-%d", runs++));
    saccade_options *options = options_from("%s batch_size=2 %s", model, setting);
    saccade_dataset *few = stripes(0, 4, NULL);
    saccade_trainer *trainer = NULL;
    size_t backend, host;
    double loss;
    if (succeeds(saccade_trainer_plan(context, few, folder, options, &backend, &host)) &&
        backend + host <= most_bytes &&
        succeeds(saccade_trainer_create(context, few, folder, options, &trainer)) &&
        succeeds(saccade_trainer_backward(trainer, NULL, NULL, 0, &loss)) &&
        succeeds(saccade_trainer_update(trainer, -1)) && succeeds(saccade_trainer_save(trainer)))
        expect_finite(&(float){(float)loss}, 1);
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(few);
    saccade_options_destroy(options);
}

static void try_setting(uint32_t scopes)
{
    saccade_options *options = options_from("threads=1 %s", setting);
    ASSERT_OK(saccade_context_create(options, &context));
    if (scopes & SACCADE_SCOPE_CONTEXT)
        scopes = ~0U;
    if (scopes & (SACCADE_SCOPE_IMAGE | SACCADE_SCOPE_SALIENCY | SACCADE_SCOPE_SELECTOR))
        filter_and_select(options);
    if (scopes & (SACCADE_SCOPE_SALIENCY | SACCADE_SCOPE_CLASSIFY | SACCADE_SCOPE_FIXATE |
                  SACCADE_SCOPE_LOAD))
        classify_with_both(options);
    if (scopes & (SACCADE_SCOPE_TRAIN | SACCADE_SCOPE_TDFN))
        make_a_step(TINY);
    if (scopes & (SACCADE_SCOPE_TRAIN | SACCADE_SCOPE_SMT | SACCADE_SCOPE_SALIENCY))
        make_a_step(TINY_SMT "depth=1 patches=5");
    if (scopes == SACCADE_SCOPE_SMT)
        make_a_step(text_of("start=%s", fixture_path("models/timm-deit3")));
    saccade_context_destroy(context);
    saccade_options_destroy(options);
}

START_TEST(an_option_at_its_limit_gives_an_answer_or_a_refusal)
{
    int tried = 0;
    const saccade_option_info *info;
    for (size_t i = 0; (info = saccade_option_at(i)); i++) {
        if (info->type == SACCADE_OPTION_STRING)
            continue;
        double value = _i ? info->maximum : info->minimum;
        if (SANITIZED && strcmp(info->name, "threads") == 0)
            value = fmin(value, 32); /* each costs a sanitizer milliseconds */
        setting = text_of("%s=%.17g", info->name, value);
        tcase_fn_start(setting, __FILE__, __LINE__); /* names the option in a crash */
        try_setting(info->scopes);
        tried++;
    }
    ck_assert_int_gt(answers, tried);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    ck_assert_int_lt(usage.ru_maxrss, 2 << 20); /* KiB */
    printf("%d options, %d answers, %ld MiB\n", tried, answers, usage.ru_maxrss >> 10);
}
END_TEST

void add_extreme_option_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_option_at_its_limit_gives_an_answer_or_a_refusal, 0, 2);
}
