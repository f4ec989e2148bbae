/* A data set in MNIST's files: two zero bytes, a type, a rank, big-endian sizes, then the data. */
#include "core/error.h"
#include "io/dataset/dataset.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum { IMAGES_RANK = 3, LABELS_RANK = 1, TYPE_UNSIGNED_BYTE = 8 };

/* MNIST inflates 5 times, and a file made to exhaust memory 1,000 times. */
enum { MOST_INFLATION = 64, ALWAYS_ALLOWED_MIB = 256 };

typedef struct idx_file {
    char *path;
    gzFile stream;
    int rank;
    uint32_t sizes[IMAGES_RANK];
    uint64_t file_size, data_size;
    byte_list data;
} idx_file;

bool is_idx_name(const char *name)
{
    return strstr(name, "idx3-ubyte") || strstr(name, "idx1-ubyte");
}

static saccade_status find_file(const char *folder, const char *split, idx_file *idx)
{
    const char *prefix = strcmp(split, "test") == 0 ? "t10k" : "train";
    const char *content = idx->rank == IMAGES_RANK ? "images" : "labels";
    for (int spelling = 0; spelling < 4; spelling++) {
        char *path;
        if (asprintf(&path, "%s/%s-%s%cidx%d-ubyte%s", folder, prefix, content,
                     spelling & 1 ? '.' : '-', idx->rank, spelling & 2 ? ".gz" : "") < 0)
            return FAIL_MEMORY();
        struct stat facts;
        if (stat(path, &facts) == 0 && S_ISREG(facts.st_mode)) {
            idx->path = path;
            idx->file_size = (uint64_t)facts.st_size;
            return SACCADE_OK;
        }
        free(path);
    }
    return FAIL(SACCADE_ERROR_IO,
                "%s: the %s split needs the file %s-%s-idx%d-ubyte, gzipped or not", folder, split,
                prefix, content, idx->rank);
}

static saccade_status check_stream(const idx_file *idx)
{
    int code;
    gzerror(idx->stream, &code);
    if (code == Z_OK)
        return SACCADE_OK;
    if (code == Z_ERRNO)
        return FAIL_IO(idx->path);
    if (code == Z_MEM_ERROR)
        return FAIL_MEMORY();
    return FAIL(SACCADE_ERROR_FORMAT, "%s: the gzip data is %s", idx->path,
                code == Z_BUF_ERROR ? "cut short" : "damaged");
}

static saccade_status cut_short(const idx_file *idx)
{
    return FAIL(SACCADE_ERROR_FORMAT, "%s: the IDX data is cut short", idx->path);
}

static saccade_status read_exactly(const idx_file *idx, void *target, size_t size)
{
    if (gzfread(target, 1, size, idx->stream) == size)
        return SACCADE_OK;
    TRY(check_stream(idx));
    return cut_short(idx);
}

static saccade_status read_header(idx_file *idx)
{
    uint8_t word[4];
    TRY(read_exactly(idx, word, sizeof word));
    if (word[0] != 0 || word[1] != 0)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: not an IDX file", idx->path);
    if (word[2] != TYPE_UNSIGNED_BYTE || word[3] != idx->rank)
        return FAIL(SACCADE_ERROR_UNSUPPORTED,
                    "%s: holds type 0x%02x of rank %d, not unsigned bytes (0x08) of rank %d",
                    idx->path, word[2], word[3], idx->rank);
    for (int axis = 0; axis < idx->rank; axis++) {
        TRY(read_exactly(idx, word, sizeof word));
        idx->sizes[axis] = (uint32_t)word[0] << 24 | word[1] << 16 | word[2] << 8 | word[3];
        if (idx->sizes[axis] == 0)
            return FAIL(SACCADE_ERROR_FORMAT, "%s: is empty: one of its sizes is 0", idx->path);
    }
    return SACCADE_OK;
}

