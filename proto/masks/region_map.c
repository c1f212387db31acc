/* An object's mask and the labels differ a little along its border. The labels decide, since they
 * are what annotators approve: each object keeps the pixels that have its commonest label, and then
 * grows into those of that label near it. */
#include "proto/masks/region_map.h"

#include <math.h>

/* An object grows by this many pixels, and by this share of the side of a square of its area. */
#define LEAST_REACH_PX 4
#define REACH_SHARE 0.25f

typedef struct {
    uint8_t *region_of; /* by id; 0 for none */
    int areas[SMRF_NO_LABEL];
} objects_t;

static bool find_objects(objects_t *objects, smrf_region_map_t *regions, smrf_arena_t *arena,
                         smrf_map_u8_t labels, smrf_map_u16_t instances)
{
    objects->region_of = SMRF_ZERO(arena, uint8_t, UINT16_MAX + 1);
    int(*votes)[SMRF_MAX_CLASSES] = smrf_arena_zero(arena, SMRF_NO_LABEL, sizeof *votes);
    if (arena->failed)
        return false;
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++) {
            const int id = SMRF_ROW(instances, y)[x], label = SMRF_ROW(labels, y)[x];
            if (!id || label >= regions->class_count || !regions->crowds[label])
                continue;
            if (!objects->region_of[id] && regions->count < SMRF_NO_LABEL) {
                regions->ids[regions->count] = (uint16_t)id;
                objects->region_of[id] = (uint8_t)regions->count++;
            }
            votes[objects->region_of[id]][label]++;
        }
    for (int region = regions->class_count; region < regions->count; region++)
        for (int label = 0; label < regions->class_count; label++)
            if (votes[region][label] > objects->areas[region]) {
                objects->areas[region] = votes[region][label];
                regions->labels[region] = (uint8_t)label;
            }
    return true;
}

typedef struct {
    uint16_t x, y;
} place_t;

/* Breadth first, so that a pixel goes to the nearest object. The queue has their pixels. */
static void grow(const smrf_region_map_t *regions, const objects_t *objects, place_t *queue,
                 int end)
{
    static const int steps[4][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    const smrf_map_u8_t map = regions->map;
    int reaches[SMRF_NO_LABEL];
    for (int region = 0; region < regions->count; region++)
        reaches[region] =
            LEAST_REACH_PX + (int)(REACH_SHARE * sqrtf((float)objects->areas[region]));
    for (int next = 0, distance = 0, level_end = end; next < end; next++) {
        if (next == level_end) {
            distance++;
            level_end = end;
        }
        const uint8_t region = SMRF_ROW(map, queue[next].y)[queue[next].x];
        for (int k = 0; k < 4 && distance < reaches[region]; k++) {
            const int x = queue[next].x + steps[k][0], y = queue[next].y + steps[k][1];
            if (x < 0 || x >= map.width || y < 0 || y >= map.height ||
                SMRF_ROW(map, y)[x] != regions->labels[region])
                continue;
            SMRF_ROW(map, y)[x] = region;
            queue[end++] = (place_t){(uint16_t)x, (uint16_t)y};
        }
    }
}

bool smrf_region_map_make(smrf_region_map_t *regions, smrf_arena_t *arena, smrf_map_u8_t labels,
                          smrf_map_u16_t instances, const smrf_model_t *model)
{
    *regions = (smrf_region_map_t){labels, model->class_count, .count = model->class_count};
    for (int label = 0; label < model->class_count; label++) {
        regions->labels[label] = (uint8_t)label;
        regions->crowds[label] = instances.data && smrf_model_kind(model, label);
    }
    if (!instances.data)
        return true;
    objects_t objects = {0};
    regions->map = smrf_arena_map_u8(arena, labels.width, labels.height);
    place_t *queue = SMRF_NEW(arena, place_t, labels.width * labels.height);
    if (!find_objects(&objects, regions, arena, labels, instances))
        return false;
    int queued = 0;
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++) {
            const uint8_t label = SMRF_ROW(labels, y)[x];
            const uint8_t region = objects.region_of[SMRF_ROW(instances, y)[x]];
            const bool own = region && regions->labels[region] == label;
            SMRF_ROW(regions->map, y)[x] = own ? region : label;
            if (own)
                queue[queued++] = (place_t){(uint16_t)x, (uint16_t)y};
        }
    grow(regions, &objects, queue, queued);
    return true;
}
