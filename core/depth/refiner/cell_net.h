/* Running a net that looks at one cell at a time, on a list of cells that stays in the cache. */
#ifndef SMRF_DEPTH_REFINER_CELL_NET_H
#define SMRF_DEPTH_REFINER_CELL_NET_H

#include "core/nn/nn.h"

/* A pass for each thread, in the scratch arena. NULL when that runs out. */
static inline smrf_nn_pass_t *smrf_cell_passes(smrf_context_t *context, const smrf_nn_t *net,
                                               int most_cells)
{
    smrf_arena_t *arena = &context->scratch;
    const int threads = smrf_pool_threads(context->pool);
    smrf_nn_pass_t *passes = SMRF_NEW(arena, smrf_nn_pass_t, threads);
    for (int i = 0; i < threads && !arena->failed; i++)
        smrf_nn_prepare(&passes[i], arena, net, most_cells, 1);
    return arena->failed ? NULL : passes;
}

/* On the first count cells of the input, in the calling thread. Returns the output. */
static inline const smrf_nn_tensor_t *smrf_run_on_cells(const smrf_nn_pass_t *pass, smrf_isa_t isa,
                                                        int count)
{
    for (int i = 1; i < pass->net->count; i++)
        pass->tensors[i].width = count;
    if (count > 0)
        smrf_nn_run(pass, &(smrf_context_t){.isa = isa});
    return &pass->tensors[pass->net->count - 1];
}

#endif
