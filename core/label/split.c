/* A segment has a part for each class among its cells, and stays the owner of the largest. Another
 * part goes to the nearest neighbour that is mostly of its class, which moves the border between
 * them. With no such neighbour it is something thin, such as a pole, and becomes a segment. */
#include "core/label/split.h"

#include "core/base/numbers.h"
#include "core/frame/stages.h"

#include <string.h>

#define LEAST_CELLS 3     /* a smaller part is a speck, and stays where it is */
#define MOST_TO_MOVE 0.5f /* of a typical segment: a larger part becomes a segment in any case */

typedef struct {
    int label, next; /* the next part of its segment, or 0 */
    int cells;
    float x, y; /* in pixels: sums over its cells from the segment's centre, then its own centre */
    int joins;  /* the part whose segment it ends in, which may be itself */
    int number; /* of that segment */
} part_t;

/* Cells first to end - 1 of a row, all of one part that is not its segment's first. */
typedef struct {
    uint16_t y, first, end;
    int part;
} stretch_t;

/* Part i is segment i's first: what has the class at its centre, which may be nothing. */
typedef struct {
    const smrf_segments_t *old;
    part_t *parts;
    stretch_t *stretches;
    int *largest; /* a segment each */
    int part_count, stretch_count, most_parts;
} job_t;

static int part_for(job_t *job, int segment, int label)
{
    int part = segment;
    while (job->parts[part].label != label && job->parts[part].next)
        part = job->parts[part].next;
    if (job->parts[part].label == label || job->part_count == job->most_parts)
        return part;
    job->parts[job->part_count] = (part_t){.label = label};
    return job->parts[part].next = job->part_count++;
}

/* Where the class of cell x ends along its row. Reads eight cells at a time. */
static int end_of_class(const uint8_t *labels, int x, int width)
{
    const uint64_t same = labels[x] * 0x0101010101010101u;
    for (; x < width; x += (int)sizeof same) {
        uint64_t eight;
        memcpy(&eight, labels + x, sizeof eight);
        if (eight != same)
            return smrf_min(x + __builtin_ctzll(eight ^ same) / 8, width);
    }
    return width;
}

static void take_stretch(job_t *job, int segment, int label, stretch_t stretch)
{
    stretch.part = part_for(job, segment, label);
    if (stretch.part == segment)
        return;
    const smrf_moments_t *whole = &job->old->items[segment].cells;
    const int count = stretch.end - stretch.first;
    part_t *part = &job->parts[stretch.part];
    part->cells += count;
    part->x += (float)count * (smrf_cell_centre(stretch.first) + (float)(count - 1) - whole->x);
    part->y += (float)count * (smrf_cell_centre(stretch.y) - whole->y);
    job->stretches[job->stretch_count++] = stretch;
}

static void find_parts(job_t *job, smrf_map_u8_t classes)
{
    const smrf_segments_t *old = job->old;
    for (int i = 0; i < old->count; i++) {
        const smrf_moments_t *cells = &old->items[i].cells;
        job->parts[i].label =
            SMRF_ROW(classes, (int)cells->y / SMRF_CELL)[(int)cells->x / SMRF_CELL];
    }
    const part_t *parts = job->parts;
    for (int y = 0; y < classes.height; y++) {
        const uint8_t *labels = SMRF_ROW(classes, y);
        const uint16_t *segments = SMRF_ROW(old->cells, y);
        const smrf_run_t *last = old->runs.items + old->runs.row_start[y + 1];
        int change = 0; /* where the class next changes along the row */
        for (const smrf_run_t *run = old->runs.items + old->runs.row_start[y]; run < last; run++) {
            const int segment = segments[run->first];
            if (run->end <= change && labels[run->first] == parts[segment].label)
                continue;
            for (int first = run->first, end; first < run->end; first = end) {
                if (change == first)
                    change = end_of_class(labels, first, classes.width);
                end = smrf_min(change, run->end);
                take_stretch(job, segment, labels[first],
                             (stretch_t){.y = (uint16_t)y, (uint16_t)first, (uint16_t)end});
            }
        }
    }
}

/* Gives the first part what the others leave, and all of them their centres in the frame. */
static void finish_parts(const job_t *job, int segment)
{
    const smrf_moments_t *whole = &job->old->items[segment].cells;
    part_t *first = &job->parts[segment];
    first->cells = (int)whole->count;
    for (int index = first->next; index; index = job->parts[index].next) {
        first->cells -= job->parts[index].cells;
        first->x -= job->parts[index].x;
        first->y -= job->parts[index].y;
    }
    int *largest = &job->largest[segment], index = *largest = segment;
    do {
        part_t *part = &job->parts[index];
        part->x = whole->x + part->x / (float)smrf_max(part->cells, 1);
        part->y = whole->y + part->y / (float)smrf_max(part->cells, 1);
        *largest = part->cells > job->parts[*largest].cells ? index : *largest;
        index = part->next;
    } while (index);
}

