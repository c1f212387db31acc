/* One side of the road, from its edge outwards: some of a second carriageway, parked cars, rails, a
 * verge and a pavement, and then plots with buildings, woods or fields. */
#include "core/render/varied/world.h"

#define PIECE_M 5.0f /* what follows the road's curve is made of straight pieces this long */

typedef struct {
    smrf_world_t *world;
    smrf_district_t district;
    float u, side;   /* how far out the side is laid, and which way is out */
    float near, far; /* the stretch of z that is being furnished */
} side_t;

/* Stands this far beyond what is laid, unless that is on the crossing. */
static bool stand(const side_t *at, float out, float z, float turn, float radius)
{
    return !smrf_on_crossing(at->world, z, radius) &&
           smrf_stand(at->world, at->u + at->side * out, z, turn, radius + 4);
}

/* The z of the middle of one of the stretch's pieces. */
static float piece_z(const side_t *at, int index)
{
    return smrf_maxf(at->near, 0) + PIECE_M * ((float)index + 0.5f);
}

/* The length of the piece at the frame's origin, with a little overlap. */
static float piece_length(const side_t *at)
{
    return PIECE_M / at->world->scene->next.axes[2][2] + 0.1f;
}

/* A fence, wall, guard rail or, for vegetation, a hedge. */
static void add_boundary(const side_t *at, float out, smrf_label_id_t id, uint32_t seed)
{
    for (int i = 0; piece_z(at, i) < smrf_minf(at->far, 130); i++) {
        if (!stand(at, out, piece_z(at, i), 0, PIECE_M / 2))
            continue;
        if (id == SMRF_ID_VEGETATION)
            smrf_add_bush(
                at->world,
                SMRF_XYZ(DRAW(seed, 0.4f, 0.8f), SCALE(seed, 0.45f, 1.4f), piece_length(at) / 2),
                true, seed);
        else
            smrf_add_barrier(at->world, id, piece_length(at), seed);
    }
}

static void add_tree_row(const side_t *at, float out, float scatter, float spacing, float height,
                         bool to_the_ground, uint32_t seed)
{
    for (float z = at->near + DRAW(seed, 0, spacing); z < at->far; seed = FORK(seed)) {
        if (stand(at, out + DRAW(seed, 0, scatter), z, 0, 2))
            smrf_add_tree(at->world, height * DRAW(seed, 0.7f, 1.3f), to_the_ground, FORK(seed));
        z += spacing * DRAW(seed, 0.6f, 1.4f) * (1 + z / 250);
    }
}

static void add_bushes(const side_t *at, float out, float scatter, float spacing, float size,
                       uint32_t seed)
{
    for (float z = smrf_maxf(at->near, 0); z < smrf_minf(at->far, 130); seed = FORK(seed)) {
        const float radius = size * SCALE(seed, 0.55f, 1.5f);
        if (stand(at, out + radius + DRAW(seed, 0, scatter), z, 0, radius))
            smrf_add_bush(at->world,
                          SMRF_XYZ(radius, radius * DRAW(seed, 0.6f, 1.1f), radius * 1.3f), false,
                          FORK(seed));
        z += spacing * size * DRAW(seed, 0.5f, 1.5f) * (1 + z / 100);
    }
}

static void add_parked_cars(const side_t *at, float out, float turn, uint32_t seed)
{
    const float full = DRAW(seed, 0.35f, 1);
    for (float z = smrf_maxf(at->near, 0) + DRAW(seed, 1, 6); z < smrf_minf(at->far, SMRF_NEAR_M);
         seed = FORK(seed)) {
        if (CHANCE(seed, full) &&
            stand(at, out + SPREAD(seed, 0.2f), z,
                  turn + SPREAD(seed, 0.05f) +
                      (CHANCE(seed, at->side < 0 ? 0.6f : 0.15f) ? HALF_TURN : 0),
                  2))
            smrf_add_car(at->world, FORK(seed));
        z += turn == 0 ? DRAW(seed, 5.2f, 6.5f) : DRAW(seed, 2.6f, 3.2f);
    }
}

