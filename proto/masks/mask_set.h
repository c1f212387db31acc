/* Label maps, one frame after another, as one file for an annotation tool.
 *
 *   init -> add, add, ... -> finish -> release (after a failure too)
 */
#ifndef SMRF_PROTO_MASK_SET_H
#define SMRF_PROTO_MASK_SET_H

#include "core/model/model.h"
#include "proto/bytes/zip.h"

typedef enum {
    SMRF_MASKS_COCO,     /* COCO JSON: a compressed RLE mask for each region; see region_map.h */
    SMRF_MASKS_POLYGONS, /* COCO JSON: an annotation for each object, and each other piece but
                            specks */
    SMRF_MASKS_CVAT,     /* CVAT's "Segmentation mask 1.1" zip */
} smrf_mask_format_t;

typedef struct {
    smrf_buffer_t *out;        /* borrowed */
    const smrf_model_t *model; /* borrowed; only its classes are read */
    const atomic_bool *cancel; /* borrowed, optional */
    smrf_mask_format_t format;
    int frame_count, annotation_count;
    smrf_buffer_t frames; /* the list that follows the masks */
    smrf_zip_t zip;
} smrf_mask_set_t;

void smrf_mask_set_init(smrf_mask_set_t *set, smrf_buffer_t *out, smrf_mask_format_t format,
                        const smrf_model_t *model, const atomic_bool *cancel);

/* name is the image's relative path, as the tool knows it. It may be a user's text, and is made
 * safe as frame_name.h says. The caller sees to it that no two frames then share a stem. instances
 * may have no data. */
smrf_status_t smrf_mask_set_add(smrf_mask_set_t *set, smrf_error_t *error, const char *name,
                                smrf_map_u8_t labels, smrf_map_u16_t instances);

smrf_status_t smrf_mask_set_finish(smrf_mask_set_t *set, smrf_error_t *error);
void smrf_mask_set_release(smrf_mask_set_t *set);

#endif
