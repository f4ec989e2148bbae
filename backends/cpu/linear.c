/* Linear layers on weights that are packed once. */
#include "operations.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A block of input rows this deep and tall stays in the L2 cache while panels stream past. */
    BLOCK_DEPTH = 768,
    BLOCK_ROWS = 108,
    MOST_PANELS_PER_TASK = 4,
    TASKS_PER_LANE = 6
};

/* Panels of `panel_width` outputs, each stored input by input; the last is padded with zeros. */
struct saccade_weights {
    int32_t outputs, inputs, panels, panel_width;
    float *values;
};

static float *panel_at(const saccade_weights *weights, int64_t panel, int64_t input)
{
    return weights->values + (panel * weights->inputs + input) * weights->panel_width;
}

saccade_weights *cpu_weights_create(saccade_device *device, int32_t outputs, int32_t inputs)
{
    const int32_t width = device->kernels->panel_width, panels = (int32_t)divide_up(outputs, width);
    const size_t panel_size = (size_t)inputs * width * sizeof(float);
    saccade_weights *weights = malloc(sizeof *weights);
    if (!weights)
        return NULL;
    *weights = (saccade_weights){outputs, inputs, panels, width, cpu_allocate(panels * panel_size)};
    if (!weights->values) {
        free(weights);
        return NULL;
    }
    if (outputs % width)
        memset(panel_at(weights, panels - 1, 0), 0, panel_size);
    return weights;
}

void cpu_weights_destroy(saccade_device *device, saccade_weights *weights)
{
    (void)device;
    if (weights)
        free(weights->values);
    free(weights);
}

void cpu_weights_upload(saccade_stream *stream, saccade_weights *weights, int32_t first_row,
                        int32_t rows, const float *host)
{
    const int32_t width = weights->panel_width;
    for (int32_t done = 0, count; done < rows; done += count) {
        const int32_t row = first_row + done;
        count = (int32_t)smaller(width - row % width, rows - done);
        stream->kernels->transpose(count, weights->inputs, host + (int64_t)done * weights->inputs,
                                   weights->inputs, panel_at(weights, row / width, 0) + row % width,
                                   width);
    }
}

typedef struct linear_job {
    const saccade_linear_args *args;
    int32_t row_blocks, panel_groups, group_size;
} linear_job;

static void multiply_block(void *user, int32_t task, int32_t worker, saccade_stream *lane)
{
    (void)worker;
    const linear_job *job = user;
    const saccade_linear_args *args = job->args;
    const saccade_weights *weights = args->weights;
    const int64_t block = task / job->panel_groups;
    const int64_t row = args->rows * block / job->row_blocks;
    const int64_t first = (int64_t)(task % job->panel_groups) * job->group_size;
    const int64_t end = smaller(first + job->group_size, weights->panels);

    for (int64_t input = 0; input < weights->inputs; input += BLOCK_DEPTH) {
        const bool deepest = input + BLOCK_DEPTH >= weights->inputs;
        const float *addend = input == 0 ? args->residual : args->output;
        const float *after_group = deepest ? panel_at(weights, end % weights->panels, 0)
                                           : panel_at(weights, first, input + BLOCK_DEPTH);
        for (int64_t panel = first; panel < end; panel++) {
            const int64_t column = panel * weights->panel_width;
            const int64_t corner = row * weights->outputs + column;
            lane->kernels->multiply_panel(&(panel_product){
                .rows = (int32_t)(args->rows * (block + 1) / job->row_blocks - row),
                .columns = (int32_t)smaller(weights->panel_width, weights->outputs - column),
                .depth = (int32_t)smaller(BLOCK_DEPTH, weights->inputs - input),
                .input = args->input + row * args->input_stride + input,
                .input_stride = args->input_stride,
                .panel = panel_at(weights, panel, input),
                .next_panel = panel + 1 < end ? panel_at(weights, panel + 1, input) : after_group,
                .bias = input == 0 && args->bias ? args->bias + column : NULL,
                .addend = addend ? addend + corner : NULL,
                .output = args->output + corner,
                .output_stride = weights->outputs,
                .gelu = deepest && args->activation == SACCADE_ACTIVATION_GELU,
            });
        }
    }
}

void cpu_linear(saccade_stream *stream, const saccade_linear_args *args)
{
    const int64_t panels = args->weights->panels;
    linear_job job = {.args = args, .row_blocks = (int32_t)divide_up(args->rows, BLOCK_ROWS)};
    const int64_t wanted_tasks = (int64_t)TASKS_PER_LANE * stream->lane_count;
    job.group_size =
        (int32_t)smaller(divide_up(panels * job.row_blocks, wanted_tasks), MOST_PANELS_PER_TASK);
    job.panel_groups = (int32_t)divide_up(panels, job.group_size);
    cpu_parallel(stream, job.row_blocks * job.panel_groups, multiply_block, &job);
}
