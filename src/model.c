#include "model.h"

#include "hub/hub.h"
#include "print.h"
#include "progress.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

static bool find_folder(const char *name, char folder[PATH_MAX])
{
    if (strcmp(name, BUILT_IN_MODEL) == 0)
        return format_path(folder, "%s", name);
    struct stat facts;
    const bool exists = stat(name, &facts) == 0;
    const int cause = errno;
    if (exists && S_ISDIR(facts.st_mode))
        return format_path(folder, "%s", name);
    if (exists)
        return FAIL("%s: this is a file; --model takes the folder that holds config.json", name);
    if (!hub_id_valid(name))
        return FAIL("%s: not a folder (%s), and not a hub id such as " DEFAULT_MODEL, name,
                    strerror(cause));
    return hub_fetch(name, false, "is not a folder, and could not be fetched", folder);
}

bool model_find(const char *name, const saccade_options *limits, char folder[PATH_MAX],
                int32_t *kind)
{
    return find_folder(name, folder) && check(saccade_checkpoint_identify(folder, limits, kind));
}

static bool flags_suit(const arguments *given, const char *name, int32_t kind)
{
    const bool is_tdfn = kind == SACCADE_KIND_TDFN;
    const uint32_t own = is_tdfn ? SCOPES_TDFN : SCOPES_SMT,
                   other = (SCOPES_SMT | SCOPES_TDFN) & ~own;
    for (size_t i = 0; i < given->flag_count; i++) {
        const saccade_option_info *option = given->flags[i].option;
        if (given->values[i] && option && (option->scopes & other) && !(option->scopes & own))
            return FAIL("--%s is for %s, but %s is %s", given->flags[i].name,
                        is_tdfn ? "an SMT" : "a TDFN", name, is_tdfn ? "a TDFN" : "an SMT");
    }
    return true;
}

/* Finds the mistakes that show before a download. */
static bool flags_agree(const arguments *given, const char *name)
{
    if (argument_text(given, "fixations") &&
        (argument_text(given, "threshold") || argument_text(given, "max-fixations")))
        return FAIL(
            "--fixations is an exact count, so it cannot go with --threshold or --max-fixations");
    if (argument_text(given, "patches") && argument_text(given, "budget"))
        return FAIL("--patches is an exact count, so it cannot go with --budget");
    return strcmp(name, DEFAULT_MODEL) != 0 || flags_suit(given, name, SACCADE_KIND_SMT);
}

static int64_t property(const model *loaded, int32_t which)
{
    return loaded->tdfn ? saccade_tdfn_property(loaded->tdfn, which)
                        : saccade_smt_property(loaded->smt, which);
}

static bool load(model *loaded, int32_t kind, saccade_options *options)
{
    progress_start("loading", PROGRESS_PERCENT);
    saccade_options_set_progress(options, progress_callback, NULL);
    const bool done =
        check(kind == SACCADE_KIND_TDFN
                  ? saccade_tdfn_load(loaded->context, loaded->folder, options, &loaded->tdfn)
                  : saccade_smt_load(loaded->context, loaded->folder, options, &loaded->smt));
    saccade_options_set_progress(options, NULL, NULL);
    progress_clear();
    return done;
}

/* A call with no images finds a budget that is too small, once and not for each photo. */
static int check_budget(const model *loaded)
{
    saccade_result *result;
    if (!check(saccade_result_create(&result)))
        return EXIT_FAILED;
    const saccade_status status = model_run(loaded, NULL, 0, result);
    saccade_result_destroy(result);
    return check(status) ? EXIT_DONE : status == SACCADE_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED;
}

int model_open(model *loaded, const arguments *given)
{
    *loaded = (model){.name = argument_text(given, "model"), .options = given->options};
    if (!flags_agree(given, loaded->name))
        return EXIT_USAGE;
    /* The context comes first, so that a wrong backend costs no download. */
    int32_t kind;
    if (!check(saccade_context_create(given->options, &loaded->context)) ||
        !model_find(loaded->name, given->options, loaded->folder, &kind))
        return EXIT_FAILED;
    if (!flags_suit(given, loaded->name, kind))
        return EXIT_USAGE;
    if (!load(loaded, kind, given->options))
        return EXIT_FAILED;
    loaded->class_count =
        (size_t)property(loaded, loaded->tdfn ? SACCADE_TDFN_CLASS_COUNT : SACCADE_SMT_CLASS_COUNT);

    int64_t patches = 0;
    saccade_options_get_int(given->options, "patches", &patches);
    if (loaded->smt && patches > property(loaded, SACCADE_SMT_PATCH_COUNT))
        return FAIL_USAGE("--patches must be from 1 to %" PRId64 " for %s, not %" PRId64,
                          property(loaded, SACCADE_SMT_PATCH_COUNT), loaded->name, patches);
    return loaded->smt && argument_text(given, "budget") ? check_budget(loaded) : EXIT_DONE;
}

