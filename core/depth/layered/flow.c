/* Warping parameters by optical flow (Lucas and Kanade 1981).
 *
 * With d = a (x - x0) + b (y - y0) + c, a cell's residual is r = L(x, y) - R(x - d, y), less its
 * mean over the segment, which takes up a difference in exposure. A change of d by delta changes r
 * by g delta, where g is the image's gradient along x, so each step is the weighted least-squares
 * plane through the rises -r / g, with weights g^2 and Huber's.
 */
#include "core/depth/layered/layered.h"
#include "core/depth/pcbp/soft_min.h"
#include "core/depth/plane/least_squares.h"

#include <math.h>

#define STEPS 6
#define HUBER_GREY 6.0f
#define LEVEL_PULL 20000.0f /* keeps a small or flat segment level */
#define DAMPING 50.0f

void smrf_layered_costs(smrf_by_particle_t costs, const smrf_layered_t *layered,
                        const smrf_particles_t *planes, smrf_layer_members_t members)
{
    for (int k = 0; k < SMRF_PARTICLES; k++)
        costs[k] = 0;
    for (int i = 0; i < members.count; i++) {
        const smrf_cells_t cells = smrf_cell_list(&layered->samples, members.segments[i]);
        const float size = layered->frame->segments.items[members.segments[i]].cells.count;
        smrf_by_particle_t sampled;
        smrf_photo_costs(sampled, &layered->photo, planes, cells);
        for (int k = 0; k < SMRF_PARTICLES; k++)
            costs[k] += sampled[k] * size / (float)cells.count;
    }
}

typedef struct {
    float x, y, residual, gradient;
} reading_t;

/* Two rows of grey, averaged, at any place from 0 to the last column but one. */
static inline float grey_at(const smrf_map_u8_t *grey, float x, int y)
{
    const int column = (int)x;
    const uint8_t *upper = SMRF_ROW(*grey, y) + column;
    const uint8_t *lower = SMRF_ROW(*grey, smrf_min(y + 1, grey->height - 1)) + column;
    const float here = (float)(upper[0] + lower[0]), next = (float)(upper[1] + lower[1]);
    return (here + (x - (float)column) * (next - here)) / 2;
}

/* False where the cell, or its match, is at the edge of the image or outside it. */
static bool read_cell(reading_t *reading, const smrf_frame_t *frame, const smrf_plane_t *plane,
                      smrf_cell_t cell)
{
    const float x = smrf_cell_centre(cell.x), y = smrf_cell_centre(cell.y);
    const float there = x - smrf_plane_at(plane, x, y);
    if (smrf_minf(x, there) < 1 || smrf_maxf(x, there) >= (float)(frame->width - 2))
        return false;
    const smrf_map_u8_t *left = &frame->grey[0], *right = &frame->grey[1];
    const int row = SMRF_CELL * cell.y;
    *reading = (reading_t){x, y, grey_at(left, x, row) - grey_at(right, there, row),
                           (grey_at(right, there + 1, row) - grey_at(right, there - 1, row)) / 2};
    return true;
}

static void add_segment(smrf_plane_fit_t *fit, const smrf_layered_t *layered, int segment)
{
    const smrf_cells_t cells = smrf_cell_list(&layered->samples, segment);
    reading_t readings[SMRF_LAYERED_SAMPLES];
    int count = 0;
    float sum = 0;
    for (int i = 0; i < cells.count; i++)
        if (read_cell(&readings[count], layered->frame, &fit->plane, cells.items[i]))
            sum += readings[count++].residual;
    for (int i = 0; i < count; i++) {
        const float residual = readings[i].residual - sum / (float)count, g = readings[i].gradient;
        if (fabsf(g) > 0.01f)
            smrf_plane_fit_point(fit, readings[i].x, readings[i].y, -residual / g,
                                 g * g * HUBER_GREY / smrf_maxf(fabsf(residual), HUBER_GREY));
    }
}

smrf_plane_t smrf_layered_flow(const smrf_layered_t *layered, smrf_plane_t plane,
                               smrf_layer_members_t members)
{
    smrf_particles_t path = {.x0 = plane.x0, .y0 = plane.y0};
    smrf_particle_set(&path, 0, plane);
    for (int step = 1; step <= STEPS; step++) {
        smrf_plane_fit_t fit = smrf_plane_fit_start(plane, LEVEL_PULL, DAMPING);
        for (int i = 0; i < members.count; i++)
            add_segment(&fit, layered, members.segments[i]);
        plane = smrf_plane_fit_solve(&fit);
        smrf_particle_set(&path, step, plane);
    }
    smrf_by_particle_t costs;
    smrf_layered_costs(costs, layered, &path, members);
    return smrf_particle_get(&path, smrf_arg_min(costs, STEPS + 1));
}
