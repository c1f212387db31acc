/* Each sheet is a rippled plane, seen through its outline, with a photograph for its texture. The
 * first few have no outline and make the room: a back wall, a floor or ceiling, and a side wall.
 * The numbers are the ranges of random draws, in pixels and grey levels. */
#include "core/render/collage.h"

#include "core/base/draw.h"
#include "core/frame/frame.h"
#include "core/render/photos.h"

#include <math.h>

enum {
    WALLS = 3,
    MOST_SHEETS = 36,
};

typedef struct {
    float along[2], across[2]; /* the outline is 1 away along each */
    bool round;
    float bars[2], bar_share; /* turns from the centre to the outline; 0 for a sheet without gaps */
    float grain[3][2];        /* turns a pixel of the three waves that make it ragged */
    float ragged, holes;      /* how far they move the outline, and what share they take out */
} outline_t;

typedef struct {
    const smrf_image_t *photo;
    float origin[2], zoom[2], gain[3], tint[3];
    float tile;       /* the period with which it repeats, or 0 */
    float shading[3]; /* grey levels a pixel along x and y, and of the ripple */
    float gloss;      /* grey levels of a highlight that moves with the viewer */
    /* The share of a picture that seems to lie behind the sheet, at a share of its disparity: on a
     * window in it, or else all over. */
    float mirrored, mirrored_disparity;
    bool window;
} texture_t;

/* Everything is in the left image's coordinates. */
typedef struct {
    smrf_plane_t plane;    /* about the sheet's centre */
    float ripple, wave[2]; /* its height in pixels, and its turns a pixel along x and y */
    float bulge;           /* how far its middle stands out from its long sides, in pixels */
    outline_t outline;
    texture_t texture;
} sheet_t;

typedef struct {
    smrf_collage_t *collage;
    int count;
    sheet_t sheets[MOST_SHEETS];
    float farthest, depth; /* the least disparity, and how much nearer things come */
    bool bare;             /* a room with blank walls and few things in it */
    bool open;             /* the back wall is sky, and the floor reaches the horizon */
    float noise;
    uint64_t seed;
} scene_t;

static float wave_at(const sheet_t *sheet, float x, float y)
{
    const float t = smrf_zigzag(sheet->wave[0] * x + sheet->wave[1] * y);
    return t * t * (3 - 2 * t);
}

static void draw_outline(sheet_t *sheet, smrf_random_t *random, float size)
{
    outline_t *outline = &sheet->outline;
    const float x = smrf_one_in(random, 2) ? 0 : smrf_random_normal(random);
    const float y = smrf_random_normal(random), norm = sqrtf(x * x + y * y) + 1e-6f;
    const float length = size * smrf_draw_scale(random, 0.08f, 0.9f);
    const bool thin = smrf_one_in(random, 3), fence = !thin && smrf_one_in(random, 7);
    const float breadth = thin ? smrf_draw_scale(random, 1.2f, 7)
                               : size * smrf_draw_scale(random, fence ? 0.1f : 0.03f, 0.4f);
    *outline = (outline_t){.along = {x / (norm * length), y / (norm * length)},
                           .across = {-y / (norm * breadth), x / (norm * breadth)}};
    outline->round = smrf_one_in(random, 2);
    sheet->bulge = smrf_one_in(random, 2) ? 0 : breadth * smrf_draw(random, 0, 0.15f);
    if (fence) {
        const float spacing = smrf_draw_scale(random, 9, 60);
        const int ways = 1 + smrf_random_below(random, 3);
        outline->bars[0] = ways & 1 ? length / spacing : 0;
        outline->bars[1] = ways & 2 ? breadth / spacing : 0;
        outline->bar_share = smrf_draw(random, 2.5f / spacing, ways == 3 ? 0.3f : 0.6f);
    } else if (!thin && smrf_one_in(random, 3)) {
        const float wavelength = smrf_draw_scale(random, 12, 120);
        for (int i = 0; i < 6; i++)
            outline->grain[i / 2][i % 2] = smrf_draw(random, -1, 1) / wavelength;
        outline->ragged = smrf_draw(random, 0.1f, 0.6f);
        outline->holes = smrf_one_in(random, 2) ? 0 : smrf_draw(random, 0.25f, 0.5f);
    }
}

