#include "io/checkpoint/safetensors.h"

#include "core/error.h"
#include "core/file.h"
#include "core/options.h"
#include "io/checkpoint/json_text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are read as they are stored");

enum { LENGTH_SIZE = 8, LONGEST_HEADER = 100000000 };

static const struct {
    const char *name;
    int64_t size;
} types[] = {[TENSOR_F32] = {"F32", 4}, [TENSOR_F16] = {"F16", 2}, [TENSOR_BF16] = {"BF16", 2}};

static saccade_status read_at(const safetensors *file, int64_t offset, size_t size, void *bytes)
{
    if (offset + (int64_t)size > file->size)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: the file is cut short", file->path);
    if (file->bytes) {
        memcpy(bytes, file->bytes + offset, size);
        return SACCADE_OK;
    }
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(file->descriptor, (char *)bytes + done, size - done, offset + (int64_t)done);
        if (got == 0)
            return FAIL(SACCADE_ERROR_FORMAT, "%s: the file is cut short", file->path);
        if (got < 0 && errno != EINTR)
            return FAIL_IO(file->path);
        done += got > 0 ? (size_t)got : 0;
    }
    return SACCADE_OK;
}

static saccade_status damaged(const stored_tensor *tensor, const char *cause)
{
    return FAIL(SACCADE_ERROR_FORMAT, "%s: tensor '%s' %s", tensor->file->path, tensor->name,
                cause);
}

static saccade_status parse_type(stored_tensor *tensor, const char *name)
{
    for (tensor->type = TENSOR_F32; tensor->type <= TENSOR_BF16; tensor->type++)
        if (strcmp(name, types[tensor->type].name) == 0)
            return SACCADE_OK;
    return FAIL(SACCADE_ERROR_UNSUPPORTED,
                "%s: tensor '%s' has dtype %s, which is not supported (F32, F16 and BF16 are)",
                tensor->file->path, tensor->name, name);
}

static saccade_status parse_shape(stored_tensor *tensor, const json_t *shape, int64_t *bytes)
{
    if (!json_is_array(shape))
        return damaged(tensor, "has a malformed shape");
    if (json_array_size(shape) > MAX_RANK)
        return FAIL(SACCADE_ERROR_UNSUPPORTED, "%s: tensor '%s' has more than %d dimensions",
                    tensor->file->path, tensor->name, MAX_RANK);
    tensor->shape.rank = (int32_t)json_array_size(shape);
    *bytes = types[tensor->type].size;
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        const json_t *size = json_array_get(shape, axis);
        if (!json_is_integer(size) || json_integer_value(size) < 0)
            return damaged(tensor, "has a malformed shape");
        tensor->shape.sizes[axis] = json_integer_value(size);
        if (__builtin_mul_overflow(*bytes, tensor->shape.sizes[axis], bytes))
            return damaged(tensor, "has a shape that overflows");
    }
    return SACCADE_OK;
}

static saccade_status parse_tensor(stored_tensor *tensor, const json_t *entry)
{
    const int64_t data_start = LENGTH_SIZE + tensor->file->header_size;
    const char *type = json_string_value(json_object_get(entry, "dtype"));
    const json_t *shape = json_object_get(entry, "shape"),
                 *offsets = json_object_get(entry, "data_offsets");
    if (!type || !shape || json_array_size(offsets) != 2 ||
        !json_is_integer(json_array_get(offsets, 0)) ||
        !json_is_integer(json_array_get(offsets, 1)))
        return damaged(tensor, "needs a dtype, a shape and two data_offsets");
    const int64_t begin = json_integer_value(json_array_get(offsets, 0)),
                  end = json_integer_value(json_array_get(offsets, 1));
    int64_t bytes;
    TRY(parse_type(tensor, type));
    TRY(parse_shape(tensor, shape, &bytes));
    if (begin < 0 || end < begin || end - begin != bytes)
        return damaged(tensor, "has data_offsets that do not fit its shape");
    if (end > tensor->file->size - data_start)
        return damaged(tensor, "lies past the end: the file is cut short");
    tensor->begin = data_start + begin;
    tensor->end = data_start + end;
    return SACCADE_OK;
}

static int compare_positions(const void *left, const void *right)
{
    const stored_tensor *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static saccade_status check_coverage(safetensors *file)
{
    qsort(file->tensors, file->count, sizeof *file->tensors, compare_positions);
    int64_t covered = LENGTH_SIZE + file->header_size;
    for (size_t i = 0; i < file->count; i++) {
        const stored_tensor *tensor = &file->tensors[i];
        if (tensor->begin != covered)
            return damaged(tensor, tensor->begin < covered ? "overlaps another" : "follows a gap");
        covered = tensor->end;
    }
    if (covered != file->size)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: %" PRId64 " stray bytes follow the last tensor",
                    file->path, file->size - covered);
    return SACCADE_OK;
}

static saccade_status parse_header(safetensors *file, json_t *header)
{
    if (!json_is_object(header))
        return FAIL(SACCADE_ERROR_FORMAT, "%s: the header is not a JSON object", file->path);
    file->tensors = calloc(json_object_size(header) + 1, sizeof *file->tensors);
    if (!file->tensors)
        return FAIL_MEMORY();
    const char *note =
        json_string_value(json_object_get(json_object_get(header, "__metadata__"), "saccade"));
    file->note = note ? strdup(note) : NULL;
    if (note && !file->note)
        return FAIL_MEMORY();
    const char *name;
    json_t *entry;
    json_object_foreach(header, name, entry)
    {
        if (strcmp(name, "__metadata__") == 0)
            continue;
        stored_tensor *tensor = &file->tensors[file->count++];
        *tensor = (stored_tensor){.name = strdup(name), .file = file};
        if (!tensor->name)
            return FAIL_MEMORY();
        TRY(parse_tensor(tensor, entry));
    }
    return check_coverage(file);
}

