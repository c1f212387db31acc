#include "tests/unit/core/depth/match/sgm_oracle.h"

#include "core/base/numbers.h"
#include "core/depth/match/penalties.h"

#include <math.h>
#include <stdlib.h>

static int pixel(const smrf_map_u8_t *grey, int x, int y)
{
    return SMRF_ROW(*grey, smrf_clamp(y, 0, grey->height - 1))[smrf_clamp(x, 0, grey->width - 1)];
}

static int sobel(const smrf_map_u8_t *grey, int x, int y)
{
    int rising = 0, falling = 0;
    for (int dy = -1; dy <= 1; dy++) {
        const int step = (pixel(grey, x + 1, y + dy) - pixel(grey, x - 1, y + dy)) * (dy ? 1 : 2);
        *(step > 0 ? &rising : &falling) += abs(step);
    }
    return smrf_clamp(smrf_min(rising, 255) - smrf_min(falling, 255), -11, 11);
}

static int hamming(const smrf_map_u8_t *grey, int x, int y, int d)
{
    static const int offsets[2][4][2] = {{{2, 0}, {0, 2}, {1, 1}, {-1, 1}},
                                         {{2, 0}, {0, 3}, {1, 3}, {-1, 3}}};
    int distance = 0;
    for (int i = 0; i < 8; i++) {
        const int sign = i < 4 ? 1 : -1;
        const int dx = sign * offsets[y % 2][i % 4][0], dy = sign * offsets[y % 2][i % 4][1];
        distance += (pixel(&grey[0], x + dx, y + dy) < pixel(&grey[0], x, y)) !=
                    (pixel(&grey[1], x - d + dx, y + dy) < pixel(&grey[1], x - d, y));
    }
    return distance;
}

static smrf_disparities_t searched_at(const smrf_sgm_input_t *input, int x, int y)
{
    return smrf_tile_disparities(input, x - x % SMRF_TILE_CELLS, y - y % SMRF_TILE_CELLS);
}

static bool has(smrf_disparities_t searched, int d)
{
    return d >= searched.first && d < searched.end;
}

static void cell_costs(int *costs, const smrf_sgm_input_t *input, int cell_x, int cell_y)
{
    const smrf_disparities_t searched = searched_at(input, cell_x, cell_y);
    int most = 0;
    for (int index = searched.first; index < searched.end; index++) {
        const int d = index - input->shift, right_x = 2 * cell_x - d;
        int sum = 1;
        for (int i = 0; i < 4; i++) {
            const int x = 2 * cell_x + i % 2, y = 2 * cell_y + i / 2;
            sum += abs(sobel(&input->grey[0], x, y) - sobel(&input->grey[1], x - d, y)) +
                   4 * hamming(input->grey, x, y, d);
        }
        costs[index] = right_x >= 0 && right_x <= 2 * (input->guide->width - 1) ? sum / 2 : -1;
        most = smrf_max(most, costs[index]);
    }
    for (int index = searched.first; index < searched.end; index++)
        costs[index] = costs[index] < 0 ? smrf_min(most, UNSEEN_COST) : costs[index];
}

typedef struct {
    int dx, dy, rise, fall, jump, jump_at_edge;
} direction_t;

static int jump_into(const smrf_sgm_input_t *input, int x, int y, direction_t way)
{
    int edge = 0;
    for (int c = 0; c < input->guide_channels; c++)
        edge +=
            abs(pixel(&input->guide[c], x, y) - pixel(&input->guide[c], x - way.dx, y - way.dy));
    return smrf_max(way.jump - edge, way.jump_at_edge);
}

