/* Stores what annotators submit in Label Studio, as the approved corrections of a job. */
#ifndef SMRF_ADAPTERS_LABEL_STUDIO_WEBHOOK_H
#define SMRF_ADAPTERS_LABEL_STUDIO_WEBHOOK_H

#include "server/adapters/label_studio_hosts.h"
#include "server/exchange.h"

typedef struct smrf_ls_inbox smrf_ls_inbox_t;

/* The hosts and the count of downloaded bytes are borrowed. Close *opened after a failure too. */
smrf_status_t smrf_ls_inbox_open(smrf_ls_inbox_t **opened, smrf_error_t *error,
                                 smrf_server_t *server, const smrf_ls_hosts_t *hosts,
                                 atomic_size_t *downloaded_bytes);
void smrf_ls_inbox_close(smrf_ls_inbox_t *inbox);

/* Whether an event is still to be dealt with. */
bool smrf_ls_inbox_is_busy(smrf_ls_inbox_t *inbox);

/* Gives up what is left. It does not block. */
void smrf_ls_inbox_abandon(smrf_ls_inbox_t *inbox);

/* On a disk thread: queues the event in the request's body. */
smrf_status_t smrf_ls_inbox_receive(smrf_ls_inbox_t *inbox, smrf_error_t *error,
                                    const smrf_exchange_t *exchange);

#endif
