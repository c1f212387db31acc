/* Each cue's constants only spread its usual values over the range of a byte. Trained nets rely on
 * them, so they never change. */
#include "core/label/surface/depth_cues.h"

#include "core/base/exp_log.h"

#include <math.h>

#define SEGMENTS_A_TASK 512

typedef struct {
    int cells, matched;
} tally_t;

/* Each is followed by the cue that is its mean over the neighbours. */
static const int averaged[][2] = {
    {SMRF_DEPTH_LOW_HEIGHT, SMRF_DEPTH_AROUND_LOW_HEIGHT},
    {SMRF_DEPTH_MATCHED, SMRF_DEPTH_AROUND_MATCHED},
    {SMRF_DEPTH_FACES_UP, SMRF_DEPTH_AROUND_FACES_UP},
    {SMRF_DEPTH_FACES_SIDEWAYS, SMRF_DEPTH_AROUND_FACES_SIDEWAYS},
};

smrf_depth_cues_t smrf_depth_cues_unknown(void)
{
    smrf_depth_cues_t cues;
    memset(cues.of, SMRF_NN_ZERO, sizeof cues.of);
    cues.of[SMRF_DEPTH_KNOWN] = 0;
    return cues;
}

void smrf_depth_cues_place(smrf_depth_cues_t *cues, const smrf_ground_t *ground, smrf_vec3_t point)
{
    const float height = smrf_ground_height_m(ground, point), aside = fabsf(point.of[0]);
    cues->of[SMRF_DEPTH_DISTANCE] =
        smrf_nn_input_byte(SMRF_DISTANCE_GAIN * smrf_log(smrf_maxf(point.of[2], 1) / 16));
    cues->of[SMRF_DEPTH_HEIGHT] = smrf_nn_input_byte(1.7f * height / (fabsf(height) + 2) - 0.6f);
    cues->of[SMRF_DEPTH_LOW_HEIGHT] =
        smrf_nn_input_byte(1.4f * height / (fabsf(height) + 0.3f) - 0.4f);
    cues->of[SMRF_DEPTH_OFF_AXIS] = smrf_nn_input_byte(2 * aside / (aside + 6) - 1);
}

/* A sample of the cells is enough: about a dozen a segment. */
static void count_matches(tally_t *tallies, const smrf_frame_t *frame)
{
    const smrf_map_u16_t cells = frame->segments.cells;
    const int step = smrf_max((int)(frame->segments.step_px / (3 * SMRF_CELL)), 1);
    for (int y = 0; y < cells.height; y += step) {
        const uint16_t *segments = SMRF_ROW(cells, y);
        const uint16_t *disparities = SMRF_ROW(frame->matches.disparity_q4, y);
        for (int x = 0; x < cells.width; x += step) {
            tallies[segments[x]].cells++;
            tallies[segments[x]].matched += disparities[x] != 0;
        }
    }
}

static smrf_depth_cues_t own_cues(const smrf_surface_t *surface, tally_t tally,
                                  const smrf_ground_t *ground)
{
    smrf_depth_cues_t cues = {{[SMRF_DEPTH_KNOWN] = SMRF_NN_ZERO}};
    smrf_depth_cues_place(&cues, ground, surface->centre);
    cues.of[SMRF_DEPTH_MATCHED] =
        smrf_nn_input_byte(1.4f * ((float)tally.matched + 0.5f) / (float)(tally.cells + 1) - 0.9f);
    cues.of[SMRF_DEPTH_FACES_UP] = smrf_nn_input_byte(1.4f * surface->normal.of[1] - 0.5f);
    cues.of[SMRF_DEPTH_FACES_SIDEWAYS] =
        smrf_nn_input_byte(1.4f * fabsf(surface->normal.of[0]) - 0.6f);
    cues.of[SMRF_DEPTH_TOP] = cues.of[SMRF_DEPTH_HEIGHT];
    return cues;
}

