/* The picture of what a model looked at: an SMT's saliency map beside its patches, or a TDFN's
 * episode. */
#ifndef SACCADE_COMMAND_PICTURE_H
#define SACCADE_COMMAND_PICTURE_H

#include "batch.h"

bool picture_write(const char *path, const model *loaded, const answer *found);

#endif
