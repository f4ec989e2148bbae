/* The clock, and one progress bar, which is drawn only if standard error is a terminal. */
#ifndef SACCADE_COMMAND_PROGRESS_H
#define SACCADE_COMMAND_PROGRESS_H

#include <stdint.h>

typedef enum { PROGRESS_PERCENT, PROGRESS_ITEMS, PROGRESS_BYTES } progress_unit;

double clock_seconds(void);

/* `label` is a string constant. */
void progress_start(const char *label, progress_unit unit);
void progress_update(int64_t done, int64_t total);

/* Erases the bar, before other output or for good. The next update draws it again. */
void progress_clear(void);

#endif
