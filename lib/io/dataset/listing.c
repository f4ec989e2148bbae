#include "io/dataset/listing.h"

#include "core/error.h"
#include "core/file.h"
#include "io/dataset/names.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int is_users_own(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && !is_clutter(entry->d_name);
}

static int in_byte_order(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static saccade_status resolve_type(const char *folder, struct dirent *entry)
{
    char *path;
    TRY(path_join(folder, entry->d_name, &path));
    struct stat facts;
    saccade_status status = SACCADE_OK;
    if (stat(path, &facts) == 0)
        entry->d_type = IFTODT(facts.st_mode);
    else if (errno == ENOENT)
        entry->d_type = DT_LNK;
    else
        status = FAIL_IO(path);
    free(path);
    return status;
}

saccade_status listing_read(const char *folder, folder_listing *listing)
{
    *listing = (folder_listing){0};
    const int count = scandir(folder, &listing->entries, is_users_own, in_byte_order);
    if (count < 0)
        return FAIL_IO(folder);
    listing->count = count;
    saccade_status status = SACCADE_OK;
    for (int i = 0; i < count && status == SACCADE_OK; i++)
        if (listing->entries[i]->d_type == DT_LNK || listing->entries[i]->d_type == DT_UNKNOWN)
            status = resolve_type(folder, listing->entries[i]);
    if (status != SACCADE_OK)
        listing_release(listing);
    return status;
}

void listing_release(folder_listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
    *listing = (folder_listing){0};
}
