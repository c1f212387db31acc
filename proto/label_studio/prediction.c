#include "proto/label_studio/prediction.h"

#include "core/base/regions.h"
#include "proto/bytes/decimal.h"
#include "proto/bytes/json.h"
#include "proto/masks/brush.h"
#include "proto/masks/polygons.h"
#include "proto/masks/region_map.h"

#include <sodium.h>
#include <string.h>

#define POLYGON_TOLERANCE_PX 1.0

typedef struct {
    smrf_buffer_t *out;
    const smrf_ls_prediction_t *prediction;
    smrf_map_u8_t labels;
    smrf_region_map_t regions;
    double belief[SMRF_NO_LABEL]; /* summed over each region's pixels */
    int area[SMRF_NO_LABEL];
    int written;
} writer_t;

static int run_at(const smrf_runs_t *runs, smrf_pixel_t pixel)
{
    int run = runs->row_start[pixel.y];
    while (runs->items[run].end <= pixel.x)
        run++;
    return run;
}

/* Paints the piece of the hint's class that lies under it, cut to its box if it has one, and
 * otherwise without the objects that it is not on. A "not
 * this" with nothing positive beside it keeps the whole class, less what it took away. */
static void keep_object(smrf_map_u8_t kept, smrf_map_u8_t labels, const smrf_regions_t *regions,
                        const smrf_region_map_t *objects, const smrf_hint_t *hint)
{
    const smrf_pixel_t a = hint->points[0], b = hint->points[hint->point_count - 1];
    const int root =
        regions->root[run_at(&regions->runs, (smrf_pixel_t){(a.x + b.x) / 2, (a.y + b.y) / 2})];
    const bool boxed = hint->point_count > 1 && !hint->negative;
    const smrf_pixel_t first = boxed ? a : (smrf_pixel_t){0, 0};
    const smrf_pixel_t last = boxed ? b : (smrf_pixel_t){labels.width - 1, labels.height - 1};
    const int own = SMRF_ROW(objects->map, a.y)[a.x];
    const bool whole = boxed || hint->negative;
    for (int y = first.y; y <= last.y; y++) {
        for (int i = regions->runs.row_start[y]; i < regions->runs.row_start[y + 1]; i++) {
            const smrf_run_t run = regions->runs.items[i];
            const int from = smrf_max(run.first, first.x), to = smrf_min(run.end, last.x + 1);
            if (from >= to || SMRF_ROW(labels, y)[from] != hint->label ||
                (!hint->negative && regions->root[i] != root))
                continue;
            for (int x = from; x < to; x++) {
                const int region = SMRF_ROW(objects->map, y)[x];
                if (whole || region == own || region < objects->class_count)
                    SMRF_ROW(kept, y)[x] = (uint8_t)hint->label;
            }
        }
    }
}

/* The labels of the prompted objects alone; data is NULL when memory runs out. */
static smrf_map_u8_t prompted_objects(smrf_arena_t *arena, smrf_map_u8_t labels,
                                      const smrf_region_map_t *objects,
                                      const smrf_ls_prompts_t *prompts)
{
    const smrf_map_u8_t kept = smrf_arena_map_u8(arena, labels.width, labels.height);
    const smrf_map_u16_t wide = smrf_arena_map_u16(arena, labels.width, labels.height);
    if (arena->failed)
        return (smrf_map_u8_t){0};
    memset(kept.data, SMRF_NO_LABEL, (size_t)(kept.stride * kept.height));
    for (int y = 0; y < labels.height; y++)
        for (int x = 0; x < labels.width; x++)
            SMRF_ROW(wide, y)[x] = SMRF_ROW(labels, y)[x];
    smrf_regions_t regions;
    if (!smrf_regions_find(&regions, arena, &wide, 0))
        return (smrf_map_u8_t){0};

    bool wanted[SMRF_MAX_CLASSES] = {0};
    const smrf_hint_t *hints = prompts->hints;
    for (int i = 0; i < prompts->count; i++)
        wanted[hints[i].label] |= !hints[i].negative;
    for (int i = 0; i < prompts->count; i++)
        if (!hints[i].negative || !wanted[hints[i].label])
            keep_object(kept, labels, &regions, objects, &hints[i]);
    return kept;
}

static void measure_regions(writer_t *writer)
{
    const smrf_result_t *result = writer->prediction->result;
    for (int y = 0; y < result->height; y++) {
        const uint8_t *regions = SMRF_ROW(writer->regions.map, y);
        const uint16_t *segments = SMRF_ROW(result->segments, y);
        for (int x = 0, end; x < result->width; x = end) {
            for (end = x + 1;
                 end < result->width && segments[end] == segments[x] && regions[end] == regions[x];)
                end++;
            if (regions[x] == SMRF_NO_LABEL)
                continue;
            writer->area[regions[x]] += end - x;
            writer->belief[regions[x]] +=
                (double)(end - x) * result->beliefs[segments[x] * result->class_count +
                                                    writer->regions.labels[regions[x]]];
        }
    }
}

