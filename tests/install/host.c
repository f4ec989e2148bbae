/* A program with its own FFTW and OpenBLAS. It prints their state, which must be the same whether
 * or not it is built WITH_SACCADE, and classifies an image in between if it is. */
#include <saccade/saccade.h>

#include <cblas.h>
#include <fftw3.h>
#include <stdio.h>
#include <stdlib.h>

static int classify(const char *folder, const char *path)
{
#ifdef WITH_SACCADE
    saccade_options *options = NULL;
    saccade_context *context = NULL;
    saccade_image *image = NULL;
    saccade_smt *model = NULL;
    saccade_result *result = NULL;
    if (saccade_options_create(&options) || saccade_options_set_int(options, "patches", 4) ||
        saccade_context_create(options, &context) || saccade_image_load(path, options, &image) ||
        saccade_smt_load(context, folder, options, &model) || saccade_result_create(&result) ||
        saccade_smt_classify(model, &image, 1, options, result))
        return 1;
    fprintf(stderr, "%a\n", saccade_result_embedding(result, 0, NULL)[0]);
    saccade_result_destroy(result);
    saccade_smt_destroy(model);
    saccade_image_destroy(image);
    saccade_context_destroy(context);
    saccade_options_destroy(options);
#else
    (void)folder;
    (void)path;
#endif
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    printf("threads at the start: %d\n", openblas_get_num_threads());
    openblas_set_num_threads(3);
    float signal[] = {1, 2, 3, 4}, square[4];
    fftwf_plan plan = fftwf_plan_r2r_1d(4, signal, signal, FFTW_R2HC, FFTW_ESTIMATE);

    if (classify(argv[1], argv[2]))
        return 1;

    printf("threads at the end: %d\n", openblas_get_num_threads());
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, signal, 2, signal, 2, 0,
                square, 2);
    fftwf_execute(plan);
    printf("product %g, sum %g\n", square[3], signal[0]);
    fftwf_export_wisdom_to_file(stdout); /* would list libsaccade's plans if FFTW were shared */
    fftwf_destroy_plan(plan);
    return 0;
}
