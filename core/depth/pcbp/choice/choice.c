/* Choosing each cell's disparity, after the planes are settled. This is not in the paper.
 *
 * A plane flattens whatever is smaller than its segment, and a match is often wrong; which to
 * believe depends on more than a threshold can say. So each cell starts from its match or its
 * plane, and a small net (net.h) gives the odds that this is right, and a correction. A cell in
 * doubt also tries rivals: its neighbours' surfaces, the planes, the right image's match, the sure
 * cells of its row. The likeliest wins. Later rounds look again only where something moved.
 *
 * A round reads the last round's answers and writes new ones, so the order of rows cannot matter.
 */
#include "core/depth/pcbp/choice/choice.h"

#include "core/base/exp_log.h"
#include "core/frame/stages.h"
#include "core/model/model.h"

#include <math.h>

#define UNCONTESTED_LOG_ODDS 2.0f /* an answer this likely gets no rivals */
#define SETTLED_SURENESS 235      /* and one this sure is not looked at again */
#define RIVAL_HANDICAP 0.5f /* in log odds; without it, noise trades one answer for its equal */
#define NOISE_PX 0.15f      /* this much of a correction is ignored */
#define MAX_CORRECTION_PX 3.0f

/* One thread's work on a row. */
typedef struct {
    smrf_choice_batch_t batch;
    smrf_row_clues_t row;
    float best[SMRF_MAX_SIDE / SMRF_CELL]; /* by column: the highest log odds so far */
} desk_t;

typedef struct {
    const smrf_choice_t *choice;
    smrf_clues_t clues;
    const smrf_choice_kernels_t *kernels;
    smrf_belief_t *next;
    desk_t *desks; /* a thread each */
} job_t;

/* Outside the right image there is no evidence, and corrections would only drift. */
static float corrected(const smrf_candidate_t *candidate, float correction,
                       const smrf_frame_t *frame)
{
    if (smrf_landing(candidate->x, candidate->disparity) < 0)
        correction = 0;
    correction -= smrf_clampf(correction, -NOISE_PX, NOISE_PX);
    return smrf_within_range(frame,
                             candidate->disparity +
                                 smrf_clampf(correction, -MAX_CORRECTION_PX, MAX_CORRECTION_PX));
}

/* Judges the waiting candidates, and keeps those that beat their cell's best. */
static void judge(desk_t *desk, const job_t *job, bool rivals)
{
    smrf_choice_batch_t *batch = &desk->batch;
    smrf_belief_t *next = job->next + (ptrdiff_t)desk->row.y * job->clues.width;
    smrf_choice_net_judge(batch->verdicts, job->choice->net, batch->features, batch->count,
                          job->clues.photo.isa);
    if (job->choice->watch)
        job->choice->watch(job->choice->user, batch, desk->row.y);
    for (int i = 0; i < batch->count; i++) {
        const smrf_candidate_t *candidate = &batch->candidates[i];
        const smrf_verdict_t verdict = batch->verdicts[i];
        if (verdict.log_odds <= desk->best[candidate->x] + RIVAL_HANDICAP)
            continue;
        desk->best[candidate->x] = verdict.log_odds;
        smrf_belief_t *belief = &next[candidate->x];
        belief->disparity = corrected(candidate, verdict.correction, job->clues.frame);
        belief->moved = rivals;
        belief->slope[0] = candidate->slope[0];
        belief->slope[1] = candidate->slope[1];
        belief->sureness = (uint8_t)(255.5f / (1 + smrf_exp(-verdict.log_odds)));
    }
    batch->count = 0;
}

/* Tries the present answers of the cells that are not settled, or rivals for the doubtful. */
static void try_candidates(desk_t *desk, const job_t *job, bool rivals)
{
    smrf_choice_batch_t *batch = &desk->batch;
    for (int x = 0; x < job->clues.width; x++) {
        if (desk->best[x] >= UNCONTESTED_LOG_ODDS)
            continue;
        batch->count += (rivals ? job->kernels->rivals : job->kernels->present)(
            batch->candidates + batch->count, batch->features + batch->count, &job->clues,
            &desk->row, x);
        if (batch->count > SMRF_CHOICE_BATCH - (rivals ? SMRF_MAX_RIVALS : 1))
            judge(desk, job, rivals);
    }
    judge(desk, job, rivals);
}

/* Whether the cell or one beside it changed surface in the last round. */
static bool near_a_move(const smrf_clues_t *clues, int x, int y)
{
    bool moved = false;
    for (int j = smrf_max(y - 1, 0); j <= smrf_min(y + 1, clues->height - 1); j++)
        for (int i = smrf_max(x - 1, 0); i <= smrf_min(x + 1, clues->width - 1); i++)
            moved |= smrf_beliefs_of_row(clues, j)[i].moved;
    return moved;
}

