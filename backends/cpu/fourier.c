/* Every call to FFTW is in this file. */
#include "fourier.h"

#include <fftw3.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { LAPLACE, COSINE, SINE, COMPONENTS };

struct fourier_filter {
    int32_t width, height, order;
    double *envelope; /* exp(-pi f^2 / bandwidth^2) for each column, then each row */
    float *spectrum, *components[COMPONENTS];
    fftwf_plan forward, inverse_even, inverse_odd;
};

/* The planner is not thread-safe. Our copy of FFTW is private, so this lock covers every user, and
 * holding it across fork leaves the planner whole in the child. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_planner(void)
{
    pthread_mutex_lock(&planner_lock);
}

static void unlock_planner(void)
{
    pthread_mutex_unlock(&planner_lock);
}

__attribute__((constructor)) static void guard_planner_across_fork(void)
{
    pthread_atfork(lock_planner, unlock_planner, unlock_planner);
}

/* FFTW allocates as it plans and as it runs, and aborts if it cannot. A side of prime length takes
 * the most, about 72 bytes for each pixel along it. */
static bool fftw_has_room(const fourier_filter *filter)
{
    return cpu_has_room((2 << 20) + 128 * ((size_t)filter->width + filter->height));
}

static void transform(saccade_stream *lane, const fourier_filter *filter, fftwf_plan plan,
                      float *values)
{
    if (fftw_has_room(filter))
        fftwf_execute_r2r(plan, values, values);
    else
        lane->out_of_memory = true;
}

/* FFTW_ESTIMATE picks the same plan on every run, so results repeat. */
static fftwf_plan plan_in_place(const fourier_filter *filter, fftwf_r2r_kind kind)
{
    return fftwf_plan_r2r_2d(filter->height, filter->width, filter->spectrum, filter->spectrum,
                             kind, kind, FFTW_ESTIMATE);
}

/* In cycles per pixel: the mirrored signal's period is twice the length. */
static double frequency(int32_t index, int32_t length)
{
    return index / (2.0 * length);
}

static void fill_envelope(double *envelope, int32_t length, double bandwidth)
{
    for (int32_t i = 0; i < length; i++)
        envelope[i] = exp(-M_PI * pow(frequency(i, length) / bandwidth, 2));
}

fourier_filter *fourier_create(double bandwidth, int32_t order, int32_t width, int32_t height)
{
    fourier_filter *filter = calloc(1, sizeof *filter);
    if (!filter)
        return NULL;
    const size_t plane = (size_t)width * height * sizeof(float);
    *filter = (fourier_filter){.width = width,
                               .height = height,
                               .order = order,
                               .envelope = malloc(((size_t)width + height) * sizeof(double)),
                               .spectrum = cpu_allocate(plane)};
    bool complete = filter->envelope && filter->spectrum;
    for (int i = 0; complete && i < COMPONENTS; i++) {
        filter->components[i] = cpu_allocate(plane);
        complete = filter->components[i];
    }
    if (complete && fftw_has_room(filter)) {
        fill_envelope(filter->envelope, width, bandwidth);
        fill_envelope(filter->envelope + width, height, bandwidth);
        lock_planner();
        filter->forward = plan_in_place(filter, FFTW_REDFT10);
        filter->inverse_even = plan_in_place(filter, FFTW_REDFT01);
        filter->inverse_odd = plan_in_place(filter, FFTW_RODFT01);
        unlock_planner();
    }
    if (filter->forward && filter->inverse_even && filter->inverse_odd)
        return filter;
    fourier_destroy(filter);
    return NULL;
}

void fourier_destroy(fourier_filter *filter)
{
    if (!filter)
        return;
    lock_planner();
    fftwf_destroy_plan(filter->forward);
    fftwf_destroy_plan(filter->inverse_even);
    fftwf_destroy_plan(filter->inverse_odd);
    unlock_planner();
    for (int i = 0; i < COMPONENTS; i++)
        free(filter->components[i]);
    free(filter->spectrum);
    free(filter->envelope);
    free(filter);
}

/* Multiplies the spectrum by g, g i^n cos(n phi) and g i^n sin(n phi): equations 5 to 7. */
static void apply_gains(const void *user, int64_t first, int64_t end, saccade_stream *lane)
{
    (void)lane;
    const fourier_filter *filter = user;
    const int32_t width = filter->width, height = filter->height;
    const double round_trip = 4.0 * width * height;
    for (int64_t row = first; row < end; row++) {
        const double y = frequency((int32_t)row, height);
        for (int32_t column = 0; column < width; column++) {
            const int64_t at = row * width + column;
            const double x = frequency(column, width), radius2 = x * x + y * y;
            const double laplace = filter->spectrum[at] * 4 * M_PI * M_PI * radius2 *
                                   filter->envelope[column] * filter->envelope[width + row] /
                                   round_trip;
            /* Each turn multiplies by i^2 exp(2 i phi). */
            const double inverse = at ? 1 / radius2 : 0;
            const double turn_real = (y * y - x * x) * inverse,
                         turn_imaginary = -2 * x * y * inverse;
            double cosine = laplace, sine = 0;
            for (int32_t n = 0; n < filter->order; n += 2) {
                const double turned = cosine * turn_real - sine * turn_imaginary;
                sine = cosine * turn_imaginary + sine * turn_real;
                cosine = turned;
            }
            filter->components[LAPLACE][at] = (float)laplace;
            filter->components[COSINE][at] = (float)cosine;
            /* An odd filter turns cos cos into -sin sin. The sine transform starts at frequency 1,
             * so frequency 0 wraps round to the highest, where it writes the zero that belongs. */
            const int64_t shifted = (row ? row - 1 : height - 1) * width;
            filter->components[SINE][shifted + (column ? column - 1 : width - 1)] = (float)-sine;
        }
    }
}

static void invert_component(void *user, int32_t component, int32_t worker, saccade_stream *lane)
{
    (void)worker;
    const fourier_filter *filter = user;
    transform(lane, filter, component == SINE ? filter->inverse_odd : filter->inverse_even,
              filter->components[component]);
}

void fourier_curvature(saccade_stream *stream, fourier_filter *filter, const float *contrast,
                       int32_t stage, float *output)
{
    const int64_t pixels = (int64_t)filter->width * filter->height;
    /* The filters ignore a constant, and without one the transform rounds less. */
    for (int64_t i = 0; i < pixels; i++)
        filter->spectrum[i] = contrast[i] - contrast[0];
    transform(stream->lanes, filter, filter->forward, filter->spectrum);
    cpu_parallel_ranges(stream, filter->height, 32 * (int64_t)filter->width, apply_gains, filter);
    cpu_parallel(stream, COMPONENTS, invert_component, filter);
    stream->kernels->curvature_stage(pixels, filter->components[LAPLACE],
                                     filter->components[COSINE], filter->components[SINE], stage,
                                     output);
}

const char *fourier_description(void)
{
    return fftwf_version;
}
