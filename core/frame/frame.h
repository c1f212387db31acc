/* One pair on its way through the stages of core/pipeline/pipeline.c.
 *
 * Matching, segments and planes work on cells of 2x2 pixels; cell (i, j) has its centre at pixel
 * (2i + 0.5, 2j + 0.5). Only the last stages paint pixels. A stage reads what earlier ones left
 * here, and puts what it makes in the context's kept arena.
 *
 * From matching on, every disparity in the frame is the true one plus shift, and so is positive.
 * grey[1] and camera.doffs are moved to suit, so a stage need not know. smrf_undo_shift gives the
 * result its true values.
 */
#ifndef SMRF_FRAME_FRAME_H
#define SMRF_FRAME_FRAME_H

#include "core/base/context.h"
#include "core/base/error.h"
#include "core/frame/segments.h"

#define SMRF_CELL 2
#define SMRF_Q4 16 /* a disparity named _q4 counts sixteenths of a pixel; 0 is unknown */

/* The matcher's answer, by cell. */
typedef struct {
    smrf_map_u16_t disparity_q4; /* 0 where the checks failed */
    smrf_map_u8_t confidence;    /* 255 is surest; 0 where the checks failed */
    /* For fitting planes: the match or else a guess, such as the background in an occlusion, and
     * how much that counts. */
    smrf_map_u16_t guess_q4;
    smrf_map_u8_t weight;
} smrf_matches_t;

/* The few dozen points that the pair check matched with no doubt. Their disparities are never
 * shifted. */
typedef struct {
    float y, disparity;
} smrf_sparse_match_t;

typedef struct {
    int count;                        /* 0 where the pair could not be checked */
    const smrf_sparse_match_t *items; /* in rising order of disparity */
    bool may_repeat;                  /* tiles, stripes or the like may fill much of the view */
} smrf_sparse_t;

typedef struct smrf_sequence_frame smrf_sequence_frame_t;

struct smrf_frame {
    smrf_context_t *context;
    const smrf_input_t *input;   /* these two are borrowed until smrf_infer returns */
    const smrf_params_t *params; /* with segmenter settled */
    smrf_result_t *result;
    smrf_error_t *error;

    const smrf_rectifier_t *rectifier; /* borrowed likewise: the one that was applied, or NULL */
    int width, height;
    smrf_camera_t camera;
    int shift;                /* minus the lower end of the range; 0 for most pairs */
    smrf_image_t left, right; /* rectified, and never shifted */
    smrf_map_u8_t grey[2];    /* left and right, by pixel, with their rows in line */
    smrf_map_u8_t cell_grey;  /* grey[0] by cell */
    smrf_map_u8_t luv[3];     /* the left image by cell: L * 2.55, u + 128 and v + 128 */

    smrf_sparse_t ties;
    smrf_matches_t matches;  /* for layered stereo, its planes' values */
    smrf_map_u8_t repeating; /* optional, by cell: 1 where the match may be whole periods off */
    smrf_segments_t segments;
    smrf_plane_t *planes; /* one a segment */
    uint8_t *boundaries;  /* one smrf_boundary_t an edge */

    float *node_energy; /* of the label MRF: segments by classes, minus the log potential */
    float *edge_energy; /* an edge each: the cost of giving its two segments different labels */

    smrf_sequence_frame_t *sequence; /* NULL but in a sequence */
};

typedef smrf_status_t smrf_stage_fn(smrf_frame_t *frame);

static inline float smrf_cell_centre(int cell)
{
    return (float)(SMRF_CELL * cell) + 0.5f;
}

static inline float smrf_plane_at(const smrf_plane_t *plane, float x, float y)
{
    return plane->a * (x - plane->x0) + plane->b * (y - plane->y0) + plane->c;
}

static inline int smrf_ties_below(const smrf_sparse_t *ties, double disparity)
{
    int count = 0;
    while (count < ties->count && ties->items[count].disparity < disparity)
        count++;
    return count;
}

static inline bool smrf_frame_cancelled(const smrf_frame_t *frame)
{
    return frame->params->cancel && *frame->params->cancel;
}

/* Sets shift, once, and moves grey[1] and camera.doffs by it. */
void smrf_frame_shift(smrf_frame_t *frame, int shift);

/* Adds a warning to the result, if there is room. */
void smrf_frame_warn(smrf_frame_t *frame, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
