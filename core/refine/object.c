/* How a box around one object is filled.
 *
 * The object is taken to be what lies near the middle of the box and is believed to be of its
 * class; that gives its disparity and its colours. What lies in a band around the box is taken to
 * be background. A small net compares each patch in the box with both, and gives the log odds that
 * it is of the class. Patches with odds better than even take the class.
 *
 * For "not this class", what would take the class loses it. Nothing outside the box changes.
 */
#include "core/refine/likeness.h"
#include "core/refine/spread.h"

#include <float.h>

#define BAND 0.25f    /* the width of the background's band, in sides of the box */
#define PATH_SWEEPS 4 /* forwards and backwards in turn */
#define MEDIAN_STEPS 12
#define COLOUR_BINS (8 * 5 * 5) /* by brightness, red and blue */
#define FAR 20.0f               /* a path that was not found */

enum {
    BACKGROUND,
    OBJECT
};

/* The visits are the patches that reach into the box or its band. Here a visit's path is from the
 * middle of the box, its barrier is its path from outside the box, and its score is first its
 * weight as a sample of the object, and then the net's. */
typedef struct {
    smrf_spreader_t *spreader;
    const smrf_snapshot_t *snapshot;
    smrf_box_t box;
    int label;
    float x, y, half_width, half_height;
    float disparity;
    float colours[2][COLOUR_BINS], weights[2]; /* histograms, and their sums */
    float class_share[2];                      /* of the band and of the box */
    int middle;                                /* the visit that is most surely the object */
} object_t;

static const smrf_patch_t *patch_of(const object_t *object, int visit)
{
    return &object->snapshot->patches.items[object->spreader->visits[visit].patch];
}

static float log_belief(const object_t *object, ptrdiff_t patch)
{
    const smrf_snapshot_t *snapshot = object->snapshot;
    return snapshot->patches.log_beliefs[patch * snapshot->result.class_count + object->label];
}

static float share_in_box(const object_t *object, const smrf_patch_t *patch)
{
    return (float)smrf_box_area(smrf_box_overlap(patch->box, object->box)) /
           (float)smrf_box_area(patch->box);
}

/* 0 in the middle of the box, and 1 in the middle of each side. */
static float squared_radius(const object_t *object, const smrf_patch_t *patch)
{
    const float u = (patch->x - object->x) / object->half_width,
                v = (patch->y - object->y) / object->half_height;
    return u * u + v * v;
}

/* How much a patch counts as a sample of the object. */
static float object_weight(const object_t *object, int visit)
{
    const smrf_patch_t *patch = patch_of(object, visit);
    const float belief = smrf_exp(log_belief(object, object->spreader->visits[visit].patch));
    return (float)patch->area * share_in_box(object, patch) * (0.1f + belief) *
           smrf_exp(-2 * squared_radius(object, patch));
}

static int colour_bin(const smrf_patch_t *patch)
{
    const int brightness = smrf_min((int)(sqrtf(patch->colour[0]) / 2), 7);
    const int red = (int)smrf_clampf(patch->colour[1] / 10 + 2.5f, 0, 4),
              blue = (int)smrf_clampf(patch->colour[2] / 10 + 2.5f, 0, 4);
    return (brightness * 5 + red) * 5 + blue;
}

static void gather(object_t *object)
{
    const smrf_patches_t *patches = &object->snapshot->patches;
    const smrf_box_t box = object->box;
    const int band =
        (int)(BAND * (object->half_width + object->half_height) + object->snapshot->unit_px / 2);
    const smrf_box_t around = {box.left - band, box.top - band, box.right + band,
                               box.bottom + band};
    for (int i = 0; i < patches->count && patches->items[i].box.top <= around.bottom; i++)
        if (smrf_box_area(smrf_box_overlap(patches->items[i].box, around)))
            smrf_spreader_add(object->spreader,
                              (smrf_visit_t){.patch = i, .path = FAR, .barrier = FAR});
}

