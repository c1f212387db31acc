/* Each sheet is a rippled plane, seen through its outline, with a photograph for its texture. The
 * first few have no outline and make the room: a back wall, a floor or ceiling, and a side wall. */
#include "core/learn/pcbp/collage.h"

#include "core/base/exp_log.h"
#include "core/frame/frame.h"

#include <math.h>

enum {
    MOST_WIDTH = 704,
    MOST_HEIGHT = 320,
    WALLS = 3,
    MOST_SHEETS = 32,
    DOTS_SIDE = 128,
};

/* Everything is in the left image's coordinates. */
typedef struct {
    smrf_plane_t plane;        /* about the sheet's centre */
    float ripple, wave[2];     /* its height in pixels, and its turns a pixel along x and y */
    float along[2], across[2]; /* the outline is 1 away along each */
    float bulge;               /* how far its middle stands out from its long sides, in pixels */
    bool round;
    float slats; /* turns from the centre to the outline; 0 for a sheet without gaps */
    const smrf_image_t *photo;
    float origin[2], zoom[2], gain[3], tint[3];
    float gloss; /* grey levels of a highlight that moves with the viewer */
} sheet_t;

typedef struct {
    int count;
    sheet_t sheets[MOST_SHEETS];
    smrf_image_t views[2];
    smrf_map_f32_t truth;
    float noise, exposure[2], drop[2]; /* drop: a view's rows are this far out of line */
    uint64_t seed;
} collage_t;

static float between(smrf_random_t *random, float low, float high)
{
    return low + (high - low) * smrf_random_unit(random);
}

/* Each doubling is as likely as the next. */
static float scale_between(smrf_random_t *random, float low, float high)
{
    return low * smrf_exp(smrf_random_unit(random) * smrf_log(high / low));
}

static bool one_in(smrf_random_t *random, int count)
{
    return smrf_random_below(random, count) == 0;
}

static float either_way(smrf_random_t *random, float size)
{
    return one_in(random, 2) ? size : -size;
}

/* From 0 at a whole number of turns to 1 half way to the next. */
static float zigzag(float turns)
{
    const float ahead = fabsf(turns);
    return 2 * fabsf(ahead - (float)(int)(ahead + 0.5f));
}

static float wave_at(const sheet_t *sheet, float x, float y)
{
    const float t = zigzag(sheet->wave[0] * x + sheet->wave[1] * y);
    return t * t * (3 - 2 * t);
}

static void draw_outline(sheet_t *sheet, smrf_random_t *random, float size)
{
    const float x = one_in(random, 3) ? 0 : smrf_random_normal(random);
    const float y = smrf_random_normal(random), norm = sqrtf(x * x + y * y) + 1e-6f;
    const float length = size * scale_between(random, 0.1f, 0.9f);
    const float breadth = scale_between(random, 2.5f, 0.35f * size);
    sheet->along[0] = x / (norm * length);
    sheet->along[1] = y / (norm * length);
    sheet->across[0] = -y / (norm * breadth);
    sheet->across[1] = x / (norm * breadth);
    sheet->bulge = one_in(random, 2) ? 0 : breadth * between(random, 0, 0.15f);
    sheet->round = one_in(random, 2);
    sheet->slats = one_in(random, 8) ? length / scale_between(random, 12, 60) : 0;
}

/* Neighbours in a real scene are often of one material, so a sheet may look like an earlier one. */
static void draw_texture(sheet_t *sheet, smrf_random_t *random, const sheet_t *like)
{
    const float zoom = scale_between(random, 0.35f, 1.5f);
    const float contrast =
        one_in(random, 3) ? scale_between(random, 0.02f, 0.3f) : between(random, 0.3f, 1);
    const float shade = between(random, 10, 210) * (1 - contrast);
    const float colour = scale_between(random, 3, 40), light = between(random, -12, 12);
    sheet->photo = like ? like->photo : sheet->photo;
    for (int k = 0; k < 2; k++) {
        sheet->origin[k] = between(random, 0, 2000);
        sheet->zoom[k] = zoom * (k ? 1 + 3 * fabsf(sheet->plane.b) : 1 + 3 * fabsf(sheet->plane.a));
    }
    for (int k = 0; k < 3; k++) {
        const float gain = contrast * between(random, 0.8f, 1);
        const float tint = shade + colour * between(random, -0.5f, 1);
        sheet->gain[k] = like ? like->gain[k] : gain;
        sheet->tint[k] = like ? like->tint[k] + light : tint;
    }
    sheet->gloss = one_in(random, 4) ? between(random, 0, 25) : 0;
}

