/* The two passes of the matcher that sgm.c describes. */
#include "core/stereo/sgm_kernel.h"

#include "core/stereo/cost.h"
#include "core/stereo/path.h"
#include "core/stereo/penalties.h"
#include "core/stereo/winners.h"

/* A thread's memory while it sums a band along its rows. */
typedef struct {
    uint8_t *padded, *descriptors[2];
    uint8_t *jumps;  /* a vector a column: P2 between it and the one to its left */
    uint8_t *floors; /* a vector a column: the least of the path from the left, one column back */
    uint8_t *start, *line;
} row_scratch_t;

static uint8_t *take(uint8_t *scratch, size_t *used, ptrdiff_t bytes)
{
    uint8_t *start = scratch ? scratch + *used : NULL;
    *used += ((size_t)bytes + 63) / 64 * 64;
    return start;
}

static size_t lay_out_rows(row_scratch_t *parts, uint8_t *scratch, const smrf_strip_t *strip)
{
    const ptrdiff_t pixels = padded_stride(strip->input->grey->width);
    size_t used = 0;
    parts->padded = take(scratch, &used, pixels * (PADDED_ROWS + 1));
    for (int side = 0; side < 2; side++)
        parts->descriptors[side] = take(scratch, &used, pixels * COLUMN_BYTES);
    parts->jumps = take(scratch, &used, (ptrdiff_t)(strip->columns + 1) * VEC_BYTES);
    parts->floors = take(scratch, &used, (ptrdiff_t)strip->columns * VEC_BYTES);
    parts->start = take(scratch, &used, strip->pitch);
    parts->line = take(scratch, &used, strip->pitch);
    return used;
}

static size_t scratch_bytes(const smrf_strip_t *strip)
{
    row_scratch_t parts;
    const size_t along_rows = lay_out_rows(&parts, NULL, strip);
    const size_t along_columns =
        (size_t)strip->pitch * (size_t)(2 * smrf_round_up(strip->rows, VEC_BYTES) + 2);
    return along_rows > along_columns ? along_rows : along_columns;
}

static void find_row_jumps(uint8_t *jumps, const smrf_sgm_input_t *input, int first_row)
{
    for (int lane = 0; lane < VEC_BYTES; lane += VEC_TURNED_ROWS)
        for (int x = 0; x < input->guide->width; x += VEC_BYTES) {
            uint8_t rows[VEC_TURNED_ROWS][VEC_BYTES];
            for (int i = 0; i < VEC_TURNED_ROWS; i++) {
                const int y = smrf_min(first_row + lane + i, input->guide->height - 1);
                vec_store_u8(rows[i], path_jump(input, x, y, 1, ROW_JUMP, ROW_JUMP_AT_EDGE));
            }
            vec_transpose_u8(jumps + (ptrdiff_t)x * VEC_BYTES + lane, VEC_BYTES,
                             (const uint8_t *)rows, VEC_BYTES);
        }
}

/* A match outside the right image costs what a fair match does, or less where every match is
 * cheaper than that, so that the paths decide. */
static void cost_line(uint8_t *restrict line, const row_scratch_t *parts, int x, int disparities)
{
    const uint8_t *left = parts->descriptors[0] + (ptrdiff_t)x * 2 * COLUMN_BYTES;
    const uint8_t *right = parts->descriptors[1] + (ptrdiff_t)x * 2 * COLUMN_BYTES;
    const ptrdiff_t seen = smrf_min(disparities, 2 * x + 1);
    for (ptrdiff_t d = 0; d < seen; d++)
        vec_store_u8(line + d * VEC_BYTES, cell_cost(left, right - d * COLUMN_BYTES));
    if (seen == disparities)
        return;
    vec_u8_t most = {0};
    for (ptrdiff_t d = 0; d < seen; d++)
        most = vec_max_u8(most, vec_load_u8(line + d * VEC_BYTES));
    for (ptrdiff_t d = seen; d < disparities; d++)
        vec_store_u8(line + d * VEC_BYTES, vec_min_u8(most, vec_splat_u8(UNSEEN_COST)));
}

