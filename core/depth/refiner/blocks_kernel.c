/* A surface net's input. A block has three sources of disparity: the mode of its matches; the mode
 * of a prior, which is the segments' planes at first and later the last choice; and the farthest
 * surface in view, which a blank background often is. The lanes of a vector are blocks. */
#include "core/depth/refiner/blocks_kernel.h"

#include "core/depth/refiner/features_vec.h"

enum {
    CELLS = SMRF_BLOCK * SMRF_BLOCK,
    MODE_Q4 = 44,      /* disparities this close are one surface, even on a road */
    OWN_CHANNELS = 26, /* those that summarise writes */
};

/* A vector for each cell of a block. */
typedef struct {
    vec_u16_t of[CELLS];
} cells_t;

typedef struct {
    const smrf_refiner_t *refiner;
    int x, row;
    uint8_t *next; /* channel */
    ptrdiff_t pitch;
} blocks_t;

VEC_INLINE void emit(blocks_t *blocks, vec_i16_t value)
{
    vec_narrow_u8(blocks->next, vec_min_i16(value, vec_splat_i16(SMRF_NN_TOP)));
    blocks->next += blocks->pitch;
}

/* The even or the odd lanes of a and then of b. */
VEC_INLINE vec_u16_t alternate_lanes(vec_u16_t a, vec_u16_t b, int odd)
{
    const int up = odd ? 0 : 16;
    return (vec_u16_t)vec_pack_i16((vec_i32_t)((vec_u32_t)a << up) >> 16,
                                   (vec_i32_t)((vec_u32_t)b << up) >> 16);
}

_Static_assert(SMRF_BLOCK == 4, "a row of cells is dealt to its blocks in two halvings");

VEC_INLINE ptrdiff_t row_of_blocks(const blocks_t *blocks, int j)
{
    return smrf_cell_row(blocks->refiner, SMRF_BLOCK * blocks->row + j) +
           (ptrdiff_t)SMRF_BLOCK * blocks->x;
}

static void gather_u16(cells_t *cells, const blocks_t *blocks, const uint16_t *map)
{
    for (int j = 0; j < SMRF_BLOCK; j++) {
        vec_u16_t row[SMRF_BLOCK];
        for (ptrdiff_t i = 0; i < SMRF_BLOCK; i++)
            row[i] = vec_load_u16(map + row_of_blocks(blocks, j) + i * VEC_16S);
        for (int i = 0; i < SMRF_BLOCK; i++)
            cells->of[SMRF_BLOCK * j + i] =
                alternate_lanes(alternate_lanes(row[0], row[1], i % 2),
                                alternate_lanes(row[2], row[3], i % 2), i / 2);
    }
}

static void gather_u8(cells_t *cells, const blocks_t *blocks, const uint8_t *map)
{
    for (int j = 0; j < SMRF_BLOCK; j++) {
        const uint8_t *row = map + row_of_blocks(blocks, j);
        for (int odd = 0; odd < 2; odd++) {
            const vec_u16_t pairs = alternate_lanes((vec_u16_t)vec_load_u8(row),
                                                    (vec_u16_t)vec_load_u8(row + VEC_BYTES), odd);
            cells->of[SMRF_BLOCK * j + 2 * odd] = pairs & 255;
            cells->of[SMRF_BLOCK * j + 2 * odd + 1] = pairs >> 8;
        }
    }
}

VEC_INLINE vec_u16_t sum_of(const cells_t *cells)
{
    vec_u16_t sum = {0};
    for (int i = 0; i < CELLS; i++)
        sum += cells->of[i];
    return sum;
}

static vec_i16_t mean_of(const blocks_t *blocks, const uint8_t *map)
{
    cells_t cells;
    gather_u8(&cells, blocks, map);
    return (vec_i16_t)(sum_of(&cells) / CELLS);
}

/* The mean of the cells around the value with the most weight near it. Emits that weight, their
 * number, their spread, and how far the nearest and the farthest cell are. */
