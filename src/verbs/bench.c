#include "inputs.h"
#include "model.h"
#include "print.h"
#include "progress.h"

#include <math.h>
#include <stdlib.h>

enum { WARM_UP_CALLS = 2 };

typedef struct {
    model loaded;
    size_t batch, repeats;
    uint8_t *pixels;                 /* of the generated picture */
    saccade_image **sources, **seen; /* the distinct images, and what the model sees of each */
    size_t source_count;
    saccade_image **images; /* the batch, which repeats the sources */
    saccade_result *result;
    saccade_selector *selector;
    int32_t *patches;
    size_t patch_count;
} benchmark;

static int32_t property(const benchmark *task, int32_t which)
{
    return (int32_t)saccade_smt_property(task->loaded.smt, which);
}

/* Crossing ripples, so that the patches differ in saliency as a photo's do. */
static bool generate_picture(benchmark *task)
{
    const int32_t width = property(task, SACCADE_SMT_INPUT_WIDTH);
    const int32_t height = property(task, SACCADE_SMT_INPUT_HEIGHT);
    uint8_t *next = task->pixels = allocate((size_t)width * (size_t)height, 3);
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width; x++)
            for (int channel = 0; channel < 3; channel++)
                *next++ = (uint8_t)(128 + 120 * sin(0.004 * x * x + channel) * cos(0.003 * x * y));
    return check(saccade_image_wrap(task->pixels, width, height, 3 * (int64_t)width,
                                    SACCADE_FORMAT_RGB, &task->sources[0]));
}

static bool gather_images(benchmark *task, const inputs *list)
{
    const size_t available = list->count ? list->count : 1;
    task->source_count = available < task->batch ? available : task->batch;
    task->sources = allocate(task->source_count, sizeof(saccade_image *));
    task->seen = allocate(task->source_count, sizeof(saccade_image *));
    task->images = allocate(task->batch, sizeof(saccade_image *));
    for (size_t i = 0; i < task->source_count; i++) {
        const bool made = list->count
                              ? check(saccade_image_load(list->files[i].path, task->loaded.options,
                                                         &task->sources[i]))
                              : generate_picture(task);
        if (!made ||
            !check(saccade_smt_prepare(task->loaded.smt, task->sources[i], &task->seen[i])))
            return false;
        for (size_t place = i; place < task->batch; place += task->source_count)
            task->images[place] = task->sources[i];
    }
    return true;
}

static bool run_model(benchmark *task)
{
    return check(model_run(&task->loaded, task->images, task->batch, task->result));
}

static bool run_selection(benchmark *task)
{
    for (size_t i = 0; i < task->batch; i++)
        if (!check(saccade_selector_select(task->selector, task->seen[i % task->source_count],
                                           (int32_t)task->patch_count, task->patches)))
            return false;
    return true;
}

