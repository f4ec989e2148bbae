/* The least helpful floating-point state that a host could leave. */
#ifndef SACCADE_TESTS_FLOATS_H
#define SACCADE_TESTS_FLOATS_H

/* Rounds up or down, traps every exception but an inexact result, and flushes tiny numbers to zero,
 * as far as the processor can. */
void impose_hostile_floats(int rounding);

/* Goes back to the default state, and ends the test if `call` had changed the hostile one. */
void lift_hostile_floats(const char *call);

#endif
