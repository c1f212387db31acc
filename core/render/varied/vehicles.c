/* A vehicle's shell is a signed distance: a body and a cabin, each the rounded meeting of a few
 * faces, blended together. Rays march to it within its bounds. */
#include "core/render/varied/world.h"

/* Heights are shares of the whole height, and places along it run from -1 at the back to 1. */
typedef struct {
    smrf_xyz_t size;  /* width, height and length */
    float belt, nose; /* the heights of the windows' lower edge, and of the bonnet's front */
    float cowl, roof_front, roof_back, deck; /* the ends of the windscreen and of the rear window */
    float lean;                              /* of the sides, inwards for each metre up */
    float rounding;                          /* of the corners, in metres */
    float glazed;                            /* side windows begin here; -1 for all the way back */
} body_t;

static const body_t CARS[] = {
    {{1.78f, 1.44f, 4.6f}, 0.66f, 0.5f, 0.46f, 0.1f, -0.4f, -0.72f, 0.4f, 0.5f, -1},    /* saloon */
    {{1.74f, 1.47f, 4.1f}, 0.64f, 0.5f, 0.55f, 0.13f, -0.72f, -0.97f, 0.38f, 0.5f, -1}, /* hatchback
                                                                                         */
    {{1.64f, 1.5f, 3.6f}, 0.62f, 0.46f, 0.62f, 0.17f, -0.76f, -1, 0.33f, 0.55f, -1}, /* small car */
    {{1.8f, 1.48f, 4.7f}, 0.63f, 0.48f, 0.46f, 0.12f, -0.78f, -1, 0.38f, 0.45f, -1}, /* estate */
    {{1.88f, 1.72f, 4.5f}, 0.63f, 0.54f, 0.5f, 0.18f, -0.84f, -1, 0.28f, 0.45f, -1}, /* off-roader
                                                                                      */
    {{1.82f, 1.7f, 4.4f}, 0.6f, 0.45f, 0.68f, 0.25f, -0.88f, -1.02f, 0.25f, 0.5f, -1}, /* people
                                                                                          carrier */
    {{1.76f, 1.33f, 4.3f}, 0.67f, 0.47f, 0.42f, 0.03f, -0.33f, -0.8f, 0.5f, 0.6f, -1}, /* coupé */
    {{1.9f, 1.95f, 4.9f}, 0.58f, 0.46f, 0.72f, 0.42f, -0.96f, -1.02f, 0.15f, 0.35f, -1}, /* minibus
                                                                                          */
    {{1.98f, 2.35f, 5.4f}, 0.54f, 0.42f, 0.75f, 0.42f, -1, -1.02f, 0.1f, 0.3f, 0.2f},    /* van */
};
static const body_t CAB = {
    {2.45f, 3.1f, 2.3f}, 0.56f, 0.56f, 1, 0.85f, -1, -1.02f, 0.04f, 0.25f, 0};
static const body_t BUS = {
    {2.5f, 3.05f, 12}, 0.4f, 0.4f, 1.01f, 0.97f, -0.99f, -1.01f, 0.03f, 0.25f, -1};
static const body_t TRAM = {{2.5f, 3.4f, 26}, 0.42f, 0.4f, 1, 0.96f, -0.96f, -1, 0.05f, 0.5f, -1};

#define CLEARANCE_M 0.2f
#define MOST_STEPS 40

/* A body at its solid's size. A window's face is the z of its foot, and its normal's z and y. */
typedef struct {
    const body_t *body;
    float width, height, length; /* width and length are halves */
    float belt, front[3], back[3];
} shell_t;

static void slant(float face[3], float foot, float run, float rise)
{
    const float length = sqrtf(run * run + rise * rise);
    face[0] = foot;
    face[1] = rise / length;
    face[2] = run / length;
}

