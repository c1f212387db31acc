/* A layout says where each kind of file lives and what ends its name. A frame's key is its left
 * image's path below the left folder, less that ending and the extension; its other files are
 * those with the same key. */
#include "clients/cli/dataset/layout.h"

#include "core/base/numbers.h"
#include "host/file.h"

#include <assert.h>
#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    LEFT,
    RIGHT,
    LABELS,
    DISPARITY,
    INSTANCES,
    MASK,
    CALIB,
    KIND_COUNT
};

typedef struct {
    const char *folders[3]; /* the first that exists */
    const char *ending;
} place_t;

typedef struct {
    place_t places[KIND_COUNT];
    bool cityscapes_ids, cityscapes;
} layout_t;

static const layout_t layouts[] = {
    {.places = {{{"left"}, ""},
                {{"right"}, ""},
                {{"labels"}, ""},
                {{"disparity"}, ""},
                {{"instances"}, ""},
                {{"mask"}, ""},
                {{"calib"}, ""}}},
    {.places = {{{"image_2", "colored_0", "image_02/data"}, ""},
                {{"image_3", "colored_1", "image_03/data"}, ""},
                {{"semantic", "semantic_rgb"}, ""},
                {{"disp_noc_0", "disp_noc"}, ""},
                {{"instance"}, ""},
                {{"mask"}, ""},
                {{"calib_cam_to_cam", "calib"}, ""}},
     .cityscapes_ids = true},
    {.places = {{{"leftImg8bit"}, "_leftImg8bit"},
                {{"rightImg8bit"}, "_rightImg8bit"},
                {{"gtFine"}, "_gtFine_labelIds"},
                {{"disparity"}, "_disparity"},
                {{"gtFine"}, "_gtFine_instanceIds"},
                {{"mask"}, ""},
                {{"camera"}, "_camera"}},
     .cityscapes_ids = true,
     .cityscapes = true},
};

/* With no folder of left views, the folder's own pictures each hold both views. */
static const layout_t side_by_side = {
    .places = {[LEFT] = {.ending = ""}, [MASK] = {{"mask"}, ""}, [CALIB] = {{"calib"}, ""}}};

static const char *const image_extensions[] = {"png", "jpg",  "jpeg", "pgm", "ppm", "pfm",
                                               "tif", "tiff", "webp", "bmp", "mpo", NULL};
static const char *const calib_extensions[] = {"txt", "json", "yaml", "yml", "conf",
                                               "ini", "xml",  "npz",  NULL};

/* A folder's own calibration: the first row whose files all exist. A second name goes with the
 * first's extension. KITTI's raw drives keep theirs one level up. */
static const char *const shared_calibrations[][SMRF_CALIB_MAX_FILES] = {
    {"calib_cam_to_cam"},         {"calib"},         {"camera"},
    {"intrinsics", "extrinsics"}, {"left", "right"}, {"camchain"},
    {"../calib_cam_to_cam"},
};

typedef struct {
    const char *key, *path;
} entry_t;

typedef struct {
    entry_t *entries; /* by key */
    size_t count;
} index_t;

typedef struct {
    smrf_arena_t *arena;
    smrf_error_t *error;
    const layout_t *layout;
    char root[PATH_MAX];
    char part[PATH_MAX]; /* below each kind's folder: a Cityscapes split, or empty */
    index_t indices[KIND_COUNT];
} search_t;

/* NULL where there is no such thing, or memory ran out. type is S_IFDIR or S_IFREG. */
static const char *existing(search_t *search, mode_t type, const char *folder, const char *name,
                            const char *extension)
{
    char path[PATH_MAX];
    struct stat facts;
    if (smrf_path_format(path, search->error, "%s/%s%s%s", folder, name, *extension ? "." : "",
                         extension) != SMRF_OK ||
        stat(path, &facts) != 0 || (facts.st_mode & S_IFMT) != type)
        return NULL;
    return smrf_layout_keep(search->arena, path, strlen(path));
}

