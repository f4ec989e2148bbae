#include "smt/train/teacher.h"

#include "core/error.h"
#include "io/dataset/dataset.h"
#include "smt/prepare.h"

#include <stdlib.h>
#include <string.h>

/* From the first values of every tensor, which any training changes. */
static saccade_status take_fingerprint(teacher *teacher)
{
    enum { PROBED = 64 };
    const tensor_store *store = &teacher->source.checkpoint.tensors;
    random_source hash = {0};
    for (size_t i = 0; i < store->count; i++) {
        const int64_t total = shape_value_count(&store->tensors[i].shape);
        const size_t count = total < PROBED ? total : PROBED;
        float values[PROBED];
        uint16_t scratch[PROBED];
        TRY(tensor_read(&store->tensors[i], 0, count, scratch, values));
        random_absorb(&hash, values, count * sizeof *values);
    }
    teacher->fingerprint = random_next(&hash) >> 11; /* exact in any JSON reader */
    return SACCADE_OK;
}

static int32_t token_count(const teacher *teacher)
{
    return teacher->vit.config.prefix_tokens + vit_patch_count(&teacher->vit.config);
}

saccade_status teacher_open(teacher *teacher, saccade_context *context, const char *folder,
                            const saccade_options *limits, const vit_config *student,
                            int32_t most_images)
{
    const vit_config *config = &teacher->vit.config;
    TRY(engine_open(&teacher->engine, context));
    TRY(vit_source_open(&teacher->source, &teacher->vit, context, folder, limits));
    if (config->class_count != student->class_count)
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "%s: a teacher of %d classes cannot teach %d; first train a model on these "
                    "classes with every patch",
                    folder, config->class_count, student->class_count);
    if (config->input_width != student->input_width ||
        config->input_height != student->input_height)
        return FAIL(SACCADE_ERROR_ARGUMENT, "%s: the teacher sees %d x %d pixels, not %d x %d",
                    folder, config->input_width, config->input_height, student->input_width,
                    student->input_height);
    const int32_t fitting = context->traits.tile_rows / token_count(teacher);
    teacher->most_images = fitting < 1 ? 1 : fitting < most_images ? fitting : most_images;
    return take_fingerprint(teacher);
}

saccade_status teacher_check_names(const teacher *teacher, const vit_config *student)
{
    char *const *labels = teacher->vit.config.labels;
    for (int32_t i = 0; i < student->class_count; i++) {
        bool agree;
        TRY(labels_agree(labels[i], student->labels[i], i, &agree));
        if (!agree)
            return FAIL(SACCADE_ERROR_ARGUMENT,
                        "%s: the teacher's class %d is '%.200s', but the student's is '%.200s'; if "
                        "they are the same, name them alike",
                        teacher->source.checkpoint.file.path, i, labels[i], student->labels[i]);
    }
    return SACCADE_OK;
}

static saccade_batch batch_of(const teacher *teacher, int32_t images)
{
    const int32_t tokens = token_count(teacher);
    return (saccade_batch){images, images * tokens, tokens, teacher->lists};
}

static size_t list_size(const teacher *teacher)
{
    return 1 + (size_t)teacher->most_images * (1 + vit_patch_count(&teacher->vit.config));
}

static void lay_out(void *user, carver *carver)
{
    teacher *teacher = user;
    const saccade_batch batch = batch_of(teacher, teacher->most_images);
    teacher->lists = carve(carver, list_size(teacher), sizeof(int32_t));
    teacher->rgb = carve(carver, teacher->most_images, input_size(&teacher->vit.config));
    teacher->pass = vit_carve(carver, &teacher->vit.config, &batch);
}

size_t teacher_size(teacher *teacher)
{
    const char *precision = teacher->engine.context->traits.precision;
    const size_t value_size = strcmp(precision, "f32") == 0 ? 4 : strcmp(precision, "i8") ? 2 : 1;
    carver measure = {0};
    lay_out(teacher, &measure);
    return measure.used + teacher->vit.parameter_count * value_size;
}

static saccade_status check_classes(const teacher *teacher, const samples *samples)
{
    const vit_config *config = &teacher->vit.config;
    int32_t *classes = calloc(samples->count, sizeof *classes);
    if (!classes)
        return FAIL_MEMORY();
    saccade_status status = saccade_dataset_match(
        samples->dataset, (const char *const *)config->labels, config->class_count, classes);
    if (status == SACCADE_ERROR_FORMAT)
        status = FAIL(SACCADE_ERROR_ARGUMENT, "the teacher: %s", saccade_error_message());
    if (status == SACCADE_OK &&
        memcmp(classes, samples->classes, samples->count * sizeof *classes) != 0)
        status = FAIL(SACCADE_ERROR_ARGUMENT,
                      "%s: the teacher's classes are not the student's, in the same order",
                      teacher->source.checkpoint.file.path);
    free(classes);
    return status;
}

saccade_status teacher_load(teacher *teacher, const samples *samples,
                            const saccade_options *progress)
{
    engine *engine = &teacher->engine;
    TRY(check_classes(teacher, samples));
    TRY(vit_source_load(&teacher->source, &teacher->vit, engine, progress));
    vit_source_close(&teacher->source);
    TRY(engine_carve(engine, lay_out, teacher));
    const int32_t images = teacher->most_images, patches = vit_patch_count(&teacher->vit.config);
    teacher->answers = calloc(images, sizeof *teacher->answers);
    int32_t *lists = teacher->answers ? calloc(list_size(teacher), sizeof *lists) : NULL;
    if (!lists)
        return FAIL_MEMORY();
    for (int32_t i = 0; i <= images; i++)
        lists[i] = i * token_count(teacher);
    for (int32_t i = 0; i < images * patches; i++)
        lists[images + 1 + i] = i % patches;
    engine->backend->upload(engine->stream, teacher->lists, lists,
                            list_size(teacher) * sizeof *lists);
    free(lists);
    return engine_finish(engine);
}

void teacher_release(teacher *teacher)
{
    if (!teacher->engine.context)
        return;
    free(teacher->answers);
    vit_source_close(&teacher->source);
    vit_release(&teacher->vit, teacher->engine.context);
    engine_close(&teacher->engine);
}

static void answer_waiting(teacher *teacher)
{
    const engine *engine = &teacher->engine;
    const size_t classes = teacher->vit.config.class_count;
    const saccade_tokens tokens = {.batch = batch_of(teacher, teacher->waiting),
                                   .prefix = teacher->vit.config.prefix_tokens,
                                   .patches = teacher->lists + teacher->most_images + 1};
    vit_forward(engine, &teacher->vit, &teacher->pass, &tokens, teacher->rgb);
    for (int32_t i = 0; i < teacher->waiting; i++)
        engine->backend->download(engine->stream, teacher->answers[i],
                                  teacher->pass.probabilities + i * classes,
                                  classes * sizeof(float));
    teacher->waiting = 0;
}

void teacher_ask(teacher *teacher, const uint8_t *rgb, float *probabilities)
{
    const engine *engine = &teacher->engine;
    const size_t size = input_size(&teacher->vit.config);
    engine->backend->upload(engine->stream, teacher->rgb + teacher->waiting * size, rgb, size);
    teacher->answers[teacher->waiting++] = probabilities;
    if (teacher->waiting == teacher->most_images)
        answer_waiting(teacher);
}

saccade_status teacher_finish(teacher *teacher)
{
    if (teacher->waiting > 0)
        answer_waiting(teacher);
    return engine_finish(&teacher->engine);
}
