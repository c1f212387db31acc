/* One frame's labels in the formats of annotation tools. */
#include "proto/artifacts/encoders.h"
#include "proto/masks/mask_set.h"

static smrf_status_t encode(const smrf_encoding_t *encoding, smrf_mask_format_t format)
{
    const char *name = encoding->answer->name ? encoding->answer->name : "left.png";
    smrf_mask_set_t set;
    smrf_mask_set_init(&set, encoding->out, format, encoding->answer->model,
                       encoding->answer->cancel);
    smrf_status_t status = smrf_mask_set_add(&set, encoding->error, name, encoding->result->labels,
                                             encoding->result->instances);
    if (status == SMRF_OK)
        status = smrf_mask_set_finish(&set, encoding->error);
    smrf_mask_set_release(&set);
    return status;
}

smrf_status_t smrf_encode_coco(const smrf_encoding_t *encoding)
{
    return encode(encoding, SMRF_MASKS_COCO);
}

smrf_status_t smrf_encode_polygons(const smrf_encoding_t *encoding)
{
    return encode(encoding, SMRF_MASKS_POLYGONS);
}

smrf_status_t smrf_encode_cvat(const smrf_encoding_t *encoding)
{
    return encode(encoding, SMRF_MASKS_CVAT);
}
