#include "clients/cli/eval/report.h"

#include "core/base/numbers.h"
#include "proto/bytes/json.h"

#include <math.h>
#include <string.h>

/* Shares are percentages, and NaN where there is nothing to divide by. */
typedef struct {
    uint64_t pixels, unlabelled, class_pixels[SMRF_MAX_CLASSES];
    double accuracy, miou, class_accuracy[SMRF_MAX_CLASSES], iou[SMRF_MAX_CLASSES];
    double edge_accuracy, calibration_error, uncertainty_rank, d1, mean_error_px;
} figures_t;

static double ratio(double part, uint64_t whole)
{
    return whole ? part / (double)whole : NAN;
}

static double percent(uint64_t part, uint64_t whole)
{
    return ratio(100.0 * (double)part, whole);
}

/* Expected calibration error (Naeini, Cooper and Hauskrecht 2015), by pixel. */
static double calibration_error(const smrf_belief_bin_t *bins)
{
    double gap = 0;
    uint64_t pixels = 0;
    for (int i = 0; i < SMRF_BELIEF_BINS; i++) {
        gap += fabs((double)bins[i].right - (double)bins[i].belief_sum / SMRF_SCORE_UNIT);
        pixels += bins[i].pixels;
    }
    return ratio(gap, pixels);
}

/* A class that is in neither the truth nor the labels has no IoU, and is left out of the mean. */
static figures_t figures_of(const smrf_view_scores_t *view, int frames)
{
    const smrf_scores_t *scores = &view->scores;
    const int class_count = view->model->class_count;
    figures_t figures = {
        .edge_accuracy = percent(scores->edge_right, scores->edge_pixels),
        .uncertainty_rank = smrf_uncertainty_rank(view->frames, frames),
        .calibration_error = calibration_error(scores->bins),
        .d1 = percent(scores->outliers, scores->disparity_pixels),
        .mean_error_px =
            ratio((double)scores->error_sum / SMRF_SCORE_UNIT, scores->disparity_pixels),
    };
    uint64_t right = 0, seen = 0;
    double iou_sum = 0;
    for (int c = 0; c < class_count; c++) {
        const uint64_t hits = scores->confusion[c][c];
        uint64_t actual = scores->confusion[c][SMRF_MAX_CLASSES], given = 0;
        for (int other = 0; other < class_count; other++) {
            actual += scores->confusion[c][other];
            given += scores->confusion[other][c];
        }
        figures.class_pixels[c] = actual;
        figures.class_accuracy[c] = percent(hits, actual);
        figures.iou[c] = percent(hits, actual + given - hits);
        figures.pixels += actual;
        figures.unlabelled += scores->confusion[c][SMRF_MAX_CLASSES];
        right += hits;
        seen += actual + given > 0;
        iou_sum += actual + given > 0 ? figures.iou[c] : 0;
    }
    figures.accuracy = percent(right, figures.pixels);
    figures.miou = ratio(iou_sum, seen);
    return figures;
}

static void write_cell(smrf_buffer_t *out, int width, double value)
{
    if (isnan(value))
        smrf_buffer_printf(out, "  %*s", width, "-");
    else
        smrf_buffer_printf(out, "  %*.2f", width, value);
}

/* In characters, for UTF-8. */
static int length_of(const char *text)
{
    int length = 0;
    for (; *text; text++)
        length += (*text & 0xc0) != 0x80;
    return length;
}

static int column_width(const char *name)
{
    return smrf_max(length_of(name), (int)strlen("100.00"));
}

static void write_name(smrf_buffer_t *out, int width, const char *name)
{
    smrf_buffer_printf(out, "\n%s%*s", name, width - length_of(name), "");
}

static void write_confusion(smrf_buffer_t *out, const smrf_view_scores_t *view,
                            const figures_t *figures, int width)
{
    const smrf_model_t *model = view->model;
    smrf_buffer_puts(out, "\nConfusion: the % of each row's true pixels that got each label");
    write_name(out, width, "");
    for (int c = 0; c < model->class_count; c++) {
        const char *name = model->class_names[c];
        smrf_buffer_printf(out, "  %*s%s", column_width(name) - length_of(name), "", name);
    }
    smrf_buffer_puts(out, figures->unlabelled ? "  (none)" : "");
    for (int actual = 0; actual < model->class_count; actual++) {
        const uint64_t *row = view->scores.confusion[actual];
        const uint64_t pixels = figures->class_pixels[actual];
        write_name(out, width, model->class_names[actual]);
        for (int c = 0; c < model->class_count; c++)
            write_cell(out, column_width(model->class_names[c]), percent(row[c], pixels));
        if (figures->unlabelled)
            write_cell(out, column_width(""), percent(row[SMRF_MAX_CLASSES], pixels));
    }
    smrf_buffer_puts(out, "\n");
}