static saccade_status open_idx(const saccade_dataset *dataset, const char *split, idx_file *idx)
{
    TRY(find_file(dataset->folder, split, idx));
    errno = ENOMEM; /* zlib sets it only when the file is at fault */
    idx->stream = gzopen(idx->path, "rbe");
    if (!idx->stream)
        return FAIL_IO(idx->path);
    TRY(read_header(idx));
    const uint64_t item_size =
        idx->rank == IMAGES_RANK ? (uint64_t)idx->sizes[1] * idx->sizes[2] : 1;
    if (item_size > (uint64_t)dataset->max_pixels)
        return FAIL(SACCADE_ERROR_LIMIT, "%s: %ux%u pixels is more than max_pixels (%lld)",
                    idx->path, idx->sizes[2], idx->sizes[1], (long long)dataset->max_pixels);
    idx->data_size = item_size * idx->sizes[0];
    return gzdirect(idx->stream) && idx->data_size > idx->file_size ? cut_short(idx) : SACCADE_OK;
}

/* Files that are not gzipped always pass. */
static saccade_status check_inflation(const idx_file *images, const idx_file *labels)
{
    const uint64_t memory = images->data_size + labels->data_size * (sizeof(dataset_sample) + 6);
    const uint64_t stored = images->file_size + labels->file_size;
    if (memory >> 20 < ALWAYS_ALLOWED_MIB || memory / MOST_INFLATION <= stored)
        return SACCADE_OK;
    return FAIL(SACCADE_ERROR_LIMIT,
                "%s: its %u images would take %" PRIu64 " MiB, past the limit for gzip of %d MiB "
                "or %d times the files' size; if they are real, gunzip the files",
                images->path, images->sizes[0], memory >> 20, ALWAYS_ALLOWED_MIB, MOST_INFLATION);
}

static saccade_status read_data(idx_file *idx)
{
    const size_t size = idx->data_size;
    char *data = size == idx->data_size ? malloc(size) : NULL;
    if (!data)
        return FAIL(SACCADE_ERROR_MEMORY, "%s: out of memory for its %" PRIu64 " bytes", idx->path,
                    idx->data_size);
    idx->data = (byte_list){data, size, size};
    TRY(read_exactly(idx, data, size));
    /* Reading on to the end also checks gzip's checksum. */
    char spare;
    if (gzread(idx->stream, &spare, 1) > 0)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: holds more data than its header says", idx->path);
    return check_stream(idx);
}

static saccade_status read_pair(saccade_dataset *dataset, const char *split, idx_file *images,
                                idx_file *labels)
{
    TRY(open_idx(dataset, split, images));
    TRY(open_idx(dataset, split, labels));
    if (images->sizes[0] != labels->sizes[0])
        return FAIL(SACCADE_ERROR_FORMAT, "%s: has %u labels for %u images", labels->path,
                    labels->sizes[0], images->sizes[0]);
    TRY(check_inflation(images, labels));
    TRY(read_data(labels));
    TRY(read_data(images));
    dataset->height = (int32_t)images->sizes[1];
    dataset->width = (int32_t)images->sizes[2];
    dataset->format = SACCADE_FORMAT_GRAY;
    char names[UINT8_MAX + 1][4];
    for (unsigned i = 0; i <= UINT8_MAX; i++)
        snprintf(names[i], sizeof *names, "%u", i);
    for (size_t i = 0; i < labels->data.size; i++)
        TRY(dataset_add(dataset, "", names[(uint8_t)labels->data.data[i]], 0));
    return SACCADE_OK;
}

saccade_status dataset_read_idx(saccade_dataset *dataset, const char *split)
{
    idx_file images = {.rank = IMAGES_RANK}, labels = {.rank = LABELS_RANK};
    const saccade_status status = read_pair(dataset, split, &images, &labels);
    gzclose(images.stream);
    gzclose(labels.stream);
    dataset->pixels = images.data;
    dataset->label_file = labels.path;
    free(images.path);
    free(labels.data.data);
    return status;
}