/* In cells. */
static float distance_squared(const part_t *a, const part_t *b)
{
    const float dx = (a->x - b->x) / SMRF_CELL, dy = (a->y - b->y) / SMRF_CELL;
    return dx * dx + dy * dy;
}

static int choose_home(const job_t *job, int segment, int index)
{
    const smrf_segments_t *old = job->old;
    const part_t *part = &job->parts[index];
    const float side = old->step_px / SMRF_CELL;
    if (index == job->largest[segment] || (float)part->cells > MOST_TO_MOVE * side * side)
        return index;
    int home = part->cells < LEAST_CELLS ? job->largest[segment] : index;
    float nearest = 2 * side * side; /* farther than this, the two hardly touch */
    for (int k = old->incident_start[segment]; k < old->incident_start[segment + 1]; k++) {
        const int other = job->largest[smrf_edge_other(old->edges[old->incident[k]], segment)];
        if (job->parts[other].label == part->label &&
            distance_squared(part, &job->parts[other]) < nearest) {
            nearest = distance_squared(part, &job->parts[other]);
            home = other;
        }
    }
    return home;
}

/* New segments keep the order of the old ones that they grew from. Returns their number. */
static int number_segments(int *grew_from, const job_t *job)
{
    int count = 0;
    for (int segment = 0; segment < job->old->count; segment++) {
        int index = segment;
        do {
            part_t *part = &job->parts[index];
            part->joins = choose_home(job, segment, index);
            if (part->joins == index)
                grew_from[part->number = count++] = segment;
            index = part->next;
        } while (index);
    }
    return count;
}

static void renumber_cells(const job_t *job, const smrf_context_t *context, uint16_t *numbers)
{
    for (int i = 0; i < job->part_count; i++)
        numbers[i] = (uint16_t)job->parts[job->parts[i].joins].number;
    smrf_segments_renumber(job->old, context, numbers);
    for (const stretch_t *at = job->stretches; at < job->stretches + job->stretch_count; at++)
        for (int x = at->first; x < at->end; x++)
            SMRF_ROW(job->old->cells, at->y)[x] = numbers[at->part];
}

/* Where two segments touched before, their boundary stands; the order of the two is unchanged. */
static bool carry_boundaries(smrf_frame_t *frame, const smrf_segments_t *old, const int *grew_from)
{
    const uint8_t *before = frame->boundaries;
    if (smrf_label_boundaries(frame) != SMRF_OK)
        return false;
    for (int e = 0; before && e < frame->segments.edge_count; e++) {
        const int first = grew_from[frame->segments.edges[e].first];
        const int second = grew_from[frame->segments.edges[e].second];
        for (int k = old->incident_start[first]; k < old->incident_start[first + 1]; k++)
            if (smrf_edge_other(old->edges[old->incident[k]], first) == second)
                frame->boundaries[e] = before[old->incident[k]];
    }
    return true;
}

bool smrf_split_by_class(smrf_frame_t *frame, smrf_map_u8_t classes)
{
    smrf_context_t *context = frame->context;
    const smrf_segments_t old = frame->segments;
    const int most_stretches = classes.width * classes.height;
    job_t job = {.old = &old, .part_count = old.count};
    job.most_parts = smrf_min(smrf_min(most_stretches, 2 * old.count + 1024), SMRF_NO_SEGMENT - 1);
    job.parts = SMRF_ZERO(&context->scratch, part_t, job.most_parts);
    job.stretches = SMRF_NEW(&context->scratch, stretch_t, most_stretches);
    job.largest = SMRF_NEW(&context->scratch, int, old.count);
    int *grew_from = SMRF_NEW(&context->scratch, int, job.most_parts);
    uint16_t *numbers = SMRF_NEW(&context->scratch, uint16_t, job.most_parts);
    if (context->scratch.failed)
        return false;
    find_parts(&job, classes);
    for (int segment = 0; segment < old.count; segment++)
        finish_parts(&job, segment);
    frame->segments.count = number_segments(grew_from, &job);
    renumber_cells(&job, context, numbers);

    smrf_plane_t *planes = SMRF_NEW(&context->kept, smrf_plane_t, frame->segments.count);
    if (!planes || !smrf_segments_describe(&frame->segments, context, frame->luv))
        return false;
    for (int i = 0; i < frame->segments.count; i++) {
        const smrf_plane_t *plane = &frame->planes[grew_from[i]];
        const smrf_moments_t *cells = &frame->segments.items[i].cells;
        planes[i] = (smrf_plane_t){plane->a, plane->b, smrf_plane_at(plane, cells->x, cells->y),
                                   cells->x, cells->y};
    }
    frame->planes = planes;
    if (frame->params->want & SMRF_WANT_PLANES)
        return carry_boundaries(frame, &old, grew_from);
    frame->boundaries = NULL;
    return true;
}
