/* A data set in MNIST's files: two zero bytes, a type, a rank, big-endian sizes, then the data. */
#include "core/error.h"
#include "core/options.h"
#include "io/dataset/dataset.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum { IMAGES_RANK = 3, LABELS_RANK = 1, TYPE_UNSIGNED_BYTE = 8 };

typedef struct idx_file {
    char *path;
    int rank;
    uint32_t sizes[IMAGES_RANK];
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
            return SACCADE_OK;
        }
        free(path);
    }
    return FAIL(SACCADE_ERROR_IO,
                "%s: the %s split needs the file %s-%s-idx%d-ubyte, gzipped or not", folder, split,
                prefix, content, idx->rank);
}

static saccade_status check_stream(gzFile file, const char *path)
{
    int code;
    gzerror(file, &code);
    if (code == Z_OK)
        return SACCADE_OK;
    if (code == Z_ERRNO)
        return FAIL_IO(path);
    if (code == Z_MEM_ERROR)
        return FAIL_MEMORY();
    return FAIL(SACCADE_ERROR_FORMAT, "%s: the gzip data is %s", path,
                code == Z_BUF_ERROR ? "cut short" : "damaged");
}

static saccade_status read_exactly(gzFile file, const char *path, void *target, unsigned size)
{
    if (gzread(file, target, size) == (int)size)
        return SACCADE_OK;
    TRY(check_stream(file, path));
    return FAIL(SACCADE_ERROR_FORMAT, "%s: the IDX data is cut short", path);
}

static saccade_status read_header(gzFile file, idx_file *idx)
{
    uint8_t word[4];
    TRY(read_exactly(file, idx->path, word, sizeof word));
    if (word[0] != 0 || word[1] != 0)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: not an IDX file", idx->path);
    if (word[2] != TYPE_UNSIGNED_BYTE || word[3] != idx->rank)
        return FAIL(SACCADE_ERROR_UNSUPPORTED,
                    "%s: holds type 0x%02x of rank %d, not unsigned bytes (0x08) of rank %d",
                    idx->path, word[2], word[3], idx->rank);
    for (int axis = 0; axis < idx->rank; axis++) {
        TRY(read_exactly(file, idx->path, word, sizeof word));
        idx->sizes[axis] = (uint32_t)word[0] << 24 | word[1] << 16 | word[2] << 8 | word[3];
        if (idx->sizes[axis] == 0)
            return FAIL(SACCADE_ERROR_FORMAT, "%s: is empty: one of its sizes is 0", idx->path);
    }
    return SACCADE_OK;
}

/* Memory grows as the data arrives, so a header that lies costs nothing. */
static saccade_status read_contents(gzFile file, int64_t max_pixels, idx_file *idx)
{
    TRY(read_header(file, idx));
    const uint64_t item_size =
        idx->rank == IMAGES_RANK ? (uint64_t)idx->sizes[1] * idx->sizes[2] : 1;
    if (item_size > (uint64_t)max_pixels)
        return FAIL(SACCADE_ERROR_LIMIT, "%s: %ux%u pixels is more than max_pixels (%lld)",
                    idx->path, idx->sizes[2], idx->sizes[1], (long long)max_pixels);
    uint8_t piece[16384];
    for (uint64_t left = item_size * idx->sizes[0]; left > 0;) {
        const unsigned size = left < sizeof piece ? (unsigned)left : sizeof piece;
        TRY(read_exactly(file, idx->path, piece, size));
        TRY(byte_list_append(&idx->data, piece, size));
        left -= size;
    }
    /* Reading on to the end also checks gzip's checksum. */
    if (gzread(file, piece, 1) > 0)
        return FAIL(SACCADE_ERROR_FORMAT, "%s: holds more data than its header says", idx->path);
    return check_stream(file, idx->path);
}

static saccade_status read_idx_file(const char *folder, const saccade_options *options,
                                    idx_file *idx)
{
    TRY(find_file(folder, option_string(options, OPTION_SPLIT), idx));
    gzFile file = gzopen(idx->path, "rbe");
    if (!file)
        return FAIL_IO(idx->path);
    const saccade_status status = read_contents(file, option_int(options, OPTION_MAX_PIXELS), idx);
    gzclose(file);
    return status;
}

static saccade_status read_pair(saccade_dataset *dataset, const saccade_options *options,
                                idx_file *images, idx_file *labels)
{
    TRY(read_idx_file(dataset->folder, options, images));
    TRY(read_idx_file(dataset->folder, options, labels));
    if (images->sizes[0] != labels->sizes[0])
        return FAIL(SACCADE_ERROR_FORMAT, "%s: has %u labels for %u images", labels->path,
                    labels->sizes[0], images->sizes[0]);
    dataset->height = (int32_t)images->sizes[1];
    dataset->width = (int32_t)images->sizes[2];
    dataset->format = SACCADE_FORMAT_GRAY;
    for (size_t i = 0; i < labels->data.size; i++) {
        char label[4];
        snprintf(label, sizeof label, "%u", (uint8_t)labels->data.data[i]);
        TRY(dataset_add(dataset, "", label, 0));
    }
    return SACCADE_OK;
}

saccade_status dataset_read_idx(saccade_dataset *dataset, const saccade_options *options)
{
    idx_file images = {.rank = IMAGES_RANK}, labels = {.rank = LABELS_RANK};
    const saccade_status status = read_pair(dataset, options, &images, &labels);
    dataset->pixels = images.data;
    dataset->label_file = labels.path;
    free(images.path);
    free(labels.data.data);
    return status;
}