static saccade_status parse_text(safetensors *file, const char *text, const saccade_options *limits)
{
    json_t *header;
    saccade_status status =
        json_from_text(text, file->header_size, JSON_REJECT_DUPLICATES, limits, &header);
    if (status != SACCADE_OK)
        return FAIL(status, "%s: %s%s", file->path,
                    status == SACCADE_ERROR_FORMAT ? "damaged header: " : "",
                    saccade_error_message());
    status = parse_header(file, header);
    json_decref(header);
    return status;
}

static saccade_status read_header(safetensors *file, const saccade_options *limits)
{
    static const char lfs_pointer[LENGTH_SIZE] = {'v', 'e', 'r', 's', 'i', 'o', 'n', ' '};
    uint64_t length;
    TRY(read_at(file, 0, LENGTH_SIZE, &length));
    if (memcmp(&length, lfs_pointer, LENGTH_SIZE) == 0)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: a Git LFS pointer, not weights; run 'git lfs pull'",
                    file->path);
    const bool fits = length <= (uint64_t)file->size - LENGTH_SIZE;
    if (length == 0 || (!fits && length > LONGEST_HEADER))
        return FAIL(SACCADE_ERROR_FORMAT, "%s: not a safetensors file: header length %" PRIu64,
                    file->path, length);
    if (!fits)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: the file is cut short", file->path);
    file->header_size = (int64_t)length;
    TRY(check_limit(limits, OPTION_MAX_HEADER_BYTES, file->path, file->header_size,
                    "bytes of header"));

    char *text = malloc(length);
    if (!text)
        return FAIL_MEMORY();
    saccade_status status = read_at(file, LENGTH_SIZE, length, text);
    if (status == SACCADE_OK)
        status = parse_text(file, text, limits);
    free(text);
    return status;
}

saccade_status safetensors_open(const char *folder, const char *name, const saccade_options *limits,
                                safetensors **file)
{
    safetensors *opened = *file = calloc(1, sizeof **file);
    if (!opened)
        return FAIL_MEMORY();
    opened->descriptor = -1;
    TRY(path_join(folder, name, &opened->path));
    /* O_NONBLOCK, or opening a named pipe would wait for a writer. */
    opened->descriptor = open(opened->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    if (opened->descriptor < 0 || fstat(opened->descriptor, &facts) != 0)
        return FAIL_IO(opened->path);
    if (!S_ISREG(facts.st_mode))
        return FAIL(SACCADE_ERROR_IO, "%s: not a regular file", opened->path);
    opened->size = facts.st_size;
    return read_header(opened, limits);
}

saccade_status safetensors_open_bytes(const char *path, const uint8_t *bytes, size_t size,
                                      const saccade_options *limits, safetensors **file)
{
    safetensors *opened = *file = calloc(1, sizeof **file);
    if (!opened)
        return FAIL_MEMORY();
    *opened = (safetensors){
        .path = strdup(path), .descriptor = -1, .bytes = bytes, .size = (int64_t)size};
    return opened->path ? read_header(opened, limits) : FAIL_MEMORY();
}

void safetensors_close(safetensors *file)
{
    if (!file)
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    for (size_t i = 0; i < file->count; i++)
        free(file->tensors[i].name);
    free(file->tensors);
    free(file->note);
    free(file->path);
    free(file);
}

typedef union float_bits {
    float value;
    uint32_t bits;
} float_bits;

static void widen_bf16(size_t count, const uint16_t *halves, float *values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (float_bits){.bits = (uint32_t)halves[i] << 16}.value;
}

/* Masks in place of branches, so that the loop vectorises; and no float is ever subnormal, so a
 * host that flushes those to zero gets the same values. */
static void widen_f16(size_t count, const uint16_t *halves, float *values)
{
    for (size_t i = 0; i < count; i++) {
        const int32_t magnitude = halves[i] & 0x7FFF;
        const uint32_t sign = (uint32_t)(halves[i] & 0x8000) << 16;
        const uint32_t is_small = -(uint32_t)(magnitude < 0x0400);
        const uint32_t is_special = -(uint32_t)(magnitude >= 0x7C00);
        const uint32_t small = (float_bits){.value = (float)magnitude * 0x1p-24F}.bits;
        const uint32_t normal = ((uint32_t)magnitude << 13) + ((127 - 15) << 23);
        const uint32_t bits = (small & is_small) | (normal & ~is_small) | (0x7F800000 & is_special);
        values[i] = (float_bits){.bits = sign | bits}.value;
    }
}

saccade_status tensor_read(const stored_tensor *tensor, int64_t first, size_t count,
                           uint16_t *scratch, float *values)
{
    const int64_t size = types[tensor->type].size;
    void *bytes = tensor->type == TENSOR_F32 ? (void *)values : scratch;
    TRY(read_at(tensor->file, tensor->begin + first * size, count * size, bytes));
    if (tensor->type == TENSOR_F16)
        widen_f16(count, scratch, values);
    else if (tensor->type == TENSOR_BF16)
        widen_bf16(count, scratch, values);
    return SACCADE_OK;
}
