/* Every family of checkpoints gives its own library's answers, labels and settings. */
#include "checkpoint_support.h"
#include "model_fixtures.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

START_TEST(answers_equal_the_peers)
{
    assert_answers(fixture_path("models/%s", model_fixtures[_i]), model_fixtures[_i]);
}
END_TEST

static const struct {
    const char *fixture, *file, *changes;
} same_meaning[] = {
    {"hf-vit", "config.json", "{'num_channels': 3.0, 'hidden_size': 30.0}"},
    {"hf-vit", "config.json", "{'architectures': 'remove', 'id2label': 'remove'}"},
    {"hf-vit", "config.json", "{'layer_norm_eps': 'remove', 'hidden_act': 'remove'}"},
    {"hf-vit", "config.json", "{'patch_size': [8, 8], 'head_dim': 10, 'pruned_heads': {}}"},
    {"hf-vit", "config.json", "{'saccade': {'format_version': 1, 'position_encoding': 'table'}}"},
    {"hf-vit", "preprocessor_config.json",
     "{'image_processor_type': 'ViTImageProcessorFast', 'do_pad': null, 'crop_size': null,"
     " 'size': {'height': 32, 'width': 32, 'shortest_edge': null}}"},
    {"hf-vit-headless-shards", "config.json", "{'id2label': {'0': 'left', '1': 'over'}}"},
    {"timm-vit", "config.json", "{'model_args': {'drop_path_rate': 0.1, 'act_layer': 'gelu'}}"},
    {"timm-vit", "config.json",
     "{'pretrained_cfg': 'remove', 'input_size': [3, 16, 16], 'crop_pct': 0.9,"
     " 'mean': [0.5, 0.5, 0.5], 'std': [0.5, 0.5, 0.5]}"},
    {"timm-fc-norm", "config.json", "{'model_args': {'global_pool': null}}"},
};

START_TEST(another_spelling_changes_nothing)
{
    copy_fixture(same_meaning[_i].fixture);
    edit_json(same_meaning[_i].file, same_meaning[_i].changes);
    assert_answers(COPY, same_meaning[_i].fixture);
}
END_TEST

START_TEST(a_byte_order_mark_is_skipped)
{
    copy_fixture("hf-vit");
    const char text[] = "\xEF\xBB\xBF{\r\n\"size\": 32\r\n}\r\n";
    write_whole_file(temporary_path("model/preprocessor_config.json"), text, strlen(text));
    assert_answers(COPY, "hf-vit");
}
END_TEST

START_TEST(shards_may_be_symlinks_as_in_the_hub_cache)
{
    copy_fixture("hf-vit-headless-shards");
    json_t *index = json_load_file(temporary_path("model/model.safetensors.index.json"), 0, NULL);
    ck_assert_int_eq(mkdir(temporary_path("blobs"), 0700), 0);
    const char *tensor;
    json_t *shard;
    int moved = 0;
    json_object_foreach(json_object_get(index, "weight_map"), tensor, shard)
    {
        const char *name = json_string_value(shard);
        if (access(temporary_path("blobs/%s", name), F_OK) == 0)
            continue;
        char target[PATH_MAX];
        snprintf(target, sizeof target, "../blobs/%s", name);
        const char *link = temporary_path("model/%s", name);
        ck_assert_int_eq(rename(link, temporary_path("blobs/%s", name)), 0);
        ck_assert_int_eq(symlink(target, link), 0);
        moved++;
    }
    ck_assert_int_gt(moved, 1);
    json_decref(index);
    assert_answers(COPY, "hf-vit-headless-shards");
}
END_TEST

static const struct {
    const char *fixture, *changes;
    int32_t class_index;
    const char *label;
} labels[] = {
    {"hf-vit", "{}", 0, "tabby, tabby cat"},
    {"hf-vit", "{}", 3, "猫"},
    {"hf-vit", "{'id2label': {'2': 1987}}", 2, "1987"},
    {"hf-vit", "{'id2label': 'remove'}", 6, "6"},
    {"hf-dinov2", "{}", 0, NULL},
    {"timm-vit", "{}", 1, "café au lait"},
    {"timm-deit3", "{}", 2, "a \"quoted\" name"},
    {"timm-deit3", "{}", 3, "3"},
    {"timm-distilled", "{}", 5, "5"},
};

