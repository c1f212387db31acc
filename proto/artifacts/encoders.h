/* The encoders that the table of artifacts names. */
#ifndef SMRF_PROTO_ENCODERS_H
#define SMRF_PROTO_ENCODERS_H

#include "proto/artifacts/artifacts.h"
#include "proto/image/write.h"

/* result_json.c */
smrf_encoder_fn smrf_encode_result, smrf_encode_planes;

/* Members of a JSON object. All but the first start with a comma. A map's members precede its data.
 */
void smrf_write_geometry(smrf_buffer_t *out, const smrf_result_t *result);
void smrf_write_map(const smrf_encoding_t *encoding, const char *name, const char *members,
                    smrf_rows_t rows);

/* objects.c */
smrf_encoder_fn smrf_encode_objects, smrf_encode_instances, smrf_encode_kitti,
    smrf_encode_free_space, smrf_encode_occupancy;
void smrf_write_objects(smrf_buffer_t *out, const smrf_answer_t *answer);
void smrf_write_free_space(const smrf_encoding_t *encoding);

/* object_pictures.c */
smrf_encoder_fn smrf_encode_objects_picture, smrf_encode_birds_eye;

/* maps.c */
smrf_encoder_fn smrf_encode_labels, smrf_encode_segments, smrf_encode_confidence,
    smrf_encode_uncertainty, smrf_encode_beliefs, smrf_encode_left, smrf_encode_rectified_left,
    smrf_encode_rectified_right;

/* disparity.c */
smrf_encoder_fn smrf_encode_disparity_png, smrf_encode_disparity_pfm;

/* depth.c */
smrf_encoder_fn smrf_encode_depth, smrf_encode_cloud;

/* pictures.c */
smrf_encoder_fn smrf_encode_overlay, smrf_encode_disparity_colours, smrf_encode_boundaries;

/* sequence.c */
smrf_encoder_fn smrf_encode_state;
void smrf_write_sequence(const smrf_encoding_t *encoding);

/* masks.c */
smrf_encoder_fn smrf_encode_coco, smrf_encode_polygons, smrf_encode_cvat;

/* The result's disparity in 16 bits: pixels = stored / scale + offset, and a stored 0 is unknown.
 */
typedef struct {
    const smrf_map_f32_t *map;
    int scale;  /* 256, halved until every value fits */
    int offset; /* 0 unless a value is negative */
} smrf_quantised_t;

smrf_quantised_t smrf_quantise_disparity(const smrf_encoding_t *encoding);

/* The rows borrow form. */
smrf_rows_t smrf_rows_of_disparity(const smrf_quantised_t *form);

static inline smrf_status_t smrf_encode_png(const smrf_encoding_t *encoding, smrf_rows_t rows)
{
    smrf_png_write(encoding->out, encoding->workspace->context, rows);
    return SMRF_OK;
}

#endif
