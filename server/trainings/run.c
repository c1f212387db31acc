#include "server/trainings/run.h"

#include "core/learn/label/architecture.h"
#include "host/catalog/versions.h"
#include "host/json_file.h"
#include "server/trainings/comparison.h"
#include "server/trainings/learning.h"

#include <stdlib.h>

#define MOST_ANCESTORS 1000 /* ends a walk through cards that were edited into a loop */

typedef struct {
    smrf_server_t *server;
    smrf_training_records_t *records;
    const json_t *record;
    smrf_class_map_t classes;
    smrf_training_frames_t frames;
    /* rival is what the training's name serves, or the model of a later comparison. */
    const smrf_held_model_t *parent, *teacher, *rival, *candidate;
    json_t *comparisons;
} run_t;

/* The version that a {"name", "version"} of the record names. */
static smrf_status_t hold_member(const smrf_held_model_t **held, smrf_error_t *error,
                                 const run_t *run, const char *member)
{
    const json_t *reference = json_object_get(run->record, member);
    return smrf_registry_hold_version(held, error, run->server->models,
                                      smrf_json_string_of(reference, "name"),
                                      smrf_json_string_of(reference, "version"));
}

static double option(const run_t *run, const char *name)
{
    return json_number_value(json_object_get(json_object_get(run->record, "options"), name));
}

static void mark_listed(smrf_training_frames_t *frames, const json_t *ids)
{
    for (size_t k = 0; k < json_array_size(ids); k++) {
        const char *id = json_string_value(json_array_get(ids, k));
        for (int i = 0; id && i < frames->count; i++)
            frames->items[i].seen |= strcmp(frames->items[i].job.id, id) == 0;
    }
}

/* Marks the frames whose labels a model or its ancestors have learned. Only the candidate's own
 * unlabelled frames count, or a small fleet would soon have no frame left to score on. */
static void mark_seen(run_t *run, const smrf_held_model_t *held)
{
    json_t *card = NULL;
    const char *version = held ? held->version : "";
    for (int i = 0; *version && i < MOST_ANCESTORS; i++) {
        json_t *child = card;
        smrf_version_card(&card, &(smrf_error_t){0}, run->server->models, version);
        json_decref(child);
        mark_listed(&run->frames, json_object_get(card, "approved_jobs"));
        if (i == 0 && held == run->candidate)
            mark_listed(&run->frames, json_object_get(card, "unlabelled_jobs"));
        version = smrf_json_string_of(json_object_get(card, "parent"), "version");
    }
    json_decref(card);
}

static smrf_status_t find_frames(run_t *run, smrf_error_t *error, const smrf_model_t *model,
                                 bool to_learn)
{
    smrf_training_set_progress(run->records, "finding frames", 0);
    smrf_class_map_of_model(&run->classes, model);
    const smrf_frame_survey_t survey = {.parent = run->teacher ? run->teacher->model : model,
                                        .most_unlabelled =
                                            to_learn ? (int)option(run, "unlabelled") : 0,
                                        .adds_classes = to_learn};
    return smrf_training_frames_find(&run->frames, error, &survey);
}

/* Replaces an earlier comparison with the same version. */
static smrf_status_t compare(run_t *run, smrf_error_t *error, const smrf_held_model_t *baseline)
{
    smrf_training_set_progress(run->records, "comparing", 0.95);
    smrf_context_limit_threads(run->frames.workspace->context, 1); /* see measures_alone */
    json_t *comparison = NULL;
    const smrf_status_t status =
        smrf_models_compare(&comparison, error, &run->frames, run->candidate, baseline);
    const size_t index = smrf_comparison_index(run->comparisons, baseline->version);
    json_array_remove(run->comparisons, index);
    if (json_array_insert_new(run->comparisons, index, comparison) != 0 && status == SMRF_OK)
        return smrf_fail_memory(error);
    return status;
}

size_t smrf_comparison_index(const json_t *comparisons, const char *version)
{
    size_t index = 0;
    const json_t *each;
    while ((each = json_array_get(comparisons, index)) &&
           strcmp(smrf_json_string_of(json_object_get(each, "against"), "version"), version) != 0)
        index++;
    return index;
}

