#include "core/camera/rectifier.h"

#include <pthread.h>
#include <stdlib.h>

/* A rectifier takes 3/8 of a byte a pixel: 0.2 MB for KITTI, 3.3 MB for 4096x2160. */
#define CACHE_SLOTS 64
#define CACHE_BYTES ((size_t)32 << 20)

struct smrf_rectifier_cache {
    pthread_mutex_t lock; /* guards the rest */
    int count;
    smrf_rectifier_t *slots[CACHE_SLOTS]; /* the most recently used first */
};

static size_t node_count(const smrf_rig_t *rig)
{
    return (size_t)smrf_warp_nodes(rig->width) * (size_t)smrf_warp_nodes(rig->height);
}

static size_t rectifier_bytes(const smrf_rig_t *rig)
{
    return sizeof(smrf_rectifier_t) + 6 * node_count(rig) * sizeof(float);
}

/* The right one is doffs further along the baseline. */
static smrf_point_t principal_point(const smrf_rig_t *rig, int side)
{
    const double along = side * rig->camera.doffs;
    if (rig->layout == SMRF_LAYOUT_BESIDE)
        return (smrf_point_t){rig->camera.cx + along, rig->camera.cy};
    return (smrf_point_t){rig->camera.cx,
                          rig->camera.cy + (rig->layout == SMRF_LAYOUT_BELOW ? along : -along)};
}

smrf_point_t smrf_rectifier_point(const smrf_rectifier_t *rectifier, int side, smrf_point_t raw)
{
    const smrf_camera_t *camera = &rectifier->rig.camera;
    const smrf_point_t centre = principal_point(&rectifier->rig, side);
    const smrf_point_t p = smrf_optics_unproject(&rectifier->optics[side], raw);
    return (smrf_point_t){camera->fx * p.x + centre.x, camera->fy * p.y + centre.y};
}

smrf_point_t smrf_rectifier_raw_point(const smrf_rectifier_t *rectifier, int side,
                                      smrf_point_t rectified)
{
    const smrf_camera_t *camera = &rectifier->rig.camera;
    const smrf_point_t centre = principal_point(&rectifier->rig, side);
    return smrf_optics_project(&rectifier->optics[side],
                               (smrf_point_t){(rectified.x - centre.x) / camera->fx,
                                              (rectified.y - centre.y) / camera->fy});
}

static smrf_warp_t tabulate(float *nodes, const smrf_rectifier_t *rectifier, int side,
                            smrf_point_t (*map)(const smrf_rectifier_t *, int, smrf_point_t))
{
    const smrf_rig_t *rig = &rectifier->rig;
    const smrf_warp_t warp = {smrf_warp_nodes(rig->width), smrf_warp_nodes(rig->height), nodes,
                              nodes + node_count(rig)};
    for (int row = 0, node = 0; row < warp.rows; row++) {
        for (int column = 0; column < warp.columns; column++, node++) {
            const smrf_point_t place =
                map(rectifier, side, (smrf_point_t){column * SMRF_WARP_STEP, row * SMRF_WARP_STEP});
            warp.x[node] = (float)place.x;
            warp.y[node] = (float)place.y;
        }
    }
    return warp;
}

static double find_kept_share(const smrf_rectifier_t *rectifier)
{
    const smrf_warp_t *warp = &rectifier->to_rectified;
    const float width = (float)rectifier->rig.width, height = (float)rectifier->rig.height;
    int kept = 0;
    /* The last row and column of nodes lie outside the image. */
    for (int row = 0; row < warp->rows - 1; row++)
        for (int node = row * warp->columns; node < (row + 1) * warp->columns - 1; node++)
            kept += warp->x[node] > -1 && warp->x[node] < width && warp->y[node] > -1 &&
                    warp->y[node] < height;
    return (double)kept / (warp->rows - 1) / (warp->columns - 1);
}

static smrf_rectifier_t *create_one(const smrf_rig_t *rig)
{
    smrf_rectifier_t *rectifier = malloc(rectifier_bytes(rig));
    if (!rectifier)
        return NULL;
    rectifier->rig = *rig;
    atomic_init(&rectifier->references, 1);
    float *nodes = rectifier->nodes;
    for (int side = 0; side < 2; side++) {
        rectifier->optics[side] = smrf_optics_make(&rig->lens[side]);
        rectifier->to_raw[side] = tabulate(nodes, rectifier, side, smrf_rectifier_raw_point);
        nodes += 2 * node_count(rig);
    }
    rectifier->to_rectified = tabulate(nodes, rectifier, 0, smrf_rectifier_point);
    rectifier->kept_share = find_kept_share(rectifier);
    rectifier->fisheye = NULL;
    return rectifier;
}

