/* How a click or a stroke spreads.
 *
 * The patches under the hint are its seeds. From them, patches are visited in the order of their
 * shortest paths (Dijkstra's method), over links that are long where colour, depth or the label
 * changes. A small net looks at each patch, its path and its seed, and gives the log odds that the
 * patch is truly of the hint's class rather than of the label that it has. Those above THRESHOLD
 * take the class, so a hint never changes a pixel to any other.
 *
 * The search stops MAX_MISSES steps past the last patch that scored above KEEP_LOOKING. Its cost
 * is thus in proportion to the mistake, and what is far from the mistake cannot change.
 *
 * "Not this class" is a click with the class that the model finds likeliest after that one. It
 * changes only pixels of the class that it rules out.
 */
#include "core/refine/spread.h"

#include "core/refine/likeness.h"

#include <float.h>

#define THRESHOLD 1.7f /* log odds: over 5 to 1 */
#define KEEP_LOOKING (-1.0f)
#define MAX_MISSES 2
#define SMOOTHING 0.9f           /* the neighbours' share of a patch's final score */
#define LABEL_CHANGE_LENGTH 0.5f /* added to a link between two labels */
#define LONGEST_LINK 4.0f        /* longer ones are occlusions, which no path crosses */

/* Visits by all the hints of a call, which bounds its time to about a second. Hints past it change
 * their own pixels alone. A click takes about a thousand. */
#define MAX_WORK 3000000

#define NO_SCORE (-FLT_MAX)

bool smrf_spreader_init(smrf_spreader_t *spreader, smrf_context_t *context,
                        const smrf_snapshot_t *snapshot, smrf_map_u8_t labels,
                        const smrf_hint_nets_t *nets)
{
    const ptrdiff_t count = snapshot->patches.count;
    *spreader = (smrf_spreader_t){
        .visits = SMRF_NEW(&context->scratch, smrf_visit_t, count),
        .visit_of = SMRF_ZERO(&context->scratch, int, count),
        .heap = SMRF_NEW(&context->scratch, smrf_heap_item_t, (SMRF_MAX_PATCH_LINKS + 1) * count),
    };
    return smrf_scorer_init(&spreader->click_scorer, context, nets->of[SMRF_CLICK_NET]) &&
           smrf_scorer_init(&spreader->object_scorer, context, nets->of[SMRF_OBJECT_NET]) &&
           smrf_editor_init(&spreader->editor, context, snapshot, labels);
}

