/* COCO's compressed run-length code, as pycocotools reads and writes it. */
#ifndef SMRF_PROTO_MASKS_COCO_RLE_H
#define SMRF_PROTO_MASKS_COCO_RLE_H

#include "proto/bytes/buffer.h"
#include "proto/masks/extent.h"

typedef struct {
    smrf_buffer_t counts; /* the caller releases it; it may hold backslashes */
    smrf_extent_t extent;
    int run_count, last_runs[2], position; /* of the runs written so far */
} smrf_coco_mask_t;

/* The masks of labels 0 to count - 1, in one pass. */
void smrf_coco_masks_make(smrf_coco_mask_t *masks, int count, smrf_map_u8_t labels);

/* Set text, and zero the rest. */
typedef struct {
    const char *text; /* what is left of the code */
    int count;        /* of the runs read so far */
    int64_t last_runs[2];
} smrf_coco_runs_t;

/* The next run's length. Negative where the code is broken, and then it must not be called again.
 */
int64_t smrf_coco_next_run(smrf_coco_runs_t *runs);

#endif
