/* A frame as the regions that annotation tools get: one for each object, and one for the rest of
 * each class. The regions of a class always add up to exactly its pixels in the labels. */
#ifndef SMRF_PROTO_MASKS_REGION_MAP_H
#define SMRF_PROTO_MASKS_REGION_MAP_H

#include "core/base/arena.h"
#include "core/model/model.h"

/* Regions below class_count are the classes' own, and objects follow. Any may be empty. */
typedef struct {
    smrf_map_u8_t map; /* SMRF_NO_LABEL where the labels have that */
    int class_count, count;
    uint8_t labels[SMRF_NO_LABEL];
    uint16_t ids[SMRF_NO_LABEL]; /* of objects */
    bool crowds[SMRF_NO_LABEL];  /* the rest of a countable class */
} smrf_region_map_t;

/* Only the model's classes are read. Where instances has no data, each class is one region. The
 * arena gives at most 6 bytes a pixel; false when it runs out. */
bool smrf_region_map_make(smrf_region_map_t *regions, smrf_arena_t *arena, smrf_map_u8_t labels,
                          smrf_map_u16_t instances, const smrf_model_t *model);

#endif
