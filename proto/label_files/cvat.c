/* CVAT's own XML, for images:
 *
 *   <annotations><image name="a.png" width="8" height="6">
 *     <polygon label="car" points="1.5,1;6,1;6,4" z_order="0"/>
 *     <mask label="sky" rle="0, 3, 1" left="2" top="0" width="2" height="2" z_order="1"/>
 */
#include "proto/bytes/limits.h"
#include "proto/label_files/formats.h"

#include <expat.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define IMAGE_DEPTH 2 /* its shapes lie one deeper */

typedef struct {
    smrf_label_file_t *file;
    smrf_error_t *error;
    smrf_status_t status;
    XML_Parser parser;
    smrf_label_frame_t *frame; /* of the open <image> */
    int depth;
} reader_t;

/* Takes a number and the separator after it. False at the end, and where there is none. */
static bool next_number(double *number, const char **text)
{
    char *end;
    *number = strtod(*text, &end);
    if (end == *text || !isfinite(*number))
        return false;
    *text = end + strspn(end, ",; \t\r\n");
    return true;
}

static smrf_status_t trace_polygon(smrf_painter_t *painter, smrf_error_t *error,
                                   const smrf_label_shape_t *shape)
{
    smrf_buffer_t points = {0};
    const char *text = (const char *)shape->text.data;
    for (double number; next_number(&number, &text);)
        smrf_buffer_append(&points, &number, sizeof number);
    const bool good = points.failed || (!*text && points.size % (2 * sizeof(double)) == 0);
    if (good)
        smrf_painter_add_polygon(painter, &points);
    smrf_buffer_release(&points);
    return good ? SMRF_OK : smrf_bad_label_file(error, "a polygon's points must be x,y;x,y...");
}

/* Runs go along the rows of the mask's box, and every second one is of the mask. */
static smrf_status_t trace_mask(smrf_painter_t *painter, smrf_error_t *error,
                                const smrf_label_shape_t *shape)
{
    const char *text = (const char *)shape->text.data;
    const int width = shape->width;
    int64_t at = 0;
    bool good = width > 0, set = false;
    for (double length; good && next_number(&length, &text); set = !set) {
        good = length >= 0 && (double)at + length <= (double)width * SMRF_MAX_SIDE;
        const int64_t end = good ? at + (int64_t)length : at;
        for (; set && at < end; at += width - at % width) {
            const int64_t in_row = width - at % width;
            smrf_painter_add_run(painter, shape->left + at % width, shape->top + at / width,
                                 end - at < in_row ? end - at : in_row, false);
        }
        at = end;
    }
    return good && !*text ? SMRF_OK
                          : smrf_bad_label_file(error, "a mask needs a width, and its runs in rle");
}

static const char *attribute(const XML_Char **attributes, const char *name)
{
    while (*attributes && strcmp(*attributes, name) != 0)
        attributes += 2;
    return *attributes ? attributes[1] : "";
}

static int number_in(const XML_Char **attributes, const char *name)
{
    return (int)fmin(fmax(strtod(attribute(attributes, name), NULL), -SMRF_MAX_PIXELS),
                     SMRF_MAX_PIXELS);
}

static smrf_status_t add_shape(reader_t *reader, const XML_Char *tag, const XML_Char **attributes)
{
    const bool is_mask = strcmp(tag, "mask") == 0;
    if (!is_mask && strcmp(tag, "polygon") != 0) {
        reader->frame->other_shapes += strcmp(tag, "tag") != 0;
        return SMRF_OK;
    }
    smrf_label_file_t *file = reader->file;
    const smrf_bytes_t text = smrf_bytes_of(attribute(attributes, is_mask ? "rle" : "points"));
    const smrf_label_shape_t shape = {
        is_mask ? trace_mask : trace_polygon,
        smrf_label_file_keep(file, smrf_bytes_trim(smrf_bytes_of(attribute(attributes, "label")))),
        .text = {(const uint8_t *)smrf_label_file_keep(file, text), text.size},
        .layer = number_in(attributes, "z_order"),
        .left = number_in(attributes, "left"),
        .top = number_in(attributes, "top"),
        .width = number_in(attributes, "width"),
    };
    return smrf_label_file_add_shape(file, reader->error, reader->frame, shape);
}

static smrf_status_t add_image(reader_t *reader, const XML_Char **attributes)
{
    const smrf_status_t status = smrf_label_file_frame(&reader->frame, reader->error, reader->file,
                                                       attribute(attributes, "name"));
    if (status == SMRF_OK) {
        reader->frame->width = number_in(attributes, "width");
        reader->frame->height = number_in(attributes, "height");
    }
    return status;
}

static void stop_on_failure(reader_t *reader, smrf_status_t status)
{
    if (status == SMRF_OK)
        return;
    reader->status = status;
    XML_StopParser(reader->parser, XML_FALSE);
}

static void open_tag(void *user, const XML_Char *tag, const XML_Char **attributes)
{
    reader_t *reader = user;
    if (++reader->depth > SMRF_MAX_JSON_DEPTH)
        stop_on_failure(reader, smrf_bad_label_file(reader->error, "the XML is nested too deeply"));
    else if (reader->depth == IMAGE_DEPTH && strcmp(tag, "image") == 0)
        stop_on_failure(reader, add_image(reader, attributes));
    else if (reader->depth == IMAGE_DEPTH + 1 && reader->frame)
        stop_on_failure(reader, add_shape(reader, tag, attributes));
}

static void close_tag(void *user, const XML_Char *tag)
{
    (void)tag;
    reader_t *reader = user;
    if (reader->depth-- == IMAGE_DEPTH)
        reader->frame = NULL;
}

/* Its entities could make a small file huge, and CVAT writes none. */
static void refuse_doctype(void *user, const XML_Char *name, const XML_Char *system_id,
                           const XML_Char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    reader_t *reader = user;
    stop_on_failure(reader, smrf_bad_label_file(reader->error, "the XML must have no DOCTYPE"));
}

smrf_status_t smrf_cvat_read(smrf_label_file_t *file, smrf_error_t *error, smrf_bytes_t text)
{
    if (text.size > INT_MAX)
        return smrf_fail(error, SMRF_TOO_LARGE, "bad_label_file", "the XML is larger than 2 GB");
    reader_t reader = {file, error, .parser = XML_ParserCreate(NULL)};
    if (!reader.parser)
        return smrf_fail_memory(error);
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, open_tag, close_tag);
    XML_SetStartDoctypeDeclHandler(reader.parser, refuse_doctype);
    if (XML_Parse(reader.parser, (const char *)text.data, (int)text.size, XML_TRUE) !=
            XML_STATUS_OK &&
        reader.status == SMRF_OK)
        reader.status = XML_GetErrorCode(reader.parser) == XML_ERROR_NO_MEMORY
                            ? smrf_fail_memory(error)
                            : smrf_bad_label_file(error, "the file is not valid XML: %s",
                                                  XML_ErrorString(XML_GetErrorCode(reader.parser)));
    XML_ParserFree(reader.parser);
    return reader.status;
}
