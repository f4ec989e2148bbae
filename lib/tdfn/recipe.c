#include "tdfn/recipe.h"

#include "core/options.h"

#include <math.h>

/* In the order of the `recipe` option's choices. */
enum { RECIPE_JOINT, RECIPE_PAPER, RECIPE_TASK, RECIPE_POLICY };

/* The joint recipe's course, as shares of the run. The guide picks every fixation at first, so the
 * network learns to use sharp regions before the generator can find them. */
static const float guide_alone_until = 0.05F, guide_picks_until = 0.25F, guide_teaches_until = 0.4F;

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
        return progress_in(phase, step) < guide_alone_until ? "task" : "joint";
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
    const float progress = progress_in(phase, step);
    const float guided = fade(progress, guide_alone_until, guide_picks_until);
    /* Or the hybrid encoder may settle for the overview, which is learned first. */
    *blanking = 0.2F * guided;
    /* Some random episodes keep the network good for fixations that its caller chooses. */
    if (random_unit(random) < 0.1F) {
        lesson.kind = LESSON_TASK;
        lesson.fixations = draw_between(random, 1, 2 * longest);
        return lesson;
    }
    /* A long episode costs twice a short one, and matters only once the short ones are good. */
    const int32_t usual = longest < 4 ? longest : 4;
    lesson.fixations = random_unit(random) < 0.05F + 0.4F * progress * progress ? longest : usual;
    lesson.guide_share = guided;
    /* What remains keeps the generator exploring, as an entropy bonus would. */
    lesson.guide_weight = 0.005F + 0.3F * fade(progress, guide_alone_until, guide_teaches_until);
    lesson.policy_weight = 2;
    return lesson;
}
