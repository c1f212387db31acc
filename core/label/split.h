/* Moving the segments' borders to those between classes. */
#ifndef SMRF_LABEL_SPLIT_H
#define SMRF_LABEL_SPLIT_H

#include "core/frame/frame.h"

/* Replaces the frame's segments by ones that each lie within one class of a map of cells, but for
 * specks. Each takes the plane of the segment that it grew from. The boundaries follow where the
 * planes are wanted, and are otherwise NULL. False when memory runs out. */
bool smrf_split_by_class(smrf_frame_t *frame, smrf_map_u8_t classes);

#endif
