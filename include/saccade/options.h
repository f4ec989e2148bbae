/* Settings by name. Every function that takes options accepts NULL for the defaults, reads only
 * the names in its scope, and keeps no pointer to the object. Any number of threads may read one
 * object while none changes it. */
#ifndef SACCADE_OPTIONS_H
#define SACCADE_OPTIONS_H

#include "base.h"

typedef struct saccade_options saccade_options;

SACCADE_API saccade_status saccade_options_create(saccade_options **options);
SACCADE_API void saccade_options_destroy(saccade_options *options);

/* An unknown name, a wrong type or a value out of range is an error and changes nothing.
 * set_int also sets a float option. Strings are copied. */
SACCADE_API saccade_status saccade_options_set_int(saccade_options *options, const char *name,
                                                   int64_t value);
SACCADE_API saccade_status saccade_options_set_float(saccade_options *options, const char *name,
                                                     double value);
SACCADE_API saccade_status saccade_options_set_string(saccade_options *options, const char *name,
                                                      const char *value);

/* Sets an option of any type from text. The decimal mark is '.' in every locale. */
SACCADE_API saccade_status saccade_options_parse(saccade_options *options, const char *name,
                                                 const char *text);

/* The value set, or else the default. A string is valid until the option is set again. */
SACCADE_API saccade_status saccade_options_get_int(const saccade_options *options, const char *name,
                                                   int64_t *value);
SACCADE_API saccade_status saccade_options_get_float(const saccade_options *options,
                                                     const char *name, double *value);
SACCADE_API saccade_status saccade_options_get_string(const saccade_options *options,
                                                      const char *name, const char **value);

/* Called on the calling thread between the steps of long work. Returning non-zero ends the call
 * with SACCADE_ERROR_CANCELLED. It may call the library, but not to destroy or change what that
 * call is using. Like the call, it runs in the default floating-point state. */
typedef int32_t (*saccade_progress)(void *user, int64_t done, int64_t total);

/* A NULL callback removes it. */
SACCADE_API saccade_status saccade_options_set_progress(saccade_options *options,
                                                        saccade_progress callback, void *user);

/* For saccade_context_create: a cudaStream_t that outlives the context. Each call on the GPU waits
 * for the work already queued there. NULL, the default, is CUDA's default stream. */
SACCADE_API saccade_status saccade_options_set_stream(saccade_options *options, void *stream);

/* Replaces `count` floats with their sums over all the ranks, the same to the bit on each, and
 * returns 0. `device` is a SACCADE_DEVICE_ kind. On a GPU the work may be queued on `stream`, a
 * cudaStream_t, and otherwise waits for it and is complete on return. */
typedef int32_t (*saccade_all_reduce)(void *user, float *values, int64_t count, int32_t device,
                                      void *stream);

/* For saccade_trainer_create, whose trainer keeps the callback: it is one of `ranks` that share a
 * run. A NULL callback, with rank 0 of 1, removes it. */
SACCADE_API saccade_status saccade_options_set_all_reduce(saccade_options *options,
                                                          saccade_all_reduce callback, void *user,
                                                          int32_t rank, int32_t ranks);

/* An integer option from 0 to 1 is a switch. */
enum { SACCADE_OPTION_INT = 1, SACCADE_OPTION_FLOAT = 2, SACCADE_OPTION_STRING = 3 };

/* The calls that read an option, as bits. */
enum {
    SACCADE_SCOPE_CONTEXT = 1,  /* saccade_context_create */
    SACCADE_SCOPE_IMAGE = 2,    /* saccade_image_load and _decode, saccade_dataset_open */
    SACCADE_SCOPE_SALIENCY = 4, /* saccade_saliency_create, _selector_create, _smt_load; trainers */
    SACCADE_SCOPE_SELECTOR = 8, /* saccade_selector_create */
    SACCADE_SCOPE_CLASSIFY = 16, /* saccade_smt_classify */
    SACCADE_SCOPE_DATASET = 32,  /* saccade_dataset_open */
    SACCADE_SCOPE_FIXATE = 64,   /* saccade_tdfn_classify, saccade_episode_create */
    SACCADE_SCOPE_TDFN = 128,    /* saccade_trainer_create: the shape of a new TDFN */
    SACCADE_SCOPE_TRAIN = 256,   /* saccade_trainer_create: how to train */
    SACCADE_SCOPE_SMT = 512,     /* saccade_trainer_create: an SMT's shape, and how to train one */
    SACCADE_SCOPE_LOAD = 1024,   /* saccade_smt_load */
    SACCADE_SCOPE_CHECKPOINT = 2048 /* limits on a model: loading, identifying or training one */
};

typedef struct saccade_option_info {
    uint32_t size; /* of this struct, in the running library */
    int32_t type;
    uint32_t scopes;
    const char *name;
    const char *help;
    const char *choices;      /* a string option's values, as "a|b|c"; NULL if any is allowed */
    const char *default_text; /* a string option's default */
    double default_number, minimum, maximum;
} saccade_option_info;

/* The table of options, which lives as long as the library. NULL past its end. */
SACCADE_API const saccade_option_info *saccade_option_at(size_t index);

#endif
