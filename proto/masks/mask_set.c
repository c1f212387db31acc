#include "proto/masks/mask_set.h"

#include "proto/bytes/decimal.h"
#include "proto/bytes/json.h"
#include "proto/bytes/text.h"
#include "proto/image/write.h"
#include "proto/masks/coco_rle.h"
#include "proto/masks/frame_name.h"
#include "proto/masks/polygons.h"
#include "proto/masks/region_map.h"
#include "proto/masks/voc_palette.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

#define POLYGON_TOLERANCE_PX 0.75 /* just enough to straighten a diagonal's steps */

void smrf_mask_set_init(smrf_mask_set_t *set, smrf_buffer_t *out, smrf_mask_format_t format,
                        const smrf_model_t *model, const atomic_bool *cancel)
{
    *set = (smrf_mask_set_t){.out = out, .model = model, .cancel = cancel, .format = format};
    if (format == SMRF_MASKS_CVAT)
        smrf_zip_init(&set->zip, out);
    else
        smrf_buffer_puts(out, "{\"annotations\":[");
}

void smrf_mask_set_release(smrf_mask_set_t *set)
{
    smrf_zip_finish(&set->zip);
    smrf_buffer_release(&set->frames);
}

static void begin_annotation(smrf_mask_set_t *set, int label, bool crowd, smrf_extent_t extent)
{
    set->annotation_count++;
    smrf_buffer_printf(set->out,
                       "%s{\"id\":%d,\"image_id\":%d,\"category_id\":%d,\"iscrowd\":%d,\"area\":%d,"
                       "\"bbox\":[%d,%d,%d,%d],\"segmentation\":",
                       set->annotation_count > 1 ? ",\n" : "\n", set->annotation_count,
                       set->frame_count, label + 1, crowd, extent.area, extent.left, extent.top,
                       extent.right - extent.left, extent.bottom - extent.top);
}

static void add_runs(smrf_mask_set_t *set, const smrf_region_map_t *regions)
{
    smrf_coco_mask_t masks[SMRF_NO_LABEL];
    smrf_coco_masks_make(masks, regions->count, regions->map);
    for (int region = 0; region < regions->count; region++) {
        const smrf_buffer_t *counts = &masks[region].counts;
        set->out->failed |= counts->failed;
        if (masks[region].extent.area) {
            begin_annotation(set, regions->labels[region], regions->crowds[region],
                             masks[region].extent);
            smrf_buffer_printf(set->out, "{\"size\":[%d,%d],\"counts\":", regions->map.height,
                               regions->map.width);
            smrf_json_write(set->out, json_stringn((const char *)counts->data, counts->size));
            smrf_buffer_puts(set->out, "}}");
        }
        smrf_buffer_release(&masks[region].counts);
    }
}

/* One annotation, of those of the pieces that are in the first one's region. */
static void add_pieces(smrf_mask_set_t *set, int label, const smrf_polygon_t *pieces, int count)
{
    smrf_extent_t extent = {0};
    for (const smrf_polygon_t *piece = pieces; piece < pieces + count; piece++) {
        const smrf_extent_t own = piece->extent;
        const int area = extent.area + own.area;
        if (piece->label == pieces->label) {
            smrf_extent_add(&extent, own.left, own.top, own.right, own.bottom);
            extent.area = area;
        }
    }
    begin_annotation(set, label, false, extent);
    for (const smrf_polygon_t *piece = pieces; piece < pieces + count; piece++)
        for (int k = 0; k < piece->count && piece->label == pieces->label; k++) {
            smrf_decimal_write(set->out,
                               k                 ? ","
                               : piece == pieces ? "[["
                                                 : "],[",
                               piece->corners[k].x, 0);
            smrf_decimal_write(set->out, ",", piece->corners[k].y, 0);
        }
    smrf_buffer_puts(set->out, "]]}");
}

