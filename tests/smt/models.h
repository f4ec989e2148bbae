/* What the SMT test programs share. */
#ifndef SACCADE_TESTS_MODELS_H
#define SACCADE_TESTS_MODELS_H

#include "numbers.h"

/* A fixture under models/, with context and saliency options from `settings`. */
saccade_smt *load_model(const char *name, const char *settings);

/* Noise pictures of different sizes. */
saccade_image **noise_images(size_t count);
void destroy_images(saccade_image **images, size_t count);

saccade_result *classify(saccade_smt *model, saccade_image *const *images, size_t count,
                         const char *settings);

/* Whether two answers have the same patches, logits and embedding, to the bit. It asserts nothing,
 * so any thread or process may call it. */
int same_answer(const saccade_result *a, size_t in_a, const saccade_result *b, size_t in_b);

#endif
