/* What the readers of the three formats share. */
#ifndef SMRF_PROTO_LABEL_FILES_FORMATS_H
#define SMRF_PROTO_LABEL_FILES_FORMATS_H

#include "proto/label_files/label_file.h"

#define smrf_bad_label_file(error, ...)                                                            \
    smrf_fail(error, SMRF_MALFORMED, "bad_label_file", __VA_ARGS__)

/* Its text is parsed only when it is painted. */
struct smrf_label_shape {
    smrf_status_t (*trace)(smrf_painter_t *painter, smrf_error_t *error,
                           const smrf_label_shape_t *shape);
    const char *class_name;
    smrf_bytes_t text;
    int layer;
    int left, top, width; /* of a mask that is cut to its box */
    smrf_label_shape_t *next;
};

/* A copy in the file's arena, with a NUL after it. NULL when memory runs out. */
char *smrf_label_file_keep(smrf_label_file_t *file, smrf_bytes_t bytes);

/* The frame of this name, which is added if it is new. */
smrf_status_t smrf_label_file_frame(smrf_label_frame_t **frame, smrf_error_t *error,
                                    smrf_label_file_t *file, const char *name);
smrf_status_t smrf_label_file_add_shape(smrf_label_file_t *file, smrf_error_t *error,
                                        smrf_label_frame_t *frame, smrf_label_shape_t shape);

/* The COCO text stays borrowed. */
bool smrf_is_coco(smrf_bytes_t text);
smrf_status_t smrf_coco_read(smrf_label_file_t *file, smrf_error_t *error, smrf_bytes_t text);
smrf_status_t smrf_cvat_read(smrf_label_file_t *file, smrf_error_t *error, smrf_bytes_t text);

/* labelmap.txt, and a class picture. */
smrf_status_t smrf_voc_read_colours(smrf_label_file_t *file, smrf_error_t *error,
                                    smrf_bytes_t text);
smrf_status_t smrf_voc_paint(smrf_painter_t *painter, smrf_error_t *error,
                             const smrf_label_file_t *file, smrf_bytes_t picture,
                             const smrf_model_t *model);

#endif
