#include "core/render/street.h"
#include "core/sequence/cloud.h"
#include "tests/support/check.h"
#include "tests/unit/host/cases.h"

#include <string.h>

/* Runs a frame, and makes its state the input's previous one. */
static smrf_result_t follow(smrf_context_t *context, infer_call_t *call)
{
    smrf_result_t result;
    smrf_error_t error;
    call->params.want |= SMRF_WANT_SEQUENCE | SMRF_WANT_OBJECTS;
    CHECK_THAT(smrf_infer(&result, &error, context, &call->input, &call->params) == SMRF_OK, "%s",
               error.detail);
    call->input.previous_size = result.sequence.state_size;
    call->input.previous = smrf_arena_copy(&call->pixels, result.sequence.state,
                                           (ptrdiff_t)result.sequence.state_size, 1);
    return result;
}

static void show_street(infer_call_t *call, int number)
{
    smrf_street_t street;
    smrf_error_t error;
    CHECK(smrf_render_drive(&street, &error, &call->pixels, NULL, 203, 67, 1, number / 10.0) ==
          SMRF_OK);
    call->input.left = street.left;
    call->input.right = street.right;
    call->input.camera = street.camera;
}

static void check_standing(const infer_case_t *chosen, int width, int height)
{
    infer_call_t call;
    infer_call_init(&call, chosen, width, height);
    smrf_context_t *context = smrf_context_create(2, SMRF_ISA_BEST);
    CHECK(follow(context, &call).sequence.link == SMRF_LINK_FIRST);
    const smrf_sequence_t second = follow(context, &call).sequence;
    CHECK_THAT(second.index == 1 && second.speed_mps == 0 && second.pose[0][0] == 1, "%s moves",
               chosen->name);
    size_t bound = smrf_infer_bytes(width, height, &call.params);
    if (chosen->layout != SMRF_LAYOUT_BESIDE)
        bound += smrf_infer_bytes(height, width, &call.params);
    CHECK_THAT(context->kept.most_used + context->scratch.most_used <=
                   bound - SMRF_CONTEXT_SLACK_BYTES,
               "%s at %dx%d passes its bound", chosen->name, width, height);
    smrf_context_destroy(context);
    infer_call_release(&call);
}

TEST(a_standing_camera_stands_on_every_path_and_keeps_to_the_bound)
{
    for (const infer_case_t *chosen = infer_cases; chosen->name; chosen++) {
        check_standing(chosen, 16, 16);
        check_standing(chosen, 131, 69);
    }
    check_standing(infer_cases, 521, 261);
    check_standing(infer_cases, 16, 4000);
    check_standing(&(infer_case_t){"black", .kind = PAIR_BLACK}, 2100, 31);
}

TEST(every_tier_and_thread_count_gives_the_same_state)
{
    smrf_isa_t tiers[CHECK_MAX_TIERS];
    infer_call_t calls[CHECK_MAX_TIERS];
    const int count = check_tiers(tiers);
    for (int i = 0; i < count; i++) {
        smrf_context_t *context = smrf_context_create(1 + i, tiers[i]);
        infer_call_init(&calls[i], infer_cases, 16, 16);
        for (int number = 0; number < 3; number++) {
            show_street(&calls[i], number);
            CHECK_EQUAL(follow(context, &calls[i]).sequence.link,
                        number ? SMRF_LINK_FOLLOWS : SMRF_LINK_FIRST);
        }
        CHECK_EQUAL(calls[i].input.previous_size, calls[0].input.previous_size);
        CHECK(memcmp(calls[i].input.previous, calls[0].input.previous,
                     calls[0].input.previous_size) == 0);
        smrf_context_destroy(context);
    }
    for (int i = 0; i < count; i++)
        infer_call_release(&calls[i]);
}

TEST(each_allocation_failing_in_turn_is_reported)
{
    for (int learned = 0; learned < 2; learned++) {
        infer_call_t call;
        infer_call_init(&call, infer_cases, 96, 48);
        call.params.variant = learned ? SMRF_VARIANT_LEARNED : SMRF_VARIANT_NW2D_EP;
        smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
        follow(context, &call);
        smrf_result_t result;
        smrf_error_t error;
        int countdown = 0;
        context->kept.countdown = context->scratch.countdown = &countdown;
        for (int failing = 1; countdown <= 0; failing++) {
            countdown = failing;
            const smrf_status_t status =
                smrf_infer(&result, &error, context, &call.input, &call.params);
            CHECK_THAT(status == (countdown > 0 ? SMRF_OK : SMRF_NO_MEMORY),
                       "losing allocation %d gives status %d", failing, status);
        }
        CHECK(result.sequence.link == SMRF_LINK_FOLLOWS);
        smrf_context_destroy(context);
        infer_call_release(&call);
    }
}

typedef struct {
    int count;
    double sum_z;
} tally_t;

static void tally(void *data, const smrf_cloud_point_t *point)
{
    tally_t *so_far = data;
    so_far->count++;
    so_far->sum_z += point->position_m[2];
}

TEST(a_cloud_that_outgrows_its_table_hands_points_over_early)
{
    infer_call_t call;
    infer_call_init(&call, infer_cases, 16, 16);
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    tally_t roomy = {0}, tight = {0};
    smrf_cloud_t *clouds[] = {smrf_cloud_create(0.4, 1 << 14, tally, &roomy),
                              smrf_cloud_create(0.4, 1 << 11, tally, &tight)};
    for (int number = 0; number < 60; number += 2) {
        show_street(&call, number);
        const smrf_result_t result = follow(context, &call);
        for (int i = 0; i < 2; i++)
            smrf_cloud_add(clouds[i], &result, call.params.model, 0.8);
    }
    CHECK(roomy.count == 0 && tight.count > 0);
    for (int i = 0; i < 2; i++) {
        smrf_cloud_flush(clouds[i]);
        smrf_cloud_destroy(clouds[i]);
    }
    CHECK_NEAR(tight.count, roomy.count, 0.1 * roomy.count);
    CHECK_NEAR(tight.sum_z, roomy.sum_z, 0.1 * roomy.sum_z);
    smrf_context_destroy(context);
    infer_call_release(&call);
}
