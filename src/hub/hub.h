/* Models from the Hugging Face hub. */
#ifndef SACCADE_COMMAND_HUB_H
#define SACCADE_COMMAND_HUB_H

#include <limits.h>
#include <stdbool.h>

/* Whether `id` is NAME or OWNER/NAME by the hub's rules. */
bool hub_id_valid(const char *id);

/* Gives the folder of a model with a valid id, and downloads only if the cache lacks part of it.
 * With `update` it asks the hub in any case. Messages start with the id and `failure`. */
bool hub_fetch(const char *id, bool update, const char *failure, char folder[PATH_MAX]);

#endif
