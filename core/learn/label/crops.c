/* A crop is zoomed, stretched and mirrored. Often every pixel of one class is pasted over it from a
 * second crop (Olsson et al., "ClassMix", WACV 2021), which shows rare classes in new surroundings.
 * Nothing is pasted where a backbone's features are an input, since they would not fit the result.
 */
#include "core/learn/label/crops.h"

#include "core/base/exp_log.h"
#include "core/label/net/resample.h"
#include "core/label/surface/depth_cues.h"
#include "core/learn/augment/augment_kernel.h"
#include "core/learn/augment/disturb.h"

#define ZOOM_SPREAD 0.42f /* these two are logarithms */
#define STRETCH_SPREAD 0.12f
#define RARE_CHANCE 0.4f /* that a crop is cut round a chosen class, not round any place */
#define PASTE_CHANCE 0.4f
#define ALIGNED_CHANCE 0.5f /* that input features are taken as they are, with no zoom or shift */

typedef struct {
    smrf_context_t *context;
    smrf_random_t *random;
    const smrf_sampler_t *sampler;
    int feature_shrink;
} draw_t;

/* A rectangle of an example, in its pixels, and the size that it is given. */
typedef struct {
    int start[2], size[2], wanted[2];
    bool mirrored;
} window_t;

static smrf_map_u8_t part_of(smrf_map_u8_t map, const window_t *window, int scale)
{
    return (smrf_map_u8_t){SMRF_ROW(map, scale * window->start[1]) +
                               (ptrdiff_t)scale * window->start[0],
                           scale * window->size[0], scale * window->size[1], map.stride};
}

static bool cut_scene(smrf_scene_t *to, smrf_context_t *context, const smrf_scene_t *from,
                      const window_t *window)
{
    if (!smrf_scene_allocate(to, &context->scratch, window->wanted[0], window->wanted[1]))
        return false;
    const smrf_map_u8_t maps[3] = {to->luma, to->chroma[0], to->chroma[1]};
    const smrf_map_u8_t sources[3] = {from->luma, from->chroma[0], from->chroma[1]};
    for (int k = 0; k < 3; k++) {
        if (!smrf_resample(maps[k], context, part_of(sources[k], window, k == 0 ? 2 : 1)))
            return false;
        if (window->mirrored)
            smrf_map_mirror(maps[k], maps[k]);
    }
    to->levels = from->levels;
    to->focal_y = from->focal_y / SMRF_EXAMPLE_FINENESS;
    to->horizon_y =
        (from->horizon_y - (float)window->start[1]) * (float)to->height / (float)window->size[1];
    return true;
}

static smrf_map_u8_t cut_labels(smrf_arena_t *arena, smrf_map_u8_t from, const window_t *window)
{
    const smrf_map_u8_t to = smrf_arena_map_u8(arena, window->wanted[0], window->wanted[1]);
    const int *from_x = smrf_centres_in(arena, window->size[0], to.width);
    from = part_of(from, window, 1);
    for (int y = 0; !arena->failed && y < to.height; y++) {
        const uint8_t *row = SMRF_ROW(from, smrf_centre_in(from.height, y, to.height));
        for (int x = 0; x < to.width; x++)
            SMRF_ROW(to, y)[window->mirrored ? to.width - 1 - x : x] = row[from_x[x]];
    }
    return to;
}

/* From a tensor with a pixel for each block of this side, to one of this shrink whose pixel (0, 0)
 * lies this far into the crop. */
