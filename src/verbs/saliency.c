#include "command.h"
#include "inputs.h"
#include "output.h"
#include "print.h"
#include "progress.h"
#include "text.h"

#include <math.h>
#include <stdlib.h>

/* Format 1.0, with the data aligned to 64 bytes. */
static bool write_npy(const char *path, const float *values, int32_t width, int32_t height)
{
    enum { PREFIX = 10, HEADER = 128 - PREFIX };
    const unsigned char prefix[PREFIX] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER, 0};
    char header[HEADER];
    snprintf(header, sizeof header, "{'descr': '%cf4', 'fortran_order': False, 'shape': (%d, %d)}",
             __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', height, width);
    output file;
    if (!output_open(&file, path))
        return false;
    fwrite(prefix, 1, PREFIX, file.stream);
    fprintf(file.stream, "%-*s\n", HEADER - 1, header);
    fwrite(values, sizeof *values, (size_t)width * (size_t)height, file.stream);
    return output_finish(&file);
}

static bool write_heat_map(const char *path, const saccade_image *image, const float *values,
                           size_t count)
{
    saccade_image *picture = NULL;
    const bool done =
        check(saccade_draw_heat_map(image, values, count, &picture)) && output_png(path, picture);
    saccade_image_destroy(picture);
    return done;
}

/* Zero is black, or mid-grey in a stage that has both signs. */
static bool write_grey(const char *path, const float *values, int32_t width, int32_t height,
                       int32_t stage)
{
    const size_t count = (size_t)width * (size_t)height;
    float largest = 1e-6f; /* rounding noise in a flat picture stays invisible */
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(values[i]));
    const bool is_signed = stage >= SACCADE_STAGE_LAPLACE && stage <= SACCADE_STAGE_SINE;
    const float black = is_signed ? -largest : 0;
    const float white = stage == SACCADE_STAGE_LUMINANCE ? 1 : largest;
    uint8_t *grey = allocate(count, 1);
    for (size_t i = 0; i < count; i++)
        grey[i] = (uint8_t)lrintf(255 * fminf(fmaxf((values[i] - black) / (white - black), 0), 1));
    saccade_image *picture = NULL;
    const bool done =
        check(saccade_image_wrap(grey, width, height, width, SACCADE_FORMAT_GRAY, &picture)) &&
        output_png(path, picture);
    saccade_image_destroy(picture);
    free(grey);
    return done;
}

static bool write_stage(const arguments *given, saccade_saliency *chain, const saccade_image *image)
{
    const char *file = given->operands[0], *path = argument_text(given, "output");
    const int32_t width = saccade_image_width(image), height = saccade_image_height(image);
    const int32_t stage = argument_choice(given, "stage");
    const size_t count = (size_t)width * (size_t)height;
    float *values = allocate(count, sizeof *values);

    const double start = clock_seconds();
    report_subject(file);
    bool done = check(saccade_saliency_run(chain, image)) &&
                check(saccade_saliency_read(chain, stage, values, count));
    report_subject(NULL);
    const double milliseconds = 1e3 * (clock_seconds() - start);

    if (text_has_extension(path, ".npy"))
        done = done && write_npy(path, values, width, height);
    else if (stage == SACCADE_STAGE_MAP)
        done = done && write_heat_map(path, image, values, count);
    else
        done = done && write_grey(path, values, width, height, stage);
    free(values);

    if (done && argument_switch(given, "json")) {
        print_json(json_pack("{s:o, s:o, s:s, s:i, s:i, s:f}", "file", json_text(file), "output",
                             json_text(path), "stage", argument_text(given, "stage"), "width",
                             width, "height", height, "milliseconds", milliseconds));
    } else if (done) {
        print_text(path);
        printf(": %s, %d x %d, %.1f ms\n", argument_text(given, "stage"), width, height,
               milliseconds);
    }
    return done;
}

static bool filter_file(const arguments *given)
{
    saccade_context *context = NULL;
    saccade_saliency *chain = NULL;
    saccade_image *image = NULL;
    const bool done = check(saccade_context_create(given->options, &context)) &&
                      check(saccade_saliency_create(context, given->options, &chain)) &&
                      check(saccade_image_load(given->operands[0], given->options, &image)) &&
                      write_stage(given, chain, image);
    saccade_image_destroy(image);
    saccade_saliency_destroy(chain);
    saccade_context_destroy(context);
    return done;
}

static int run(const arguments *given)
{
    const char *path = argument_text(given, "output");
    if (!path)
        return FAIL_USAGE("saliency needs -o OUT.png or -o OUT.npy");
    if (!text_has_extension(path, ".png") && !text_has_extension(path, ".npy"))
        return FAIL_USAGE("%s: the output's name must end in .png or .npy", path);
    inputs list = {0};
    const bool found = inputs_add_file(&list, given->operands[0]);
    const bool spared = inputs_spared(&list, path);
    inputs_release(&list);
    if (!spared)
        return EXIT_USAGE;
    return found && output_possible(path) && filter_file(given) ? EXIT_DONE : EXIT_FAILED;
}

static const flag flags[] = {
    {.name = "output",
     .letter = 'o',
     .kind = FLAG_TEXT,
     .value = "OUT.png|OUT.npy",
     .help = "the file to write"},
    {.name = "stage",
     .kind = FLAG_CHOICE,
     /* in the order of SACCADE_STAGE_* */
     .value = "luminance|contrast|laplace|cosine|sine|eccentricity|map",
     .default_text = "map",
     .help = "the stage of the filter chain to write"},
    {.name = ""},
};

const verb saliency_verb = {
    .name = "saliency",
    .summary = "draw or save the saliency map of a photo",
    .synopsis = "saccade saliency IMAGE -o OUT.png|OUT.npy [FLAG...]",
    .description =
        "Filters a JPEG, PNG or WebP photo at its own size. Luminance becomes local contrast, a "
        "ratio of Gaussians. From that come a Laplace response and cosine and sine responses, "
        "whose "
        "length is the eccentricity. The map is |D| = |laplace^2 - eccentricity^2|: large at "
        "corners, line ends and curves, and zero on flat areas and straight edges.\n\n"
        "OUT.npy holds the values as float32, height by width. OUT.png shows the map as heat over "
        "the dimmed photo, and any other stage in grey; laplace, cosine and sine have zero at "
        "mid-grey.",
    .examples = "saccade saliency cat.jpg -o map.png\n"
                "saccade saliency cat.jpg -o map.npy --sigma-surround 12 --tau 0.1\n"
                "saccade saliency cat.jpg -o contrast.png --stage contrast",
    .operand = "an image",
    .min_operands = 1,
    .max_operands = 1,
    .scopes = SACCADE_SCOPE_CONTEXT | SACCADE_SCOPE_IMAGE | SACCADE_SCOPE_SALIENCY,
    .flags = flags,
    .run = run,
};
