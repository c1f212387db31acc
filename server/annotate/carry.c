/* GET /v1/jobs/{id}/corrections/carried: an earlier frame's saved corrections, moved to this one.
 *
 * They come as exact polygons, so that the annotator can look them over, remove one and save the
 * rest like any hints. A saved polygon is carried on in turn, even from a frame where it changed
 * nothing. The jobs need not have been run as a sequence: they are run as one here. */
#include "core/sequence/carry.h"
#include "core/base/numbers.h"
#include "core/refine/shapes.h"
#include "proto/api/state.h"
#include "proto/masks/label_map.h"
#include "proto/masks/polygons.h"
#include "server/annotate/annotate.h"
#include "server/infer/infer.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_FRAMES_BACK 10
#define MOST_TIES 50      /* jobs of one time that are looked through */
#define TOLERANCE_PX 0.75 /* of the polygons */

typedef struct {
    char from[SMRF_JOB_ID_LENGTH + 1];
} query_t;

const smrf_field_t smrf_carry_fields[] = {
    {"from", SMRF_FIELD_TEXT, offsetof(query_t, from),
     "The job whose corrections to carry; by default the last corrected one of the ten before this",
     .max = SMRF_JOB_ID_LENGTH},
    {0},
};

typedef struct {
    smrf_job_t jobs[MOST_FRAMES_BACK + 1]; /* from the path's back to the corrected one */
    int count;
    smrf_job_classes_t from, to;
    smrf_corrections_t corrections;
    smrf_hints_t hints;
    smrf_buffer_t state, job_labels;
    smrf_arena_t memory;
    smrf_map_u8_t marks, spare;
} carry_t;

static void destroy(void *data)
{
    carry_t *carry = data;
    smrf_arena_release(&carry->memory);
    smrf_buffer_release(&carry->job_labels);
    smrf_buffer_release(&carry->state);
    smrf_hints_release(&carry->hints);
    smrf_corrections_release(&carry->corrections);
    smrf_job_classes_release(&carry->to);
    smrf_job_classes_release(&carry->from);
    free(carry);
}

typedef struct {
    const smrf_job_t *job;
    bool passed;
    char *before;
} search_t;

static void note_job(void *data, const smrf_job_t *job, const smrf_job_texts_t *texts)
{
    (void)texts;
    search_t *search = data;
    if (search->passed && !*search->before)
        memcpy(search->before, job->id, sizeof job->id);
    search->passed |= strcmp(job->id, search->job->id) == 0;
}

/* The job that it named as previous_job, or else its vehicle's last before it; "" for none. */
static smrf_status_t find_before(char id[SMRF_JOB_ID_LENGTH + 1], smrf_error_t *error,
                                 smrf_store_t *store, const smrf_job_t *job)
{
    smrf_job_request_t inputs = {0};
    const smrf_status_t status = smrf_job_inputs_load(&inputs, error, store, job->id);
    snprintf(id, SMRF_JOB_ID_LENGTH + 1, "%s",
             status == SMRF_OK ? smrf_pack_text(&inputs.pack, SMRF_PREVIOUS_JOB) : "");
    smrf_job_request_release(&inputs);
    if (status != SMRF_OK || *id)
        return status;
    const int64_t until_ns = job->time_ns + 1;
    const smrf_job_filter_t filter = {
        .vehicle = job->vehicle, .until_ns = &until_ns, .sort = SMRF_SORT_LAST_CAPTURED};
    return smrf_store_list(&(smrf_job_cursor_t){0}, error, store, &filter, MOST_TIES, note_job,
                           &(search_t){job, false, id});
}

/* Leaves the path's job alone in the list where none is found. A frame that failed is passed over.
 */
static smrf_status_t find_source(carry_t *carry, smrf_error_t *error,
                                 const smrf_exchange_t *exchange)
{
    smrf_job_t job = carry->jobs[0];
    for (int back = 0; back < MOST_FRAMES_BACK; back++) {
        char id[SMRF_JOB_ID_LENGTH + 1];
        smrf_status_t status = find_before(id, error, smrf_jobs_store(exchange->server), &job);
        if (status == SMRF_OK && *id)
            status = smrf_job_open(&job, error, exchange, id);
        if (status != SMRF_OK && !smrf_job_is_gone(status, error))
            return status;
        if (status != SMRF_OK || !*id)
            break;
        if (job.status == SMRF_JOB_DONE)
            carry->jobs[carry->count++] = job;
        if (job.status == SMRF_JOB_DONE && job.corrections_version)
            return SMRF_OK;
    }
    carry->count = 1;
    return SMRF_OK;
}

