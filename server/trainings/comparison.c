/* Labels and answers are both sets of the candidate's finer classes, so that models and jobs with
 * different classes can be compared. In a view, a set counts as the one class that holds it all.
 *
 * Pixels at a border are left out. Corrections seldom move the borders that the older model drew,
 * so there the labels would side with that model whichever is right. */
#include "server/trainings/comparison.h"

#include "core/base/numbers.h"
#include "host/backbones.h"
#include "host/catalog/versions.h"
#include "host/json_file.h"

#include <math.h>
#include <stdlib.h>

#define MOST_FRAMES 100
#define BORDER_PX 1

/* A model is worse where it loses more than this many points of accuracy, or of one class's IoU. */
#define ACCURACY_TOLERANCE 0.5
#define IOU_TOLERANCE 5.0
#define LEAST_CLASS_SHARE 5e-4 /* of the pixels; a rarer class's IoU is mostly chance */

enum {
    BEFORE,
    AFTER,
    MODELS
};

typedef struct {
    uint64_t pixels, right;
    uint64_t actual[SMRF_MAX_CLASSES], given[SMRF_MAX_CLASSES], hits[SMRF_MAX_CLASSES];
} tally_t;

typedef struct {
    smrf_training_frames_t *frames;
    const smrf_held_model_t *models[MODELS];
    tally_t tallies[2][MODELS]; /* in the default classes, and in the finer ones */
    int views;
    json_t *scored, *reasons;
} comparing_t;

void smrf_request_use_model(smrf_request_t *request, const smrf_held_model_t *held)
{
    request->model = held->model;
    request->model_name = held->name;
    request->options.variant = SMRF_VARIANT_AUTO;
    request->options.beta = NAN;
    if (!smrf_model_view(held->model, request->options.classes))
        *request->options.classes = 0;
}

static bool is_inside_region(smrf_map_u8_t truth, int x, int y)
{
    const uint8_t own = SMRF_ROW(truth, y)[x];
    const uint8_t around[] = {SMRF_ROW(truth, y)[smrf_max(x - BORDER_PX, 0)],
                              SMRF_ROW(truth, y)[smrf_min(x + BORDER_PX, truth.width - 1)],
                              SMRF_ROW(truth, smrf_max(y - BORDER_PX, 0))[x],
                              SMRF_ROW(truth, smrf_min(y + BORDER_PX, truth.height - 1))[x]};
    bool inside = own != SMRF_NO_LABEL;
    for (int k = 0; k < SMRF_COUNT(around); k++)
        inside &= around[k] == own || around[k] == SMRF_NO_LABEL;
    return inside;
}

/* A label that spans several classes can only prove an answer wrong. */
static void count_pixels(tally_t *tally, const smrf_class_map_t *classes, bool fine,
                         smrf_map_u8_t truth, smrf_map_u8_t answers, const uint8_t *codes)
{
    uint8_t class_of[UINT8_MAX + 1];
    for (int code = 0; code <= UINT8_MAX; code++)
        class_of[code] = smrf_class_map_class_of(classes, (uint8_t)code, fine);
    for (int y = 0; y < truth.height; y++) {
        for (int x = 0; x < truth.width; x++) {
            if (SMRF_ROW(answers, y)[x] == SMRF_NO_LABEL || !is_inside_region(truth, x, y))
                continue;
            const uint8_t label = SMRF_ROW(truth, y)[x], answer = codes[SMRF_ROW(answers, y)[x]];
            const int actual = class_of[label], given = class_of[answer];
            const bool known = actual != SMRF_NO_LABEL;
            const bool right = known && given != SMRF_NO_LABEL
                                   ? given == actual
                                   : (classes->sets[label] & classes->sets[answer]) != 0;
            tally->pixels++;
            tally->right += right;
            if (known)
                tally->actual[actual]++;
            if (given != SMRF_NO_LABEL && (known || !right))
                tally->given[given]++;
            if (known && given == actual)
                tally->hits[actual]++;
        }
    }
}

