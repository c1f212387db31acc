#ifndef SMRF_STEREO_MATCH_H
#define SMRF_STEREO_MATCH_H

#include <stddef.h>

/* The most scratch memory that smrf_match takes for a pair, given the option max_disparity. */
size_t smrf_match_bytes(int width, int height, int max_disparity);

#endif
