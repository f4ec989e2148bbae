/* Whole models against the CPU, each run often enough that its graphs replay on new inputs. */
#include "gpu.h"
#include "io/checkpoint/tensor_store.h"
#include "models.h"
#include "smt_runs.h"
#include "wide_vit.h"

#include <math.h>

#define ON_CPU "precision=f32 threads=1"

enum { ROUNDS = 4 };

static stand_in_state counts_of(const stand_in_state *stand_in)
{
    return stand_in ? *stand_in : (stand_in_state){0};
}

/* Since `warm`, the stand-in has seen graphs and nothing else. */
static void assert_replayed(const stand_in_state *stand_in, const stand_in_state *warm)
{
    if (!stand_in)
        return;
    ck_assert_int_gt(stand_in->graph_launches, warm->graph_launches);
    ck_assert_int_eq(stand_in->launches, warm->launches);
    ck_assert_int_eq(stand_in->allocations, warm->allocations);
}

static double distance(const float *actual, const float *expected, size_t count)
{
    double *wide = test_memory(count, sizeof(double));
    for (size_t i = 0; i < count; i++)
        wide[i] = expected[i];
    return count ? relative_error(actual, wide, count) : 0;
}

typedef const int32_t *(*choices_reader)(const saccade_result *, size_t, size_t *);

/* Destroys both. */
static void assert_alike(saccade_result *actual, saccade_result *expected, choices_reader choices,
                         double tolerance)
{
    for (size_t i = 0, count; i < saccade_result_count(expected); i++) {
        const int32_t *chosen = choices(expected, i, &count);
        ck_assert_mem_eq(choices(actual, i, NULL), chosen, count * sizeof *chosen);
        const float *values = saccade_result_logits(expected, i, &count);
        ck_assert_double_le(distance(saccade_result_logits(actual, i, NULL), values, count),
                            tolerance);
        values = saccade_result_embedding(expected, i, &count);
        ck_assert_double_le(distance(saccade_result_embedding(actual, i, NULL), values, count),
                            tolerance);
    }
    saccade_result_destroy(actual);
    saccade_result_destroy(expected);
}

static saccade_image **noise_of_size(size_t count, int width, int height)
{
    saccade_image **images = test_memory(count, sizeof(saccade_image *));
    for (size_t i = 0; i < count; i++)
        images[i] = wrap_pixels(random_bytes((size_t)3 * width * height), width, height,
                                SACCADE_FORMAT_RGB);
    return images;
}

static saccade_selector *selector_on(const char *settings, const char *chain)
{
    saccade_context *context = context_from("%s", settings);
    saccade_options *options = options_from("%s", chain);
    saccade_selector *selector;
    ASSERT_OK(saccade_selector_create(context, options, &selector));
    saccade_options_destroy(options);
    saccade_context_destroy(context);
    return selector;
}

START_TEST(the_selector_chooses_the_same_patches)
{
    enum { BATCH = 3, KEEP = 6 };
    const char *chain = _i ? "patch_size=8 order=4" : "patch_size=8";
    const stand_in_state *stand_in = find_stand_in();
    saccade_selector *gpu = selector_on(on_gpu(""), chain), *cpu = selector_on(ON_CPU, chain);
    stand_in_state warm;
    for (int round = 0; round < ROUNDS; round++) {
        saccade_image **images = noise_of_size(BATCH, 41, 32);
        int32_t actual[BATCH * KEEP], expected[BATCH * KEEP];
        warm = counts_of(stand_in);
        ASSERT_OK(saccade_selector_select_batch(gpu, images, BATCH, KEEP, actual));
        ASSERT_OK(saccade_selector_select_batch(cpu, images, BATCH, KEEP, expected));
        ck_assert_mem_eq(actual, expected, sizeof expected);
        destroy_images(images, BATCH);
    }
    assert_replayed(stand_in, &warm);
    saccade_selector_destroy(gpu);
    saccade_selector_destroy(cpu);
}
END_TEST

static saccade_smt *smt_on(const char *settings, const char *folder)
{
    saccade_context *context = context_from("%s", settings);
    saccade_smt *model;
    ASSERT_OK(saccade_smt_load(context, folder, NULL, &model));
    saccade_context_destroy(context);
    return model;
}

static void compare_smt(const char *folder, const char *precision, const char *call,
                        double tolerance)
{
    enum { BATCH = 3 };
    const stand_in_state *stand_in = find_stand_in();
    const int64_t objects = counts_of(stand_in).live_objects;
    saccade_smt *gpu = smt_on(on_gpu(precision), folder), *cpu = smt_on(ON_CPU, folder);
    stand_in_state warm;
    for (int round = 0; round < ROUNDS; round++) {
        saccade_image **images = noise_images(BATCH);
        warm = counts_of(stand_in);
        assert_alike(classify(gpu, images, BATCH, call), classify(cpu, images, BATCH, call),
                     saccade_result_patches, tolerance);
        destroy_images(images, BATCH);
    }
    assert_replayed(stand_in, &warm);
    saccade_smt_destroy(gpu);
    saccade_smt_destroy(cpu);
    ck_assert_int_eq(counts_of(stand_in).live_objects, objects);
}

static const char *const fixtures[] = {"hf-vit",     "hf-deit-teacher", "hf-dinov2",
                                       "smt-linear", "timm-fc-norm",    "timm-no-prefix"};

