/* From cells to pixels. A pixel follows whichever of its own cell and the two beside it is nearest
 * in grey, so that edges fall between pixels and not just between cells. */
#ifndef SMRF_IMAGE_ENLARGE_H
#define SMRF_IMAGE_ENLARGE_H

#include "core/frame/frame.h"

/* The results belong to the kept arena, and have no data when memory runs out. Names are copied;
 * disparities are also interpolated within a surface. */
smrf_map_u16_t smrf_enlarge_names(const smrf_frame_t *frame, const smrf_map_u16_t *cells);
smrf_map_f32_t smrf_enlarge_disparity(const smrf_frame_t *frame, const smrf_map_u16_t *cells_q4);

#endif
