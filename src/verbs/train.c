#include "model.h"
#include "print.h"
#include "progress.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

typedef struct {
    const char *folder;
    saccade_context *context;
    saccade_trainer *trainer;
    double epochs_shown;
} training;

static atomic_bool interrupted;

static void note_interruption(int signal_number)
{
    (void)signal_number;
    atomic_store(&interrupted, true);
}

/* A second signal does no more than the first: `timeout` and launchers send theirs twice. */
static void catch_interruptions(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction noting = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction previous;
        if (sigaction(signals[i], NULL, &previous) == 0 && previous.sa_handler != SIG_IGN)
            sigaction(signals[i], &noting, NULL);
    }
    /* Ctrl-C also ends a `tee` that reads the log, and the run must still be saved. */
    signal(SIGPIPE, SIG_IGN);
}

static double metric(const training *task, int32_t which)
{
    return saccade_trainer_metric(task->trainer, which);
}

static void show_epoch(const training *task)
{
    char left[CLOCK_TEXT_SIZE];
    progress_clear();
    fprintf(stderr, "epoch %.0f/%.0f  %s  loss %.4f", metric(task, SACCADE_METRIC_EPOCH),
            metric(task, SACCADE_METRIC_EPOCHS), saccade_trainer_phase(task->trainer),
            metric(task, SACCADE_METRIC_LOSS));
    if (!isnan(metric(task, SACCADE_METRIC_ACCURACY)))
        fprintf(stderr, "  accuracy %.2f%%", 100 * metric(task, SACCADE_METRIC_ACCURACY));
    fprintf(stderr, "  ETA %s\n", clock_text(metric(task, SACCADE_METRIC_SECONDS_LEFT), left));
}

static int32_t show_step(void *user, int64_t done, int64_t total)
{
    training *task = user;
    if (metric(task, SACCADE_METRIC_EPOCH) > task->epochs_shown) {
        task->epochs_shown = metric(task, SACCADE_METRIC_EPOCH);
        show_epoch(task);
    }
    if (done == total)
        return 0; /* too late to cancel */
    char detail[96];
    snprintf(detail, sizeof detail, "  epoch %.0f/%.0f  loss %.4f", task->epochs_shown + 1,
             metric(task, SACCADE_METRIC_EPOCHS), metric(task, SACCADE_METRIC_LOSS));
    progress_draw(saccade_trainer_phase(task->trainer), (double)done / (double)total, detail,
                  metric(task, SACCADE_METRIC_SECONDS_LEFT));
    return atomic_load(&interrupted);
}

static void print_as_json(const training *task)
{
    static const struct {
        const char *key;
        int32_t metric;
        bool is_count;
    } fields[] = {
        {"epochs", SACCADE_METRIC_EPOCHS, true},
        {"steps", SACCADE_METRIC_STEPS, true},
        {"training_samples", SACCADE_METRIC_TRAINING_SAMPLES, true},
        {"validation_samples", SACCADE_METRIC_VALIDATION_SAMPLES, true},
        {"loss", SACCADE_METRIC_LOSS, false},
        {"accuracy", SACCADE_METRIC_ACCURACY, false},
        {"seconds", SACCADE_METRIC_SECONDS, false},
    };
    json_t *line = json_object();
    json_put(line, "output", json_text(task->folder));
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        const double value = metric(task, fields[i].metric);
        if (fields[i].is_count)
            json_put(line, fields[i].key, json_integer((json_int_t)value));
        else
            json_put(line, fields[i].key, isnan(value) ? json_null() : json_real(value));
    }
    print_json(line);
}

static void print_as_text(const training *task)
{
    char time[CLOCK_TEXT_SIZE];
    printf("model     ");
    print_text(task->folder);
    printf("\nepochs    %.0f, of %.0f samples\n", metric(task, SACCADE_METRIC_EPOCHS),
           metric(task, SACCADE_METRIC_TRAINING_SAMPLES));
    printf("loss      %.4f\n", metric(task, SACCADE_METRIC_LOSS));
    if (!isnan(metric(task, SACCADE_METRIC_ACCURACY)))
        printf("accuracy  %.2f%% at 4 fixations, on %.0f held-out samples\n",
               100 * metric(task, SACCADE_METRIC_ACCURACY),
               metric(task, SACCADE_METRIC_VALIDATION_SAMPLES));
    printf("time      %s\n", clock_text(metric(task, SACCADE_METRIC_SECONDS), time));
}

static int choose_start(const char *name, saccade_options *options)
{
    char folder[PATH_MAX];
    int32_t kind;
    if (!model_find(name, folder, &kind))
        return EXIT_FAILED;
    if (kind != SACCADE_KIND_TDFN)
        return FAIL_USAGE("--model: %s is an SMT, and a TDFN can start only from a TDFN", name);
    return check(saccade_options_set_string(options, "start", folder)) ? EXIT_DONE : EXIT_FAILED;
}

