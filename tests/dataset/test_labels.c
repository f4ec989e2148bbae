/* From labels to classes: a model's, or new ones. */
#include "folders.h"

#include "io/checkpoint/settings.h"
#include "train/samples.h"

#include <stdio.h>

START_TEST(a_number_matches_however_it_is_spelled)
{
    write_text("labels.csv", "file,label\na,7\nb,07.0\nc,8.\nd,000\n");
    saccade_dataset *dataset;
    int32_t classes[4];
    ASSERT_OK(open_here(&dataset));
    ASSERT_OK(saccade_dataset_match(dataset, (const char *[]){"8", "007", "0.0"}, 3, classes));
    ck_assert(classes[0] == 1 && classes[1] == 1 && classes[2] == 0 && classes[3] == 2);
    saccade_dataset_destroy(dataset);
}
END_TEST

static saccade_status match_one(const char *label, const char *const *labels, int count,
                                int32_t *found)
{
    char text[128];
    snprintf(text, sizeof text, "file,label\na.jpg,\"%s\"\n", label);
    write_text("labels.csv", text);
    saccade_dataset *dataset;
    ASSERT_OK(open_here(&dataset));
    const saccade_status status = saccade_dataset_match(dataset, labels, count, found);
    saccade_dataset_destroy(dataset);
    return status;
}

START_TEST(labels_match_by_the_closest_rule)
{
    static const char *const model[] = {
        "tabby, tabby cat", "Cardigan", "cardigan",    "maillot, tank suit", "maillot",
        "golden retriever", "Éclair",   "crane, bird", "crane, machine"};
    static const struct {
        const char *label;
        int32_t class_index;
    } fits[] = {{"tabby, tabby cat", 0},
                {"tabby", 0},
                {"Tabby_Cat", 0},
                {"Cardigan", 1},
                {"cardigan", 2},
                {"tank suit", 3},
                {"MAILLOT", 4},
                {"Golden_Retriever", 5},
                {"e\314\201clair", 6},
                {"8", 8},
                {"007", 7},
                {"5.0", 5},
                {"5,0", 5},
                {"golden  retriever", 5},
                {"Cardi\u00adgan", 1}};
    static const char *const misfits[][2] = {{"CARDIGAN", "both class 1 ('Cardigan') and class 2"},
                                             {"crane", "both class 7"},
                                             {"tab", "line 2: the label 'tab' is none"},
                                             {"9", "0 to 8"},
                                             {"99999999999999999999", "0 to 8"},
                                             {"-1", "'-1'"},
                                             {"1.5", "'1.5'"},
                                             {"5,000", "is none"},
                                             {"n02123045", "WordNet"},
                                             {"caf\xe9", "is not UTF-8"}};
    int32_t found;
    for (int i = 0; i < COUNT_OF(fits); i++) {
        ASSERT_OK(match_one(fits[i].label, model, COUNT_OF(model), &found));
        ck_assert_int_eq(found, fits[i].class_index);
    }
    for (int i = 0; i < COUNT_OF(misfits); i++)
        ASSERT_FAILS(match_one(misfits[i][0], model, COUNT_OF(model), &found), SACCADE_ERROR_FORMAT,
                     misfits[i][1]);
}
END_TEST

START_TEST(a_synonym_in_its_own_case_is_not_passed_over)
{
    static const char *const model[] = {"Cardigan, Cardigan Welsh corgi", "cardigan"};
    int32_t found;
    ASSERT_FAILS(match_one("Cardigan", model, 2, &found), SACCADE_ERROR_FORMAT, "fits both");
    ASSERT_OK(match_one("cardigan", model, 2, &found));
    ck_assert_int_eq(found, 1);
}
END_TEST

START_TEST(names_never_match_a_model_without_any)
{
    int32_t found;
    ASSERT_FAILS(match_one("cat", (const char *[]){"LABEL_0", "1"}, 2, &found),
                 SACCADE_ERROR_FORMAT, "has no names for them, so use class numbers");
}
END_TEST

