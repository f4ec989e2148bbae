/* A failure prints its property and seed. */
#include "properties.h"

#include "core/random.h"

#include <stdio.h>
#include <sys/mman.h>

static random_source source;

int draw_int(int low, int high)
{
    return low + (int)random_below(&source, high - low + 1);
}

double draw_real(double low, double high)
{
    return low + (high - low) * random_unit(&source);
}

uint8_t *draw_pixels(int width, int height)
{
    uint8_t *rgb = test_memory((size_t)width * height, 3);
    const int kind = draw_int(0, 3), block = draw_int(2, 7), ground = draw_int(0, 255);
    for (int i = 0; i < 3 * width * height; i++) {
        const int x = i / 3 % width, y = i / 3 / width, noise = draw_int(0, 255);
        const int levels[] = {noise, (x / block + y / block) % 2 * 255, ground + block * x + 3 * y,
                              noise < 16 ? 255 - ground : ground};
        rgb[i] = (uint8_t)levels[kind];
    }
    return rgb;
}

int turned_source(int width, int height, int turn, int index)
{
    const int x = turn & 4 ? index / height : index % width;
    const int y = turn & 4 ? index % height : index / width;
    return (turn & 2 ? height - 1 - y : y) * width + (turn & 1 ? width - 1 - x : x);
}

saccade_image *turned_view(const uint8_t *rgb, int width, int height, int turn)
{
    const int64_t across = turn & 1 ? -3 : 3, down = (int64_t)width * (turn & 2 ? -3 : 3);
    const saccade_view view = {.size = sizeof view,
                               .format = SACCADE_FORMAT_RGB,
                               .type = SACCADE_TYPE_U8,
                               .data = rgb + (size_t)3 * turned_source(width, height, turn, 0),
                               .width = turn & 4 ? height : width,
                               .height = turn & 4 ? width : height,
                               .row_stride = turn & 4 ? across : down,
                               .pixel_stride = turn & 4 ? down : across,
                               .channel_stride = 1};
    saccade_image *image;
    ASSERT_OK(saccade_image_from_view(&view, &image));
    return image;
}

enum { MOST_PROPERTIES = 32 };
static const property *properties[MOST_PROPERTIES];
static int *unfinished_seeds; /* shared with the tests' processes, since a failure ends one */

START_TEST(holds_for_every_case)
{
    const long cases = properties[_i]->cases * test_effort();
    for (int seed = 1; seed <= cases; seed++) {
        unfinished_seeds[_i] = seed;
        source = random_for(seed, 0, 0);
        properties[_i]->check();
        reset_test_data();
    }
    unfinished_seeds[_i] = 0;
}
END_TEST

static void name_failures(void)
{
    for (int i = 0; properties[i]; i++)
        if (unfinished_seeds[i])
            printf("'%s' fails at seed %d\n", properties[i]->name, unfinished_seeds[i]);
}

void add_tests(TCase *tests)
{
    const property *const lists[] = {filter_properties, selector_properties, resizer_properties,
                                     saving_properties};
    int count = 0;
    for (int i = 0; i < COUNT_OF(lists); i++)
        for (const property *each = lists[i]; each->name; each++)
            properties[count++] = each;
    unfinished_seeds = mmap(NULL, MOST_PROPERTIES * sizeof(int), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    tcase_add_unchecked_fixture(tests, NULL, name_failures);
    tcase_add_loop_test(tests, holds_for_every_case, 0, count);
}
