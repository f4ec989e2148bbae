/* labels.csv, class folders, and matching their labels to a model's. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_file(const char *name, const void *bytes, size_t size)
{
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
        mkdir(temporary_path("%.*s", (int)(slash - name), name), 0700);
    write_whole_file(temporary_path("%s", name), bytes, size);
}

static void write_text(const char *name, const char *text)
{
    write_file(name, text, strlen(text));
}

/* A photo is known by its width. */
static void write_photo(const char *name, int32_t width)
{
    saccade_image *image;
    uint8_t *png;
    size_t size;
    ASSERT_OK(saccade_image_wrap("12345678", width, 1, width, SACCADE_FORMAT_GRAY, &image));
    ASSERT_OK(saccade_image_encode_png(image, &png, &size));
    write_file(name, png, size);
    saccade_bytes_destroy(png);
    saccade_image_destroy(image);
}

static saccade_status open_here(saccade_dataset **dataset)
{
    return saccade_dataset_open(temporary_path("%s", ""), NULL, dataset);
}

/* `expected` lists each sample as "width:label ". */
static void assert_samples(const char *expected)
{
    saccade_dataset *dataset;
    ASSERT_OK(open_here(&dataset));
    char found[256] = "";
    for (size_t i = 0; i < saccade_dataset_count(dataset); i++) {
        saccade_image *image;
        ASSERT_OK(saccade_dataset_image(dataset, i, &image));
        sprintf(strchr(found, 0), "%d:%s ", saccade_image_width(image),
                saccade_dataset_label(dataset, i));
        saccade_image_destroy(image);
    }
    ck_assert_str_eq(found, expected);
    saccade_dataset_destroy(dataset);
}

static const char *const same_tables[] = {
    "file,label\nb b.JPG,cat\nsub/é.png,7\n",
    "\xef\xbb\xbf\"file\",\"label\"\r\n\"b b.JPG\",\" cat \"\r\n\"sub\\é.png\",\"7\"",
    "file,label\rb b.JPG,cat\rsub/e\xcc\x81.png,7\r",
    "sep=;\nFile;LABEL\nb b.JPG;cat\n;\nsub/é.png;7\n\n",
    "\tfile\tlabel\n0\tb b.JPG\tcat\n1\tsub/é.png\t7\n",
    "Holiday photos, 2024\n,,\n\nfile , label,\n b b.JPG , cat\xc2\xa0,\n./sub/é.png,7,\n",
    "label,notes,class,file\ncat,\"two\nlines, \"\"quoted\"\"\",x,b b.JPG\n7,,y,sub/é.png\n",
    "File_Name,Class\nb b.JPG,cat\nsub/é.png,7\n",
    "# file,label\nb b.JPG,cat\nfile,label\nsub/é.png,7\n",
    "cat;b b.JPG\n7;sub/é.png\n",
};

START_TEST(tables_as_people_save_them_read_alike)
{
    write_photo("b b.JPG", 1);
    write_photo("sub/é.png", 2);
    write_text(_i % 2 ? "Labels.CSV" : "labels.csv", same_tables[_i]);
    assert_samples("1:cat 2:7 ");
}
END_TEST

static const char *const bad_tables[][2] = {
    {"", "labels.csv: found no header"},
    {"foto,klasse\na.jpg,1\n", "labels.csv: found no header"},
    {"file,label\n", "labels.csv: lists no photos"},
    {"file,label\r\n\r\na.jpg\r\n", "labels.csv: line 3: 'a.jpg' has no label"},
    {"file,label,notes\na.jpg,1,\"x\ny\"\n,2\n", "line 4: the file name is missing"},
    {"file,label\na.jpg,tabby, tabby cat\n", "line 2: 3 cells"},
    {"file,label\na.jpg,1\nb.jpg,\"2\nc.jpg,3\n", "line 3: a quotation mark"},
    {"file,class,category\na.jpg,1,2\n", "line 1: several columns"},
};

START_TEST(a_bad_table_names_its_line_and_cause)
{
    write_text("labels.csv", bad_tables[_i][0]);
    saccade_dataset *dataset;
    ASSERT_FAILS(open_here(&dataset), SACCADE_ERROR_FORMAT, bad_tables[_i][1]);
    ck_assert_ptr_null(dataset);
}
END_TEST

START_TEST(utf16_is_named)
{
    write_file("labels.csv", "\xff\376f\0i\0", 6);
    saccade_dataset *dataset;
    ASSERT_FAILS(open_here(&dataset), SACCADE_ERROR_FORMAT, "UTF-16");
}
END_TEST

START_TEST(a_bad_photo_fails_alone)
{
    write_photo("e\xcc\x81.png", 1);
    write_photo("wide.png", 3);
    write_text("labels.csv", "file,label\ngone.png,0\né.png,1\nwide.png,2\n");
    saccade_options *options = options_from("max_pixels=2");
    saccade_dataset *dataset;
    ASSERT_OK(saccade_dataset_open(temporary_path("."), options, &dataset));
    saccade_options_destroy(options);
    saccade_image *image;
    ASSERT_FAILS(saccade_dataset_image(dataset, 0, &image), SACCADE_ERROR_IO, "gone.png: No such");
    ck_assert_ptr_nonnull(strstr(saccade_error_message(), "labels.csv: line 2"));
    ASSERT_FAILS(saccade_dataset_image(dataset, 2, &image), SACCADE_ERROR_LIMIT, "wide.png");
    ASSERT_FAILS(saccade_dataset_image(dataset, 3, &image), SACCADE_ERROR_ARGUMENT, "no sample 3");
    ck_assert_ptr_null(saccade_dataset_label(dataset, 3));
    ASSERT_OK(saccade_dataset_image(dataset, 1, &image));
    saccade_image_destroy(image);
    saccade_dataset_destroy(dataset);
}
END_TEST

