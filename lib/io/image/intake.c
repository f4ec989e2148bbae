#include "io/image/intake.h"

#include "core/error.h"
#include "io/image/image.h"
#include "io/image/resize_pass.h"

#include <string.h>

saccade_status resize_to_fill(const void *window, const saccade_image *image, resize_plan *plan)
{
    (void)image;
    const image_window *whole = window;
    *plan = (resize_plan){whole->width, whole->height, SACCADE_FILTER_BILINEAR, *whole};
    return SACCADE_OK;
}

void intake_release(intake *intake, const engine *engine)
{
    if (intake->memory)
        engine->backend->release(engine->context->device, intake->memory);
    host_buffer_release(&intake->weights);
    host_buffer_release(&intake->tables);
    host_buffer_release(&intake->faults);
    *intake = (struct intake){0};
}

int32_t count_device_images(saccade_image *const *images, int32_t count)
{
    int32_t found = 0;
    for (int32_t i = 0; i < count; i++)
        found += image_is_on_device(images[i]);
    return found;
}

static saccade_status check_device(const saccade_context *context, const saccade_image *image)
{
    if (image->device != context->traits.memory)
        return FAIL(SACCADE_ERROR_UNSUPPORTED,
                    "the image is in CUDA memory, which backend '%s' cannot read; use the cuda "
                    "backend, or copy it to the host",
                    context->backend->name);
    if (!context->backend->holds(context->device, image->data))
        return FAIL(SACCADE_ERROR_ARGUMENT,
                    "the image's pixels are not on CUDA device %d, which this context uses",
                    context->traits.ordinal);
    return SACCADE_OK;
}

static bool lie_alike(const saccade_image *a, const saccade_image *b)
{
    return a->device == b->device && a->width == b->width && a->height == b->height &&
           a->format == b->format && a->row_stride == b->row_stride &&
           a->pixel_stride == b->pixel_stride && a->channel_stride == b->channel_stride &&
           a->type == b->type && a->black == b->black && a->white == b->white;
}

static saccade_layout layout_of(const saccade_image *image)
{
    const int64_t green = image->format == SACCADE_FORMAT_GRAY ? 0 : image->channel_stride;
    const int64_t red = format_starts_with_blue(image->format) ? 2 * green : 0;
    const bool wide = image->type != SACCADE_TYPE_U8;
    return (saccade_layout){.type = image->type,
                            .has_alpha = format_has_alpha(image->format),
                            .row_stride = image->row_stride,
                            .pixel_stride = image->pixel_stride,
                            .offsets = {red, green, 2 * green - red, 3 * green},
                            .black = image->black,
                            .scale = wide ? 255 / ((double)image->white - image->black) : 1};
}

/* Neighbouring images that lie alike, and so go through the same one or two passes. */
typedef struct run {
    int32_t count, pass_count;
    size_t step; /* between the pictures of a series, of which only the first has an image; or 0 */
    resize_axis across, down;
    resize_axis *axes[2]; /* each pass's, or NULL to copy */
    saccade_resample_args passes[2];
} run;

static size_t output_size(const saccade_resample_args *pass)
{
    return (size_t)pass->width * pass->height * pass->channels;
}

static void plan_passes(run *run, const saccade_image *image, const resize_plan *plan,
                        int32_t channels)
{
    const image_window window = plan->window;
    run->across =
        resize_axis_measure(plan->filter, image->width, plan->width, window.left, window.width);
    run->down =
        resize_axis_measure(plan->filter, image->height, plan->height, window.top, window.height);
    const bool down_first = resize_goes_down_first(&run->across, &run->down);
    int32_t width = run->across.source.count, height = run->down.source.count;
    for (int turn = 0; turn < 2; turn++) {
        const bool down = down_first == (turn == 0);
        resize_axis *axis = down ? &run->down : &run->across;
        if (axis->max_taps == 0)
            continue;
        const saccade_layout packed = {.type = SACCADE_TYPE_U8,
                                       .row_stride = 3 * (int64_t)width,
                                       .pixel_stride = 3,
                                       .offsets = {0, 1, 2}};
        *(down ? &height : &width) = axis->count;
        run->axes[run->pass_count] = axis;
        run->passes[run->pass_count++] = (saccade_resample_args){
            0, width, height, 3, down, (int32_t)axis->max_taps, .layout = packed};
    }
    if (run->pass_count == 0)
        run->passes[run->pass_count++] = (saccade_resample_args){.width = width, .height = height};
    run->passes[0].layout = layout_of(image);
    run->passes[run->pass_count - 1].channels = channels;
}

static int32_t run_length(const run *run, saccade_image *const *images, int32_t left)
{
    enum { MOST_BETWEEN_PASSES = 256 << 20 };
    const size_t middle = run->pass_count == 2 ? output_size(run->passes) : 0;
    int32_t count = 1;
    while (count < left && (count + 1) * middle <= MOST_BETWEEN_PASSES &&
           lie_alike(images[0], images[count]))
        count++;
    return count;
}

/* The tables come first, and lie alike on the host and the device, so that one upload serves. */
typedef struct run_memory {
    const uint8_t **origins[2];
    int32_t *filters[2], *faults;
    size_t tables_size, size;
    uint8_t *middle;
} run_memory;

