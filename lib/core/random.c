#include "core/random.h"

#include <math.h>
#include <string.h>

uint64_t random_next(random_source *source)
{
    uint64_t bits = source->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

uint32_t random_below(random_source *source, uint32_t bound)
{
    return (uint32_t)(random_next(source) % bound);
}

float random_unit(random_source *source)
{
    return (float)(random_next(source) >> 40) * 0x1p-24F;
}

float random_normal(random_source *source)
{
    const float radius = sqrtf(-2 * logf(1 - random_unit(source)));
    return radius * cosf(2 * (float)M_PI * random_unit(source));
}

random_source random_for(uint64_t seed, uint64_t purpose, uint64_t index)
{
    random_source source = {seed};
    random_absorb(&source, (uint64_t[]){purpose, index}, 2 * sizeof(uint64_t));
    return source;
}

void random_absorb(random_source *source, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done,
               size - done < sizeof word ? size - done : sizeof word);
        source->state = random_next(source) ^ word;
    }
}
