/* A crop is zoomed, stretched and mirrored. Often every piece of one class is pasted over it from a
 * second crop (Olsson et al., "ClassMix", WACV 2021), which shows rare classes in new surroundings.
 */
#include "core/learn/label/augment.h"

#include "core/base/exp_log.h"
#include "core/label/net/resample.h"
#include "core/learn/label/disturb.h"

#define ZOOM_SPREAD 0.35f /* these two are logarithms */
#define STRETCH_SPREAD 0.12f
#define FOCUS_CHANCE 0.5f /* that a crop is cut round a chosen class, not round any piece */
#define PASTE_CHANCE 0.5f

/* A rectangle of an example, as a crop. */
typedef struct {
    const smrf_example_t *example;
    smrf_map_u8_t luma, chroma[2];
    int32_t *piece_at; /* the example's pieces */
    float horizon_y, log_zoom;
} cutout_t;

typedef struct {
    smrf_context_t *context;
    smrf_random_t *random;
    const smrf_stock_t *stock;
    int width, height;
} draw_t;

static smrf_map_u8_t window_of(smrf_map_u8_t map, const int start[2], const int size[2], int scale)
{
    return (smrf_map_u8_t){SMRF_ROW(map, scale * start[1]) + (ptrdiff_t)scale * start[0],
                           scale * size[0], scale * size[1], map.stride};
}

static bool fill_cutout(cutout_t *cutout, const draw_t *draw, const int start[2], const int size[2])
{
    const smrf_scene_t *from = &cutout->example->scene;
    smrf_arena_t *scratch = &draw->context->scratch;
    const bool mirrored = smrf_random_chance(draw->random, 0.5f);
    smrf_map_u8_t *maps[3] = {&cutout->luma, &cutout->chroma[0], &cutout->chroma[1]};
    const smrf_map_u8_t sources[3] = {from->luma, from->chroma[0], from->chroma[1]};
    int *from_x = SMRF_NEW(scratch, int, draw->width);
    cutout->piece_at = SMRF_NEW(scratch, int32_t, draw->width * draw->height);
    for (int k = 0; k < 3; k++) {
        const int scale = k == 0 ? 2 : 1;
        *maps[k] = smrf_arena_map_u8(scratch, scale * draw->width, scale * draw->height);
        if (scratch->failed ||
            !smrf_resample(*maps[k], draw->context, window_of(sources[k], start, size, scale)))
            return false;
        if (mirrored)
            smrf_map_mirror(*maps[k], *maps[k]);
    }
    const int width = draw->width;
    for (int x = 0; x < width; x++)
        from_x[mirrored ? width - 1 - x : x] = start[0] + (2 * x + 1) * size[0] / (2 * width);
    int32_t *piece_at = cutout->piece_at;
    for (int y = 0; y < draw->height; y++) {
        const ptrdiff_t from_y = start[1] + (2 * y + 1) * size[1] / (2 * draw->height);
        const int32_t *row = from->piece_at + from_y * from->width;
        for (int x = 0; x < width; x++)
            *piece_at++ = row[from_x[x]];
    }
    return true;
}

/* Cuts round an anchor; or, to paste, with the horizon where it is in under, if that can be. */
static bool cut(cutout_t *cutout, const draw_t *draw, smrf_anchor_t anchor, const cutout_t *under)
{
    smrf_random_t *random = draw->random;
    cutout->example = &draw->stock->examples[anchor.example];
    const smrf_scene_t *from = &cutout->example->scene;
    const float log_zoom = smrf_random_spread(random, ZOOM_SPREAD) - 0.05f;
    const float log_stretch = smrf_random_spread(random, STRETCH_SPREAD);
    const float centre[2] = {from->pieces[anchor.piece].x, from->pieces[anchor.piece].y};
    const int full[2] = {from->width, from->height}, wanted[2] = {draw->width, draw->height};
    int start[2], size[2];
    for (int axis = 0; axis < 2; axis++) {
        const float zoom = smrf_exp(log_zoom + (axis == 0 ? log_stretch : 0));
        size[axis] =
            smrf_clamp((int)((float)(SMRF_EXAMPLE_FINENESS * wanted[axis]) / zoom), 1, full[axis]);
        /* Anchors near an edge push the crop against it, so edges are seen as often as the rest. */
        float corner = centre[axis] - smrf_random_unit(random) * (float)size[axis];
        if (axis == 1 && under)
            corner = from->horizon_y - under->horizon_y * (float)size[1] / (float)draw->height;
        start[axis] = (int)smrf_clampf(corner, 0, (float)(full[axis] - size[axis]));
    }
    const float zoom_y = (float)draw->height / (float)size[1];
    cutout->horizon_y = (from->horizon_y - (float)start[1]) * zoom_y;
    cutout->log_zoom = smrf_log(zoom_y * SMRF_EXAMPLE_FINENESS);
    return fill_cutout(cutout, draw, start, size);
}

