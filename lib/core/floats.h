/* A host may round another way, flush tiny numbers to zero or trap exceptions. The kernels are
 * written for none of those, so a public function that computes begins with USE_DEFAULT_FLOATS. */
#ifndef SACCADE_CORE_FLOATS_H
#define SACCADE_CORE_FLOATS_H

#include <fenv.h>

static inline fenv_t floats_make_default(void)
{
    fenv_t before;
    fegetenv(&before);
    fesetenv(FE_DFL_ENV);
    return before;
}

static inline void floats_restore(const fenv_t *before)
{
    fesetenv(before);
}

/* Lasts until the block ends, when the thread gets its state back. Workers start inside such a
 * block, and so inherit the default. */
#define USE_DEFAULT_FLOATS                                                                         \
    __attribute__((cleanup(floats_restore), unused)) const fenv_t host_floats =                    \
        floats_make_default()

#endif
