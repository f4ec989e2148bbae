/* libFuzzer's way in. Usage: fuzzer --target=NAME [LIBFUZZER_FLAG...] [CORPUS... | INPUT...]
 * With --seeds=FOLDER it first writes the target's seeds there. */
#include "fuzz.h"

#include "core/random.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

static const fuzz_target *target;
static char scratch[] = "/dev/shm/saccade-fuzz-XXXXXX", seed_folder[PATH_MAX];
static int home;

static void remove_scratch(void)
{
    remove_folder(scratch);
}

static void write_seed(span seed)
{
    static int count;
    char name[32];
    snprintf(name, sizeof name, "seed-%d", count++);
    put_file(seed_folder, name, seed);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    for (int i = 1; i < *argc; i++) {
        const char *word = (*argv)[i];
        for (int j = 0; strncmp(word, "--target=", 9) == 0 && j < TARGET_COUNT; j++)
            if (strcmp(word + 9, fuzz_targets[j].name) == 0)
                target = &fuzz_targets[j];
        if (strncmp(word, "--seeds=", 8) == 0)
            EXPECT(realpath(word + 8, seed_folder));
    }
    EXPECT(target);
    home = open(".", O_RDONLY);
    EXPECT(mkdtemp(scratch) && atexit(remove_scratch) == 0 && chdir(scratch) == 0);
    if (*seed_folder && target->make_seeds)
        target->make_seeds(write_seed);
    EXPECT(fchdir(home) == 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    EXPECT(chdir(scratch) == 0);
    target->accepts((span){bytes, size});
    EXPECT(fchdir(home) == 0);
    return 0;
}

static bool is_numeric(uint8_t byte)
{
    return (byte >= '0' && byte <= '9') || byte == '.' || byte == '-';
}

static const char *awkward_value(random_source *random, char text[static 32])
{
    static const char *const values[] = {"-1",
                                         "0.5",
                                         "0.001",
                                         "1e-30",
                                         "1e30",
                                         "1e308",
                                         "-1e308",
                                         "4294967297",
                                         "1000000",
                                         "9007199254740991",
                                         "9223372036854775807",
                                         "-9223372036854775808",
                                         "null",
                                         "true",
                                         "[]",
                                         "{}",
                                         "\"\"",
                                         "[1,2]"};
    const uint32_t kind = random_below(random, 4);
    if (kind == 0)
        return values[random_below(random, sizeof values / sizeof *values)];
    snprintf(text, 32, "%u",
             kind == 1 ? (1U << random_below(random, 32)) - random_below(random, 2)
                       : random_below(random, kind == 2 ? 5 : 34));
    return text;
}

/* Changes of bytes seldom leave JSON valid, so half the time a whole number is replaced. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    random_source random = {seed};
    if (!target->is_text || random_below(&random, 2))
        return LLVMFuzzerMutate(bytes, size, room);
    size_t first = 0, found = 0;
    for (size_t i = 1; i < size; i++)
        if (is_numeric(bytes[i]) && strchr(":=[, ", bytes[i - 1]) &&
            random_below(&random, ++found) == 0)
            first = i;
    size_t end = first;
    while (end < size && is_numeric(bytes[end]))
        end++;
    char text[32];
    const span value = span_of(awkward_value(&random, text));
    const size_t changed = size - (end - first) + value.size;
    if (!found || changed > room)
        return LLVMFuzzerMutate(bytes, size, room);
    memmove(bytes + first + value.size, bytes + end, size - end);
    memcpy(bytes + first, value.bytes, value.size);
    return changed;
}
