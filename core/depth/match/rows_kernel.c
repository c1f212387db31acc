/* The matcher's paths along rows; see sgm.c. The two paths of a band start at its ends and cross in
 * the middle, so that its halves can be worked on at once. */
#include "core/depth/match/cost.h"
#include "core/depth/match/path.h"
#include "core/depth/match/penalties.h"
#include "core/depth/match/sgm_kernel.h"

#include <stdlib.h>

_Static_assert(MOST_COST + ROW_JUMP <= 255, "a path along a row must not saturate");

typedef struct {
    uint8_t *lines;  /* the band's */
    int first, end;  /* columns */
    int side, inner; /* the first and last column on the way in */
    int step;        /* on the way in */
} half_t;

static half_t half_of(const smrf_strip_t *strip, int index)
{
    const int width = strip->input->guide->width;
    const int middle = smrf_min((strip->columns / VEC_BYTES + 1) / 2 * VEC_BYTES, width);
    uint8_t *lines = strip->volume + (ptrdiff_t)(index / 2) * strip->columns * strip->pitch;
    return index % 2 ? (half_t){lines, middle, width, width - 1, middle, -1}
                     : (half_t){lines, 0, middle, 0, middle - 1, 1};
}

/* A thread's memory. */
typedef struct {
    uint8_t *start, *line, *carried;
    uint8_t *padded, *descriptors[2];
    uint8_t *jumps; /* a vector a column: P2 between it and the one to its left */
} parts_t;

static uint8_t *take(uint8_t *scratch, size_t *used, ptrdiff_t bytes)
{
    uint8_t *start = scratch ? scratch + *used : NULL;
    *used += ((size_t)bytes + 63) / 64 * 64;
    return start;
}

static size_t lay_out(parts_t *parts, uint8_t *scratch, const smrf_strip_t *strip)
{
    const ptrdiff_t pixels = padded_stride(strip->input->grey->width);
    size_t used = 0;
    parts->start = take(scratch, &used, strip->pitch);
    parts->line = take(scratch, &used, strip->pitch);
    parts->carried = take(scratch, &used, strip->pitch);
    parts->padded = take(scratch, &used, pixels * (PADDED_ROWS + 1));
    for (int side = 0; side < 2; side++)
        parts->descriptors[side] = take(scratch, &used, pixels * COLUMN_BYTES);
    parts->jumps = take(scratch, &used, (ptrdiff_t)(strip->columns + 1) * VEC_BYTES);
    return used;
}

static size_t scratch_bytes(const smrf_strip_t *strip)
{
    parts_t parts;
    return lay_out(&parts, NULL, strip);
}

static void find_jumps(uint8_t *jumps, const smrf_sgm_input_t *input, int first_row,
                       const half_t *half)
{
    const int end = smrf_min(half->end + 1, input->guide->width);
    for (int lane = 0; lane < VEC_BYTES; lane += VEC_TRANSPOSE_ROWS)
        for (int x = half->first; x < end; x += VEC_BYTES) {
            uint8_t rows[VEC_TRANSPOSE_ROWS][VEC_BYTES];
            for (int i = 0; i < VEC_TRANSPOSE_ROWS; i++) {
                const int y = smrf_min(first_row + lane + i, input->guide->height - 1);
                vec_store_u8(rows[i], path_jump(input, x, y, 1, ROW_JUMP, ROW_JUMP_AT_EDGE));
            }
            vec_transpose_u8(jumps + (ptrdiff_t)x * VEC_BYTES + lane, VEC_BYTES,
                             (const uint8_t *)rows, VEC_BYTES);
        }
}

/* A match outside the right image costs what a fair match does, or less where every match is
 * cheaper than that, so that the paths decide. Inlined, its loop runs out of registers. */
__attribute__((noinline)) static void cost_line(uint8_t *restrict line, const parts_t *parts,
                                                const smrf_sgm_input_t *input, int x,
                                                smrf_disparities_t searched)
{
    const int right_x = 2 * x + input->shift;
    const ptrdiff_t first =
        smrf_clamp(right_x - 2 * (input->guide->width - 1), searched.first, searched.end);
    const ptrdiff_t end = smrf_clamp(right_x + 1, searched.first, searched.end);
    const uint8_t *left = parts->descriptors[0] + (ptrdiff_t)x * 2 * COLUMN_BYTES;
    const uint8_t *right =
        parts->descriptors[1] + (first < end ? right_x - first : 0) * COLUMN_BYTES;
    for (ptrdiff_t d = first; d < end; d++, right -= COLUMN_BYTES)
        vec_store_u8(line + d * VEC_BYTES, cell_cost(left, right));
    if (first == searched.first && end == searched.end)
        return;
    vec_u8_t most = {0};
    for (ptrdiff_t d = first; d < end; d++)
        most = vec_max_u8(most, vec_load_u8(line + d * VEC_BYTES));
    const vec_u8_t unseen = vec_min_u8(most, vec_splat_u8(UNSEEN_COST));
    for (ptrdiff_t d = searched.first; d < first; d++)
        vec_store_u8(line + d * VEC_BYTES, unseen);
    for (ptrdiff_t d = end; d < searched.end; d++)
        vec_store_u8(line + d * VEC_BYTES, unseen);
}

