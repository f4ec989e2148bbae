#include "io/checkpoint/settings.h"

#include "core/error.h"
#include "core/options.h"
#include "io/checkpoint/json_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

saccade_status check_format_version(const json_fields *settings)
{
    int32_t version = 0;
    TRY(field_int(settings, "format_version", 1, INT32_MAX, &version));
    if (settings->object && version == 0)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: saccade has no format_version", settings->path);
    if (version > FORMAT_VERSION)
        return field_refuse(settings, "format_version", "it needs a newer libsaccade");
    return SACCADE_OK;
}

saccade_status blame_file(const json_fields *fields, saccade_status status)
{
    if (status == SACCADE_OK)
        return SACCADE_OK;
    return FAIL(status == SACCADE_ERROR_ARGUMENT ? SACCADE_ERROR_FORMAT : status, "%s: %s",
                fields->path, saccade_error_message());
}

static saccade_status set_from_json(saccade_options *options, const char *name, const json_t *value)
{
    if (json_is_string(value))
        return saccade_options_set_string(options, name, json_string_value(value));
    if (json_is_integer(value))
        return saccade_options_set_int(options, name, json_integer_value(value));
    if (json_is_real(value))
        return saccade_options_set_float(options, name, json_real_value(value));
    return FAIL(SACCADE_ERROR_FORMAT, "%s must be a number or a string", name);
}

saccade_status options_from_json(const json_fields *fields, uint32_t scopes,
                                 saccade_options *options)
{
    const char *key;
    json_t *value;
    json_object_foreach(fields->object, key, value)
    {
        const saccade_option_info *info;
        for (size_t i = 0; (info = saccade_option_at(i)); i++)
            if ((info->scopes & scopes) && strcmp(info->name, key) == 0)
                break;
        if (!info)
            return field_refuse(fields, key, "there is no such setting here");
        TRY(blame_file(fields, set_from_json(options, key, value)));
    }
    return SACCADE_OK;
}

saccade_status all_options_from_json(const json_fields *fields, uint32_t scopes,
                                     saccade_options *options)
{
    TRY(options_from_json(fields, scopes, options));
    const saccade_option_info *info;
    for (size_t i = 0; (info = saccade_option_at(i)); i++)
        if (info->scopes & scopes)
            TRY(field_expect(fields, info->name));
    return SACCADE_OK;
}

static json_t *option_to_json(const saccade_options *options, option_id id)
{
    const int32_t type = saccade_option_at(id)->type;
    if (type == SACCADE_OPTION_STRING)
        return json_string(option_string(options, id));
    return type == SACCADE_OPTION_INT ? json_integer(option_int(options, id))
                                      : json_real(option_float(options, id));
}

json_t *options_to_json(const saccade_options *options, uint32_t scopes)
{
    json_t *object = json_object();
    for (option_id id = 0; object && id < OPTION_COUNT; id++) {
        const saccade_option_info *info = saccade_option_at(id);
        if (!(info->scopes & scopes))
            continue;
        if (json_object_set_new(object, info->name, option_to_json(options, id)) != 0) {
            json_decref(object);
            object = NULL;
        }
    }
    return object;
}

saccade_status labels_read(const json_t *json, const char *path, const char *key, int32_t count,
                           char ***labels)
{
    if (count == 0)
        return SACCADE_OK;
    char **names = *labels = calloc(count, sizeof *names);
    if (!names)
        return FAIL_MEMORY();
    const bool is_list = json_is_array(json);
    size_t used = 0;
    for (int32_t i = 0; i < count; i++) {
        char number[16];
        snprintf(number, sizeof number, "%" PRId32, i);
        const json_t *label = is_list ? json_array_get(json, i) : json_object_get(json, number);
        /* transformers saves a data set's numeric labels as numbers. */
        if (json_is_number(label) || json_is_boolean(label))
            names[i] = json_to_text(label, JSON_ENCODE_ANY);
        else
            names[i] = strdup(json_is_string(label) ? json_string_value(label) : number);
        if (!names[i])
            return FAIL_MEMORY();
        used += label && !json_is_array(label) && !json_is_object(label);
    }
    /* An object may leave classes out, but a list of another length belongs to another model. */
    const size_t listed = is_list ? json_array_size(json) : json_object_size(json);
    if (json && (!(is_list || json_is_object(json)) || used != listed ||
                 (is_list && listed != (size_t)count)))
        return FAIL(SACCADE_ERROR_FORMAT, "%s: %s must name classes 0 to %d, as in the classifier",
                    path, key, count - 1);
    return SACCADE_OK;
}

void labels_release(char **labels, int32_t count)
{
    for (int32_t i = 0; labels && i < count; i++)
        free(labels[i]);
    free(labels);
}