static int create_trainer(training *task, const char *data, saccade_options *options)
{
    saccade_dataset *dataset;
    if (!check(saccade_options_set_string(options, "split", "train")) ||
        !check(saccade_dataset_open(data, options, &dataset)))
        return EXIT_FAILED;
    progress_start("reading", PROGRESS_ITEMS);
    saccade_options_set_progress(options, progress_callback, NULL);
    const saccade_status status =
        saccade_trainer_create(task->context, dataset, task->folder, options, &task->trainer);
    progress_clear();
    saccade_dataset_destroy(dataset);
    if (check(status))
        return EXIT_DONE;
    return status == SACCADE_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED;
}

static bool train(training *task, const arguments *given)
{
    catch_interruptions();
    task->epochs_shown = metric(task, SACCADE_METRIC_EPOCH);
    if (argument_switch(given, "resume"))
        fprintf(stderr, "resuming after step %.0f of %.0f\n", metric(task, SACCADE_METRIC_STEP),
                metric(task, SACCADE_METRIC_STEPS));
    saccade_options_set_progress(given->options, show_step, task);
    const saccade_status status = saccade_trainer_run(task->trainer, given->options);
    progress_clear();
    if (status == SACCADE_ERROR_CANCELLED)
        return FAIL("interrupted after step %.0f of %.0f, and saved in %s. To go on, run the same "
                    "command with --resume.",
                    metric(task, SACCADE_METRIC_STEP), metric(task, SACCADE_METRIC_STEPS),
                    task->folder);
    if (!check(status))
        return false;
    (argument_switch(given, "json") ? print_as_json : print_as_text)(task);
    return true;
}

static int run(const arguments *given)
{
    const char *arch = argument_text(given, "arch"), *start = argument_text(given, "model");
    training task = {.folder = argument_text(given, "output")};
    if (strcmp(arch, "smt") == 0)
        return FAIL_USAGE("--arch smt is not available: only a TDFN can be trained");
    if (saccade_options_set_string(given->options, "arch", arch) != SACCADE_OK)
        return FAIL_USAGE("--arch: %s", saccade_error_message());
    if (!task.folder)
        return FAIL_USAGE("train needs -o DIR, a folder for the model");
    /* The summary names the folder as --model must. */
    if (strcmp(task.folder, BUILT_IN_MODEL) == 0)
        task.folder = "./" BUILT_IN_MODEL;
    int status =
        check(saccade_context_create(given->options, &task.context)) ? EXIT_DONE : EXIT_FAILED;
    if (status == EXIT_DONE && start)
        status = choose_start(start, given->options);
    if (status == EXIT_DONE)
        status = create_trainer(&task, given->operands[0], given->options);
    if (status == EXIT_DONE && !train(&task, given))
        status = EXIT_FAILED;
    saccade_trainer_destroy(task.trainer);
    saccade_context_destroy(task.context);
    return status;
}

static const flag flags[] = {
    {.name = "arch",
     .kind = FLAG_TEXT,
     .value = "tdfn",
     .default_text = "tdfn",
     .help = "the kind of model"},
    {.name = "output",
     .letter = 'o',
     .kind = FLAG_TEXT,
     .value = "DIR",
     .help = "the folder for the model, which is made if need be"},
    {.name = "model",
     .kind = FLAG_TEXT,
     .value = MODEL_VALUE,
     .help = "a TDFN to go on from, with its shape and classes, in place of random weights"},
    {.name = ""},
};

const verb train_verb = {
    .name = "train",
    .summary = "train a model on labelled images",
    .synopsis = "saccade train DATA --arch tdfn -o DIR [FLAG...]",
    .description =
        "Trains a task-driven fixation network. DATA is a folder that holds one of:\n\n"
        "  labels.csv, with the columns file and label, and the photos that it names\n"
        "  a subfolder of photos for each class, named after the class\n"
        "  IDX files as in MNIST, of which the train- pair is read\n\n"
        "DIR receives the model (config.json and model.safetensors), the run's state "
        "(training.safetensors) and a line for each epoch (metrics.jsonl). They are saved after "
        "each epoch and at least once a minute. A DIR that already holds a model is refused, "
        "unless --resume continues its run.\n\n"
        "Ctrl-C or SIGTERM saves the run and exits with status 1. --resume takes the settings from "
        "DIR, and ends with the same weights as a run that was left alone. A loss that is not "
        "finite stops the run and keeps the last good checkpoint.\n\n"
        "Progress goes to standard error. With --json the summary has output, epochs, steps, "
        "training_samples, validation_samples, loss, accuracy (at 4 fixations, on the held-out "
        "samples) and seconds.",
    .examples = "saccade train mnist/ --arch tdfn -o digits --epochs 10\n"
                "saccade train mnist/ -o digits --resume\n"
                "saccade train signs/ --arch tdfn -o signs-64 --image-size 64 --channels 3\n"
                "saccade train my-digits/ --arch tdfn -o tuned --model " BUILT_IN_MODEL,
    .operand = "a folder of labelled images",
    .min_operands = 1,
    .max_operands = 1,
    .scopes =
        SACCADE_SCOPE_CONTEXT | SACCADE_SCOPE_IMAGE | SACCADE_SCOPE_TRAIN | SACCADE_SCOPE_TDFN,
    .withheld = "arch|start",
    .uses_hub = true,
    .flags = flags,
    .run = run,
};
