/* The input is an EXIF block. It is read alone, and then within a JPEG, which must turn by it. */
#include "fuzz.h"

#include "io/image/orientation.h"

#include <stdlib.h>
#include <string.h>

static saccade_image *decode_with(span jpeg, span exif)
{
    const size_t length = exif.size + 8, size = jpeg.size + 2 + length;
    const uint8_t start[] = {0xFF, 0xD8, 0xFF, 0xE1, length >> 8, length & 255,
                             'E',  'x',  'i',  'f',  0,           0};
    uint8_t *file = malloc(size);
    EXPECT(file);
    memcpy(mempcpy(mempcpy(file, start, sizeof start), exif.bytes, exif.size), jpeg.bytes + 2,
           jpeg.size - 2);
    saccade_image *image;
    EXPECT_OK(saccade_image_decode(file, size, NULL, &image));
    free(file);
    return image;
}

bool fuzz_exif(span input)
{
    enum { LONGEST_SEGMENT = 65527, MOST_PIXELS = 1024 };
    const int orientation = exif_orientation(input.bytes, input.size);
    EXPECT(orientation >= 0 && orientation <= 8);
    if (input.size > LONGEST_SEGMENT || (input.size > 0 && input.bytes[0] == 'E'))
        return orientation > 0; /* the JPEG adds the prefix "Exif" itself */

    static span jpeg;
    static saccade_image *stored;
    static uint8_t before[MOST_PIXELS][3], after[MOST_PIXELS][3];
    if (!stored) {
        jpeg = get_file(FIXTURES "/images", "gray.jpg");
        stored = decode_with(jpeg, span_of(""));
        EXPECT_OK(saccade_image_read(stored, *before, sizeof before));
    }
    saccade_image *upright = decode_with(jpeg, input);
    EXPECT_OK(saccade_image_read(upright, *after, sizeof after));
    const int width = saccade_image_width(stored), height = saccade_image_height(stored);
    EXPECT(saccade_image_width(upright) == (orientation > 4 ? height : width));
    /* The stored corner that becomes the top left. */
    const int right = width - 1, bottom = (height - 1) * width;
    const int corners[] = {0, 0, right, bottom + right, bottom, 0, bottom, bottom + right, right};
    EXPECT(memcmp(after[0], before[corners[orientation]], 3) == 0);
    saccade_image_destroy(upright);
    return orientation > 0;
}
