/* Every public function refuses each bad argument, and then still works. */
#include "calls.h"
#include "probe.h"

#include <math.h>
#include <stdlib.h>

enum { EDGE = 16, AREA = EDGE * EDGE };

static saccade_context *context;
static saccade_image *image, *on_gpu;
static saccade_result *result;
static saccade_image *pair[2], *with_null[2], *with_gpu[2];
static float ones[AREA], with_nan[AREA], with_infinity[AREA], negative[AREA], floats[1024];
static int32_t integers[64];
static uint8_t bytes[3 * AREA];
static const char *not_a_folder = "/dev/null/folder";

#define IMAGE POINTER_TO(saccade_image, image, on_gpu)
#define POINTER_TO(type, ...) AMONG(type *, __VA_ARGS__, NULL)
#define BATCH POINTER(pair, with_null, with_gpu), ITEMS(2)
#define FINITE POINTER(ones, with_nan, with_infinity)
#define INTEGERS(...) ((int32_t[]){__VA_ARGS__})

static saccade_view views[32];
static size_t view_count;

#define ADD_VIEW(change)                                                                           \
    (views[view_count] = views[0], views[view_count].change, (void)view_count++)

/* The first is good. Those after `for_maps` are good for a map, which has no range. */
static size_t list_views(void)
{
    views[view_count++] = (saccade_view){sizeof(saccade_view),
                                         SACCADE_FORMAT_GRAY,
                                         SACCADE_TYPE_F32,
                                         SACCADE_DEVICE_HOST,
                                         ones,
                                         EDGE,
                                         EDGE,
                                         EDGE * sizeof(float),
                                         sizeof(float),
                                         0,
                                         0,
                                         1};
    ADD_VIEW(size = 0), ADD_VIEW(size = sizeof(saccade_view) - 1);
    ADD_VIEW(format = 0), ADD_VIEW(format = INT32_MIN), ADD_VIEW(format = INT32_MAX);
    ADD_VIEW(type = 0), ADD_VIEW(type = INT32_MAX), ADD_VIEW(device = -1), ADD_VIEW(device = 1);
    ADD_VIEW(data = NULL), ADD_VIEW(data = with_nan), ADD_VIEW(data = with_infinity);
    ADD_VIEW(width = 0), ADD_VIEW(width = INT32_MIN), ADD_VIEW(width = INT32_MAX);
    ADD_VIEW(height = 0), ADD_VIEW(height = -1), ADD_VIEW(height = INT32_MAX);
    ADD_VIEW(row_stride = INT64_MIN), ADD_VIEW(row_stride = INT64_MAX / EDGE + 1);
    ADD_VIEW(pixel_stride = INT64_MAX), ADD_VIEW(channel_stride = INT64_MIN);
    const size_t for_maps = view_count;
    ADD_VIEW(black = NAN), ADD_VIEW(black = -INFINITY), ADD_VIEW(black = 1);
    ADD_VIEW(white = NAN), ADD_VIEW(white = INFINITY), ADD_VIEW(white = 0.5F);
    return for_maps;
}

/* One of the first `count` views, or NULL. */
static const saccade_view *view_among(size_t count)
{
    const size_t choice = probe_choose(-1, "the views", count + 1);
    return choice < count ? &views[choice] : NULL;
}

static int32_t sum_alone(void *user, float *values, int64_t count, int32_t device, void *stream)
{
    (void)user, (void)values, (void)count, (void)device, (void)stream;
    return 0;
}

