#include "core/error.h"

#include "core/plain_locale.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[ERROR_MESSAGE_SIZE];

const char *saccade_version(void)
{
    return SACCADE_VERSION;
}

const char *saccade_error_message(void)
{
    return message;
}

void error_set(const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    const locale_t host = locale_make_plain(); /* numbers appear as they must be typed */
    vsnprintf(text, sizeof text, format, arguments);
    locale_restore(host);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

void error_set_from_errno(const char *path)
{
    char cause[128];
    error_set("%s: %s", path, strerror_r(errno, cause, sizeof cause));
}
