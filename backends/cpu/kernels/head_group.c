/* Attention for narrow heads, and the backward pass for all. A vector's lanes hold four heads of
 * one or more tokens, so the softmax never sums across lanes and short sequences fill every lane.
 */
#include "simd.h"

#include <math.h>

enum { PACK = LANES / GROUP_HEADS }; /* tokens in a vector */

/* A plane holds `depth` vectors, one for each of a head's values, for every pack of tokens. */
typedef struct planes {
    int64_t tokens, packs, query_packs, depth;
    vec *queries, *keys, *values, *rest;
} planes;

static int64_t round_up(int64_t count, int64_t step)
{
    return (count + step - 1) / step * step;
}

size_t KERNEL(head_group_scratch)(int32_t tokens, int32_t head_width, bool backward)
{
    const size_t packs = round_up(tokens, PACK) / PACK, plane = packs * round_up(head_width, LANES);
    return sizeof(vec) * (backward ? 4 * plane + 2 * packs * tokens : 3 * plane + tokens);
}

/* Whether a square of PACK tokens, GROUP_HEADS heads and LANES values has no ragged edge. */
ALWAYS_INLINE bool is_whole(const head_group *group, int64_t tokens_left, int64_t values_left)
{
    return tokens_left >= PACK && group->heads == GROUP_HEADS && values_left >= LANES;
}

static void spread(const head_group *group, const float *rows, int64_t stride, int64_t tokens,
                   float scale, vec *plane)
{
    const int64_t head_width = group->head_width;
    for (int64_t token = 0; token < tokens; token += PACK) {
        for (int64_t value = 0; value < head_width; value += LANES, plane += LANES) {
            const float *corner = rows + token * stride + value;
            const bool whole = is_whole(group, tokens - token, head_width - value);
            vec square[LANES];
            if (whole) {
                UNROLL
                for (int i = 0; i < LANES; i++)
                    square[i] =
                        vec_load(corner + i / GROUP_HEADS * stride + i % GROUP_HEADS * head_width);
            } else {
                UNROLL
                for (int i = 0; i < LANES; i++)
                    square[i] = token + i / GROUP_HEADS < tokens && i % GROUP_HEADS < group->heads
                                    ? vec_load_up_to(corner + i / GROUP_HEADS * stride +
                                                         i % GROUP_HEADS * head_width,
                                                     head_width - value)
                                    : vec_set(0);
            }
            vec_transpose(square);
            UNROLL
            for (int i = 0; i < LANES; i++)
                plane[i] = square[i] * scale;
        }
    }
}

/* The queries are scaled so that 2^score is the softmax's numerator. */
static planes spread_qkv(const head_group *group)
{
    planes planes = {.tokens = group->tokens,
                     .packs = round_up(group->tokens, PACK) / PACK,
                     .query_packs = round_up(group->queries, PACK) / PACK,
                     .depth = round_up(group->head_width, LANES),
                     .queries = group->scratch};
    planes.keys = planes.queries + planes.packs * planes.depth;
    planes.values = planes.keys + planes.packs * planes.depth;
    planes.rest = planes.values + planes.packs * planes.depth;
    const int64_t width = group->width;
    spread(group, group->qkv, 3 * width, group->queries,
           (float)M_LOG2E / sqrtf((float)group->head_width), planes.queries);
    spread(group, group->qkv + width, 3 * width, group->tokens, 1, planes.keys);
    spread(group, group->qkv + 2 * width, 3 * width, group->tokens, 1, planes.values);
    return planes;
}

/* A token's four heads lie at intervals of LANES floats from here. */
ALWAYS_INLINE const float *quads_of(const vec *plane, int64_t depth, uint64_t token)
{
    return (const float *)(plane + token / PACK * depth) + token % PACK * GROUP_HEADS;
}

