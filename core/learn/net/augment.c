/* A crop is zoomed, stretched and mirrored. Often every piece of one class is pasted over it from a
 * second crop (Olsson et al., "ClassMix", WACV 2021), which shows rare classes in new surroundings.
 * Then its tone, sharpness, noise, colour, horizon and depth are disturbed, and now and then its
 * colour or its depth is taken away, so that the net leans on no one sign. */
#include "core/learn/net/augment.h"

#include "core/base/exp_log.h"
#include "core/label/net/resample.h"
#include "core/learn/net/knob.h"

#define ZOOM_SPREAD knob("ZOOM", 0.35f) /* these three are logarithms */
#define STRETCH_SPREAD 0.12f
#define GAMMA_SPREAD 0.55f
#define PAIR_CHANCE knob("PAIRP", 0.2f) /* that a crop must come from a pair, not a lone image */
#define PASTE_CHANCE knob("PASTE", 0.5f)
#define GREY_CHANCE 0.15f
#define FLAT_CHANCE knob("FLAT", 0.15f) /* that a crop loses its depth */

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

static float spread(smrf_random_t *random, float reach)
{
    return reach * (2 * smrf_random_unit(random) - 1);
}

static bool chance(smrf_random_t *random, float probability)
{
    return smrf_random_unit(random) < probability;
}

static uint8_t to_byte(float value)
{
    return (uint8_t)smrf_clampf(value + 0.5f, 0, 255);
}

static smrf_map_u8_t window_of(smrf_map_u8_t map, const int start[2], const int size[2], int scale)
{
    return (smrf_map_u8_t){SMRF_ROW(map, scale * start[1]) + (ptrdiff_t)scale * start[0],
                           scale * size[0], scale * size[1], map.stride};
}

static void mirror(smrf_map_u8_t map)
{
    for (int y = 0; y < map.height; y++) {
        uint8_t *row = SMRF_ROW(map, y);
        for (int left = 0, right = map.width - 1; left < right; left++, right--) {
            const uint8_t kept = row[left];
            row[left] = row[right];
            row[right] = kept;
        }
    }
}

static bool fill_cutout(cutout_t *cutout, const draw_t *draw, const int start[2], const int size[2])
{
    const smrf_scene_t *from = &cutout->example->scene;
    smrf_arena_t *scratch = &draw->context->scratch;
    const bool mirrored = chance(draw->random, 0.5f);
    smrf_map_u8_t *maps[3] = {&cutout->luma, &cutout->chroma[0], &cutout->chroma[1]};
    const smrf_map_u8_t sources[3] = {from->luma, from->chroma[0], from->chroma[1]};
    cutout->piece_at = SMRF_NEW(scratch, int32_t, draw->width * draw->height);
    for (int k = 0; k < 3; k++) {
        const int scale = k == 0 ? 2 : 1;
        *maps[k] = smrf_arena_map_u8(scratch, scale * draw->width, scale * draw->height);
        if (scratch->failed ||
            !smrf_resample(*maps[k], draw->context, window_of(sources[k], start, size, scale)))
            return false;
        if (mirrored)
            mirror(*maps[k]);
    }
    for (int y = 0; y < draw->height; y++) {
        const int from_y = start[1] + (2 * y + 1) * size[1] / (2 * draw->height);
        for (int x = 0; x < draw->width; x++) {
            const int from_x = start[0] + (2 * x + 1) * size[0] / (2 * draw->width);
            cutout->piece_at[y * draw->width + (mirrored ? draw->width - 1 - x : x)] =
                from->piece_at[from_y * from->width + from_x];
        }
    }
    return true;
}

