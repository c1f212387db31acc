#include "core/base/context.h"

#include <stdlib.h>

smrf_context_t *smrf_context_create(int threads, smrf_isa_t cap)
{
    smrf_context_t *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->isa = smrf_isa_choose(cap);
    context->pool = smrf_pool_create(threads);
    if (!context->pool) {
        free(context);
        return NULL;
    }
    return context;
}

void smrf_context_destroy(smrf_context_t *context)
{
    if (!context)
        return;
    smrf_context_trim(context);
    smrf_pool_destroy(context->pool);
    free(context);
}

void smrf_context_limit_threads(smrf_context_t *context, int threads)
{
    smrf_pool_limit(context->pool, threads);
}

size_t smrf_context_bytes(const smrf_context_t *context)
{
    return smrf_arena_bytes(&context->kept) + smrf_arena_bytes(&context->scratch);
}

void smrf_context_trim(smrf_context_t *context)
{
    smrf_arena_release(&context->kept);
    smrf_arena_release(&context->scratch);
}
