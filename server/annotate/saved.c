#include "server/annotate/saved.h"

#include "host/timestamp.h"
#include "proto/image/write.h"

#define LABELS_PART "labels"
#define BASE_PART "base"
#define INSTANCES_PART "instances"

static smrf_bytes_t part_of(const smrf_pack_t *pack, const char *name)
{
    const smrf_part_t *part = smrf_parts_find(&pack->parts, name, 0);
    return part ? part->bytes : (smrf_bytes_t){0};
}

static smrf_status_t parse(smrf_corrections_t *corrections, smrf_error_t *error)
{
    const smrf_status_t status =
        smrf_pack_parse(&corrections->pack, error, smrf_buffer_bytes(&corrections->file));
    corrections->labels = part_of(&corrections->pack, LABELS_PART);
    corrections->base = part_of(&corrections->pack, BASE_PART);
    corrections->instances = part_of(&corrections->pack, INSTANCES_PART);
    if (status == SMRF_OK && corrections->labels.size)
        return SMRF_OK;
    return smrf_fail(error, SMRF_INTERNAL, "job_damaged",
                     "the corrections of job %s cannot be read", corrections->job.id);
}

smrf_status_t smrf_corrections_load(smrf_corrections_t *corrections, smrf_error_t *error,
                                    smrf_store_t *store, const char *id)
{
    const smrf_status_t status =
        smrf_store_corrections(&corrections->file, &corrections->job, error, store, id);
    return status == SMRF_OK && corrections->job.corrections_version > 0 ? parse(corrections, error)
                                                                         : status;
}

void smrf_corrections_release(smrf_corrections_t *corrections)
{
    smrf_pack_release(&corrections->pack);
    smrf_buffer_release(&corrections->file);
    *corrections = (smrf_corrections_t){.job = corrections->job};
}

smrf_status_t smrf_corrections_write(smrf_corrections_t *corrections, smrf_error_t *error,
                                     const smrf_new_corrections_t *fresh)
{
    char now[SMRF_TIMESTAMP_SIZE];
    smrf_timestamp_format(now, smrf_timestamp_now_ms() * 1000000);
    smrf_buffer_t labels = {0}, instances = {0}, file = {0};
    smrf_parts_t parts = {0};
    smrf_png_write_u8(&labels, fresh->labels);
    smrf_status_t status = smrf_buffer_check(&labels, error);
    if (status == SMRF_OK)
        status = smrf_parts_add(&parts, error, LABELS_PART, NULL, smrf_buffer_bytes(&labels));
    const smrf_bytes_t base = fresh->base.size ? fresh->base : smrf_buffer_bytes(&labels);
    if (status == SMRF_OK && (fresh->base.size || fresh->is_mask))
        status = smrf_parts_add(&parts, error, BASE_PART, NULL, base);
    if (status == SMRF_OK && fresh->instances.data) {
        smrf_png_write(&instances, NULL, smrf_rows_of_u16(&fresh->instances));
        file.failed |= instances.failed;
        status = smrf_parts_add(&parts, error, INSTANCES_PART, NULL, smrf_buffer_bytes(&instances));
    }
    if (status == SMRF_OK) {
        smrf_pack_write(&file,
                        json_pack("{so ss? ss sb}", "hints",
                                  fresh->hints ? json_incref(fresh->hints) : json_array(), "author",
                                  *fresh->author ? fresh->author : NULL, "saved_at", now, "mask",
                                  fresh->is_mask),
                        &parts);
        status = smrf_buffer_check(&file, error);
    }
    smrf_buffer_release(&labels);
    smrf_buffer_release(&instances);
    smrf_corrections_release(corrections);
    corrections->file = file;
    return status == SMRF_OK ? parse(corrections, error) : status;
}

smrf_status_t smrf_corrected_labels(smrf_buffer_t *out, smrf_job_t *job, smrf_error_t *error,
                                    smrf_store_t *store)
{
    smrf_corrections_t corrections = {0};
    smrf_status_t status = smrf_corrections_load(&corrections, error, store, job->id);
    if (status == SMRF_OK)
        *job = corrections.job;
    if (status == SMRF_OK && corrections.labels.size)
        smrf_buffer_append(out, corrections.labels.data, corrections.labels.size);
    else if (status == SMRF_OK)
        status = smrf_job_stored_map(out, error, store, job->id, "labels.png");
    smrf_corrections_release(&corrections);
    if (status == SMRF_NOT_FOUND && !smrf_job_is_gone(status, error))
        return smrf_fail(error, SMRF_CONFLICT, "no_labels",
                         "job %s was run without labels among its outputs; saving corrections, "
                         "even with no hints, makes them",
                         job->id);
    return status == SMRF_OK ? smrf_buffer_check(out, error) : status;
}