static void model_object(object_t *object)
{
    smrf_spreader_t *spreader = object->spreader;
    float low = FLT_MAX, high = -FLT_MAX, areas[2] = {1, 1};
    for (int i = 0; i < spreader->visit_count; i++) {
        smrf_visit_t *visit = &spreader->visits[i];
        const smrf_patch_t *patch = patch_of(object, i);
        const bool inside = share_in_box(object, patch) >= 0.5f;
        visit->score = object_weight(object, i);
        visit->label = smrf_editor_labels(&spreader->editor, visit->patch).first;
        visit->barrier = inside ? FAR : 0;
        if (visit->score > spreader->visits[object->middle].score)
            object->middle = i;
        const float weight = inside ? visit->score : (float)patch->area;
        object->colours[inside][colour_bin(patch)] += weight;
        object->weights[inside] += weight;
        object->class_share[inside] += visit->label == object->label ? (float)patch->area : 0;
        areas[inside] += (float)patch->area;
        low = smrf_minf(low, patch->disparity);
        high = smrf_maxf(high, patch->disparity);
    }
    for (int side = 0; side < 2; side++)
        object->class_share[side] /= areas[side];
    for (int step = 0; step < MEDIAN_STEPS; step++) { /* the weighted median, by bisection */
        object->disparity = (low + high) / 2;
        float above = 0;
        for (int i = 0; i < spreader->visit_count; i++)
            above += copysignf(spreader->visits[i].score,
                               patch_of(object, i)->disparity - object->disparity);
        *(above > 0 ? &low : &high) = object->disparity;
    }
}

/* Paths from the object start at every patch near the middle that has about its disparity. */
static void find_paths(const object_t *object)
{
    const smrf_spreader_t *spreader = object->spreader;
    const int count = spreader->visit_count;
    for (int i = 0; i < count; i++)
        if (spreader->visits[i].score >= spreader->visits[object->middle].score / 4)
            spreader->visits[i].path = fabsf(smrf_depth_gap(
                object->snapshot, patch_of(object, i)->disparity, object->disparity));
    for (int step = 0; step < PATH_SWEEPS * count; step++) {
        const int index = step / count % 2 ? count - 1 - step % count : step % count;
        smrf_visit_t *visit = &spreader->visits[index];
        const smrf_patch_t *patch = patch_of(object, index);
        for (int k = 0; k < patch->link_count; k++) {
            const smrf_visit_t *other = smrf_spreader_find(spreader, patch->links[k].patch);
            if (!other)
                continue;
            const float length = smrf_link_length(object->snapshot, patch,
                                                  &object->snapshot->patches.items[other->patch]);
            visit->path = smrf_minf(visit->path, other->path + length);
            visit->barrier = smrf_minf(visit->barrier, other->barrier + length);
        }
    }
}

static float colour_odds(const object_t *object, const smrf_patch_t *patch)
{
    float shares[2];
    for (int side = 0; side < 2; side++)
        shares[side] =
            0.01f + object->colours[side][colour_bin(patch)] / (object->weights[side] + 1e-6f);
    return smrf_log(shares[OBJECT] / shares[BACKGROUND]);
}