static void choose_row(void *argument, int y, int thread)
{
    const job_t *job = argument;
    const smrf_clues_t *clues = &job->clues;
    if (smrf_frame_cancelled(clues->frame))
        return;
    desk_t *desk = &job->desks[thread];
    const smrf_belief_t *beliefs = smrf_beliefs_of_row(clues, y);
    smrf_belief_t *next = job->next + (ptrdiff_t)y * clues->width;
    for (int x = 0; x < clues->width; x++) {
        next[x] = beliefs[x];
        const bool due = clues->round == 0 ||
                         (beliefs[x].sureness < SETTLED_SURENESS && near_a_move(clues, x, y));
        desk->best[x] = due ? -INFINITY : INFINITY;
        next[x].moved = false;
    }
    desk->batch.count = 0;
    smrf_clues_of_row(&desk->row, clues, y);
    try_candidates(desk, job, false);
    try_candidates(desk, job, true);
}

static void measure_row(void *argument, int y, int thread)
{
    (void)thread;
    const job_t *job = argument;
    job->kernels->measure(job->clues.beliefs + (ptrdiff_t)y * job->clues.width, &job->clues, y);
}

static float median_of_three(float a, float b, float c)
{
    return smrf_clampf(a, smrf_minf(b, c), smrf_maxf(b, c));
}

/* Cells are judged one by one, so a lone one can stray: the median of its 3x3 columns' medians. */
static float calmed(const smrf_clues_t *clues, int x, int y)
{
    const smrf_belief_t *row = smrf_beliefs_of_row(clues, y);
    if (x == 0 || y == 0 || x == clues->width - 1 || y == clues->height - 1)
        return row[x].disparity;
    float medians[3];
    for (int i = x - 1; i <= x + 1; i++)
        medians[i - x + 1] = median_of_three(row[i - clues->width].disparity, row[i].disparity,
                                             row[i + clues->width].disparity);
    return median_of_three(medians[0], medians[1], medians[2]);
}

static void write_choices(smrf_matches_t *chosen, const smrf_clues_t *clues)
{
    for (int y = 0; y < clues->height; y++)
        for (int x = 0; x < clues->width; x++) {
            const smrf_belief_t *belief = &smrf_beliefs_of_row(clues, y)[x];
            SMRF_ROW(chosen->disparity_q4, y)[x] = (uint16_t)(calmed(clues, x, y) * SMRF_Q4 + 0.5f);
            SMRF_ROW(chosen->confidence, y)[x] = belief->sureness;
        }
}

bool smrf_choose_disparities(smrf_frame_t *frame, const smrf_choice_t *choice)
{
    smrf_context_t *context = frame->context;
    const int width = frame->luv->width, height = frame->luv->height;
    job_t job = {
        .choice = choice,
        .kernels = smrf_choice_kernels(context->isa),
        .next = SMRF_NEW(&context->scratch, smrf_belief_t, width * height),
        .desks = SMRF_NEW(&context->scratch, desk_t, smrf_pool_threads(context->pool)),
    };
    frame->chosen =
        (smrf_matches_t){.disparity_q4 = smrf_arena_map_u16(&context->kept, width, height),
                         .confidence = smrf_arena_map_u8(&context->kept, width, height)};
    if (smrf_context_failed(context) || !smrf_clues_init(&job.clues, frame))
        return false;
    for (; job.clues.round < choice->rounds; job.clues.round++) {
        smrf_pool_run(context->pool, height, measure_row, &job);
        if (job.clues.round == 0)
            smrf_clues_of_segments(&job.clues);
        smrf_pool_run(context->pool, height, choose_row, &job);
        if (smrf_frame_cancelled(frame))
            return false;
        smrf_belief_t *spare = job.clues.beliefs;
        job.clues.beliefs = job.next;
        job.next = spare;
    }
    write_choices(&frame->chosen, &job.clues);
    return true;
}

smrf_status_t smrf_pcbp_choose(smrf_frame_t *frame)
{
    const smrf_model_t *model = frame->params->model;
    if (!model || !model->pcbp.chooses || frame->input->disparity.data)
        return SMRF_OK;
    smrf_choice_net_t *net = SMRF_NEW(&frame->context->scratch, smrf_choice_net_t, 1);
    if (!net)
        return smrf_fail_memory(frame->error);
    smrf_choice_net_init(net, model->pcbp.choice);
    return smrf_choose_disparities(frame,
                                   &(smrf_choice_t){.net = net, .rounds = SMRF_CHOICE_ROUNDS})
               ? SMRF_OK
               : smrf_fail_memory(frame->error);
}
