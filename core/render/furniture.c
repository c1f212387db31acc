/* Lays out a room. Here x runs along the back wall, y down from the camera and z towards that wall.
 * The numbers are the ranges of random draws, in metres, radians and grey levels. */
#include "core/base/draw.h"
#include "core/render/solids.h"

#include <math.h>

#define NEAREST_M 0.45f /* that a solid may come to the camera's plane */

typedef struct {
    float of[3][3];
} rotation_t;

typedef struct {
    smrf_furnished_room_t *room;
    smrf_random_t *random;
    const smrf_collage_plan_t *plan;
    float focal_px;
    rotation_t camera;
    float floor, back, sides[2]; /* where they lie along their axes */
    float blank_share;           /* of the paints */
    /* The piece in hand. */
    float place[3];
    rotation_t turn;
    smrf_paint_t paint;
} layout_t;

static float draw(const layout_t *layout, float least, float most)
{
    return smrf_draw(layout->random, least, most);
}

static rotation_t compose(rotation_t a, rotation_t b)
{
    rotation_t product = {{{0}}};
    for (int i = 0; i < 27; i++)
        product.of[i / 9][i / 3 % 3] += a.of[i / 9][i % 3] * b.of[i % 3][i / 3 % 3];
    return product;
}

/* By twice the arctangent of half the angle, which is close to it and needs no library's sine. */
static rotation_t about(int axis, float angle)
{
    const float t = angle / 2, sine = 2 * t / (1 + t * t), cosine = (1 - t * t) / (1 + t * t);
    const int i = (axis + 1) % 3, j = (axis + 2) % 3;
    rotation_t r = {{{0}}};
    r.of[axis][axis] = 1;
    r.of[i][i] = r.of[j][j] = cosine;
    r.of[i][j] = -sine;
    r.of[j][i] = sine;
    return r;
}

static void rotate(float to[3], const rotation_t *r, const float v[3])
{
    for (int i = 0; i < 3; i++)
        to[i] = r->of[i][0] * v[0] + r->of[i][1] * v[1] + r->of[i][2] * v[2];
}

static smrf_paint_t draw_paint(const layout_t *layout, float distance, float blank_share)
{
    smrf_random_t *random = layout->random;
    const bool blank = draw(layout, 0, 1) < blank_share;
    smrf_paint_t paint = {.photo = smrf_draw_photo(layout->plan, random)};
    paint.contrast =
        blank ? smrf_draw_scale(random, 0.003f, 0.08f) : smrf_draw_scale(random, 0.1f, 1);
    const float zoom = smrf_draw_scale(random, 0.3f, 1.3f) * layout->focal_px / distance;
    const float grey = draw(layout, blank && !smrf_one_in(random, 4) ? 120 : 8, 240);
    const float colour = smrf_draw_scale(random, 0.02f, 0.7f);
    for (int k = 0; k < 2; k++) {
        paint.origin[k] = draw(layout, 0, 2000);
        paint.pixels_per_m[k] =
            smrf_one_in(random, 8) ? 0.05f * zoom : zoom; /* like wood's grain */
    }
    for (int k = 0; k < 3; k++)
        paint.tint[k] = (1 - paint.contrast) * grey * (1 - colour * draw(layout, 0, 1));
    paint.grain_per_m = zoom;
    paint.grain = smrf_draw_scale(random, 0.002f, 0.1f);
    paint.tile = smrf_one_in(random, 8) ? smrf_draw_scale(random, 12, 100) : 0;
    paint.gloss = smrf_one_in(random, 3) ? smrf_draw_scale(random, 10, 120) : 0;
    return paint;
}

static void repaint(layout_t *layout)
{
    layout->paint = draw_paint(layout, smrf_maxf(layout->place[2], 1), layout->blank_share);
}

