#include "core/image/enlarge_kernel.h"

#include "core/base/numbers.h"
#include "core/frame/frame.h"
#include "core/simd/vec.h"

#define OWN_CELL_BIAS 2 /* grey levels by which a neighbour must look more like the pixel */
#define SAME_SURFACE_Q4 72

/* A row of cells with each written twice, and the ends repeated as far as a vector reads. */
typedef struct {
    uint16_t value[SMRF_MAX_SIDE + 3 * VEC_16S], grey[SMRF_MAX_SIDE + 3 * VEC_16S];
} doubled_t;

enum {
    FIRST = VEC_16S /* where a doubled row starts */
};

static void double_row(doubled_t *row, const smrf_enlargement_t *job, int y)
{
    const int width = job->cells->width;
    y = smrf_clamp(y, 0, job->cells->height - 1);
    const uint16_t *restrict values = SMRF_ROW(*job->cells, y);
    const uint8_t *restrict greys = SMRF_ROW(job->cell_grey, y);
    for (ptrdiff_t x = 0; x < smrf_round_up(width, VEC_BYTES / 2); x++) {
        row->value[FIRST + 2 * x] = row->value[FIRST + 2 * x + 1] = values[x];
        row->grey[FIRST + 2 * x] = row->grey[FIRST + 2 * x + 1] = greys[x];
    }
    row->value[FIRST - 1] = values[0];
    row->grey[FIRST - 1] = greys[0];
    vec_store_u16(&row->value[FIRST + 2 * width], vec_splat_u16(values[width - 1]));
    vec_store_u16(&row->grey[FIRST + 2 * width], vec_splat_u16(greys[width - 1]));
}

/* For each pixel, the cell that touches it on the side away from its own cell's centre. */
VEC_INLINE vec_u16_t beside(const uint16_t *doubled)
{
    return vec_select_u16((vec_ramp_i16() & 1) != 0, vec_load_u16(doubled + 1),
                          vec_load_u16(doubled - 1));
}

VEC_INLINE vec_i16_t unlikeness(vec_i16_t pixels, vec_u16_t grey)
{
    return vec_abs_i16(pixels - (vec_i16_t)grey);
}

/* other - own where both are known and on one surface, else 0. */
VEC_INLINE vec_i16_t rise_to(vec_u16_t other, vec_u16_t own)
{
    const vec_i16_t rise = (vec_i16_t)(other - own);
    return rise & (vec_abs_i16(rise) < (int16_t)SAME_SURFACE_Q4) & (other != 0) & (own != 0);
}

VEC_INLINE void store_disparity(float *to, vec_u16_t base_q4, vec_i16_t extra_q6)
{
    uint16_t bases[VEC_16S], extras[VEC_16S];
    vec_store_u16(bases, base_q4);
    vec_store_u16(extras, (vec_u16_t)(extra_q6 + 256));
    for (int i = 0; i < VEC_16S; i += VEC_32S) {
        const vec_i32_t q6 = (vec_widen_u16(bases + i) << 2) + vec_widen_u16(extras + i) - 256;
        vec_store_f32(to + i, vec_to_f32(q6) * (1.0f / (4 * SMRF_Q4)));
    }
}

static void enlarge_row(const smrf_enlargement_t *job, int y, const doubled_t *own,
                        const doubled_t *near)
{
    const uint8_t *grey = SMRF_ROW(*job->grey, y);
    uint16_t *names = job->names.data ? SMRF_ROW(job->names, y) : NULL;
    float *disparity = names ? NULL : SMRF_ROW(job->disparity, y);
    for (int x = 0, width = job->grey->width; x < width; x += VEC_16S) {
        const int at = FIRST + x;
        const vec_i16_t pixels = (vec_i16_t)vec_widen_u8(grey + x);
        const vec_u16_t value = vec_load_u16(own->value + at);
        const vec_u16_t across = beside(own->value + at), along = vec_load_u16(near->value + at);
        const vec_i16_t to_own =
            unlikeness(pixels, vec_load_u16(own->grey + at)) - (int16_t)OWN_CELL_BIAS;
        const vec_i16_t to_across = unlikeness(pixels, beside(own->grey + at));
        const vec_i16_t to_along = unlikeness(pixels, vec_load_u16(near->grey + at));
        const vec_u16_t likest =
            vec_select_u16(vec_min_i16(to_across, to_along) < to_own,
                           vec_select_u16(to_along < to_across, along, across), value);
        if (names) {
            vec_store_u16(names + x, likest);
            continue;
        }
        const vec_i16_t stays = (likest == value) | (rise_to(likest, value) != 0);
        store_disparity(disparity + x, vec_select_u16(stays, value, likest),
                        stays & (rise_to(across, value) + rise_to(along, value)));
    }
}

static void enlarge_rows(const smrf_enlargement_t *job, int first, int end)
{
    doubled_t rows[2];
    double_row(&rows[(first + 1) % 2], job, first - 1);
    double_row(&rows[first % 2], job, first);
    for (int y = first; y < end; y++) {
        doubled_t *own = &rows[y % 2], *near = &rows[(y + 1) % 2];
        enlarge_row(job, 2 * y, own, near);
        double_row(near, job, y + 1);
        if (2 * y + 1 < job->grey->height)
            enlarge_row(job, 2 * y + 1, own, near);
    }
}

const smrf_enlarge_kernels_t SMRF_TIER(smrf_enlarge_kernels) = {enlarge_rows};
