#ifndef SMRF_IMAGE_COLOUR_H
#define SMRF_IMAGE_COLOUR_H

#include "core/base/context.h"

/* The means of 2x2 pixels of an arena map, as a map of the given arena. */
smrf_map_u8_t smrf_halve(smrf_arena_t *arena, const smrf_context_t *context,
                         const smrf_map_u8_t *map);

#endif
