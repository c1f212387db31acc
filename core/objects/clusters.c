/* Kruskal's algorithm on the graph of segments, from the smallest step in depth to the largest. Two
 * clusters stay apart where the step is more than a vehicle's surface has, or where together they
 * would be too long for their height: a car is some 5 m long, and only tall vehicles are longer.
 * That parts a row of parked cars, whose depths run into one another.
 */
#include "core/objects/clusters.h"

#include "core/base/numbers.h"
#include "core/objects/masked.h"

#include <math.h>
#include <stdlib.h>

#define LARGEST_STEP_M 1.0f
#define NOISE_PX 0.6f /* of a segment's disparity */
#define LOW_M 2.4f    /* what is no taller than this is at most LOW_LENGTH_M long */
#define LOW_LENGTH_M 4.6f
#define TALL_LENGTH_M 20.0f
#define LEAST_DISPARITY 0.5f
/* With no calibration: fx times the baseline as a share of the width, and the baseline, of a rig
 * on a car. */
#define USUAL_SCALE_A_PIXEL 0.3f
#define USUAL_BASELINE_M 0.4f

struct smrf_cluster_sums {
    smrf_bounds_t bounds;
    float cells, x, y, disparity; /* these three are sums over the cells */
    float least[2], most[2];      /* of X and Z, each moved inwards by its noise */
    float seed_cost;
    int seed, index;
};
typedef struct smrf_cluster_sums sums_t;

typedef struct {
    float step; /* as a share of the largest */
    smrf_edge_t edge;
} link_t;

static float depth_scale(const smrf_frame_t *frame)
{
    const smrf_camera_t *camera = &frame->camera;
    return camera->baseline_m > 0 ? (float)(camera->fx * camera->baseline_m)
                                  : USUAL_SCALE_A_PIXEL * (float)frame->width;
}

static float baseline_m(const smrf_frame_t *frame)
{
    return frame->camera.baseline_m > 0 ? (float)frame->camera.baseline_m : USUAL_BASELINE_M;
}

static float disparity_of(const smrf_frame_t *frame, int segment)
{
    const smrf_moments_t *cells = &frame->segments.items[segment].cells;
    const int x = smrf_min((int)cells->x, frame->width - 1);
    const int y = smrf_min((int)cells->y, frame->height - 1);
    float disparity = SMRF_ROW(frame->result->disparity, y)[x];
    if (disparity == 0 || SMRF_ROW(frame->segments.cells, y / SMRF_CELL)[x / SMRF_CELL] != segment)
        disparity = smrf_plane_at(&frame->planes[segment], cells->x, cells->y);
    return smrf_maxf(disparity + (float)frame->camera.doffs, LEAST_DISPARITY);
}

static void weigh_classes(smrf_clusters_t *clusters)
{
    const smrf_model_t *model = clusters->frame->params->model;
    int countable[SMRF_MAX_CLASSES] = {0}, count = 0;
    for (int c = 0; c < model->class_count; c++) {
        clusters->class_kinds[c] = smrf_model_kind(model, c);
        if (clusters->class_kinds[c])
            countable[count++] = c;
    }
    for (int i = 0; i < clusters->frame->segments.count; i++) {
        const float *beliefs = clusters->frame->result->beliefs + (ptrdiff_t)i * model->class_count;
        float sum = 0;
        int best = countable[0];
        for (int k = 0; k < count; k++) {
            sum += beliefs[countable[k]];
            best = beliefs[countable[k]] > beliefs[best] ? countable[k] : best;
        }
        clusters->belief[i] = sum;
        clusters->kind[i] = clusters->class_kinds[best];
    }
}

static int by_step(const void *a, const void *b)
{
    const link_t *first = a, *second = b;
    if (first->step != second->step)
        return first->step < second->step ? -1 : 1;
    return first->edge.first != second->edge.first ? first->edge.first - second->edge.first
                                                   : first->edge.second - second->edge.second;
}