static vec_u16_t emit_mode(blocks_t *blocks, const cells_t *values, const cells_t *weights)
{
    vec_u16_t mode = {0}, least = values->of[0], most = least;
    vec_i16_t top = vec_splat_i16(-1), count = {0}, moment = {0}, spread = {0};
    for (int i = 0; i < CELLS; i++) {
        vec_i16_t votes = {0};
        for (int j = 0; j < CELLS; j++)
            votes += ((vec_i16_t)weights->of[j] + 1) &
                     (distance_u16(values->of[i], values->of[j]) <= (uint16_t)MODE_Q4);
        mode = vec_select_u16(votes > top, values->of[i], mode);
        top = vec_max_i16(top, votes);
        least = min_u16(least, values->of[i]);
        most = max_u16(most, values->of[i]);
    }
    for (int i = 0; i < CELLS; i++) {
        const vec_i16_t near = distance_u16(values->of[i], mode) <= (uint16_t)MODE_Q4;
        count -= near;
        moment += (vec_i16_t)(values->of[i] - mode) & near;
    }
    for (int lane = 0; lane < VEC_16S; lane++)
        mode[lane] += (uint16_t)((int)((float)moment[lane] / (float)count[lane] + 64.5f) - 64);
    for (int i = 0; i < CELLS; i++)
        spread += (vec_i16_t)capped(distance_u16(values->of[i], mode), MODE_Q4);
    emit(blocks, top >> 1);
    emit(blocks, count * 7);
    emit(blocks, spread >> 2);
    emit(blocks, 2 * compressed(vec_subs_u16(most, mode)));
    emit(blocks, 2 * compressed(vec_subs_u16(mode, least)));
    return mode;
}

/* The mean steps in lightness along rows and along columns, and the largest of each. */
static void emit_edges(blocks_t *blocks, const cells_t *lightness)
{
    for (int step = 1; step <= SMRF_BLOCK; step += SMRF_BLOCK - 1) {
        vec_u16_t sum = {0}, most = {0};
        for (int i = 0; i + step < CELLS; i++)
            if (step > 1 || (i + 1) % SMRF_BLOCK) {
                const vec_u16_t rise = distance_u16(lightness->of[i], lightness->of[i + step]);
                sum += rise;
                most = max_u16(most, rise);
            }
        emit(blocks, 2 * compressed(sum));
        emit(blocks, 2 * compressed(most << 3));
    }
}

static void summarise_sources(blocks_t *blocks)
{
    const smrf_refiner_t *refiner = blocks->refiner;
    const smrf_candidate_t *match = &refiner->candidates[SMRF_FROM_MATCH];
    const smrf_candidate_t *prior =
        &refiner->candidates[refiner->large ? SMRF_FROM_CURRENT : SMRF_FROM_SEGMENT];
    const smrf_candidate_t *sources[] = {match, prior};
    const ptrdiff_t at = blocks->row * refiner->stride + blocks->x;
    vec_u16_t modes[SMRF_SURFACE_SOURCES];
    modes[2] = vec_splat_u16((uint16_t)refiner->farthest_q4);
    for (int k = 0; k < SMRF_COUNT(sources); k++) {
        cells_t values, weights;
        gather_u16(&values, blocks, sources[k]->disparity_q4);
        gather_u8(&weights, blocks, sources[k]->support);
        modes[k] = emit_mode(blocks, &values, &weights);
        emit(blocks, mean_of(blocks, sources[k]->cost));
    }
    for (int k = 0; k < SMRF_SURFACE_SOURCES; k++)
        vec_store_u16(refiner->sources_q4[k] + at, modes[k]);
    emit(blocks, difference(modes[0], modes[1]));
    emit(blocks, difference(((vec_u16_t)vec_ramp_i16() + (uint16_t)blocks->x) << 5, modes[1] >> 2));
    emit(blocks, difference(modes[1], modes[2]));
    emit(blocks, 2 * compressed(modes[1]));
    emit(blocks, mean_of(blocks, refiner->right) - (int16_t)(SMRF_NN_LOGIT_ZERO - SMRF_NN_ZERO));
}

