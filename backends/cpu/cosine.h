/* Cosine and sine transforms of two lines at once, which are the real and imaginary parts of one
 * complex transform (Makhoul's method). FFTW's own real-to-real transforms use no SIMD. */
#ifndef SACCADE_CPU_COSINE_H
#define SACCADE_CPU_COSINE_H

#include "cpu.h"

typedef struct cosine_plan cosine_plan;

/* NULL when memory runs out. */
cosine_plan *cosine_create(int64_t length);
void cosine_destroy(cosine_plan *plan);

/* Whether FFTW could have the memory to run the plan on this thread. It aborts if it cannot. */
bool cosine_has_room(const cosine_plan *plan);

/* The floats of `work` below, which starts on a cache line. */
int64_t cosine_work_size(const cosine_plan *plan);

/* In place, X[k] = 2 sum x[n] cos(pi k (n + 1/2) / length). */
void cosine_forward(const cosine_plan *plan, float *a, float *b, float *work);

/* In place, x[n] = X[0] + 2 sum X[k] cos(pi k (n + 1/2) / length); or the same sum of sines, with
 * no X[0]. A round trip multiplies by twice the length. */
void cosine_inverse(const cosine_plan *plan, bool sines, float *a, float *b, float *work);

const char *fourier_description(void);

#endif
