/* Buildings are boxes with painted windows, and roofs, ledges and balconies that cast shadows. */
#include "core/render/varied/world.h"

enum {
    STOREY_M
};

/* A point of a wall: from its middle, and from the ground. */
typedef struct {
    float u, v, du, dv;
    float half_width;
    uint32_t seed; /* of this wall */
} wall_t;

static float rectangle(const wall_t *at, float u, float v, float half_width, float half_height)
{
    return smrf_band(u, half_width, at->du) * smrf_band(v, half_height, at->dv);
}

/* Plaster, brick or panels, with a plinth and courses. */
static smrf_xyz_t masonry(smrf_spot_t *spot, const wall_t *at)
{
    const uint32_t seed = spot->solid->seed;
    const float stains = smrf_noise(spot->point * SMRF_XYZ(0.9f, 0.25f, 0.9f));
    float shade = 1 + stains * DRAW(seed, 0.02f, 0.3f);
    if (CHANCE(seed, 0.25f)) /* ornament */
        shade *= 1 + 0.5f * smrf_noise(spot->point * SMRF_XYZ(2.5f, 4, 2.5f)) *
                         smrf_clampf(2 * stains + 0.5f, 0, 1);
    spot->grain = SCALE(seed, 0.015f, 0.15f);
    if (CHANCE(seed, 0.35f)) {
        const float course = SCALE(seed, 0.1f, 0.9f), block = course * DRAW(seed, 1.5f, 4);
        const float u = at->u + 0.5f * block * smrf_round_down(at->v / course);
        shade *= 1 + SPREAD(smrf_cell_bits(SMRF_XYZ(u / block, at->v / course, 0)),
                            DRAW(seed, 0, 0.25f));
        shade *= 1 - 0.5f * smrf_maxf(smrf_stripes(at->v, 0.015f, course, at->dv),
                                      smrf_stripes(u, 0.012f, block, at->du));
    }
    if (CHANCE(seed, 0.4f))
        shade *= 1 + DRAW(seed, -0.6f, 0.6f) * smrf_stripes(at->v, DRAW(seed, 0.05f, 0.3f),
                                                            spot->solid->style[STOREY_M], at->dv);
    const float plinth = smrf_band(
        at->v, CHANCE(seed, 0.25f) ? spot->solid->style[STOREY_M] : DRAW(seed, 0, 1.1f), at->dv);
    return smrf_xyz_mix(spot->colour,
                        TINT(seed, SMRF_XYZ(0.3f, 0.25f, 0.22f), 0.15f) * DRAW(seed, 0.4f, 1.4f),
                        plinth) *
           shade;
}

