/* Reads a verb's flags and operands. */
#include "command.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

static const flag common_flags[] = {
    {.name = "json", .help = "print one JSON object a line"},
    {.name = "help", .letter = 'h', .help = "print this page"},
    {.name = ""},
};

static int32_t parse_choice(const char *choices, const char *text)
{
    for (int32_t index = 0; *choices; index++) {
        const size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncmp(choices, text, length) == 0)
            return index;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

static void add_flag(arguments *given, const flag *added)
{
    given->flags = allocated(reallocarray(given->flags, given->flag_count + 1, sizeof(flag)));
    given->flags[given->flag_count++] = *added;
}

static void list_flags(const verb *action, arguments *given)
{
    for (const flag *own = action->flags; own && own->name[0]; own++)
        add_flag(given, own);
    for (const flag *common = common_flags; common->name[0]; common++)
        add_flag(given, common);
    const saccade_option_info *option;
    for (size_t i = 0; (option = saccade_option_at(i)); i++) {
        if (!(option->scopes & action->scopes) ||
            (action->withheld && parse_choice(action->withheld, option->name) >= 0))
            continue;
        const bool is_switch =
            option->type == SACCADE_OPTION_INT && option->minimum == 0 && option->maximum == 1;
        flag made = {
            .kind = is_switch ? FLAG_SWITCH : FLAG_OPTION, .help = option->help, .option = option};
        snprintf(made.name, sizeof made.name, "%s", option->name);
        for (char *letter = made.name; (letter = strchr(letter, '_'));)
            *letter = '-';
        add_flag(given, &made);
    }
}

/* The flag called `name` or, failing that, the one with the nearest name. */
static size_t nearest_flag(const arguments *given, const char *name)
{
    size_t nearest = 0;
    for (size_t i = 0; i < given->flag_count; i++) {
        if (strcmp(name, given->flags[i].name) == 0)
            return i;
        if (text_distance(name, given->flags[i].name) <
            text_distance(name, given->flags[nearest].name))
            nearest = i;
    }
    return nearest;
}

/* Finds the flag that `word` names, and the value joined to it if there is one. */
static bool find_flag(const verb *action, const arguments *given, const char *word, size_t *index,
                      const char **value)
{
    const bool is_long = word[1] == '-';
    const char *start = word + 1 + is_long;
    const size_t length = strcspn(start, "=");
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)length, start);
    *value = start[length] ? start + length + 1 : NULL;
    *index = nearest_flag(given, name);
    if (is_long && strcmp(name, given->flags[*index].name) == 0)
        return true;
    for (size_t i = 0; !is_long && length == 1 && i < given->flag_count; i++) {
        if (given->flags[i].letter == name[0]) {
            *index = i;
            return true;
        }
    }
    return FAIL("%s has no flag '%s%s'; did you mean '--%s'?", action->name, is_long ? "--" : "-",
                name, given->flags[*index].name);
}

/* 0 unless the text is a whole number from 1 to INT32_MAX. */
static size_t parse_count(const char *text)
{
    char *end;
    const long long number = strtoll(text, &end, 10);
    return *end || number < 1 || number > INT32_MAX ? 0 : (size_t)number;
}

static bool accept_value(const flag *known, const char *value, saccade_options *options)
{
    if (!value || !*value)
        return FAIL("--%s needs a value", known->name);
    if (known->kind == FLAG_COUNT && parse_count(value) == 0)
        return FAIL("--%s must be a whole number from 1 to %d, not '%s'", known->name, INT32_MAX,
                    value);
    if (known->kind == FLAG_CHOICE && parse_choice(known->value, value) < 0)
        return FAIL("--%s must be %s, not '%s'", known->name, known->value, value);
    if (known->option && saccade_options_parse(options, known->option->name, value) != SACCADE_OK)
        return FAIL("--%s: %s", known->name, saccade_error_message());
    return true;
}

int arguments_parse(const verb *action, int count, char *const *words, arguments *given)
{
    *given = (arguments){0};
    list_flags(action, given);
    given->values = allocate(given->flag_count, sizeof *given->values);
    given->operands = allocate((size_t)count, sizeof *given->operands);
    if (!check(saccade_options_create(&given->options)))
        return EXIT_FAILED;

    bool flags_ended = false;
    for (int i = 0; i < count; i++) {
        const char *word = words[i], *value;
        size_t index;
        if (flags_ended || word[0] != '-' || !word[1]) {
            given->operands[given->operand_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (!find_flag(action, given, word, &index, &value)) {
            return EXIT_USAGE;
        } else if (given->flags[index].kind == FLAG_SWITCH) {
            if (value)
                return FAIL_USAGE("--%s takes no value", given->flags[index].name);
            if (!accept_value(&given->flags[index], "1", given->options))
                return EXIT_USAGE;
            given->values[index] = word;
            if (argument_switch(given, "help"))
                return EXIT_DONE;
        } else {
            if (!value && i + 1 < count && strncmp(words[i + 1], "--", 2) != 0)
                value = words[++i];
            if (!accept_value(&given->flags[index], value, given->options))
                return EXIT_USAGE;
            given->values[index] = value;
        }
    }
    if (given->operand_count < action->min_operands)
        return FAIL_USAGE("%s needs %s", action->name, action->operand);
    if (given->operand_count > action->max_operands)
        return FAIL_USAGE("unexpected operand '%s'", given->operands[action->max_operands]);
    return EXIT_DONE;
}

void arguments_release(arguments *given)
{
    saccade_options_destroy(given->options);
    free(given->flags);
    free(given->values);
    free(given->operands);
}

const char *argument_text(const arguments *given, const char *name)
{
    for (size_t i = 0; i < given->flag_count; i++)
        if (strcmp(name, given->flags[i].name) == 0)
            return given->values[i] ? given->values[i] : given->flags[i].default_text;
    return NULL;
}

bool argument_switch(const arguments *given, const char *name)
{
    return argument_text(given, name) != NULL;
}

size_t argument_count(const arguments *given, const char *name)
{
    const char *text = argument_text(given, name);
    return text ? parse_count(text) : 0;
}

int32_t argument_choice(const arguments *given, const char *name)
{
    const char *text = argument_text(given, name);
    return text ? parse_choice(given->flags[nearest_flag(given, name)].value, text) : 0;
}