static void draw_texture(sheet_t *sheet, smrf_random_t *random, bool wall, bool blank)
{
    texture_t *texture = &sheet->texture;
    const float zoom = smrf_draw_scale(random, 0.35f, 1.5f);
    const float contrast = blank                    ? smrf_draw_scale(random, 0.003f, 0.08f)
                           : smrf_one_in(random, 4) ? smrf_draw_scale(random, 0.03f, 0.3f)
                                                    : smrf_draw(random, 0.3f, 1);
    const float shade = smrf_draw(random, blank ? 30 : 5, blank ? 250 : 210) * (1 - contrast);
    const float colour = smrf_draw_scale(random, 2, blank ? 20 : 50);
    const float slants[2] = {fabsf(sheet->plane.a), fabsf(sheet->plane.b)};
    for (int k = 0; k < 2; k++) {
        texture->origin[k] = smrf_draw(random, 0, 2000);
        texture->zoom[k] = zoom * (1 + 3 * slants[k]);
        texture->shading[k] = smrf_draw(random, -0.08f, 0.08f);
    }
    texture->shading[2] = smrf_draw(random, -15, 15);
    for (int k = 0; k < 3; k++) {
        texture->gain[k] = contrast * smrf_draw(random, 0.8f, 1);
        texture->tint[k] = shade + colour * smrf_draw(random, -0.7f, 1);
    }
    if (!wall && smrf_one_in(random, 12)) /* stripes along the rows, like a skirting board's */
        texture->zoom[0] *= 0.005f;
    texture->tile = smrf_one_in(random, 10) ? smrf_draw_scale(random, 10, 80) : 0;
    texture->gloss = smrf_one_in(random, 4) ? smrf_draw(random, 0, 25) : 0;
}

static void draw_reflection(texture_t *texture, smrf_random_t *random, bool wall, bool open)
{
    texture->window = open && !wall && smrf_one_in(random, 2); /* indoors, a gap is a gap */
    texture->mirrored = texture->window ? smrf_draw(random, 0.15f, 0.5f)
                                        : smrf_draw_scale(random, 0.02f, wall ? 0.1f : 0.3f);
    texture->mirrored_disparity = smrf_draw(random, 0.2f, 0.95f);
}

static void draw_wall(smrf_plane_t *plane, smrf_random_t *random, const scene_t *scene, int index)
{
    const float width = (float)scene->collage->truth.width, depth = scene->depth;
    const float height = (float)scene->collage->truth.height;
    if (index == 1) {
        plane->b = smrf_minf(smrf_draw_scale(random, 0.7f, 6) * depth / height, 1.1f);
        plane->y0 = height - smrf_minf(depth / plane->b, (scene->bare ? 0.3f : 0.7f) * height);
        if (!scene->open && smrf_one_in(random, 5)) {
            plane->b = -plane->b;
            plane->y0 = height - plane->y0;
        }
    } else if (index == 2 && smrf_one_in(random, 4) == scene->bare) {
        const float slant = smrf_minf(smrf_draw_scale(random, 0.2f, 2) * depth / width, 0.3f);
        plane->a = smrf_one_in(random, 2) ? slant : -slant;
        const float reach = smrf_minf(depth / slant, smrf_draw(random, 0, 0.7f) * width);
        plane->x0 = plane->a > 0 ? width - reach : reach;
    } else if (index == 2) {
        *plane = (smrf_plane_t){.c = -1}; /* no side wall */
    }
}

