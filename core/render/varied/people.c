/* People are rods between joints. They walk, stand or ride, facing along z. */
#include "core/render/varied/world.h"

typedef struct {
    smrf_xyz_t hip, neck;
    smrf_xyz_t knees[2], feet[2], elbows[2], hands[2]; /* left and right */
} pose_t;

static smrf_xyz_t clothing(uint32_t seed)
{
    return smrf_xyz_mix(GREY(SCALE(seed, 0.015f, 0.2f)), smrf_any_colour(FORK(seed)),
                        DRAW(seed, 0, 1));
}

static void add_body(smrf_world_t *world, const pose_t *pose, float size, uint32_t seed)
{
    static const smrf_xyz_t trousers[] = {
        {0.02f, 0.02f, 0.025f}, {0.04f, 0.06f, 0.12f}, {0.1f, 0.14f, 0.22f}, {0.3f, 0.26f, 0.2f}};
    const smrf_xyz_t skin = SMRF_XYZ(0.55f, 0.34f, 0.25f) * DRAW(seed, 0.25f, 1.1f);
    const smrf_xyz_t top = clothing(FORK(seed)), legs = PICK(seed, trousers);
    const float girth = size * DRAW(seed, 0.95f, 1.3f);
    for (int i = 0; i < 2; i++) {
        const smrf_xyz_t out = {i ? 1 : -1, 0, 0},
                         shoulder = pose->neck + out * 0.19f - SMRF_XYZ(0, 0.07f, 0);
        smrf_add_rod(world, (pose->hip + out * 0.07f) * size, (shoulder - out * 0.11f) * size,
                     0.135f * girth, top);
        smrf_add_rod(world, (pose->hip + out * 0.085f) * size, pose->knees[i] * size, 0.09f * girth,
                     legs);
        smrf_add_rod(world, pose->knees[i] * size, pose->feet[i] * size, 0.065f * girth,
                     CHANCE(seed, 0.12f) ? skin : legs);
        smrf_add_ball(world, (pose->feet[i] + SMRF_XYZ(0, -0.02f, 0.05f)) * size,
                      SMRF_XYZ(0.055f, 0.05f, 0.14f), clothing(FORK(seed)));
        smrf_add_rod(world, shoulder * size, pose->elbows[i] * size, 0.057f * girth, top);
        smrf_add_rod(world, pose->elbows[i] * size, pose->hands[i] * size, 0.045f * girth,
                     CHANCE(seed, 0.4f) ? skin : top);
    }
    const smrf_xyz_t head = (pose->neck + SMRF_XYZ(0, 0.14f, 0.02f)) * size;
    smrf_add_ball(world, head, SMRF_XYZ(0.082f, 0.125f, 0.1f), skin);
    smrf_add_ball(world, head + SMRF_XYZ(0, 0.035f, -0.025f),
                  SMRF_XYZ(0.095f, DRAW(seed, 0.1f, 0.15f), 0.105f),
                  SMRF_XYZ(1, 0.75f, 0.5f) * SCALE(seed, 0.015f, 0.3f));
    if (CHANCE(seed, 0.3f)) /* a bag */
        smrf_add_ball(
            world,
            (pose->hip + SMRF_XYZ(SPREAD(seed, 0.25f), DRAW(seed, -0.1f, 0.35f), -0.15f)) * size,
            SMRF_XYZ(0.16f, 0.22f, 0.13f), clothing(FORK(seed)));
}

