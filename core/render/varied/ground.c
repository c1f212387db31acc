/* The ground is one plane, painted with the strips of the cross-section, and labelled by them. */
#include "core/render/varied/world.h"

#define KERB_HEIGHT_M 0.11f

/* A point of a strip: from its low edge, and down the road. */
typedef struct {
    smrf_spot_t *spot;
    const smrf_strip_t *strip;
    float u, z, width;
    float du, dz; /* a pixel's extent */
} place_t;

static float noise_at(const place_t *at, float across, float along)
{
    return smrf_noise(SMRF_XYZ(at->u * across, (float)(at->strip->seed & 255), at->z * along));
}

/* With tracks of tyres, repairs and cracks. */
static smrf_xyz_t asphalt(const place_t *at)
{
    const uint32_t seed = at->strip->seed;
    const float wear = DRAW(seed, 0.4f, 2.2f), patchy = noise_at(at, 0.5f, 0.2f);
    float shade = 1 + wear * (0.13f * noise_at(at, 1.6f, 0.03f) + 0.12f * patchy +
                              0.06f * noise_at(at, 5, 0.8f));
    const uint32_t repair = smrf_cell_bits(
        SMRF_XYZ(at->u / DRAW(seed, 0.8f, 3), (float)(seed & 255), at->z / DRAW(seed, 1, 12)));
    if (CHANCE(repair, DRAW(seed, -0.15f, 0.25f)))
        shade *= DRAW(repair, 0.55f, 1.4f);
    if (CHANCE(seed, 0.55f))
        shade *= 1 - 0.6f * smrf_band(noise_at(at, 0.45f, 0.07f) + 0.04f * patchy, 0.012f,
                                      0.7f * at->du + 0.1f * at->dz);
    at->spot->grain = DRAW(seed, 0.04f, 0.24f);
    return at->strip->colour * shade;
}

static float arrow(const place_t *at, float lane)
{
    const float u = smrf_wrap(at->u - lane / 2, lane);
    const float z = smrf_wrap(at->z + DRAW(at->strip->seed, 0, 20), 20);
    return smrf_band(u, z > 0.6f ? 0.2f * smrf_maxf(2.5f - z, 0) : 0.08f, at->du) *
           smrf_band(z, 2.5f, at->dz);
}

static float lane_markings(const place_t *at)
{
    const uint32_t seed = at->strip->seed;
    const float lane = at->width / (float)at->strip->lanes, half = DRAW(seed, 0.05f, 0.11f);
    const float period = DRAW(seed, 4, 14),
                from_edge = at->width / 2 - fabsf(at->u - at->width / 2);
    float paint = CHANCE(seed, 0.2f) ? arrow(at, lane) : 0;
    if (from_edge > 1 && CHANCE(seed, 0.85f))
        paint += smrf_stripes(at->u, half, lane, at->du) *
                 (CHANCE(seed, 0.15f)
                      ? 1
                      : smrf_stripes(at->z, period * DRAW(seed, 0.15f, 0.3f), period, at->dz));
    if (CHANCE(seed, 0.55f))
        paint += smrf_band(from_edge - 0.3f, half * DRAW(seed, 1, 1.6f), at->du);
    return paint;
}

/* A factor on the road's colour. */
static smrf_xyz_t cycle_lane(const place_t *at)
{
    const uint32_t seed = at->strip->seed;
    const float share =
        CHANCE(seed, 0.08f) ? smrf_band(at->u - at->width * DRAW(seed, 0.5f, 1), 0.7f, at->du) : 0;
    return smrf_xyz_mix(GREY(1), SMRF_XYZ(1.5f, 0.65f, 0.55f), share);
}

/* Stop lines, a zebra or rows of dashes, on both sides of a crossing. */
static float crossing_markings(const place_t *at, const smrf_world_t *world)
{
    const uint32_t seed = at->strip->seed;
    const float out = fabsf(at->z - world->crossing_z) - world->crossing_reach;
    if (world->crossing_reach == 0 || out > 7)
        return 0;
    const float stop = CHANCE(seed, 0.5f) ? smrf_band(out - 6, 0.25f, at->dz) : 0;
    if (CHANCE(seed, 0.35f))
        return stop + smrf_band(out - 2, 1.8f, at->dz) * smrf_stripes(at->u, 0.25f, 1, at->du);
    return stop +
           smrf_band(fabsf(out - 2) - 2, 0.12f, at->dz) * smrf_stripes(at->u, 0.25f, 0.75f, at->du);
}

