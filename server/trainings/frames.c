#include "server/trainings/frames.h"

#include "core/base/numbers.h"
#include "host/log.h"
#include "proto/masks/label_map.h"

#include <stdlib.h>

#define MOST_APPROVED 2000   /* the newest; more would not fit in the memory of a training */
#define UNLABELLED_SPREAD 10 /* one job is taken of up to this many */
#define PAGE_JOBS 500
#define DECODED_BYTES_PER_PIXEL (12 + SMRF_LABEL_MAP_BYTES_PER_PIXEL) /* views, mask and labels */

/* A model stays held until the next is, so that a run of jobs loads theirs once. */
static smrf_status_t hold_classes(smrf_training_frames_t *frames, smrf_error_t *error,
                                  const smrf_job_t *job)
{
    smrf_job_classes_t own = {0};
    const smrf_status_t status = smrf_job_classes_hold(&own, error, frames->server, job);
    smrf_job_classes_release(&frames->job_classes);
    frames->job_classes = own;
    return status;
}

static smrf_status_t fail_changed(smrf_error_t *error, const char *id)
{
    return smrf_fail(error, SMRF_STALE, "job_changed",
                     "job %s was deleted, corrected or withdrawn while the training read it", id);
}

static smrf_status_t load_labels(smrf_map_u8_t *labels, smrf_error_t *error,
                                 smrf_training_frames_t *frames, const smrf_job_t *found)
{
    smrf_job_t job = *found;
    smrf_buffer_t png = {0};
    smrf_status_t status =
        smrf_corrected_labels(&png, &job, error, smrf_jobs_store(frames->server));
    if (status == SMRF_OK &&
        (!job.approved || job.corrections_version != found->corrections_version))
        status = fail_changed(error, job.id);
    if (status == SMRF_OK)
        status = hold_classes(frames, error, &job);
    *labels = smrf_arena_map_u8(&frames->memory, job.width, job.height);
    const smrf_model_t *view = frames->job_classes.model;
    if (status == SMRF_OK)
        status = smrf_label_map_decode(*labels, error, &frames->memory,
                                       (smrf_image_file_t){"labels.png", smrf_buffer_bytes(&png)},
                                       view->class_count);
    smrf_buffer_release(&png);
    if (status != SMRF_OK)
        return status;
    uint8_t codes[UINT8_MAX + 1];
    smrf_codes_of_view(codes, frames->classes, frames->job_classes.held->model, view);
    for (int y = 0; y < labels->height; y++)
        for (int x = 0; x < labels->width; x++)
            SMRF_ROW(*labels, y)[x] = codes[SMRF_ROW(*labels, y)[x]];
    return SMRF_OK;
}

smrf_status_t smrf_training_frame_load(smrf_labelled_frame_t *frame, smrf_error_t *error,
                                       smrf_training_frames_t *frames, int index)
{
    const smrf_job_t *job = &frames->items[index].job;
    *frame = (smrf_labelled_frame_t){.source = !job->approved};
    smrf_job_request_release(&frames->loaded);
    smrf_arena_reset(&frames->memory);
    if (atomic_load(frames->cancel))
        return smrf_fail(error, SMRF_CANCELLED, "cancelled", "the training was cancelled");
    smrf_status_t status =
        smrf_job_inputs_load(&frames->loaded, error, smrf_jobs_store(frames->server), job->id);
    if (status == SMRF_OK)
        status =
            smrf_request_decode(&frame->input, error, frames->workspace, &frames->loaded.request);
    if (status == SMRF_OK && job->approved)
        status = load_labels(&frame->labels, error, frames, job);
    frame->unchecked = !frames->loaded.request.options.check_pair;
    return smrf_job_is_gone(status, error) ? fail_changed(error, job->id) : status;
}

typedef struct {
    smrf_buffer_t *items;
    int listed, every;
} listing_t;

static void take_job(void *data, const smrf_job_t *job, const smrf_job_texts_t *texts)
{
    (void)texts;
    listing_t *listing = data;
    if (listing->listed++ % listing->every == 0)
        smrf_buffer_append(listing->items, &(smrf_training_frame_t){.job = *job},
                           sizeof(smrf_training_frame_t));
}

/* Ids are random, so whatever is cut from the end of this order is a fair sample. */
static int by_kind_and_id(const void *first, const void *second)
{
    const smrf_job_t *a = &((const smrf_training_frame_t *)first)->job;
    const smrf_job_t *b = &((const smrf_training_frame_t *)second)->job;
    return a->approved != b->approved ? b->approved - a->approved : strcmp(a->id, b->id);
}

/* Takes one in so many of the newest done jobs, up to most of them. */
static smrf_status_t list_jobs(smrf_buffer_t *items, smrf_error_t *error, smrf_store_t *store,
                               bool approved, int most, int every)
{
    const smrf_job_filter_t filter = {
        .approved = &approved, .statuses = 1u << SMRF_JOB_DONE, .sort = SMRF_SORT_NEWEST};
    listing_t listing = {items, 0, every};
    smrf_job_cursor_t cursor = {0};
    smrf_status_t status = SMRF_OK;
    for (bool more = most > 0; more && status == SMRF_OK;) {
        status =
            smrf_store_list(&cursor, error, store, &filter,
                            smrf_min(PAGE_JOBS, most * every - listing.listed), take_job, &listing);
        more = *cursor.text && listing.listed < most * every;
    }
    return status == SMRF_OK ? smrf_buffer_check(items, error) : status;
}

