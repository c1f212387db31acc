#include "server/annotate/import/frame_jobs.h"

#include "proto/masks/frame_name.h"

#include <stdlib.h>
#include <string.h>

#define PAGE_JOBS 1000
#define SEVERAL (-1) /* in place of an index */

static const char *without_folder(const char *stem)
{
    const char *slash = strchr(stem, '/');
    return slash ? slash + 1 : NULL;
}

static bool add_key(json_t *table, const char *key, int frame)
{
    const json_int_t index = json_object_get(table, key) ? SEVERAL : frame;
    return json_object_set_new(table, key, json_integer(index)) == 0;
}

smrf_status_t smrf_frame_jobs_init(smrf_frame_jobs_t *matches, smrf_error_t *error,
                                   const smrf_label_file_t *file)
{
    *matches = (smrf_frame_jobs_t){calloc((size_t)file->frame_count, sizeof *matches->frames),
                                   json_object(), json_object()};
    bool good = matches->frames;
    for (int i = 0; i < file->frame_count && good; i++) {
        const char *stem = file->frames[i].stem;
        good = add_key(matches->whole, stem, i);
        while (good && (stem = without_folder(stem)))
            good = add_key(matches->endings, stem, i);
    }
    return good ? SMRF_OK : smrf_fail_memory(error);
}

void smrf_frame_jobs_release(smrf_frame_jobs_t *matches)
{
    free(matches->frames);
    json_decref(matches->whole);
    json_decref(matches->endings);
    *matches = (smrf_frame_jobs_t){0};
}

/* Returns whether any frame has that key. */
static bool claim(smrf_frame_jobs_t *matches, const json_t *table, const char *key,
                  smrf_match_kind_t kind, const smrf_job_t *job)
{
    const json_t *index = json_object_get(table, key);
    if (!index || json_integer_value(index) == SEVERAL)
        return index;
    smrf_frame_job_t *match = &matches->frames[json_integer_value(index)];
    if (kind > match->kind)
        *match = (smrf_frame_job_t){.kind = kind};
    if (kind == match->kind && match->count++ == 0)
        memcpy(match->id, job->id, sizeof match->id);
    return true;
}

/* A job goes to one frame at most: the first that these steps find. */
void smrf_frame_jobs_offer(void *data, const smrf_job_t *job, const smrf_job_texts_t *texts)
{
    (void)texts;
    smrf_frame_jobs_t *matches = data;
    if (claim(matches, matches->whole, job->id, SMRF_MATCH_ID, job) ||
        claim(matches, matches->endings, job->id, SMRF_MATCH_ID, job) || !*job->name)
        return;
    char stem[SMRF_FRAME_NAME_BYTES];
    smrf_frame_name_make_safe(stem, job->name);
    stem[smrf_frame_name_stem(stem)] = 0;
    bool found = claim(matches, matches->whole, stem, SMRF_MATCH_NAME, job) ||
                 claim(matches, matches->endings, stem, SMRF_MATCH_ENDING, job);
    for (const char *ending = stem; !found && (ending = without_folder(ending));)
        found = claim(matches, matches->whole, ending, SMRF_MATCH_ENDING, job);
}

smrf_status_t smrf_frame_jobs_find(smrf_frame_jobs_t *matches, smrf_error_t *error,
                                   smrf_store_t *store, const smrf_job_filter_t *filter)
{
    smrf_job_cursor_t cursor = {""};
    smrf_status_t status;
    do
        status = smrf_store_list(&cursor, error, store, filter, PAGE_JOBS, smrf_frame_jobs_offer,
                                 matches);
    while (status == SMRF_OK && *cursor.text);
    return status;
}

smrf_status_t smrf_frame_job_check(smrf_error_t *error, const smrf_frame_job_t *match)
{
    if (match->count == 0)
        return smrf_fail(error, SMRF_NOT_FOUND, "unknown_frame",
                         "no done job has this frame's name and no other frame's; name the image "
                         "as it was uploaded, or by its job's id");
    if (match->count > 1)
        return smrf_fail(error, SMRF_CONFLICT, "ambiguous_frame",
                         "%d jobs have this frame's name; choose among them with filters, such as "
                         "vehicle, since and until, or name the image by its job's id",
                         match->count);
    return SMRF_OK;
}