START_TEST(class_folders_list_in_byte_order_without_clutter)
{
    write_photo("été/no extension", 5);
    write_photo("cat/more/a.webp", 4);
    write_photo("cat/a.jpg", 3);
    write_photo("cat/B b.JPEG", 2);
    write_photo("Dog/z.png", 1);
    ck_assert_int_eq(symlink("Dog", temporary_path("linked")), 0);
    const char *clutter[] = {
        ".DS_Store", "README.md",       "cat/._a.jpg",        "cat/Thumbs.db",
        "cat/a.xmp", "cat/desktop.ini", "__MACOSX/cat/a.jpg", "cat/.ipynb_checkpoints/a.jpg"};
    for (int i = 0; i < COUNT_OF(clutter); i++)
        write_text(clutter[i], "clutter");
    assert_samples("1:Dog 2:cat 3:cat 4:cat 1:linked 5:été ");
}
END_TEST

START_TEST(a_model_saved_among_the_classes_is_no_class)
{
    write_photo("cat/a.png", 1);
    write_text("model/config.json", "{}");
    write_text("model/model.safetensors", "weights");
    write_text("model/training.safetensors.partial", "weights");
    assert_samples("1:cat ");
}
END_TEST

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

START_TEST(photos_are_found_after_a_change_of_directory)
{
    write_photo("cat/a.png", 3);
    saccade_dataset *dataset;
    saccade_image *image;
    ck_assert_int_eq(chdir(temporary_path(".")), 0);
    ASSERT_OK(saccade_dataset_open(".", NULL, &dataset));
    ck_assert_int_eq(chdir("cat"), 0);
    ASSERT_OK(saccade_dataset_image(dataset, 0, &image));
    ck_assert_int_eq(saccade_image_width(image), 3);
    saccade_image_destroy(image);
    saccade_dataset_destroy(dataset);
}
END_TEST

START_TEST(no_photo_vanishes)
{
    write_text("cat/a.gif", "GIF89a");
    write_text("cat/b.unheard-of", "?");
    ck_assert_int_eq(symlink("gone", temporary_path("cat/c.jpg")), 0);
    saccade_dataset *dataset;
    saccade_image *image;
    ASSERT_OK(open_here(&dataset));
    ASSERT_FAILS(saccade_dataset_image(dataset, 0, &image), SACCADE_ERROR_UNSUPPORTED,
                 "a.gif: GIF");
    ASSERT_FAILS(saccade_dataset_image(dataset, 1, &image), SACCADE_ERROR_FORMAT, "b.unheard-of");
    ASSERT_FAILS(saccade_dataset_image(dataset, 2, &image), SACCADE_ERROR_IO, "c.jpg");
    saccade_dataset_destroy(dataset);
    write_photo("loose.jpg", 1);
    ASSERT_FAILS(open_here(&dataset), SACCADE_ERROR_FORMAT, "'loose.jpg' has no label");
}
END_TEST

START_TEST(a_folder_that_is_no_data_set_is_refused)
{
    saccade_dataset *dataset;
    ASSERT_FAILS(saccade_dataset_open(temporary_path("gone"), NULL, &dataset), SACCADE_ERROR_IO,
                 "gone: No such");
    ASSERT_FAILS(open_here(&dataset), SACCADE_ERROR_FORMAT, "found no labels.csv");
    write_photo("train/cat/a.png", 1);
    write_photo("val/cat/a.png", 1);
    ASSERT_FAILS(open_here(&dataset), SACCADE_ERROR_FORMAT, "splits, not classes");
    ck_assert_int_eq(symlink(".", temporary_path("val/cat/loop")), 0);
    ASSERT_FAILS(saccade_dataset_open(temporary_path("val"), NULL, &dataset), SACCADE_ERROR_IO,
                 "symbolic links");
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
    } fits[] = {
        {"tabby, tabby cat", 0}, {"tabby", 0},     {"Tabby_Cat", 0}, {"Cardigan", 1},
        {"cardigan", 2},         {"tank suit", 3}, {"MAILLOT", 4},   {"Golden_Retriever", 5},
        {"e\314\201clair", 6},   {"8", 8},         {"007", 7},       {"5.0", 5}};
    static const char *const misfits[][2] = {{"CARDIGAN", "both class 1 ('Cardigan') and class 2"},
                                             {"crane", "both class 7"},
                                             {"tab", "line 2: the label 'tab' is none"},
                                             {"9", "0 to 8"},
                                             {"99999999999999999999", "0 to 8"},
                                             {"-1", "'-1'"},
                                             {"1.5", "'1.5'"},
                                             {"caf\xe9", "is none"}};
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
    tcase_add_loop_test(tests, tables_as_people_save_them_read_alike, 0, COUNT_OF(same_tables));
    tcase_add_loop_test(tests, a_bad_table_names_its_line_and_cause, 0, COUNT_OF(bad_tables));
    tcase_add_test(tests, utf16_is_named);
    tcase_add_test(tests, a_bad_photo_fails_alone);
    tcase_add_test(tests, class_folders_list_in_byte_order_without_clutter);
    tcase_add_test(tests, a_model_saved_among_the_classes_is_no_class);
    tcase_add_test(tests, a_number_matches_however_it_is_spelled);
    tcase_add_test(tests, photos_are_found_after_a_change_of_directory);
    tcase_add_test(tests, no_photo_vanishes);
    tcase_add_test(tests, a_folder_that_is_no_data_set_is_refused);
    tcase_add_test(tests, labels_match_by_the_closest_rule);
    tcase_add_test(tests, numerals_that_are_names_are_not_positions);
    tcase_add_test(tests, a_million_rows_match_twenty_thousand_classes);
}
