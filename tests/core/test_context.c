#include "support.h"

#include <unistd.h>

static void assert_backend_fails(const char *backend, const char *cause)
{
    saccade_options *options = options_from("threads=1");
    ASSERT_OK(saccade_options_set_string(options, "backend", backend));
    saccade_context *context;
    ASSERT_FAILS(saccade_context_create(options, &context), SACCADE_ERROR_BACKEND, cause);
    ck_assert_ptr_null(context);
    saccade_options_destroy(options);
}

START_TEST(the_description_names_the_kernels_and_libraries)
{
    saccade_context *context = context_from("isa=portable threads=5");
    ck_assert_str_eq(saccade_context_backend(context), "cpu");
    ck_assert_int_eq(saccade_context_threads(context), 5);
    const char *text = saccade_context_description(context);
    ck_assert(strstr(text, "portable") && strstr(text, "OpenBLAS") && strstr(text, "fftw"));
    saccade_context_destroy(context);
}
END_TEST

START_TEST(a_missing_backend_is_an_error_and_no_fallback)
{
    assert_backend_fails("abacus", "backend 'abacus' is not available");
}
END_TEST

START_TEST(a_module_of_another_version_is_refused)
{
    assert_backend_fails(FUTURE_MODULE, "was not built for version");
}
END_TEST

START_TEST(modules_never_load_from_the_working_directory)
{
    ck_assert_int_eq(symlink(FUTURE_MODULE, temporary_path("libsaccade-planted.so")), 0);
    ck_assert_int_eq(chdir(temporary_path(".")), 0);
    assert_backend_fails("planted", "is not available");
}
END_TEST

START_TEST(modules_load_from_beside_the_library)
{
    assert_backend_fails("future", "was not built for version");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_description_names_the_kernels_and_libraries);
    tcase_add_test(tests, a_missing_backend_is_an_error_and_no_fallback);
    tcase_add_test(tests, a_module_of_another_version_is_refused);
    tcase_add_test(tests, modules_never_load_from_the_working_directory);
    tcase_add_test(tests, modules_load_from_beside_the_library);
}