static void draw_shape(sheet_t *sheet, smrf_random_t *random, const scene_t *scene, int index)
{
    const float width = (float)scene->collage->truth.width, depth = scene->depth;
    const float height = (float)scene->collage->truth.height;
    const bool wall = index < WALLS;
    smrf_plane_t *plane = &sheet->plane;
    plane->x0 = smrf_draw(random, 0, width);
    plane->y0 = smrf_draw(random, 0, height);
    plane->c = scene->farthest + (wall ? 0 : smrf_draw(random, 0.05f, 1.1f) * depth);
    const float lean = depth / height * (wall ? 0.1f : smrf_draw_scale(random, 0.03f, 1));
    plane->a = smrf_draw(random, -0.6f, 0.6f) * lean;
    plane->b = smrf_draw(random, -0.6f, 1) * lean;
    const float wavelength = smrf_draw_scale(random, wall && scene->bare ? 150 : 30, 600);
    for (int k = 0; k < 2; k++)
        sheet->wave[k] = smrf_draw(random, -1, 1) / wavelength;
    if (!(wall && scene->bare) && smrf_one_in(random, wall ? 4 : 2))
        sheet->ripple = smrf_minf(wavelength * smrf_draw(random, 0, 0.06f), depth / 6);
    if (wall)
        draw_wall(plane, random, scene, index);
    else
        draw_outline(sheet, random, smrf_minf(width, height) * (scene->bare ? 0.7f : 1));
}

/* Lays a sheet on a wall, like a poster or a shadow: an edge in colour but not in depth. */
static void paste(sheet_t *sheet, smrf_random_t *random, const sheet_t *wall)
{
    smrf_plane_t *plane = &sheet->plane;
    plane->c =
        smrf_plane_at(&wall->plane, plane->x0, plane->y0) + smrf_draw_scale(random, 0.02f, 2);
    plane->a = wall->plane.a;
    plane->b = wall->plane.b;
    sheet->ripple = sheet->bulge = 0;
}

/* From a clear blue to a burnt-out white, a dull grey, or dusk. */
static void draw_sky(sheet_t *sheet, smrf_random_t *random)
{
    texture_t *texture = &sheet->texture;
    const float light =
        smrf_one_in(random, 6) ? smrf_draw(random, 20, 140) : smrf_draw(random, 140, 290);
    const float blue = smrf_one_in(random, 2) ? 0 : smrf_draw(random, 0, 0.25f);
    const float clouds = smrf_draw_scale(random, 0.002f, 0.15f);
    sheet->plane = (smrf_plane_t){.x0 = sheet->plane.x0, .y0 = sheet->plane.y0};
    sheet->ripple = texture->tile = texture->gloss = texture->mirrored = 0;
    texture->zoom[0] = texture->zoom[1] = 0.05f;
    for (int k = 0; k < 3; k++) {
        texture->gain[k] = clouds;
        texture->tint[k] = light * (1 - blue * (float)(2 - k));
    }
}

static void draw_sheet(scene_t *scene, smrf_random_t *random, int index, const smrf_image_t *photo)
{
    sheet_t *sheet = &scene->sheets[index];
    const bool wall = index < WALLS;
    draw_shape(sheet, random, scene, index);
    if (!wall && !scene->open && smrf_one_in(random, scene->bare ? 2 : 6))
        paste(sheet, random, &scene->sheets[smrf_max(smrf_random_below(random, WALLS + 1) - 1, 0)]);
    sheet->texture.photo = photo;
    const bool blank_wall = wall && scene->bare && (index != 1 || smrf_one_in(random, 6));
    draw_texture(sheet, random, wall, blank_wall || (!wall && smrf_one_in(random, 6)));
    if (!wall && !scene->open &&
        smrf_one_in(random, 4)) { /* neighbours are often of one material */
        const texture_t own = sheet->texture;
        const float light = smrf_draw(random, -20, 15);
        sheet->texture = scene->sheets[smrf_random_below(random, index)].texture;
        for (int k = 0; k < 3; k++) {
            sheet->texture.tint[k] += light;
            sheet->texture.origin[k % 2] = own.origin[k % 2];
        }
        sheet->texture.mirrored = 0;
        sheet->texture.window = false;
    }
    if (smrf_one_in(random, 5))
        draw_reflection(&sheet->texture, random, wall, scene->open);
    if (index == 0 && scene->open)
        draw_sky(sheet, random);
}

typedef struct {
    float along, across;
} place_t;

static place_t place_on(const sheet_t *sheet, float x, float y)
{
    const outline_t *outline = &sheet->outline;
    const float u = x - sheet->plane.x0, v = y - sheet->plane.y0;
    return (place_t){u * outline->along[0] + v * outline->along[1],
                     u * outline->across[0] + v * outline->across[1]};
}