/* Lamps or posts in a row, and signs and other things here and there. */
static void add_street_furniture(const side_t *at, float width, uint32_t seed)
{
    const uint32_t row = FORK(seed);
    const bool posts = CHANCE(row, at->district >= SMRF_COUNTRY ? 0.7f : 0.2f);
    const float spacing =
        posts && at->district < SMRF_COUNTRY ? DRAW(row, 1.5f, 5) : DRAW(row, 18, 45);
    for (float z = DRAW(row, 3, 3 + spacing); CHANCE(row, 0.7f) && z < (posts ? 60 : 150);
         z += spacing)
        if (stand(at, width * DRAW(row, 0.2f, 0.6f), z, 0, 0))
            posts ? smrf_add_bollard(at->world, row) : smrf_add_lamp(at->world, -at->side, row);
    for (int i = BELOW(seed, at->district >= SMRF_COUNTRY ? 3 : 5); i > 0; i--, seed = FORK(seed))
        if (stand(at, 0.3f + width * DRAW(seed, 0, 0.8f), SCALE(seed, 6, 70), SPREAD(seed, 0.4f),
                  0))
            CHANCE(seed, 0.7f) ? smrf_add_sign(at->world, FORK(seed))
                               : smrf_add_clutter(at->world, FORK(seed));
}

/* Lays a strip, between kerbs if it is raised. The caller moves past it. */
static smrf_strip_t *lay(const side_t *at, smrf_strip_kind_t kind, float width, bool raised,
                         uint32_t seed)
{
    for (float z = PIECE_M / 2; raised && z < 70; z += PIECE_M)
        if (stand(at, width / 2, z, 0, PIECE_M / 2))
            smrf_add_raised(at->world, width, piece_length(at), seed);
    return smrf_add_strip(at->world, kind, at->u, at->u + at->side * width, seed);
}

static float add_verge(const side_t *at, uint32_t seed)
{
    const bool rural = at->district >= SMRF_COUNTRY;
    const float width = SCALE(seed, 1.2f, 8);
    lay(at, SMRF_STRIP_GRASS, width, CHANCE(seed, rural ? 0.1f : 0.6f), FORK(seed));
    add_street_furniture(at, width, FORK(seed));
    if (CHANCE(seed, at->district == SMRF_MOTORWAY ? 0.8f : rural ? 0.22f : 0.04f))
        add_boundary(at, 0.6f, SMRF_ID_GUARD_RAIL, FORK(seed));
    else if (CHANCE(seed, 0.1f))
        add_boundary(at, width / 2,
                     width > 2 && CHANCE(seed, 0.5f) ? SMRF_ID_VEGETATION : SMRF_ID_FENCE,
                     FORK(seed));
    if (CHANCE(seed, rural ? 0.12f : 0.4f))
        add_tree_row(at, 0.6f * width, 0, DRAW(seed, 8, 22), DRAW(seed, 6, 15), false, FORK(seed));
    for (float z = 5; CHANCE(seed, 0.45f) && z < 40; z += PIECE_M)
        if (stand(at, width / 2, z, 0, PIECE_M / 2))
            smrf_add_weeds(
                at->world,
                SMRF_XYZ(width / 2, DRAW(seed, 0.25f, 0.5f), piece_length(at) / 2 + 0.4f), seed);
    return width;
}

static float add_pavement(const side_t *at, uint32_t seed)
{
    const float width = SCALE(seed, 1.4f, at->district == SMRF_TOWN ? 7 : 3.5f);
    lay(at, SMRF_STRIP_PAVEMENT, width, CHANCE(seed, 0.8f), FORK(seed));
    add_street_furniture(at, 0.5f * width, FORK(seed));
    if (width > 3 && CHANCE(seed, 0.4f))
        add_tree_row(at, 0.8f, 0, DRAW(seed, 8, 20), DRAW(seed, 6, 13), false, FORK(seed));
    for (int i = BELOW(seed, at->district == SMRF_TOWN ? 12 : 5) - 1; i > 0;
         i--, seed = FORK(seed)) {
        const float turn =
            (CHANCE(seed, 0.5f) ? HALF_TURN : 0) + SPREAD(seed, CHANCE(seed, 0.3f) ? 1.6f : 0.2f);
        if (stand(at, width * DRAW(seed, 0.2f, 0.85f), SCALE(seed, 6, 45), turn, 0))
            CHANCE(seed, 0.7f) ? smrf_add_person(at->world, FORK(seed))
                               : smrf_add_cycle(at->world, CHANCE(seed, 0.5f), FORK(seed));
    }
    return width;
}

static float add_parking(const side_t *at, uint32_t seed)
{
    const bool along = CHANCE(seed, 0.7f);
    const float width = along ? 2.1f : 5;
    lay(at, CHANCE(seed, 0.5f) ? SMRF_STRIP_PARKING : SMRF_STRIP_ROAD, width, false, FORK(seed));
    add_parked_cars(at, width / 2, along ? 0 : at->side * DRAW(seed, 0.9f, 1.6f), FORK(seed));
    return width;
}