/* Leaves the path from the left in band. */
static void sweep_right(uint8_t *band, const row_scratch_t *parts, const smrf_strip_t *strip)
{
    const int disparities = strip->input->disparities;
    const ptrdiff_t pitch = strip->pitch, end = (ptrdiff_t)disparities * VEC_BYTES;
    const uint8_t *before = parts->start, *costs = parts->line;
    path_t path = path_open(parts->start, disparities, ROW_STEP, ROW_STEP);
    for (ptrdiff_t x = 0; x < strip->input->guide->width; x++) {
        uint8_t *after = band + x * pitch;
        cost_line(parts->line, parts, (int)x, disparities);
        vec_store_u8(parts->floors + x * VEC_BYTES, path.least);
        path_advance(&path, before, vec_load_u8(parts->jumps + x * VEC_BYTES));
        for (ptrdiff_t d = 0; d < end; d += VEC_BYTES) {
            __builtin_prefetch(after + pitch + d, 1);
            path_extend(&path, after + d, path_message(&path, before + d, SIDEWAYS),
                        vec_load_u8(costs + d));
        }
        line_close(after, disparities);
        before = after;
    }
}

/* Replaces the path from the left by the cost plus a quarter of each path's message. The cost was
 * not stored: it is that path less its message, which is cheaper to work out again than to keep. */
static void sweep_left(uint8_t *band, const row_scratch_t *parts, const smrf_strip_t *strip)
{
    _Static_assert(MOST_COST + ROW_JUMP <= 255, "a path along a row must not saturate");
    const int disparities = strip->input->disparities;
    const ptrdiff_t pitch = strip->pitch, end = (ptrdiff_t)disparities * VEC_BYTES;
    uint8_t *line = parts->line;
    path_t path = path_open(line, disparities, ROW_STEP, ROW_STEP), again = path;
    for (ptrdiff_t x = strip->input->guide->width - 1; x >= 0; x--) {
        uint8_t *sums = band + x * pitch;
        const uint8_t *before = x > 0 ? sums - pitch : parts->start;
        again.least = vec_load_u8(parts->floors + x * VEC_BYTES);
        path_advance(&again, before, vec_load_u8(parts->jumps + x * VEC_BYTES));
        path_advance(&path, line, vec_load_u8(parts->jumps + (x + 1) * VEC_BYTES));
        for (ptrdiff_t d = 0; d < end; d += VEC_BYTES) {
            __builtin_prefetch(before - (x > 1 ? pitch : 0) + d);
            const vec_u8_t forth = vec_load_u8(sums + d);
            const vec_u8_t cost = forth - path_message(&again, before + d, SIDEWAYS);
            const vec_u8_t back =
                path_extend(&path, line + d, path_message(&path, line + d, SIDEWAYS), cost);
            vec_store_u8(sums + d, vec_avg_u8(vec_avg_u8(forth, back), cost));
        }
    }
}

static void sum_along_rows(const smrf_strip_t *strip, int band, uint8_t *scratch)
{
    row_scratch_t parts;
    lay_out_rows(&parts, scratch, strip);
    const int first_row = strip->first_row + band * VEC_BYTES;
    for (int side = 0; side < 2; side++)
        describe_band(parts.descriptors[side], parts.padded, &strip->input->grey[side], first_row);
    find_row_jumps(parts.jumps, strip->input, first_row);
    uint8_t *sums = strip->volume + (ptrdiff_t)band * strip->columns * strip->pitch;
    sweep_right(sums, &parts, strip);
    sweep_left(sums, &parts, strip);
}

static const uint8_t *band_columns(const smrf_strip_t *strip, int band, int first_column)
{
    return strip->volume + ((ptrdiff_t)band * strip->columns + first_column) * strip->pitch;
}

/* Transposes one band's share of the columns from first_column on, so that a lane is a column. */
static void turn_band(uint8_t *rows, const smrf_strip_t *strip, int band, int first_column)
{
    const ptrdiff_t pitch = strip->pitch, end = (ptrdiff_t)strip->input->disparities * VEC_BYTES;
    const uint8_t *columns = band_columns(strip, band, first_column);
    for (ptrdiff_t d = 0; d < end; d += VEC_BYTES)
        for (int lane = 0; lane < VEC_BYTES; lane += VEC_TURNED_ROWS)
            vec_transpose_u8(rows + d + lane, pitch, columns + lane * pitch + d, pitch);
}

