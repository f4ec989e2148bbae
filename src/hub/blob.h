/* Puts one file in the cache's snapshot, where it appears only once it has been checked. A sound
 * copy is not downloaded again. */
#ifndef SACCADE_COMMAND_BLOB_H
#define SACCADE_COMMAND_BLOB_H

#include "hub/cache.h"
#include "hub/http.h"

bool blob_fetch(const cache *store, http_client *client, const remote_file *file);

#endif
