/* How a TDFN looks: batches, threads, episodes, policies and thresholds. */
#include "tdfn_support.h"

#include <math.h>
#include <pthread.h>

enum { IMAGES = 21 };

static const char *const rules[] = {"fixations=0",
                                    "fixations=5",
                                    "fixations=4 policy=sampled seed=3",
                                    "fixations=4 policy=random seed=3",
                                    "threshold=0.4 max_fixations=6",
                                    "threshold=0.4 max_fixations=6 policy=sampled",
                                    "threshold=0.4 max_fixations=6 policy=random"};

static saccade_tdfn *model;
static saccade_image *images[IMAGES];

/* Noise of many sizes; the smaller ones become blotches at the model's. */
static void open_scene(void)
{
    model = load_reference("threads=3");
    for (int i = 0; i < IMAGES; i++) {
        const int width = 1 + i * 5 % 17, height = 2 + i % 3;
        images[i] = wrap_pixels(random_bytes((size_t)3 * width * height), width, height,
                                SACCADE_FORMAT_RGB);
    }
}

static void close_scene(void)
{
    for (int i = 0; i < IMAGES; i++)
        saccade_image_destroy(images[i]);
    saccade_tdfn_destroy(model);
}

static size_t fixation_count(const saccade_result *result, size_t image)
{
    size_t count;
    saccade_result_fixations(result, image, &count);
    return count;
}

