#include "core/options.h"

#include "core/error.h"
#include "core/floats.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct saccade_options {
    struct {
        bool is_set;
        double number; /* integer ranges stay below 2^53, so this is exact */
        char *text;
    } values[OPTION_COUNT];
    saccade_progress progress;
    void *progress_user, *stream;
    team_settings team;
};

saccade_status saccade_options_create(saccade_options **options)
{
    REQUIRE(options);
    *options = calloc(1, sizeof **options);
    return *options ? SACCADE_OK : FAIL_MEMORY();
}

void saccade_options_destroy(saccade_options *options)
{
    for (int id = 0; options && id < OPTION_COUNT; id++)
        free(options->values[id].text);
    free(options);
}

static int edit_distance(const char *typed, const char *name)
{
    enum { LONGEST = 63 };
    const int length = (int)strnlen(name, LONGEST);
    int row[LONGEST + 1];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < LONGEST && typed[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int replace = diagonal + (typed[i] != name[j - 1]);
            const int insert = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replace < insert ? replace : insert;
        }
    }
    return row[length];
}

static saccade_status find(const char *name, option_id *id)
{
    if (!name)
        return FAIL(SACCADE_ERROR_ARGUMENT, "the option's name is NULL");
    for (*id = 0; *id < OPTION_COUNT; ++*id)
        if (strcmp(name, saccade_option_at(*id)->name) == 0)
            return SACCADE_OK;
    const char *nearest = saccade_option_at(0)->name;
    for (int other = 1; other < OPTION_COUNT; other++)
        if (edit_distance(name, saccade_option_at(other)->name) < edit_distance(name, nearest))
            nearest = saccade_option_at(other)->name;
    return FAIL(SACCADE_ERROR_ARGUMENT, "unknown option '%s'; did you mean '%s'?", name, nearest);
}

static const char *type_name(int32_t type)
{
    if (type == SACCADE_OPTION_STRING)
        return "a string";
    return type == SACCADE_OPTION_INT ? "a whole number" : "a number";
}

static saccade_status check_type(option_id id, int32_t type)
{
    const saccade_option_info *info = saccade_option_at(id);
    if (info->type == type)
        return SACCADE_OK;
    return FAIL(SACCADE_ERROR_ARGUMENT, "%s must be %s", info->name, type_name(info->type));
}

static saccade_status store_number(saccade_options *options, option_id id, double value)
{
    const saccade_option_info *info = saccade_option_at(id);
    if (!(value >= info->minimum && value <= info->maximum))
        return FAIL(SACCADE_ERROR_ARGUMENT, "%s must be from %.16g to %.16g, not %.16g", info->name,
                    info->minimum, info->maximum, value);
    if (id == OPTION_ORDER && fmod(value, 2) != 0)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "order must be even, not %g: an odd filter responds to straight edges", value);
    if (id == OPTION_CHANNELS && value == 2)
        return FAIL(SACCADE_ERROR_ARGUMENT, "channels must be 1 or 3, not 2");
    options->values[id].number = value;
    options->values[id].is_set = true;
    return SACCADE_OK;
}

static int choice_index(const char *choices, const char *value)
{
    for (int index = 0;; index++) {
        const size_t length = strcspn(choices, "|");
        if (strlen(value) == length && strncmp(choices, value, length) == 0)
            return index;
        if (!choices[length])
            return -1;
        choices += length + 1;
    }
}

saccade_status saccade_options_set_int(saccade_options *options, const char *name, int64_t value)
{
    REQUIRE(options);
    option_id id;
    TRY(find(name, &id));
    if (saccade_option_at(id)->type != SACCADE_OPTION_FLOAT)
        TRY(check_type(id, SACCADE_OPTION_INT));
    return store_number(options, id, (double)value);
}

saccade_status saccade_options_set_float(saccade_options *options, const char *name, double value)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(options);
    option_id id;
    TRY(find(name, &id));
    TRY(check_type(id, SACCADE_OPTION_FLOAT));
    return store_number(options, id, value);
}

saccade_status saccade_options_set_string(saccade_options *options, const char *name,
                                          const char *value)
{
    REQUIRE(options);
    REQUIRE(value);
    option_id id;
    TRY(find(name, &id));
    TRY(check_type(id, SACCADE_OPTION_STRING));
    const char *choices = saccade_option_at(id)->choices;
    if (choices && choice_index(choices, value) < 0)
        return FAIL(SACCADE_ERROR_ARGUMENT, "%s must be %s, not '%s'", name, choices, value);
    char *copy = strdup(value);
    if (!copy)
        return FAIL_MEMORY();
    free(options->values[id].text);
    options->values[id].text = copy;
    options->values[id].is_set = true;
    return SACCADE_OK;
}

