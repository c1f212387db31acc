/* What is known of each cell while its disparity is being chosen. */
#ifndef SMRF_DEPTH_PCBP_CHOICE_CLUES_H
#define SMRF_DEPTH_PCBP_CHOICE_CLUES_H

#include "core/base/numbers.h"
#include "core/depth/match/photo.h"
#include "core/depth/match/sgm.h"

#define SMRF_SLOPE_ONE 64.0f
#define SMRF_RIGHT_VIEW_VOLUME_BYTES ((size_t)192 << 20)

/* A cell's present answer, with all that its neighbours ask of it. */
typedef struct {
    float disparity;
    int8_t slope[2]; /* along x and y, in units of 1 / SMRF_SLOPE_ONE */
    uint16_t segment;
    uint8_t luv[3];
    uint8_t sureness; /* 255 is surest */
    uint8_t bits;     /* smrf_photo_bits at that disparity */
    uint8_t margin;   /* the matcher's confidence, where its match agrees with that disparity */
    bool moved;       /* to another surface, in the last round */
} smrf_belief_t;

/* Means over a segment's cells. */
typedef struct {
    float support[2]; /* a match on the plane of PCBP, and on the first plane */
    float matched, bits;
} smrf_segment_clues_t;

typedef struct {
    const smrf_frame_t *frame; /* borrowed */
    int width, height;         /* in cells */
    smrf_photo_t photo;
    smrf_winners_t
        mirrored; /* the matcher's answers for the right image, whose columns run backwards */
    smrf_segment_clues_t *segments;
    int round;
    smrf_belief_t *beliefs; /* row after row */
} smrf_clues_t;

/* What one row's cells tell each other. Each array is by column. */
typedef struct {
    int y;
    int16_t
        sure[2][SMRF_MAX_SIDE / SMRF_CELL]; /* the nearest sure cell to the left and right, or -1 */
    uint16_t from_right_q4[SMRF_MAX_SIDE /
                           SMRF_CELL]; /* a match of the right image's that lands here, or 0 */
    /* By column of the right image: the nearest cell that lands there and the surest, or -1. */
    int16_t nearest[SMRF_MAX_SIDE / SMRF_CELL], surest[SMRF_MAX_SIDE / SMRF_CELL];
} smrf_row_clues_t;

/* Matches the right view, and starts from the frame's planes and matches. The scratch arena owns
 * the result. False when memory runs out, or on cancellation. */
bool smrf_clues_init(smrf_clues_t *clues, const smrf_frame_t *frame);

/* Fills in segments, once the starting beliefs are measured. */
void smrf_clues_of_segments(smrf_clues_t *clues);

void smrf_clues_of_row(smrf_row_clues_t *row, const smrf_clues_t *clues, int y);

static inline const smrf_belief_t *smrf_beliefs_of_row(const smrf_clues_t *clues, int y)
{
    return clues->beliefs + (ptrdiff_t)y * clues->width;
}

static inline float smrf_within_range(const smrf_frame_t *frame, float disparity)
{
    return smrf_clampf(disparity, SMRF_MIN_DISPARITY,
                       (float)smrf_max(frame->result->max_disparity, 1));
}

static inline int8_t smrf_packed_slope(float slope)
{
    return (int8_t)((int)smrf_clampf(slope * SMRF_SLOPE_ONE + 128.5f, 1, 255) - 128);
}

/* The column of the right image on which a cell lands; below 0 outside it. */
static inline int smrf_landing(int x, float disparity)
{
    return x - (int)(disparity * (1.0f / SMRF_CELL) + 0.5f);
}

#endif
