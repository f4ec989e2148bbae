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

/* Uniform from 0 up to 1, and standard normal. */
float random_unit(random_source *source);
float random_normal(random_source *source);

/* A source that depends only on these numbers, so that no generator's state need be saved. */
random_source random_for(uint64_t seed, uint64_t purpose, uint64_t index);

/* Makes what follows depend on these bytes too. */
void random_absorb(random_source *source, const void *bytes, size_t size);

#endif
