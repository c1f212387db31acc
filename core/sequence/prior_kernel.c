#include "core/sequence/prior_kernel.h"

#include "core/label/net/net.h"
#include "core/simd/vec.h"

#define SPAN 32 /* classes are searched in whole spans */

static void blend(uint8_t *costs, const smrf_prior_job_t *shared, const smrf_prior_tap_t *taps,
                  int y)
{
    const smrf_prior_job_t job = *shared;
    const smrf_nn_tensor_t logits = *job.logits;
    const int width = 2 * logits.width;
    const ptrdiff_t stride = (ptrdiff_t)width * job.step;
    uint8_t real[SMRF_MAX_CLASSES];
    for (int c = 0; c < SMRF_MAX_CLASSES; c++)
        real[c] = c < job.class_count ? 255 : 0;
    for (int x = 0; x < width; x++) {
        const uint8_t *own = logits.bytes + smrf_net_logits_at(&logits, x, y);
        uint8_t best = 0;
        for (int first = 0; first < job.step; first += SPAN) {
#pragma GCC unroll 1 /* unrolled first, the loop would not become vectors */
            for (int k = first; k < first + SPAN; k++) {
                const uint8_t logit = own[k] & real[k];
                best = logit > best ? logit : best;
            }
        }
        const uint8_t *weights = taps[x].weights;
        const uint16_t present =
            (uint16_t)(256 - weights[0] - weights[1] - weights[2] - weights[3]);
        for (int c = 0; c < job.step; c += VEC_16S) {
            vec_u16_t sum =
                present * (((best - vec_widen_u8(own + c)) | ~vec_widen_u8(real + c)) & 255);
            if (present < 256) {
                const uint8_t *upper = job.previous + taps[x].offset, *lower = upper + stride;
                sum += weights[0] * vec_widen_u8(upper + c) +
                       weights[1] * vec_widen_u8(upper + job.step + c) +
                       weights[2] * vec_widen_u8(lower + c) +
                       weights[3] * vec_widen_u8(lower + job.step + c);
            }
            vec_narrow_u8(costs + (ptrdiff_t)x * job.step + c, (vec_i16_t)((sum + 128) >> 8));
        }
    }
    for (int x = 0; x < width; x += 2) {
        uint8_t *two = logits.bytes + smrf_net_logits_at(&logits, x, y);
        for (int k = 0; k < 2 * job.step; k += 8) {
            uint64_t eight;
            memcpy(&eight, costs + (ptrdiff_t)x * job.step + k, sizeof eight);
            memcpy(two + k, &(uint64_t){~eight}, sizeof eight);
        }
    }
}

static void penalise(uint8_t *out, const uint8_t *costs, int step, const uint8_t *labels, int count,
                     const uint8_t *penalties, uint8_t limit)
{
    for (ptrdiff_t x = 0; x < count; x++)
        for (int c = 0; c < step; c += VEC_BYTES) {
            const vec_u8_t sum =
                vec_adds_u8(vec_load_u8(costs + x * step + c),
                            vec_load_u8(penalties + (ptrdiff_t)labels[x] * SMRF_MAX_CLASSES + c));
            vec_store_u8(out + x * step + c, vec_min_u8(sum, vec_splat_u8(limit)));
        }
}

const smrf_prior_kernels_t SMRF_TIER(smrf_prior_kernels) = {blend, penalise};
