/* Free space, from the disparity alone, so that an obstacle needs no class.
 *
 * A bearing's upright plane is a line in the image, which is walked from the bottom up. An obstacle
 * is a stretch of that line that rises while its range stays the same, as a stixel does (Badino,
 * Franke and Pfeiffer, DAGM 2009). A hill gains height only over a long range, so it stays free
 * although it leaves the ground plane. Each direction takes the nearest obstacle of its lines.
 */
#include "core/base/numbers.h"
#include "core/frame/stages.h"
#include "core/objects/ground.h"
#include "core/objects/masked.h"

#include <math.h>
#include <string.h>

#define LINES_A_DIRECTION 3
#define DEGREE (M_PI / 180)
#define WIDEST_DEG 80
#define SAMPLES_A_RADIAN 360
#define FARTHEST_M 60.0f
#define LEAST_DISPARITY_PX 4.0f

#define LEAST_RISE_M 0.25f /* so a kerb is no obstacle */
#define CLEARANCE_M 2.0f   /* what starts higher up is passed under */
#define LEAST_SAMPLES 4
/* The range of one obstacle varies by this much, and by what NOISE_PX of disparity makes. */
#define THICKNESS_M 0.3f
#define NOISE_PX 0.5f
/* What is taken for the ground lies within this of the plane, and of a slope from the camera. */
#define GROUND_M 0.15f
#define GROUND_SLOPE 0.03f

#define GRID_SIDE 160
#define CELL_M 0.25f
#define NEAR_CELL_M 0.1f /* for a rig that does not reach across half of the usual grid */

typedef struct {
    float sin, cos;
    float obstacle_m;            /* infinite where there is none */
    float nearest_m, farthest_m; /* of the ground that was seen */
} line_t;

typedef struct {
    const smrf_frame_t *frame;
    const bool *masked;
    smrf_ground_axes_t axes;
    smrf_free_space_t *space;
} scan_t;

static void mark_occupied(const smrf_free_space_t *space, const line_t *line, float range_m)
{
    const float x = range_m * line->sin / space->cell_m + 0.5f * GRID_SIDE;
    const float y = GRID_SIDE - range_m * line->cos / space->cell_m;
    if (x >= 0 && x < GRID_SIDE && y >= 0 && y < GRID_SIDE)
        SMRF_ROW(space->grid, (int)y)[(int)x] = SMRF_GRID_OCCUPIED;
}

static void walk_line(line_t *line, const scan_t *scan)
{
    const smrf_frame_t *frame = scan->frame;
    const smrf_camera_t *camera = &frame->camera;
    const smrf_ground_axes_t *axes = &scan->axes;
    smrf_vec3_t forward, across;
    for (int i = 0; i < 3; i++) {
        forward.of[i] = line->sin * axes->right.of[i] + line->cos * axes->ahead.of[i];
        across.of[i] = line->cos * axes->right.of[i] - line->sin * axes->ahead.of[i];
    }
    const float scale = (float)(camera->fx * camera->baseline_m), doffs = (float)camera->doffs;
    const float fx = (float)camera->fx, cx = (float)camera->cx + 0.5f;
    const float per_fy = 1 / (float)camera->fy, cy = (float)camera->cy;
    const float lean = -across.of[1] / across.of[0], offset = -across.of[2] / across.of[0];
    const float noise = NOISE_PX / scale, reach_m = scan->space->reach_m;
    const int step = smrf_max((int)(camera->fy / SAMPLES_A_RADIAN + 0.5), 1);
    const bool has_mask = frame->input->mask.data;
    float start_range = 0, start_height = 0;
    int samples = 0;
    for (int y = frame->height - 1; y >= 0; y -= step) {
        const float down = ((float)y - cy) * per_fy;
        const smrf_vec3_t ray = {{offset + lean * down, down, 1}};
        const float column = ray.of[0] * fx + cx;
        if (!(column >= 0 && column < (float)frame->width))
            continue;
        const int x = (int)column;
        const float disparity = SMRF_ROW(frame->result->disparity, y)[x];
        if (disparity == 0 ||
            (has_mask &&
             scan->masked[SMRF_ROW(frame->segments.cells, y / SMRF_CELL)[x / SMRF_CELL]]))
            continue;
        const float depth = scale / smrf_maxf(disparity + doffs, 0.1f);
        const float range = depth * smrf_dot(ray, forward);
        const float height = depth * smrf_dot(ray, axes->up) + axes->camera_height_m;
        if (range > reach_m || height > CLEARANCE_M + LEAST_RISE_M) {
            samples = 0;
            continue;
        }
        if (fabsf(height) < GROUND_M + GROUND_SLOPE * range) {
            line->nearest_m = smrf_minf(line->nearest_m, range);
            line->farthest_m = smrf_maxf(line->farthest_m, range);
        }
        if (!samples || fabsf(range - start_range) > THICKNESS_M + noise * range * range) {
            start_range = range;
            start_height = height;
            samples = 0;
        }
        if (++samples >= LEAST_SAMPLES && height > smrf_maxf(start_height, 0) + LEAST_RISE_M) {
            line->obstacle_m = smrf_minf(line->obstacle_m, range);
            mark_occupied(scan->space, line, range);
            samples = 0;
        }
    }
    line->farthest_m = line->obstacle_m < INFINITY ? line->obstacle_m : line->farthest_m;
}