/* The centre is in the frame of the piece in hand. */
static void add_turned(const layout_t *layout, smrf_solid_kind_t kind, const float centre[3],
                       const float radii[3], rotation_t turn)
{
    smrf_solid_t solid = {.kind = kind, .paint = layout->paint};
    float in_room[3], reach = 0;
    rotate(in_room, &layout->turn, centre);
    for (int k = 0; k < 3; k++)
        in_room[k] += layout->place[k];
    rotate(solid.centre, &layout->camera, in_room);
    turn = compose(layout->camera, compose(layout->turn, turn));
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < 3; i++)
            solid.axes[k][i] = turn.of[i][k];
        solid.radii[k] = radii[k];
        reach += fabsf(solid.axes[k][2]) * radii[k];
    }
    if (layout->room->count < SMRF_MOST_SOLIDS &&
        (kind == SMRF_ROOM || solid.centre[2] - reach > NEAREST_M))
        layout->room->solids[layout->room->count++] = solid;
}

static void add(const layout_t *layout, smrf_solid_kind_t kind, const float centre[3],
                const float radii[3])
{
    add_turned(layout, kind, centre, radii, about(0, 0));
}

static rotation_t draw_turn(const layout_t *layout, float tilt)
{
    const rotation_t round = about(1, draw(layout, -2, 2));
    return compose(round, about(2, draw(layout, -tilt, tilt)));
}

/* Things that stand on a board at height y, within its half width and half depth. */
static void add_clutter(layout_t *layout, int count, float y, const float board[2], float size)
{
    for (int i = 0; i < count; i++) {
        float radii[3], centre[3];
        for (int k = 0; k < 3; k++)
            radii[k] = size * smrf_draw_scale(layout->random, 0.15f, 1);
        centre[0] = draw(layout, -board[0], board[0]);
        centre[1] = y - 0.9f * radii[1];
        centre[2] = draw(layout, -board[1], board[1]);
        repaint(layout);
        const rotation_t turn = draw_turn(layout, smrf_one_in(layout->random, 4) ? 1 : 0);
        add_turned(layout, smrf_random_below(layout->random, SMRF_ROOM), centre, radii, turn);
    }
}

/* A chair is a small table with a back of slats. */
static void add_table(layout_t *layout, bool chair)
{
    const float width = draw(layout, 0.15f, chair ? 0.28f : 0.7f),
                depth = draw(layout, 0.15f, 0.35f);
    const float height = draw(layout, 0.25f, chair ? 0.5f : 0.8f);
    const float leg = smrf_draw_scale(layout->random, 0.006f, 0.035f);
    const smrf_solid_kind_t kind = smrf_random_below(layout->random, 2);
    add(layout, SMRF_BOX, (float[]){0, -height, 0}, (float[]){width, leg, depth});
    for (int i = 0; i < 4; i++)
        add(layout, kind,
            (float[]){(i & 1 ? 0.9f : -0.9f) * width, -height / 2, (i & 2 ? 0.9f : -0.9f) * depth},
            (float[]){leg, height / 2, leg});
    if (!chair) {
        add_clutter(layout, smrf_random_below(layout->random, 9), -height, (float[]){width, depth},
                    0.2f);
        return;
    }
    const int slats = 2 + smrf_random_below(layout->random, 6);
    for (int i = 0; i < slats; i++)
        add(layout, kind,
            (float[]){width * (1.8f * (float)i / (float)(slats - 1) - 0.9f), -height - 0.22f,
                      depth},
            (float[]){leg, 0.22f, leg / 2});
    add(layout, SMRF_BOX, (float[]){0, -height - 0.45f, depth}, (float[]){width, 0.04f, leg});
}

