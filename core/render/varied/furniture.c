/* Fences, walls and guard rails; poles, signs and lights; and the clutter of a pavement. */
#include "core/render/varied/world.h"

enum {
    PERIOD_M, /* of a fence's upright bars */
    FILLED,   /* the share of it that they take */
    RAILS_M,  /* between its level bars */
};

static bool carve_bars(smrf_span_t *span, const smrf_solid_t *solid)
{
    const smrf_xyz_t at = span->origin + span->direction * span->enter;
    const float period = solid->style[PERIOD_M], reach = period * solid->style[FILLED] / 2;
    span->cover = span->to_sun ? 0 : 1;
    return span->enter > 0 &&
           (fabsf(smrf_wrap(at[2], period)) < reach || fabsf(smrf_wrap(at[2], 2)) < 0.06f ||
            fabsf(smrf_wrap(at[1] - solid->half[1] + 0.06f, solid->style[RAILS_M])) <
                smrf_minf(0.03f, 0.08f * solid->style[RAILS_M]));
}

static smrf_xyz_t boards(smrf_spot_t *spot)
{
    const uint32_t board =
        smrf_cell_bits(SMRF_XYZ(0, 0, spot->local[2] / spot->solid->style[PERIOD_M] + 0.5f));
    return spot->colour * DRAW(board, 0.75f, 1.25f);
}

/* Two waves of pressed steel. */
static smrf_xyz_t corrugated(smrf_spot_t *spot)
{
    spot->facing[1] += 1.2f * sinf(2 * HALF_TURN * spot->local[1] / spot->half[1]) *
                       smrf_clampf(0.1f / spot->blur[1] - 0.5f, 0, 1);
    return spot->colour * (1 + 0.15f * smrf_noise(spot->point));
}

static smrf_xyz_t blocks(smrf_spot_t *spot)
{
    const uint32_t seed = spot->solid->seed;
    const float course = SCALE(seed, 0.1f, 1.5f);
    const uint32_t block =
        smrf_cell_bits(spot->point / SMRF_XYZ(3 * course, course, 3 * course) * SMRF_XYZ(0, 1, 1));
    const float joints = smrf_stripes(spot->point[1], 0.015f, course, spot->blur[1]) +
                         smrf_stripes(spot->point[2], 0.02f, 3 * course, spot->blur[2]);
    return spot->colour * (1 + SPREAD(block, DRAW(seed, 0, 0.3f)) - 0.4f * joints +
                           0.25f * smrf_noise(spot->point * SMRF_XYZ(1.5f, 0.5f, 1.5f)));
}

static smrf_xyz_t steel(uint32_t seed)
{
    return TINT(seed, SMRF_XYZ(0.95f, 1, 1.03f), 0.05f) *
           (CHANCE(seed, 0.2f) ? 0.05f : DRAW(seed, 0.2f, 0.6f));
}

static void add_post(smrf_world_t *world, float x, float z, float height, float radius,
                     smrf_xyz_t colour)
{
    smrf_add_box(world, &smrf_weathered, SMRF_XYZ(x, height / 2, z),
                 SMRF_XYZ(radius, height / 2, radius), colour, 0)
        ->round = UPRIGHT_CYLINDER;
}