/* One draw a statement: the order of those in one expression is the compiler's choice. */
static void draw_plane(sheet_t *sheet, smrf_random_t *random, int index,
                       const smrf_map_f32_t *truth, float farthest, float depth)
{
    const float width = (float)truth->width, height = (float)truth->height;
    smrf_plane_t *plane = &sheet->plane;
    plane->x0 = between(random, 0, width);
    plane->y0 = between(random, 0, height);
    plane->c = farthest + (index < WALLS ? 0 : between(random, 0.1f, 1.1f) * depth);
    const float lean = depth / height * (index < WALLS ? 0.1f : scale_between(random, 0.03f, 1));
    plane->a = between(random, -0.6f, 0.6f) * lean;
    plane->b = between(random, -0.6f, 1) * lean;
    if (index == 1) {
        plane->b = smrf_minf(scale_between(random, 0.7f, 4) * depth / height, 0.8f);
        plane->y0 = height - smrf_minf(depth / plane->b, 0.7f * height);
        if (one_in(random, 4)) {
            plane->b = -plane->b;
            plane->y0 = height - plane->y0;
        }
    } else if (index == 2) {
        plane->a =
            either_way(random, smrf_minf(scale_between(random, 0.2f, 2) * depth / width, 0.3f));
        const float reach = smrf_minf(depth / fabsf(plane->a), between(random, 0, 0.7f) * width);
        plane->x0 = plane->a > 0 ? width - reach : reach;
    }
    const float wavelength = scale_between(random, 30, 500);
    for (int k = 0; k < 2; k++)
        sheet->wave[k] = between(random, -1, 1) / wavelength;
    sheet->ripple =
        one_in(random, 2) ? 0 : smrf_minf(wavelength * between(random, 0, 0.06f), depth / 6);
}

static float relief(const sheet_t *sheet, float x, float y)
{
    const float t =
        (x - sheet->plane.x0) * sheet->across[0] + (y - sheet->plane.y0) * sheet->across[1];
    return sheet->ripple * wave_at(sheet, x, y) + sheet->bulge * smrf_maxf(1 - t * t * t * t, 0);
}

static bool covers(const sheet_t *sheet, float x, float y, float slack)
{
    const float u = x - sheet->plane.x0, v = y - sheet->plane.y0;
    const float s =
        fabsf(u * sheet->along[0] + v * sheet->along[1]) - slack * fabsf(sheet->along[0]);
    const float t =
        fabsf(u * sheet->across[0] + v * sheet->across[1]) - slack * fabsf(sheet->across[0]);
    if (s >= 1 || t >= 1)
        return false;
    return slack > 0 || ((!sheet->round || s * s + t * t < 1) && zigzag(s * sheet->slats) < 0.5f);
}

typedef struct {
    const sheet_t *sheet;
    float disparity;
} hit_t;

/* The nearest sheet that a point of the left (side 0) or right view shows. */
static hit_t trace(const collage_t *collage, float x, float y, float side)
{
    hit_t hit = {collage->sheets, -INFINITY};
    for (const sheet_t *sheet = collage->sheets; sheet < collage->sheets + collage->count;
         sheet++) {
        const float stretch = 1 / (1 - side * sheet->plane.a);
        const float flat = stretch * smrf_plane_at(&sheet->plane, x, y),
                    most = stretch * (sheet->ripple + sheet->bulge);
        if (flat + most <= hit.disparity || !covers(sheet, x + side * flat, y, most))
            continue;
        float disparity = flat;
        for (int round = 0; round < 4 && most > 0; round++)
            disparity = flat + stretch * relief(sheet, x + side * disparity, y);
        if (disparity > hit.disparity && covers(sheet, x + side * disparity, y, 0))
            hit = (hit_t){sheet, disparity};
    }
    return hit;
}

/* Photographs repeat, mirrored. */
static float fold(float place, int size)
{
    const float span = (float)size - 1.5f;
    return span * zigzag(place / (2 * span));
}