static float add_rails(const side_t *at, uint32_t seed)
{
    const float width = CHANCE(seed, 0.7f) ? 6.4f : 3.2f;
    lay(at, SMRF_STRIP_RAILS, width, false, FORK(seed));
    add_street_furniture(at, 0.5f, FORK(seed));
    if (CHANCE(seed, 0.25f) && stand(at, 1.6f, DRAW(seed, 20, 70), 0, 0))
        smrf_add_heavy_vehicle(at->world, SMRF_ID_TRAIN, FORK(seed));
    return width;
}

static float add_carriageway(const side_t *at, uint32_t seed)
{
    const int lanes = 1 + BELOW(seed, 2);
    const float lane = DRAW(seed, 3, 3.6f);
    lay(at, SMRF_STRIP_ROAD, lane * (float)lanes, false, FORK(seed))->lanes = lanes;
    for (int i = 0; i < lanes; i++, seed = FORK(seed))
        smrf_add_traffic(at->world, at->u + at->side * lane * ((float)i + 0.5f), 4,
                         at->side < 0 ? HALF_TURN : 0, FORK(seed));
    return lane * (float)lanes;
}

static void add_buildings(const side_t *at, float out, bool terraced, uint32_t seed)
{
    const float height = terraced ? DRAW(seed, 2.5f, 9) : SCALE(seed, 1.5f, 6);
    for (float z = at->near; z < at->far; seed = FORK(seed)) {
        const smrf_xyz_t half = {DRAW(seed, 4, 7), height * DRAW(seed, 0.7f, 1.2f),
                                 SCALE(seed, 4, CHANCE(seed, 0.2f) ? 20 : 9)};
        const float back = out + half[0] + DRAW(seed, 0, terraced ? 0.6f : 5);
        if (stand(at, back, z + half[2], terraced ? 0 : SPREAD(seed, 0.15f), half[2]))
            smrf_add_building(at->world, half, FORK(seed));
        z += 2 * half[2] + (terraced && CHANCE(seed, 0.85f) ? 0 : DRAW(seed, 3, 12));
    }
}

static void add_gardens(const side_t *at, uint32_t seed)
{
    static const smrf_label_id_t boundaries[] = {SMRF_ID_VEGETATION, SMRF_ID_VEGETATION,
                                                 SMRF_ID_FENCE, SMRF_ID_WALL};
    const float depth = SCALE(seed, 2, 16);
    if (CHANCE(seed, 0.7f))
        add_boundary(at, 0.6f, PICK(seed, boundaries), FORK(seed));
    add_bushes(at, 0.5f, 0.5f * depth, SCALE(seed, 2, 12), DRAW(seed, 0.8f, 2), FORK(seed));
    add_tree_row(at, 2, depth, SCALE(seed, 8, 40), DRAW(seed, 6, 14), CHANCE(seed, 0.3f),
                 FORK(seed));
    add_buildings(at, depth, CHANCE(seed, 0.2f), FORK(seed));
    add_tree_row(at, depth + 18, 15, 14, 14, true, FORK(seed));
}

static void add_wood(const side_t *at, float out, uint32_t seed)
{
    const float height = SCALE(seed, 7, 22);
    if (CHANCE(seed, 0.8f))
        add_bushes(at, out, 1.5f, DRAW(seed, 1, 2.2f), DRAW(seed, 1, 2.8f), FORK(seed));
    add_tree_row(at, out + 0.22f * height, 3, 0.45f * height, height, CHANCE(seed, 0.6f),
                 FORK(seed));
    add_tree_row(at, out + 0.7f * height, 5, 0.45f * height, 1.15f * height, true, FORK(seed));
    add_bushes(at, out + 0.6f * height, 3, 1.2f, 4, FORK(seed));
}

/* With a wood along its top. */
static void add_embankment(const side_t *at, uint32_t seed)
{
    const float run = DRAW(seed, 3, 9), rise = run * DRAW(seed, 0.15f, 0.6f);
    for (int i = 0; piece_z(at, i) < smrf_minf(at->far, 150); i++)
        if (stand(at, run, piece_z(at, i), 0, run))
            smrf_add_bank(at->world, SMRF_XYZ(run, rise, piece_length(at) / 2 + 0.3f), at->side,
                          seed);
    add_wood(at, run, FORK(seed));
}

