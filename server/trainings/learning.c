/* A teacher first learns from the approved frames itself. It would otherwise teach, on the
 * unlabelled ones, against the team's corrections and without its classes. */
#include "server/trainings/learning.h"

#include "host/backbones.h"
#include "host/catalog/new_model.h"

#include <stdlib.h>

/* One net's training, and its part of the progress. */
typedef struct {
    const smrf_learning_t *learning;
    int *chosen;           /* indices into the frames */
    const char *stages[2]; /* while it reads the frames, and while it trains */
    double shares[3];      /* at the start of each of those, and at the end */
} pass_t;

static smrf_status_t load(smrf_labelled_frame_t *frame, smrf_error_t *error, void *user, int index)
{
    const pass_t *pass = user;
    smrf_training_frames_t *frames = pass->learning->frames;
    frames->items[pass->chosen[index]].seen = true;
    return smrf_training_frame_load(frame, error, frames, pass->chosen[index]);
}

static void show_progress(void *user, const char *task, int done, int total)
{
    const pass_t *pass = user;
    const bool training = strcmp(task, SMRF_TASK_DESCENDING) == 0;
    const double *shares = pass->shares + training;
    smrf_training_set_progress(pass->learning->records, pass->stages[training],
                               shares[0] + (shares[1] - shares[0]) * done / total);
}

static smrf_status_t find_room(size_t *bytes, smrf_error_t *error,
                               const smrf_training_frames_t *frames)
{
    const size_t allowed = (size_t)frames->server->settings->training_memory_mb << 20;
    const size_t needed = frames->frame_bytes + SMRF_TRAINING_BYTES;
    *bytes = allowed - frames->frame_bytes;
    if (allowed < needed)
        return smrf_fail(error, SMRF_TOO_LARGE, "memory_budget_exceeded",
                         "a training on these frames needs over %zu MB, and the daemon's "
                         "training-memory-mb is %zu; raise it",
                         (needed >> 20) + 1, allowed >> 20);
    return SMRF_OK;
}

/* On the first count frames, but for those withheld. The caller destroys *model. */
static smrf_status_t train(smrf_model_t **model, smrf_error_t *error, pass_t *pass, int count,
                           smrf_training_t training)
{
    const smrf_learning_t *learning = pass->learning;
    smrf_training_frames_t *frames = learning->frames;
    for (int i = 0; i < count; i++)
        if (!frames->items[i].withheld)
            pass->chosen[training.frame_count++] = i;
    training.load = load;
    training.progress = show_progress;
    training.user = pass;
    training.cancel = frames->cancel;
    training.measures_alone = true;
    training.sets = frames->classes->sets;
    training.seed = (uint64_t)learning->seed;
    smrf_status_t status = find_room(&training.most_bytes, error, frames);
    if (status == SMRF_OK)
        status = smrf_backbone_load(error, training.start->net.backbone);
    if (status == SMRF_OK)
        status = smrf_model_begin(model, error, frames->classes, training.start->net.backbone_name,
                                  learning->parent);
    return status == SMRF_OK ? smrf_train(*model, error, frames->workspace->context, &training)
                             : status;
}

smrf_status_t smrf_learn_from_jobs(smrf_model_t **learned, smrf_buffer_t *file, smrf_error_t *error,
                                   const smrf_learning_t *learning)
{
    const smrf_training_frames_t *frames = learning->frames;
    int *chosen = calloc((size_t)frames->count, sizeof *chosen);
    smrf_model_t *teacher = NULL, *model = NULL;
    smrf_status_t status = chosen ? SMRF_OK : smrf_fail_memory(error);
    pass_t pass = {learning, chosen, {"reading frames", "training"}, {0.02, 0.1, 0.95}};
    if (status == SMRF_OK && learning->teacher) {
        pass =
            (pass_t){learning, chosen, {"reading frames", "tuning the teacher"}, {0.02, 0.08, 0.2}};
        status = train(&teacher, error, &pass, frames->approved_count,
                       (smrf_training_t){.start = learning->teacher, .steps = learning->steps});
        pass = (pass_t){learning, chosen, {"asking the teacher", "training"}, {0.2, 0.7, 0.95}};
    }
    if (status == SMRF_OK)
        status =
            train(&model, error, &pass, frames->count,
                  (smrf_training_t){
                      .start = learning->parent, .teacher = teacher, .steps = learning->steps});
    *learned = NULL;
    if (status == SMRF_OK)
        status = smrf_model_finish(learned, file, error, model);
    smrf_model_destroy(teacher);
    smrf_model_destroy(model);
    free(chosen);
    return status;
}
