/* Furnishes the street: a road between pavements, rows of houses, cars, trees, people and poles. */
#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/render/plain/plain.h"

#define EYE_HEIGHT_M 1.65f
#define LEFT_KERB_M (-7.2f)
#define RIGHT_KERB_M 4.3f
#define KERB_HEIGHT_M 0.12f
#define PAVEMENT_WIDTH_M 4.6f
#define STREET_LENGTH_M 120.0f

static const smrf_xyz_t ELLIPSOID = {1, 1, 1}, UPRIGHT_CYLINDER = {1, 0, 1};

typedef struct {
    smrf_scene_t *scene;
    smrf_random_t random;
} builder_t;

/* C leaves the order of arguments open, so each draw is a statement of its own. */
static float between(builder_t *builder, float low, float high)
{
    return low + (high - low) * smrf_random_unit(&builder->random);
}

static smrf_xyz_t scatter(builder_t *builder)
{
    smrf_xyz_t offset = {0};
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = between(builder, -1, 1);
    return offset;
}

#define PICK(builder, palette) (palette)[smrf_random_below(&(builder)->random, SMRF_COUNT(palette))]

static smrf_solid_t *add(builder_t *builder, smrf_plain_material_t material, smrf_xyz_t centre,
                         smrf_xyz_t half, smrf_xyz_t colour)
{
    return smrf_scene_add(builder->scene, &smrf_plain_materials[material], centre, half, colour);
}

static void add_plain(builder_t *builder, smrf_xyz_t round, smrf_xyz_t centre, smrf_xyz_t half,
                      smrf_xyz_t colour)
{
    add(builder, SMRF_PLAIN_MATT, centre, half, colour)->round = round;
}

static void add_ground(builder_t *builder)
{
    smrf_scene_begin(builder->scene, SMRF_ID_ROAD);
    add(builder, SMRF_PLAIN_ROAD, SMRF_XYZ(0, -1, 100), SMRF_XYZ(200, 1, 100),
        SMRF_XYZ(0.2f, 0.19f, 0.185f));
    const smrf_xyz_t half = {90, KERB_HEIGHT_M, 100}, colour = {0.3f, 0.27f, 0.245f};
    add(builder, SMRF_PLAIN_PAVEMENT, SMRF_XYZ(LEFT_KERB_M - 90, 0, 100), half, colour);
    add(builder, SMRF_PLAIN_PAVEMENT, SMRF_XYZ(RIGHT_KERB_M + 90, 0, 100), half, colour);
}

/* foot is the middle of the near edge of the floor. Returns the house's length. */
static float add_house(builder_t *builder, smrf_xyz_t foot)
{
    static const smrf_xyz_t walls[] = {{0.8f, 0.68f, 0.48f},  {0.5f, 0.2f, 0.12f},
                                       {0.8f, 0.77f, 0.7f},   {0.66f, 0.42f, 0.26f},
                                       {0.55f, 0.54f, 0.52f}, {0.76f, 0.55f, 0.44f}};
    const float half_height = 1.5f * (float)(2 + smrf_random_below(&builder->random, 2)) + 0.2f;
    const float half_length = 1.3f * (float)(4 + smrf_random_below(&builder->random, 3));
    const smrf_xyz_t half = {5.2f, half_height, half_length};
    const smrf_xyz_t centre = foot + SMRF_XYZ(0, half_height, half_length);
    smrf_scene_begin(builder->scene, SMRF_ID_BUILDING);
    add(builder, SMRF_PLAIN_FACADE, centre, half, PICK(builder, walls));
    smrf_solid_t *roof =
        add(builder, SMRF_PLAIN_MATT, centre + SMRF_XYZ(0, half_height + 1.6f, 0),
            SMRF_XYZ(5.6f, 1.6f, half_length + 0.2f), SMRF_XYZ(0.26f, 0.11f, 0.075f));
    smrf_solid_cut(roof, 1.8f, 1, 0);
    smrf_solid_cut(roof, -1.8f, 1, 0);
    return 2 * half_length;
}

static void add_foliage(builder_t *builder, smrf_xyz_t centre, smrf_xyz_t half, int tufts)
{
    static const smrf_xyz_t greens[] = {
        {0.075f, 0.125f, 0.03f}, {0.11f, 0.14f, 0.035f}, {0.055f, 0.1f, 0.035f}};
    const smrf_xyz_t green = PICK(builder, greens);
    smrf_scene_begin(builder->scene, SMRF_ID_VEGETATION);
    add_plain(builder, ELLIPSOID, centre, half * 0.68f, green * 0.25f);
    for (int i = 0; i < tufts; i++) {
        const smrf_xyz_t place = centre + smrf_xyz_unit(scatter(builder)) * half * 0.66f;
        const float radius = between(builder, 0.32f, 0.52f) * half[0];
        const smrf_xyz_t colour = green * between(builder, 0.75f, 1.35f);
        add(builder, SMRF_PLAIN_LEAVES, place, SMRF_XYZ(radius, radius * 0.85f, radius), colour)
            ->round = ELLIPSOID;
    }
}

