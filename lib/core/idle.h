/* Scratch objects that wait between calls to a shared model. Taken and put back without a lock,
 * which a fork could leave held. */
#ifndef SACCADE_CORE_IDLE_H
#define SACCADE_CORE_IDLE_H

#include <stdatomic.h>
#include <stddef.h>

enum { IDLE_SLOTS = 64 };

/* All zeros is empty. */
typedef struct idle_list {
    _Atomic(void *) slots[IDLE_SLOTS];
} idle_list;

/* NULL if none is waiting. */
static inline void *idle_take(idle_list *list)
{
    void *item = NULL;
    for (int i = 0; !item && i < IDLE_SLOTS; i++)
        item = atomic_exchange(&list->slots[i], NULL);
    return item;
}

/* Returns NULL or, if the list is full, an item for the caller to destroy. */
static inline void *idle_put(idle_list *list, void *item)
{
    for (int i = 0; item && i < IDLE_SLOTS; i++)
        item = atomic_exchange(&list->slots[i], item);
    return item;
}

#endif