/* A model answers in its finest classes wherever its groups are not the candidate's. */
static const smrf_model_t *choose_view(const smrf_model_t *model, const smrf_class_map_t *classes,
                                       bool fine)
{
    bool same = model->class_count == classes->classes.count;
    for (int c = 0; c < model->class_count; c++)
        same &= smrf_class_list_find(&classes->classes, model->class_names[c]) >= 0;
    return model->fine_view && (fine || !same) ? model->fine_view : model;
}

static smrf_status_t score(comparing_t *comparing, smrf_error_t *error,
                           const smrf_labelled_frame_t *frame, int which, bool fine)
{
    smrf_training_frames_t *frames = comparing->frames;
    const smrf_model_t *model = comparing->models[which]->model;
    smrf_params_t params = smrf_options_params(&frames->loaded.request.options);
    const smrf_params_t usual = smrf_params_default();
    params.model = choose_view(model, frames->classes, fine);
    params.variant = usual.variant;
    params.beta = usual.beta;
    params.want = SMRF_WANT_LABELS;
    params.cancel = frames->cancel;
    smrf_result_t result;
    const smrf_status_t status =
        smrf_infer(&result, error, frames->workspace->context, &frame->input, &params);
    if (status != SMRF_OK)
        return status;
    uint8_t codes[UINT8_MAX + 1];
    smrf_codes_of_view(codes, frames->classes, model, params.model);
    count_pixels(&comparing->tallies[fine][which], frames->classes, fine, frame->labels,
                 result.labels, codes);
    return SMRF_OK;
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? round(1e4 * (double)part / (double)whole) / 100 : NAN;
}

static json_t *figure_pair(const double figures[MODELS])
{
    return json_pack("{so? so?}", "before", json_real(figures[BEFORE]), "after",
                     json_real(figures[AFTER])); /* NaN makes no real, and so null */
}

static smrf_status_t score_frame(comparing_t *comparing, smrf_error_t *error, int index)
{
    const tally_t *tallies = comparing->tallies[0], earlier[MODELS] = {tallies[0], tallies[1]};
    smrf_labelled_frame_t frame;
    smrf_status_t status = smrf_training_frame_load(&frame, error, comparing->frames, index);
    if (status == SMRF_STALE)
        return SMRF_OK;
    for (int i = 0; i < comparing->views * MODELS && status == SMRF_OK; i++)
        status = score(comparing, error, &frame, i % MODELS, i / MODELS);
    double accuracy[MODELS];
    for (int m = 0; m < MODELS; m++)
        accuracy[m] =
            percent(tallies[m].right - earlier[m].right, tallies[m].pixels - earlier[m].pixels);
    if (status != SMRF_OK || isnan(accuracy[AFTER]))
        return status;
    json_t *entry = json_pack("{ss so}", "job", comparing->frames->items[index].job.id, "accuracy",
                              figure_pair(accuracy));
    return json_array_append_new(comparing->scored, entry) == 0 ? SMRF_OK : smrf_fail_memory(error);
}

/* Returns whether the figure fell too far. */
static bool judge(comparing_t *comparing, const char *what, const char *of,
                  const double figures[MODELS], double tolerance)
{
    const bool worse = figures[BEFORE] - figures[AFTER] > tolerance;
    if (worse)
        json_array_append_new(comparing->reasons,
                              json_sprintf("%s%s falls from %.1f to %.1f", what, of,
                                           figures[BEFORE], figures[AFTER]));
    return worse;
}

