#include "core/base/numbers.h"
#include "core/frame/stages.h"
#include "core/image/enlarge.h"
#include "core/objects/clusters.h"

#define LEAST_CELLS 24

static void classify(smrf_object_t *object, const smrf_clusters_t *clusters, int cluster)
{
    const smrf_frame_t *frame = clusters->frame;
    const smrf_model_t *model = frame->params->model;
    float sums[SMRF_MAX_CLASSES] = {0};
    for (int i = 0; i < frame->segments.count; i++)
        for (int c = 0;
             clusters->open[i] && clusters->cluster_of[i] == cluster && c < model->class_count; c++)
            sums[c] += frame->segments.items[i].cells.count *
                       frame->result->beliefs[i * model->class_count + c];
    for (int c = 0; c < model->class_count; c++)
        if (sums[c] / clusters->items[cluster].cells > object->belief &&
            smrf_model_kind(model, c)) {
            object->belief = sums[c] / clusters->items[cluster].cells;
            object->label = c;
        }
}

smrf_status_t smrf_separate_objects(smrf_frame_t *frame)
{
    smrf_result_t *result = frame->result;
    const smrf_map_u16_t cells = frame->segments.cells;
    const smrf_map_u16_t ids =
        smrf_arena_map_u16(&frame->context->scratch, cells.width, cells.height);
    result->objects = SMRF_ZERO(&frame->context->kept, smrf_object_t, SMRF_MAX_OBJECTS);
    smrf_clusters_t clusters;
    if (!result->objects || !smrf_clusters_prepare(&clusters, frame, 0.5f))
        return smrf_fail_memory(frame->error);
    smrf_clusters_find(&clusters);
    int count = 0;
    for (; count < smrf_min(clusters.count, SMRF_MAX_OBJECTS) &&
           clusters.items[count].cells >= LEAST_CELLS;
         count++)
        classify(&result->objects[count], &clusters, count);
    result->object_count = count;
    for (int y = 0; y < cells.height; y++)
        for (int x = 0; x < cells.width; x++) {
            const int segment = SMRF_ROW(cells, y)[x];
            const int cluster = clusters.open[segment] ? clusters.cluster_of[segment] : count;
            SMRF_ROW(ids, y)[x] = (uint16_t)(cluster < count ? cluster + 1 : 0);
        }
    result->instances = smrf_enlarge_names(frame, &ids);
    return result->instances.data ? SMRF_OK : smrf_fail_memory(frame->error);
}
