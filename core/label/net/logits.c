#include "core/label/net/logits.h"

#include "core/base/exp_log.h"
#include "core/label/net/logits_kernel.h"

#include <string.h>

#define SEGMENTS_A_TASK 512
#define ROWS_A_TASK 16

/* A cell's place between two scene pixels: the first, and the second's weight in 256ths. */
typedef struct {
    int first, weight;
} between_t;

static between_t place_cell(int cell, int frame_side, int scene_side)
{
    const float place =
        (smrf_cell_centre(cell) + 0.5f) * (float)scene_side / (float)frame_side - 0.5f;
    const int fixed = smrf_clamp((int)(256 * place + 0.5f), 0, 256 * (scene_side - 1) - 1);
    return (between_t){fixed >> 8, fixed & 255};
}

typedef struct {
    const smrf_frame_t *frame;
    const smrf_nn_tensor_t *logits;
    int class_count;
    smrf_map_u8_t best, classes; /* by scene pixel, and by cell */
    between_t *across;
    int *first_cell; /* of those at or past each column of the scene */
} classify_t;

static void find_best(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const classify_t *job = opaque;
    for (int y = first; y < end; y++)
        smrf_logits_kernels(job->frame->context->isa)
            ->best_classes(SMRF_ROW(job->best, y), job->logits, y, job->class_count);
}

/* Only a class that is best at one of the four pixels around is a candidate. */
static uint8_t best_between(const smrf_nn_tensor_t *logits, const uint8_t candidates[4],
                            between_t x, between_t y)
{
    int scores[4] = {0}, best = 0;
    for (int corner = 0; corner < 4; corner++) {
        const uint8_t *own =
            logits->bytes + smrf_net_logits_at(logits, x.first + corner % 2, y.first + corner / 2);
        const int weight =
            (corner % 2 ? x.weight : 256 - x.weight) * (corner / 2 ? y.weight : 256 - y.weight);
        for (int k = 0; k < 4; k++)
            scores[k] += weight * own[candidates[k]];
    }
    for (int k = 1; k < 4; k++)
        best = scores[k] > scores[best] ? k : best;
    return candidates[best];
}

static uint64_t eight_at(const uint8_t *bytes)
{
    uint64_t eight;
    memcpy(&eight, bytes, sizeof eight);
    return eight;
}

/* Most squares of four scene pixels have one class, so eight are tested at once. */
static void classify_rows(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const classify_t job = *(const classify_t *)opaque;
    for (int y = first; y < end; y++) {
        const between_t down = place_cell(y, job.frame->height, job.best.height);
        const uint8_t *upper = SMRF_ROW(job.best, down.first), *lower = upper + job.best.stride;
        uint8_t *classes = SMRF_ROW(job.classes, y);
        for (int left = 0, squares = job.best.width - 1; left < squares;) {
            const uint64_t same = upper[left] * 0x0101010101010101u;
            const uint64_t differ = (eight_at(upper + left + 1) ^ same) |
                                    (eight_at(lower + left) ^ same) |
                                    (eight_at(lower + left + 1) ^ same);
            const int plain = smrf_min(differ ? __builtin_ctzll(differ) / 8 : 8, squares - left);
            const int start = job.first_cell[left],
                      stop = job.first_cell[left + smrf_max(plain, 1)];
            const uint8_t around[4] = {upper[left], upper[left + 1], lower[left], lower[left + 1]};
            if (plain)
                memset(classes + start, upper[left], (size_t)(stop - start));
            for (int x = start; !plain && x < stop; x++)
                classes[x] = best_between(job.logits, around, job.across[x], down);
            left += smrf_max(plain, 1);
        }
    }
}