static shell_t shell_of(const smrf_solid_t *solid)
{
    const body_t *body = solid->detail;
    shell_t shell = {body,
                     solid->half[0],
                     2 * solid->half[1],
                     solid->half[2],
                     2 * solid->half[1] * body->belt,
                     {0},
                     {0}};
    slant(shell.front, body->cowl * shell.length, (body->cowl - body->roof_front) * shell.length,
          shell.height - shell.belt);
    slant(shell.back, -body->deck * shell.length, (body->roof_back - body->deck) * shell.length,
          shell.height - shell.belt);
    return shell;
}

/* The larger of two distances, with the corner between them rounded. */
static float meet(float a, float b, float rounding)
{
    const float near = smrf_maxf(rounding - fabsf(a - b), 0);
    return smrf_maxf(a, b) + near * near / (4 * rounding);
}

/* The distances beyond the cabin's side, windscreen and rear window, at x and y from the ground. */
static smrf_xyz_t cabin_faces(const shell_t *shell, float x, float y, float z)
{
    const float rise = y - shell->belt, bow = 0.12f * x * x;
    return SMRF_XYZ(x - shell->width + 0.05f + shell->body->lean * rise,
                    (z + bow - shell->front[0]) * shell->front[1] + rise * shell->front[2],
                    (bow - z - shell->back[0]) * shell->back[1] + rise * shell->back[2]);
}

static float distance_to(const shell_t *shell, smrf_xyz_t local)
{
    const float x = fabsf(local[0]), y = local[1] + shell->height / 2, z = local[2];
    const float waist = y / shell->belt - 0.55f, rounding = shell->body->rounding;
    const float ahead =
        smrf_maxf(z - shell->front[0], 0) / (shell->length - shell->front[0] + 0.3f);
    const float top =
        shell->belt - (shell->belt - shell->body->nose * shell->height) * ahead * (0.6f + ahead);
    const float plan =
        meet(x - shell->width, fabsf(z) - shell->length, 1.5f * rounding) + 0.22f * waist * waist;
    const float body =
        smrf_maxf(meet(plan, y - top + 0.04f * x * x, 0.4f * rounding), CLEARANCE_M - y);
    const smrf_xyz_t faces = cabin_faces(shell, x, y, z);
    const float walls = meet(faces[0], smrf_maxf(faces[1], faces[2]), 0.4f * rounding);
    const float cabin = smrf_maxf(meet(walls, y - shell->height + 0.06f * x * x, 0.5f * rounding),
                                  shell->belt - 0.15f - y);
    return smrf_minf(body, cabin);
}

static bool carve_shell(smrf_span_t *span, const smrf_solid_t *solid)
{
    const shell_t shell = shell_of(solid);
    const float metre = 1 / smrf_xyz_length(span->direction);
    float t = span->enter, step = 0, before = 0;
    for (int i = 0; i < MOST_STEPS && t < span->leave; i++) {
        const float distance = distance_to(&shell, span->origin + span->direction * t);
        if (distance < 0) {
            span->enter = i ? t + step * distance / (before - distance) : t;
            const smrf_xyz_t at = span->origin + span->direction * span->enter;
            const float here = distance_to(&shell, at);
            for (int axis = 0; axis < 3; axis++) {
                smrf_xyz_t beside = at;
                beside[axis] += 0.01f;
                span->normal[axis] = distance_to(&shell, beside) - here + 1e-7f;
            }
            return span->enter > 0;
        }
        before = distance;
        step = (distance + 0.02f + 0.01f * (float)i) * metre; /* a grazing ray gathers speed */
        t += step;
    }
    return false;
}

static float axle_z(float half_length)
{
    return half_length - smrf_clampf(0.38f * half_length, 0.6f, 2.6f);
}

static float wheel_radius(float height)
{
    return 0.16f + 0.105f * height;
}

