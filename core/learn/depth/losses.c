#include "core/learn/depth/losses.h"

#include "core/base/exp_log.h"
#include "core/depth/refiner/choice_kernel.h"

#include <math.h>
#include <string.h>

/* How much each term counts. */
#define PRECISION_WEIGHT 0.25f
#define RIGHT_WEIGHT 0.5f
#define SKY_WEIGHT 0.15f
#define RISK_WEIGHT 0.5f
/* Sparse laser truth weighs more than this. But it lacks the background beside edges, so a choice
 * net that leant on it would fatten every object. */
#define MOST_CHOICE_WEIGHT 0.6f
#define MOST_LARGE_CHOICE_WEIGHT                                                                   \
    1.2f                  /* that net sees enough to tell the two kinds of truth apart */
#define SCORE_DECAY 1e-4f /* keeps the scores within the range of a byte */

#define SHARPNESS 3.0f     /* of the soft maximum over the good candidates, and over the bad */
#define SMOOTH_PX 0.3f     /* under this, an error counts by its square */
#define GROSS_PX 4.0f      /* and over this, by its log */
#define CORRECTION_PX 0.5f /* the unit of SMRF_OUT_CORRECTION */

static bool is_right(float disparity, float truth)
{
    return fabsf(disparity - truth) <= smrf_tolerance_px(truth);
}

static float cross_entropy(float *gradient, float log_odds, float truth, float weight)
{
    const float odds = smrf_exp(log_odds);
    *gradient += weight * (odds / (1 + odds) - truth);
    return weight * (smrf_log(1 + odds) - truth * log_odds);
}

/* Close to the error's size, and then to its log. */
static float robust(float *slope, float error)
{
    const float size = sqrtf(error * error + SMOOTH_PX * SMOOTH_PX);
    *slope = error / size * GROSS_PX / (GROSS_PX + size);
    return GROSS_PX * smrf_log(1 + size / GROSS_PX);
}

/* The logistic loss of the best good candidate's lead over the best bad one, which is what decides
 * the winner. A good one is about as close to the truth as any. */
static float ranking_loss(float *gradients, const float *scores, const float *errors, int count,
                          float weight, float tolerance)
{
    float least = errors[0], least_bad = INFINITY, tops[2] = {-INFINITY, -INFINITY};
    for (int k = 1; k < count; k++)
        least = smrf_minf(least, errors[k]);
    const float limit = smrf_maxf(tolerance, 1.3f * least + 0.5f);
    for (int k = 0; k < count; k++) {
        const bool bad = errors[k] > limit;
        if (bad && scores[k] > tops[1])
            least_bad = errors[k];
        tops[bad] = smrf_maxf(tops[bad], scores[k]);
    }
    if (least_bad == INFINITY || least > 2 * tolerance)
        return 0;
    weight *= smrf_minf((least_bad - least) / (2 * tolerance), 1);
    float shares[SMRF_CANDIDATES], totals[2] = {0}, slope = 0;
    for (int k = 0; k < count; k++) {
        const bool bad = errors[k] > limit;
        shares[k] = smrf_exp(SHARPNESS * (scores[k] - tops[bad]));
        totals[bad] += shares[k];
    }
    const float lead = tops[0] - tops[1] + smrf_log(totals[0] / totals[1]) / SHARPNESS;
    const float loss = cross_entropy(&slope, lead, 1, weight);
    for (int k = 0; k < count; k++)
        gradients[k] +=
            errors[k] > limit ? -slope * shares[k] / totals[1] : slope * shares[k] / totals[0];
    return loss;
}

/* The expected log of the error under a softmax. Where no candidate is likely to be right, this
 * prefers one that is surely near to one that is anywhere. */
static float risk_loss(float *gradients, const float *scores, const float *errors, int count,
                       float weight)
{
    float shares[SMRF_CANDIDATES] = {0}, costs[SMRF_CANDIDATES] = {0}, total = 0, mean = 0;
    for (int k = 0; k < count; k++) {
        costs[k] = 1 + errors[k] * errors[k] / (GROSS_PX * GROSS_PX);
        shares[k] = smrf_clampf(scores[k], -30, 30);
    }
    for (int k = 0; k < SMRF_CANDIDATES; k++) { /* a fixed count becomes vectors */
        costs[k] = 0.5f * smrf_log(costs[k] + 1e-6f);
        shares[k] = smrf_exp(shares[k]);
    }
    for (int k = 0; k < count; k++) {
        total += shares[k];
        mean += shares[k] * costs[k];
    }
    mean /= total;
    for (int k = 0; k < count; k++)
        gradients[k] += weight / total * shares[k] * (costs[k] - mean);
    return weight * mean;
}