static smrf_nn_tensor_t cut_tensor(const draw_t *draw, const smrf_nn_tensor_t *from,
                                   const window_t *window, int block, int shrink, float origin,
                                   bool nearest)
{
    if (!from->bytes)
        return *from;
    smrf_nn_tensor_t to =
        smrf_net_tensor(&draw->context->scratch, smrf_div_up(window->wanted[0], shrink),
                        smrf_div_up(window->wanted[1], shrink) + 1, from->channels);
    to.height--; /* the spare row takes what the kernel writes past the end */
    smrf_tensor_sampling_t sampling = {.nearest = nearest};
    for (int axis = 0; axis < 2; axis++) {
        const float unit = 1 / (float)(SMRF_EXAMPLE_FINENESS * block);
        const bool back = axis == 0 && window->mirrored;
        const float step =
            (back ? -unit : unit) * (float)window->size[axis] / (float)window->wanted[axis];
        sampling.first[axis] =
            unit * (float)(window->start[axis] + back * window->size[axis]) + step * origin - 0.5f;
        sampling.step[axis] = step * (float)shrink;
    }
    if (to.bytes)
        smrf_augment_kernels(draw->context->isa)->sample_tensor(&to, from, &sampling);
    return to;
}

/* Round an anchor; or, to paste, with the horizon where it is in under, if that can be. */
static window_t choose_window(const draw_t *draw, smrf_anchor_t anchor, const smrf_picture_t *under)
{
    smrf_random_t *random = draw->random;
    const smrf_picture_t *from = &draw->sampler->examples[anchor.example].picture;
    const bool aligned = from->features.bytes && draw->feature_shrink == SMRF_FEATURES_AS_INPUT &&
                         smrf_random_chance(random, ALIGNED_CHANCE);
    window_t window = {.wanted = {draw->sampler->crop_width, draw->sampler->crop_height}};
    window.mirrored = smrf_random_chance(random, 0.5f);
    const int full[2] = {from->scene.width, from->scene.height}, centre[2] = {anchor.x, anchor.y};
    const float widest = (float)full[1] / (float)window.wanted[1];
    float scale = smrf_minf(
        SMRF_EXAMPLE_FINENESS * smrf_exp(smrf_random_spread(random, ZOOM_SPREAD)), widest);
    for (int axis = 1; axis >= 0; axis--) {
        scale = aligned ? SMRF_EXAMPLE_FINENESS : scale;
        const int size = window.size[axis] =
            smrf_clamp((int)(scale * (float)window.wanted[axis]), 1, full[axis]);
        /* Anchors near an edge push the crop against it, so edges are seen as often as the rest. */
        float corner = (float)centre[axis] - smrf_random_unit(random) * (float)size;
        if (axis == 1 && under)
            corner = from->scene.horizon_y - under->scene.horizon_y * scale;
        const int grid = aligned ? SMRF_EXAMPLE_FINENESS * SMRF_NET_BLOCK : 1;
        window.start[axis] = (int)smrf_clampf(corner, 0, (float)(full[axis] - size)) / grid * grid;
        scale *= smrf_exp(smrf_random_spread(random, STRETCH_SPREAD));
    }
    return window;
}

/* What looks larger is nearer. */
static void zoom_depth(const smrf_nn_tensor_t *depth, const window_t *window)
{
    const float log_zoom =
        smrf_log((float)(SMRF_EXAMPLE_FINENESS * window->wanted[1]) / (float)window->size[1]);
    for (int i = 0; depth->bytes && i < depth->width * depth->height; i++) {
        uint8_t *distance = &depth->bytes[i * SMRF_DEPTH_CUES + SMRF_DEPTH_DISTANCE];
        *distance = smrf_nn_input_byte((float)(*distance - SMRF_NN_ZERO) / 63 -
                                       SMRF_DISTANCE_GAIN * log_zoom);
    }
}

static bool cut(smrf_picture_t *crop, const draw_t *draw, smrf_anchor_t anchor,
                const smrf_picture_t *under)
{
    smrf_arena_t *scratch = &draw->context->scratch;
    const smrf_picture_t *from = &draw->sampler->examples[anchor.example].picture;
    const window_t window = choose_window(draw, anchor, under);
    const int block = SMRF_NET_BLOCK, shrink = draw->feature_shrink;
    crop->values = cut_labels(scratch, from->values, &window);
    crop->likeliest = cut_labels(scratch, from->likeliest, &window);
    crop->logits = cut_tensor(draw, &from->logits, &window, 1, 1, 0.5f, false);
    crop->depth = cut_tensor(draw, &from->depth, &window, block, block, block / 2.0f, true);
    crop->features =
        shrink == SMRF_FEATURES_AS_INPUT
            ? cut_tensor(draw, &from->features, &window, block, block, block / 2.0f, false)
            : cut_tensor(draw, &from->features, &window, block, shrink, 0.5f, false);
    zoom_depth(&crop->depth, &window);
    return cut_scene(&crop->scene, draw->context, &from->scene, &window);
}

