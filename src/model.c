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
    return hub_fetch(name, "is not a folder, and could not be fetched", folder);
}

static int32_t show_loading(void *user, int64_t done, int64_t total)
{
    (void)user;
    progress_update(done, total);
    return 0;
}

static int64_t property(const model *loaded, int32_t which)
{
    return saccade_smt_property(loaded->smt, which);
}

int model_open(model *loaded, const arguments *given)
{
    *loaded = (model){.name = argument_text(given, "model"), .options = given->options};
    /* The context comes first, so that a wrong backend costs no download. */
    if (!check(saccade_context_create(given->options, &loaded->context)) ||
        !find_folder(loaded->name, loaded->folder))
        return EXIT_FAILED;

    progress_start("loading", PROGRESS_PERCENT);
    saccade_options_set_progress(given->options, show_loading, NULL);
    const bool done =
        check(saccade_smt_load(loaded->context, loaded->folder, given->options, &loaded->smt));
    saccade_options_set_progress(given->options, NULL, NULL);
    progress_clear();
    if (!done)
        return EXIT_FAILED;
    loaded->class_count = (size_t)property(loaded, SACCADE_SMT_CLASS_COUNT);

    const int64_t available = property(loaded, SACCADE_SMT_PATCH_COUNT);
    int64_t patches = 0;
    saccade_options_get_int(given->options, "patches", &patches);
    if (patches > available)
        return FAIL_USAGE("--patches must be from 1 to %" PRId64 " for %s, not %" PRId64, available,
                          loaded->name, patches);
    return EXIT_DONE;
}

void model_close(model *loaded)
{
    saccade_smt_destroy(loaded->smt);
    saccade_context_destroy(loaded->context);
}

saccade_status model_run(const model *loaded, saccade_image *const *images, size_t count,
                         saccade_result *result)
{
    return saccade_smt_classify(loaded->smt, images, count, loaded->options, result);
}

const char *model_label(const model *loaded, int32_t class_index)
{
    return saccade_smt_label(loaded->smt, class_index);
}

void model_print_glance(const model *loaded, const saccade_result *result, size_t image)
{
    size_t count;
    saccade_result_patches(result, image, &count);
    printf("%zu of %" PRId64 " patches", count, property(loaded, SACCADE_SMT_PATCH_COUNT));
}

void model_put_glance(const saccade_result *result, size_t image, json_t *object)
{
    size_t count;
    const int32_t *patches = saccade_result_patches(result, image, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_push(list, json_integer(patches[i]));
    json_put(object, "patches", list);
}

void model_print_macs(const model *loaded, double macs)
{
    printf("%.3g G multiply-adds (%.0f%% of dense)", macs / 1e9,
           100 * macs / (double)property(loaded, SACCADE_SMT_DENSE_MACS));
}

void model_put_facts(const model *loaded, json_t *object)
{
    static const struct {
        const char *key;
        int32_t property;
    } facts[] = {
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
    };
    json_put(object, "kind", json_string("smt"));
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        json_put(object, facts[i].key, json_integer(property(loaded, facts[i].property)));
}