static smrf_rectifier_t *create(const smrf_rig_t *rig)
{
    smrf_rectifier_t *rectifier = create_one(rig);
    if (!rectifier || rig->fisheye_camera.fx == 0)
        return rectifier;
    const smrf_rig_t other = smrf_rig_as_fisheye(*rig);
    rectifier->fisheye = create_one(&other);
    if (rectifier->fisheye)
        return rectifier;
    free(rectifier);
    return NULL;
}

void smrf_rectifier_release(smrf_rectifier_t *rectifier)
{
    if (rectifier && atomic_fetch_sub(&rectifier->references, 1) == 1) {
        free(rectifier->fisheye);
        free(rectifier);
    }
}

static bool same_numbers(const double *a, const double *b, int count)
{
    for (int i = 0; i < count; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

static bool same_lens(const smrf_lens_t *a, const smrf_lens_t *b)
{
    return a->model == b->model && a->fx == b->fx && a->fy == b->fy && a->cx == b->cx &&
           a->cy == b->cy && a->skew == b->skew &&
           same_numbers(a->distortion, b->distortion, SMRF_DISTORTION_TERMS) &&
           same_numbers(a->rotation, b->rotation, 9);
}

static bool same_camera(const smrf_camera_t *p, const smrf_camera_t *q)
{
    return p->fx == q->fx && p->fy == q->fy && p->cx == q->cx && p->cy == q->cy &&
           p->doffs == q->doffs && p->baseline_m == q->baseline_m;
}

static bool same_rig(const smrf_rig_t *a, const smrf_rig_t *b)
{
    return a->width == b->width && a->height == b->height && a->layout == b->layout &&
           same_camera(&a->camera, &b->camera) &&
           same_camera(&a->fisheye_camera, &b->fisheye_camera) &&
           same_lens(&a->lens[0], &b->lens[0]) && same_lens(&a->lens[1], &b->lens[1]);
}

/* Puts a rectifier first, over what was in slot. */
static void move_to_front(smrf_rectifier_cache_t *cache, int slot, smrf_rectifier_t *rectifier)
{
    for (; slot > 0; slot--)
        cache->slots[slot] = cache->slots[slot - 1];
    cache->slots[0] = rectifier;
    atomic_fetch_add(&rectifier->references, 1);
}

static smrf_rectifier_t *find(smrf_rectifier_cache_t *cache, const smrf_rig_t *rig)
{
    for (int slot = 0; slot < cache->count; slot++) {
        if (same_rig(&cache->slots[slot]->rig, rig)) {
            move_to_front(cache, slot, cache->slots[slot]);
            return cache->slots[0];
        }
    }
    return NULL;
}

static size_t held_bytes(const smrf_rectifier_t *rectifier)
{
    return rectifier_bytes(&rectifier->rig) * (rectifier->fisheye ? 2 : 1);
}

static void insert(smrf_rectifier_cache_t *cache, smrf_rectifier_t *rectifier)
{
    size_t bytes = held_bytes(rectifier);
    int kept = 0;
    for (; kept < cache->count && kept < CACHE_SLOTS - 1; kept++) {
        bytes += held_bytes(cache->slots[kept]);
        if (bytes > CACHE_BYTES)
            break;
    }
    while (cache->count > kept)
        smrf_rectifier_release(cache->slots[--cache->count]);
    move_to_front(cache, cache->count++, rectifier);
}

smrf_rectifier_t *smrf_rectifier_acquire(smrf_rectifier_cache_t *cache, const smrf_rig_t *rig)
{
    if (!cache)
        return create(rig);
    pthread_mutex_lock(&cache->lock);
    smrf_rectifier_t *rectifier = find(cache, rig);
    pthread_mutex_unlock(&cache->lock);
    if (rectifier)
        return rectifier;

    /* Made outside the lock. Two threads may both make one; the spare ages out. */
    rectifier = create(rig);
    if (rectifier) {
        pthread_mutex_lock(&cache->lock);
        insert(cache, rectifier);
        pthread_mutex_unlock(&cache->lock);
    }
    return rectifier;
}

smrf_rectifier_cache_t *smrf_rectifier_cache_create(void)
{
    smrf_rectifier_cache_t *cache = calloc(1, sizeof *cache);
    if (cache)
        pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void smrf_rectifier_cache_destroy(smrf_rectifier_cache_t *cache)
{
    if (!cache)
        return;
    for (int slot = 0; slot < cache->count; slot++)
        smrf_rectifier_release(cache->slots[slot]);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}
