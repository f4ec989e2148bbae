/* One picture's sequence of looks, stepped by the caller. One thread uses an episode at a time.
 *
 *     saccade_episode_begin(episode, image);
 *     while (!saccade_episode_is_done(episode)) {
 *         saccade_episode_propose(episode, &x, &y);
 *         saccade_episode_fixate(episode, x, y, NULL);
 *     }
 */
#ifndef SACCADE_EPISODE_H
#define SACCADE_EPISODE_H

#include "tdfn.h"

typedef struct saccade_episode saccade_episode;

/* Reads the same options as saccade_tdfn_classify. */
SACCADE_API saccade_status saccade_episode_create(saccade_tdfn *model,
                                                  const saccade_options *options,
                                                  saccade_episode **episode);
SACCADE_API void saccade_episode_destroy(saccade_episode *episode);

/* Starts afresh and looks at the overview. The image is not needed afterwards. */
SACCADE_API saccade_status saccade_episode_begin(saccade_episode *episode,
                                                 const saccade_image *image);

/* The same from an overview alone, sized as in tdfn.h. Each fixation must then bring its region. */
SACCADE_API saccade_status saccade_episode_begin_overview(saccade_episode *episode,
                                                          const saccade_image *overview);

/* 1 once the options say to stop, and also before a beginning and after a failed look. The caller
 * may still fixate past a stop, up to 64 times in all. */
SACCADE_API int32_t saccade_episode_is_done(const saccade_episode *episode);

/* Where `policy` would look next. */
SACCADE_API saccade_status saccade_episode_propose(saccade_episode *episode, int32_t *x,
                                                   int32_t *y);

/* Looks at any pixel whose region lies inside the input. `region` is that region's pixels at any
 * size, or NULL to cut them from the image that the episode began with. */
SACCADE_API saccade_status saccade_episode_fixate(saccade_episode *episode, int32_t x, int32_t y,
                                                  const saccade_image *region);

/* The answer so far, as a result of one image: probabilities, logits, embedding, fixations and
 * multiply-adds. The episode owns it and updates it at each look. */
SACCADE_API const saccade_result *saccade_episode_result(const saccade_episode *episode);

/* One head's values after the last look, as saccade_tdfn_head gives them, except that positions
 * already visited have no probability. */
SACCADE_API saccade_status saccade_episode_read(saccade_episode *episode, int32_t head,
                                                float *values, size_t count);

/* The reconstruction as a new image. */
SACCADE_API saccade_status saccade_episode_reconstruct(saccade_episode *episode,
                                                       saccade_image **image);

#endif
