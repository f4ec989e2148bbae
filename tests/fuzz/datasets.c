/* The files that list a data set. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { IMAGES_HEADER = 16, LABELS_HEADER = 8 };

static void check_idx_sample(const saccade_dataset *dataset, size_t sample, span images,
                             span labels)
{
    saccade_image *image;
    EXPECT_OK(saccade_dataset_image(dataset, sample, &image));
    const size_t pixels = (size_t)saccade_image_width(image) * saccade_image_height(image);
    uint8_t *rgb = malloc(3 * pixels);
    EXPECT(rgb);
    EXPECT_OK(saccade_image_read(image, rgb, 3 * pixels));
    if (images.bytes[0] == 0) { /* not gzipped */
        EXPECT(images.size == IMAGES_HEADER + pixels * saccade_dataset_count(dataset));
        for (size_t i = 0; i < pixels; i++)
            EXPECT(rgb[3 * i] == images.bytes[IMAGES_HEADER + sample * pixels + i]);
    }
    if (labels.bytes[0] == 0)
        EXPECT(strtol(saccade_dataset_label(dataset, sample), NULL, 10) ==
               labels.bytes[LABELS_HEADER + sample]);
    free(rgb);
    saccade_image_destroy(image);
}

/* The input is a file of images, then one of labels. Either may be gzipped. */
bool fuzz_idx(span input)
{
    const span images = next_part(&input);
    put_file("digits", "t10k-images-idx3-ubyte", images);
    put_file("digits", "t10k-labels-idx1-ubyte", input);
    saccade_dataset *dataset;
    if (!SUCCEEDS(saccade_dataset_open("digits", NULL, &dataset), "digits"))
        return false;
    check_idx_sample(dataset, 0, images, input);
    check_idx_sample(dataset, saccade_dataset_count(dataset) - 1, images, input);
    saccade_dataset_destroy(dataset);
    return true;
}

static saccade_dataset *open_labels(span text)
{
    put_file("photos", "labels.csv", text);
    saccade_dataset *dataset;
    return SUCCEEDS(saccade_dataset_open("photos", NULL, &dataset), "photos") ? dataset : NULL;
}

/* With a byte order mark and CRLF, the same text must give the same labels. */
static void check_as_windows_saves_it(span text, const saccade_dataset *plain)
{
    uint8_t *marked = malloc(2 * text.size + 3), *end = marked;
    EXPECT(marked);
    end = mempcpy(end, "\xEF\xBB\xBF", 3);
    for (size_t i = 0; i < text.size; i++) {
        if (text.bytes[i] == '\n')
            *end++ = '\r';
        *end++ = text.bytes[i];
    }
    saccade_dataset *dataset = open_labels((span){marked, end - marked});
    EXPECT(dataset && saccade_dataset_count(dataset) == saccade_dataset_count(plain));
    for (size_t i = 0; i < saccade_dataset_count(plain); i++) {
        const char *label = saccade_dataset_label(plain, i);
        EXPECT(strchr(label, '\n') || strcmp(label, saccade_dataset_label(dataset, i)) == 0);
    }
    saccade_dataset_destroy(dataset);
    free(marked);
}

static void check_matching(const saccade_dataset *dataset)
{
    static const char *const names[] = {
        "tabby, tabby cat", "dog", "Caf\xC3\xA9", "7", "crane", "Crane"};
    enum { NAMES = sizeof names / sizeof *names };
    const size_t count = saccade_dataset_count(dataset);
    int32_t *classes = malloc(count * sizeof *classes);
    EXPECT(classes);
    const bool matched = SUCCEEDS(saccade_dataset_match(dataset, names, NAMES, classes), "photos");
    for (size_t i = 0; i < count; i++) {
        const char *label = saccade_dataset_label(dataset, i);
        EXPECT(label && *label);
        EXPECT(!matched || (classes[i] >= 0 && classes[i] < NAMES));
        EXPECT(!matched || strcmp(label, "dog") != 0 || classes[i] == 1);
    }
    free(classes);
}

/* The input is labels.csv. Its photos are not opened, since their paths may lead anywhere. */
bool fuzz_labels(span input)
{
    saccade_dataset *dataset = open_labels(input);
    if (!dataset)
        return false;
    EXPECT(saccade_dataset_count(dataset) > 0);
    check_matching(dataset);
    const bool is_plain = input.bytes[0] < 0x80 && !memchr(input.bytes, '\r', input.size) &&
                          !memchr(input.bytes, 0, input.size);
    if (is_plain)
        check_as_windows_saves_it(input, dataset);
    saccade_dataset_destroy(dataset);
    return true;
}
