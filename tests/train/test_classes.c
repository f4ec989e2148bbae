/* A run's data meets a start model, a teacher or a saved run by the names of its classes. */
#include "smt_runs.h"

static const char *const kinds[] = {TINY, TINY_SMT};

static void train_named(const char *folder, const char *settings, const char *const names[3])
{
    saccade_dataset *named = stripes(0, 12, names);
    train(named, folder, text_of("%s steps=3", settings));
    saccade_dataset_destroy(named);
}

static saccade_status try_named(const char *folder, const char *settings,
                                const char *const names[3])
{
    saccade_dataset *named = stripes(0, 12, names);
    saccade_trainer *trainer;
    const saccade_status status = try_trainer(named, folder, settings, &trainer);
    saccade_trainer_destroy(trainer);
    saccade_dataset_destroy(named);
    return status;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__})

START_TEST(a_start_model_takes_labels_by_name)
{
    train_named("start", kinds[_i], NAMES("ant", "bee", "éland"));
    const char *start = text_of("start=%s", temporary_path("start"));
    /* These sort in another order than the model's. */
    train_named("spelled", start, NAMES("ant", "Bee", "E\u0301LAND"));
    train_named("clean", start, NAMES("ant", "bee", "éland"));
    ck_assert(same_bytes("spelled", "clean", "model.safetensors"));
    ck_assert(same_bytes("spelled", "clean", "config.json"));
    ASSERT_FAILS(try_named("other", text_of("%s %s", start, _i ? "head=keep" : ""),
                           NAMES("ant", "bee", "cow")),
                 SACCADE_ERROR_FORMAT, "'cow' is none of the model's 3 classes");
}
END_TEST

START_TEST(a_run_does_not_resume_on_other_classes)
{
    train_named("run", kinds[_i], NAMES("ant", "bee", "cow"));
    ASSERT_FAILS(try_named("run", "resume=1", NAMES("ant", "bee", "dog")), SACCADE_ERROR_FORMAT,
                 "'dog' is none");
    ASSERT_FAILS(try_named("run", "resume=1", NAMES("bee", "ant", "cow")), SACCADE_ERROR_ARGUMENT,
                 "other data");
    ASSERT_FAILS(try_named("run", "resume=1", NAMES("ant", "bee", "bee")), SACCADE_ERROR_ARGUMENT,
                 "other data");
}
END_TEST

START_TEST(a_teacher_must_name_the_same_classes)
{
    train_named("start", TINY_SMT, NAMES("ant", "bee", "cow"));
    train_named("synonyms", TINY_SMT, NAMES("Ant", "Bee, honey bee", "cow"));
    train_named("numbers", TINY_SMT, NULL);
    train_named("shifted", TINY_SMT, NAMES("ant", "cow", "dog"));
    /* Numbered data fits any of them. */
    const char *settings = text_of("head=keep distill=0.5 start=%s teacher=%s",
                                   temporary_path("start"), temporary_path("%s", ""));
    ASSERT_OK(try_named("run", text_of("%ssynonyms", settings), NULL));
    ASSERT_OK(try_named("run", text_of("%snumbers", settings), NULL));
    ASSERT_FAILS(try_named("run", text_of("%sshifted", settings), NULL), SACCADE_ERROR_ARGUMENT,
                 "the teacher's class 1 is 'cow', but the student's is 'bee'");
    ASSERT_FAILS(try_named("run", text_of("%snumbers", settings), NAMES("ant", "bee", "cow")),
                 SACCADE_ERROR_ARGUMENT, "the teacher: the arrays: the label 'ant' is none");
}
END_TEST

START_TEST(a_teachers_path_need_not_be_utf8)
{
    train_named("caf\xe9", TINY_SMT, NULL);
    const char *teacher = text_of("teacher=%s", temporary_path("caf\xe9"));
    train_named("run", text_of(TINY_SMT "distill=0.5 %s", teacher), NULL);
    ASSERT_FAILS(try_named("run", "resume=1", NULL), SACCADE_ERROR_ARGUMENT, "or a teacher");
    ASSERT_OK(try_named("run", text_of("resume=1 %s", teacher), NULL));
}
END_TEST

void add_tests(TCase *tests)
{
    add_smt_data(tests);
    tcase_add_loop_test(tests, a_start_model_takes_labels_by_name, 0, COUNT_OF(kinds));
    tcase_add_loop_test(tests, a_run_does_not_resume_on_other_classes, 0, COUNT_OF(kinds));
    tcase_add_test(tests, a_teacher_must_name_the_same_classes);
    tcase_add_test(tests, a_teachers_path_need_not_be_utf8);
}
