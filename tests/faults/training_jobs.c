/* The jobs with data sets and trainers. */
#include "jobs.h"

#include "smt_runs.h"

#include <jansson.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zlib.h>

static const char *const run_files[] = {"training.safetensors", "model.safetensors", "config.json",
                                        "preprocessor_config.json", "metrics.jsonl"};

static void write_gzipped(const char *path, const uint8_t *bytes, unsigned size)
{
    gzFile file = gzopen(path, "wb");
    ck_assert_int_eq(gzwrite(file, bytes, size), size);
    ck_assert_int_eq(gzclose(file), Z_OK);
}

void write_photo_folders(const job *job)
{
    (void)job;
    static const char *const folders[] = {"folders", "folders/a", "folders/é", "listed", "idx"};
    for (int i = 0; i < COUNT_OF(folders); i++)
        mkdir(temporary_path("%s", folders[i]), 0777);
    for (int i = 0; i < 6; i++)
        copy_file(fixture_path("models/photos/%s.png", i < 3 ? "small" : "wide"),
                  temporary_path("%s/%d.png", folders[1 + i % 2], i));

    static const char list[] = "file,label\n../folders/a/0.png,a\n\"../folders/é/1.png\",É\n";
    write_whole_file(temporary_path("listed/labels.csv"), list, strlen(list));

    static const uint8_t images[] = {0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 9, 8, 7, 6};
    static const uint8_t labels[] = {0, 0, 8, 1, 0, 0, 0, 2, 1, 0};
    write_gzipped(temporary_path("idx/t10k-images-idx3-ubyte.gz"), images, sizeof images);
    write_whole_file(temporary_path("idx/t10k-labels-idx1-ubyte"), labels, sizeof labels);
}

void open_data_set(const job *job)
{
    const char *folder = temporary_path("%s", job->path), *const labels[] = {"é", "a"};
    saccade_dataset *samples;
    saccade_image *image;
    int32_t classes[8];
    CREATE(samples, saccade_dataset_open(folder, options, &samples));
    RETRY(saccade_dataset_match(samples, labels, 2, classes));
    note(classes, saccade_dataset_count(samples) * sizeof *classes);
    CREATE(image, saccade_dataset_image(samples, 1, &image));
    note_image(image);
    saccade_dataset_destroy(samples);

    const saccade_view view = {.size = sizeof view,
                               .format = SACCADE_FORMAT_GRAY,
                               .type = SACCADE_TYPE_U8,
                               .data = "pixels",
                               .width = 1,
                               .height = 1};
    CREATE(samples,
           saccade_dataset_from_arrays(&view, 1, (int32_t[]){1, 0}, 2, labels, 2, &samples));
    note_text(saccade_dataset_label(samples, 1));
    saccade_dataset_destroy(samples);
}

static saccade_dataset *opened(const job *job)
{
    saccade_dataset *samples;
    ASSERT_OK(saccade_dataset_open(temporary_path("%s", job->path), NULL, &samples));
    return samples;
}

void plan_run(const job *job)
{
    const char *folder = temporary_path("run");
    saccade_dataset *samples = opened(job);
    size_t sizes[2];
    RETRY(saccade_trainer_plan(context, samples, folder, options, &sizes[0], &sizes[1]));
    note(sizes, sizeof sizes);
    saccade_dataset_destroy(samples);
}

/* Takes the value. The time that a run took is no part of its answer. */
static void note_json(json_t *value)
{
    ck_assert_ptr_nonnull(value);
    json_object_del(value, "seconds");
    const json_t *history = json_object_get(value, "history");
    for (size_t i = 0; i < json_array_size(history); i++)
        json_object_del(json_array_get(history, i), "seconds");
    char *text = json_dumps(value, JSON_COMPACT);
    note_text(text);
    free(text);
    json_decref(value);
}

static void note_state(const char *bytes, size_t size)
{
    uint64_t length;
    memcpy(&length, bytes, sizeof length);
    json_t *header = json_loadb(bytes + sizeof length, length, 0, NULL);
    const json_t *text = json_object_get(json_object_get(header, "__metadata__"), "saccade");
    note_json(json_loads(json_string_value(text), 0, NULL));
    json_object_del(header, "__metadata__");
    note_json(header);
    note(bytes + sizeof length + length, size - sizeof length - length);
}

