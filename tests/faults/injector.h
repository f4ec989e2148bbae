/* Fails the program's allocations on request: malloc and its kin, mmap and pthread_create, whether
 * the library makes them or one that it calls. FFTW's planner and OpenBLAS are spared. */
#ifndef SACCADE_TESTS_INJECTOR_H
#define SACCADE_TESTS_INJECTOR_H

#include <stdbool.h>
#include <stddef.h>

typedef struct sabotage {
    long victim;        /* the allocation that fails, counting from 1 */
    bool lasting;       /* and all that follow it */
    size_t spared_size; /* but never one of this size, unless it is 0 */
} sabotage;

/* Starts the count afresh. Only allocations made while the injector is armed count. With no victim
 * it notes where each comes from. */
void injector_begin(sabotage given);
void injector_arm(bool state);

long injector_count(void);
bool injector_has_struck(void);

/* Fails nothing more until the next beginning. */
void injector_relent(void);

/* Whether, when there was last no victim, this was the first allocation from its place in the
 * library: its innermost two calls. */
bool injector_is_first_from_its_place(long allocation);

/* The blocks that were allocated while it was armed, and have not been freed. */
long injector_live_blocks(void);

#endif
