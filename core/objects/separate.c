/* From the labels' countable segments to objects. The segments are clustered in 3D, and the object
 * net looks at each cluster in turn, the largest first. Its mask closes the segments that it
 * covers. What stays open, such as the second of two cars in one cluster, is clustered again. With
 * no net, the clusters are the objects.
 */
#include "core/frame/stages.h"
#include "core/image/enlarge.h"
#include "core/objects/canvas.h"
#include "core/objects/net.h"
#include "core/objects/window_kernel.h"

#include <math.h>

#define SIDE SMRF_WINDOW_SIDE
#define ROUNDS 3
#define MAX_LOOKS 48 /* runs of the net on one frame, which bounds the time taken */
/* The smallest cluster that is looked at, as a share of the frame's cells, and at least. */
#define LEAST_SHARE 4e-4f
#define LEAST_CELLS 8
#define LEAST_OPEN_SHARE                                                                           \
    0.7f /* a cluster that earlier masks closed more of waits for the next round */
#define CLOSING_LOGIT (-1.0f) /* a mask closes the segments just outside it too */
/* A mask that runs out of its window is taken to go on by this share of its size. One that is
 * narrower than LEAST_ACROSS of the window's pixels gets a closer look. */
#define GROWTH 0.3f
#define LEAST_ACROSS 12
#define LEAST_TO_LOOK_AGAIN 0.3f /* of is_object */
#define LEAST_TO_EXTEND 0.5f     /* the overlap of a mask that adds to an earlier object */
#define LEAST_IS_OBJECT 0.5f
#define LEAST_OVERLAP 0.35f
#define SAME_OBJECT 0.6f /* masks that share this much of the smaller are of one object */
/* With no net: the least mean belief of an object. */
#define LEAST_CLUSTER_BELIEF 0.75f

typedef struct {
    smrf_frame_t *frame;
    smrf_clusters_t clusters;
    smrf_window_source_t source;
    smrf_nn_pass_t pass;
    smrf_canvas_t canvas;
    int looks;
    float least_cells;
    float areas[SMRF_MAX_OBJECTS + 1]; /* by id, in cells */
} job_t;

/* What the net saw in one window. */
typedef struct {
    smrf_window_t window;
    smrf_mask_t mask;
    int pixels;
    float is_object, overlap;
} look_t;

/* Sums of the classes' beliefs over some area. */
typedef struct {
    float of[SMRF_MAX_CLASSES], area;
} votes_t;

static void add_votes(votes_t *votes, const smrf_result_t *result, int segment, float area)
{
    for (int c = 0; c < result->class_count; c++)
        votes->of[c] += area * result->beliefs[segment * result->class_count + c];
    votes->area += area;
}

/* The likeliest countable class, with the mean belief in its kind. */
static smrf_object_t elect(const votes_t *votes, const smrf_clusters_t *clusters)
{
    const uint8_t *kinds = clusters->class_kinds;
    const int count = clusters->frame->result->class_count;
    smrf_object_t object = {.label = -1};
    for (int c = 0; c < count; c++)
        if (kinds[c] && (object.label < 0 || votes->of[c] > votes->of[object.label]))
            object.label = c;
    for (int c = 0; c < count; c++)
        object.belief += kinds[c] == kinds[object.label] ? votes->of[c] / votes->area : 0;
    return object;
}

static void look_at(look_t *look, job_t *job, smrf_window_t window)
{
    const smrf_nn_t *net = job->pass.net;
    smrf_context_t alone = {.isa = job->frame->context->isa}; /* too little work to share */
    smrf_object_window_kernels(alone.isa)->fill(&job->pass.tensors[0], &job->source, &window);
    smrf_nn_run(&job->pass, &alone);
    job->looks++;
    const smrf_nn_tensor_t *scores = &job->pass.tensors[smrf_score_layer(net)];
    look->window = window;
    look->is_object = smrf_object_score(scores, SMRF_SCORE_IS_OBJECT);
    look->overlap = smrf_object_score(scores, SMRF_SCORE_OVERLAP);
    look->pixels = smrf_mask_read(&look->mask, &job->pass.tensors[smrf_mask_layer(net)],
                                  window.bounds, job->frame);
}

