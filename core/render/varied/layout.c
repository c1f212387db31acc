/* Lays out the camera's road, its traffic, a crossing, and what closes the view. */
#include "core/render/varied/world.h"

static smrf_xyz_t strip_colour(const smrf_world_t *world, smrf_strip_kind_t kind, uint32_t seed)
{
    static const smrf_xyz_t stones[] = {{1, 0.97f, 0.93f}, {1, 1, 1},       {1, 0.9f, 0.8f},
                                        {1, 0.95f, 0.9f},  {1, 0.6f, 0.5f}, {1, 0.85f, 0.65f}};
    if (kind == SMRF_STRIP_GRASS)
        return TINT(seed, world->grass, 0.12f);
    if (kind == SMRF_STRIP_RAILS)
        return SMRF_XYZ(1, DRAW(seed, 0.6f, 0.85f), 0.5f) * DRAW(seed, 0.08f, 0.22f);
    if (kind == SMRF_STRIP_PAVEMENT || kind == SMRF_STRIP_PARKING)
        return PICK(seed, stones) * SCALE(seed, 0.11f, 0.45f);
    return world->strip_count
               ? world->strips[0].colour * DRAW(seed, 0.8f, 1.25f)
               : TINT(seed, SMRF_XYZ(1.02f, 1, 0.98f), 0.04f) * SCALE(seed, 0.1f, 0.3f);
}

smrf_strip_t *smrf_add_strip(smrf_world_t *world, smrf_strip_kind_t kind, float from, float to,
                             uint32_t seed)
{
    smrf_strip_t *strip = &world->strips[smrf_min(world->strip_count, SMRF_MAX_STRIPS - 1)];
    *strip = (smrf_strip_t){kind,
                            smrf_minf(from, to),
                            smrf_maxf(from, to),
                            1,
                            strip_colour(world, kind, FORK(seed)),
                            FORK(seed)};
    world->strip_count = (int)(strip - world->strips) + 1;
    return strip;
}

/* Returns its length. */
static float add_road_user(smrf_world_t *world, bool roomy, uint32_t seed)
{
    if (roomy && CHANCE(seed, 0.1f))
        return smrf_add_heavy_vehicle(world, CHANCE(seed, 0.65f) ? SMRF_ID_TRUCK : SMRF_ID_BUS,
                                      FORK(seed));
    if (CHANCE(seed, 0.95f))
        return smrf_add_car(world, FORK(seed));
    smrf_add_cycle(world, true, FORK(seed));
    return 2;
}

void smrf_add_traffic(smrf_world_t *world, float u, float z, float turn, uint32_t seed)
{
    const float gap = SCALE(seed, 18, 220);
    for (z += gap * DRAW(seed, 0, 0.5f); z < 130; seed = FORK(seed)) {
        if (smrf_stand(world, u + SPREAD(seed, 0.35f), z, turn + SPREAD(seed, 0.05f), 6))
            z += add_road_user(world, z > 12, FORK(seed));
        z += 3 + gap * DRAW(seed, 0, 1);
    }
}

/* Vehicles that cross or turn, people on foot, and signals at the corners. */
static void furnish_crossing(smrf_world_t *world, uint32_t seed)
{
    const smrf_strip_t *road = &world->strips[0];
    for (int i = BELOW(seed, 7); i > 0; i--, seed = FORK(seed)) {
        const float z = world->crossing_z + SPREAD(seed, 0.8f * world->crossing_reach);
        const float turn = (CHANCE(seed, 0.5f) ? 0.5f : -0.5f) * HALF_TURN +
                           (CHANCE(seed, 0.4f) ? SPREAD(seed, 1.2f) : 0);
        if (z > 6 && smrf_stand(world, SPREAD(seed, 0.9f * z), z, turn, 6))
            add_road_user(world, z > 14, FORK(seed));
    }
    for (int i = 0; i < 10; i++, seed = FORK(seed)) {
        const float side = i & 1 ? 1 : -1,
                    u = (i & 1 ? road->high : road->low) + side * SCALE(seed, 0.5f, 14);
        const float z =
            world->crossing_z + (i & 2 ? 1.0f : -1) * (world->crossing_reach + DRAW(seed, 0.5f, 3));
        if (z < 4 || CHANCE(seed, 0.25f) ||
            !smrf_stand(world, u, z, CHANCE(seed, 0.3f) ? SPREAD(seed, 3) : 0, 6))
            continue;
        if (CHANCE(seed, 0.45f))
            smrf_add_traffic_light(world, -side, FORK(seed));
        else if (CHANCE(seed, 0.7f))
            smrf_add_sign(world, FORK(seed));
        else
            smrf_add_person(world, FORK(seed));
    }
}

static void add_people_on_the_road(smrf_world_t *world, uint32_t seed)
{
    const float z = SCALE(seed, 6, 28);
    for (int i = BELOW(seed, 5); i >= 0; i--, seed = FORK(seed)) {
        smrf_stand(world, SPREAD(seed, 0.6f * z), z + DRAW(seed, 0, 3), SPREAD(seed, HALF_TURN), 1);
        CHANCE(seed, 0.75f) ? smrf_add_person(world, FORK(seed))
                            : smrf_add_cycle(world, true, FORK(seed));
    }
}