/* The share of a pixel that is a window. */
static float glass_at(const smrf_spot_t *spot, const shell_t *shell, float y)
{
    const float x = fabsf(spot->local[0]), z = spot->local[2];
    const smrf_xyz_t faces = cabin_faces(shell, x, y, z);
    const float top =
        smrf_minf(shell->height * 0.935f, shell->belt + (shell->length > 4 ? 1.3f : 0.72f));
    const float rows = smrf_band(y - (shell->belt + 0.02f + top) / 2,
                                 (top - shell->belt - 0.02f) / 2, spot->blur[1]);
    const float end = smrf_maxf(faces[1], faces[2]);
    if (end > faces[0]) {
        const bool blind =
            faces[2] > faces[1] && shell->body->glazed > -1 && CHANCE(spot->solid->seed, 0.5f);
        return blind ? 0 : rows * smrf_clampf(0.5f - (faces[0] + 0.11f) / spot->blur[0], 0, 1);
    }
    const float pillars = smrf_stripes(z + 0.1f * shell->length, 0.05f,
                                       shell->length > 4 ? 1.5f : 1.05f, spot->blur[2]);
    return z < shell->body->glazed * shell->length
               ? 0
               : rows * (1 - pillars) * smrf_clampf(0.5f - (end + 0.11f) / spot->blur[1], 0, 1);
}

/* Lamps, number plate, grille and bumper. */
static smrf_xyz_t paint_end(smrf_spot_t *spot, const shell_t *shell, smrf_xyz_t colour)
{
    const uint32_t seed = spot->solid->seed;
    const bool front = spot->local[2] > 0;
    const float ground = -shell->height / 2, wide = DRAW(seed, 0.12f, 0.25f);
    const float lamp_y = ground + smrf_minf(front ? shell->body->nose * shell->height - 0.06f
                                                  : shell->belt - DRAW(seed, 0.05f, 0.2f),
                                            1);
    const float plate_y = front || CHANCE(seed, 0.4f) ? ground + 0.43f : lamp_y - 0.08f;
    const smrf_xyz_t black = GREY(0.012f),
                     lamp = front ? GREY(DRAW(seed, 0.25f, 0.9f))
                                  : SMRF_XYZ(DRAW(seed, 0.15f, 0.6f), 0.02f, 0.015f);
    colour = smrf_xyz_mix(
        colour, black,
        smrf_twin_patches(spot, 0, ground + 0.28f, DRAW(seed, 0.5f, 1), DRAW(seed, 0.05f, 0.12f)));
    colour = smrf_xyz_mix(
        colour, black,
        0.8f * smrf_twin_patches(spot, 0, ground + 0.56f, 2, SCALE(seed, 0.008f, 0.06f)));
    if (front)
        colour =
            smrf_xyz_mix(colour, black,
                         0.9f * smrf_twin_patches(spot, 0, lamp_y - 0.03f, DRAW(seed, 0.3f, 0.5f),
                                                  DRAW(seed, 0.04f, 0.12f)));
    const float lamps = smrf_twin_patches(spot, shell->width - wide - 0.03f, lamp_y, wide,
                                          front ? 0.07f : 0.017f / wide);
    spot->glow = CHANCE(seed, 0.2f) ? 1.5f * lamps : 0;
    colour = smrf_xyz_mix(colour, lamp, lamps);
    const float letters =
        smrf_lettering(spot->local[0], spot->local[1] - plate_y, 0.08f, spot->blur[1], seed);
    return smrf_xyz_mix(colour, GREY(0.8f) * (1 - 0.8f * letters),
                        smrf_twin_patches(spot, 0, plate_y, 0.26f, 0.06f));
}

