/* Tiny training runs on generated pictures. A run's folder is named within the temporary one. */
#ifndef SACCADE_TESTS_RUNS_H
#define SACCADE_TESTS_RUNS_H

#include "tdfn_support.h"

/* A sensor that suits the stripes, and a network that trains in a moment. */
#define SENSOR                                                                                     \
    "image_size=8 downscale=4 overview_patch=1 region_size=4 region_patch=2 fixation_stride=4 "    \
    "channel_region=4 "
#define TINY SENSOR "width=8 depth=1 heads=2 mlp_width=8 train_fixations=2 "

/* One quarter of each picture holds level stripes, upright stripes or a chessboard. The overview
 * shows which quarter, and only a fixation there shows the class. `names` may be NULL. The saved
 * runs in tests/fixtures know these pictures, so they must not change. */
saccade_dataset *stripes(size_t first, size_t count, const char *const names[3]);

/* `settings` are the context's and the trainer's. */
saccade_status try_trainer(const saccade_dataset *data, const char *folder, const char *settings,
                           saccade_trainer **trainer);
saccade_trainer *open_trainer(const saccade_dataset *data, const char *folder,
                              const char *settings);
void train(const saccade_dataset *data, const char *folder, const char *settings);

/* Runs the trainer, and cancels once it has made `step` updates in all. */
void run_until(saccade_trainer *trainer, int64_t step);

/* These take folders with no subfolders. `from` is a whole path. */
void copy_folder(const char *from, const char *folder);
void remove_folder(const char *folder);

bool same_bytes(const char *folder, const char *other, const char *file);

#endif
