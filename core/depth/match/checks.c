/* Which winners to believe, and what to guess for the rest.
 *
 * Left-right check: every cell claims the place in the right image that it matched, and the
 * cheapest claim is the right view's own answer there. A cell that this answer contradicts is
 * occluded or wrong.
 *
 * Occlusions lie to the left of what hides them. So an unsure cell is tried at the disparity of the
 * last sure cell to its left: if something nearer has claimed that place, the cell is taken to be
 * more of that background, whatever it matched.
 *
 * Speckle filter: a small patch of disparity that joins nothing around it is more often a mismatch
 * than an object. Planes outvote such patches, so the filter is for matches that get no planes.
 */
#include "core/depth/match/checks.h"

#include "core/base/numbers.h"
#include "core/base/regions.h"
#include "core/depth/match/checks_kernel.h"

#define SURFACE_STEP_Q4 32
#define SPECKLES_A_TINY_PAIR 16 /* a larger part of an image is no speckle */

typedef struct {
    smrf_matches_t *matches;
    const smrf_winners_t *winners;
    int shift;
    smrf_isa_t isa;
} job_t;

bool smrf_matches_create(smrf_matches_t *matches, smrf_arena_t *arena, int width, int height)
{
    *matches = (smrf_matches_t){
        .disparity_q4 = smrf_arena_map_u16(arena, width, height),
        .confidence = smrf_arena_map_u8(arena, width, height),
        .guess_q4 = smrf_arena_map_u16(arena, width, height),
        .weight = smrf_arena_map_u8(arena, width, height),
    };
    return !arena->failed;
}

static void check_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    for (int y = first; y < end; y++)
        smrf_checks_kernels(job->isa)->row(job->matches, job->winners, job->shift, y);
}

static bool remove_speckles(smrf_matches_t *matches, smrf_arena_t *arena, int min_cells)
{
    smrf_regions_t regions;
    if (!smrf_regions_find(&regions, arena, &matches->disparity_q4, SURFACE_STEP_Q4))
        return false;
    for (int y = 0; y < matches->confidence.height; y++)
        for (int i = regions.runs.row_start[y]; i < regions.runs.row_start[y + 1]; i++) {
            if (regions.cells[regions.root[i]] >= min_cells)
                continue;
            for (int x = regions.runs.items[i].first; x < regions.runs.items[i].end; x++) {
                SMRF_ROW(matches->disparity_q4, y)[x] = 0;
                SMRF_ROW(matches->confidence, y)[x] = 0;
            }
        }
    return true;
}

bool smrf_match_and_check(smrf_matches_t *matches, smrf_context_t *context,
                          const smrf_sgm_input_t *input, int min_cells)
{
    smrf_winners_t winners;
    if (!smrf_sgm(&winners, context, input))
        return false;
    job_t job = {matches, &winners, input->shift, context->isa};
    smrf_pool_spans(context->pool, winners.cost.height, 8, check_rows, &job);
    min_cells =
        smrf_min(min_cells, winners.cost.width * winners.cost.height / SPECKLES_A_TINY_PAIR);
    return min_cells <= 1 || remove_speckles(matches, &context->scratch, min_cells);
}