static run_memory lay_out(const run *run, char *base, bool only_tables)
{
    carver carver = {.base = base};
    run_memory memory = {0};
    for (int32_t i = 0; i < run->pass_count; i++) {
        const resize_axis *axis = run->axes[i];
        memory.origins[i] = carve(&carver, run->count, sizeof(uint8_t *));
        if (axis)
            memory.filters[i] = carve(&carver, axis->count, (2 + axis->max_taps) * sizeof(int32_t));
    }
    memory.faults = carve(&carver, run->count, sizeof(int32_t));
    memory.tables_size = carver.used;
    if (run->pass_count == 2 && !only_tables)
        memory.middle = carve(&carver, run->count, output_size(run->passes));
    memory.size = carver.used;
    return memory;
}

static saccade_status reserve(intake *intake, engine *engine, size_t size)
{
    if (size <= intake->size)
        return SACCADE_OK;
    TRY(engine_finish(engine)); /* earlier runs may still need the old memory */
    engine->backend->release(engine->context->device, intake->memory);
    intake->memory = engine->backend->allocate(engine->context->device, size);
    intake->size = intake->memory ? size : 0;
    if (!intake->memory)
        return FAIL(SACCADE_ERROR_MEMORY, "out of memory for %zu bytes of resizing", size);
    return SACCADE_OK;
}

static saccade_status fill_filters(intake *intake, resize_axis *axis, int32_t *filters)
{
    TRY(host_buffer_reserve(&intake->weights, resize_axis_bytes(axis), 1));
    resize_axis_weigh(axis, intake->weights.data);
    for (size_t i = 0; i < (size_t)axis->count; i++, filters += 2 + axis->max_taps) {
        filters[0] = axis->spans[i].first;
        filters[1] = axis->spans[i].count;
        for (int32_t tap = 0; tap < filters[1]; tap++)
            filters[2 + tap] = axis->taps[i * axis->max_taps + tap].weight;
    }
    return SACCADE_OK;
}

static saccade_status resize_run(intake *intake, engine *engine, run *run,
                                 const saccade_image *const *images, int32_t *faults,
                                 uint8_t *pixels)
{
    const run_memory sizes = lay_out(run, NULL, false);
    TRY(host_buffer_reserve(&intake->tables, sizes.tables_size, 1));
    TRY(reserve(intake, engine, sizes.size));
    const run_memory host = lay_out(run, intake->tables.data, true);
    const run_memory device = lay_out(run, intake->memory, false);
    memset(intake->tables.data, 0, sizes.tables_size);
    for (int32_t i = 0; i < run->count; i++) {
        const saccade_image *image = images[run->step ? 0 : i];
        if (!run->step)
            TRY(check_device(engine->context, image));
        host.origins[0][i] = image->data + i * run->step +
                             run->down.source.first * image->row_stride +
                             run->across.source.first * image->pixel_stride;
        if (run->pass_count == 2)
            host.origins[1][i] = device.middle + i * output_size(run->passes);
    }
    for (int32_t i = 0; i < run->pass_count && host.filters[i]; i++)
        TRY(fill_filters(intake, run->axes[i], host.filters[i]));
    engine->backend->upload(engine->stream, intake->memory, intake->tables.data, sizes.tables_size);
    for (int32_t i = 0; i < run->pass_count; i++) {
        saccade_resample_args pass = run->passes[i];
        pass.images = run->count;
        pass.filters = device.filters[i];
        pass.origins = device.origins[i];
        pass.output = i + 1 < run->pass_count ? device.middle : pixels;
        pass.faults = device.faults;
        engine->backend->resample(engine->stream, &pass);
    }
    if (images[0]->type != SACCADE_TYPE_U8)
        engine->backend->download(engine->stream, faults, device.faults,
                                  run->count * sizeof(int32_t));
    return SACCADE_OK;
}

saccade_status intake_run(intake *intake, engine *engine, saccade_image *const *images,
                          int32_t count, resize_rule rule, const void *user, int32_t channels,
                          uint8_t *pixels)
{
    if (count_device_images(images, count) == 0)
        return SACCADE_OK;
    TRY(host_buffer_reserve(&intake->faults, count, sizeof(int32_t)));
    int32_t *faults = memset(intake->faults.data, 0, count * sizeof(int32_t));
    intake->checked = count;
    for (int32_t first = 0; first < count;) {
        run run = {.count = 1};
        if (image_is_on_device(images[first])) {
            resize_plan plan;
            TRY(rule(user, images[first], &plan));
            TRY(resize_check_scale(images[first], plan.width, plan.height));
            plan_passes(&run, images[first], &plan, channels);
            run.count = run_length(&run, images + first, count - first);
            TRY(resize_run(intake, engine, &run, (const saccade_image *const *)images + first,
                           faults + first,
                           pixels + first * output_size(&run.passes[run.pass_count - 1])));
        }
        first += run.count;
    }
    return SACCADE_OK;
}

saccade_status intake_resize_series(intake *intake, engine *engine, const saccade_image *first,
                                    int32_t count, size_t step, const resize_plan *plan,
                                    uint8_t *pixels)
{
    run run = {.count = count, .step = step};
    plan_passes(&run, first, plan, 3);
    return resize_run(intake, engine, &run, &first, NULL, pixels);
}

saccade_status intake_finish(intake *intake, engine *engine, saccade_status status, size_t first)
{
    const int32_t checked = intake->checked, *faults = intake->faults.data;
    intake->checked = 0;
    if (status != SACCADE_OK) {
        engine_abandon(engine);
        return status;
    }
    TRY(engine_finish(engine));
    for (int32_t i = 0; i < checked; i++)
        if (faults[i])
            return FAIL(SACCADE_ERROR_ARGUMENT,
                        "image %zu holds NaN, infinity or a value outside its range", first + i);
    return SACCADE_OK;
}
