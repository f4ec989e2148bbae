/* Reading labels.csv and class folders. */
#include "folders.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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
    "Labels for \"pets\" and 5\" nails\nfile,label\nb b.JPG,cat\nsub/é.png,7\n",
    "Made from *.jpg\nfile,\"date\ntaken\",label\nb b.JPG,1,\"cat\n\"\nsub/é.png,2,7\n\x1a",
    "sep=;\nHoliday photos\n\nb b.JPG\u00a0;cat\nsub/é.png;7\n",
    "sep=,\nb b.JPG,cat\nsub/é.png,7\n",
    ",label\nb\u00a0b.JPG,cat\nsub/é.png,7\n",
    "Width,ClassId,Path,image_id\n1,cat,b b.JPG,x\n2,7,sub/é.png,y\n",
    "filename,class\nb b.JPG,cat\n\ufeffclass,filename\n7,sub/é.png\n",
    "| file | label |\n|:---|---|\n| b b.JPG | cat |\n| sub/é.png | 7 |\n",
    "file,label\nb b.JPG,cat\nsub/é.png,7\nTotal,2\n",
    "Files,Classes\n2,2\n\nfile,label\nb b.JPG,cat\nsub/é.png,7\n",
    "Images, labels\nfile;label\nb b.JPG;cat\nsub/é.png;7\n",
    "Images,Classes\nb b.JPG,cat\nsub/é.png,7\n",
    "file,label\n.DS_Store,\nb b.JPG,cat\nsub\\Thumbs.db,7\nsub/._é.png,7\nsub/é.png,7\n",
    "b b.JPG,cat\n.ipynb_checkpoints/a.png,.ipynb_checkpoints\n__MACOSX/a.png,cat\nsub/é.png,7\n",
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
    {"foto,klasse\na.jpg,1\n", "labels.csv: found no header: line 1 is 'foto,klasse'; name one"},
    {"Photos\n,file\n0,a.jpg\n", "found no header: line 2 is ',file'"},
    {"a.jpg,tabby, tabby cat\nb.jpg,oak\n", "found no header: line 1 is 'a.jpg,tabby"},
    {"5\" nail.jpg,tool\nb.jpg,oak\n", "found no header: line 1"},
    {"a.jpg,1,x\nfile,label,notes\nz.jpg,2,y\n", "line 1: 'a.jpg' is above the header"},
    {"file,label\na.jpg,1\nb.jpg,#N/A\n", "line 3: the label '#N/A' is a spreadsheet's error"},
    {"file,label\na.jpg,cat\nb.jpg,cat\na.jpg,dog\n",
     "line 4: 'a.jpg' is labelled 'dog', but 'cat' on line 2"},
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

START_TEST(every_row_that_names_a_photo_is_a_sample)
{
    write_photo("total", 1);
    write_photo(".cache/a.png", 2);
    write_text("labels.csv", "file,label\ntotal,1\n.cache/a.png,2\n.cache/a.png,2.0\n");
    assert_samples("1:1 2:2 2:2.0 ");

    write_photo("lost+found/a.png", 3);
    write_text("labels.csv", "cat;x,.cache/a.png\ndog,lost+found/a.png\n");
    assert_samples("2:cat;x ");
    char table[PATH_MAX];
    snprintf(table, sizeof table, "%s,cat\n", temporary_path("lost+found/a.png"));
    write_text("lost+found/labels.csv", table);
    saccade_dataset *dataset;
    ASSERT_OK(saccade_dataset_open(temporary_path("lost+found"), NULL, &dataset));
    ck_assert_uint_eq(saccade_dataset_count(dataset), 1);
    saccade_dataset_destroy(dataset);
}
END_TEST

START_TEST(classes_may_share_the_names_of_splits)
{
    write_photo("valid/a.png", 1);
    write_photo("invalid/a.png", 2);
    write_photo("test/a.png", 3);
    assert_samples("2:invalid 3:test 1:valid ");
}
END_TEST

START_TEST(a_missing_photo_comes_with_advice)
{
    static const char *const causes[] = {"as CSV UTF-8", "no drive letter", "with its extension",
                                         "é.png: No such"};
    write_text("labels.csv", "file,label\ncaf\xe9.png,0\nC:\\pets\\a.png,0\n0042,0\né.png,0\n");
    saccade_dataset *dataset;
    saccade_image *image;
    ASSERT_OK(open_here(&dataset));
    for (int i = 0; i < COUNT_OF(causes); i++)
        ASSERT_FAILS(saccade_dataset_image(dataset, i, &image), SACCADE_ERROR_IO, causes[i]);
    saccade_dataset_destroy(dataset);
}
END_TEST

