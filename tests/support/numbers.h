/* Seeded test data, and comparisons with double-precision references. */
#ifndef SACCADE_TESTS_NUMBERS_H
#define SACCADE_TESTS_NUMBERS_H

#include "support.h"

/* Zeroed memory that lasts until the test ends. */
void *test_memory(size_t count, size_t size);

/* These draw from one generator, which starts afresh in each test. */
float *random_floats(size_t count, float low, float high);
uint8_t *random_bytes(size_t count);

/* Every value is within `tolerance` of the reference. */
void assert_close(const float *actual, const double *expected, size_t count, double tolerance);

/* |actual - expected| / |expected| in the L2 norm. */
double relative_error(const float *actual, const double *expected, size_t count);

/* An image over packed 8-bit pixels. */
saccade_image *wrap_pixels(const uint8_t *pixels, int width, int height, int32_t format);

void reset_test_data(void);

#endif
