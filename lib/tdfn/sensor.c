#include "tdfn/sensor.h"

#include "core/error.h"
#include "io/image/image.h"
#include "io/image/resize.h"

#include <string.h>

void sensor_scratch_release(sensor_scratch *scratch)
{
    host_buffer_release(&scratch->resizing);
    host_buffer_release(&scratch->rgb);
}

saccade_status sense_square(const saccade_image *image, int32_t side, int32_t channels,
                            sensor_scratch *scratch, uint8_t *pixels, size_t row_stride)
{
    TRY(host_buffer_reserve(&scratch->rgb, (size_t)side * side, 3));
    TRY(image_resize_window(image, side, side, SACCADE_FILTER_BILINEAR,
                            (image_window){0, 0, side, side}, &scratch->resizing,
                            scratch->rgb.data));
    const uint8_t *rgb = scratch->rgb.data;
    for (int32_t y = 0; y < side; y++, rgb += 3 * (size_t)side, pixels += row_stride) {
        if (channels == 3) {
            memcpy(pixels, rgb, 3 * (size_t)side);
            continue;
        }
        /* Luminance in 16-bit fixed point, which leaves grey as it is. */
        for (size_t x = 0; x < (size_t)side; x++)
            pixels[x] =
                (19595 * rgb[3 * x] + 38470 * rgb[3 * x + 1] + 7471 * rgb[3 * x + 2] + 32768) >> 16;
    }
    return SACCADE_OK;
}

static size_t row_size(const tdfn_config *config)
{
    return (size_t)config->image_size * config->channels;
}

void average_overview(const tdfn_config *config, gaze *gaze)
{
    const size_t block = config->downscale, channels = config->channels, area = block * block;
    uint8_t *output = gaze->overview;
    for (size_t top = 0; top < (size_t)config->image_size; top += block) {
        for (size_t left = 0; left < (size_t)config->image_size; left += block) {
            for (size_t channel = 0; channel < channels; channel++) {
                const uint8_t *row =
                    gaze->picture + top * row_size(config) + left * channels + channel;
                uint32_t sum = area / 2;
                for (size_t y = 0; y < block; y++, row += row_size(config))
                    for (size_t x = 0; x < block; x++)
                        sum += row[x * channels];
                *output++ = (uint8_t)(sum / area);
            }
        }
    }
}

saccade_status sense_picture(const tdfn_config *config, const saccade_image *image,
                             sensor_scratch *scratch, gaze *gaze)
{
    TRY(sense_square(image, config->image_size, config->channels, scratch, gaze->picture,
                     row_size(config)));
    average_overview(config, gaze);
    return SACCADE_OK;
}

saccade_status sense_overview(const tdfn_config *config, const saccade_image *image,
                              sensor_scratch *scratch, gaze *gaze)
{
    const int32_t side = config->overview_size;
    if (saccade_image_width(image) != side || saccade_image_height(image) != side)
        return sense_picture(config, image, scratch, gaze);
    return sense_square(image, side, config->channels, scratch, gaze->overview,
                        (size_t)side * config->channels);
}

saccade_status sense_region(const tdfn_config *config, const saccade_image *image, corner corner,
                            sensor_scratch *scratch, gaze *gaze)
{
    uint8_t *start =
        gaze->picture + corner.y * row_size(config) + (size_t)corner.x * config->channels;
    return sense_square(image, config->region_size, config->channels, scratch, start,
                        row_size(config));
}

saccade_status picture_to_image(const tdfn_config *config, const uint8_t *picture,
                                saccade_image **image)
{
    uint8_t *rgb;
    TRY(image_create(config->image_size, config->image_size, image, &rgb));
    for (int32_t i = 0; i < 3 * config->image_size * config->image_size; i++)
        rgb[i] = picture[config->channels == 3 ? i : i / 3];
    return SACCADE_OK;
}

saccade_status corner_of_fixation(const tdfn_config *config, int32_t x, int32_t y, corner *corner)
{
    const int32_t least = config->region_size / 2;
    const int32_t most = config->image_size - config->region_size + least;
    if (x < least || x > most || y < least || y > most)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "the region at (%d, %d) leaves the picture: x and y must be from %d to %d", x,
                    y, least, most);
    *corner = (struct corner){x - least, y - least};
    return SACCADE_OK;
}

corner corner_of_position(const tdfn_config *config, int32_t position)
{
    return (corner){position % config->grid_size * config->fixation_stride,
                    position / config->grid_size * config->fixation_stride};
}

/* Cells of `size` that begin half a stride early, so that no position lies on a border. */
static int32_t cell_of(const tdfn_config *config, corner corner, int32_t size, int32_t count)
{
    const int32_t column = (corner.x + config->fixation_stride / 2) / size;
    const int32_t row = (corner.y + config->fixation_stride / 2) / size;
    return (row < count ? row : count - 1) * count + (column < count ? column : count - 1);
}

int32_t position_of_corner(const tdfn_config *config, corner corner)
{
    return cell_of(config, corner, config->fixation_stride, config->grid_size);
}

int32_t encoding_of_corner(const tdfn_config *config, corner corner)
{
    return 1 + cell_of(config, corner, config->channel_region, config->encoding_grid_size);
}

void mark_visited(const tdfn_config *config, const gaze *gaze, float value, float *positions)
{
    for (int32_t i = 0; gaze->count < position_count(config) && i < gaze->count; i++)
        positions[position_of_corner(config, gaze->fixations[i])] = value;
}

int32_t draw_index(const float *weights, int32_t count, random_source *random)
{
    float left = 0;
    for (int32_t i = 0; i < count; i++)
        left += weights[i];
    left *= random_unit(random);
    int32_t chosen = 0;
    for (int32_t i = 0; i < count && left >= 0; i++) {
        chosen = weights[i] > 0 ? i : chosen;
        left -= weights[i];
    }
    return chosen;
}

int32_t draw_unvisited(const tdfn_config *config, gaze *gaze, float *scratch)
{
    for (int32_t i = 0; i < position_count(config); i++)
        scratch[i] = 1;
    mark_visited(config, gaze, 0, scratch);
    return draw_index(scratch, position_count(config), &gaze->random);
}