void smrf_add_person(smrf_world_t *world, uint32_t seed)
{
    pose_t pose = {.hip = {0, 0.92f, 0}, .neck = {0, 1.48f, DRAW(seed, 0, 0.08f)}};
    const float stride = DRAW(seed, 0, 0.36f);
    for (int i = 0; i < 2; i++) {
        const float side = i ? 1 : -1, swing = side * stride;
        pose.knees[i] = SMRF_XYZ(0.09f * side, 0.5f, 0.6f * swing + 0.04f);
        pose.feet[i] = SMRF_XYZ(0.09f * side, 0.1f, swing);
        pose.elbows[i] = SMRF_XYZ(0.25f * side, 1.12f, -0.35f * swing);
        pose.hands[i] = SMRF_XYZ(0.24f * side, DRAW(seed, 0.8f, 1), 0.1f - 0.7f * swing);
    }
    smrf_scene_begin(world->scene, SMRF_ID_PERSON);
    add_body(world, &pose, DRAW(seed, 0.85f, 1.1f), FORK(seed));
}

static bool carve_spokes(smrf_span_t *span, const smrf_solid_t *solid)
{
    smrf_xyz_t at = span->origin + span->direction * span->enter;
    at[0] = 0;
    span->cover = span->to_sun ? 0.1f : 1;
    return span->enter > 0 && smrf_xyz_length(at) > solid->style[0] * solid->half[1];
}

/* A bicycle, or less often a motorcycle. */
void smrf_add_cycle(smrf_world_t *world, bool ridden, uint32_t seed)
{
    static const smrf_material_t wheel = {.carve = carve_spokes};
    const bool motor = CHANCE(seed, 0.2f);
    const smrf_xyz_t paint = smrf_any_colour(FORK(seed));
    const smrf_xyz_t back = {0, 0.34f, -0.55f}, front = {0, 0.34f, 0.55f},
                     crank = {0, 0.3f, -0.08f};
    const smrf_xyz_t saddle = {0, 0.92f, -0.25f}, bars = {0, 1, 0.38f}, grip = {0.28f, 0, 0};
    const smrf_xyz_t tubes[][2] = {{back, saddle}, {back, crank}, {crank, saddle},
                                   {crank, bars},  {front, bars}, {bars - grip, bars + grip}};
    smrf_scene_begin(world->scene, motor ? SMRF_ID_MOTORCYCLE : SMRF_ID_BICYCLE);
    for (int i = 0; i < 2; i++) {
        smrf_solid_t *solid =
            smrf_add_box(world, &wheel, i ? front : back,
                         SMRF_XYZ(motor ? 0.08f : 0.03f, 0.34f, 0.34f), GREY(0.02f), 0);
        solid->round = SMRF_XYZ(0, 1, 1);
        solid->style[0] = motor ? 0.5f : 0.84f; /* where the tyre begins */
    }
    for (int i = 0; i < SMRF_COUNT(tubes); i++)
        smrf_add_rod(world, tubes[i][0], tubes[i][1], motor ? 0.05f : 0.024f, paint);
    if (motor) {
        smrf_add_ball(world, SMRF_XYZ(0, 0.62f, -0.15f), SMRF_XYZ(0.24f, 0.27f, 0.75f),
                      GREY(0.03f));
        smrf_add_ball(world, SMRF_XYZ(0, 0.85f, 0.35f), SMRF_XYZ(0.22f, 0.3f, 0.3f), paint);
    }
    if (!ridden)
        return;
    pose_t pose = {.hip = saddle + SMRF_XYZ(0, 0.06f, 0),
                   .neck = {0, 1.5f, DRAW(seed, -0.15f, 0.12f)}};
    for (int i = 0; i < 2; i++) {
        const float side = i ? 1 : -1, pedal = side * SPREAD(seed, 0.15f);
        pose.knees[i] = SMRF_XYZ(0.16f * side, 0.75f + pedal, 0.1f);
        pose.feet[i] = crank + SMRF_XYZ(0.14f * side, 0.05f + pedal, 0);
        pose.hands[i] = bars + grip * side;
        pose.elbows[i] = SMRF_XYZ(0.27f * side, 1.18f, 0.12f);
    }
    smrf_scene_begin(world->scene, SMRF_ID_RIDER);
    add_body(world, &pose, 1, FORK(seed));
}
