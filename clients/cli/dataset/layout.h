/* Finds the frames of one folder. Only names are looked at; no file is opened. */
#ifndef SMRF_CLI_DATASET_LAYOUT_H
#define SMRF_CLI_DATASET_LAYOUT_H

#include "clients/cli/dataset/dataset.h"

/* Everything that it points to is in the arena that it was listed with. */
typedef struct {
    const char *folder;
    const char *class_map_path; /* the folder's own, or NULL */
    bool cityscapes_ids;        /* the layout's labels are Cityscapes' ids by convention */
    bool cityscapes_disparity;  /* true disparity is stored as 256 d + 1 */
    bool has_right_views;
    const char *stray_labels;   /* a label image with no left image, or NULL */
    smrf_dataset_item_t *items; /* every left image, by name */
    int count;
} smrf_listing_t;

/* split is the part of a Cityscapes root to take, such as "train"; NULL takes them all. */
smrf_status_t smrf_layout_list(smrf_listing_t *listing, smrf_error_t *error, smrf_arena_t *arena,
                               const char *folder, const char *split);

/* A terminated copy of size bytes in the arena, or NULL. */
char *smrf_layout_keep(smrf_arena_t *arena, const char *text, size_t size);

#endif
