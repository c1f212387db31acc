/* Learning a model's label potentials from frames. */
#ifndef SMRF_LEARN_LABEL_TRAIN_H
#define SMRF_LEARN_LABEL_TRAIN_H

#include "core/model/model.h"

/* A bound on what a training keeps beside its frames: the net in floats, and a batch of crops. */
#define SMRF_TRAINING_BYTES ((size_t)200 << 20)

#define SMRF_TASK_DESCENDING "training the net" /* the longest task that progress reports */

/* What a frame can teach depends on what it has. The colour and 2D mixtures and the net need only
 * the left image; whatever uses depth needs a calibrated pair. */
typedef struct {
    smrf_input_t input; /* right.data may be NULL, and camera all zero */
    bool unchecked;     /* the pair is used even where the pair check would refuse it */
    /* By pixel of the left image; see sets. With a teacher or a start, data may be NULL. */
    smrf_map_u8_t labels;
    /* Frames of one folder share a number, from 0. A folder's share of the training grows with the
     * square root of its size, so that a large one does not drown a small one. */
    int source;
} smrf_labelled_frame_t;

typedef struct {
    int frame_count;
    /* Fills in a frame, which must stay valid until the next call. A few are loaded twice. */
    smrf_status_t (*load)(smrf_labelled_frame_t *frame, smrf_error_t *error, void *user, int index);
    /* Optional. task is static, and done runs from 0 to total. */
    void (*progress)(void *user, const char *task, int done, int total);
    void *user;
    const atomic_bool *cancel; /* optional */
    /* A bound on the memory that the training keeps, beside that for the frame in hand; or 0. The
     * frames that no longer fit are not loaded, so put the most useful ones first. */
    size_t most_bytes;
    /* Frames are measured on the caller's thread alone. A backbone then uses none of its own
     * threads, which all callers share and whose priority is not the caller's. */
    bool measures_alone;

    /* For each of the 256 label values, a bit for each of the net's classes that such a pixel may
     * have; 0 for no label. NULL where the values are the model's own classes. */
    const uint64_t *sets;

    smrf_stereo_t stereo; /* PCBP runs with the weights that the model has already */
    smrf_segmenter_t segmenter;
    bool gmms_only; /* the net of start then stays as it is, if the classes are its own */
    /* Both optional and borrowed, and with variant=learned. The net of start, of any classes, is
     * trained further; see tuning.h. The teacher labels what the frames leave open. Classes that
     * it does not know by name are learned from the labels alone. */
    const smrf_model_t *start, *teacher;
    int steps; /* of the net's training; 0 suits them to the amount of data */
    uint64_t seed;
} smrf_training_t;

/* Given a model's classes, its fine ones if any, and for a large model its backbone, fills in the
 * variants that the frames allow. With no backbone, the same frames and seed give the same model on
 * any number of threads and any instruction set. */
smrf_status_t smrf_train(smrf_model_t *model, smrf_error_t *error, smrf_context_t *context,
                         const smrf_training_t *training);

static inline void smrf_training_report(const smrf_training_t *training, const char *task, int done,
                                        int total)
{
    if (training->progress)
        training->progress(training->user, task, done, total);
}

#endif
