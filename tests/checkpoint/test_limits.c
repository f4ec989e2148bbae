/* The limits on a model, wherever one is read, and JSON at its edges. */
#include "checkpoint_support.h"

#include "io/checkpoint/json_text.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LIMIT = SACCADE_ERROR_LIMIT };

typedef enum reader {
    SMT,
    TDFN,
    SMT_START,
    TDFN_START,
    TEACHER,
    SMT_RUN,
    TDFN_RUN,
    READERS
} reader;

static saccade_status plan(saccade_context *context, const char *folder, const char *settings,
                           const char *limit)
{
    static const uint8_t pixel[3];
    const saccade_view view = {.size = sizeof view,
                               .format = SACCADE_FORMAT_GRAY,
                               .type = SACCADE_TYPE_U8,
                               .data = pixel,
                               .width = 1,
                               .height = 1};
    saccade_dataset *data;
    ASSERT_OK(saccade_dataset_from_arrays(&view, 1, (int32_t[]){0, 1, 2}, 3, NULL, 0, &data));
    saccade_options *options = options_from("%s %s", settings, limit);
    size_t backend, host;
    const saccade_status status =
        saccade_trainer_plan(context, data, folder, options, &backend, &host);
    saccade_options_destroy(options);
    saccade_dataset_destroy(data);
    return status;
}

/* Reads a fixture named saved-run. */
static saccade_status read_as(reader way, const char *limit)
{
    const bool is_tdfn = way == TDFN || way == TDFN_START || way == TDFN_RUN;
    ck_assert_int_eq(chdir(fixture_path(is_tdfn ? "tdfn" : "smt")), 0);
    saccade_context *context = context_from("threads=1");
    saccade_options *options = options_from("%s", limit);
    saccade_smt *smt = NULL;
    saccade_tdfn *tdfn = NULL;
    saccade_status status;
    if (way == SMT)
        status = saccade_smt_load(context, "saved-run", options, &smt);
    else if (way == TDFN)
        status = saccade_tdfn_load(context, "saved-run", options, &tdfn);
    else if (way == TEACHER)
        status =
            plan(context, temporary_path("run"),
                 "arch=smt width=2 depth=1 image_size=8 patch_size=4 distill=1 teacher=saved-run",
                 limit);
    else if (way == SMT_START || way == TDFN_START)
        status = plan(context, temporary_path("run"), "start=saved-run", limit);
    else
        status = plan(context, "saved-run", "resume=1", limit);
    saccade_smt_destroy(smt);
    saccade_tdfn_destroy(tdfn);
    saccade_options_destroy(options);
    saccade_context_destroy(context);
    return status;
}

START_TEST(each_reader_keeps_each_limit)
{
    static const char *const limits[][2] = {
        {"max_header_bytes=1000", "than max_header_bytes (1000)"},
        {"max_header_values=60", "than max_header_values (60)"},
        {"max_nesting=2", "than max_nesting (2)"},
        {"max_parameters=400", "than max_parameters (400)"},
        {"max_input_side=7", "8 pixels on a side are more than max_input_side (7)"},
        {"max_input_patches=15", "16 patches are more than max_input_patches (15)"}};
    const bool has_patches = _i != TDFN && _i != TDFN_START && _i != TDFN_RUN;
    ASSERT_OK(read_as(_i, "max_input_side=8 max_input_patches=16 max_nesting=5"));
    for (int i = 0; i < COUNT_OF(limits) - !has_patches; i++) {
        ASSERT_FAILS(read_as(_i, limits[i][0]), LIMIT, limits[i][1]);
        /* The student meets that limit before its teacher, which has the same input. */
        const bool is_students = _i == TEACHER && strstr(limits[i][0], "side");
        ck_assert_msg(is_students || strstr(saccade_error_message(), "saved-run"), "%s",
                      saccade_error_message());
    }
}
END_TEST

/* Rewrites a file of the copy as `before`, then its own bytes after the opening brace. */
static void begin_with(const char *name, const char *before)
{
    size_t size;
    uint8_t *text = read_whole_file(temporary_path("model/%s", name), &size);
    FILE *file = fopen(temporary_path("model/%s", name), "wb");
    ck_assert_ptr_nonnull(file);
    fputs(before, file);
    for (size_t i = 1; i < size; i++)
        fprintf(file, "%s%c", text[i] == '\n' ? "\r" : "", text[i]);
    fclose(file);
    free(text);
}

START_TEST(a_byte_order_mark_and_crlf_change_nothing)
{
    copy_fixture("hf-vit-headless-shards");
    static const char *const names[] = {"config.json", "preprocessor_config.json",
                                        "model.safetensors.index.json"};
    for (int i = 0; i < COUNT_OF(names); i++)
        begin_with(names[i], "\xEF\xBB\xBF\r\n{");
    assert_answers(COPY, "hf-vit-headless-shards");
}
END_TEST

static void *load_deepest(void *options)
{
    saccade_smt *model;
    int32_t kind;
    ASSERT_OK(saccade_checkpoint_identify(COPY, options, &kind));
    /* The refusal quotes the value, so it is parsed, compared, written and freed. */
    ASSERT_FAILS(load_model(COPY, options, &model), SACCADE_ERROR_UNSUPPORTED, "do_pad = [[[");
    return NULL;
}