bool smrf_logits_classify(smrf_map_u8_t *classes, const smrf_frame_t *frame,
                          const smrf_nn_tensor_t *logits, int class_count)
{
    smrf_context_t *context = frame->context;
    const smrf_map_u16_t cells = frame->segments.cells;
    *classes = smrf_arena_map_u8(&context->scratch, cells.width, cells.height);
    classify_t job = {
        .frame = frame,
        .logits = logits,
        .class_count = class_count,
        .best = smrf_arena_map_u8(&context->scratch, 2 * logits->width, 2 * logits->height),
        .classes = *classes,
        .across = SMRF_NEW(&context->scratch, between_t, cells.width),
        .first_cell = SMRF_NEW(&context->scratch, int, 2 * logits->width),
    };
    if (context->scratch.failed)
        return false;
    for (int x = 0; x < cells.width; x++)
        job.across[x] = place_cell(x, frame->width, job.best.width);
    for (int column = 0, x = 0; column < job.best.width; column++) {
        while (x < cells.width && job.across[x].first < column)
            x++;
        job.first_cell[column] = x;
    }
    smrf_pool_spans(context->pool, job.best.height, ROWS_A_TASK, find_best, &job);
    smrf_pool_spans(context->pool, cells.height, ROWS_A_TASK, classify_rows, &job);
    return true;
}

/* The pixel of a grid over the frame that holds a segment's centre. */
static void find_centre(int place[2], const smrf_frame_t *frame, int segment, int width, int height)
{
    const smrf_moments_t *cells = &frame->segments.items[segment].cells;
    place[0] = smrf_min((int)((cells->x + 0.5f) * (float)width / (float)frame->width), width - 1);
    place[1] =
        smrf_min((int)((cells->y + 0.5f) * (float)height / (float)frame->height), height - 1);
}

typedef struct {
    const smrf_frame_t *frame;
    const smrf_nn_tensor_t *logits;
    const smrf_model_t *model;
    int32_t *sums;
    int *counts, step;
} energies_t;

/* For a segment that holds no scene pixel's centre. */
static void take_nearest_logits(const energies_t *job, int segment)
{
    const smrf_nn_tensor_t *logits = job->logits;
    int place[2];
    find_centre(place, job->frame, segment, 2 * logits->width, 2 * logits->height);
    for (int c = 0; c < smrf_model_net_classes(job->model); c++)
        job->sums[segment * job->step + c] =
            logits->bytes[smrf_net_logits_at(logits, place[0], place[1]) + c];
    job->counts[segment] = 1;
}

static void sums_to_energies(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const energies_t *job = opaque;
    const smrf_model_t *model = job->model;
    const int net_classes = smrf_model_net_classes(model), classes = model->class_count;
    for (int i = first; i < end; i++) {
        if (job->counts[i] == 0)
            take_nearest_logits(job, i);
        float odds[SMRF_MAX_CLASSES];
        float *energies = job->frame->node_energy + (ptrdiff_t)i * classes;
        smrf_logits_kernels(job->frame->context->isa)
            ->exponentiate(odds, job->sums + (ptrdiff_t)i * job->step,
                           1 / (float)(SMRF_NN_LOGIT_ONE * job->counts[i]), net_classes);
        memset(energies, 0, (size_t)classes * sizeof *energies);
        for (int c = 0; c < net_classes; c++)
            energies[smrf_model_group_of(model, c)] += odds[c];
    }
    const float gain = model->net.gain;
    for (int i = first * classes; i < end * classes; i++)
        job->frame->node_energy[i] = -gain * smrf_log(job->frame->node_energy[i]);
}

bool smrf_logits_energies(const smrf_frame_t *frame, const smrf_nn_tensor_t *logits,
                          const smrf_model_t *model)
{
    smrf_context_t *context = frame->context;
    const smrf_map_u16_t cells = frame->segments.cells;
    const int count = frame->segments.count, width = 2 * logits->width, height = 2 * logits->height;
    const int step = smrf_round_up(smrf_model_net_classes(model), SMRF_LOGIT_SPAN);
    energies_t job = {frame,
                      logits,
                      model,
                      SMRF_ZERO(&context->scratch, int32_t, count * step),
                      SMRF_ZERO(&context->scratch, int, count),
                      step};
    const int *cell_x = smrf_centres_in(&context->scratch, cells.width, width);
    uint16_t *segments = SMRF_NEW(&context->scratch, uint16_t, width);
    if (context->scratch.failed)
        return false;
    for (int y = 0; y < height; y++) {
        const uint16_t *row = SMRF_ROW(cells, smrf_centre_in(cells.height, y, height));
        for (int x = 0; x < width; x++)
            segments[x] = row[cell_x[x]];
        smrf_logits_kernels(context->isa)
            ->add_to_segments(job.sums, job.counts, step, segments, logits, y);
    }
    smrf_pool_spans(context->pool, count, SEGMENTS_A_TASK, sums_to_energies, &job);
    return true;
}