static void probe_options(void)
{
    saccade_options *options = options_from("threads=1");
    int64_t whole;
    double real;
    const char *text;
    GIVES(NULL, saccade_version);
    GIVES(NULL, saccade_error_message);
    GIVES(NULL, saccade_option_at, ITEMS(0));
    CREATES(options, saccade_options_create);
    PROBE(saccade_options_set_int, SET(options), TEXT("threads", "", "isa"), STRIDE(1, -1));
    PROBE(saccade_options_set_float, SET(options), TEXT("tau", "threads"),
          AMONG(double, 0.3, 0, -1, 1e308, NAN, INFINITY, -INFINITY));
    PROBE(saccade_options_set_string, SET(options), TEXT("isa", "tau"), TEXT("auto", "", "|"));
    PROBE(saccade_options_parse, SET(options), TEXT("seed", "%s%n"),
          TEXT("1", "", "-1", "1.5", "nan", "inf", "1e999", "18446744073709551617"));
    PROBE(saccade_options_get_int, options, TEXT("seed", "tau"), SET(&whole));
    PROBE(saccade_options_get_float, options, TEXT("tau", "isa"), SET(&real));
    PROBE(saccade_options_get_string, options, TEXT("isa", "seed"), SET(&text));
    PROBE(saccade_options_set_progress, SET(options), NULL, NULL);
    PROBE(saccade_options_set_stream, SET(options), NULL);
    PROBE(saccade_options_set_all_reduce, SET(options), SET(&sum_alone), NULL, INDEX(1, 2),
          POSITIVE(2, 1));
    CREATES(context, saccade_context_create, options);
    GIVES(0, saccade_context_threads, SET(context));
    GIVES(NULL, saccade_context_backend, SET(context));
    GIVES(NULL, saccade_context_description, SET(context));
    saccade_options_destroy(options);
}

static void probe_images(void)
{
    size_t size = 0;
    uint8_t *png = NULL;
    for (probe_begin("saccade_image_encode_png"); probe_next();) {
        saccade_bytes_destroy(png);
        png = NULL;
        probe_status(saccade_image_encode_png(IMAGE, SET(&png), SET(&size)));
    }
    CREATES(image, saccade_image_decode, SET(png), COUNT(size, 0, 1, size / 2), NULL);
    saccade_bytes_destroy(png);
    CREATES(image, saccade_image_load,
            TEXT(fixture_path("images/scene.png"), "", "/", "/dev/null", not_a_folder), NULL);
    CREATES(image, saccade_image_wrap, POINTER(bytes), POSITIVE(EDGE), POSITIVE(EDGE),
            STRIDE(EDGE, 0, EDGE - 1, 1 - EDGE), POSITIVE(SACCADE_FORMAT_GRAY, 8));
    CREATES(image, saccade_image_from_view, view_among(view_count));
    GIVES(0, saccade_image_width, SET(image));
    GIVES(0, saccade_image_height, SET(image));
    PROBE(saccade_image_read, IMAGE, POINTER(bytes), ROOM(sizeof bytes));
    CREATES(image, saccade_image_resize, IMAGE, POSITIVE(5), POSITIVE(7),
            POSITIVE(SACCADE_FILTER_BICUBIC, 4));
    CREATES(image, saccade_draw_heat_map, IMAGE, POINTER(ones, with_nan, with_infinity, negative),
            ITEMS(AREA, 0, AREA - 1));
    CREATES(image, saccade_draw_acuity, IMAGE, POSITIVE(4, EDGE + 1),
            POINTER(ones, with_nan, with_infinity, negative), ITEMS(16, 0, 15));
    CREATES(image, saccade_draw_patches, IMAGE, POSITIVE(4, EDGE + 1),
            POINTER(INTEGERS(0, 15), INTEGERS(0, 16), INTEGERS(0, -1)), ITEMS(2));
}

static void probe_saliency(size_t map_views)
{
    saccade_options *options = options_from("patch_size=4");
    saccade_saliency *chain;
    saccade_selector *selector;
    ASSERT_OK(saccade_saliency_create(context, NULL, &chain));
    ASSERT_OK(saccade_selector_create(context, options, &selector));
    CREATES(saliency, saccade_saliency_create, SET(context), NULL);
    PROBE(saccade_saliency_run, SET(chain), IMAGE);
    PROBE(saccade_saliency_read, SET(chain), INDEX(SACCADE_STAGE_MAP, 7), POINTER(floats),
          ROOM(AREA));
    CREATES(selector, saccade_selector_create, SET(context), NULL);
    PROBE(saccade_selector_select, SET(selector), IMAGE, POSITIVE(16, 17), POINTER(integers));
    PROBE(saccade_selector_select_batch, SET(selector), BATCH, POSITIVE(16, 17), POINTER(integers));
    PROBE(saccade_selector_select_map, SET(selector), view_among(map_views), POSITIVE(16, 17),
          POINTER(integers));
    PROBE(saccade_selector_scores, SET(selector), POINTER(floats), ROOM(16));
    saccade_selector_destroy(selector);
    saccade_saliency_destroy(chain);
    saccade_options_destroy(options);
}

