#include "batch.h"

#include "print.h"
#include "progress.h"

/* A batch closes at either limit, so it holds under 24 MB of pixels beside its last image. A TDFN's
 * image takes a thousandth of the time of an SMT's. */
enum { SMT_IMAGES = 16, MOST_IMAGES = 1024, MOST_PIXELS = 8000000 };

typedef struct {
    const model *loaded;
    const batch_job *job;
    saccade_loader *loader;
    saccade_result *result;
    saccade_image *images[MOST_IMAGES];
    size_t items[MOST_IMAGES];
    size_t count, queued, done;
} batch;

static bool run_images(batch *work, size_t first, size_t count)
{
    const double start = clock_seconds();
    if (model_run(work->loaded, work->images + first, count, work->result) != SACCADE_OK)
        return false;
    const double seconds = (clock_seconds() - start) / (double)count;
    progress_clear();
    for (size_t i = 0; i < count; i++) {
        const answer found = {work->items[first + i], work->images[first + i], work->result, i,
                              seconds};
        work->done += work->job->take(work->job->user, &found);
    }
    return true;
}

static void run_batch(batch *work)
{
    /* After a failure the images run alone, so that only those at fault are lost. */
    const bool together = work->count > 1 && run_images(work, 0, work->count);
    for (size_t i = 0; i < work->count; i++) {
        char name[PATH_MAX];
        if (!together && !run_images(work, i, 1) &&
            work->job->name(work->job->user, work->items[i], name))
            report("%s: %s", name, saccade_error_message());
        saccade_image_destroy(work->images[i]);
    }
    work->count = 0;
}

/* The loader decodes ahead of `item`, as far as it has been told of. */
static bool queue_ahead(batch *work, size_t item)
{
    const batch_job *job = work->job;
    for (; work->queued < job->count && work->queued < item + 2 * (size_t)MOST_IMAGES;
         work->queued++)
        if (!check(job->queue(job->user, work->queued, work->loader)))
            return false;
    return true;
}

size_t batch_run(const model *loaded, const batch_job *job)
{
    batch work = {.loaded = loaded, .job = job};
    if (!check(model_loader(loaded, &work.loader)) || !check(saccade_result_create(&work.result))) {
        saccade_loader_destroy(work.loader);
        return job->count;
    }
    int64_t max_batch = 1;
    saccade_options_get_int(loaded->options, "max_batch", &max_batch);
    const size_t suited = loaded->tdfn ? MOST_IMAGES : SMT_IMAGES;
    const size_t most_images = suited < (size_t)max_batch ? suited : (size_t)max_batch;
    progress_start(job->activity, PROGRESS_ITEMS);
    for (size_t item = 0; item < job->count && print_flush() && queue_ahead(&work, item);) {
        if (job->count > 1)
            progress_update((int64_t)item, (int64_t)job->count);
        int64_t pixels = 0;
        for (; item < work.queued && work.count < most_images && pixels < MOST_PIXELS; item++) {
            saccade_image *image = NULL;
            if (!check(saccade_loader_next(work.loader, &image)))
                continue;
            pixels += (int64_t)saccade_image_width(image) * saccade_image_height(image);
            work.images[work.count] = image;
            work.items[work.count++] = item;
        }
        run_batch(&work);
    }
    progress_clear();
    saccade_result_destroy(work.result);
    saccade_loader_destroy(work.loader);
    return job->count - work.done;
}
