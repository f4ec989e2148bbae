#include "checkpoint_support.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

saccade_status load_model(const char *folder, const saccade_options *options, saccade_smt **model)
{
    saccade_context *context = context_from("threads=2");
    const saccade_status status = saccade_smt_load(context, folder, options, model);
    saccade_context_destroy(context);
    return status;
}

static json_t *read_json(const char *path)
{
    json_error_t error;
    json_t *value = json_load_file(path, 0, &error);
    ck_assert_msg(value != NULL, "%s: %s", path, error.text);
    return value;
}

static void assert_close(const char *fixture, const json_t *answer, const char *key,
                         const float *values, size_t count)
{
    const json_t *expected = json_object_get(answer, key);
    ck_assert_uint_eq(count, json_array_size(expected));
    for (size_t i = 0; i < count; i++) {
        const double wanted = json_number_value(json_array_get(expected, i));
        ck_assert_msg(
            fabs(values[i] - wanted) <= 1e-3, "%s, %s, %zu patches: %s[%zu] is %g, not %g", fixture,
            json_string_value(json_object_get(answer, "photo")),
            json_array_size(json_object_get(answer, "patches")), key, i, values[i], wanted);
    }
}

static void assert_answer(saccade_smt *model, const char *fixture, const json_t *answer)
{
    const json_t *listed = json_object_get(answer, "patches");
    int32_t patches[64];
    const int32_t count = (int32_t)json_array_size(listed);
    ck_assert_int_le(count, COUNT_OF(patches));
    for (int32_t i = 0; i < count; i++)
        patches[i] = (int32_t)json_integer_value(json_array_get(listed, i));
    saccade_image *image;
    const char *photo = json_string_value(json_object_get(answer, "photo"));
    ASSERT_OK(saccade_image_load(fixture_path("models/photos/%s", photo), NULL, &image));

    saccade_result *result;
    ASSERT_OK(saccade_result_create(&result));
    saccade_options *options = options_from("patches=%d", count);
    if (count == saccade_smt_property(model, SACCADE_SMT_PATCH_COUNT))
        ASSERT_OK(saccade_smt_classify(model, &image, 1, options, result));
    else
        ASSERT_OK(saccade_smt_classify_patches(model, &image, 1, patches, &count, NULL, result));
    size_t length;
    const float *values = saccade_result_logits(result, 0, &length);
    assert_close(fixture, answer, "logits", values, length);
    values = saccade_result_embedding(result, 0, &length);
    assert_close(fixture, answer, "embedding", values, length);
    saccade_options_destroy(options);
    saccade_result_destroy(result);
    saccade_image_destroy(image);
}

void assert_answers(const char *folder, const char *fixture)
{
    saccade_smt *model;
    ASSERT_OK(load_model(folder, NULL, &model));
    json_t *answers = read_json(fixture_path("models/%s/expected.json", fixture));
    ck_assert_uint_ge(json_array_size(answers), 2);
    for (size_t i = 0; i < json_array_size(answers); i++)
        assert_answer(model, fixture, json_array_get(answers, i));
    json_decref(answers);
    saccade_smt_destroy(model);
}

void copy_fixture(const char *fixture)
{
    mkdir(COPY, 0700);
    DIR *folder = opendir(fixture_path("models/%s", fixture));
    ck_assert_ptr_nonnull(folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        size_t size;
        uint8_t *bytes =
            read_whole_file(fixture_path("models/%s/%s", fixture, entry->d_name), &size);
        write_whole_file(temporary_path("model/%s", entry->d_name), bytes, size);
        free(bytes);
    }
    if (folder)
        closedir(folder);
}

void assert_refused(saccade_status status, const char *file, const char *cause)
{
    saccade_smt *model;
    const saccade_status returned = load_model(COPY, NULL, &model);
    const char *message = saccade_error_message();
    ck_assert_msg(returned == status && strstr(message, COPY) && strstr(message, file) &&
                      strstr(message, cause),
                  "wanted status %d, '%s' and '%s'; got %d, '%s'", status, file, cause, returned,
                  message);
    ck_assert_ptr_null(model);
}

void edit_json(const char *file, const char *changes)
{
    char text[1024];
    snprintf(text, sizeof text, "%s", changes);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *document = read_json(temporary_path("model/%s", file));
    json_t *update = json_loads(text, 0, NULL);
    ck_assert_int_eq(json_object_update_recursive(document, update), 0);
    const char *key;
    json_t *value;
    json_object_foreach(update, key, value)
    {
        if (json_is_string(value) && strcmp(json_string_value(value), "remove") == 0)
            json_object_del(document, key);
    }
    ck_assert_int_eq(json_dump_file(document, temporary_path("model/%s", file), 0), 0);
    json_decref(update);
    json_decref(document);
}

weights_file read_weights(void)
{
    weights_file weights;
    weights.data = read_whole_file(temporary_path("model/model.safetensors"), &weights.size);
    uint64_t length;
    memcpy(&length, weights.data, sizeof length);
    weights.header = json_loadb((char *)weights.data + sizeof length, length, 0, NULL);
    weights.size -= sizeof length + length;
    memmove(weights.data, weights.data + sizeof length + length, weights.size);
    return weights;
}

void write_weights(weights_file *weights, size_t remainder)
{
    const size_t text_size = json_dumpb(weights->header, NULL, 0, 0);
    const uint64_t length = (text_size + 7) / 8 * 8 + remainder;
    FILE *file = fopen(temporary_path("model/model.safetensors"), "wb");
    ck_assert_ptr_nonnull(file);
    fwrite(&length, sizeof length, 1, file);
    json_dumpf(weights->header, file, 0);
    fprintf(file, "%*s", (int)(length - text_size), "");
    fwrite(weights->data, 1, weights->size, file);
    ck_assert_int_eq(fclose(file), 0);
    json_decref(weights->header);
    free(weights->data);
}

size_t tensor_offset(const weights_file *weights, const char *name, int which)
{
    const json_t *tensor = json_object_get(weights->header, name);
    ck_assert_msg(tensor != NULL, "no tensor %s", name);
    return json_integer_value(json_array_get(json_object_get(tensor, "data_offsets"), which));
}
