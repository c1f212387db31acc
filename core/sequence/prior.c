/* A class's cost at a pixel is minus its log probability, counted from the best class. This frame's
 * costs c and the previous frame's p, fetched along the flow, are blended:
 *
 *     c' = (1 - m a) c + m a p
 *
 * where m is MEMORY and a is the flow's agreement at the pixel, so nothing is carried to where a
 * thing has just come into view. The segments are split by c', and their means of it are the node
 * energies of the MRF. It is a mean and not a sum, because two views of one thing are hardly two
 * pieces of evidence: a standing car does not grow sure of its mistakes.
 *
 * The next frame's p is c' plus a penalty on each class that the MRF did not choose, which keeps a
 * close call from going back and forth. It is capped, so that clear evidence wins at once. The
 * penalty settles labels, but is no evidence, so it is taken out of the beliefs again. */
#include "core/sequence/prior.h"

#include "core/base/exp_log.h"
#include "core/label/net/net.h"
#include "core/sequence/prior_kernel.h"
#include "core/sequence/sequence.h"

#include <string.h>

#define MEMORY 0.55f
#define CHANGE_PENALTY 20 /* these two count eighths, as logits do */
#define MOST_COST 64
#define TEMPERED_SHARE 0.45f /* of the mean penalty, which unsure pixels have less of */
#define CLOSEST_CALL 0.9f    /* of the label's belief, that tempering may give another class */
#define ROWS_A_TASK 8

typedef struct {
    const smrf_frame_t *frame;
    smrf_prior_job_t prior; /* with no previous costs where there are none of this kind */
    int *columns;           /* of the thumbnail, under each of the grid's */
    smrf_prior_tap_t *taps; /* a row for each thread */
} job_t;

/* Rows of the blended costs lie this far apart, which gives the kernel its room. */
static ptrdiff_t padded_row(const smrf_state_header_t *header)
{
    return (ptrdiff_t)header->cost_width * header->cost_step + SMRF_ALIGN;
}

/* Of a grid of count pixels over a side of the frame, the thumbnail's pixel under one. */
static int thumbnail_pixel(int index, int count, int frame_side, int scale)
{
    return smrf_min(smrf_centre_in(frame_side, index, count) / scale, frame_side / scale - 1);
}

static void find_taps(smrf_prior_tap_t *restrict taps, const job_t *job, int y)
{
    const smrf_frame_t *frame = job->frame;
    const smrf_state_t *state = &frame->sequence->current;
    const smrf_flow_t *flow = &frame->sequence->flow;
    const int width = state->header.cost_width, height = state->header.cost_height,
              scale = state->thumbnail.scale;
    const int row = thumbnail_pixel(y, height, frame->height, scale);
    const float zoom_x = (float)(scale * width) / (float)frame->width,
                zoom_y = (float)(scale * height) / (float)frame->height;
    const float *xs = SMRF_ROW(flow->back.x, row), *ys = SMRF_ROW(flow->back.y, row);
    const uint8_t *agreement = SMRF_ROW(flow->agreement, row);
    const int memory = (int)(256 * MEMORY);
    for (int x = 0; x < width; x++) {
        /* Places count 16ths of a pixel. */
        const int column = job->columns[x];
        const int u =
            (int)smrf_clampf(16 * ((float)x + zoom_x * (xs[column] - (float)column)) + 0.5f, 0,
                             (float)(16 * (width - 1) - 1));
        const int v = (int)smrf_clampf(16 * ((float)y + zoom_y * (ys[column] - (float)row)) + 0.5f,
                                       0, (float)(16 * (height - 1) - 1));
        const int weight = agreement[column] * memory >> 8, lower = (weight * (v & 15) + 8) >> 4,
                  upper = weight - lower;
        const int upper_right = (upper * (u & 15) + 8) >> 4,
                  lower_right = (lower * (u & 15) + 8) >> 4;
        taps[x] = (smrf_prior_tap_t){((v >> 4) * width + (u >> 4)) * job->prior.step,
                                     {(uint8_t)(upper - upper_right), (uint8_t)upper_right,
                                      (uint8_t)(lower - lower_right), (uint8_t)lower_right}};
    }
}