/* The classes of a new model, each followed by '|'. */
static saccade_status find_classes(const char *rows, int32_t count, char found[128])
{
    write_text("labels.csv", rows);
    saccade_dataset *dataset;
    ASSERT_OK(open_here(&dataset));
    char **labels = NULL;
    const saccade_status status = find_labels(dataset, &labels, &count);
    *found = 0;
    for (int32_t i = 0; status == SACCADE_OK && i < count; i++)
        sprintf(strchr(found, 0), "%s|", labels[i]);
    if (status == SACCADE_OK)
        ASSERT_OK(saccade_dataset_match(dataset, (const char **)labels, count, (int32_t[8]){0}));
    labels_release(labels, count);
    saccade_dataset_destroy(dataset);
    return status;
}

START_TEST(a_slip_makes_no_class)
{
    char found[128];
    ASSERT_OK(find_classes("a.png;sea\u00a0lion\nb.png;sea lion\nc.png;sea \u200b lion\n"
                           "d.png;10,0\ne.png;10\nf.png;9\n",
                           0, found));
    ck_assert_str_eq(found, "9|10|sea lion|");
    const char *cases = "a.png,été\nb.png,Été\nc.png,e\u0301te\u0301\n";
    ASSERT_FAILS(find_classes(cases, 0, found), SACCADE_ERROR_FORMAT,
                 "line 2: the label 'Été' is nearly 'été', on line 1; spell them alike, or set "
                 "classes to 2");
    ASSERT_OK(find_classes(cases, 2, found));
    ck_assert_str_eq(found, "Été|été|");
    ASSERT_FAILS(find_classes("a.png,1\nb.png,NaN\n", 0, found), SACCADE_ERROR_FORMAT,
                 "line 2: the label 'NaN' looks like a missing value");
    ASSERT_OK(find_classes("a.png,EU\nb.png,NA\n", 2, found));
    ASSERT_FAILS(find_classes("a.png,1\nb.png,caf\xe9\n", 0, found), SACCADE_ERROR_FORMAT,
                 "labels.csv: line 2: the label 'caf\xe9' is not UTF-8");
}
END_TEST

START_TEST(numerals_that_are_names_are_not_positions)
{
    static const char *const model[] = {"1", "10", "2"};
    int32_t found;
    ASSERT_OK(match_one("1", model, 3, &found));
    ck_assert_int_eq(found, 0);
    ASSERT_FAILS(match_one("0", model, 3, &found), SACCADE_ERROR_FORMAT, "'0' is none");
}
END_TEST

START_TEST(a_million_rows_match_twenty_thousand_classes)
{
    enum { ROWS = 1000000, CLASSES = 20000 };
    static char names[CLASSES][32];
    static const char *model[CLASSES];
    static int32_t classes[ROWS];
    for (int i = 0; i < CLASSES; i++) {
        sprintf(names[i], "kind %d, sort %d", i, i);
        model[i] = names[i];
    }
    FILE *file = fopen(temporary_path("labels.csv"), "w");
    for (int i = 0; i < ROWS; i++)
        fprintf(file, "%d.jpg,Sort_%d\n", i, i % CLASSES);
    fclose(file);
    saccade_dataset *dataset;
    ASSERT_OK(open_here(&dataset));
    ck_assert_uint_eq(saccade_dataset_count(dataset), ROWS);
    ASSERT_OK(saccade_dataset_match(dataset, model, CLASSES, classes));
    int wrong = 0;
    for (int i = 0; i < ROWS; i++)
        wrong += classes[i] != i % CLASSES;
    ck_assert_int_eq(wrong, 0);
    saccade_dataset_destroy(dataset);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_number_matches_however_it_is_spelled);
    tcase_add_test(tests, labels_match_by_the_closest_rule);
    tcase_add_test(tests, a_synonym_in_its_own_case_is_not_passed_over);
    tcase_add_test(tests, names_never_match_a_model_without_any);
    tcase_add_test(tests, a_slip_makes_no_class);
    tcase_add_test(tests, numerals_that_are_names_are_not_positions);
    tcase_add_test(tests, a_million_rows_match_twenty_thousand_classes);
}
