#include "folders.h"

#include <sys/stat.h>

void write_file(const char *name, const void *bytes, size_t size)
{
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
        mkdir(temporary_path("%.*s", (int)(slash - name), name), 0700);
    write_whole_file(temporary_path("%s", name), bytes, size);
}

void write_text(const char *name, const char *text)
{
    write_file(name, text, strlen(text));
}

void write_photo(const char *name, int32_t width)
{
    saccade_image *image;
    uint8_t *png;
    size_t size;
    ASSERT_OK(saccade_image_wrap("12345678", width, 1, width, SACCADE_FORMAT_GRAY, &image));
    ASSERT_OK(saccade_image_encode_png(image, &png, &size));
    write_file(name, png, size);
    saccade_bytes_destroy(png);
    saccade_image_destroy(image);
}

saccade_status open_here(saccade_dataset **dataset)
{
    return saccade_dataset_open(temporary_path("%s", ""), NULL, dataset);
}
