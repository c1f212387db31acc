/* The result's maps and beliefs, as they are. */
#include "proto/artifacts/encoders.h"

smrf_status_t smrf_encode_labels(const smrf_encoding_t *encoding)
{
    return smrf_encode_png(encoding, smrf_rows_of_u8(&encoding->result->labels));
}

smrf_status_t smrf_encode_segments(const smrf_encoding_t *encoding)
{
    return smrf_encode_png(encoding, smrf_rows_of_u16(&encoding->result->segments));
}

smrf_status_t smrf_encode_confidence(const smrf_encoding_t *encoding)
{
    return smrf_encode_png(encoding, smrf_rows_of_u8(&encoding->result->confidence));
}

smrf_status_t smrf_encode_left(const smrf_encoding_t *encoding)
{
    return smrf_encode_png(encoding, smrf_rows_of_image(&encoding->answer->left));
}

smrf_status_t smrf_encode_rectified_left(const smrf_encoding_t *encoding)
{
    return smrf_encode_png(encoding, smrf_rows_of_image(&encoding->result->rectified_left));
}

smrf_status_t smrf_encode_rectified_right(const smrf_encoding_t *encoding)
{
    return smrf_encode_png(encoding, smrf_rows_of_image(&encoding->result->rectified_right));
}

typedef struct {
    smrf_map_u16_t segments;
    uint8_t *of_segment;
} doubts_t;

static void fetch_doubts(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    const doubts_t *doubts = rows->source;
    const uint16_t *segments = SMRF_ROW(doubts->segments, y);
    for (int x = 0; x < rows->width; x++)
        row[x] = doubts->of_segment[segments[x]];
}

smrf_status_t smrf_encode_uncertainty(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    const doubts_t doubts = {result->segments,
                             SMRF_ZERO(encoding->scratch, uint8_t, SMRF_NO_SEGMENT + 1)};
    if (!doubts.of_segment)
        return smrf_fail_memory(encoding->error);
    for (int i = 0; i < result->segment_count; i++) {
        const float belief = result->beliefs[i * result->class_count + result->segment_labels[i]];
        doubts.of_segment[i] = (uint8_t)(255 * (1 - belief) + 0.5f);
    }
    return smrf_encode_png(encoding, (smrf_rows_t){result->width, result->height, 1, 8,
                                                   fetch_doubts, .source = &doubts});
}

/* NumPy's format 1.0: ten bytes, then a dictionary padded so that the data starts at byte 128. */
smrf_status_t smrf_encode_beliefs(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    smrf_buffer_t *out = encoding->out;
    const size_t end = out->size + 128;
    smrf_buffer_append(out, "\x93NUMPY\x01\x00\x76\x00", 10);
    smrf_buffer_printf(out, "{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }",
                       result->segment_count, result->class_count);
    smrf_buffer_printf(out, "%*s\n", (int)(end - 1 - out->size), "");
    smrf_buffer_append(out, result->beliefs,
                       sizeof(float) * (size_t)result->segment_count * (size_t)result->class_count);
    return SMRF_OK;
}
