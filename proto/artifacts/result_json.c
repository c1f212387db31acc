/* result.json and planes.json. The large members are written directly: as a tree of jansson values
 * they would take longer than the result took to compute. */
#include "core/base/clock.h"
#include "core/base/numbers.h"
#include "core/model.h"
#include "proto/artifacts/encoders.h"
#include "proto/base64.h"
#include "proto/decimal.h"
#include "proto/image/write.h"
#include "proto/json.h"

#define BELIEF_PLACES 4
#define BELIEF_UNITS 10000

/* Rounds a row so that it sums to exactly 1 and its label's entry is still the only largest. */
static void round_beliefs(int *units, const float *row, int count, int label)
{
    float sum = 0;
    int given = 0;
    for (int c = 0; c < count; c++) {
        sum += c == label ? 0 : row[c];
        units[c] = (int)(sum * BELIEF_UNITS + 0.5f) - given;
        given += units[c];
    }
    units[label] = BELIEF_UNITS - given;
    for (int c = 0; c < count; c++)
        while (c != label && units[c] >= units[label]) {
            units[c]--;
            units[label]++;
        }
}

static void write_beliefs(smrf_buffer_t *out, const smrf_result_t *result)
{
    const int count = result->class_count;
    const size_t row_bytes = (size_t)count * (BELIEF_PLACES + 3) + 2;
    smrf_buffer_puts(out, "[");
    uint8_t *to = smrf_buffer_reserve(out, row_bytes * (size_t)result->segment_count);
    if (!to)
        return;
    for (int i = 0; i < result->segment_count; i++) {
        int units[SMRF_MAX_CLASSES];
        round_beliefs(units, result->beliefs + (ptrdiff_t)i * count, count,
                      result->segment_labels[i]);
        *to = ',';
        to += i > 0;
        for (int c = 0; c < count; c++) {
            *to = c ? ',' : '[';
            to = smrf_decimal_put(to + 1, units[c], BELIEF_PLACES);
        }
        *to++ = ']';
    }
    out->size = (size_t)(to - out->data);
    smrf_buffer_puts(out, "]");
}

static void write_planes(smrf_buffer_t *out, const smrf_result_t *result)
{
    smrf_buffer_puts(out, "[");
    for (int i = 0; i < result->segment_count; i++) {
        const smrf_plane_t *plane = &result->planes[i];
        smrf_decimal_write(out, i ? ",{\"a\":" : "{\"a\":", plane->a, 5);
        smrf_decimal_write(out, ",\"b\":", plane->b, 5);
        smrf_decimal_write(out, ",\"c\":", plane->c, 3);
        smrf_decimal_write(out, ",\"x0\":", plane->x0, 2);
        smrf_decimal_write(out, ",\"y0\":", plane->y0, 2);
        smrf_buffer_puts(out, "}");
    }
    smrf_buffer_puts(out, "],\"boundaries\":[");
    for (int i = 0; i < result->edge_count; i++) {
        const smrf_edge_t edge = result->edges[i];
        const smrf_boundary_t type = result->boundaries[i];
        smrf_decimal_write(out, i ? ",{\"segments\":[" : "{\"segments\":[", edge.first, 0);
        smrf_decimal_write(out, ",", edge.second, 0);
        if (type == SMRF_COPLANAR || type == SMRF_HINGE)
            smrf_buffer_puts(out, type == SMRF_HINGE ? "],\"type\":\"hinge\""
                                                     : "],\"type\":\"coplanar\"");
        else
            smrf_decimal_write(out, "],\"type\":\"occlusion\",\"front\":",
                               type == SMRF_FIRST_IN_FRONT ? edge.first : edge.second, 0);
        smrf_buffer_puts(out, "}");
    }
    smrf_buffer_puts(out, "]");
}

/* The large members. The slowest come first, as that is the order in which threads take them. */
typedef enum {
    DISPARITY,
    RECTIFIED_LEFT,
    RECTIFIED_RIGHT,
    CONFIDENCE,
    PLANES,
    SEGMENTS,
    BELIEFS,
    LABELS,
    MEMBER_COUNT
} member_t;

