/* What a hypercolumn net judges: segments, or parts of those that are too large to judge whole. */
#ifndef SMRF_LABEL_NET_PIECES_H
#define SMRF_LABEL_NET_PIECES_H

#include "core/frame/frame.h"

typedef struct {
    int segment;
    int count;  /* of its pixels; 0 for a segment that fell between them */
    float x, y; /* its centre */
} smrf_piece_t;

/* In the pixels of a scene. */
typedef struct {
    int width, height, count;
    int32_t *at;         /* height rows of width */
    smrf_piece_t *items; /* piece i is segment i's first, for each segment */
} smrf_pieces_t;

/* From the frame's scratch arena; false when that runs out. */
bool smrf_pieces_make(smrf_pieces_t *pieces, const smrf_frame_t *frame, int width, int height);

#endif
