#include "core/sequence/motion/block.h"

#define SEARCH_X 6
#define SEARCH_Y 2
#define MOST_STEPS 4
#define SETTLED_PX 0.15f /* a step this short is the last */
#define DAMPING                                                                                    \
    0.5f /* added to the gradient's variance, so that a block does not slide along an edge */

#define AREA ((float)SMRF_BLOCK_AREA)

static float covariance(int32_t products, int32_t first, int32_t second)
{
    return ((float)products - (float)first * (float)second / AREA) / AREA;
}

void smrf_block_load(smrf_tracked_block_t *block, smrf_isa_t isa, const smrf_map_u8_t *image, int x,
                     int y)
{
    const smrf_block_template_t *sums = &block->pixels;
    block->kernels = smrf_flow_kernels(isa);
    block->kernels->load_block(&block->pixels, SMRF_ROW(*image, y) + x, image->stride);
    block->x = x;
    block->y = y;
    block->variance = covariance(sums->vv, sums->v, sums->v);
    block->xx = covariance(sums->xx, sums->x, sums->x) / 4;
    block->xy = covariance(sums->xy, sums->x, sums->y) / 4;
    block->yy = covariance(sums->yy, sums->y, sums->y) / 4;
}

/* Rounds the match's place to subpixels and sets its cost. False where it leaves the image. */
static bool compare(smrf_block_sums_t *sums, smrf_block_match_t *match,
                    const smrf_tracked_block_t *block, const smrf_map_u8_t *other)
{
    const float x = ((float)block->x + match->dx) * SMRF_SUBPIXELS + 0.5f;
    const float y = ((float)block->y + match->dy) * SMRF_SUBPIXELS + 0.5f;
    match->cost = SMRF_NO_MATCH;
    if (!(x >= 0 && y >= 0 && x < (float)((other->width - SMRF_BLOCK) * SMRF_SUBPIXELS) &&
          y < (float)((other->height - SMRF_BLOCK) * SMRF_SUBPIXELS)))
        return false;
    const int u = (int)x, v = (int)y;
    *sums = block->kernels->compare_block(&block->pixels,
                                          SMRF_ROW(*other, v / SMRF_SUBPIXELS) + u / SMRF_SUBPIXELS,
                                          other->stride, u % SMRF_SUBPIXELS, v % SMRF_SUBPIXELS);
    *match = (smrf_block_match_t){(float)u / SMRF_SUBPIXELS - (float)block->x,
                                  (float)v / SMRF_SUBPIXELS - (float)block->y,
                                  covariance(sums->ee, sums->e, sums->e) / (16 * 16)};
    return true;
}

void smrf_block_try(smrf_block_match_t *best, const smrf_tracked_block_t *block,
                    const smrf_map_u8_t *other, float dx, float dy)
{
    smrf_block_sums_t sums;
    smrf_block_match_t match = {dx, dy, 0};
    if (compare(&sums, &match, block, other) && match.cost < best->cost)
        *best = match;
}

void smrf_block_search(smrf_block_match_t *best, const smrf_tracked_block_t *block,
                       const smrf_map_u8_t *other)
{
    const smrf_block_match_t centre = *best;
    for (int dy = -SEARCH_Y; dy <= SEARCH_Y; dy++)
        for (int dx = -SEARCH_X; dx <= SEARCH_X; dx++)
            smrf_block_try(best, block, other, centre.dx + (float)dx, centre.dy + (float)dy);
}

void smrf_block_refine(smrf_block_match_t *match, const smrf_tracked_block_t *block,
                       const smrf_map_u8_t *other)
{
    const float xx = block->xx + DAMPING, yy = block->yy + DAMPING, xy = block->xy;
    /* Errors count sixteenths, and differences span two pixels. */
    const float scale = 1 / ((xx * yy - xy * xy) * 16 * 2);
    smrf_block_match_t next = *match;
    smrf_block_sums_t sums;
    match->cost = SMRF_NO_MATCH;
    for (int i = 0;
         i < MOST_STEPS && compare(&sums, &next, block, other) && next.cost < match->cost; i++) {
        *match = next;
        const float ex = covariance(sums.ex, sums.e, block->pixels.x),
                    ey = covariance(sums.ey, sums.e, block->pixels.y);
        const float dx = (xy * ey - yy * ex) * scale, dy = (xy * ex - xx * ey) * scale;
        next.dx += dx;
        next.dy += dy;
        if (dx * dx + dy * dy < SETTLED_PX * SETTLED_PX) {
            *match = next;
            return;
        }
    }
}
