#include "model.h"
#include "print.h"
#include "progress.h"
#include "ranks/left_out.h"
#include "ranks/ranks.h"
#include "text.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    SCOPES_TRAINING_TDFN = SACCADE_SCOPE_CONTEXT | SACCADE_SCOPE_IMAGE | SACCADE_SCOPE_TRAIN |
                           SACCADE_SCOPE_TDFN | SACCADE_SCOPE_CHECKPOINT
};

typedef struct {
    const char *folder;
    saccade_context *context;
    saccade_trainer *trainer;
    double epochs_shown;
    left_out unreadable;
} training;

static atomic_bool interrupted;

static void note_interruption(int signal_number)
{
    static const char notice[] = "\r\033[Kstopping once this step is saved\n";
    (void)signal_number;
    const int cause = errno;
    if (!atomic_exchange(&interrupted, true) && isatty(STDERR_FILENO))
        (void)!write(STDERR_FILENO, notice, sizeof notice - 1);
    errno = cause;
}

/* A second signal does no more than the first: `timeout` and launchers send theirs twice.
 * SIGUSR1 is the one that mpirun passes on without killing its ranks a second later. */
static void catch_interruptions(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
    const struct sigaction noting = {.sa_handler = note_interruption, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction previous;
        if (sigaction(signals[i], NULL, &previous) == 0 && previous.sa_handler != SIG_IGN)
            sigaction(signals[i], &noting, NULL);
    }
}

static double metric(const training *task, int32_t which)
{
    if (which == SACCADE_METRIC_UNREADABLE && ranks_count() > 1)
        return (double)left_out_count(&task->unreadable);
    return saccade_trainer_metric(task->trainer, which);
}

static bool trains_smt(const training *task)
{
    return !isnan(metric(task, SACCADE_METRIC_PATCHES));
}

