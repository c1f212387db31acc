/* Three things keep what the parent knew:
 *
 * - Rehearsal. Some crops of each step come from rendered streets and from frames with no labels,
 *   and their target is the parent's own answer on the altered crop (Li and Hoiem, "Learning
 *   without Forgetting", ECCV 2016). Classes that the new frames lack stay in use there.
 * - Only mistakes are taught. Labels that the parent agrees with would push every absent class
 *   down at each step, so its own beliefs stand in for them.
 * - The weights move no further than the evidence asks: the more labelled frames there are, and the
 *   more of their pixels the parent gets wrong, the faster and the longer the net learns.
 */
#include "core/learn/label/tuning.h"

#include "core/base/exp_log.h"

/* These were fitted on KITTI's training frames, with whole drives kept out. A restraint is a share
 * of a new net's learning rate. */
#define RESTRAINT_A_FRAME 0.0025f
#define MOST_RESTRAINT 0.5f
#define USUAL_ERROR 0.08f  /* of a good model on a new drive, in the default classes */
#define ERROR_POWER 3.0f   /* how steeply the restraint follows the error, once that is trusted */
#define FRAMES_TO_TRUST 20 /* a few hard frames do not show that a model is bad */
#define TAUGHT_FRAME_WORTH 0.1f   /* of a labelled one */
#define NEW_CLASS_RESTRAINT 0.06f /* at least, and more by the new classes' share of the pixels */
#define NEW_CLASS_STEPS 200
#define LEAST_STEPS 80
#define STEPS_A_FRAME 15
#define MOST_STEP_FACTOR 4
#define MOST_STEPS 3000

/* Below the first the net is to stay much as it is, and above the second it has much to learn. */
#define SMALL_RESTRAINT 0.03f
#define LARGE_RESTRAINT 0.15f
#define MOST_REHEARSED 4 /* of the eight crops of a step */
#define LEAST_REHEARSED 2

/* Of the logits of a class that the teacher lacks. Without it, such a class would spread freely
 * over whatever has no label. */
#define UNKNOWN_DOUBT 0.1f

smrf_tuning_plan_t smrf_tuning_plan(const smrf_example_t *examples, int count)
{
    float labelled = 0, taught = 0, pixels = 1, wrong = 0, unknown = 0;
    for (const smrf_example_t *example = examples; example < examples + count; example++) {
        labelled += example->labelled;
        taught += !example->labelled && !example->rehearsed;
        pixels += (float)example->parent.labelled;
        wrong += (float)example->parent.wrong;
        unknown += (float)example->parent.unknown;
    }
    const float frames = labelled + TAUGHT_FRAME_WORTH * taught;
    const float trust = smrf_minf(labelled / FRAMES_TO_TRUST, 1);
    const float excess = smrf_maxf(wrong / pixels / USUAL_ERROR, 1);
    const float need = smrf_exp(ERROR_POWER * trust * smrf_log(excess));
    float restraint = RESTRAINT_A_FRAME * frames * need;
    float steps = STEPS_A_FRAME * frames * smrf_minf(need, MOST_STEP_FACTOR);
    if (unknown > 0) {
        restraint = smrf_maxf(restraint, NEW_CLASS_RESTRAINT + MOST_RESTRAINT * unknown / pixels);
        steps = smrf_maxf(steps, NEW_CLASS_STEPS);
    }
    restraint = smrf_minf(restraint, MOST_RESTRAINT);
    return (smrf_tuning_plan_t){
        .steps = (int)smrf_clampf(steps, LEAST_STEPS, MOST_STEPS),
        .restraint = restraint,
        .rehearsed = restraint < SMALL_RESTRAINT ? MOST_REHEARSED : LEAST_REHEARSED,
        .keeps_right = restraint < LARGE_RESTRAINT && unknown == 0,
    };
}

bool smrf_tuning_ask_parent(smrf_picture_t *crop, smrf_context_t *context,
                            const smrf_learner_t *learner, bool keeps_right)
{
    const smrf_net_input_t input = {crop->scene, crop->depth, crop->features};
    if (!smrf_teacher_logits(&crop->logits, &context->scratch, context, learner->parent, input))
        return false;
    for (int y = 0; keeps_right && y < crop->values.height; y++) {
        uint8_t *values = SMRF_ROW(crop->values, y);
        for (int x = 0; x < crop->values.width; x++) {
            const int answer =
                smrf_teacher_choice(learner->parent, &crop->logits, x, y, UINT64_MAX);
            values[x] = learner->sets[values[x]] >> answer & 1 ? SMRF_NO_LABEL : values[x];
        }
    }
    return true;
}

void smrf_tuning_fill_unknown(const smrf_picture_t *crop, const smrf_nn_tensor_t *own_logits,
                              const smrf_teacher_t *teacher)
{
    for (int y = 0; teacher->unknown && y < crop->logits.height; y++) {
        for (int x = 0; x < crop->logits.width; x++) {
            uint8_t *taught = crop->logits.bytes + smrf_nn_at(&crop->logits, x, y);
            const float *own = own_logits->floats + smrf_net_logits_at(own_logits, x, y);
            const int best = smrf_teacher_choice(teacher, &crop->logits, x, y, UINT64_MAX);
            float own_best = own[best];
            for (int c = 0; c < teacher->class_count; c++)
                own_best = teacher->members[c] ? smrf_maxf(own_best, own[c]) : own_best;
            for (uint64_t left = teacher->unknown; left; left &= left - 1) {
                const int c = __builtin_ctzll(left);
                const float lead = SMRF_NN_LOGIT_ONE * (own[c] - own_best - UNKNOWN_DOUBT);
                taught[c] = (uint8_t)smrf_clampf((float)taught[best] + lead + 0.5f, 0, UINT8_MAX);
            }
        }
    }
}
