#include "print.h"

#include "report.h"
#include "text.h"

#include <stdlib.h>

void print_text(const char *text)
{
    text_write(stdout, text, TEXT_PRINTABLE);
}

void print_json(json_t *object)
{
    /* Nine digits hold any float exactly, and ASCII leaves nothing for a terminal to act on. */
    const size_t style = JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9);
    char *line = allocated(json_dumps(allocated(object), style));
    puts(line);
    free(line);
    json_decref(object);
}

bool print_flush(void)
{
    static bool failed;
    if (!failed && (fflush(stdout) != 0 || ferror(stdout))) {
        report_errno("cannot write to standard output");
        failed = true;
    }
    return !failed;
}

json_t *json_text(const char *text)
{
    char *valid = NULL;
    size_t size = 0;
    FILE *stream = allocated(open_memstream(&valid, &size));
    text_write(stream, text, TEXT_UNICODE);
    json_t *string = fclose(stream) == 0 ? json_string(valid) : NULL;
    free(valid);
    return allocated(string);
}

void json_put(json_t *object, const char *key, json_t *value)
{
    allocated(json_object_set_new(object, key, value) == 0 ? object : NULL);
}

void json_push(json_t *array, json_t *value)
{
    allocated(json_array_append_new(array, value) == 0 ? array : NULL);
}
