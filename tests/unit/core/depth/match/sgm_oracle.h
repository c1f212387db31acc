#ifndef SMRF_TESTS_UNIT_CORE_DEPTH_MATCH_SGM_ORACLE_H
#define SMRF_TESTS_UNIT_CORE_DEPTH_MATCH_SGM_ORACLE_H

#include "core/depth/match/sgm.h"

/* The matcher's definition in plain loops, for a pair that is not cut into strips. */
smrf_winners_t sgm_oracle(smrf_arena_t *arena, const smrf_sgm_input_t *input);

#endif