static void add_tree(builder_t *builder, smrf_xyz_t foot, float radius)
{
    const float trunk = between(builder, 2, 2.6f), half_height = radius * 1.25f;
    add_foliage(builder, foot + SMRF_XYZ(0, trunk + half_height, 0),
                SMRF_XYZ(radius, half_height, radius), foot[2] < 50 ? 30 : 14);
    add_plain(builder, UPRIGHT_CYLINDER, foot + SMRF_XYZ(0, trunk, 0),
              SMRF_XYZ(0.07f * radius, trunk, 0.07f * radius), SMRF_XYZ(0.07f, 0.055f, 0.035f));
}

static void add_wheels(builder_t *builder, smrf_xyz_t foot, smrf_xyz_t half)
{
    for (int corner = 0; corner < 4; corner++) {
        const smrf_xyz_t side = {corner & 1 ? 1.0f : -1.0f, 0, corner & 2 ? 1.0f : -1.0f};
        const smrf_xyz_t offset = side * (half - SMRF_XYZ(0.1f, 0, 0.8f));
        add(builder, SMRF_PLAIN_WHEEL, foot + offset + SMRF_XYZ(0, 0.32f, 0),
            SMRF_XYZ(0.115f, 0.32f, 0.32f), SMRF_XYZ(0.012f, 0.012f, 0.014f))
            ->round = SMRF_XYZ(0, 1, 1);
    }
}

/* A car that faces away from the camera. */
static void add_car(builder_t *builder, smrf_xyz_t foot)
{
    static const smrf_xyz_t paints[] = {{0.45f, 0.015f, 0.015f}, {0.36f, 0.42f, 0.5f},
                                        {0.02f, 0.06f, 0.22f},   {0.015f, 0.02f, 0.03f},
                                        {0.72f, 0.76f, 0.82f},   {0.09f, 0.12f, 0.17f}};
    const smrf_xyz_t paint = PICK(builder, paints);
    const smrf_xyz_t half = {0.88f, 0.38f, between(builder, 1.9f, 2.25f)};
    const float cabin = between(builder, 0.25f, 0.32f);
    smrf_scene_begin(builder->scene, SMRF_ID_CAR);
    smrf_solid_t *body = add(builder, SMRF_PLAIN_BODY, foot + SMRF_XYZ(0, 0.6f, 0), half, paint);
    body->round = SMRF_XYZ(0.62f, 0.36f, 0.83f);
    smrf_solid_cut(body, 0, 0.75f, 0.55f);
    smrf_solid_t *top = add(builder, SMRF_PLAIN_CABIN, foot + SMRF_XYZ(0, 0.97f + cabin, -0.4f),
                            SMRF_XYZ(0.84f, cabin, half[2] - 0.55f), paint);
    top->round = SMRF_XYZ(0.45f, 0.85f, 0.4f);
    smrf_solid_cut(top, 1.1f, 0.11f, 0);
    smrf_solid_cut(top, -1.1f, 0.11f, 0);
    smrf_solid_cut(top, 0, 0.14f, -1.15f);
    smrf_solid_cut(top, 0, 0.33f, 1.33f);
    for (int side = -1; side <= 1; side += 2)
        add_plain(builder, ELLIPSOID, foot + SMRF_XYZ(0.93f * (float)side, 1.04f, 0.7f),
                  SMRF_XYZ(0.11f, 0.07f, 0.06f), paint * 0.6f);
    add_wheels(builder, foot, half);
}

static void add_person(builder_t *builder, smrf_xyz_t foot)
{
    static const smrf_xyz_t coats[] = {
        {0.3f, 0.04f, 0.05f}, {0.03f, 0.06f, 0.16f}, {0.04f, 0.035f, 0.04f}, {0.5f, 0.45f, 0.42f}};
    const smrf_xyz_t coat = PICK(builder, coats), skin = {0.55f, 0.3f, 0.2f};
    const smrf_xyz_t limb = {1, 0.7f, 1};
    smrf_scene_begin(builder->scene, SMRF_ID_PERSON);
    for (int i = -1; i <= 1; i += 2) {
        const float side = (float)i;
        add_plain(builder, limb, foot + SMRF_XYZ(0.095f * side, 0.47f, 0.1f * side),
                  SMRF_XYZ(0.095f, 0.47f, 0.1f), SMRF_XYZ(0.025f, 0.035f, 0.07f));
        add_plain(builder, limb, foot + SMRF_XYZ(0.235f * side, 1.15f, -0.05f * side),
                  SMRF_XYZ(0.06f, 0.3f, 0.065f), coat * 0.8f);
        add_plain(builder, ELLIPSOID, foot + SMRF_XYZ(0.245f * side, 0.81f, -0.05f * side),
                  SMRF_XYZ(0.035f, 0.07f, 0.04f), skin);
    }
    add_plain(builder, limb, foot + SMRF_XYZ(0, 1.18f, 0), SMRF_XYZ(0.23f, 0.33f, 0.14f), coat);
    add_plain(builder, ELLIPSOID, foot + SMRF_XYZ(0, 1.62f, 0), SMRF_XYZ(0.085f, 0.12f, 0.1f),
              skin);
    add_plain(builder, ELLIPSOID, foot + SMRF_XYZ(0, 1.67f, 0.025f),
              SMRF_XYZ(0.095f, 0.09f, 0.105f), SMRF_XYZ(0.04f, 0.025f, 0.015f));
}