void smrf_add_barrier(smrf_world_t *world, smrf_label_id_t id, float length, uint32_t seed)
{
    static const smrf_material_t fence = {boards, carve_bars, .grain = 0.12f},
                                 rail = {corrugated, .grain = 0.08f},
                                 wall = {blocks, .grain = 0.2f};
    static const smrf_xyz_t paints[] = {{0.12f, 0.07f, 0.04f}, {0.02f, 0.05f, 0.03f},
                                        {0.02f, 0.02f, 0.02f}, {0.3f, 0.32f, 0.33f},
                                        {0.6f, 0.6f, 0.6f},    {0.25f, 0.2f, 0.14f}};
    smrf_scene_begin(world->scene, id);
    if (id == SMRF_ID_GUARD_RAIL) {
        const smrf_xyz_t colour = GREY(SCALE(seed, 0.1f, 0.55f));
        if (CHANCE(seed, 0.3f)) /* a second beam, or a handrail */
            smrf_add_box(world, &smrf_weathered,
                         SMRF_XYZ(SPREAD(seed, 0.4f), DRAW(seed, 0.2f, 1.1f), 0),
                         SMRF_XYZ(0.05f, 0.05f, length / 2), colour, seed);
        smrf_add_box(world, &rail, SMRF_XYZ(0, 0.6f, 0), SMRF_XYZ(0.08f, 0.16f, length / 2), colour,
                     seed);
        for (int i = -1; i <= 1 && world->origin[2] < 50; i += 2)
            add_post(world, 0, (float)i * length / 4, 0.6f, 0.06f, colour * 0.6f);
        smrf_shelter_add(world, 0, SMRF_XYZ(0.2f, 0, length / 2), 0.4f, 0.5f);
    } else if (id == SMRF_ID_WALL) {
        const smrf_xyz_t half = {0.18f, SCALE(seed, 0.25f, 2.4f), length / 2};
        smrf_add_box(
            world, &wall, SMRF_XYZ(0, half[1], 0), half,
            smrf_xyz_mix(GREY(1), SMRF_XYZ(1, 0.6f, 0.45f), DRAW(seed, 0, 1) * DRAW(seed, 0, 1)) *
                SCALE(seed, 0.08f, 0.65f),
            seed);
    } else {
        const smrf_xyz_t half = {0.02f, DRAW(seed, 0.45f, 1), length / 2};
        smrf_solid_t *bars =
            smrf_add_box(world, &fence, SMRF_XYZ(0, half[1], 0), half, PICK(seed, paints), seed);
        bars->style[PERIOD_M] = DRAW(seed, 0.1f, 0.22f);
        bars->style[FILLED] = SCALE(seed, 0.12f, 1.1f);
        bars->style[RAILS_M] = SCALE(seed, 0.15f, 1.2f);
    }
}

/* Or a bare mast. */
void smrf_add_lamp(smrf_world_t *world, float inward, uint32_t seed)
{
    const float height = DRAW(seed, 4.5f, 11), radius = SCALE(seed, 0.06f, 0.18f);
    const smrf_xyz_t colour = steel(FORK(seed)),
                     tip = {inward * DRAW(seed, 0.3f, 2.5f), height + DRAW(seed, 0, 0.7f), 0};
    smrf_scene_begin(world->scene, SMRF_ID_POLE);
    add_post(world, 0, 0, height, radius, colour);
    if (CHANCE(seed, 0.3f))
        return;
    smrf_add_rod(world, SMRF_XYZ(0, height, 0), tip, 0.045f, colour);
    smrf_scene_begin(world->scene, SMRF_ID_STATIC);
    smrf_add_ball(world, tip, SMRF_XYZ(0.4f, 0.1f, 0.2f), colour);
}

/* A border, a field and a symbol, which follow the plate's outline. Its back is bare. */
static smrf_xyz_t plate(smrf_spot_t *spot)
{
    const smrf_solid_t *solid = spot->solid;
    const smrf_xyz_t q = spot->local / spot->half * SMRF_XYZ(1, 1, 0);
    if (spot->normal[2] > -0.5f)
        return GREY(0.25f);
    float out = smrf_maxf(smrf_maxf(fabsf(q[0]), fabsf(q[1])), smrf_xyz_length(q * solid->round));
    for (int i = 0; i < solid->cut_count; i++)
        out = smrf_maxf(out, smrf_xyz_dot(q, solid->cuts[i]));
    const float blur = spot->blur[1] / spot->half[1];
    const bool bordered = spot->colour[0] > 5 * spot->colour[1];
    const smrf_xyz_t field = bordered ? GREY(0.8f) : spot->colour,
                     ink = field[1] > 0.35f ? GREY(0.02f) : GREY(0.8f);
    const float symbol =
        smrf_band(out, solid->style[0], blur) *
        smrf_lettering(spot->local[0], spot->local[1], 0.35f, spot->blur[1], solid->seed);
    return smrf_xyz_mix(bordered ? spot->colour : ink, smrf_xyz_mix(field, ink, symbol),
                        smrf_band(out, bordered ? 0.72f : 0.92f, blur));
}

