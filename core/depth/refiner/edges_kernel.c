/* The edge net's input. An edge has a near side and a far side, and each channel says which of them
 * something favours: the 5x5 cells around by their disparity, and the 4x4 pixels around by their
 * colour and by how well they match the right image at either disparity. */
#include "core/depth/refiner/edges.h"

#include "core/depth/refiner/features_vec.h"

#include <stdlib.h>

enum {
    EDGE_Q4 = 40, /* the least step between neighbours that is an edge */
    REACH = 2,
    SIDE = 2 * REACH + 1,
    CELLS = SIDE * SIDE,
    PADDED_CELLS = 32,
    PATCH = 4,
    PIXELS = PATCH * PATCH,
};

/* How much each cell's colour counts for its side. The edge's own cell is likely to be mixed. */
static const int16_t closeness[PADDED_CELLS] = {1, 2, 3, 2, 1, 2, 4, 5, 4, 2, 3, 5, 0,
                                                5, 3, 2, 4, 5, 4, 2, 1, 2, 3, 2, 1};
static const int own_pixels[] = {PATCH + 1, PATCH + 2, 2 * PATCH + 1, 2 * PATCH + 2};

typedef struct {
    uint8_t of[PIXELS];
} patch_t;

/* The cells around, and each side's share of them. */
typedef struct {
    int16_t colour[3][PADDED_CELLS], weights[2][PADDED_CELLS];
} around_t;

VEC_INLINE uint8_t signed_input(int value)
{
    return (uint8_t)smrf_clamp(SMRF_NN_ZERO + value, 0, SMRF_NN_TOP);
}

/* From 0 to 63, where small values count for more. */
VEC_INLINE int stretched(int value)
{
    return smrf_min(value, 8) + smrf_min(value, 24) + (smrf_min(value, 124) >> 2);
}

VEC_INLINE patch_t read_patch(const smrf_map_u8_t *map, int x, int y)
{
    patch_t patch;
    for (ptrdiff_t j = 0; j < PATCH; j++)
        memcpy(patch.of + PATCH * j, SMRF_ROW(*map, y + j) + x, PATCH);
    return patch;
}

VEC_INLINE uint8_t *describe_cells(uint8_t *restrict out, around_t *restrict around,
                                   const smrf_refiner_t *refiner, smrf_edge_cell_t cell, int y)
{
    uint16_t values_q4[PADDED_CELLS] = {0};
    uint8_t odds[PADDED_CELLS] = {0}, colour[3][PADDED_CELLS] = {{0}};
    for (ptrdiff_t j = 0; j < SIDE; j++) { /* each row overwrites the excess of the last */
        const ptrdiff_t at = (y + j - REACH) * refiner->stride + cell.x - REACH;
        memcpy(values_q4 + SIDE * j, refiner->answer_q4.data + at, 16);
        memcpy(odds + SIDE * j, refiner->right + at, 8);
        for (int c = 0; c < 3; c++)
            memcpy(colour[c] + SIDE * j,
                   SMRF_ROW(refiner->levels[1].maps[c], y + j - REACH) + cell.x - REACH, 8);
    }
    const int middle_q4 = (cell.near_q4 + cell.far_q4) / 2;
    for (int i = 0; i < PADDED_CELLS; i++) {
        const int trust = smrf_clamp(odds[i] - SMRF_NN_LOGIT_ZERO + 24, 8, 63);
        const bool near = values_q4[i] > middle_q4;
        out[i] = (uint8_t)(SMRF_NN_ZERO + (near ? trust : -trust));
        around->weights[0][i] = (int16_t)(near ? closeness[i] * trust : 0);
        around->weights[1][i] = (int16_t)(near ? 0 : closeness[i] * trust);
        for (int c = 0; c < 3; c++)
            around->colour[c][i] = colour[c][i];
    }
    return out + CELLS;
}

/* Where each pixel lies on the line between the sides' mean colours, and for the cell's own pixels
 * how unlike the likest cell of each side is. */
VEC_INLINE uint8_t *describe_colours(uint8_t *restrict out, const around_t *around,
                                     const patch_t pixels[3])
{
    float means[2][3], along[PIXELS] = {0}, length = 0;
    for (int side = 0; side < 2; side++) {
        int total = 1;
        for (int i = 0; i < PADDED_CELLS; i++)
            total += around->weights[side][i];
        for (int c = 0; c < 3; c++) {
            int sum = pixels[c].of[own_pixels[0]];
            for (int i = 0; i < PADDED_CELLS; i++)
                sum += around->weights[side][i] * around->colour[c][i];
            means[side][c] = (float)sum / (float)total;
        }
    }
    for (int c = 0; c < 3; c++) {
        const float way = means[0][c] - means[1][c], middle = (means[0][c] + means[1][c]) / 2;
        for (int i = 0; i < PIXELS; i++)
            along[i] += way * ((float)pixels[c].of[i] - middle);
        length += way * way;
    }
    const float gain = SMRF_NN_ZERO / (length + 50); /* a short line says little */
    for (int i = 0; i < PIXELS; i++)
        *out++ = signed_input((int)(gain * along[i]));
    for (int k = 0; k < SMRF_COUNT(own_pixels); k++) {
        int16_t apart[PADDED_CELLS] = {0};
        for (int c = 0; c < 3; c++)
            for (int i = 0; i < PADDED_CELLS; i++)
                apart[i] += (int16_t)abs(around->colour[c][i] - pixels[c].of[own_pixels[k]]);
        for (int side = 0; side < 2; side++) {
            int16_t least = UINT8_MAX;
            for (int i = 0; i < PADDED_CELLS; i++) {
                const int16_t value =
                    (int16_t)(apart[i] | (around->weights[side][i] ? 0 : UINT8_MAX));
                least = (int16_t)(value < least ? value : least);
            }
            *out++ = (uint8_t)(2 * stretched(least));
        }
    }
    *out++ = (uint8_t)(2 * stretched((int)__builtin_sqrtf(length)));
    return out;
}

