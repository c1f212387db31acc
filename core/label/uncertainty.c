/* Beliefs give the chance of an error that the model knows of. Three things that they cannot know
 * are added: how often the variant is wrong when it is sure, a picture with nothing in it, and a
 * view that rectification leaves without labels. */
#include "core/label/uncertainty.h"

#include "core/camera/rectifier.h"
#include "core/model/model.h"

#include <math.h>

/* A segment shows something where its lightness, of 255, is this far from its neighbours' mean.
 * Noise averages out over a segment, and a blur's slope over its neighbours. */
#define LEAST_CONTRAST 4.0f

/* A picture is in full sight where this share of it shows something. */
#define FULL_SIGHT 0.05f

/* Rectifying an ordinary lens keeps at least this share of the raw view, which is no news. */
#define USUAL_COVERAGE 0.7f
#define COVERAGE_SAMPLES 16 /* each way */

/* A raw camera's mask is not in the rectified image's pixels, but lies close enough for a mean. */
static bool is_masked(const smrf_frame_t *frame, const smrf_moments_t *cells)
{
    const smrf_map_u8_t mask = frame->input->mask;
    return mask.data &&
           SMRF_ROW(mask, smrf_min((int)cells->y,
                                   mask.height - 1))[smrf_min((int)cells->x, mask.width - 1)];
}

static bool stands_out(const smrf_segments_t *segments, int segment)
{
    const int first = segments->incident_start[segment],
              end = segments->incident_start[segment + 1];
    float excess = 0;
    for (int k = first; k < end; k++)
        excess += segments->items[segment].luv[0] -
                  segments->items[smrf_edge_other(segments->edges[segments->incident[k]], segment)]
                      .luv[0];
    return fabsf(excess) > LEAST_CONTRAST * (float)(end - first);
}

static float coverage(const smrf_frame_t *frame)
{
    if (!frame->rectifier)
        return 1;
    int inside = 0;
    for (int row = 0; row < COVERAGE_SAMPLES; row++) {
        for (int column = 0; column < COVERAGE_SAMPLES; column++) {
            const smrf_point_t raw = {(column + 0.5) * frame->input->left.width / COVERAGE_SAMPLES,
                                      (row + 0.5) * frame->input->left.height / COVERAGE_SAMPLES};
            const smrf_point_t point = smrf_rectifier_point(frame->rectifier, 0, raw);
            inside +=
                point.x >= 0 && point.x < frame->width && point.y >= 0 && point.y < frame->height;
        }
    }
    return (float)inside / (COVERAGE_SAMPLES * COVERAGE_SAMPLES);
}

float smrf_label_uncertainty(smrf_frame_t *frame)
{
    const smrf_result_t *result = frame->result;
    const float *sure_errors = frame->params->model->sure_errors[result->variant];
    float right = 0, shown = 0, area = 0;
    for (int i = 0; i < frame->segments.count; i++) {
        const smrf_moments_t *cells = &frame->segments.items[i].cells;
        if (is_masked(frame, cells))
            continue;
        const int label = result->segment_labels[i];
        right += cells->count * result->beliefs[i * result->class_count + label] *
                 (1 - sure_errors[label]);
        shown += cells->count * (float)stands_out(&frame->segments, i);
        area += cells->count;
    }
    if (area == 0)
        return 0;
    right = smrf_minf(right / area, 1) * smrf_minf(coverage(frame) / USUAL_COVERAGE, 1);
    const float sight = smrf_minf(shown / area / FULL_SIGHT, 1);
    if (sight < 0.5f)
        smrf_frame_warn(frame,
                        "the left image shows almost nothing, as with a covered lens, no light "
                        "or thick fog, so its labels are guesses");
    return 1 - sight * right;
}