/* The classes that the labels have. */
static json_t *describe_view(bool *worse, comparing_t *comparing, bool fine)
{
    const smrf_class_map_t *map = comparing->frames->classes;
    const smrf_class_list_t *names = fine ? &map->fine : &map->classes;
    const tally_t *tallies = comparing->tallies[fine];
    double accuracy[MODELS], mean[MODELS] = {0}, iou[MODELS];
    for (int m = 0; m < MODELS; m++)
        accuracy[m] = percent(tallies[m].right, tallies[m].pixels);
    *worse |= judge(comparing, "accuracy", fine ? " in the finer classes" : "", accuracy,
                    ACCURACY_TOLERANCE);
    json_t *list = json_array();
    for (int c = 0; c < names->count; c++) {
        const uint64_t pixels = tallies[AFTER].actual[c];
        if (!pixels)
            continue;
        for (int m = 0; m < MODELS; m++) {
            const tally_t *tally = &tallies[m];
            iou[m] = percent(tally->hits[c], tally->actual[c] + tally->given[c] - tally->hits[c]);
            iou[m] = isnan(iou[m]) ? 0 : iou[m];
            mean[m] += iou[m];
        }
        const bool falls = (double)pixels >= LEAST_CLASS_SHARE * (double)tallies[AFTER].pixels &&
                           judge(comparing, "the IoU of ", names->names[c], iou, IOU_TOLERANCE);
        *worse |= falls;
        json_array_append_new(list, json_pack("{ss sI so sb}", "name", names->names[c], "pixels",
                                              (json_int_t)pixels, "iou", figure_pair(iou), "worse",
                                              falls));
    }
    for (int m = 0; m < MODELS; m++)
        mean[m] = round(100 * mean[m] / (double)json_array_size(list)) / 100;
    return json_pack("{so so so}", "accuracy", figure_pair(accuracy), "miou", figure_pair(mean),
                     "classes", list);
}

/* Those who ask for a class by name would get nothing. */
static bool lacks_a_class(comparing_t *comparing)
{
    const smrf_model_t *baseline = comparing->models[BEFORE]->model;
    const smrf_class_map_t *map = comparing->frames->classes;
    bool lacks = false;
    for (int c = 0; c < baseline->class_count; c++) {
        const char *name = baseline->class_names[c];
        if (smrf_class_list_find(&map->classes, name) >= 0 ||
            smrf_class_list_find(&map->fine, name) >= 0)
            continue;
        json_array_append_new(comparing->reasons, json_sprintf("it has no class %s", name));
        lacks = true;
    }
    return lacks;
}

static json_t *describe(comparing_t *comparing)
{
    bool worse = lacks_a_class(comparing);
    json_t *figures = describe_view(&worse, comparing, false);
    json_t *finer = comparing->views > 1 ? describe_view(&worse, comparing, true) : json_null();
    const char *verdict = worse ? "worse" : json_array_size(comparing->scored) ? "ok" : "unknown";
    json_t *comparison =
        json_pack("{so so ss sO sO so}", "against", smrf_model_reference(comparing->models[BEFORE]),
                  "compared_at", smrf_json_now(), "verdict", verdict, "reasons", comparing->reasons,
                  "frames", comparing->scored, "finer", finer);
    if (json_object_update_new(comparison, figures) == 0)
        return comparison;
    json_decref(comparison);
    return NULL;
}

smrf_status_t smrf_models_compare(json_t **comparison, smrf_error_t *error,
                                  smrf_training_frames_t *frames,
                                  const smrf_held_model_t *candidate,
                                  const smrf_held_model_t *baseline)
{
    comparing_t comparing = {.frames = frames,
                             .models = {baseline, candidate},
                             .views = frames->has_fine_jobs && candidate->model->fine_view ? 2 : 1,
                             .scored = json_array(),
                             .reasons = json_array()};
    const unsigned begun = smrf_json_work_begin();
    smrf_status_t status = SMRF_OK;
    for (int m = 0; m < MODELS && status == SMRF_OK; m++)
        status = smrf_backbone_load(error, comparing.models[m]->model->net.backbone);
    for (int i = 0; i < frames->approved_count && status == SMRF_OK; i++)
        if (json_array_size(comparing.scored) < MOST_FRAMES &&
            smrf_frame_is_unseen(frames->items, frames->count, i))
            status = score_frame(&comparing, error, i);
    *comparison = status == SMRF_OK ? describe(&comparing) : NULL;
    json_decref(comparing.scored);
    json_decref(comparing.reasons);
    return smrf_json_work_end(error, begun, status);
}
