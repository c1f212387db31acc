/* Paints an annotation tool's shapes into a label map. Where two overlap, the one on the higher
 * layer wins, and on one layer the smaller, since a tool may write them in any order.
 *
 *   init -> (add_run or add_polygon, ... -> end_shape), ... -> release (after a failure too)
 */
#ifndef SMRF_PROTO_MASKS_PAINTER_H
#define SMRF_PROTO_MASKS_PAINTER_H

#include "core/base/arena.h"
#include "core/model/model.h"
#include "proto/bytes/buffer.h"

#define SMRF_PAINTER_BYTES_PER_PIXEL 48 /* at most */

typedef struct {
    smrf_map_u8_t labels; /* SMRF_NO_LABEL where no shape lies; from malloc, with no padding */
    uint32_t *ranks;      /* of the shape that has each pixel */
    smrf_buffer_t runs;   /* of the present shape */
    int64_t area;         /* likewise */
    int64_t work_left;
    int shape_count; /* of those that had a pixel */
} smrf_painter_t;

smrf_status_t smrf_painter_init(smrf_painter_t *painter, smrf_error_t *error, int width,
                                int height);
void smrf_painter_release(smrf_painter_t *painter);

/* Adds pixels from (x, y) on to the present shape, along the row or down the column. Those outside
 * the map are left out. */
void smrf_painter_add_run(smrf_painter_t *painter, int64_t x, int64_t y, int64_t length, bool down);

/* Adds the pixels whose centres are inside, by the even-odd rule. points holds x, y, x, y and so on
 * as doubles, where (0, 0) is the top left corner of the first pixel. */
void smrf_painter_add_polygon(smrf_painter_t *painter, const smrf_buffer_t *points);

/* Paints the shape with the class of that name. Fails once the shapes have covered the map many
 * times over. */
smrf_status_t smrf_painter_end_shape(smrf_painter_t *painter, smrf_error_t *error,
                                     const smrf_model_t *model, const char *class_name, int layer);

/* The model's class that a tool's name stands for: the one of that name, in any letter case, or the
 * group of the finer class of that name. "background" and the like are SMRF_NO_LABEL. */
smrf_status_t smrf_class_of_name(uint8_t *label, smrf_error_t *error, const smrf_model_t *model,
                                 const char *name);

#endif