/* Gives a better window where the mask runs out of this one, or fills little of it. */
static bool needs_other_window(smrf_bounds_t *better, const look_t *look)
{
    const int *box = look->mask.box;
    const int across = box[2] - box[0], down = box[3] - box[1];
    const bool cut[4] = {box[0] == 0, box[1] == 0, box[2] == SIDE, box[3] == SIDE};
    const smrf_bounds_t old = look->window.bounds;
    const float x_step = (old.right - old.left) / SIDE, y_step = (old.bottom - old.top) / SIDE;
    *better = smrf_window_round(
        (smrf_bounds_t){old.left + x_step * ((float)box[0] - GROWTH * (float)(cut[0] * across)),
                        old.top + y_step * ((float)box[1] - GROWTH * (float)(cut[1] * down)),
                        old.left + x_step * ((float)box[2] + GROWTH * (float)(cut[2] * across)),
                        old.top + y_step * ((float)box[3] + GROWTH * (float)(cut[3] * down))});
    return cut[0] || cut[1] || cut[2] || cut[3] || across < LEAST_ACROSS;
}

/* The id of the object that the mask shows again, or 0. */
static int compare_with_canvas(votes_t *votes, const job_t *job, const look_t *look, float *area)
{
    const smrf_mask_t *mask = &look->mask;
    const smrf_bounds_t bounds = mask->bounds;
    const float pixel_cells = (bounds.right - bounds.left) * (bounds.bottom - bounds.top) /
                              (SIDE * SIDE * SMRF_CELL * SMRF_CELL);
    int shared[SMRF_MAX_OBJECTS + 1] = {0}, best = 0;
    for (int j = mask->box[1], seen = 0; j < mask->box[3]; j++)
        for (int i = mask->box[0]; i < mask->box[2]; i++) {
            if (mask->logits[j][i] <= 0)
                continue;
            const int x = mask->xs[i] / SMRF_CELL, y = mask->ys[j] / SMRF_CELL;
            shared[SMRF_ROW(job->canvas.ids, y)[x]]++;
            if (seen++ % 5 == 0) /* enough for a vote */
                add_votes(votes, job->frame->result, SMRF_ROW(job->source.segments, y)[x], 1);
        }
    *area = pixel_cells * (float)look->pixels;
    float most = SAME_OBJECT;
    for (int id = 1; id <= job->frame->result->object_count; id++) {
        const float share = pixel_cells * (float)shared[id] / smrf_minf(*area, job->areas[id]);
        if (share > most) {
            most = share;
            best = id;
        }
    }
    return best;
}

static void accept(job_t *job, const look_t *look)
{
    smrf_result_t *result = job->frame->result;
    votes_t votes = {0};
    float area;
    int id = compare_with_canvas(&votes, job, look, &area);
    smrf_object_t object = elect(&votes, &job->clusters);
    const uint8_t *kinds = job->clusters.class_kinds;
    if (id && kinds[result->objects[id - 1].label] != kinds[object.label])
        id = 0;
    if (id && look->overlap < LEAST_TO_EXTEND)
        return;
    if (!id && (result->object_count == SMRF_MAX_OBJECTS || object.belief < SMRF_LEAST_BELIEF))
        return;
    if (!id) {
        object.belief *= look->overlap;
        result->objects[result->object_count] = object;
        id = ++result->object_count;
    }
    job->areas[id] = smrf_maxf(job->areas[id], area);
    smrf_canvas_paint(&job->canvas, &look->mask, id, look->overlap);
}

/* The open share of a cluster's cells. */
static float open_share(const smrf_clusters_t *clusters, int cluster)
{
    float cells = 0;
    for (int k = 0; k < clusters->member_count; k++) {
        const int i = clusters->members[k];
        if (clusters->open[i] && clusters->cluster_of[i] == cluster)
            cells += clusters->frame->segments.items[i].cells.count;
    }
    return cells / clusters->items[cluster].cells;
}

