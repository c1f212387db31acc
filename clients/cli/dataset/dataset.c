/* Which frames a data set has, and what their labels mean. */
#include "clients/cli/dataset/folder.h"
#include "host/file.h"
#include "proto/model/class_match.h"

#include <stdio.h>
#include <string.h>

smrf_status_t smrf_dataset_blame(smrf_error_t *error, smrf_status_t status, const char *path)
{
    if (status == SMRF_OK)
        return status;
    const smrf_error_t cause = *error;
    return smrf_fail(error, status, cause.code, "%s: %s", path, cause.detail);
}

static smrf_status_t read_class_map(smrf_class_map_t *map, smrf_error_t *error, const char *path)
{
    smrf_buffer_t file = {0};
    smrf_status_t status = smrf_file_read(&file, error, path, SMRF_CLASS_MAP_MAX_BYTES);
    if (status == SMRF_OK)
        status =
            smrf_dataset_blame(error, smrf_class_map_read(map, error, file.data, file.size), path);
    smrf_buffer_release(&file);
    return status;
}

static void refine_classes(smrf_class_map_t *map, const smrf_class_map_t *known)
{
    if (!*map->fine_name && known && *known->fine_name &&
        smrf_classes_are_groups(&map->classes, known))
        smrf_classes_adopt_finer(map, known);
}

static smrf_status_t choose_classes(smrf_dataset_t *dataset, smrf_error_t *error,
                                    const smrf_dataset_options_t *options)
{
    if (options->classes) {
        dataset->classes = *options->classes;
        return SMRF_OK;
    }
    const char *path = options->class_map_path;
    for (int i = 0; i < dataset->folder_count && !path; i++)
        path = dataset->folders[i].listing.class_map_path;
    smrf_class_map_t street;
    smrf_status_t status = smrf_class_map_street(&street, error);
    dataset->classes = options->known_by_default ? *options->known : street;
    if (status == SMRF_OK && path)
        status = read_class_map(&dataset->classes, error, path);
    if (status != SMRF_OK)
        return status;
    refine_classes(&dataset->classes, options->known);
    refine_classes(&dataset->classes, &street);
    smrf_class_map_use_indices(&dataset->classes, false);
    return SMRF_OK;
}

static smrf_status_t match_codes(smrf_dataset_folder_t *folder, smrf_error_t *error,
                                 smrf_class_map_t *classes, const char *path)
{
    smrf_label_reader_t *reader = &folder->reader;
    for (int code = 0; code < reader->map.code_count; code++) {
        const char *unknown = NULL;
        const uint64_t set = smrf_classes_translate(&unknown, classes, &reader->map, (uint8_t)code);
        if (!set)
            return smrf_fail(error, SMRF_UNUSABLE, "unknown_class",
                             "%s: %s has the class \"%s\", which is not among the %d in use "
                             "(\"%s\", \"%s\"...); %s",
                             folder->listing.folder, path ? path : "the default class map", unknown,
                             classes->classes.count, classes->classes.names[0],
                             classes->classes.names[1],
                             path ? "give the classes the same names"
                                  : "give the model's class map with --classes");
        reader->targets[code] = smrf_class_map_code(classes, set);
        if (reader->targets[code] == SMRF_NO_LABEL)
            return smrf_fail(error, SMRF_UNUSABLE, "bad_class_map",
                             "%s: with it the folders name more than %d classes and sets",
                             folder->listing.folder, SMRF_NO_LABEL);
    }
    return SMRF_OK;
}

/* A folder's own class map comes first: it is the one that was written for those files. */
static smrf_status_t choose_reader(smrf_dataset_folder_t *folder, smrf_error_t *error,
                                   smrf_class_map_t *classes, const char *given_path)
{
    smrf_label_reader_t *reader = &folder->reader;
    const char *path = folder->listing.class_map_path ? folder->listing.class_map_path : given_path;
    smrf_status_t status = SMRF_OK;
    if (path) {
        status = read_class_map(&reader->map, error, path);
        if (status == SMRF_OK)
            smrf_classes_assume_street(&reader->map, classes);
    } else if (folder->listing.cityscapes_ids) {
        status = smrf_class_map_street(&reader->map, error);
    } else {
        reader->map = *classes;
        reader->guessed = true;
    }
    return status == SMRF_OK ? match_codes(folder, error, classes, path) : status;
}

static smrf_status_t choose_readers(smrf_dataset_t *dataset, smrf_error_t *error,
                                    const smrf_dataset_options_t *options)
{
    smrf_status_t status = choose_classes(dataset, error, options);
    for (int i = 0; i < dataset->count && status == SMRF_OK; i++) {
        smrf_dataset_folder_t *folder = &dataset->folders[dataset->items[i].folder];
        if (dataset->items[i].labels && folder->reader.map.code_count == 0)
            status = choose_reader(folder, error, &dataset->classes, options->class_map_path);
    }
    return status;
}