/* Comes before the first step, which may take a while, so that a wrong folder or kind shows. */
static void show_job(const training *task, const arguments *given)
{
    enum { MOST_NAMED = 5 };
    const bool is_new = !argument_text(given, "model") && metric(task, SACCADE_METRIC_STEP) == 0;
    fprintf(stderr, "training %s%s for %.0f steps on %.0f samples, with %.0f held out\nclasses ",
            is_new             ? "a new "
            : trains_smt(task) ? "an "
                               : "a ",
            trains_smt(task) ? "SMT" : "TDFN", metric(task, SACCADE_METRIC_STEPS),
            metric(task, SACCADE_METRIC_TRAINING_SAMPLES),
            metric(task, SACCADE_METRIC_VALIDATION_SAMPLES));
    int32_t count = 0;
    for (const char *label; (label = saccade_trainer_label(task->trainer, count)); count++)
        if (count < MOST_NAMED) {
            fputs(count ? " | " : " ", stderr);
            text_write(stderr, label, TEXT_PRINTABLE);
        }
    if (count > MOST_NAMED)
        fprintf(stderr, " | and %d more", count - MOST_NAMED);
    fputc('\n', stderr);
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
    left_out_show(&task->unreadable, task->trainer);
    if (ranks_own() == 0 && metric(task, SACCADE_METRIC_EPOCH) > task->epochs_shown) {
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
        {"unreadable", SACCADE_METRIC_UNREADABLE, true},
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
        printf("accuracy  %.2f%% at %.0f %s, on %.0f held-out samples\n",
               100 * metric(task, SACCADE_METRIC_ACCURACY),
               trains_smt(task) ? metric(task, SACCADE_METRIC_PATCHES) : 4,
               trains_smt(task) ? "patches" : "fixations",
               metric(task, SACCADE_METRIC_VALIDATION_SAMPLES));
    else
        printf("accuracy  unknown, since no sample was held out; `saccade eval` measures it\n");
    if (metric(task, SACCADE_METRIC_UNREADABLE) > 0)
        printf("left out  %.0f unreadable\n", metric(task, SACCADE_METRIC_UNREADABLE));
    printf("time      %s\n", clock_text(metric(task, SACCADE_METRIC_SECONDS), time));
}

/* Sets an option to the folder of the model that a flag names, if it was given. */
static bool choose_model(const arguments *given, const char *flag_name, const char *option)
{
    const char *name = argument_text(given, flag_name);
    char folder[PATH_MAX];
    int32_t kind;
    return !name || (model_find(name, given->options, folder, &kind) &&
                     check(saccade_options_set_string(given->options, option, folder)));
}

static int exit_status(saccade_status status)
{
    if (ranks_check(status))
        return EXIT_DONE;
    return status == SACCADE_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED;
}

/* With --plan this is the result. Otherwise it is news only for a model that may not fit. */
static int show_plan(const training *task, const saccade_dataset *dataset, const arguments *given)
{
    enum { MIB = 1 << 20, WORTH_TELLING = 100 * MIB };
    size_t backend, host;
    const int status = exit_status(saccade_trainer_plan(task->context, dataset, task->folder,
                                                        given->options, &backend, &host));
    const bool is_result = argument_switch(given, "plan");
    if (status != EXIT_DONE || ranks_own() > 0)
        return status;
    if (is_result && argument_switch(given, "json"))
        print_json(allocated(json_pack("{s:I, s:I}", "backend_bytes", (json_int_t)backend,
                                       "host_bytes", (json_int_t)host)));
    else if (is_result || backend + host >= WORTH_TELLING)
        fprintf(is_result ? stdout : stderr,
                "memory    %zu MiB on the %s backend, and %zu MiB for samples\n",
                (backend + MIB - 1) / MIB, saccade_context_backend(task->context),
                (host + MIB - 1) / MIB);
    return EXIT_DONE;
}

/* The library lets these be, since other calls read them too. */
static int refuse_smt_flags(const arguments *given)
{
    for (size_t i = 0; i < given->flag_count; i++) {
        const saccade_option_info *option = given->flags[i].option;
        if (given->values[i] && option && !(option->scopes & SCOPES_TRAINING_TDFN))
            return FAIL_USAGE("--%s does not apply to a TDFN; for an SMT, add --arch smt",
                              given->flags[i].name);
    }
    return EXIT_DONE;
}

/* With --plan there is no trainer. */
static int create_trainer(training *task, const arguments *given)
{
    saccade_options *options = given->options;
    saccade_dataset *dataset;
    if (!check(saccade_options_set_string(options, "split", "train")) ||
        !ranks_share_training(options) ||
        !check(saccade_dataset_open(given->operands[0], options, &dataset)))
        return EXIT_FAILED;
    int status = show_plan(task, dataset, given);
    const char *backend = saccade_context_backend(task->context);
    if (status == EXIT_DONE &&
        !(ranks_ready() && ranks_match("--backend", backend, strlen(backend))))
        status = EXIT_FAILED;
    if (status == EXIT_DONE && !argument_switch(given, "plan")) {
        progress_start("reading", PROGRESS_ITEMS);
        saccade_options_set_progress(options, progress_callback, NULL);
        const saccade_status created =
            saccade_trainer_create(task->context, dataset, task->folder, options, &task->trainer);
        progress_clear();
        status = exit_status(created);
    }
    saccade_dataset_destroy(dataset);
    return task->trainer && !trains_smt(task) ? refuse_smt_flags(given) : status;
}

static bool train(training *task, const arguments *given)
{
    catch_interruptions();
    left_out_show(&task->unreadable, task->trainer);
    task->epochs_shown = metric(task, SACCADE_METRIC_EPOCH);
    if (ranks_own() == 0)
        show_job(task, given);
    if (argument_switch(given, "resume") && ranks_own() == 0)
        fprintf(stderr, "resuming after step %.0f of %.0f\n", metric(task, SACCADE_METRIC_STEP),
                metric(task, SACCADE_METRIC_STEPS));
    saccade_options_set_progress(given->options, show_step, task);
    const saccade_status status = saccade_trainer_run(task->trainer, given->options);
    progress_clear();
    const bool all_stopped = status == SACCADE_OK || status == SACCADE_ERROR_CANCELLED;
    (all_stopped ? left_out_show : left_out_show_own)(&task->unreadable, task->trainer);
    if (all_stopped && ranks_own() > 0)
        return true; /* rank 0 tells the outcome */
    if (status == SACCADE_ERROR_CANCELLED)
        return FAIL("interrupted after step %.0f of %.0f, and saved in %s. To go on, run the same "
                    "command with --resume.",
                    metric(task, SACCADE_METRIC_STEP), metric(task, SACCADE_METRIC_STEPS),
                    task->folder);
    if (!ranks_check(status))
        return false;
    (argument_switch(given, "json") ? print_as_json : print_as_text)(task);
    return true;
}

static int run(const arguments *given)
{
    training task = {.folder = argument_text(given, "output")};
    if (!task.folder && argument_switch(given, "plan") && !argument_switch(given, "resume"))
        task.folder = ".";
    if (!task.folder)
        return FAIL_USAGE("train needs -o DIR, a folder for the model");
    /* The summary names the folder as --model must. */
    if (strcmp(task.folder, BUILT_IN_MODEL) == 0)
        task.folder = "./" BUILT_IN_MODEL;
    int status = EXIT_FAILED;
    if (check(saccade_context_create(given->options, &task.context)) &&
        choose_model(given, "model", "start") && choose_model(given, "teacher", "teacher"))
        status = create_trainer(&task, given);
    if (status == EXIT_DONE && task.trainer && !train(&task, given))
        status = EXIT_FAILED;
    left_out_release(&task.unreadable);
    saccade_trainer_destroy(task.trainer);
    saccade_context_destroy(task.context);
    return status;
}

static const flag flags[] = {
    {.name = "output",
     .letter = 'o',
     .kind = FLAG_TEXT,
     .value = "DIR",
     .help = "the folder for the model, which is made if need be"},
    {.name = "model",
     .kind = FLAG_TEXT,
     .value = MODEL_VALUE,
     .help = "a model to go on from, with its kind and shape, in place of random weights"},
    {.name = "teacher",
     .kind = FLAG_TEXT,
     .value = "DIR|HUB_ID",
     .help = "the model that --distill learns from, if not --model"},
    {.name = "plan", .help = "print the memory that the run would take, and stop"},
    {.name = ""},
};

const verb train_verb = {
    .name = "train",
    .summary = "train a model on labelled images",
    .synopsis = "saccade train DATA --arch smt|tdfn -o DIR [FLAG...]\n"
                "saccade train DATA --model START -o DIR [FLAG...]",
    .description =
        "Trains an SMT or a TDFN, from random weights or from another model. DATA is a folder that "
        "holds one of:\n\n"
        "  labels.csv, with the columns file and label, and the photos that it names\n"
        "  a subfolder of photos for each class, named after the class\n"
        "  IDX files as in MNIST, of which the train- pair is read\n\n"
        "A photo that cannot be read is named and left out. DIR receives the model, the run's "
        "state (training.safetensors) and a line for each epoch (metrics.jsonl). They are saved "
        "after each epoch and each minute, or more rarely for a large model. A DIR that already "
        "holds a model is refused, unless --resume continues its run.\n\n"
        "Ctrl-C or SIGTERM saves the run and exits with status 1. --resume takes the settings from "
        "DIR, and ends with the same weights as a run that was left alone. A loss that is not "
        "finite stops the run and keeps the last good checkpoint.\n\n"
        "Under mpirun the ranks share each batch, and rank 0 writes and prints. To save and stop "
        "such a run, send SIGUSR1 to mpirun.\n\n"
        "Progress goes to standard error. With --json the summary has output, epochs, steps, "
        "training_samples, validation_samples, unreadable, loss, accuracy (on the held-out "
        "samples; for a TDFN, at 4 fixations) and seconds.",
    .examples = "saccade train pets/ --model " DEFAULT_MODEL " -o mine \\\n    --patches 98\n"
                "saccade train imagenet/ --arch smt --recipe paper --patches 49 --plan\n"
                "saccade train mnist/ --arch tdfn -o digits --epochs 10\n"
                "saccade train mnist/ -o digits --resume\n"
                "saccade train signs/ --arch tdfn -o signs-64 --image-size 64 --channels 3\n"
                "saccade train my-digits/ --arch tdfn -o tuned --model " BUILT_IN_MODEL,
    .operand = "a folder of labelled images",
    .min_operands = 1,
    .max_operands = 1,
    .scopes = SCOPES_TRAINING_TDFN | SACCADE_SCOPE_SMT | SACCADE_SCOPE_SALIENCY,
    .withheld = "start|teacher",
    .uses_hub = true,
    .shares_work = true,
    .flags = flags,
    .run = run,
};