static void summarise(const smrf_block_features_t *features, int row)
{
    const smrf_refiner_t *refiner = features->refiner;
    const ptrdiff_t at = row * refiner->stride;
    uint8_t *channels = features->channels + row * features->pitch * SMRF_SURFACE_FEATURES;
    for (int x = 0; x < refiner->columns; x += VEC_16S) {
        blocks_t blocks = {refiner, x, row, channels + x, features->pitch};
        summarise_sources(&blocks);
        for (int c = 0; c < 3; c++) {
            cells_t cells;
            gather_u8(&cells, &blocks, refiner->luv[c]);
            const vec_u16_t sum = sum_of(&cells);
            vec_store_u16(features->colour[c] + at + x, sum);
            emit(&blocks, c ? (vec_i16_t)(sum >> 4) - (128 - SMRF_NN_ZERO) : (vec_i16_t)(sum >> 5));
            if (c == 0)
                emit_edges(&blocks, &cells);
        }
        emit(&blocks, 2 * compressed((vec_u16_t)mean_of(&blocks, refiner->texture) << 3));
        emit(&blocks, vec_splat_i16((int16_t)(SMRF_NN_TOP * row / refiner->rows)));
    }
    for (int k = 0; k < SMRF_SURFACE_SOURCES; k++)
        smrf_fill_margins_u16(refiner->sources_q4[k] + at, refiner->columns);
    for (int c = 0; c < 3; c++)
        smrf_fill_margins_u16(features->colour[c] + at, refiner->columns);
}

VEC_INLINE vec_u16_t block_at(const blocks_t *blocks, const uint16_t *map, int dx, int dy)
{
    const int row = smrf_clamp(blocks->row + dy, 0, blocks->refiner->rows - 1);
    return vec_load_u16(map + row * blocks->refiner->stride + blocks->x + dx);
}

VEC_INLINE void emit_step(blocks_t *blocks, const uint16_t *map, int dx, int dy)
{
    emit(blocks, difference(block_at(blocks, map, dx, dy), block_at(blocks, map, 0, 0)));
}

/* How far a block is from the line through the two beside it. */
VEC_INLINE void emit_bend(blocks_t *blocks, const uint16_t *map, int dx, int dy)
{
    const vec_u16_t mean =
        (block_at(blocks, map, dx, dy) >> 1) + (block_at(blocks, map, -dx, -dy) >> 1);
    emit(blocks, 2 * compressed(distance_u16(mean, block_at(blocks, map, 0, 0))));
}

static void compare(const smrf_block_features_t *features, int row)
{
    const smrf_refiner_t *refiner = features->refiner;
    const uint16_t *match_q4 = refiner->sources_q4[0], *prior_q4 = refiner->sources_q4[1];
    uint8_t *channels = features->channels + row * features->pitch * SMRF_SURFACE_FEATURES;
    for (int x = 0; x < refiner->columns; x += VEC_16S) {
        blocks_t blocks = {refiner, x, row, channels + OWN_CHANNELS * features->pitch + x,
                           features->pitch};
        for (int dx = 0; dx < 2; dx++) {
            const int dy = 1 - dx;
            emit_step(&blocks, match_q4, dx, dy);
            emit_bend(&blocks, match_q4, dx, dy);
            emit_step(&blocks, prior_q4, dx, dy);
            emit_bend(&blocks, prior_q4, dx, dy);
            for (int way = -1; way <= 1; way += 2) {
                emit_step(&blocks, prior_q4, 3 * way * dx, 3 * way * dy);
                emit_step(&blocks, prior_q4, SMRF_MARGIN * way * dx, SMRF_MARGIN * way * dy);
            }
            emit_step(&blocks, features->colour[0], dx, dy);
            vec_u16_t hue = {0};
            for (int c = 1; c < 3; c++)
                hue += distance_u16(block_at(&blocks, features->colour[c], dx, dy),
                                    block_at(&blocks, features->colour[c], 0, 0));
            emit(&blocks, 2 * compressed(hue));
        }
        emit(&blocks, difference(block_at(&blocks, match_q4, 0, 0),
                                 vec_splat_u16((uint16_t)refiner->farthest_q4)));
        emit(&blocks, vec_splat_i16(refiner->horizon));
    }
    for (int x = 0; x < refiner->columns; x += VEC_BYTES)
        store_features(features->input, x, row, channels + x, features->pitch,
                       SMRF_SURFACE_FEATURES);
}

const smrf_block_kernels_t SMRF_TIER(smrf_block_kernels) = {summarise, compare};