static void add_colour(float sum[3], const collage_t *collage, float x, float y, float side)
{
    const hit_t hit = trace(collage, x, y, side);
    const sheet_t *sheet = hit.sheet;
    const smrf_image_t *photo = sheet->photo;
    x += side * hit.disparity;
    const float u = fold(sheet->origin[0] + sheet->zoom[0] * x, photo->width);
    const float v = fold(sheet->origin[1] + sheet->zoom[1] * y, photo->height);
    const float s = u - (float)(int)u, t = v - (float)(int)v;
    const float highlight = sheet->gloss * wave_at(sheet, x + 10 * side, y);
    const ptrdiff_t right = photo->channels, down = photo->stride;
    for (int k = 0; k < 3; k++) {
        const uint8_t *p = SMRF_ROW(*photo, (int)v) + (int)u * right + (right == 3 ? k : 0);
        const float value = (1 - t) * ((1 - s) * (float)p[0] + s * (float)p[right]) +
                            t * ((1 - s) * (float)p[down] + s * (float)p[down + right]);
        sum[k] += sheet->tint[k] + highlight + sheet->gain[k] * value;
    }
}

static void paint_row(void *job, int y, int thread)
{
    (void)thread;
    const collage_t *collage = job;
    smrf_random_t random = {collage->seed + (uint64_t)y};
    for (ptrdiff_t x = 0; x < collage->truth.width; x++) {
        SMRF_ROW(collage->truth, y)[x] = trace(collage, (float)x, (float)y, 0).disparity;
        for (int side = 0; side < 2; side++) {
            float sum[3] = {0};
            const float row = (float)y + collage->drop[side];
            add_colour(sum, collage, (float)x - 0.3f, row - 0.3f, (float)side);
            add_colour(sum, collage, (float)x + 0.3f, row + 0.3f, (float)side);
            const float grain = collage->noise * smrf_random_normal(&random);
            uint8_t *pixel = SMRF_ROW(collage->views[side], y) + 3 * x;
            for (int k = 0; k < 3; k++)
                pixel[k] =
                    (uint8_t)smrf_clampf(collage->exposure[side] * sum[k] / 2 + grain, 0, 255);
        }
    }
}

bool smrf_collage_make(smrf_pcbp_pair_t *pair, smrf_arena_t *arena, smrf_pool_t *pool,
                       smrf_random_t *random, const smrf_image_t *photos, int photo_count)
{
    const int width = smrf_min(photos->width, MOST_WIDTH),
              height = smrf_min(photos->height, MOST_HEIGHT);
    collage_t collage = {.truth = smrf_arena_map_f32(arena, width, height)};
    for (int side = 0; side < 2; side++) {
        collage.views[side] = (smrf_image_t){SMRF_NEW(arena, uint8_t, 3 * width * height), width,
                                             height, 3, (ptrdiff_t)3 * width};
        collage.exposure[side] = between(random, 0.95f, 1.05f);
        collage.drop[side] = between(random, -0.25f, 0.25f);
    }
    /* What a pattern projector gives: finer texture than any photograph's. */
    const smrf_image_t dots = {SMRF_NEW(arena, uint8_t, DOTS_SIDE * DOTS_SIDE), DOTS_SIDE,
                               DOTS_SIDE, 1, DOTS_SIDE};
    if (arena->failed)
        return false;
    for (int i = 0; i < DOTS_SIDE * DOTS_SIDE; i++)
        dots.data[i] = (uint8_t)smrf_random_next(random);
    collage.noise = scale_between(random, 0.3f, 1.5f);
    collage.seed = smrf_random_next(random);
    collage.count = MOST_SHEETS - smrf_random_below(random, MOST_SHEETS / 2);
    const float farthest = (float)width * scale_between(random, 0.005f, 0.09f);
    const float depth = (float)width * scale_between(random, 0.03f, 0.16f);
    for (int i = 0; i < collage.count; i++) {
        sheet_t *sheet = &collage.sheets[i];
        draw_plane(sheet, random, i, &collage.truth, farthest, depth);
        if (i >= WALLS)
            draw_outline(sheet, random, (float)smrf_min(width, height));
        sheet->photo = one_in(random, 8) ? &dots : &photos[smrf_random_below(random, photo_count)];
        const bool alike = i > 0 && one_in(random, 4);
        draw_texture(sheet, random, alike ? &collage.sheets[smrf_random_below(random, i)] : NULL);
    }
    smrf_pool_run(pool, height, paint_row, &collage);
    const double focal = scale_between(random, 500, 1500); /* which sets the size of segments */
    *pair = (smrf_pcbp_pair_t){
        {.left = collage.views[0], .right = collage.views[1], .camera = {.fx = focal, .fy = focal}},
        collage.truth};
    return true;
}