/* One window with its surround, shutters, bars and blind. u and v are from its middle. */
static smrf_xyz_t window(smrf_spot_t *spot, const wall_t *at, smrf_xyz_t colour, smrf_xyz_t place,
                         smrf_xyz_t half, uint32_t own)
{
    const uint32_t seed = spot->solid->seed;
    const float u = place[0], v = place[1], w = half[0], h = half[1], rim = DRAW(seed, 0, 0.2f);
    const smrf_xyz_t frame =
        CHANCE(seed, 0.65f) ? GREY(0.75f) : spot->colour * DRAW(seed, 0.1f, 0.8f);
    if (CHANCE(seed, 0.15f))
        colour = smrf_xyz_mix(colour, smrf_any_colour(FORK(seed)) * 0.4f,
                              rectangle(at, u, v, 1.9f * w, h));
    colour = smrf_xyz_mix(colour,
                          CHANCE(seed, 0.5f) ? frame : spot->colour * SMRF_XYZ(0.6f, 0.4f, 0.35f),
                          rectangle(at, u, v, w + rim, h + rim));
    colour *= 1 - 0.6f * rectangle(at, u, v + h + rim + 0.05f, w + rim, 0.05f); /* under the sill */
    const float opening = rectangle(at, u, v, w, h);
    if (opening == 0)
        return colour;
    /* The glass lies back in the wall, so the reveal hides some of it from the side. */
    const smrf_xyz_t view = smrf_along_axes(spot->solid, spot->point);
    const int axis = fabsf(spot->normal[0]) > 0.5f ? 2 : 0;
    const float behind = u + DRAW(seed, 0.02f, 0.2f) * view[axis] / (fabsf(view[2 - axis]) + 0.5f);
    const float bars =
        smrf_stripes(behind + w, 0.04f, 2 * w / (float)(1 + BELOW(seed, 3)), at->du) +
        smrf_band(v - h * DRAW(seed, 0.2f, 1.3f), 0.035f, at->dv);
    const float blind = smrf_band(v - h, h * smrf_maxf(DRAW(own, -3, 2), 0), at->dv);
    const float seen = smrf_band(behind, w, at->du), covered = smrf_minf(bars + blind, 1);
    const smrf_xyz_t room =
        GREY(SCALE(own, 0.008f, 0.12f)) * (1 + 0.6f * smrf_noise(spot->point * 2));
    spot->gloss = opening * seen * (1 - covered) * SCALE(seed, 0.04f, 0.3f);
    return smrf_xyz_mix(
        colour, smrf_xyz_mix(spot->colour * 0.55f, smrf_xyz_mix(room, frame * 0.8f, covered), seen),
        opening);
}

static smrf_xyz_t facade(smrf_spot_t *spot)
{
    const uint32_t seed = spot->solid->seed;
    const int axis = fabsf(spot->normal[0]) > 0.5f ? 2 : 0;
    const wall_t at = {spot->local[axis], spot->point[1],   spot->blur[axis],
                       spot->blur[1],     spot->half[axis], seed + (uint32_t)axis};
    const smrf_xyz_t colour = masonry(spot, &at);
    if (fabsf(spot->normal[1]) > 0.3f || CHANCE(at.seed, axis ? 0.04f : 0.2f))
        return colour;
    const float storey = spot->solid->style[STOREY_M];
    const bool shop = at.v < storey && CHANCE(seed, 0.3f), glazed = CHANCE(seed, 0.18f);
    const float bay =
        2 * at.half_width /
        smrf_round_down(1 + 2 * at.half_width / (DRAW(seed, 2, 4) * (shop ? 1.6f : 1)));
    const smrf_xyz_t cell = {(at.u + at.half_width) / bay, at.v / storey, (float)(at.seed & 1023)};
    const uint32_t own = smrf_cell_bits(cell);
    smrf_xyz_t place = {(smrf_wrap(cell[0] - 0.5f, 1)) * bay,
                        smrf_wrap(cell[1] - 0.5f, 1) * storey - 0.15f, 0};
    smrf_xyz_t half = {bay * (glazed || shop ? DRAW(seed, 0.38f, 0.49f) : DRAW(seed, 0.14f, 0.3f)),
                       storey * DRAW(seed, 0.17f, glazed ? 0.42f : 0.3f), 0};
    if (shop && at.v > storey - 0.55f)
        return smrf_xyz_mix(smrf_any_colour(own), GREY(0.7f),
                            smrf_lettering(at.u, at.v - storey + 0.28f, 0.33f, at.dv, own));
    if (shop || (at.v < storey && CHANCE(own, 0.2f))) { /* down to the ground, as a door is */
        place[1] = at.v - 1.2f;
        half[1] = 1.1f;
    } else if (CHANCE(own, DRAW(seed, -0.4f, 0.35f))) {
        return colour;
    }
    return window(spot, &at, colour, place, half, own);
}

static smrf_xyz_t tiles(smrf_spot_t *spot)
{
    const float rows = smrf_stripes(spot->local[1], 0.03f, 0.24f, spot->blur[1]);
    return spot->colour * (1 - 0.5f * rows) * (1 + 0.2f * smrf_noise(spot->point * 0.9f));
}

