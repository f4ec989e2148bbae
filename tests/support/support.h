/* What every Check suite shares. A test program defines add_tests; main is in support.c. */
#ifndef SACCADE_TESTS_SUPPORT_H
#define SACCADE_TESTS_SUPPORT_H

#include <saccade/saccade.h>

#include <check.h>
#include <string.h>

/* Adds the program's tests. */
void add_tests(TCase *tests);

#define ASSERT_OK(call)                                                                            \
    do {                                                                                           \
        const saccade_status returned = (call);                                                    \
        ck_assert_msg(returned == SACCADE_OK, "status %d: %s", returned, saccade_error_message()); \
    } while (0)

/* The call fails with this status, and its message contains `text`. */
#define ASSERT_FAILS(call, status, text)                                                           \
    do {                                                                                           \
        ck_assert_int_eq((call), (status));                                                        \
        ck_assert_msg(strstr(saccade_error_message(), (text)) != NULL, "'%s' lacks '%s'",          \
                      saccade_error_message(), (text));                                            \
    } while (0)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(array)[0]))

/* Paths under tests/fixtures, under SACCADE_DATA, and under a folder that is removed after the
 * test. Each stays valid for the next 15 calls. */
__attribute__((format(printf, 1, 2))) const char *fixture_path(const char *format, ...);
__attribute__((format(printf, 1, 2))) const char *data_path(const char *format, ...);
__attribute__((format(printf, 1, 2))) const char *temporary_path(const char *format, ...);

enum { MESON_SKIP = 77 }; /* the exit status of a program that tested nothing */

/* For add_tests in a program that needs SACCADE_DATA: ends it as skipped where that is absent. */
void skip_without_data(void);

/* How many times longer a test that repeats should run: SACCADE_TEST_EFFORT, and at least 1. */
long test_effort(void);

/* Options from "name=value name=value". The caller destroys them. */
__attribute__((format(printf, 1, 2))) saccade_options *options_from(const char *format, ...);

/* A context with those options. */
__attribute__((format(printf, 1, 2))) saccade_context *context_from(const char *format, ...);

/* The caller frees the bytes. */
uint8_t *read_whole_file(const char *path, size_t *size);
void write_whole_file(const char *path, const void *bytes, size_t size);

#endif
