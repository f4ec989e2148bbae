#include "core/error.h"

#include "core/plain_locale.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In a library that dlopen loaded, glibc allocates a thread-local variable at its first use, and
 * aborts if it cannot. So a thread has a buffer, from its first failure on, under a key. */
static pthread_key_t buffer_key, failed_key;
static pthread_once_t keys_once = PTHREAD_ONCE_INIT;
static bool has_keys;

static void create_keys(void)
{
    has_keys =
        pthread_key_create(&buffer_key, free) == 0 && pthread_key_create(&failed_key, NULL) == 0;
}

__attribute__((destructor)) static void delete_keys(void)
{
    if (!has_keys)
        return;
    has_keys = false;
    free(pthread_getspecific(buffer_key));
    pthread_key_delete(buffer_key);
    pthread_key_delete(failed_key);
}

/* NULL if there is no room for one. */
static char *own_buffer(void)
{
    pthread_once(&keys_once, create_keys);
    if (!has_keys)
        return NULL;
    char *buffer = pthread_getspecific(buffer_key);
    if (buffer)
        return buffer;
    pthread_setspecific(failed_key, &has_keys);
    buffer = malloc(ERROR_MESSAGE_SIZE);
    if (pthread_setspecific(buffer_key, buffer) == 0)
        return buffer;
    free(buffer);
    return NULL;
}

const char *saccade_version(void)
{
    return SACCADE_VERSION;
}

const char *saccade_error_message(void)
{
    pthread_once(&keys_once, create_keys);
    if (!has_keys)
        return "the process has no thread key left for a message";
    const char *buffer = pthread_getspecific(buffer_key);
    if (buffer)
        return buffer;
    return pthread_getspecific(failed_key) ? "out of memory" : "";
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
    char *buffer = own_buffer();
    if (buffer)
        memcpy(buffer, text, strlen(text) + 1);
}

bool error_set_from_errno(const char *path)
{
    const int number = errno;
    char cause[128];
    error_set("%s: %s", path, strerror_r(number, cause, sizeof cause));
    return number == ENOMEM;
}