static const smrf_material_t FACADE = {facade, .grain = 0.05f}, TILES = {tiles, .grain = 0.15f};

/* A prism whose ridge runs along z, or along x. */
static smrf_solid_t *add_prism(smrf_world_t *world, const smrf_material_t *material,
                               smrf_xyz_t foot, smrf_xyz_t half, bool along_z, smrf_xyz_t colour,
                               uint32_t seed)
{
    smrf_solid_t *prism =
        smrf_add_box(world, material, foot + SMRF_XYZ(0, half[1], 0), half, colour, seed);
    for (int side = -2; side <= 2; side += 4)
        smrf_solid_cut(prism, along_z ? (float)side : 0, 1, along_z ? 0 : (float)side);
    return prism;
}

static void add_roof(smrf_world_t *world, smrf_xyz_t half, const smrf_solid_t *walls, uint32_t seed)
{
    static const smrf_xyz_t colours[] = {{0.25f, 0.08f, 0.05f},
                                         {0.12f, 0.06f, 0.045f},
                                         {0.05f, 0.05f, 0.06f},
                                         {0.13f, 0.12f, 0.12f},
                                         {0.35f, 0.14f, 0.08f}};
    const smrf_xyz_t top = {0, 2 * half[1], 0}, colour = TINT(seed, PICK(seed, colours), 0.12f);
    const float eaves = DRAW(seed, 0.1f, 0.7f);
    if (CHANCE(seed, 0.28f) || smrf_minf(half[0], half[2]) > 9) {
        smrf_add_box(world, &smrf_weathered, top,
                     SMRF_XYZ(half[0] + eaves, DRAW(seed, 0.1f, 0.4f), half[2] + eaves),
                     GREY(DRAW(seed, 0.05f, 0.6f)), 0);
        return;
    }
    const bool along_z = CHANCE(seed, 0.65f), hipped = CHANCE(seed, 0.25f);
    const float rise = half[along_z ? 0 : 2] * DRAW(seed, 0.25f, 0.55f);
    const smrf_xyz_t overhang =
        along_z ? SMRF_XYZ(eaves + 0.3f, 0.15f, -0.02f) : SMRF_XYZ(-0.02f, 0.15f, eaves + 0.3f);
    smrf_solid_t *roof = add_prism(world, &TILES, top,
                                   SMRF_XYZ(half[0], rise, half[2]) + overhang +
                                       (hipped ? SMRF_XYZ(0.4f, 0, 0.4f) : GREY(0)),
                                   along_z, colour, seed);
    for (int side = -1; hipped && side <= 1; side += 2)
        smrf_solid_cut(roof, along_z ? 0 : 1.4f * (float)side, 0.4f,
                       along_z ? 1.4f * (float)side : 0);
    if (!hipped) /* the gables */
        add_prism(world, &FACADE, top, SMRF_XYZ(half[0], rise, half[2]), along_z, walls->colour,
                  walls->seed)
            ->style[STOREY_M] = walls->style[STOREY_M];
    for (int i = BELOW(seed, 4); i > 0; i--, seed = FORK(seed)) { /* chimneys and dormers */
        const bool chimney = CHANCE(seed, 0.4f);
        const smrf_xyz_t place = {SPREAD(seed, chimney ? 0.3f : 0.75f) * half[0],
                                  chimney ? 1.8f * rise : 0.7f * rise,
                                  SPREAD(seed, 0.7f) * half[2]};
        smrf_add_box(world, chimney ? &smrf_weathered : &FACADE, top + place,
                     chimney ? SMRF_XYZ(0.3f, 0.9f, 0.3f) : GREY(0.9f), walls->colour * 0.7f,
                     walls->seed)
            ->style[STOREY_M] = walls->style[STOREY_M];
    }
}