static const struct {
    const char *name;
    unsigned output;
} members[MEMBER_COUNT] = {
    [DISPARITY] = {"disparity", SMRF_OUTPUT_DISPARITY},
    [RECTIFIED_LEFT] = {"rectified_left", SMRF_OUTPUT_RECTIFIED},
    [RECTIFIED_RIGHT] = {"rectified_right", SMRF_OUTPUT_RECTIFIED},
    [CONFIDENCE] = {"confidence", SMRF_OUTPUT_CONFIDENCE},
    [PLANES] = {"planes", SMRF_OUTPUT_PLANES},
    [SEGMENTS] = {"segments", SMRF_OUTPUT_SEGMENTS},
    [BELIEFS] = {"beliefs", SMRF_OUTPUT_BELIEFS},
    [LABELS] = {"labels", SMRF_OUTPUT_LABELS},
};

_Static_assert(MEMBER_COUNT == SMRF_RESULT_PIECES, "the workspace has a buffer for each member");

typedef struct {
    const smrf_answer_t *answer;
    smrf_buffer_t *pieces; /* JSON text for planes and beliefs, a PNG for each of the others */
    int disparity_scale;
} piece_job_t;

static void make_piece(void *argument, int member, int thread)
{
    (void)thread;
    piece_job_t *job = argument;
    const smrf_result_t *result = &job->answer->result;
    smrf_buffer_t *piece = &job->pieces[member];
    smrf_buffer_clear(piece);
    if (!(job->answer->outputs & members[member].output))
        return;
    switch ((member_t)member) {
    case DISPARITY:
        job->disparity_scale = smrf_disparity_scale(&result->disparity);
        smrf_png_write_scaled(piece, result->disparity, (float)job->disparity_scale);
        break;
    case RECTIFIED_LEFT:
        smrf_png_write_image(piece, result->rectified_left);
        break;
    case RECTIFIED_RIGHT:
        smrf_png_write_image(piece, result->rectified_right);
        break;
    case CONFIDENCE:
        smrf_png_write_u8(piece, result->confidence);
        break;
    case PLANES:
        write_planes(piece, result);
        break;
    case SEGMENTS:
        smrf_png_write_u16(piece, result->segments);
        break;
    case BELIEFS:
        write_beliefs(piece, result);
        break;
    default:
        smrf_png_write_u8(piece, result->labels);
    }
}

static void write_piece(smrf_buffer_t *out, const piece_job_t *job, member_t member)
{
    const smrf_buffer_t *piece = &job->pieces[member];
    out->failed |= piece->failed;
    if (!piece->size)
        return;
    smrf_buffer_printf(out, ",\"%s\":", members[member].name);
    if (member == PLANES || member == BELIEFS) {
        smrf_buffer_append(out, piece->data, piece->size);
        return;
    }
    smrf_buffer_puts(out, "{\"encoding\":\"png\",");
    if (member == DISPARITY)
        smrf_buffer_printf(out, "\"scale\":%d,\"invalid\":0,", job->disparity_scale);
    if (member == SEGMENTS)
        smrf_buffer_printf(out, "\"count\":%d,", job->answer->result.segment_count);
    smrf_buffer_puts(out, "\"data\":\"");
    smrf_base64_encode(out, smrf_buffer_bytes(piece));
    smrf_buffer_puts(out, "\"}");
}

static void write_geometry(smrf_buffer_t *out, const smrf_result_t *result)
{
    smrf_buffer_printf(out, "\"width\":%d,\"height\":%d,\"camera\":", result->width,
                       result->height);
    smrf_json_write(out, result->camera.baseline_m > 0 ? smrf_camera_json(&result->camera)
                                                       : json_null());
}

