/* Short pieces of work that between them use every handle. Any thread may run one. */
#ifndef SACCADE_TESTS_ERRANDS_H
#define SACCADE_TESTS_ERRANDS_H

#include "core/random.h"
#include "support.h"

#include <limits.h>

enum { VARIANTS = 6 };

/* What all threads share. */
typedef struct world {
    saccade_context *context;
    saccade_smt *smt;
    saccade_tdfn *tdfn;
    saccade_dataset *data;
    saccade_image *images[VARIANTS];
    saccade_options *looks[VARIANTS], *filters[2], *training[2];
    char files[VARIANTS][PATH_MAX], model_folders[2][PATH_MAX], runs[PATH_MAX];
} world;

/* What one thread keeps between errands. */
typedef struct runner {
    const world *world;
    int number;
    saccade_result *result;
    saccade_saliency *chains[2];
    saccade_selector *selector;
    random_source digest; /* of all that the current errand has given */
} runner;

typedef struct errand {
    const char *name;
    int share; /* of the calls, in thousandths */
    saccade_status (*run)(runner *runner, int variant);
} errand;

/* Ends with a NULL name. */
extern const errand errands[];

void world_open(world *world);
void world_close(world *world);
runner runner_open(const world *world, int number);

/* Leaves the handles with plans for one size of picture, so that their memory can be compared. */
void runner_settle(runner *runner);
void runner_close(runner *runner);

#endif
