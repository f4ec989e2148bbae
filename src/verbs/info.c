#include "model.h"
#include "print.h"

#include <string.h>

static void print_facts(json_t *facts)
{
    const char *key;
    json_t *value;
    json_object_foreach(facts, key, value)
    {
        printf("%-17s", key);
        if (json_is_string(value))
            print_text(json_string_value(value));
        else
            printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
        printf("\n");
    }
}

static void show(const model *loaded, bool json)
{
    json_t *facts = json_object();
    json_put(facts, "version", json_text(saccade_version()));
    json_put(facts, "backend", json_text(saccade_context_backend(loaded->context)));
    json_put(facts, "description", json_text(saccade_context_description(loaded->context)));
    json_put(facts, "threads", json_integer(saccade_context_threads(loaded->context)));
    if (loaded->name) {
        json_put(facts, "model", json_text(loaded->name));
        if (strcmp(loaded->name, BUILT_IN_MODEL) != 0)
            json_put(facts, "folder", json_text(loaded->folder));
        model_put_facts(loaded, facts);
    }
    if (json)
        print_json(json_incref(facts));
    else
        print_facts(facts);
    json_decref(facts);
}

static int run(const arguments *given)
{
    model loaded = {0};
    int status = EXIT_DONE;
    if (argument_text(given, "model"))
        status = model_open(&loaded, given);
    else if (!check(saccade_context_create(given->options, &loaded.context)))
        status = EXIT_FAILED;
    if (status == EXIT_DONE)
        show(&loaded, argument_switch(given, "json"));
    model_close(&loaded);
    return status;
}

static const flag flags[] = {MODEL_FLAG(NULL), {.name = ""}};

const verb info_verb = {
    .name = "info",
    .summary = "describe this installation, or a model",
    .synopsis = "saccade info [--model " MODEL_VALUE "]",
    .description =
        "Prints the library's version, the backend with its kernels and libraries, and the number "
        "of threads. This needs no model and no network.\n\n"
        "With --model it also loads that model and prints its folder, kind, input size, classes, "
        "depth, heads and parameters; then an SMT's patches and the multiply-adds of a dense pass, "
        "or the sizes of a TDFN's overview, regions and grid of positions.",
    .examples = "saccade info\n"
                "saccade info --model facebook/dinov2-small --json",
    .scopes = SACCADE_SCOPE_CONTEXT | SACCADE_SCOPE_CHECKPOINT,
    .uses_hub = true,
    .flags = flags,
    .run = run,
};
