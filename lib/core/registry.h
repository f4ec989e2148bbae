/* Finds a backend: the built-in one, or a module. */
#ifndef SACCADE_CORE_REGISTRY_H
#define SACCADE_CORE_REGISTRY_H

#include <saccade/backend.h>

extern const saccade_backend cpu_backend;

/* `name` is "cpu", a path (it has a slash), or NAME for libsaccade-NAME.so beside the library.
 * Pass `*module` to registry_close afterwards, even on failure. */
saccade_status registry_open(const char *name, const saccade_backend **backend, void **module);
void registry_close(void *module);

#endif
