/* Foliage is a density within its bounds, which clumps of noise make ragged. A ray crosses it in
 * slices. On each slice, cells the size of a leaf are filled at random with that density. The
 * slices are fixed in space, so both cameras see the same leaves. */
#include "core/render/varied/world.h"

enum {
    LEAF_M,
    CLUMP_M,
    THICKNESS, /* how far noise must fall to open a hole in the middle */
    SHAPE,
};

typedef enum {
    CROWN,
    CONIFER,
    HEDGE,
    WEEDS,
} shape_t;

#define SLICES_A_CLUMP 2.2f
#define MOST_FILLED 0.75f /* of a slice's cells */

/* How far a point lies within the plant's smooth outline, in clumps. */
static float depth_in(const smrf_solid_t *solid, smrf_xyz_t local)
{
    const smrf_xyz_t q = local / solid->half, half = solid->half;
    float depth;
    if (solid->style[SHAPE] == CROWN) {
        depth = (1 - smrf_xyz_length(q)) * smrf_minf(half[0], half[1]);
    } else if (solid->style[SHAPE] == CONIFER) {
        const float tier = smrf_wrap(local[1], solid->style[CLUMP_M] * 1.5f);
        depth = (0.62f - 0.4f * q[1] - sqrtf(q[0] * q[0] + q[2] * q[2])) * half[0] - 0.5f * tier;
        depth = smrf_minf(depth, 2 * (half[1] - fabsf(local[1])));
    } else {
        depth = smrf_minf(smrf_minf(half[0] - fabsf(local[0]), half[2] - fabsf(local[2])),
                          half[1] - local[1]);
    }
    return depth / solid->style[CLUMP_M];
}

/* Above 0 where there are leaves. */
static float density(const smrf_solid_t *solid, smrf_xyz_t local)
{
    const float body = smrf_minf(depth_in(solid, local) - 0.62f, solid->style[THICKNESS]);
    const smrf_xyz_t at = (local + solid->centre) * (SMRF_XYZ(1, 1.3f, 1) / solid->style[CLUMP_M]);
    const float coarse = body < -0.7f ? -1 : body + 0.62f * smrf_noise(at * 0.8f);
    return coarse < -0.3f ? coarse : coarse + 0.36f * smrf_noise(at * 2.6f);
}

static uint32_t leaf_at(const smrf_solid_t *solid, smrf_xyz_t local)
{
    const float slice = local[2] * SLICES_A_CLUMP / solid->style[CLUMP_M];
    const float x = local[0] / solid->style[LEAF_M], y = local[1] / solid->style[LEAF_M];
    const smrf_xyz_t at = solid->style[SHAPE] == WEEDS
                              ? SMRF_XYZ(x + 0.1f * y, 0.35f * y, slice + 0.5f)
                              : SMRF_XYZ(0.8f * x + 0.5f * y, y - 0.4f * x, slice + 0.5f);
    return smrf_cell_bits(at) ^ solid->seed;
}

static bool carve_foliage(smrf_span_t *span, const smrf_solid_t *solid)
{
    /* The sun's rays cross level slices, and only lose light in them. */
    const int axis = span->to_sun ? 1 : 2;
    const float spacing =
        solid->style[CLUMP_M] / SLICES_A_CLUMP * (span->to_sun ? 1.3f * span->direction[1] : 1);
    const float rate = span->direction[axis], step = spacing / rate;
    if (rate < 0.1f)
        return false;
    const float start = smrf_maxf(span->enter, span->to_sun ? 0.6f * step : 0.3f);
    const float first = smrf_round_down((span->origin[axis] + start * rate) / spacing) + 1;
    const float from = (first * spacing - span->origin[axis]) / rate;
    for (int i = 0; from + (float)i * step < span->leave; i++) {
        const float t = from + (float)i * step;
        const smrf_xyz_t local = span->origin + span->direction * t;
        const float dense = density(solid, local),
                    filled = smrf_clampf(2.6f * dense, 0, MOST_FILLED);
        span->cover += span->to_sun ? filled : smrf_maxf(4 * dense + 0.4f, 0);
        if (span->to_sun && span->cover >= 1)
            return false;
        if (!span->to_sun && filled > 0 && CHANCE(leaf_at(solid, local), filled)) {
            span->enter = t;
            span->normal = SMRF_XYZ(0, 0, -1);
            return true;
        }
    }
    return false;
}

