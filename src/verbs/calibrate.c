#include "inputs.h"
#include "model.h"
#include "print.h"
#include "progress.h"

#include <stdlib.h>

typedef struct {
    model loaded;
    saccade_image **images;
    size_t count;
} calibration;

/* Reports each photo that cannot be read, and goes on. */
static bool load_photos(calibration *task, const inputs *list, size_t limit)
{
    const size_t chosen = limit < list->count ? limit : list->count;
    task->images = allocate(chosen, sizeof(saccade_image *));
    saccade_loader *loader = NULL;
    bool queued = check(model_loader(&task->loaded, &loader));
    for (size_t i = 0; queued && i < chosen; i++)
        queued = check(saccade_loader_add_file(loader, list->files[i * list->count / chosen].path));
    for (size_t i = 0; queued && i < chosen; i++)
        task->count += check(saccade_loader_next(loader, &task->images[task->count]));
    saccade_loader_destroy(loader);
    return task->count == chosen;
}

static bool fit(const calibration *task, saccade_options *options, const char *path)
{
    progress_start("calibrating", PROGRESS_PERCENT);
    saccade_options_set_progress(options, progress_callback, NULL);
    const saccade_status status =
        saccade_smt_calibrate(task->loaded.smt, task->images, task->count, options, path);
    progress_clear();
    return check(status);
}

static bool print_outcome(const char *path, bool json)
{
    json_t *file = json_load_file(path, 0, NULL);
    double budget, photos, usual, fitted;
    if (json_unpack(file, "{s:F, s:F, s:F, s:F}", "budget", &budget, "photos", &photos,
                    "usual_distance", &usual, "fitted_distance", &fitted) != 0) {
        json_decref(file);
        return FAIL("%s: cannot be read back", path);
    }
    if (json) {
        json_put(file, "file", json_text(path));
        print_json(file);
        return true;
    }
    json_decref(file);
    printf("budget %g, %.0f photos: mean distance from the full model's answers %.3f", budget,
           photos, usual);
    if (fitted < usual)
        printf(" before, %.3f after\n", fitted);
    else
        printf("; nothing was clearly better\n");
    printf("use it with --calibration ");
    print_text(path);
    printf("\n");
    return true;
}

static int calibrate(calibration *task, const inputs *list, const arguments *given)
{
    const char *path = argument_text(given, "output");
    if (!task->loaded.smt)
        return FAIL_USAGE("calibrate is for an SMT, but %s is a TDFN", task->loaded.name);
    const bool all_read = load_photos(task, list, argument_count(given, "limit"));
    return fit(task, given->options, path) && print_outcome(path, argument_switch(given, "json")) &&
                   all_read
               ? EXIT_DONE
               : EXIT_FAILED;
}

static int run(const arguments *given)
{
    calibration task = {0};
    inputs list = {0};
    int status = inputs_add_operands(&list, given->operands, given->operand_count)
                     ? model_open(&task.loaded, given)
                     : EXIT_FAILED;
    if (status == EXIT_DONE)
        status = calibrate(&task, &list, given);
    for (size_t i = 0; i < task.count; i++)
        saccade_image_destroy(task.images[i]);
    free(task.images);
    model_close(&task.loaded);
    inputs_release(&list);
    return status;
}

static const flag flags[] = {
    MODEL_FLAG(DEFAULT_MODEL),
    {.name = "output",
     .letter = 'o',
     .kind = FLAG_TEXT,
     .value = "FILE",
     .default_text = "calibration.json",
     .help = "where to save the result; only an earlier calibration is replaced"},
    {.name = "limit",
     .kind = FLAG_COUNT,
     .value = "N",
     .default_text = "128",
     .help = "use at most N of the photos, at even steps"},
    {.name = ""},
};

const verb calibrate_verb = {
    .name = "calibrate",
    .summary = "fit the way that --budget is spent to a model and its photos",
    .synopsis = "saccade calibrate PHOTOS... [FLAG...]",
    .description =
        "Tries other ways to spend one budget, which is 0.33 unless --budget is given, and keeps "
        "those whose answers are clearly nearer to the full model's. It needs no labels, and takes "
        "about as long as classifying the photos four times. --budget works without it.\n\n"
        "PHOTOS are files, or folders that stand for the photos in them; at least 8 in all. A file "
        "that cannot be read is reported and left out, and the exit status is 1.\n\n"
        "The model's own files are not touched. Give the result to classify, eval or bench with "
        "--calibration; any other model refuses it. With --json the line has what the file holds.",
    .examples = "saccade calibrate photos/ --model my-model --budget 0.25 -o quarter.json\n"
                "saccade classify new-photos/ --model my-model --calibration quarter.json",
    .operand = "a folder of photos",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .scopes = SACCADE_SCOPE_CONTEXT | SACCADE_SCOPE_IMAGE | SACCADE_SCOPE_CLASSIFY |
              SACCADE_SCOPE_CHECKPOINT,
    .withheld = "patches|selection|seed",
    .uses_hub = true,
    .flags = flags,
    .run = run,
};
