#include "core/refine/snapshot.h"

#include "core/frame/frame.h"

#include <stdlib.h>
#include <string.h>

#define PATCH_SIDE 0.38f /* in sides of a segment */
#define LEAST_PATCH_SIDE_PX 3

/* The padding after the last row need not exist. */
#define KEEP_MAP(arena, map, row)                                                                  \
    ((map).data = smrf_arena_copy(arena, (map).data, (map).stride * ((map).height - 1) + (row),    \
                                  sizeof *(map).data))

static void keep_result(smrf_result_t *result, smrf_arena_t *arena)
{
    const ptrdiff_t segments = result->segment_count, edges = result->edge_count;
    KEEP_MAP(arena, result->disparity, result->width);
    KEEP_MAP(arena, result->confidence, result->width);
    KEEP_MAP(arena, result->labels, result->width);
    KEEP_MAP(arena, result->segments, result->width);
    result->planes = smrf_arena_copy(arena, result->planes, segments, sizeof(smrf_plane_t));
    result->edges = smrf_arena_copy(arena, result->edges, edges, sizeof(smrf_edge_t));
    result->boundaries = smrf_arena_copy(arena, result->boundaries, edges, 1);
    result->beliefs =
        smrf_arena_copy(arena, result->beliefs, segments * result->class_count, sizeof(float));
    result->segment_labels = smrf_arena_copy(arena, result->segment_labels, segments, 1);
    KEEP_MAP(arena, result->instances, result->width);
    result->objects =
        smrf_arena_copy(arena, result->objects, result->object_count, sizeof(smrf_object_t));
    result->free_space = (smrf_free_space_t){0};
    result->rectified_left = result->rectified_right = (smrf_image_t){0};
    result->sequence = (smrf_sequence_t){0};
    result->frame = NULL;
}

void smrf_copy_labels(smrf_map_u8_t to, smrf_map_u8_t from)
{
    for (int y = 0; y < to.height; y++)
        memcpy(SMRF_ROW(to, y), SMRF_ROW(from, y), (size_t)to.width);
}

static void measure_segments(int *areas, smrf_map_u16_t segments)
{
    for (int y = 0; y < segments.height; y++)
        for (int x = 0; x < segments.width; x++)
            if (SMRF_ROW(segments, y)[x] != SMRF_NO_SEGMENT)
                areas[SMRF_ROW(segments, y)[x]]++;
}

static bool fill(smrf_snapshot_t *snapshot, const smrf_frame_t *frame)
{
    smrf_arena_t *arena = &snapshot->memory;
    smrf_result_t *result = &snapshot->result;
    keep_result(result, arena);
    KEEP_MAP(arena, snapshot->left, (ptrdiff_t)snapshot->left.width * snapshot->left.channels);
    snapshot->segment_areas = SMRF_ZERO(arena, int, result->segment_count);
    snapshot->unit_px = frame->segments.unit_px;
    if (arena->failed)
        return false;
    measure_segments(snapshot->segment_areas, result->segments);
    const int side_px = smrf_max((int)(snapshot->unit_px * PATCH_SIDE + 0.5f), LEAST_PATCH_SIDE_PX);
    return smrf_patches_make(&snapshot->patches, arena, result, &snapshot->left, side_px);
}

smrf_snapshot_t *smrf_snapshot_create(const smrf_result_t *result, const smrf_image_t *left,
                                      const smrf_model_t *model)
{
    smrf_snapshot_t *snapshot = malloc(sizeof *snapshot);
    if (!snapshot)
        return NULL;
    *snapshot = (smrf_snapshot_t){.result = *result, .left = *left};
    if (smrf_hint_nets_copy(&snapshot->nets, model) && fill(snapshot, result->frame))
        return snapshot;
    smrf_snapshot_destroy(snapshot);
    return NULL;
}

void smrf_snapshot_destroy(smrf_snapshot_t *snapshot)
{
    if (!snapshot)
        return;
    smrf_hint_nets_destroy(&snapshot->nets);
    smrf_arena_release(&snapshot->memory);
    free(snapshot);
}

size_t smrf_snapshot_bytes(const smrf_snapshot_t *snapshot)
{
    return sizeof *snapshot + smrf_arena_bytes(&snapshot->memory);
}

smrf_map_u8_t smrf_snapshot_labels(const smrf_snapshot_t *snapshot)
{
    return snapshot->result.labels;
}

smrf_image_t smrf_snapshot_left(const smrf_snapshot_t *snapshot)
{
    return snapshot->left;
}