START_TEST(smt_gives_the_same_answers)
{
    compare_smt(fixture_path("models/%s", fixtures[_i]), "", "patches=3", 2e-5);
    compare_smt(fixture_path("models/%s", fixtures[_i]), "", "budget=0.3", 2e-5);
}
END_TEST

/* The 16-bit tolerances are four roundings. */
static const struct {
    const char *option;
    double tolerance;
} precisions[] = {{"precision=f32", 2e-5}, {"precision=bf16", 0x1p-6}, {"precision=f16", 0x1p-9}};

START_TEST(a_wide_smt_does_in_each_precision)
{
    const stand_in_state *stand_in = find_stand_in();
    const int64_t products = counts_of(stand_in).blas_products;
    compare_smt(write_wide_vit(), precisions[_i].option, "patches=3", precisions[_i].tolerance);
    ck_assert(!stand_in || stand_in->blas_products > products);
}
END_TEST

START_TEST(tdfn_makes_the_same_fixations)
{
    enum { BATCH = 5 };
    const char *const calls[] = {"fixations=3", "fixations=2 policy=sampled seed=4",
                                 "threshold=0.5 max_fixations=4"};
    const stand_in_state *stand_in = find_stand_in();
    saccade_tdfn *gpu = load_reference(on_gpu("")), *cpu = load_reference(ON_CPU);
    stand_in_state warm;
    for (int round = 0; round < ROUNDS; round++) {
        saccade_image **images = noise_of_size(BATCH, SIDE, SIDE);
        warm = counts_of(stand_in);
        assert_alike(classify_images(gpu, images, BATCH, calls[_i]),
                     classify_images(cpu, images, BATCH, calls[_i]), saccade_result_fixations,
                     1e-4);
        destroy_images(images, BATCH);
    }
    if (_i < 2) /* a threshold makes each batch a different sequence */
        assert_replayed(stand_in, &warm);
    saccade_tdfn_destroy(gpu);
    saccade_tdfn_destroy(cpu);
}
END_TEST

/* How far one run's weights are from another's, over the whole model. */
static double weights_apart(const char *run, const char *other)
{
    tensor_store store = {0};
    ASSERT_OK(tensor_store_open(&store, temporary_path("%s", run), NULL));
    double squares = 0;
    for (size_t i = 0, count; i < store.count; i++) {
        const char *name = store.tensors[i].name;
        const float *a =
            stored_values(temporary_path("%s", run), "model.safetensors", name, &count);
        const float *b =
            stored_values(temporary_path("%s", other), "model.safetensors", name, &count);
        for (size_t j = 0; j < count; j++)
            squares += pow(a[j] - b[j], 2);
    }
    tensor_store_close(&store);
    return sqrt(squares);
}

#define RUN TINY "recipe=task epochs=1 batch_size=4 validation=0 dropout=0.1 "

START_TEST(tdfn_trains_as_on_the_cpu_and_repeats_exactly)
{
    const char *settings = _i ? RUN "optimizer=muon" : RUN "optimizer=adamw";
    const stand_in_state *stand_in = find_stand_in();
    const stand_in_state before = counts_of(stand_in);
    saccade_dataset *data = stripes(0, 24, NULL);
    train(data, "start", RUN "learning_rate=0");
    train(data, "cpu", settings);
    train(data, "gpu", on_gpu(settings));
    train(data, "again", on_gpu(settings));
    ck_assert_double_lt(weights_apart("gpu", "cpu"), 0.02 * weights_apart("cpu", "start"));
    ck_assert(same_bytes("gpu", "again", "model.safetensors"));
    ck_assert(!stand_in || stand_in->graph_launches > before.graph_launches);
    ck_assert_int_eq(counts_of(stand_in).live_objects, before.live_objects);
    saccade_dataset_destroy(data);
}
END_TEST

#define WIDE_RUN                                                                                   \
    "arch=smt image_size=8 patch_size=2 width=192 depth=2 heads=3 mlp_width=200 patches=5 "        \
    "batch_size=3 validation=0"

static const double *first_gradient(const char *folder, const char *settings, size_t *count)
{
    saccade_dataset *pictures = stripes(0, 6, NULL);
    saccade_trainer *trainer = open_trainer(pictures, folder, settings);
    ASSERT_OK(saccade_trainer_backward(trainer, NULL, NULL, 0, NULL));
    const double *gradient = gradient_of_run(trainer, count);
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(pictures);
    return gradient;
}

START_TEST(a_wide_smts_gradient_is_the_cpus_in_f32_and_bf16)
{
    size_t count;
    const double *expected = first_gradient("cpu", ON_CPU " " WIDE_RUN, &count);
    const double *actual =
        first_gradient("gpu", on_gpu(text_of("%s " WIDE_RUN, precisions[_i].option)), &count);
    ck_assert_double_le(difference_between(actual, expected, count), precisions[_i].tolerance);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_selector_chooses_the_same_patches, 0, 2);
    tcase_add_loop_test(tests, smt_gives_the_same_answers, 0, COUNT_OF(fixtures));
    tcase_add_loop_test(tests, a_wide_smt_does_in_each_precision, 0, 3);
    tcase_add_loop_test(tests, a_wide_smts_gradient_is_the_cpus_in_f32_and_bf16, 0, 2);
    tcase_add_loop_test(tests, tdfn_makes_the_same_fixations, 0, 3);
    tcase_add_loop_test(tests, tdfn_trains_as_on_the_cpu_and_repeats_exactly, 0, 2);
}
