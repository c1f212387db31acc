#ifndef SMRF_DEPTH_MATCH_MATCH_H
#define SMRF_DEPTH_MATCH_MATCH_H

#include "core/stereomrf.h"

/* The most scratch memory that smrf_match takes for a pair. */
size_t smrf_match_bytes(int width, int height, const smrf_params_t *params);

#endif
