/* What the refiner's passes hand on to each other. refiner.c describes the method. */
#ifndef SMRF_DEPTH_REFINER_STATE_H
#define SMRF_DEPTH_REFINER_STATE_H

#include "core/depth/refiner/nets.h"
#include "core/frame/frame.h"

#define SMRF_BLOCK 4  /* cells along a block's side */
#define SMRF_MARGIN 8 /* cells beside a row that repeat its ends */

/* The maps of disparity among which a cell chooses. */
typedef enum {
    SMRF_FROM_SURFACE,                         /* the plane of the cell's block */
    SMRF_FROM_MATCH,                           /* the matcher's answer or guess */
    SMRF_FROM_SEGMENT,                         /* the plane of its segment */
    SMRF_FROM_NEARER,                          /* a surface close by that is nearer, */
    SMRF_FROM_FARTHER,                         /* and one that is farther */
    SMRF_SMALL_CANDIDATES,                     /* the rest are for the large choice net alone */
    SMRF_FROM_CURRENT = SMRF_SMALL_CANDIDATES, /* the last choice */
    SMRF_FROM_RIGHT_VIEW,                      /* the right image's match that lands here */
    SMRF_FROM_HALF_SIZE,                       /* the match of the pair at half its size */
    SMRF_FROM_WIDE_NEARER,                     /* like the two above, from further afield */
    SMRF_FROM_WIDE_FARTHER,
    SMRF_FROM_SURE_LEFT, /* the closest sure cell of the row */
    SMRF_FROM_SURE_RIGHT,
    SMRF_CANDIDATES,
} smrf_candidate_kind_t;

typedef struct {
    uint16_t *disparity_q4;
    uint8_t *cost;    /* how unlike the right image is there: 0 to 127, about 64 by chance */
    uint8_t *support; /* 0 to 15: the trust in the cell's own answer, if that agrees */
} smrf_candidate_t;

/* The pair at full or half size. Each map of grey is followed by its census of 3x3 pixels. */
enum {
    SMRF_MAP_LEFT = 3,                        /* after the left image's red, green and blue */
    SMRF_MAP_RIGHT = SMRF_MAP_LEFT + 2,       /* with the left image's exposure */
    SMRF_MAP_RIGHT_HALF = SMRF_MAP_RIGHT + 2, /* half a pixel further right */
    SMRF_LEVEL_MAPS = SMRF_MAP_RIGHT_HALF + 2,
    SMRF_LEVELS = 2,
};

typedef struct {
    smrf_map_u8_t maps[SMRF_LEVEL_MAPS];
} smrf_level_t;

/* A block's plane: the disparity at its centre, and the rise to the next block, in pixels. */
typedef struct {
    float centre, slope[2];
} smrf_block_plane_t;

/* All memory is the scratch arena's. The maps by cell share one stride and have margins. */
typedef struct {
    const smrf_frame_t *frame;
    int width, height; /* in cells */
    ptrdiff_t stride;
    uint16_t most_q4; /* the end of the range */
    bool large;       /* whether the large choice net's evidence has been gathered */

    uint8_t *luv[3];
    uint8_t *texture;    /* the mean step in grey from a pixel to the next along the row, times 4 */
    uint16_t *census[2]; /* left and right, by column of pixels, in rows of twice the stride */
    smrf_candidate_t candidates[SMRF_CANDIDATES];
    uint8_t *right, *sky;     /* of the last choice: log odds, as logits */
    smrf_map_u16_t answer_q4; /* the last choice without its strays; it has no margins */

    int columns, rows; /* in blocks */
    int farthest_q4;   /* the least disparity that many sure matches have */
    int sure_matches;  /* their weight, of one cell in each block */
    uint8_t horizon;   /* the log of farthest_q4 as a share of the width, as an input */
    smrf_block_plane_t *planes;
    uint16_t *sources_q4[SMRF_SURFACE_SOURCES]; /* by block, with the cells' stride and margins */
    uint8_t *block_odds[3]; /* by row of blocks and column of cells: SMRF_OUT_MATCH_RIGHT onwards */

    /* The rest are for the large choice net. */
    smrf_level_t levels[SMRF_LEVELS];
    uint16_t *right_view_q4; /* by cell of the right image */
} smrf_refiner_t;

/* Where row y of a map starts. Rows past the edges repeat the first or the last. */
static inline ptrdiff_t smrf_cell_row(const smrf_refiner_t *refiner, int y)
{
    return smrf_clamp(y, 0, refiner->height - 1) * refiner->stride;
}

static inline void smrf_fill_margins_u8(uint8_t *row, int width)
{
    for (int i = 0; i < SMRF_MARGIN; i++) {
        row[-1 - i] = row[0];
        row[width + i] = row[width - 1];
    }
}

static inline void smrf_fill_margins_u16(uint16_t *row, int width)
{
    for (int i = 0; i < SMRF_MARGIN; i++) {
        row[-1 - i] = row[0];
        row[width + i] = row[width - 1];
    }
}

/* KITTI's rule for a right disparity, which confidence is the probability of. */
static inline float smrf_tolerance_px(float disparity)
{
    return smrf_maxf(3, 0.05f * disparity);
}

/* The column of the right image on which a cell lands; below 0 outside it. */
static inline int smrf_landing(int x, int disparity_q4)
{
    return x - (disparity_q4 + SMRF_Q4) / (SMRF_CELL * SMRF_Q4);
}

#endif
