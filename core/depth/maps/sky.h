#ifndef SMRF_DEPTH_MAPS_SKY_H
#define SMRF_DEPTH_MAPS_SKY_H

#include "core/frame/frame.h"

/* Sets the cells of open sky to the least disparity. False when memory runs out. */
bool smrf_clear_sky(const smrf_map_u16_t *cells_q4, const smrf_frame_t *frame);

#endif