/* products[key] = pack . plane[key] */
ALWAYS_INLINE void dot_with_tokens(const planes *planes, const vec *pack, const vec *plane,
                                   vec *products)
{
    for (int64_t value = 0; value < planes->depth; value += LANES) {
        vec own[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            own[i] = pack[value + i];
        for (int64_t key = 0; key < planes->tokens; key++) {
            const float *quads = quads_of(plane + value, planes->depth, key);
            vec sums[2] = {own[0] * vec_load_quad(quads), own[1] * vec_load_quad(quads + LANES)};
            UNROLL
            for (int64_t i = 2; i < LANES; i++)
                sums[i % 2] = vec_fma(own[i], vec_load_quad(quads + i * LANES), sums[i % 2]);
            products[key] = value ? products[key] + (sums[0] + sums[1]) : sums[0] + sums[1];
        }
    }
}

/* Writes the softmax's numerators for one pack of queries, and returns 1 / their sum. */
ALWAYS_INLINE vec weigh_keys(const head_group *group, const planes *planes, int64_t pack,
                             vec *weights)
{
    dot_with_tokens(planes, planes->queries + pack * planes->depth, planes->keys, weights);
    for (int64_t key = 0; group->key_bias && key < planes->tokens; key++)
        weights[key] += group->key_bias[key] * (float)M_LOG2E;
    vec peak = weights[0], total = vec_set(0);
    for (int64_t key = 1; key < planes->tokens; key++)
        peak = vec_max(peak, weights[key]);
    for (int64_t key = 0; key < planes->tokens; key++) {
        /* The floor keeps slow subnormal numbers out of what follows. */
        weights[key] = vec_exp2(vec_max(vec_set(-60), weights[key] - peak));
        total += weights[key];
    }
    return 1 / total;
}

/* The rows of one pack of queries = scale * the sum of weights[key] * plane[key]. */
ALWAYS_INLINE void mix_tokens(const head_group *group, const planes *planes, int64_t pack,
                              const vec *weights, vec scale, const vec *plane, float *rows,
                              int64_t stride)
{
    const int64_t head_width = group->head_width, tokens_left = group->queries - pack * PACK;
    for (int64_t value = 0; value < head_width; value += LANES) {
        vec square[LANES] = {0};
        for (int64_t key = 0; key < planes->tokens; key++) {
            const float *quads = quads_of(plane + value, planes->depth, key);
            UNROLL
            for (int64_t i = 0; i < LANES; i++)
                square[i] = vec_fma(weights[key], vec_load_quad(quads + i * LANES), square[i]);
        }
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] *= scale;
        vec_transpose(square);
        float *corner = rows + pack * PACK * stride + value;
        const bool whole = is_whole(group, tokens_left, head_width - value);
        UNROLL
        for (int i = 0; i < LANES; i++) {
            const int64_t at = i / GROUP_HEADS * stride + i % GROUP_HEADS * head_width;
            if (whole)
                vec_store(corner + at, square[i]);
            else if (i / GROUP_HEADS < tokens_left && i % GROUP_HEADS < group->heads)
                vec_store_up_to(corner + at, square[i], head_width - value);
        }
    }
}

void KERNEL(attend_group)(const head_group *shared)
{
    const head_group group = *shared; /* a copy, which no store can alias */
    const planes planes = spread_qkv(&group);
    for (int64_t pack = 0; pack < planes.query_packs; pack++) {
        const vec inverse = weigh_keys(&group, &planes, pack, planes.rest);
        mix_tokens(&group, &planes, pack, planes.rest, inverse, planes.values, group.output,
                   group.width);
    }
}

/* Each key's row = scale * the sum over queries of weights[query][key] * plane[query]. */
ALWAYS_INLINE void mix_queries(const head_group *group, const planes *planes, const vec *weights,
                               float scale, const vec *plane, float *rows)
{
    const int64_t head_width = group->head_width;
    for (int64_t key = 0; key < planes->tokens; key++, rows += 3 * group->width) {
        for (int64_t value = 0; value < head_width; value += LANES) {
            vec square[LANES] = {0};
            for (int64_t pack = 0; pack < planes->query_packs; pack++) {
                UNROLL
                for (int i = 0; i < LANES; i++)
                    square[i] = vec_fma(weights[pack * planes->tokens + key],
                                        plane[pack * planes->depth + value + i], square[i]);
            }
            vec_transpose(square);
            UNROLL
            for (int i = GROUP_HEADS; i < LANES; i++)
                square[i % GROUP_HEADS] += square[i];
            UNROLL
            for (int head = 0; head < GROUP_HEADS; head++)
                if (head < group->heads)
                    vec_store_up_to(rows + head * head_width + value, square[head] * scale,
                                    head_width - value);
        }
    }
}

/* Recomputes the attention weights, so that the forward pass need not keep them. */
void KERNEL(attend_group_backward)(const head_group *shared)
{
    const head_group group = *shared;
    const planes planes = spread_qkv(&group);
    const int64_t width = group.width, tokens = planes.tokens;
    vec *output_gradients = planes.rest, *weights = planes.rest + planes.packs * planes.depth;
    vec *score_gradients = weights + planes.packs * tokens;
    spread(&group, group.output_gradient, width, group.queries, 1, output_gradients);

    const vec scale = vec_set(1 / sqrtf((float)group.head_width));
    for (int64_t pack = 0; pack < planes.query_packs; pack++) {
        vec *weight = weights + pack * tokens, *gradient = score_gradients + pack * tokens;
        const vec inverse = weigh_keys(&group, &planes, pack, weight);
        dot_with_tokens(&planes, output_gradients + pack * planes.depth, planes.values, gradient);
        vec mean = vec_set(0);
        for (int64_t key = 0; key < tokens; key++) {
            weight[key] *= inverse;
            mean += weight[key] * gradient[key];
        }
        for (int64_t key = 0; key < tokens; key++)
            gradient[key] = weight[key] * (gradient[key] - mean);
        mix_tokens(&group, &planes, pack, gradient, scale, planes.keys, group.qkv_gradient,
                   3 * width);
    }
    for (int64_t token = group.queries; token < tokens; token++)
        memset(group.qkv_gradient + token * 3 * width, 0,
               sizeof(float) * group.heads * group.head_width);
    mix_queries(&group, &planes, score_gradients, (float)M_LN2, planes.queries,
                group.qkv_gradient + width);
    mix_queries(&group, &planes, weights, 1, output_gradients, group.qkv_gradient + 2 * width);
}