static void add_plate(smrf_world_t *world, float y, smrf_xyz_t half, bool any_shape, uint32_t seed)
{
    static const smrf_material_t material = {plate, .grain = 0.02f};
    static const smrf_xyz_t colours[] = {
        {0.55f, 0.03f, 0.03f}, {0.03f, 0.15f, 0.55f}, {0.8f, 0.55f, 0.04f}, {0.8f, 0.8f, 0.8f}};
    const int shape = any_shape ? BELOW(seed, 5) : 0; /* oblong, round twice, triangle, diamond */
    smrf_scene_begin(world->scene, CHANCE(seed, 0.25f) ? SMRF_ID_STATIC : SMRF_ID_TRAFFIC_SIGN);
    const bool back = world->scene->next.id == SMRF_ID_STATIC;
    smrf_solid_t *solid =
        smrf_add_box(world, back ? &smrf_matt : &material, SMRF_XYZ(0, y, -0.1f), half,
                     back ? steel(FORK(seed))
                          : colours[shape == 3   ? 0
                                    : shape == 4 ? 2
                                    : shape      ? BELOW(seed, 2)
                                                 : 1 + BELOW(seed, 3)],
                     seed);
    solid->style[0] = shape ? 0.5f : 0.8f; /* the symbol's size */
    solid->round = shape == 1 || shape == 2 ? SMRF_XYZ(1, 1, 0) : GREY(0);
    const float up = shape == 3 && CHANCE(seed, 0.4f) ? -1 : 1;
    for (int i = 0; i < (shape == 3 ? 2 : shape == 4 ? 4 : 0); i++)
        smrf_solid_cut(solid, (shape == 3 ? 2.0f : 1) * (i & 1 ? 1.0f : -1), i & 2 ? -1 : up, 0);
}

void smrf_add_sign(smrf_world_t *world, uint32_t seed)
{
    const bool large = CHANCE(seed, 0.15f);
    const float size = large ? DRAW(seed, 0.6f, 1.4f) : DRAW(seed, 0.27f, 0.48f),
                height = DRAW(seed, 1.4f, 3.2f) + size;
    smrf_scene_begin(world->scene, SMRF_ID_POLE);
    for (int i = large ? -1 : 0; i <= large; i += 2)
        add_post(world, 0.7f * size * (float)i, 0, height, DRAW(seed, 0.035f, 0.06f),
                 steel(FORK(seed)));
    add_plate(world, height, SMRF_XYZ(size, large ? size * DRAW(seed, 0.4f, 1.2f) : size, 0.02f),
              !large, FORK(seed));
    if (!large && CHANCE(seed, 0.45f))
        add_plate(world, height - 1.9f * size, SMRF_XYZ(0.85f * size, 0.8f * size, 0.02f),
                  CHANCE(seed, 0.5f), FORK(seed));
}

static smrf_xyz_t signal(smrf_spot_t *spot)
{
    static const smrf_xyz_t lamps[] = {{0.05f, 0.9f, 0.5f}, {1, 0.5f, 0.03f}, {1, 0.05f, 0.03f}};
    const int lit = BELOW(spot->solid->seed, 4);
    const float lens =
        smrf_band(smrf_xyz_length(SMRF_XYZ(spot->local[0], smrf_wrap(spot->local[1], 0.3f), 0)),
                  0.1f, spot->blur[1]);
    if (spot->normal[2] > -0.5f)
        return spot->colour;
    const bool on = lit < 3 && fabsf(spot->local[1] - 0.3f * (float)(lit - 1)) < 0.15f;
    spot->glow = on ? lens : 0;
    return smrf_xyz_mix(spot->colour, on ? lamps[lit] : GREY(0.01f), lens);
}

