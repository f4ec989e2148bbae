/* Downloads one file into the cache's blobs, where it appears only once it has been checked. */
#ifndef SACCADE_COMMAND_BLOB_H
#define SACCADE_COMMAND_BLOB_H

#include "hub/cache.h"
#include "hub/http.h"

bool blob_fetch(const cache *store, http_client *client, const remote_file *file);

#endif
