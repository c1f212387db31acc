/* Beliefs of a Markov random field with Potts edges, by loopy belief propagation. */
#ifndef SMRF_LABEL_MRF_BP_H
#define SMRF_LABEL_MRF_BP_H

#include "core/base/arena.h"
#include "core/base/pool.h"

/* What the label stages use. The edges that go with a dense net are weak, and settle sooner. */
#define SMRF_BP_SWEEPS 4
#define SMRF_BP_SWEEPS_WEAK 2

/* A class this far above its node's least energy gets a belief of exactly 0. */
#define SMRF_BP_FORBIDDEN 1e3f

/* P(x) is proportional to exp(-sum_i node_energy[i][x_i] - sum_ij edge_energy[ij] [x_i != x_j]).
 * The arrays are borrowed, and their numbers finite. */
typedef struct {
    int node_count, class_count, edge_count;
    const smrf_edge_t *edges; /* in any order */
    const float *node_energy; /* node_count rows of class_count */
    const float *edge_energy; /* not negative; above 20 counts as 20 */
} smrf_mrf_t;

/* Writes node_count rows of class_count beliefs, each summing to 1. A sweep visits every node
 * once, forwards and backwards in turn. Memory comes from scratch; false when that runs out. */
bool smrf_bp_beliefs_on(float *beliefs, smrf_pool_t *pool, smrf_arena_t *scratch,
                        const smrf_mrf_t *mrf, int sweeps);

/* The same bits, on the caller's thread alone. */
static inline bool smrf_bp_beliefs(float *beliefs, smrf_arena_t *scratch, const smrf_mrf_t *mrf,
                                   int sweeps)
{
    return smrf_bp_beliefs_on(beliefs, NULL, scratch, mrf, sweeps);
}

/* The largest of a row's beliefs; the first, where they tie. */
static inline int smrf_likeliest(const float *beliefs, int class_count)
{
    int best = 0;
    for (int c = 1; c < class_count; c++)
        best = beliefs[c] > beliefs[best] ? c : best;
    return best;
}

#endif
