/* The help pages. */
#include "command.h"

#include <stdio.h>
#include <string.h>

enum { PAGE_WIDTH = 80, MARGIN = 2, ITEM_MARGIN = 6 };

/* Prints each line of `text` as a paragraph, or as it stands if it starts with a space. */
static void print_wrapped(int margin, const char *text)
{
    const size_t room = (size_t)(PAGE_WIDTH - margin);
    while (*text) {
        size_t length = strcspn(text, "\n");
        const char *space = length > room && *text != ' ' ? memrchr(text, ' ', room + 1) : NULL;
        if (space)
            length = (size_t)(space - text);
        printf("%*s%.*s\n", length ? margin : 0, "", (int)length, text);
        text += length + (text[length] != '\0');
    }
}

static void print_section(const char *title, const char *text)
{
    printf("\n%s\n", title);
    print_wrapped(MARGIN, text);
}

static void print_option(const flag *shown)
{
    const saccade_option_info *option = shown->option;
    if (option->type == SACCADE_OPTION_STRING) {
        printf(" %s (default: %s)", option->choices ? option->choices : "NAME",
               option->default_text);
        return;
    }
    printf(" %s (%.10g", option->type == SACCADE_OPTION_INT ? "N" : "X", option->minimum);
    if (option->maximum < INT32_MAX)
        printf(" to %.10g", option->maximum);
    else
        printf(" or more");
    /* A default outside the range stands for "unset", which the option's help explains. */
    if (option->default_number >= option->minimum)
        printf("; default: %.10g", option->default_number);
    printf(")");
}

static void print_flag(const flag *shown)
{
    printf("%*s", MARGIN, "");
    if (shown->letter)
        printf("-%c, ", shown->letter);
    printf("--%s", shown->name);
    if (shown->kind == FLAG_OPTION)
        print_option(shown);
    if (shown->value)
        printf(" %s", shown->value);
    if (shown->default_text)
        printf(" (default: %s)", shown->default_text);
    printf("\n");
    print_wrapped(ITEM_MARGIN, shown->help);
}

static void print_flags(const verb *action, const arguments *given)
{
    static const struct {
        uint32_t scopes;
        const char *title;
    } groups[] = {
        {SACCADE_SCOPE_CLASSIFY | SACCADE_SCOPE_LOAD, "CHOOSING PATCHES (SMT)"},
        {SACCADE_SCOPE_SALIENCY, "THE SALIENCY FILTER"},
        {SACCADE_SCOPE_FIXATE, "CHOOSING FIXATIONS (TDFN)"},
        {SACCADE_SCOPE_TRAIN, "TRAINING"},
        {SACCADE_SCOPE_SMT, "TRAINING AN SMT"},
        {SACCADE_SCOPE_TDFN, "THE SHAPE OF A NEW TDFN"},
        {SACCADE_SCOPE_TDFN | SACCADE_SCOPE_SMT, "THE SHAPE OF EITHER KIND OF NEW MODEL"},
        {SACCADE_SCOPE_IMAGE | SACCADE_SCOPE_DATASET, "READING INPUT"},
        {SACCADE_SCOPE_CHECKPOINT, "LIMITS ON THE MODEL"},
        {UINT32_MAX, "RUNNING"},
    };
    printf("\nFLAGS\n");
    for (size_t i = 0; i < given->flag_count; i++)
        if (!given->flags[i].option)
            print_flag(&given->flags[i]);
    for (size_t group = 0; group < sizeof groups / sizeof *groups; group++) {
        bool titled = false;
        for (size_t i = 0; i < given->flag_count; i++) {
            const saccade_option_info *option = given->flags[i].option;
            size_t home = 0; /* the first group that covers all of this verb's uses of it */
            while (option && (option->scopes & action->scopes & ~groups[home].scopes))
                home++;
            if (!option || home != group)
                continue;
            if (!titled)
                printf("\n%s\n", groups[group].title);
            titled = true;
            print_flag(&given->flags[i]);
        }
    }
}

static void print_environment(void)
{
    print_section("ENVIRONMENT",
                  "HF_HUB_CACHE             where hub models are kept; else $HF_HOME/hub, else\n"
                  "                         $XDG_CACHE_HOME/huggingface/hub, else\n"
                  "                         ~/.cache/huggingface/hub\n"
                  "HF_ENDPOINT              the hub's address (default: https://huggingface.co)\n"
                  "HF_TOKEN                 a token for private and gated models\n"
                  "HF_HUB_OFFLINE           1 forbids the network\n"
                  "HF_HUB_DOWNLOAD_TIMEOUT  seconds without data before giving up (default: 30)\n"
                  "SSL_CERT_FILE            certificates to trust in place of the system's");
}

static void print_exit_status(void)
{
    print_section("EXIT STATUS", "0 done, 1 an input or the run failed, 2 wrong usage.");
}

void help_command(const verb *const *verbs, size_t count)
{
    printf("saccade: vision transformers that look only where it matters\n");
    print_section("USAGE", "saccade VERB [OPERAND...] [FLAG...]\n"
                           "saccade VERB --help\n"
                           "saccade --version");
    print_section("DESCRIPTION",
                  "There are two kinds of model. In an SMT, a saliency filter finds the corners, "
                  "line ends and curves of a photo, and a vision transformer classifies it from "
                  "the most salient patches alone. A TDFN sees a blurred overview, then takes "
                  "sharp looks, called fixations, until it is sure.\n\n"
                  "Photos are JPEG, PNG or WebP. A model is a Hugging Face or timm folder, a hub "
                  "id, a folder that 'saccade train' wrote, or the built-in " BUILT_IN_MODEL
                  "; the default is " DEFAULT_MODEL ".\n\n"
                  "Flags follow the verb, before or after its operands, as '--flag value' or "
                  "'--flag=value'. Everything after '--' is an operand. Results go to standard "
                  "output, as one object a line with --json. Progress and errors go to standard "
                  "error.");
    printf("\nVERBS\n");
    for (size_t i = 0; i < count; i++)
        printf("%*s%-10s%s\n", MARGIN, "", verbs[i]->name, verbs[i]->summary);
    print_section("EXAMPLES",
                  "saccade saliency cat.jpg -o map.png\n"
                  "saccade classify cat.jpg --patches 98 --picture looked.png\n"
                  "saccade classify photos/ --json > labels.jsonl\n"
                  "saccade eval imagenet/val --patches 98 --limit 1000\n"
                  "saccade classify digit.png --model " BUILT_IN_MODEL " --picture scan.png\n"
                  "saccade train mnist/ --arch tdfn -o digits");
    print_environment();
    print_exit_status();
}

void help_verb(const verb *action, const arguments *given)
{
    printf("saccade %s: %s\n", action->name, action->summary);
    print_section("USAGE", action->synopsis);
    print_section("DESCRIPTION", action->description);
    print_flags(action, given);
    print_section("EXAMPLES", action->examples);
    if (action->uses_hub)
        print_environment();
    print_exit_status();
}
