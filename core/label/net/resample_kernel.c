/* Blending rows suits vectors and blending columns does not, so a strip is transposed for the
 * second pass. */
#include "core/label/net/resample_kernel.h"

#include "core/simd/transpose.h"

#define STRIP ((ptrdiff_t)SMRF_RESAMPLE_STRIP)

VEC_INLINE void blend(uint8_t *to, const uint8_t *from, ptrdiff_t stride,
                      const smrf_resample_axis_t *axis, ptrdiff_t index, int width)
{
    const int taps = axis->taps;
    const uint16_t *weights = axis->weights + index * taps;
    from += axis->first[index] * stride;
    for (int x = 0; x < width; x += VEC_16S) {
        vec_u16_t sum = vec_splat_u16(128);
        for (int k = 0; k < taps; k++)
            sum += vec_widen_u8(from + k * stride + x) * weights[k];
        vec_narrow_u8(to + x, (vec_i16_t)(sum >> 8));
    }
}

static void transpose(uint8_t *to, ptrdiff_t to_stride, const uint8_t *from, ptrdiff_t from_stride,
                      ptrdiff_t rows, ptrdiff_t width)
{
    for (ptrdiff_t y = 0; y < rows; y += VEC_TRANSPOSE_ROWS)
        for (ptrdiff_t x = 0; x < width; x += VEC_BYTES)
            vec_transpose_u8(to + x * to_stride + y, to_stride, from + y * from_stride + x,
                             from_stride);
}

static void strip(const smrf_resample_t *shared, uint8_t *work, int first, int end)
{
    const smrf_resample_t job = *shared;
    uint8_t *rows = work, *columns = work + SMRF_ALIGN * job.span;
    for (int y = first; y < end; y++)
        blend(rows + (y - first) * job.span, job.from.data, job.from.stride, &job.down, y,
              job.from.width);
    transpose(rows + STRIP * job.span, STRIP, rows, job.span, end - first, job.from.width);
    for (int x = 0; x < job.to.width; x++)
        blend(columns + x * STRIP, rows + STRIP * job.span, STRIP, &job.across, x, STRIP);
    transpose(rows, job.span, columns, STRIP, job.to.width, end - first);
    for (int y = first; y < end; y++)
        memcpy(SMRF_ROW(job.to, y), rows + (y - first) * job.span, (size_t)job.to.width);
}

const smrf_resample_kernels_t SMRF_TIER(smrf_resample_kernels) = {.strip = strip};
