/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef SACCADE_CORE_RANDOM_H
#define SACCADE_CORE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct random_source {
    uint64_t state;
} random_source;

uint64_t random_next(random_source *source);

/* Uniform from 0 up to, but not including, `bound`. */
uint32_t random_below(random_source *source, uint32_t bound);

/* Makes what follows depend on these bytes too. */
void random_absorb(random_source *source, const void *bytes, size_t size);

#endif
