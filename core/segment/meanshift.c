/* Mean-shift segmentation (Comaniciu and Meer, PAMI 2002), on the cell grid.
 *
 * 1. Each cell climbs the density of (x, y, L, u, v) to a mode (meanshift_kernel.c).
 * 2. Touching cells whose modes are alike form a region.
 * 3. Each region that is too small joins the neighbour nearest in colour.
 *
 * Departures: a climb has at most five steps, which keeps the time linear in the pixels. A region
 * takes in cells that are like its first one and near it, not cells like any of its members: that
 * would chain along a gradient until no plane fitted the region.
 */
#include "core/base/numbers.h"
#include "core/frame/stages.h"
#include "core/segment/meanshift_kernel.h"

#include <float.h>
#include <math.h>

#define ALIKE 25.0f       /* (h_r / 2)^2 */
#define MIN_CELLS 10      /* in a segment of a small image */
#define MAX_SEGMENTS 4000 /* sets the least size in a large one */
#define REACH_IN_SIDES 6  /* of a region from its first cell, in sides of the least segment */

typedef struct {
    float luv[3]; /* the mean of its modes */
    int size;
    int parent; /* itself, until it joins another */
    int nearest;
    float distance; /* in colour, to nearest */
} region_t;

typedef struct {
    const smrf_frame_t *frame;
    int width, height;
    smrf_mode_t *modes; /* these three by cell, row after row */
    int *region_of, *stack;
    int region_count;
    region_t *regions;
} work_t;

static void filter_rows(void *job, int first, int end, int thread)
{
    (void)thread;
    const work_t *work = job;
    for (int y = first; y < end && !smrf_frame_cancelled(work->frame); y++)
        smrf_meanshift_kernels(work->frame->context->isa)
            ->seek_modes(work->modes + (ptrdiff_t)y * work->width, work->frame->luv, y);
}

static float colour_distance(const float one[3], const float other[3])
{
    const float l = one[0] - other[0], u = one[1] - other[1], v = one[2] - other[2];
    return l * l + SMRF_CHROMA_WEIGHT * (u * u + v * v);
}

static region_t region_of_cell(smrf_mode_t mode)
{
    return (region_t){.luv = {mode.luv[0], mode.luv[1], mode.luv[2]}, .size = 1};
}

static void absorb(region_t *region, const region_t *other)
{
    region->size += other->size;
    const float share = (float)other->size / (float)region->size;
    for (int k = 0; k < 3; k++)
        region->luv[k] += share * (other->luv[k] - region->luv[k]);
}

static void grow_region(work_t *work, int seed, int reach)
{
    const int index = work->region_count++, seed_x = seed % work->width;
    const int left = smrf_max(seed_x - reach, 0), right = smrf_min(seed_x + reach, work->width - 1);
    const int top = seed / work->width, bottom = smrf_min(top + reach, work->height - 1);
    const region_t origin = region_of_cell(work->modes[seed]);
    region_t region = origin;
    work->region_of[seed] = index;
    work->stack[0] = seed;
    for (int waiting = 1; waiting > 0;) {
        const int cell = work->stack[--waiting], x = cell % work->width, y = cell / work->width;
        const int around[] = {x > left ? cell - 1 : cell, x < right ? cell + 1 : cell,
                              y > top ? cell - work->width : cell,
                              y < bottom ? cell + work->width : cell};
        for (int k = 0; k < SMRF_COUNT(around); k++) {
            const region_t next = region_of_cell(work->modes[around[k]]);
            if (work->region_of[around[k]] >= 0 || colour_distance(origin.luv, next.luv) > ALIKE)
                continue;
            work->region_of[around[k]] = index;
            work->stack[waiting++] = around[k];
            absorb(&region, &next);
        }
    }
    region.parent = index;
    work->regions[index] = region;
}

static int root_of(region_t *regions, int index)
{
    while (regions[index].parent != index)
        index = regions[index].parent = regions[regions[index].parent].parent;
    return index;
}