char *smrf_layout_keep(smrf_arena_t *arena, const char *text, size_t size)
{
    char *copy = SMRF_ZERO(arena, char, size + 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

static const char *find_place(search_t *search, const char *root, const place_t *place)
{
    const char *found = NULL;
    for (int i = 0; i < SMRF_COUNT(place->folders) && place->folders[i] && !found; i++)
        found = existing(search, S_IFDIR, root, place->folders[i], "");
    return found;
}

static bool try_root(search_t *search, const char *root)
{
    for (int i = 0; root && i < SMRF_COUNT(layouts); i++)
        if (find_place(search, root, &layouts[i].places[LEFT])) {
            search->layout = &layouts[i];
            snprintf(search->root, sizeof search->root, "%s", root);
            return true;
        }
    return false;
}

/* A folder inside Cityscapes' leftImg8bit, such as a split or a city, stands for that part. */
static bool try_cityscapes_part(search_t *search, const char *folder)
{
    static const char marker[] = "/leftImg8bit/";
    char path[PATH_MAX];
    if (smrf_path_format(path, search->error, "%s%s/", folder[0] == '/' ? "" : "./", folder) !=
        SMRF_OK)
        return false;
    char *found = strstr(path, marker);
    if (!found)
        return false;
    snprintf(search->part, sizeof search->part, "%s", found + strlen(marker));
    *found = 0;
    return try_root(search, path);
}

static smrf_status_t find_layout(search_t *search, const char *folder, const char *split)
{
    struct stat facts;
    if (stat(folder, &facts) != 0)
        return smrf_fail_file(search->error, "read", folder);
    if (!try_root(search, folder) &&
        !try_root(search, existing(search, S_IFDIR, folder, "training", "")) &&
        !try_cityscapes_part(search, folder)) {
        search->layout = &side_by_side;
        snprintf(search->root, sizeof search->root, "%s", folder);
    }
    if (!search->layout->cityscapes || !split || search->part[0])
        return SMRF_OK;
    const char *left = find_place(search, search->root, &search->layout->places[LEFT]);
    if (left && existing(search, S_IFDIR, left, split, ""))
        snprintf(search->part, sizeof search->part, "%s", split);
    return SMRF_OK;
}

/* The length of the key in a path below a kind's folder, or 0 for a file of another sort. */
static size_t key_size(const char *relative, const char *ending, const char *const *extensions)
{
    const char *dot = strrchr(relative, '.');
    if (!dot)
        return 0;
    while (*extensions && strcasecmp(dot + 1, *extensions) != 0)
        extensions++;
    const size_t stem = (size_t)(dot - relative), tail = strlen(ending);
    return *extensions && stem > tail && memcmp(dot - tail, ending, tail) == 0 ? stem - tail : 0;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const entry_t *)a)->key, ((const entry_t *)b)->key);
}

/* Beside side-by-side frames lie the rig's mask, and perhaps a folder of results. */
static bool is_passed_over(const search_t *search, const FTSENT *node, int kind)
{
    return node->fts_name[0] == '.' ||
           (search->layout == &side_by_side && kind == LEFT &&
            (node->fts_info == FTS_D || strcmp(node->fts_name, "mask.png") == 0));
}

