/* A data set with one subfolder for each class. */
#include "core/error.h"
#include "core/file.h"
#include "io/dataset/dataset.h"
#include "io/dataset/listing.h"

#include <stdlib.h>

/* Only what is surely no photo is left out, so that a photo in an unknown format gives an error
 * instead of vanishing. */
static bool is_note(const char *name)
{
    return is_one_of(name, "readme|license|licence") ||
           extension_is_one_of(name, "txt|md|csv|tsv|json|jsonl|xml|yaml|yml|html|xmp|aae|log|ini|"
                                     "db|py|ipynb|sh|identifier|safetensors|partial");
}

/* Adds every photo under `relative`, at any depth. */
static saccade_status add_folder(saccade_dataset *dataset, const char *relative, const char *label)
{
    char *path;
    TRY(path_join(dataset->folder, relative, &path));
    folder_listing listing;
    saccade_status status = listing_read(path, &listing);
    free(path);
    for (int i = 0; i < listing.count && status == SACCADE_OK; i++) {
        const struct dirent *entry = listing.entries[i];
        status = path_join(relative, entry->d_name, &path);
        if (status == SACCADE_OK && entry->d_type == DT_DIR)
            status = add_folder(dataset, path, label);
        else if (status == SACCADE_OK && entry->d_type == DT_REG && !is_note(entry->d_name))
            status = dataset_add(dataset, path, label, 0);
        free(path);
    }
    listing_release(&listing);
    return status;
}

saccade_status dataset_read_class_folders(saccade_dataset *dataset, const folder_listing *listing)
{
    int classes = 0, splits = 0;
    const char *loose_photo = NULL;
    for (int i = 0; i < listing->count; i++) {
        const char *name = listing->entries[i]->d_name;
        if (listing->entries[i]->d_type == DT_DIR) {
            classes++;
            splits += is_one_of(name, "train|training|val|valid|validation|test|testing");
        } else if (!loose_photo && has_photo_extension(name)) {
            loose_photo = name;
        }
    }
    if (splits > 1 && splits == classes)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: its subfolders are splits, not classes; name one",
                    dataset->folder);
    if (loose_photo)
        return FAIL(SACCADE_ERROR_FORMAT,
                    "%s: '%s' has no label; move it into a class subfolder, or add a labels.csv",
                    dataset->folder, loose_photo);
    for (int i = 0; i < listing->count; i++)
        if (listing->entries[i]->d_type == DT_DIR)
            TRY(add_folder(dataset, listing->entries[i]->d_name, listing->entries[i]->d_name));
    if (saccade_dataset_count(dataset) == 0)
        return FAIL(SACCADE_ERROR_FORMAT,
                    "%s: found no labels.csv, IDX files or class subfolders with photos",
                    dataset->folder);
    return SACCADE_OK;
}