/* Copies the tensor's pixel that is taken at the crop's (x, y), if there is one. */
static void paste_pixel(const smrf_nn_tensor_t *under, const smrf_nn_tensor_t *over, int x, int y,
                        int shrink, int origin)
{
    if (under->bytes && over->bytes && x % shrink == origin && y % shrink == origin) {
        const ptrdiff_t at = smrf_nn_at(under, x / shrink, y / shrink);
        memcpy(under->bytes + at, over->bytes + at, (size_t)under->channels);
    }
}

/* What comes from a lone image lies over the depth that was there. Were it unknown instead, the net
 * would take known depth as a sign of whatever is common among the pairs. */
static void paste(const smrf_picture_t *under, const smrf_picture_t *over, int label,
                  int feature_shrink)
{
    for (int y = 0; y < under->scene.height; y++) {
        for (int x = 0; x < under->scene.width; x++) {
            if (SMRF_ROW(over->likeliest, y)[x] != label)
                continue;
            SMRF_ROW(under->values, y)[x] = SMRF_ROW(over->values, y)[x];
            SMRF_ROW(under->likeliest, y)[x] = (uint8_t)label;
            for (int k = 0; k < 2; k++) {
                const int cast = under->scene.levels.grey[k] - over->scene.levels.grey[k];
                SMRF_ROW(under->scene.chroma[k], y)
                [x] = (uint8_t)smrf_clamp(SMRF_ROW(over->scene.chroma[k], y)[x] + cast, 0, 255);
                memcpy(SMRF_ROW(under->scene.luma, 2 * y + k) + 2 * (ptrdiff_t)x,
                       SMRF_ROW(over->scene.luma, 2 * y + k) + 2 * (ptrdiff_t)x, 2);
            }
            paste_pixel(&under->logits, &over->logits, x, y, 1, 0);
            paste_pixel(&under->depth, &over->depth, x, y, SMRF_NET_BLOCK, SMRF_NET_BLOCK / 2);
            paste_pixel(&under->features, &over->features, x, y, feature_shrink, 0);
        }
    }
}

bool smrf_crop_draw(smrf_picture_t *crop, smrf_context_t *context, smrf_random_t *random,
                    const smrf_sampler_t *sampler, int feature_shrink)
{
    const draw_t draw = {context, random, sampler, feature_shrink};
    const bool rare = smrf_random_chance(random, RARE_CHANCE);
    if (!cut(crop, &draw,
             rare ? smrf_sampler_rare(sampler, random) : smrf_sampler_any(sampler, random), NULL))
        return false;
    const bool features_in = crop->features.bytes && feature_shrink == SMRF_FEATURES_AS_INPUT;
    if (!features_in && smrf_random_chance(random, PASTE_CHANCE)) {
        const smrf_anchor_t anchor = smrf_sampler_rare(sampler, random);
        const smrf_map_u8_t likeliest = sampler->examples[anchor.example].picture.likeliest;
        smrf_picture_t over;
        if (!cut(&over, &draw, anchor, crop))
            return false;
        paste(crop, &over, SMRF_ROW(likeliest, anchor.y)[anchor.x], feature_shrink);
    }
    if (features_in)
        smrf_features_disturb(&crop->features, random);
    return smrf_depth_disturb(&crop->depth, &context->scratch, random, &crop->scene) &&
           smrf_scene_disturb(&crop->scene, context, random);
}
