/* A folder's entries, and comparisons of names that no locale changes. */
#ifndef SACCADE_IO_LISTING_H
#define SACCADE_IO_LISTING_H

#include <saccade/base.h>

#include <dirent.h>
#include <stdbool.h>

typedef struct folder_listing {
    struct dirent **entries;
    int count;
} folder_listing;

/* Lists in byte order, leaving out hidden entries and those that file managers add. Links are
 * followed: d_type is never DT_LNK or DT_UNKNOWN. */
saccade_status listing_read(const char *folder, folder_listing *listing);
void listing_release(folder_listing *listing);

/* Like strcmp, but blind to ASCII case and to '_' versus ' '. */
int compare_loosely(const char *a, size_t a_length, const char *b, size_t b_length);

/* Accents may be one character with their letter or, as macOS writes them, two. FOLDED is composed,
 * in lower case, and has plain spaces. */
typedef enum text_form { TEXT_COMPOSED, TEXT_DECOMPOSED, TEXT_FOLDED } text_form;

/* A copy that the caller frees. Text that is not UTF-8 is copied as it is. */
saccade_status text_normalize(const char *text, text_form form, char **normal);

/* Whether `name` is loosely one of `choices`, given as "a|b|c". */
bool is_one_of(const char *name, const char *choices);
bool extension_is_one_of(const char *name, const char *choices);

/* Any photo format, whether the library decodes it or not. */
bool has_photo_extension(const char *name);

#endif
