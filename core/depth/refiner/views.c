#include "core/depth/refiner/views.h"

#include "core/depth/match/sgm.h"
#include "core/depth/refiner/windows_kernel.h"
#include "core/image/colour.h"

#include <math.h>
#include <string.h>

static bool match(smrf_winners_t *winners, const smrf_frame_t *frame, const smrf_map_u8_t grey[2],
                  int max_disparity)
{
    smrf_context_t *context = frame->context;
    if (smrf_context_failed(context))
        return false;
    const smrf_map_u8_t guide = smrf_halve(&context->scratch, context, &grey[0]);
    const smrf_sgm_input_t input = {.grey = grey,
                                    .guide = &guide,
                                    .guide_channels = 1,
                                    .disparities = smrf_min(max_disparity + 1, grey->width),
                                    .volume_bytes = SMRF_VIEW_VOLUME_BYTES,
                                    .cancel = frame->params->cancel};
    return guide.data && smrf_sgm(winners, context, &input);
}

/* An odd width gains a column, so that the mirror's cells are the image's. */
static smrf_map_u8_t mirror(smrf_arena_t *arena, const smrf_map_u8_t *grey)
{
    const int width = smrf_round_up(grey->width, SMRF_CELL);
    const smrf_map_u8_t mirrored = smrf_arena_map_u8(arena, width, grey->height);
    for (int y = 0; y < grey->height && mirrored.data; y++) {
        const uint8_t *from = SMRF_ROW(*grey, y);
        uint8_t *to = SMRF_ROW(mirrored, y) + width - 1;
        for (int x = 0; x < grey->width; x++)
            to[-x] = from[x];
        to[1 - width] = from[grey->width - 1];
    }
    return mirrored;
}

/* The nearest match that lands on a cell wins. Where none lands the cell is hidden from the right
 * camera, so it takes the farther of the cells at the two ends of the gap. */
static void warp_to_left(uint16_t *left_q4, const uint16_t *right_q4, int width)
{
    memset(left_q4, 0, (size_t)width * sizeof *left_q4);
    for (int x = 0; x < width; x++) {
        const int place = 2 * x - smrf_landing(x, right_q4[x]);
        if (place < width && right_q4[x] > left_q4[place])
            left_q4[place] = right_q4[x];
    }
    for (int first = 0, end = 0; first < width; first = ++end) {
        while (end < width && !left_q4[end])
            end++;
        const int farther = smrf_min(first > 0 ? left_q4[first - 1] : UINT16_MAX,
                                     end < width ? left_q4[end] : UINT16_MAX);
        for (int x = first; x < end; x++)
            left_q4[x] = (uint16_t)(farther < UINT16_MAX ? farther : 1);
    }
}

bool smrf_match_other_views(const smrf_refiner_t *refiner)
{
    const smrf_frame_t *frame = refiner->frame;
    smrf_context_t *context = frame->context;
    const smrf_map_u8_t *small = refiner->levels[1].maps;
    const smrf_map_u8_t halved[2] = {small[SMRF_MAP_LEFT], small[SMRF_MAP_RIGHT]};
    smrf_map_u8_t mirrored[2]; /* in a mirror, the right image is a left one */
    for (int side = 0; side < 2; side++)
        mirrored[side] = mirror(&context->scratch, &frame->grey[!side]);
    smrf_winners_t right, half;
    const int range = refiner->most_q4 / SMRF_Q4, width = refiner->width;
    if (!match(&right, frame, mirrored, range) || !match(&half, frame, halved, range / 2 + 1))
        return false;
    for (int y = 0; y < refiner->height; y++) {
        const ptrdiff_t row = smrf_cell_row(refiner, y);
        const uint16_t *mirrored_q4 = SMRF_ROW(right.disparity_q4, y);
        const uint16_t *half_q4 = SMRF_ROW(half.disparity_q4, y / 2);
        uint16_t *doubled_q4 = refiner->candidates[SMRF_FROM_HALF_SIZE].disparity_q4 + row;
        for (int x = 0; x < width; x++) {
            refiner->right_view_q4[row + x] = mirrored_q4[width - 1 - x];
            doubled_q4[x] = (uint16_t)smrf_min(2 * half_q4[x / 2], refiner->most_q4);
        }
        warp_to_left(refiner->candidates[SMRF_FROM_RIGHT_VIEW].disparity_q4 + row,
                     refiner->right_view_q4 + row, width);
    }
    return true;
}