/* A street lamp that leans over the road, with a sign on its pole. */
static void add_lamp(builder_t *builder, smrf_xyz_t foot, float inward)
{
    const smrf_xyz_t steel = {0.3f, 0.34f, 0.36f};
    smrf_scene_begin(builder->scene, SMRF_ID_POLE);
    add_plain(builder, UPRIGHT_CYLINDER, foot + SMRF_XYZ(0, 3, 0), SMRF_XYZ(0.07f, 3, 0.07f),
              steel);
    add_plain(builder, SMRF_XYZ(0.8f, 1, 1), foot + SMRF_XYZ(0.6f * inward, 6, 0),
              SMRF_XYZ(0.75f, 0.07f, 0.14f), steel);
    add(builder, SMRF_PLAIN_SIGN, foot + SMRF_XYZ(0, 2.7f, -0.1f), SMRF_XYZ(0.36f, 0.36f, 0.02f),
        SMRF_XYZ(0.6f, 0.02f, 0.02f))
        ->round = SMRF_XYZ(1, 1, 0);
}

/* Houses, with a garden here and there. outward is -1 on the left and 1 on the right. */
static void add_frontage(builder_t *builder, float kerb, float outward)
{
    for (float z = 2; z < STREET_LENGTH_M;) {
        const float setback = PAVEMENT_WIDTH_M + between(builder, 0, 0.9f);
        const smrf_xyz_t front = {kerb + outward * setback, 0, z};
        if (z > 12 && between(builder, 0, 1) < 0.25f) {
            add_tree(builder, front + SMRF_XYZ(3 * outward, 0, 4), 3.4f);
            for (int i = 0; i < 3; i++)
                add_foliage(builder, front + SMRF_XYZ(outward, 0.9f, 1.5f + 2.5f * (float)i),
                            SMRF_XYZ(1.6f, 1.5f, 1.7f), 10);
            z += 8;
        }
        z += add_house(builder, SMRF_XYZ(front[0] + 5.2f * outward, 0, z));
    }
}

static void add_side(builder_t *builder, float kerb, float outward)
{
    const smrf_xyz_t edge = {kerb, KERB_HEIGHT_M, 0};
    add_frontage(builder, kerb, outward);
    for (int i = 0; i < 8; i++) {
        const float z = 9.5f - 2 * outward + 8 * (float)i + between(builder, 0, 2);
        if (i == 0 || between(builder, 0, 1) < 0.7f)
            add_car(builder, SMRF_XYZ(kerb - 1.05f * outward, 0, z));
    }
    for (int i = 0; i < 5; i++) {
        const float z = 19 + 17 * (float)i + between(builder, 0, 5);
        add_tree(builder, edge + SMRF_XYZ(1.3f * outward, 0, z), between(builder, 1.7f, 2.5f));
    }
    for (int i = 0; i < 3; i++) {
        const float z = 14 + 34 * (float)i + between(builder, 0, 2);
        add_lamp(builder, edge + SMRF_XYZ(0.5f * outward, 0, z), -outward);
    }
    for (int i = 0; i < 2; i++) {
        const float z = 10.5f - outward + 7 * (float)i + between(builder, 0, 2);
        add_person(builder, edge + SMRF_XYZ(between(builder, 2, 3) * outward, 0, z));
    }
}

void smrf_plain_lay_out(smrf_scene_t *scene, uint64_t seed)
{
    builder_t builder = {.scene = scene, .random = {seed}};
    smrf_scene_clear(scene, EYE_HEIGHT_M);
    scene->sun = smrf_xyz_unit(SMRF_XYZ(between(&builder, -0.6f, -0.35f), 1, -0.8f));
    add_ground(&builder);
    scene->next.velocity = SMRF_XYZ(0, 0, 7);
    add_car(&builder, SMRF_XYZ(0.1f, 0, between(&builder, 16, 24)));
    scene->next.velocity = SMRF_XYZ(0, 0, -5);
    add_car(&builder, SMRF_XYZ(-3.2f, 0, between(&builder, 28, 42)));
    scene->next.velocity = SMRF_XYZ(-1.2f, 0, 0);
    add_person(&builder, SMRF_XYZ(between(&builder, -3.6f, -1.6f), 0, 11));
    scene->next.velocity = SMRF_XYZ(0, 0, 0);
    for (int i = -4; i <= 4; i++)
        add_tree(&builder, SMRF_XYZ(6 * (float)i, -2, STREET_LENGTH_M + 12),
                 between(&builder, 4, 6));
    add_side(&builder, LEFT_KERB_M, -1);
    add_side(&builder, RIGHT_KERB_M, 1);
}
