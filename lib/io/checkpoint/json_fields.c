#include "io/checkpoint/json_fields.h"

#include "core/error.h"
#include "core/file.h"
#include "core/options.h"
#include "io/checkpoint/json_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

saccade_status fields_parse(const char *path, const char *text, size_t size,
                            const saccade_options *limits, json_fields *file)
{
    *file = (json_fields){.path = strdup(path)};
    if (!file->path)
        return FAIL_MEMORY();
    const saccade_status status = json_from_text(text, size, 0, limits, &file->object);
    if (status != SACCADE_OK)
        return FAIL(status, "%s: %s", path, saccade_error_message());
    if (!json_is_object(file->object))
        return FAIL(SACCADE_ERROR_FORMAT, "%s: not a JSON object", path);
    return SACCADE_OK;
}

saccade_status fields_read(const char *path, const saccade_options *limits, json_fields *file)
{
    *file = (json_fields){0};
    struct stat facts;
    if (stat(path, &facts) != 0)
        return FAIL_IO(path);
    if (!S_ISREG(facts.st_mode)) /* a pipe or a terminal would be waited for */
        return FAIL(SACCADE_ERROR_IO, "%s: not a regular file", path);
    TRY(check_limit(limits, OPTION_MAX_HEADER_BYTES, path, facts.st_size, "bytes"));
    uint8_t *text;
    size_t size;
    TRY(file_read(path, option_int(limits, OPTION_MAX_HEADER_BYTES), &text, &size));
    const saccade_status status = fields_parse(path, (const char *)text, size, limits, file);
    free(text);
    return status;
}

saccade_status fields_open(const char *folder, const char *name, const saccade_options *limits,
                           json_fields *file)
{
    *file = (json_fields){0};
    char *path;
    TRY(path_join(folder, name, &path));
    const saccade_status status = fields_read(path, limits, file);
    free(path);
    return status;
}

void fields_close(json_fields *file)
{
    json_decref(file->object);
    free(file->path);
    *file = (json_fields){0};
}

json_t *field(const json_fields *fields, const char *key)
{
    json_t *value = json_object_get(fields->object, key);
    return json_is_null(value) ? NULL : value;
}

saccade_status field_expect(const json_fields *fields, const char *key)
{
    if (field(fields, key))
        return SACCADE_OK;
    return FAIL(SACCADE_ERROR_FORMAT, "%s: %s is missing", fields->path, key);
}

static saccade_status wrong_type(const json_fields *fields, const char *key, const char *type)
{
    return FAIL(SACCADE_ERROR_FORMAT, "%s: %s must be %s", fields->path, key, type);
}

saccade_status field_object(const json_fields *fields, const char *key, json_fields *value)
{
    *value = (json_fields){.object = field(fields, key), .path = fields->path};
    if (value->object && !json_is_object(value->object))
        return wrong_type(fields, key, "an object");
    return SACCADE_OK;
}

saccade_status field_bool(const json_fields *fields, const char *key, bool *value)
{
    const json_t *found = field(fields, key);
    if (!found)
        return SACCADE_OK;
    if (!json_is_boolean(found))
        return wrong_type(fields, key, "true or false");
    *value = json_is_true(found);
    return SACCADE_OK;
}

saccade_status field_string(const json_fields *fields, const char *key, const char **value)
{
    const json_t *found = field(fields, key);
    if (!found)
        return SACCADE_OK;
    if (!json_is_string(found))
        return wrong_type(fields, key, "a string");
    *value = json_string_value(found);
    return SACCADE_OK;
}

static saccade_status read_number(const json_fields *fields, const char *key, const json_t *found,
                                  bool whole, double lowest, double highest, double *value)
{
    const double number = json_number_value(found);
    if (!json_is_number(found) || (whole && number != floor(number)))
        return wrong_type(fields, key, whole ? "a whole number" : "a number");
    if (number < lowest || number > highest)
        return FAIL(number < lowest ? SACCADE_ERROR_FORMAT : SACCADE_ERROR_LIMIT,
                    "%s: %s must be from %.10g to %.10g, not %.16g", fields->path, key, lowest,
                    highest, number);
    *value = number;
    return SACCADE_OK;
}

saccade_status field_int(const json_fields *fields, const char *key, int32_t lowest,
                         int32_t highest, int32_t *value)
{
    const json_t *found = field(fields, key);
    double number = *value;
    if (found)
        TRY(read_number(fields, key, found, true, lowest, highest, &number));
    *value = (int32_t)number;
    return SACCADE_OK;
}

saccade_status field_number(const json_fields *fields, const char *key, double lowest,
                            double highest, double *value)
{
    const json_t *found = field(fields, key);
    return found ? read_number(fields, key, found, false, lowest, highest, value) : SACCADE_OK;
}

static saccade_status read_element(const json_fields *fields, const char *key, int index, int count,
                                   const json_t **element)
{
    *element = field(fields, key);
    if (!json_is_array(*element))
        return SACCADE_OK;
    if (json_array_size(*element) != (size_t)count)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: %s must have %d values, not %zu", fields->path, key,
                    count, json_array_size(*element));
    *element = json_array_get(*element, index);
    return SACCADE_OK;
}

saccade_status field_sizes(const json_fields *fields, const char *key, int count, int32_t highest,
                           int32_t *values)
{
    for (int i = 0; i < count && field(fields, key); i++) {
        const json_t *element;
        double number;
        TRY(read_element(fields, key, i, count, &element));
        TRY(read_number(fields, key, element, true, 1, highest, &number));
        values[i] = (int32_t)number;
    }
    return SACCADE_OK;
}

saccade_status field_numbers(const json_fields *fields, const char *key, int count, double lowest,
                             double highest, double *values)
{
    for (int i = 0; i < count && field(fields, key); i++) {
        const json_t *element;
        TRY(read_element(fields, key, i, count, &element));
        TRY(read_number(fields, key, element, false, lowest, highest, &values[i]));
    }
    return SACCADE_OK;
}

saccade_status field_refuse(const json_fields *fields, const char *key, const char *supported)
{
    const json_t *value = json_object_get(fields->object, key);
    char *text = json_to_text(value, JSON_ENCODE_ANY);
    if (value && !text)
        return FAIL_MEMORY();
    error_set("%s: %s = %.200s is not supported (%s)", fields->path, key,
              text ? text : "its default", supported);
    free(text);
    return SACCADE_ERROR_UNSUPPORTED;
}

saccade_status field_require(const json_fields *fields, const char *key, const char *json)
{
    const json_t *found = field(fields, key);
    if (!found)
        return SACCADE_OK;
    json_t *required;
    TRY(json_from_text(json, strlen(json), 0, NULL, &required));
    const bool equal = json_is_number(found) && json_is_number(required) /* 3.0 is 3 */
                           ? json_number_value(found) == json_number_value(required)
                           : json_equal(found, required);
    json_decref(required);
    char supported[64];
    snprintf(supported, sizeof supported, "only %s is", json);
    return equal ? SACCADE_OK : field_refuse(fields, key, supported);
}

bool is_listed(const char *word, const char *const *list)
{
    for (; *list; list++)
        if (strcmp(word, *list) == 0)
            return true;
    return false;
}
