#include "core/error.h"
#include "core/floats.h"
#include "io/image/pixels.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>

static saccade_status encode_packed(const saccade_image *image, uint8_t **bytes, size_t *size)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)image->width,
                     .height = (png_uint_32)image->height,
                     .format =
                         image->format == SACCADE_FORMAT_GRAY ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB};
    /* The bound is far above deflate's worst case; pages that stay untouched cost nothing. */
    png_alloc_size_t length = 2 * ((size_t)image->row_stride + 1) * image->height + 1024;
    uint8_t *encoded = malloc(length);
    if (!encoded)
        return FAIL_MEMORY();
    errno = 0;
    if (!png_image_write_to_memory(&png, encoded, &length, 0, image->data, 0, NULL)) {
        const bool ran_out = errno == ENOMEM; /* libpng gives no code */
        free(encoded);
        if (ran_out)
            return FAIL_MEMORY();
        return FAIL(SACCADE_ERROR_LIMIT, "cannot encode a %dx%d PNG: %s", image->width,
                    image->height, png.message);
    }
    uint8_t *trimmed = realloc(encoded, length);
    *bytes = trimmed ? trimmed : encoded;
    *size = length;
    return SACCADE_OK;
}

saccade_status saccade_image_encode_png(const saccade_image *image, uint8_t **bytes, size_t *size)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(bytes);
    *bytes = NULL;
    REQUIRE(size);
    *size = 0;
    REQUIRE(image);
    saccade_image *packed;
    TRY(image_flatten(image, &packed));
    const saccade_status status = encode_packed(packed, bytes, size);
    saccade_image_destroy(packed);
    return status;
}

void saccade_bytes_destroy(uint8_t *bytes)
{
    free(bytes);
}
