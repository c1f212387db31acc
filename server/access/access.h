/* Who is calling, whether they may, and how often. */
#ifndef SMRF_ACCESS_ACCESS_H
#define SMRF_ACCESS_ACCESS_H

#include "server/exchange.h"

/* Reads the tokens, making the first where admin-token-file asks for it. Refuses to listen off
 * loopback without any. Close *opened even after a failure. */
smrf_status_t smrf_access_open(smrf_access_t **opened, smrf_error_t *error,
                               const smrf_settings_t *settings);
void smrf_access_close(smrf_access_t *access);

/* The same checks, changing nothing. */
smrf_status_t smrf_access_check(smrf_error_t *error, const smrf_settings_t *settings);

/* Whether a token has ever been made. It never goes back to false. Any thread. */
bool smrf_access_needs_tokens(smrf_access_t *access);

/* The secret that lets a cluster's worker nodes call, until this process ends. */
const char *smrf_access_node_key(const smrf_access_t *access);

/* On the loop: false where the token file may have changed. A request then waits for a refresh, so
 * a token works, or stops working, from the moment that its command returns. Now and then this
 * also has the disk queue look at the file, with nobody waiting. */
bool smrf_access_is_current(smrf_access_t *access, smrf_queue_t *disk);

/* Reads the token file. Blocks. */
void smrf_access_refresh(smrf_access_t *access);

/* On the loop: checks the token, its role for the route (if there is one) and its rate. Sets the
 * exchange's role, and copies the token's name to client. */
smrf_status_t smrf_access_admit(char client[SMRF_MAX_NAME + 1], smrf_exchange_t *exchange,
                                smrf_error_t *error);

#endif