/* Wheel arches, doors' seams, a trim, and on working vehicles a livery. */
static smrf_xyz_t paint_side(smrf_spot_t *spot, const shell_t *shell, smrf_xyz_t colour, float y)
{
    const uint32_t seed = spot->solid->seed;
    const float z = spot->local[2], radius = wheel_radius(shell->height);
    if (shell->height > 1.9f && CHANCE(seed, 0.6f))
        colour =
            smrf_xyz_mix(colour, smrf_any_colour(FORK(seed)),
                         CHANCE(seed, 0.5f) ? smrf_band(y - DRAW(seed, 0.5f, 1.2f),
                                                        DRAW(seed, 0.1f, 0.4f), spot->blur[1])
                                            : smrf_lettering(z, y, 0.25f, spot->blur[1], seed) *
                                                  smrf_band(y - 1.3f, 0.5f, spot->blur[1]));
    const float arch =
        smrf_band(smrf_xyz_length(SMRF_XYZ(fabsf(z) - axle_z(shell->length), y - radius, 0)),
                  radius + 0.07f, spot->blur[1]);
    const float seams = smrf_stripes(z + 0.1f * shell->length, 0.008f, 1.05f, spot->blur[2]);
    const float trim = smrf_band(y - 0.55f, DRAW(seed, -0.02f, 0.035f), spot->blur[1]) +
                       smrf_band(y - CLEARANCE_M, DRAW(seed, 0.02f, 0.12f), spot->blur[1]);
    const float handles =
        smrf_stripes(z + 0.1f * shell->length - 0.2f, 0.09f, 1.05f, spot->blur[2]) *
        smrf_band(y - shell->belt + 0.12f, 0.015f, spot->blur[1]);
    spot->gloss *= 1 - arch;
    return smrf_xyz_mix(colour, GREY(0.008f), smrf_minf(arch + seams + trim + handles, 1));
}

static smrf_xyz_t paint_shell(smrf_spot_t *spot)
{
    const uint32_t seed = spot->solid->seed;
    const shell_t shell = shell_of(spot->solid);
    const float y = spot->local[1] + shell.height / 2;
    smrf_xyz_t colour = spot->colour;
    spot->gloss = DRAW(seed, 0.04f, 0.14f);
    if (fabsf(spot->local[2]) > shell.length - 0.45f * shell.body->rounding - 0.12f)
        colour = paint_end(spot, &shell, colour);
    else if (fabsf(spot->normal[0]) > 0.5f)
        colour = paint_side(spot, &shell, colour, y);
    spot->facing[1] += 0.2f * smrf_noise(SMRF_XYZ(0, 8 * y, (float)(seed & 255))); /* creases */
    spot->facing[0] += DRAW(seed, 0, 0.15f) * smrf_noise(spot->point * 3);
    spot->grain = SCALE(seed, 0.02f, 0.15f);
    /* Through the glass show seats, and now and then the far windows. */
    const float glass = glass_at(spot, &shell, y), inside = smrf_noise(spot->point * 3.5f);
    const float seal = glass_at(spot, &shell, y + 0.04f) + glass_at(spot, &shell, y - 0.04f);
    colour *= 1 - DRAW(seed, 0.3f, 0.95f) * smrf_minf(seal, 1);
    spot->gloss += glass * (SCALE(seed, 0.015f, 0.13f) - spot->gloss);
    return smrf_xyz_mix(colour,
                        SMRF_XYZ(0.8f, 1, 1) *
                            (0.01f + smrf_clampf(6 * inside - 1, 0, 1) * DRAW(seed, 0, 0.15f)),
                        glass);
}

static smrf_xyz_t paint_wheel(smrf_spot_t *spot)
{
    const float r = smrf_spot_radius(spot, 0) / spot->half[1], blur = spot->blur[1] / spot->half[1];
    const float turns = atan2f(spot->local[1], spot->local[2]) / (2 * HALF_TURN);
    const float gaps =
        smrf_band(r - 0.42f, 0.17f, blur) *
        smrf_stripes(turns * (float)(5 + BELOW(spot->solid->seed, 4)), 0.25f, 1, 2 * blur);
    return smrf_xyz_mix(GREY(0.015f), spot->colour, smrf_band(r, 0.68f, blur) * (1 - gaps));
}

static void add_axle(smrf_world_t *world, float half_width, float z, float radius, uint32_t seed)
{
    static const smrf_material_t material = {paint_wheel, .grain = 0.1f};
    for (int side = -1; side <= 1; side += 2)
        smrf_add_box(world, &material, SMRF_XYZ((float)side * (half_width - 0.115f), radius, z),
                     SMRF_XYZ(0.11f, radius, radius), GREY(DRAW(seed, 0.05f, 0.6f)), seed)
            ->round = SMRF_XYZ(0, 1, 1);
}

