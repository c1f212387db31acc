/* Stacked cameras. Matching runs along rows, so their pair is rotated on its side to find depth,
 * and the maps are rotated back for the stages that expect the sky at the top. */
#ifndef SMRF_CAMERA_STACKED_H
#define SMRF_CAMERA_STACKED_H

#include "core/camera/rig.h"
#include "core/frame/frame.h"

/* A point of a rotated image, in the upright one of the given height. */
static inline smrf_point_t smrf_point_upright(smrf_layout_t layout, int height,
                                              smrf_point_t rotated)
{
    if (layout == SMRF_LAYOUT_BESIDE)
        return rotated;
    return (smrf_point_t){rotated.y,
                          layout == SMRF_LAYOUT_BELOW ? rotated.x : height - 1 - rotated.x};
}

/* A copy in the arena, with no data when memory runs out. layout is not SMRF_LAYOUT_BESIDE. */
smrf_map_u8_t smrf_rotate_grey(smrf_arena_t *arena, const smrf_map_u8_t *grey,
                               smrf_layout_t layout);

/* Replaces left, right, the size and the camera of a frame that has only been rectified. disparity,
 * which may have no data, is rotated too. */
smrf_status_t smrf_rotate_frame(smrf_frame_t *frame, smrf_map_f32_t *disparity);

/* Replaces the result's maps, which were made on a rotated frame, by upright ones. */
smrf_stage_fn smrf_rotate_maps_back;

#endif
