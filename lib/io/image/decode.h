/* What the three decoders share. Private to this folder. */
#ifndef SACCADE_IO_DECODE_H
#define SACCADE_IO_DECODE_H

#include "io/image/load.h"
#include "io/image/orientation.h"

/* A decoder leaves its image here even when it fails; the caller destroys it. */
typedef struct decoding {
    const uint8_t *bytes;
    size_t size;
    int64_t max_pixels;
    bool only_measure;      /* stop with SACCADE_ERROR_CANCELLED once the size has passed */
    const image_goal *goal; /* or NULL */
    int64_t gated_pixels;
    saccade_image *image; /* as stored: not yet upright, perhaps with alpha */
    int orientation;      /* EXIF's 1 to 8, or 0 if the file gives none */
} decoding;

saccade_status decode_jpeg(decoding *job);
saccade_status decode_png(decoding *job);
saccade_status decode_webp(decoding *job);

saccade_status decoding_check_size(const decoding *job, uint32_t width, uint32_t height);

/* Comes before a whole picture is held. Large ones take turns, so that many threads need no more
 * memory than one. */
void decoding_wait_for_room(decoding *job, uint32_t width, uint32_t height);

/* Whether the goal resizes such a picture to fewer pixels, and how. */
bool decoding_will_shrink(const decoding *job, const saccade_image *stored, int orientation,
                          resize_plan *plan);

#endif
