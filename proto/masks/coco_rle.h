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

#endif
