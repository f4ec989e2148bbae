/* The table of options in docs/c.md is the library's own. A failure prints the row to paste. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

/* In the order of the SACCADE_SCOPE_ bits. */
static const char *const scope_names[] = {"context",  "image",   "saliency", "selector",
                                          "classify", "dataset", "fixate",   "tdfn",
                                          "train",    "smt",     "load",     "checkpoint"};

static void print_values(FILE *row, const saccade_option_info *option)
{
    if (option->type != SACCADE_OPTION_STRING) {
        fprintf(row, "%s, %.16g to %.16g | ",
                option->type == SACCADE_OPTION_INT ? "integer" : "number", option->minimum,
                option->maximum);
        if (option->default_number < option->minimum)
            fputs("unset", row);
        else
            fprintf(row, "%.16g", option->default_number);
        return;
    }
    for (const char *c = option->choices ? option->choices : "any text"; *c; c++)
        if (*c == '|')
            fputs(", ", row);
        else
            fputc(*c, row);
    fprintf(row, " | %s", option->default_text);
}

static char *row_of(const saccade_option_info *option)
{
    char *text;
    size_t size;
    FILE *row = open_memstream(&text, &size);
    fprintf(row, "| `%s` | ", option->name);
    print_values(row, option);
    ck_assert_msg(option->scopes >> COUNT_OF(scope_names) == 0, "a scope has no name here");
    const char *separator = " | ";
    for (int i = 0; i < COUNT_OF(scope_names); i++)
        if (option->scopes >> i & 1) {
            fprintf(row, "%s%s", separator, scope_names[i]);
            separator = ", ";
        }
    fprintf(row, " | %s |\n", option->help);
    fclose(row);
    return text;
}

START_TEST(the_manual_lists_exactly_the_options)
{
    FILE *manual = fopen(fixture_path("../../docs/c.md"), "r");
    ck_assert_ptr_nonnull(manual);
    char line[1024];
    do
        ck_assert_ptr_nonnull(fgets(line, sizeof line, manual));
    while (strcmp(line, "| Option | Values | Default | Scope | Meaning |\n") != 0);
    ck_assert_ptr_nonnull(fgets(line, sizeof line, manual));

    for (size_t i = 0; saccade_option_at(i); i++) {
        char *row = row_of(saccade_option_at(i));
        ck_assert_msg(fgets(line, sizeof line, manual) && strcmp(line, row) == 0,
                      "row %zu of the table in docs/c.md should be:\n%s", i + 1, row);
        free(row);
    }
    ck_assert_msg(!fgets(line, sizeof line, manual) || line[0] != '|', "no such option: %s", line);
    fclose(manual);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_manual_lists_exactly_the_options);
}
