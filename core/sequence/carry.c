/* Each pixel takes the mark at its origin, if it was seen there. That leaves holes where a surface
 * shines or its depth is wrong, which a segment fills if nearly all that was seen of it has one
 * mark. A pixel whose origin has no mark is never given one, so marks do not creep outwards. */
#include "core/sequence/carry.h"

#include "core/base/numbers.h"
#include "core/sequence/sequence.h"

#define LEAST_AGREEMENT 24
#define LEAST_SEEN 0.5f /* of a segment, for a vote */
#define MAJORITY 0.9f   /* of what was seen */

/* These two are no class. */
enum {
    UNMARKED = SMRF_MAX_CLASSES,
    UNSEEN,
};

static uint8_t mark_at_origin(const smrf_sequence_frame_t *sequence,
                              const smrf_rectifier_t *rectifier, const smrf_map_u8_t *previous,
                              int x, int y)
{
    const smrf_thumbnail_t *thumbnail = &sequence->current.thumbnail;
    const smrf_flow_t *flow = &sequence->flow;
    smrf_point_t at =
        rectifier ? smrf_rectifier_point(rectifier, 0, (smrf_point_t){x, y}) : (smrf_point_t){x, y};
    if (!smrf_lies_on(previous, (float)at.x, (float)at.y))
        return UNSEEN;
    const int u = smrf_min((int)(at.x + 0.5) / thumbnail->scale, flow->agreement.width - 1);
    const int v = smrf_min((int)(at.y + 0.5) / thumbnail->scale, flow->agreement.height - 1);
    if (SMRF_ROW(flow->agreement, v)[u] < LEAST_AGREEMENT)
        return UNSEEN;
    at.x += (float)thumbnail->scale * (SMRF_ROW(flow->back.x, v)[u] - (float)u);
    at.y += (float)thumbnail->scale * (SMRF_ROW(flow->back.y, v)[u] - (float)v);
    if (rectifier)
        at = smrf_rectifier_raw_point(rectifier, 0, at);
    if (!smrf_lies_on(previous, (float)at.x, (float)at.y))
        return UNSEEN;
    return (uint8_t)smrf_min(
        SMRF_ROW(*previous, (int)((float)at.y + 0.5f))[(int)((float)at.x + 0.5f)], UNMARKED);
}

/* UNSEEN where the segment has no clear winner. */
static uint8_t winner_of(const int *votes)
{
    int seen = 0, best = 0;
    for (int mark = 0; mark < UNSEEN; mark++) {
        seen += votes[mark];
        best = votes[mark] > votes[best] ? mark : best;
    }
    const bool clear = (float)seen > LEAST_SEEN * (float)(seen + votes[UNSEEN]) &&
                       (float)votes[best] > MAJORITY * (float)seen;
    return clear ? (uint8_t)best : UNSEEN;
}

bool smrf_carry_marks(smrf_map_u8_t marks, smrf_arena_t *scratch, const smrf_result_t *result,
                      const smrf_rectifier_t *rectifier, smrf_map_u8_t previous)
{
    int(*votes)[UNSEEN + 1] =
        smrf_arena_zero(scratch, (size_t)result->segment_count, sizeof *votes);
    uint8_t *winners = SMRF_NEW(scratch, uint8_t, result->segment_count);
    if (scratch->failed)
        return false;
    for (int y = 0; y < marks.height; y++)
        for (int x = 0; x < marks.width; x++) {
            const int segment = SMRF_ROW(result->segments, y)[x];
            const uint8_t mark = SMRF_ROW(marks, y)[x] =
                mark_at_origin(result->frame->sequence, rectifier, &previous, x, y);
            if (segment != SMRF_NO_SEGMENT)
                votes[segment][mark]++;
        }
    for (int i = 0; i < result->segment_count; i++)
        winners[i] = winner_of(votes[i]);
    for (int y = 0; y < marks.height; y++)
        for (int x = 0; x < marks.width; x++) {
            const int segment = SMRF_ROW(result->segments, y)[x];
            uint8_t *mark = &SMRF_ROW(marks, y)[x];
            if (segment != SMRF_NO_SEGMENT && *mark == UNSEEN)
                *mark = winners[segment];
            if (segment == SMRF_NO_SEGMENT || *mark >= UNMARKED)
                *mark = SMRF_NO_LABEL;
        }
    return true;
}
