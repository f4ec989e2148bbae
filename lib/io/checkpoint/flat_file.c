#include "io/checkpoint/flat_file.h"

#include "core/error.h"
#include "core/file.h"
#include "core/finite.h"
#include "io/checkpoint/json_text.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* The sections' tensors, each as an array of its own. */
typedef struct section_table {
    parameter_table table;
    float **arrays;
} section_table;

static saccade_status list_sections(section_table *list, const flat_parameters *flat,
                                    const flat_section *sections, size_t count)
{
    *list = (section_table){.arrays = calloc(count * flat->table.count, sizeof(float *))};
    if (!list->arrays)
        return FAIL_MEMORY();
    float **array = list->arrays;
    for (const flat_section *section = sections; section < sections + count; section++) {
        const size_t first = section->array == flat->values ? 0 : flat->frozen;
        for (size_t i = first; i < flat->table.count; i++, array++) {
            const parameter *entry = &flat->table.parameters[i];
            *array = section->array + flat->offsets[i];
            parameters_add(
                &list->table, section->prefix, entry->name,
                (parameter){.shape = entry->shape, .place = PLACE_ARRAY, .array = array});
        }
    }
    return parameters_finish(&list->table);
}

static void release_list(section_table *list)
{
    parameters_release(&list->table);
    free(list->arrays);
}

saccade_status flat_read(const flat_parameters *flat, engine *engine, const tensor_store *store,
                         const flat_section *sections, size_t count)
{
    section_table list;
    saccade_status status = list_sections(&list, flat, sections, count);
    if (status == SACCADE_OK)
        status = tensor_store_check(store, &list.table);
    if (status == SACCADE_OK)
        status = tensor_store_load(store, &list.table, engine, NULL);
    release_list(&list);
    return status;
}

static json_t *describe_tensor(const parameter *entry, json_int_t begin, json_int_t end)
{
    json_t *shape = json_array();
    for (int axis = 0; shape && axis < entry->shape.rank; axis++) {
        if (json_array_append_new(shape, json_integer(entry->shape.sizes[axis])) != 0) {
            json_decref(shape);
            shape = NULL;
        }
    }
    return json_pack("{s:s, s:o, s:[II]}", "dtype", "F32", "shape", shape, "data_offsets", begin,
                     end);
}

/* NULL when memory runs out. */
static char *header_text(const parameter_table *table, const char *note)
{
    /* Not "s*", which also leaves a string out when there is no memory for it. */
    json_t *header = json_pack(note ? "{s:{s:s, s:s}}" : "{s:{s:s}}", "__metadata__", "format",
                               "pt", "saccade", note);
    bool whole = header != NULL;
    json_int_t begin = 0;
    for (const parameter *entry = table->parameters;
         whole && entry < table->parameters + table->count; entry++) {
        const json_int_t end = begin + parameter_rows(entry) * (json_int_t)sizeof(float);
        whole = json_object_set_new(header, entry->name, describe_tensor(entry, begin, end)) == 0;
        begin = end;
    }
    char *text = whole ? json_to_text(header, JSON_COMPACT) : NULL;
    json_decref(header);
    return text;
}

enum { STAGED_VALUES = 1 << 20 };

/* Values pass through a small buffer, so that the host never holds a whole copy. */
typedef struct writing {
    const parameter_table *table;
    engine *engine;
    const char *header;
    float *staging;
} writing;

static saccade_status write_staged(const writing *job, int64_t count, new_file *file)
{
    TRY(engine_finish(job->engine));
    if (!all_finite(job->staging, count))
        return FAIL(SACCADE_ERROR_NUMERIC, "the weights hold NaN or infinity");
    return file_put(file, job->staging, count * sizeof(float));
}

static saccade_status write_table(const void *user, new_file *file)
{
    const writing *job = user;
    const size_t text_size = strlen(job->header);
    const uint64_t length = (text_size + 7) / 8 * 8; /* so that the data is aligned */
    TRY(file_put(file, &length, sizeof length));
    TRY(file_put(file, job->header, text_size));
    TRY(file_put(file, "       ", length - text_size));
    int64_t staged = 0;
    for (size_t i = 0; i < job->table->count; i++) {
        const parameter *entry = &job->table->parameters[i];
        for (int64_t done = 0, total = parameter_rows(entry); done < total;) {
            const int64_t room = STAGED_VALUES - staged;
            const int64_t count = total - done < room ? total - done : room;
            job->engine->backend->download(job->engine->stream, job->staging + staged,
                                           *entry->array + done, count * sizeof(float));
            done += count;
            staged = (staged + count) % STAGED_VALUES;
            if (staged == 0)
                TRY(write_staged(job, STAGED_VALUES, file));
        }
    }
    return write_staged(job, staged, file);
}

saccade_status flat_write(const flat_parameters *flat, engine *engine, const char *folder,
                          const char *name, const flat_section *sections, size_t count,
                          const char *note)
{
    section_table list;
    saccade_status status = list_sections(&list, flat, sections, count);
    if (status == SACCADE_OK) {
        char *header = header_text(&list.table, note);
        float *values = malloc(STAGED_VALUES * sizeof(float));
        status = header && values
                     ? file_replace_with(folder, name, write_table,
                                         &(writing){&list.table, engine, header, values})
                     : FAIL_MEMORY();
        free(values);
        free(header);
    }
    release_list(&list);
    return status;
}