void smrf_add_traffic_light(smrf_world_t *world, float inward, uint32_t seed)
{
    static const smrf_material_t material = {signal, .grain = 0.1f};
    const float arm = CHANCE(seed, 0.35f) ? inward * DRAW(seed, 2.5f, 6) : 0,
                height = arm != 0 ? 6 : DRAW(seed, 3, 3.8f);
    const smrf_xyz_t half = {DRAW(seed, 0.15f, 0.24f), 0.5f, 0.16f},
                     colour = GREY(SCALE(seed, 0.012f, 0.1f));
    smrf_scene_begin(world->scene, SMRF_ID_POLE);
    add_post(world, 0, 0, height, DRAW(seed, 0.055f, 0.12f), steel(seed));
    if (arm != 0)
        smrf_add_rod(world, SMRF_XYZ(0, height, 0), SMRF_XYZ(arm, height + 0.3f, 0), 0.06f,
                     steel(seed));
    smrf_scene_begin(world->scene, SMRF_ID_TRAFFIC_LIGHT);
    smrf_add_box(world, &material, SMRF_XYZ(SPREAD(seed, 0.25f), DRAW(seed, 2.5f, 3), -0.22f), half,
                 colour, seed);
    if (arm != 0)
        smrf_add_box(world, &material, SMRF_XYZ(arm, height - 0.2f, -0.22f), half, colour, seed);
}

static smrf_xyz_t banded(smrf_spot_t *spot)
{
    const uint32_t seed = spot->solid->seed;
    return smrf_xyz_mix(
        spot->colour, CHANCE(seed, 0.5f) ? GREY(0.02f) : SMRF_XYZ(0.55f, 0.04f, 0.03f),
        smrf_stripes(spot->local[1] - 0.25f, 0.1f, DRAW(seed, 0.4f, 1.5f), spot->blur[1]));
}

void smrf_add_bollard(smrf_world_t *world, uint32_t seed)
{
    static const smrf_material_t material = {banded, .grain = 0.05f};
    smrf_scene_begin(world->scene, SMRF_ID_POLE);
    if (CHANCE(seed, 0.5f))
        add_post(world, 0, 0, DRAW(seed, 0.8f, 1.2f), DRAW(seed, 0.04f, 0.09f), steel(FORK(seed)));
    else
        smrf_add_box(world, &material, SMRF_XYZ(0, 0.52f, 0),
                     SMRF_XYZ(SCALE(seed, 0.05f, 0.13f), 0.52f, 0.04f), GREY(0.8f), seed);
}

/* A hoarding on a leg, an advertising column, or a bin or cabinet. */
void smrf_add_clutter(smrf_world_t *world, uint32_t seed)
{
    const int kind = BELOW(seed, 6);
    smrf_xyz_t half = {DRAW(seed, 0.2f, 0.55f), DRAW(seed, 0.4f, 0.8f), DRAW(seed, 0.2f, 0.5f)};
    float foot = 0;
    smrf_scene_begin(world->scene, SMRF_ID_STATIC);
    if (kind < 2) {
        half = SMRF_XYZ(DRAW(seed, 0.4f, 1.8f), DRAW(seed, 0.5f, 1.3f), 0.08f);
        foot = DRAW(seed, 0.3f, 2.6f);
        add_post(world, 0, 0, foot, 0.1f, steel(FORK(seed)));
    }
    half = kind == 2 ? SMRF_XYZ(0.6f, 1.6f, 0.6f) : half;
    smrf_add_box(world, kind < 4 ? &smrf_lettered : &smrf_weathered, SMRF_XYZ(0, foot + half[1], 0),
                 half, kind < 4 ? smrf_any_colour(FORK(seed)) : steel(FORK(seed)), FORK(seed))
        ->round = kind == 2 ? UPRIGHT_CYLINDER : GREY(0);
}
