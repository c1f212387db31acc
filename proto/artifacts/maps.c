/* The result's maps and beliefs, as they are. */
#include "proto/artifacts/encoders.h"
#include "proto/image/write.h"

smrf_status_t smrf_encode_labels(const smrf_encoding_t *encoding)
{
    smrf_png_write_u8(encoding->out, encoding->result->labels);
    return SMRF_OK;
}

smrf_status_t smrf_encode_segments(const smrf_encoding_t *encoding)
{
    smrf_png_write_u16(encoding->out, encoding->result->segments);
    return SMRF_OK;
}

smrf_status_t smrf_encode_confidence(const smrf_encoding_t *encoding)
{
    smrf_png_write_u8(encoding->out, encoding->result->confidence);
    return SMRF_OK;
}

smrf_status_t smrf_encode_left(const smrf_encoding_t *encoding)
{
    smrf_png_write_image(encoding->out, encoding->answer->left);
    return SMRF_OK;
}

smrf_status_t smrf_encode_rectified_left(const smrf_encoding_t *encoding)
{
    smrf_png_write_image(encoding->out, encoding->result->rectified_left);
    return SMRF_OK;
}

smrf_status_t smrf_encode_rectified_right(const smrf_encoding_t *encoding)
{
    smrf_png_write_image(encoding->out, encoding->result->rectified_right);
    return SMRF_OK;
}

smrf_status_t smrf_encode_uncertainty(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    uint8_t *doubts = SMRF_ZERO(encoding->scratch, uint8_t, SMRF_NO_SEGMENT + 1);
    const smrf_map_u8_t map = smrf_arena_map_u8(encoding->scratch, result->width, result->height);
    if (encoding->scratch->failed)
        return smrf_fail_memory(encoding->error);
    for (int i = 0; i < result->segment_count; i++) {
        const float belief = result->beliefs[i * result->class_count + result->segment_labels[i]];
        doubts[i] = (uint8_t)(255 * (1 - belief) + 0.5f);
    }
    for (int y = 0; y < map.height; y++) {
        const uint16_t *segments = SMRF_ROW(result->segments, y);
        uint8_t *row = SMRF_ROW(map, y);
        for (int x = 0; x < map.width; x++)
            row[x] = doubts[segments[x]];
    }
    smrf_png_write_u8(encoding->out, map);
    return SMRF_OK;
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
