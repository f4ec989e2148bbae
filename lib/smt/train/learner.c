/* How the trainer sets up and saves an SMT. */
#include "core/error.h"
#include "io/checkpoint/flat_file.h"
#include "io/dataset/names.h"
#include "smt/train/school.h"

#include <stdlib.h>

static saccade_status hire_teacher(saccade_trainer *trainer, const saccade_options *options,
                                   const json_fields *saved_config)
{
    school *school = trainer->model;
    const char *name = option_string(trainer->settings, OPTION_TEACHER);
    if (option_float(trainer->settings, OPTION_DISTILL) == 0)
        return *name
                   ? FAIL(SACCADE_ERROR_ARGUMENT, "a teacher needs distill, its share of the loss")
                   : SACCADE_OK;
    name = *name ? name : option_string(options, OPTION_START);
    if (!*name)
        return FAIL(SACCADE_ERROR_ARGUMENT, "distill needs a start model or a teacher");
    char *folder = realpath(name, NULL); /* a resumed run may begin anywhere */
    if (!folder) {
        const saccade_status status = FAIL_IO(name);
        return FAIL(status, "the teacher: %s", saccade_error_message());
    }
    saccade_status status =
        teacher_open(&school->teacher, trainer->engine.context, folder, options,
                     &school->student.vit.config, school->blank_pass.most_images);
    if (status == SACCADE_OK && saved_config &&
        json_integer_value(field(saved_config, "teacher")) !=
            (json_int_t)school->teacher.fingerprint)
        status = FAIL(SACCADE_ERROR_ARGUMENT, "%s: the run began with another teacher", folder);
    if (status == SACCADE_OK && !saved_config)
        status = teacher_check_names(&school->teacher, &school->student.vit.config);
    /* JSON cannot keep a path that is not UTF-8, so resuming then needs it again. */
    if (status == SACCADE_OK)
        status = saccade_options_set_string(trainer->settings, "teacher",
                                            text_is_utf8(folder) ? folder : "");
    free(folder);
    school->loader.teacher = &school->teacher;
    return status;
}

/* None of this depends on the thread count, so that the weights do not. */
static saccade_status divide_work(saccade_trainer *trainer)
{
    enum { SMALL_MODEL = 1 << 20, MOST_ROWS = 1 << 24 };
    school *school = trainer->model;
    const saccade_options *settings = trainer->settings;
    const saccade_context *context = trainer->engine.context;
    const vit_config *config = &school->student.vit.config;
    const int64_t tokens = config->prefix_tokens + config->trained_patches;
    /* Too small to spread each operation over the threads: each takes whole passes instead. */
    const bool is_small = context->traits.memory == SACCADE_DEVICE_HOST &&
                          parameters_value_count(&trainer->parameters->table) <= SMALL_MODEL;
    const int64_t ranks = trainer->team.settings.ranks;
    const int64_t share = divide_up(option_int(settings, OPTION_BATCH_SIZE), ranks);
    int64_t images = option_int(settings, OPTION_MICRO_BATCH);
    if (images == 0) {
        const int64_t most = is_small ? 2 * (int64_t)context->traits.tile_images : INT32_MAX;
        for (images = 1; 2 * images * tokens <= context->traits.tile_rows && 2 * images <= most;)
            images *= 2;
    }
    images = images < share ? images : share;
    if (images * tokens > MOST_ROWS)
        return FAIL(SACCADE_ERROR_LIMIT, "a micro-batch holds at most %d tokens", MOST_ROWS);
    school->blank_pass = (training_pass){.student = &school->student,
                                         .most_images = (int32_t)images,
                                         .most_patches = config->trained_patches,
                                         .keeping = is_small ? KEEP_ALL : KEEP_LEAN};
    if (option_int(settings, OPTION_RECOMPUTE))
        school->blank_pass.keeping = KEEP_INPUTS;
    school->loader = (loader){.config = config,
                              .settings = settings,
                              .capacity = loader_capacity(config, (int32_t)images,
                                                          divide_up(trainer->update_size, ranks)),
                              .sample_count = trainer->samples.count};
    trainer->shard_count = is_small ? shards_for(school->loader.capacity / images) : 0;
    school->desk_count = is_small ? trainer->shard_count : 1;
    if (school->desk_count > context->threads)
        school->desk_count = context->threads;
    return SACCADE_OK;
}

static size_t outputs_size(const school *school)
{
    return sizeof(float) * school->loader.capacity * school->student.vit.config.class_count;
}

/* At a rate that is safe for the rest of a pretrained model, a head that starts at zero would rank
 * the classes, but on a few hundred photos give each the same probability. */
static saccade_status boost_new_head(const student *student, saccade_options *settings,
                                     const saccade_options *given)
{
    const bool is_default_fine_tuning = student->start_scope && student->has_new_head &&
                                        !option_is_set(given, OPTION_LEARNING_RATE) &&
                                        !option_is_set(given, OPTION_RECIPE) &&
                                        option_int(settings, OPTION_TRAIN_BLOCKS) != 0;
    if (!is_default_fine_tuning || option_is_set(given, OPTION_HEAD_BOOST))
        return SACCADE_OK;
    return saccade_options_set_float(settings, "head_boost", 40);
}

