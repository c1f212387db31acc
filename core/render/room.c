/* Casts rays into a furnished room. Light comes from a lamp and from all around. Its shadows are
 * read from two small, blurred depth maps: the camera's own darkens corners, and one from beside
 * the camera darkens what lies behind things. Both views see the same shadows. */
#include "core/base/draw.h"
#include "core/render/photos.h"
#include "core/render/solids.h"

#include <string.h>

enum {
    SHADOW_SHRINK = 6, /* pixels along a side of a shadow map's */
    SHADOWS = 2,
};

typedef struct {
    float origin[3];
    int width, height;
    float focal_px, centre[2];
    /* For each solid: its first and last column and row. */
    int bounds[SMRF_MOST_SOLIDS][2][2];
} camera_t;

typedef struct {
    camera_t camera;
    smrf_map_f32_t nearness; /* 1 / z */
    float darkness;
} shadow_t;

typedef struct {
    smrf_furnished_room_t room;
    shadow_t shadows[SHADOWS];
    smrf_image_t dots;
    float ambient, lamp_reach;
    camera_t camera;
    smrf_image_t image;   /* what the camera in hand sees, */
    smrf_map_f32_t truth; /* and, if this has data, its disparities */
    float baseline_m;
} scene_t;

static float dot(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* The frame in which a solid reaches from -1 to 1. */
static void to_solid(float to[3], const smrf_solid_t *solid, const float v[3])
{
    for (int k = 0; k < 3; k++)
        to[k] = dot(solid->axes[k], v) / solid->radii[k];
}

static void find_bounds(camera_t *camera, const smrf_furnished_room_t *room)
{
    const int sizes[2] = {camera->width, camera->height};
    for (int i = 0; i < room->count; i++)
        for (int k = 0; k < 2; k++) {
            const smrf_solid_t *solid = &room->solids[i];
            float least = i ? INFINITY : 0, most = i ? -INFINITY : (float)sizes[k];
            for (int corner = 0; corner < 8 && i; corner++) {
                float across = solid->centre[k] - camera->origin[k], z = solid->centre[2];
                for (int axis = 0; axis < 3; axis++) {
                    const float reach = (corner >> axis & 1 ? 1.0f : -1.0f) * solid->radii[axis];
                    across += reach * solid->axes[axis][k];
                    z += reach * solid->axes[axis][2];
                }
                const float pixel = camera->centre[k] + camera->focal_px * across / z;
                least = smrf_minf(least, pixel);
                most = smrf_maxf(most, pixel);
            }
            camera->bounds[i][k][0] = smrf_max((int)least, 0);
            camera->bounds[i][k][1] = smrf_min((int)most, sizes[k] - 1);
        }
}

/* The t at which from + t way meets a solid, in its frame, or infinity. */
static float meet(smrf_solid_kind_t kind, const float from[3], const float way[3])
{
    float enters = 0, leaves = INFINITY, a = 0, b = 0, c = -1;
    for (int k = 0; k < 3; k++) {
        if (kind == SMRF_ELLIPSOID || (kind == SMRF_CYLINDER && k != 1)) {
            a += way[k] * way[k];
            b += way[k] * from[k];
            c += from[k] * from[k];
            continue;
        }
        const float per = 1 / (way[k] != 0 ? way[k] : 1e-9f);
        enters = smrf_maxf(enters, -from[k] * per - fabsf(per));
        leaves = smrf_minf(leaves, -from[k] * per + fabsf(per));
    }
    if (a > 0) {
        if (b * b < a * c)
            return INFINITY;
        const float root = sqrtf(b * b - a * c);
        enters = smrf_maxf(enters, (-b - root) / a);
        leaves = smrf_minf(leaves, (-b + root) / a);
    }
    return kind == SMRF_ROOM ? leaves : enters > 0 && enters < leaves ? enters : INFINITY;
}

static void ray_of(float ray[3], const camera_t *camera, int x, int y)
{
    ray[0] = ((float)x - camera->centre[0]) / camera->focal_px;
    ray[1] = ((float)y - camera->centre[1]) / camera->focal_px;
    ray[2] = 1;
}

typedef struct {
    float z;
    int solid;
} hit_t;

static void trace_row(hit_t *hits, const smrf_furnished_room_t *room, const camera_t *camera, int y)
{
    const int width = camera->width;
    for (int x = 0; x < width; x++)
        hits[x] = (hit_t){INFINITY, 0};
    for (int i = 0; i < room->count; i++) {
        const smrf_solid_t *solid = &room->solids[i];
        if (y < camera->bounds[i][1][0] || y > camera->bounds[i][1][1])
            continue;
        float offset[3], ray[3], from[3], first[3], step[3];
        for (int k = 0; k < 3; k++)
            offset[k] = camera->origin[k] - solid->centre[k];
        ray_of(ray, camera, 0, y);
        to_solid(from, solid, offset);
        to_solid(first, solid, ray);
        to_solid(step, solid, (float[]){1 / camera->focal_px, 0, 0});
        const int end = smrf_min(camera->bounds[i][0][1] + 1, width);
        for (int x = smrf_max(camera->bounds[i][0][0], 0); x < end; x++) {
            const float t = (float)x;
            const float way[3] = {first[0] + t * step[0], first[1] + t * step[1],
                                  first[2] + t * step[2]};
            const float z = meet(solid->kind, from, way);
            if (z < hits[x].z)
                hits[x] = (hit_t){smrf_maxf(z, 0.05f), i};
        }
    }
}

static float unshadowed(const shadow_t *shadow, const float point[3])
{
    const camera_t *camera = &shadow->camera;
    const float nearness = 1 / point[2], ends[2] = {(float)camera->width, (float)camera->height};
    float at[2];
    for (int k = 0; k < 2; k++)
        at[k] = smrf_clampf(camera->centre[k] +
                                camera->focal_px * (point[k] - camera->origin[k]) * nearness,
                            0, ends[k] - 1.001f);
    const float s = at[0] - (float)(int)at[0], t = at[1] - (float)(int)at[1];
    const float *upper = SMRF_ROW(shadow->nearness, (int)at[1]) + (int)at[0];
    const float *lower = upper + shadow->nearness.stride;
    const float blocker =
        (1 - t) * ((1 - s) * upper[0] + s * upper[1]) + t * ((1 - s) * lower[0] + s * lower[1]);
    const float lead = 12 * smrf_maxf(blocker * point[2] - 1, 0);
    return 1 - shadow->darkness * lead / (1 + lead);
}

/* The outward normal at a point of a solid's own frame. Returns the axis that it is closest to. */
static int find_normal(float normal[3], const smrf_solid_t *solid, const float p[3])
{
    const int top = fabsf(p[0]) > fabsf(p[1]) ? 0 : 1;
    const int face = fabsf(p[top]) > fabsf(p[2]) ? top : 2;
    const bool side = solid->kind == SMRF_CYLINDER && fabsf(p[1]) < 0.999f;
    memset(normal, 0, 3 * sizeof *normal);
    for (int k = 0; k < 3; k++)
        if (solid->kind == SMRF_ELLIPSOID || (side ? k != 1 : k == face))
            for (int i = 0; i < 3; i++)
                normal[i] += p[k] / solid->radii[k] * solid->axes[k][i];
    const float scale =
        (solid->kind == SMRF_ROOM ? -1.0f : 1.0f) / sqrtf(dot(normal, normal) + 1e-9f);
    for (int i = 0; i < 3; i++)
        normal[i] *= scale;
    return solid->kind == SMRF_ELLIPSOID || side ? 2 : face;
}

static void shade(uint8_t pixel[3], const scene_t *scene, hit_t hit, const float ray[3])
{
    const smrf_solid_t *solid = &scene->room.solids[hit.solid];
    float point[3], offset[3], to_lamp[3], p[3], normal[3], colour[3], at[2], on_grain[2], grain[3];
    for (int k = 0; k < 3; k++) {
        point[k] = scene->camera.origin[k] + hit.z * ray[k];
        offset[k] = point[k] - solid->centre[k];
        to_lamp[k] = scene->room.lamp[k] - point[k];
    }
    to_solid(p, solid, offset);
    const int face = find_normal(normal, solid, p);
    const smrf_paint_t *paint =
        hit.solid ? &solid->paint : &scene->room.faces[2 * face + (p[face] > 0)];
    for (int k = 0; k < 2; k++) {
        const int axis = k == face ? 2 : k;
        at[k] = paint->pixels_per_m[k] * p[axis] * solid->radii[axis];
        on_grain[k] = paint->grain_per_m * (p[axis] + 1) * solid->radii[axis];
        if (paint->tile > 0)
            at[k] = paint->tile / 2 * smrf_zigzag(at[k] / paint->tile);
    }
    smrf_sample_photo(colour, paint->photo, paint->origin[0] + at[0], paint->origin[1] + at[1]);
    smrf_sample_photo(grain, &scene->dots, on_grain[0] + 0.31f * on_grain[1], on_grain[1]);
    const float squared = dot(to_lamp, to_lamp), per = 1 / sqrtf(squared + 1e-6f);
    const float facing = per * dot(normal, to_lamp);
    const float direct =
        smrf_maxf(0.25f + 0.75f * facing, 0) * 2 / (1 + squared / scene->lamp_reach);
    const float light = 1.2f * (scene->ambient + (1 - scene->ambient) * direct) *
                        (1 + paint->grain * (grain[0] / 255 - 0.5f)) *
                        unshadowed(&scene->shadows[0], point) *
                        unshadowed(&scene->shadows[1], point);
    float shine = 0;
    if (paint->gloss > 0) {
        shine = (per * dot(ray, to_lamp) - 2 * facing * dot(normal, ray)) / sqrtf(dot(ray, ray));
        shine = smrf_maxf(4 * shine - 3, 0);
        shine = paint->gloss * shine * shine * shine;
    }
    for (int k = 0; k < 3; k++)
        pixel[k] = (uint8_t)smrf_clampf(
            light * (paint->tint[k] + paint->contrast * colour[k]) + shine, 0, 255);
}

static void paint_row(void *job, int y, int thread)
{
    (void)thread;
    const scene_t *scene = job;
    hit_t hits[SMRF_MAX_SIDE + 1];
    trace_row(hits, &scene->room, &scene->camera, y);
    for (int x = 0; x < scene->camera.width; x++) {
        float ray[3];
        ray_of(ray, &scene->camera, x, y);
        shade(SMRF_ROW(scene->image, y) + (ptrdiff_t)3 * x, scene, hits[x], ray);
        if (scene->truth.data)
            SMRF_ROW(scene->truth, y)[x] = scene->camera.focal_px * scene->baseline_m / hits[x].z;
    }
}

static void aim(camera_t *camera, const scene_t *scene, int width, int height, float focal_px)
{
    camera->width = width;
    camera->height = height;
    camera->focal_px = focal_px;
    camera->centre[0] = (float)(width - 1) / 2;
    camera->centre[1] = (float)(height - 1) / 2;
    find_bounds(camera, &scene->room);
}

/* Returns the greatest nearness, before blurring. */
static float cast_shadow(shadow_t *shadow, const scene_t *scene, float focal_px, int blurs)
{
    const smrf_map_f32_t map = shadow->nearness;
    aim(&shadow->camera, scene, map.width, map.height, focal_px / SHADOW_SHRINK);
    float most = 0;
    for (int y = 0; y < map.height; y++) {
        hit_t hits[SMRF_MAX_SIDE];
        trace_row(hits, &scene->room, &shadow->camera, y);
        for (int x = 0; x < map.width; x++)
            most = smrf_maxf(most, SMRF_ROW(map, y)[x] = 1 / hits[x].z);
    }
    for (int round = 0; round < blurs; round++)
        for (int y = 1; y + 1 < map.height; y++)
            for (float *p = SMRF_ROW(map, y) + 1, *end = p + map.width - 2; p < end; p++)
                *p = (p[-1] + p[1] + p[-map.stride] + p[map.stride]) / 4;
    return most;
}

/* A pixel is part the ray through its centre and part those through its corners, with noise. */
static void expose(const smrf_image_t *view, const smrf_image_t *corners, smrf_random_t *random,
                   float blur, float noise)
{
    for (int y = 0; y < view->height; y++) {
        uint8_t *pixel = SMRF_ROW(*view, y);
        const uint8_t *upper = SMRF_ROW(*corners, y), *lower = upper + corners->stride;
        for (int x = 0, i = 0; x < view->width; x++) {
            const float grain = noise * smrf_random_normal(random) + 0.5f;
            for (int k = 0; k < 3; k++, i++) {
                const float around = (float)(upper[i] + upper[i + 3] + lower[i] + lower[i + 3]) / 4;
                pixel[i] =
                    (uint8_t)smrf_clampf((1 - blur) * pixel[i] + blur * around + grain, 0, 255);
            }
        }
    }
}

bool smrf_render_room(smrf_collage_t *pair, smrf_arena_t *arena, smrf_pool_t *pool,
                      smrf_random_t *random, const smrf_collage_plan_t *plan)
{
    const int width = plan->width, height = plan->height;
    const smrf_image_t corners = smrf_new_rgb(arena, width + 1, height + 1);
    scene_t *scene = SMRF_ZERO(arena, scene_t, 1);
    if (!smrf_collage_make(pair, arena, plan))
        return false;
    const float focal_px = (float)width * smrf_draw_scale(random, 0.7f, 1.8f);
    smrf_furnish_room(&scene->room, random, plan, focal_px);
    scene->dots = smrf_random_dots(arena, random);
    scene->ambient = smrf_draw(random, 0.25f, 0.8f);
    scene->lamp_reach = smrf_draw_scale(random, 5, 40);
    float nearness = 0;
    for (int i = 0; i < SHADOWS; i++) {
        shadow_t *shadow = &scene->shadows[i];
        const int border = 4 + 32 * i; /* the second looks from the side, so it needs more */
        shadow->nearness = smrf_arena_map_f32(arena, width / SHADOW_SHRINK + border,
                                              height / SHADOW_SHRINK + border);
        if (arena->failed)
            return false;
        shadow->darkness = smrf_draw(random, 0, 0.45f);
        shadow->camera.origin[0] = (float)i * smrf_draw(random, -0.5f, 0.5f);
        shadow->camera.origin[1] = (float)i * smrf_draw(random, -0.45f, 0);
        const int blurs = (int)smrf_draw_scale(random, i ? 1 : 10, 30);
        const float most = cast_shadow(shadow, scene, focal_px, blurs);
        nearness = i ? nearness : most;
    }
    const float most_disparity = (float)width * smrf_draw_scale(random, 0.09f, 0.3f);
    scene->baseline_m = smrf_minf(most_disparity / (focal_px * nearness), 0.5f);
    const float blur = smrf_draw(random, 0.3f, 0.7f), noise = smrf_draw_scale(random, 0.15f, 1.2f);
    for (int side = 0; side < 2; side++) {
        scene->camera.origin[0] = (float)side * scene->baseline_m;
        for (int through_corners = 0; through_corners < 2; through_corners++) {
            scene->image = through_corners ? corners : pair->views[side];
            scene->truth = through_corners || side ? (smrf_map_f32_t){0} : pair->truth;
            aim(&scene->camera, scene, scene->image.width, scene->image.height, focal_px);
            smrf_pool_run(pool, scene->image.height, paint_row, scene);
        }
        expose(&pair->views[side], &corners, random, blur, noise);
    }
    pair->focal_px = focal_px;
    return true;
}
