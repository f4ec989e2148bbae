#include "fuzz.h"

#include "core/error.h"
#include "core/file.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const fuzz_target fuzz_targets[TARGET_COUNT] = {
    {"configs", fuzz_configs, seed_configs, true},
    {"exif", fuzz_exif, NULL, false},
    {"idx", fuzz_idx, NULL, false},
    {"labels", fuzz_labels, NULL, false},
    {"options", fuzz_options, seed_options, true},
    {"safetensors", fuzz_safetensors, NULL, true},
    {"state", fuzz_state, seed_state, true},
};

void broken_promise(const char *file, int line, const char *promise)
{
    fprintf(stderr, "%s:%d: expected %s; the last message was '%s'\n", file, line, promise,
            saccade_error_message());
    abort();
}

void forget_message(void)
{
    error_set("%s", "");
}

bool succeeded(saccade_status status, const char *text)
{
    if (status == SACCADE_OK)
        return true;
    EXPECT(status != SACCADE_ERROR_MEMORY && status != SACCADE_ERROR_BACKEND &&
           status != SACCADE_ERROR_CANCELLED);
    EXPECT(*saccade_error_message() && strstr(saccade_error_message(), text));
    return false;
}

span span_of(const char *text)
{
    return (span){(const uint8_t *)text, strlen(text)};
}

span next_part(span *input)
{
    const uint8_t *end = memmem(input->bytes, input->size, SEPARATOR, strlen(SEPARATOR));
    const span part = {input->bytes, end ? (size_t)(end - input->bytes) : input->size};
    const size_t taken = part.size + (end ? strlen(SEPARATOR) : 0);
    *input = (span){input->bytes + taken, input->size - taken};
    return part;
}

static void put_spans(const char *folder, const char *name, const span *spans, int count)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    remove(path);
    if (spans[0].size == 0)
        return;
    mkdir(folder, 0700);
    FILE *file = fopen(path, "wb");
    EXPECT(file);
    for (int i = 0; i < count; i++)
        EXPECT(fwrite(spans[i].bytes, 1, spans[i].size, file) == spans[i].size);
    EXPECT(fclose(file) == 0);
}

void put_file(const char *folder, const char *name, span contents)
{
    put_spans(folder, name, &contents, 1);
}

void put_safetensors(const char *folder, const char *name, span header, span data)
{
    const uint64_t length = header.size;
    put_spans(folder, name, (span[]){{(const uint8_t *)&length, sizeof length}, header, data}, 3);
}

span get_file(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    uint8_t *bytes;
    size_t size;
    EXPECT_OK(file_read(path, INT32_MAX, &bytes, &size));
    return (span){bytes, size};
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *position)
{
    (void)facts, (void)kind, (void)position;
    return remove(path);
}

void remove_folder(const char *folder)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