/* Whether other lies over own, and no farther back than a windscreen is from a bonnet. */
static bool rests_on(const smrf_frame_t *frame, const smrf_surface_t *surfaces, int other, int own)
{
    const smrf_moments_t *upper = &frame->segments.items[other].cells;
    const smrf_moments_t *lower = &frame->segments.items[own].cells;
    const float z = surfaces[own].centre.of[2];
    const int over = lower->y - upper->y > fabsf(lower->x - upper->x);
    const int near = fabsf(surfaces[other].centre.of[2] - z) < 0.4f + 0.05f * z;
    return over & near;
}

/* Segments are numbered from the top and edges by their first, so a top is final before it is
 * handed down. */
static void find_tops(smrf_depth_cues_t *cues, const smrf_frame_t *frame,
                      const smrf_surface_t *surfaces)
{
    for (int e = 0; e < frame->segments.edge_count; e++) {
        const smrf_edge_t edge = frame->segments.edges[e];
        uint8_t *top = &cues[edge.second].of[SMRF_DEPTH_TOP];
        const bool rests = rests_on(frame, surfaces, edge.first, edge.second);
        *top = (uint8_t)smrf_max(*top, rests * cues[edge.first].of[SMRF_DEPTH_TOP]);
    }
}

/* Adds what a segment's neighbours say. */
static void look_around(smrf_depth_cues_t *cues, const smrf_frame_t *frame,
                        const smrf_surface_t *surfaces, int segment)
{
    const smrf_segments_t *segments = &frame->segments;
    const int first = segments->incident_start[segment],
              end = segments->incident_start[segment + 1];
    const float z = smrf_maxf(surfaces[segment].centre.of[2], 1e-3f);
    uint8_t *own = cues[segment].of;
    float nearest = z, farthest = z, rough = 0;
    int sums[SMRF_COUNT(averaged)] = {0};
    for (int k = first; k < end; k++) {
        const int other = smrf_edge_other(segments->edges[segments->incident[k]], segment);
        nearest = smrf_minf(nearest, surfaces[other].centre.of[2]);
        farthest = smrf_maxf(farthest, surfaces[other].centre.of[2]);
        rough += smrf_minf(smrf_surface_distance(&surfaces[segment], &surfaces[other]), 0.02f * z);
        for (int a = 0; a < SMRF_COUNT(averaged); a++)
            sums[a] += cues[other].of[averaged[a][0]];
    }
    const float share = 1 / (float)smrf_max(end - first, 1);
    own[SMRF_DEPTH_STANDS_OUT] = smrf_nn_input_byte(1.5f * (1 - z / farthest));
    own[SMRF_DEPTH_STANDS_BACK] = smrf_nn_input_byte(1.5f * (1 - nearest / z));
    own[SMRF_DEPTH_AROUND_ROUGH] =
        smrf_nn_input_byte(1.6f * sqrtf(rough * share / (0.02f * z)) - 0.8f);
    for (int a = 0; a < SMRF_COUNT(averaged); a++)
        own[averaged[a][1]] = (uint8_t)((float)sums[a] * share + 0.5f);
}

typedef struct {
    smrf_depth_cues_t *cues;
    const smrf_frame_t *frame;
    const smrf_surface_t *surfaces;
} job_t;

static void look_around_all(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = opaque;
    for (int i = first; i < end; i++)
        look_around(job->cues, job->frame, job->surfaces, i);
}

smrf_depth_cues_t *smrf_depth_cues_make(const smrf_frame_t *frame, const smrf_surface_t *surfaces,
                                        const smrf_ground_t *ground)
{
    smrf_arena_t *scratch = &frame->context->scratch;
    const int count = frame->segments.count;
    job_t job = {SMRF_NEW(scratch, smrf_depth_cues_t, count), frame, surfaces};
    tally_t *tallies = SMRF_ZERO(scratch, tally_t, count);
    if (scratch->failed)
        return NULL;
    count_matches(tallies, frame);
    for (int i = 0; i < count; i++)
        job.cues[i] = own_cues(&surfaces[i], tallies[i], ground);
    find_tops(job.cues, frame, surfaces);
    smrf_pool_spans(frame->context->pool, count, SEGMENTS_A_TASK, look_around_all, &job);
    return job.cues;
}
