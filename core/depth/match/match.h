#ifndef SMRF_DEPTH_MATCH_MATCH_H
#define SMRF_DEPTH_MATCH_MATCH_H

#include <stddef.h>

/* The largest disparity that may be searched, given the option max_disparity. */
int smrf_range_limit(int width, int max_disparity);

/* The most scratch memory that smrf_match takes for a pair, given the option max_disparity. */
size_t smrf_match_bytes(int width, int height, int max_disparity);

#endif