static bool same_bits(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

#define SAME(read, size) same_bits(read(a, in_a, NULL), read(b, in_b, NULL), size)

static bool same_answer(const saccade_result *a, size_t in_a, const saccade_result *b, size_t in_b)
{
    const size_t count = fixation_count(a, in_a);
    return count == fixation_count(b, in_b) &&
           (count == 0 || SAME(saccade_result_fixations, count * 2 * sizeof(int32_t))) &&
           SAME(saccade_result_logits, CLASSES * sizeof(float)) &&
           SAME(saccade_result_probabilities, CLASSES * sizeof(float)) &&
           SAME(saccade_result_embedding, WIDTH * sizeof(float));
}

START_TEST(batches_and_threads_change_nothing)
{
    saccade_tdfn *serial = load_reference("threads=1");
    saccade_result *together = classify_images(model, images, IMAGES, rules[_i]);
    saccade_result *shifted = classify_images(serial, images + 2, IMAGES - 2, rules[_i]);
    for (size_t i = 0; i < IMAGES; i++) {
        saccade_result *alone = classify_images(serial, images + i, 1, rules[_i]);
        ck_assert(same_answer(together, i, alone, 0));
        ck_assert(i < 2 || same_answer(shifted, i - 2, alone, 0));
        ck_assert_int_eq(saccade_result_macs(together, i), saccade_result_macs(alone, 0));
        saccade_result_destroy(alone);
    }
    saccade_result_destroy(shifted);
    saccade_result_destroy(together);
    saccade_tdfn_destroy(serial);
}
END_TEST

static const uint8_t *prepared_pixels(const saccade_image *image)
{
    uint8_t *pixels = test_memory(PIXELS, 1);
    saccade_image *prepared;
    ASSERT_OK(saccade_tdfn_prepare(model, image, &prepared));
    ASSERT_OK(saccade_image_read(prepared, pixels, PIXELS));
    saccade_image_destroy(prepared);
    return pixels;
}

static saccade_image *overview_of(const uint8_t *picture)
{
    enum { ROW = 3 * SIDE };
    uint8_t *pixels = test_memory((size_t)OVERVIEW * OVERVIEW, 3);
    for (size_t i = 0; i < (size_t)OVERVIEW * OVERVIEW * 3; i++) {
        const uint8_t *at = picture + i / 3 / OVERVIEW * 2 * ROW + i / 3 % OVERVIEW * 6 + i % 3;
        pixels[i] = (at[0] + at[3] + at[ROW] + at[ROW + 3] + 2) / 4;
    }
    return wrap_pixels(pixels, OVERVIEW, OVERVIEW, SACCADE_FORMAT_RGB);
}

START_TEST(an_episode_equals_classify)
{
    const bool on_demand = _i % 2;
    saccade_result *result = classify_images(model, images, IMAGES, rules[_i / 2]);
    saccade_episode *episode = create_episode(model, rules[_i / 2]);
    for (size_t i = 0; i < IMAGES; i++) {
        const uint8_t *picture = prepared_pixels(images[i]);
        saccade_image *overview = overview_of(picture);
        ASSERT_OK(on_demand ? saccade_episode_begin_overview(episode, overview)
                            : saccade_episode_begin(episode, images[i]));
        saccade_image_destroy(overview);
        for (int32_t x, y; !saccade_episode_is_done(episode);) {
            ASSERT_OK(saccade_episode_propose(episode, &x, &y));
            saccade_image *region = on_demand ? region_at(picture, x, y) : NULL;
            ASSERT_OK(saccade_episode_fixate(episode, x, y, region));
            saccade_image_destroy(region);
        }
        ck_assert(same_answer(result, i, saccade_episode_result(episode), 0));
    }
    saccade_episode_destroy(episode);
    saccade_result_destroy(result);
}
END_TEST

START_TEST(no_position_is_revisited_while_others_are_left)
{
    static const char *const settings[] = {"fixations=64", "fixations=64 policy=sampled",
                                           "fixations=64 policy=random"};
    saccade_result *result = classify_images(model, images, 4, settings[_i]);
    for (size_t image = 0; image < 4; image++) {
        const int32_t *fixation = saccade_result_fixations(result, image, NULL);
        ck_assert_uint_eq(fixation_count(result, image), 64);
        bool visited[SIDE][SIDE] = {0};
        for (int made = 0; made < 64; made++, fixation += 2) {
            const int32_t x = fixation[0], y = fixation[1];
            ck_assert(x >= 3 && x <= 9 && x % 2 == 1 && y >= 3 && y <= 9 && y % 2 == 1);
            ck_assert(visited[y][x] == (made >= POSITIONS));
            visited[y][x] = true;
        }
    }
    saccade_result_destroy(result);
}
END_TEST

START_TEST(draws_follow_the_map_or_are_uniform)
{
    enum { DRAWS = 4000 };
    saccade_episode *episode = create_episode(model, _i ? "policy=random" : "policy=sampled");
    float map[POSITIONS], shares[POSITIONS] = {0};
    ASSERT_OK(saccade_episode_begin(episode, images[1]));
    ASSERT_OK(saccade_episode_fixate(episode, 5, 3, NULL));
    ASSERT_OK(saccade_episode_read(episode, SACCADE_HEAD_GENERATOR, map, POSITIONS));
    for (int32_t draw = 0, x, y; draw < DRAWS; draw++)
        if (saccade_episode_propose(episode, &x, &y) == SACCADE_OK)
            shares[(y - 3) / 2 * 4 + (x - 3) / 2] += 1.0F / DRAWS;
    for (int i = 0; i < POSITIONS; i++) {
        const double chance = i == 1 ? 0 : _i ? 1.0 / (POSITIONS - 1) : map[i];
        assert_close(&shares[i], &chance, 1, 4 * sqrt(chance / DRAWS));
    }
    saccade_episode_destroy(episode);
}
END_TEST

START_TEST(the_seed_changes_the_draws)
{
    saccade_result *one = classify_images(model, images, 1, "fixations=8 policy=random seed=1");
    saccade_result *two = classify_images(model, images, 1, "fixations=8 policy=random seed=2");
    ck_assert(!same_answer(one, 0, two, 0));
    saccade_result_destroy(one);
    saccade_result_destroy(two);
}
END_TEST

static float confidence(const saccade_result *result, size_t image)
{
    int32_t best;
    ck_assert_uint_eq(saccade_result_top(result, image, &best, 1), 1);
    return saccade_result_probabilities(result, image, NULL)[best];
}

START_TEST(a_threshold_stops_at_the_first_sure_answer)
{
    static const char *const counts[] = {"fixations=0", "fixations=1", "fixations=2",
                                         "fixations=3"};
    saccade_result *fixed[4];
    for (int made = 0; made < 4; made++)
        fixed[made] = classify_images(model, images, IMAGES, counts[made]);
    saccade_result *result =
        classify_images(model, images, IMAGES, "threshold=0.4 max_fixations=3");
    int stops[4] = {0};
    for (size_t i = 0; i < IMAGES; i++) {
        int made = 0;
        while (made < 3 && confidence(fixed[made], i) < 0.4F)
            made++;
        ck_assert(same_answer(result, i, fixed[made], i));
        stops[made]++;
    }
    ck_assert_msg(stops[0] && stops[1] + stops[2] && stops[3],
                  "the images should stop at different times: %d %d %d %d", stops[0], stops[1],
                  stops[2], stops[3]);
    saccade_result_destroy(result);
    for (int made = 0; made < 4; made++)
        saccade_result_destroy(fixed[made]);
}
END_TEST

/* Two blocks with an MLP of 7, of which the last gives two tokens. */
static int encoder_count(int tokens)
{
    const int qkv = 2 * tokens * 9 * 27, attention = 2 * 9 * tokens * (tokens + 2);
    return qkv + attention + (tokens + 2) * (9 * 9 + 2 * 9 * 7);
}

START_TEST(macs_match_a_hand_count)
{
    const int low = 6 * 27 * 9 + encoder_count(6), high = 11 * 12 * 9 + encoder_count(11);
    const int classifier = 9 * 36 + 36 * CLASSES, generator = 9 * 36 + 36 * POSITIONS;
    const int random = low + 2 * high + encoder_count(6) + classifier;
    const int learned = random + encoder_count(2) + encoder_count(4) + 2 * generator;
    const struct {
        const char *settings;
        int macs;
    } cases[] = {{"fixations=0", low + encoder_count(2) + classifier},
                 {"fixations=2 policy=random", random},
                 {"fixations=2", learned},
                 {"threshold=1 max_fixations=2", learned + 2 * classifier}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        saccade_result *result = classify_images(model, images, 2, cases[i].settings);
        ck_assert_int_eq(saccade_result_macs(result, 1), cases[i].macs);
        saccade_result_destroy(result);
    }
    saccade_episode *episode = create_episode(model, "fixations=2");
    ASSERT_OK(saccade_episode_begin(episode, images[0]));
    for (int32_t x, y; !saccade_episode_is_done(episode);) {
        ASSERT_OK(saccade_episode_propose(episode, &x, &y));
        ASSERT_OK(saccade_episode_fixate(episode, x, y, NULL));
    }
    ck_assert_int_eq(saccade_result_macs(saccade_episode_result(episode), 0), cases[3].macs);
    saccade_episode_destroy(episode);
}
END_TEST

/* Returns the expected result if every answer matches it, or else NULL. */
static void *classify_repeatedly(void *expected)
{
    saccade_result *result;
    bool right = saccade_result_create(&result) == SACCADE_OK;
    for (size_t first = 0; right && first < IMAGES; first++) {
        right = saccade_tdfn_classify(model, images + first, IMAGES - first, NULL, result) ==
                SACCADE_OK;
        for (size_t i = first; right && i < IMAGES; i++)
            right = same_answer(result, i - first, expected, i);
    }
    saccade_result_destroy(result);
    return right ? expected : NULL;
}

START_TEST(four_threads_share_one_model)
{
    saccade_result *expected = classify_images(model, images, IMAGES, "");
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, classify_repeatedly, expected), 0);
    for (int i = 0; i < 4; i++) {
        void *outcome;
        ck_assert_int_eq(pthread_join(threads[i], &outcome), 0);
        ck_assert_ptr_nonnull(outcome);
    }
    saccade_result_destroy(expected);
}
END_TEST