/* The straight line that gives the right image's matched pixels the mean and spread of the left's.
 */
static void match_exposure(uint8_t levels[256], const smrf_frame_t *frame)
{
    const smrf_map_u16_t matches_q4 = frame->matches.disparity_q4;
    double count = 0, sums[2] = {0}, squares[2] = {0}, spreads[2];
    for (int y = 0; y < matches_q4.height; y += 3)
        for (int x = 0; x < matches_q4.width; x += 3) {
            const int match_q4 = SMRF_ROW(matches_q4, y)[x];
            const int columns[2] = {SMRF_CELL * x, SMRF_CELL * x - (match_q4 + 8) / SMRF_Q4};
            if (!match_q4 || columns[1] < 0)
                continue;
            count++;
            for (int side = 0; side < 2; side++) {
                const int grey = SMRF_ROW(frame->grey[side], SMRF_CELL * y)[columns[side]];
                sums[side] += grey;
                squares[side] += grey * grey;
            }
        }
    count = fmax(count, 1);
    for (int side = 0; side < 2; side++)
        spreads[side] = sqrt((squares[side] - sums[side] * sums[side] / count) / count + 1);
    for (int grey = 0; grey < 256; grey++) {
        const double level = sums[0] / count + (grey - sums[1] / count) * spreads[0] / spreads[1];
        levels[grey] = (uint8_t)smrf_clampf((float)level + 0.5f, 0, 255);
    }
}

typedef struct {
    const smrf_frame_t *frame;
    const smrf_level_t *level;
    uint8_t exposure[256];
} level_job_t;

static void read_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const level_job_t *job = argument;
    const smrf_image_t left = job->frame->left;
    const ptrdiff_t step = left.channels, next = left.channels >= 3;
    for (int y = first; y < end; y++) {
        const uint8_t *pixel = SMRF_ROW(left, y), *right = SMRF_ROW(job->frame->grey[1], y);
        uint8_t *const rows[] = {SMRF_ROW(job->level->maps[0], y), SMRF_ROW(job->level->maps[1], y),
                                 SMRF_ROW(job->level->maps[2], y),
                                 SMRF_ROW(job->level->maps[SMRF_MAP_RIGHT], y)};
        for (int x = 0; x < left.width; x++, pixel += step) {
            for (int c = 0; c < 3; c++)
                rows[c][x] = pixel[c * next];
            rows[3][x] = job->exposure[right[x]];
        }
    }
}

static void interpolate_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const level_job_t *job = argument;
    for (int y = first; y < end; y++)
        smrf_window_kernels(job->frame->context->isa)->interpolate(job->level, y);
}

static void census_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const level_job_t *job = argument;
    for (int y = first; y < end; y++)
        smrf_window_kernels(job->frame->context->isa)->census(job->level, y);
}

bool smrf_make_levels(smrf_level_t levels[SMRF_LEVELS], const smrf_frame_t *frame)
{
    enum {
        ROWS_A_TASK = 32
    };
    smrf_context_t *context = frame->context;
    level_job_t job = {.frame = frame};
    match_exposure(job.exposure, frame);
    for (int k = 0; k < SMRF_LEVELS; k++) {
        const int width = smrf_div_up(frame->width, 1 + k),
                  height = smrf_div_up(frame->height, 1 + k);
        for (int i = 0; i < SMRF_LEVEL_MAPS; i++)
            if (k > 0 && (i <= SMRF_MAP_LEFT || i == SMRF_MAP_RIGHT))
                levels[k].maps[i] = smrf_halve(&context->scratch, context, &levels[0].maps[i]);
            else
                levels[k].maps[i] = i == SMRF_MAP_LEFT
                                        ? frame->grey[0]
                                        : smrf_arena_map_u8(&context->scratch, width, height);
        if (smrf_context_failed(context))
            return false;
        job.level = &levels[k];
        if (k == 0)
            smrf_pool_spans(context->pool, height, ROWS_A_TASK, read_rows, &job);
        smrf_pool_spans(context->pool, height, ROWS_A_TASK, interpolate_rows, &job);
        smrf_pool_spans(context->pool, height, ROWS_A_TASK, census_rows, &job);
    }
    return true;
}