static void examine(job_t *job, int cluster)
{
    smrf_clusters_t *clusters = &job->clusters;
    smrf_window_t window = smrf_window_of_cluster(clusters, cluster);
    look_t look;
    look_at(&look, job, window);
    if (look.pixels && look.is_object > LEAST_TO_LOOK_AGAIN &&
        needs_other_window(&window.bounds, &look))
        look_at(&look, job, window);
    const bool found =
        look.pixels && look.is_object > LEAST_IS_OBJECT && look.overlap > LEAST_OVERLAP;
    if (found)
        accept(job, &look);
    clusters->open[clusters->items[cluster].seed] = false;
    for (int k = 0; k < clusters->member_count; k++) {
        const int i = clusters->members[k];
        const smrf_moments_t *cells = &job->frame->segments.items[i].cells;
        if (clusters->open[i] && (found || clusters->cluster_of[i] == cluster) &&
            smrf_mask_logit(&look.mask, cells->x, cells->y) > CLOSING_LOGIT)
            clusters->open[i] = false;
    }
}

static bool separate_by_net(job_t *job, const smrf_nn_t *net)
{
    smrf_context_t *context = job->frame->context;
    smrf_clusters_t *clusters = &job->clusters;
    if (!smrf_window_source_make(&job->source, clusters) ||
        !smrf_nn_prepare(&job->pass, &context->scratch, net, SIDE, SIDE))
        return false;
    for (int round = 0; round < ROUNDS; round++) {
        const float least = job->least_cells * (round ? 2 : 1); /* what is left is mostly rims */
        smrf_clusters_find(clusters);
        for (int k = 0; k < clusters->count && clusters->items[k].cells >= least; k++)
            if (job->looks < MAX_LOOKS && clusters->open[clusters->items[k].seed] &&
                open_share(clusters, k) > LEAST_OPEN_SHARE)
                examine(job, k);
    }
    return true;
}

static void separate_by_depth(job_t *job)
{
    smrf_clusters_t *clusters = &job->clusters;
    smrf_result_t *result = job->frame->result;
    smrf_clusters_find(clusters);
    const smrf_segments_t *segments = &job->frame->segments;
    uint16_t *id_of = SMRF_ZERO(&job->frame->context->scratch, uint16_t, segments->count);
    for (int k = 0; id_of && k < smrf_min(clusters->count, SMRF_MAX_OBJECTS) &&
                    clusters->items[k].cells >= job->least_cells;
         k++) {
        votes_t votes = {0};
        for (int m = 0; m < clusters->member_count; m++) {
            const int i = clusters->members[m];
            if (clusters->cluster_of[i] == k)
                add_votes(&votes, result, i, segments->items[i].cells.count);
        }
        const smrf_object_t object = elect(&votes, clusters);
        if (object.belief < LEAST_CLUSTER_BELIEF)
            continue;
        result->objects[result->object_count++] = object;
        for (int m = 0; m < clusters->member_count; m++)
            if (clusters->cluster_of[clusters->members[m]] == k)
                id_of[clusters->members[m]] = (uint16_t)result->object_count;
    }
    for (int y = 0; id_of && y < segments->cells.height; y++)
        for (int x = 0; x < segments->cells.width; x++)
            SMRF_ROW(job->canvas.ids, y)[x] = id_of[SMRF_ROW(segments->cells, y)[x]];
}

smrf_status_t smrf_separate_objects(smrf_frame_t *frame)
{
    smrf_result_t *result = frame->result;
    const smrf_map_u16_t cells = frame->segments.cells;
    job_t job = {.frame = frame};
    job.least_cells =
        smrf_maxf(LEAST_SHARE * (float)cells.width * (float)cells.height, LEAST_CELLS);
    result->objects = SMRF_NEW(&frame->context->kept, smrf_object_t, SMRF_MAX_OBJECTS);
    const smrf_nn_t *net;
    if (!result->objects || !smrf_object_net_of(&net, frame->params->model) ||
        !smrf_canvas_make(&job.canvas, &frame->context->scratch, cells.width, cells.height) ||
        !smrf_clusters_prepare(&job.clusters, frame, SMRF_LEAST_BELIEF) ||
        (net && !separate_by_net(&job, net)))
        return smrf_fail_memory(frame->error);
    if (!net)
        separate_by_depth(&job);
    result->instances = smrf_enlarge_names(frame, &job.canvas.ids);
    return result->instances.data ? SMRF_OK : smrf_fail_memory(frame->error);
}