static void enclose(smrf_world_t *world, const smrf_strip_t *road, uint32_t seed)
{
    const float margin = DRAW(seed, 0.8f, 2.5f), piece = 8;
    smrf_add_strip(world, SMRF_STRIP_PAVEMENT, road->low - 9, road->high + 9, FORK(seed));
    for (int i = -1; (float)i * piece < SMRF_FAR_M; i++) {
        smrf_stand(world, (road->low + road->high) / 2, (float)i * piece, 0, 0);
        smrf_add_tunnel(world, (road->high - road->low) / 2 + margin,
                        0.5f + piece / world->scene->next.axes[2][2], seed);
    }
}

/* A line of trees and buildings across the whole view, and hills behind it. */
static void add_skyline(smrf_world_t *world, smrf_district_t district, uint32_t seed)
{
    const float z = district == SMRF_TOWN ? SCALE(seed, 45, 220) : SCALE(seed, 90, 500);
    const float built = district == SMRF_TOWN ? DRAW(seed, 0.2f, 1) : DRAW(seed, -0.2f, 0.3f);
    for (int i = BELOW(seed, 8) - 4; i > 0; i--, seed = FORK(seed)) {
        smrf_stand(world, 0, 0, 0, 0);
        world->origin = SMRF_XYZ(SPREAD(seed, 900), 0, DRAW(seed, 800, 1200));
        smrf_add_wooded_hill(world, SMRF_XYZ(DRAW(seed, 300, 900), DRAW(seed, 15, 90), 250),
                             FORK(seed));
    }
    for (float x = -1.1f * z; x < 1.1f * z; seed = FORK(seed)) {
        const float size = DRAW(seed, 4, 9) * (1 + z / 500), at = z * DRAW(seed, 1, 1.2f);
        smrf_stand(world, x - smrf_road_x(world, at), at, SPREAD(seed, 0.3f), size);
        if (CHANCE(seed, built))
            smrf_add_building(world, SMRF_XYZ(size, DRAW(seed, 2, 8), 6), FORK(seed));
        else
            smrf_add_tree(world, size * DRAW(seed, 1.5f, 2.6f), true, FORK(seed));
        x += size * DRAW(seed, 0.5f, 1.3f);
    }
}

const smrf_world_t *smrf_varied_lay_out(smrf_scene_t *scene, smrf_arena_t *arena, uint64_t street,
                                        float focal_px)
{
    static const smrf_district_t districts[] = {
        SMRF_TOWN,   SMRF_TOWN,   SMRF_TOWN,   SMRF_COUNTRY, SMRF_SUBURB,  SMRF_SUBURB,
        SMRF_SUBURB, SMRF_SUBURB, SMRF_SUBURB, SMRF_COUNTRY, SMRF_COUNTRY, SMRF_MOTORWAY};
    smrf_world_t *world = SMRF_ZERO(arena, smrf_world_t, 1);
    if (!world)
        return NULL;
    const uint32_t seed = FORK(~(uint32_t)street);
    const smrf_district_t district = PICK(seed, districts);
    smrf_scene_clear(scene, smrf_varied_rig(street).height_m);
    world->scene = scene;
    world->focal_px = focal_px;
    world->offset = SPREAD(seed, 0.5f);
    world->slope = SPREAD(seed, CHANCE(seed, 0.2f) ? 0.45f : 0.05f);
    world->bend = SPREAD(seed, CHANCE(seed, 0.35f) ? 0.012f : 0.001f);
    const bool tunnel = district == SMRF_MOTORWAY && CHANCE(seed, 0.2f);
    if (district != SMRF_MOTORWAY && CHANCE(seed, 0.38f)) {
        world->crossing_reach = SCALE(seed, 3, 14);
        world->crossing_z = world->crossing_reach + SCALE(seed, 5, 45) - 4;
    }
    smrf_choose_daylight(world, tunnel, FORK(seed));
    smrf_choose_season(world, FORK(seed));
    smrf_add_ground(world);

    const float lane = DRAW(seed, 2.9f, 4.1f);
    const int left =
                  BELOW(seed, district == SMRF_MOTORWAY ? 2 : 6) > 0 ? 1 + CHANCE(seed, 0.25f) : 0,
              right = CHANCE(seed, 0.3f);
    smrf_strip_t *road = smrf_add_strip(world, SMRF_STRIP_ROAD, -lane * ((float)left + 0.5f),
                                        lane * ((float)right + 0.5f), FORK(seed));
    road->lanes = left + 1 + right;
    for (int i = -left; i <= right; i++) {
        const bool oncoming =
            i < 0 && i == -left && district != SMRF_MOTORWAY && CHANCE(seed, 0.75f);
        smrf_add_traffic(world, lane * (float)i, i ? 3 : 7, oncoming ? HALF_TURN : 0,
                         FORK(seed + (uint32_t)i));
    }
    if (world->crossing_reach > 0)
        furnish_crossing(world, FORK(seed));
    if (district <= SMRF_SUBURB && CHANCE(seed, 0.3f))
        add_people_on_the_road(world, FORK(seed));
    if (tunnel) {
        enclose(world, road, FORK(seed));
        return world;
    }
    if (CHANCE(seed, district == SMRF_MOTORWAY ? 0.25f : 0.02f) &&
        smrf_stand(world, 0, SCALE(seed, 15, 90), SPREAD(seed, 0.3f), 60))
        smrf_add_bridge(world, road->low, road->high, FORK(seed));
    add_skyline(world, district, FORK(seed));
    smrf_add_roadside(world, district, road->low, -1, FORK(seed));
    smrf_add_roadside(world, district, road->high, 1, FORK(seed));
    return world;
}
