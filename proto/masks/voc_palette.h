#ifndef SMRF_PROTO_MASKS_VOC_PALETTE_H
#define SMRF_PROTO_MASKS_VOC_PALETTE_H

#include <stdint.h>

/* 0xRRGGBB. PASCAL VOC's palette deals the bits of an index out to red, green and blue from the
 * top. */
static inline uint32_t smrf_voc_colour(int index)
{
    uint32_t colour = 0;
    for (int bit = 0; bit < 8; bit++)
        colour |= (uint32_t)(index >> bit & 1) << (23 - 8 * (bit % 3) - bit / 3);
    return colour;
}

#endif
