/* How much memory a pair can take. The daemon reserves this before it decodes, and
 * tests/unit/host/memory_bound_test.c holds every method to it. */
#include "core/base/context.h"
#include "core/base/numbers.h"
#include "core/depth/match/match.h"
#include "core/depth/match/range.h"
#include "core/depth/refiner/refiner.h"
#include "core/frame/segments.h"
#include "core/label/net/net.h"
#include "core/pipeline/pipeline.h"
#include "core/sequence/sequence.h"

#define FIXED_BYTES ((size_t)1 << 20) /* tables, and the padding of small maps */

/* Bytes a pixel. Kept memory adds up over the stages; scratch memory is the largest stage's. */
enum {
    KEPT = 16,
    KEPT_IF_RAW = 15,
    KEPT_FOR_OBJECTS = 4,
    SCRATCH = 20,
    SCRATCH_WITH_PARTICLES = 20,
};

/* Bytes a segment, with its share of the edges. */
enum {
    SEGMENT = 1024,
    SEGMENT_A_CLASS = 48,
    SEGMENT_WITH_PARTICLES = 4096,
};

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

size_t smrf_infer_bytes(int width, int height, const smrf_params_t *params)
{
    const size_t pixels = (size_t)smrf_round_up(width, 2 * SMRF_ALIGN) * (size_t)height;
    const bool pcbp = params->stereo == SMRF_STEREO_PCBP;
    const size_t kept = KEPT + (params->rectified == SMRF_RECTIFIED_YES ? 0 : KEPT_IF_RAW) +
                        (params->want & SMRF_WANT_OBJECTS ? KEPT_FOR_OBJECTS : 0);
    const size_t matching = smrf_match_bytes(width, height, params);
    const smrf_range_t range = smrf_widest_range(width, height, params);
    const size_t refining = smrf_refiner_bytes(width, height, range.high - range.low + 1, params);

    const size_t classes = params->model ? (size_t)params->model->class_count : 0;
    const bool particles = pcbp || params->stereo == SMRF_STEREO_LAYERED;
    const size_t segments = (size_t)smrf_min(width * height / 32 + 1, SMRF_MOST_SEGMENTS);
    const size_t others =
        (particles ? SCRATCH_WITH_PARTICLES : SCRATCH) * pixels +
        segments * (SEGMENT + SEGMENT_A_CLASS * classes + (particles ? SEGMENT_WITH_PARTICLES : 0));
    const size_t net = smrf_infer_labels(params) ? smrf_net_bytes(params->model, width, height) : 0;
    return SMRF_CONTEXT_SLACK_BYTES + FIXED_BYTES + kept * pixels +
           smrf_sequence_bytes(width, height, params) +
           larger(larger(matching, refining), others + net);
}