static void add_shelves(layout_t *layout)
{
    const float width = draw(layout, 0.25f, 0.7f), depth = draw(layout, 0.1f, 0.22f);
    const float step = draw(layout, 0.2f, 0.45f), board = draw(layout, 0.006f, 0.02f);
    const int boards = 2 + smrf_random_below(layout->random, 4);
    const float half = step * (float)boards / 2;
    for (int side = -1; side <= 1; side += 2)
        add(layout, SMRF_BOX, (float[]){(float)side * width, -half, 0},
            (float[]){board, half, depth});
    for (int i = 1; i <= boards; i++)
        add(layout, SMRF_BOX, (float[]){0, -step * (float)i, 0}, (float[]){width, board, depth});
    for (int i = 0; i <= boards; i++)
        add_clutter(layout, smrf_random_below(layout->random, 6), -step * (float)i,
                    (float[]){0.8f * width, depth / 2}, step / 2);
}

/* Long leaves from one root, or small ones on stalks. */
static void add_plant(layout_t *layout)
{
    const float pot = draw(layout, 0.08f, 0.35f), size = draw(layout, 0.3f, 0.9f);
    const bool stalks = smrf_one_in(layout->random, 2);
    add(layout, SMRF_CYLINDER, (float[]){0, -pot, 0}, (float[]){0.12f, pot, 0.12f});
    repaint(layout);
    for (int i = 8 + smrf_random_below(layout->random, 16); i > 0; i--) {
        const rotation_t turn = draw_turn(layout, 1.3f);
        const float half = size * draw(layout, 0.2f, 0.5f);
        const float breadth = smrf_draw_scale(layout->random, 0.015f, 0.07f);
        float middle[3];
        rotate(middle, &turn, (float[]){0, -half, 0});
        add_turned(layout, stalks ? SMRF_CYLINDER : SMRF_ELLIPSOID,
                   (float[]){middle[0], middle[1] - 2 * pot, middle[2]},
                   (float[]){0.008f, half, stalks ? 0.005f : breadth}, turn);
        if (stalks)
            add_turned(layout, SMRF_ELLIPSOID,
                       (float[]){2 * middle[0], 2 * (middle[1] - pot), 2 * middle[2]},
                       (float[]){breadth, 1.5f * breadth, 0.01f}, draw_turn(layout, 2));
    }
}

/* Rods of any direction, like pipes, cables and spokes, with parts between them. */
static void add_machine(layout_t *layout)
{
    const float size = draw(layout, 0.25f, 0.7f), tilt = smrf_one_in(layout->random, 2) ? 0 : 2;
    for (int i = 3 + smrf_random_below(layout->random, 14); i > 0; i--) {
        float centre[3];
        for (int k = 0; k < 3; k++)
            centre[k] = size * draw(layout, -0.7f, 0.7f) - (k == 1 ? size : 0);
        const float radius = smrf_draw_scale(layout->random, 0.004f, 0.07f);
        const float length = size * draw(layout, 0.1f, 1.2f);
        if (smrf_one_in(layout->random, 3))
            repaint(layout);
        const rotation_t turn = draw_turn(layout, tilt);
        add_turned(layout, SMRF_CYLINDER, centre, (float[]){radius, length, radius},
                   compose(turn, about(2, smrf_one_in(layout->random, 2) ? 2 : 0)));
    }
}

static void add_piece(layout_t *layout, float nearest)
{
    /* Along a ray that is in view, short of the walls. */
    const float aside = draw(layout, -0.6f, 0.6f) * (float)layout->plan->width / layout->focal_px;
    const float x = layout->camera.of[0][0] * aside + layout->camera.of[2][0];
    const float z = layout->camera.of[0][2] * aside + layout->camera.of[2][2];
    const float to_wall = 1 / smrf_maxf(z / layout->back, x / layout->sides[x > 0]);
    const float distance = to_wall * draw(layout, nearest, 0.97f);
    layout->place[0] = distance * x;
    layout->place[1] = layout->floor;
    layout->place[2] = distance * z;
    layout->turn = about(1, smrf_one_in(layout->random, 2) ? 0 : draw(layout, -2, 2));
    repaint(layout);
    const int kind = smrf_random_below(layout->random, 8);
    if (kind < 2)
        add_table(layout, kind);
    else if (kind == 2)
        add_shelves(layout);
    else if (kind == 3)
        add_plant(layout);
    else if (kind == 4)
        add_machine(layout);
    else if (kind == 5)
        add_clutter(layout, 2, 0, (float[]){0.3f, 0.1f}, 0.7f);
    else
        add_clutter(layout, 6, 0, (float[]){0.4f, 0.3f}, 0.25f);
}

