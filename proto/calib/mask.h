#ifndef SMRF_CALIB_MASK_H
#define SMRF_CALIB_MASK_H

#include "proto/calib/calibration.h"

/* Paints a mask's runs as ones into a zeroed map of any size, from the nearest pixel. */
void smrf_calib_mask_paint(const smrf_map_u8_t *map, const smrf_calib_mask_t *mask);

#endif
