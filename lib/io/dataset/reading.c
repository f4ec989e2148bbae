/* From a sample to its image. */
#include "core/error.h"
#include "core/file.h"
#include "core/floats.h"
#include "io/dataset/dataset.h"
#include "io/image/pixels.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

saccade_status dataset_check_regular(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return FAIL_IO(path);
    if (!S_ISREG(facts.st_mode))
        return FAIL(SACCADE_ERROR_IO, "%s: is %s, not a file", path,
                    S_ISDIR(facts.st_mode) ? "a folder" : "a pipe, a socket or a device");
    return SACCADE_OK;
}

static saccade_status photo_path(const saccade_dataset *dataset, const char *file, char **path)
{
    return file[0] == '/' ? path_join("/", file + 1, path) : path_join(dataset->root, file, path);
}

/* A list and the disk may spell the same accent or space differently. `*path` keeps the list's
 * spelling unless another exists. */
static saccade_status find_photo(const saccade_dataset *dataset, const char *file, char **path,
                                 bool *found)
{
    TRY(photo_path(dataset, file, path));
    *found = access(*path, F_OK) == 0;
    for (text_form form = TEXT_COMPOSED; form <= TEXT_PLAIN && !*found; form++) {
        char *respelled, *other;
        TRY(text_normalize(file, form, &respelled));
        const saccade_status status = photo_path(dataset, respelled, &other);
        free(respelled);
        TRY(status);
        *found = access(other, F_OK) == 0;
        free(*found ? *path : other);
        *path = *found ? other : *path;
    }
    return SACCADE_OK;
}

static const char *advice_for_missing(const char *file)
{
    if (!text_is_utf8(file))
        return "; the name is not UTF-8, so save the list as CSV UTF-8";
    if (strncmp(file + 1, ":/", 2) == 0)
        return "; give paths relative to the list's folder, with no drive letter";
    return has_photo_extension(file) ? "" : "; give the name with its extension";
}

static saccade_status load_photo(const saccade_dataset *dataset, size_t sample,
                                 const image_goal *goal, saccade_image **image)
{
    const char *file = dataset_file(dataset, sample);
    char *path;
    bool found = true;
    saccade_status status = find_photo(dataset, file, &path, &found);
    if (status == SACCADE_OK)
        status = dataset_check_regular(path);
    if (status == SACCADE_OK)
        status = image_load(path, dataset->max_pixels, goal, image);
    free(path);
    if (status == SACCADE_OK || dataset_line(dataset, sample) == 0)
        return status;
    if (!found && status == SACCADE_ERROR_IO)
        error_set("%s%s", saccade_error_message(), advice_for_missing(file));
    dataset_locate_error(dataset, sample);
    return status;
}

void dataset_prefetch(const saccade_dataset *dataset, size_t sample)
{
    char *path;
    if (dataset->pixels.data ||
        photo_path(dataset, dataset_file(dataset, sample), &path) != SACCADE_OK)
        return;
    file_prefetch(path);
    free(path);
}

saccade_status dataset_load(const saccade_dataset *dataset, size_t sample, const image_goal *goal,
                            saccade_image **image)
{
    *image = NULL;
    if (!dataset->pixels.data)
        return load_photo(dataset, sample, goal, image);
    const size_t row_size = (size_t)dataset->width * format_channels(dataset->format);
    const saccade_image stored =
        image_over((const uint8_t *)dataset->pixels.data + sample * row_size * dataset->height,
                   dataset->width, dataset->height, row_size, dataset->format);
    return image_flatten(&stored, image);
}

saccade_status saccade_dataset_image(const saccade_dataset *dataset, size_t sample,
                                     saccade_image **image)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(image);
    *image = NULL;
    REQUIRE(dataset);
    TRY(dataset_check_sample(dataset, sample));
    return dataset_load(dataset, sample, NULL, image);
}