static saccade_status describe(saccade_trainer *trainer, const saccade_options *options,
                               const json_fields *saved_config)
{
    school *school = trainer->model = calloc(1, sizeof *school);
    if (!school)
        return FAIL_MEMORY();
    student *student = &school->student;
    saccade_options *settings = trainer->settings;
    const saccade_context *context = trainer->engine.context;
    const saccade_dataset *dataset = trainer->samples.dataset;
    if (saved_config)
        TRY(student_recall(student, context, saved_config, trainer->saved_tensors, settings,
                           options));
    else if (*option_string(options, OPTION_START))
        TRY(student_inherit(student, context, dataset, settings, options));
    else if (option_is_set(settings, OPTION_TRAIN_BLOCKS))
        return FAIL(SACCADE_ERROR_ARGUMENT, "train_blocks needs a model to start from");
    else
        TRY(student_invent(student, dataset, settings, options));
    const vit_config *config = &student->vit.config;
    if (option_int(settings, OPTION_MIN_PATCHES) > config->trained_patches)
        return FAIL(SACCADE_ERROR_ARGUMENT, "min_patches cannot exceed patches, which is %d",
                    config->trained_patches);
    TRY(student_list_parameters(student, context,
                                (int32_t)option_int(settings, OPTION_TRAIN_BLOCKS)));
    TRY(boost_new_head(student, settings, options));
    trainer->parameters = &student->parameters;
    trainer->labels = config->labels;
    trainer->class_count = config->class_count;
    TRY(divide_work(trainer));
    TRY(hire_teacher(trainer, options, saved_config));
    trainer->host_size = loader_host_size(&school->loader) + outputs_size(school);
    return SACCADE_OK;
}

static size_t workspace_size(saccade_trainer *trainer)
{
    school *school = trainer->model;
    carver measure = {0};
    pass_lay_out(&school->blank_pass, &measure);
    return measure.used * school->desk_count + token_table_size(&school->student) +
           loader_backend_size(&school->loader, trainer->engine.context) +
           (school->loader.teacher ? teacher_size(&school->teacher) : 0);
}

static saccade_status load(saccade_trainer *trainer, const saccade_options *options, bool resumes)
{
    school *school = trainer->model;
    engine *engine = &trainer->engine;
    TRY(samples_survey(&trainer->samples));
    school->desks = calloc(school->desk_count, sizeof *school->desks);
    school->outputs = malloc(outputs_size(school));
    if (!school->desks || !school->outputs)
        return FAIL_MEMORY();
    for (desk *desk = school->desks; desk < school->desks + school->desk_count; desk++) {
        desk->pass = school->blank_pass;
        TRY(engine_open(&desk->engine, engine->context));
        TRY(engine_carve(&desk->engine, pass_lay_out, &desk->pass));
    }
    TRY(loader_open(&school->loader, engine->context));
    if (school->loader.teacher)
        TRY(teacher_load(&school->teacher, &trainer->samples, NULL));
    TRY(student_allocate(&school->student, engine));
    if (resumes)
        return SACCADE_OK;
    return student_initialize(&school->student, engine,
                              (uint64_t)option_int(trainer->settings, OPTION_SEED), options);
}

static void destroy(saccade_trainer *trainer)
{
    school *school = trainer->model;
    if (!school)
        return;
    for (int32_t i = 0; school->desks && i < school->desk_count; i++) {
        host_buffer_release(&school->desks[i].pass.host_lists);
        engine_close(&school->desks[i].engine);
    }
    free(school->desks);
    free(school->outputs);
    loader_release(&school->loader);
    teacher_release(&school->teacher);
    student_release(&school->student, trainer->engine.context);
    free(school);
}

static stage stage_at(const saccade_trainer *trainer, int64_t step)
{
    (void)step;
    const flat_parameters *flat = trainer->parameters;
    return (stage){"task",
                   0,
                   trainer->steps,
                   flat->frozen,
                   flat->table.count,
                   flat->table.count -
                       ((const school *)trainer->model)->student.source.classifier_entry};
}

static json_t *config(const saccade_trainer *trainer)
{
    const school *school = trainer->model;
    const vit_checkpoint *checkpoint = &school->student.source.checkpoint;
    return json_pack("{s:O, s:O?, s:I}", "model", checkpoint->file.object, "preprocessor",
                     checkpoint->processor.object, "teacher",
                     (json_int_t)school->teacher.fingerprint);
}

static saccade_status save_model(saccade_trainer *trainer, const json_t *config)
{
    const flat_parameters *flat = trainer->parameters;
    const json_t *processor = json_object_get(config, "preprocessor");
    TRY(flat_write(flat, &trainer->engine, trainer->folder, "model.safetensors",
                   &(flat_section){"", flat->values}, 1, NULL));
    if (json_is_object(processor))
        TRY(write_json(trainer->folder, "preprocessor_config.json", processor));
    return write_json(trainer->folder, "config.json", json_object_get(config, "model"));
}

const learner smt_learner = {describe,     workspace_size, load,   destroy,   stage_at,
                             school_learn, school_judge,   config, save_model};
