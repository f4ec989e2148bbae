/* Three passes, each of which keeps its lines in the cache: along the rows; down the columns,
 * through the gains and back up; and back along the rows. */
#include "fourier.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LAPLACE, COSINE, SINE, COMPONENTS };
enum { STRIP_ROWS = 16, LINE_COST = 64 /* for each value */ };

typedef struct fourier_axis {
    int64_t length;
    cosine_plan *plan;
    float *frequencies, *envelope; /* in cycles per pixel, and exp(-pi f^2 / bandwidth^2) */
} fourier_axis;

struct fourier_filter {
    fourier_axis x, y;
    int32_t order;
    int64_t strip_rows, strips;
    float *planes; /* [component][strip][frequency across][row of the strip] */
};

static bool plan_axis(fourier_axis *axis, int64_t length, double bandwidth)
{
    float *tables = malloc(2 * length * sizeof(float));
    if (!tables)
        return false;
    *axis = (fourier_axis){length, cosine_create(length), tables, tables + length};
    for (int64_t i = 0; i < length; i++) {
        const double frequency = (double)i / (2 * (double)length); /* of the mirrored signal */
        const double envelope = exp(-M_PI * pow(frequency / bandwidth, 2));
        axis->frequencies[i] = (float)frequency;
        axis->envelope[i] = envelope > 1e-15 ? (float)envelope : 0; /* denormals are slow */
    }
    return axis->plan;
}

fourier_filter *fourier_create(double bandwidth, int32_t order, int32_t width, int32_t height)
{
    fourier_filter *filter = calloc(1, sizeof *filter);
    if (!filter)
        return NULL;
    filter->order = order;
    filter->strip_rows = smaller(height, STRIP_ROWS);
    filter->strips = divide_up(height, STRIP_ROWS);
    if (plan_axis(&filter->x, width, bandwidth) && plan_axis(&filter->y, height, bandwidth))
        filter->planes = cpu_allocate(COMPONENTS * filter->strips * filter->strip_rows *
                                      filter->x.length * sizeof(float));
    if (filter->planes)
        return filter;
    fourier_destroy(filter);
    return NULL;
}

void fourier_destroy(fourier_filter *filter)
{
    if (!filter)
        return;
    cosine_destroy(filter->x.plan);
    cosine_destroy(filter->y.plan);
    free(filter->x.frequencies);
    free(filter->y.frequencies);
    free(filter->planes);
    free(filter);
}

static float *strip_of(const fourier_filter *filter, int64_t component, int64_t strip)
{
    return filter->planes +
           (component * filter->strips + strip) * filter->x.length * filter->strip_rows;
}

static int64_t rows_in_strip(const fourier_filter *filter, int64_t strip)
{
    return smaller(STRIP_ROWS, filter->y.length - strip * STRIP_ROWS);
}

/* A lane's scratch is a transform's work, then an even number of lines for each component. */
typedef struct lines {
    float *work, *first;
    int64_t stride, count;
} lines;

static lines lines_in(float *scratch, const fourier_axis *axis, int64_t count)
{
    /* An odd number of cache lines, so that a column does not fall in one set of the cache. */
    const int64_t stride = 16 * (divide_up(axis->length, 16) | 1);
    return (lines){scratch, scratch ? scratch + cosine_work_size(axis->plan) : NULL, stride,
                   count + count % 2};
}

static size_t lines_size(const fourier_axis *axis, int64_t count)
{
    const lines shape = lines_in(NULL, axis, count);
    return (cosine_work_size(axis->plan) + COMPONENTS * shape.count * shape.stride) * sizeof(float);
}

static float *line_of(const lines *lines, int64_t component, int64_t index)
{
    return lines->first + (component * lines->count + index) * lines->stride;
}

/* Lines are transformed in pairs, so an odd one out gets a partner of zeros. */
static void pad_to_pairs(const lines *lines, int64_t component, int64_t count)
{
    if (count % 2)
        memset(line_of(lines, component, count), 0, lines->stride * sizeof(float));
}