/* Pictures, doors, sockets and skirting boards. */
static void add_to_wall(layout_t *layout)
{
    const int wall = smrf_random_below(layout->random, 4); /* two sides, and the back twice */
    layout->place[0] = wall < 2 ? layout->sides[wall] : draw(layout, -1, 1) * layout->back;
    layout->place[1] = layout->floor;
    layout->place[2] = wall < 2 ? draw(layout, 0.4f, 1) * layout->back : layout->back;
    layout->turn = about(1, wall < 2 ? 2 : 0);
    repaint(layout);
    float radii[3] = {1.5f, 0.04f, 0.015f}, height = 0.04f;
    if (!smrf_one_in(layout->random, 4)) {
        for (int k = 0; k < 3; k++)
            radii[k] = smrf_draw_scale(layout->random, 0.04f, 0.6f) * (k == 2 ? 0.1f : 1);
        height = draw(layout, 0.2f, 1.8f);
    }
    add(layout, SMRF_BOX, (float[]){0, -height, 0}, radii);
}

void smrf_furnish_room(smrf_furnished_room_t *room, smrf_random_t *random,
                       const smrf_collage_plan_t *plan, float focal_px)
{
    layout_t layout = {room, random, plan, focal_px, .turn = about(0, 0)};
    layout.floor = smrf_draw_scale(random, 0.2f, 1.7f);
    layout.back = smrf_draw_scale(random, 1.5f, 5) + 0.5f * layout.floor;
    for (int side = 0; side < 2; side++)
        layout.sides[side] = smrf_draw_scale(random, 0.7f, 4) * (side ? 1.0f : -1.0f);
    const float pitch = (layout.floor - draw(&layout, -0.2f, 1)) / layout.back * 1.2f;
    const rotation_t pan = about(1, draw(&layout, -0.6f, 0.6f));
    layout.camera = compose(about(2, draw(&layout, -0.06f, 0.06f)), compose(about(0, pitch), pan));
    layout.blank_share = draw(&layout, 0.1f, 0.7f);

    const float height = draw(&layout, 2.2f, 3), ahead = layout.back / 2;
    room->count = 0;
    add(&layout, SMRF_ROOM,
        (float[]){(layout.sides[0] + layout.sides[1]) / 2, layout.floor - height / 2, ahead - 1},
        (float[]){(layout.sides[1] - layout.sides[0]) / 2, height / 2, ahead + 1});
    const bool bare = smrf_one_in(random, 3); /* only edges and a few things place its walls */
    smrf_paint_t walls = draw_paint(&layout, layout.back, bare ? 1 : 0.5f);
    if (bare) {
        walls.contrast *= 0.1f;
        walls.grain *= 0.05f;
    }
    for (int face = 0; face < 6; face++) {
        const bool own =
            face == 3 || (!bare && smrf_one_in(random, 4)); /* the floor is the fourth */
        room->faces[face] = own ? draw_paint(&layout, layout.back, 0.3f) : walls;
    }
    float lamp[3] = {0, layout.floor - height + 0.3f, 0};
    lamp[0] = 0.8f * draw(&layout, layout.sides[0], layout.sides[1]);
    lamp[2] = draw(&layout, -1, ahead);
    rotate(room->lamp, &layout.camera, lamp);

    const float nearest = draw(&layout, 0.3f, 0.7f);
    for (int i = smrf_random_below(random, 10); i > 0; i--)
        add_to_wall(&layout);
    for (int i = (int)smrf_draw_scale(random, bare ? 0.7f : 2, bare ? 7 : 18); i > 0; i--)
        add_piece(&layout, nearest);
}
