#include "text.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

/* C0, C1, line separators, and the marks that reorder text. */
static bool is_control(int32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0x61c || code == 0x200e || code == 0x200f;
}

void text_write(FILE *stream, const char *text, text_rule rule)
{
    for (const uint8_t *next = (const uint8_t *)text, *end = next + strlen(text); next < end;) {
        int32_t code;
        const ptrdiff_t length = utf8proc_iterate(next, end - next, &code);
        if (length <= 0 || (rule == TEXT_PRINTABLE && is_control(code))) {
            fprintf(stream, "\\x%02x", *next++);
        } else {
            fwrite(next, 1, (size_t)length, stream);
            next += length;
        }
    }
}

bool text_has_extension(const char *name, const char *extension)
{
    const size_t length = strlen(name), tail = strlen(extension);
    return length >= tail && strcasecmp(name + length - tail, extension) == 0;
}

int text_distance(const char *typed, const char *known)
{
    enum { LONGEST = 63 };
    const int length = (int)strnlen(known, LONGEST);
    if (*typed && strncmp(typed, known, strlen(typed)) == 0)
        return 1; /* an abbreviation */
    int row[LONGEST + 1] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (; *typed; typed++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int replace = diagonal + (*typed != known[j - 1]);
            const int insert = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < insert ? replace : insert;
        }
    }
    return row[length];
}