static float relief(const sheet_t *sheet, float x, float y)
{
    const float t = place_on(sheet, x, y).across;
    return sheet->ripple * wave_at(sheet, x, y) + sheet->bulge * smrf_maxf(1 - t * t * t * t, 0);
}

static bool covers(const sheet_t *sheet, float x, float y)
{
    const outline_t *outline = &sheet->outline;
    const place_t place = place_on(sheet, x, y);
    const float s = fabsf(place.along), t = fabsf(place.across);
    float grain = 0;
    for (int i = 0; i < 3 && outline->ragged > 0; i++)
        grain += smrf_zigzag(outline->grain[i][0] * x + outline->grain[i][1] * y + 100) / 3;
    const float edge = 1 - outline->ragged * grain;
    if ((outline->round ? s * s + t * t >= edge * edge : smrf_maxf(s, t) >= edge) ||
        grain < outline->holes)
        return false;
    return outline->bar_share == 0 ||
           (outline->bars[0] > 0 && smrf_zigzag(s * outline->bars[0]) < outline->bar_share) ||
           (outline->bars[1] > 0 && smrf_zigzag(t * outline->bars[1]) < outline->bar_share);
}

/* The sheets that a row may show, with the columns of the left view that each spans. */
typedef struct {
    const sheet_t *back_wall;
    int count;
    struct {
        const sheet_t *sheet;
        float first, last;
    } items[MOST_SHEETS];
} row_sheets_t;

static void list_sheets(row_sheets_t *list, const scene_t *scene, float y)
{
    list->back_wall = scene->sheets;
    list->count = 0;
    for (const sheet_t *sheet = scene->sheets + scene->count - 1; sheet >= scene->sheets; sheet--) {
        const float *axes[2] = {sheet->outline.along, sheet->outline.across};
        float first = -1e6f, last = 1e6f;
        for (int k = 0; k < 2; k++) {
            const float rate = axes[k][0] != 0 ? axes[k][0] : 1e-9f;
            const float middle = sheet->plane.x0 - (y - sheet->plane.y0) * axes[k][1] / rate;
            const float reach = (1 + fabsf(axes[k][1])) / fabsf(rate);
            first = smrf_maxf(first, middle - reach);
            last = smrf_minf(last, middle + reach);
        }
        if (first >= last)
            continue;
        list->items[list->count].sheet = sheet;
        list->items[list->count].first = first;
        list->items[list->count].last = last;
        list->count++;
    }
}

typedef struct {
    const sheet_t *sheet;
    float disparity;
} hit_t;

/* The nearest sheet that a point of the left (side 0) or right view shows. */
static hit_t trace(const row_sheets_t *list, float x, float y, float side)
{
    hit_t hit = {list->back_wall, -INFINITY};
    for (int i = 0; i < list->count; i++) {
        const sheet_t *sheet = list->items[i].sheet;
        const float stretch = 1 / (1 - side * sheet->plane.a);
        const float flat = stretch * smrf_plane_at(&sheet->plane, x, y);
        const float most = flat + stretch * (sheet->ripple + sheet->bulge);
        if (x + side * most < list->items[i].first || x + side * flat > list->items[i].last ||
            most <= hit.disparity)
            continue;
        float disparity = flat;
        for (int round = 0; round < (side > 0 ? 4 : 1) && most > flat; round++)
            disparity = flat + stretch * relief(sheet, x + side * disparity, y);
        if (disparity > hit.disparity && covers(sheet, x + side * disparity, y))
            hit = (hit_t){sheet, disparity};
    }
    return hit;
}