static void add_field(const side_t *at, uint32_t seed)
{
    const float depth = SCALE(seed, 8, 120);
    if (CHANCE(seed, 0.15f))
        add_boundary(at, 1, SMRF_ID_FENCE, FORK(seed));
    if (CHANCE(seed, 0.3f) && stand(at, 8, (at->near + at->far) / 2, 0, 20))
        smrf_add_mound(at->world,
                       SMRF_XYZ(8, DRAW(seed, 0.8f, 4), smrf_minf(at->far - at->near, 80) / 1.6f),
                       FORK(seed));
    add_tree_row(at, 2, depth, SCALE(seed, 15, 150), DRAW(seed, 5, 14), CHANCE(seed, 0.4f),
                 FORK(seed));
    add_bushes(at, 1, depth / 2, SCALE(seed, 4, 40), 1.5f, FORK(seed));
    if (CHANCE(seed, 0.25f))
        add_buildings(at, depth + 5, false, FORK(seed));
    if (CHANCE(seed, 0.7f))
        add_wood(at, depth + 4, FORK(seed));
}

static void add_plot(const side_t *at, uint32_t seed)
{
    /* For each district, the chance of a terrace, and of that or gardens, a car park, a wood. */
    static const float chances[][4] = {[SMRF_TOWN] = {0.6f, 0.78f, 0.86f, 0.97f},
                                       [SMRF_SUBURB] = {0.05f, 0.36f, 0.42f, 0.68f},
                                       [SMRF_COUNTRY] = {0, 0.06f, 0.06f, 0.45f},
                                       [SMRF_MOTORWAY] = {0, 0.02f, 0.02f, 0.65f}};
    const float *chance = chances[at->district], draw = DRAW(seed, 0, 1);
    if (draw < chance[0]) {
        add_buildings(at, 0, true, FORK(seed));
    } else if (draw < chance[1]) {
        add_gardens(at, FORK(seed));
    } else if (draw < chance[2]) {
        add_parked_cars(at, 3, 1.57f, FORK(seed));
        add_tree_row(at, 6, 3, DRAW(seed, 8, 30), 10, false, FORK(seed));
        add_buildings(at, DRAW(seed, 8, 25), true, FORK(seed));
    } else if (draw < chance[3]) {
        const bool bounded = CHANCE(seed, 0.25f);
        if (bounded)
            add_boundary(at, 0.2f, CHANCE(seed, 0.6f) ? SMRF_ID_WALL : SMRF_ID_FENCE, FORK(seed));
        if (CHANCE(seed, 0.25f))
            add_embankment(at, FORK(seed));
        else
            add_wood(at, bounded ? 1.5f : 0.3f, FORK(seed));
    } else {
        add_field(at, FORK(seed));
    }
}

void smrf_add_roadside(smrf_world_t *world, smrf_district_t district, float u, float side,
                       uint32_t seed)
{
    side_t at = {world, district, u, side, SMRF_BEHIND_M, SMRF_FAR_M};
    const bool town = district == SMRF_TOWN, rural = district >= SMRF_COUNTRY;
    if (CHANCE(seed, 0.06f)) {
        lay(&at, SMRF_STRIP_HATCHED, 2.5f, false, FORK(seed));
        at.u += side * 2.5f;
    }
    if (CHANCE(seed, side > 0 ? 0.06f : district == SMRF_MOTORWAY ? 0.9f : 0.25f)) {
        at.u += side * add_verge(&at, FORK(seed));
        at.u += side * add_carriageway(&at, FORK(seed));
    }
    if (!rural && CHANCE(seed, town ? 0.6f : 0.25f))
        at.u += side * add_parking(&at, FORK(seed));
    if (rural || CHANCE(seed, town ? 0.15f : 0.55f))
        at.u += side * add_verge(&at, FORK(seed));
    if (CHANCE(seed, 0.08f))
        at.u += side * add_rails(&at, FORK(seed));
    if (town || CHANCE(seed, rural ? 0.15f : 0.7f))
        at.u += side * add_pavement(&at, FORK(seed));
    if (town)
        lay(&at, SMRF_STRIP_PARKING, 40, false, FORK(seed));
    for (; at.near < SMRF_FAR_M; at.near = at.far, seed = FORK(seed)) {
        at.far = smrf_minf(smrf_maxf(at.near, 0) * 1.5f + SCALE(seed, 18, 110), SMRF_FAR_M);
        add_plot(&at, FORK(seed));
    }
}