/* Notes the run's files, and removes them. */
static void take_run(void)
{
    for (int i = 0; i < COUNT_OF(run_files); i++) {
        const char *path = temporary_path("run/%s", run_files[i]);
        struct stat facts;
        if (stat(path, &facts) != 0)
            continue;
        size_t size;
        char *bytes = (char *)read_whole_file(path, &size), *rest = bytes;
        if (i == 0)
            note_state(bytes, size);
        else if (!strstr(path, ".jsonl"))
            note(bytes, size);
        else
            for (const char *line; (line = strtok_r(rest, "\n", &rest));)
                note_json(json_loads(line, 0, NULL));
        free(bytes);
        remove(path);
    }
    ck_assert_msg(remove(temporary_path("run")) == 0, "the run left another file");
}

/* An update that fails midway spoils its trainer, which then says so and saves nothing. */
static bool is_spoilt(saccade_trainer *trainer)
{
    float *values;
    int64_t count;
    return saccade_trainer_gradient(trainer, &values, &count, NULL) != SACCADE_OK &&
           strstr(saccade_error_message(), "resume") &&
           saccade_trainer_save(trainer) == SACCADE_ERROR_ARGUMENT;
}

static bool learn_two_batches(saccade_trainer *trainer, int64_t step)
{
    while (saccade_trainer_metric(trainer, SACCADE_METRIC_STEP) == (double)step) {
        if (FAILED(saccade_trainer_backward(trainer, NULL, NULL, 0, NULL)))
            continue;
        if (FAILED(saccade_trainer_backward(trainer, pictures, (int32_t[]){1, 0}, 2, NULL))) {
            float *values;
            int64_t count;
            if (saccade_trainer_gradient(trainer, &values, &count, NULL) != SACCADE_OK)
                continue; /* it failed midway */
            RETRY(saccade_trainer_backward(trainer, pictures, (int32_t[]){1, 0}, 2, NULL));
        }
        if (FAILED(saccade_trainer_update(trainer, -1)) && is_spoilt(trainer))
            return false;
    }
    return true;
}

/* Two steps are the host's, and a run makes any others and saves. */
void make_steps(const job *job)
{
    saccade_dataset *samples = opened(job);
    for (bool done = false; !done;) {
        const char *folder = temporary_path("run");
        saccade_trainer *trainer;
        CREATE(trainer, saccade_trainer_create(context, samples, folder, options, &trainer));
        done = learn_two_batches(trainer, 0) && learn_two_batches(trainer, 1);
        while (done && FAILED(saccade_trainer_run(trainer, NULL)))
            done = !is_spoilt(trainer);
        saccade_trainer_destroy(trainer);
    }
    saccade_dataset_destroy(samples);
    take_run();
}

enum { STRIPES = 5 };

void write_half_a_run(const job *job)
{
    char settings[1024];
    snprintf(settings, sizeof settings, "%s %s%s", job->settings, *job->path ? "start=" : "",
             *job->path ? fixture_path("%s", job->path) : "");
    saccade_dataset *samples = stripes(0, STRIPES, NULL);
    saccade_trainer *trainer = open_trainer(samples, "half", settings);
    run_until(trainer, 1);
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(samples);
}

void resume_run(const job *job)
{
    (void)job;
    saccade_dataset *samples = stripes(0, STRIPES, NULL);
    mkdir(temporary_path("run"), 0777);
    copy_file(temporary_path("half/%s", run_files[0]), temporary_path("run/%s", run_files[0]));
    ASSERT_OK(saccade_options_set_int(options, "resume", 1));
    const char *folder = temporary_path("run");
    saccade_trainer *trainer;
    double loss;
    CREATE(trainer, saccade_trainer_create(context, samples, folder, options, &trainer));
    RETRY(saccade_trainer_backward(trainer, NULL, NULL, 0, &loss));
    ASSERT_OK(saccade_trainer_update(trainer, -1));
    note(&loss, sizeof loss);
    size_t count;
    const float *weights = weights_of_run(trainer, &count);
    note(weights, count * sizeof *weights);
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(samples);
    reset_test_data();
    remove(temporary_path("run/%s", run_files[0]));
}

/* Only layers this wide are quantised. */
void write_wide_model(const job *job)
{
    saccade_dataset *samples = stripes(0, STRIPES, NULL);
    train(samples, job->path,
          "arch=smt image_size=8 patch_size=4 width=128 depth=1 mlp_width=128 optimizer=adamw "
          "steps=1");
    saccade_dataset_destroy(samples);
}