/* Items are pairs of rows, which share the logits' pixels. */
static void blend_rows(void *argument, int first, int end, int thread)
{
    const job_t *job = argument;
    const smrf_sequence_frame_t *sequence = job->frame->sequence;
    smrf_prior_tap_t *taps = job->taps + (ptrdiff_t)thread * sequence->current.header.cost_width;
    for (int y = 2 * first; y < 2 * end; y++) {
        if (job->prior.previous)
            find_taps(taps, job, y);
        smrf_prior_kernels(job->frame->context->isa)
            ->blend(sequence->costs + y * padded_row(&sequence->current.header), &job->prior, taps,
                    y);
    }
}

static float mean_agreement(const smrf_map_u8_t *agreement)
{
    int sum = 0;
    for (int y = 0; y < agreement->height; y += 4)
        for (int x = 0; x < agreement->width; x++)
            sum += SMRF_ROW(*agreement, y)[x];
    return (float)sum / (float)(255 * agreement->width * smrf_div_up(agreement->height, 4));
}

static bool means_the_same(const smrf_state_header_t *a, const smrf_state_header_t *b)
{
    return a->cost_width == b->cost_width && a->cost_height == b->cost_height &&
           a->cost_step == b->cost_step && a->variant == b->variant &&
           a->class_count == b->class_count && memcmp(a->model, b->model, sizeof a->model) == 0;
}

bool smrf_prior_blend_logits(const smrf_frame_t *frame, const smrf_nn_tensor_t *logits,
                             int class_count)
{
    smrf_context_t *context = frame->context;
    smrf_sequence_frame_t *sequence = frame->sequence;
    smrf_state_header_t *header = &sequence->current.header;
    header->cost_width = 2 * logits->width;
    header->cost_height = 2 * logits->height;
    header->cost_step = logits->channels / 4;
    header->variant = (int32_t)frame->result->variant;
    header->class_count = class_count;
    memcpy(header->model, frame->params->model->version, SMRF_MODEL_VERSION_BYTES);

    const bool usable = sequence->follows && means_the_same(header, &sequence->previous.header);
    if (usable)
        header->penalty =
            MEMORY * mean_agreement(&sequence->flow.agreement) *
            (sequence->previous.header.penalty + (float)CHANGE_PENALTY / SMRF_NN_LOGIT_ONE);
    const job_t job = {
        frame,
        {logits, class_count, header->cost_step, usable ? sequence->previous.costs : NULL},
        SMRF_NEW(&context->scratch, int, header->cost_width),
        SMRF_ZERO(&context->scratch, smrf_prior_tap_t,
                  header->cost_width * smrf_pool_threads(context->pool)),
    };
    sequence->costs = SMRF_NEW(&context->kept, uint8_t, header->cost_height * padded_row(header));
    if (smrf_context_failed(context))
        return false;
    for (int x = 0; x < header->cost_width; x++)
        job.columns[x] =
            thumbnail_pixel(x, header->cost_width, frame->width, sequence->current.thumbnail.scale);
    smrf_pool_spans(context->pool, logits->height, ROWS_A_TASK, blend_rows, (void *)&job);
    return true;
}

static int segment_at(const smrf_frame_t *frame, int x, int y, int width, int height)
{
    const smrf_map_u16_t cells = frame->segments.cells;
    return SMRF_ROW(cells,
                    smrf_centre_in(cells.height, y, height))[smrf_centre_in(cells.width, x, width)];
}