/* Balconies, bays or ledges, through the whole depth so that they stand out on both sides. */
static void add_projections(smrf_world_t *world, smrf_xyz_t half, const smrf_solid_t *walls,
                            uint32_t seed)
{
    const float storey = walls->style[STOREY_M], z = SPREAD(seed, 0.6f * half[2]);
    if (CHANCE(seed, 0.25f))
        smrf_add_box(world, &FACADE, SMRF_XYZ(0, half[1], z),
                     SMRF_XYZ(half[0] + DRAW(seed, 0.3f, 1), half[1], 0.3f * half[2]),
                     walls->colour * DRAW(seed, 0.7f, 1.1f), walls->seed)
            ->style[STOREY_M] = storey;
    const bool balconies = CHANCE(seed, 0.45f);
    const bool at_the_ends = CHANCE(seed, 0.4f);
    const float along = DRAW(seed, 0.15f, 0.7f);
    const smrf_xyz_t size = balconies
                                ? (at_the_ends ? SMRF_XYZ(half[0] * along, 0.5f, half[2] + 1.1f)
                                               : SMRF_XYZ(half[0] + 1.1f, 0.5f, half[2] * along))
                                : half * SMRF_XYZ(1, 0, 1) + SMRF_XYZ(0.18f, 0.1f, 0.18f);
    const smrf_xyz_t colour = CHANCE(seed, 0.5f)
                                  ? walls->colour
                                  : smrf_xyz_mix(GREY(SCALE(seed, 0.04f, 0.7f)),
                                                 smrf_any_colour(FORK(seed)), DRAW(seed, 0, 0.7f));
    for (int floor = 1; CHANCE(seed, 0.5f) && (float)floor * storey < 2 * half[1] - 1 && floor < 8;
         floor++)
        smrf_add_box(
            world, &smrf_weathered,
            SMRF_XYZ(0, (float)floor * storey + 0.3f, balconies && !at_the_ends ? -z / 2 : 0), size,
            colour, 0);
}

/* Pilasters or drainpipes, and canopies and boards over the pavement. */
static void add_trim(smrf_world_t *world, smrf_xyz_t half, const smrf_solid_t *walls, uint32_t seed)
{
    const bool pipes = CHANCE(seed, 0.5f);
    const float thick = pipes ? 0.06f : DRAW(seed, 0.08f, 0.35f),
                spacing = pipes ? 2 * half[2] - 0.6f : DRAW(seed, 1.5f, 5);
    const smrf_xyz_t colour =
        pipes || CHANCE(seed, 0.4f) ? GREY(SCALE(seed, 0.05f, 0.7f)) : walls->colour;
    for (float z = 0.3f - half[2]; CHANCE(seed, 0.5f) && z < half[2]; z += spacing)
        smrf_add_box(world, &smrf_weathered, SMRF_XYZ(0, half[1], z),
                     SMRF_XYZ(half[0] + 1.5f * thick, half[1], thick), colour, 0);
    for (int i = BELOW(seed, 5) - 2; i > 0; i--, seed = FORK(seed))
        smrf_add_box(world, &smrf_lettered,
                     SMRF_XYZ(0, DRAW(seed, 2.6f, 3.8f), SPREAD(seed, 0.6f * half[2])),
                     SMRF_XYZ(half[0] + SCALE(seed, 0.15f, 1.8f), DRAW(seed, 0.1f, 0.45f),
                              DRAW(seed, 0.05f, 0.4f) * half[2]),
                     smrf_any_colour(FORK(seed)), FORK(seed));
}

