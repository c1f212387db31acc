#ifndef SMRF_SEQUENCE_MOTION_FLOW_KERNEL_H
#define SMRF_SEQUENCE_MOTION_FLOW_KERNEL_H

#include "core/sequence/motion/thumbnail.h"
#include "core/simd/dispatch.h"

#define SMRF_BLOCK 8 /* the side of a block of pixels that is tracked */
#define SMRF_BLOCK_AREA (SMRF_BLOCK * SMRF_BLOCK)
#define SMRF_SUBPIXELS 16 /* a block is placed to this fraction of a pixel */

/* A block's grey levels v with their central differences x and y, and the sums of their products.
 */
typedef struct {
    int16_t value[SMRF_BLOCK_AREA], dx[SMRF_BLOCK_AREA], dy[SMRF_BLOCK_AREA];
    int32_t v, x, y, vv, xx, xy, yy;
} smrf_block_template_t;

/* Sums of e, the other image minus the block, in sixteenths of a grey level. */
typedef struct {
    int32_t e, ee, ex, ey;
} smrf_block_sums_t;

/* Maps come from an arena. */
typedef struct {
    void (*halve)(const smrf_map_u8_t *half, const smrf_map_u8_t *whole);
    /* Fills row y of the places and the inverse depths. */
    void (*project)(const smrf_warped_t *warped, const smrf_pyramid_level_t *level,
                    const smrf_rigid_t *motion, int y);
    /* Interpolates the map at each place, or at the nearest edge. */
    void (*sample)(uint8_t *out, const smrf_map_u8_t *map, const float *x, const float *y,
                   int count);
    /* Reads a pixel beyond the block on each side. */
    void (*load_block)(smrf_block_template_t *block, const uint8_t *first, ptrdiff_t stride);
    /* The other image's block starts across and down subpixels past first. */
    smrf_block_sums_t (*compare_block)(const smrf_block_template_t *block, const uint8_t *first,
                                       ptrdiff_t stride, int across, int down);
} smrf_flow_kernels_t;

SMRF_DECLARE_KERNELS(smrf_flow_kernels_t, smrf_flow_kernels);

#endif