/* A cell is free where the line through its middle showed the ground, up to the first obstacle. */
static void mark_free(const smrf_free_space_t *space, const line_t *lines, int count)
{
    for (int row = 0; row < GRID_SIDE; row++) {
        const float ahead = ((float)(GRID_SIDE - row) - 0.5f) * space->cell_m;
        uint8_t *cells = SMRF_ROW(space->grid, row);
        const line_t *line = lines, *last = lines + count - 1;
        for (int column = 0; column < GRID_SIDE; column++) {
            const float right = ((float)column + 0.5f - 0.5f * GRID_SIDE) * space->cell_m;
            if (right * lines->cos < ahead * lines->sin)
                continue;
            while (line <= last && right * line->cos > ahead * line->sin)
                line++;
            if (line > last)
                break;
            const float range = right * line->sin + ahead * line->cos;
            if (cells[column] == SMRF_GRID_UNKNOWN && range >= line->nearest_m &&
                range < line->farthest_m)
                cells[column] = SMRF_GRID_FREE;
        }
    }
}

static smrf_direction_t direction_of(const line_t *lines, int bearing_deg)
{
    float obstacle_m = INFINITY, free_m = INFINITY;
    for (int i = 0; i < LINES_A_DIRECTION; i++) {
        obstacle_m = smrf_minf(obstacle_m, lines[i].obstacle_m);
        free_m = smrf_minf(free_m, lines[i].farthest_m);
    }
    return (smrf_direction_t){(float)bearing_deg, obstacle_m < INFINITY ? obstacle_m : 0, free_m};
}

smrf_status_t smrf_find_free_space(smrf_frame_t *frame)
{
    const smrf_camera_t *camera = &frame->camera;
    smrf_arena_t *kept = &frame->context->kept;
    smrf_free_space_t *space = &frame->result->free_space;
    /* The whole degrees whose lines all lie in the view. */
    const double left_deg = atan(-camera->cx / camera->fx) / DEGREE;
    const double right_deg = atan((frame->width - 1 - camera->cx) / camera->fx) / DEGREE;
    const int first = smrf_clamp((int)ceil(left_deg + 0.5), -WIDEST_DEG, WIDEST_DEG);
    const int count = smrf_clamp((int)floor(right_deg - 0.5), first, WIDEST_DEG) - first + 1;
    smrf_direction_t *directions = SMRF_NEW(kept, smrf_direction_t, count);
    const float reach_m =
        smrf_minf((float)(camera->fx * camera->baseline_m) / LEAST_DISPARITY_PX, FARTHEST_M);
    *space = (smrf_free_space_t){
        .direction_count = count,
        .directions = directions,
        .reach_m = reach_m,
        .grid = smrf_arena_map_u8(kept, GRID_SIDE, GRID_SIDE),
        .cell_m = reach_m < 0.5f * CELL_M * GRID_SIDE ? NEAR_CELL_M : CELL_M,
    };
    line_t *lines = SMRF_NEW(&frame->context->scratch, line_t, count * LINES_A_DIRECTION);
    const scan_t scan = {frame, smrf_masked_segments(frame),
                         smrf_ground_axes(&frame->result->ground), space};
    if (smrf_context_failed(frame->context))
        return smrf_fail_memory(frame->error);
    memset(space->grid.data, SMRF_GRID_UNKNOWN, (size_t)space->grid.stride * GRID_SIDE);
    for (int i = 0; i < count * LINES_A_DIRECTION; i++) {
        const double bearing = (first - 0.5 + (i + 0.5) / LINES_A_DIRECTION) * DEGREE;
        lines[i] = (line_t){(float)sin(bearing), (float)cos(bearing), INFINITY, INFINITY, 0};
        walk_line(&lines[i], &scan);
    }
    mark_free(space, lines, count * LINES_A_DIRECTION);
    for (int i = 0; i < count; i++)
        directions[i] = direction_of(lines + (ptrdiff_t)i * LINES_A_DIRECTION, first + i);
    return SMRF_OK;
}