static bool find_links(smrf_clusters_t *clusters)
{
    const smrf_segments_t *segments = &clusters->frame->segments;
    smrf_arena_t *scratch = &clusters->frame->context->scratch;
    link_t *links = SMRF_NEW(scratch, link_t, segments->edge_count);
    clusters->links = SMRF_NEW(scratch, smrf_edge_t, segments->edge_count);
    if (scratch->failed)
        return false;
    const float scale = depth_scale(clusters->frame);
    int count = 0;
    for (int e = 0; e < segments->edge_count; e++) {
        const int a = segments->edges[e].first, b = segments->edges[e].second;
        if (!clusters->open[a] || !clusters->open[b] || clusters->kind[a] != clusters->kind[b])
            continue;
        const float first = clusters->disparity[a], second = clusters->disparity[b];
        const float step =
            fabsf(first - second) / (NOISE_PX + LARGEST_STEP_M * first * second / scale);
        if (step < 1)
            links[count++] = (link_t){step, segments->edges[e]};
    }
    qsort(links, (size_t)count, sizeof *links, by_step);
    for (int i = 0; i < count; i++)
        clusters->links[i] = links[i].edge;
    clusters->link_count = count;
    return true;
}

bool smrf_clusters_prepare(smrf_clusters_t *clusters, const smrf_frame_t *frame, float least_belief)
{
    smrf_arena_t *scratch = &frame->context->scratch;
    const int count = frame->segments.count;
    const bool *masked = smrf_masked_segments(frame);
    *clusters = (smrf_clusters_t){
        .frame = frame,
        .members = SMRF_NEW(scratch, int, count),
        .belief = SMRF_NEW(scratch, float, count),
        .kind = SMRF_NEW(scratch, uint8_t, count),
        .open = SMRF_NEW(scratch, bool, count),
        .disparity = SMRF_NEW(scratch, float, count),
        .cluster_of = SMRF_NEW(scratch, int, count),
        .items = SMRF_NEW(scratch, smrf_cluster_t, count),
        .sums = SMRF_NEW(scratch, sums_t, count),
    };
    if (scratch->failed)
        return false;
    weigh_classes(clusters);
    for (int i = 0; i < count; i++) {
        clusters->belief[i] *= (float)!masked[i];
        clusters->open[i] = clusters->belief[i] > least_belief;
        if (!clusters->open[i])
            continue;
        clusters->disparity[i] = disparity_of(frame, i);
        clusters->members[clusters->member_count++] = i;
    }
    return find_links(clusters);
}

static sums_t sums_of(const smrf_clusters_t *clusters, int segment)
{
    const smrf_frame_t *frame = clusters->frame;
    const smrf_moments_t *cells = &frame->segments.items[segment].cells;
    /* A rectangle's half side is sqrt(3) standard deviations. */
    const float half_x = sqrtf(3 * smrf_maxf(cells->xx, 0) + 1);
    const float half_y = sqrtf(3 * smrf_maxf(cells->yy, 0) + 1);
    const float x = cells->x + 0.5f, y = cells->y + 0.5f, d = clusters->disparity[segment];
    const float aside = (x - 0.5f * (float)frame->width) * baseline_m(frame);
    const float near = 1 / (d + NOISE_PX), far = 1 / smrf_maxf(d - NOISE_PX, LEAST_DISPARITY / 2);
    return (sums_t){
        .bounds = {x - half_x, y - half_y, x + half_x, y + half_y},
        .cells = cells->count,
        .x = cells->count * x,
        .y = cells->count * y,
        .disparity = cells->count * d,
        .least = {smrf_maxf(aside * near, aside * far), depth_scale(frame) * far},
        .most = {smrf_minf(aside * near, aside * far), depth_scale(frame) * near},
        .seed_cost = INFINITY,
    };
}

