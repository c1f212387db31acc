#include "clients/cli/infer/recorded.h"

#include <stdio.h>

static bool take_frame(smrf_recorded_frame_t *frame, smrf_batch_recording_t *source)
{
    pthread_mutex_lock(&source->lock);
    if (source->status == SMRF_OK)
        source->status = smrf_recording_next(frame, &source->error, source->recording);
    const bool taken = source->status == SMRF_OK && frame->present;
    pthread_mutex_unlock(&source->lock);
    return taken;
}

void smrf_batch_run_recorded(smrf_batch_t *batch, smrf_batch_worker_t *worker)
{
    smrf_recorded_frame_t frame = {0};
    while (take_frame(&frame, batch->recording)) {
        char shown[PATH_MAX + 32];
        snprintf(shown, sizeof shown, "%s, frame %s", batch->recording->path, frame.name);
        const bool two_files = smrf_parts_find(&frame.parts, "right", 0) != NULL;
        const smrf_dataset_item_t item = {frame.name, shown, .right = two_files ? shown : NULL};
        smrf_batch_run_frame(batch, worker, &(smrf_batch_frame_t){&item, &frame, frame.time_s});
    }
    smrf_recorded_frame_release(&frame);
}
