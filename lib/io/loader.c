/* Photos are decoded a round at a time, between the model's calls and on the same workers, so that
 * the two together never keep more threads busy than the context has. Only the disk works during a
 * call. */
#include "io/loader.h"

#include "core/error.h"
#include "core/file.h"
#include "core/floats.h"
#include "core/options.h"
#include "io/dataset/dataset.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_ROUND = 16, ROUND_PER_THREAD = 4, MOST_ROUND_PIXELS = 1 << 24 };

typedef struct photo {
    /* One of these is set. */
    char *path;
    const void *bytes;
    saccade_dataset *dataset;
    size_t size, sample;

    saccade_status status;
    saccade_image *image;
    char *message; /* NULL after a failure if there was no memory for it */
} photo;

struct saccade_loader {
    engine engine;
    image_goal goal;
    pixel_gate gate;
    int64_t max_pixels;
    photo *photos;
    size_t taken, decoded, count, capacity; /* each at most the next */

    /* The current round. */
    size_t round_end;
    atomic_size_t next;
    atomic_llong pixels;

    max_align_t rule_data[];
};

saccade_status loader_create(saccade_context *context, resize_rule rule, const void *user,
                             size_t user_size, const saccade_options *options,
                             saccade_loader **loader)
{
    saccade_loader *created = calloc(1, sizeof *created + user_size);
    if (!created)
        return FAIL_MEMORY();
    created->gate = (pixel_gate){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};
    created->goal =
        (image_goal){rule, memcpy(created->rule_data, user, user_size), NULL, &created->gate};
    created->max_pixels = option_int(options, OPTION_MAX_PIXELS);
    const saccade_status status = engine_open(&created->engine, context);
    if (status == SACCADE_OK)
        *loader = created;
    else
        saccade_loader_destroy(created);
    return status;
}

static void release_photo(photo *photo)
{
    free(photo->path);
    saccade_dataset_destroy(photo->dataset);
    saccade_image_destroy(photo->image);
    free(photo->message);
}

void saccade_loader_destroy(saccade_loader *loader)
{
    if (!loader)
        return;
    for (size_t i = loader->taken; i < loader->count; i++)
        release_photo(&loader->photos[i]);
    free(loader->photos);
    engine_close(&loader->engine);
    free(loader);
}

static saccade_status make_room(saccade_loader *loader)
{
    if (loader->count < loader->capacity)
        return SACCADE_OK;
    if (loader->taken > loader->count / 2) {
        loader->count -= loader->taken;
        loader->decoded -= loader->taken;
        memmove(loader->photos, loader->photos + loader->taken, loader->count * sizeof(photo));
        loader->taken = 0;
        return SACCADE_OK;
    }
    const size_t capacity = 2 * loader->capacity + LEAST_ROUND;
    photo *grown = reallocarray(loader->photos, capacity, sizeof(photo));
    if (!grown)
        return FAIL_MEMORY();
    loader->photos = grown;
    loader->capacity = capacity;
    return SACCADE_OK;
}

saccade_status saccade_loader_add_file(saccade_loader *loader, const char *path)
{
    REQUIRE(loader);
    REQUIRE(path);
    TRY(make_room(loader));
    char *copy = strdup(path);
    if (!copy)
        return FAIL_MEMORY();
    loader->photos[loader->count++] = (photo){.path = copy};
    return SACCADE_OK;
}

saccade_status saccade_loader_add_bytes(saccade_loader *loader, const void *bytes, size_t size)
{
    REQUIRE(loader);
    REQUIRE(bytes);
    REQUIRE_AT_MOST(size, PTRDIFF_MAX);
    TRY(make_room(loader));
    loader->photos[loader->count++] = (photo){.bytes = bytes, .size = size};
    return SACCADE_OK;
}

saccade_status saccade_loader_add_sample(saccade_loader *loader, const saccade_dataset *dataset,
                                         size_t sample)
{
    REQUIRE(loader);
    REQUIRE(dataset);
    TRY(dataset_check_sample(dataset, sample));
    TRY(make_room(loader));
    loader->photos[loader->count++] = (photo){.dataset = dataset_retain(dataset), .sample = sample};
    return SACCADE_OK;
}

static void decode_photo(const saccade_loader *loader, const image_goal *goal, photo *photo)
{
    if (photo->path)
        photo->status = image_load(photo->path, loader->max_pixels, goal, &photo->image);
    else if (photo->bytes)
        photo->status =
            image_decode(photo->bytes, photo->size, loader->max_pixels, goal, &photo->image);
    else
        photo->status = dataset_load(photo->dataset, photo->sample, goal, &photo->image);
    if (photo->status != SACCADE_OK)
        photo->message = strdup(saccade_error_message());
}

/* Photos are claimed in order, so a round that ends early leaves no gap. */
static saccade_status decode_some(void *user, int32_t tile, int32_t worker, engine *lane)
{
    (void)tile;
    (void)worker;
    (void)lane;
    saccade_loader *loader = user;
    while (atomic_load(&loader->pixels) < MOST_ROUND_PIXELS) {
        const size_t index = atomic_fetch_add(&loader->next, 1);
        if (index >= loader->round_end)
            break;
        photo *photo = &loader->photos[index];
        decode_photo(loader, &loader->goal, photo);
        atomic_fetch_add(&loader->pixels, (int64_t)saccade_image_width(photo->image) *
                                              saccade_image_height(photo->image));
    }
    return SACCADE_OK;
}

static size_t next_round_end(const saccade_loader *loader)
{
    const size_t for_threads = ROUND_PER_THREAD * (size_t)loader->engine.context->threads;
    const size_t end = loader->decoded + (for_threads > LEAST_ROUND ? for_threads : LEAST_ROUND);
    return end < loader->count ? end : loader->count;
}

static void prefetch_next_round(const saccade_loader *loader)
{
    for (size_t i = loader->decoded, end = next_round_end(loader); i < end; i++) {
        const photo *photo = &loader->photos[i];
        if (photo->path)
            file_prefetch(photo->path);
        else if (photo->dataset)
            dataset_prefetch(photo->dataset, photo->sample);
    }
}

static saccade_status decode_round(saccade_loader *loader)
{
    loader->round_end = next_round_end(loader);
    const size_t count = loader->round_end - loader->decoded;
    if (count == 1) {
        image_goal shared = loader->goal;
        shared.engine = &loader->engine;
        decode_photo(loader, &shared, &loader->photos[loader->decoded++]);
        return SACCADE_OK;
    }
    const int32_t threads = loader->engine.context->threads;
    atomic_store(&loader->next, loader->decoded);
    atomic_store(&loader->pixels, 0);
    TRY(engine_parallel(&loader->engine, count < (size_t)threads ? (int32_t)count : threads,
                        decode_some, loader));
    const size_t claimed = atomic_load(&loader->next);
    loader->decoded = claimed < loader->round_end ? claimed : loader->round_end;
    prefetch_next_round(loader);
    return SACCADE_OK;
}

saccade_status saccade_loader_next(saccade_loader *loader, saccade_image **image)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(image);
    *image = NULL;
    REQUIRE(loader);
    if (loader->taken == loader->count)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the loader has no photo left");
    if (loader->taken == loader->decoded)
        TRY(decode_round(loader));
    photo *photo = &loader->photos[loader->taken++];
    saccade_status status = photo->status;
    if (status != SACCADE_OK)
        status = photo->message ? FAIL(status, "%s", photo->message) : FAIL_MEMORY();
    *image = photo->image;
    photo->image = NULL;
    release_photo(photo);
    return status;
}
