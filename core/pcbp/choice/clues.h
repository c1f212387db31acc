/* What is known of each cell while its disparity is being chosen. */
#ifndef SMRF_PCBP_CHOICE_CLUES_H
#define SMRF_PCBP_CHOICE_CLUES_H

#include "core/stereo/photo.h"
#include "core/stereo/sgm.h"

#define SMRF_SLOPE_ONE 64.0f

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

typedef struct {
    const smrf_frame_t *frame; /* borrowed */
    int width, height;         /* in cells */
    smrf_photo_t photo;
    smrf_winners_t left;     /* the matcher's answers, before any check */
    smrf_winners_t mirrored; /* the same for the right image, whose columns run backwards */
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

/* Matches both views, and starts from the frame's planes and matches. The scratch arena owns the
 * result. False when memory runs out, or on cancellation. */
bool smrf_clues_init(smrf_clues_t *clues, const smrf_frame_t *frame);

void smrf_clues_of_row(smrf_row_clues_t *row, const smrf_clues_t *clues, int y);

static inline const smrf_belief_t *smrf_beliefs_of_row(const smrf_clues_t *clues, int y)
{
    return clues->beliefs + (ptrdiff_t)y * clues->width;
}

/* The column of the right image on which a cell lands; below 0 outside it. */
static inline int smrf_landing(int x, float disparity)
{
    return x - (int)(disparity * (1.0f / SMRF_CELL) + 0.5f);
}

#endif