static smrf_xyz_t marked(const place_t *at, float paint)
{
    const uint32_t seed = at->strip->seed;
    const smrf_xyz_t white = CHANCE(seed, 0.06f) ? SMRF_XYZ(0.7f, 0.5f, 0.08f) : GREY(0.7f);
    return smrf_xyz_mix(asphalt(at), white, smrf_minf(paint, 1) * DRAW(seed, 0.5f, 1));
}

static smrf_xyz_t paving(const place_t *at)
{
    const uint32_t seed = at->strip->seed;
    if (CHANCE(seed, 0.35f))
        return asphalt(at);
    const float slab = SCALE(seed, 0.15f, 0.8f);
    const float joints = smrf_maxf(smrf_stripes(at->u, 0.012f, slab, at->du),
                                   smrf_stripes(at->z, 0.012f, slab, at->dz));
    const uint32_t stone = smrf_cell_bits(SMRF_XYZ(at->u / slab + 0.5f, 0, at->z / slab + 0.5f));
    at->spot->grain = DRAW(seed, 0.05f, 0.25f);
    return at->strip->colour * (1 - 0.6f * joints) *
           (1 + SPREAD(stone, DRAW(seed, 0, 0.2f)) + 0.2f * noise_at(at, 0.9f, 0.5f));
}

/* Green with dry and bare patches, fields of other crops, and fallen leaves. */
static smrf_xyz_t grass(smrf_spot_t *spot, smrf_xyz_t green, uint32_t seed)
{
    const smrf_xyz_t at = spot->point + (float)(seed & 255);
    const uint32_t field = smrf_cell_bits(at * SMRF_XYZ(0.03f, 0, 0.02f));
    const float tufts = smrf_noise(at * SMRF_XYZ(4.5f, 4, 1.7f));
    const float patches = smrf_noise(at * 0.17f) + 0.6f * smrf_noise(at * SMRF_XYZ(1.3f, 1, 0.5f));
    const smrf_xyz_t dry = SMRF_XYZ(0.24f, 0.17f, 0.08f) * DRAW(seed, 0.3f, 1.4f);
    const float dryness =
        DRAW(seed, -0.3f, 0.7f) + SPREAD(field, 0.25f) + 0.5f * patches + 0.25f * tufts;
    const float rough = DRAW(seed, 0.2f, 0.85f);
    const float litter = smrf_clampf(
        8 * (smrf_noise(at * SMRF_XYZ(11, 9, 5)) + 0.3f * patches - DRAW(seed, 0.3f, 1.8f)), 0, 1);
    green = smrf_xyz_mix(green, dry * SMRF_XYZ(2, 1.7f, 1.5f), litter);
    spot->id = SMRF_ID_TERRAIN;
    spot->grain = rough;
    return smrf_xyz_mix(green, dry, smrf_clampf(dryness, 0, 1)) *
           (1 + rough * tufts + 0.15f * patches);
}

static smrf_xyz_t rails(const place_t *at, const smrf_world_t *world)
{
    const uint32_t seed = at->strip->seed;
    const float from_track = fabsf(smrf_wrap(at->u - 1.6f, 3.2f));
    const float sleepers =
        smrf_band(from_track, 1.2f, at->du) * smrf_stripes(at->z, 0.13f, 0.62f, at->dz);
    smrf_xyz_t colour = at->strip->colour * (1 + 0.3f * noise_at(at, 1.5f, 0.2f));
    colour = CHANCE(seed, 0.2f) ? grass(at->spot, world->grass, seed)
                                : colour * (1 + sleepers * DRAW(seed, -0.6f, 0.9f));
    colour *= 1 - 0.9f * smrf_band(from_track - 0.72f, DRAW(seed, 0.12f, 0.3f), at->du);
    at->spot->grain = 0.45f;
    at->spot->id = SMRF_ID_RAIL_TRACK;
    return smrf_xyz_mix(colour, SMRF_XYZ(0.3f, 0.25f, 0.22f),
                        smrf_band(from_track - 0.72f, 0.04f, at->du));
}

