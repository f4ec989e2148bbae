/* The input is name=value words. Whatever they set goes on to the calls that read it. */
#include "fuzz.h"

#include "core/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns the option's scopes, or 0 if it was refused. */
static uint32_t set(saccade_options *options, const char *name, const char *text)
{
    option_id id = 0;
    while (id < OPTION_COUNT && strcmp(saccade_option_at(id)->name, name) != 0)
        id++;
    const saccade_option_info *info = saccade_option_at(id);
    const double before = info ? option_float(options, id) : 0;
    if (!SUCCEEDS(saccade_options_parse(options, name, text), info ? name : "unknown option")) {
        EXPECT(!info || option_float(options, id) == before);
        return 0;
    }
    EXPECT(info);
    const double value = option_float(options, id);
    if (info->type == SACCADE_OPTION_STRING)
        EXPECT(strcmp(option_string(options, id), text) == 0 &&
               (!info->choices || option_choice(options, id) >= 0));
    else
        EXPECT(value >= info->minimum && value <= info->maximum &&
               (info->type == SACCADE_OPTION_FLOAT || value == (double)option_int(options, id)));
    /* A path would lead out of the scratch folder. No context is made, so `backend` may stay. */
    if (info->type == SACCADE_OPTION_STRING && !info->choices)
        EXPECT_OK(saccade_options_set_string(options, name, ""));
    return info->scopes;
}

static bool use(const saccade_options *options, uint32_t scopes)
{
    bool accepted = true;
    if (scopes & (SACCADE_SCOPE_SALIENCY | SACCADE_SCOPE_CLASSIFY)) {
        saccade_smt *model;
        accepted &=
            SUCCEEDS(saccade_smt_load(the_context(), FIXTURES "/models/timm-vit", options, &model),
                     "") &&
            try_smt(model, options);
        saccade_smt_destroy(model);
    }
    if (scopes & SACCADE_SCOPE_FIXATE) {
        static saccade_tdfn *model;
        if (!model)
            EXPECT_OK(saccade_tdfn_load(the_context(), FIXTURES "/tdfn/saved-run", NULL, &model));
        accepted &= try_tdfn(model, options);
    }
    if (option_is_set(options, OPTION_ARCH)) {
        accepted &= try_training("new-run", options);
        remove_folder("new-run");
    }
    return accepted;
}

bool parse_options(span input, saccade_options *options, uint32_t *scopes)
{
    char *text = strndup((const char *)input.bytes, input.size), *rest = text;
    EXPECT(text);
    bool accepted = true;
    for (char *value; (value = strtok_r(rest, " \n", &rest));) {
        const char *name = strsep(&value, "=");
        const uint32_t added = set(options, name, value ? value : "");
        accepted &= added != 0;
        *scopes |= added;
    }
    free(text);
    return accepted;
}

bool fuzz_options(span input)
{
    saccade_options *options;
    EXPECT_OK(saccade_options_create(&options));
    uint32_t scopes = 0;
    bool accepted = parse_options(input, options, &scopes);
    accepted &= use(options, scopes);
    saccade_options_destroy(options);
    return accepted;
}

/* Every option, at a value that suits any model. */
void seed_options(seed_visitor visit)
{
    const saccade_option_info *info;
    for (size_t i = 0; (info = saccade_option_at(i)); i++) {
        char word[128];
        if (info->type == SACCADE_OPTION_STRING)
            snprintf(word, sizeof word, "%s=%s ", info->name, info->default_text);
        else
            snprintf(word, sizeof word, "%s=%.17g ", info->name,
                     info->default_number < info->minimum ? info->minimum : info->default_number);
        visit(span_of(word));
    }
}
