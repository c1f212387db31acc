/* A frame's place in its sequence, and the state that the next frame takes. */
#include "proto/artifacts/encoders.h"
#include "proto/artifacts/poses.h"
#include "proto/bytes/base64.h"
#include "proto/bytes/decimal.h"
#include "proto/bytes/deflate.h"

smrf_status_t smrf_encode_state(const smrf_encoding_t *encoding)
{
    const smrf_sequence_t *sequence = &encoding->result->sequence;
    smrf_gzip_write(encoding->out, (smrf_bytes_t){sequence->state, sequence->state_size});
    return SMRF_OK;
}

void smrf_write_sequence(const smrf_encoding_t *encoding)
{
    static const char *const links[] = {
        [SMRF_LINK_FIRST] = "first", [SMRF_LINK_FOLLOWS] = "follows", [SMRF_LINK_CUT] = "cut"};
    const smrf_sequence_t *sequence = &encoding->result->sequence;
    const bool metric = encoding->result->camera.baseline_m > 0;
    smrf_buffer_t *out = encoding->out, file = {0};
    smrf_buffer_printf(out, ",\"sequence\":{\"index\":%d,\"link\":\"%s\",\"pose\":%s",
                       sequence->index, links[sequence->link], metric ? "[" : "null");
    if (metric) {
        smrf_pose_write(out, sequence->pose, ",");
        smrf_buffer_puts(out, "]");
    }
    if (metric && sequence->link == SMRF_LINK_FOLLOWS)
        smrf_decimal_write(out, ",\"speed_mps\":", sequence->speed_mps, 2);
    else
        smrf_buffer_puts(out, ",\"speed_mps\":null");
    smrf_gzip_write(&file, (smrf_bytes_t){sequence->state, sequence->state_size});
    out->failed |= file.failed;
    smrf_buffer_puts(out, ",\"state\":\"");
    smrf_base64_encode(out, smrf_buffer_bytes(&file));
    smrf_buffer_puts(out, "\"}");
    smrf_buffer_release(&file);
}
