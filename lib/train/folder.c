/* Claiming a run's folder, and making sure that all it will replace there is its own. */
#include "core/error.h"
#include "core/file.h"
#include "train/trainer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* What a run writes beside its state, and the weights that those files would hide or mislabel. */
static const char *const model_files[] = {"config.json",
                                          "preprocessor_config.json",
                                          "metrics.jsonl",
                                          "model.safetensors",
                                          "model.safetensors.index.json",
                                          "model-*-of-*.safetensors",
                                          "pytorch_model*.bin*",
                                          "tf_model.h5",
                                          "flax_model.msgpack",
                                          NULL};
static const char *const leftovers[] = {
    STATE_FILE "*" FILE_PARTIAL,   "model.safetensors*" FILE_PARTIAL,
    "config.json*" FILE_PARTIAL,   "preprocessor_config.json*" FILE_PARTIAL,
    "metrics.jsonl*" FILE_PARTIAL, NULL};

/* The next name that fits one of the patterns, or NULL. */
static const char *next_match(DIR *listing, const char *const *patterns)
{
    for (const struct dirent *entry; (entry = readdir(listing));)
        for (const char *const *pattern = patterns; *pattern; pattern++)
            if (fnmatch(*pattern, entry->d_name, 0) == 0)
                return entry->d_name;
    return NULL;
}

static saccade_status open_listing(const char *folder, DIR **listing)
{
    *listing = opendir(folder);
    return *listing ? SACCADE_OK : FAIL_IO(folder);
}

static saccade_status refuse_model(const char *folder)
{
    DIR *listing;
    TRY(open_listing(folder, &listing));
    const char *name = next_match(listing, model_files);
    const saccade_status status =
        name ? FAIL(SACCADE_ERROR_IO,
                    "%s: already holds %s, with no run to resume; choose another folder", folder,
                    name)
             : SACCADE_OK;
    closedir(listing);
    return status;
}

saccade_status remove_leftovers(const saccade_trainer *trainer)
{
    DIR *listing;
    TRY(open_listing(trainer->folder, &listing));
    for (const char *name; (name = next_match(listing, leftovers));)
        unlinkat(trainer->lock, name, 0);
    closedir(listing);
    return SACCADE_OK;
}

static saccade_status make_folder(const char *path)
{
    if (access(path, F_OK) == 0)
        return SACCADE_OK;
    if (mkdir(path, 0777) != 0)
        return errno == EEXIST ? SACCADE_OK : FAIL_IO(path);
    char *parent;
    saccade_status status = path_join(path, "..", &parent);
    if (status == SACCADE_OK)
        status = folder_sync(parent);
    free(parent);
    if (status != SACCADE_OK)
        rmdir(path);
    return status;
}

static saccade_status make_folders(char *path)
{
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const char kept = *end;
        *end = 0;
        const saccade_status status = make_folder(path);
        *end = kept;
        TRY(status);
    }
    return SACCADE_OK;
}

static bool holds(const saccade_trainer *trainer, const char *name)
{
    struct stat facts;
    return fstatat(trainer->lock, name, &facts, AT_SYMLINK_NOFOLLOW) == 0;
}

saccade_status claim_folder(saccade_trainer *trainer, bool resume)
{
    trainer->made_folder = access(trainer->folder, F_OK) != 0;
    TRY(make_folders(trainer->folder));
    char *folder = realpath(trainer->folder, NULL); /* the working directory may change */
    if (!folder)
        return FAIL_IO(trainer->folder);
    free(trainer->folder);
    trainer->folder = folder;
    trainer->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (trainer->lock < 0 || access(folder, W_OK | X_OK) != 0)
        return FAIL_IO(folder);
    /* Some network file systems cannot lock a folder. There check_folder finds a second run. */
    if (flock(trainer->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAIL(SACCADE_ERROR_IO, "%s: another run is training into this folder", folder);
    trainer->locker = getpid();
    if (fnmatch("*/models--*/snapshots/*", folder, 0) == 0)
        return FAIL(SACCADE_ERROR_IO,
                    "%s: belongs to Hugging Face's cache; choose another folder, or resume a copy",
                    folder);
    if (!holds(trainer, STATE_FILE))
        return refuse_model(folder);
    return resume ? SACCADE_OK
                  : FAIL(SACCADE_ERROR_IO,
                         "%s: already holds a training run; add the resume option to go on, or "
                         "choose another folder",
                         folder);
}

/* Whatever has taken the claimed folder's name since is not this run's to write to. */
static bool still_has_folder(const saccade_trainer *trainer)
{
    struct stat claimed, named;
    return fstat(trainer->lock, &claimed) == 0 && stat(trainer->folder, &named) == 0 &&
           claimed.st_dev == named.st_dev && claimed.st_ino == named.st_ino;
}

saccade_status check_model_is_from(const saved_run *saved, const char *folder)
{
    const json_t *config = field(&saved->note, "config"), *smt = json_object_get(config, "model");
    json_fields found;
    saccade_status status = fields_open(folder, "config.json", saved->limits, &found);
    if (status == SACCADE_OK && !json_equal(found.object, smt ? smt : config))
        status = FAIL(SACCADE_ERROR_IO,
                      "%s: is not what this run saved; move the model away, and then resume",
                      found.path);
    else if (status != SACCADE_ERROR_MEMORY && status != SACCADE_ERROR_LIMIT)
        status = SACCADE_OK; /* a missing or damaged one is mended */
    fields_close(&found);
    return status;
}

static saccade_status check_state(const saccade_trainer *trainer, const saved_run *saved)
{
    if (!saved->store.path)
        return trainer->saved_digest ? SACCADE_OK : refuse_model(trainer->folder);
    if (saved->digest != trainer->saved_digest && saved->digest != trainer->attempted_digest)
        return FAIL(SACCADE_ERROR_IO, "%s: another run has saved into this folder",
                    trainer->folder);
    return check_model_is_from(saved, trainer->folder);
}

/* A run must go on saving however long its history has grown. */
static saccade_status lift_limits(saccade_options **limits)
{
    TRY(saccade_options_create(limits));
    const saccade_option_info *info;
    for (size_t i = 0; (info = saccade_option_at(i)); i++)
        if (info->scopes & SACCADE_SCOPE_CHECKPOINT)
            TRY(saccade_options_set_int(*limits, info->name, (int64_t)info->maximum));
    return SACCADE_OK;
}

saccade_status check_folder(saccade_trainer *trainer)
{
    if (!still_has_folder(trainer))
        return FAIL(SACCADE_ERROR_IO, "%s: the folder was moved or removed during the run",
                    trainer->folder);
    saved_run saved = {0};
    saccade_options *limits;
    saccade_status status = lift_limits(&limits);
    if (status == SACCADE_OK)
        status = saved_run_open(&saved, trainer->folder, limits);
    if (status == SACCADE_OK)
        status = check_state(trainer, &saved);
    else if (status == SACCADE_ERROR_FORMAT && trainer->saved_digest)
        status = SACCADE_OK; /* the live run is all that can mend it */
    if (status == SACCADE_OK && saved.digest)
        trainer->saved_digest = saved.digest;
    saved_run_close(&saved);
    saccade_options_destroy(limits);
    return status;
}

void release_folder(const saccade_trainer *trainer)
{
    if (trainer->locker == getpid()) {
        if (trainer->made_folder && still_has_folder(trainer))
            rmdir(trainer->folder);    /* which fails unless the run saved nothing */
        flock(trainer->lock, LOCK_UN); /* closing is not enough while a forked child lives */
    }
    if (trainer->lock >= 0)
        close(trainer->lock);
}