/* The blend of choice_kernel.c, in floats, with its derivatives by the scores. */
static float blend(float *derivatives, const float *scores, const float *values, int count)
{
    const float reach = (float)SMRF_BLEND_LOGITS / SMRF_NN_LOGIT_ONE;
    int winner = 0;
    for (int k = 1; k < count; k++)
        winner = scores[k] > scores[winner] ? k : winner;
    float leads[SMRF_CANDIDATES], total = 0, sum = 0, others = 0;
    for (int k = 0; k < count; k++) {
        const bool near = fabsf(values[k] - values[winner]) <= (float)SMRF_BLEND_Q4 / SMRF_Q4;
        leads[k] = near ? smrf_maxf(reach + scores[k] - scores[winner], 0) : 0;
        total += leads[k] * leads[k] * leads[k];
        sum += leads[k] * leads[k] * leads[k] * values[k];
    }
    const float mean = sum / total;
    for (int k = 0; k < count; k++) {
        derivatives[k] = k == winner ? 0 : 3 * leads[k] * leads[k] * (values[k] - mean) / total;
        others += derivatives[k];
    }
    derivatives[winner] = -others;
    return mean;
}

float smrf_choice_loss(float *gradients, const float *outputs, const uint16_t *candidates_q4,
                       int count, smrf_cell_target_t target)
{
    float loss = 0;
    if (target.sky != SMRF_SKY_UNKNOWN)
        loss += cross_entropy(&gradients[SMRF_OUT_SKY], outputs[SMRF_OUT_SKY],
                              target.sky == SMRF_SKY_YES, SKY_WEIGHT);
    if (!target.weight)
        return loss;
    const float weight =
        smrf_minf((float)target.weight / 64,
                  count > SMRF_SMALL_CANDIDATES ? MOST_LARGE_CHOICE_WEIGHT : MOST_CHOICE_WEIGHT);
    float values[SMRF_CANDIDATES] = {0}, errors[SMRF_CANDIDATES] = {0},
          derivatives[SMRF_CANDIDATES];
    for (int k = 0; k < count; k++) {
        values[k] = (float)candidates_q4[k] / SMRF_Q4;
        errors[k] = fabsf(values[k] - target.disparity);
    }
    loss +=
        ranking_loss(gradients, outputs, errors, count, weight, 1.5f + 0.015f * target.disparity);
    loss += risk_loss(gradients, outputs, errors, count, RISK_WEIGHT * weight);
    const float result =
        blend(derivatives, outputs, values, count) + CORRECTION_PX * outputs[SMRF_OUT_CORRECTION];
    const float error = smrf_clampf(result - target.disparity, -GROSS_PX, GROSS_PX);
    float slope;
    loss += PRECISION_WEIGHT * weight * robust(&slope, error);
    slope *= fabsf(error) < GROSS_PX ? PRECISION_WEIGHT * weight : 0;
    for (int k = 0; k < count; k++) {
        gradients[k] += slope * derivatives[k] + SCORE_DECAY * outputs[k];
        loss += 0.5f * SCORE_DECAY * outputs[k] * outputs[k];
    }
    gradients[SMRF_OUT_CORRECTION] += slope * CORRECTION_PX;
    return loss + cross_entropy(&gradients[SMRF_OUT_RIGHT], outputs[SMRF_OUT_RIGHT],
                                is_right(result, target.disparity), RIGHT_WEIGHT * weight);
}

/* Over a block's cells. */
typedef struct {
    float loss, derivatives[3]; /* by the plane's centre and its two slopes */
    float weight, match_right, plane_right;
    float sky_known, sky;
} tally_t;

