/* The weights file: odd but valid layouts load, and damage is named. */
#include "checkpoint_support.h"

#include "io/checkpoint/safetensors.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define WEIGHTS "model.safetensors"

enum { UNSUPPORTED = SACCADE_ERROR_UNSUPPORTED, FORMAT = SACCADE_ERROR_FORMAT };

static const char *const of_each_type[] = {"hf-vit", "timm-distilled", "timm-deit3"};

START_TEST(any_header_length_loads)
{
    copy_fixture(of_each_type[_i]);
    for (size_t remainder = 1; remainder < 4; remainder++) {
        weights_file weights = read_weights();
        write_weights(&weights, remainder);
        assert_answers(COPY, of_each_type[_i]);
    }
}
END_TEST

static const struct {
    const char *changes;
    saccade_status status;
    const char *cause;
} entries[] = {
    {"{\"dtype\": \"I32\"}", UNSUPPORTED, "dtype I32"},
    {"{\"dtype\": \"F16\"}", FORMAT, "do not fit"},
    {"{\"dtype\": null}", FORMAT, "needs a dtype"},
    {"{\"shape\": 7}", FORMAT, "malformed shape"},
    {"{\"shape\": [-7, -1]}", FORMAT, "malformed shape"},
    {"{\"shape\": [7.0]}", FORMAT, "malformed shape"},
    {"{\"shape\": [4611686018427387911]}", FORMAT, "overflows"}, /* 28 bytes, modulo 2^64 */
    {"{\"shape\": [1, 1, 1, 1, 1, 1, 1, 1, 7]}", UNSUPPORTED, "dimensions"},
    {"{\"shape\": [7, 1]}", FORMAT, "has shape [7, 1], but config.json implies [7]"},
    {"{\"data_offsets\": [0]}", FORMAT, "two data_offsets"},
    {"{\"data_offsets\": [28, 0]}", FORMAT, "do not fit"},
    {"{\"data_offsets\": [-28, 0]}", FORMAT, "do not fit"},
    {"{\"data_offsets\": [9223372036854775779, 9223372036854775807]}", FORMAT, "past the end"},
};

START_TEST(a_damaged_entry_is_named)
{
    copy_fixture("hf-vit");
    weights_file weights = read_weights();
    json_object_update_new(json_object_get(weights.header, "classifier.bias"),
                           json_loads(entries[_i].changes, 0, NULL));
    write_weights(&weights, 0);
    assert_refused(entries[_i].status, WEIGHTS ": tensor 'classifier.bias'", entries[_i].cause);
}
END_TEST

START_TEST(tensors_must_cover_the_data_exactly)
{
    copy_fixture("hf-vit");
    weights_file weights = read_weights();
    json_object_set(weights.header, "twin", json_object_get(weights.header, "classifier.bias"));
    write_weights(&weights, 0);
    assert_refused(FORMAT, WEIGHTS, "overlaps another");

    copy_fixture("hf-vit");
    weights = read_weights();
    json_object_del(weights.header, "classifier.bias");
    write_weights(&weights, 0);
    assert_refused(FORMAT, WEIGHTS, "follows a gap");
}
END_TEST

START_TEST(a_file_of_the_wrong_length_is_refused)
{
    copy_fixture("hf-vit");
    struct stat facts;
    ck_assert_int_eq(stat(temporary_path("model/" WEIGHTS), &facts), 0);
    ck_assert_int_eq(truncate(temporary_path("model/" WEIGHTS), facts.st_size + 4), 0);
    assert_refused(FORMAT, WEIGHTS, "4 stray bytes");
    for (off_t size = facts.st_size - 1; size > 0; size /= 2) {
        ck_assert_int_eq(truncate(temporary_path("model/" WEIGHTS), size), 0);
        assert_refused(FORMAT, WEIGHTS, "cut short");
    }
}
END_TEST

#define BYTES(text) text, sizeof(text) - 1

static const struct {
    const char *bytes;
    size_t size;
    const char *cause;
} headers[] = {
    {BYTES("\0\0\0\0\0\0\0\0"), "header length 0"},
    {BYTES("\x01\xE1\xF5\x05\0\0\0\0{}"), "header length 100000001"},
    {BYTES("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF{}"), "header length 18446744073709551615"},
    {BYTES("\2\0\0\0\0\0\0\0[]"), "not a JSON object"},
    {BYTES("\2\0\0\0\0\0\0\0{x"), "damaged header"},
    {BYTES("\15\0\0\0\0\0\0\0{\"a\":1,\"a\":2}"), "duplicate"},
    {BYTES("\2\0\0\0\0\0\0\0{}"), "is missing"},
    {BYTES("version 1\noid sha256:0\nsize 346293852\n"), "Git LFS"},
};

