/* A folder's entries. */
#ifndef SACCADE_IO_LISTING_H
#define SACCADE_IO_LISTING_H

#include <saccade/base.h>

#include <dirent.h>

typedef struct folder_listing {
    struct dirent **entries;
    int count;
} folder_listing;

/* Lists in byte order, leaving out hidden entries and clutter. Links are followed: d_type is never
 * DT_UNKNOWN, and DT_LNK means a link that leads nowhere. */
saccade_status listing_read(const char *folder, folder_listing *listing);
void listing_release(folder_listing *listing);

#endif