static smrf_status_t compare_again(run_t *run, smrf_error_t *error)
{
    smrf_status_t status = smrf_registry_hold_version(&run->candidate, error, run->server->models,
                                                      smrf_json_string_of(run->record, "name"),
                                                      smrf_json_string_of(run->record, "version"));
    if (status == SMRF_OK)
        status = hold_member(&run->rival, error, run, "comparing");
    if (status != SMRF_OK)
        return status;
    status = find_frames(run, error, run->candidate->model, false);
    mark_seen(run, run->candidate);
    mark_seen(run, run->rival);
    if (status == SMRF_OK)
        status = compare(run, error, run->rival);
    if (status != SMRF_OK)
        return status;
    return smrf_training_update(error, run->records,
                                json_pack("{sO}", "comparisons", run->comparisons), true);
}

/* The ids of the seen frames among first to end - 1. */
static json_t *seen_ids(const smrf_training_frames_t *frames, int first, int end)
{
    json_t *ids = json_array();
    for (int i = first; ids && i < end; i++) {
        if (frames->items[i].seen &&
            json_array_append_new(ids, json_string(frames->items[i].job.id)) != 0) {
            json_decref(ids);
            ids = NULL;
        }
    }
    return ids;
}

/* A bit for each class of the new net that the parent cannot find yet. Its own come first. */
static uint64_t new_classes(const smrf_model_t *parent)
{
    const int count = smrf_model_net_classes(parent);
    return ~(UINT64_MAX >> (64 - count)) |
           (parent->net.head ? 0 : smrf_net_copied_classes(parent->net.trunk, count));
}

/* Withholds frames, and then leaves none marked as seen. A teacher with nothing to label goes. */
static smrf_status_t plan(run_t *run, smrf_error_t *error)
{
    smrf_training_frames_t *frames = &run->frames;
    if (!frames->approved_count)
        return smrf_fail(error, SMRF_CONFLICT, "nothing_approved",
                         "no approved job is left that can be read");
    mark_seen(run, run->parent);
    mark_seen(run, run->rival);
    smrf_frames_withhold(frames->items, frames->count, frames->approved_count,
                         option(run, "held_out"), new_classes(run->parent->model));
    int unlabelled = 0;
    for (int i = 0; i < frames->count; i++) {
        frames->items[i].seen = false;
        unlabelled += i >= frames->approved_count && !frames->items[i].withheld;
    }
    if (!unlabelled) {
        smrf_registry_release(run->teacher);
        run->teacher = NULL;
    }
    return SMRF_OK;
}

/* Gives the members that the new version's card gets. */
static smrf_status_t learn(json_t **card, smrf_error_t *error, run_t *run)
{
    smrf_training_frames_t *frames = &run->frames;
    const smrf_learning_t learning = {frames,
                                      run->records,
                                      run->parent->model,
                                      run->teacher ? run->teacher->model : NULL,
                                      (int)option(run, "steps"),
                                      (int)option(run, "seed")};
    smrf_model_t *model;
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_learn_from_jobs(&model, &file, error, &learning);
    if (status == SMRF_OK)
        status = smrf_registry_add_version(&run->candidate, error, run->server->models,
                                           smrf_json_string_of(run->record, "name"), model->version,
                                           smrf_buffer_bytes(&file));
    smrf_model_destroy(model);
    smrf_buffer_release(&file);
    *card = json_pack(
        "{ss so sb so so}", "training", smrf_json_string_of(run->record, "id"), "teacher",
        smrf_model_reference(run->teacher), "non_commercial",
        run->teacher && smrf_version_is_non_commercial(run->server->models, run->teacher->version),
        "approved_jobs", seen_ids(frames, 0, frames->approved_count), "unlabelled_jobs",
        seen_ids(frames, frames->approved_count, frames->count));
    return status == SMRF_OK && !*card ? smrf_fail_memory(error) : status;
}

static json_t *count_frames(const smrf_training_frames_t *frames, const json_t *card)
{
    const int approved = (int)json_array_size(json_object_get(card, "approved_jobs"));
    int withheld = 0;
    for (int i = 0; i < frames->approved_count; i++)
        withheld += frames->items[i].withheld;
    return json_pack("{si si si si si}", "approved", approved, "unlabelled",
                     (int)json_array_size(json_object_get(card, "unlabelled_jobs")), "held_out",
                     withheld, "over_memory", frames->approved_count - withheld - approved,
                     "unreadable", frames->unreadable);
}