static smrf_xyz_t foliage(smrf_spot_t *spot)
{
    const smrf_solid_t *solid = spot->solid;
    const uint32_t leaf = leaf_at(solid, spot->local);
    const smrf_xyz_t q = spot->local / spot->half, at = spot->point / solid->style[CLUMP_M];
    const float clump = smrf_noise(at * 1.7f), depth = depth_in(solid, spot->local);
    const float scatter = DRAW(solid->seed, 0.3f, 0.9f);
    spot->facing = smrf_from_axes(solid, q) * 0.7f + SMRF_XYZ(0, 0.45f, 0) +
                   TINT(leaf, GREY(1), scatter) - GREY(1);
    spot->openness = smrf_clampf(1.35f - 0.55f * depth + 0.3f * q[1] + 0.6f * clump, 0.1f, 1.2f);
    spot->glow = 0.04f * spot->openness; /* light that leaves pass on */
    const smrf_xyz_t turning = {0.3f * smrf_noise(at * 0.5f), 0, 0};
    return spot->colour * (1 + turning) *
           (1 + DRAW(solid->seed, 0.2f, 0.6f) * clump + SPREAD(leaf, 0.6f * scatter));
}

static void add_foliage(smrf_world_t *world, shape_t shape, smrf_xyz_t centre, smrf_xyz_t half,
                        float clump_m, smrf_xyz_t colour, uint32_t seed)
{
    static const smrf_material_t material = {foliage, carve_foliage, .grain = 0};
    smrf_solid_t *solid = smrf_add_box(world, &material, centre, half, colour, seed);
    const float pixel_m = smrf_maxf(solid->centre[2], 2) / world->focal_px;
    solid->round = shape == CROWN ? ELLIPSOID : shape == CONIFER ? UPRIGHT_CYLINDER : GREY(0);
    solid->style[LEAF_M] = smrf_maxf(smrf_minf(clump_m, 0.9f) * DRAW(seed, 0.05f, 0.12f),
                                     pixel_m * DRAW(seed, 1, 1.6f));
    solid->style[CLUMP_M] = clump_m;
    solid->style[THICKNESS] = shape == HEDGE                    ? 1
                              : shape == CROWN && world->winter ? DRAW(seed, -0.3f, 0)
                                                                : DRAW(seed, -0.1f, 0.55f);
    solid->style[SHAPE] = shape;
    if (shape == CROWN || shape == CONIFER) { /* its slices face the camera however the road runs */
        solid->axes[0] = SMRF_XYZ(1, 0, 0);
        solid->axes[2] = SMRF_XYZ(0, 0, 1);
    }
}

void smrf_choose_season(smrf_world_t *world, uint32_t seed)
{
    world->leaves =
        SMRF_XYZ(DRAW(seed, 0.65f, 1.05f), 1, DRAW(seed, 0.25f, 0.6f)) * SCALE(seed, 0.06f, 0.17f);
    world->grass =
        SMRF_XYZ(DRAW(seed, 0.62f, 1.05f), 1, DRAW(seed, 0.22f, 0.5f)) * SCALE(seed, 0.08f, 0.22f);
    world->autumn = DRAW(seed, -0.4f, 0.7f);
    world->winter = CHANCE(seed, 0.07f);
}

static smrf_xyz_t leaf_colour(const smrf_world_t *world, uint32_t seed)
{
    if (world->winter && CHANCE(seed, 0.8f))
        return SMRF_XYZ(1, 0.85f, 0.7f) * DRAW(seed, 0.05f, 0.15f);
    const smrf_xyz_t turned = SMRF_XYZ(1, DRAW(seed, 0.4f, 0.9f), 0.22f) * DRAW(seed, 0.08f, 0.3f);
    return smrf_xyz_mix(TINT(seed, world->leaves, 0.15f) * SCALE(seed, 0.65f, 1.5f), turned,
                        CHANCE(seed, world->autumn) ? DRAW(seed, 0.2f, 1) : 0);
}

static void add_trunk(smrf_world_t *world, float fork, float height, float spread, uint32_t seed)
{
    const float radius = height * DRAW(seed, 0.009f, 0.024f);
    const smrf_xyz_t bark = TINT(seed, SMRF_XYZ(1, 0.85f, 0.65f), 0.1f) * SCALE(seed, 0.03f, 0.22f);
    const smrf_xyz_t top = {SPREAD(seed, 0.08f * fork), fork, 0};
    smrf_add_rod(world, SMRF_XYZ(0, -0.3f, 0), top, radius, bark);
    for (int i = 0; i < (world->origin[2] < 50 ? 3 : 1); i++, seed = FORK(seed))
        smrf_add_rod(world, top,
                     SMRF_XYZ(SPREAD(seed, spread), fork + (height - fork) * DRAW(seed, 0.4f, 0.7f),
                              SPREAD(seed, spread)),
                     radius * DRAW(seed, 0.4f, 0.75f), bark);
}

