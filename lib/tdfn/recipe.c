#include "tdfn/recipe.h"

#include "core/options.h"

#include <math.h>

/* In the order of the `recipe` option's choices. */
enum { RECIPE_JOINT, RECIPE_PAPER, RECIPE_TASK, RECIPE_POLICY };

phase recipe_phase(const saccade_options *options, const tdfn_network *network, int64_t step,
                   int64_t steps)
{
    const int recipe = option_choice(options, OPTION_RECIPE);
    const size_t generator = network->generator_entry, entries = network->parameters.table.count;
    if (recipe == RECIPE_JOINT)
        return (phase){LESSON_JOINT, 0, steps, 0, entries};
    int64_t task_steps = recipe == RECIPE_TASK ? steps : 0;
    if (recipe == RECIPE_PAPER)
        task_steps = steps - (steps + 3) / 5;
    if (step < task_steps)
        return (phase){LESSON_TASK, 0, task_steps, 0, generator};
    return (phase){LESSON_POLICY, task_steps, steps, generator, entries};
}

static float progress_in(const phase *phase, int64_t step)
{
    return (float)(step - phase->first_step) / (float)(phase->end_step - phase->first_step);
}

/* From 1 at `start` down to 0 at `end`. */
static float fade(float progress, float start, float end)
{
    return fminf(fmaxf((end - progress) / (end - start), 0), 1);
}

const char *recipe_phase_name(const phase *phase, int64_t step)
{
    if (phase->kind == LESSON_JOINT)
        return progress_in(phase, step) < 0.05F ? "task" : "joint";
    return phase->kind == LESSON_TASK ? "task" : "policy";
}

static int32_t draw_between(random_source *random, int32_t least, int32_t most)
{
    return least + (int32_t)random_below(random, most - least + 1);
}

lesson recipe_lesson(const saccade_options *options, const phase *phase, int64_t step,
                     random_source *random, float *blanking)
{
    const int32_t longest = (int32_t)option_int(options, OPTION_TRAIN_FIXATIONS);
    lesson lesson = {.kind = phase->kind,
                     .alpha = (float)option_float(options, OPTION_ALPHA),
                     .dropout = (float)option_float(options, OPTION_DROPOUT)};
    *blanking = 0;
    if (phase->kind != LESSON_JOINT) {
        lesson.fixations = phase->kind == LESSON_TASK ? draw_between(random, 0, longest) : longest;
        return lesson;
    }
    const float progress = progress_in(phase, step), guided = fade(progress, 0.05F, 0.25F);
    *blanking = 0.05F + 0.4F * guided;
    if (random_unit(random) < 0.15F) {
        lesson.kind = LESSON_TASK;
        lesson.fixations = draw_between(random, 1, 2 * longest);
        return lesson;
    }
    lesson.fixations = random_unit(random) < 0.25F ? longest : (longest + 1) / 2;
    lesson.guide_share = guided;
    lesson.guide_weight = 0.01F + 0.3F * fade(progress, 0.05F, 0.4F);
    lesson.policy_weight = 1;
    return lesson;
}