saccade_status saccade_options_parse(saccade_options *options, const char *name, const char *text)
{
    USE_DEFAULT_FLOATS;
    REQUIRE(options);
    REQUIRE(text);
    option_id id;
    TRY(find(name, &id));
    const int32_t type = saccade_option_at(id)->type;
    if (type == SACCADE_OPTION_STRING)
        return saccade_options_set_string(options, name, text);

    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return FAIL_MEMORY();
    char *end;
    const double value = strtod_l(text, &end, plain);
    freelocale(plain);
    if (end == text || *end || (type == SACCADE_OPTION_INT && value != floor(value)))
        return FAIL(SACCADE_ERROR_ARGUMENT, "%s must be %s, not '%s'", name, type_name(type), text);
    return store_number(options, id, value);
}

saccade_status saccade_options_get_int(const saccade_options *options, const char *name,
                                       int64_t *value)
{
    REQUIRE(value);
    option_id id;
    TRY(find(name, &id));
    TRY(check_type(id, SACCADE_OPTION_INT));
    *value = option_int(options, id);
    return SACCADE_OK;
}

saccade_status saccade_options_get_float(const saccade_options *options, const char *name,
                                         double *value)
{
    REQUIRE(value);
    option_id id;
    TRY(find(name, &id));
    TRY(check_type(id, SACCADE_OPTION_FLOAT));
    *value = option_float(options, id);
    return SACCADE_OK;
}

saccade_status saccade_options_get_string(const saccade_options *options, const char *name,
                                          const char **value)
{
    REQUIRE(value);
    option_id id;
    TRY(find(name, &id));
    TRY(check_type(id, SACCADE_OPTION_STRING));
    *value = option_string(options, id);
    return SACCADE_OK;
}

saccade_status saccade_options_set_progress(saccade_options *options, saccade_progress callback,
                                            void *user)
{
    REQUIRE(options);
    options->progress = callback;
    options->progress_user = user;
    return SACCADE_OK;
}

saccade_status saccade_options_set_stream(saccade_options *options, void *stream)
{
    REQUIRE(options);
    options->stream = stream;
    return SACCADE_OK;
}

void *option_stream(const saccade_options *options)
{
    return options ? options->stream : NULL;
}

saccade_status saccade_options_set_all_reduce(saccade_options *options, saccade_all_reduce callback,
                                              void *user, int32_t rank, int32_t ranks)
{
    enum { MOST_RANKS = 65536 };
    REQUIRE(options);
    if (rank < 0 || rank >= ranks || ranks > MOST_RANKS)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "there is no rank %d of %d: ranks count from 0, and there are at most %d", rank,
                    ranks, MOST_RANKS);
    if (!callback && ranks > 1)
        return FAIL(SACCADE_ERROR_ARGUMENT, "%d ranks need an all-reduce callback", ranks);
    options->team = (team_settings){callback, user, rank, ranks};
    return SACCADE_OK;
}

team_settings option_team(const saccade_options *options)
{
    return options && options->team.all_reduce ? options->team : (team_settings){.ranks = 1};
}

bool option_is_set(const saccade_options *options, option_id id)
{
    return options && options->values[id].is_set;
}

double option_float(const saccade_options *options, option_id id)
{
    return option_is_set(options, id) ? options->values[id].number
                                      : saccade_option_at(id)->default_number;
}

int64_t option_int(const saccade_options *options, option_id id)
{
    return (int64_t)option_float(options, id);
}

const char *option_string(const saccade_options *options, option_id id)
{
    return option_is_set(options, id) ? options->values[id].text
                                      : saccade_option_at(id)->default_text;
}

int option_choice(const saccade_options *options, option_id id)
{
    return choice_index(saccade_option_at(id)->choices, option_string(options, id));
}

saccade_status option_copy(saccade_options *to, const saccade_options *from, option_id id)
{
    const saccade_option_info *info = saccade_option_at(id);
    if (!option_is_set(from, id))
        return SACCADE_OK;
    return info->type == SACCADE_OPTION_STRING
               ? saccade_options_set_string(to, info->name, option_string(from, id))
               : store_number(to, id, option_float(from, id));
}

saccade_status options_copy(saccade_options *to, const saccade_options *from, uint32_t scopes)
{
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (saccade_option_at(id)->scopes & scopes)
            TRY(option_copy(to, from, id));
    return SACCADE_OK;
}

saccade_status check_limit(const saccade_options *options, option_id id, const char *path,
                           int64_t amount, const char *things)
{
    if (amount <= option_int(options, id))
        return SACCADE_OK;
    return FAIL(SACCADE_ERROR_LIMIT, "%s%s%lld %s are more than %s (%lld)", path ? path : "",
                path ? ": " : "", (long long)amount, things, saccade_option_at(id)->name,
                (long long)option_int(options, id));
}

saccade_status report_progress(const saccade_options *options, int64_t done, int64_t total)
{
    USE_DEFAULT_FLOATS;
    if (options && options->progress && options->progress(options->progress_user, done, total))
        return FAIL(SACCADE_ERROR_CANCELLED, "cancelled");
    return SACCADE_OK;
}
