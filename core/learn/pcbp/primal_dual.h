/* Learning the weights of the energy's terms. */
#ifndef SMRF_LEARN_PCBP_PRIMAL_DUAL_H
#define SMRF_LEARN_PCBP_PRIMAL_DUAL_H

#include "core/learn/pcbp/example.h"
#include "core/learn/pcbp/losses.h"

#define SMRF_PRIMAL_DUAL_STEPS 12

/* The energy, plus a multiple of the loss. */
typedef struct {
    const struct smrf_problem *problem;
    float pull; /* that multiple */
    smrf_by_particle_t *plane_costs;
    smrf_particle_mrf_t mrf;
    smrf_convex_bp_t bp;
} smrf_side_t;

/* One pair's discrete MRF, twice: drawn to the truth, and driven from it. It must not move. */
typedef struct smrf_problem {
    smrf_pcbp_t pcbp;
    smrf_losses_t losses;
    smrf_side_t sides[2];
    double (*partial_sums)[SMRF_TERMS];
} smrf_problem_t;

/* It borrows the example, and the weights, which may change later. False when memory runs out. */
bool smrf_problem_init(smrf_problem_t *problem, smrf_arena_t *arena, smrf_pcbp_example_t *example,
                       const float weights[SMRF_TERMS]);

/* Takes up the present weights, and passes messages this many times. */
void smrf_problem_sweep(smrf_problem_t *problem, int sweeps);

/* Adds the gradient of the first side's bound less the second's, with the messages as they are. */
void smrf_problem_gradient(double gradient[SMRF_TERMS], const smrf_problem_t *problem);

/* Improves the weights that the problems borrow, with a tick a step. One that is 0 stays so. */
void smrf_primal_dual(float weights[SMRF_TERMS], smrf_problem_t *problems, int count,
                      smrf_ticker_t *ticker);

#endif
