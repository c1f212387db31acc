#include "clients/cli/eval/scores.h"

#include "core/base/numbers.h"

#include <math.h>

/* The border of an unlabelled area counts as a change too. */
static bool is_near_edge(smrf_map_u8_t truth, int x, int y)
{
    const int left = smrf_max(x - SMRF_EDGE_PX, 0),
              right = smrf_min(x + SMRF_EDGE_PX, truth.width - 1);
    const int top = smrf_max(y - SMRF_EDGE_PX, 0),
              bottom = smrf_min(y + SMRF_EDGE_PX, truth.height - 1);
    int changes = 0;
    for (int v = top; v <= bottom && !changes; v++)
        for (int u = left; u <= right; u++)
            changes |= SMRF_ROW(truth, v)[u] ^ SMRF_ROW(truth, y)[x];
    return changes;
}

smrf_frame_score_t smrf_scores_add_labels(smrf_scores_t *scores, const smrf_result_t *result,
                                          smrf_map_u8_t truth)
{
    int pixels = 0, wrong = 0;
    for (int y = 0; y < truth.height; y++)
        for (int x = 0; x < truth.width; x++) {
            const int actual = SMRF_ROW(truth, y)[x];
            const ptrdiff_t segment = SMRF_ROW(result->segments, y)[x];
            if (actual == SMRF_NO_LABEL)
                continue;
            const bool right = SMRF_ROW(result->labels, y)[x] == actual;
            const bool near_edge = is_near_edge(truth, x, y);
            pixels++;
            wrong += !right;
            scores->edge_pixels += near_edge;
            scores->edge_right += near_edge && right;
            if (segment == SMRF_NO_SEGMENT) {
                scores->confusion[actual][SMRF_MAX_CLASSES]++;
                continue;
            }
            const int label = result->segment_labels[segment];
            const float belief = result->beliefs[segment * result->class_count + label];
            smrf_belief_bin_t *bin =
                &scores->bins[smrf_min((int)(belief * SMRF_BELIEF_BINS), SMRF_BELIEF_BINS - 1)];
            scores->confusion[actual][label]++;
            bin->pixels++;
            bin->right += right;
            bin->belief_sum += (uint64_t)(belief * SMRF_SCORE_UNIT);
        }
    return (smrf_frame_score_t){pixels > 0, (float)wrong / (float)smrf_max(pixels, 1),
                                result->uncertainty};
}

static int compare(float a, float b)
{
    return (a > b) - (a < b);
}

/* Those below a frame less those above it is twice its rank less the mean rank, ties included. */
double smrf_uncertainty_rank(const smrf_frame_score_t *frames, int count)
{
    double cross = 0, wrong_square = 0, uncertainty_square = 0;
    for (int i = 0; i < count; i++) {
        double wrong = 0, uncertainty = 0;
        for (int k = 0; k < count && frames[i].scored; k++) {
            wrong += frames[k].scored * compare(frames[i].wrong, frames[k].wrong);
            uncertainty += frames[k].scored * compare(frames[i].uncertainty, frames[k].uncertainty);
        }
        cross += wrong * uncertainty;
        wrong_square += wrong * wrong;
        uncertainty_square += uncertainty * uncertainty;
    }
    const double spread = sqrt(wrong_square * uncertainty_square);
    return spread > 0 ? cross / spread : NAN;
}

void smrf_fill_holes(smrf_map_f32_t disparity)
{
    for (int y = 0; y < disparity.height; y++) {
        float *row = SMRF_ROW(disparity, y);
        for (int x = 0, end = 0; x < disparity.width; x = ++end) {
            while (end < disparity.width && row[end] == 0)
                end++;
            const float farther = smrf_minf(x > 0 ? row[x - 1] : INFINITY,
                                            end < disparity.width ? row[end] : INFINITY);
            while (x < end && farther < INFINITY)
                row[x++] = farther;
        }
    }
}

bool smrf_is_outlier(float disparity, float truth)
{
    return fabsf(disparity - truth) > smrf_maxf(3, 0.05f * truth);
}

void smrf_scores_add_disparity(smrf_scores_t *scores, smrf_map_f32_t disparity,
                               smrf_map_f32_t truth)
{
    for (int y = 0; y < truth.height; y++)
        for (int x = 0; x < truth.width; x++) {
            const float found = SMRF_ROW(disparity, y)[x], actual = SMRF_ROW(truth, y)[x];
            if (!(actual > 0))
                continue;
            scores->disparity_pixels++;
            scores->outliers += smrf_is_outlier(found, actual);
            scores->error_sum +=
                (uint64_t)(smrf_minf(fabsf(found - actual), SMRF_MAX_SIDE) * SMRF_SCORE_UNIT);
        }
}

void smrf_scores_merge(smrf_scores_t *into, const smrf_scores_t *from)
{
    for (int actual = 0; actual < SMRF_MAX_CLASSES; actual++)
        for (int label = 0; label <= SMRF_MAX_CLASSES; label++)
            into->confusion[actual][label] += from->confusion[actual][label];
    for (int i = 0; i < SMRF_BELIEF_BINS; i++) {
        into->bins[i].pixels += from->bins[i].pixels;
        into->bins[i].right += from->bins[i].right;
        into->bins[i].belief_sum += from->bins[i].belief_sum;
    }
    into->edge_pixels += from->edge_pixels;
    into->edge_right += from->edge_right;
    into->disparity_pixels += from->disparity_pixels;
    into->outliers += from->outliers;
    into->error_sum += from->error_sum;
}
