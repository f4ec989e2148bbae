/* Which handle opens a model. */
#ifndef SACCADE_CHECKPOINT_H
#define SACCADE_CHECKPOINT_H

#include "options.h"

enum { SACCADE_KIND_SMT = 1, SACCADE_KIND_TDFN = 2 };

/* Reads only the folder's config.json. A built-in model's name, "tdfn-mnist", always means that
 * model; a folder of the same name is "./tdfn-mnist". */
SACCADE_API saccade_status saccade_checkpoint_kind(const char *folder, int32_t *kind);

/* The same within the caller's limits, the options in SACCADE_SCOPE_CHECKPOINT. */
SACCADE_API saccade_status saccade_checkpoint_identify(const char *folder,
                                                       const saccade_options *options,
                                                       int32_t *kind);

#endif
