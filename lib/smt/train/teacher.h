/* The model that a student is distilled from. It looks at every patch, in the context's precision.
 */
#ifndef SACCADE_SMT_TEACHER_H
#define SACCADE_SMT_TEACHER_H

#include "smt/forward.h"
#include "smt/vit_source.h"
#include "train/samples.h"

/* All zeros is no teacher. Release it after any failure too. */
typedef struct teacher {
    vit_source source;
    vit vit;
    uint64_t fingerprint;
    engine engine;
    int32_t most_images, *lists; /* the lists are the starts, then every picture's patches */
    uint8_t *rgb;
    vit_pass pass;
    int32_t waiting;
    float **answers; /* where each waiting picture's answer goes */
} teacher;

/* Checks that the teacher suits the student, and takes no memory on the backend yet. */
saccade_status teacher_open(teacher *teacher, saccade_context *context, const char *folder,
                            const saccade_options *limits, const vit_config *student,
                            int32_t most_images);
/* Their probabilities are compared class by class, so the names must agree in that order. */
saccade_status teacher_check_names(const teacher *teacher, const vit_config *student);
size_t teacher_size(teacher *teacher);
saccade_status teacher_load(teacher *teacher, const samples *samples,
                            const saccade_options *progress);
void teacher_release(teacher *teacher);

/* The probabilities for a prepared picture are there once teacher_finish has returned. */
void teacher_ask(teacher *teacher, const uint8_t *rgb, float *probabilities);
saccade_status teacher_finish(teacher *teacher);

#endif
