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
#include "core/objects/rays_kernel.h"

#include <math.h>
#include <string.h>

#define LINES_A_DIRECTION 3
#define DEGREE (M_PI / 180)
#define WIDEST_DEG 80
#define ROWS_A_RADIAN 360 /* that are walked near the horizon */
#define FARTHEST_M 60.0f
#define LEAST_DISPARITY_PX 4.0f

#define GRID_SIDE 160
#define CELL_M 0.25f
#define NEAR_CELL_M 0.1f /* for a rig that does not reach across half of the usual grid */
#define TANGENT_STEPS 2048

_Static_assert((2 * WIDEST_DEG + 1) * LINES_A_DIRECTION <= SMRF_MAX_LINES, "every line has room");

typedef struct {
    const smrf_frame_t *frame;
    const bool *masked;
    smrf_free_space_t *space;
    smrf_lines_t lines;
    float sin[SMRF_MAX_LINES], cos[SMRF_MAX_LINES]; /* of the bearings */
} scan_t;

static void aim_line(scan_t *scan, int i, double bearing, const smrf_ground_axes_t *axes)
{
    const smrf_camera_t *camera = &scan->frame->camera;
    smrf_lines_t *lines = &scan->lines;
    const float sine = scan->sin[i] = (float)sin(bearing),
                cosine = scan->cos[i] = (float)cos(bearing);
    smrf_vec3_t forward, across;
    for (int k = 0; k < 3; k++) {
        forward.of[k] = sine * axes->right.of[k] + cosine * axes->ahead.of[k];
        across.of[k] = cosine * axes->right.of[k] - sine * axes->ahead.of[k];
    }
    const smrf_vec3_t at_zero = {{-across.of[2] / across.of[0], 0, 1}};
    const smrf_vec3_t slope = {{-across.of[1] / across.of[0], 1, 0}};
    lines->column.at_zero[i] = (float)(at_zero.of[0] * camera->fx + camera->cx + 0.5);
    lines->column.slope[i] = (float)(slope.of[0] * camera->fx);
    lines->range.at_zero[i] = smrf_dot(at_zero, forward);
    lines->range.slope[i] = smrf_dot(slope, forward);
    lines->rise.at_zero[i] = smrf_dot(at_zero, axes->up);
    lines->rise.slope[i] = smrf_dot(slope, axes->up);
    lines->obstacle_m[i] = lines->nearest_m[i] = INFINITY;
}

static void read_row(scan_t *scan, int y, float down)
{
    const smrf_frame_t *frame = scan->frame;
    smrf_lines_t *lines = &scan->lines;
    const float *row = SMRF_ROW(frame->result->disparity, y);
    const uint16_t *segments = SMRF_ROW(frame->segments.cells, y / SMRF_CELL);
    const bool has_mask = frame->input->mask.data;
    /* A raw camera's mask is known only by segment. */
    const uint8_t *mask =
        has_mask && !frame->result->was_raw ? SMRF_ROW(frame->input->mask, y) : NULL;
    const float doffs = (float)frame->camera.doffs, width = (float)frame->width;
    for (int i = 0; i < lines->count; i++) {
        const float x = lines->column.at_zero[i] + lines->column.slope[i] * down;
        const bool known = x >= 0 && x < width && row[(int)x] != 0 &&
                           !(has_mask && scan->masked[segments[(int)x / SMRF_CELL]]) &&
                           !(mask && mask[(int)x]);
        lines->disparities[i] = known ? smrf_maxf(row[(int)x] + doffs, 0.1f) : 0;
    }
}

static void mark_occupied(const scan_t *scan)
{
    const float cells_a_metre = 1 / scan->space->cell_m;
    for (int i = 0; i < scan->lines.count; i++) {
        if (scan->lines.hits[i] == 0)
            continue;
        const float range = scan->lines.hits[i] * cells_a_metre;
        const float x = 0.5f * GRID_SIDE + range * scan->sin[i],
                    y = GRID_SIDE - range * scan->cos[i];
        if (x >= 0 && x < GRID_SIDE && y >= 0 && y < GRID_SIDE)
            SMRF_ROW(scan->space->grid, (int)y)[(int)x] = SMRF_GRID_OCCUPIED;
    }
}

/* Far from the horizon only near things lie between the ground and the greatest height, so rows can
 * be skipped and the least obstacle still gets its samples. */