static void sweep_inwards(const smrf_strip_t *strip, int index, uint8_t *scratch)
{
    const smrf_sgm_input_t *input = strip->input;
    const half_t half = half_of(strip, index);
    const int disparities = input->disparities, row = index / 2 * VEC_BYTES;
    const ptrdiff_t pitch = strip->pitch;
    parts_t parts;
    lay_out(&parts, scratch, strip);
    for (int side = 0; side < 2; side++)
        describe_band(parts.descriptors[side], parts.padded, &input->grey[side],
                      strip->first_row + row,
                      smrf_max(2 * half.first + side * (input->shift - disparities), 0),
                      smrf_min(2 * half.end + side * input->shift, 2 * input->guide->width));
    find_jumps(parts.jumps, input, strip->first_row + row, &half);

    uint8_t *before = parts.start;
    const uint8_t *costs = parts.line, *jumps = parts.jumps + (half.step < 0 ? VEC_BYTES : 0);
    path_t path = path_open(before, disparities, ROW_STEP, ROW_STEP);
    smrf_disparities_t was = {0, disparities};
    for (ptrdiff_t x = half.side; x != half.inner + half.step; x += half.step) {
        const smrf_disparities_t searched = smrf_searched_at(strip, (int)x, row);
        const ptrdiff_t first = (ptrdiff_t)searched.first * VEC_BYTES,
                        end = (ptrdiff_t)searched.end * VEC_BYTES;
        if (!same_disparities(was, searched)) {
            path.least = line_carry(parts.carried, before, was, searched);
            before = parts.carried;
        }
        uint8_t *after = half.lines + x * pitch;
        const uint8_t *coming = x == half.inner ? after : after + half.step * pitch;
        cost_line(parts.line, &parts, input, (int)x, searched);
        path_advance(&path, before + first, vec_load_u8(jumps + x * VEC_BYTES));
        for (ptrdiff_t d = first; d < end; d += VEC_BYTES) {
            __builtin_prefetch(coming + d, 1);
            path_extend(&path, after + d, path_message(&path, before + d, SIDEWAYS),
                        vec_load_u8(costs + d));
        }
        line_close(after, searched.end);
        line_note(after, disparities, path.least, vec_load_u8(jumps + (x + half.step) * VEC_BYTES));
        before = after;
        was = searched;
    }
    memcpy(strip->crossings + index * pitch, before, (size_t)pitch);
}

/* Turns the square of cells whose first column's line is given. */
static void turn_square(uint8_t *lines, ptrdiff_t pitch, int disparities)
{
    for (int d = 0; d < disparities; d++, lines += VEC_BYTES) {
        _Alignas(VEC_BYTES) uint8_t rows[VEC_BYTES][VEC_BYTES];
        for (int lane = 0; lane < VEC_BYTES; lane += VEC_TRANSPOSE_ROWS)
            vec_transpose_u8((uint8_t *)rows + lane, VEC_BYTES, lines + lane * pitch, pitch);
        for (int row = 0; row < VEC_BYTES; row++)
            vec_store_u8(lines + row * pitch, vec_load_u8(rows[row]));
    }
}

/* Replaces the inward path by the cost plus a quarter of each path's message. The cost was not
 * stored: it is that path less its message, which is cheaper to work out again than to keep. */
static void sweep_outwards(const smrf_strip_t *strip, int index, uint8_t *scratch)
{
    const half_t half = half_of(strip, index);
    const int disparities = strip->input->disparities, row = index / 2 * VEC_BYTES;
    const ptrdiff_t pitch = strip->pitch;
    parts_t parts;
    lay_out(&parts, scratch, strip);
    uint8_t *line = strip->crossings + (index ^ 1) * pitch;
    path_t path = path_open(parts.start, disparities, ROW_STEP, ROW_STEP), again = path;
    path.least = line_least(line, disparities);
    smrf_disparities_t was = smrf_searched_at(strip, half.inner + half.step, row);
    for (ptrdiff_t x = half.inner; x != half.side - half.step; x -= half.step) {
        const smrf_disparities_t searched = smrf_searched_at(strip, (int)x, row);
        const smrf_disparities_t outer = smrf_searched_at(strip, (int)x - half.step, row);
        const ptrdiff_t first = (ptrdiff_t)searched.first * VEC_BYTES,
                        end = (ptrdiff_t)searched.end * VEC_BYTES;
        uint8_t *sums = half.lines + x * pitch;
        const uint8_t *before = x == half.side ? parts.start : sums - half.step * pitch;
        const uint8_t *coming = abs((int)x - half.side) > 1 ? before - half.step * pitch : before;
        const vec_u8_t inward_jump = line_jump(before, disparities);
        again.least = line_least(before, disparities);
        if (!same_disparities(outer, searched)) {
            again.least = line_carry(parts.carried, before, outer, searched);
            before = parts.carried;
        }
        if (!same_disparities(was, searched))
            path.least = line_carry(line, line, was, searched);
        was = searched;
        path_advance(&again, before + first, inward_jump);
        path_advance(&path, line + first, line_jump(sums, disparities));
        for (ptrdiff_t d = first; d < end; d += VEC_BYTES) {
            __builtin_prefetch(coming + d);
            const vec_u8_t forth = vec_load_u8(sums + d);
            const vec_u8_t cost = forth - path_message(&again, before + d, SIDEWAYS);
            const vec_u8_t back =
                path_extend(&path, line + d, path_message(&path, line + d, SIDEWAYS), cost);
            vec_store_u8(sums + d, vec_avg_u8(vec_avg_u8(forth, back), cost));
        }
        if (x == half.side || x / VEC_BYTES != (x - half.step) / VEC_BYTES)
            turn_square(sums - x % VEC_BYTES * pitch + first, pitch, searched.end - searched.first);
    }
}

const smrf_row_kernels_t SMRF_TIER(smrf_row_kernels) = {scratch_bytes, sweep_inwards,
                                                        sweep_outwards};