static smrf_status_t add_polygons(smrf_mask_set_t *set, smrf_error_t *error, smrf_arena_t *scratch,
                                  const smrf_region_map_t *regions)
{
    const smrf_polygon_params_t params = {POLYGON_TOLERANCE_PX, SMRF_LEAST_POLYGON_PX, set->cancel};
    smrf_polygons_t polygons;
    const smrf_status_t status =
        smrf_polygons_trace(&polygons, error, scratch, regions->map, &params);
    bool written[SMRF_NO_LABEL] = {0};
    for (int i = 0; i < polygons.count; i++) {
        const int region = polygons.items[i].label;
        const bool object = region >= regions->class_count;
        if (!written[region])
            add_pieces(set, regions->labels[region], &polygons.items[i],
                       object ? polygons.count - i : 1);
        written[region] = object;
    }
    return status;
}

static smrf_status_t add_to_coco(smrf_mask_set_t *set, smrf_error_t *error, smrf_arena_t *scratch,
                                 const char *name, const smrf_region_map_t *regions)
{
    smrf_buffer_puts(&set->frames, set->frame_count > 1 ? ",\n" : "\n");
    smrf_json_write(&set->frames,
                    json_pack("{si ss si si}", "id", set->frame_count, "file_name", name, "width",
                              regions->map.width, "height", regions->map.height));
    if (set->format == SMRF_MASKS_POLYGONS)
        return add_polygons(set, error, scratch, regions);
    add_runs(set, regions);
    return SMRF_OK;
}

static void finish_coco(smrf_mask_set_t *set)
{
    smrf_buffer_puts(set->out, "],\n\"images\":[");
    smrf_buffer_append(set->out, set->frames.data, set->frames.size);
    for (int i = 0; i < set->model->class_count; i++) {
        smrf_buffer_puts(set->out, i ? "," : "],\n\"categories\":[");
        smrf_json_write(set->out,
                        json_pack("{si so ss}", "id", i + 1, "name",
                                  smrf_json_text(set->model->class_names[i]), "supercategory", ""));
    }
    smrf_buffer_puts(set->out,
                     "],\n\"info\":{\"description\":\"Labels from stereomrf\"},\"licenses\":[]}\n");
}

/* CVAT finds each pixel's class by its colour, and takes black for the background. So each class
 * needs a colour of its own, and one that is black or taken is moved to the next free one. */
static void choose_colours(uint32_t colours[SMRF_NO_LABEL + 1], const smrf_model_t *model)
{
    memset(colours, 0, (SMRF_NO_LABEL + 1) * sizeof *colours);
    for (int i = 0; i < model->class_count; i++) {
        const uint8_t *rgb = model->class_colours[i];
        colours[i] = (uint32_t)(rgb[0] << 16 | rgb[1] << 8 | rgb[2]);
        for (int other = 0; other <= i; other++)
            if (colours[i] == (other < i ? colours[other] : 0)) {
                colours[i] = (colours[i] + 1) & 0xffffff;
                other = -1;
            }
    }
}

typedef struct {
    smrf_map_u8_t labels;
    const uint32_t *colours;
} painting_t;

static void fetch_colours(uint8_t *restrict row, const smrf_rows_t *rows, int y)
{
    const painting_t *painting = rows->source;
    const uint8_t *labels = SMRF_ROW(painting->labels, y);
    for (ptrdiff_t x = 0; x < rows->width; x++) {
        const uint32_t rgb = htobe32(painting->colours[labels[x]] << 8);
        memcpy(row + 3 * x, &rgb, sizeof rgb);
    }
}

