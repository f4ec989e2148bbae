/* From a file's bytes to an upright image. */
#include "io/image/decode.h"

#include "core/error.h"
#include "core/file.h"
#include "core/floats.h"
#include "core/options.h"

#include <stdlib.h>
#include <string.h>

#define SIGNATURE(offset, text) (offset), sizeof(text) - 1, (text)

/* Formats without a decoder are here so that the error can name them. */
static const struct file_kind {
    const char *name;
    size_t offset, length;
    const char *signature;
    saccade_status (*decode)(decoding *job);
} kinds[] = {
    {"JPEG", SIGNATURE(0, "\xff\xd8\xff"), decode_jpeg},
    {"PNG", SIGNATURE(0, "\x89PNG"), decode_png},
    {"WebP", SIGNATURE(8, "WEBP"), decode_webp},
    {"GIF", SIGNATURE(0, "GIF8"), NULL},
    {"TIFF", SIGNATURE(0, "II*\0"), NULL},
    {"TIFF", SIGNATURE(0, "MM\0*"), NULL},
    {"BMP", SIGNATURE(0, "BM"), NULL},
    {"AVIF", SIGNATURE(4, "ftypavi"), NULL},
    {"HEIC", SIGNATURE(4, "ftyphei"), NULL},
    {"HEIF", SIGNATURE(4, "ftypmif1"), NULL},
    {"JPEG XL", SIGNATURE(0, "\xff\x0a"), NULL},
    {"JPEG XL", SIGNATURE(4, "JXL "), NULL},
};

static saccade_status find_kind(const decoding *job, const struct file_kind **found)
{
    if (job->size == 0)
        return FAIL(SACCADE_ERROR_FORMAT, "the file is empty");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        const struct file_kind *kind = &kinds[i];
        if (job->size < kind->offset + kind->length ||
            memcmp(job->bytes + kind->offset, kind->signature, kind->length) != 0)
            continue;
        *found = kind;
        if (kind->decode)
            return SACCADE_OK;
        return FAIL(SACCADE_ERROR_UNSUPPORTED,
                    "%s images are not supported; convert it to JPEG, PNG or WebP", kind->name);
    }
    return FAIL(SACCADE_ERROR_FORMAT, "not a JPEG, PNG or WebP image");
}

saccade_status decoding_check_size(const decoding *job, uint32_t width, uint32_t height)
{
    if ((uint64_t)width * height > (uint64_t)job->max_pixels)
        return FAIL(SACCADE_ERROR_LIMIT, "%ux%u pixels is more than max_pixels (%lld)", width,
                    height, (long long)job->max_pixels);
    return job->only_measure ? SACCADE_ERROR_CANCELLED : SACCADE_OK;
}

void decoding_wait_for_room(decoding *job, uint32_t width, uint32_t height)
{
    enum { MOST_PIXELS_TOGETHER = 1 << 24 };
    pixel_gate *gate = job->goal ? job->goal->gate : NULL;
    if (!gate)
        return;
    job->gated_pixels = (int64_t)width * height;
    pthread_mutex_lock(&gate->lock);
    while (gate->pixels > 0 && gate->pixels + job->gated_pixels > MOST_PIXELS_TOGETHER)
        pthread_cond_wait(&gate->freed, &gate->lock);
    gate->pixels += job->gated_pixels;
    pthread_mutex_unlock(&gate->lock);
}

static void give_back_room(pixel_gate *gate, int64_t pixels)
{
    pthread_mutex_lock(&gate->lock);
    gate->pixels -= pixels;
    pthread_cond_broadcast(&gate->freed);
    pthread_mutex_unlock(&gate->lock);
}

bool decoding_will_shrink(const decoding *job, const saccade_image *stored, int orientation,
                          resize_plan *plan)
{
    /* A picture that the rule refuses stays whole, for the model to refuse in its turn. */
    const saccade_image upright = upright_shape(stored, orientation);
    return job->goal && job->goal->rule(job->goal->user, &upright, plan) == SACCADE_OK &&
           (int64_t)plan->width * plan->height < (int64_t)stored->width * stored->height;
}

static saccade_status finish_image(decoding *job, saccade_image **image)
{
    const saccade_image upright = upright_view(job->image, job->orientation);
    resize_plan plan;
    if (decoding_will_shrink(job, job->image, job->orientation, &plan))
        return saccade_image_resize(&upright, plan.width, plan.height, plan.filter, image);
    if (job->orientation > 1 || upright.format != image_plain_format(&upright))
        return image_flatten(&upright, image);
    *image = job->image;
    job->image = NULL;
    return SACCADE_OK;
}

saccade_status image_decode(const void *bytes, size_t size, int64_t max_pixels,
                            const image_goal *goal, saccade_image **image)
{
    *image = NULL;
    decoding job = {.bytes = bytes, .size = size, .max_pixels = max_pixels, .goal = goal};
    const struct file_kind *kind;
    TRY(find_kind(&job, &kind));
    saccade_status status = kind->decode(&job);
    if (status == SACCADE_OK)
        status = finish_image(&job, image);
    saccade_image_destroy(job.image);
    if (goal && job.gated_pixels > 0)
        give_back_room(goal->gate, job.gated_pixels);
    return status;
}

/* A film or a huge scan is refused by its beginning. Other faults wait for the whole file. */
static saccade_status vet_beginning(const void *max_pixels, const uint8_t *bytes, size_t size)
{
    decoding job = {.bytes = bytes,
                    .size = size,
                    .max_pixels = *(const int64_t *)max_pixels,
                    .only_measure = true};
    const struct file_kind *kind;
    TRY(find_kind(&job, &kind));
    return kind->decode(&job) == SACCADE_ERROR_LIMIT ? SACCADE_ERROR_LIMIT : SACCADE_OK;
}

saccade_status image_load(const char *path, int64_t max_pixels, const image_goal *goal,
                          saccade_image **image)
{
    *image = NULL;
    uint8_t *bytes;
    size_t size;
    TRY(file_read_vetted(path, INT32_MAX, vet_beginning, &max_pixels, &bytes, &size));
    const saccade_status status = image_decode(bytes, size, max_pixels, goal, image);
    free(bytes);
    return status == SACCADE_OK ? status : FAIL(status, "%s: %s", path, saccade_error_message());
}

saccade_status saccade_image_decode(const void *bytes, size_t size, const saccade_options *options,
                                    saccade_image **image)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(image);
    *image = NULL;
    REQUIRE(bytes);
    REQUIRE_AT_MOST(size, PTRDIFF_MAX);
    return image_decode(bytes, size, option_int(options, OPTION_MAX_PIXELS), NULL, image);
}

saccade_status saccade_image_load(const char *path, const saccade_options *options,
                                  saccade_image **image)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(image);
    *image = NULL;
    REQUIRE(path);
    return image_load(path, option_int(options, OPTION_MAX_PIXELS), NULL, image);
}
