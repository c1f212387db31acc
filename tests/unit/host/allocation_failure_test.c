#include "tests/support/check.h"
#include "tests/unit/host/cases.h"

#include <limits.h>
#include <string.h>

/* Runs the call with one allocation made to fail, and returns how many it asked for. */
static int run(smrf_status_t *status, smrf_result_t *result, smrf_context_t *context,
               const infer_call_t *call, int failing)
{
    int countdown = failing;
    smrf_error_t error = {0};
    context->kept.countdown = context->scratch.countdown = &countdown;
    *status = smrf_infer(result, &error, context, &call->input, &call->params);
    context->kept.countdown = context->scratch.countdown = NULL;
    CHECK_EQUAL(error.status, *status);
    return failing - countdown;
}

static uint64_t checksum(const smrf_result_t *result)
{
    uint64_t sum = 0;
    for (int y = 0; y < result->height; y++)
        for (int x = 0; x < result->width; x++)
            sum = sum * 31 + SMRF_ROW(result->labels, y)[x] +
                  (uint64_t)(int64_t)(256 * SMRF_ROW(result->disparity, y)[x]);
    return sum;
}

TEST(each_allocation_failing_in_turn_is_reported_and_spoils_nothing)
{
    for (const infer_case_t *chosen = infer_cases; chosen->name; chosen++) {
        infer_call_t call;
        /* Over 400 pixels wide, the range is found on a small copy. */
        infer_call_init(&call, chosen, chosen->kind == PAIR_NOISE ? 96 : 416, 32);
        smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
        smrf_status_t status;
        smrf_result_t result;
        const int count = run(&status, &result, context, &call, INT_MAX);
        CHECK_THAT(status == SMRF_OK && count > 30, "%s gives status %d", chosen->name, status);
        CHECK_THAT((result.min_disparity < 0) == (chosen->kind == PAIR_NEGATIVE), "%s starts at %d",
                   chosen->name, result.min_disparity);
        CHECK(result.was_raw == chosen->raw);
        const uint64_t expected = checksum(&result);
        for (int failing = 1; failing <= count; failing++) {
            run(&status, &result, context, &call, failing);
            CHECK_THAT(status == SMRF_NO_MEMORY, "%s: losing allocation %d of %d gives status %d",
                       chosen->name, failing, count, status);
        }
        run(&status, &result, context, &call, INT_MAX);
        CHECK(status == SMRF_OK && checksum(&result) == expected);
        smrf_context_destroy(context);
        infer_call_release(&call);
    }
}
