/* The table of operations that a backend provides. It is outside the stable ABI: a module built
 * for another SACCADE_BACKEND_VERSION is refused when it loads.
 *
 * A device is shared between threads. A stream belongs to one thread at a time and runs its
 * operations in order, perhaps after they return. Operations report nothing: the stream remembers
 * its first failure for `finish`. Unless marked "host", arrays lie in memory from `allocate`, which
 * the library only offsets. Matrices are row-major, and strides count elements. */
#ifndef SACCADE_BACKEND_H
#define SACCADE_BACKEND_H

#include "base.h"

#define SACCADE_BACKEND_VERSION 1

typedef struct saccade_device saccade_device;
typedef struct saccade_stream saccade_stream;
typedef struct saccade_weights saccade_weights; /* a matrix in the backend's own layout */
typedef struct saccade_filter saccade_filter;   /* the filter chain, planned for one size */

typedef struct saccade_device_settings {
    int32_t threads; /* at least 1 */
    const char *precision, *isa;
} saccade_device_settings;

typedef struct saccade_filter_settings {
    double sigma_center, sigma_surround, tau, bandwidth;
    int32_t order;
} saccade_filter_settings;

/* A ragged batch: image i owns the token rows from starts[i] up to starts[i + 1]. */
typedef struct saccade_batch {
    int32_t images, rows, longest;
    const int32_t *starts;
} saccade_batch;

/* `images` pictures, one after another, each cut into whole patches from its top left. */
typedef struct saccade_grid {
    int32_t images, width, height, patch_size;
} saccade_grid;

/* Each image's rows are `prefix` learned tokens, then its patches in the order listed. */
typedef struct saccade_tokens {
    saccade_batch batch;
    int32_t prefix;
    const int32_t *patches; /* the images' lists, one after another */
} saccade_tokens;

enum { SACCADE_ACTIVATION_NONE = 0, SACCADE_ACTIVATION_GELU = 1 };

/* output = activation(input * weights^T + bias + residual) */
typedef struct saccade_linear_args {
    int32_t rows, activation;
    const float *input;
    int64_t input_stride;
    const saccade_weights *weights;
    const float *bias;     /* or NULL */
    const float *residual; /* or NULL; may be `output` */
    float *output;
} saccade_linear_args;

/* c = op(a) * op(b) on plain matrices: rows x inner times inner x columns */
typedef struct saccade_matmul_args {
    int32_t rows, columns, inner, transpose_a, transpose_b;
    const float *a, *b;
    float *c;
} saccade_matmul_args;

/* Layer norm of each row. */
typedef struct saccade_normalize_args {
    int32_t rows, width;
    float epsilon;
    const float *input, *scale, *bias;
    float *output; /* may be `input` */
} saccade_normalize_args;

/* softmax(q k^T / sqrt(head_width) + key_bias) v, within each image */
typedef struct saccade_attention_args {
    saccade_batch batch;
    int32_t heads, head_width;
    int32_t queries;       /* 0: every token. k: each image's first k, giving images * k rows */
    const float *qkv;      /* a row holds all heads' q, then their k, then their v */
    const float *key_bias; /* one for each row, or NULL */
    float *output;
    float *class_weights; /* heads x rows: how each image's first token attends; or NULL */
} saccade_attention_args;

/* One tile of a parallel loop. `stream` is the worker's own, and runs operations serially. */
typedef void (*saccade_tile_task)(void *user, int32_t tile, int32_t worker, saccade_stream *stream);