static void meet(region_t *regions, int one, int other)
{
    if (one == other)
        return;
    const float distance = colour_distance(regions[one].luv, regions[other].luv);
    const int pair[] = {one, other};
    for (int side = 0; side < 2; side++)
        if (distance < regions[pair[side]].distance) {
            regions[pair[side]].distance = distance;
            regions[pair[side]].nearest = pair[!side];
        }
}

static void find_nearest_neighbours(work_t *work)
{
    for (int i = 0; i < work->region_count; i++) {
        work->regions[i].nearest = i;
        work->regions[i].distance = FLT_MAX;
    }
    int *here = work->region_of;
    for (int y = 0; y < work->height; y++)
        for (int x = 0; x < work->width; x++, here++) {
            *here = root_of(work->regions, *here);
            meet(work->regions, *here, x > 0 ? here[-1] : *here);
            meet(work->regions, *here, y > 0 ? here[-work->width] : *here);
        }
}

/* False if there was no region under that size with a neighbour. */
static bool merge_smaller_than(work_t *work, int size)
{
    find_nearest_neighbours(work);
    bool merged = false;
    for (int i = 0; i < work->region_count; i++) {
        region_t *region = &work->regions[i];
        const int target = root_of(work->regions, region->nearest);
        if (region->parent != i || region->size >= size || target == i)
            continue;
        absorb(&work->regions[target], region);
        region->parent = target;
        merged = true;
    }
    return merged;
}

/* The smallest go first, so that specks gather into regions of their own colour. */
static void merge_small_regions(work_t *work, int least)
{
    for (int size = 2; size < least && !smrf_frame_cancelled(work->frame); size *= 2)
        merge_smaller_than(work, size);
    while (merge_smaller_than(work, least))
        continue;
}

static void number_segments(smrf_segments_t *segments, const work_t *work)
{
    int *numbers = work->stack;
    for (int i = 0; i < work->region_count; i++)
        if (work->regions[i].parent == i)
            numbers[i] = segments->count++;
    const int *region = work->region_of;
    for (int y = 0; y < work->height; y++)
        for (int x = 0; x < work->width; x++)
            SMRF_ROW(segments->cells, y)[x] = (uint16_t)numbers[*region++];
}

smrf_status_t smrf_segment_meanshift(smrf_frame_t *frame)
{
    smrf_context_t *context = frame->context;
    const int width = frame->luv[0].width, height = frame->luv[0].height, cells = width * height;
    work_t work = {
        .frame = frame,
        .width = width,
        .height = height,
        .modes = SMRF_NEW(&context->scratch, smrf_mode_t, cells),
        .region_of = SMRF_NEW(&context->scratch, int, cells),
        .stack = SMRF_NEW(&context->scratch, int, cells),
        .regions = SMRF_NEW(&context->scratch, region_t, cells),
    };
    frame->segments = (smrf_segments_t){.cells = smrf_arena_map_u16(&context->kept, width, height)};
    if (smrf_context_failed(context))
        return smrf_fail_memory(frame->error);

    smrf_pool_spans(context->pool, height, 4, filter_rows, &work);
    if (smrf_frame_cancelled(frame))
        return SMRF_CANCELLED;
    const int least = smrf_max(MIN_CELLS, smrf_div_up(cells, MAX_SEGMENTS));
    for (int cell = 0; cell < cells; cell++)
        work.region_of[cell] = -1;
    for (int cell = 0; cell < cells; cell++)
        if (work.region_of[cell] < 0)
            grow_region(&work, cell, (int)(REACH_IN_SIDES * sqrtf((float)least)));
    merge_small_regions(&work, least);
    number_segments(&frame->segments, &work);
    frame->segments.step_px = frame->segments.unit_px =
        SMRF_CELL * sqrtf((float)cells / (float)frame->segments.count);
    return smrf_segments_describe(&frame->segments, context, frame->luv)
               ? SMRF_OK
               : smrf_fail_memory(frame->error);
}