static smrf_xyz_t paint_strip(const place_t *at, const smrf_world_t *world)
{
    smrf_spot_t *spot = at->spot;
    switch (at->strip->kind) {
    case SMRF_STRIP_ROAD:
        return marked(at, lane_markings(at) + crossing_markings(at, world)) * cycle_lane(at);
    case SMRF_STRIP_HATCHED:
        return marked(at,
                      smrf_stripes(at->z + 1.5f * at->u, 0.35f, 2.5f, at->dz + 1.5f * at->du) +
                          smrf_band(fabsf(at->u - at->width / 2) - at->width / 2, 0.2f, at->du));
    case SMRF_STRIP_PARKING:
        spot->id = SMRF_ID_PARKING;
        return paving(at);
    case SMRF_STRIP_PAVEMENT:
        spot->id = SMRF_ID_SIDEWALK;
        return paving(at);
    case SMRF_STRIP_RAILS:
        return rails(at, world);
    default:
        return grass(spot, at->strip->colour, at->strip->seed);
    }
}

static smrf_xyz_t ground(smrf_spot_t *spot)
{
    const smrf_world_t *world = spot->solid->detail;
    const float z = spot->point[2], u = spot->point[0] - smrf_road_x(world, z);
    const smrf_strip_t *strip = world->strips;
    place_t at = {spot,
                  strip,
                  u - strip->low,
                  z,
                  strip->high - strip->low,
                  spot->blur[0] + spot->blur[2] * fabsf(world->slope + world->bend * z) / 2,
                  spot->blur[2]};
    spot->id = SMRF_ID_ROAD;
    if (smrf_on_crossing(world, z, 0)) {
        const float across = z - world->crossing_z + 0.004f * u * u;
        return marked(&at, smrf_stripes(across, 0.09f, 3.6f, at.dz) *
                               smrf_stripes(u, 0.6f, 2.4f, at.du));
    }
    /* Grass creeps over the edges of what lies beside it. */
    const float ragged = u + 0.12f * smrf_noise(spot->point * SMRF_XYZ(3, 0, 1.1f));
    while (strip < world->strips + world->strip_count &&
           !(ragged >= strip->low && ragged < strip->high))
        strip++;
    if (strip == world->strips + world->strip_count)
        return grass(spot, world->grass, world->strips[0].seed);
    at.strip = strip;
    at.u = u - strip->low;
    at.width = strip->high - strip->low;
    return paint_strip(&at, world);
}

static smrf_xyz_t raised(smrf_spot_t *spot)
{
    if (fabsf(spot->local[0]) < spot->half[0] - 0.16f)
        return ground(spot);
    return spot->colour * (1 - 0.6f * smrf_stripes(spot->point[2], 0.02f, 1, spot->blur[2]));
}

static smrf_xyz_t mound(smrf_spot_t *spot)
{
    return grass(spot, spot->colour, spot->solid->seed);
}

static const smrf_material_t GRASSY = {mound, .grain = 0.4f};

void smrf_add_ground(smrf_world_t *world)
{
    static const smrf_material_t material = {ground, .grain = 0.1f};
    smrf_scene_begin(world->scene, SMRF_ID_ROAD);
    smrf_scene_add(world->scene, &material, SMRF_XYZ(0, -1, 700), SMRF_XYZ(1000, 1, 700), GREY(0))
        ->detail = world;
}

/* What lies between two kerbs. */
void smrf_add_raised(smrf_world_t *world, float width, float length, uint32_t seed)
{
    static const smrf_material_t material = {raised, .grain = 0.15f};
    const float across = world->scene->next.axes[2][2]; /* a slanting strip is narrower */
    smrf_scene_begin(world->scene, SMRF_ID_SIDEWALK);
    smrf_add_box(world, &material, GREY(0), SMRF_XYZ(width * across / 2, KERB_HEIGHT_M, length / 2),
                 TINT(seed, GREY(1), 0.05f) * DRAW(seed, 0.15f, 0.45f), seed)
        ->detail = world;
}

/* A grassy slope that rises towards the side, -1 or 1. */
void smrf_add_bank(smrf_world_t *world, smrf_xyz_t half, float side, uint32_t seed)
{
    smrf_scene_begin(world->scene, SMRF_ID_TERRAIN);
    smrf_solid_t *bank = smrf_add_box(world, &GRASSY, GREY(0), half, world->grass, seed);
    smrf_solid_cut(bank, -side, 1, 0); /* from its foot to its middle; beyond that it is level */
}

void smrf_add_mound(smrf_world_t *world, smrf_xyz_t half, uint32_t seed)
{

    smrf_scene_begin(world->scene, SMRF_ID_TERRAIN);
    smrf_add_box(world, &GRASSY, SMRF_XYZ(0, -2 * half[1], 0), half * SMRF_XYZ(1.34f, 3, 1.34f),
                 world->grass, seed)
        ->round = ELLIPSOID;
}
