#include "host/store/admin/each_job.h"
#include "host/store/upkeep.h"

static smrf_status_t read_back(smrf_error_t *error, smrf_store_t *store, const smrf_blob_t *blob)
{
    smrf_buffer_t copy = {0};
    smrf_status_t status = smrf_bucket_read(&copy, error, store->options.bucket, store->name, blob);
    if (status == SMRF_OK && !smrf_blob_matches(blob, smrf_buffer_bytes(&copy)))
        status = SMRF_NOT_FOUND;
    smrf_buffer_release(&copy);
    return status != SMRF_NOT_FOUND
               ? status
               : smrf_fail(error, SMRF_BUSY, "storage_unavailable",
                           "the bucket did not give %s back as it was written", blob->name);
}

static smrf_status_t move_file(smrf_buffer_t *scratch, smrf_error_t *error,
                               const smrf_store_pass_t *pass, const smrf_job_t *job,
                               smrf_job_file_t file)
{
    smrf_store_t *store = pass->store;
    smrf_blob_t blob = job->files[file];
    if (!smrf_blob_folder_has(&store->frames, blob.name))
        return SMRF_OK;
    smrf_status_t status = smrf_store_read_file(scratch, error, store, job, file);
    if (status != SMRF_OK)
        return status;
    const smrf_bytes_t bytes = smrf_buffer_bytes(scratch);
    blob.size = (int64_t)bytes.size;
    blob.checksum = smrf_checksum(0, bytes);
    status = smrf_store_write(error, store, blob.name, &bytes, 1);
    if (status == SMRF_OK)
        status = read_back(error, store, &blob);

    /* The daemon may have deleted the job meanwhile. */
    if (smrf_store_discard(store, blob.name))
        return SMRF_OK;
    if (status == SMRF_OK && !smrf_blob_folder_remove(&store->frames, blob.name))
        status =
            smrf_fail(error, SMRF_INTERNAL, "file_error",
                      "%s is in the bucket, but cannot be removed from the data folder", blob.name);
    if (status == SMRF_OK)
        smrf_store_report_file(pass->report, bytes.size);
    return status;
}

smrf_status_t smrf_store_move(smrf_store_report_t *report, smrf_error_t *error, smrf_store_t *store)
{
    if (!atomic_load(&store->bound))
        return smrf_fail(error, SMRF_CONFLICT, "data_dir_in_use",
                         "the daemon that uses %s has not connected to a bucket; stop it, or start "
                         "it again with s3-url, and then move the frames",
                         store->options.data_dir);
    const smrf_status_t status = smrf_store_check_bucket(error, store);
    const smrf_store_pass_t pass = {store, &store->reader, report, move_file, NULL};
    return status == SMRF_OK ? smrf_store_each_job(error, &pass) : status;
}
