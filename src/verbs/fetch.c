#include "command.h"
#include "hub/hub.h"
#include "print.h"

#include <string.h>
#include <unistd.h>

static int run(const arguments *given)
{
    const char *id = given->operands[0];
    if (strcmp(id, BUILT_IN_MODEL) == 0)
        return FAIL_USAGE("%s is built in, so there is nothing to fetch", id);
    if (!hub_id_valid(id))
        return FAIL_USAGE("'%s' is not a hub id such as " DEFAULT_MODEL, id);
    char folder[PATH_MAX];
    if (!hub_fetch(id, argument_switch(given, "update"), "could not be fetched", folder))
        return EXIT_FAILED;
    if (argument_switch(given, "json")) {
        print_json(json_pack("{s:s, s:o}", "model", id, "folder", json_text(folder)));
    } else if (isatty(STDOUT_FILENO)) {
        print_text(folder);
        printf("\n");
    } else {
        puts(folder); /* a script needs the very bytes */
    }
    return EXIT_DONE;
}

static const flag flags[] = {
    {.name = "update",
     .help = "move to the newest commit, and replace any damaged file; if that fails, the cached "
             "model stays in use"},
    {.name = ""},
};

const verb fetch_verb = {
    .name = "fetch",
    .summary = "download a model from the Hugging Face hub",
    .synopsis = "saccade fetch HUB_ID [--update]",
    .description =
        "Downloads a model's configuration and safetensors weights, all from the newest commit of "
        "its main branch, and prints their folder. --model HUB_ID does the same when it needs to."
        "\n\n"
        "The cache is the one that Hugging Face's own libraries use, so either finds what the "
        "other fetched. A file enters it only after its size and hash have been checked. A model "
        "that is already there is used as it is, with no network, unless --update is given.",
    .examples = "saccade fetch " DEFAULT_MODEL "\n"
                "cp -rL \"$(saccade fetch facebook/dinov2-small)\" dinov2",
    .operand = "a hub id",
    .min_operands = 1,
    .max_operands = 1,
    .uses_hub = true,
    .flags = flags,
    .run = run,
};
