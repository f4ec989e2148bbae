/* Comparing file names and labels, in ways that no locale changes. */
#ifndef SACCADE_IO_NAMES_H
#define SACCADE_IO_NAMES_H

#include <saccade/base.h>

#include <stdbool.h>

/* Like strcmp, but blind to ASCII case and to '_' versus ' '. */
int compare_loosely(const char *a, size_t a_length, const char *b, size_t b_length);

/* Whether a name is loosely one of `choices`, given as "a|b|c". */
bool is_one_of(const char *name, const char *choices);
bool extension_is_one_of(const char *name, const char *choices);

/* Any photo format, whether the library decodes it or not. */
bool is_photo_extension(const char *extension, size_t length);
bool has_photo_extension(const char *name);

/* Whether the path names, or leads through, something that a file manager or an editor adds. */
bool is_clutter(const char *path);

bool text_is_utf8(const char *text);

/* Accents may be one character with their letter or, as macOS writes them, two. PLAIN is composed,
 * with nothing invisible and one plain space between words. FOLDED is that in lower case, with
 * ordinary letters for full-width ones and the like. */
typedef enum text_form { TEXT_COMPOSED, TEXT_DECOMPOSED, TEXT_PLAIN, TEXT_FOLDED } text_form;

/* A copy that the caller frees. Text that is not UTF-8 is copied as it is. */
saccade_status text_normalize(const char *text, text_form form, char **normal);

/* -1 unless the label is a whole number. Spreadsheets and pandas may write 7 as 7.0 or 7,0. */
int64_t dataset_class_number(const char *text);

/* Labels with one plain form are the same label. In both forms 007 and 7.0 are 7. */
typedef struct label_forms {
    const char *text; /* borrowed */
    char *plain, *folded;
} label_forms;

/* Release the forms even after a failure. */
saccade_status label_forms_make(const char *label, label_forms *forms);
void label_forms_release(label_forms *forms);

#endif