static void add_picture(smrf_mask_set_t *set, const char *folder, const char *stem,
                        smrf_map_u8_t labels, const uint32_t colours[SMRF_NO_LABEL + 1])
{
    smrf_buffer_t png = {0};
    const painting_t painting = {labels, colours};
    smrf_png_write(&png, NULL,
                   smrf_rgb_rows(labels.width, labels.height, fetch_colours, &painting));
    set->out->failed |= png.failed;
    char path[SMRF_FRAME_NAME_BYTES + 32];
    snprintf(path, sizeof path, "%s/%s.png", folder, stem);
    smrf_zip_add(&set->zip, path, smrf_buffer_bytes(&png));
    smrf_buffer_release(&png);
}

/* To CVAT each region is an object. They have the colours of PASCAL VOC's palette. */
static void choose_object_colours(uint32_t colours[SMRF_NO_LABEL + 1], int count)
{
    memset(colours, 0, (SMRF_NO_LABEL + 1) * sizeof *colours);
    for (int i = 0; i < count; i++)
        colours[i] = smrf_voc_colour(i + 1);
}

static void add_to_cvat(smrf_mask_set_t *set, char *name, smrf_map_u8_t labels,
                        const smrf_region_map_t *regions)
{
    name[smrf_frame_name_stem(name)] = 0;
    smrf_buffer_printf(&set->frames, "%s\n", name);
    uint32_t colours[SMRF_NO_LABEL + 1];
    choose_colours(colours, set->model);
    add_picture(set, "SegmentationClass", name, labels, colours);
    choose_object_colours(colours, regions->count);
    add_picture(set, "SegmentationObject", name, regions->map, colours);
}

static void finish_cvat(smrf_mask_set_t *set)
{
    uint32_t colours[SMRF_NO_LABEL + 1];
    choose_colours(colours, set->model);
    smrf_buffer_t map = {0};
    smrf_buffer_printf(&map, "# label:color_rgb:parts:actions\n%s:0,0,0::\n",
                       smrf_model_find_class(set->model, "background") < 0 ? "background"
                                                                           : "unlabelled");
    for (int i = 0; i < set->model->class_count; i++) {
        char name[SMRF_CLASS_NAME_BYTES];
        snprintf(name, sizeof name, "%s", set->model->class_names[i]);
        smrf_text_make_printable(name);
        for (char *c = name; (c = strpbrk(c, ":#"));)
            *c = '_';
        smrf_buffer_printf(&map, "%s:%u,%u,%u::\n", name, colours[i] >> 16, colours[i] >> 8 & 255,
                           colours[i] & 255);
    }
    set->out->failed |= map.failed;
    smrf_zip_add(&set->zip, "labelmap.txt", smrf_buffer_bytes(&map));
    smrf_zip_add(&set->zip, "ImageSets/Segmentation/default.txt", smrf_buffer_bytes(&set->frames));
    smrf_zip_finish(&set->zip);
    smrf_buffer_release(&map);
}

smrf_status_t smrf_mask_set_add(smrf_mask_set_t *set, smrf_error_t *error, const char *name,
                                smrf_map_u8_t labels, smrf_map_u16_t instances)
{
    char safe[SMRF_FRAME_NAME_BYTES];
    smrf_frame_name_make_safe(safe, name);
    set->frame_count++;
    smrf_arena_t scratch = {0};
    smrf_region_map_t regions;
    smrf_status_t status = SMRF_OK;
    if (!smrf_region_map_make(&regions, &scratch, labels, instances, set->model))
        status = smrf_fail_memory(error);
    else if (set->format == SMRF_MASKS_CVAT)
        add_to_cvat(set, safe, labels, &regions);
    else
        status = add_to_coco(set, error, &scratch, safe, &regions);
    smrf_arena_release(&scratch);
    return status == SMRF_OK ? smrf_buffer_check(set->out, error) : status;
}

smrf_status_t smrf_mask_set_finish(smrf_mask_set_t *set, smrf_error_t *error)
{
    set->out->failed |= set->frames.failed;
    if (set->format == SMRF_MASKS_CVAT)
        finish_cvat(set);
    else
        finish_coco(set);
    return smrf_buffer_check(set->out, error);
}