/* With several folders, a frame's name starts with its folder's number. */
static const char *unique_name(smrf_dataset_t *dataset, int folder, const char *name)
{
    if (dataset->folder_count == 1)
        return name;
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%d/%s", folder + 1, name);
    return smrf_layout_keep(&dataset->memory, text, strlen(text));
}

static smrf_status_t take_frames(smrf_dataset_t *dataset, smrf_error_t *error,
                                 const smrf_dataset_options_t *options, int index)
{
    smrf_dataset_folder_t *folder = &dataset->folders[index];
    const smrf_listing_t *listing = &folder->listing;
    const bool infer = options->use == SMRF_DATASET_INFER;
    if (listing->stray_labels && !infer)
        return smrf_fail(error, SMRF_UNUSABLE, "missing_left",
                         "%s has no left image of the same name", listing->stray_labels);
    for (int i = 0; i < listing->count; i++) {
        smrf_dataset_item_t item = listing->items[i];
        item.labels = infer || options->without_labels ? NULL : item.labels;
        item.disparity = infer || options->without_disparity ? NULL : item.disparity;
        item.instances = options->with_instances ? item.instances : NULL;
        const bool serves_alone = item.labels || item.instances || options->with_unlabelled;
        if (!infer && !serves_alone && !item.disparity)
            continue;
        const bool left_only = !infer && !listing->has_right_views && serves_alone;
        if (!smrf_dataset_is_pair(&item) && !left_only)
            return smrf_fail(error, SMRF_UNUSABLE, "missing_right",
                             "%s has no right image of the same name", item.left);
        item.folder = index;
        item.name = unique_name(dataset, index, item.name);
        dataset->items[dataset->count++] = item;
        folder->used++;
    }
    if (folder->used == 0)
        return smrf_fail(error, SMRF_UNUSABLE, "no_frames", "%s has no %s", listing->folder,
                         listing->count ? "frame with labels or true disparity"
                                        : "left image in PNG, JPEG, TIFF, WebP, BMP, PGM or PPM");
    return dataset->memory.failed ? smrf_fail_memory(error) : SMRF_OK;
}

static smrf_status_t use_calibration(smrf_dataset_t *dataset, smrf_error_t *error,
                                     const smrf_calib_flags_t *calib)
{
    for (int k = 0; calib && k < SMRF_CALIB_MAX_FILES && *calib->paths[k]; k++) {
        const char *path =
            smrf_layout_keep(&dataset->memory, calib->paths[k], strlen(calib->paths[k]));
        for (int i = 0; i < dataset->count; i++) {
            dataset->items[i].calib[k] = path;
            dataset->items[i].calib_count = k + 1;
        }
    }
    return dataset->memory.failed ? smrf_fail_memory(error) : SMRF_OK;
}

smrf_status_t smrf_dataset_open(smrf_dataset_t *dataset, smrf_error_t *error,
                                const smrf_dataset_options_t *options)
{
    static const char *const splits[] = {
        [SMRF_DATASET_INFER] = NULL, [SMRF_DATASET_TRAIN] = "train", [SMRF_DATASET_EVAL] = "val"};
    *dataset = (smrf_dataset_t){
        .calibration = options->calibration ? *options->calibration : smrf_calib_source_default(),
        .bayer = options->bayer,
        .rectifiers = smrf_rectifier_cache_create(),
        .folder_count = options->folder_count,
    };
    dataset->folders = SMRF_ZERO(&dataset->memory, smrf_dataset_folder_t, options->folder_count);
    if (!dataset->folders)
        return smrf_fail_memory(error);

    size_t total = 0;
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < dataset->folder_count && status == SMRF_OK; i++) {
        status = smrf_layout_list(&dataset->folders[i].listing, error, &dataset->memory,
                                  options->folders[i], splits[options->use]);
        total += (size_t)dataset->folders[i].listing.count;
    }
    dataset->items = SMRF_NEW(&dataset->memory, smrf_dataset_item_t, total);
    if (!dataset->items)
        return smrf_fail_memory(error);
    for (int i = 0; i < dataset->folder_count && status == SMRF_OK; i++)
        status = take_frames(dataset, error, options, i);
    if (status == SMRF_OK)
        status = use_calibration(dataset, error, options->calib);
    if (status == SMRF_OK && options->use != SMRF_DATASET_INFER)
        status = choose_readers(dataset, error, options);
    return status;
}

void smrf_dataset_close(smrf_dataset_t *dataset)
{
    smrf_rectifier_cache_destroy(dataset->rectifiers);
    smrf_arena_release(&dataset->memory);
    *dataset = (smrf_dataset_t){0};
}
