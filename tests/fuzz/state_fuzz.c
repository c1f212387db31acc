/* A frame's state. An input is read as the file that is sent, and then as a list of changes to a
 * true state. Whatever is accepted must give sound beliefs, and a state that is accepted in turn.
 */
#include "core/render/street.h"
#include "core/sequence/state.h"
#include "proto/api/state.h"
#include "proto/model/model_file.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

#define CHANGE_BYTES 7 /* three of offset, four of value */

static smrf_context_t *context;
static smrf_params_t params;
static smrf_street_t streets[2];

static smrf_status_t run(smrf_result_t *result, int number, const smrf_buffer_t *previous)
{
    const smrf_street_t *street = &streets[number];
    const smrf_input_t input = {street->left,
                                street->right,
                                street->camera,
                                .previous = previous->data,
                                .previous_size = previous->size,
                                .has_time = true,
                                .time_s = number / 10.0};
    return smrf_infer(result, &(smrf_error_t){0}, context, &input, &params);
}

static void make_first_state(smrf_buffer_t *state)
{
    static smrf_arena_t arena;
    smrf_model_t *model;
    smrf_error_t error;
    smrf_result_t result;
    context = smrf_context_create(1, SMRF_ISA_BEST);
    REQUIRE(context && smrf_model_read_default(&model, &error) == SMRF_OK);
    params = (smrf_params_t){SMRF_WANT_SEQUENCE | SMRF_WANT_OBJECTS, .beta = -1, .model = model};
    for (int i = 0; i < 2; i++)
        REQUIRE(smrf_render_drive(&streets[i], &error, &arena, NULL, 96, 32, 1, i / 10.0) ==
                SMRF_OK);
    REQUIRE(run(&result, 0, state) == SMRF_OK);
    smrf_buffer_append(state, result.sequence.state, result.sequence.state_size);
    REQUIRE(run(&result, 1, state) == SMRF_OK && result.sequence.link == SMRF_LINK_FOLLOWS);
}

static void try_state(const smrf_buffer_t *previous)
{
    smrf_result_t result;
    const smrf_status_t status = run(&result, 1, previous);
    REQUIRE(status == SMRF_OK || status == SMRF_MALFORMED);
    if (status != SMRF_OK)
        return;
    for (int i = 0; i < result.segment_count * result.class_count; i++)
        REQUIRE(result.beliefs[i] >= 0 && result.beliefs[i] <= 1.0001f);
    smrf_state_t next;
    smrf_error_t error;
    const smrf_sequence_t *sequence = &result.sequence;
    REQUIRE(smrf_state_read_header(&next.header, &error, sequence->state, sequence->state_size) ==
            SMRF_OK);
    REQUIRE(smrf_state_read(&next, &error, &context->scratch, sequence->state) == SMRF_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static smrf_buffer_t original;
    if (!context)
        make_first_state(&original);
    smrf_buffer_t state = {0};
    if (smrf_state_inflate(&state, &(smrf_error_t){0}, (smrf_bytes_t){data, size}) == SMRF_OK)
        try_state(&state);
    smrf_buffer_clear(&state);
    smrf_buffer_append(&state, original.data, original.size);
    /* Three changes in four go to the header and the first tracks. */
    for (; size >= CHANGE_BYTES; data += CHANGE_BYTES, size -= CHANGE_BYTES) {
        const size_t reach =
            data[2] % 4 ? sizeof(smrf_state_header_t) + 2 * sizeof(smrf_track_t) : state.size;
        memcpy(state.data + 4 * ((size_t)(data[0] | data[1] << 8 | data[2] << 16) % (reach / 4)),
               data + 3, 4);
    }
    try_state(&state);
    smrf_buffer_release(&state);
    return 0;
}
