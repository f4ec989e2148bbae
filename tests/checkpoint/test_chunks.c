/* Tensors far larger than the fixtures' span many chunks and batches, and each row must still land
 * in its place with its own scale. */
#include "checkpoint_support.h"

#include "io/checkpoint/tensor_store.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { PARTS = 150, ROWS = 37, COLUMNS = 2051, PART_SIZE = ROWS * COLUMNS };

/* Small whole numbers, which BF16 holds exactly. */
static float stored_value(size_t index)
{
    return (float)(index % 251) - 125;
}

static void write_tensors(void)
{
    const size_t count = ROWS + (size_t)PARTS * PART_SIZE;
    weights_file weights = {.header = json_object(), .data = malloc(2 * count), .size = 2 * count};
    for (size_t i = 0; i < count; i++) {
        const float value = stored_value(i);
        memcpy(weights.data + 2 * i, (const char *)&value + 2, 2);
    }
    json_object_set_new(weights.header, "scales",
                        json_pack("{s:s, s:[i], s:[i, i]}", "dtype", "BF16", "shape", ROWS,
                                  "data_offsets", 0, 2 * ROWS));
    for (int part = 0; part < PARTS; part++) {
        char name[16];
        snprintf(name, sizeof name, "%d", part);
        const int begin = 2 * (ROWS + part * PART_SIZE);
        json_object_set_new(weights.header, name,
                            json_pack("{s:s, s:[i, i], s:[i, i]}", "dtype", "BF16", "shape", ROWS,
                                      COLUMNS, "data_offsets", begin, begin + 2 * PART_SIZE));
    }
    ck_assert_int_eq(mkdir(COPY, 0700), 0);
    write_weights(&weights, 0);
}

static void load_stacked_matrix(engine *engine, saccade_weights **matrix)
{
    float *scales = NULL;
    parameter_table table = {0};
    for (int part = 0; part < PARTS; part++) {
        char name[16];
        snprintf(name, sizeof name, "%d", part);
        parameters_add(&table, "", name,
                       (parameter){.shape = SHAPE(ROWS, COLUMNS),
                                   .place = PLACE_MATRIX,
                                   .matrix = matrix,
                                   .part = part,
                                   .parts = PARTS,
                                   .factor = 0.5F,
                                   .row_scales = &scales});
    }
    parameters_add(&table, "", "scales",
                   (parameter){.shape = SHAPE(ROWS), .place = PLACE_HOST, .array = &scales});
    tensor_store store;
    ASSERT_OK(parameters_finish(&table));
    ASSERT_OK(tensor_store_open(&store, COPY, NULL));
    ASSERT_OK(tensor_store_check(&store, &table));
    ASSERT_OK(parameters_allocate(&table, engine->context));
    ASSERT_OK(tensor_store_load(&store, &table, engine, NULL));
    tensor_store_close(&store);
    parameters_release(&table);
}

START_TEST(rows_land_in_place)
{
    write_tensors();
    saccade_context *context = context_from("precision=f32 threads=%d", _i);
    engine engine;
    ASSERT_OK(engine_open(&engine, context));
    saccade_weights *matrix = NULL;
    load_stacked_matrix(&engine, &matrix);

    /* The CPU backend's memory is the host's. Every sum below is exact in a float. */
    static float input[COLUMNS], output[PARTS * ROWS];
    for (int column = 0; column < COLUMNS; column++)
        input[column] = (float)(column % 3 - 1);
    const saccade_linear_args product = {
        .rows = 1, .input = input, .input_stride = COLUMNS, .weights = matrix, .output = output};
    engine.backend->linear(engine.stream, &product);
    ASSERT_OK(engine_finish(&engine));
    for (size_t row = 0; row < COUNT_OF(output); row++) {
        float sum = 0;
        for (size_t column = 0; column < COLUMNS; column++)
            sum += input[column] * stored_value(ROWS + row * COLUMNS + column);
        ck_assert_float_eq(output[row], sum * 0.5F * stored_value(row % ROWS));
    }
    engine.backend->weights_destroy(context->device, matrix);
    engine_close(&engine);
    saccade_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rows_land_in_place, 1, 4);
}
