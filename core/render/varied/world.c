#include "core/render/varied/world.h"

#define WIDEST_VIEW 1.15f /* x over z at the edge of any rig's picture */
#define SHADOW_M 10.0f

static smrf_xyz_t weathered(smrf_spot_t *spot)
{
    const float stains = smrf_noise(spot->point * SMRF_XYZ(1.7f, 0.6f, 1.7f));
    return spot->colour * (1 + 0.22f * stains + 0.12f * smrf_noise(spot->point * 5));
}

float smrf_lettering(float u, float v, float height, float blur, uint32_t seed)
{
    const smrf_xyz_t at = {u / height, v / (1.7f * height) + 0.5f, (float)(seed & 1023)};
    if (smrf_cell_bits(at * SMRF_XYZ(0.17f, 1, 1)) >> 30 == 0)
        return 0;
    const float ink = smrf_cell_bits(at * SMRF_XYZ(4, 5, 1)) >> 31 ? 1.0f : 0.0f;
    const float sharp = smrf_clampf(height / (3 * blur) - 0.3f, 0, 1);
    return smrf_stripes(v, height / 2, 1.7f * height, blur) * (0.5f + sharp * (ink - 0.5f));
}

smrf_xyz_t smrf_any_colour(uint32_t seed)
{
    static const smrf_xyz_t colours[] = {
        {0.5f, 0.03f, 0.03f},  {0.03f, 0.1f, 0.45f},   {0.7f, 0.5f, 0.04f}, {0.04f, 0.2f, 0.1f},
        {0.75f, 0.75f, 0.75f}, {0.02f, 0.02f, 0.025f}, {0.2f, 0.2f, 0.22f}, {0.6f, 0.18f, 0.03f},
        {0.6f, 0.6f, 0.62f},   {0.05f, 0.06f, 0.1f},   {0.2f, 0.12f, 0.07f}};
    return TINT(seed, PICK(seed, colours), 0.2f);
}

/* A board or a box with patches of colour and text. */
static smrf_xyz_t lettered(smrf_spot_t *spot)
{
    const uint32_t seed = spot->solid->seed;
    const int axis = fabsf(spot->normal[0]) > 0.5f ? 2 : 0;
    const float u = spot->local[axis], v = spot->local[1], size = spot->half[1];
    const float inside = smrf_band(u, spot->half[axis] * 0.88f, spot->blur[axis]) *
                         smrf_band(v, size * DRAW(seed, 0.3f, 0.9f), spot->blur[1]);
    const float picture = smrf_noise(SMRF_XYZ(u / size, v / size, (float)(seed & 255)) * 1.5f);
    smrf_xyz_t colour = spot->colour;
    if (picture > DRAW(seed, -0.1f, 1.3f))
        colour = smrf_xyz_mix(colour, smrf_any_colour(FORK(seed)), inside);
    const float text = smrf_lettering(u, v, size * DRAW(seed, 0.15f, 0.5f), spot->blur[1], seed);
    return smrf_xyz_mix(colour, smrf_any_colour(FORK(seed)), text * inside);
}

const smrf_material_t smrf_matt = {.grain = 0.12f};
const smrf_material_t smrf_weathered = {weathered, .grain = 0.15f};
const smrf_material_t smrf_lettered = {lettered, .grain = 0.04f};

bool smrf_stand(smrf_world_t *world, float u, float z, float turn, float radius)
{
    const float x = smrf_road_x(world, z) + u;
    const smrf_xyz_t road = smrf_xyz_unit(SMRF_XYZ(world->slope + world->bend * z, 0, 1));
    const smrf_xyz_t across = {road[2], 0, -road[0]};
    smrf_xyz_t *axes = world->scene->next.axes;
    axes[2] = road * cosf(turn) + across * sinf(turn);
    axes[0] = SMRF_XYZ(axes[2][2], 0, -axes[2][0]);
    world->origin = SMRF_XYZ(x, 0, z);
    return fabsf(x) < WIDEST_VIEW * smrf_maxf(z, 0) + radius + SHADOW_M;
}

static smrf_xyz_t in_scene(const smrf_world_t *world, smrf_xyz_t place)
{
    return world->origin + smrf_from_axes(&world->scene->next, place);
}

