#ifndef SACCADE_TESTS_SWEEPS_H
#define SACCADE_TESTS_SWEEPS_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* SACCADE_FAULTS asks for the long form of a sweep: "allocations", "limits", "options" or "all". */
static inline bool is_long(const char *sweep)
{
    const char *asked = getenv("SACCADE_FAULTS");
    return asked && (strcmp(asked, sweep) == 0 || strcmp(asked, "all") == 0);
}

#endif