/* A name that is in use is left as it is: that takes a promotion. */
static smrf_status_t serve_if_new(run_t *run, smrf_error_t *error)
{
    const smrf_held_model_t *served = NULL, *candidate = run->candidate;
    const smrf_deployment_t deployment = {.reason = "training",
                                          .by = smrf_json_string_of(run->record, "created_by"),
                                          .replacing = ""};
    bool replaced;
    const smrf_status_t status =
        smrf_registry_put(&served, &replaced, error, run->server->models, candidate->name,
                          (smrf_bytes_t){candidate->file, candidate->file_size}, &deployment);
    smrf_registry_release(served);
    return replaced ? SMRF_OK : status;
}

/* The record gets its version last, so that after a crash before then the training runs again. */
static smrf_status_t publish(run_t *run, smrf_error_t *error, json_t *card)
{
    smrf_status_t status = smrf_training_update(
        error, run->records,
        json_pack("{sO so sO}", "teacher", json_object_get(card, "teacher"), "frames",
                  count_frames(&run->frames, card), "comparisons", run->comparisons),
        true);
    if (status == SMRF_OK)
        status = smrf_version_keep(error, run->server->models, run->candidate, run->parent, card);
    if (status == SMRF_OK)
        status = serve_if_new(run, error);
    if (status != SMRF_OK)
        return status;
    return smrf_training_update(error, run->records,
                                json_pack("{ss}", "version", run->candidate->version), true);
}

static smrf_status_t train(run_t *run, smrf_error_t *error)
{
    smrf_server_t *server = run->server;
    json_t *card = NULL;
    json_array_clear(run->comparisons);
    smrf_registry_hold(&run->rival, error, server->models,
                       smrf_json_string_of(run->record, "name"));
    smrf_status_t status = hold_member(&run->parent, error, run, "from");
    if (status == SMRF_OK && json_is_object(json_object_get(run->record, "teacher")))
        status = hold_member(&run->teacher, error, run, "teacher");
    if (status == SMRF_OK)
        status = find_frames(run, error, run->parent->model, true);
    if (status == SMRF_OK)
        status = plan(run, error);
    if (status == SMRF_OK)
        status = learn(&card, error, run);
    if (status == SMRF_OK) {
        mark_seen(run, run->parent);
        status = compare(run, error, run->parent);
    }
    /* A model that cannot be run here, as for want of its backbone, is only left uncompared. */
    if (status == SMRF_OK && run->rival && strcmp(run->rival->version, run->parent->version) != 0) {
        mark_seen(run, run->rival);
        status = compare(run, error, run->rival);
        status = status == SMRF_UNUSABLE ? SMRF_OK : status;
    }
    if (status == SMRF_OK)
        status = publish(run, error, card);
    json_decref(card);
    return status;
}

smrf_status_t smrf_training_run(smrf_error_t *error, smrf_server_t *server,
                                smrf_training_records_t *records, const json_t *record)
{
    run_t run = {.server = server,
                 .records = records,
                 .record = record,
                 .comparisons = json_deep_copy(json_object_get(record, "comparisons"))};
    run.frames = (smrf_training_frames_t){
        .server = server,
        .workspace = smrf_workspace_create(server->settings->threads, server->settings->isa,
                                           server->rectifiers),
        .cancel = smrf_training_stop_flag(records),
        .classes = &run.classes};
    smrf_status_t status;
    if (!run.frames.workspace || !run.comparisons)
        status = smrf_fail_memory(error);
    else
        status = *smrf_json_string_of(record, "version") ? compare_again(&run, error)
                                                         : train(&run, error);
    const smrf_held_model_t *const holds[] = {run.parent, run.teacher, run.rival, run.candidate};
    for (size_t i = 0; i < sizeof holds / sizeof(void *); i++)
        smrf_registry_release(holds[i]);
    json_decref(run.comparisons);
    smrf_training_frames_release(&run.frames);
    smrf_workspace_destroy(run.frames.workspace);
    return status;
}
