/* What a store's owner does in the background, and what it finds out. */
#ifndef SMRF_HOST_STORE_UPKEEP_H
#define SMRF_HOST_STORE_UPKEEP_H

#include "host/store/store.h"

/* SMRF_BUSY once the database has been found damaged, and while the bucket cannot be used. It never
 * blocks, and its message is fit for anyone. */
smrf_status_t smrf_store_health(smrf_error_t *error, const smrf_store_t *store);

/* Reads every page of the database afresh, and if thorough compares the indexes with the rows.
 * Damage has the code store_damaged. From then on the store accepts no job and removes nothing. */
smrf_status_t smrf_store_check_database(smrf_error_t *error, smrf_store_t *store, bool thorough);

/* Asks whether the bucket answers and is this store's. The first success binds the store to it. */
smrf_status_t smrf_store_check_bucket(smrf_error_t *error, smrf_store_t *store);

/* Each of these does a little, and returns whether there may be more to do. */

/* Removes blobs that no job needs. */
bool smrf_store_sweep(smrf_store_t *store);

/* Gives checksums to files that format 1 stored, from job number *next on; start at 0. */
bool smrf_store_add_checksums(int64_t *next, smrf_store_t *store);

/* Deletes some of the jobs that were done or cancelled before that time and that have neither
 * corrections nor approval, and returns their number. */
int smrf_store_expire(smrf_store_t *store, int64_t before_ms);

/* True too where that cannot be found out. */
bool smrf_store_uses_model(smrf_store_t *store, const char *version);

#endif
