/* Turning rows of bytes into columns, for *_kernel.c files. */
#ifndef SMRF_SIMD_TRANSPOSE_H
#define SMRF_SIMD_TRANSPOSE_H

#include "core/simd/vec.h"

#define VEC_TRANSPOSE_ROWS 16

/* to[lane * to_stride + row] = from[row * from_stride + lane], for VEC_TRANSPOSE_ROWS rows of one
 * vector each. */
VEC_INLINE void vec_transpose_u8(uint8_t *to, ptrdiff_t to_stride, const uint8_t *from,
                                 ptrdiff_t from_stride)
{
    vec_u8_t rows[VEC_TRANSPOSE_ROWS], mixed[VEC_TRANSPOSE_ROWS];
#pragma GCC unroll 16
    for (int row = 0; row < VEC_TRANSPOSE_ROWS; row++)
        rows[row] = vec_load_u8(from + row * from_stride);
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) { /* four perfect shuffles transpose each block */
#pragma GCC unroll 8
        for (int row = 0; row < 8; row++) {
            mixed[row + row] = vec_zip_low_u8(rows[row], rows[row + 8]);
            mixed[row + row + 1] = vec_zip_high_u8(rows[row], rows[row + 8]);
        }
#pragma GCC unroll 16
        for (int row = 0; row < VEC_TRANSPOSE_ROWS; row++)
            rows[row] = mixed[row];
    }
#pragma GCC unroll 16
    for (int row = 0; row < VEC_TRANSPOSE_ROWS; row++)
        vec_scatter_blocks_u8(to + row * to_stride, 16 * to_stride, rows[row]);
}

#endif
