/* Calls a function with good arguments, then with each bad value of each in turn, and then with the
 * good ones again. An argument that has bad values is wrapped in a macro below. */
#ifndef SACCADE_TESTS_PROBE_H
#define SACCADE_TESTS_PROBE_H

#include "support.h"

#include <stdbool.h>

/* The function succeeds, or else refuses with a message of its own. */
#define PROBE(function, ...)                                                                       \
    for (probe_begin(#function); probe_next();)                                                    \
    probe_status(function(__VA_ARGS__))

/* The same for one whose last argument receives a saccade_`kind`, which a refusal leaves NULL. */
#define CREATES(kind, function, ...)                                                               \
    for (probe_begin(#function); probe_next();) {                                                  \
        saccade_##kind *made = (void *)probe_unset, **place = SET(&made);                          \
        const bool refused = probe_status(function(__VA_ARGS__ __VA_OPT__(, ) place));             \
        ck_assert_msg(!place || (refused ? !made : made != (void *)probe_unset), #function);       \
        saccade_##kind##_destroy(refused ? NULL : made);                                           \
    }

/* A function with no status gives `nothing`, which may be NaN, just when an argument is bad. */
#define GIVES(nothing, function, ...)                                                              \
    for (probe_begin(#function); probe_next();) {                                                  \
        const __auto_type value = function(__VA_ARGS__);                                           \
        probe_value(value == (nothing) || !(value == (__typeof__(value))(value)));                 \
    }

#define DESTROYS(function) (probe_begin(#function), function(NULL))

/* The first value is good, and the rest are bad. */
#define AMONG(type, ...)                                                                           \
    ((type[]){__VA_ARGS__}[probe_choose(__COUNTER__, #__VA_ARGS__,                                 \
                                        sizeof(type[]){__VA_ARGS__} / sizeof(type))])
#define POINTER(...) AMONG(__typeof__(FIRST(__VA_ARGS__, 0) + 0), __VA_ARGS__, NULL)
#define FIRST(first, ...) (first)
#define SET(pointer) AMONG(__typeof__(pointer), pointer, NULL)
#define TEXT(...) AMONG(const char *, __VA_ARGS__, NULL)
#define INDEX(...) AMONG(int32_t, __VA_ARGS__, -1, INT32_MIN, INT32_MAX)
#define POSITIVE(...) INDEX(__VA_ARGS__, 0)
#define STRIDE(...) AMONG(int64_t, __VA_ARGS__, INT64_MIN, INT64_MAX, INT64_MAX / 2 + 1)
#define ROOM(count) AMONG(size_t, count, (count)-1, 0)
/* Among the bad ones are those that wrap round to `good` in 32 bits, or as a number of bytes. */
#define COUNT(...) AMONG(size_t, __VA_ARGS__, SIZE_MAX, (SIZE_MAX / 2 + 1) + FIRST(__VA_ARGS__, 0))
#define ITEMS(...)                                                                                 \
    COUNT(__VA_ARGS__, ((size_t)1 << 32) + FIRST(__VA_ARGS__, 0),                                  \
          ((size_t)1 << 62) + FIRST(__VA_ARGS__, 0))

/* Ends the test if the library exports a function that has not been probed. */
void assert_every_export_was_probed(void);

extern const max_align_t probe_unset[];
void probe_begin(const char *function);
bool probe_next(void);
size_t probe_choose(int argument, const char *text, size_t values);
bool probe_status(saccade_status status);
void probe_value(bool is_nothing);

#endif
