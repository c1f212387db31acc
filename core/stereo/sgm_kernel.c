/* The two passes of the matcher that sgm.c describes. */
#include "core/stereo/sgm_kernel.h"

#include "core/frame.h"
#include "core/stereo/cost.h"
#include "core/stereo/path.h"

#define UNSEEN_COST 40 /* of a match that would fall outside the right image */

#define ROW_STEP 16
#define ROW_JUMP 100
#define ROW_JUMP_AT_EDGE 50
#define ROW_EDGE_SLOPE 1

/* Floors and roads come nearer going down the image, and little does the opposite. */
#define STEP_NEARER_BELOW 8
#define STEP_NEARER_ABOVE 16
#define COLUMN_JUMP 140
#define COLUMN_JUMP_AT_EDGE 70
#define COLUMN_EDGE_SLOPE 1
#define X_HSM 1
#define X_VSM 1
#define X_MIX 0

/* A thread's memory while it sums a band along its rows. */
typedef struct {
    uint8_t *padded, *descriptors[2];
    uint8_t *jumps;   /* a vector a column: P2 between it and the one to its left */
    uint8_t *lines;   /* three for raw costs, and one for the path that is not stored */
    uint8_t *forward; /* a line a column */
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
    parts->lines = take(scratch, &used, 4 * strip->pitch);
    parts->forward = take(scratch, &used, strip->columns * strip->pitch);
    return used;
}

static size_t scratch_bytes(const smrf_strip_t *strip)
{
    row_scratch_t parts;
    const size_t along_rows = lay_out_rows(&parts, NULL, strip);
    const size_t along_columns =
        (size_t)strip->pitch * (size_t)(2 * smrf_round_up(strip->rows, VEC_BYTES) + 3);
    return along_rows > along_columns ? along_rows : along_columns;
}

static void find_row_jumps(uint8_t *jumps, const smrf_sgm_input_t *input, int first_row)
{
    for (int lane = 0; lane < VEC_BYTES; lane += VEC_TURNED_ROWS)
        for (int x = 0; x < input->guide->width; x += VEC_BYTES) {
            uint8_t rows[VEC_TURNED_ROWS][VEC_BYTES];
            for (int i = 0; i < VEC_TURNED_ROWS; i++) {
                const int y = smrf_min(first_row + lane + i, input->guide->height - 1);
                vec_store_u8(rows[i],
                             path_jump(input, x, y, 1, ROW_JUMP, ROW_JUMP_AT_EDGE, ROW_EDGE_SLOPE));
            }
            vec_transpose_u8(jumps + (ptrdiff_t)x * VEC_BYTES + lane, VEC_BYTES,
                             (const uint8_t *)rows, VEC_BYTES);
        }
}

static void cost_line(uint8_t *restrict line, const row_scratch_t *parts, int x, int disparities)
{
    const uint8_t *left = parts->descriptors[0] + (ptrdiff_t)x * 2 * COLUMN_BYTES;
    const uint8_t *right = parts->descriptors[1] + (ptrdiff_t)x * 2 * COLUMN_BYTES;
    const ptrdiff_t seen = smrf_min(disparities, 2 * x + 1);
    for (ptrdiff_t d = 0; d < seen; d++)
        vec_store_u8(line + d * VEC_BYTES, cell_cost(left, right - d * COLUMN_BYTES));
    if (seen < disparities)
        memset(line + seen * VEC_BYTES, UNSEEN_COST, (size_t)(disparities - seen) * VEC_BYTES);
}

/* Weights 1, 2, 1. */
VEC_INLINE vec_u8_t blur(const uint8_t *before, const uint8_t *here, const uint8_t *after)
{
    return vec_avg_u8(vec_avg_u8(vec_load_u8(before), vec_load_u8(after)), vec_load_u8(here));
}

/* Leaves the costs in band, and the path from the left in parts->forward. */
static void sweep_right(uint8_t *band, const row_scratch_t *parts, const smrf_strip_t *strip)
{
    const int width = strip->input->guide->width, disparities = strip->input->disparities;
    const ptrdiff_t pitch = strip->pitch, end = (ptrdiff_t)disparities * VEC_BYTES;
    uint8_t *before = parts->lines + 3 * pitch;
    path_t path = path_open(before, disparities, ROW_STEP, ROW_STEP);
    cost_line(parts->lines, parts, 0, disparities);
    for (int x = 0; x < width; x++) {
        const int next = smrf_min(x + 1, width - 1);
        if (next > x)
            cost_line(parts->lines + next % 3 * pitch, parts, next, disparities);
        const uint8_t *raw[3] = {parts->lines + smrf_max(x - X_HSM, 0) % 3 * pitch,
                                 parts->lines + x % 3 * pitch,
                                 parts->lines + (X_HSM ? next : x) % 3 * pitch};
        uint8_t *costs = band + x * pitch, *after = parts->forward + x * pitch;
        path_advance(&path, before, vec_load_u8(parts->jumps + (ptrdiff_t)x * VEC_BYTES));
        for (ptrdiff_t d = 0; d < end; d += VEC_BYTES) {
            const vec_u8_t cost = blur(raw[0] + d, raw[1] + d, raw[2] + d);
            vec_store_u8(costs + d, cost);
            path_extend(&path, after + d, path_message(&path, before + d), cost);
        }
        line_close(after, disparities);
        before = after;
    }
}

