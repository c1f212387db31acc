/* A pixel is 32 bits: a census of its 5x5 window, and its horizontal Sobel response as a
 * thermometer code. Comparing two cells then takes two population counts, wherever a plane points.
 */
#include "core/depth/match/photo_kernel.h"

#include "core/base/numbers.h"
#include "core/depth/plane/samples_vec.h"

#define COST_CAP 56    /* bits of a cell's 128; unrelated cells differ in about half */
#define HIDDEN_COST 40 /* where the right image does not show the cell */
#define HIDING_Q4 32   /* a surface this much nearer hides it */
#define SOBEL_STEP 6

enum {
    REACH = 2,
    WINDOW = 2 * REACH + 1,
    CHUNK = 256, /* pixels that are described at a time */
};

/* Twice the grey round a chunk of a row of cells. */
typedef int16_t patch_t[SMRF_CELL + 2 * REACH][CHUNK + 2 * REACH];

/* With half set, the pixels lie half way to the next. The image's edge repeats. */
static void read_patch(patch_t patch, const smrf_map_u8_t *grey, int x, int y, int half)
{
    for (int j = 0; j < SMRF_CELL + 2 * REACH; j++) {
        const uint8_t *row = SMRF_ROW(*grey, smrf_clamp(y + j - REACH, 0, grey->height - 1));
        uint8_t line[CHUNK + WINDOW];
        const int first = smrf_max(REACH - x, 0);
        const int end = smrf_min(grey->width + REACH - x, SMRF_COUNT(line));
        memset(line, row[0], (size_t)first);
        memcpy(line + first, row + x - REACH + first, (size_t)(end - first));
        memset(line + end, row[grey->width - 1], sizeof line - (size_t)end);
        for (int i = 0; i < CHUNK + 2 * REACH; i++)
            patch[j][i] = (int16_t)(line[i] + line[i + half]);
    }
}

/* The two halves of the descriptors of a vector of pixels, whose window starts at patch[j][i]. */
VEC_INLINE void describe_pixels(vec_u16_t bits[2], patch_t patch, int i, int j)
{
    const vec_i16_t centre = vec_load_i16(&patch[j + REACH][i + REACH]);
    bits[0] = bits[1] = (vec_u16_t){0};
#pragma GCC unroll 25
    for (int k = 0; k < WINDOW * WINDOW; k++) {
        vec_u16_t *half = &bits[k > WINDOW * WINDOW / 2];
        if (k != WINDOW * WINDOW / 2)
            *half +=
                *half - (vec_u16_t)(vec_load_i16(&patch[j + k / WINDOW][i + k % WINDOW]) < centre);
    }
    vec_i16_t sobel = {0};
    for (int row = 1; row <= 3; row++)
        sobel += (vec_load_i16(&patch[j + row][i + 3]) - vec_load_i16(&patch[j + row][i + 1])) *
                 (int16_t)(row == 2 ? 2 : 1);
    for (int level = 0; level < 8; level++)
        bits[level % 2] +=
            bits[level % 2] - (vec_u16_t)(sobel > (int16_t)((2 * level - 7) * SOBEL_STEP / 2));
}

static void describe_row(uint64_t *out, ptrdiff_t step, const smrf_map_u8_t *grey, int y, int half)
{
    const int columns = smrf_round_up(grey->width, SMRF_CELL);
    for (int x = 0; x < columns; x += CHUNK) {
        patch_t patch;
        read_patch(patch, grey, x, SMRF_CELL * y, half);
        const int count = smrf_min(CHUNK, columns - x);
        for (int i = 0; i < count; i += VEC_16S) {
            vec_u16_t upper[2], lower[2];
            describe_pixels(upper, patch, i, 0);
            describe_pixels(lower, patch, i, 1);
            for (int lane = 0; lane < smrf_min(VEC_16S, count - i); lane++)
                out[(x + i + lane) * step] = upper[0][lane] | (uint64_t)upper[1][lane] << 16 |
                                             (uint64_t)lower[0][lane] << 32 |
                                             (uint64_t)lower[1][lane] << 48;
        }
    }
}

static void describe(smrf_photo_t *photo, const smrf_map_u8_t grey[2], int y)
{
    describe_row(photo->left + y * photo->columns, 1, &grey[0], y, 0);
    for (int half = 0; half < 2; half++)
        describe_row(photo->right + 2 * photo->columns * y + half, 2, &grey[1], y, half);
}

static void costs(smrf_by_particle_t out, const smrf_photo_t *photo, const smrf_particles_t *planes,
                  smrf_cells_t cells)
{
    vec_i32_t sums[SMRF_PARTICLES / VEC_32S] = {0};
    for (int i = 0; i < cells.count; i++) {
        const int x = cells.items[i].x, y = cells.items[i].y;
        const uint16_t *nearest_q4 = SMRF_ROW(photo->nearest_q4, y);
        const int level = (int)smrf_photo_place(x, 0);
        for (int k = 0; k < SMRF_PARTICLES; k += VEC_32S) {
            const vec_f32_t disparity =
                planes_at(planes, k, smrf_cell_centre(x), smrf_cell_centre(y));
            const vec_f32_t inside =
                vec_min_f32(vec_max_f32(disparity, (vec_f32_t){0}), vec_splat_f32(SMRF_MAX_SIDE));
            const vec_i32_t halves = vec_to_i32(2 * inside + 0.5f);
            int32_t places[VEC_32S], found[VEC_32S];
            vec_store_i32(places, vec_max_i32(level - halves, (vec_i32_t){0}));
            for (int lane = 0; lane < VEC_32S; lane++)
                found[lane] = smrf_photo_bits(photo, x, y, places[lane]) |
                              nearest_q4[(places[lane] + 2) >> 2] << 8;
            const vec_i32_t bits = vec_load_i32(found) & 255, seen_q4 = vec_load_i32(found) >> 8;
            const vec_i32_t hidden = seen_q4 - halves * (SMRF_Q4 / 2) > HIDING_Q4;
            const vec_i32_t cap =
                vec_select_i32(hidden, vec_splat_i32(HIDDEN_COST), vec_splat_i32(COST_CAP));
            sums[k / VEC_32S] +=
                vec_select_i32(halves > level, vec_splat_i32(HIDDEN_COST), vec_min_i32(bits, cap));
        }
    }
    for (int k = 0; k < SMRF_PARTICLES; k += VEC_32S)
        vec_store_f32(out + k, vec_to_f32(sums[k / VEC_32S]) * (1.0f / COST_CAP));
}

const smrf_photo_kernels_t SMRF_TIER(smrf_photo_kernels) = {describe, costs};
