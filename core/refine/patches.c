/* Pixels are clustered by colour and place, as in SLIC (Achanta et al., PAMI 2012) but against the
 * four seeds around each pixel alone. A patch is the part of a cluster that has one label. */
#include "core/refine/patches.h"

#include "core/base/exp_log.h"

#include <float.h>
#include <math.h>

#define ROUNDS 3
#define COMPACTNESS 300.0f /* a step of one side costs as much as this squared change of colour */
#define LEAST_BELIEF 1e-6f

/* A pixel's place and colour, or a cluster's. */
enum {
    AT_X,
    AT_Y,
    AT_COLOUR,
    COORDINATES = AT_COLOUR + 3
};

typedef struct {
    float centre[COORDINATES], sum[COORDINATES], count;
} cluster_t;

typedef struct {
    const smrf_image_t *image;
    int side, columns, rows;
    cluster_t *clusters;
} grid_t;

static void read_colour(float colour[3], const smrf_image_t *image, int x, int y)
{
    const uint8_t *pixel = SMRF_ROW(*image, y) + (ptrdiff_t)x * image->channels;
    const ptrdiff_t next = image->channels == 3;
    const int red = pixel[0], green = pixel[next], blue = pixel[2 * next];
    colour[0] = (float)(red + 2 * green + blue) / 4;
    colour[1] = (float)(red - green);
    colour[2] = (float)(blue - green);
}

/* Of the four clusters whose seeds surround the point; the first is at this column and row. */
static int nearest_cluster(const grid_t *grid, const float point[COORDINATES], int column, int row)
{
    const float place_weight = COMPACTNESS / (float)(grid->side * grid->side);
    float least = FLT_MAX;
    int nearest = 0;
    for (int k = 0; k < 4; k++) {
        const int index = smrf_clamp(row + k / 2, 0, grid->rows - 1) * grid->columns +
                          smrf_clamp(column + k % 2, 0, grid->columns - 1);
        float distance = 0;
        for (int i = 0; i < COORDINATES; i++) {
            const float gap = point[i] - grid->clusters[index].centre[i];
            distance += gap * gap * (i < AT_COLOUR ? place_weight : 1);
        }
        nearest = distance < least ? index : nearest;
        least = smrf_minf(distance, least);
    }
    return nearest;
}

/* Round 0 starts from the grid's squares. All but the last round look at half of the pixels. */
static void cluster_pixels(int *map, const grid_t *grid, int round)
{
    const smrf_image_t *image = grid->image;
    const int side = grid->side, step = round == ROUNDS ? 1 : 2;
    for (int y = 0; y < image->height; y++)
        for (int x = y % step; x < image->width; x += step) {
            float point[COORDINATES] = {(float)x, (float)y};
            read_colour(point + AT_COLOUR, image, x, y);
            const int index = round == 0
                                  ? y / side * grid->columns + x / side
                                  : nearest_cluster(grid, point, (x + side - side / 2) / side - 1,
                                                    (y + side - side / 2) / side - 1);
            map[(ptrdiff_t)y * image->width + x] = index;
            grid->clusters[index].count++;
            for (int i = 0; i < COORDINATES; i++)
                grid->clusters[index].sum[i] += point[i];
        }
    for (int index = 0; index < grid->columns * grid->rows; index++) {
        cluster_t *cluster = &grid->clusters[index];
        for (int i = 0; i < COORDINATES && cluster->count > 0; i++) {
            cluster->centre[i] = cluster->sum[i] / cluster->count;
            cluster->sum[i] = 0;
        }
        cluster->count = 0;
    }
}

