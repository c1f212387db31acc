/* A frame as the label nets see it: resampled to about one number of pixels a radian, so that every
 * camera shows things at one size. */
#ifndef SMRF_LABEL_NET_SCENE_H
#define SMRF_LABEL_NET_SCENE_H

#include "core/frame/frame.h"
#include "core/nn/nn.h"

/* The channels of a net's image input. */
enum {
    SMRF_IN_TONE,
    SMRF_IN_DETAIL_X, /* these three are the differences within the pixel's 2x2 lumas */
    SMRF_IN_DETAIL_Y,
    SMRF_IN_DETAIL_XY,
    SMRF_IN_TEXTURE, /* the sum of their sizes */
    SMRF_IN_CHROMA_U,
    SMRF_IN_CHROMA_V,
    SMRF_IN_ELEVATION,
    SMRF_IN_CHANNELS,
};

/* The lumas of a frame's black and white, and the chroma of its grey. */
typedef struct {
    int black, white, grey[2];
} smrf_levels_t;

typedef struct {
    int width, height;
    float horizon_y, focal_y;
    smrf_levels_t levels;
    smrf_map_u8_t luma;      /* twice as wide and high */
    smrf_map_u8_t chroma[2]; /* u + 128 and v + 128 */
} smrf_scene_t;

/* Gives a scene of this size its maps, unfilled. False when the arena runs out. */
bool smrf_scene_allocate(smrf_scene_t *scene, smrf_arena_t *arena, int width, int height);

/* Fills a scene's maps and levels from a frame. False when scratch memory runs out. */
bool smrf_scene_resample(smrf_scene_t *scene, const smrf_frame_t *frame);

/* Sets focal_y and horizon_y, for a camera that sees the ground at this pitch. */
void smrf_scene_aim(smrf_scene_t *scene, const smrf_frame_t *frame, const smrf_camera_t *camera,
                    float pitch);

/* Turns a map left to right, in place or into another of its size. */
void smrf_map_mirror(smrf_map_u8_t to, smrf_map_u8_t from);

/* Of count equal parts of a length, the one at the centre of part index of parts. */
static inline int smrf_centre_in(int count, int index, int parts)
{
    return (int)((2 * (int64_t)index + 1) * count / (2 * (int64_t)parts));
}

/* The same for each of the parts, from an arena; NULL when that runs out. */
int *smrf_centres_in(smrf_arena_t *arena, int count, int parts);

smrf_levels_t smrf_scene_levels(const smrf_scene_t *scene);

/* Fills the pixels of a net's image input. */
void smrf_scene_encode(const smrf_nn_tensor_t *input, smrf_context_t *context,
                       const smrf_scene_t *scene);

#endif