static void probe_data_sets(void)
{
    const char *names[] = {"0", "1", "2"}, *unnamed[] = {"0", NULL, "2"};
    static const char list[] = "file,label\nphoto.png,a\n";
    write_whole_file(temporary_path("labels.csv"), list, strlen(list));
    copy_file(fixture_path("images/scene.png"), temporary_path("photo.png"));
    CREATES(dataset, saccade_dataset_open, TEXT(temporary_path("."), "", "/dev/null"), NULL);
    CREATES(dataset, saccade_dataset_from_arrays, view_among(view_count), STRIDE(0),
            POINTER(INTEGERS(0, 2), INTEGERS(0, 3), INTEGERS(0, INT32_MIN)), ITEMS(2, 0),
            POINTER(names, unnamed), ITEMS(3, 0, 2));
    GIVES(0, saccade_dataset_count, SET(data));
    GIVES(NULL, saccade_dataset_label, SET(data), ITEMS(44, 45));
    CREATES(image, saccade_dataset_image, SET(data), ITEMS(44, 45));
    PROBE(saccade_dataset_match, SET(data), POINTER(names, unnamed), ITEMS(3, 0, 2),
          POINTER(integers));
}

static void probe_loader(const saccade_smt *model)
{
    saccade_loader *loader;
    ASSERT_OK(saccade_smt_loader(model, NULL, &loader));
    PROBE(saccade_loader_add_sample, SET(loader), SET(data), ITEMS(44, 45));
    CREATES(image, saccade_loader_next, SET(loader));
    PROBE(saccade_loader_add_file, SET(loader), TEXT("photo.png"));
    PROBE(saccade_loader_add_bytes, SET(loader), POINTER(bytes), COUNT(sizeof bytes));
    saccade_loader_destroy(loader);
}

static void probe_smt(const char *folder, const char *other_kind)
{
    saccade_smt *model;
    saccade_options *budget = options_from("budget=0.6");
    saccade_image *eight[] = {image, image, image, image, image, image, image, image};
    saccade_image *seven[8] = {image, image, image, image, image, image, image};
    ASSERT_OK(saccade_smt_load(context, folder, NULL, &model));
    PROBE(saccade_checkpoint_kind, TEXT(folder, "", not_a_folder), POINTER(integers));
    PROBE(saccade_checkpoint_identify, TEXT(folder, "", not_a_folder), NULL, POINTER(integers));
    CREATES(smt, saccade_smt_load, SET(context), TEXT(folder, "", other_kind, "tdfn-mnist"), NULL);
    PROBE(saccade_smt_classify_patches, SET(model), BATCH,
          POINTER(INTEGERS(0, 1, 2), INTEGERS(1, 1, 2), INTEGERS(0, 1, -1),
                  INTEGERS(0, 1, INT32_MAX)),
          POINTER(INTEGERS(2, 1), INTEGERS(3, 0), INTEGERS(-1, 1), INTEGERS(INT32_MAX, INT32_MAX)),
          NULL, SET(result));
    PROBE(saccade_smt_calibrate, SET(model), POINTER(eight, seven), ITEMS(8, 0, 7), budget,
          TEXT(temporary_path("calibration.json"), "", "/", not_a_folder));
    CREATES(image, saccade_smt_prepare, SET(model), IMAGE);
    CREATES(saliency, saccade_smt_saliency, SET(model));
    CREATES(loader, saccade_smt_loader, SET(model), NULL);
    GIVES(-1, saccade_smt_property, SET(model), INDEX(SACCADE_SMT_DENSE_MACS, 11));
    GIVES(NULL, saccade_smt_label, SET(model), INDEX(0));
    probe_loader(model);

    PROBE(saccade_smt_classify, SET(model), BATCH, budget, SET(result));
    CREATES(result, saccade_result_create);
    PROBE(saccade_result_set_input_buffer, SET(result), NULL, 0);
    GIVES(0, saccade_result_count, SET(result));
    GIVES(NULL, saccade_result_logits, SET(result), ITEMS(1, 2), NULL);
    GIVES(NULL, saccade_result_probabilities, SET(result), ITEMS(1, 2), NULL);
    GIVES(NULL, saccade_result_embedding, SET(result), ITEMS(1, 2), NULL);
    GIVES(NULL, saccade_result_patches, SET(result), ITEMS(1, 2), NULL);
    GIVES(NULL, saccade_result_acuity, SET(result), ITEMS(1, 2), NULL);
    GIVES(0, saccade_result_macs, SET(result), ITEMS(1, 2));
    GIVES(0, saccade_result_top, SET(result), ITEMS(1, 2), POINTER(integers), AMONG(size_t, 1, 0));
    saccade_options_destroy(budget);
    saccade_smt_destroy(model);
}

