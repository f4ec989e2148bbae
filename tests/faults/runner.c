/* Runs a job and takes its answer. */
#include "jobs.h"

#include "core/random.h"

#include <stdlib.h>

saccade_options *options;
saccade_context *context;
saccade_image *pictures[PICTURES];

static const conditions *present;
static random_source answer;

void call_begins(void)
{
    if (present)
        present->impose();
}

bool call_failed(saccade_status status, const char *call)
{
    if (present)
        present->lift(status, call);
    else if (status != SACCADE_OK)
        ck_abort_msg("%s: %s", call, saccade_error_message());
    return status != SACCADE_OK;
}

void note(const void *bytes, size_t size)
{
    random_absorb(&answer, bytes, size);
}

void note_text(const char *text)
{
    note(text, text ? strlen(text) + 1 : 0);
}

void note_image(saccade_image *image)
{
    const size_t size = (size_t)3 * saccade_image_width(image) * saccade_image_height(image);
    uint8_t *rgb = malloc(size);
    ASSERT_OK(saccade_image_read(image, rgb, size));
    note(rgb, size);
    free(rgb);
    saccade_image_destroy(image);
}

#define NOTE_ARRAY(read, item_size)                                                                \
    do {                                                                                           \
        size_t length;                                                                             \
        const void *array = read(result, image, &length);                                          \
        note(array, (item_size)*length);                                                           \
    } while (0)

void note_result(const saccade_result *result)
{
    for (size_t image = 0; image < saccade_result_count(result); image++) {
        NOTE_ARRAY(saccade_result_probabilities, sizeof(float));
        NOTE_ARRAY(saccade_result_embedding, sizeof(float));
        NOTE_ARRAY(saccade_result_acuity, sizeof(float));
        NOTE_ARRAY(saccade_result_patches, sizeof(int32_t));
        NOTE_ARRAY(saccade_result_fixations, 2 * sizeof(int32_t));
        note(&(int64_t){saccade_result_macs(result, image)}, sizeof(int64_t));
    }
}

uint64_t answer_under(const job *job, const conditions *conditions)
{
    enum { LONGEST_SIDE = 64 };
    static uint8_t noise[3 * LONGEST_SIDE * LONGEST_SIDE];
    for (uint32_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)(i * i * 2654435761U >> 24);
    for (int i = 0; i < PICTURES; i++)
        pictures[i] = wrap_pixels(noise, 37 + 3 * i, 41 - 2 * i,
                                  i % 3 == 1 ? SACCADE_FORMAT_RGB : SACCADE_FORMAT_BGR);
    options = options_from("threads=1 %s", job->settings);
    ASSERT_OK(saccade_context_create(options, &context));

    answer = (random_source){0};
    present = conditions;
    job->run(job);

    saccade_context_destroy(context);
    saccade_options_destroy(options);
    for (int i = 0; i < PICTURES; i++)
        saccade_image_destroy(pictures[i]);
    return random_next(&answer);
}

uint64_t usual_answer(const job *job)
{
    if (job->prepare)
        job->prepare(job);
    return answer_under(job, NULL);
}

void add_tests(TCase *tests)
{
    if (is_long("allocations") || is_long("limits"))
        tcase_set_timeout(tests, 3600);
    add_allocation_tests(tests);
    add_address_space_tests(tests);
    add_host_tests(tests);
}