void smrf_add_tree(smrf_world_t *world, float height, bool to_the_ground, uint32_t seed)
{
    const smrf_xyz_t colour = leaf_colour(world, FORK(seed));
    const bool conifer = CHANCE(seed, 0.13f);
    const float bottom =
        to_the_ground ? DRAW(seed, -2, 1.5f) : smrf_minf(DRAW(seed, 1.3f, 3.5f), height / 3);
    const float tall = (height - bottom) / 2, wide = smrf_minf(tall * DRAW(seed, 0.5f, 1.05f), 7);
    const float clump = wide * DRAW(seed, 0.2f, 0.36f);
    const smrf_xyz_t centre = {0, bottom + tall, 0};
    smrf_scene_begin(world->scene, SMRF_ID_VEGETATION);
    add_trunk(world, bottom + 0.5f * tall, height, conifer ? 0 : 0.5f * wide, FORK(seed));
    smrf_shelter_add(world, 1, GREY(0.7f * wide), 0.6f * wide, 0.6f);
    if (conifer) {
        add_foliage(world, CONIFER, centre, SMRF_XYZ(0.8f * wide, tall, 0.8f * wide), 0.6f * clump,
                    world->leaves * SMRF_XYZ(0.45f, 0.55f, 0.7f), FORK(seed));
        return;
    }
    add_foliage(world, CROWN, centre, SMRF_XYZ(wide, tall, wide) * 1.1f, clump, colour, FORK(seed));
    for (int i = BELOW(seed, 3); i > 0 && world->origin[2] < SMRF_NEAR_M; i--, seed = FORK(seed))
        add_foliage(world, CROWN,
                    centre + SMRF_XYZ(SPREAD(seed, 0.7f * wide), SPREAD(seed, 0.55f * tall),
                                      SPREAD(seed, 0.6f * wide)),
                    GREY(0.65f * wide), 0.75f * clump, colour, FORK(seed));
}

void smrf_add_bush(smrf_world_t *world, smrf_xyz_t half, bool clipped, uint32_t seed)
{
    const float size = smrf_minf(half[0], half[1]);
    smrf_scene_begin(world->scene, SMRF_ID_VEGETATION);
    smrf_shelter_add(world, 0, half * 0.8f, 0.5f, 0.6f);
    if (clipped)
        add_foliage(world, HEDGE, SMRF_XYZ(0, half[1], 0), half + SMRF_XYZ(0.2f, 0, 0.5f),
                    DRAW(seed, 0.2f, 0.5f), leaf_colour(world, seed), seed);
    else
        add_foliage(world, CROWN, SMRF_XYZ(0, 0.6f * half[1], 0), half * SMRF_XYZ(1.2f, 1.5f, 1.2f),
                    size * DRAW(seed, 0.3f, 0.55f), leaf_colour(world, seed), seed);
}

/* Long grass, which counts as terrain. */
void smrf_add_weeds(smrf_world_t *world, smrf_xyz_t half, uint32_t seed)
{
    smrf_scene_begin(world->scene, SMRF_ID_TERRAIN);
    add_foliage(world, WEEDS, GREY(0), half, DRAW(seed, 0.3f, 0.45f),
                smrf_xyz_mix(world->grass * 1.4f, SMRF_XYZ(0.3f, 0.23f, 0.1f), DRAW(seed, 0, 0.6f)),
                seed);
}

static smrf_xyz_t woods(smrf_spot_t *spot)
{
    return spot->colour *
           (1 + 0.5f * smrf_noise(spot->point * 0.13f) + 0.3f * smrf_noise(spot->point * 0.02f));
}

void smrf_add_wooded_hill(smrf_world_t *world, smrf_xyz_t half, uint32_t seed)
{
    static const smrf_material_t material = {woods, .grain = 0.35f};
    smrf_scene_begin(world->scene, SMRF_ID_VEGETATION);
    smrf_add_box(world, &material, SMRF_XYZ(0, -half[1], 0), half * SMRF_XYZ(1, 2, 1),
                 world->leaves * 0.45f, seed)
        ->round = ELLIPSOID;
}
