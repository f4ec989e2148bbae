/* Steps a TDFN episode as a steerable camera would: the model gets a tiny overview and then only
 * the regions that it asks for, never a whole frame. An image file stands in for the scene. */
#include <saccade/saccade.h>

#include <stdio.h>

enum { SENSOR = 128, THUMBNAIL = 4 }; /* pixels across; tdfn-mnist's overview has 4 */
static uint8_t sensor[SENSOR][SENSOR][3], thumbnail[THUMBNAIL][THUMBNAIL][3];

/* Stands in for the camera, whose fast mode averages blocks of the sensor's pixels. */
static saccade_status expose(const char *path)
{
    enum { BLOCK = SENSOR / THUMBNAIL };
    saccade_image *scene = NULL, *seen = NULL;
    saccade_status status = saccade_image_load(path, NULL, &scene);
    if (status == SACCADE_OK)
        status = saccade_image_resize(scene, SENSOR, SENSOR, SACCADE_FILTER_BILINEAR, &seen);
    if (status == SACCADE_OK)
        status = saccade_image_read(seen, &sensor[0][0][0], sizeof sensor);
    saccade_image_destroy(seen);
    saccade_image_destroy(scene);

    uint32_t sums[THUMBNAIL][THUMBNAIL][3] = {0};
    for (int y = 0; y < SENSOR; y++)
        for (int x = 0; x < SENSOR; x++)
            for (int c = 0; c < 3; c++) {
                uint32_t *sum = &sums[y / BLOCK][x / BLOCK][c];
                *sum += sensor[y][x][c];
                thumbnail[y / BLOCK][x / BLOCK][c] = (uint8_t)(*sum / (BLOCK * BLOCK));
            }
    return status;
}

/* Reads out only the window that the model asks for, at the sensor's own resolution. */
static int look(const saccade_tdfn *model, saccade_episode *episode)
{
    const int32_t zoom = SENSOR / (int32_t)saccade_tdfn_property(model, SACCADE_TDFN_IMAGE_SIZE);
    const int32_t side = (int32_t)saccade_tdfn_property(model, SACCADE_TDFN_REGION_SIZE);
    int32_t x, y;
    if (saccade_episode_propose(episode, &x, &y) != SACCADE_OK)
        return 1;
    printf("looking at (%d, %d)\n", x, y);
    const int32_t left = (x - side / 2) * zoom, top = (y - side / 2) * zoom;
    saccade_image *region = NULL;
    const int failed = saccade_image_wrap(sensor[top][left], side * zoom, side * zoom,
                                          sizeof sensor[0], SACCADE_FORMAT_RGB, &region) ||
                       saccade_episode_fixate(episode, x, y, region);
    saccade_image_destroy(region);
    return failed;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: camera DIGIT_IMAGE\n");
        return 2;
    }
    saccade_context *context = NULL;
    saccade_tdfn *model = NULL;
    saccade_episode *episode = NULL;
    saccade_image *overview = NULL;
    int failed = expose(argv[1]) || saccade_context_create(NULL, &context) ||
                 saccade_tdfn_load(context, "tdfn-mnist", NULL, &model) ||
                 saccade_episode_create(model, NULL, &episode) ||
                 saccade_image_wrap(thumbnail, THUMBNAIL, THUMBNAIL, sizeof thumbnail[0],
                                    SACCADE_FORMAT_RGB, &overview) ||
                 saccade_episode_begin_overview(episode, overview);
    while (!failed && !saccade_episode_is_done(episode))
        failed = look(model, episode);

    if (failed) {
        fprintf(stderr, "%s\n", saccade_error_message());
    } else {
        const saccade_result *result = saccade_episode_result(episode);
        int32_t best;
        saccade_result_top(result, 0, &best, 1);
        printf("%.3f %s\n", saccade_result_probabilities(result, 0, NULL)[best],
               saccade_tdfn_label(model, best));
    }
    saccade_image_destroy(overview);
    saccade_episode_destroy(episode);
    saccade_tdfn_destroy(model);
    saccade_context_destroy(context);
    return failed;
}