START_TEST(a_supplied_region_leaves_the_image_as_it_was)
{
    const uint8_t *picture = prepared_pixels(images[3]);
    saccade_image *own = region_at(picture, 6, 6);
    saccade_episode *episodes[2];
    for (int i = 0; i < 2; i++) {
        episodes[i] = create_episode(model, "");
        ASSERT_OK(saccade_episode_begin(episodes[i], images[3]));
        ASSERT_OK(saccade_episode_fixate(episodes[i], 5, 5, images[4]));
        ASSERT_OK(saccade_episode_fixate(episodes[i], 6, 6, i ? own : NULL));
    }
    ck_assert(same_answer(saccade_episode_result(episodes[0]), 0,
                          saccade_episode_result(episodes[1]), 0));
    saccade_episode_destroy(episodes[0]);
    saccade_episode_destroy(episodes[1]);
    saccade_image_destroy(own);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_scene, close_scene);
    tcase_add_loop_test(tests, batches_and_threads_change_nothing, 0, COUNT_OF(rules));
    tcase_add_loop_test(tests, an_episode_equals_classify, 0, 2 * COUNT_OF(rules));
    tcase_add_loop_test(tests, no_position_is_revisited_while_others_are_left, 0, 3);
    tcase_add_loop_test(tests, draws_follow_the_map_or_are_uniform, 0, 2);
    tcase_add_test(tests, the_seed_changes_the_draws);
    tcase_add_test(tests, a_threshold_stops_at_the_first_sure_answer);
    tcase_add_test(tests, macs_match_a_hand_count);
    tcase_add_test(tests, four_threads_share_one_model);
    tcase_add_test(tests, a_supplied_region_leaves_the_image_as_it_was);
}
