/* A backend module built for a later version of the interface. */
#include <saccade/backend.h>

const saccade_backend *saccade_backend_module(const saccade_backend *cpu)
{
    static const saccade_backend table = {.version = SACCADE_BACKEND_VERSION + 1};
    (void)cpu;
    return &table;
}
