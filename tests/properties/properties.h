/* Laws that hold for any input, each tried on cases drawn from numbered seeds. */
#ifndef SACCADE_TESTS_PROPERTIES_H
#define SACCADE_TESTS_PROPERTIES_H

#include "numbers.h"

typedef struct property {
    const char *name;
    int cases;
    void (*check)(void);
} property;

/* Each list ends with a NULL name. */
extern const property filter_properties[], selector_properties[], resizer_properties[],
    saving_properties[];

/* These draw from the current case's seed. The ranges include both ends. */
int draw_int(int low, int high);
double draw_real(double low, double high);

/* Packed RGB in test_memory: noise, blocks, a ramp, or dots on a plain ground. */
uint8_t *draw_pixels(int width, int height);

/* An image over packed RGB that is mirrored along x (1) or y (2), then transposed (4). */
saccade_image *turned_view(const uint8_t *rgb, int width, int height, int turn);

/* Where that view's pixel `index`, row by row, lies in the packed picture. */
int turned_source(int width, int height, int turn, int index);

#endif
