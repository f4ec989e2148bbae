#include "tdfn_support.h"

#include "io/checkpoint/tensor_store.h"

#include <stdlib.h>

saccade_tdfn *load_tdfn(const char *folder, const char *settings)
{
    saccade_context *context = context_from("%s", settings);
    saccade_tdfn *model;
    ASSERT_OK(saccade_tdfn_load(context, folder, NULL, &model));
    saccade_context_destroy(context);
    return model;
}

saccade_tdfn *load_reference(const char *settings)
{
    return load_tdfn(fixture_path("tdfn/reference"), settings);
}

saccade_result *classify_images(saccade_tdfn *model, saccade_image *const *images, size_t count,
                                const char *settings)
{
    saccade_options *options = options_from("%s", settings);
    saccade_result *result;
    ASSERT_OK(saccade_result_create(&result));
    ASSERT_OK(saccade_tdfn_classify(model, images, count, options, result));
    ck_assert_uint_eq(saccade_result_count(result), count);
    saccade_options_destroy(options);
    return result;
}

saccade_episode *create_episode(saccade_tdfn *model, const char *settings)
{
    saccade_options *options = options_from("%s", settings);
    saccade_episode *episode;
    ASSERT_OK(saccade_episode_create(model, options, &episode));
    saccade_options_destroy(options);
    return episode;
}

saccade_image *region_at(const uint8_t *picture, int32_t x, int32_t y)
{
    const int64_t corner = (y - REGION / 2) * SIDE + x - REGION / 2;
    saccade_image *region;
    ASSERT_OK(saccade_image_wrap(picture + 3 * corner, REGION, REGION, (int64_t)3 * SIDE,
                                 SACCADE_FORMAT_RGB, &region));
    return region;
}

float *stored_values(const char *folder, const char *file, const char *name, size_t *count)
{
    tensor_store store = {0};
    ASSERT_OK(tensor_store_open_file(&store, folder, file, NULL));
    const stored_tensor *tensor = tensor_store_find(&store, name);
    *count = tensor ? (tensor->end - tensor->begin) / sizeof(float) : 0;
    float *values = tensor ? test_memory(*count, sizeof(float)) : NULL;
    if (tensor)
        ASSERT_OK(tensor_read(tensor, 0, *count, test_memory(*count, sizeof(uint16_t)), values));
    tensor_store_close(&store);
    return values;
}

void copy_file(const char *from, const char *to)
{
    size_t size;
    uint8_t *bytes = read_whole_file(from, &size);
    write_whole_file(to, bytes, size);
    free(bytes);
}

void edit_file(const char *path, const char *before, const char *after)
{
    size_t size;
    uint8_t *bytes = read_whole_file(path, &size), *edited = test_memory(size + strlen(after), 1);
    const uint8_t *found = memmem(bytes, size, before, strlen(before));
    ck_assert_msg(found != NULL, "%s lacks '%s'", path, before);
    const uint8_t *rest = found + strlen(before);
    uint8_t *end = mempcpy(mempcpy(edited, bytes, found - bytes), after, strlen(after));
    end = mempcpy(end, rest, bytes + size - rest);
    write_whole_file(path, edited, end - edited);
    free(bytes);
}
