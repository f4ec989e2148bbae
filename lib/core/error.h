/* The thread's error message. */
#ifndef SACCADE_CORE_ERROR_H
#define SACCADE_CORE_ERROR_H

#include <saccade/base.h>

#include <stdbool.h>

enum { ERROR_MESSAGE_SIZE = 4608 }; /* a longest path and a cause */

/* An argument may be the current message, which puts a prefix before it. */
__attribute__((format(printf, 1, 2))) void error_set(const char *format, ...);

/* Sets the message and gives `status`. A macro, so that static analysis sees the value. */
#define FAIL(status, ...) (error_set(__VA_ARGS__), (saccade_status)(status))
#define FAIL_MEMORY() FAIL(SACCADE_ERROR_MEMORY, "out of memory")

/* "path: cause" for the current errno. Gives whether the cause is a lack of memory. */
bool error_set_from_errno(const char *path);
#define FAIL_IO(path)                                                                              \
    ((saccade_status)(error_set_from_errno(path) ? SACCADE_ERROR_MEMORY : SACCADE_ERROR_IO))

/* Returns a failed status to the caller. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const saccade_status tried = (call);                                                       \
        if (tried != SACCADE_OK)                                                                   \
            return tried;                                                                          \
    } while (0)

/* Guards a pointer argument of a public function. */
#define REQUIRE(pointer)                                                                           \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return FAIL(SACCADE_ERROR_ARGUMENT, "%s: %s is NULL", __func__, #pointer);             \
    } while (0)

/* Guards a count that the function has no other way to check, against a negative number's cast. */
#define REQUIRE_AT_MOST(count, most)                                                               \
    do {                                                                                           \
        if ((count) > (size_t)(most))                                                              \
            return FAIL(SACCADE_ERROR_ARGUMENT, "%s: %s cannot be %zu", __func__, #count, count);  \
    } while (0)

#endif
