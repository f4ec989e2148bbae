#include "io/dataset/names.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

static int fold(char letter)
{
    const unsigned char byte = (unsigned char)letter;
    return byte == '_' ? ' ' : byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

int compare_loosely(const char *a, size_t a_length, const char *b, size_t b_length)
{
    for (size_t i = 0; i < a_length && i < b_length; i++)
        if (fold(a[i]) != fold(b[i]))
            return fold(a[i]) - fold(b[i]);
    return (a_length > b_length) - (a_length < b_length);
}

static bool span_is_one_of(const char *name, size_t length, const char *choices)
{
    for (;;) {
        const char *end = strchrnul(choices, '|');
        if ((size_t)(end - choices) == length &&
            compare_loosely(name, length, choices, length) == 0)
            return true;
        if (!*end)
            return false;
        choices = end + 1;
    }
}

bool is_one_of(const char *name, const char *choices)
{
    return span_is_one_of(name, strlen(name), choices);
}

bool extension_is_one_of(const char *name, const char *choices)
{
    const char *dot = strrchr(name, '.');
    return dot && is_one_of(dot + 1, choices);
}

bool is_photo_extension(const char *extension, size_t length)
{
    return span_is_one_of(extension, length,
                          "jpg|jpeg|png|webp|jpe|jfif|gif|bmp|tif|tiff|heic|heif|avif|jxl|jp2|ppm|"
                          "pgm|dng|cr2|cr3|nef|arw");
}

bool has_photo_extension(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && is_photo_extension(dot + 1, strlen(dot + 1));
}

bool is_clutter(const char *path)
{
    for (;;) {
        const char *end = strchrnul(path, '/');
        if (strncmp(path, "._", 2) == 0 ||
            span_is_one_of(path, (size_t)(end - path),
                           ".ds_store|_ds_store|__macosx|icon\r|thumbs.db|thumbs.db:encryptable|"
                           "ehthumbs.db|desktop.ini|$recycle.bin|system volume information|@eadir|"
                           "#recycle|lost+found|__pycache__|.ipynb_checkpoints"))
            return true;
        if (!*end)
            return false;
        path = end + 1;
    }
}

bool text_is_utf8(const char *text)
{
    return utf8proc_decompose((const uint8_t *)text, (ssize_t)strlen(text), NULL, 0, 0) >= 0;
}

static int32_t plain_space(int32_t code, void *user)
{
    (void)user;
    const bool is_space =
        (code >= '\t' && code <= '\r') || utf8proc_category(code) == UTF8PROC_CATEGORY_ZS;
    return is_space ? ' ' : code;
}

static void squeeze_spaces(char *text)
{
    char *kept = text;
    for (const char *next = text + strspn(text, " "); *next; next++)
        if (next[0] != ' ' || (next[1] != ' ' && next[1] != 0))
            *kept++ = *next;
    *kept = 0;
}

saccade_status text_normalize(const char *text, text_form form, char **normal)
{
    static const utf8proc_option_t steps[] = {[TEXT_COMPOSED] = UTF8PROC_COMPOSE,
                                              [TEXT_DECOMPOSED] = UTF8PROC_DECOMPOSE,
                                              [TEXT_PLAIN] = UTF8PROC_COMPOSE | UTF8PROC_IGNORE,
                                              [TEXT_FOLDED] = UTF8PROC_COMPOSE | UTF8PROC_IGNORE |
                                                              UTF8PROC_COMPAT | UTF8PROC_CASEFOLD};
    const bool tidies = form >= TEXT_PLAIN;
    uint8_t *mapped;
    const utf8proc_ssize_t length =
        utf8proc_map_custom((const uint8_t *)text, (ssize_t)strlen(text), &mapped,
                            steps[form] | UTF8PROC_STABLE, tidies ? plain_space : NULL, NULL);
    if (length > 0 && tidies)
        squeeze_spaces((char *)mapped);
    *normal = length == UTF8PROC_ERROR_INVALIDUTF8 ? strdup(text) : (char *)mapped;
    return *normal ? SACCADE_OK : FAIL_MEMORY();
}

int64_t dataset_class_number(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    const char *rest = text + digits;
    if (rest[0] == '.')
        rest += 1 + strspn(rest + 1, "0");
    const bool whole = !*rest || is_one_of(text + digits, ",0|,00"); /* 7,000 may be thousands */
    return digits > 0 && whole ? strtoll(text, NULL, 10) : -1;
}

static saccade_status normalize_label(const char *label, text_form form, char **normal)
{
    TRY(text_normalize(label, form, normal));
    char *text = *normal;
    if (dataset_class_number(text) >= 0) {
        text[strcspn(text, ".,")] = 0;
        const size_t zeros = strspn(text, "0"), skipped = zeros - (text[zeros] == 0);
        memmove(text, text + skipped, strlen(text + skipped) + 1);
    }
    return SACCADE_OK;
}

saccade_status label_forms_make(const char *label, label_forms *forms)
{
    *forms = (label_forms){.text = label};
    TRY(normalize_label(label, TEXT_PLAIN, &forms->plain));
    return normalize_label(label, TEXT_FOLDED, &forms->folded);
}

void label_forms_release(label_forms *forms)
{
    free(forms->plain);
    free(forms->folded);
}
