/* The files of tests that share one program. */
#ifndef SACCADE_TESTS_CALLS_H
#define SACCADE_TESTS_CALLS_H

#include "smt_runs.h"

void add_order_tests(TCase *tests);
void add_extreme_option_tests(TCase *tests);
void add_overflow_tests(TCase *tests);

#endif
