/* Under a limit on memory, as a batch scheduler sets, a call succeeds or says what it lacks. */
#include "models.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each test runs in a process of its own, so the limit ends with it. */
static void allow_megabytes(rlim_t more)
{
    size_t size;
    char *pages = (char *)read_whole_file("/proc/self/statm", &size);
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_AS, &limit), 0);
    limit.rlim_cur = strtoul(pages, NULL, 10) * getpagesize() + (more << 20);
    free(pages);
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &limit), 0);
}

START_TEST(loading_does_not_wait_for_openblas)
{
    saccade_context *context = context_from("threads=1");
    const char *folder = fixture_path("models/hf-dinov2"); /* which interpolates its positions */
    saccade_smt *model;
    allow_megabytes(32);
    ASSERT_FAILS(saccade_smt_load(context, folder, NULL, &model), SACCADE_ERROR_MEMORY,
                 "out of memory");
    allow_megabytes(160);
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(saccade_smt_load(context, folder, NULL, &model));
        saccade_smt_destroy(model);
        allow_megabytes(32); /* enough, now that OpenBLAS has its buffer */
    }
    saccade_context_destroy(context);
}
END_TEST

/* FFTW needs most for a long side of prime length. */
START_TEST(fftw_does_not_end_the_process)
{
    enum { LENGTH = 50021 };
    saccade_context *context = context_from("threads=1");
    saccade_options *options = options_from("order=4");
    saccade_image *image = wrap_pixels(random_bytes(LENGTH), LENGTH, 1, SACCADE_FORMAT_GRAY);
    float *map = test_memory(LENGTH, sizeof *map);
    saccade_saliency *chain;
    ASSERT_OK(saccade_saliency_create(context, options, &chain));
    saccade_status status = SACCADE_ERROR_MEMORY;
    for (rlim_t megabytes = 1; status == SACCADE_ERROR_MEMORY && megabytes < 32; megabytes++) {
        allow_megabytes(megabytes);
        status = saccade_saliency_run(chain, image);
    }
    ASSERT_OK(status);
    allow_megabytes(0);
    ASSERT_FAILS(saccade_saliency_read(chain, SACCADE_STAGE_MAP, map, LENGTH), SACCADE_ERROR_MEMORY,
                 "out of memory");
    allow_megabytes(32);
    ASSERT_OK(saccade_saliency_read(chain, SACCADE_STAGE_MAP, map, LENGTH));
    saccade_saliency_destroy(chain);
    saccade_image_destroy(image);
    saccade_options_destroy(options);
    saccade_context_destroy(context);
}
END_TEST

START_TEST(a_large_webp_is_not_called_damaged)
{
    enum { CANVAS_AT = 24 };
    const uint8_t sides[] = {0xff, 0x0f, 0, 0xff, 0x0f, 0}; /* 4096 by 4096 */
    size_t size;
    uint8_t *bytes = read_whole_file(fixture_path("images/animated.webp"), &size);
    memcpy(bytes + CANVAS_AT, sides, sizeof sides);
    saccade_image *image;
    allow_megabytes(32);
    ASSERT_FAILS(saccade_image_decode(bytes, size, NULL, &image), SACCADE_ERROR_MEMORY,
                 "out of memory");
    free(bytes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, loading_does_not_wait_for_openblas);
    tcase_add_test(tests, fftw_does_not_end_the_process);
    tcase_add_test(tests, a_large_webp_is_not_called_damaged);
}