static void transform_lines(const fourier_axis *axis, const lines *lines, int64_t count)
{
    pad_to_pairs(lines, LAPLACE, count);
    for (int64_t i = 0; i < count; i += 2)
        cosine_forward(axis->plan, line_of(lines, LAPLACE, i), line_of(lines, LAPLACE, i + 1),
                       lines->work);
}

static void invert_lines(const fourier_axis *axis, const lines *lines, int64_t component,
                         int64_t count)
{
    pad_to_pairs(lines, component, count);
    for (int64_t i = 0; i < count; i += 2)
        cosine_inverse(axis->plan, component == SINE, line_of(lines, component, i),
                       line_of(lines, component, i + 1), lines->work);
}

typedef struct fourier_job {
    const fourier_filter *filter;
    const float *contrast;
    float *output;
    int32_t stage;
} fourier_job;

/* Asked on the lane itself, whose thread may have taken memory as it started. */
static bool can_transform(const fourier_axis *axis, saccade_stream *lane)
{
    lane->out_of_memory |= !cosine_has_room(axis->plan);
    return !lane->out_of_memory;
}

static void transform_rows(const void *user, int64_t first, int64_t end, saccade_stream *lane)
{
    const fourier_job *job = user;
    const fourier_filter *filter = job->filter;
    const int64_t width = filter->x.length;
    if (!can_transform(&filter->x, lane))
        return;
    const lines rows = lines_in(lane->scratch, &filter->x, filter->strip_rows);
    /* The filters ignore a constant, and without one the transform rounds less. */
    const float constant = job->contrast[0];
    for (int64_t strip = first; strip < end; strip++) {
        const int64_t count = rows_in_strip(filter, strip);
        for (int64_t y = 0; y < count; y++) {
            const float *contrast = job->contrast + (strip * STRIP_ROWS + y) * width;
            float *row = line_of(&rows, LAPLACE, y);
            for (int64_t x = 0; x < width; x++)
                row[x] = contrast[x] - constant;
        }
        transform_lines(&filter->x, &rows, count);
        lane->kernels->transpose((int32_t)count, (int32_t)filter->x.length, rows.first, rows.stride,
                                 strip_of(filter, LAPLACE, strip), filter->strip_rows);
    }
}

/* Multiplies one column of the spectrum, in `laplace`, by g, g i^n cos(n phi) and g i^n sin(n phi):
 * equations 5 to 7. An odd filter turns cos cos into -sin sin, so the last is negated. */
static void apply_gains(const fourier_filter *filter, int64_t column, float *restrict laplace,
                        float *restrict cosine, float *restrict sine)
{
    const int64_t length = filter->y.length;
    const float x = filter->x.frequencies[column], *y = filter->y.frequencies;
    const float scale = (float)(M_PI * M_PI / (double)(filter->x.length * length));
    const float across = filter->x.envelope[column], *down = filter->y.envelope;
    for (int64_t i = 0; i < length; i++) {
        laplace[i] *= scale * (x * x + y[i] * y[i]);
        laplace[i] *= across * down[i];
        cosine[i] = laplace[i];
        sine[i] = 0;
    }
    for (int32_t n = 0; n < filter->order; n += 2) {
        for (int64_t i = 0; i < length; i++) {
            const float inverse = 1 / (x * x + y[i] * y[i] + FLT_MIN);
            const float turn_real = (y[i] * y[i] - x * x) * inverse;
            const float turn_imaginary = 2 * x * y[i] * inverse;
            const float turned = cosine[i] * turn_real - sine[i] * turn_imaginary;
            sine[i] = cosine[i] * turn_imaginary + sine[i] * turn_real;
            cosine[i] = turned;
        }
    }
}