void smrf_add_building(smrf_world_t *world, smrf_xyz_t half, uint32_t seed)
{
    static const smrf_xyz_t colours[] = {
        {0.8f, 0.8f, 0.77f},  {0.75f, 0.73f, 0.66f}, {0.72f, 0.62f, 0.44f}, {0.5f, 0.5f, 0.5f},
        {0.3f, 0.31f, 0.33f}, {0.36f, 0.16f, 0.1f},  {0.5f, 0.33f, 0.24f},  {0.65f, 0.5f, 0.43f},
        {0.45f, 0.4f, 0.32f}, {0.14f, 0.14f, 0.15f}, {0.6f, 0.66f, 0.7f}};
    const float storey = DRAW(seed, 2.7f, 3.7f);
    half[1] = storey * smrf_round_down(2 * half[1] / storey + 1) / 2;
    smrf_scene_begin(world->scene, SMRF_ID_BUILDING);
    smrf_solid_t *walls =
        smrf_add_box(world, &FACADE, SMRF_XYZ(0, half[1], 0), half,
                     TINT(seed, PICK(seed, colours), 0.07f) * DRAW(seed, 0.55f, 1.05f), FORK(seed));
    walls->style[STOREY_M] = storey;
    add_roof(world, half, walls, FORK(seed));
    add_projections(world, half, walls, FORK(seed));
    if (world->origin[2] < SMRF_NEAR_M)
        add_trim(world, half, walls, FORK(seed));
    smrf_shelter_add(world, 1, half, 3, 0.6f);
}

static smrf_xyz_t lining(smrf_spot_t *spot)
{
    const uint32_t seed = spot->solid->seed;
    const float z = spot->point[2], spacing = DRAW(seed, 4, 12);
    const float lamps = smrf_band(spot->local[0] - SPREAD(seed, 3), 0.2f, spot->blur[0]) *
                        smrf_stripes(z, 0.6f, spacing, spot->blur[2]);
    spot->glow = spot->normal[1] < -0.5f ? 40 * lamps : 0;
    return spot->colour * (1 + 0.25f * smrf_noise(spot->point * SMRF_XYZ(1, 1.5f, 0.2f)) -
                           0.5f * smrf_stripes(z, 0.05f, spacing, spot->blur[2]));
}

/* A piece of its walls and roof. */
void smrf_add_tunnel(smrf_world_t *world, float half_width, float length, uint32_t seed)
{
    static const smrf_material_t material = {lining, .grain = 0.1f};
    const smrf_xyz_t colour = GREY(SCALE(seed, 0.06f, 0.5f));
    const float height = DRAW(seed, 4.3f, 6);
    smrf_scene_begin(world->scene, SMRF_ID_BRIDGE);
    smrf_add_box(world, &material, SMRF_XYZ(0, height + 0.5f, 0),
                 SMRF_XYZ(half_width + 1, 0.5f, length / 2), colour * 0.5f, seed);
    for (int side = -1; side <= 1; side += 2)
        smrf_add_box(world, &material, SMRF_XYZ((float)side * (half_width + 0.5f), height / 2, 0),
                     SMRF_XYZ(0.5f, height / 2, length / 2), colour, seed);
}

/* Over the road, from left to right of the frame's origin. */
void smrf_add_bridge(smrf_world_t *world, float left, float right, uint32_t seed)
{
    const smrf_xyz_t concrete = TINT(seed, GREY(1), 0.06f) * DRAW(seed, 0.15f, 0.5f);
    const float height = DRAW(seed, 4.5f, 6), deep = DRAW(seed, 2, 8),
                thick = DRAW(seed, 0.5f, 1.1f);
    smrf_scene_begin(world->scene, SMRF_ID_BRIDGE);
    smrf_add_box(world, &smrf_weathered, SMRF_XYZ(0, height + thick, 0), SMRF_XYZ(60, thick, deep),
                 concrete, 0);
    smrf_add_box(world, &smrf_weathered, SMRF_XYZ(0, height + 2 * thick, 0),
                 SMRF_XYZ(60, 0.25f, deep + 1), concrete * 1.3f, 0);
    for (int i = 0; i < 2; i++)
        smrf_add_box(world, &smrf_weathered, SMRF_XYZ(i ? right + 3 : left - 3, height / 2, 0),
                     SMRF_XYZ(DRAW(seed, 0.4f, 2), height / 2, 0.8f * deep), concrete, 0);
    smrf_shelter_add(world, 1, SMRF_XYZ(40, 0, deep), 3, 0.9f);
}