/* Replaces the costs in band by the scaled sum of both paths. */
static void sweep_left(uint8_t *band, const row_scratch_t *parts, const smrf_strip_t *strip)
{
    const int disparities = strip->input->disparities;
    const ptrdiff_t pitch = strip->pitch, end = (ptrdiff_t)disparities * VEC_BYTES;
    uint8_t *line = parts->lines;
    path_t path = path_open(line, disparities, ROW_STEP, ROW_STEP);
    const int mix = X_MIX;
    for (ptrdiff_t x = strip->input->guide->width - 1; x >= 0; x--) {
        uint8_t *costs = band + x * pitch;
        const uint8_t *forward = parts->forward + x * pitch;
        path_advance(&path, line, vec_load_u8(parts->jumps + (x + 1) * VEC_BYTES));
        for (ptrdiff_t d = 0; d < end; d += VEC_BYTES) {
            const vec_u8_t cost = vec_load_u8(costs + d);
            const vec_u8_t back = path_extend(&path, line + d, path_message(&path, line + d), cost);
            vec_u8_t sum = vec_avg_u8(back, vec_load_u8(forward + d));
            if (mix & 1)
                sum = vec_avg_u8(sum, cost);
            if (!(mix & 2))
                sum = vec_avg_u8(sum, (vec_u8_t){0});
            vec_store_u8(costs + d, sum);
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

/* Transposes one band's share of the columns from first_column on, so that a lane is a column. */
static void turn_band(uint8_t *rows, const smrf_strip_t *strip, int band, int first_column)
{
    const ptrdiff_t pitch = strip->pitch, end = (ptrdiff_t)strip->input->disparities * VEC_BYTES;
    const uint8_t *columns = strip->volume + (band * strip->columns + first_column) * pitch;
    for (ptrdiff_t d = 0; d < end; d += VEC_BYTES)
        for (int lane = 0; lane < VEC_BYTES; lane += VEC_TURNED_ROWS)
            vec_transpose_u8(rows + d + lane, pitch, columns + lane * pitch + d, pitch);
}

/* P2 between the strip's row and the one above. */
VEC_INLINE vec_u8_t column_jump(const smrf_strip_t *strip, int first_column, int row)
{
    const smrf_map_u8_t *guide = strip->input->guide;
    const int y = smrf_clamp(strip->first_row + row, 1, guide->height - 1);
    return path_jump(strip->input, first_column, y, guide->stride, COLUMN_JUMP, COLUMN_JUMP_AT_EDGE,
                     COLUMN_EDGE_SLOPE);
}

/* The lowest disparity at which sums is least. */
static void find_winners(uint16_t winner[VEC_BYTES], const uint8_t *sums, vec_u8_t least,
                         int disparities)
{
    vec_u8_t low = {0}, high = {0};
    vec_i8_t missing = ~(vec_i8_t){0};
    for (int first = 0; first < disparities; first += 255) {
        low = vec_select_u8(missing, (vec_u8_t){0}, low);
        high -= (vec_u8_t)missing;
        for (ptrdiff_t d = first; d < smrf_min(first + 255, disparities); d++) {
            missing &= vec_load_u8(sums + d * VEC_BYTES) != least;
            low -= (vec_u8_t)missing;
        }
    }
    for (int lane = 0; lane < VEC_BYTES; lane++)
        winner[lane] = (uint16_t)(255 * (high[lane] - 1) + low[lane]);
}

/* Writes one row's winners. sums has a line of 255 on either side, and is spoilt. */
static void write_winners(const smrf_strip_t *strip, int x, int y, uint8_t *sums, vec_u8_t least)
{
    const int disparities = strip->input->disparities;
    uint16_t winner[VEC_BYTES];
    uint8_t lower[VEC_BYTES], higher[VEC_BYTES], cost[VEC_BYTES];
    find_winners(winner, sums, least, disparities);
    for (int lane = 0; lane < VEC_BYTES; lane++) {
        uint8_t *at = sums + (ptrdiff_t)winner[lane] * VEC_BYTES + lane;
        lower[lane] = at[-VEC_BYTES];
        higher[lane] = at[VEC_BYTES];
        at[-VEC_BYTES] = at[0] = at[VEC_BYTES] = 255;
    }

    /* The tip of a V through the winner and its neighbours. */
    vec_store_u8(cost, least);
    uint16_t *restrict disparity_q4 = SMRF_ROW(strip->winners->disparity_q4, y) + x;
    for (int lane = 0; lane < VEC_BYTES; lane++) {
        const int inside = (winner[lane] > 0) & (winner[lane] < disparities - 1);
        const int slope = smrf_max(smrf_max(lower[lane], higher[lane]) - cost[lane], 1);
        const float offset = (float)(inside * (lower[lane] - higher[lane]) * 8) / (float)slope;
        disparity_q4[lane] =
            (uint16_t)smrf_max(winner[lane] * SMRF_Q4 + (int)(offset + 8.5f) - 8, 1);
    }

    vec_u8_t second = vec_splat_u8(255);
    for (ptrdiff_t d = 0; d < disparities; d++)
        second = vec_min_u8(second, vec_load_u8(sums + d * VEC_BYTES));
    vec_store_u8(SMRF_ROW(strip->winners->cost, y) + x, least);
    vec_store_u8(SMRF_ROW(strip->winners->margin, y) + x, second - least);
}

/* Leaves the costs in `costs`, and the path from above in `down`; both have a line a row. The
 * turned sums are written one line ahead of the costs that replace them. */
static void sweep_down(uint8_t *costs, uint8_t *down, uint8_t *line, const smrf_strip_t *strip,
                       int first_column)
{
    const int disparities = strip->input->disparities;
    const ptrdiff_t pitch = strip->pitch, end = (ptrdiff_t)disparities * VEC_BYTES;
    path_t path = path_open(line, disparities, STEP_NEARER_BELOW, STEP_NEARER_ABOVE);
    const uint8_t *before = line;
    turn_band(costs + pitch, strip, 0, first_column);
    const int vsm = X_VSM;
    for (int row = 0; row < strip->rows; row++) {
        uint8_t *cost_row = costs + row * pitch, *after = down + row * pitch;
        const uint8_t *here = cost_row + pitch;
        const uint8_t *above = row > 0 && vsm ? cost_row : here;
        const uint8_t *below = row + 1 < strip->rows && vsm ? here + pitch : here;
        if (row + 1 < strip->rows && (row + 1) % VEC_BYTES == 0)
            turn_band(cost_row + 2 * pitch, strip, (row + 1) / VEC_BYTES, first_column);
        path_advance(&path, before, column_jump(strip, first_column, row));
        for (ptrdiff_t d = 0; d < end; d += VEC_BYTES) {
            const vec_u8_t cost = blur(above + d, here + d, below + d);
            vec_store_u8(cost_row + d, cost);
            path_extend(&path, after + d, path_message(&path, before + d), cost);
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
    uint8_t *down = costs + (smrf_round_up(strip->rows, VEC_BYTES) + 1) * pitch;
    sweep_down(costs, down, line, strip, first_column);

    path_t path = path_open(line, disparities, STEP_NEARER_ABOVE, STEP_NEARER_BELOW);
    memset(sums - VEC_BYTES, 255, VEC_BYTES);
    line_close(sums, disparities);
    for (int row = strip->rows - 1; strip->first_row + row >= strip->first_kept; row--) {
        const uint8_t *cost_row = costs + row * pitch, *down_row = down + row * pitch;
        vec_u8_t least = vec_splat_u8(255);
        path_advance(&path, line, column_jump(strip, first_column, row + 1));
        for (ptrdiff_t d = 0; d < end; d += VEC_BYTES) {
            const vec_u8_t message = path_message(&path, line + d);
            path_extend(&path, line + d, message, vec_load_u8(cost_row + d));
            const vec_u8_t sum = vec_adds_u8(message, vec_load_u8(down_row + d));
            vec_store_u8(sums + d, sum);
            least = vec_min_u8(least, sum);
        }
        if (strip->first_row + row < strip->end_kept)
            write_winners(strip, first_column, strip->first_row + row, sums, least);
    }
}

const smrf_sgm_kernels_t SMRF_TIER(smrf_sgm_kernels) = {VEC_BYTES, scratch_bytes, sum_along_rows,
                                                        sum_along_columns};