static void write_classes(smrf_buffer_t *out, const smrf_answer_t *answer)
{
    const smrf_model_t *model = answer->model;
    for (int i = 0; i < model->class_count; i++) {
        smrf_buffer_puts(out, i ? "," : ",\"classes\":[");
        smrf_json_write(out, smrf_json_text(model->class_names[i]));
    }
    for (int i = 0; i < model->class_count; i++)
        smrf_buffer_printf(out, "%s\"#%02x%02x%02x\"", i ? "," : "],\"colors\":[",
                           model->class_colours[i][0], model->class_colours[i][1],
                           model->class_colours[i][2]);
    smrf_buffer_printf(out, "],\"variant\":\"%s\"", smrf_variant_name(answer->result.variant));
    smrf_decimal_write(out, ",\"uncertainty\":", answer->result.uncertainty, 6);
}

static void write_head(smrf_buffer_t *out, const smrf_answer_t *answer)
{
    const smrf_result_t *result = &answer->result;
    smrf_buffer_puts(out, "{");
    if (answer->model) {
        smrf_buffer_puts(out, "\"model\":");
        smrf_json_write(out, json_pack("{ss ss}", "name", answer->model_name, "version",
                                       answer->model->version));
        smrf_buffer_puts(out, ",");
    }
    write_geometry(out, result);
    smrf_buffer_printf(out, ",\"was_raw\":%s,\"max_disparity\":%d",
                       result->was_raw ? "true" : "false", result->max_disparity);
    smrf_decimal_write(out, ",\"row_offset_px\":", result->row_offset_px, 2);
    if (answer->model && (answer->outputs & (SMRF_OUTPUT_LABELS | SMRF_OUTPUT_BELIEFS)))
        write_classes(out, answer);
}

static void write_tail(smrf_buffer_t *out, const smrf_answer_t *answer, double encode_ms)
{
    const smrf_result_t *result = &answer->result;
    smrf_decimal_write(out, ",\"timings_ms\":{\"queue\":", answer->queue_ms, 3);
    smrf_decimal_write(out, ",\"decode\":", answer->decode_ms, 3);
    smrf_decimal_write(out, ",\"compute\":", result->compute_ms, 3);
    smrf_decimal_write(out, ",\"encode\":", encode_ms, 3);
    smrf_buffer_puts(out, ",\"stages\":{");
    for (int i = 0; i < result->stage_count; i++) {
        smrf_buffer_printf(out, "%s\"%s\"", i ? "," : "", result->stages[i].name);
        smrf_decimal_write(out, ":", result->stages[i].ms, 3);
    }
    smrf_buffer_puts(out, "}},\"warnings\":[");
    for (int i = 0; i < result->warning_count; i++) {
        smrf_buffer_puts(out, i ? "," : "");
        smrf_json_write(out, smrf_json_text(result->warnings[i]));
    }
    smrf_buffer_puts(out, "]}\n");
}

smrf_status_t smrf_encode_result(const smrf_encoding_t *encoding)
{
    const double start_ms = smrf_now_ms();
    piece_job_t job = {encoding->answer, encoding->workspace->pieces, 0};
    smrf_pool_run(encoding->workspace->context->pool, MEMBER_COUNT, make_piece, &job);
    size_t bytes = 16 << 10; /* the small members */
    for (int member = 0; member < MEMBER_COUNT; member++)
        bytes += job.pieces[member].size / 3 * 4;
    smrf_buffer_reserve(encoding->out, bytes);

    write_head(encoding->out, encoding->answer);
    for (int member = 0; member < MEMBER_COUNT; member++)
        write_piece(encoding->out, &job, member);
    write_tail(encoding->out, encoding->answer, smrf_now_ms() - start_ms);
    return SMRF_OK;
}

smrf_status_t smrf_encode_planes(const smrf_encoding_t *encoding)
{
    smrf_buffer_puts(encoding->out, "{");
    write_geometry(encoding->out, encoding->result);
    smrf_buffer_puts(encoding->out,
                     ",\"disparity\":\"a * (x - x0) + b * (y - y0) + c\",\"planes\":");
    write_planes(encoding->out, encoding->result);
    smrf_buffer_puts(encoding->out, "}\n");
    return SMRF_OK;
}
