/* What every route that runs a pair shares. */
#ifndef SMRF_INFER_INFER_H
#define SMRF_INFER_INFER_H

#include "proto/artifacts/artifacts.h"
#include "server/exchange.h"

extern const smrf_module_t smrf_infer_module;

/* On a worker: checks the request, waits for its share of the memory budget, runs it with the
 * task's cancel flag, and records the stage latencies. The caller has set the model and the stored
 * camera, and sets the answer's queue_ms afterwards. */
smrf_status_t smrf_worker_run(smrf_answer_t *answer, smrf_error_t *error, smrf_server_t *server,
                              smrf_worker_t *worker, const smrf_request_t *request);

/* The answer lives until this returns. */
typedef smrf_status_t smrf_answer_fn(smrf_exchange_t *exchange, smrf_error_t *error,
                                     const smrf_answer_t *answer, const void *data);

/* In a step on a worker: looks up the options' model and camera, runs the request, and hands the
 * answer to reply. */
smrf_status_t smrf_exchange_infer(smrf_exchange_t *exchange, smrf_error_t *error,
                                  smrf_request_t *request, smrf_answer_fn *reply, const void *data);

/* On a worker: encodes the artifact as the reply. */
smrf_status_t smrf_reply_artifact(smrf_exchange_t *exchange, smrf_error_t *error,
                                  const smrf_artifact_t *artifact, const smrf_answer_t *answer);

#endif