static void probe_episode(saccade_tdfn *model)
{
    saccade_episode *episode;
    ASSERT_OK(saccade_episode_create(model, NULL, &episode));
    CREATES(episode, saccade_episode_create, SET(model), NULL);
    PROBE(saccade_episode_begin_overview, SET(episode), IMAGE);
    PROBE(saccade_episode_begin, SET(episode), IMAGE);
    GIVES(1, saccade_episode_is_done, SET(episode));
    PROBE(saccade_episode_propose, SET(episode), POINTER(integers), POINTER(integers + 1));
    PROBE(saccade_episode_fixate, SET(episode), POSITIVE(3, 2, 10), POSITIVE(9, 2, 10),
          AMONG(saccade_image *, image, on_gpu));
    GIVES(NULL, saccade_episode_result, SET(episode));
    PROBE(saccade_episode_read, SET(episode), INDEX(SACCADE_HEAD_GENERATOR, 3), POINTER(floats),
          ROOM(POSITIONS));
    CREATES(image, saccade_episode_reconstruct, SET(episode));
    saccade_episode_destroy(episode);
}

static void probe_tdfn(const char *folder, const char *other_kind)
{
    saccade_tdfn *model;
    ASSERT_OK(saccade_tdfn_load(context, folder, NULL, &model));
    CREATES(tdfn, saccade_tdfn_load, SET(context), TEXT(folder, "", other_kind), NULL);
    PROBE(saccade_tdfn_classify, SET(model), BATCH, NULL, SET(result));
    GIVES(NULL, saccade_result_fixations, SET(result), ITEMS(1, 2), NULL);
    CREATES(image, saccade_tdfn_prepare, SET(model), IMAGE);
    CREATES(loader, saccade_tdfn_loader, SET(model), NULL);
    GIVES(-1, saccade_tdfn_property, SET(model), INDEX(SACCADE_TDFN_PARAMETERS, 11));
    GIVES(NULL, saccade_tdfn_label, SET(model), INDEX(CLASSES - 1, CLASSES));
    PROBE(saccade_tdfn_low_resolution_channel, SET(model), IMAGE, POINTER(floats));
    PROBE(saccade_tdfn_high_resolution_channel, SET(model), IMAGE, POSITIVE(3, 10), POSITIVE(9, 2),
          POINTER(floats));
    PROBE(saccade_tdfn_hybrid_encoder, SET(model), FINITE, ITEMS(2, 0, 66), POINTER(floats));
    PROBE(saccade_tdfn_head, SET(model), INDEX(SACCADE_HEAD_CLASSIFIER, 3), FINITE, POINTER(floats),
          ROOM(CLASSES));
    CREATES(image, saccade_draw_fixations, SET(model), IMAGE,
            POINTER(INTEGERS(3, 9), INTEGERS(3, 10), INTEGERS(INT32_MIN, INT32_MAX)), ITEMS(1, 65));
    probe_episode(model);
    saccade_tdfn_destroy(model);
}