/* P2 between the strip's row and the one above. */
VEC_INLINE vec_u8_t column_jump(const smrf_strip_t *strip, int first_column, int row)
{
    const smrf_map_u8_t *guide = strip->input->guide;
    const int y = smrf_clamp(strip->first_row + row, 1, guide->height - 1);
    return path_jump(strip->input, first_column, y, guide->stride, COLUMN_JUMP,
                     COLUMN_JUMP_AT_EDGE);
}

/* Leaves the costs in `costs`, and the path from above in `down`; both have a line a row. */
static void sweep_down(uint8_t *costs, uint8_t *down, uint8_t *line, const smrf_strip_t *strip,
                       int first_column)
{
    const int disparities = strip->input->disparities;
    const ptrdiff_t pitch = strip->pitch, end = (ptrdiff_t)disparities * VEC_BYTES;
    path_t path = path_open(line, disparities, STEP_NEARER_BELOW, STEP_NEARER_ABOVE);
    const uint8_t *before = line;
    for (int row = 0; row < strip->rows; row++) {
        uint8_t *cost_row = costs + row * pitch, *after = down + row * pitch;
        if (row % VEC_BYTES == 0)
            turn_band(cost_row, strip, row / VEC_BYTES, first_column);
        /* The transposition reads too many places at once for the processor to foresee. */
        const uint8_t *coming =
            band_columns(strip, smrf_min(row + VEC_BYTES, strip->rows - 1) / VEC_BYTES,
                         first_column) +
            row % VEC_BYTES * pitch;
        path_advance(&path, before, column_jump(strip, first_column, row));
        for (ptrdiff_t d = 0; d < end; d += VEC_BYTES) {
            __builtin_prefetch(coming + d, 0, 2);
            path_extend(&path, after + d, path_message(&path, before + d, DOWNWARDS),
                        vec_load_u8(cost_row + d));
        }
        line_close(after, disparities);
        before = after;
    }
}

static void sum_along_columns(const smrf_strip_t *strip, int first_column, uint8_t *scratch)
{
    const int disparities = strip->input->disparities;
    const ptrdiff_t pitch = strip->pitch, end = (ptrdiff_t)disparities * VEC_BYTES;
    uint8_t *line = scratch, *sums = line + pitch, *costs = sums + pitch;
    uint8_t *down = costs + smrf_round_up(strip->rows, VEC_BYTES) * pitch;
    sweep_down(costs, down, line, strip, first_column);

    path_t path = path_open(line, disparities, STEP_NEARER_ABOVE, STEP_NEARER_BELOW);
    memset(sums - VEC_BYTES, 255, VEC_BYTES);
    line_close(sums, disparities);
    for (int row = strip->rows - 1; strip->first_row + row >= strip->first_kept; row--) {
        const uint8_t *cost_row = costs + row * pitch, *down_row = down + row * pitch;
        vec_u8_t least = vec_splat_u8(255);
        path_advance(&path, line, column_jump(strip, first_column, row + 1));
        for (ptrdiff_t d = 0; d < end; d += VEC_BYTES) {
            const vec_u8_t message = path_message(&path, line + d, UPWARDS);
            path_extend(&path, line + d, message, vec_load_u8(cost_row + d));
            const vec_u8_t sum = vec_adds_u8(message, vec_load_u8(down_row + d));
            vec_store_u8(sums + d, sum);
            least = vec_min_u8(least, sum);
        }
        if (strip->first_row + row < strip->end_kept)
            write_winners(strip->winners, first_column, strip->first_row + row,
                          &(choice_t){sums, cost_row, least, disparities});
    }
}

const smrf_sgm_kernels_t SMRF_TIER(smrf_sgm_kernels) = {VEC_BYTES, scratch_bytes, sum_along_rows,
                                                        sum_along_columns};
