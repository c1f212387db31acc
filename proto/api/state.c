#include "proto/api/state.h"

#include "core/sequence/state.h"
#include "proto/bytes/deflate.h"

#include <string.h>

#define MAX_STATE_BYTES (20 << 20)

size_t smrf_state_inflated_size(smrf_bytes_t file)
{
    uint32_t size = 0;
    if (file.size >= sizeof size)
        memcpy(&size, file.data + file.size - sizeof size, sizeof size);
    return size <= MAX_STATE_BYTES ? size : 0;
}

smrf_status_t smrf_state_inflate(smrf_buffer_t *out, smrf_error_t *error, smrf_bytes_t file)
{
    const size_t size = smrf_state_inflated_size(file);
    smrf_state_header_t header;
    if (size && smrf_bytes_start_with(file, "\x1f\x8b") && smrf_inflate(out, file, true, size))
        return smrf_state_read_header(&header, error, out->data, out->size);
    return out->failed
               ? smrf_fail_memory(error)
               : smrf_fail(error, SMRF_MALFORMED, "bad_state",
                           "previous is not a frame's state, or is damaged; send the state.bin of "
                           "the frame before, or its sequence.state decoded from base64");
}