static void probe_trainer(const char *settings, const char *folder)
{
    saccade_options *options = options_from("%s batch_size=4 steps=4", settings);
    saccade_trainer *trainer;
    size_t sizes[2];
    float *gradient;
    int64_t count;
    PROBE(saccade_trainer_plan, SET(context), SET(data), TEXT(folder), options, POINTER(sizes),
          POINTER(sizes + 1));
    CREATES(trainer, saccade_trainer_create, SET(context), SET(data),
            TEXT(folder, "", not_a_folder), options);
    ASSERT_OK(saccade_trainer_create(context, data, folder, options, &trainer));
    PROBE(saccade_trainer_backward, SET(trainer), POINTER(pair, with_null),
          POINTER(INTEGERS(0, 2), INTEGERS(0, 3), INTEGERS(0, -1)), ITEMS(2, 0), NULL);
    PROBE(saccade_trainer_gradient, SET(trainer), SET(&gradient), SET(&count), NULL);
    for (probe_begin("saccade_trainer_update"); probe_next();) {
        ASSERT_OK(saccade_trainer_backward(trainer, pair, INTEGERS(0, 1), 2, NULL));
        probe_status(saccade_trainer_update(SET(trainer),
                                            AMONG(double, 0.01, NAN, INFINITY, -INFINITY, 1e300)));
    }
    PROBE(saccade_trainer_save, SET(trainer));
    PROBE(saccade_trainer_run, SET(trainer), NULL);
    GIVES(NULL, saccade_trainer_parameter, SET(trainer), ITEMS(0), NULL, NULL);
    GIVES(-1, saccade_trainer_metric, SET(trainer), INDEX(SACCADE_METRIC_LOSS, 13));
    GIVES(NULL, saccade_trainer_phase, SET(trainer));
    GIVES(NULL, saccade_trainer_label, SET(trainer), INDEX(2, 3));
    saccade_trainer_destroy(trainer);
    saccade_options_destroy(options);
}

static void probe_unreadable(void)
{
    static const char list[] = "file,label\nphoto.png,a\nother.png,b\nempty.png,a\n";
    write_whole_file(temporary_path("labels.csv"), list, strlen(list));
    copy_file(temporary_path("photo.png"), temporary_path("other.png"));
    write_whole_file(temporary_path("empty.png"), "", 0);
    saccade_dataset *flawed;
    ASSERT_OK(saccade_dataset_open(temporary_path("."), NULL, &flawed));
    saccade_trainer *trainer = open_trainer(flawed, "flawed", TINY);
    GIVES(NULL, saccade_trainer_unreadable, SET(trainer), ITEMS(0, 1));
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(flawed);
}

START_TEST(every_function_refuses_every_bad_argument)
{
    for (int i = 0; i < AREA; i++)
        ones[i] = with_nan[i] = with_infinity[i] = negative[i] = 1;
    with_nan[3] = NAN, with_infinity[3] = INFINITY, negative[3] = -1;
    const size_t map_views = list_views();
    saccade_view on_device = views[0];
    on_device.device = SACCADE_DEVICE_CUDA;
    ASSERT_OK(saccade_image_from_view(&on_device, &on_gpu));
    image = wrap_pixels(random_bytes(sizeof bytes), EDGE, EDGE, SACCADE_FORMAT_RGB);
    pair[0] = pair[1] = with_null[0] = with_gpu[0] = image, with_gpu[1] = on_gpu;
    context = context_from("threads=2");
    ASSERT_OK(saccade_result_create(&result));
    const char *smt = text_of("%s", fixture_path("models/timm-deit3"));
    const char *tdfn = text_of("%s", fixture_path("tdfn/reference"));

    probe_options();
    probe_images();
    probe_saliency(map_views);
    probe_data_sets();
    probe_smt(smt, tdfn);
    probe_tdfn(tdfn, smt);
    probe_trainer(TINY, text_of("%s", temporary_path("tdfn")));
    probe_trainer(TINY_SMT, text_of("%s", temporary_path("smt")));
    probe_unreadable();
    DESTROYS(saccade_bytes_destroy), DESTROYS(saccade_context_destroy);
    DESTROYS(saccade_dataset_destroy), DESTROYS(saccade_episode_destroy);
    DESTROYS(saccade_image_destroy), DESTROYS(saccade_loader_destroy);
    DESTROYS(saccade_options_destroy), DESTROYS(saccade_result_destroy);
    DESTROYS(saccade_saliency_destroy), DESTROYS(saccade_selector_destroy);
    DESTROYS(saccade_smt_destroy), DESTROYS(saccade_tdfn_destroy);
    DESTROYS(saccade_trainer_destroy);
    assert_every_export_was_probed();

    saccade_result_destroy(result);
    saccade_context_destroy(context);
    saccade_image_destroy(on_gpu);
    saccade_image_destroy(image);
}
END_TEST

void add_tests(TCase *tests)
{
    add_smt_data(tests);
    tcase_add_test(tests, every_function_refuses_every_bad_argument);
    add_order_tests(tests);
    add_extreme_option_tests(tests);
    add_overflow_tests(tests);
}
