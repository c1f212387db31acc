#include "core/learn/label/teacher.h"

#include "core/learn/label/architecture.h"

#include <string.h>

smrf_status_t smrf_teacher_init(smrf_teacher_t *teacher, smrf_error_t *error,
                                const smrf_model_t *model, const smrf_model_t *learning)
{
    if (!smrf_model_holds(model, SMRF_VARIANT_LEARNED))
        return smrf_fail(error, SMRF_UNUSABLE, "bad_teacher", "the teacher has no variant=learned");
    teacher->model = model;
    teacher->class_count = smrf_model_net_classes(learning);
    teacher->net = smrf_architecture_dense(model);
    if (!teacher->net)
        return smrf_fail_memory(error);
    const uint64_t copies = smrf_net_copied_classes(teacher->net, smrf_model_net_classes(model));
    for (int c = 0; c < teacher->class_count; c++) {
        const char *name = smrf_model_net_class_name(learning, c);
        teacher->members[c] = smrf_net_classes_named(model, name, !learning->fine.count) & ~copies;
        teacher->unknown |= (uint64_t)!teacher->members[c] << c;
    }
    return smrf_net_check_backbone(error, &model->net);
}

void smrf_teacher_release(smrf_teacher_t *teacher)
{
    smrf_nn_destroy(teacher->net);
}

/* A class that is several of the teacher's takes the largest of their logits. */
bool smrf_teacher_logits(smrf_nn_tensor_t *logits, smrf_arena_t *arena, smrf_context_t *context,
                         const smrf_teacher_t *teacher, smrf_net_input_t input)
{
    if (!teacher->model->net.uses_depth)
        input.depth.bytes = NULL;
    smrf_nn_pass_t pass;
    *logits = smrf_net_tensor(arena, input.scene.width, input.scene.height,
                              smrf_net_logit_step(teacher->class_count));
    if (!logits->bytes || !smrf_net_run(&pass, context, teacher->net, &input))
        return false;
    const smrf_nn_tensor_t *own = &pass.tensors[teacher->net->count - 1];
    memset(logits->bytes, 0, (size_t)logits->height * (size_t)logits->stride);
    for (int y = 0; y < logits->height; y++) {
        for (int x = 0; x < logits->width; x++) {
            const uint8_t *from = own->bytes + smrf_net_logits_at(own, x, y);
            uint8_t *to = logits->bytes + smrf_nn_at(logits, x, y);
            for (int c = 0; c < teacher->class_count; c++)
                for (uint64_t left = teacher->members[c]; left; left &= left - 1)
                    to[c] = (uint8_t)smrf_max(to[c], from[__builtin_ctzll(left)]);
        }
    }
    return true;
}
