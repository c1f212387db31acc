#ifndef SMRF_CLI_EVAL_REPORT_H
#define SMRF_CLI_EVAL_REPORT_H

#include "clients/cli/eval/scores.h"
#include "core/model/model.h"
#include "proto/bytes/buffer.h"

typedef struct {
    const smrf_scores_t *scores;
    const smrf_model_t *model;
    const char *model_name;
    int frames;
} smrf_report_t;

/* Each appends the figures for which there was a truth. */
void smrf_report_table(smrf_buffer_t *out, const smrf_report_t *report);
void smrf_report_json(smrf_buffer_t *out, const smrf_report_t *report);

#endif
