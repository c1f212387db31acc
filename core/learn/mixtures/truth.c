#include "core/learn/mixtures/truth.h"

#include "core/base/numbers.h"

/* counts has an entry for each class, then one for pixels with no label. */
static smrf_truth_t commonest(int *counts, int class_count)
{
    int total = 0;
    for (int c = 0; c <= class_count; c++)
        total += counts[c];
    smrf_truth_t truth = {0};
    for (int k = 0; k < SMRF_TRUTH_CLASSES && total > 0; k++) {
        int best = 0;
        for (int c = 1; c < class_count; c++)
            best = counts[c] > counts[best] ? c : best;
        truth.labels[k] = (uint8_t)best;
        truth.shares[k] = (float)counts[best] / (float)total;
        counts[best] = 0;
    }
    return truth;
}

smrf_truth_t *smrf_truth_make(smrf_arena_t *arena, const smrf_result_t *result,
                              smrf_map_u8_t labels, const uint8_t classes[256], int class_count)
{
    const ptrdiff_t row = class_count + 1;
    int *counts = SMRF_ZERO(arena, int, row * result->segment_count);
    smrf_truth_t *truths = SMRF_NEW(arena, smrf_truth_t, result->segment_count);
    if (!counts || !truths)
        return NULL;
    for (int y = 0; y < labels.height; y++) {
        const uint16_t *segments = SMRF_ROW(result->segments, y);
        const uint8_t *values = SMRF_ROW(labels, y);
        for (int x = 0; x < labels.width; x++)
            if (segments[x] != SMRF_NO_SEGMENT)
                counts[segments[x] * row + smrf_min(classes[values[x]], class_count)]++;
    }
    for (int i = 0; i < result->segment_count; i++)
        truths[i] = commonest(counts + i * row, class_count);
    return truths;
}
