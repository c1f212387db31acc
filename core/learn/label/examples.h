/* The frames that the net learns from, kept as scenes. */
#ifndef SMRF_LEARN_LABEL_EXAMPLES_H
#define SMRF_LEARN_LABEL_EXAMPLES_H

#include "core/label/edges.h"
#include "core/label/net/scene.h"
#include "core/learn/truth.h"

/* Examples have this many times the usual pixels each way, so that zooming in does not blur. */
#define SMRF_EXAMPLE_FINENESS 2

/* Enough of a frame to solve its MRF again. */
typedef struct {
    smrf_scene_t scene; /* as inference makes it */
    int edge_count;
    smrf_edge_t *edges;
    smrf_edge_cues_t *cues;
} smrf_replay_t;

#define SMRF_THUMBNAIL_CELLS 48

/* Mean lumas on a coarse grid, by which frames of one place can be told. */
typedef struct {
    uint8_t of[SMRF_THUMBNAIL_CELLS];
} smrf_thumbnail_t;

typedef struct {
    smrf_scene_t scene;
    smrf_thumbnail_t thumbnail;
    const smrf_truth_t *truths; /* a segment each */
    bool has_depth;
    bool held_out; /* from the net's training, until its beliefs have been calibrated */
    smrf_replay_t replay;
} smrf_example_t;

static inline const smrf_truth_t *smrf_example_truth(const smrf_example_t *example, int piece)
{
    return &example->truths[example->scene.pieces[piece].segment];
}

/* Fills in an example from the arena, borrowing truths. surfaces is NULL where the frame has no
 * depth. False when memory runs out. */
bool smrf_example_make(smrf_example_t *example, smrf_arena_t *arena, const smrf_frame_t *frame,
                       const smrf_surface_t *surfaces, const smrf_truth_t *truths);

/* Holds out a few examples, with depth if enough have it. A frame with a near twin would flatter
 * the net, so they are those least like any other. A set too small to spare any keeps them all. */
void smrf_examples_hold_out(smrf_example_t *examples, int count);

#endif