/* Sets the map and the count. */
static bool find_patches(smrf_patches_t *patches, const smrf_result_t *result,
                         const smrf_image_t *left, int side)
{
    smrf_arena_t scratch = {0};
    grid_t grid = {left, side, smrf_div_up(left->width, side), smrf_div_up(left->height, side),
                   NULL};
    const ptrdiff_t clusters = (ptrdiff_t)grid.columns * grid.rows;
    grid.clusters = SMRF_ZERO(&scratch, cluster_t, clusters);
    /* By label and cluster: the patch's index plus one. */
    int *numbers = SMRF_ZERO(&scratch, int, clusters * result->class_count);
    const bool allocated = !scratch.failed;
    for (int round = 0; allocated && round <= ROUNDS; round++)
        cluster_pixels(patches->map, &grid, round);
    for (int y = 0; allocated && y < left->height; y++) {
        const uint8_t *labels = SMRF_ROW(result->labels, y);
        int *row = smrf_patches_row(patches, y);
        for (int x = 0; x < left->width; x++) {
            int *number =
                labels[x] == SMRF_NO_LABEL ? NULL : &numbers[labels[x] * clusters + row[x]];
            if (number && !*number)
                *number = ++patches->count;
            row[x] = number ? *number - 1 : SMRF_NO_PATCH;
        }
    }
    smrf_arena_release(&scratch);
    return allocated;
}

static void add_border(smrf_patch_t *patch, int neighbour)
{
    int k = 0;
    while (k < patch->link_count && patch->links[k].patch != neighbour)
        k++;
    if (k == SMRF_MAX_PATCH_LINKS)
        return;
    patch->link_count = smrf_max(patch->link_count, k + 1);
    patch->links[k] = (smrf_link_t){neighbour, patch->links[k].border + 1};
}

static void join(const smrf_patches_t *patches, int a, int b)
{
    if (a != b && b != SMRF_NO_PATCH) {
        add_border(&patches->items[a], b);
        add_border(&patches->items[b], a);
    }
}

static void add_pixel(smrf_patch_t *patch, const smrf_result_t *result, const smrf_image_t *left,
                      int x, int y)
{
    if (patch->area++ == 0) {
        patch->box = (smrf_box_t){x, y, x, y};
        patch->label = SMRF_ROW(result->labels, y)[x];
        patch->segment = SMRF_ROW(result->segments, y)[x];
    }
    patch->box = (smrf_box_t){smrf_min(patch->box.left, x), patch->box.top,
                              smrf_max(patch->box.right, x), y};
    patch->x += (float)x;
    patch->y += (float)y;
    float colour[3];
    read_colour(colour, left, x, y);
    for (int c = 0; c < 3; c++)
        patch->colour[c] += colour[c];
    patch->texture += colour[0] * colour[0];
    if (result->disparity.data)
        patch->disparity += SMRF_ROW(result->disparity, y)[x];
    if (result->confidence.data)
        patch->confidence += SMRF_ROW(result->confidence, y)[x];
}

static void sum_pixels(smrf_patches_t *patches, const smrf_result_t *result,
                       const smrf_image_t *left, const float *log_beliefs)
{
    const ptrdiff_t classes = result->class_count;
    for (int y = 0; y < left->height; y++) {
        const int *row = smrf_patches_row(patches, y);
        const uint16_t *segments = SMRF_ROW(result->segments, y);
        for (int x = 0; x < left->width; x++) {
            if (row[x] == SMRF_NO_PATCH)
                continue;
            add_pixel(&patches->items[row[x]], result, left, x, y);
            for (int c = 0; c < classes; c++)
                patches->log_beliefs[row[x] * classes + c] +=
                    log_beliefs[segments[x] * classes + c];
            join(patches, row[x], x > 0 ? row[x - 1] : SMRF_NO_PATCH);
            join(patches, row[x], y > 0 ? row[x - left->width] : SMRF_NO_PATCH);
        }
    }
}

static void take_means(smrf_patches_t *patches, const smrf_result_t *result, ptrdiff_t index)
{
    smrf_patch_t *patch = &patches->items[index];
    const float area = (float)patch->area;
    patch->x /= area;
    patch->y /= area;
    for (int c = 0; c < 3; c++)
        patch->colour[c] /= area;
    patch->texture =
        sqrtf(smrf_maxf(patch->texture / area - patch->colour[0] * patch->colour[0], 0));
    patch->disparity /= area;
    patch->confidence /= area * UINT8_MAX;
    const int x = smrf_min((int)(patch->x + 0.5f), patch->box.right),
              y = smrf_min((int)(patch->y + 0.5f), patch->box.bottom);
    if (SMRF_ROW(result->labels, y)[x] == patch->label)
        patch->segment = SMRF_ROW(result->segments, y)[x];
    for (int c = 0; c < result->class_count; c++)
        patches->log_beliefs[index * result->class_count + c] /= area;
    float outline = 0;
    for (int k = 0; k < patch->link_count; k++)
        outline += patch->links[k].border;
    for (int k = 0; k < patch->link_count; k++)
        patch->links[k].border /= outline;
    patches->class_shares[patch->label] += area / ((float)result->width * (float)result->height);
}

