/* The energy against its definition, and PCBP against that energy and against rendered truth. */
#include "core/base/numbers.h"
#include "core/depth/pcbp/pcbp.h"
#include "core/segment/neighbours.h"
#include "tests/support/check.h"
#include "tests/unit/core/depth/pcbp/scenes.h"

#include <string.h>

static const smrf_params_t FAST = {0}, PCBP = {.stereo = SMRF_STEREO_PCBP};

typedef struct {
    smrf_context_t *context;
    smrf_result_t result;
    smrf_frame_t frame;
    smrf_pcbp_t pcbp;
} run_t;

static void start(run_t *run, const float *weights)
{
    const smrf_input_t input = scene_input(1, SCENE_WIDTH, SCENE_HEIGHT);
    run->context = smrf_context_create(1, SMRF_ISA_BEST);
    run->result = scene_infer(run->context, &input, FAST);
    run->frame = *run->result.frame;
    run->frame.result = &run->result;
    CHECK(smrf_pcbp_init(&run->pcbp, &run->context->kept, &run->frame, weights));
}

/* Scores the frame's solution from scratch. */
static double present_energy(run_t *run)
{
    smrf_pcbp_t *pcbp = &run->pcbp;
    smrf_pcbp_draw(pcbp, 99);
    smrf_evidence_score(&pcbp->energy, run->context->pool, &pcbp->evidence);
    const smrf_particle_mrf_t mrf = smrf_pcbp_discretise(pcbp->plane_costs, &pcbp->energy);
    return smrf_particle_mrf_energy(&mrf, (smrf_labelling_t){pcbp->zeros, run->frame.boundaries});
}

static double misfit(const smrf_frame_t *frame, int segment, int x, int y)
{
    const double residual =
        smrf_plane_at(&frame->planes[segment], smrf_cell_centre(x), smrf_cell_centre(y)) -
        SMRF_ROW(frame->matches.guess_q4, y)[x] / 16.0;
    return SMRF_ROW(frame->matches.weight, y)[x] / 100.0 *
           fmin(pow(residual / SMRF_MATCH_CAP, 2), 1);
}

/* The squared gap of an edge's planes at a point, blurred by the width of the band. */
static double gap(const smrf_frame_t *frame, smrf_edge_t edge, float x, float y)
{
    const smrf_plane_t *p = &frame->planes[edge.first], *q = &frame->planes[edge.second];
    return pow(smrf_plane_at(p, x, y) - smrf_plane_at(q, x, y), 2) + pow(p->a - q->a, 2) +
           pow(p->b - q->b, 2);
}

/* What two cells that touch across a border add. */
static void add_touch(double terms[SMRF_TERMS], const smrf_frame_t *frame, const int x[2],
                      const int y[2], double per_cell)
{
    const smrf_segments_t *segments = &frame->segments;
    const int e = smrf_edge_between(segments, SMRF_ROW(segments->cells, y[0])[x[0]],
                                    SMRF_ROW(segments->cells, y[1])[x[1]]);
    const smrf_edge_t edge = segments->edges[e];
    const int label = frame->boundaries[e];
    const double first_share = label == SMRF_FIRST_IN_FRONT ? 1 : 0.5 * (label <= SMRF_HINGE);
    for (int k = 0; k < 2; k++)
        terms[SMRF_TERM_BOUNDARY_MATCH] +=
            per_cell * (first_share * misfit(frame, edge.first, x[k], y[k]) +
                        (1 - first_share) * misfit(frame, edge.second, x[k], y[k]));
    terms[SMRF_TERM_OCCLUSION] += sqrt(per_cell) * (label > SMRF_HINGE);
    terms[SMRF_TERM_HINGE] += sqrt(per_cell) * (label == SMRF_HINGE);
    if (label == SMRF_HINGE)
        terms[SMRF_TERM_HINGE_GAP] += sqrt(per_cell) * gap(frame, edge, (float)(x[0] + x[1]) + 0.5f,
                                                           (float)(y[0] + y[1]) + 0.5f);
}

