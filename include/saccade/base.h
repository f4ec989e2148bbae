/* The version, status codes and error messages that every other header uses. */
#ifndef SACCADE_BASE_H
#define SACCADE_BASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SACCADE_API extern "C" __attribute__((visibility("default")))
#else
#define SACCADE_API __attribute__((visibility("default")))
#endif

/* What a call returns. After a failure, a handle that the call was to create is NULL, and the
 * handles passed to it remain usable. The numbers never change. */
typedef int32_t saccade_status;
enum {
    SACCADE_OK = 0,
    SACCADE_ERROR_ARGUMENT = 1,    /* the caller passed something invalid */
    SACCADE_ERROR_MEMORY = 2,      /* an allocation failed */
    SACCADE_ERROR_IO = 3,          /* a file could not be opened, read or written */
    SACCADE_ERROR_FORMAT = 4,      /* a file is damaged, or is not what it should be */
    SACCADE_ERROR_UNSUPPORTED = 5, /* valid input that the library does not handle */
    SACCADE_ERROR_BACKEND = 6,     /* the backend is missing or failed */
    SACCADE_ERROR_CANCELLED = 7,   /* the progress callback asked to stop */
    SACCADE_ERROR_LIMIT = 8,       /* input larger than a documented limit */
    SACCADE_ERROR_NUMERIC = 9      /* NaN or infinity in pixels, weights or results */
};

/* The running library's version, such as "0.1.0". */
SACCADE_API const char *saccade_version(void);

/* Why this thread's last failed call failed, naming the file if there is one. Never NULL; valid
 * until the thread's next failure. */
SACCADE_API const char *saccade_error_message(void);

#endif