static void walk(scan_t *scan, const smrf_ground_axes_t *axes)
{
    const smrf_camera_t *camera = &scan->frame->camera;
    const float horizon = (float)(camera->cy - camera->fy * axes->up.of[2] / axes->up.of[1]);
    const float spacing_m = SMRF_LEAST_RISE_M / (SMRF_LEAST_SAMPLES + 1);
    const float below_m = smrf_maxf(axes->camera_height_m, 1);
    const float above_m = smrf_maxf(SMRF_HIGHEST_M - axes->camera_height_m, 1);
    const int least_step = smrf_max((int)(camera->fy / ROWS_A_RADIAN + 0.5), 1);
    for (int y = scan->frame->height - 1; y >= 0;) {
        const float down = (float)((y - camera->cy) / camera->fy), off = (float)y - horizon;
        read_row(scan, y, down);
        smrf_rays_kernels(scan->frame->context->isa)->step(&scan->lines, down);
        mark_occupied(scan);
        y -= smrf_max((int)(spacing_m * off / (off > 0 ? below_m : -above_m)), least_step);
    }
    smrf_lines_t *lines = &scan->lines;
    for (int i = 0; i < lines->count; i++)
        lines->farthest_m[i] =
            lines->obstacle_m[i] < INFINITY ? lines->obstacle_m[i] : lines->farthest_m[i];
}

/* A cell is free where the line through its middle showed the ground, up to the first obstacle. */
static void mark_free(const scan_t *scan)
{
    const int last = scan->lines.count - 1;
    const float first_tangent = scan->sin[0] / scan->cos[0];
    const float last_tangent = scan->sin[last] / scan->cos[last];
    const float steps = (TANGENT_STEPS - 1) / (last_tangent - first_tangent);
    const float cells_a_metre = 1 / scan->space->cell_m;
    float spans[TANGENT_STEPS][2]; /* squares of the free ranges' ends, in cells */
    for (int step = 0, i = 0; step < TANGENT_STEPS; step++) {
        while (i < last && scan->sin[i] < (first_tangent + (float)step / steps) * scan->cos[i])
            i++;
        const float nearest = scan->lines.nearest_m[i] * cells_a_metre;
        const float farthest = scan->lines.farthest_m[i] * cells_a_metre;
        spans[step][0] = nearest * nearest;
        spans[step][1] = farthest * farthest;
    }
    const float middle = 0.5f * GRID_SIDE - 0.5f;
    for (int row = 0; row < GRID_SIDE; row++) {
        const float ahead = (float)(GRID_SIDE - row) - 0.5f, per_ahead = 1 / ahead;
        uint8_t *cells = SMRF_ROW(scan->space->grid, row);
        const int end = smrf_min((int)floorf(middle + last_tangent * ahead) + 1, GRID_SIDE);
        for (int x = smrf_max((int)ceilf(middle + first_tangent * ahead), 0); x < end; x++) {
            const float right = (float)x - middle, square = right * right + ahead * ahead;
            const float *span = spans[smrf_clamp((int)((right * per_ahead - first_tangent) * steps),
                                                 0, TANGENT_STEPS - 1)];
            const int free =
                (cells[x] == SMRF_GRID_UNKNOWN) & (square >= span[0]) & (square < span[1]);
            cells[x] = (uint8_t)(cells[x] + free * (SMRF_GRID_FREE - SMRF_GRID_UNKNOWN));
        }
    }
}

static smrf_direction_t direction_of(const smrf_lines_t *lines, int index, int bearing_deg)
{
    float obstacle_m = INFINITY, free_m = INFINITY;
    for (int i = index * LINES_A_DIRECTION; i < (index + 1) * LINES_A_DIRECTION; i++) {
        obstacle_m = smrf_minf(obstacle_m, lines->obstacle_m[i]);
        free_m = smrf_minf(free_m, lines->farthest_m[i]);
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
    scan_t *scan = SMRF_ZERO(&frame->context->scratch, scan_t, 1);
    const bool *masked = smrf_masked_segments(frame);
    if (smrf_context_failed(frame->context))
        return smrf_fail_memory(frame->error);
    memset(space->grid.data, SMRF_GRID_UNKNOWN, (size_t)space->grid.stride * GRID_SIDE);
    const smrf_ground_axes_t axes = smrf_ground_axes(&frame->result->ground);
    scan->frame = frame;
    scan->masked = masked;
    scan->space = space;
    scan->lines.count = count * LINES_A_DIRECTION;
    scan->lines.depth_scale = (float)(camera->fx * camera->baseline_m);
    scan->lines.camera_height_m = axes.camera_height_m;
    scan->lines.reach_m = reach_m;
    for (int i = 0; i < scan->lines.count; i++)
        aim_line(scan, i, (first - 0.5 + (i + 0.5) / LINES_A_DIRECTION) * DEGREE, &axes);
    walk(scan, &axes);
    mark_free(scan);
    for (int i = 0; i < count; i++)
        directions[i] = direction_of(&scan->lines, i, first + i);
    return SMRF_OK;
}
