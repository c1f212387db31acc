/* The step of a semi-global path, for the matcher's kernels: one path a lane, one disparity a call.
 */
#ifndef SMRF_DEPTH_MATCH_PATH_H
#define SMRF_DEPTH_MATCH_PATH_H

#include "core/base/arena.h"
#include "core/depth/match/penalties.h"
#include "core/depth/match/sgm_kernel.h"
#include "core/simd/vec.h"

typedef struct {
    vec_u8_t lowest, lower, here; /* L(q, d - 2), L(q, d - 1) and L(q, d) */
    vec_u8_t floor;               /* min L(q) */
    vec_u8_t least;               /* min L(p) so far */
    vec_u8_t rise, fall;          /* P1, for a disparity that grows or shrinks from q to p */
    vec_u8_t jump;                /* P2 */
} path_t;

/* A line holds one vector a disparity, and two of 255 after the last. */
VEC_INLINE void line_close(uint8_t *line, int disparities)
{
    memset(line + (ptrdiff_t)disparities * VEC_BYTES, 255, sizeof(vec_u8_t[2]));
}

/* Then come two notes, for a path that is picked up again: the line's least, and P2 onwards. */
VEC_INLINE void line_note(uint8_t *line, int disparities, vec_u8_t least, vec_u8_t jump)
{
    vec_store_u8(line + (ptrdiff_t)(disparities + 2) * VEC_BYTES, least);
    vec_store_u8(line + (ptrdiff_t)(disparities + 3) * VEC_BYTES, jump);
}

VEC_INLINE vec_u8_t line_least(const uint8_t *line, int disparities)
{
    return vec_load_u8(line + (ptrdiff_t)(disparities + 2) * VEC_BYTES);
}

VEC_INLINE vec_u8_t line_jump(const uint8_t *line, int disparities)
{
    return vec_load_u8(line + (ptrdiff_t)(disparities + 3) * VEC_BYTES);
}

/* Starts a path from a line that favours no disparity. */
VEC_INLINE path_t path_open(uint8_t *line, int disparities, int rise, int fall)
{
    memset(line, 0, (size_t)(disparities + SMRF_LINE_EXTRAS) * VEC_BYTES);
    line_close(line, disparities);
    return (path_t){.rise = vec_splat_u8((uint8_t)rise), .fall = vec_splat_u8((uint8_t)fall)};
}

VEC_INLINE bool same_disparities(smrf_disparities_t a, smrf_disparities_t b)
{
    return a.first == b.first && a.end == b.end;
}

/* Carries a path into another tile: out, which may be line, keeps what both have. Returns its
 * least.
 */
static inline vec_u8_t line_carry(uint8_t *out, const uint8_t *line, smrf_disparities_t from,
                                  smrf_disparities_t to)
{
    vec_u8_t least = vec_splat_u8(255);
    for (ptrdiff_t d = to.first; d < to.end; d++) {
        const bool shared = d >= from.first && d < from.end;
        const vec_u8_t value = shared ? vec_load_u8(line + d * VEC_BYTES) : vec_splat_u8(255);
        least = vec_min_u8(least, value);
        vec_store_u8(out + d * VEC_BYTES, value);
    }
    line_close(out, to.end);
    return least;
}

/* Moves on to the next cell. before points at the first disparity of the cell just finished. */
VEC_INLINE void path_advance(path_t *path, const uint8_t *before, vec_u8_t jump)
{
    path->lowest = path->lower = vec_splat_u8(255);
    path->here = vec_load_u8(before);
    path->floor = path->least;
    path->least = vec_splat_u8(255);
    path->jump = jump;
}

typedef enum {
    SIDEWAYS,
    DOWNWARDS,
    UPWARDS,
} heading_t;

/* L(p, d) - C(p, d), for each d in rising order. before points at L(q, d). */
VEC_INLINE vec_u8_t path_message(path_t *path, const uint8_t *before, heading_t heading)
{
    const vec_u8_t higher = vec_load_u8(before + VEC_BYTES);
    vec_u8_t step =
        vec_min_u8(vec_adds_u8(path->lower, path->rise), vec_adds_u8(higher, path->fall));
    if (heading != SIDEWAYS) {
        const vec_u8_t from =
            heading == DOWNWARDS ? path->lowest : vec_load_u8(before + VEC_BYTES + VEC_BYTES);
        step = vec_min_u8(step, vec_adds_u8(from, vec_splat_u8(LEAP_NEARER_BELOW)));
    }
    const vec_u8_t message = vec_min_u8(vec_min_u8(step, path->here) - path->floor, path->jump);
    path->lowest = path->lower;
    path->lower = path->here;
    path->here = higher;
    return message;
}

/* Stores and returns L(p, d). It may overwrite L(q, d). */
VEC_INLINE vec_u8_t path_extend(path_t *path, uint8_t *after, vec_u8_t message, vec_u8_t cost)
{
    const vec_u8_t sum = vec_adds_u8(message, cost);
    path->least = vec_min_u8(path->least, sum);
    vec_store_u8(after, sum);
    return sum;
}

/* P2 between the guide's cells from (x, y) on and those `offset` elements before them. It falls
 * from most to least as their colours differ. */
VEC_INLINE vec_u8_t path_jump(const smrf_sgm_input_t *input, int x, int y, ptrdiff_t offset,
                              int most, int least)
{
    vec_u8_t edge = {0};
    for (int c = 0; c < input->guide_channels; c++) {
        const uint8_t *cells = SMRF_ROW(input->guide[c], y) + x;
        edge = vec_adds_u8(edge, vec_absdiff_u8(vec_load_u8(cells), vec_load_u8(cells - offset)));
    }
    return vec_max_u8(vec_subs_u8(vec_splat_u8((uint8_t)most), edge), vec_splat_u8((uint8_t)least));
}

#endif