START_TEST(labels_come_from_the_checkpoint)
{
    copy_fixture(labels[_i].fixture);
    edit_json("config.json", labels[_i].changes);
    saccade_smt *model;
    ASSERT_OK(load_model(COPY, NULL, &model));
    ck_assert_pstr_eq(saccade_smt_label(model, labels[_i].class_index), labels[_i].label);
    saccade_smt_destroy(model);
}
END_TEST

START_TEST(every_stored_value_counts_as_a_parameter)
{
    copy_fixture("hf-vit");
    weights_file weights = read_weights();
    saccade_smt *model;
    ASSERT_OK(load_model(COPY, NULL, &model));
    ck_assert_int_eq(saccade_smt_property(model, SACCADE_SMT_PARAMETERS), weights.size / 4);
    ck_assert_int_eq(saccade_smt_property(model, SACCADE_SMT_DEFAULT_PATCHES), 16);
    saccade_smt_destroy(model);
    write_weights(&weights, 0);
}
END_TEST

enum { TRAINED_PATCHES = 8 };

static void chosen_patches(const saccade_options *options, int32_t patches[TRAINED_PATCHES])
{
    saccade_smt *model;
    saccade_image *image;
    saccade_result *result;
    ASSERT_OK(load_model(COPY, options, &model));
    ASSERT_OK(saccade_image_load(fixture_path("models/photos/wide.png"), NULL, &image));
    ASSERT_OK(saccade_result_create(&result));
    ASSERT_OK(saccade_smt_classify(model, &image, 1, NULL, result));
    size_t count;
    const int32_t *chosen = saccade_result_patches(result, 0, &count);
    ck_assert_uint_eq(count, TRAINED_PATCHES);
    memcpy(patches, chosen, count * sizeof *chosen);
    saccade_result_destroy(result);
    saccade_image_destroy(image);
    saccade_smt_destroy(model);
}

START_TEST(own_settings_choose_the_patches)
{
    int32_t from_checkpoint[TRAINED_PATCHES], from_options[TRAINED_PATCHES], plain[TRAINED_PATCHES];
    copy_fixture("smt-linear");
    chosen_patches(NULL, from_checkpoint);
    edit_json("config.json", "{'saccade': {'saliency': null}}");
    chosen_patches(NULL, plain);
    saccade_options *options = options_from("tau=0.1 sigma_surround=3");
    chosen_patches(options, from_options);
    saccade_options_destroy(options);
    ck_assert_mem_eq(from_checkpoint, from_options, sizeof plain);
    ck_assert_mem_ne(from_checkpoint, plain, sizeof plain);
}
END_TEST

typedef struct progress_log {
    int calls, cancel_at;
    int64_t done, total;
    pid_t thread;
} progress_log;

static int32_t log_progress(void *user, int64_t done, int64_t total)
{
    progress_log *log = user;
    ck_assert_int_eq(gettid(), log->thread);
    ck_assert(done >= log->done && done <= total);
    log->done = done;
    log->total = total;
    return ++log->calls == log->cancel_at;
}

START_TEST(loading_reports_progress_and_stops_at_any_report)
{
    saccade_options *options = options_from("%s", "");
    progress_log log = {.thread = gettid()};
    ASSERT_OK(saccade_options_set_progress(options, log_progress, &log));
    saccade_smt *model;
    ASSERT_OK(load_model(fixture_path("models/hf-dinov2"), options, &model));
    saccade_smt_destroy(model);
    ck_assert(log.calls > 1 && log.total > 0 && log.done == log.total);
    for (int call = log.calls; call > 0; call--) {
        log = (progress_log){.cancel_at = call, .thread = gettid()};
        ASSERT_FAILS(load_model(fixture_path("models/hf-dinov2"), options, &model),
                     SACCADE_ERROR_CANCELLED, "cancelled");
        ck_assert_int_eq(log.calls, call);
    }
    saccade_options_destroy(options);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, answers_equal_the_peers, 0, COUNT_OF(model_fixtures));
    tcase_add_loop_test(tests, another_spelling_changes_nothing, 0, COUNT_OF(same_meaning));
    tcase_add_test(tests, a_byte_order_mark_is_skipped);
    tcase_add_test(tests, shards_may_be_symlinks_as_in_the_hub_cache);
    tcase_add_loop_test(tests, labels_come_from_the_checkpoint, 0, COUNT_OF(labels));
    tcase_add_test(tests, every_stored_value_counts_as_a_parameter);
    tcase_add_test(tests, own_settings_choose_the_patches);
    tcase_add_test(tests, loading_reports_progress_and_stops_at_any_report);
}
