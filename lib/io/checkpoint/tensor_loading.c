/* Streams weights from their files to the backend, a cache-sized chunk at a time, so that no second
 * copy of the model is ever in memory. */
#include "io/checkpoint/tensor_store.h"

#include "core/buffer.h"
#include "core/error.h"
#include "core/finite.h"
#include "core/options.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_VALUES = 65536,
    ROW_GROUP = 16, /* packed side by side, they fill cache lines that no other thread writes */
    BATCH_CHUNKS = 256
};

typedef struct chunk {
    const parameter *parameter;
    const stored_tensor *tensor;
    int64_t first_row, rows, columns;
} chunk;

typedef struct loading {
    engine *engine;
    const saccade_options *options;
    host_buffer *buffers; /* one for each worker */
    chunk batch[BATCH_CHUNKS];
    int32_t batch_size;
    int64_t queued, total; /* values */
} loading;

static void scale_rows(const chunk *chunk, float *values)
{
    const int64_t columns = chunk->columns;
    const parameter *parameter = chunk->parameter;
    if (!parameter->row_scales && parameter->factor == 1)
        return;
    for (int64_t row = 0; row < chunk->rows; row++, values += columns) {
        float scale = parameter->factor;
        if (parameter->row_scales)
            scale *= (*parameter->row_scales)[chunk->first_row + row];
        for (int64_t column = 0; column < columns; column++)
            values[column] *= scale;
    }
}

static saccade_status load_chunk(void *user, int32_t tile, int32_t worker, engine *lane)
{
    loading *job = user;
    const chunk *chunk = &job->batch[tile];
    const parameter *parameter = chunk->parameter;
    const size_t count = chunk->rows * chunk->columns;
    TRY(host_buffer_reserve(&job->buffers[worker], count, sizeof(float) + sizeof(uint16_t)));
    float *values = job->buffers[worker].data;
    void *scratch = values + count;

    TRY(tensor_read(chunk->tensor, chunk->first_row * chunk->columns, count, scratch, values));
    scale_rows(chunk, values);
    if (!all_finite(values, count))
        return FAIL(SACCADE_ERROR_NUMERIC, "%s: tensor '%s' holds NaN or infinity",
                    chunk->tensor->file->path, chunk->tensor->name);
    if (parameter->place != PLACE_NOWHERE)
        parameter_set_rows(parameter, lane, chunk->first_row, chunk->rows, values);
    return SACCADE_OK;
}

static saccade_status run_batch(loading *job)
{
    if (job->batch_size == 0)
        return SACCADE_OK;
    TRY(engine_parallel(job->engine, job->batch_size, load_chunk, job));
    job->batch_size = 0;
    return report_progress(job->options, job->queued, job->total);
}

static saccade_status queue_parameter(loading *job, const parameter *parameter,
                                      const stored_tensor *tensor)
{
    /* A tensor with no use, which may be absent, is read only for NaN: a sign of a damaged file. */
    const bool is_used = parameter->place != PLACE_NOWHERE;
    if (!is_used && !tensor)
        return SACCADE_OK;
    const int64_t columns = is_used ? parameter_columns(parameter) : 1;
    const int64_t rows = shape_value_count(&tensor->shape) / columns;
    const int64_t groups = CHUNK_VALUES / (ROW_GROUP * columns);
    const int64_t step = ROW_GROUP * (groups > 0 ? groups : 1);
    for (int64_t first = 0; first < rows; first += step) {
        const int64_t taken = rows - first < step ? rows - first : step;
        job->batch[job->batch_size++] = (chunk){parameter, tensor, first, taken, columns};
        job->queued += is_used ? taken * columns : 0;
        if (job->batch_size == BATCH_CHUNKS)
            TRY(run_batch(job));
    }
    return SACCADE_OK;
}

static saccade_status load_all(loading *job, const tensor_store *store,
                               const parameter_table *table)
{
    TRY(report_progress(job->options, 0, job->total));
    /* Host arrays come first, because they scale the others. */
    static const parameter_place order[] = {PLACE_HOST, PLACE_ARRAY, PLACE_NOWHERE, PLACE_MATRIX};
    for (size_t round = 0; round < sizeof order / sizeof *order; round++) {
        for (size_t i = 0; i < table->count; i++) {
            const parameter *parameter = &table->parameters[i];
            if (parameter->place == order[round])
                TRY(queue_parameter(job, parameter, tensor_store_find(store, parameter->name)));
        }
        TRY(run_batch(job));
    }
    return engine_finish(job->engine);
}

saccade_status tensor_store_load(const tensor_store *store, const parameter_table *table,
                                 engine *engine, const saccade_options *options)
{
    const int32_t workers = engine->context->threads;
    loading job = {.engine = engine, .options = options, .total = parameters_value_count(table)};
    job.buffers = calloc(workers, sizeof *job.buffers);
    if (!job.buffers)
        return FAIL_MEMORY();
    const saccade_status status = load_all(&job, store, table);
    for (int32_t worker = 0; worker < workers; worker++)
        host_buffer_release(&job.buffers[worker]);
    free(job.buffers);
    return status;
}
