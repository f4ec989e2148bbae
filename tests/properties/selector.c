#include "properties.h"

#include <stdbool.h>

typedef struct grid {
    int patch, width, height, columns, count;
} grid;

static grid draw_grid(void)
{
    grid grid = {.patch = draw_int(1, 9)};
    grid.width = draw_int(grid.patch, 60);
    grid.height = draw_int(grid.patch, 60);
    grid.columns = grid.width / grid.patch;
    grid.count = grid.columns * (grid.height / grid.patch);
    return grid;
}

static saccade_selector *open_selector(const grid *grid, const char *selection)
{
    saccade_context *context = context_from("threads=%d", draw_int(1, 3));
    saccade_options *options = options_from("patch_size=%d selection=%s seed=%d", grid->patch,
                                            selection, draw_int(0, 1000));
    saccade_selector *selector;
    ASSERT_OK(saccade_selector_create(context, options, &selector));
    saccade_options_destroy(options);
    saccade_context_destroy(context);
    return selector;
}

/* Small whole values sum exactly, and often tie. */
static void a_map_ranks_as_a_stable_sort_of_its_sums(void)
{
    const grid grid = draw_grid();
    const int spread = draw_int(0, 1) ? 1 : 1000, wanted = draw_int(1, grid.count);
    float *map = test_memory((size_t)grid.width * grid.height, sizeof(float));
    double *sums = test_memory(grid.count, sizeof(double));
    for (int i = 0; i < grid.width * grid.height; i++) {
        const int column = i % grid.width / grid.patch, row = i / grid.width / grid.patch;
        map[i] = (float)draw_int(-spread, spread);
        if (column < grid.columns && row * grid.columns < grid.count)
            sums[row * grid.columns + column] += map[i];
    }
    const saccade_view view = {.size = sizeof view,
                               .format = SACCADE_FORMAT_GRAY,
                               .type = SACCADE_TYPE_F32,
                               .data = map,
                               .width = grid.width,
                               .height = grid.height,
                               .row_stride = (int64_t)sizeof(float) * grid.width,
                               .pixel_stride = sizeof(float)};
    saccade_selector *selector = open_selector(&grid, "saliency");
    int32_t *patches = test_memory(wanted, sizeof(int32_t));
    float *scores = test_memory(grid.count, sizeof(float));
    ASSERT_OK(saccade_selector_select_map(selector, &view, wanted, patches));
    ASSERT_OK(saccade_selector_scores(selector, scores, grid.count));
    assert_close(scores, sums, grid.count, 0);
    for (int rank = 0; rank < wanted; rank++) {
        int ahead = 0;
        for (int other = 0, patch = patches[rank]; other < grid.count; other++)
            ahead += sums[other] > sums[patch] || (sums[other] == sums[patch] && other < patch);
        if (ahead != rank)
            ck_abort_msg("patch %d is in place %d, not %d", patches[rank], rank, ahead);
    }
    saccade_selector_destroy(selector);
}

static void fewer_patches_in_any_batch_begin_one_order_of_all(void)
{
    enum { IMAGES = 3 };
    static const char *const selections[] = {"saliency", "random", "center", "grid"};
    const grid grid = draw_grid();
    saccade_selector *selector = open_selector(&grid, selections[draw_int(0, 3)]);
    saccade_image *images[IMAGES];
    for (int i = 0; i < IMAGES; i++) /* a transposed picture has as many patches */
        images[i] = turned_view(draw_pixels(grid.width, grid.height), grid.width, grid.height,
                                draw_int(0, 7));
    const size_t few = draw_int(1, grid.count);
    int32_t *batch = test_memory(IMAGES * few, sizeof(int32_t));
    int32_t *order = test_memory(grid.count, sizeof(int32_t));
    ASSERT_OK(saccade_selector_select_batch(selector, images, IMAGES, (int32_t)few, batch));
    for (int i = 0; i < IMAGES; i++) {
        ASSERT_OK(saccade_selector_select(selector, images[i], grid.count, order));
        ck_assert_mem_eq(batch + i * few, order, few * sizeof(int32_t));
        bool *seen = test_memory(grid.count, sizeof(bool));
        for (int rank = 0; rank < grid.count; seen[order[rank++]] = true)
            if (order[rank] < 0 || order[rank] >= grid.count || seen[order[rank]])
                ck_abort_msg("place %d holds patch %d", rank, order[rank]);
        saccade_image_destroy(images[i]);
    }
    saccade_selector_destroy(selector);
}

const property selector_properties[] = {
    {"a map ranks as a stable sort of its sums", 60, a_map_ranks_as_a_stable_sort_of_its_sums},
    {"fewer patches in any batch begin one order of all", 60,
     fewer_patches_in_any_batch_begin_one_order_of_all},
    {0}};
