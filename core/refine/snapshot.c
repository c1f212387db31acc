#include "core/refine/snapshot.h"

#include "core/base/numbers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* NULL for NULL. */
static void *keep(smrf_arena_t *arena, const void *data, ptrdiff_t count, size_t size)
{
    void *copy = data ? smrf_arena_alloc(arena, (size_t)count, size) : NULL;
    return copy ? memcpy(copy, data, (size_t)count * size) : NULL;
}

/* The padding after the last row need not exist. */
#define KEEP_MAP(arena, map, row)                                                                  \
    ((map).data =                                                                                  \
         keep(arena, (map).data, (map).stride * ((map).height - 1) + (row), sizeof *(map).data))

static void keep_result(smrf_result_t *result, smrf_arena_t *arena)
{
    const ptrdiff_t segments = result->segment_count, edges = result->edge_count;
    KEEP_MAP(arena, result->disparity, result->width);
    KEEP_MAP(arena, result->confidence, result->width);
    KEEP_MAP(arena, result->segments, result->width);
    result->planes = keep(arena, result->planes, segments, sizeof(smrf_plane_t));
    result->edges = keep(arena, result->edges, edges, sizeof(smrf_edge_t));
    result->boundaries = keep(arena, result->boundaries, edges, 1);
    result->beliefs = keep(arena, result->beliefs, segments * result->class_count, sizeof(float));
    result->segment_labels = keep(arena, result->segment_labels, segments, 1);
    result->labels = (smrf_map_u8_t){0};
    result->rectified_left = result->rectified_right = (smrf_image_t){0};
    result->frame = NULL;
}

static void measure_footprints(smrf_footprint_t *footprints, const smrf_result_t *result)
{
    for (int i = 0; i < result->segment_count; i++)
        footprints[i] = (smrf_footprint_t){0, {INT_MAX, INT_MAX, -1, -1}};
    for (int y = 0; y < result->height; y++) {
        const uint16_t *row = SMRF_ROW(result->segments, y);
        for (int x = 0, end = 0; x < result->width; x = end) {
            while (end < result->width && row[end] == row[x])
                end++;
            if (row[x] == SMRF_NO_SEGMENT)
                continue;
            smrf_box_t *box = &footprints[row[x]].box;
            *box = (smrf_box_t){smrf_min(box->left, x), smrf_min(box->top, y),
                                smrf_max(box->right, end - 1), y};
            footprints[row[x]].area += end - x;
        }
    }
}

smrf_snapshot_t *smrf_snapshot_create(const smrf_result_t *result, const smrf_image_t *left)
{
    smrf_snapshot_t *snapshot = malloc(sizeof *snapshot);
    if (!snapshot)
        return NULL;
    *snapshot = (smrf_snapshot_t){.result = *result, .left = *left};
    smrf_arena_t *arena = &snapshot->memory;
    const smrf_frame_t *frame = result->frame;
    keep_result(&snapshot->result, arena);
    KEEP_MAP(arena, snapshot->left, (ptrdiff_t)left->width * left->channels);
    snapshot->node_energy =
        keep(arena, frame->node_energy, (ptrdiff_t)result->segment_count * result->class_count,
             sizeof(float));
    snapshot->edge_energy = keep(arena, frame->edge_energy, result->edge_count, sizeof(float));
    snapshot->footprints = SMRF_NEW(arena, smrf_footprint_t, result->segment_count);
    if (arena->failed || !smrf_likeness_make(&snapshot->likeness, arena, frame, result)) {
        smrf_snapshot_destroy(snapshot);
        return NULL;
    }
    measure_footprints(snapshot->footprints, result);
    return snapshot;
}

void smrf_snapshot_destroy(smrf_snapshot_t *snapshot)
{
    if (snapshot)
        smrf_arena_release(&snapshot->memory);
    free(snapshot);
}

size_t smrf_snapshot_bytes(const smrf_snapshot_t *snapshot)
{
    return sizeof *snapshot + smrf_arena_bytes(&snapshot->memory);
}

smrf_image_t smrf_snapshot_left(const smrf_snapshot_t *snapshot)
{
    return snapshot->left;
}