static void describe(float *out, const object_t *object, const smrf_visit_t *visit)
{
    const smrf_snapshot_t *snapshot = object->snapshot;
    const smrf_editor_t *editor = &object->spreader->editor;
    const smrf_patch_t *patch = &snapshot->patches.items[visit->patch],
                       *middle = patch_of(object, object->middle);
    const float unit = snapshot->unit_px, size = object->half_width + object->half_height;
    const float dx = fabsf(patch->x - object->x), dy = patch->y - object->y;
    const float depth = smrf_depth_gap(snapshot, patch->disparity, object->disparity);
    const int nearest =
        snapshot->patches.nearest[visit->patch * snapshot->result.class_count + object->label];
    *out++ = smrf_minf(dx / object->half_width, 1.5f);
    *out++ = smrf_clampf(dy / object->half_height, -1.5f, 1.5f);
    *out++ = smrf_minf(squared_radius(object, patch), 3);
    *out++ = 4 * (object->half_width - dx) / unit;
    *out++ = 4 * (object->half_height - fabsf(dy)) / unit;
    *out++ = share_in_box(object, patch);
    *out++ = size / unit;
    *out++ = (object->half_width - object->half_height) / size;
    *out++ = log_belief(object, visit->patch);
    *out++ = smrf_exp(log_belief(object, visit->patch));
    *out++ = log_belief(object, object->spreader->visits[object->middle].patch);
    *out++ = visit->label == object->label;
    *out++ = visit->label != patch->label;
    *out++ = smrf_editor_border_share(editor, visit->patch, object->label);
    *out++ = object->class_share[OBJECT];
    *out++ = object->class_share[BACKGROUND];
    *out++ =
        nearest == SMRF_NO_PATCH
            ? 8
            : smrf_minf(smrf_patch_distance(patch, &snapshot->patches.items[nearest]) / unit, 8);
    *out++ = sqrtf((float)patch->region_area) / size;
    *out++ = depth;
    *out++ = fabsf(depth);
    *out++ = 10 * depth * unit / size;
    *out++ = object->disparity / unit;
    *out++ = patch->confidence;
    *out++ = colour_odds(object, patch);
    *out++ = patch->texture / 8;
    *out++ = visit->path;
    *out++ = visit->barrier;
    *out++ = smrf_brightness_gap(patch, middle);
    *out++ = smrf_chroma_gap(patch, middle);
    *out++ = smrf_lean(snapshot, patch);
    *out++ = patch->inset / unit;
    *out++ = visit->label == object->spreader->visits[object->middle].label;
    *out = (float)patch->area * 8 / (unit * unit);
}

static void relabel(const object_t *object, const smrf_visit_t *visit, bool negative)
{
    smrf_editor_t *editor = &object->spreader->editor;
    const smrf_patch_labels_t labels = smrf_editor_labels(editor, visit->patch);
    const smrf_class_set_t others = editor->allowed[0] & ~((smrf_class_set_t)1 << object->label);
    if (negative) {
        smrf_editor_relabel(editor, visit->patch, object->box, object->label,
                            smrf_editor_likeliest(editor, visit->patch, others));
    } else {
        smrf_editor_relabel(editor, visit->patch, object->box, labels.first, object->label);
        smrf_editor_relabel(editor, visit->patch, object->box, labels.second, object->label);
    }
}

void smrf_spread_in_box(smrf_spreader_t *spreader, const smrf_hint_t *hint)
{
    const smrf_editor_t *editor = &spreader->editor;
    const smrf_box_t box = smrf_hint_box(hint, editor->labels.width, editor->labels.height);
    object_t object = {
        .spreader = spreader,
        .snapshot = editor->snapshot,
        .box = box,
        .label = hint->label,
        .x = (float)(box.left + box.right) / 2,
        .y = (float)(box.top + box.bottom) / 2,
        .half_width = (float)(box.right - box.left + 1) / 2,
        .half_height = (float)(box.bottom - box.top + 1) / 2,
    };
    gather(&object);
    model_object(&object);
    find_paths(&object);
    for (int i = 0; i < spreader->visit_count; i++) {
        smrf_visit_t *visit = &spreader->visits[i];
        visit->score = 0;
        if (share_in_box(&object, patch_of(&object, i)) > 0)
            describe(smrf_scorer_ask(&spreader->object_scorer, visit->patch, visit->label,
                                     &visit->score),
                     &object, visit);
    }
    smrf_scorer_flush(&spreader->object_scorer);
    for (int i = 0; i < spreader->visit_count; i++)
        if (spreader->visits[i].score > 0)
            relabel(&object, &spreader->visits[i], hint->negative);
}