static sums_t joined(sums_t a, const sums_t *b)
{
    a.bounds = smrf_bounds_join(a.bounds, b->bounds);
    a.cells += b->cells;
    a.x += b->x;
    a.y += b->y;
    a.disparity += b->disparity;
    for (int axis = 0; axis < 2; axis++) {
        a.least[axis] = smrf_minf(a.least[axis], b->least[axis]);
        a.most[axis] = smrf_maxf(a.most[axis], b->most[axis]);
    }
    return a;
}

static bool could_be_one(const sums_t *sums, const smrf_frame_t *frame)
{
    const float height_m = (sums->bounds.bottom - sums->bounds.top) * baseline_m(frame) *
                           sums->cells / sums->disparity;
    const float longest = height_m > LOW_M ? TALL_LENGTH_M : LOW_LENGTH_M;
    return sums->most[0] - sums->least[0] < longest && sums->most[1] - sums->least[1] < longest;
}

static int root_of(int *parents, int segment)
{
    while (parents[segment] != segment)
        segment = parents[segment] = parents[parents[segment]];
    return segment;
}

/* The seed is near the cluster's middle, both in the picture and in depth. */
static void offer_seed(sums_t *sums, const smrf_clusters_t *clusters, int segment)
{
    const smrf_moments_t *cells = &clusters->frame->segments.items[segment].cells;
    const float mean = sums->disparity / sums->cells;
    const float dx = (cells->x - sums->x / sums->cells) / (sums->bounds.right - sums->bounds.left);
    const float dy = (cells->y - sums->y / sums->cells) / (sums->bounds.bottom - sums->bounds.top);
    const float dd = (clusters->disparity[segment] - mean) / mean;
    const float cost = dx * dx + dy * dy + dd * dd;
    if (cost < sums->seed_cost) {
        sums->seed_cost = cost;
        sums->seed = segment;
    }
}

static int by_size(const void *a, const void *b)
{
    const smrf_cluster_t *first = a, *second = b;
    if (first->cells != second->cells)
        return first->cells > second->cells ? -1 : 1;
    return first->seed - second->seed;
}

static void join_linked(const smrf_clusters_t *clusters, int *parents)
{
    sums_t *sums = clusters->sums;
    for (int i = 0; i < clusters->link_count; i++) {
        const smrf_edge_t link = clusters->links[i];
        if (!clusters->open[link.first] || !clusters->open[link.second])
            continue;
        const int a = root_of(parents, link.first), b = root_of(parents, link.second);
        if (a == b)
            continue;
        const sums_t both = joined(sums[a], &sums[b]);
        if (could_be_one(&both, clusters->frame)) {
            sums[a] = both;
            parents[b] = a;
        }
    }
}

void smrf_clusters_find(smrf_clusters_t *clusters)
{
    int *members = clusters->members, *parents = clusters->cluster_of, count = 0;
    sums_t *sums = clusters->sums;
    for (int k = 0; k < clusters->member_count; k++) {
        const int i = members[k];
        if (!clusters->open[i])
            continue;
        members[count++] = parents[i] = i;
        sums[i] = sums_of(clusters, i);
    }
    clusters->member_count = count;
    join_linked(clusters, parents);
    for (const int *i = members; i < members + count; i++) {
        parents[*i] = root_of(parents, *i);
        offer_seed(&sums[parents[*i]], clusters, *i);
    }
    clusters->count = 0;
    for (const int *i = members; i < members + count; i++)
        if (parents[*i] == *i)
            clusters->items[clusters->count++] =
                (smrf_cluster_t){sums[*i].bounds, sums[*i].cells, sums[*i].seed};
    qsort(clusters->items, (size_t)clusters->count, sizeof *clusters->items, by_size);
    for (int k = 0; k < clusters->count; k++)
        sums[parents[clusters->items[k].seed]].index = k;
    for (const int *i = members; i < members + count; i++)
        clusters->cluster_of[*i] = sums[parents[*i]].index;
}