smrf_solid_t *smrf_add_box(smrf_world_t *world, const smrf_material_t *material, smrf_xyz_t centre,
                           smrf_xyz_t half, smrf_xyz_t colour, uint32_t seed)
{
    smrf_solid_t *solid =
        smrf_scene_add(world->scene, material, in_scene(world, centre), half, colour);
    solid->seed = seed;
    return solid;
}

smrf_solid_t *smrf_add_ball(smrf_world_t *world, smrf_xyz_t centre, smrf_xyz_t half,
                            smrf_xyz_t colour)
{
    smrf_solid_t *ball = smrf_add_box(world, &smrf_matt, centre, half, colour, 0);
    ball->round = ELLIPSOID;
    return ball;
}

smrf_solid_t *smrf_add_rod(smrf_world_t *world, smrf_xyz_t from, smrf_xyz_t to, float radius,
                           smrf_xyz_t colour)
{
    const smrf_xyz_t half = {radius, smrf_xyz_length(to - from) / 2 + radius / 3, radius};
    smrf_solid_t *rod = smrf_add_box(world, &smrf_weathered, (from + to) / 2, half, colour, 0);
    const smrf_xyz_t y = smrf_xyz_unit(in_scene(world, to) - in_scene(world, from));
    const smrf_xyz_t x =
        smrf_xyz_unit(fabsf(y[2]) < 0.9f ? SMRF_XYZ(y[1], -y[0], 0) : SMRF_XYZ(0, y[2], -y[1]));
    rod->round = SMRF_XYZ(1, 0.5f, 1);
    rod->axes[0] = x;
    rod->axes[1] = y;
    rod->axes[2] =
        SMRF_XYZ(x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]);
    return rod;
}

/* In cells of the shelter map. */
static smrf_xyz_t shelter_place(smrf_xyz_t point)
{
    return point / SMRF_SHELTER_CELL_M + SMRF_XYZ(SMRF_SHELTER_CELLS / 2.0f, 0, 0);
}

void smrf_shelter_add(smrf_world_t *world, int layer, smrf_xyz_t half, float soft_m, float share)
{
    const smrf_xyz_t middle = shelter_place(world->origin);
    const float reach =
        (sqrtf(half[0] * half[0] + half[2] * half[2]) + soft_m) / SMRF_SHELTER_CELL_M;
    const int last = SMRF_SHELTER_CELLS - 1;
    for (int z = smrf_max((int)(middle[2] - reach), 0);
         z <= smrf_min((int)(middle[2] + reach), last); z++)
        for (int x = smrf_max((int)(middle[0] - reach), 0);
             x <= smrf_min((int)(middle[0] + reach), last); x++) {
            const smrf_xyz_t at =
                smrf_along_axes(&world->scene->next,
                                (SMRF_XYZ((float)x, 0, (float)z) - middle) * SMRF_SHELTER_CELL_M);
            const float outside = smrf_maxf(fabsf(at[0]) - half[0], fabsf(at[2]) - half[2]);
            uint8_t *cell = &world->shelter[z][x][layer];
            *cell += (uint8_t)((float)(255 - *cell) * share *
                               smrf_clampf(0.5f - outside / (2 * soft_m), 0, 1));
        }
}

float smrf_shelter_openness(const smrf_world_t *world, smrf_xyz_t point)
{
    const smrf_xyz_t at = shelter_place(point);
    if (!(at[0] >= 0 && at[2] >= 0 && smrf_maxf(at[0], at[2]) < SMRF_SHELTER_CELLS - 1))
        return 1;
    const int x = (int)at[0], z = (int)at[2];
    smrf_xyz_t rows[2];
    for (int k = 0; k < 2; k++) {
        const uint8_t(*cells)[2] = &world->shelter[z + k][x];
        rows[k] = smrf_xyz_mix(SMRF_XYZ(cells[0][0], cells[0][1], 0),
                               SMRF_XYZ(cells[1][0], cells[1][1], 0), at[0] - (float)x);
    }
    const smrf_xyz_t hidden = smrf_xyz_mix(rows[0], rows[1], at[2] - (float)z) / 255;
    return (1 - hidden[0] * smrf_clampf(1.3f - point[1] / 0.4f, 0, 1)) *
           (1 - 0.7f * hidden[1] * smrf_clampf(1 - point[1] / 9, 0, 1));
}
