#include "core/result.h"

#include "core/error.h"
#include "core/finite.h"
#include "core/options.h"

#include <stdlib.h>
#include <string.h>

saccade_status saccade_result_create(saccade_result **result)
{
    REQUIRE(result);
    *result = calloc(1, sizeof **result);
    return *result ? SACCADE_OK : FAIL_MEMORY();
}

void saccade_result_destroy(saccade_result *result)
{
    if (result)
        host_buffer_release(&result->memory);
    free(result);
}

static saccade_status check_idle(const saccade_result *result)
{
    if (result->is_reporting)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "the result is still being filled; a progress callback needs its own");
    return SACCADE_OK;
}

saccade_status saccade_result_set_input_buffer(saccade_result *result, uint8_t *pixels, size_t size)
{
    REQUIRE(result);
    TRY(check_idle(result));
    result->inputs = pixels;
    result->input_room = size;
    return SACCADE_OK;
}

static void lay_out(saccade_result *result, carver *carver)
{
    const result_shape *shape = &result->shape;
    const size_t images = shape->images;
    result->macs = carve(carver, images, sizeof(int64_t));
    result->patch_starts = carve(carver, images + 1, sizeof(size_t));
    result->patches = carve(carver, shape->patches, sizeof(int32_t));
    result->fixation_counts = carve(carver, images, sizeof(int32_t));
    result->fixations = carve(carver, images, shape->most_fixations * 2 * sizeof(int32_t));
    result->logits = carve(carver, images, shape->class_count * sizeof(float));
    result->probabilities = carve(carver, images, shape->class_count * sizeof(float));
    result->embeddings = carve(carver, images, shape->embedding_size * sizeof(float));
    result->acuity = carve(carver, images, shape->acuity_size * sizeof(float));
}

saccade_status result_reserve(saccade_result *result, result_shape shape)
{
    TRY(check_idle(result));
    result->count = 0;
    if (result->inputs && result->input_room / shape.input_size < shape.images)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "the input buffer's %zu bytes cannot hold %zu inputs of %zu bytes",
                    result->input_room, shape.images, shape.input_size);
    result->shape = shape;
    carver measure = {0};
    lay_out(result, &measure);
    TRY(host_buffer_reserve(&result->memory, measure.used, 1));
    lay_out(result, &(carver){.base = result->memory.data});
    memset(result->patch_starts, 0, (shape.images + 1) * sizeof(size_t));
    memset(result->fixation_counts, 0, shape.images * sizeof(int32_t));
    return SACCADE_OK;
}

void result_keep_inputs(const saccade_result *result, const engine *engine, size_t first,
                        size_t count, const uint8_t *pixels)
{
    const size_t size = result->shape.input_size;
    if (result->inputs)
        engine->backend->download(engine->stream, result->inputs + first * size, pixels,
                                  count * size);
}

saccade_status result_report(saccade_result *result, const saccade_options *options, size_t done)
{
    result->is_reporting = true;
    const saccade_status status =
        report_progress(options, (int64_t)done, (int64_t)result->shape.images);
    result->is_reporting = false;
    return status;
}

saccade_status check_output(const float *values, size_t count)
{
    if (!all_finite(values, count))
        return FAIL(SACCADE_ERROR_NUMERIC, "the model's output overflowed to NaN or infinity");
    return SACCADE_OK;
}

saccade_status result_finish(saccade_result *result)
{
    const result_shape *shape = &result->shape;
    TRY(check_output(result->logits, shape->images * shape->class_count));
    TRY(check_output(result->embeddings, shape->images * shape->embedding_size));
    result->count = shape->images;
    return SACCADE_OK;
}

size_t saccade_result_count(const saccade_result *result)
{
    return result ? result->count : 0;
}

static const void *give(const void *array, size_t size, size_t *length)
{
    if (length)
        *length = size;
    return size ? array : NULL;
}

const float *saccade_result_logits(const saccade_result *result, size_t image, size_t *length)
{
    if (image >= saccade_result_count(result))
        return give(NULL, 0, length);
    return give(result->logits + image * result->shape.class_count, result->shape.class_count,
                length);
}

const float *saccade_result_probabilities(const saccade_result *result, size_t image,
                                          size_t *length)
{
    if (image >= saccade_result_count(result))
        return give(NULL, 0, length);
    return give(result->probabilities + image * result->shape.class_count,
                result->shape.class_count, length);
}

const float *saccade_result_embedding(const saccade_result *result, size_t image, size_t *length)
{
    if (image >= saccade_result_count(result))
        return give(NULL, 0, length);
    return give(result->embeddings + image * result->shape.embedding_size,
                result->shape.embedding_size, length);
}

const int32_t *saccade_result_patches(const saccade_result *result, size_t image, size_t *length)
{
    if (image >= saccade_result_count(result))
        return give(NULL, 0, length);
    const size_t *start = result->patch_starts + image;
    return give(result->patches + start[0], start[1] - start[0], length);
}

const float *saccade_result_acuity(const saccade_result *result, size_t image, size_t *length)
{
    if (image >= saccade_result_count(result))
        return give(NULL, 0, length);
    return give(result->acuity + image * result->shape.acuity_size, result->shape.acuity_size,
                length);
}

const int32_t *saccade_result_fixations(const saccade_result *result, size_t image, size_t *length)
{
    if (image >= saccade_result_count(result))
        return give(NULL, 0, length);
    return give(result->fixations + image * result->shape.most_fixations * 2,
                result->fixation_counts[image], length);
}

int64_t saccade_result_macs(const saccade_result *result, size_t image)
{
    return image < saccade_result_count(result) ? result->macs[image] : 0;
}

size_t saccade_result_top(const saccade_result *result, size_t image, int32_t *classes,
                          size_t count)
{
    size_t class_count, found = 0;
    const float *logits = saccade_result_logits(result, image, &class_count);
    for (size_t candidate = 0; classes && candidate < class_count; candidate++) {
        size_t place = found;
        for (; place > 0 && logits[classes[place - 1]] < logits[candidate]; place--)
            if (place < count)
                classes[place] = classes[place - 1];
        if (place < count)
            classes[place] = (int32_t)candidate;
        found += found < count;
    }
    return found;
}
