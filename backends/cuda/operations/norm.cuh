/* Layer norm, forward and backward, with a warp for each row. */
#include "sums.cuh"

/* A lane's share of a row, N values at a time. The first runs stay in registers between sweeps. */
template <int N>
struct norm_row {
    static constexpr int HELD = N > 1 ? 8 : 1;
    const float *values;
    int width;
    floats<N> held[HELD];
    float mean, inverse_deviation;

    __device__ __forceinline__ norm_row(const saccade_normalize_args &args, int64_t row)
        : values(args.input + row * args.width), width(args.width)
    {
        UNROLL
        for (int i = 0; i < HELD; i++)
            held[i] = column(i) < width ? load<N>({values, F32}, column(i)) : floats<N>{};
        mean = average([](int, float x) { return x; });
        const float center = mean;
        const float variance = average([&](int, float x) { return (x - center) * (x - center); });
        /* A variance that overflowed gives NaN. Its inverse, 0, would leave a plausible row. */
        inverse_deviation = 1 / sqrtf(variance + args.epsilon) + variance * 0;
    }

    DEVICE int column(int run) { return (run * WARP + lane_index()) * N; }

    template <class Use>
    __device__ __forceinline__ void each(Use use) const
    {
        UNROLL
        for (int i = 0; i < HELD; i++)
            if (column(i) < width)
                use(column(i), held[i]);
        for (int i = HELD; column(i) < width; i++)
            use(column(i), load<N>({values, F32}, column(i)));
    }

    template <class Term>
    __device__ __forceinline__ float average(Term term) const
    {
        float sum = 0;
        each([&](int at, const floats<N> &x) {
            UNROLL
            for (int i = 0; i < N; i++)
                sum += term(at + i, x[i]);
        });
        return warp_sum(sum) / float(width);
    }

    __device__ float standardized(float x) const { return (x - mean) * inverse_deviation; }
};

template <int N>
static __global__ void normalize_kernel(saccade_normalize_args args, number_type type)
{
    for (const int64_t index : warp_range(args.rows)) {
        const norm_row<N> row(args, index);
        row.each([&](int column, floats<N> x) {
            const floats<N> scale = load<N>({args.scale, F32}, column);
            const floats<N> bias = load<N>({args.bias, F32}, column);
            UNROLL
            for (int i = 0; i < N; i++)
                x[i] = row.standardized(x[i]) * scale[i] + bias[i];
            store<N>({args.output, type}, index * args.width + column, x);
        });
    }
}

/* Narrow rows go a value to a lane, so that every lane has one. */
static bool takes_four(int32_t width)
{
    return width % 4 == 0 && width > WARP;
}

static void normalize(saccade_stream *stream, const saccade_normalize_args *args)
{
    const bool four =
        takes_four(args->width) && all_aligned(args->input, args->output, args->scale, args->bias);
    launch(stream, four ? normalize_kernel<4> : normalize_kernel<1>, over_warps(args->rows), *args,
           type_if(stream, args->compact));
}

constexpr int NORM_ROWS = 32;

/* What the backward pass needs of a row. */
struct row_measures {
    float mean, inverse_deviation, shift, stretch;
};

template <int N>
DEVICE row_measures measure_row(const saccade_normalize_args &args, array gradient, int64_t index)
{
    const norm_row<N> row(args, index);
    float shift = 0, stretch = 0;
    row.each([&](int column, const floats<N> &x) {
        const floats<N> flowing = load<N>(gradient, index * args.width + column);
        const floats<N> scale = load<N>({args.scale, F32}, column);
        UNROLL
        for (int i = 0; i < N; i++) {
            shift += flowing[i] * scale[i];
            stretch += flowing[i] * scale[i] * row.standardized(x[i]);
        }
    });
    const auto width = float(args.width);
    return {row.mean, row.inverse_deviation, warp_sum(shift) / width, warp_sum(stretch) / width};
}

/* A block measures its rows across, then walks down them, writing the input's gradient and summing
 * its part of the scale's and the bias's. */
template <int N>
static __global__ void __launch_bounds__(BLOCK)
    normalize_backward_kernel(saccade_normalize_args args, saccade_normalize_gradients gradients,
                              number_type type, float *parts)
{
    __shared__ row_measures measures[NORM_ROWS];
    const array gradient = {gradients.output, type};
    const int64_t first = int64_t(blockIdx.x) * NORM_ROWS, width = args.width;
    const int count = int(smaller<int64_t>(NORM_ROWS, args.rows - first));
    for (int row = warp_index(); row < count; row += BLOCK_WARPS) {
        const row_measures measured = measure_row<N>(args, gradient, first + row);
        if (lane_index() == 0)
            measures[row] = measured;
    }
    __syncthreads();

    for (int strip = 0; strip < width; strip += WARP * N) {
        const int column = strip + lane_index() * N;
        floats<N> scale_sum = {}, bias_sum = {};
        for (int row = warp_index(); column < width && row < count; row += BLOCK_WARPS) {
            const row_measures own = measures[row];
            const int64_t at = (first + row) * width + column;
            const floats<N> x = load<N>({args.input, F32}, at), flowing = load<N>(gradient, at);
            const floats<N> scale = load<N>({args.scale, F32}, column);
            floats<N> result =
                gradients.residual ? load<N>({gradients.residual, F32}, at) : floats<N>{};
            UNROLL
            for (int i = 0; i < N; i++) {
                const float standard = (x[i] - own.mean) * own.inverse_deviation;
                scale_sum[i] += flowing[i] * standard;
                bias_sum[i] += flowing[i];
                result[i] += (flowing[i] * scale[i] - own.shift - standard * own.stretch) *
                             own.inverse_deviation;
            }
            store<N>({gradients.input, F32}, at, result);
        }
        UNROLL
        for (int i = 0; i < N; i++) {
            scale_sum[i] = sum_across_warps(scale_sum[i]);
            bias_sum[i] = sum_across_warps(bias_sum[i]);
        }
        if (warp_index() == 0 && column < width) {
            store<N>({parts, F32}, 2 * width * blockIdx.x + column, scale_sum);
            store<N>({parts, F32}, 2 * width * blockIdx.x + width + column, bias_sum);
        }
    }
}

static void normalize_backward(saccade_stream *stream, const saccade_normalize_args *args,
                               const saccade_normalize_gradients *gradients)
{
    const int64_t count = divide_up(args->rows, NORM_ROWS), width = args->width;
    const bool four =
        takes_four(args->width) && all_aligned(args->input, args->scale, gradients->output,
                                               gradients->residual, gradients->input);
    float *parts = scratch<float>(stream, count * 2 * width);
    launch(stream, four ? normalize_backward_kernel<4> : normalize_backward_kernel<1>,
           {count, BLOCK}, *args, *gradients, type_if(stream, args->compact), parts);
    add_parts(stream, count, parts, width, gradients->scale, width, gradients->bias);
}
