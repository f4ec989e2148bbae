#include "support.h"

#include "core/file.h"
#include "numbers.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_INTO(text, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(text, sizeof(text), format, arguments);                                          \
        va_end(arguments);                                                                         \
    } while (0)

static char temporary_root[] = "/tmp/saccade-test-XXXXXX";

static const char *path_under(const char *folder, const char *name)
{
    enum { KEPT = 16 };
    static char paths[KEPT][2 * PATH_MAX];
    static int next;
    char *path = paths[next++ % KEPT];
    snprintf(path, sizeof paths[0], "%s/%s", folder, name);
    return path;
}

const char *fixture_path(const char *format, ...)
{
    char name[PATH_MAX];
    FORMAT_INTO(name, format);
    const char *folder = getenv("SACCADE_FIXTURES");
    return path_under(folder ? folder : SOURCE_ROOT "/tests/fixtures", name);
}

const char *data_path(const char *format, ...)
{
    char name[PATH_MAX];
    FORMAT_INTO(name, format);
    const char *folder = getenv("SACCADE_DATA");
    return path_under(folder ? folder : SOURCE_ROOT "/../shared/data", name);
}

const char *temporary_path(const char *format, ...)
{
    char name[PATH_MAX];
    FORMAT_INTO(name, format);
    return path_under(temporary_root, name);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *position)
{
    (void)facts;
    (void)kind;
    return position->level > 0 ? remove(path) : 0;
}

static void empty_temporary_folder(void)
{
    nftw(temporary_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void skip_without_data(void)
{
    if (access(data_path("."), R_OK) == 0)
        return;
    printf("skipped: there is no %s; set SACCADE_DATA\n", data_path("."));
    exit(MESON_SKIP);
}

long test_effort(void)
{
    const char *text = getenv("SACCADE_TEST_EFFORT");
    const long effort = text ? strtol(text, NULL, 10) : 1;
    return effort > 1 ? effort : 1;
}

saccade_options *options_from(const char *format, ...)
{
    char text[2 * PATH_MAX], *rest = text;
    FORMAT_INTO(text, format);
    saccade_options *options;
    ASSERT_OK(saccade_options_create(&options));
    for (char *value; (value = strtok_r(rest, " ", &rest));) {
        const char *name = strsep(&value, "=");
        ASSERT_OK(saccade_options_parse(options, name, value));
    }
    return options;
}

saccade_context *context_from(const char *format, ...)
{
    char text[2 * PATH_MAX];
    FORMAT_INTO(text, format);
    saccade_options *options = options_from("%s", text);
    saccade_context *context;
    ASSERT_OK(saccade_context_create(options, &context));
    saccade_options_destroy(options);
    return context;
}

uint8_t *read_whole_file(const char *path, size_t *size)
{
    uint8_t *bytes;
    ASSERT_OK(file_read(path, INT32_MAX, &bytes, size));
    return bytes;
}

void write_whole_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file != NULL, "cannot write %s", path);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    Suite *suite = suite_create(basename(argv[0]));
    SRunner *runner = srunner_create(suite);
    TCase *tests = tcase_create("tests");
    suite_add_tcase(suite, tests);
    tcase_set_timeout(tests, 120.0 * (double)test_effort());
    tcase_add_checked_fixture(tests, empty_temporary_folder, reset_test_data);
    add_tests(tests);
    if (!mkdtemp(temporary_root))
        return EXIT_FAILURE;
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    empty_temporary_folder();
    rmdir(temporary_root);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
