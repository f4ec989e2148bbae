/* Scoring, ranking and cutting out patches. */
#include "operations.h"

#include <string.h>

typedef struct sums_job {
    const saccade_grid *grid;
    const float *maps;
    float *scores;
} sums_job;

static void sum_patch_rows(const void *user, int64_t first, int64_t end, saccade_stream *lane)
{
    const sums_job *job = user;
    const int64_t size = job->grid->patch_size, width = job->grid->width;
    const int64_t rows = job->grid->height / size, columns = width / size;
    float *restrict column_sums = lane->scratch;
    for (int64_t row = first; row < end; row++) {
        const float *line =
            job->maps + (row / rows * job->grid->height + row % rows * size) * width;
        memset(column_sums, 0, width * sizeof(float));
        for (int64_t y = 0; y < size; y++, line += width)
            for (int64_t x = 0; x < width; x++)
                column_sums[x] += line[x];
        for (int64_t column = 0; column < columns; column++) {
            float sum = 0;
            for (int64_t x = 0; x < size; x++)
                sum += column_sums[column * size + x];
            job->scores[row * columns + column] = sum;
        }
    }
}

void cpu_patch_sums(saccade_stream *stream, const saccade_grid *grid, const float *maps,
                    float *scores)
{
    if (cpu_reserve(stream, grid->width * sizeof(float)))
        cpu_parallel_ranges(stream, (int64_t)grid->images * (grid->height / grid->patch_size),
                            (int64_t)grid->width * grid->patch_size, sum_patch_rows,
                            &(sums_job){grid, maps, scores});
}

/* Larger for a higher score, then for a lower index. */
static uint64_t rank_key(float score, int32_t index)
{
    uint32_t bits;
    score += 0.0F; /* -0 ties with 0 */
    memcpy(&bits, &score, sizeof bits);
    bits = bits >> 31 ? ~bits : bits | 1U << 31;
    return (uint64_t)bits << 32 | (uint32_t)(INT32_MAX - index);
}

static void sift_down(uint64_t *heap, int64_t count, int64_t parent)
{
    const uint64_t key = heap[parent];
    for (int64_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] < key)
            break;
        heap[parent] = heap[child];
    }
    heap[parent] = key;
}

/* A heap rather than qsort, which allocates and ranks more than is asked for. */
void cpu_top_patches(saccade_stream *stream, int32_t images, int32_t total, int32_t keep,
                     const float *scores, int32_t *patches)
{
    if (!cpu_reserve(stream->lanes, total * sizeof(uint64_t))) {
        /* Later operations use these as indices before anyone hears of the failure. */
        memset(patches, 0, (size_t)images * keep * sizeof(int32_t));
        return;
    }
    uint64_t *heap = stream->lanes->scratch;
    for (int32_t image = 0; image < images; image++, scores += total) {
        for (int32_t i = 0; i < total; i++)
            heap[i] = rank_key(scores[i], i);
        for (int32_t i = total / 2; i-- > 0;)
            sift_down(heap, total, i);
        for (int32_t left = total; left > total - keep; left--) {
            *patches++ = INT32_MAX - (int32_t)(uint32_t)heap[0];
            heap[0] = heap[left - 1];
            sift_down(heap, left - 1, 0);
        }
    }
}

typedef struct gather_job {
    const saccade_grid *grid;
    const saccade_tokens *tokens;
    const uint8_t *rgb;
    const float *scale, *shift;
    float *output;
} gather_job;

static void gather_rows(const void *user, int64_t first, int64_t end, saccade_stream *lane)
{
    (void)lane;
    const gather_job *job = user;
    const int64_t size = job->grid->patch_size, width = job->grid->width, columns = width / size;
    const int32_t *starts = job->tokens->batch.starts, prefix = job->tokens->prefix;
    for (int64_t row = first, image = 0; row < end; row++) {
        while (row >= starts[image + 1])
            image++;
        float *output = job->output + row * 3 * size * size;
        if (row - starts[image] < prefix) {
            memset(output, 0, 3 * size * size * sizeof(float));
            continue;
        }
        const int32_t patch = job->tokens->patches[row - (image + 1) * prefix];
        const int64_t top = image * job->grid->height + patch / columns * size;
        const uint8_t *corner = job->rgb + 3 * (top * width + patch % columns * size);
        for (int channel = 0; channel < 3; channel++) {
            const float scale = job->scale[channel], shift = job->shift[channel];
            for (int64_t y = 0; y < size; y++)
                for (int64_t x = 0; x < size; x++)
                    *output++ = (float)corner[3 * (y * width + x) + channel] * scale + shift;
        }
    }
}

void cpu_gather_patches(saccade_stream *stream, const saccade_grid *grid,
                        const saccade_tokens *tokens, const uint8_t *rgb, const float scale[3],
                        const float shift[3], float *output)
{
    cpu_parallel_ranges(stream, tokens->batch.rows,
                        12 * (int64_t)grid->patch_size * grid->patch_size, gather_rows,
                        &(gather_job){grid, tokens, rgb, scale, shift, output});
}
