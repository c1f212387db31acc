/* Which approved frames a model may be scored on: those that are like none that it learned from. */
#ifndef SMRF_SERVER_TRAININGS_HOLDOUT_H
#define SMRF_SERVER_TRAININGS_HOLDOUT_H

#include "core/select/descriptor.h"
#include "host/store/store.h"

typedef struct {
    smrf_job_t job;
    smrf_appearance_t appearance;
    uint64_t classes; /* a bit for each of the new net's that a label names alone */
    int clip;         /* frames that are linked by likeness share a number */
    bool seen;        /* a model that is to be compared has learned from it */
    bool withheld;    /* the training must not learn from it */
} smrf_training_frame_t;

void smrf_frames_find_clips(smrf_training_frame_t *frames, int count);

/* Withholds about this share of the approved frames, which come first, along with every frame near
 * them. It takes none that is near a seen one, and fewer or none where too little would be left,
 * or no frame of one of the new classes. */
void smrf_frames_withhold(smrf_training_frame_t *frames, int count, int approved_count,
                          double share, uint64_t new_classes);

/* Whether no seen frame is near this one. */
bool smrf_frame_is_unseen(const smrf_training_frame_t *frames, int count, int index);

#endif
