#include "smt/budget/calibration.h"

#include "core/buffer.h"
#include "core/error.h"
#include "core/file.h"
#include "io/checkpoint/json_fields.h"
#include "io/checkpoint/json_text.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION_KEY "saccade_calibration"
enum { VERSION = 1, FINGERPRINT_SIZE = 17 };

/* FNV-1a, on each word from its low byte up. */
static void absorb(uint64_t *hash, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (int shift = 0; shift < 32; shift += 8)
            *hash = (*hash ^ (words[i] >> shift & 255)) * 0x100000001b3U;
}

static saccade_status absorb_vector(uint64_t *hash, engine *engine, host_buffer *host,
                                    const float *vector, size_t count)
{
    if (!vector)
        return SACCADE_OK;
    TRY(host_buffer_reserve(host, count, sizeof *vector));
    engine->backend->download(engine->stream, host->data, vector, count * sizeof *vector);
    TRY(engine_finish(engine));
    absorb(hash, host->data, count);
    return SACCADE_OK;
}

/* The sizes, and vectors that every backend and precision keeps as the checkpoint has them. */
static saccade_status hash_model(engine *engine, host_buffer *host, const vit *model,
                                 uint64_t *hash)
{
    const vit_config *config = &model->config;
    const block_shape *shape = &config->block;
    const uint32_t sizes[] = {shape->width,       shape->heads,           shape->mlp_width,
                              config->depth,      config->input_width,    config->input_height,
                              config->patch_size, config->prefix_tokens,  config->class_count,
                              config->pooling,    config->trained_patches};
    *hash = 0xcbf29ce484222325U;
    absorb(hash, sizes, sizeof sizes / sizeof *sizes);
    for (int32_t i = 0; i < config->depth; i++) {
        const block_weights *block = &model->blocks[i];
        TRY(absorb_vector(hash, engine, host, block->attention_norm.scale, shape->width));
        TRY(absorb_vector(hash, engine, host, block->mlp.hidden.bias, shape->mlp_width));
    }
    TRY(absorb_vector(hash, engine, host, model->final_norm.scale, shape->width));
    return absorb_vector(hash, engine, host, model->classifiers[0].bias, config->class_count);
}

static saccade_status fingerprint(saccade_context *context, const vit *model,
                                  char text[FINGERPRINT_SIZE])
{
    engine engine;
    host_buffer host = {0};
    uint64_t hash = 0;
    saccade_status status = engine_open(&engine, context);
    if (status == SACCADE_OK)
        status = hash_model(&engine, &host, model, &hash);
    engine_close(&engine);
    host_buffer_release(&host);
    snprintf(text, FINGERPRINT_SIZE, "%016" PRIx64, hash);
    return status;
}

/* Close the file even after a failure. */
static saccade_status open_file(const char *path, const saccade_options *limits, json_fields *file)
{
    TRY(fields_read(path, limits, file));
    if (!field(file, VERSION_KEY))
        return FAIL(SACCADE_ERROR_FORMAT, "%s: not a calibration file", path);
    return SACCADE_OK;
}

static saccade_status read_fields(const json_fields *file, const char *own, calibration *found)
{
    int32_t version = 0;
    const char *model = "";
    TRY(field_int(file, VERSION_KEY, 1, INT32_MAX, &version));
    if (version > VERSION)
        return FAIL(SACCADE_ERROR_UNSUPPORTED,
                    "%s: calibration format %d is newer than this library's %d", file->path,
                    version, VERSION);
    TRY(field_expect(file, "model"));
    TRY(field_string(file, "model", &model));
    if (strcmp(model, own) != 0)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "%s: made for another model or input size; calibrate this one", file->path);
    TRY(field_expect(file, "budget"));
    TRY(field_number(file, "budget", 1e-4, 1, &found->budget));
    for (int i = 0; i < RULE_CONSTANTS; i++) {
        TRY(field_expect(file, rule_facts[i].name));
        TRY(field_number(file, rule_facts[i].name, 0, rule_facts[i].highest,
                         &found->rule.constants[i]));
    }
    return SACCADE_OK;
}

saccade_status calibration_read(const char *path, const saccade_options *limits,
                                saccade_context *context, const vit *model, calibration *found)
{
    char own[FINGERPRINT_SIZE];
    TRY(fingerprint(context, model, own));
    json_fields file;
    saccade_status status = open_file(path, limits, &file);
    if (status == SACCADE_OK)
        status = read_fields(&file, own, found);
    fields_close(&file);
    return status;
}

typedef struct split_path {
    char copies[2][PATH_MAX];
    const char *folder, *name;
} split_path;

static saccade_status split(const char *path, split_path *parts)
{
    const size_t length = strlen(path);
    if (length == 0 || length >= PATH_MAX || path[length - 1] == '/')
        return FAIL(SACCADE_ERROR_ARGUMENT, "'%s' cannot be the name of a calibration file", path);
    parts->folder = dirname(memcpy(parts->copies[0], path, length + 1));
    parts->name = basename(memcpy(parts->copies[1], path, length + 1));
    return SACCADE_OK;
}

saccade_status calibration_check_target(const char *path)
{
    split_path parts;
    struct stat facts;
    TRY(split(path, &parts));
    if (access(parts.folder, W_OK | X_OK) != 0)
        return FAIL_IO(path);
    if (lstat(path, &facts) != 0)
        return errno == ENOENT ? SACCADE_OK : FAIL_IO(path);
    json_fields file = {0};
    const saccade_status status =
        S_ISREG(facts.st_mode) ? open_file(path, NULL, &file) : SACCADE_ERROR_FORMAT;
    fields_close(&file);
    if (status == SACCADE_ERROR_FORMAT || status == SACCADE_ERROR_LIMIT)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "%s: exists and is not a calibration file, so it will not be replaced", path);
    return status;
}

static char *as_text(const char *model, const calibration *fitted, const fit_record *record)
{
    json_t *object =
        json_pack("{s:i, s:s, s:f, s:I, s:f, s:f}", VERSION_KEY, VERSION, "model", model, "budget",
                  fitted->budget, "photos", (json_int_t)record->photos, "usual_distance",
                  record->usual_distance, "fitted_distance", record->fitted_distance);
    bool whole = object != NULL;
    for (int i = 0; whole && i < RULE_CONSTANTS; i++)
        whole =
            !json_object_set_new(object, rule_facts[i].name, json_real(fitted->rule.constants[i]));
    char *text = whole ? json_to_text(object, JSON_INDENT(2) | JSON_REAL_PRECISION(12)) : NULL;
    json_decref(object);
    return text;
}

static saccade_status put_text(const void *text, new_file *file)
{
    TRY(file_put(file, text, strlen(text)));
    return file_put(file, "\n", 1);
}

saccade_status calibration_write(const char *path, saccade_context *context, const vit *model,
                                 const calibration *fitted, const fit_record *record)
{
    char own[FINGERPRINT_SIZE];
    split_path parts;
    TRY(split(path, &parts));
    TRY(fingerprint(context, model, own));
    TRY(calibration_check_target(path));
    char *text = as_text(own, fitted, record);
    if (!text)
        return FAIL_MEMORY();
    const saccade_status status = file_replace_with(parts.folder, parts.name, put_text, text);
    free(text);
    return status;
}