static void write_classes(smrf_buffer_t *out, const smrf_view_scores_t *view,
                          const figures_t *figures)
{
    static const char *const headings[] = {"% of pixels", "accuracy", "     IoU"};
    const smrf_model_t *model = view->model;
    int width = column_width("");
    for (int c = 0; c < model->class_count; c++)
        width = smrf_max(width, length_of(model->class_names[c]));
    write_name(out, width, "class");
    smrf_buffer_printf(out, "  %s  %s  %s", headings[0], headings[1], headings[2]);
    for (int c = 0; c < model->class_count; c++) {
        const double cells[] = {percent(figures->class_pixels[c], figures->pixels),
                                figures->class_accuracy[c], figures->iou[c]};
        write_name(out, width, model->class_names[c]);
        for (int i = 0; i < SMRF_COUNT(cells); i++)
            write_cell(out, length_of(headings[i]), cells[i]);
    }
    smrf_buffer_puts(out, "\n");
    write_confusion(out, view, figures, width);
}

static void write_labels(smrf_buffer_t *out, const smrf_view_scores_t *view,
                         const figures_t *figures)
{
    smrf_buffer_printf(out, ": accuracy %.2f%%, mIoU %.2f, calibration error %.3f",
                       figures->accuracy, figures->miou, figures->calibration_error);
    if (!isnan(figures->edge_accuracy))
        smrf_buffer_printf(out, ", edge accuracy %.2f%%", figures->edge_accuracy);
    if (!isnan(figures->uncertainty_rank))
        smrf_buffer_printf(out, ", uncertainty rank %.2f", figures->uncertainty_rank);
    smrf_buffer_puts(out, "\n");
    write_classes(out, view, figures);
}

void smrf_report_table(smrf_buffer_t *out, const smrf_report_t *report)
{
    const smrf_model_t *model = report->own->model;
    figures_t figures = figures_of(report->own, report->frames);
    smrf_buffer_printf(out, "Model %s (%s) on %d frame%s\n", report->model_name, model->version,
                       report->frames, report->frames == 1 ? "" : "s");
    if (report->own->scores.disparity_pixels)
        smrf_buffer_printf(out, "Disparity: D1 %.2f%%, mean error %.2f px\n", figures.d1,
                           figures.mean_error_px);
    if (figures.pixels) {
        smrf_buffer_puts(out, "Labels");
        write_labels(out, report->own, &figures);
    }
    if (report->fine) {
        figures = figures_of(report->fine, report->frames);
        smrf_buffer_printf(out, "\nWith classes=%s", model->fine.name);
        write_labels(out, report->fine, &figures);
    }
}

static json_t *number(double value)
{
    return isnan(value) ? json_null() : json_real(value);
}

static bool append(json_t *array, json_t *value)
{
    return json_array_append_new(array, value) == 0;
}

/* NULL when memory runs out. */
static json_t *classes_json(const smrf_view_scores_t *view, const figures_t *figures)
{
    const int count = view->model->class_count;
    json_t *classes = json_array();
    bool good = true;
    for (int c = 0; c < count; c++) {
        const uint64_t *counts = view->scores.confusion[c];
        json_t *row = json_array();
        for (int label = 0; label < count; label++)
            good &= append(row, json_integer((json_int_t)counts[label]));
        good &=
            append(classes,
                   json_pack("{ss sI so so so sI}", "name", view->model->class_names[c], "pixels",
                             (json_int_t)figures->class_pixels[c], "accuracy",
                             number(figures->class_accuracy[c]), "iou", number(figures->iou[c]),
                             "confusion", row, "unlabelled", (json_int_t)counts[SMRF_MAX_CLASSES]));
    }
    if (!good)
        json_decref(classes);
    return good ? classes : NULL;
}

/* Adds a view's figures to an object, whose reference it takes. */
static json_t *with_labels(json_t *object, const smrf_view_scores_t *view, int frames)
{
    const figures_t figures = figures_of(view, frames);
    json_t *more = json_pack("{so so so so so so}", "accuracy", number(figures.accuracy), "miou",
                             number(figures.miou), "edge_accuracy", number(figures.edge_accuracy),
                             "calibration_error", number(figures.calibration_error),
                             "uncertainty_rank", number(figures.uncertainty_rank), "classes",
                             figures.pixels ? classes_json(view, &figures) : json_array());
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

void smrf_report_json(smrf_buffer_t *out, const smrf_report_t *report)
{
    const smrf_model_t *model = report->own->model;
    const figures_t figures = figures_of(report->own, report->frames);
    json_t *finer = report->fine ? with_labels(json_pack("{ss}", "name", model->fine.name),
                                               report->fine, report->frames)
                                 : json_null();
    json_t *root =
        json_pack("{s{so ss} si so so so}", "model", "name", smrf_json_text(report->model_name),
                  "version", model->version, "frames", report->frames, "d1", number(figures.d1),
                  "mean_error_px", number(figures.mean_error_px), "finer", finer);
    smrf_json_write(out, with_labels(root, report->own, report->frames));
    smrf_buffer_puts(out, "\n");
}
