#include "train/samples.h"

#include <math.h>
#include <string.h>

enum { FRACTION_BITS = 16, ONE = 1 << FRACTION_BITS };

static float draw_within(random_source *random, float limit)
{
    return limit * (2 * random_unit(random) - 1);
}

static int32_t clamp(int32_t value, int32_t most)
{
    return value < 0 ? 0 : value > most ? most : value;
}

void augment_sample(const samples *samples, size_t sample, float strength, random_source *random,
                    uint8_t *pixels)
{
    const uint8_t *source = sample_pixels(samples, sample);
    const int32_t side = samples->side, channels = samples->channels;
    if (strength == 0 || side < 2) {
        memcpy(pixels, source, (size_t)side * side * channels);
        return;
    }
    const float angle = draw_within(random, strength * (float)M_PI / 12);
    const float zoom_x = ONE * expf(draw_within(random, strength * 0.15F));
    const float zoom_y = ONE * expf(draw_within(random, strength * 0.15F));
    const float middle = (float)(side - 1) / 2, reach = strength * (float)side / 16;
    /* Where a step across and a step down lead in the source, in fixed point. */
    const float across[] = {zoom_x * cosf(angle), zoom_y * sinf(angle)};
    const float down[] = {-zoom_x * sinf(angle), zoom_y * cosf(angle)};
    float origin[2];
    for (int axis = 0; axis < 2; axis++)
        origin[axis] =
            ONE * (middle + draw_within(random, reach)) - middle * (across[axis] + down[axis]);

    /* Bilinear, with the border's pixels repeated outwards. */
    const int32_t last = (side - 1) * ONE - 1, row = side * channels;
    for (int32_t y = 0; y < side; y++) {
        int32_t u = (int32_t)(origin[0] + (float)y * down[0]),
                v = (int32_t)(origin[1] + (float)y * down[1]);
        for (int32_t x = 0; x < side; x++, u += (int32_t)across[0], v += (int32_t)across[1]) {
            const int32_t left = clamp(u, last), top = clamp(v, last);
            const int32_t right_share = ((left & (ONE - 1)) + 128) >> 8;
            const int32_t lower_share = ((top & (ONE - 1)) + 128) >> 8;
            const int32_t corner =
                (top >> FRACTION_BITS) * row + (left >> FRACTION_BITS) * channels;
            for (const uint8_t *at = source + corner; at < source + corner + channels; at++) {
                const int32_t upper = at[0] * 256 + (at[channels] - at[0]) * right_share;
                const int32_t lower = at[row] * 256 + (at[row + channels] - at[row]) * right_share;
                *pixels++ =
                    (uint8_t)((upper * 256 + (lower - upper) * lower_share + ONE / 2) >> 16);
            }
        }
    }
}
