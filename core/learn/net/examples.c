#include "core/learn/net/examples.h"

#include <string.h>

#define HELD_OUT_ONE_IN 6
#define MAX_HELD_OUT 24
#define RUNS 3

bool smrf_example_make(smrf_example_t *example, smrf_arena_t *arena, const smrf_frame_t *frame,
                       const smrf_surface_t *surfaces, const smrf_truth_t *truths)
{
    *example = (smrf_example_t){.truths = truths, .has_depth = surfaces != NULL};
    smrf_replay_t *replay = &example->replay;
    replay->edge_count = frame->segments.edge_count;
    replay->edges = SMRF_NEW(arena, smrf_edge_t, replay->edge_count);
    replay->cues = smrf_edge_cues_make(arena, frame, surfaces);
    if (arena->failed)
        return false;
    for (int e = 0; e < replay->edge_count; e++)
        replay->edges[e] = frame->segments.edges[e];
    return smrf_scene_make(&replay->scene, arena, frame->context, frame, surfaces, 1) &&
           smrf_scene_make(&example->scene, arena, frame->context, frame, surfaces,
                           SMRF_EXAMPLE_FINENESS);
}

void smrf_examples_hold_out(smrf_example_t *examples, int count)
{
    int with_depth = 0;
    for (int i = 0; i < count; i++)
        with_depth += examples[i].has_depth;
    const bool depth_only = with_depth >= HELD_OUT_ONE_IN;
    const int eligible = depth_only ? with_depth : count;
    const int wanted = smrf_min(eligible / HELD_OUT_ONE_IN, MAX_HELD_OUT);
    const int runs = smrf_min(RUNS, wanted);
    if (runs == 0)
        return;
    /* The eligible examples are cut into equal stretches, and each gives up its start. */
    for (int i = 0, rank = 0; i < count; i++)
        if (examples[i].has_depth || !depth_only)
            examples[i].held_out = rank++ * runs % eligible < wanted;
}
