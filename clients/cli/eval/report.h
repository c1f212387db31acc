#ifndef SMRF_CLI_EVAL_REPORT_H
#define SMRF_CLI_EVAL_REPORT_H

#include "clients/cli/eval/scores.h"
#include "core/model/model.h"
#include "proto/bytes/buffer.h"

/* The scores in one list of classes. */
typedef struct {
    const smrf_model_t *model; /* as it answers in those classes */
    smrf_scores_t scores;
    smrf_frame_score_t *frames;
} smrf_view_scores_t;

typedef struct {
    const char *model_name;
    int frames;
    const smrf_view_scores_t *own;  /* of the default view, with those of disparity */
    const smrf_view_scores_t *fine; /* of the finer classes; may be NULL */
} smrf_report_t;

/* Each appends the figures for which there was a truth. */
void smrf_report_table(smrf_buffer_t *out, const smrf_report_t *report);
void smrf_report_json(smrf_buffer_t *out, const smrf_report_t *report);

#endif
