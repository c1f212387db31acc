/* Rough likenesses of bad weather, drawn over a crop. They follow no class's borders, so that the
 * net cannot read the labels from them. */
#ifndef SMRF_LEARN_AUGMENT_WEATHER_H
#define SMRF_LEARN_AUGMENT_WEATHER_H

#include "core/base/draw.h"
#include "core/label/net/scene.h"

/* Haze that thickens towards the horizon, a dark wet ground with bright reflections, and streaks.
 */
void smrf_scene_rain(const smrf_scene_t *scene, smrf_random_t *random);

/* Haze, white patches below the horizon, and flakes. */
void smrf_scene_snow(const smrf_scene_t *scene, smrf_random_t *random);

#endif
