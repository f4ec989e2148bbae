#include "batch.h"
#include "inputs.h"
#include "output.h"
#include "picture.h"
#include "print.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const arguments *given;
    model loaded;
    inputs list;
    const char *picture;
    bool logits, embedding;
    int32_t *top; /* the current image's likeliest classes */
    size_t top_count;
} classification;

/* OUT.png for a lone file, and OUT-1.png, OUT-2.png and so on otherwise. */
static bool picture_path(const classification *task, size_t item, char path[PATH_MAX])
{
    if (task->given->operand_count == 1 && !task->list.had_folder)
        return format_path(path, "%s", task->picture);
    const int stem = (int)(strlen(task->picture) - strlen(".png"));
    const int digits = snprintf(NULL, 0, "%zu", task->list.count);
    return format_path(path, "%.*s-%0*zu%s", stem, task->picture, digits, item + 1,
                       task->picture + stem);
}

static int check_pictures(const classification *task)
{
    for (size_t item = 0; task->picture && item < task->list.count; item++) {
        char path[PATH_MAX];
        if (!picture_path(task, item, path))
            return EXIT_FAILED;
        if (!inputs_spared(&task->list, path))
            return EXIT_USAGE;
        if (!output_possible(path))
            return EXIT_FAILED;
    }
    return EXIT_DONE;
}

typedef const float *(*result_array)(const saccade_result *result, size_t image, size_t *length);