/* A flood from each patch that no earlier flood has reached. The queue holds a patch each. */
static void find_regions(const smrf_patches_t *patches, int *queue)
{
    smrf_patch_t *items = patches->items;
    for (int first = 0; first < patches->count; first++) {
        if (items[first].region_area)
            continue;
        int count = 0, area = 0;
        queue[count++] = first;
        items[first].region_area = 1;
        for (int i = 0; i < count; i++) {
            const smrf_patch_t *patch = &items[queue[i]];
            area += patch->area;
            for (int k = 0; k < patch->link_count; k++) {
                smrf_patch_t *next = &items[patch->links[k].patch];
                if (!next->region_area && next->label == patch->label) {
                    next->region_area = 1;
                    queue[count++] = patch->links[k].patch;
                }
            }
        }
        for (int i = 0; i < count; i++) {
            items[queue[i]].region = first;
            items[queue[i]].region_area = area;
        }
    }
}

/* Each patch takes the best of its neighbours' answers, in a sweep forwards and one backwards. */
static void find_nearest(const smrf_patches_t *patches, ptrdiff_t classes)
{
    for (ptrdiff_t i = 0; i < patches->count * classes; i++)
        patches->nearest[i] =
            patches->items[i / classes].label == i % classes ? (int)(i / classes) : SMRF_NO_PATCH;
    for (int step = 0; step < 2 * patches->count; step++) {
        const int index = step < patches->count ? step : 2 * patches->count - 1 - step;
        const smrf_patch_t *patch = &patches->items[index];
        for (int c = 0; c < classes; c++) {
            int *best = &patches->nearest[index * classes + c];
            for (int k = 0; k < patch->link_count; k++) {
                const int other = patches->nearest[patch->links[k].patch * classes + c];
                if (other != SMRF_NO_PATCH && other != *best &&
                    (*best == SMRF_NO_PATCH ||
                     smrf_patch_distance(patch, &patches->items[other]) <
                         smrf_patch_distance(patch, &patches->items[*best])))
                    *best = other;
            }
        }
    }
}

static void find_insets(const smrf_patches_t *patches, ptrdiff_t classes)
{
    for (int i = 0; i < patches->count; i++) {
        smrf_patch_t *patch = &patches->items[i];
        patch->inset = SMRF_MAX_SIDE;
        for (int c = 0; c < classes; c++) {
            const int other = patches->nearest[i * classes + c];
            if (c != patch->label && other != SMRF_NO_PATCH)
                patch->inset =
                    smrf_minf(patch->inset, smrf_patch_distance(patch, &patches->items[other]));
        }
    }
}

bool smrf_patches_make(smrf_patches_t *patches, smrf_arena_t *arena, const smrf_result_t *result,
                       const smrf_image_t *left, int side_px)
{
    const ptrdiff_t classes = result->class_count;
    *patches = (smrf_patches_t){
        .width = left->width,
        .map = SMRF_NEW(arena, int, (ptrdiff_t)left->width * left->height),
    };
    if (!patches->map || !find_patches(patches, result, left, side_px))
        return false;
    patches->items = SMRF_ZERO(arena, smrf_patch_t, patches->count);
    patches->log_beliefs = SMRF_ZERO(arena, float, classes * patches->count);
    patches->nearest = SMRF_NEW(arena, int, classes * patches->count);
    float *log_beliefs = SMRF_NEW(arena, float, classes * result->segment_count);
    if (arena->failed)
        return false;
    for (ptrdiff_t i = 0; i < classes * result->segment_count; i++)
        log_beliefs[i] = smrf_log(result->beliefs[i] + LEAST_BELIEF);
    sum_pixels(patches, result, left, log_beliefs);
    for (int i = 0; i < patches->count; i++)
        take_means(patches, result, i);
    find_regions(patches, patches->nearest);
    find_nearest(patches, classes);
    find_insets(patches, classes);
    return true;
}