/* The energies are painted as a net's logits, blended, and the mean change goes to each segment. */
bool smrf_prior_blend_energies(const smrf_frame_t *frame)
{
    smrf_arena_t *scratch = &frame->context->scratch;
    const smrf_map_u8_t *grid = &frame->sequence->current.thumbnail.trust;
    const int classes = frame->params->model->class_count, step = smrf_net_logit_step(classes),
              count = frame->segments.count;
    const int width = grid->width & ~1, height = grid->height & ~1;
    const smrf_nn_tensor_t logits = smrf_net_tensor(scratch, width / 2, height / 2, 4 * step);
    uint8_t *own = SMRF_ZERO(scratch, uint8_t, count * step);
    int *changes = SMRF_ZERO(scratch, int, count *classes),
        *pixels = SMRF_ZERO(scratch, int, count);
    if (scratch->failed)
        return false;
    for (ptrdiff_t i = 0; i < count; i++) {
        const float *energies = frame->node_energy + i * classes;
        float least = energies[0];
        for (int c = 1; c < classes; c++)
            least = smrf_minf(least, energies[c]);
        for (int c = 0; c < classes; c++)
            own[i * step + c] =
                (uint8_t)(255.5f - smrf_minf(SMRF_NN_LOGIT_ONE * (energies[c] - least), 255));
    }
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            memcpy(logits.bytes + smrf_net_logits_at(&logits, x, y),
                   own + (ptrdiff_t)segment_at(frame, x, y, width, height) * step, (size_t)step);
    if (!smrf_prior_blend_logits(frame, &logits, classes))
        return false;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const ptrdiff_t i = segment_at(frame, x, y, width, height);
            pixels[i]++;
            for (int c = 0; c < classes; c++)
                changes[i * classes + c] +=
                    own[i * step + c] - logits.bytes[smrf_net_logits_at(&logits, x, y) + c];
        }
    for (int i = 0; i < count * classes; i++)
        frame->node_energy[i] +=
            (float)changes[i] / (float)(SMRF_NN_LOGIT_ONE * smrf_max(pixels[i / classes], 1));
    return true;
}

void smrf_prior_temper(float *beliefs, const uint8_t *labels, const smrf_frame_t *frame)
{
    const smrf_model_t *model = frame->params->model;
    const int classes = model->class_count;
    const float penalty = TEMPERED_SHARE * (float)frame->sequence->current.header.penalty;
    const float most =
        smrf_exp(penalty *
                 (smrf_model_splits_segments(model, frame->result->variant) ? model->net.gain : 1));
    for (int i = 0; penalty > 0 && i < frame->segments.count; i++, beliefs += classes) {
        const float own = beliefs[labels[i]];
        float second = 1e-20f, others = 0;
        beliefs[labels[i]] = 0;
        for (int c = 0; c < classes; c++) {
            second = smrf_maxf(second, beliefs[c]);
            others += beliefs[c];
        }
        const float factor = smrf_clampf(CLOSEST_CALL * own / second, 1, most),
                    scale = 1 / (own + factor * others);
        for (int c = 0; c < classes; c++)
            beliefs[c] *= factor * scale;
        beliefs[labels[i]] = own * scale;
    }
}

bool smrf_prior_hand_on(uint8_t *costs, const smrf_frame_t *frame)
{
    smrf_arena_t *scratch = &frame->context->scratch;
    const smrf_model_t *model = frame->params->model;
    const smrf_state_header_t *header = &frame->sequence->current.header;
    const smrf_map_u16_t cells = frame->segments.cells;
    const int width = header->cost_width, step = header->cost_step;
    const int *cell_x = smrf_centres_in(scratch, cells.width, width);
    uint8_t *labels = SMRF_NEW(scratch, uint8_t, width);
    uint8_t *penalties = SMRF_ZERO(scratch, uint8_t, SMRF_MAX_CLASSES * SMRF_MAX_CLASSES);
    if (scratch->failed)
        return false;
    const bool grouped = smrf_model_splits_segments(model, frame->result->variant);
    for (int label = 0; label < model->class_count; label++)
        for (int c = 0; c < header->class_count; c++)
            penalties[label * SMRF_MAX_CLASSES + c] =
                (grouped ? smrf_model_group_of(model, c) : c) == label ? 0 : CHANGE_PENALTY;
    for (int y = 0; y < header->cost_height; y++) {
        const uint16_t *row = SMRF_ROW(cells, smrf_centre_in(cells.height, y, header->cost_height));
        for (int x = 0; x < width; x++)
            labels[x] = frame->result->segment_labels[row[cell_x[x]]];
        smrf_prior_kernels(frame->context->isa)
            ->penalise(costs + (ptrdiff_t)y * width * step,
                       frame->sequence->costs + y * padded_row(header), step, labels, width,
                       penalties, MOST_COST);
    }
    memset(costs + (ptrdiff_t)header->cost_height * width * step, 0, SMRF_ALIGN);
    return true;
}
