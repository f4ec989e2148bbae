/* Classifies a photo from its most salient patches. */
#include <saccade/saccade.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: classify MODEL_FOLDER IMAGE PATCHES\n");
        return 2;
    }
    saccade_options *options = NULL;
    saccade_context *context = NULL;
    saccade_image *image = NULL;
    saccade_smt *model = NULL;
    saccade_result *result = NULL;
    const int failed =
        saccade_options_create(&options) || saccade_options_parse(options, "patches", argv[3]) ||
        saccade_context_create(options, &context) || saccade_image_load(argv[2], options, &image) ||
        saccade_smt_load(context, argv[1], options, &model) || saccade_result_create(&result) ||
        saccade_smt_classify(model, &image, 1, options, result);
    if (failed)
        fprintf(stderr, "%s\n", saccade_error_message());

    int32_t top[3];
    const size_t count = saccade_result_top(result, 0, top, 3); /* 0 after a failure */
    const float *probabilities = saccade_result_probabilities(result, 0, NULL);
    for (size_t i = 0; i < count; i++)
        printf("%.3f %s\n", probabilities[top[i]], saccade_smt_label(model, top[i]));

    saccade_result_destroy(result);
    saccade_smt_destroy(model);
    saccade_image_destroy(image);
    saccade_context_destroy(context);
    saccade_options_destroy(options);
    return failed;
}
