/* Turns the values of a folder's label images into the data set's codes. */
#ifndef SMRF_CLI_DATASET_LABEL_READER_H
#define SMRF_CLI_DATASET_LABEL_READER_H

#include "proto/image/image.h"
#include "proto/model/class_map.h"

typedef struct {
    smrf_class_map_t map;           /* what stands for each class in this folder */
    uint8_t targets[SMRF_NO_LABEL]; /* the data set's code for each of the map's */
    bool guessed; /* nothing said what the values mean, so one in no class is an error */
} smrf_label_reader_t;

/* The pixels whose value is in no class, other than 0, 255, black and white. */
typedef struct {
    uint64_t pixels;
    uint32_t example; /* a source */
} smrf_unlisted_t;

/* labels is allocated in the arena. */
smrf_status_t smrf_label_reader_read(smrf_map_u8_t *labels, smrf_unlisted_t *unlisted,
                                     smrf_error_t *error, smrf_arena_t *arena,
                                     const smrf_label_reader_t *reader, smrf_image_file_t file);

/* Turns codes into the classes of one view. A set that spans several classes is unlabelled. */
void smrf_labels_in_view(smrf_map_u8_t classes, smrf_map_u8_t codes, const smrf_class_map_t *map,
                         bool fine);

#endif
