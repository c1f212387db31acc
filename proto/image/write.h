/* Pixels to image files. Each function appends to out, and fails it where memory runs out. No
 * file carries a gamma or colour chunk. */
#ifndef SMRF_PROTO_IMAGE_WRITE_H
#define SMRF_PROTO_IMAGE_WRITE_H

#include "proto/buffer.h"

void smrf_png_write_image(smrf_buffer_t *out, smrf_image_t image);
void smrf_png_write_u8(smrf_buffer_t *out, smrf_map_u8_t map);
void smrf_png_write_u16(smrf_buffer_t *out, smrf_map_u16_t map);

/* 16 bits of value * scale, rounded: 0 for 0, and otherwise at least 1. The values must fit. */
void smrf_png_write_scaled(smrf_buffer_t *out, smrf_map_f32_t map, float scale);

/* Little-endian, with the bottom row first, and infinity for 0 as in Middlebury's files. */
void smrf_pfm_write(smrf_buffer_t *out, smrf_map_f32_t map);

#endif
