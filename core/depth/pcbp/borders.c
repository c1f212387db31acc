/* Each edge's shape, and how alike its two segments are in colour. */
#include "core/base/numbers.h"
#include "core/depth/pcbp/evidence.h"

#include <math.h>

#define KAPPA 2.0f /* the paper's kappa / lambda_col */
#define CHROMA_BIN 12
#define BAND_VARIANCE 1.0f /* px^2: the band has a cell on either side of the border */
/* The distances in Luv at which likeness halves: between the segments' means, and between cells
 * that touch across the border. */
#define COLOUR_SCALE 30.0f
#define CONTRAST_SCALE 10.0f
#define CONTRAST_MIX 0.5f /* the second's share */

enum {
    LEVELS = 4, /* of each channel */
    BINS = LEVELS * LEVELS * LEVELS,
};

typedef float histogram_t[BINS];

static int chroma_level(int value)
{
    return smrf_clamp(value - 128 + CHROMA_BIN * (LEVELS + 1) / 2, 0, LEVELS * CHROMA_BIN - 1) /
           CHROMA_BIN;
}

static void count_colours(histogram_t histogram, const smrf_frame_t *frame, smrf_cells_t cells)
{
    for (int i = 0; i < cells.count; i++) {
        const ptrdiff_t at = cells.items[i].y * frame->luv->stride + cells.items[i].x;
        const int lightness = frame->luv[0].data[at];
        const int chroma =
            chroma_level(frame->luv[1].data[at]) * LEVELS + chroma_level(frame->luv[2].data[at]);
        const int bin = lightness * LEVELS / 256 * LEVELS * LEVELS + chroma;
        histogram[bin] += 1.0f / (float)cells.count;
    }
}

static float chi_squared(const histogram_t one, const histogram_t other)
{
    float sum = 0;
    for (int bin = 0; bin < BINS; bin++)
        if (one[bin] + other[bin] > 0)
            sum += (one[bin] - other[bin]) * (one[bin] - other[bin]) / (one[bin] + other[bin]);
    return sum / 2;
}

static smrf_moments_t joined(const smrf_moments_t *p, const smrf_moments_t *q)
{
    const float count = p->count + q->count, s = p->count / count, t = q->count / count;
    const float x = p->x - q->x, y = p->y - q->y;
    return (smrf_moments_t){count,
                            s * p->x + t * q->x,
                            s * p->y + t * q->y,
                            s * p->xx + t * q->xx + s * t * x * x,
                            s * p->xy + t * q->xy + s * t * x * y,
                            s * p->yy + t * q->yy + s * t * y * y};
}

static smrf_spread_t spread_of(smrf_moments_t points)
{
    const float xx = sqrtf(smrf_maxf(points.xx, 0) + BAND_VARIANCE), yx = points.xy / xx;
    return (smrf_spread_t){points.x, points.y, xx, yx,
                           sqrtf(smrf_maxf(points.yy - yx * yx, 0) + BAND_VARIANCE)};
}

/* The ends of the straight line that has the points' variance along each axis. */
static void find_ends(float ends[2][2], const smrf_moments_t *points)
{
    const float x = sqrtf(3 * smrf_maxf(points->xx, 0));
    const float y = copysignf(sqrtf(3 * smrf_maxf(points->yy, 0)), points->xy);
    ends[0][0] = points->x - x;
    ends[0][1] = points->y - y;
    ends[1][0] = points->x + x;
    ends[1][1] = points->y + y;
}

static float likeness(const smrf_frame_t *frame, smrf_edge_t edge, smrf_cells_t band)
{
    float distance = 0, local = 0;
    for (int k = 0; k < 3; k++) {
        const float d =
            frame->segments.items[edge.first].luv[k] - frame->segments.items[edge.second].luv[k];
        distance += d * d;
    }
    for (int i = 0; i < band.count; i += 2) {
        float contrast = 0;
        for (int k = 0; k < 3; k++) {
            const float d =
                (float)(SMRF_ROW(frame->luv[k], band.items[i].y)[band.items[i].x] -
                        SMRF_ROW(frame->luv[k], band.items[i + 1].y)[band.items[i + 1].x]);
            contrast += d * d;
        }
        local += 2 / (1 + contrast / (CONTRAST_SCALE * CONTRAST_SCALE)) / (float)band.count;
    }
    return CONTRAST_MIX * local +
           (1 - CONTRAST_MIX) / (1 + distance / (COLOUR_SCALE * COLOUR_SCALE));
}

bool smrf_describe_borders(smrf_border_t *borders, smrf_arena_t *arena, const smrf_frame_t *frame,
                           const smrf_evidence_t *evidence)
{
    const smrf_segments_t *segments = &frame->segments;
    histogram_t *histograms = SMRF_ZERO(arena, histogram_t, segments->count);
    if (!histograms)
        return false;
    for (int i = 0; i < segments->count; i++)
        count_colours(histograms[i], frame, smrf_cell_list(&evidence->segment_cells, i));
    for (int e = 0; e < segments->edge_count; e++) {
        const smrf_edge_t edge = segments->edges[e];
        const smrf_moments_t *line = &segments->borders[e];
        borders[e] = (smrf_border_t){
            .both = spread_of(
                joined(&segments->items[edge.first].cells, &segments->items[edge.second].cells)),
            .border = spread_of(*line),
            .length = line->count * sqrtf(evidence->per_cell),
            .colour =
                smrf_minf(KAPPA * chi_squared(histograms[edge.first], histograms[edge.second]), 1),
            .likeness = likeness(frame, edge, smrf_cell_list(&evidence->band_cells, e)),
        };
        find_ends(borders[e].ends, line);
    }
    return true;
}
