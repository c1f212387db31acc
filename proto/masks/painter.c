#include "proto/masks/painter.h"

#include "core/base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_COVERINGS 256 /* of the whole map, by all shapes together */
#define CROSSING_WORK 16  /* as many pixels are painted in the time that a crossing takes */
#define AREA_BITS 26      /* of a rank; the layer has the rest */
#define MAX_LAYER 31      /* either way; those beyond count as these */

typedef struct {
    int32_t start, length, step;
} run_t;

smrf_status_t smrf_painter_init(smrf_painter_t *painter, smrf_error_t *error, int width, int height)
{
    const size_t pixels = (size_t)width * (size_t)height;
    *painter = (smrf_painter_t){.labels = {malloc(pixels), width, height, width},
                                .ranks = calloc(pixels, sizeof *painter->ranks),
                                .work_left = MAX_COVERINGS * (int64_t)pixels};
    if (!painter->labels.data || !painter->ranks)
        return smrf_fail_memory(error);
    memset(painter->labels.data, SMRF_NO_LABEL, pixels);
    return SMRF_OK;
}

void smrf_painter_release(smrf_painter_t *painter)
{
    free(painter->labels.data);
    free(painter->ranks);
    smrf_buffer_release(&painter->runs);
    *painter = (smrf_painter_t){0};
}

static size_t pixel_count(const smrf_painter_t *painter)
{
    return (size_t)painter->labels.width * (size_t)painter->labels.height;
}

void smrf_painter_add_run(smrf_painter_t *painter, int64_t x, int64_t y, int64_t length, bool down)
{
    const int width = painter->labels.width, height = painter->labels.height;
    const int64_t along = down ? y : x, across = down ? x : y, side = down ? height : width;
    const int64_t first = along > 0 ? along : 0,
                  end = along + length < side ? along + length : side;
    painter->work_left--;
    if (painter->runs.size / sizeof(run_t) > pixel_count(painter))
        painter->work_left = -1;
    if (across < 0 || across >= (down ? width : height) || first >= end || painter->work_left < 0)
        return;
    const run_t run = {(int32_t)(down ? first * width + across : across * width + first),
                       (int32_t)(end - first), down ? width : 1};
    smrf_buffer_append(&painter->runs, &run, sizeof run);
    painter->area += run.length;
    painter->work_left -= run.length;
}

/* The first pixel whose centre is at or past a coordinate, from 0 to side. */
static int first_centre(double coordinate, int side)
{
    return (int)fmin(fmax(ceil(coordinate - 0.5), 0), side);
}