static void add_cell(double terms[SMRF_TERMS], const smrf_frame_t *frame, int x, int y)
{
    const smrf_segments_t *segments = &frame->segments;
    const double per_cell =
        (double)segments->count / (segments->cells.width * segments->cells.height);
    const int own = SMRF_ROW(segments->cells, y)[x];
    terms[SMRF_TERM_SEGMENT_MATCH] += per_cell * misfit(frame, own, x, y);
    if (x > 0 && SMRF_ROW(segments->cells, y)[x - 1] != own)
        add_touch(terms, frame, (int[]){x, x - 1}, (int[]){y, y}, per_cell);
    if (y > 0 && SMRF_ROW(segments->cells, y - 1)[x] != own)
        add_touch(terms, frame, (int[]){x, x}, (int[]){y, y - 1}, per_cell);
    for (int slot = segments->incident_start[own]; slot < segments->incident_start[own + 1];
         slot++) {
        const int e = segments->incident[slot];
        const smrf_edge_t edge = segments->edges[e];
        if (frame->boundaries[e] == SMRF_COPLANAR)
            terms[SMRF_TERM_COPLANAR_GAP] +=
                sqrt(per_cell) * segments->borders[e].count *
                gap(frame, edge, smrf_cell_centre(x), smrf_cell_centre(y)) /
                (segments->items[edge.first].cells.count +
                 segments->items[edge.second].cells.count);
    }
}

TEST(terms_equal_sums_over_cells)
{
    static const int checked[] = {SMRF_TERM_SEGMENT_MATCH, SMRF_TERM_BOUNDARY_MATCH,
                                  SMRF_TERM_OCCLUSION,     SMRF_TERM_HINGE,
                                  SMRF_TERM_HINGE_GAP,     SMRF_TERM_COPLANAR_GAP};
    run_t run;
    start(&run, NULL);
    for (int e = 0; e < run.frame.segments.edge_count; e++)
        run.frame.boundaries[e] = (uint8_t)(e % 4);
    double terms[SMRF_TERMS] = {0};
    for (int y = 0; y < run.frame.luv->height; y++)
        for (int x = 0; x < run.frame.luv->width; x++)
            add_cell(terms, &run.frame, x, y);
    for (int i = 0; i < SMRF_COUNT(checked); i++) {
        float alone[SMRF_TERMS] = {0};
        alone[checked[i]] = 1;
        run.pcbp.energy.weights = alone;
        CHECK(terms[checked[i]] > 1);
        CHECK_NEAR(present_energy(&run), terms[checked[i]], 1e-3 * terms[checked[i]]);
    }
    smrf_context_destroy(run.context);
}

TEST(only_the_nearer_plane_may_be_in_front)
{
    run_t run;
    start(&run, (const float[SMRF_TERMS]){[SMRF_TERM_ORDER] = 1});
    const size_t edge_count = (size_t)run.frame.segments.edge_count;
    for (int i = 0; i < run.frame.segments.count; i++)
        run.frame.planes[i] = (smrf_plane_t){.c = (float)i};
    memset(run.frame.boundaries, SMRF_SECOND_IN_FRONT, edge_count);
    CHECK_EQUAL(present_energy(&run), 0);
    memset(run.frame.boundaries, SMRF_FIRST_IN_FRONT, edge_count);
    double length = 0;
    for (size_t e = 0; e < edge_count; e++)
        length += run.pcbp.energy.borders[e].length;
    CHECK_NEAR(present_energy(&run), length, 1e-2);
    smrf_context_destroy(run.context);
}

TEST(no_round_raises_the_energy)
{
    run_t run;
    start(&run, NULL);
    const double first = present_energy(&run);
    double last = first;
    for (int round = 0; round < 10; round++) {
        const double claimed = smrf_pcbp_round(&run.pcbp, round), energy = present_energy(&run);
        CHECK_NEAR(claimed, energy, 1e-5 * energy);
        CHECK_THAT(energy <= last, "round %d: %f after %f", round, energy, last);
        last = energy;
    }
    CHECK_THAT(last < 0.97 * first, "%f from %f", last, first);
    smrf_context_destroy(run.context);
}

TEST(a_rendered_street_comes_out_right)
{
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    const smrf_input_t input = scene_input(0, SCENE_WIDTH, SCENE_HEIGHT);
    for (smrf_segmenter_t how = SMRF_SEGMENTER_SLIC; how <= SMRF_SEGMENTER_MEANSHIFT; how++) {
        const smrf_result_t result = scene_infer(
            context, &input, (smrf_params_t){.stereo = SMRF_STEREO_PCBP, .segmenter = how});
        CHECK_NEAR(scene_share_wrong(&result, 0), 0, 0.08);
    }
    smrf_context_destroy(context);
}

TEST(sizes_tiers_and_threads)
{
    scene_check_sizes_and_tiers(PCBP);
}
