#include "core/registry.h"

#include "core/error.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An absolute path, since a relative one would follow the working directory. */
static bool find_own_folder(char folder[PATH_MAX])
{
    Dl_info symbol;
    struct link_map *object;
    if (!dladdr1(&cpu_backend, &symbol, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    if (object->l_name[0])
        return dlinfo(object, RTLD_DI_ORIGIN, folder) == 0;
    /* Linked statically: the library is the program. */
    if (!realpath("/proc/self/exe", folder))
        return false;
    *strrchr(folder, '/') = 0;
    return true;
}

static saccade_status load_module(const char *name, void **module)
{
    char folder[PATH_MAX], beside[2 * PATH_MAX];
    const char *path = name;
    if (!strchr(name, '/')) {
        if (!find_own_folder(folder))
            return FAIL(SACCADE_ERROR_BACKEND, "backend '%s': cannot find the library's folder",
                        name);
        snprintf(beside, sizeof beside, "%s/libsaccade-%s.so", folder, name);
        path = beside;
    }
    *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!*module)
        return FAIL(SACCADE_ERROR_BACKEND, "backend '%s' is not available: %s", name, dlerror());
    return SACCADE_OK;
}

saccade_status registry_open(const char *name, const saccade_backend **backend, void **module)
{
    *module = NULL;
    *backend = &cpu_backend;
    if (strcmp(name, cpu_backend.name) == 0)
        return SACCADE_OK;

    TRY(load_module(name, module));
    const saccade_backend *(*entry)(const saccade_backend *);
    *(void **)&entry = dlsym(*module, "saccade_backend_module");
    if (!entry)
        return FAIL(SACCADE_ERROR_BACKEND, "backend '%s' does not export saccade_backend_module",
                    name);
    *backend = entry(&cpu_backend);
    if (!*backend || (*backend)->version != SACCADE_BACKEND_VERSION)
        return FAIL(SACCADE_ERROR_BACKEND,
                    "backend '%s' was not built for version %d of the backend interface", name,
                    SACCADE_BACKEND_VERSION);
    return SACCADE_OK;
}

void registry_close(void *module)
{
    if (module)
        dlclose(module);
}
