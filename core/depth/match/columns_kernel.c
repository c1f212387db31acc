/* The matcher's paths along columns, and its winners; see sgm.c. */
#include "core/depth/match/path.h"
#include "core/depth/match/penalties.h"
#include "core/depth/match/sgm_kernel.h"
#include "core/depth/match/winners.h"

static size_t scratch_bytes(const smrf_strip_t *strip)
{
    return (size_t)strip->pitch * (size_t)(strip->rows + 2);
}

/* The sums along rows, which are the costs of these paths. */
static const uint8_t *costs_of(const smrf_strip_t *strip, int first_column, int row)
{
    row = smrf_clamp(row, 0, strip->rows - 1);
    const ptrdiff_t square = (ptrdiff_t)(row / VEC_BYTES) * strip->columns + first_column;
    return strip->volume + (square + row % VEC_BYTES) * strip->pitch;
}

/* P2 between the strip's row and the one above. */
VEC_INLINE vec_u8_t column_jump(const smrf_strip_t *strip, int first_column, int row)
{
    const smrf_map_u8_t *guide = strip->input->guide;
    const int y = smrf_clamp(strip->first_row + row, 1, guide->height - 1);
    return path_jump(strip->input, first_column, y, guide->stride, COLUMN_JUMP,
                     COLUMN_JUMP_AT_EDGE);
}

/* Leaves the path from above in `down`, a line a row. */
static void sweep_down(uint8_t *down, uint8_t *line, const smrf_strip_t *strip, int first_column)
{
    const int disparities = strip->input->disparities;
    const ptrdiff_t pitch = strip->pitch;
    smrf_disparities_t was = {0, disparities};
    path_t path = path_open(line, disparities, STEP_NEARER_BELOW, STEP_NEARER_ABOVE);
    const uint8_t *before = line;
    for (int row = 0; row < strip->rows; row++) {
        const uint8_t *costs = costs_of(strip, first_column, row);
        const uint8_t *coming = costs_of(strip, first_column, row + 1);
        uint8_t *after = down + row * pitch;
        const smrf_disparities_t searched = smrf_searched_at(strip, first_column, row);
        const ptrdiff_t first = (ptrdiff_t)searched.first * VEC_BYTES,
                        end = (ptrdiff_t)searched.end * VEC_BYTES;
        if (!same_disparities(was, searched)) {
            path.least = line_carry(line, before, was, searched);
            before = line;
        }
        was = searched;
        path_advance(&path, before + first, column_jump(strip, first_column, row));
        for (ptrdiff_t d = first; d < end; d += VEC_BYTES) {
            __builtin_prefetch(coming + d);
            path_extend(&path, after + d, path_message(&path, before + d, DOWNWARDS),
                        vec_load_u8(costs + d));
        }
        line_close(after, searched.end);
        before = after;
    }
}

static void sweep(const smrf_strip_t *strip, int first_column, uint8_t *scratch)
{
    const int disparities = strip->input->disparities;
    const ptrdiff_t pitch = strip->pitch;
    uint8_t *line = scratch, *sums = line + pitch, *down = sums + pitch;
    sweep_down(down, line, strip, first_column);

    path_t path = path_open(line, disparities, STEP_NEARER_ABOVE, STEP_NEARER_BELOW);
    smrf_disparities_t was = {0, disparities};
    for (int row = strip->rows - 1; strip->first_row + row >= strip->first_kept; row--) {
        const uint8_t *costs = costs_of(strip, first_column, row), *from_above = down + row * pitch;
        const uint8_t *coming = costs_of(strip, first_column, row - 1);
        vec_u8_t least = vec_splat_u8(255);
        const smrf_disparities_t searched = smrf_searched_at(strip, first_column, row);
        const ptrdiff_t first = (ptrdiff_t)searched.first * VEC_BYTES,
                        end = (ptrdiff_t)searched.end * VEC_BYTES;
        if (!same_disparities(was, searched))
            path.least = line_carry(line, line, was, searched);
        was = searched;
        vec_store_u8(sums + end, least);
        path_advance(&path, line + first, column_jump(strip, first_column, row + 1));
        for (ptrdiff_t d = first; d < end; d += VEC_BYTES) {
            __builtin_prefetch(coming + d);
            __builtin_prefetch(from_above - pitch + d);
            const vec_u8_t message = path_message(&path, line + d, UPWARDS);
            path_extend(&path, line + d, message, vec_load_u8(costs + d));
            const vec_u8_t sum = vec_adds_u8(message, vec_load_u8(from_above + d));
            vec_store_u8(sums + d, sum);
            least = vec_min_u8(least, sum);
        }
        if (strip->first_row + row < strip->end_kept)
            write_winners(strip->winners, first_column, strip->first_row + row,
                          &(choice_t){sums + first, costs + first, least,
                                      searched.end - searched.first, searched.first});
    }
}

const smrf_column_kernels_t SMRF_TIER(smrf_column_kernels) = {VEC_BYTES, scratch_bytes, sweep};
