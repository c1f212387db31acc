/* The files in which annotation tools export finished labels, told apart by their bytes:
 * - COCO JSON with polygons or run-length masks, alone or in a zip;
 * - CVAT's XML ("CVAT for images 1.1") with polygons or masks, alone or in a zip;
 * - a zip of PASCAL VOC class pictures, which CVAT calls "Segmentation mask 1.1".
 * Reading lists the frames. Each is then painted by itself, so a fault in one spoils no other. */
#ifndef SMRF_PROTO_LABEL_FILES_LABEL_FILE_H
#define SMRF_PROTO_LABEL_FILES_LABEL_FILE_H

#include "proto/bytes/json.h"
#include "proto/masks/painter.h"

#define SMRF_MAX_LABEL_FRAMES 10000

typedef struct smrf_label_shape smrf_label_shape_t;

typedef struct {
    const char *name;     /* as the file has it; UTF-8 */
    const char *stem;     /* made safe as frame_name.h says, and with no extension */
    int width, height;    /* 0 where the file does not say */
    int other_shapes;     /* boxes, points, lines and the like, which are no masks */
    smrf_bytes_t picture; /* in place of shapes */
    smrf_label_shape_t *shapes, *last_shape;
} smrf_label_frame_t;

typedef struct {
    smrf_arena_t arena;
    smrf_label_frame_t *frames;
    int frame_count;
    json_t *by_name;  /* each frame's index */
    size_t max_bytes; /* that a zip may unpack to, and that the shapes may take */

    /* What the pictures' colours mean. In a grey picture a value is an index here. */
    int colour_count;
    const char *colour_names[UINT8_MAX + 1];
    uint32_t colours[UINT8_MAX + 1]; /* 0xRRGGBB */
} smrf_label_file_t;

/* The bytes stay borrowed. Release the file on failure too. */
smrf_status_t smrf_label_file_read(smrf_label_file_t *file, smrf_error_t *error, smrf_bytes_t bytes,
                                   size_t max_bytes);
void smrf_label_file_release(smrf_label_file_t *file);

/* Into a new painter of the frame's size. Fails for a frame with no mask. */
smrf_status_t smrf_label_file_paint(smrf_painter_t *painter, smrf_error_t *error,
                                    const smrf_label_file_t *file, const smrf_label_frame_t *frame,
                                    const smrf_model_t *model);

#endif
