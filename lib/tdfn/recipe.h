/* What each step of a TDFN's training teaches. */
#ifndef SACCADE_TDFN_RECIPE_H
#define SACCADE_TDFN_RECIPE_H

#include "tdfn/lesson.h"

/* A stretch of steps with one learning-rate schedule, over some of the parameters. */
typedef struct phase {
    lesson_kind kind;
    int64_t first_step, end_step;
    size_t first_entry, end_entry;
} phase;

phase recipe_phase(const saccade_options *options, const tdfn_network *network, int64_t step,
                   int64_t steps);

/* "task" while random and guided fixations teach a joint recipe, and otherwise the phase's kind. */
const char *recipe_phase_name(const phase *phase, int64_t step);

/* Draws one tile's lesson, and the chance that a picture's overview is blanked. The caller sets the
 * lesson's scale. */
lesson recipe_lesson(const saccade_options *options, const phase *phase, int64_t step,
                     random_source *random, float *blanking);

#endif