static json_t *json_values(result_array array, const answer *found)
{
    size_t count;
    const float *values = array(found->result, found->place, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_push(list, json_real(values[i]));
    return list;
}

static void print_values(const char *title, result_array array, const answer *found)
{
    size_t count;
    const float *values = array(found->result, found->place, &count);
    printf("  %s:", title);
    for (size_t i = 0; i < count; i++)
        printf(" %.6g", values[i]);
    printf("\n");
}

static void print_fixations(const answer *found)
{
    size_t count;
    const int32_t *fixations = saccade_result_fixations(found->result, found->place, &count);
    for (size_t i = 0; i < count; i++)
        printf("%s (%d, %d)%s", i == 0 ? "  fixations:" : "", fixations[2 * i],
               fixations[2 * i + 1], i + 1 == count ? "\n" : "");
}

static void print_as_json(const classification *task, const answer *found, const char *picture)
{
    const float *probabilities = saccade_result_probabilities(found->result, found->place, NULL);
    json_t *line = json_object(), *top = json_array();
    for (size_t i = 0; i < task->top_count; i++)
        json_push(top, json_pack("{s:i, s:o, s:f}", "class", task->top[i], "label",
                                 json_text(model_label(&task->loaded, task->top[i])), "probability",
                                 (double)probabilities[task->top[i]]));
    json_put(line, "file", json_text(task->list.files[found->item].path));
    json_put(line, "top", top);
    json_put(line, "macs", json_integer(saccade_result_macs(found->result, found->place)));
    model_put_looks(&task->loaded, found->result, found->place, line);
    if (saccade_result_acuity(found->result, found->place, NULL))
        json_put(line, "acuity", json_values(saccade_result_acuity, found));
    json_put(line, "milliseconds", json_real(1e3 * found->seconds));
    if (picture)
        json_put(line, "picture", json_text(picture));
    if (task->logits)
        json_put(line, "logits", json_values(saccade_result_logits, found));
    if (task->embedding)
        json_put(line, "embedding", json_values(saccade_result_embedding, found));
    print_json(line);
}

static void print_as_text(const classification *task, const answer *found, const char *picture)
{
    const float *probabilities = saccade_result_probabilities(found->result, found->place, NULL);
    print_text(task->list.files[found->item].path);
    printf(": ");
    model_print_looks(&task->loaded,
                      (double)model_looks(&task->loaded, found->result, found->place));
    printf(", ");
    model_print_macs(&task->loaded, (double)saccade_result_macs(found->result, found->place));
    printf(", %.1f ms\n", 1e3 * found->seconds);
    for (size_t i = 0; i < task->top_count; i++) {
        printf("  %5.1f%%  ", 100 * probabilities[task->top[i]]);
        print_text(model_label(&task->loaded, task->top[i]));
        printf("\n");
    }
    print_fixations(found);
    if (task->logits)
        print_values("logits", saccade_result_logits, found);
    if (task->embedding)
        print_values("embedding", saccade_result_embedding, found);
    if (picture) {
        printf("  picture: ");
        print_text(picture);
        printf("\n");
    }
}

static bool take(void *user, const answer *found)
{
    const classification *task = user;
    char path[PATH_MAX];
    const bool drawn = task->picture && picture_path(task, found->item, path) &&
                       picture_write(path, &task->loaded, found);
    saccade_result_top(found->result, found->place, task->top, task->top_count);
    if (argument_switch(task->given, "json"))
        print_as_json(task, found, drawn ? path : NULL);
    else
        print_as_text(task, found, drawn ? path : NULL);
    return drawn || !task->picture;
}

static saccade_status queue(void *user, size_t item, saccade_loader *loader)
{
    const classification *task = user;
    return saccade_loader_add_file(loader, task->list.files[item].path);
}

static bool name(void *user, size_t item, char text[PATH_MAX])
{
    const classification *task = user;
    return format_path(text, "%s", task->list.files[item].path);
}

static int classify_all(classification *task)
{
    const size_t classes = task->loaded.class_count, wanted = argument_count(task->given, "top");
    task->logits = argument_switch(task->given, "logits");
    task->embedding = argument_switch(task->given, "embedding") || classes == 0;
    if (task->logits && classes == 0)
        return FAIL_USAGE("--logits: %s has no classifier, only embeddings", task->loaded.name);
    task->top_count = wanted < classes ? wanted : classes;
    task->top = allocate(task->top_count, sizeof *task->top);
    const batch_job job = {"classifying", task->list.count, task, queue, name, take};
    const size_t failed = batch_run(&task->loaded, &job);
    free(task->top);
    if (failed > 0 && task->list.count > 1 && print_flush()) /* the causes may have scrolled away */
        report("%zu of %zu photos were not classified", failed, task->list.count);
    return failed ? EXIT_FAILED : EXIT_DONE;
}

static int run(const arguments *given)
{
    classification task = {.given = given, .picture = argument_text(given, "picture")};
    if (task.picture && !text_has_extension(task.picture, ".png"))
        return FAIL_USAGE("%s: the picture's name must end in .png", task.picture);
    const bool all_found = inputs_add_operands(&task.list, given->operands, given->operand_count);
    int status = task.list.count ? check_pictures(&task) : EXIT_FAILED;
    if (status == EXIT_DONE)
        status = model_open(&task.loaded, given);
    if (status == EXIT_DONE)
        status = classify_all(&task);
    model_close(&task.loaded);
    inputs_release(&task.list);
    return status == EXIT_DONE && !all_found ? EXIT_FAILED : status;
}

static const flag flags[] = {
    MODEL_FLAG(DEFAULT_MODEL),
    {.name = "top",
     .kind = FLAG_COUNT,
     .value = "K",
     .default_text = "5",
     .help = "how many classes to print for each image"},
    {.name = "picture",
     .kind = FLAG_TEXT,
     .value = "OUT.png",
     .help = "draw an SMT's saliency map beside its patches, what a budget saw sharp and coarse, "
             "or a TDFN's scan path and reconstruction "
             "after each fixation; several images give OUT-1.png, OUT-2.png and so on"},
    {.name = "logits", .help = "also print every class's logit"},
    {.name = "embedding", .help = "also print the embedding"},
    {.name = ""},
};

const verb classify_verb = {
    .name = "classify",
    .summary = "label photos from salient patches or a few fixations",
    .synopsis = "saccade classify IMAGE... [FLAG...]",
    .description =
        "Resizes each photo as the model expects, and prints the likeliest labels with their "
        "probabilities. A model with no classifier gives its embedding.\n\n"
        "An SMT chooses patches. Fewer are faster and less accurate; without --patches an ordinary "
        "ViT sees them all. Saliency flags that are given override the checkpoint's own "
        "settings.\n\n"
        "--budget saves the same work with far less loss: it keeps the whole photo in play, and "
        "merges what matters least from block to block.\n\n"
        "A TDFN makes exactly --fixations, or else stops at --threshold or --max-fixations. The "
        "built-in " BUILT_IN_MODEL " expects one light digit, centred on a dark ground.\n\n"
        "An IMAGE is a JPEG, PNG or WebP file, or a folder, which stands for the photos in it "
        "or, if it has none, in its subfolders. A file that cannot be read is reported, the others "
        "are still "
        "classified, and the exit status is 1.\n\n"
        "The time covers the whole model, but not reading, decoding or shrinking the photo. "
        "Several photos share a call, and its time.\n\n"
        "With --json each photo gives one line with file, top (class, label and probability), macs "
        "(multiply-adds), milliseconds, and patches (row-major indices, best first) or fixations "
        "(each region's centre as [x, y], in the model's input pixels). A budget adds acuity: how "
        "sharply each patch was seen, from 0 to 1.",
    .examples = "saccade classify cat.jpg --budget 0.5 --picture looked.png\n"
                "saccade classify cat.jpg --patches 98 --picture looked.png\n"
                "saccade classify photos/ --top 1 --json > labels.jsonl\n"
                "saccade classify cat.jpg --model facebook/dinov2-small --json\n"
                "saccade classify digit.png --model " BUILT_IN_MODEL " --fixations 4",
    .operand = "an image or a folder",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .scopes = SCOPES_INFERENCE,
    .uses_hub = true,
    .flags = flags,
    .run = run,
};