static smrf_status_t list_frames(smrf_training_frames_t *frames, smrf_error_t *error,
                                 int most_unlabelled)
{
    smrf_store_t *store = smrf_jobs_store(frames->server);
    smrf_buffer_t items = {0};
    smrf_store_totals_t totals = {0};
    smrf_status_t status = smrf_store_totals(&totals, error, store);
    if (status == SMRF_OK)
        status = list_jobs(&items, error, store, true, MOST_APPROVED, 1);
    const int64_t others =
        totals.jobs[SMRF_JOB_DONE] - (int64_t)(items.size / sizeof *frames->items);
    const int every =
        (int)smrf_clampf((float)others / (float)smrf_max(most_unlabelled, 1), 1, UNLABELLED_SPREAD);
    if (status == SMRF_OK)
        status = list_jobs(&items, error, store, false, most_unlabelled, every);
    frames->items = (smrf_training_frame_t *)items.data;
    frames->count = (int)(items.size / sizeof *frames->items);
    if (frames->count)
        qsort(frames->items, (size_t)frames->count, sizeof *frames->items, by_kind_and_id);
    return status;
}

static uint64_t classes_named_in(smrf_map_u8_t labels, const smrf_class_map_t *classes)
{
    uint64_t named = 0;
    for (int y = 0; labels.data && y < labels.height; y++)
        for (int x = 0; x < labels.width; x++) {
            const uint64_t set = classes->sets[SMRF_ROW(labels, y)[x]];
            named |= set & (set - 1) ? 0 : set;
        }
    return named;
}

static smrf_status_t look_at(smrf_training_frames_t *frames, smrf_error_t *error, int index,
                             const smrf_model_t *parent)
{
    smrf_training_frame_t *item = &frames->items[index];
    smrf_labelled_frame_t frame;
    const smrf_status_t status = smrf_training_frame_load(&frame, error, frames, index);
    if (status != SMRF_OK)
        return status;
    uint8_t descriptor[SMRF_MAX_DESCRIPTOR_BYTES];
    smrf_descriptor_make(descriptor, frame.input.left, (smrf_map_u8_t){0}, NULL);
    memcpy(&item->appearance, descriptor, sizeof item->appearance);
    item->classes = classes_named_in(frame.labels, frames->classes);
    frames->has_fine_jobs |=
        item->job.approved && frames->job_classes.model != frames->job_classes.held->model;
    smrf_params_t params = smrf_params_default();
    params.model = parent;
    const size_t pixels = (size_t)item->job.width * (size_t)item->job.height;
    const size_t bytes = smrf_infer_bytes(item->job.width, item->job.height, &params) +
                         frames->loaded.file.size + DECODED_BYTES_PER_PIXEL * pixels;
    frames->frame_bytes = bytes > frames->frame_bytes ? bytes : frames->frame_bytes;
    return SMRF_OK;
}

/* Whether a model has more classes, and all of these with the finer ones in their places: as has a
 * team's own that was derived from the parent. */
static bool extends(const smrf_model_t *model, const smrf_class_map_t *classes)
{
    bool has_all =
        model->class_count > classes->classes.count && model->fine.count >= classes->fine.count;
    for (int c = 0; has_all && c < classes->classes.count; c++)
        has_all = smrf_model_find_class(model, classes->classes.names[c]) >= 0;
    for (int c = 0; has_all && c < classes->fine.count; c++)
        has_all = strcmp(model->fine.names[c], classes->fine.names[c]) == 0;
    return has_all;
}

/* All classes come first, since a label's set of classes depends on which there are. */
static smrf_status_t gather_classes(smrf_training_frames_t *frames, smrf_error_t *error)
{
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < frames->count && frames->items[i].job.approved && status == SMRF_OK; i++) {
        if (hold_classes(frames, error, &frames->items[i].job) != SMRF_OK)
            continue;
        const smrf_model_t *model = frames->job_classes.held->model;
        if (extends(model, frames->classes))
            smrf_class_map_of_model(frames->classes, model);
        status =
            smrf_classes_include_view(frames->classes, error, model, frames->job_classes.model);
    }
    return status;
}

smrf_status_t smrf_training_frames_find(smrf_training_frames_t *frames, smrf_error_t *error,
                                        const smrf_frame_survey_t *survey)
{
    smrf_status_t status = list_frames(frames, error, survey->most_unlabelled);
    if (status == SMRF_OK && survey->adds_classes)
        status = gather_classes(frames, error);
    int kept = 0;
    for (int i = 0; i < frames->count && status == SMRF_OK; i++) {
        status = look_at(frames, error, i, survey->parent);
        if (status == SMRF_OK) {
            frames->approved_count += frames->items[i].job.approved;
            frames->items[kept++] = frames->items[i];
        } else if (status != SMRF_CANCELLED && status != SMRF_NO_MEMORY && status != SMRF_BUSY) {
            smrf_log(SMRF_LOG_WARNING, "training_frame_skipped", "job %s: %s",
                     frames->items[i].job.id, error->detail);
            frames->unreadable += status != SMRF_STALE;
            status = SMRF_OK;
        }
    }
    frames->count = kept;
    smrf_frames_find_clips(frames->items, frames->count);
    return status;
}

void smrf_training_frames_release(smrf_training_frames_t *frames)
{
    smrf_job_request_release(&frames->loaded);
    smrf_job_classes_release(&frames->job_classes);
    smrf_arena_release(&frames->memory);
    free(frames->items);
}
