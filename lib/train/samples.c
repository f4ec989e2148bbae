#include "train/samples.h"

#include "core/error.h"
#include "core/options.h"
#include "tdfn/sensor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t sample_size(const samples *samples)
{
    return (size_t)samples->side * samples->side * samples->channels;
}

const uint8_t *sample_pixels(const samples *samples, size_t sample)
{
    return samples->pixels + sample * sample_size(samples);
}

static saccade_status load_sample(const saccade_dataset *dataset, size_t sample, int32_t side,
                                  int32_t channels, sensor_scratch *scratch, uint8_t *pixels)
{
    saccade_image *image;
    TRY(saccade_dataset_image(dataset, sample, &image));
    const saccade_status status =
        sense_square(image, side, channels, scratch, pixels, (size_t)side * channels);
    saccade_image_destroy(image);
    return status;
}

saccade_status find_channels(const saccade_dataset *dataset, int32_t *channels)
{
    enum { PROBES = 64, SIDE = 16 };
    const size_t count = saccade_dataset_count(dataset), probes = count < PROBES ? count : PROBES;
    sensor_scratch scratch = {0};
    saccade_status status = SACCADE_OK;
    *channels = 1;
    for (size_t i = 0; status == SACCADE_OK && *channels == 1 && i < probes; i++) {
        uint8_t rgb[SIDE * SIDE][3];
        status = load_sample(dataset, i * count / probes, SIDE, 3, &scratch, rgb[0]);
        for (int pixel = 0; status == SACCADE_OK && pixel < SIDE * SIDE; pixel++)
            if (rgb[pixel][0] != rgb[pixel][1] || rgb[pixel][1] != rgb[pixel][2])
                *channels = 3;
    }
    sensor_scratch_release(&scratch);
    return status;
}

enum { RUN = 32, RUNS_PER_ROUND = 64 };

typedef struct loading {
    const samples *samples;
    const saccade_dataset *dataset;
    size_t first;
} loading;

static saccade_status load_run(void *user, int32_t run, int32_t worker, engine *lane)
{
    (void)worker;
    (void)lane;
    const loading *job = user;
    const samples *samples = job->samples;
    const size_t first = job->first + (size_t)run * RUN;
    sensor_scratch scratch = {0};
    saccade_status status = SACCADE_OK;
    for (size_t i = first; status == SACCADE_OK && i < first + RUN && i < samples->count; i++)
        status = load_sample(job->dataset, i, samples->side, samples->channels, &scratch,
                             samples->pixels + i * sample_size(samples));
    sensor_scratch_release(&scratch);
    return status;
}

static void summarize(samples *samples)
{
    const size_t size = samples->count * sample_size(samples);
    uint64_t sum = 0, squares = 0;
    for (size_t i = 0; i < size; i++) {
        sum += samples->pixels[i];
        squares += (uint16_t)(samples->pixels[i] * samples->pixels[i]);
    }
    samples->mean = (double)sum / (255 * (double)size);
    const double variance = (double)squares / (255 * 255 * (double)size) - pow(samples->mean, 2);
    samples->deviation = sqrt(fmax(variance, 1e-4));

    random_source hash = {0};
    random_absorb(&hash, samples->pixels, size);
    random_absorb(&hash, samples->classes, samples->count * sizeof *samples->classes);
    samples->fingerprint = random_next(&hash) >> 11; /* exact in any JSON reader */
}

static void shuffle(uint32_t *indices, size_t count, random_source *random)
{
    for (size_t i = count; i > 1; i--) {
        const uint32_t other = random_below(random, (uint32_t)i), moved = indices[other];
        indices[other] = indices[i - 1];
        indices[i - 1] = moved;
    }
}

/* Holds out `wanted` samples from the end of the split, or fewer, but never a class's last one. */
static saccade_status hold_out(samples *samples, size_t wanted, int32_t class_count)
{
    uint32_t *split = samples->split, *left = calloc(class_count, sizeof *left);
    if (!left)
        return FAIL_MEMORY();
    for (size_t i = 0; i < samples->count; i++)
        left[samples->classes[i]]++;
    size_t kept = samples->count;
    for (size_t i = samples->count; i-- > 0 && samples->count - kept < wanted;) {
        const uint32_t sample = split[i];
        if (left[samples->classes[sample]] == 1)
            continue;
        left[samples->classes[sample]]--;
        split[i] = split[--kept];
        split[kept] = sample;
    }
    samples->training_count = kept;
    free(left);
    return SACCADE_OK;
}

saccade_status samples_load(samples *samples, engine *engine, const saccade_dataset *dataset,
                            char *const *labels, int32_t label_count,
                            const saccade_options *settings, const saccade_options *progress)
{
    const size_t count = samples->count = saccade_dataset_count(dataset);
    if (count > INT32_MAX)
        return FAIL(SACCADE_ERROR_LIMIT, "a data set holds at most %d samples", INT32_MAX);
    samples->pixels = calloc(count, sample_size(samples));
    samples->classes = calloc(count, sizeof *samples->classes);
    samples->split = calloc(count, sizeof *samples->split);
    samples->order = calloc(count, sizeof *samples->order);
    if (!samples->pixels || !samples->classes || !samples->split || !samples->order)
        return FAIL(SACCADE_ERROR_MEMORY, "out of memory for %zu samples of %zu bytes", count,
                    sample_size(samples));
    TRY(saccade_dataset_match(dataset, (const char *const *)labels, label_count, samples->classes));
    for (loading job = {samples, dataset, 0}; job.first < count;) {
        TRY(engine_parallel(engine, RUNS_PER_ROUND, load_run, &job));
        job.first += (size_t)RUN * RUNS_PER_ROUND;
        TRY(report_progress(progress, (int64_t)(job.first < count ? job.first : count),
                            (int64_t)count));
    }
    summarize(samples);

    for (size_t i = 0; i < count; i++)
        samples->split[i] = (uint32_t)i;
    shuffle(samples->split, count, &(random_source){(uint64_t)option_int(settings, OPTION_SEED)});
    return hold_out(samples, (size_t)(option_float(settings, OPTION_VALIDATION) * (double)count),
                    label_count);
}

void samples_release(samples *samples)
{
    free(samples->pixels);
    free(samples->classes);
    free(samples->split);
    free(samples->order);
    *samples = (struct samples){0};
}

void samples_shuffle(const samples *samples, random_source random)
{
    memcpy(samples->order, samples->split, samples->training_count * sizeof *samples->order);
    shuffle(samples->order, samples->training_count, &random);
}
