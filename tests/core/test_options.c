#include "support.h"

#include <math.h>

START_TEST(every_option_reads_back_its_default)
{
    size_t index = 0;
    for (const saccade_option_info *info; (info = saccade_option_at(index)); index++) {
        ck_assert(info->size == sizeof *info && info->scopes && strlen(info->help) > 0);
        if (info->type == SACCADE_OPTION_STRING) {
            const char *text;
            ASSERT_OK(saccade_options_get_string(NULL, info->name, &text));
            ck_assert_str_eq(text, info->default_text);
            saccade_options_destroy(options_from("%s=%s", info->name, text));
        } else if (info->type == SACCADE_OPTION_INT) {
            int64_t number;
            ASSERT_OK(saccade_options_get_int(NULL, info->name, &number));
            ck_assert_int_eq(number, (int64_t)info->default_number);
        } else {
            double number;
            ASSERT_OK(saccade_options_get_float(NULL, info->name, &number));
            ck_assert_double_eq(number, info->default_number);
        }
    }
    ck_assert_uint_gt(index, 10);
}
END_TEST

START_TEST(a_refused_value_changes_nothing)
{
    saccade_options *options = options_from("tau=0.125 selection=grid");
    const char *const refused[][3] = {
        {"sigma_centre", "1", "did you mean 'sigma_center'"},
        {"tau", "0", "tau must be from 1e-06 to 1000"},
        {"tau", "nan", "tau must be from"},
        {"tau", "0,5", "must be a number, not '0,5'"},
        {"threads", "1.5", "a whole number"},
        {"threads", "", "a whole number"},
        {"order", "3", "must be even"},
        {"patches", "0", "patches must be from 1"},
        {"selection", "grid|", "saliency|random|center|grid"},
    };
    for (int i = 0; i < COUNT_OF(refused); i++)
        ASSERT_FAILS(saccade_options_parse(options, refused[i][0], refused[i][1]),
                     SACCADE_ERROR_ARGUMENT, refused[i][2]);
    ASSERT_FAILS(saccade_options_set_float(options, "tau", INFINITY), SACCADE_ERROR_ARGUMENT,
                 "inf");
    ASSERT_FAILS(saccade_options_set_float(options, "seed", 1), SACCADE_ERROR_ARGUMENT, "whole");
    ASSERT_FAILS(saccade_options_set_int(options, "seed", INT64_MAX), SACCADE_ERROR_ARGUMENT,
                 "from");
    ASSERT_FAILS(saccade_options_set_int(options, "backend", 1), SACCADE_ERROR_ARGUMENT,
                 "a string");
    ASSERT_FAILS(saccade_options_set_string(options, NULL, ""), SACCADE_ERROR_ARGUMENT, "NULL");
    double tau;
    const char *selection;
    ASSERT_OK(saccade_options_get_float(options, "tau", &tau));
    ASSERT_OK(saccade_options_get_string(options, "selection", &selection));
    ck_assert(tau == 0.125 && strcmp(selection, "grid") == 0);

    ASSERT_OK(saccade_options_set_int(options, "tau", 2));
    ASSERT_OK(saccade_options_get_float(options, "tau", &tau));
    ck_assert_double_eq(tau, 2);
    saccade_options_destroy(options);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_option_reads_back_its_default);
    tcase_add_test(tests, a_refused_value_changes_nothing);
}