START_TEST(a_damaged_header_is_refused)
{
    copy_fixture("hf-vit");
    write_whole_file(temporary_path("model/" WEIGHTS), headers[_i].bytes, headers[_i].size);
    assert_refused(FORMAT, WEIGHTS, headers[_i].cause);
}
END_TEST

static const char *const strangers[][2] = {
    {"timm-vit", "norm_pre.weight"},    {"timm-vit", "blocks.0.attn.q_norm.weight"},
    {"timm-vit", "blocks.0.ls1.gamma"}, {"timm-distilled", "fc_norm.weight"},
    {"hf-vit", "decoder.0.weight"},     {"hf-dinov2", "classifier.weight"},
};

START_TEST(an_unknown_tensor_is_named)
{
    copy_fixture(strangers[_i][0]);
    weights_file weights = read_weights();
    json_object_set_new(
        weights.header, strangers[_i][1],
        json_pack("{s:s, s:[i], s:[i, i]}", "dtype", "F32", "shape", 0, "data_offsets", 0, 0));
    write_weights(&weights, 0);
    assert_refused(UNSUPPORTED, WEIGHTS, strangers[_i][1]);
}
END_TEST

START_TEST(a_missing_tensor_is_named)
{
    copy_fixture("hf-vit");
    edit_json("config.json", "{'num_hidden_layers': 3}");
    assert_refused(FORMAT, WEIGHTS, "'vit.encoder.layer.2.layernorm_before.weight' is missing");
}
END_TEST

static const struct {
    const char *fixture, *tensor, *bytes;
    size_t size;
} poisons[] = {
    {"hf-vit", "vit.encoder.layer.1.output.dense.weight", BYTES("\0\0\xC0\x7F")},
    {"hf-vit", "vit.layernorm.bias", BYTES("\0\0\x80\xFF")},
    {"hf-dinov2", "encoder.layer.0.layer_scale2.lambda1", BYTES("\0\0\x80\x7F")},
    {"hf-dinov2", "embeddings.mask_token", BYTES("\0\0\xC0\x7F")},
    {"timm-distilled", "head_dist.weight", BYTES("\0\x7C")},
    {"timm-distilled", "pos_embed", BYTES("\1\xFE")},
    {"timm-deit3", "blocks.0.attn.proj.weight", BYTES("\xC0\x7F")},
};

START_TEST(nan_and_infinity_are_named)
{
    copy_fixture(poisons[_i].fixture);
    weights_file weights = read_weights();
    const size_t end = tensor_offset(&weights, poisons[_i].tensor, 1);
    memcpy(weights.data + end - poisons[_i].size, poisons[_i].bytes, poisons[_i].size);
    write_weights(&weights, 0);
    assert_refused(SACCADE_ERROR_NUMERIC, WEIGHTS, poisons[_i].tensor);
}
END_TEST

START_TEST(every_f16_value_widens_exactly)
{
    enum { COUNT = 65536 };
    static uint16_t scratch[COUNT];
    static float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        scratch[i] = (uint16_t)i;
    weights_file weights = {.data = calloc(COUNT, 2), .size = sizeof scratch};
    memcpy(weights.data, scratch, sizeof scratch);
    weights.header = json_pack("{s:{s:s, s:[i], s:[i, i]}}", "all", "dtype", "F16", "shape", COUNT,
                               "data_offsets", 0, 2 * COUNT);
    ck_assert_int_eq(mkdir(COPY, 0700), 0);
    write_weights(&weights, 1);

    safetensors *file;
    ASSERT_OK(safetensors_open(COPY, WEIGHTS, NULL, &file));
    ASSERT_OK(tensor_read(&file->tensors[0], 0, COUNT, scratch, values));
    safetensors_close(file);
    int wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        const int exponent = i >> 10 & 31, fraction = i & 1023;
        const double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        if (exponent == 31)
            wrong += fraction ? !isnan(values[i]) : !isinf(values[i]);
        else
            wrong += values[i] != (i >> 15 ? -size : size);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_header_length_loads, 0, COUNT_OF(of_each_type));
    tcase_add_loop_test(tests, a_damaged_entry_is_named, 0, COUNT_OF(entries));
    tcase_add_test(tests, tensors_must_cover_the_data_exactly);
    tcase_add_test(tests, a_file_of_the_wrong_length_is_refused);
    tcase_add_loop_test(tests, a_damaged_header_is_refused, 0, COUNT_OF(headers));
    tcase_add_loop_test(tests, an_unknown_tensor_is_named, 0, COUNT_OF(strangers));
    tcase_add_test(tests, a_missing_tensor_is_named);
    tcase_add_loop_test(tests, nan_and_infinity_are_named, 0, COUNT_OF(poisons));
    tcase_add_test(tests, every_f16_value_widens_exactly);
}
