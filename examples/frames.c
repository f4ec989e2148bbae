/* Classifies frames that arrive in the caller's own buffer, as from a camera. The buffer is wrapped
 * once and the result is reused, so the loop copies no frame. */
#include <saccade/saccade.h>

#include <stdio.h>
#include <string.h>

/* Blue, green, red and an unused byte, with padding after each row. */
enum { WIDTH = 320, HEIGHT = 240, STRIDE = 4 * WIDTH + 64, FRAMES = 4 };
static uint8_t buffer[HEIGHT][STRIDE];

/* Stands in for the camera: a bright box crosses a dark scene from the top left. */
static void capture(size_t frame)
{
    const size_t left = 20 + frame * WIDTH / FRAMES, top = 15 + frame * HEIGHT / FRAMES;
    memset(buffer, 40, sizeof buffer);
    for (size_t row = top; row < top + 30; row++)
        memset(&buffer[row][4 * left], 230, sizeof(uint8_t[40][4]));
}

static void report(size_t frame, const saccade_smt *model, const saccade_result *result)
{
    const int64_t columns = saccade_smt_property(model, SACCADE_SMT_INPUT_WIDTH) /
                            saccade_smt_property(model, SACCADE_SMT_PATCH_SIZE);
    const int32_t first = saccade_result_patches(result, 0, NULL)[0];
    int32_t best;
    printf("frame %zu: looked first at row %d, column %d: %s\n", frame, (int)(first / columns),
           (int)(first % columns),
           saccade_result_top(result, 0, &best, 1) ? saccade_smt_label(model, best) : "no classes");
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: frames MODEL_FOLDER\n");
        return 2;
    }
    saccade_options *options = NULL;
    saccade_context *context = NULL;
    saccade_smt *model = NULL;
    saccade_image *image = NULL;
    saccade_result *result = NULL;
    int failed =
        saccade_options_create(&options) || saccade_context_create(options, &context) ||
        saccade_smt_load(context, argv[1], options, &model) ||
        saccade_options_set_int(options, "patches",
                                saccade_smt_property(model, SACCADE_SMT_PATCH_COUNT) / 4) ||
        saccade_image_wrap(buffer, WIDTH, HEIGHT, STRIDE, SACCADE_FORMAT_BGRX, &image) ||
        saccade_result_create(&result);

    for (size_t frame = 0; frame < FRAMES && !failed; frame++) {
        capture(frame);
        failed = saccade_smt_classify(model, &image, 1, options, result) != SACCADE_OK;
        if (!failed)
            report(frame, model, result);
    }
    if (failed)
        fprintf(stderr, "%s\n", saccade_error_message());

    saccade_result_destroy(result);
    saccade_image_destroy(image);
    saccade_smt_destroy(model);
    saccade_context_destroy(context);
    saccade_options_destroy(options);
    return failed;
}
