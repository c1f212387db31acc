/* Pixels to image files. Each function appends to out, and fails it where memory runs out. No
 * file carries a gamma or colour chunk. */
#ifndef SMRF_PROTO_IMAGE_WRITE_H
#define SMRF_PROTO_IMAGE_WRITE_H

#include "core/base/context.h"
#include "proto/bytes/buffer.h"
#include "proto/image/rows_kernel.h"

typedef struct smrf_rows smrf_rows_t;

/* Fills row y as a PNG stores it, and may write one byte past it. Threads call it at once. */
typedef void smrf_row_fn(uint8_t *restrict row, const smrf_rows_t *rows, int y);

/* A picture that is made a row at a time, so that the whole of it is never in memory. */
struct smrf_rows {
    int width, height, channels, bits;
    smrf_row_fn *fetch;
    const void *source; /* borrowed, for fetch */
    float scale;
    const smrf_png_kernels_t *kernels; /* the writer sets them */
};

smrf_rows_t smrf_rows_of_image(const smrf_image_t *image);
smrf_rows_t smrf_rows_of_u8(const smrf_map_u8_t *map);
smrf_rows_t smrf_rows_of_u16(const smrf_map_u16_t *map);

/* 16 bits of value * scale, rounded: 0 for 0, and otherwise at least 1. The values must fit. */
smrf_rows_t smrf_rows_of_scaled(const smrf_map_f32_t *map, float scale);

smrf_rows_t smrf_rgb_rows(int width, int height, smrf_row_fn *fetch, const void *source);

/* On the context's threads, or with NULL on this one; the bytes are the same. */
void smrf_png_write(smrf_buffer_t *out, const smrf_context_t *context, smrf_rows_t rows);

static inline void smrf_png_write_image(smrf_buffer_t *out, smrf_image_t image)
{
    smrf_png_write(out, NULL, smrf_rows_of_image(&image));
}

static inline void smrf_png_write_u8(smrf_buffer_t *out, smrf_map_u8_t map)
{
    smrf_png_write(out, NULL, smrf_rows_of_u8(&map));
}

/* Little-endian, with the bottom row first, and infinity for 0 as in Middlebury's files. */
void smrf_pfm_write(smrf_buffer_t *out, smrf_map_f32_t map);

#endif
