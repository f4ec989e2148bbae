/* A disk that fails on request. The linker sends the library's calls that create, write, sync,
 * close, rename and remove files through it. It also fails the test if a file is renamed before it
 * is synced, or before the previous new name is. */
#ifndef SACCADE_TESTS_FAULTY_DISK_H
#define SACCADE_TESTS_FAULTY_DISK_H

#include <stdbool.h>

typedef enum {
    DISK_SOUND,
    DISK_FAILS_ONCE, /* with ENOSPC */
    DISK_KEEPS_FAILING,
    DISK_KILLS,    /* the process, with SIGKILL; a write is half done */
    DISK_STUTTERS, /* each write is interrupted, and then short */
    DISK_READ_ONLY,
} disk_fault;

typedef struct {
    disk_fault fault;
    int calls_left; /* before the fault */
    bool struck;
    bool lost_data; /* a call failed that a save cannot do without */
    bool cannot_lock;
    void (*before_rename)(void); /* is called once */
} faulty_disk;

extern faulty_disk disk;

void disk_begin(disk_fault fault, int calls_left);

/* Makes the disk sound again, and tells whether every new name is synced. */
bool disk_end(void);

#endif