static void add_colour(float sum[3], const row_sheets_t *list, float view_x, float y, float side)
{
    const hit_t hit = trace(list, view_x, y, side);
    const sheet_t *sheet = hit.sheet;
    const texture_t *texture = &sheet->texture;
    const float x = view_x + side * hit.disparity, tile = texture->tile;
    float colour[3], behind[3] = {0}, kept = 1;
    smrf_sample_photo(
        colour, texture->photo,
        texture->origin[0] + texture->zoom[0] * (tile > 0 ? tile / 2 * smrf_zigzag(x / tile) : x),
        texture->origin[1] + texture->zoom[1] * (tile > 0 ? tile / 2 * smrf_zigzag(y / tile) : y));
    const float light = texture->shading[0] * (x - sheet->plane.x0) +
                        texture->shading[1] * (y - sheet->plane.y0) +
                        texture->shading[2] * wave_at(sheet, x, y) +
                        texture->gloss * wave_at(sheet, x + 10 * side, y);
    const place_t place = place_on(sheet, x, y);
    if (texture->mirrored > 0 &&
        (!texture->window || (fabsf(place.along + 0.2f) < 0.45f && fabsf(place.across) < 0.7f))) {
        smrf_sample_photo(behind, texture->photo,
                          view_x + side * hit.disparity * texture->mirrored_disparity,
                          y + texture->origin[0]);
        kept = texture->window ? 0.2f : 1 - texture->mirrored;
    }
    for (int k = 0; k < 3; k++)
        sum[k] += kept * (texture->tint[k] + light + texture->gain[k] * colour[k]) +
                  texture->mirrored * behind[k];
}

static void paint_row(void *job, int y, int thread)
{
    (void)thread;
    const scene_t *scene = job;
    const smrf_collage_t *collage = scene->collage;
    smrf_random_t random = {scene->seed + (uint64_t)y};
    row_sheets_t list;
    list_sheets(&list, scene, (float)y);
    for (ptrdiff_t x = 0; x < collage->truth.width; x++) {
        SMRF_ROW(collage->truth, y)[x] = trace(&list, (float)x, (float)y, 0).disparity;
        for (int side = 0; side < 2; side++) {
            float sum[3] = {0};
            add_colour(sum, &list, (float)x - 0.3f, (float)y - 0.3f, (float)side);
            add_colour(sum, &list, (float)x + 0.3f, (float)y + 0.3f, (float)side);
            const float grain = scene->noise * smrf_random_normal(&random);
            uint8_t *pixel = SMRF_ROW(collage->views[side], y) + 3 * x;
            for (int k = 0; k < 3; k++)
                pixel[k] = (uint8_t)smrf_clampf(sum[k] / 2 + grain, 0, 255);
        }
    }
}

bool smrf_collage_make(smrf_collage_t *collage, smrf_arena_t *arena,
                       const smrf_collage_plan_t *plan)
{
    *collage = (smrf_collage_t){.truth = smrf_arena_map_f32(arena, plan->width, plan->height)};
    for (int side = 0; side < 2; side++)
        collage->views[side] = smrf_new_rgb(arena, plan->width, plan->height);
    return !arena->failed;
}

bool smrf_render_collage(smrf_collage_t *collage, smrf_arena_t *arena, smrf_pool_t *pool,
                         smrf_random_t *random, const smrf_collage_plan_t *plan)
{
    const int width = plan->width, height = plan->height;
    if (!smrf_collage_make(collage, arena, plan))
        return false;
    scene_t scene = {.collage = collage, .bare = smrf_one_in(random, 3)};
    scene.noise = smrf_draw_scale(random, 0.15f, 1.5f);
    scene.seed = smrf_random_next(random);
    scene.count = scene.bare ? WALLS + 2 + smrf_random_below(random, 12)
                             : MOST_SHEETS - smrf_random_below(random, MOST_SHEETS / 2);
    scene.farthest = (float)width * smrf_draw_scale(random, scene.bare ? 0.015f : 0.006f, 0.12f);
    scene.depth = (float)width * smrf_draw_scale(random, scene.bare ? 0.015f : 0.03f, 0.13f);
    collage->open = scene.open = !scene.bare && smrf_one_in(random, 3);
    if (scene.open)
        scene.farthest = smrf_draw(random, 1.5f, 4);
    for (int i = 0; i < scene.count; i++)
        draw_sheet(&scene, random, i, smrf_draw_photo(plan, random));
    smrf_pool_run(pool, height, paint_row, &scene);
    collage->focal_px = smrf_draw_scale(random, 500, 1500);
    return true;
}
