#include "saliency_reference.h"

#include "numbers.h"

#include <complex.h>
#include <math.h>

enum { WHOLE_GAUSSIAN = 7 }; /* deviations */

static size_t reflect(int index, int length)
{
    const int within = (index % (2 * length) + 2 * length) % (2 * length);
    return within < length ? within : 2 * length - 1 - within;
}

static double *blur_axis(const double *plane, int width, int height, double sigma, double reach,
                         int derivative, int step_x, int step_y)
{
    const size_t count = (size_t)width * height;
    double *blurred = test_memory(count, sizeof(double)), total = 0;
    const int radius = (int)ceil(reach * sigma);
    for (int i = -radius; i <= radius; i++) {
        const double z = i ? i / sigma : 0, gaussian = exp(-z * z / 2);
        const double factors[] = {1, z / sigma, (z * z - 1) / sigma / sigma};
        total += gaussian;
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
                blurred[y * width + x] +=
                    gaussian * factors[derivative] *
                    plane[reflect(y + i * step_y, height) * width + reflect(x + i * step_x, width)];
    }
    for (size_t i = 0; i < count; i++)
        blurred[i] /= total;
    return blurred;
}

static double *blur(const double *plane, int width, int height, double sigma, double reach,
                    int along_x, int along_y)
{
    return blur_axis(blur_axis(plane, width, height, sigma, reach, along_x, 1, 0), width, height,
                     sigma, reach, along_y, 0, 1);
}

double *reference_blur(const double *plane, int width, int height, double sigma, int along_x,
                       int along_y)
{
    return blur(plane, width, height, sigma, WHOLE_GAUSSIAN, along_x, along_y);
}

/* Transforms every row and returns the transpose, so two calls make a 2-D transform. */
static double complex *transform_rows(const double complex *rows, int length, int count, int sign)
{
    double complex *result = test_memory((size_t)length * count, sizeof *result);
    double complex *roots = test_memory(length, sizeof *roots);
    for (int k = 0; k < length; k++)
        roots[k] = cexp(sign * 2 * M_PI * I * k / length) / sqrt(length);
    for (int row = 0; row < count; row++)
        for (int k = 0; k < length; k++)
            for (int i = 0; i < length; i++)
                result[k * count + row] += rows[row * length + i] * roots[i * k % length];
    return result;
}

static double complex *transform(const double complex *plane, int width, int height, int sign)
{
    return transform_rows(transform_rows(plane, width, height, sign), height, width, sign);
}

static double complex gain(double x, double y, int stage, const saccade_filter_settings *settings)
{
    const double r = hypot(x, y), angle = settings->order * atan2(y, x);
    const double g = pow(2 * M_PI * r, 2) * exp(-M_PI * pow(r / settings->bandwidth, 2));
    if (stage == SACCADE_STAGE_LAPLACE)
        return g;
    return g * cpow(I, settings->order) * (stage == SACCADE_STAGE_COSINE ? cos(angle) : sin(angle));
}

static void filter_components(reference_stages *stages, int width, int height,
                              const saccade_filter_settings *settings)
{
    const int wide = 2 * width, tall = 2 * height;
    double complex *plane = test_memory((size_t)wide * tall, sizeof *plane);
    const double *contrast = stages->stage[SACCADE_STAGE_CONTRAST];
    for (int i = 0; i < wide * tall; i++)
        plane[i] = contrast[reflect(i / wide, height) * width + reflect(i % wide, width)];
    const double complex *spectrum = transform(plane, wide, tall, -1);
    for (int stage = SACCADE_STAGE_LAPLACE; stage <= SACCADE_STAGE_SINE; stage++) {
        for (int i = 0; i < wide * tall; i++) {
            const int x = (i % wide + width) % wide - width,
                      y = (i / wide + height) % tall - height;
            plane[i] = spectrum[i] * gain((double)x / wide, (double)y / tall, stage, settings);
        }
        const double complex *filtered = transform(plane, wide, tall, 1);
        for (int i = 0; i < width * height; i++)
            stages->stage[stage][i] = creal(filtered[i / width * wide + i % width]);
    }
}

reference_stages reference_saliency_cut(const uint8_t *rgb, int width, int height,
                                        const saccade_filter_settings *settings, double reach)
{
    const size_t count = (size_t)width * height;
    reference_stages stages;
    double **stage = stages.stage;
    for (int i = 0; i <= SACCADE_STAGE_MAP; i++)
        stage[i] = test_memory(count, sizeof(double));
    double *luminance = stage[SACCADE_STAGE_LUMINANCE];
    for (size_t i = 0; i < count; i++)
        luminance[i] = (0.299 * rgb[3 * i] + 0.587 * rgb[3 * i + 1] + 0.114 * rgb[3 * i + 2]) / 255;
    const double *center = blur(luminance, width, height, settings->sigma_center, reach, 0, 0);
    const double *surround = blur(luminance, width, height, settings->sigma_surround, reach, 0, 0);
    for (size_t i = 0; i < count; i++)
        stage[SACCADE_STAGE_CONTRAST][i] = center[i] / (surround[i] + settings->tau);
    filter_components(&stages, width, height, settings);
    for (size_t i = 0; i < count; i++) {
        const double eccentricity =
            hypot(stage[SACCADE_STAGE_COSINE][i], stage[SACCADE_STAGE_SINE][i]);
        stage[SACCADE_STAGE_ECCENTRICITY][i] = eccentricity;
        stage[SACCADE_STAGE_MAP][i] =
            fabs(pow(stage[SACCADE_STAGE_LAPLACE][i], 2) - eccentricity * eccentricity);
    }
    return stages;
}

reference_stages reference_saliency(const uint8_t *rgb, int width, int height,
                                    const saccade_filter_settings *settings)
{
    return reference_saliency_cut(rgb, width, height, settings, WHOLE_GAUSSIAN);
}
