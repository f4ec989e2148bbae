#include "tdfn/guide.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void guide_weigh(const tdfn_config *config, const uint8_t *picture, uint32_t *scratch,
                 float *weights)
{
    const size_t row = (size_t)config->image_size * config->channels;
    const size_t run = (size_t)config->region_size * config->channels;
    const float area = (float)(run * config->region_size);
    uint32_t *restrict sums = scratch, *restrict squares = scratch + row;
    for (int32_t position = 0; position < position_count(config); position++) {
        const corner corner = corner_of_position(config, position);
        if (corner.x == 0) {
            memset(scratch, 0, 2 * row * sizeof *scratch);
            for (int32_t y = corner.y; y < corner.y + config->region_size; y++) {
                for (size_t x = 0; x < row; x++) {
                    const uint16_t value = picture[y * row + x];
                    sums[x] += value;
                    squares[x] += (uint16_t)(value * value);
                }
            }
        }
        uint64_t sum = 0, square = 0;
        for (size_t x = (size_t)corner.x * config->channels, end = x + run; x < end; x++) {
            sum += sums[x];
            square += squares[x];
        }
        const float mean = (float)sum / area, variance = (float)square / area - mean * mean;
        const float detail = (fabsf(variance) + 1) / (255 * 255);
        weights[position] = detail * detail * detail;
    }
}

void guide_inhibit(const tdfn_config *config, corner fixation, float *weights)
{
    const int32_t size = config->region_size, stride = config->fixation_stride;
    for (int32_t row = 0; row < config->grid_size; row++, weights += config->grid_size) {
        const int32_t down = size - abs(row * stride - fixation.y);
        for (int32_t column = 0; down > 0 && column < config->grid_size; column++) {
            const int32_t across = size - abs(column * stride - fixation.x);
            const float unseen = 1 - (float)(down * across) / (float)(size * size);
            weights[column] *= across > 0 ? unseen * unseen : 1;
        }
    }
}

void guide_probabilities(const tdfn_config *config, const gaze *gaze, const float *weights,
                         float *probabilities)
{
    const int32_t count = position_count(config);
    float total = 0;
    for (int32_t i = 0; i < count; i++)
        probabilities[i] = weights[i] + 1e-20F; /* inhibition may have left nothing */
    mark_visited(config, gaze, 0, probabilities);
    for (int32_t i = 0; i < count; i++)
        total += probabilities[i];
    for (int32_t i = 0; i < count; i++)
        probabilities[i] /= total;
}
