#ifndef SACCADE_CORE_FINITE_H
#define SACCADE_CORE_FINITE_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* With no early exit, so that the loop vectorises. */
static inline bool all_finite(const float *values, size_t count)
{
    int faults = 0;
    for (size_t i = 0; i < count; i++)
        faults |= !(fabsf(values[i]) <= FLT_MAX);
    return !faults;
}

#endif
