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

static double centre_x(const smrf_camera_t *camera, int side)
{
    return camera->cx + side * camera->doffs;
}

smrf_point_t smrf_rectifier_point(const smrf_rectifier_t *rectifier, int side, smrf_point_t raw)
{
    const smrf_camera_t *camera = &rectifier->rig.camera;
    const smrf_point_t p = smrf_optics_unproject(&rectifier->optics[side], raw);
    return (smrf_point_t){camera->fx * p.x + centre_x(camera, side), camera->fy * p.y + camera->cy};
}

static smrf_point_t raw_point(const smrf_rectifier_t *rectifier, int side, smrf_point_t rectified)
{
    const smrf_camera_t *camera = &rectifier->rig.camera;
    return smrf_optics_project(&rectifier->optics[side],
                               (smrf_point_t){(rectified.x - centre_x(camera, side)) / camera->fx,
                                              (rectified.y - camera->cy) / camera->fy});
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

static smrf_rectifier_t *create(const smrf_rig_t *rig)
{
    smrf_rectifier_t *rectifier = malloc(rectifier_bytes(rig));
    if (!rectifier)
        return NULL;
    rectifier->rig = *rig;
    atomic_init(&rectifier->references, 1);
    float *nodes = rectifier->nodes;
    for (int side = 0; side < 2; side++) {
        rectifier->optics[side] = smrf_optics_make(&rig->lens[side]);
        rectifier->to_raw[side] = tabulate(nodes, rectifier, side, raw_point);
        nodes += 2 * node_count(rig);
    }
    rectifier->to_rectified = tabulate(nodes, rectifier, 0, smrf_rectifier_point);
    return rectifier;
}

void smrf_rectifier_release(smrf_rectifier_t *rectifier)
{
    if (rectifier && atomic_fetch_sub(&rectifier->references, 1) == 1)
        free(rectifier);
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
           a->cy == b->cy && same_numbers(a->distortion, b->distortion, SMRF_DISTORTION_TERMS) &&
           same_numbers(a->rotation, b->rotation, 9);
}

static bool same_rig(const smrf_rig_t *a, const smrf_rig_t *b)
{
    const smrf_camera_t *p = &a->camera, *q = &b->camera;
    return a->width == b->width && a->height == b->height && p->fx == q->fx && p->fy == q->fy &&
           p->cx == q->cx && p->cy == q->cy && p->doffs == q->doffs &&
           p->baseline_m == q->baseline_m && same_lens(&a->lens[0], &b->lens[0]) &&
           same_lens(&a->lens[1], &b->lens[1]);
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

static void insert(smrf_rectifier_cache_t *cache, smrf_rectifier_t *rectifier)
{
    size_t bytes = rectifier_bytes(&rectifier->rig);
    int kept = 0;
    for (; kept < cache->count && kept < CACHE_SLOTS - 1; kept++) {
        bytes += rectifier_bytes(&cache->slots[kept]->rig);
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
