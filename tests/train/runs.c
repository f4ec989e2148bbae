#include "runs.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

saccade_dataset *stripes(size_t first, size_t count, const char *const names[3])
{
    enum { SIZE = 8, AREA = SIZE * SIZE };
    uint8_t *pixels = test_memory(count, AREA);
    int32_t *classes = test_memory(count, sizeof(int32_t));
    for (size_t i = 0; i < count; i++) {
        const size_t sample = first + i, quarter = sample / 3 % 4;
        classes[i] = (int32_t)(sample % 3);
        for (size_t at = 0; at < AREA; at++) {
            const size_t x = at % SIZE, y = at / SIZE, waves[] = {y, x, x + y};
            const bool lit = y / 4 * 2 + x / 4 == quarter && waves[classes[i]] % 2;
            const uint32_t noise = (uint32_t)(sample * AREA + at) * 2654435761U;
            pixels[i * AREA + at] = (uint8_t)(200 * lit + (noise * noise >> 27));
        }
    }
    const saccade_view view = {.size = sizeof view,
                               .format = SACCADE_FORMAT_GRAY,
                               .type = SACCADE_TYPE_U8,
                               .data = pixels,
                               .width = SIZE,
                               .height = SIZE,
                               .row_stride = SIZE,
                               .pixel_stride = 1};
    saccade_dataset *data;
    ASSERT_OK(
        saccade_dataset_from_arrays(&view, AREA, classes, count, names, names ? 3 : 0, &data));
    return data;
}

saccade_status try_trainer(const saccade_dataset *data, const char *folder, const char *settings,
                           saccade_trainer **trainer)
{
    saccade_context *context = context_from("threads=1 %s", settings);
    saccade_options *options = options_from("%s", settings);
    const saccade_status status =
        saccade_trainer_create(context, data, temporary_path("%s", folder), options, trainer);
    saccade_options_destroy(options);
    saccade_context_destroy(context);
    return status;
}

saccade_trainer *open_trainer(const saccade_dataset *data, const char *folder, const char *settings)
{
    saccade_trainer *trainer;
    ASSERT_OK(try_trainer(data, folder, settings, &trainer));
    return trainer;
}

void train(const saccade_dataset *data, const char *folder, const char *settings)
{
    saccade_trainer *trainer = open_trainer(data, folder, settings);
    ASSERT_OK(saccade_trainer_run(trainer, NULL));
    saccade_trainer_destroy(trainer);
}

static int32_t cancel_at(void *step, int64_t done, int64_t total)
{
    (void)total;
    return done == *(const int64_t *)step;
}

void run_until(saccade_trainer *trainer, int64_t step)
{
    saccade_options *options;
    ASSERT_OK(saccade_options_create(&options));
    ASSERT_OK(saccade_options_set_progress(options, cancel_at, &step));
    ASSERT_FAILS(saccade_trainer_run(trainer, options), SACCADE_ERROR_CANCELLED, "the run so far");
    ck_assert(saccade_trainer_metric(trainer, SACCADE_METRIC_STEP) == (double)step);
    saccade_options_destroy(options);
}

static glob_t files_in(const char *path)
{
    char pattern[2 * PATH_MAX];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/*", path);
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
    return found;
}

void copy_folder(const char *from, const char *folder)
{
    glob_t found = files_in(from);
    ck_assert_int_eq(mkdir(temporary_path("%s", folder), 0777), 0);
    for (char **path = found.gl_pathv; *path; path++)
        copy_file(*path, temporary_path("%s/%s", folder, basename(*path)));
    globfree(&found);
}

void remove_folder(const char *folder)
{
    glob_t found = files_in(temporary_path("%s", folder));
    for (char **path = found.gl_pathv; *path; path++)
        unlink(*path);
    globfree(&found);
    ck_assert_int_eq(rmdir(temporary_path("%s", folder)), 0);
}

bool same_bytes(const char *folder, const char *other, const char *file)
{
    size_t size, other_size;
    uint8_t *bytes = read_whole_file(temporary_path("%s/%s", folder, file), &size);
    uint8_t *others = read_whole_file(temporary_path("%s/%s", other, file), &other_size);
    const bool same = size == other_size && memcmp(bytes, others, size) == 0;
    free(bytes);
    free(others);
    return same;
}
