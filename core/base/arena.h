/* Memory that is handed out in order and taken back all at once. After a reset the same pages
 * serve the next frame, so a warm worker neither allocates nor faults. */
#ifndef SMRF_BASE_ARENA_H
#define SMRF_BASE_ARENA_H

#include "core/stereomrf.h"

/* Allocations are aligned to this, and this many bytes on either side may be read, so that a
 * kernel can load whole vectors at the ends of an array. */
#define SMRF_ALIGN 64

#define SMRF_ARENA_BLOCK_BYTES ((size_t)4 << 20) /* memory is taken in multiples of this */

typedef struct smrf_block smrf_block_t;

/* Zero-initialise. One thread at a time. */
typedef struct {
    smrf_block_t *blocks;
    bool failed; /* an allocation since the last reset failed: allocate several, then check once */
    size_t used, most_used; /* bytes handed out: since the last reset, and at the peak */
    int *countdown; /* for tests: each allocation lowers it, and the one that leaves 0 fails */
} smrf_arena_t;

/* Uninitialised and zeroed memory, owned by the arena. NULL on failure. */
void *smrf_arena_alloc(smrf_arena_t *arena, size_t count, size_t size);
void *smrf_arena_zero(smrf_arena_t *arena, size_t count, size_t size);

/* A copy, owned by the arena. NULL on failure, and for NULL. */
void *smrf_arena_copy(smrf_arena_t *arena, const void *items, ptrdiff_t count, size_t size);

#define SMRF_NEW(arena, type, count)                                                               \
    ((type *)smrf_arena_alloc(arena, (size_t)(count), sizeof(type)))
#define SMRF_ZERO(arena, type, count)                                                              \
    ((type *)smrf_arena_zero(arena, (size_t)(count), sizeof(type)))

/* Uninitialised maps whose stride is a multiple of SMRF_ALIGN elements: a kernel may write whole
 * vectors up to the stride. */
smrf_map_u8_t smrf_arena_map_u8(smrf_arena_t *arena, int width, int height);
smrf_map_u16_t smrf_arena_map_u16(smrf_arena_t *arena, int width, int height);
smrf_map_f32_t smrf_arena_map_f32(smrf_arena_t *arena, int width, int height);

/* The first element of row y of any map or image. */
#define SMRF_ROW(map, y) ((map).data + (ptrdiff_t)(y) * (map).stride)

/* Takes back every allocation and keeps the memory. */
void smrf_arena_reset(smrf_arena_t *arena);

/* Gives the memory back to the system. The arena can be used again. */
void smrf_arena_release(smrf_arena_t *arena);

size_t smrf_arena_bytes(const smrf_arena_t *arena);

#endif