/* Runs a job's pair as the frame after the last one that was run here. */
static smrf_status_t run_frame(smrf_answer_t *answer, smrf_error_t *error,
                               smrf_exchange_t *exchange, const smrf_job_t *job)
{
    carry_t *carry = exchange->data;
    smrf_job_request_t loaded = {0};
    smrf_status_t status = smrf_job_request_load(&loaded, error, exchange->server, job);
    smrf_parts_take(&loaded.pack.parts, SMRF_PREVIOUS_PART);
    loaded.request.previous = smrf_buffer_bytes(&carry->state);
    loaded.request.want = SMRF_WANT_SEQUENCE | SMRF_WANT_LABELS;
    loaded.request.options.outputs = SMRF_OUTPUT_LABELS;
    loaded.request.options.check_pair = false; /* it was accepted once */
    if (status == SMRF_OK)
        status =
            smrf_worker_run(answer, error, exchange->server, exchange->worker, &loaded.request);
    smrf_job_request_release(&loaded);
    if (status != SMRF_OK)
        return status;
    smrf_buffer_clear(&carry->state);
    smrf_buffer_append(&carry->state, answer->result.sequence.state,
                       answer->result.sequence.state_size);
    return smrf_buffer_check(&carry->state, error);
}

typedef struct {
    smrf_map_u8_t marks, saved;
    int label;
} marking_t;

static void mark_span(void *data, int y, smrf_span_t span)
{
    const marking_t *marking = data;
    for (int x = span.first; x <= span.last; x++)
        if (SMRF_ROW(marking->saved, y)[x] == marking->label)
            SMRF_ROW(marking->marks, y)[x] = (uint8_t)marking->label;
}

/* Marks what the corrections changed, and their hints' own pixels. fresh serves a job that has no
 * labels of its own. */
static smrf_status_t mark_corrections(carry_t *carry, smrf_error_t *error, smrf_map_u8_t fresh)
{
    const smrf_map_u8_t marks = carry->marks, saved = carry->spare;
    const smrf_model_t *model = carry->from.model;
    smrf_copy_labels(marks, fresh);
    smrf_status_t status = smrf_label_map_decode(
        saved, error, &carry->memory, (smrf_image_file_t){"labels.png", carry->corrections.labels},
        model->class_count);
    if (status == SMRF_OK && carry->job_labels.size)
        status = smrf_label_map_decode(
            marks, error, &carry->memory,
            (smrf_image_file_t){"labels.png", smrf_buffer_bytes(&carry->job_labels)},
            model->class_count);
    if (status == SMRF_OK)
        status = smrf_hints_read(&carry->hints, error, carry->corrections.pack.head, model);
    smrf_tracer_t tracer;
    if (status == SMRF_OK && !smrf_tracer_init(&tracer, &carry->memory, marks.width, marks.height))
        status = smrf_fail_memory(error);
    if (status != SMRF_OK)
        return status;
    for (int y = 0; y < marks.height; y++)
        for (int x = 0; x < marks.width; x++) {
            const uint8_t label = SMRF_ROW(saved, y)[x];
            SMRF_ROW(marks, y)[x] = label == SMRF_ROW(marks, y)[x] ? SMRF_NO_LABEL : label;
        }
    for (const smrf_hint_t *hint = carry->hints.items;
         hint < carry->hints.items + carry->hints.count; hint++)
        if (!hint->negative)
            smrf_trace_hint(&tracer, hint, mark_span, &(marking_t){marks, saved, hint->label});
    return SMRF_OK;
}

/* A traced polygon runs between pixels, and a hint's through their centres, taking in the line. So
 * a region first loses its last column and row, which the hint then gives back. */
static void trim_marks(smrf_map_u8_t marks)
{
    for (int y = 0; y < marks.height; y++) {
        uint8_t *row = SMRF_ROW(marks, y);
        const uint8_t *below = y + 1 < marks.height ? row + marks.stride : NULL;
        for (int x = 0; x < marks.width; x++)
            if (!below || x + 1 == marks.width || row[x + 1] != row[x] || below[x] != row[x] ||
                below[x + 1] != row[x])
                row[x] = SMRF_NO_LABEL;
    }
}

static int larger_first(const void *first, const void *second)
{
    const smrf_polygon_t *a = first, *b = second;
    if (a->extent.area != b->extent.area)
        return a->extent.area > b->extent.area ? -1 : 1;
    return memcmp(a->corners, b->corners, sizeof *a->corners);
}

/* Takes up to half of what a list of hints may hold, which leaves the annotator the rest. Classes
 * that this job lacks are left out. */
static smrf_status_t write_hints(smrf_buffer_t *out, smrf_error_t *error, smrf_exchange_t *exchange)
{
    carry_t *carry = exchange->data;
    const smrf_polygon_params_t params = {TOLERANCE_PX, SMRF_LEAST_POLYGON_PX, exchange->cancel};
    smrf_polygons_t polygons;
    trim_marks(carry->marks);
    const smrf_status_t status =
        smrf_polygons_trace(&polygons, error, &carry->memory, carry->marks, &params);
    if (status != SMRF_OK || !polygons.count)
        return status;
    qsort(polygons.items, (size_t)polygons.count, sizeof *polygons.items, larger_first);
    int hints = 0, points = 0;
    for (const smrf_polygon_t *polygon = polygons.items;
         polygon < polygons.items + polygons.count && hints < SMRF_MAX_HINTS / 2; polygon++) {
        const char *name = carry->from.model->class_names[polygon->label];
        if (smrf_model_find_class(carry->to.model, name) < 0 ||
            points + polygon->count > SMRF_MAX_HINT_POINTS / 2)
            continue;
        points += polygon->count;
        smrf_buffer_puts(out, hints++ ? ",{\"polygon\":[" : "{\"polygon\":[");
        for (int i = 0; i < polygon->count; i++)
            smrf_buffer_printf(out, "%s[%d,%d]", i ? "," : "", polygon->corners[i].x,
                               polygon->corners[i].y);
        smrf_buffer_puts(out, "],\"spread\":false,\"class\":");
        smrf_json_write(out, smrf_json_text(name));
        smrf_buffer_puts(out, "}");
    }
    return SMRF_OK;
}

