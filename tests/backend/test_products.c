/* Conformance: linear layers, plain products and attention. */
#include "rig.h"

#include <math.h>
#include <stdbool.h>

typedef struct shape {
    size_t rows, outputs, inputs;
} shape;

static const shape shapes[] = {
    {1, 1, 1},    {2, 7, 3},    {3, 9, 5},      {4, 16, 32},   {5, 17, 31},    {6, 24, 4},
    {7, 33, 769}, {50, 96, 64}, {13, 40, 1600}, {109, 15, 10}, {613, 131, 27},
};

static double gelu(double x)
{
    return x * (1 + erf(x / M_SQRT2)) / 2;
}

static saccade_weights *upload_weights(const float *matrix, size_t outputs, size_t inputs)
{
    saccade_weights *weights =
        rig.backend->weights_create(rig.context->device, (int32_t)outputs, (int32_t)inputs);
    ck_assert_ptr_nonnull(weights);
    const size_t cut = outputs / 3; /* rows arrive in any order, cut anywhere */
    rig.backend->weights_upload(rig.stream, weights, (int32_t)cut, (int32_t)(outputs - cut),
                                matrix + cut * inputs);
    rig.backend->weights_upload(rig.stream, weights, 0, (int32_t)cut, matrix);
    return weights;
}

static void check_linear(shape size, bool has_bias, bool has_gelu, bool has_residual, bool in_place)
{
    const size_t stride = size.inputs + 3, count = size.rows * size.outputs;
    const float *input = random_floats(size.rows * stride, -1, 1);
    const float *matrix = random_floats(size.outputs * size.inputs, -0.3F, 0.3F);
    const float *bias = random_floats(size.outputs, -1, 1), *residual = random_floats(count, -1, 1);
    double *expected = test_memory(count, sizeof(double));
    for (size_t i = 0; i < count; i++) {
        const size_t row = i / size.outputs, column = i % size.outputs;
        double sum = (has_bias ? bias[column] : 0) + (has_residual ? (double)residual[i] : 0);
        for (size_t k = 0; k < size.inputs; k++)
            sum += (double)input[row * stride + k] * matrix[column * size.inputs + k];
        expected[i] = has_gelu ? gelu(sum) : sum;
    }

    saccade_weights *weights = upload_weights(matrix, size.outputs, size.inputs);
    saccade_linear_args args = {
        .rows = (int32_t)size.rows,
        .activation = has_gelu ? SACCADE_ACTIVATION_GELU : SACCADE_ACTIVATION_NONE,
        .input = rig_floats(input, size.rows * stride - 3),
        .input_stride = (int64_t)stride,
        .weights = weights,
        .bias = has_bias ? rig_floats(bias, size.outputs) : NULL,
        .output = rig_output(count),
    };
    if (in_place)
        rig.backend->upload(rig.stream, args.output, residual, count * sizeof(float));
    if (has_residual)
        args.residual = in_place ? args.output : rig_floats(residual, count);
    rig.backend->linear(rig.stream, &args);
    assert_close(rig_fetch(args.output, count), expected, count, 3e-5);
    rig.backend->weights_destroy(rig.context->device, weights);
}

START_TEST(linear_with_every_ending)
{
    for (int bits = 0; bits < 12; bits++)
        check_linear(shapes[_i], bits & 1, bits & 2, bits >= 4, bits >= 8);
}
END_TEST

START_TEST(gelu_is_the_erf_form_and_keeps_nan)
{
    enum { COUNT = 4001 };
    float *input = test_memory(COUNT, sizeof(float));
    for (int i = 0; i < COUNT; i++)
        input[i] = (float)(i - 2000) / 200;
    input[0] = -1e30F;
    input[1] = 1e30F;
    input[2] = NAN;
    saccade_weights *one = upload_weights(&(float){1}, 1, 1);
    const saccade_linear_args args = {.rows = COUNT,
                                      .activation = SACCADE_ACTIVATION_GELU,
                                      .input = rig_floats(input, COUNT),
                                      .input_stride = 1,
                                      .weights = one,
                                      .output = rig_output(COUNT)};
    rig.backend->linear(rig.stream, &args);
    const float *output = rig_fetch(args.output, COUNT);
    ck_assert(isnan(output[2]));
    for (int i = 0; i < COUNT; i++)
        if (i != 2)
            assert_close(&output[i], &(double){gelu(input[i])}, 1,
                         3e-7 * fmax(1, (double)input[i]));
    rig.backend->weights_destroy(rig.context->device, one);
}
END_TEST

