/* result.json and planes.json. The large members are written directly: as a tree of jansson values
 * they would take longer than the result took to compute. */
#include "core/base/clock.h"
#include "core/base/numbers.h"
#include "core/model/model.h"
#include "proto/artifacts/encoders.h"
#include "proto/bytes/base64.h"
#include "proto/bytes/decimal.h"
#include "proto/bytes/json.h"

#include <stdio.h>

#define BELIEF_PLACES 4
#define BELIEF_UNITS 10000
#define BELIEF_SPAN 256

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

/* Threads write spans of rows, each at the place that it would have if every row were its longest.
 */
typedef struct {
    const smrf_result_t *result;
    size_t row_bytes;
    uint8_t *text;
    smrf_bytes_t *spans;
} belief_job_t;

static void write_belief_span(void *argument, int first, int end, int thread)
{
    (void)thread;
    const belief_job_t *job = argument;
    const smrf_result_t *result = job->result;
    const int count = result->class_count;
    uint8_t *start = job->text + job->row_bytes * (size_t)first, *to = start;
    for (int i = first; i < end; i++) {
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
    job->spans[first / BELIEF_SPAN] = (smrf_bytes_t){start, (size_t)(to - start)};
}

static void write_beliefs(const smrf_encoding_t *encoding)
{
    const int rows = encoding->result->segment_count, spans = smrf_div_up(rows, BELIEF_SPAN);
    const size_t row_bytes = (size_t)encoding->result->class_count * (BELIEF_PLACES + 3) + 2;
    belief_job_t job = {encoding->result, row_bytes,
                        smrf_arena_alloc(encoding->scratch, (size_t)rows, row_bytes),
                        SMRF_NEW(encoding->scratch, smrf_bytes_t, spans)};
    encoding->out->failed |= encoding->scratch->failed;
    if (encoding->scratch->failed)
        return;
    smrf_pool_spans(encoding->workspace->context->pool, rows, BELIEF_SPAN, write_belief_span, &job);
    smrf_buffer_puts(encoding->out, ",\"beliefs\":[");
    for (int i = 0; i < spans; i++)
        smrf_buffer_append(encoding->out, job.spans[i].data, job.spans[i].size);
    smrf_buffer_puts(encoding->out, "]");
}

static void write_planes(smrf_buffer_t *out, const smrf_result_t *result)
{
    smrf_buffer_puts(out, ",\"planes\":[");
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

void smrf_write_map(const smrf_encoding_t *encoding, const char *name, const char *members,
                    smrf_rows_t rows)
{
    smrf_buffer_t png = {0}, *out = encoding->out;
    smrf_png_write(&png, encoding->workspace->context, rows);
    out->failed |= png.failed;
    smrf_buffer_printf(out, ",\"%s\":{\"encoding\":\"png\",%s\"data\":\"", name, members);
    smrf_base64_encode(out, smrf_buffer_bytes(&png));
    smrf_buffer_puts(out, "\"}");
    smrf_buffer_release(&png);
}

static void write_outputs(const smrf_encoding_t *encoding)
{
    const smrf_result_t *result = encoding->result;
    const unsigned outputs = encoding->answer->outputs;
    char members[64];
    if (outputs & SMRF_OUTPUT_LABELS)
        smrf_write_map(encoding, "labels", "", smrf_rows_of_u8(&result->labels));
    if (outputs & SMRF_OUTPUT_DISPARITY) {
        const smrf_quantised_t form = smrf_quantise_disparity(encoding);
        const int used =
            snprintf(members, sizeof members, "\"scale\":%d,\"invalid\":0,", form.scale);
        if (form.offset)
            snprintf(members + used, sizeof members - (size_t)used, "\"offset\":%d,", form.offset);
        smrf_write_map(encoding, "disparity", members, smrf_rows_of_disparity(&form));
    }
    if (outputs & SMRF_OUTPUT_SEGMENTS) {
        snprintf(members, sizeof members, "\"count\":%d,", result->segment_count);
        smrf_write_map(encoding, "segments", members, smrf_rows_of_u16(&result->segments));
    }
    if (outputs & SMRF_OUTPUT_CONFIDENCE)
        smrf_write_map(encoding, "confidence", "", smrf_rows_of_u8(&result->confidence));
    if (outputs & SMRF_OUTPUT_RECTIFIED) {
        smrf_write_map(encoding, "rectified_left", "", smrf_rows_of_image(&result->rectified_left));
        smrf_write_map(encoding, "rectified_right", "",
                       smrf_rows_of_image(&result->rectified_right));
    }
    if (outputs & SMRF_OUTPUT_BELIEFS)
        write_beliefs(encoding);
    if (outputs & SMRF_OUTPUT_PLANES)
        write_planes(encoding->out, result);
    if (outputs & SMRF_OUTPUT_OBJECTS) {
        smrf_write_map(encoding, "instances", "", smrf_rows_of_u16(&result->instances));
        smrf_write_objects(encoding->out, encoding->answer);
    }
    if (outputs & SMRF_OUTPUT_FREE_SPACE)
        smrf_write_free_space(encoding);
    if (result->sequence.state)
        smrf_write_sequence(encoding);
}

void smrf_write_geometry(smrf_buffer_t *out, const smrf_result_t *result)
{
    smrf_buffer_printf(out, "\"width\":%d,\"height\":%d,\"camera\":", result->width,
                       result->height);
    smrf_json_write(out, result->camera.baseline_m > 0 ? smrf_camera_json(&result->camera)
                                                       : json_null());
    if (result->layout != SMRF_LAYOUT_BESIDE)
        smrf_buffer_printf(out, ",\"layout\":\"%s\"", smrf_layout_names[result->layout]);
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
    smrf_write_geometry(out, result);
    smrf_buffer_printf(out, ",\"was_raw\":%s,\"max_disparity\":%d",
                       result->was_raw ? "true" : "false", result->max_disparity);
    if (result->taken_as_fisheye)
        smrf_buffer_puts(out, ",\"taken_as_fisheye\":true");
    if (result->min_disparity)
        smrf_buffer_printf(out, ",\"min_disparity\":%d", result->min_disparity);
    smrf_decimal_write(out, ",\"row_offset_px\":", result->row_offset_px, 2);
    if (answer->model &&
        (answer->outputs & (SMRF_OUTPUT_LABELS | SMRF_OUTPUT_BELIEFS | SMRF_OUTPUT_OBJECTS)))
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
    write_head(encoding->out, encoding->answer);
    write_outputs(encoding);
    write_tail(encoding->out, encoding->answer, smrf_now_ms() - start_ms);
    return SMRF_OK;
}

smrf_status_t smrf_encode_planes(const smrf_encoding_t *encoding)
{
    smrf_buffer_puts(encoding->out, "{");
    smrf_write_geometry(encoding->out, encoding->result);
    smrf_buffer_puts(encoding->out, ",\"disparity\":\"a * (x - x0) + b * (y - y0) + c\"");
    write_planes(encoding->out, encoding->result);
    smrf_buffer_puts(encoding->out, "}\n");
    return SMRF_OK;
}