static void write_member(smrf_buffer_t *out, const char *before, json_t *value)
{
    smrf_buffer_puts(out, before);
    smrf_json_write(out, json_incref(value));
}

/* Everything up to the region's geometry, which the caller adds before closing two objects. Ids are
 * random because Label Studio replaces a region whose id it has seen. */
static void open_region(writer_t *writer, int region)
{
    const smrf_ls_config_t *config = writer->prediction->config;
    const char *type = config->polygons ? "polygonlabels" : "brushlabels";
    smrf_buffer_t *out = writer->out;
    smrf_buffer_printf(out,
                       "%s{\"id\":\"%08x%04x\",\"type\":\"%s\",\"original_width\":%d,"
                       "\"original_height\":%d,\"image_rotation\":0%s",
                       writer->written ? "," : "", randombytes_random(), writer->written, type,
                       writer->labels.width, writer->labels.height,
                       config->image_list ? ",\"item_index\":0" : "");
    writer->written++;
    write_member(out, ",\"from_name\":", config->from_name);
    write_member(out, ",\"to_name\":", config->to_name);
    smrf_decimal_write(out, ",\"score\":", writer->belief[region] / writer->area[region], 4);
    smrf_buffer_printf(out, ",\"value\":{\"%s\":", type);
    write_member(out, "[", config->names[writer->regions.labels[region]]);
    smrf_buffer_puts(out, "]");
}

static bool write_brushes(writer_t *writer)
{
    smrf_buffer_t code = {0};
    for (int region = 0; region < writer->regions.count && !code.failed; region++) {
        if (writer->area[region] == 0 ||
            !writer->prediction->config->names[writer->regions.labels[region]])
            continue;
        smrf_buffer_clear(&code);
        smrf_brush_write(&code, writer->regions.map, region);
        open_region(writer, region);
        for (size_t i = 0; i < code.size; i++)
            smrf_decimal_write(writer->out, i ? "," : ",\"format\":\"rle\",\"rle\":[", code.data[i],
                               0);
        smrf_buffer_puts(writer->out, "]}}");
    }
    const bool failed = code.failed;
    smrf_buffer_release(&code);
    return !failed;
}

static smrf_status_t write_polygons(writer_t *writer, smrf_error_t *error, smrf_arena_t *arena)
{
    const smrf_polygon_params_t params = {POLYGON_TOLERANCE_PX, SMRF_LEAST_POLYGON_PX, NULL};
    smrf_polygons_t polygons;
    const smrf_status_t status =
        smrf_polygons_trace(&polygons, error, arena, writer->regions.map, &params);
    for (int p = 0; p < polygons.count; p++) {
        const smrf_polygon_t *polygon = &polygons.items[p];
        if (!writer->prediction->config->names[writer->regions.labels[polygon->label]])
            continue;
        open_region(writer, polygon->label);
        for (int i = 0; i < polygon->count; i++) {
            const smrf_corner_t corner = polygon->corners[i];
            smrf_decimal_write(writer->out, i ? "],[" : ",\"closed\":true,\"points\":[[",
                               100.0 * corner.x / writer->labels.width, 4);
            smrf_decimal_write(writer->out, ",", 100.0 * corner.y / writer->labels.height, 4);
        }
        smrf_buffer_puts(writer->out, "]]}}");
    }
    return status;
}

smrf_status_t smrf_ls_prediction_write(smrf_buffer_t *out, smrf_error_t *error, smrf_arena_t *arena,
                                       const smrf_ls_prediction_t *prediction)
{
    writer_t writer = {.out = out, .prediction = prediction, .labels = prediction->result->labels};
    if (!smrf_region_map_make(&writer.regions, arena, writer.labels, prediction->result->instances,
                              prediction->model))
        return smrf_fail_memory(error);
    if (prediction->prompts) /* then a class is one region, whose number is its label */
        writer.regions.map =
            prompted_objects(arena, writer.labels, &writer.regions, prediction->prompts);
    if (!writer.regions.map.data)
        return smrf_fail_memory(error);
    measure_regions(&writer);
    smrf_buffer_printf(out, "{\"model_version\":\"%s\"", prediction->version);
    smrf_decimal_write(out, ",\"score\":", 1 - prediction->result->uncertainty, 4);
    smrf_buffer_puts(out, ",\"result\":[");
    const smrf_status_t status = prediction->config->polygons
                                     ? write_polygons(&writer, error, arena)
                                 : write_brushes(&writer) ? SMRF_OK
                                                          : smrf_fail_memory(error);
    if (status != SMRF_OK)
        return status;
    smrf_buffer_puts(out, "]}");
    return smrf_buffer_check(out, error);
}
