/* One safetensors file: its checked header, and its values on demand. */
#ifndef SACCADE_IO_SAFETENSORS_H
#define SACCADE_IO_SAFETENSORS_H

#include "nn/parameters.h"

typedef enum tensor_type { TENSOR_F32, TENSOR_F16, TENSOR_BF16 } tensor_type;

typedef struct safetensors safetensors;

typedef struct stored_tensor {
    char *name;
    tensor_type type;
    tensor_shape shape;
    int64_t begin, end; /* bytes from the start of the file */
    const safetensors *file;
} stored_tensor;

struct safetensors {
    char *path;
    int descriptor;
    const uint8_t *bytes; /* in place of the descriptor, for a file in memory */
    int64_t size, header_size;
    char *note; /* the metadata under "saccade", or NULL */
    stored_tensor *tensors;
    size_t count;
};

/* Close the file even after a failure. */
saccade_status safetensors_open(const char *folder, const char *name, const saccade_options *limits,
                                safetensors **file);
saccade_status safetensors_open_bytes(const char *path, const uint8_t *bytes, size_t size,
                                      const saccade_options *limits, safetensors **file);
void safetensors_close(safetensors *file);

/* Reads `count` values as floats, starting at value `first`. `scratch` has room for as many. Any
 * number of threads may read at once. */
saccade_status tensor_read(const stored_tensor *tensor, int64_t first, size_t count,
                           uint16_t *scratch, float *values);

#endif