void model_close(model *loaded)
{
    saccade_smt_destroy(loaded->smt);
    saccade_tdfn_destroy(loaded->tdfn);
    saccade_context_destroy(loaded->context);
}

saccade_status model_loader(const model *loaded, saccade_loader **loader)
{
    return loaded->tdfn ? saccade_tdfn_loader(loaded->tdfn, loaded->options, loader)
                        : saccade_smt_loader(loaded->smt, loaded->options, loader);
}

saccade_status model_run(const model *loaded, saccade_image *const *images, size_t count,
                         saccade_result *result)
{
    return loaded->tdfn
               ? saccade_tdfn_classify(loaded->tdfn, images, count, loaded->options, result)
               : saccade_smt_classify(loaded->smt, images, count, loaded->options, result);
}

const char *model_label(const model *loaded, int32_t class_index)
{
    return loaded->tdfn ? saccade_tdfn_label(loaded->tdfn, class_index)
                        : saccade_smt_label(loaded->smt, class_index);
}

static const int32_t *looks_of(const model *loaded, const saccade_result *result, size_t image,
                               size_t *count)
{
    return (loaded->tdfn ? saccade_result_fixations : saccade_result_patches)(result, image, count);
}

size_t model_looks(const model *loaded, const saccade_result *result, size_t image)
{
    size_t count;
    looks_of(loaded, result, image, &count);
    return count;
}

void model_print_looks(const model *loaded, double looks)
{
    if (loaded->tdfn)
        printf("%.3g fixation%s", looks, looks == 1 ? "" : "s");
    else
        printf("%g of %" PRId64 " patches", looks, property(loaded, SACCADE_SMT_PATCH_COUNT));
}

void model_put_looks(const model *loaded, const saccade_result *result, size_t image,
                     json_t *object)
{
    size_t count;
    const int32_t *looks = looks_of(loaded, result, image, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_push(list, loaded->tdfn ? json_pack("[i, i]", looks[2 * i], looks[2 * i + 1])
                                     : json_integer(looks[i]));
    json_put(object, loaded->tdfn ? "fixations" : "patches", list);
}

void model_print_macs(const model *loaded, double macs)
{
    const bool is_large = macs >= 1e8;
    printf("%.3g %c multiply-adds", macs / (is_large ? 1e9 : 1e6), is_large ? 'G' : 'M');
    if (loaded->smt)
        printf(" (%.0f%% of dense)", 100 * macs / (double)property(loaded, SACCADE_SMT_DENSE_MACS));
}

typedef struct {
    const char *key;
    int32_t property;
} fact;

static const fact smt_facts[] = {
    {"input_width", SACCADE_SMT_INPUT_WIDTH},
    {"input_height", SACCADE_SMT_INPUT_HEIGHT},
    {"patch_size", SACCADE_SMT_PATCH_SIZE},
    {"patch_count", SACCADE_SMT_PATCH_COUNT},
    {"default_patches", SACCADE_SMT_DEFAULT_PATCHES},
    {"classes", SACCADE_SMT_CLASS_COUNT},
    {"embedding_size", SACCADE_SMT_EMBEDDING_SIZE},
    {"depth", SACCADE_SMT_DEPTH},
    {"heads", SACCADE_SMT_HEADS},
    {"parameters", SACCADE_SMT_PARAMETERS},
    {"dense_macs", SACCADE_SMT_DENSE_MACS},
    {NULL, 0},
};

static const fact tdfn_facts[] = {
    {"input_width", SACCADE_TDFN_IMAGE_SIZE},
    {"input_height", SACCADE_TDFN_IMAGE_SIZE},
    {"channels", SACCADE_TDFN_CHANNELS},
    {"overview_size", SACCADE_TDFN_OVERVIEW_SIZE},
    {"region_size", SACCADE_TDFN_REGION_SIZE},
    {"fixation_stride", SACCADE_TDFN_FIXATION_STRIDE},
    {"grid_size", SACCADE_TDFN_GRID_SIZE},
    {"classes", SACCADE_TDFN_CLASS_COUNT},
    {"embedding_size", SACCADE_TDFN_WIDTH},
    {"depth", SACCADE_TDFN_DEPTH},
    {"heads", SACCADE_TDFN_HEADS},
    {"parameters", SACCADE_TDFN_PARAMETERS},
    {NULL, 0},
};

void model_input_size(const model *loaded, int32_t *width, int32_t *height)
{
    *width =
        (int32_t)property(loaded, loaded->tdfn ? SACCADE_TDFN_IMAGE_SIZE : SACCADE_SMT_INPUT_WIDTH);
    *height = loaded->tdfn ? *width : (int32_t)property(loaded, SACCADE_SMT_INPUT_HEIGHT);
}

void model_put_facts(const model *loaded, json_t *object)
{
    json_put(object, "kind", json_string(loaded->tdfn ? "tdfn" : "smt"));
    for (const fact *next = loaded->tdfn ? tdfn_facts : smt_facts; next->key; next++)
        json_put(object, next->key, json_integer(property(loaded, next->property)));
}
