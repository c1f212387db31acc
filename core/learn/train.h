/* Learning a model's label potentials from labelled frames. */
#ifndef SMRF_LEARN_TRAIN_H
#define SMRF_LEARN_TRAIN_H

#include "core/model/model.h"

/* What a frame can teach depends on what it has. The colour and 2D mixtures need only the left
 * image; the net needs a focal length too; whatever uses depth needs a calibrated pair. */
typedef struct {
    smrf_input_t input;   /* right.data may be NULL, and camera all zero */
    smrf_map_u8_t labels; /* classes or SMRF_NO_LABEL, by pixel of the left image */
} smrf_labelled_frame_t;

typedef struct {
    int frame_count;
    /* Fills in a frame, which must stay valid until the next call. Called once for each index. */
    smrf_status_t (*load)(smrf_labelled_frame_t *frame, smrf_error_t *error, void *user, int index);
    /* Optional. task is static, and done runs from 0 to total. */
    void (*progress)(void *user, const char *task, int done, int total);
    void *user;

    smrf_stereo_t stereo; /* PCBP runs with the weights that the model has already */
    smrf_segmenter_t segmenter;
    bool gmms_only;
    const smrf_net_t *start; /* optional, borrowed: a net of any classes to train further */
    int steps;               /* of the net's training; 0 suits them to the amount of data */
    uint64_t seed;
} smrf_training_t;

/* Given a model's classes, fills in the variants that the frames allow. The same frames and seed
 * give the same model, on any number of threads and any instruction set. */
smrf_status_t smrf_train(smrf_model_t *model, smrf_error_t *error, smrf_context_t *context,
                         const smrf_training_t *training);

static inline void smrf_training_report(const smrf_training_t *training, const char *task, int done,
                                        int total)
{
    if (training->progress)
        training->progress(training->user, task, done, total);
}

#endif