/* Cuts round an anchor; or, to paste, with the horizon where it is in under, if that can be. */
static bool cut(cutout_t *cutout, const draw_t *draw, smrf_anchor_t anchor, const cutout_t *under)
{
    smrf_random_t *random = draw->random;
    cutout->example = &draw->stock->examples[anchor.example];
    const smrf_scene_t *from = &cutout->example->scene;
    const float log_zoom = spread(random, ZOOM_SPREAD) + 0.05f;
    const float log_stretch = spread(random, STRETCH_SPREAD);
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

static const smrf_truth_t *truth_of(const smrf_example_t *example, int piece)
{
    return &example->truths[example->scene.pieces[piece].segment];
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

/* The pasted pieces are numbered after under's own. */
static void paste(cutout_t *under, const cutout_t *over, const draw_t *draw, int label)
{
    for (int y = 0; y < draw->height; y++) {
        for (int x = 0; x < draw->width; x++) {
            const int piece = over->piece_at[y * draw->width + x];
            const smrf_truth_t *truth = truth_of(over->example, piece);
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

static void shift_byte(uint8_t *byte, float shift)
{
    *byte = (uint8_t)smrf_clampf((float)*byte + shift + 0.5f, 0, SMRF_NET_TOP);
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
            /* What looks larger is nearer. */
            shift_byte(&piece->input[SMRF_IN_DISTANCE],
                       -63 * SMRF_DISTANCE_GAIN * cutout->log_zoom);
            crop->truths[scene->piece_count] = *truth_of(cutout->example, index);
            numbers[old] = ++scene->piece_count;
        }
        scene->piece_at[i] = numbers[old] - 1;
    }
    smrf_scene_measure_pieces(scene);
    return true;
}

static void disturb_depth(smrf_scene_t *scene, smrf_random_t *random)
{
    float shifts[SMRF_IN_CHANNELS];
    for (int c = SMRF_IN_MATCHED; c < SMRF_IN_CHANNELS; c++)
        shifts[c] = spread(random, c == SMRF_IN_DISTANCE ? 8 : 4);
    const float noise = knob("DNOISE", 6) * smrf_random_unit(random);
    for (int i = 0; i < scene->piece_count; i++) {
        for (int c = SMRF_IN_MATCHED; c < SMRF_IN_CHANNELS; c++) {
            const bool steady = c == SMRF_IN_DISTANCE || c == SMRF_IN_HEIGHT;
            shift_byte(&scene->pieces[i].input[c],
                       shifts[c] + (steady ? 0.3f : 1.5f) * noise * smrf_random_normal(random));
        }
    }
}

static void disturb_luma(smrf_map_u8_t to, smrf_map_u8_t from, smrf_random_t *random)
{
    const float gamma = smrf_exp(spread(random, GAMMA_SPREAD));
    const float exposure = smrf_exp(spread(random, 0.3f) - 0.05f);
    float curve[256];
    for (int value = 0; value < 256; value++)
        curve[value] = 255 * exposure * smrf_exp(gamma * smrf_log(((float)value + 0.5f) / 255.5f));
    const float sharpen = spread(random, 0.17f) - 0.02f; /* below 0 it blurs */
    const float noise = chance(random, 0.5f) ? 5 * smrf_random_unit(random) : 0;
    const float slope_x = spread(random, 0.3f) / (float)to.width;
    const float slope_y = spread(random, 0.3f) / (float)to.height;
    for (int y = 0; y < to.height; y++) {
        const uint8_t *row = SMRF_ROW(from, y), *above = SMRF_ROW(from, smrf_max(y - 1, 0));
        const uint8_t *below = SMRF_ROW(from, smrf_min(y + 1, to.height - 1));
        const float gain =
            1 + slope_y * (float)(2 * y - to.height) / 2 - slope_x * (float)to.width / 2;
        for (int x = 0; x < to.width; x++) {
            const int around =
                above[x] + below[x] + row[smrf_max(x - 1, 0)] + row[smrf_min(x + 1, to.width - 1)];
            const float sharp = (float)row[x] + sharpen * (float)(4 * row[x] - around);
            SMRF_ROW(to, y)
            [x] = to_byte(curve[to_byte(sharp)] * (gain + slope_x * (float)x) +
                          spread(random, noise));
        }
    }
}

static void disturb_chroma(const smrf_scene_t *scene, smrf_random_t *random)
{
    const float colourful = chance(random, GREY_CHANCE) ? 0 : 1;
    const float saturation = smrf_exp(spread(random, 0.65f) - 0.15f);
    const float noise = 1.5f * smrf_random_unit(random);
    float mix[2][2], cast[2];
    for (int k = 0; k < 2; k++) {
        for (int j = 0; j < 2; j++)
            mix[k][j] = saturation * ((float)(j == k) + spread(random, knob("HUE", 0.25f)));
        cast[k] = knob("CAST", 10) * smrf_random_normal(random) / 255; /* grows with the light */
    }
    for (int y = 0; y < scene->height; y++) {
        uint8_t *rows[2] = {SMRF_ROW(scene->chroma[0], y), SMRF_ROW(scene->chroma[1], y)};
        for (ptrdiff_t x = 0; x < scene->width; x++) {
            const float u = (float)rows[0][x] - 128, v = (float)rows[1][x] - 128;
            const float light = SMRF_ROW(scene->luma, 2 * y)[2 * x];
            for (int k = 0; k < 2; k++)
                rows[k][x] = to_byte(128 + colourful * (mix[k][0] * u + mix[k][1] * v +
                                                        cast[k] * light + spread(random, noise)));
        }
    }
}

static smrf_anchor_t any_of(const smrf_anchors_t *anchors, smrf_random_t *random)
{
    return anchors->of[smrf_random_below(random, anchors->count)];
}

static bool cut_and_paste(cutout_t cutouts[2], const draw_t *draw)
{
    smrf_random_t *random = draw->random;
    const smrf_stock_t *stock = draw->stock;
    const int pairs = stock->by_depth[1].count, all = pairs + stock->by_depth[0].count;
    const bool with_depth =
        (pairs > 0 && chance(random, PAIR_CHANCE)) || smrf_random_below(random, all) < pairs;
    if (!cut(&cutouts[0], draw, any_of(&stock->by_depth[with_depth], random), NULL))
        return false;
    cutouts[1] = cutouts[0];
    if (!chance(draw->random, PASTE_CHANCE))
        return true;
    const int label = choose_class(draw);
    smrf_anchor_t anchor = any_of(&stock->by_class[label], random);
    /* Pasting from a lone image would cost the crop its depth. */
    for (int tries = 0; tries < 8 && with_depth && !stock->examples[anchor.example].has_depth;
         tries++)
        anchor = any_of(&stock->by_class[label], random);
    if (!cut(&cutouts[1], draw, anchor, &cutouts[0]))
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
        .horizon_y = cutouts[0].horizon_y + spread(random, knob("HORIZON", 6)),
        .focal_y = cutouts[0].example->replay.scene.focal_y,
        .luma = smrf_arena_map_u8(&context->scratch, 2 * draw.width, 2 * draw.height),
        .chroma = {cutouts[0].chroma[0], cutouts[0].chroma[1]},
        .piece_at = cutouts[0].piece_at,
    };
    if (!gather_pieces(crop, &draw, cutouts))
        return false;
    disturb_luma(scene->luma, cutouts[0].luma, random);
    disturb_chroma(scene, random);
    if (cutouts[0].example->has_depth && cutouts[1].example->has_depth &&
        !chance(random, FLAT_CHANCE)) {
        disturb_depth(scene, random);
    } else {
        for (int i = 0; i < scene->piece_count; i++)
            smrf_piece_forget_depth(&scene->pieces[i]);
    }
    return true;
}
