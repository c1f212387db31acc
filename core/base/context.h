#ifndef SMRF_BASE_CONTEXT_H
#define SMRF_BASE_CONTEXT_H

#include "core/base/arena.h"
#include "core/base/pool.h"

/* What the two arenas may hold beyond what was asked of them. */
#define SMRF_CONTEXT_SLACK_BYTES (4 * SMRF_ARENA_BLOCK_BYTES)

struct smrf_context {
    smrf_isa_t isa;
    smrf_pool_t *pool;
    smrf_arena_t kept;    /* what stages hand on and return; reset when a frame starts */
    smrf_arena_t scratch; /* reset after every stage */
};

/* Whether an allocation from either arena has failed. */
static inline bool smrf_context_failed(const smrf_context_t *context)
{
    return context->kept.failed || context->scratch.failed;
}

#endif