static tally_t tally_block(const smrf_surface_fit_t *fit, const smrf_cell_target_t *targets,
                           int column, int row)
{
    const ptrdiff_t columns = fit->outputs.width;
    const smrf_block_plane_t plane = fit->planes[row * columns + column];
    const float match = (float)fit->sources_q4[0][row * fit->source_stride + column] / SMRF_Q4;
    tally_t tally = {0};
    targets += SMRF_BLOCK * (row * SMRF_BLOCK * columns + column);
    for (int j = 0; j < SMRF_BLOCK; j++)
        for (int i = 0; i < SMRF_BLOCK; i++) {
            const smrf_cell_target_t target = targets[j * SMRF_BLOCK * columns + i];
            tally.sky_known += target.sky != SMRF_SKY_UNKNOWN;
            tally.sky += target.sky == SMRF_SKY_YES;
            if (!target.weight)
                continue;
            const float x = ((float)i + 0.5f) / SMRF_BLOCK - 0.5f;
            const float y = ((float)j + 0.5f) / SMRF_BLOCK - 0.5f;
            const float value = plane.centre + plane.slope[0] * x + plane.slope[1] * y;
            const float weight = (float)target.weight / 64;
            float slope;
            tally.loss += weight * robust(&slope, value - target.disparity);
            tally.derivatives[0] += weight * slope;
            tally.derivatives[1] += weight * slope * x;
            tally.derivatives[2] += weight * slope * y;
            tally.weight += weight;
            tally.match_right += is_right(match, target.disparity) ? weight : 0;
            tally.plane_right += is_right(value, target.disparity) ? weight : 0;
        }
    return tally;
}

/* Nothing flows back through an output that surface_kernel.c clamped, unless it leads back inside.
 */
static void add_log_gradient(float *gradients, const float *outputs, int channel, float by_log)
{
    const float scaled = SMRF_LOG_GAIN * outputs[channel];
    if (fabsf(scaled) < SMRF_LOG_LIMIT || scaled * by_log > 0)
        gradients[channel] += SMRF_LOG_GAIN * by_log;
}

/* A block's loss, with its gradients by its last sums and by the outputs that act on it alone. */
static float block_loss(smrf_sums_t *by_sums, float *gradients, const smrf_surface_fit_t *fit,
                        const smrf_cell_target_t *targets, int column, int row)
{
    const float *outputs = fit->outputs.floats + smrf_nn_at(&fit->outputs, column, row);
    const ptrdiff_t block = (ptrdiff_t)row * fit->outputs.width + column;
    tally_t t = tally_block(fit, targets, column, row);
    *by_sums = (smrf_sums_t){{0}};
    if (t.sky_known > 0)
        t.loss += cross_entropy(&gradients[SMRF_OUT_BLOCK_SKY], outputs[SMRF_OUT_BLOCK_SKY],
                                t.sky / t.sky_known, 2 * SKY_WEIGHT * t.sky_known);
    if (t.weight == 0)
        return t.loss;
    t.loss += cross_entropy(&gradients[SMRF_OUT_MATCH_RIGHT], outputs[SMRF_OUT_MATCH_RIGHT],
                            t.match_right / t.weight, RIGHT_WEIGHT * t.weight);
    t.loss += cross_entropy(&gradients[SMRF_OUT_SURFACE_RIGHT], outputs[SMRF_OUT_SURFACE_RIGHT],
                            t.plane_right / t.weight, RIGHT_WEIGHT * t.weight);

    /* More weight at a point p moves the loss by (residual(p) influence(p) - damping) / weight,
     * where both the residual and the influence are linear in p. */
    const smrf_regression_t r = smrf_surface_regress(fit, block);
    const float by_x =
        t.derivatives[1] +
        t.derivatives[0] * (smrf_from_middle(column, fit->outputs.width) - r.mean[0]);
    const float by_y = t.derivatives[2] +
                       t.derivatives[0] * (smrf_from_middle(row, fit->outputs.height) - r.mean[1]);
    const float u = r.inverse[0] * by_x + r.inverse[1] * by_y;
    const float v = r.inverse[1] * by_x + r.inverse[2] * by_y;
    const float a = r.slope[0], b = r.slope[1];
    const float influence = t.derivatives[0] - u * r.mean[0] - v * r.mean[1];
    const float level = r.mean[2] - a * r.mean[0] - b * r.mean[1];
    const float *stiffness = fit->terms[block].of + SMRF_OUT_STIFFNESS;
    const float damping = u * a * (stiffness[0] + r.least) + v * b * (stiffness[1] + r.least);
    *by_sums = (smrf_sums_t){{-influence * level - damping, -influence * a - u * level,
                              -influence * b - v * level, influence, -u * a, -u * b - v * a, -v * b,
                              u, v}};
    for (int k = 0; k < SMRF_SUMS; k++)
        by_sums->of[k] *= r.per_weight;
    add_log_gradient(gradients, outputs, SMRF_OUT_STIFFNESS, -u * a * stiffness[0]);
    add_log_gradient(gradients, outputs, SMRF_OUT_STIFFNESS + 1, -v * b * stiffness[1]);
    return t.loss;
}

static float dot(const smrf_sums_t *a, const smrf_sums_t *b)
{
    double sum = 0;
    for (int k = 0; k <= SMRF_SUM_YD; k++)
        sum += (double)a->of[k] * b->of[k];
    return (float)sum;
}