/* Rare classes are chosen more often. */
static int choose_class(const draw_t *draw)
{
    int chosen = 0;
    float total = 0;
    for (int c = 0; c < draw->stock->class_count; c++) {
        const float weight =
            draw->stock->by_class[c].count ? smrf_minf(draw->stock->rarity[c], 4) + 0.01f : 0;
        total += weight;
        chosen = smrf_random_unit(draw->random) * total < weight ? c : chosen;
    }
    return chosen;
}

static smrf_anchor_t any_of_class(const draw_t *draw, int label)
{
    return smrf_anchors_any(&draw->stock->by_class[label], draw->random);
}

/* The pasted pieces are numbered after under's own. */
static void paste(cutout_t *under, const cutout_t *over, const draw_t *draw, int label)
{
    for (int y = 0; y < draw->height; y++) {
        for (int x = 0; x < draw->width; x++) {
            const int piece = over->piece_at[y * draw->width + x];
            const smrf_truth_t *truth = smrf_example_truth(over->example, piece);
            if (truth->labels[0] != label || truth->shares[0] == 0)
                continue;
            under->piece_at[y * draw->width + x] = under->example->scene.piece_count + piece;
            for (int k = 0; k < 2; k++) {
                SMRF_ROW(under->chroma[k], y)[x] = SMRF_ROW(over->chroma[k], y)[x];
                memcpy(SMRF_ROW(under->luma, 2 * y + k) + 2 * (ptrdiff_t)x,
                       SMRF_ROW(over->luma, 2 * y + k) + 2 * (ptrdiff_t)x, 2);
            }
        }
    }
}

/* Numbers the pieces that are left in the crop from 0. */
static bool gather_pieces(smrf_crop_t *crop, const draw_t *draw, const cutout_t cutouts[2])
{
    smrf_arena_t *scratch = &draw->context->scratch;
    smrf_scene_t *scene = &crop->scene;
    const int pixels = draw->width * draw->height, own = cutouts[0].example->scene.piece_count;
    int *numbers = SMRF_ZERO(scratch, int, own + cutouts[1].example->scene.piece_count);
    scene->pieces = SMRF_NEW(scratch, smrf_piece_t, pixels);
    crop->truths = SMRF_NEW(scratch, smrf_truth_t, pixels);
    if (scratch->failed)
        return false;
    for (int i = 0; i < pixels; i++) {
        const int old = scene->piece_at[i];
        if (!numbers[old]) {
            const cutout_t *cutout = &cutouts[old >= own];
            const int index = old >= own ? old - own : old;
            smrf_piece_t *piece = &scene->pieces[scene->piece_count];
            *piece = cutout->example->scene.pieces[index];
            if (!cutout->example->has_depth)
                piece->depth =
                    smrf_stock_lend_depth(draw->stock, draw->random, cutout->example, index);
            /* What looks larger is nearer. */
            uint8_t *distance = &piece->depth.of[SMRF_DEPTH_DISTANCE];
            *distance = smrf_input_byte((float)(*distance - SMRF_NET_ZERO) / 63 -
                                        SMRF_DISTANCE_GAIN * cutout->log_zoom);
            crop->truths[scene->piece_count] = *smrf_example_truth(cutout->example, index);
            numbers[old] = ++scene->piece_count;
        }
        scene->piece_at[i] = numbers[old] - 1;
    }
    smrf_scene_measure_pieces(scene);
    return true;
}

static bool cut_and_paste(cutout_t cutouts[2], const draw_t *draw)
{
    smrf_random_t *random = draw->random;
    const smrf_stock_t *stock = draw->stock;
    const int first_label =
        smrf_random_chance(random, FOCUS_CHANCE) ? choose_class(draw) : stock->class_count;
    if (!cut(&cutouts[0], draw, any_of_class(draw, first_label), NULL))
        return false;
    cutouts[1] = cutouts[0];
    if (!smrf_random_chance(draw->random, PASTE_CHANCE))
        return true;
    const int label = choose_class(draw);
    if (!cut(&cutouts[1], draw, any_of_class(draw, label), &cutouts[0]))
        return false;
    paste(&cutouts[0], &cutouts[1], draw, label);
    return true;
}

bool smrf_crop_draw(smrf_crop_t *crop, smrf_context_t *context, smrf_random_t *random,
                    const smrf_stock_t *stock)
{
    const draw_t draw = {context, random, stock, stock->crop_width, stock->crop_height};
    cutout_t cutouts[2];
    if (!cut_and_paste(cutouts, &draw))
        return false;
    smrf_scene_t *scene = &crop->scene;
    *scene = (smrf_scene_t){
        .width = draw.width,
        .height = draw.height,
        .horizon_y = cutouts[0].horizon_y,
        .focal_y = cutouts[0].example->replay.scene.focal_y,
        .luma = cutouts[0].luma,
        .chroma = {cutouts[0].chroma[0], cutouts[0].chroma[1]},
        .piece_at = cutouts[0].piece_at,
    };
    return gather_pieces(crop, &draw, cutouts) && smrf_scene_disturb(scene, context, random);
}
