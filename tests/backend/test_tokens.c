/* Conformance: operations on token rows, and the parallel loop. */
#include "rig.h"

#include <math.h>

static const size_t widths[] = {1, 3, 8, 31, 32, 45, 768, 1000};

START_TEST(layer_norm_in_place_and_far_from_zero)
{
    enum { ROWS = 37 };
    const size_t width = widths[_i], count = ROWS * width;
    const float *input = random_floats(count, 18, 22);
    const float *scale = random_floats(width, -2, 2), *bias = random_floats(width, -1, 1);
    double *expected = test_memory(count, sizeof(double));
    for (size_t start = 0; start < count; start += width) {
        double mean = 0, variance = 0;
        for (size_t i = 0; i < width; i++)
            mean += input[start + i] / (double)width;
        for (size_t i = 0; i < width; i++)
            variance += pow(input[start + i] - mean, 2) / (double)width;
        for (size_t i = 0; i < width; i++)
            expected[start + i] =
                (input[start + i] - mean) / sqrt(variance + 0.1) * scale[i] + bias[i];
    }
    float *rows = rig_output(count);
    rig.backend->upload(rig.stream, rows, input, count * sizeof(float));
    const saccade_normalize_args args = {
        ROWS, (int32_t)width, 0.1F, rows, rig_floats(scale, width), rig_floats(bias, width), rows};
    rig.backend->normalize(rig.stream, &args);
    assert_close(rig_fetch(rows, count), expected, count, 2e-5);
}
END_TEST

START_TEST(softmax_of_extreme_rows)
{
    const size_t width = widths[_i];
    const float ranges[][2] = {{-3, 3}, {-505, -495}, {-300, 300}};
    for (int r = 0; r < COUNT_OF(ranges); r++) {
        const float *input = random_floats(2 * width, ranges[r][0], ranges[r][1]);
        double *expected = test_memory(2 * width, sizeof(double)), totals[2] = {0};
        for (size_t i = 0; i < 2 * width; i++)
            totals[i / width] += exp((double)input[i]);
        for (size_t i = 0; i < 2 * width; i++)
            expected[i] = exp((double)input[i]) / totals[i / width];
        float *output = rig_output(2 * width);
        rig.backend->softmax(rig.stream, 2, (int32_t)width, rig_floats(input, 2 * width), output);
        assert_close(rig_fetch(output, 2 * width), expected, 2 * width, 5e-7);
    }
}
END_TEST

START_TEST(first_and_mean_tokens)
{
    const size_t width = widths[_i], starts[] = {0, 3, 12, 16};
    const saccade_batch batch = rig_batch((int32_t[]){3, 9, 4}, 3);
    const float *input = random_floats(16 * width, -1, 1), *rows = rig_floats(input, 16 * width);
    float *firsts = rig_output(6 * width), *means = rig_output(3 * width);
    rig.backend->first_tokens(rig.stream, &batch, 2, (int32_t)width, rows, firsts);
    rig.backend->mean_tokens(rig.stream, &batch, 2, (int32_t)width, rows, means);
    firsts = rig_fetch(firsts, 6 * width);
    double *expected = test_memory(3 * width, sizeof(double));
    for (size_t image = 0; image < 3; image++) {
        ck_assert_mem_eq(firsts + 2 * image * width, input + starts[image] * width,
                         2 * width * sizeof(float));
        const size_t first = starts[image] + 2, end = starts[image + 1];
        for (size_t i = first * width; i < end * width; i++)
            expected[image * width + i % width] += input[i] / (double)(end - first);
    }
    assert_close(rig_fetch(means, 3 * width), expected, 3 * width, 1e-6);
}
END_TEST

START_TEST(positions_follow_the_patch_lists)
{
    const size_t width = widths[_i], entries[] = {0, 1, 7, 2, 0, 1, 0, 1, 4};
    const int32_t patches[] = {5, 0, 2};
    const saccade_tokens tokens = {rig_batch((int32_t[]){4, 2, 3}, 3), 2,
                                   rig_copy(patches, sizeof patches)};
    const float *table = random_floats(8 * width, -1, 1);
    float *output = rig_output(9 * width);
    rig.backend->gather_positions(rig.stream, &tokens, (int32_t)width, rig_floats(table, 8 * width),
                                  output);
    output = rig_fetch(output, 9 * width);
    for (size_t row = 0; row < 9; row++)
        ck_assert_mem_eq(output + row * width, table + entries[row] * width, width * sizeof(float));
}
END_TEST

typedef struct tally {
    atomic_int visits[200], clashes, busy[64];
} tally;

static void count_visit(void *user, int32_t tile, int32_t worker, saccade_stream *stream)
{
    tally *tally = user;
    if (!stream || worker >= rig.context->threads || atomic_fetch_add(&tally->busy[worker], 1))
        tally->clashes++;
    tally->visits[tile]++;
    tally->busy[worker]--;
}

START_TEST(parallel_runs_each_tile_once)
{
    for (int32_t round = 0; round < 2000; round++) {
        tally tally = {0};
        const int32_t tiles = round % 200;
        rig.backend->parallel(rig.stream, tiles, count_visit, &tally);
        for (int32_t tile = 0; tile < 200; tile++)
            tally.clashes += tally.visits[tile] != (tile < tiles);
        ck_assert_int_eq(tally.clashes, 0);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    add_rig(tests);
    tcase_add_loop_test(tests, layer_norm_in_place_and_far_from_zero, 0, COUNT_OF(widths));
    tcase_add_loop_test(tests, softmax_of_extreme_rows, 0, COUNT_OF(widths));
    tcase_add_loop_test(tests, first_and_mean_tokens, 0, COUNT_OF(widths));
    tcase_add_loop_test(tests, positions_follow_the_patch_lists, 0, COUNT_OF(widths));
    tcase_add_test(tests, parallel_runs_each_tile_once);
}