static void push(smrf_spreader_t *spreader, const smrf_visit_t *visit)
{
    smrf_heap_item_t *heap = spreader->heap;
    int at = spreader->heap_count++;
    for (; at > 0 && heap[(at - 1) / 2].path > visit->path; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = (smrf_heap_item_t){visit->path, (int)(visit - spreader->visits)};
}

static smrf_visit_t *pop(smrf_spreader_t *spreader)
{
    smrf_heap_item_t *heap = spreader->heap;
    const smrf_heap_item_t first = heap[0], last = heap[--spreader->heap_count];
    int at = 0;
    for (int child = 1; child < spreader->heap_count; at = child, child = 2 * at + 1) {
        child += child + 1 < spreader->heap_count && heap[child + 1].path < heap[child].path;
        if (heap[child].path >= last.path)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return &spreader->visits[first.visit];
}

typedef struct {
    smrf_spreader_t *spreader;
    const smrf_hint_t *hint;
} search_t;

/* Whether the hint asks to change a pixel with this label. */
static bool contradicts(const smrf_hint_t *hint, int label)
{
    return (label == hint->label) == hint->negative;
}

/* A seed's label is one under the hint that it contradicts, if there is one. */
static void add_seeds(void *data, int y, smrf_span_t span)
{
    const search_t *search = data;
    smrf_spreader_t *spreader = search->spreader;
    const int *patches = smrf_patches_row(&spreader->editor.snapshot->patches, y);
    const uint8_t *labels = SMRF_ROW(spreader->editor.labels, y);
    for (int x = span.first; x <= span.last; x++) {
        if (patches[x] == SMRF_NO_PATCH)
            continue;
        smrf_visit_t *seed = smrf_spreader_find(spreader, patches[x]);
        if (!seed)
            push(spreader, smrf_spreader_add(spreader, (smrf_visit_t){.patch = patches[x],
                                                                      .seed = spreader->visit_count,
                                                                      .label = labels[x]}));
        else if (!contradicts(search->hint, seed->label))
            seed->label = labels[x];
    }
}

/* The class that a patch would take. */
static int class_for(const search_t *search, const smrf_visit_t *visit)
{
    const smrf_editor_t *editor = &search->spreader->editor;
    const smrf_class_set_t others =
        editor->allowed[0] & ~((smrf_class_set_t)1 << search->hint->label);
    return search->hint->negative
               ? smrf_editor_likeliest(editor, search->spreader->visits[visit->seed].patch, others)
               : search->hint->label;
}

/* The model has no belief in "unlabelled"; the patch's own label stands in for it. */
static float *describe_beliefs(float *out, const smrf_editor_t *editor, const smrf_visit_t *visit,
                               int wanted)
{
    const smrf_snapshot_t *snapshot = editor->snapshot;
    const smrf_patches_t *patches = &snapshot->patches;
    const smrf_patch_t *patch = &patches->items[visit->patch];
    const ptrdiff_t row = (ptrdiff_t)visit->patch * snapshot->result.class_count;
    const int label = visit->label == SMRF_NO_LABEL ? patch->label : visit->label;
    const int nearest = patches->nearest[row + wanted];
    const smrf_patch_t *example =
        &patches->items[nearest == SMRF_NO_PATCH ? visit->patch : nearest];
    const float unit = snapshot->unit_px;
    *out++ = patches->log_beliefs[row + wanted];
    *out++ = smrf_exp(patches->log_beliefs[row + label]);
    *out++ = visit->label != patch->label;
    *out++ = wanted == patch->label;
    *out++ = sqrtf((float)patch->region_area) / (4 * unit);
    *out++ = patch->inset / unit;
    *out++ =
        (nearest == SMRF_NO_PATCH ? SMRF_MAX_SIDE : smrf_patch_distance(patch, example)) / unit;
    *out++ = smrf_brightness_gap(patch, example) + smrf_chroma_gap(patch, example);
    *out++ = smrf_depth_gap(snapshot, patch->disparity, example->disparity);
    *out++ = patch->texture / 8;
    *out++ = smrf_lean(snapshot, patch);
    return out;
}

static void describe(float *out, const search_t *search, const smrf_visit_t *visit)
{
    const smrf_editor_t *editor = &search->spreader->editor;
    const smrf_snapshot_t *snapshot = editor->snapshot;
    const smrf_visit_t *start = &search->spreader->visits[visit->seed];
    const smrf_patch_t *patch = &snapshot->patches.items[visit->patch],
                       *seed = &snapshot->patches.items[start->patch];
    const int wanted = class_for(search, visit);
    const float unit = snapshot->unit_px;
    out = describe_beliefs(out, editor, visit, wanted);
    out = describe_beliefs(out, editor, start, wanted);
    const float distance = smrf_patch_distance(patch, seed) / unit;
    const float depth = smrf_depth_gap(snapshot, patch->disparity, seed->disparity);
    *out++ = visit->path;
    *out++ = 2 * visit->barrier;
    *out++ = visit->path / (distance + 0.5f);
    *out++ = distance;
    *out++ = fabsf(patch->x - seed->x) / unit;
    *out++ = (patch->y - seed->y) / unit;
    *out++ = 2 * smrf_brightness_gap(patch, seed);
    *out++ = 2 * smrf_chroma_gap(patch, seed);
    *out++ = 2 * depth;
    *out++ = 2 * fabsf(depth);
    *out++ = fabsf(smrf_lean(snapshot, patch) - smrf_lean(snapshot, seed));
    *out++ = fabsf(patch->texture - seed->texture) / 8;
    *out++ = visit->label == start->label;
    *out++ = start->label == wanted;
    *out++ = patch->region == seed->region;
    *out++ = patch->segment == seed->segment;
    *out++ = smrf_editor_border_share(editor, visit->patch, wanted);
    *out++ = smrf_editor_border_share(editor, visit->patch, visit->label);
    *out++ = smrf_editor_labels(editor, visit->patch).first == wanted;
    *out++ = (float)patch->area * 8 / (unit * unit);
    *out++ = seed->disparity / unit;
    *out++ = patch->confidence;
    *out = 20 * snapshot->patches.class_shares[wanted];
}

/* Sets the label in question, and asks for its score. Unlabelled pixels were left so on purpose,
 * and are filled only by a hint that lies on them. */
static void judge(const search_t *search, smrf_visit_t *visit)
{
    const smrf_editor_t *editor = &search->spreader->editor;
    const smrf_visit_t *seed = &search->spreader->visits[visit->seed];
    const smrf_patch_labels_t labels = smrf_editor_labels(editor, visit->patch);
    if (visit != seed)
        visit->label = contradicts(search->hint, labels.first) && labels.second != seed->label
                           ? labels.first
                       : contradicts(search->hint, labels.second) ? labels.second
                                                                  : labels.first;
    visit->score = NO_SCORE;
    if (!contradicts(search->hint, visit->label) ||
        (visit->label == SMRF_NO_LABEL && seed->label != SMRF_NO_LABEL))
        return;
    describe(
        smrf_scorer_ask(&search->spreader->click_scorer, visit->patch, visit->label, &visit->score),
        search, visit);
}

static void reach_neighbours(smrf_spreader_t *spreader, const smrf_visit_t *from)
{
    const smrf_editor_t *editor = &spreader->editor;
    const smrf_patch_t *items = editor->snapshot->patches.items, *patch = &items[from->patch];
    const int label = smrf_editor_labels(editor, from->patch).first;
    for (int k = 0; k < patch->link_count; k++) {
        const int index = patch->links[k].patch;
        smrf_visit_t *next = smrf_spreader_find(spreader, index);
        if (next && next->done)
            continue;
        if (!next)
            next = smrf_spreader_add(
                spreader, (smrf_visit_t){.patch = index, .path = FLT_MAX, .misses = from->misses});
        next->misses = smrf_min(next->misses, from->misses);
        const float length =
            smrf_link_length(editor->snapshot, patch, &items[index]) +
            (smrf_editor_labels(editor, index).first == label ? 0 : LABEL_CHANGE_LENGTH);
        if (length < LONGEST_LINK && from->path + length < next->path) {
            next->path = from->path + length;
            next->barrier = smrf_maxf(from->barrier, length);
            next->seed = from->seed;
            push(spreader, next);
        }
    }
}

/* A patch's score with its neighbours', which clears specks and closes holes. */
static float smoothed_score(const smrf_spreader_t *spreader, const smrf_visit_t *visit)
{
    const smrf_patch_t *patch = &spreader->editor.snapshot->patches.items[visit->patch];
    float score = visit->score;
    for (int k = 0; k < patch->link_count; k++) {
        const smrf_visit_t *other = smrf_spreader_find(spreader, patch->links[k].patch);
        if (other && other->score != NO_SCORE && other->label == visit->label)
            score += SMOOTHING * patch->links[k].border * (other->score - visit->score);
    }
    return score;
}

/* Visits the next few patches. No link is shorter than SMRF_SHORTEST_LINK, so the paths within that
 * of the shortest are final, and the net can judge their patches together. */
static void visit_nearest(const search_t *search)
{
    smrf_spreader_t *spreader = search->spreader;
    const float limit = spreader->heap[0].path + SMRF_SHORTEST_LINK;
    smrf_visit_t *batch[SMRF_SCORER_BATCH];
    int count = 0;
    while (count < SMRF_SCORER_BATCH && spreader->heap_count > 0 &&
           spreader->heap[0].path <= limit) {
        const float path = spreader->heap[0].path;
        smrf_visit_t *visit = pop(spreader);
        if (path > visit->path) /* a shorter one was found since */
            continue;
        judge(search, visit);
        batch[count++] = visit;
    }
    smrf_scorer_flush(&spreader->click_scorer);
    for (int i = 0; i < count; i++) {
        smrf_visit_t *visit = batch[i];
        visit->done = true;
        visit->misses = visit->score > KEEP_LOOKING ? 0 : visit->misses + 1;
        if (visit->misses <= MAX_MISSES)
            reach_neighbours(spreader, visit);
    }
}

static void spread_from_seeds(smrf_spreader_t *spreader, const smrf_hint_t *hint)
{
    search_t search = {spreader, hint};
    smrf_editor_t *editor = &spreader->editor;
    smrf_trace_hint(&editor->tracer, hint, add_seeds, &search);
    while (spreader->heap_count > 0)
        visit_nearest(&search);
    for (int i = 0; i < spreader->visit_count; i++) {
        const smrf_visit_t *visit = &spreader->visits[i];
        if (visit->score != NO_SCORE && smoothed_score(spreader, visit) > THRESHOLD)
            smrf_editor_relabel(editor, visit->patch,
                                editor->snapshot->patches.items[visit->patch].box, visit->label,
                                class_for(&search, visit));
    }
}

smrf_status_t smrf_spreader_apply(smrf_spreader_t *spreader, smrf_error_t *error,
                                  const smrf_hint_t *hint)
{
    spreader->visit_count = 0;
    if (!hint->exact && spreader->work < MAX_WORK)
        (hint->shape == SMRF_HINT_OBJECT ? smrf_spread_in_box : spread_from_seeds)(spreader, hint);
    spreader->work += spreader->visit_count;
    return smrf_editor_mark(&spreader->editor, error, hint, true);
}
