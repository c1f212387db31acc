/* Bayer mosaics: a colour sensor's raw samples, which files store as a grey picture. */
#ifndef SMRF_PROTO_IMAGE_BAYER_H
#define SMRF_PROTO_IMAGE_BAYER_H

#include "core/base/context.h"

/* The colours of the top-left 2x2 pixels, row by row, as in ROS's bayer_rggb8. */
typedef enum {
    SMRF_BAYER_NONE,
    SMRF_BAYER_RGGB,
    SMRF_BAYER_GRBG,
    SMRF_BAYER_GBRG,
    SMRF_BAYER_BGGR,
} smrf_bayer_t;

/* Replaces a mosaic by an RGB picture in the arena, by bilinear interpolation. A picture in colour
 * is refused, under its name. SMRF_BAYER_NONE changes nothing. */
smrf_status_t smrf_demosaic(smrf_image_t *image, smrf_error_t *error, smrf_arena_t *arena,
                            smrf_bayer_t pattern, const char *name);

/* Looks at a few thousand pixels, whatever the size. A mosaic of a scene with no colour in it,
 * which is as good as a grey picture, is not noticed. */
bool smrf_looks_like_mosaic(const smrf_image_t *image);

#endif