typedef struct saccade_backend {
    uint32_t version; /* SACCADE_BACKEND_VERSION */
    const char *name;

    /* On failure `*reason` is text that outlives the call. */
    saccade_status (*device_create)(const saccade_device_settings *settings,
                                    saccade_device **device, const char **reason);
    void (*device_destroy)(saccade_device *device);
    const char *(*describe)(const saccade_device *device);

    /* The create and allocate functions return NULL when memory runs out. The destroy and release
     * functions accept NULL. */
    saccade_stream *(*stream_create)(saccade_device *device);
    void (*stream_destroy)(saccade_stream *stream);
    /* Waits for the stream, then returns and forgets its first failure. */
    saccade_status (*finish)(saccade_stream *stream, const char **reason);
    /* Runs every tile and returns. `worker` is below the device's thread count. */
    void (*parallel)(saccade_stream *stream, int32_t tiles, saccade_tile_task task, void *user);

    void *(*allocate)(saccade_device *device, size_t size); /* aligned to 64 bytes or more */
    void (*release)(saccade_device *device, void *memory);
    /* `host` may be reused as soon as upload returns, but holds a download only after `finish`. */
    void (*upload)(saccade_stream *stream, void *memory, const void *host, size_t size);
    void (*download)(saccade_stream *stream, void *host, const void *memory, size_t size);

    saccade_weights *(*weights_create)(saccade_device *device, int32_t outputs, int32_t inputs);
    void (*weights_destroy)(saccade_device *device, saccade_weights *weights);
    /* Sets rows of the outputs x inputs matrix. Streams may set different rows at once. */
    void (*weights_upload)(saccade_stream *stream, saccade_weights *weights, int32_t first_row,
                           int32_t rows, const float *host);

    /* A filter serves one stream at a time. Borders are mirrored. */
    saccade_filter *(*filter_create)(saccade_device *device,
                                     const saccade_filter_settings *settings, int32_t width,
                                     int32_t height);
    void (*filter_destroy)(saccade_device *device, saccade_filter *filter);
    void (*luminance)(saccade_stream *stream, int64_t pixels, const uint8_t *rgb, float *luminance);
    void (*ratio_of_gaussians)(saccade_stream *stream, saccade_filter *filter, int32_t images,
                               const float *luminance, float *contrast);
    /* `stage` is one from SACCADE_STAGE_LAPLACE to SACCADE_STAGE_MAP. */
    void (*curvature)(saccade_stream *stream, saccade_filter *filter, int32_t images,
                      const float *contrast, int32_t stage, float *output);

    void (*patch_sums)(saccade_stream *stream, const saccade_grid *grid, const float *maps,
                       float *scores);
    /* Each image's `keep` best of `total` patches, best first; ties go to the lower index. */
    void (*top_patches)(saccade_stream *stream, int32_t images, int32_t total, int32_t keep,
                        const float *scores, int32_t *patches);
    /* A row for each token: zeros for the prefix, and a patch's pixel * scale + shift (host arrays,
     * one value a channel) in the order channel, row, column. */
    void (*gather_patches)(saccade_stream *stream, const saccade_grid *grid,
                           const saccade_tokens *tokens, const uint8_t *rgb, const float scale[3],
                           const float shift[3], float *output);
    /* Each token's row of `table`, which lists the prefix tokens and then every patch. */
    void (*gather_positions)(saccade_stream *stream, const saccade_tokens *tokens, int32_t width,
                             const float *table, float *output);
    /* The first `count` rows of each image. */
    void (*first_tokens)(saccade_stream *stream, const saccade_batch *batch, int32_t count,
                         int32_t width, const float *input, float *output);
    /* The mean of each image's rows after its first `skip`. */
    void (*mean_tokens)(saccade_stream *stream, const saccade_batch *batch, int32_t skip,
                        int32_t width, const float *input, float *output);

    void (*linear)(saccade_stream *stream, const saccade_linear_args *args);
    void (*matmul)(saccade_stream *stream, const saccade_matmul_args *args);
    void (*normalize)(saccade_stream *stream, const saccade_normalize_args *args);
    void (*attention)(saccade_stream *stream, const saccade_attention_args *args);
    void (*softmax)(saccade_stream *stream, int32_t rows, int32_t width, const float *input,
                    float *output);
} saccade_backend;

/* The one function that a backend module exports. It is handed the built-in table, which it may
 * wrap once it has checked the version, and returns a table that lives as long as the module. */
SACCADE_API const saccade_backend *saccade_backend_module(const saccade_backend *cpu);

#endif