static int compare_crossings(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* A crossing is where a side meets the centre line of a row, as y * (width + 1) + x. */
static void add_crossings(smrf_buffer_t *crossings, smrf_painter_t *painter, const double from[2],
                          const double to[2])
{
    const int width = painter->labels.width, height = painter->labels.height;
    const int first = first_centre(from[1], height), end = first_centre(to[1], height);
    painter->work_left -= CROSSING_WORK * (int64_t)(end - first);
    if (crossings->size / sizeof(int32_t) > pixel_count(painter))
        painter->work_left = -1;
    for (int y = first; y < end && painter->work_left >= 0; y++) {
        const double x = from[0] + (to[0] - from[0]) * (y + 0.5 - from[1]) / (to[1] - from[1]);
        smrf_buffer_append(crossings, &(int32_t){y * (width + 1) + first_centre(x, width)},
                           sizeof(int32_t));
    }
}

void smrf_painter_add_polygon(smrf_painter_t *painter, const smrf_buffer_t *points)
{
    const double *corners = (const void *)points->data;
    const size_t count = points->size / (2 * sizeof *corners);
    smrf_buffer_t crossings = {0};
    for (size_t i = 0; i < count; i++) {
        const double *a = corners + 2 * i, *b = corners + 2 * ((i + 1) % count);
        add_crossings(&crossings, painter, a[1] < b[1] ? a : b, a[1] < b[1] ? b : a);
    }
    painter->runs.failed |= crossings.failed || points->failed;
    int32_t *sorted = (void *)crossings.data;
    const size_t found = painter->work_left < 0 ? 0 : crossings.size / sizeof *sorted;
    if (found)
        qsort(sorted, found, sizeof *sorted, compare_crossings);
    const int row = painter->labels.width + 1;
    for (size_t i = 0; i + 1 < found; i += 2)
        smrf_painter_add_run(painter, sorted[i] % row, sorted[i] / row, sorted[i + 1] - sorted[i],
                             false);
    smrf_buffer_release(&crossings);
}

smrf_status_t smrf_painter_end_shape(smrf_painter_t *painter, smrf_error_t *error,
                                     const smrf_model_t *model, const char *class_name, int layer)
{
    if (painter->runs.failed)
        return smrf_fail_memory(error);
    if (painter->work_left < 0)
        return smrf_fail(error, SMRF_TOO_LARGE, "too_many_shapes",
                         "the shapes cover the frame more than %d times, or one has more edges "
                         "than the frame has pixels",
                         MAX_COVERINGS);
    uint8_t label;
    const smrf_status_t status = smrf_class_of_name(&label, error, model, class_name);
    if (status != SMRF_OK)
        return status;
    const int64_t most = (1 << AREA_BITS) - 1;
    const uint32_t rank = (uint32_t)(smrf_clamp(layer, -MAX_LAYER, MAX_LAYER) + MAX_LAYER)
                              << AREA_BITS |
                          (uint32_t)(painter->area < most ? most - painter->area : 0);
    const run_t *runs = (const void *)painter->runs.data;
    for (size_t i = 0; i < painter->runs.size / sizeof *runs; i++)
        for (int32_t k = 0, at = runs[i].start; k < runs[i].length; k++, at += runs[i].step)
            if (rank >= painter->ranks[at]) {
                painter->ranks[at] = rank;
                painter->labels.data[at] = label;
            }
    painter->shape_count += painter->area > 0;
    painter->area = 0;
    smrf_buffer_clear(&painter->runs);
    return SMRF_OK;
}

/* Tools write a space, and a label map also a colon or a hash, as an underscore. */
static int compare_loosely(const char *name, const char *own)
{
    while (*own && (strncasecmp(name, own, 1) == 0 || (*name == '_' && strchr(" :#", *own))))
        name++, own++;
    return *name || *own;
}

static int find_class(const smrf_model_t *model, const char *name,
                      int (*compare)(const char *, const char *))
{
    for (int c = 0; c < model->class_count; c++)
        if (compare(name, model->class_names[c]) == 0)
            return c;
    for (int c = 0; c < model->fine.count; c++)
        if (compare(name, model->fine.names[c]) == 0)
            return model->fine.group_of[c];
    return -1;
}

smrf_status_t smrf_class_of_name(uint8_t *label, smrf_error_t *error, const smrf_model_t *model,
                                 const char *name)
{
    static const char *const no_class[] = {"background", "unlabelled", "unlabeled",
                                           "void",       "ignore",     "ignored"};
    int found = find_class(model, name, strcmp);
    found = found < 0 ? find_class(model, name, compare_loosely) : found;
    for (int i = 0; i < SMRF_COUNT(no_class) && found < 0; i++)
        found = strcasecmp(name, no_class[i]) == 0 ? SMRF_NO_LABEL : -1;
    *label = (uint8_t)found;
    if (found >= 0)
        return SMRF_OK;
    smrf_buffer_t names = {0};
    for (int c = 0; c < model->class_count; c++)
        smrf_buffer_printf(&names, "%s%s", c ? ", " : "", model->class_names[c]);
    smrf_error_set(error, SMRF_UNUSABLE, "unknown_class",
                   "\"%.80s\" is no class of the job's model. Rename it, or use a model that has "
                   "it (PUT /v1/models/{name}/classes). The classes are %.*s",
                   name, (int)names.size, names.size ? (const char *)names.data : "");
    smrf_buffer_release(&names);
    return SMRF_UNUSABLE;
}
