/* Which winners to believe.
 *
 * Left-right check: every cell claims the place in the right image that it matched, and the
 * cheapest claim is the right view's own answer there. A cell that this answer contradicts is
 * occluded or wrong. Speckle filter: a small patch of disparity that joins nothing around it is
 * more often a mismatch than an object.
 */
#include "core/stereo/checks.h"

#include "core/base/numbers.h"
#include "core/image/regions.h"

#include <stdlib.h>
#include <string.h>

#define AGREEMENT_Q4 24
#define SURFACE_STEP_Q4 24
#define LEAST_MARGIN 4
#define CONFIDENCE_GAIN 2

typedef struct {
    smrf_matches_t *matches;
    const smrf_winners_t *winners;
} job_t;

/* The cell of the right image that cell x matches; below 0 outside it. */
static int right_cell(int x, int disparity_q4)
{
    return x - (disparity_q4 + SMRF_Q4) / (SMRF_CELL * SMRF_Q4);
}

static void check_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const int width = job->winners->cost.width;
    uint32_t places[SMRF_MAX_SIDE / SMRF_CELL + 1]; /* cost << 16 | disparity */
    uint32_t *claims = places + 1;                  /* claims[-1] takes what falls outside */
    for (int y = first; y < end; y++) {
        const uint16_t *winner = SMRF_ROW(job->winners->disparity_q4, y);
        const uint8_t *cost = SMRF_ROW(job->winners->cost, y);
        const uint8_t *margin = SMRF_ROW(job->winners->margin, y);
        uint16_t *disparity = SMRF_ROW(job->matches->disparity_q4, y);
        uint8_t *confidence = SMRF_ROW(job->matches->confidence, y);
        memset(places, 255, (size_t)(width + 1) * sizeof *places);
        for (int x = 0; x < width; x++) {
            uint32_t *best = &claims[smrf_max(right_cell(x, winner[x]), -1)];
            const uint32_t claim = (uint32_t)cost[x] << 16 | winner[x];
            *best = claim < *best ? claim : *best;
        }
        for (int x = 0; x < width; x++) {
            const int place = smrf_max(right_cell(x, winner[x]), -1);
            const int valid = (place >= 0) & (margin[x] >= LEAST_MARGIN) &
                              (abs((uint16_t)claims[place] - winner[x]) <= AGREEMENT_Q4);
            disparity[x] = (uint16_t)(valid * winner[x]);
            confidence[x] = (uint8_t)(valid * smrf_min(CONFIDENCE_GAIN * margin[x], 255));
        }
    }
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

bool smrf_check_winners(smrf_matches_t *matches, smrf_context_t *context,
                        const smrf_winners_t *winners, int min_cells)
{
    job_t job = {matches, winners};
    smrf_pool_spans(context->pool, winners->cost.height, 16, check_rows, &job);
    return remove_speckles(matches, &context->scratch, min_cells);
}
