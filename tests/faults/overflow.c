/* A number that overflows inside a pass is an error, never an answer and never a saved model. */
#include "calls.h"

#include "core/context.h"
#include "core/finite.h"

#include <fenv.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The processor's own flag says whether a pass overflowed, however plausible its answer. */
static const saccade_backend *inner;
static bool overflowed;

static saccade_status finish_and_look(saccade_stream *stream, const char **reason)
{
    overflowed |= fetestexcept(FE_OVERFLOW) != 0;
    return inner->finish(stream, reason);
}

/* Between finite logits, a difference that overflows rightly gives a probability of 0. */
static void excused_softmax(saccade_stream *stream, int32_t rows, int32_t width, const float *input,
                            float *output)
{
    overflowed |= fetestexcept(FE_OVERFLOW) != 0;
    inner->softmax(stream, rows, width, input, output);
    feclearexcept(FE_OVERFLOW);
}

static saccade_context *watched_context(const char *settings)
{
    static saccade_backend watching;
    saccade_context *context = context_from("threads=1 %s", settings);
    inner = context->backend;
    watching = *inner;
    watching.finish = finish_and_look;
    watching.softmax = excused_softmax;
    context->backend = &watching;
    return context;
}

static const char *trial;
static int refusals;

static bool judge(saccade_status status, const char *call)
{
    if (status != SACCADE_ERROR_NUMERIC && (overflowed || status != SACCADE_OK))
        ck_abort_msg("%s: %s gave status %d", trial, call, status);
    refusals += status != SACCADE_OK;
    return status == SACCADE_OK;
}

#define ANSWERS(call) (overflowed = false, judge((call), #call))

static void ask_smt(saccade_context *context, const char *folder, saccade_result *result)
{
    static const char *const ways[] = {"seed=0", "patches=2", "budget=0.85", "budget=0.6"};
    saccade_smt *model;
    const saccade_status status = saccade_smt_load(context, folder, NULL, &model);
    ck_assert_msg(status == SACCADE_OK, "%s: %s", trial, saccade_error_message());
    for (int i = 0; i < COUNT_OF(ways); i++) {
        saccade_options *options = options_from("%s", ways[i]);
        if (!ANSWERS(saccade_smt_classify(model, photos, 1, options, result)))
            ck_assert_uint_eq(saccade_result_count(result), 0);
        saccade_options_destroy(options);
    }
    saccade_smt_destroy(model);
}

static void ask_tdfn(saccade_context *context, const char *folder, saccade_result *result)
{
    static const char *const ways[] = {"fixations=1", "max_fixations=1 policy=sampled"};
    saccade_tdfn *model;
    saccade_episode *episode;
    saccade_image *image = NULL;
    float pairs[256], values[1024];
    int32_t x, y;
    ASSERT_OK(saccade_tdfn_load(context, folder, NULL, &model));
    for (int i = 0; i < COUNT_OF(ways); i++) {
        saccade_options *options = options_from("%s", ways[i]);
        ANSWERS(saccade_tdfn_classify(model, photos, 2, options, result));
        saccade_options_destroy(options);
    }
    ASSERT_OK(saccade_episode_create(model, NULL, &episode));
    if (ANSWERS(saccade_episode_begin(episode, photos[0]))) {
        for (int head = 0; head <= SACCADE_HEAD_GENERATOR; head++)
            ANSWERS(saccade_episode_read(episode, head, values, COUNT_OF(values)));
        ANSWERS(saccade_episode_reconstruct(episode, &image));
        if (ANSWERS(saccade_episode_propose(episode, &x, &y)))
            ANSWERS(saccade_episode_fixate(episode, x, y, NULL));
    }
    ANSWERS(saccade_tdfn_high_resolution_channel(model, photos[0], 4, 4, pairs));
    if (ANSWERS(saccade_tdfn_low_resolution_channel(model, photos[0], pairs)) &&
        ANSWERS(saccade_tdfn_hybrid_encoder(model, pairs, 1, pairs)))
        for (int head = 0; head <= SACCADE_HEAD_GENERATOR; head++)
            ANSWERS(saccade_tdfn_head(model, head, pairs, values, COUNT_OF(values)));
    saccade_image_destroy(image);
    saccade_episode_destroy(episode);
    saccade_tdfn_destroy(model);
}

/* Only layers this wide are quantised. */
#define WIDE_SMT                                                                                   \
    "arch=smt image_size=12 patch_size=4 width=128 depth=2 mlp_width=128 optimizer=adamw"

static const struct {
    const char *model, *context;
    void (*ask)(saccade_context *context, const char *folder, saccade_result *result);
} subjects[] = {
    {TINY_SMT, "precision=f32", ask_smt}, {WIDE_SMT, "precision=i16", ask_smt},
    {WIDE_SMT, "precision=i8", ask_smt},  {TINY, "precision=f32", ask_tdfn},
    {TINY, "isa=portable", ask_tdfn},
};

