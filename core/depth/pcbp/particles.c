/* The planes that a segment tries in a round.
 *
 * The paper draws them all from a Gaussian round the present plane. In three dimensions few such
 * draws are better, and none crosses to another surface, so most particles here are informed: a
 * least-squares refit, the planes of segments nearby, and fits to the segment's own matches.
 */
#include "core/depth/pcbp/pcbp.h"
#include "core/depth/plane/least_squares.h"
#include "core/segment/neighbours.h"

#include <math.h>

#define NEIGHBOURS 6
#define WANDERERS 3
#define FITS 2
#define SIGMA_SLOPE 0.1f
#define SIGMA_LEVEL 1.5f /* px */
#define COOLING 0.8f     /* of both, each round */
#define LEVEL_PULL 0.02f
#define MATCH_PULL 0.04f /* the curvature of the data terms, for a weight of 1 */

typedef struct {
    smrf_pcbp_t *pcbp;
    int round;
    float spread;
} job_t;

typedef struct {
    const smrf_pcbp_t *pcbp;
    int segment;
    smrf_random_t random;
} drawing_t;

static smrf_plane_fit_t fit_to_inliers(const drawing_t *drawing, smrf_plane_t plane)
{
    const smrf_evidence_t *evidence = &drawing->pcbp->evidence;
    const smrf_cells_t cells = smrf_cell_list(&evidence->segment_cells, drawing->segment);
    const float cap = SMRF_MATCH_CAP, pull = evidence->per_cell;
    smrf_plane_fit_t fit = smrf_plane_fit_start(plane, LEVEL_PULL, 1e-4);
    for (int i = 0; i < cells.count; i++) {
        const smrf_reading_t seen = smrf_reading_at(evidence, cells.items[i]);
        const float x = smrf_cell_centre(cells.items[i].x), y = smrf_cell_centre(cells.items[i].y);
        const float residual = seen.disparity - smrf_plane_at(&plane, x, y);
        if (fabsf(residual) < cap)
            smrf_plane_fit_point(&fit, x, y, residual, seen.weight * pull);
    }
    return fit;
}

/* The best plane while the inliers, the neighbours and the boundaries stay as they are. */
static smrf_plane_t refit(const drawing_t *drawing)
{
    const smrf_frame_t *frame = drawing->pcbp->frame;
    const smrf_pcbp_energy_t *energy = &drawing->pcbp->energy;
    const smrf_segments_t *segments = &frame->segments;
    const int i = drawing->segment;
    smrf_plane_fit_t fit = fit_to_inliers(drawing, frame->planes[i]);
    const float *weight = energy->weights;
    const float data = MATCH_PULL * (weight[SMRF_TERM_SEGMENT_MATCH] + weight[SMRF_TERM_PHOTO]);
    for (int slot = segments->incident_start[i]; slot < segments->incident_start[i + 1]; slot++) {
        const int edge = segments->incident[slot], j = smrf_edge_other(segments->edges[edge], i);
        const float length = energy->borders[edge].length / smrf_maxf(data, 1e-6f);
        if (frame->boundaries[edge] == SMRF_HINGE)
            smrf_plane_fit_towards(&fit, &frame->planes[j], &segments->borders[edge],
                                   length * weight[SMRF_TERM_HINGE_GAP]);
        for (int side = 0; side < 2 && frame->boundaries[edge] == SMRF_COPLANAR; side++)
            smrf_plane_fit_towards(&fit, &frame->planes[j], &segments->items[side ? j : i].cells,
                                   length * weight[SMRF_TERM_COPLANAR_GAP] / 2);
    }
    return smrf_plane_fit_solve(&fit);
}

/* The present slopes through one of the segment's matches, fitted to those that agree. */
static smrf_plane_t fit_through_a_match(drawing_t *drawing)
{
    const smrf_evidence_t *evidence = &drawing->pcbp->evidence;
    const smrf_cells_t cells = smrf_cell_list(&evidence->segment_cells, drawing->segment);
    const smrf_cell_t cell = cells.items[smrf_random_below(&drawing->random, cells.count)];
    smrf_plane_t plane = drawing->pcbp->frame->planes[drawing->segment];
    if (smrf_random_below(&drawing->random, 2))
        plane.a = plane.b = 0;
    plane.c += smrf_reading_at(evidence, cell).disparity -
               smrf_plane_at(&plane, smrf_cell_centre(cell.x), smrf_cell_centre(cell.y));
    const smrf_plane_fit_t fit = fit_to_inliers(drawing, plane);
    return smrf_plane_fit_solve(&fit);
}

static smrf_plane_t perturbed(drawing_t *drawing, float spread)
{
    smrf_plane_t plane = drawing->pcbp->frame->planes[drawing->segment];
    plane.a += spread * SIGMA_SLOPE * smrf_random_normal(&drawing->random);
    plane.b += spread * SIGMA_SLOPE * smrf_random_normal(&drawing->random);
    plane.c += spread * SIGMA_LEVEL * smrf_random_normal(&drawing->random);
    return plane;
}

static void draw_segments(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const smrf_frame_t *frame = job->pcbp->frame;
    for (int i = first; i < end; i++) {
        drawing_t drawing = {job->pcbp, i, {(uint64_t)job->round << 32 | (uint64_t)i}};
        smrf_particles_t *particles = &job->pcbp->energy.particles[i];
        particles->x0 = frame->planes[i].x0;
        particles->y0 = frame->planes[i].y0;
        int k = 0;
        smrf_particle_set(particles, k++, frame->planes[i]);
        smrf_particle_set(particles, k++, refit(&drawing));
        for (int n = 0; n < smrf_min(NEIGHBOURS, smrf_degree(&frame->segments, i)); n++)
            smrf_particle_set(
                particles, k++,
                frame->planes[smrf_neighbour(&frame->segments, i, job->round * NEIGHBOURS + n)]);
        for (int n = 0; n < WANDERERS; n++)
            smrf_particle_set(particles, k++,
                              frame->planes[smrf_wander(&drawing.random, &frame->segments, i)]);
        for (int n = 0; n < FITS; n++)
            smrf_particle_set(particles, k++, fit_through_a_match(&drawing));
        while (k < SMRF_PARTICLES)
            smrf_particle_set(particles, k++, perturbed(&drawing, job->spread));
    }
}

void smrf_pcbp_draw(smrf_pcbp_t *pcbp, int round)
{
    job_t job = {pcbp, round, 1};
    for (int i = 0; i < round; i++)
        job.spread *= COOLING;
    smrf_pool_spans(pcbp->frame->context->pool, pcbp->frame->segments.count, 64, draw_segments,
                    &job);
}