static smrf_sums_t carry(const smrf_sums_t *own, float link, const smrf_sums_t *carried)
{
    smrf_sums_t sum;
#pragma GCC unroll 3
    for (int k = 0; k < SMRF_SUMS / 4; k++)
        sum.fours[k] = own->fours[k] + link * carried->fours[k];
    return sum;
}

/* A sweep is symmetric, so gradients go back through the same filter, in place. A link's gradient
 * pairs the sums that cross it one way with the gradients that cross it the other. */
static void unsweep_line(const smrf_nn_tensor_t *gradients, const smrf_surface_fit_t *fit,
                         int sweep, smrf_block_line_t line, smrf_sums_t *by_sums,
                         smrf_sums_t (*forward)[2])
{
    const smrf_sums_t *in = fit->sums[sweep];
    smrf_sums_t sums = {{0}}, derivatives = {{0}};
    ptrdiff_t at = line.first;
    for (int i = 0; i < line.count; i++, at += line.step) {
        const float link = i ? fit->terms[at - line.step].of[SMRF_OUT_LINK + sweep] : 0;
        forward[i][0] = sums = carry(&in[at], link, &sums);
        forward[i][1] = derivatives = carry(&by_sums[at], link, &derivatives);
    }
    sums = derivatives = (smrf_sums_t){{0}};
    for (int i = line.count - 1; i >= 0; i--) {
        at -= line.step;
        const int column = (int)(at % gradients->width), row = (int)(at / gradients->width);
        const float link = fit->terms[at].of[SMRF_OUT_LINK + sweep];
        add_log_gradient(
            gradients->floats + smrf_nn_at(gradients, column, row),
            fit->outputs.floats + smrf_nn_at(&fit->outputs, column, row), SMRF_OUT_LINK + sweep,
            link * (1 - link) * (dot(&forward[i][0], &derivatives) + dot(&forward[i][1], &sums)));
        const smrf_sums_t own = by_sums[at];
        by_sums[at] = carry(&forward[i][1], link, &derivatives);
        sums = carry(&in[at], link, &sums);
        derivatives = carry(&own, link, &derivatives);
    }
}

static void source_gradients(float *gradients, const smrf_surface_fit_t *fit,
                             const smrf_sums_t *by_sums, int column, int row)
{
    const float *outputs = fit->outputs.floats + smrf_nn_at(&fit->outputs, column, row);
    const float *weights = fit->terms[(ptrdiff_t)row * fit->outputs.width + column].of;
    const float x = smrf_from_middle(column, fit->outputs.width);
    const float y = smrf_from_middle(row, fit->outputs.height);
    const float by_weight = dot(by_sums, &(smrf_sums_t){{1, x, y, 0, x * x, x * y, y * y}});
    const float by_value = dot(by_sums, &(smrf_sums_t){{[SMRF_SUM_D] = 1, [SMRF_SUM_XD] = x, y}});
    for (int k = 0; k < SMRF_SURFACE_SOURCES; k++) {
        const float source = fit->sources_q4[k][row * fit->source_stride + column];
        const float value = source / SMRF_Q4 + outputs[SMRF_OUT_OFFSET];
        add_log_gradient(gradients, outputs, SMRF_OUT_WEIGHT + k,
                         weights[SMRF_OUT_WEIGHT + k] * (by_weight + by_value * value));
        gradients[SMRF_OUT_OFFSET] += weights[SMRF_OUT_WEIGHT + k] * by_value;
    }
}

float smrf_surface_loss(const smrf_nn_tensor_t *gradients, const smrf_surface_fit_t *fit,
                        const smrf_cell_target_t *targets, smrf_sums_t *work)
{
    const int columns = fit->outputs.width, rows = fit->outputs.height;
    double loss = 0;
    for (int row = 0, block = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            loss +=
                block_loss(&work[block++], gradients->floats + smrf_nn_at(gradients, column, row),
                           fit, targets, column, row);
    for (int sweep = SMRF_SURFACE_SWEEPS - 1; sweep >= 0; sweep--)
        for (int i = 0; i < smrf_surface_lines(fit, sweep); i++)
            unsweep_line(gradients, fit, sweep, smrf_surface_line(fit, sweep, i), work,
                         (smrf_sums_t(*)[2])(work + (ptrdiff_t)rows * columns));
    for (int row = 0, block = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            source_gradients(gradients->floats + smrf_nn_at(gradients, column, row), fit,
                             &work[block++], column, row);
    return (float)loss;
}