static int compare_times(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static bool time_median(benchmark *task, bool (*call)(benchmark *), double *milliseconds)
{
    const size_t calls = WARM_UP_CALLS + task->repeats;
    double *times = allocate(calls, sizeof *times), *warm = times + WARM_UP_CALLS;
    bool done = true;
    progress_start("timing", PROGRESS_ITEMS);
    for (size_t i = 0; done && i < calls; i++) {
        progress_update((int64_t)i, (int64_t)calls);
        const double start = clock_seconds();
        done = call(task);
        times[i] = 1e3 * (clock_seconds() - start);
    }
    progress_clear();
    qsort(warm, task->repeats, sizeof *warm, compare_times);
    *milliseconds = (warm[(task->repeats - 1) / 2] + warm[task->repeats / 2]) / 2;
    free(times);
    return done;
}

static void print_times(const benchmark *task, double model_time, double selection_time, bool json)
{
    const saccade_context *context = task->loaded.context;
    const int64_t macs = saccade_result_macs(task->result, 0);
    const double rate = 1e3 * (double)task->batch / model_time;
    if (json) {
        print_json(json_pack(
            "{s:o, s:o, s:i, s:i, s:i, s:i, s:I, s:f, s:f, s:f}", "model",
            json_text(task->loaded.name), "backend", json_text(saccade_context_backend(context)),
            "threads", saccade_context_threads(context), "batch", (int)task->batch, "repeats",
            (int)task->repeats, "patch_count", (int)task->patch_count, "macs", (json_int_t)macs,
            "model_ms", model_time, "selection_ms", selection_time, "images_per_second", rate));
        return;
    }
    print_text(task->loaded.name);
    printf(": ");
    model_print_glance(&task->loaded, task->result, 0);
    printf(", ");
    model_print_macs(&task->loaded, (double)macs);
    printf("\n%s, threads %d, batch %zu, median of %zu warm calls\n",
           saccade_context_backend(context), saccade_context_threads(context), task->batch,
           task->repeats);
    printf("  whole model             %9.2f ms  (%.1f images a second)\n", model_time, rate);
    printf("  saliency and selection  %9.2f ms\n", selection_time);
}

static bool measure(benchmark *task, const arguments *given)
{
    double model_time, selection_time;
    if (!check(saccade_result_create(&task->result)) || !time_median(task, run_model, &model_time))
        return false;
    saccade_result_patches(task->result, 0, &task->patch_count);
    task->patches = allocate(task->patch_count, sizeof *task->patches);
    if (!check(saccade_options_set_int(given->options, "patch_size",
                                       property(task, SACCADE_SMT_PATCH_SIZE))) ||
        !check(saccade_selector_create(task->loaded.context, given->options, &task->selector)) ||
        !time_median(task, run_selection, &selection_time))
        return false;
    print_times(task, model_time, selection_time, argument_switch(given, "json"));
    return true;
}

static void release(benchmark *task)
{
    for (size_t i = 0; i < task->source_count; i++) {
        saccade_image_destroy(task->seen[i]);
        saccade_image_destroy(task->sources[i]);
    }
    saccade_selector_destroy(task->selector);
    saccade_result_destroy(task->result);
    model_close(&task->loaded);
    free(task->patches);
    free(task->images);
    free(task->seen);
    free(task->sources);
    free(task->pixels);
}

static int run(const arguments *given)
{
    benchmark task = {.batch = argument_count(given, "batch"),
                      .repeats = argument_count(given, "repeats")};
    inputs list = {0};
    int status = inputs_add_operands(&list, given->operands, given->operand_count)
                     ? model_open(&task.loaded, given)
                     : EXIT_FAILED;
    if (status == EXIT_DONE && !(gather_images(&task, &list) && measure(&task, given)))
        status = EXIT_FAILED;
    release(&task);
    inputs_release(&list);
    return status;
}

static const flag flags[] = {
    MODEL_FLAG(DEFAULT_MODEL),
    {.name = "batch",
     .kind = FLAG_COUNT,
     .value = "N",
     .default_text = "1",
     .help = "images in each call"},
    {.name = "repeats",
     .kind = FLAG_COUNT,
     .value = "N",
     .default_text = "15",
     .help = "calls to time, after two that warm up"},
    {.name = ""},
};

const verb bench_verb = {
    .name = "bench",
    .summary = "time a model on this machine",
    .synopsis = "saccade bench [IMAGE...] [FLAG...]",
    .description =
        "Prints two median times for a batch. The first is the whole model, from decoded pixels to "
        "probabilities: resizing, saliency, selection and the transformer. The second is saliency "
        "and selection alone, one image after another at the model's input size.\n\n"
        "The batch is filled with the first of the given images, repeated if there are too few, or "
        "else with a generated picture of the model's input size.\n\n"
        "With --json the line has model, backend, threads, batch, repeats, patch_count, macs (for "
        "one image), model_ms, selection_ms and images_per_second.",
    .examples = "saccade bench --patches 49 --threads 2\n"
                "saccade bench photos/ --batch 16 --json",
    .max_operands = SIZE_MAX,
    .scopes = SACCADE_SCOPE_CONTEXT | SACCADE_SCOPE_IMAGE | SACCADE_SCOPE_SALIENCY |
              SACCADE_SCOPE_CLASSIFY,
    .uses_hub = true,
    .flags = flags,
    .run = run,
};