START_TEST(matmul_with_every_transpose)
{
    const size_t rows = shapes[_i].rows, columns = shapes[_i].outputs, inner = shapes[_i].inputs;
    const float *a = random_floats(rows * inner, -1, 1);
    const float *b = random_floats(inner * columns, -0.3F, 0.3F);
    for (int bits = 0; bits < 4; bits++) {
        const saccade_matmul_args args = {.rows = (int32_t)rows,
                                          .columns = (int32_t)columns,
                                          .inner = (int32_t)inner,
                                          .transpose_a = bits & 1,
                                          .transpose_b = bits >> 1,
                                          .a = rig_floats(a, rows * inner),
                                          .b = rig_floats(b, inner * columns),
                                          .c = rig_output(rows * columns)};
        double *expected = test_memory(rows * columns, sizeof(double));
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < columns; j++)
                for (size_t k = 0; k < inner; k++)
                    expected[i * columns + j] +=
                        (double)a[args.transpose_a ? k * rows + i : i * inner + k] *
                        b[args.transpose_b ? j * inner + k : k * columns + j];
        rig.backend->matmul(rig.stream, &args);
        assert_close(rig_fetch(args.c, rows * columns), expected, rows * columns, 3e-5);
    }
}
END_TEST

static const struct {
    int32_t heads, head_width, queries, images, lengths[4];
} attention_cases[] = {
    {1, 1, 0, 1, {1}},       {4, 8, 0, 3, {18, 2, 66}},
    {3, 64, 0, 1, {50}},     {2, 5, 0, 4, {7, 1, 33, 16}},
    {1, 19, 0, 2, {197, 3}}, {4, 8, 2, 3, {2, 9, 31}},
    {3, 80, 1, 2, {17, 25}},
};

/* One query of one head. `qkv` and `bias` start at the image, and `qkv` at the head too. */
static const double *attend(const float *qkv, const float *bias, size_t tokens, size_t width,
                            size_t head_width, size_t query, double *output)
{
    double *weights = test_memory(tokens, sizeof(double)), total = 0;
    for (size_t key = 0; key < tokens; key++) {
        double score = 0;
        for (size_t i = 0; i < head_width; i++)
            score += (double)qkv[query * 3 * width + i] * qkv[(key * 3 + 1) * width + i];
        total += weights[key] = exp(score / sqrt((double)head_width) + (bias ? bias[key] : 0));
    }
    for (size_t key = 0; key < tokens; key++) {
        weights[key] /= total;
        for (size_t i = 0; i < head_width; i++)
            output[i] += weights[key] * qkv[(key * 3 + 2) * width + i];
    }
    return weights;
}

START_TEST(attention_over_ragged_batches)
{
    const int32_t *lengths = attention_cases[_i / 2].lengths;
    saccade_attention_args args = {.batch = rig_batch(lengths, attention_cases[_i / 2].images),
                                   .heads = attention_cases[_i / 2].heads,
                                   .head_width = attention_cases[_i / 2].head_width,
                                   .queries = attention_cases[_i / 2].queries};
    const size_t rows = args.batch.rows, heads = args.heads, head_width = args.head_width;
    const size_t width = heads * head_width;
    const size_t count = width * (args.queries ? (size_t)args.queries * args.batch.images : rows);
    const float *qkv = random_floats(rows * 3 * width, -3, 3);
    const float *bias = _i % 2 ? random_floats(rows, 0, 3) : NULL;

    double *expected = test_memory(count, sizeof(double)), *output = expected;
    double *class_weights = test_memory(heads * rows, sizeof(double));
    for (size_t image = 0, start = 0; start < rows; start += lengths[image++]) {
        const size_t tokens = lengths[image],
                     queries = args.queries ? (size_t)args.queries : tokens;
        for (size_t i = 0; i < queries * heads; i++, output += head_width) {
            const double *weights =
                attend(qkv + start * 3 * width + i % heads * head_width, bias ? bias + start : NULL,
                       tokens, width, head_width, i / heads, output);
            if (i < heads)
                memcpy(class_weights + i * rows + start, weights, tokens * sizeof(double));
        }
    }

    args.qkv = rig_floats(qkv, rows * 3 * width);
    args.output = rig_output(count);
    if (bias) {
        args.key_bias = rig_floats(bias, rows);
        args.class_weights = rig_output(heads * rows);
    }
    rig.backend->attention(rig.stream, &args);
    assert_close(rig_fetch(args.output, count), expected, count, 2e-5);
    if (bias)
        assert_close(rig_fetch(args.class_weights, heads * rows), class_weights, heads * rows,
                     5e-6);
}
END_TEST

void add_tests(TCase *tests)
{
    add_rig(tests);
    tcase_add_loop_test(tests, linear_with_every_ending, 0, COUNT_OF(shapes));
    tcase_add_test(tests, gelu_is_the_erf_form_and_keeps_nan);
    tcase_add_loop_test(tests, matmul_with_every_transpose, 0, COUNT_OF(shapes));
    tcase_add_loop_test(tests, attention_over_ragged_batches, 0, 2 * COUNT_OF(attention_cases));
}
