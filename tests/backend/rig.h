/* What the conformance suite stands on: a backend under test, reached only through its table, and
 * outputs with guard zones. */
#ifndef SACCADE_TESTS_RIG_H
#define SACCADE_TESTS_RIG_H

#include "core/engine.h"
#include "numbers.h"

/* The backend that SACCADE_TEST_OPTIONS describes, open for the length of each test. */
extern engine rig;
void add_rig(TCase *tests);

/* Backend memory that lasts until the test ends. */
void *rig_copy(const void *host, size_t size);
float *rig_floats(const float *host, size_t count);

/* An output between guard zones, and its contents once the stream has finished and the zones have
 * been found intact. */
void *rig_output(size_t count);
void *rig_fetch(const void *output, size_t count);

/* An output that starts with these values. */
float *rig_filled(const float *host, size_t count);

/* A batch with these token counts. */
saccade_batch rig_batch(const int32_t *lengths, int32_t images);

#endif