static smrf_status_t reply_hints(smrf_exchange_t *exchange, smrf_error_t *error, bool follows)
{
    const carry_t *carry = exchange->data;
    smrf_buffer_t out = {0};
    smrf_buffer_puts(&out, "{\"from\":");
    smrf_json_write(&out,
                    carry->count > 1 ? json_string(carry->jobs[carry->count - 1].id) : json_null());
    smrf_buffer_printf(&out, ",\"follows\":%s,\"hints\":[", follows ? "true" : "false");
    smrf_status_t status = follows ? write_hints(&out, error, exchange) : SMRF_OK;
    smrf_buffer_puts(&out, "]}\n");
    if (status == SMRF_OK)
        status = smrf_reply_buffer(exchange, error, 200, SMRF_JSON_TYPE, &out);
    smrf_buffer_release(&out);
    return status;
}

static smrf_status_t move_marks(smrf_exchange_t *exchange, smrf_error_t *error)
{
    carry_t *carry = exchange->data;
    const smrf_job_t *source = &carry->jobs[carry->count - 1];
    smrf_workspace_t *workspace = exchange->worker->workspace;
    smrf_answer_t answer;
    smrf_status_t status = run_frame(&answer, error, exchange, source);
    if (status != SMRF_OK)
        return status;
    carry->marks = smrf_arena_map_u8(&carry->memory, source->width, source->height);
    carry->spare = smrf_arena_map_u8(&carry->memory, source->width, source->height);
    status = carry->memory.failed ? smrf_fail_memory(error)
                                  : mark_corrections(carry, error, answer.result.labels);
    for (int i = carry->count - 2; i >= 0 && status == SMRF_OK; i--) {
        status = run_frame(&answer, error, exchange, &carry->jobs[i]);
        if (status != SMRF_OK || answer.result.sequence.link != SMRF_LINK_FOLLOWS)
            return status == SMRF_OK ? reply_hints(exchange, error, false) : status;
        const smrf_map_u8_t moved = carry->spare;
        if (!smrf_carry_marks(moved, &workspace->context->scratch, &answer.result,
                              smrf_rectifier_used(workspace->camera.rectifier, &answer.result),
                              carry->marks))
            status = smrf_fail_memory(error);
        carry->spare = carry->marks;
        carry->marks = moved;
    }
    return status == SMRF_OK ? reply_hints(exchange, error, true) : status;
}

static smrf_status_t load_source(carry_t *carry, smrf_error_t *error, smrf_server_t *server)
{
    const smrf_job_t *source = &carry->jobs[carry->count - 1];
    smrf_store_t *store = smrf_jobs_store(server);
    smrf_status_t status = smrf_job_classes_hold(&carry->from, error, server, source);
    if (status == SMRF_OK)
        status = smrf_job_classes_hold(&carry->to, error, server, &carry->jobs[0]);
    if (status == SMRF_OK)
        status = smrf_corrections_load(&carry->corrections, error, store, source->id);
    if (status != SMRF_OK)
        return status;
    status = smrf_job_stored_map(&carry->job_labels, error, store, source->id, "labels.png");
    return status == SMRF_NOT_FOUND ? SMRF_OK : status;
}

smrf_status_t smrf_corrections_carry(smrf_exchange_t *exchange, smrf_error_t *error)
{
    carry_t *carry = exchange->data = calloc(1, sizeof *carry);
    if (!carry)
        return smrf_fail_memory(error);
    exchange->release = destroy;
    query_t query;
    smrf_status_t status =
        smrf_exchange_fields(exchange, error, smrf_carry_fields, &query, NULL, NULL);
    if (status == SMRF_OK)
        status = smrf_annotate_open(&carry->jobs[carry->count++], error, exchange);
    if (status == SMRF_OK && *query.from) {
        smrf_job_t *source = &carry->jobs[carry->count++];
        status = smrf_job_open(source, error, exchange, query.from);
        if (status == SMRF_OK && !source->corrections_version)
            status = smrf_fail(error, SMRF_CONFLICT, "no_corrections",
                               "job %s has no saved corrections to carry", source->id);
    } else if (status == SMRF_OK) {
        status = find_source(carry, error, exchange);
    }
    if (status == SMRF_OK && carry->count == 1)
        return reply_hints(exchange, error, false);
    if (status == SMRF_OK)
        status = load_source(carry, error, exchange->server);
    return status == SMRF_OK ? smrf_exchange_then(exchange, SMRF_ON_WORKER, move_marks) : status;
}