VEC_INLINE uint8_t *describe_matches(uint8_t *restrict out, const smrf_level_t *level,
                                     smrf_edge_cell_t cell, int x, int y)
{
    const patch_t grey = read_patch(&level->maps[SMRF_MAP_LEFT], x, y);
    const patch_t census = read_patch(&level->maps[SMRF_MAP_LEFT + 1], x, y);
    uint8_t greys[2][PIXELS], bits[2 * PIXELS + VEC_BYTES] = {0};
    for (int side = 0; side < 2; side++) {
        const int halves = smrf_max(2 * x - (((side ? cell.far_q4 : cell.near_q4) + 4) >> 3), 0);
        const smrf_map_u8_t *right =
            &level->maps[halves & 1 ? SMRF_MAP_RIGHT_HALF : SMRF_MAP_RIGHT];
        const patch_t other = read_patch(right, halves >> 1, y);
        const patch_t other_census = read_patch(right + 1, halves >> 1, y);
        for (int i = 0; i < PIXELS; i++) {
            greys[side][i] = (uint8_t)stretched(abs(grey.of[i] - other.of[i]));
            bits[side * PIXELS + i] = census.of[i] ^ other_census.of[i];
        }
    }
    for (int i = 0; i < 2 * PIXELS; i += VEC_BYTES)
        vec_store_u8(bits + i, vec_popcount_u8(vec_load_u8(bits + i)));
    for (int i = 0; i < PIXELS; i++) {
        out[i] = (uint8_t)(SMRF_NN_ZERO + greys[1][i] - greys[0][i]);
        out[PIXELS + i] = (uint8_t)(SMRF_NN_ZERO + 7 * (bits[PIXELS + i] - bits[i]));
    }
    out += (ptrdiff_t)2 * PIXELS;
    for (int k = 0; k < SMRF_COUNT(own_pixels); k++)
        *out++ = (uint8_t)(2 * greys[0][own_pixels[k]]);
    *out++ = 2 * x < cell.near_q4 >> 3 ? SMRF_NN_TOP : 0; /* out of the right image's view */
    return out;
}

/* Cells by the border, and those that touch sky, are left as they are. */
static int find_edges(smrf_edge_cell_t *cells, const smrf_refiner_t *refiner, int y)
{
    const ptrdiff_t row = smrf_cell_row(refiner, y);
    const uint16_t *answer_q4 = refiner->answer_q4.data;
    int count = 0;
    for (int x = REACH; x < refiner->width - REACH; x += VEC_16S) {
        const vec_u16_t own = vec_load_u16(answer_q4 + row + x);
        vec_u16_t near = own, far = own, sky = {0};
        for (int i = 0; i < 9; i++) {
            const ptrdiff_t at = row + (i / 3 - 1) * refiner->stride + x + i % 3 - 1;
            near = max_u16(near, vec_load_u16(answer_q4 + at));
            far = min_u16(far, vec_load_u16(answer_q4 + at));
            sky = max_u16(sky, vec_widen_u8(refiner->sky + at));
        }
        const vec_i16_t edge = (max_u16(near - own, own - far) > (uint16_t)EDGE_Q4) &
                               (sky <= (uint16_t)SMRF_NN_LOGIT_ZERO);
        for (int i = 0, end = smrf_min(VEC_16S, refiner->width - REACH - x); i < end; i++) {
            cells[count] = (smrf_edge_cell_t){(uint16_t)(x + i), near[i], far[i]};
            count -= edge[i];
        }
    }
    return count;
}

static int describe(smrf_edge_cell_t *cells, uint8_t *features, const smrf_refiner_t *refiner,
                    int y)
{
    const int count = y >= REACH && y < refiner->height - REACH ? find_edges(cells, refiner, y) : 0;
    for (int i = 0; i < count; i++) {
        const int left = SMRF_CELL * cells[i].x - 1, top = SMRF_CELL * y - 1;
        around_t around;
        patch_t pixels[3];
        for (int c = 0; c < 3; c++)
            pixels[c] = read_patch(&refiner->levels[0].maps[c], left, top);
        features = describe_cells(features, &around, refiner, cells[i], y);
        features = describe_colours(features, &around, pixels);
        features = describe_matches(features, refiner->levels, cells[i], left, top);
        *features++ = (uint8_t)(2 * stretched((cells[i].near_q4 - cells[i].far_q4) >> 3));
    }
    return count;
}

const smrf_edge_kernels_t SMRF_TIER(smrf_edge_kernels) = {describe};