static void copy_run(float *to, const float *from, int64_t count)
{
    if (count == STRIP_ROWS) /* a known size is copied without a call */
        memcpy(to, from, STRIP_ROWS * sizeof(float));
    else
        memcpy(to, from, count * sizeof(float));
}

static void filter_columns(const void *user, int64_t first, int64_t end, saccade_stream *lane)
{
    const fourier_filter *filter = ((const fourier_job *)user)->filter;
    if (!can_transform(&filter->y, lane))
        return;
    const lines columns =
        lines_in(lane->scratch, &filter->y, smaller(filter->x.length, STRIP_ROWS));
    for (int64_t left = first * STRIP_ROWS; left < end * STRIP_ROWS; left += STRIP_ROWS) {
        const int64_t count = smaller(STRIP_ROWS, filter->x.length - left);
        for (int64_t strip = 0; strip < filter->strips; strip++)
            for (int64_t i = 0; i < count; i++)
                copy_run(line_of(&columns, LAPLACE, i) + strip * STRIP_ROWS,
                         strip_of(filter, LAPLACE, strip) + (left + i) * filter->strip_rows,
                         rows_in_strip(filter, strip));
        transform_lines(&filter->y, &columns, count);
        for (int64_t i = 0; i < count; i++)
            apply_gains(filter, left + i, line_of(&columns, LAPLACE, i),
                        line_of(&columns, COSINE, i), line_of(&columns, SINE, i));
        for (int64_t component = 0; component < COMPONENTS; component++) {
            invert_lines(&filter->y, &columns, component, count);
            for (int64_t strip = 0; strip < filter->strips; strip++)
                for (int64_t i = 0; i < count; i++)
                    copy_run(strip_of(filter, component, strip) + (left + i) * filter->strip_rows,
                             line_of(&columns, component, i) + strip * STRIP_ROWS,
                             rows_in_strip(filter, strip));
        }
    }
}

static void invert_rows(const void *user, int64_t first, int64_t end, saccade_stream *lane)
{
    const fourier_job *job = user;
    const fourier_filter *filter = job->filter;
    const int64_t width = filter->x.length;
    if (!can_transform(&filter->x, lane))
        return;
    const lines rows = lines_in(lane->scratch, &filter->x, filter->strip_rows);
    for (int64_t strip = first; strip < end; strip++) {
        const int64_t count = rows_in_strip(filter, strip);
        for (int64_t component = 0; component < COMPONENTS; component++) {
            lane->kernels->transpose((int32_t)filter->x.length, (int32_t)count,
                                     strip_of(filter, component, strip), filter->strip_rows,
                                     line_of(&rows, component, 0), rows.stride);
            invert_lines(&filter->x, &rows, component, count);
        }
        for (int64_t y = 0; y < count; y++)
            lane->kernels->curvature_stage(width, line_of(&rows, LAPLACE, y),
                                           line_of(&rows, COSINE, y), line_of(&rows, SINE, y),
                                           job->stage,
                                           job->output + (strip * STRIP_ROWS + y) * width);
    }
}

void fourier_curvature(saccade_stream *stream, fourier_filter *filter, const float *contrast,
                       int32_t stage, float *output)
{
    const fourier_axis *x = &filter->x, *y = &filter->y;
    if (!cpu_reserve(stream, lines_size(x, filter->strip_rows)) ||
        !cpu_reserve(stream, lines_size(y, smaller(x->length, STRIP_ROWS))))
        return;
    const fourier_job job = {filter, contrast, output, stage};
    const int64_t strip_cost = (int64_t)STRIP_ROWS * LINE_COST;
    cpu_parallel_ranges(stream, filter->strips, strip_cost * x->length, transform_rows, &job);
    cpu_parallel_ranges(stream, divide_up(x->length, STRIP_ROWS), strip_cost * y->length,
                        filter_columns, &job);
    cpu_parallel_ranges(stream, filter->strips, strip_cost * x->length, invert_rows, &job);
}
