/* The picture of what a model looked at: the saliency map beside the patches that it used. */
#ifndef SACCADE_COMMAND_PICTURE_H
#define SACCADE_COMMAND_PICTURE_H

#include "batch.h"

bool picture_write(const char *path, const model *loaded, const answer *found);

#endif
