#include "core/learn/label/examples.h"

#include "core/label/net/resample.h"

#include <limits.h>
#include <stdlib.h>

#define HELD_OUT_ONE_IN 6
#define MAX_HELD_OUT 24
#define MAX_CANDIDATES 144
#define THUMBNAIL_ROWS 4
#define THUMBNAIL_COLUMNS (SMRF_THUMBNAIL_CELLS / THUMBNAIL_ROWS)

static bool make_thumbnail(smrf_thumbnail_t *thumbnail, smrf_context_t *context, smrf_map_u8_t luma)
{
    const smrf_map_u8_t small =
        smrf_arena_map_u8(&context->scratch, THUMBNAIL_COLUMNS, THUMBNAIL_ROWS);
    if (!small.data || !smrf_resample(small, context, luma))
        return false;
    for (int cell = 0; cell < SMRF_THUMBNAIL_CELLS; cell++)
        thumbnail->of[cell] = SMRF_ROW(small, cell / THUMBNAIL_COLUMNS)[cell % THUMBNAIL_COLUMNS];
    return true;
}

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
           make_thumbnail(&example->thumbnail, frame->context, replay->scene.luma) &&
           smrf_scene_make(&example->scene, arena, frame->context, frame, surfaces,
                           SMRF_EXAMPLE_FINENESS);
}

/* The distance to the example that looks most like this one. */
static int loneliness(const smrf_example_t *examples, int count, int index)
{
    int least = INT_MAX;
    for (int other = 0; other < count; other++) {
        int distance = 0;
        for (int cell = 0; cell < SMRF_THUMBNAIL_CELLS; cell++)
            distance +=
                abs(examples[index].thumbnail.of[cell] - examples[other].thumbnail.of[cell]);
        least = other == index ? least : smrf_min(least, distance);
    }
    return least;
}

void smrf_examples_hold_out(smrf_example_t *examples, int count)
{
    int with_depth = 0;
    for (int i = 0; i < count; i++)
        with_depth += examples[i].has_depth;
    const bool depth_only = with_depth >= HELD_OUT_ONE_IN;
    const int eligible = depth_only ? with_depth : count;
    const int every = smrf_max(smrf_div_up(eligible, MAX_CANDIDATES), 1);
    struct {
        int index, loneliness;
    } candidates[MAX_CANDIDATES] = {0};
    int candidate_count = 0;
    for (int i = 0, rank = 0; i < count; i++)
        if ((examples[i].has_depth || !depth_only) && rank++ % every == 0) {
            candidates[candidate_count].index = i;
            candidates[candidate_count++].loneliness = loneliness(examples, count, i);
        }
    for (int held = 0; held < smrf_min(eligible / HELD_OUT_ONE_IN, MAX_HELD_OUT); held++) {
        int best = 0;
        for (int k = 1; k < candidate_count; k++)
            best = candidates[k].loneliness > candidates[best].loneliness ? k : best;
        examples[candidates[best].index].held_out = true;
        candidates[best].loneliness = -1;
    }
}