static smrf_status_t walk(smrf_buffer_t *found, search_t *search, char *folder, int kind)
{
    FTS *tree = fts_open((char *[]){folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return smrf_fail_file(search->error, "read", folder);
    smrf_status_t status = SMRF_OK;
    for (FTSENT *node; status == SMRF_OK && (node = fts_read(tree));) {
        if (node->fts_level == 0 && node->fts_info == FTS_NS && node->fts_errno == ENOENT)
            break;
        if (node->fts_level > 0 && is_passed_over(search, node, kind)) {
            fts_set(tree, node, FTS_SKIP);
        } else if (node->fts_info == FTS_DNR || node->fts_info == FTS_ERR ||
                   node->fts_info == FTS_NS) {
            errno = node->fts_errno;
            status = smrf_fail_file(search->error, "read", node->fts_path);
        } else if (node->fts_level > 0 &&
                   (node->fts_info == FTS_F || node->fts_info == FTS_SLNONE)) {
            const char *relative = node->fts_path + strlen(folder);
            relative += strspn(relative, "/");
            const size_t size = key_size(relative, search->layout->places[kind].ending,
                                         kind == CALIB ? calib_extensions : image_extensions);
            if (size == 0)
                continue;
            const entry_t entry = {
                smrf_layout_keep(search->arena, relative, size),
                smrf_layout_keep(search->arena, node->fts_path, node->fts_pathlen)};
            smrf_buffer_append(found, &entry, sizeof entry);
        }
    }
    fts_close(tree);
    return status == SMRF_OK && (found->failed || search->arena->failed)
               ? smrf_fail_memory(search->error)
               : status;
}

static smrf_status_t make_index(search_t *search, int kind)
{
    assert(search->layout);
    const bool at_root = search->layout == &side_by_side && kind == LEFT;
    const char *top =
        at_root ? search->root : find_place(search, search->root, &search->layout->places[kind]);
    if (!top)
        return SMRF_OK;
    char folder[PATH_MAX];
    smrf_buffer_t found = {0};
    smrf_status_t status = smrf_path_format(folder, search->error, "%s%s%s", top,
                                            search->part[0] ? "/" : "", search->part);
    if (status == SMRF_OK)
        status = walk(&found, search, folder, kind);
    index_t *index = &search->indices[kind];
    *index = (index_t){(entry_t *)(void *)found.data, found.size / sizeof(entry_t)};
    if (status != SMRF_OK || index->count == 0)
        return status;
    qsort(index->entries, index->count, sizeof(entry_t), compare_keys);
    for (size_t i = 1; i < index->count; i++)
        if (compare_keys(&index->entries[i - 1], &index->entries[i]) == 0)
            return smrf_fail(search->error, SMRF_UNUSABLE, "ambiguous_frame",
                             "%s and %s are for the same frame; keep one",
                             index->entries[i - 1].path, index->entries[i].path);
    return SMRF_OK;
}

static const char *find_file(const index_t *index, const char *key)
{
    const entry_t *entry = index->count ? bsearch(&(entry_t){.key = key}, index->entries,
                                                  index->count, sizeof(entry_t), compare_keys)
                                        : NULL;
    return entry ? entry->path : NULL;
}

/* KITTI has one calibration, 000007, for the frames 000007_10 and 000007_11. */
static const char *find_frame_calibration(const index_t *index, const char *key)
{
    const char *path = find_file(index, key), *last = strrchr(key, '_');
    if (path || !last)
        return path;
    char scene[PATH_MAX];
    snprintf(scene, sizeof scene, "%.*s", (int)(last - key), key);
    return find_file(index, scene);
}

/* What frames with no calibration or mask of their own start from. */
static smrf_dataset_item_t find_shared_files(search_t *search)
{
    smrf_dataset_item_t item = {.mask = existing(search, S_IFREG, search->root, "mask", "png")};
    for (int row = 0; row < SMRF_COUNT(shared_calibrations); row++) {
        const char *const *names = shared_calibrations[row];
        for (const char *const *extension = calib_extensions; *extension; extension++) {
            item.calib[0] = existing(search, S_IFREG, search->root, names[0], *extension);
            item.calib[1] =
                names[1] ? existing(search, S_IFREG, search->root, names[1], *extension) : NULL;
            item.calib_count = names[1] ? 2 : 1;
            if (item.calib[0] && item.calib[item.calib_count - 1])
                return item;
        }
    }
    return (smrf_dataset_item_t){.mask = item.mask};
}

static smrf_status_t make_items(smrf_listing_t *listing, search_t *search)
{
    const index_t *indices = search->indices;
    const smrf_dataset_item_t shared = find_shared_files(search);
    listing->count = (int)indices[LEFT].count;
    listing->items = SMRF_NEW(search->arena, smrf_dataset_item_t, listing->count);
    if (search->arena->failed)
        return smrf_fail_memory(search->error);
    for (int i = 0; i < listing->count; i++) {
        const char *key = indices[LEFT].entries[i].key;
        const char *mask = find_file(&indices[MASK], key);
        const char *calib = find_frame_calibration(&indices[CALIB], key);
        listing->items[i] = (smrf_dataset_item_t){
            .name = key,
            .left = indices[LEFT].entries[i].path,
            .right = find_file(&indices[RIGHT], key),
            .labels = find_file(&indices[LABELS], key),
            .disparity = find_file(&indices[DISPARITY], key),
            .instances = find_file(&indices[INSTANCES], key),
            .mask = mask ? mask : shared.mask,
            .calib = {calib ? calib : shared.calib[0], calib ? NULL : shared.calib[1]},
            .calib_count = calib ? 1 : shared.calib_count,
            .both_views = search->layout == &side_by_side,
        };
    }
    for (size_t i = 0; i < indices[LABELS].count && !listing->stray_labels; i++)
        if (!find_file(&indices[LEFT], indices[LABELS].entries[i].key))
            listing->stray_labels = indices[LABELS].entries[i].path;
    listing->has_right_views = indices[RIGHT].count > 0;
    return SMRF_OK;
}

static bool names_one_view(const char *folder)
{
    const size_t size = strlen(folder);
    for (int i = 0; i < SMRF_COUNT(layouts); i++)
        for (int kind = LEFT; kind <= RIGHT; kind++)
            for (int k = 0; k < SMRF_COUNT(layouts[i].places[kind].folders); k++) {
                const char *name = layouts[i].places[kind].folders[k];
                if (!name || strlen(name) > size)
                    continue;
                const size_t start = size - strlen(name);
                if (strcmp(folder + start, name) == 0 && (start == 0 || folder[start - 1] == '/'))
                    return true;
            }
    return false;
}

/* Pictures of one view each must not be cut in half. */
static smrf_status_t check_side_by_side(const search_t *search)
{
    const index_t *frames = &search->indices[LEFT];
    bool left = false, right = false;
    for (size_t i = 0; i < frames->count; i++) {
        const char *key = frames->entries[i].key;
        const bool says_left = strcasestr(key, "left"), says_right = strcasestr(key, "right");
        left |= says_left && !says_right;
        right |= says_right && !says_left;
    }
    if (frames->count > 0 && !(left && right) && !names_one_view(search->root))
        return SMRF_OK;
    return smrf_fail(search->error, SMRF_UNUSABLE, "unknown_layout",
                     "%s is not a folder that holds left/ and right/ (the plain layout), image_2/ "
                     "(KITTI's), leftImg8bit/ (Cityscapes') or side-by-side frames%s",
                     search->root, frames->count ? "; its pictures seem to be single views" : "");
}

smrf_status_t smrf_layout_list(smrf_listing_t *listing, smrf_error_t *error, smrf_arena_t *arena,
                               const char *folder, const char *split)
{
    search_t search = {.arena = arena, .error = error};
    size_t size = strlen(folder);
    while (size > 1 && folder[size - 1] == '/')
        size--;
    *listing = (smrf_listing_t){.folder = smrf_layout_keep(arena, folder, size)};
    if (!listing->folder)
        return smrf_fail_memory(error);
    smrf_status_t status = find_layout(&search, listing->folder, split);
    for (int kind = 0; kind < KIND_COUNT && status == SMRF_OK; kind++)
        status = make_index(&search, kind);
    if (status == SMRF_OK && search.layout == &side_by_side)
        status = check_side_by_side(&search);
    if (status == SMRF_OK) {
        listing->class_map_path = existing(&search, S_IFREG, search.root, "classes", "json");
        listing->cityscapes_ids = search.layout->cityscapes_ids;
        listing->cityscapes_disparity = search.layout->cityscapes;
        status = make_items(listing, &search);
    }
    for (int kind = 0; kind < KIND_COUNT; kind++)
        free(search.indices[kind].entries);
    return status;
}
