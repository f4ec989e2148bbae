/* A ViT in training. Its parameters are its checkpoint's own tensors, with nothing folded, so that
 * it learns as it would in the library that wrote it, and is saved in that library's form. */
#ifndef SACCADE_SMT_STUDENT_H
#define SACCADE_SMT_STUDENT_H

#include "nn/flat.h"
#include "smt/vit_source.h"

#include <saccade/dataset.h>

/* Starts as all zeros. Release it after any failure too. */
typedef struct student {
    vit_source source; /* its files are those to be saved, and its parts lie among the parameters */
    const char *start_scope; /* of the start model's tensors, if there is one */
    bool has_new_head;
    vit vit;
    linear_layer embedding;
    flat_parameters parameters;
    int32_t first_block; /* that learns: the depth if only the head does */

    /* Constants on the backend, in one allocation with the token table. */
    float *position_basis; /* patches x 2 coordinates, or x the table to interpolate; or NULL */
    float *halves;
    int32_t *zeros;
} student;

/* describe.c. Each gives the student its config and labels. The first two set `patches`. */
saccade_status student_invent(student *student, const saccade_dataset *dataset,
                              saccade_options *settings, const saccade_options *given);
saccade_status student_inherit(student *student, const saccade_context *context,
                               const saccade_dataset *dataset, saccade_options *settings,
                               const saccade_options *given);
saccade_status student_recall(student *student, const saccade_context *context,
                              const json_fields *saved, const tensor_store *tensors,
                              const saccade_options *settings, const saccade_options *given);

/* student.c. `trained_blocks` is as the option `train_blocks`. */
saccade_status student_list_parameters(student *student, const saccade_context *context,
                                       int32_t trained_blocks);
saccade_status student_allocate(student *student, engine *engine);
/* From the start model, with progress, or at random. */
saccade_status student_initialize(student *student, engine *engine, uint64_t seed,
                                  const saccade_options *progress);
void student_release(student *student, saccade_context *context);

static inline bool trains_embeddings(const student *student)
{
    return student->parameters.frozen == 0;
}

/* token_table.c: the table as vit_tokens.h has it, but on the backend and with its gradient. */
size_t token_table_size(const student *student); /* with the constants */
saccade_status token_table_create(student *student, engine *engine);
void token_table_forward(const student *student, const engine *engine);
void token_table_backward(const student *student, const backprop *backprop,
                          const float *table_gradient);

#endif