/* Returns half its size. */
static smrf_xyz_t add_shell(smrf_world_t *world, const body_t *body, float z, smrf_xyz_t paint,
                            uint32_t seed)
{
    static const smrf_material_t material = {paint_shell, carve_shell, .grain = 0.03f};
    const smrf_xyz_t half = TINT(seed, body->size / 2, 0.06f);
    smrf_add_box(world, &material, SMRF_XYZ(0, half[1], z), half, paint, seed)->detail = body;
    for (int side = -1; side <= 1; side += 2) {
        if (body != &TRAM && (body != &CAB || side > 0))
            add_axle(world, half[0], z + (float)side * axle_z(half[2]), wheel_radius(2 * half[1]),
                     seed);
        if (world->origin[2] < 40)
            smrf_add_ball(world,
                          SMRF_XYZ((float)side * (half[0] + 0.05f),
                                   2 * half[1] * body->belt + 0.07f,
                                   z + body->cowl * half[2] - 0.35f),
                          SMRF_XYZ(0.12f, 0.075f, 0.06f), paint * 0.5f);
    }
    return half;
}

float smrf_add_car(smrf_world_t *world, uint32_t seed)
{
    static const smrf_xyz_t paints[] = {{0.008f, 0.008f, 0.01f}, {0.015f, 0.017f, 0.022f},
                                        {0.01f, 0.02f, 0.06f},   {0.05f, 0.06f, 0.07f},
                                        {0.14f, 0.16f, 0.19f},   {0.35f, 0.39f, 0.44f},
                                        {0.45f, 0.47f, 0.5f},    {0.8f, 0.8f, 0.8f},
                                        {0.3f, 0.015f, 0.015f},  {0.15f, 0.24f, 0.4f}};
    const body_t *body = &PICK(seed, CARS);
    smrf_xyz_t paint =
        CHANCE(seed, 0.18f) ? smrf_any_colour(FORK(seed)) : TINT(seed, PICK(seed, paints), 0.06f);
    paint = body->size[1] > 1.9f && CHANCE(seed, 0.5f) ? GREY(0.8f) : paint;
    smrf_scene_begin(world->scene, SMRF_ID_CAR);
    const smrf_xyz_t half = add_shell(world, body, 0, paint, FORK(seed));
    smrf_shelter_add(world, 0, half, 0.45f, 0.95f);
    return 2 * half[2];
}

float smrf_add_heavy_vehicle(smrf_world_t *world, smrf_label_id_t id, uint32_t seed)
{
    const smrf_xyz_t paint = CHANCE(seed, 0.4f) ? GREY(0.75f) : smrf_any_colour(FORK(seed));
    smrf_xyz_t half = {1.25f, DRAW(seed, 0.8f, 1.45f), DRAW(seed, 2.2f, 5.5f)};
    smrf_scene_begin(world->scene, id);
    if (id == SMRF_ID_TRUCK) {
        add_shell(world, &CAB, half[2] + 0.1f, paint, FORK(seed));
        smrf_add_box(world, &smrf_lettered, SMRF_XYZ(0, 1.05f + half[1], -1.15f), half,
                     CHANCE(seed, 0.6f) ? GREY(0.7f) : smrf_any_colour(FORK(seed)), FORK(seed));
        smrf_add_box(world, &smrf_lettered, SMRF_XYZ(0, 0.75f, -1.15f),
                     SMRF_XYZ(1.1f, 0.3f, half[2]), GREY(0.02f), FORK(seed));
        add_axle(world, half[0], 0.3f - half[2], 0.5f, seed);
        half[2] += 1.2f;
    } else {
        half = add_shell(world, id == SMRF_ID_BUS ? &BUS : &TRAM, 0, paint, FORK(seed));
    }
    smrf_shelter_add(world, 0, half, 0.6f, 0.9f);
    return 2 * half[2];
}
