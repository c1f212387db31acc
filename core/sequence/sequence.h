/* What the stages of a frame in a sequence share. frame->sequence points to it. */
#ifndef SMRF_SEQUENCE_SEQUENCE_H
#define SMRF_SEQUENCE_SEQUENCE_H

#include "core/camera/rectifier.h"
#include "core/frame/frame.h"
#include "core/sequence/motion/flow.h"
#include "core/sequence/state.h"

struct smrf_sequence_frame {
    smrf_state_t previous, current; /* of previous, the header alone unless the frame follows it */
    bool follows;                   /* the previous frame was found again in this one */
    smrf_flow_t flow;               /* only then */
    smrf_rigid_t step;              /* likewise: the motion without the bias of the disparities */
    uint8_t *costs;                 /* current's, to write to */
};

/* A bound on the memory that a sequence adds to a frame; 0 where none is wanted. */
size_t smrf_sequence_bytes(int width, int height, const smrf_params_t *params);

/* The pixel of the image that was sent that lies under one of the thumbnail's. False if none does.
 */
static inline bool smrf_sent_pixel(int *u, int *v, const smrf_frame_t *frame, int x, int y)
{
    const int scale = frame->sequence->current.thumbnail.scale;
    *u = x * scale + scale / 2;
    *v = y * scale + scale / 2;
    if (!frame->rectifier)
        return true;
    const smrf_point_t raw = smrf_rectifier_raw_point(frame->rectifier, 0, (smrf_point_t){*u, *v});
    if (!smrf_lies_on(&frame->grey[0], (float)raw.x, (float)raw.y))
        return false;
    *u = (int)((float)raw.x + 0.5f);
    *v = (int)((float)raw.y + 0.5f);
    return true;
}

/* The segment under one of the thumbnail's pixels. */
static inline int smrf_segment_under(const smrf_frame_t *frame, int x, int y)
{
    const int scale = frame->sequence->current.thumbnail.scale;
    return SMRF_ROW(frame->segments.cells,
                    (y * scale + scale / 2) / SMRF_CELL)[(x * scale + scale / 2) / SMRF_CELL];
}

#endif
