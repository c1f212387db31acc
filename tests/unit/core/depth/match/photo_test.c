/* The cost of a warp, against a census and a Sobel response worked out pixel by pixel. */
#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/depth/match/photo.h"
#include "tests/support/check.h"

enum {
    WIDTH = 301, /* more than one chunk, and odd */
    HEIGHT = 9,
    CAP = 56,
    HIDDEN = 40,
};

/* Twice the grey at a place in half pixels. */
static int grey_at(const smrf_map_u8_t *grey, int halves, int dx, int y)
{
    const uint8_t *row = SMRF_ROW(*grey, smrf_clamp(y, 0, HEIGHT - 1));
    return row[smrf_clamp(halves / 2 + dx, 0, WIDTH - 1)] +
           row[smrf_clamp((halves + 1) / 2 + dx, 0, WIDTH - 1)];
}

static int pixel_distance(const smrf_map_u8_t grey[2], const int halves[2], int y)
{
    int distance = 0, sobel[2] = {0};
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            bool darker[2];
            for (int side = 0; side < 2; side++) {
                const int value = grey_at(&grey[side], halves[side], dx, y + dy);
                darker[side] = value < grey_at(&grey[side], halves[side], 0, y);
                sobel[side] += dx * dx == 1 && dy * dy <= 1 ? dx * (2 - dy * dy) * value : 0;
            }
            distance += darker[0] != darker[1];
        }
    for (int threshold = -21; threshold <= 21; threshold += 6)
        distance += (sobel[0] > threshold) != (sobel[1] > threshold);
    return distance;
}

static int cell_cost(const smrf_map_u8_t grey[2], smrf_cell_t cell, int shift)
{
    if (shift > 4 * cell.x)
        return HIDDEN;
    int cost = 0;
    for (int i = 0; i < 4; i++) {
        const int halves = 4 * cell.x + 2 * (i % 2);
        cost += pixel_distance(grey, (const int[]){halves, halves - shift}, 2 * cell.y + i / 2);
    }
    return smrf_min(cost, CAP);
}

TEST(every_tier_matches_the_definition)
{
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    for (int tier = check_tiers(tiers) - 1; tier >= 0; tier--) {
        smrf_context_t *context = smrf_context_create(2, tiers[tier]);
        smrf_frame_t frame = {.context = context,
                              .luv = {{.width = (WIDTH + 1) / 2, .height = (HEIGHT + 1) / 2}}};
        smrf_random_t random = {2};
        for (int side = 0; side < 2; side++) {
            frame.grey[side] = smrf_arena_map_u8(&context->kept, WIDTH, HEIGHT);
            for (int i = 0; i < WIDTH * HEIGHT; i++) {
                uint8_t *row = SMRF_ROW(frame.grey[side], i / WIDTH);
                row[i % WIDTH] =
                    (uint8_t)(100 + 9 * sin(0.5 * (i + 3 * side)) + smrf_random_below(&random, 6));
            }
        }
        smrf_photo_t photo;
        CHECK(smrf_photo_init(&photo, &context->scratch, &frame));
        smrf_particles_t planes = {0};
        for (int k = 0; k < SMRF_PARTICLES; k++)
            planes.c[k] = 0.5f * (float)k;
        for (int i = 0; i < frame.luv->width * frame.luv->height; i++) {
            const smrf_cell_t cell = {(uint16_t)(i % frame.luv->width),
                                      (uint16_t)(i / frame.luv->width)};
            smrf_by_particle_t costs;
            smrf_photo_costs(costs, &photo, &planes, (smrf_cells_t){&cell, 1});
            for (int k = 0; k < SMRF_PARTICLES; k++)
                CHECK_NEAR(CAP * costs[k], cell_cost(frame.grey, cell, k), 1e-3);
        }
        smrf_context_destroy(context);
    }
}
