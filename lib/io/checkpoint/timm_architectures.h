/* What timm's architecture names stand for, since its config.json does not say. */
#ifndef SACCADE_IO_TIMM_ARCHITECTURES_H
#define SACCADE_IO_TIMM_ARCHITECTURES_H

#include <stdint.h>

enum {
    LAYER_SCALE = 1,
    NO_EMBED_CLASS = 2,
    NO_CLASS_TOKEN = 4, /* and so average pooling */
    NO_QKV_BIAS = 8,
    DISTILLED = 16
};

typedef struct timm_architecture {
    const char *name;
    int32_t patch_size, width, depth, heads, registers, traits;
} timm_architecture;

/* NULL for a name that is unknown, or whose model is not a plain ViT. */
const timm_architecture *timm_architecture_find(const char *name);

#endif