START_TEST(a_pipe_is_an_error_and_no_wait)
{
    write_photo("cat/b.png", 1);
    ck_assert_int_eq(mkfifo(temporary_path("cat/a.png"), 0600), 0);
    saccade_dataset *dataset;
    saccade_image *image;
    for (int listed = 0; listed < 2; listed++) {
        ASSERT_OK(open_here(&dataset));
        ASSERT_FAILS(saccade_dataset_image(dataset, 0, &image), SACCADE_ERROR_IO,
                     "a.png: is a pipe");
        saccade_dataset_destroy(dataset);
        write_text("labels.csv", "cat/a.png,cat\n");
    }
    ck_assert_int_eq(rename(temporary_path("cat/a.png"), temporary_path("labels.csv")), 0);
    ASSERT_FAILS(open_here(&dataset), SACCADE_ERROR_IO, "labels.csv: is a pipe");
}
END_TEST

START_TEST(links_neither_lose_nor_repeat_photos)
{
    write_photo("cat/2024/a.png", 1);
    static const char *const links[][3] = {
        {"dog", "unmounted/dog", "the link 'dog' leads nowhere"},
        {"dog", "dog", "dog: Too many levels"},
        {"cat/latest", "2024", "cat/latest: symbolic links lead to this folder a second time"},
        {"cat/2024/up", "../..", "cat/2024/up: symbolic links lead"}};
    for (int i = 0; i < COUNT_OF(links); i++) {
        saccade_dataset *dataset;
        ck_assert_int_eq(symlink(links[i][1], temporary_path("%s", links[i][0])), 0);
        ASSERT_FAILS(open_here(&dataset), SACCADE_ERROR_IO, links[i][2]);
        ck_assert_int_eq(unlink(temporary_path("%s", links[i][0])), 0);
    }
    ck_assert_int_eq(symlink("gone", temporary_path("README.md")), 0);
    assert_samples("1:cat ");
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
    const char *clutter[] = {".DS_Store",
                             "README.md",
                             "cat/._a.jpg",
                             "cat/Thumbs.db",
                             "cat/a.xmp",
                             "cat/desktop.ini",
                             "__MACOSX/cat/a.jpg",
                             "cat/.ipynb_checkpoints/a.jpg",
                             "cat/_DS_Store",
                             "cat/Thumbs.db:encryptable",
                             "System Volume Information/WPSettings.dat"};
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
    write_text("run/config.json", "{}");
    write_photo("plots/loss.png", 1);
    ASSERT_FAILS(open_here(&dataset), SACCADE_ERROR_FORMAT, "splits, not classes");
    ck_assert_int_eq(symlink(".", temporary_path("val/cat/loop")), 0);
    ASSERT_FAILS(saccade_dataset_open(temporary_path("val"), NULL, &dataset), SACCADE_ERROR_IO,
                 "symbolic links");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, tables_as_people_save_them_read_alike, 0, COUNT_OF(same_tables));
    tcase_add_loop_test(tests, a_bad_table_names_its_line_and_cause, 0, COUNT_OF(bad_tables));
    tcase_add_test(tests, every_row_that_names_a_photo_is_a_sample);
    tcase_add_test(tests, classes_may_share_the_names_of_splits);
    tcase_add_test(tests, a_missing_photo_comes_with_advice);
    tcase_add_test(tests, a_pipe_is_an_error_and_no_wait);
    tcase_add_test(tests, links_neither_lose_nor_repeat_photos);
    tcase_add_test(tests, utf16_is_named);
    tcase_add_test(tests, a_bad_photo_fails_alone);
    tcase_add_test(tests, class_folders_list_in_byte_order_without_clutter);
    tcase_add_test(tests, a_model_saved_among_the_classes_is_no_class);
    tcase_add_test(tests, photos_are_found_after_a_change_of_directory);
    tcase_add_test(tests, no_photo_vanishes);
    tcase_add_test(tests, a_folder_that_is_no_data_set_is_refused);
}