/* The messages L - C of every path that runs one way. */
static int *messages(smrf_arena_t *arena, const smrf_sgm_input_t *input, const int *costs,
                     direction_t way)
{
    const int width = input->guide->width, height = input->guide->height;
    const int count = input->disparities;
    int *all = SMRF_ZERO(arena, int, (size_t)width *height *count);
    int *path = SMRF_NEW(arena, int, count);
    for (int i = 0; i < width * height; i++) {
        const int cell = way.dx + way.dy > 0 ? i : width * height - 1 - i;
        const int x = cell % width, y = cell / width, from_x = x - way.dx, from_y = y - way.dy;
        if (from_x < 0 || from_x >= width || from_y < 0 || from_y >= height)
            continue;
        const smrf_disparities_t from = searched_at(input, from_x, from_y),
                                 to = searched_at(input, x, y);
        int floor = 255;
        for (int d = 0, at = (from_y * width + from_x) * count; d < count; d++, at++) {
            path[d] = has(from, d) && has(to, d) ? smrf_min(costs[at] + all[at], 255) : 255;
            floor = smrf_min(floor, path[d]);
        }
        for (int d = 0; d < count; d++) {
            int best = smrf_min(path[d], floor + jump_into(input, x, y, way));
            best = d > 0 ? smrf_min(best, path[d - 1] + way.rise) : best;
            best = d + 1 < count ? smrf_min(best, path[d + 1] + way.fall) : best;
            const int leap_from = d - 2 * way.dy;
            if (way.dy && leap_from >= 0 && leap_from < count)
                best = smrf_min(best, path[leap_from] + LEAP_NEARER_BELOW);
            all[cell * count + d] = best - floor;
        }
    }
    return all;
}

static void choose(smrf_winners_t *winners, int x, int y, const int *sums, const int *costs,
                   smrf_disparities_t searched)
{
    const int count = searched.end - searched.first;
    sums += searched.first;
    costs += searched.first;
    int winner = 0, second = 255, offset = 0;
    for (int d = 0; d < count; d++)
        winner = sums[d] < sums[winner] ? d : winner;
    for (int d = 0; d < count; d++)
        second = abs(d - winner) > 1 ? smrf_min(second, sums[d]) : second;
    if (winner > 0 && winner < count - 1) {
        const int lower = sums[winner - 1], higher = sums[winner + 1];
        const int slope = smrf_max(lower, higher) - sums[winner] - STEPS_BESIDE_WINNER;
        offset =
            (int)floor(8.0 * (lower - higher) / fmax(fmax(slope, abs(lower - higher)), 1) + 0.5);
    }
    SMRF_ROW(winners->disparity_q4, y)
    [x] = (uint16_t)smrf_max(16 * (searched.first + winner) + offset, 1);
    SMRF_ROW(winners->cost, y)[x] = (uint8_t)costs[winner];
    SMRF_ROW(winners->margin, y)[x] = (uint8_t)(second - sums[winner]);
}

smrf_winners_t sgm_oracle(smrf_arena_t *arena, const smrf_sgm_input_t *input)
{
    const int width = input->guide->width, height = input->guide->height;
    const ptrdiff_t count = input->disparities, size = count * width * height;
    int *costs = SMRF_ZERO(arena, int, size), *sums = SMRF_NEW(arena, int, size);
    for (int cell = 0; cell < width * height; cell++)
        cell_costs(costs + cell * count, input, cell % width, cell / width);

    direction_t way = {1, 0, ROW_STEP, ROW_STEP, ROW_JUMP, ROW_JUMP_AT_EDGE};
    const int *forth = messages(arena, input, costs, way);
    way.dx = -1;
    const int *back = messages(arena, input, costs, way);
    for (ptrdiff_t i = 0; i < size; i++)
        costs[i] += ((forth[i] + back[i] + 1) / 2 + 1) / 2;

    way =
        (direction_t){0, 1, STEP_NEARER_BELOW, STEP_NEARER_ABOVE, COLUMN_JUMP, COLUMN_JUMP_AT_EDGE};
    const int *down = messages(arena, input, costs, way);
    way = (direction_t){0, -1, way.fall, way.rise, way.jump, way.jump_at_edge};
    const int *up = messages(arena, input, costs, way);
    for (ptrdiff_t i = 0; i < size; i++)
        sums[i] = smrf_min(costs[i] + down[i] + up[i], 255);

    smrf_winners_t winners = {smrf_arena_map_u16(arena, width, height),
                              smrf_arena_map_u8(arena, width, height),
                              smrf_arena_map_u8(arena, width, height)};
    for (int cell = 0; cell < width * height; cell++)
        choose(&winners, cell % width, cell / width, sums + cell * count, costs + cell * count,
               searched_at(input, cell % width, cell / width));
    return winners;
}
