/* A data set with one subfolder for each class. */
#include "core/error.h"
#include "core/file.h"
#include "io/dataset/dataset.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct class_walk {
    saccade_dataset *dataset;
    const char *label;
    void *visited; /* a tree of folder_identity */
} class_walk;

typedef struct folder_identity {
    uint64_t device, inode;
} folder_identity;

/* Only what is surely no photo is left out, so that a photo in an unknown format gives an error
 * instead of vanishing. */
static bool is_note(const char *name)
{
    return !has_photo_extension(name) &&
           (is_one_of(name, "readme|license|licence") ||
            extension_is_one_of(name, "txt|md|csv|tsv|json|jsonl|xml|yaml|yml|html|xmp|aae|log|ini|"
                                      "db|py|ipynb|sh|identifier|safetensors|partial"));
}

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(folder_identity));
}

/* Links could otherwise repeat a class's photos, or multiply them without end. */
static saccade_status visit_once(class_walk *walk, const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return FAIL_IO(path);
    folder_identity *identity = malloc(sizeof *identity);
    if (!identity)
        return FAIL_MEMORY();
    *identity = (folder_identity){facts.st_dev, facts.st_ino};
    folder_identity **kept = tsearch(identity, &walk->visited, compare_identities);
    if (kept && *kept == identity)
        return SACCADE_OK;
    free(identity);
    return !kept ? FAIL_MEMORY()
                 : FAIL(SACCADE_ERROR_IO,
                        "%s: symbolic links lead to this folder a second time; remove one", path);
}

/* Adds every photo under `relative`, at any depth. A broken link or a pipe is added too, so that
 * reading it reports the error. */
static saccade_status add_folder(class_walk *walk, const char *relative)
{
    char *path;
    TRY(path_join(walk->dataset->folder, relative, &path));
    folder_listing listing = {0};
    saccade_status status = visit_once(walk, path);
    if (status == SACCADE_OK)
        status = listing_read(path, &listing);
    free(path);
    for (int i = 0; i < listing.count && status == SACCADE_OK; i++) {
        const struct dirent *entry = listing.entries[i];
        status = path_join(relative, entry->d_name, &path);
        if (status == SACCADE_OK && entry->d_type == DT_DIR)
            status = add_folder(walk, path);
        else if (status == SACCADE_OK && !is_note(entry->d_name))
            status = dataset_add(walk->dataset, path, walk->label, 0);
        free(path);
    }
    listing_release(&listing);
    return status;
}

static saccade_status add_class(saccade_dataset *dataset, const char *name)
{
    class_walk walk = {dataset, name, NULL};
    saccade_status status = visit_once(&walk, dataset->folder);
    if (status == SACCADE_OK)
        status = add_folder(&walk, name);
    tdestroy(walk.visited, free);
    return status;
}

static saccade_status check_beside_classes(const saccade_dataset *dataset,
                                           const struct dirent *entry)
{
    if (entry->d_type != DT_DIR && has_photo_extension(entry->d_name))
        return FAIL(SACCADE_ERROR_FORMAT,
                    "%s: '%s' has no label; move it into a class subfolder, or add a labels.csv",
                    dataset->folder, entry->d_name);
    /* It may be a whole class, on a disk that is not mounted. */
    if (entry->d_type == DT_LNK && !is_note(entry->d_name))
        return FAIL(SACCADE_ERROR_IO, "%s: the link '%s' leads nowhere; mend or remove it",
                    dataset->folder, entry->d_name);
    return SACCADE_OK;
}

saccade_status dataset_read_class_folders(saccade_dataset *dataset, const folder_listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        TRY(check_beside_classes(dataset, listing->entries[i]));
    size_t classes = 0, to_train = 0, to_test = 0;
    for (int i = 0; i < listing->count; i++) {
        const char *name = listing->entries[i]->d_name;
        const size_t before = saccade_dataset_count(dataset);
        if (listing->entries[i]->d_type == DT_DIR)
            TRY(add_class(dataset, name));
        if (saccade_dataset_count(dataset) == before)
            continue;
        classes++;
        to_train += is_one_of(name, "train|training");
        to_test += is_one_of(name, "val|valid|validation|test|testing");
    }
    if (classes == 0)
        return FAIL(SACCADE_ERROR_FORMAT,
                    "%s: found no labels.csv, IDX files or class subfolders with photos",
                    dataset->folder);
    const size_t splits = to_train + to_test;
    if ((splits > 1 && splits == classes) || (to_train && to_test && 2 * splits > classes))
        return FAIL(SACCADE_ERROR_FORMAT,
                    "%s: its subfolders are splits, not classes; name one, or add a labels.csv",
                    dataset->folder);
    return SACCADE_OK;
}