/* Each tensor in turn gets values that are huge when squared, and then as huge as can be. */
START_TEST(huge_weights_give_no_answer_that_overflowed)
{
    train(data, "model", text_of("%s steps=1 batch_size=1 validation=0", subjects[_i].model));
    const char *folder = text_of("%s", temporary_path("model"));
    const char *path = text_of("%s/model.safetensors", folder);
    saccade_context *context = watched_context(subjects[_i].context);
    saccade_result *result;
    ASSERT_OK(saccade_result_create(&result));
    size_t size;
    uint8_t *bytes = read_whole_file(path, &size), *changed = test_memory(size, 1);
    uint64_t length;
    memcpy(&length, bytes, sizeof length);
    json_t *header = json_loadb((char *)bytes + sizeof length, length, 0, NULL), *tensor;
    json_object_del(header, "__metadata__");
    const char *name;
    json_object_foreach(header, name, tensor)
    {
        json_int_t begin, end;
        ck_assert_int_eq(json_unpack(tensor, "{s:[II]}", "data_offsets", &begin, &end), 0);
        for (int largest = 0; largest < 2; largest++) {
            const float bound = largest ? 3e38F : 1e20F;
            float *values = (float *)(changed + sizeof length + length + begin);
            memcpy(changed, bytes, size);
            for (uint32_t i = 0; i < (end - begin) / sizeof *values; i++)
                values[i] = i * i * 2654435761U >> 31 ? bound : -bound;
            remove(path); /* some file systems flush a file that is overwritten */
            write_whole_file(path, changed, size);
            trial = text_of("%s at %g", name, bound);
            subjects[_i].ask(context, folder, result);
        }
    }
    ck_assert_int_gt(refusals, json_object_size(header));
    json_decref(header);
    free(bytes);
    saccade_result_destroy(result);
    saccade_context_destroy(context);
}
END_TEST

START_TEST(a_map_whose_sums_overflow_is_refused)
{
    const saccade_view map = {.size = sizeof map,
                              .format = SACCADE_FORMAT_GRAY,
                              .type = SACCADE_TYPE_F32,
                              .data = &(float){3e38F},
                              .width = 32,
                              .height = 16};
    saccade_context *context = context_from("threads=1");
    saccade_selector *selector;
    int32_t patch;
    ASSERT_OK(saccade_selector_create(context, NULL, &selector));
    ASSERT_FAILS(saccade_selector_select_map(selector, &map, 1, &patch), SACCADE_ERROR_NUMERIC,
                 "too large");
    saccade_selector_destroy(selector);
    saccade_context_destroy(context);
}
END_TEST

static float poison;

/* As if the other rank's part of the gradient were `poison`, and all else like this rank's. */
static int32_t sum_with_twin(void *user, float *values, int64_t count, int32_t device, void *stream)
{
    enum { LONGEST_MESSAGE = 100 };
    (void)user, (void)device, (void)stream;
    for (int64_t i = 0; i < count; i++)
        values[i] *= 2;
    if (count > LONGEST_MESSAGE)
        values[count - 1] += poison;
    return 0;
}

START_TEST(a_bad_gradient_changes_no_weight)
{
    const float bad[] = {NAN, INFINITY, -3e38F};
    saccade_context *context = context_from("threads=1");
    saccade_options *options = options_from("%s batch_size=16", _i ? TINY_SMT : TINY);
    ASSERT_OK(saccade_options_set_all_reduce(options, sum_with_twin, NULL, 0, 2));
    saccade_trainer *trainer;
    ASSERT_OK(saccade_trainer_create(context, data, temporary_path("run"), options, &trainer));
    size_t size;
    const float *before = weights_of_run(trainer, &size);
    for (int i = 0; i < 2 * COUNT_OF(bad); i++) {
        float *gradient;
        int64_t count;
        ASSERT_OK(saccade_trainer_backward(trainer, photos, photo_classes, PHOTOS, NULL));
        ASSERT_OK(saccade_trainer_gradient(trainer, &gradient, &count, NULL));
        *(i % 2 ? &poison : &gradient[count / 2]) = bad[i / 2];
        ASSERT_FAILS(saccade_trainer_update(trainer, -1), SACCADE_ERROR_NUMERIC, "gradient");
        ck_assert_mem_eq(weights_of_run(trainer, &size), before, size * sizeof *before);
        poison = 0;
    }
    ASSERT_OK(saccade_trainer_backward(trainer, photos, photo_classes, PHOTOS, NULL));
    ASSERT_OK(saccade_trainer_update(trainer, -1));
    ck_assert(all_finite(weights_of_run(trainer, &size), size));
    saccade_trainer_destroy(trainer);
    saccade_options_destroy(options);
    saccade_context_destroy(context);
}
END_TEST

START_TEST(a_model_that_diverged_is_not_saved)
{
    const double rates[] = {1e12, 1e20, 1e30};
    saccade_trainer *trainer = open_trainer(data, "run", _i % 2 ? TINY_SMT : TINY);
    ASSERT_OK(saccade_trainer_save(trainer));
    mkdir(temporary_path("good"), 0777);
    copy_file(temporary_path("run/model.safetensors"), temporary_path("good/model.safetensors"));
    ASSERT_OK(saccade_trainer_backward(trainer, photos, photo_classes, PHOTOS, NULL));
    const saccade_status status = saccade_trainer_update(trainer, rates[_i / 2]);
    ck_assert(status == SACCADE_OK || status == SACCADE_ERROR_NUMERIC);
    ASSERT_FAILS(saccade_trainer_save(trainer), SACCADE_ERROR_NUMERIC, "NaN");
    ck_assert(same_bytes("run", "good", "model.safetensors"));
    saccade_trainer_destroy(trainer);
}
END_TEST

void add_overflow_tests(TCase *tests)
{
    tcase_add_loop_test(tests, huge_weights_give_no_answer_that_overflowed, 0, COUNT_OF(subjects));
    tcase_add_test(tests, a_map_whose_sums_overflow_is_refused);
    tcase_add_loop_test(tests, a_bad_gradient_changes_no_weight, 0, 2);
    tcase_add_loop_test(tests, a_model_that_diverged_is_not_saved, 0, 6);
}
