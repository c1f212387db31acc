/* Changing a crop at random, as another camera, light or weather might. */
#ifndef SMRF_LEARN_AUGMENT_DISTURB_H
#define SMRF_LEARN_AUGMENT_DISTURB_H

#include "core/base/draw.h"
#include "core/label/net/scene.h"

/* Tone, sharpness, noise, colour, weather and horizon. Memory comes from the context's scratch
 * arena; false when that runs out. */
bool smrf_scene_disturb(smrf_scene_t *scene, smrf_context_t *context, smrf_random_t *random);

/* Adds noise to depth cues, or forgets them. A tensor with no bytes becomes one of unknown depth,
 * for the scene's size. False when the arena runs out. */
bool smrf_depth_disturb(smrf_nn_tensor_t *depth, smrf_arena_t *arena, smrf_random_t *random,
                        const smrf_scene_t *scene);

/* Drops some of a backbone's channels, and shifts the others. */
void smrf_features_disturb(const smrf_nn_tensor_t *features, smrf_random_t *random);

#endif