START_TEST(the_deepest_nesting_fits_a_small_stack)
{
    enum { DEPTH = 255 };
    char opening[DEPTH + 1] = "", closing[DEPTH + 1] = "", text[3 * DEPTH];
    snprintf(text, sizeof text, "{\"do_pad\": %s%s,", (char *)memset(opening, '[', DEPTH),
             (char *)memset(closing, ']', DEPTH));
    copy_fixture("hf-vit");
    begin_with("config.json", text);
    begin_with("preprocessor_config.json", text);
    int32_t kind;
    ASSERT_FAILS(saccade_checkpoint_kind(COPY, &kind), LIMIT,
                 "config.json: 256 levels of JSON are more than max_nesting (64)");

    saccade_options *options = options_from("max_nesting=256");
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, 128 << 10), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, load_deepest, options), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    saccade_options_destroy(options);
}
END_TEST

static const char *const files[] = {"config.json", "preprocessor_config.json",
                                    "model.safetensors.index.json",
                                    "model-00002-of-00003.safetensors"};

START_TEST(a_huge_file_a_pipe_and_a_device_are_refused_unread)
{
    copy_fixture("hf-vit-headless-shards");
    const uint64_t length = 3000000000;
    write_whole_file(temporary_path("model/%s", files[_i]), &length, sizeof length);
    ck_assert_int_eq(truncate(temporary_path("model/%s", files[_i]), length + 8), 0);
    assert_refused(LIMIT, files[_i], "max_header_bytes (33554432)");
    ck_assert_int_eq(remove(temporary_path("model/%s", files[_i])), 0);
    ck_assert_int_eq(mkfifo(temporary_path("model/%s", files[_i]), 0600), 0);
    assert_refused(SACCADE_ERROR_IO, files[_i], "not a regular file");
    ck_assert_int_eq(remove(temporary_path("model/%s", files[_i])), 0);
    ck_assert_int_eq(symlink("/dev/zero", temporary_path("model/%s", files[_i])), 0);
    assert_refused(SACCADE_ERROR_IO, files[_i], "not a regular file");
}
END_TEST

START_TEST(shards_share_the_header_limit)
{
    copy_fixture("hf-vit-headless-shards");
    saccade_options *options = options_from("max_header_bytes=3400");
    saccade_smt *model;
    ASSERT_FAILS(load_model(COPY, options, &model), LIMIT, "in the shards' headers");
    saccade_options_destroy(options);
}
END_TEST

START_TEST(only_what_is_outside_strings_counts)
{
    static const char text[] = "[\"\\\\\", \"[[,\\\"[{,\", {}]";
    saccade_options *options = options_from("max_nesting=2 max_header_values=5");
    json_t *value;
    ASSERT_OK(json_from_text(text, strlen(text), 0, options, &value));
    ck_assert_str_eq(json_string_value(json_array_get(value, 1)), "[[,\"[{,");
    json_decref(value);
    saccade_options_destroy(options);
    static const char *const broken[] = {"", "{},{}", "{}]", "{}],[{}", "{\"a\":", "\"a\\"};
    for (int i = 0; i < COUNT_OF(broken); i++)
        ck_assert_int_eq(json_from_text(broken[i], strlen(broken[i]), 0, NULL, &value),
                         SACCADE_ERROR_FORMAT);
    ASSERT_FAILS(json_from_text("{\n\n?: 1}", 8, 0, NULL, &value), SACCADE_ERROR_FORMAT, "line 3");
}
END_TEST

static int allocations_left;
static bool shortage_lasts;

static void *allocate_or_fail(size_t size)
{
    const int left = allocations_left--;
    if (left > 0 || (left < 0 && !shortage_lasts))
        return malloc(size);
    errno = ENOMEM;
    return NULL;
}

/* Each length puts a string's closing quote or a number's end where some buffer must grow. */
START_TEST(a_failed_allocation_in_jansson_is_a_memory_error)
{
    shortage_lasts = _i;
    json_set_alloc_funcs(allocate_or_fail, free);
    for (int length = 1; length < 270; length++) {
        char text[1024];
        snprintf(text, sizeof text, "{\"%0*d\":[1,\"%0*d\"]}", length, 7, 2 * length, 8);
        char number[512];
        snprintf(number, sizeof number, "[1.%0*d,2]", length, 0);
        for (int failing = 0, failed = 1; failed; failing++) {
            json_t *value, *numbers = NULL;
            allocations_left = failing;
            saccade_status status = json_from_text(text, strlen(text), 0, NULL, &value);
            if (status == SACCADE_OK)
                status = json_from_text(number, strlen(number), 0, NULL, &numbers);
            char *again = status == SACCADE_OK ? json_to_text(value, JSON_COMPACT) : NULL;
            failed = allocations_left < 0;
            if (failed && (shortage_lasts || !again)) /* the parser may outlast a passing one */
                ck_assert(!again && (status == SACCADE_OK || status == SACCADE_ERROR_MEMORY));
            else
                ck_assert_pstr_eq(again, text);
            free(again);
            json_decref(numbers);
            json_decref(value);
        }
    }
    json_set_alloc_funcs(malloc, free);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_reader_keeps_each_limit, 0, READERS);
    tcase_add_test(tests, a_byte_order_mark_and_crlf_change_nothing);
    tcase_add_test(tests, the_deepest_nesting_fits_a_small_stack);
    tcase_add_loop_test(tests, a_huge_file_a_pipe_and_a_device_are_refused_unread, 0,
                        COUNT_OF(files));
    tcase_add_test(tests, shards_share_the_header_limit);
    tcase_add_test(tests, only_what_is_outside_strings_counts);
    tcase_add_loop_test(tests, a_failed_allocation_in_jansson_is_a_memory_error, 0, 2);
}
