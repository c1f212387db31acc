/* A cell probes its surroundings on five rings of eight cells. The loops over probes are left to
 * the compiler's vectoriser, which never reorders a sum. A model's net holds only for the features
 * that it was trained on: to change one is to change the model format. */
#include "core/depth/pcbp/choice/features_kernel.h"

#include "core/base/numbers.h"
#include "core/simd/vec.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#define AGREE_PX 2.5f
#define RIVAL_PX 2.0f /* a nearer candidate is within reach of a correction */
#define LIKE_LUV 12.0f
#define UNSEEN_BITS 44

enum {
    RAYS = 8,
    RINGS = 5,
    PROBES = RINGS * RAYS,
    PHOTO_RINGS = 3,
    PHOTO_PROBES = PHOTO_RINGS * RAYS,
};

#define RING(r) -(r), (r), 0, 0, -(r), (r), -(r), (r)
#define RING_Y(r) 0, 0, -(r), (r), -(r), -(r), (r), (r)
static const int probe_x[PROBES] = {RING(1), RING(2), RING(4), RING(9), RING(20)};
static const int probe_y[PROBES] = {RING_Y(1), RING_Y(2), RING_Y(4), RING_Y(9), RING_Y(20)};

_Static_assert(offsetof(smrf_belief_t, segment) == offsetof(smrf_belief_t, slope) + 2 &&
                   offsetof(smrf_belief_t, sureness) == offsetof(smrf_belief_t, luv) + 3 &&
                   offsetof(smrf_belief_t, bits) + 4 == sizeof(smrf_belief_t),
               "read_probes takes a belief apart as little-endian words");

typedef float by_probe_t[PROBES];

/* The cell and its probes, whatever the candidate. */
typedef struct {
    const smrf_clues_t *clues;
    const smrf_row_clues_t *row;
    int x, y;
    const smrf_belief_t *own;
    int columns[PROBES], rows[PROBES], slopes[PROBES];
    by_probe_t disparity;
    by_probe_t carried; /* along the probe's slope to the cell */
    by_probe_t like;    /* in colour, from 0 to 1 */
    by_probe_t sureness, margin, bits, same_segment;
    float ring_like[RINGS], ring_sureness[RINGS], ring_bits[RINGS];
    const smrf_plane_t *planes[2]; /* of PCBP, and the smoother ones that it started from */
    float on_planes[2], guess, from_right, beside[2];
} view_t;

/* The sums round each ring. */
VEC_INLINE void add_rings(float *sums, const float *values, int rings)
{
    for (ptrdiff_t ring = 0; ring < rings; ring++) {
        const float *v = values + ring * RAYS;
        sums[ring] = (((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]))) / RAYS;
    }
}

/* From -1 to 1, and half way at scale. */
VEC_INLINE float squash(float value, float scale)
{
    return value / (fabsf(value) + scale);
}

VEC_INLINE float agreement(float difference)
{
    const float slack = 1 - fabsf(difference) * (1 / AGREE_PX);
    return (slack + fabsf(slack)) / 2;
}

/* From 1 for a difference of nothing in Luv, to 0. */
VEC_INLINE float likeness(int l, int u, int v)
{
    return LIKE_LUV * LIKE_LUV / (LIKE_LUV * LIKE_LUV + (float)(l * l + 4 * (u * u + v * v)));
}

VEC_INLINE int halves_of(float disparity)
{
    return smrf_max((int)(2 * disparity + 0.5f), 0);
}

VEC_INLINE int bits_at(const smrf_clues_t *clues, int x, int y, int halves)
{
    const ptrdiff_t place = smrf_photo_place(x, halves);
    return place < 0 ? UNSEEN_BITS : smrf_photo_bits(&clues->photo, x, y, place);
}

VEC_INLINE float cost_of(float bits)
{
    return bits * (1.0f / 64) - 0.6f;
}

static void measure(smrf_belief_t *beliefs, const smrf_clues_t *clues, int y)
{
    const smrf_matches_t *matches = &clues->frame->matches;
    for (int x = 0; x < clues->width; x++) {
        const float match = (float)SMRF_ROW(matches->disparity_q4, y)[x] / SMRF_Q4;
        beliefs[x].bits = (uint8_t)bits_at(clues, x, y, halves_of(beliefs[x].disparity));
        beliefs[x].margin = (uint8_t)((float)SMRF_ROW(matches->confidence, y)[x] *
                                      agreement(match - beliefs[x].disparity));
    }
}

VEC_INLINE void read_probes(view_t *restrict view)
{
    const smrf_clues_t *clues = view->clues;
    const smrf_belief_t own = *view->own;
    const int x = view->x, y = view->y, width = clues->width, height = clues->height;
    for (int q = 0; q < PROBES; q++) {
        view->columns[q] = smrf_clamp(x + probe_x[q], 0, width - 1);
        view->rows[q] = smrf_clamp(y + probe_y[q], 0, height - 1);
    }
    smrf_belief_t probes[PROBES];
    for (int q = 0; q < PROBES; q++)
        probes[q] = clues->beliefs[view->rows[q] * width + view->columns[q]];
    int32_t words[3][PROBES]; /* whole words vectorise, and single fields do not */
    for (int q = 0; q < PROBES; q++) {
        view->disparity[q] = probes[q].disparity;
        memcpy(&words[0][q], probes[q].slope, 4);
        memcpy(&words[1][q], probes[q].luv, 4);
        memcpy(&words[2][q], &probes[q].bits, 4);
    }
    for (int q = 0; q < PROBES; q++) {
        const int a = ((words[0][q] & 255) ^ 128) - 128, b = ((words[0][q] >> 8 & 255) ^ 128) - 128;
        const int l = (words[1][q] & 255) - own.luv[0], u = (words[1][q] >> 8 & 255) - own.luv[1],
                  v = (words[1][q] >> 16 & 255) - own.luv[2];
        const int rise = a * (x - view->columns[q]) + b * (y - view->rows[q]);
        view->slopes[q] = words[0][q];
        view->carried[q] = view->disparity[q] + (float)rise * (SMRF_CELL / SMRF_SLOPE_ONE);
        view->like[q] = likeness(l, u, v);
        view->sureness[q] = (float)(words[1][q] >> 24 & 255) * (1.0f / 255);
        view->bits[q] = (float)(words[2][q] & 255);
        view->margin[q] = (float)(words[2][q] >> 8 & 255) * (1.0f / 255);
        view->same_segment[q] = (float)((words[0][q] >> 16 & 0xffff) == own.segment);
    }
    add_rings(view->ring_like, view->like, RINGS);
    add_rings(view->ring_sureness, view->sureness, RINGS);
    add_rings(view->ring_bits, view->bits, RINGS);
}

VEC_INLINE void look(view_t *view, const smrf_clues_t *clues, const smrf_row_clues_t *row, int x)
{
    const smrf_belief_t *beliefs = smrf_beliefs_of_row(clues, row->y);
    view->clues = clues;
    view->row = row;
    view->x = x;
    view->y = row->y;
    view->own = &beliefs[x];
    read_probes(view);
    view->planes[0] = &clues->frame->planes[beliefs[x].segment];
    view->planes[1] = &clues->frame->first_planes[beliefs[x].segment];
    for (int k = 0; k < 2; k++)
        view->on_planes[k] =
            smrf_plane_at(view->planes[k], smrf_cell_centre(x), smrf_cell_centre(row->y));
    view->guess = (float)SMRF_ROW(clues->frame->matches.guess_q4, row->y)[x] / SMRF_Q4;
    view->from_right = (float)row->from_right_q4[x] / SMRF_Q4;
    for (int side = 0; side < 2; side++)
        view->beside[side] = row->sure[side][x] < 0 ? 0 : beliefs[row->sure[side][x]].disparity;
}

/* Which probes lie on the candidate's surface, and which are before or behind it. */
VEC_INLINE float *describe_support(float *restrict out, const view_t *restrict view,
                                   float disparity)
{
    float *agree = out, *order = out + PROBES;
    by_probe_t alike, sure, matched, inside, pull;
    for (int q = 0; q < PROBES; q++) {
        const float apart = view->carried[q] - disparity;
        agree[q] = agreement(apart);
        order[q] = squash(view->disparity[q] - disparity, 4);
        alike[q] = agree[q] * view->like[q];
        sure[q] = alike[q] * view->sureness[q];
        matched[q] = agree[q] * view->margin[q];
        inside[q] = agree[q] * view->same_segment[q];
        pull[q] = sure[q] * apart;
    }
    out += 2 * PROBES;
    add_rings(out, alike, RINGS);
    for (int ring = 0; ring < RINGS; ring++)
        out[ring] /= view->ring_like[ring];
    add_rings(out += RINGS, sure, RINGS);
    add_rings(out += RINGS, matched, RINGS);
    add_rings(out += RINGS, pull, RINGS);
    add_rings(out += RINGS, inside, 3);
    out += 3;
    for (int ray = 0; ray < RAYS; ray++)
        out[ray] =
            (alike[ray] + alike[RAYS + ray] + alike[2 * RAYS + ray] + alike[3 * RAYS + ray]) / 4;
    return out + RAYS;
}

/* How the two views compare on the candidate's plane, and a pixel to either side of it. */
VEC_INLINE float *describe_photo(float *restrict out, const view_t *restrict view,
                                 const smrf_candidate_t *candidate)
{
    const smrf_clues_t *clues = view->clues;
    int halves[PHOTO_PROBES];
    for (int q = 0; q < PHOTO_PROBES; q++) {
        const int rise = candidate->slope[0] * probe_x[q] + candidate->slope[1] * probe_y[q];
        halves[q] = halves_of(candidate->disparity + (float)rise * (SMRF_CELL / SMRF_SLOPE_ONE));
    }
    int bits[PHOTO_PROBES];
    for (int q = 0; q < PHOTO_PROBES; q++)
        bits[q] = bits_at(clues, view->columns[q], view->rows[q], halves[q]);
    float alike[PHOTO_PROBES], gain[PHOTO_PROBES];
    for (int q = 0; q < PHOTO_PROBES; q++) {
        out[q] = cost_of((float)bits[q]);
        alike[q] = out[q] * view->like[q];
        gain[q] = squash(view->bits[q] - (float)bits[q], 8) * view->like[q];
    }
    add_rings(out += PHOTO_PROBES, alike, PHOTO_RINGS);
    for (int ring = 0; ring < PHOTO_RINGS; ring++)
        out[ring] /= view->ring_like[ring];
    add_rings(out += PHOTO_RINGS, gain, PHOTO_RINGS);
    out += PHOTO_RINGS;

    const int own = halves_of(candidate->disparity);
    *out++ = cost_of((float)bits_at(clues, view->x, view->y, own));
    for (int shift = -2; shift <= 2; shift += 4) {
        *out++ = cost_of((float)bits_at(clues, view->x, view->y, smrf_max(own + shift, 0)));
        int sum = 0;
        for (int q = 0; q < 4; q++)
            sum += bits_at(clues, view->columns[q], view->rows[q], smrf_max(halves[q] + shift, 0)) -
                   bits[q];
        *out++ = squash((float)sum, 32);
    }
    *out++ = 2 * candidate->disparity - (float)own;
    return out;
}

VEC_INLINE float *compare(float *out, float other, float disparity)
{
    out[0] = other > 0 ? agreement(other - disparity) : 0;
    out[1] = other > 0 ? squash(other - disparity, 3) : 0;
    return out + 2;
}

/* What else lands where the candidate does in the right image, and what that image sees there. */
VEC_INLINE float *describe_landing(float *out, const view_t *view, float disparity)
{
    const smrf_clues_t *clues = view->clues;
    const int landing = smrf_landing(view->x, disparity), place = smrf_max(landing, 0);
    const int mirrored = clues->width - 1 - place;
    *out++ = (float)(landing < 0);
    *out++ = squash((float)smrf_min(landing, 0), 8);
    out = compare(out, (float)SMRF_ROW(clues->mirrored.disparity_q4, view->y)[mirrored] / SMRF_Q4,
                  disparity);
    *out++ = squash(SMRF_ROW(clues->mirrored.margin, view->y)[mirrored], 32);
    const int others[] = {view->row->nearest[place], view->row->surest[place]};
    for (int i = 0; i < SMRF_COUNT(others); i++) {
        const smrf_belief_t other =
            others[i] < 0 ? (smrf_belief_t){0} : smrf_beliefs_of_row(clues, view->y)[others[i]];
        *out++ = others[i] < 0 ? -1 : squash(other.disparity - disparity, 3);
        *out++ = (float)other.sureness * (1.0f / 255);
        *out++ = cost_of(other.bits);
    }
    const smrf_map_u8_t *grey = clues->frame->grey;
    const int shift = (int)(disparity + 0.5f);
    int unlike = 0;
    for (int i = 0; i < SMRF_CELL * SMRF_CELL; i++) {
        const int x = smrf_min(SMRF_CELL * view->x + i % 2, grey->width - 1);
        const int y = smrf_min(SMRF_CELL * view->y + i / 2, grey->height - 1);
        unlike += abs(SMRF_ROW(grey[0], y)[x] - SMRF_ROW(grey[1], y)[smrf_max(x - shift, 0)]);
    }
    *out++ = squash((float)unlike, 48);
    return out;
}

/* How the candidate stands to the plane, the matches and the sure cells of its row. */
VEC_INLINE float *describe_sources(float *out, const view_t *view, float disparity)
{
    const float sources[] = {view->own->disparity, view->on_planes[0], view->on_planes[1],
                             view->guess,          view->from_right,   view->beside[0],
                             view->beside[1]};
    for (int i = 0; i < SMRF_COUNT(sources); i++)
        out = compare(out, sources[i], disparity);
    for (int side = 0; side < 2; side++) {
        const int sure = view->row->sure[side][view->x];
        *out++ = sure < 0 ? -1 : fabsf(squash((float)(sure - view->x), 8));
        const uint8_t *luv = view->own[sure < 0 ? 0 : sure - view->x].luv, *own = view->own->luv;
        *out++ = likeness(luv[0] - own[0], luv[1] - own[1], luv[2] - own[2]);
    }
    *out++ = squash(disparity, 40);
    return out;
}

VEC_INLINE float *describe_cell(float *out, const view_t *view)
{
    const smrf_clues_t *clues = view->clues;
    for (int ring = 0; ring < RINGS; ring++) {
        *out++ = view->ring_like[ring];
        *out++ = view->ring_sureness[ring];
        *out++ = cost_of(view->ring_bits[ring]);
    }
    *out++ = (float)view->own->sureness * (1.0f / 255);
    *out++ = (float)view->own->luv[0] * (1.0f / 255);
    *out++ = cost_of(view->own->bits);
    *out++ = squash(SMRF_ROW(clues->frame->matches.weight, view->y)[view->x], 32);
    *out++ = squash(SMRF_ROW(clues->frame->matches.confidence, view->y)[view->x], 64);
    const smrf_segment_clues_t *segment = &clues->segments[view->own->segment];
    *out++ = segment->support[0];
    *out++ = segment->support[1];
    *out++ = segment->matched;
    *out++ = cost_of(segment->bits);
    *out++ = squash(view->planes[0]->a, 0.2f);
    *out++ = squash(view->planes[0]->b, 0.2f);
    *out++ = view->from_right > 0 ? 1 : 0;
    *out++ = clues->round > 0 ? 1 : 0;
    return out;
}

VEC_INLINE void describe(smrf_features_t bytes, const view_t *view,
                         const smrf_candidate_t *candidate)
{
    float features[SMRF_CHOICE_FEATURES];
    float *out = describe_support(features, view, candidate->disparity);
    out = describe_photo(out, view, candidate);
    out = describe_landing(out, view, candidate->disparity);
    out = describe_sources(out, view, candidate->disparity);
    out = describe_cell(out, view);
    *out++ = squash(candidate->slope[0], 16);
    *out++ = squash(candidate->slope[1], 16);
    assert(out == features + SMRF_CHOICE_FEATURES);
    for (int i = 0; i < SMRF_CHOICE_FEATURES; i++)
        bytes[i] = (uint8_t)smrf_clamp(
            (int)(features[i] * SMRF_CHOICE_FEATURE_ONE + (SMRF_NN_ZERO + 0.5f)), 1, SMRF_NN_TOP);
}

static int present(smrf_candidate_t *candidates, smrf_features_t *features,
                   const smrf_clues_t *clues, const smrf_row_clues_t *row, int x)
{
    view_t view;
    look(&view, clues, row, x);
    *candidates =
        (smrf_candidate_t){x, view.own->disparity, {view.own->slope[0], view.own->slope[1]}};
    describe(*features, &view, candidates);
    return 1;
}

/* Adds a candidate unless there is no room, or it is near one that has been tried. */
VEC_INLINE int offer(smrf_candidate_t *candidates, int count, const view_t *view,
                     smrf_candidate_t candidate)
{
    const float disparity = candidate.disparity;
    bool fresh = fabsf(disparity - view->own->disparity) > RIVAL_PX && count < SMRF_MAX_RIVALS &&
                 disparity > 0 && disparity <= SMRF_MAX_DISPARITY;
    for (int i = 0; i < count && fresh; i++)
        fresh = fabsf(disparity - candidates[i].disparity) > RIVAL_PX;
    if (fresh)
        candidates[count] = candidate;
    return count + fresh;
}

VEC_INLINE int offer_probes(smrf_candidate_t *candidates, int count, const view_t *view, int first,
                            int end)
{
    for (int q = first; q < end && count < SMRF_MAX_RIVALS; q++)
        count =
            offer(candidates, count, view,
                  (smrf_candidate_t){view->x,
                                     view->carried[q],
                                     {(int8_t)view->slopes[q], (int8_t)(view->slopes[q] >> 8)}});
    return count;
}

static int rivals(smrf_candidate_t *candidates, smrf_features_t *features,
                  const smrf_clues_t *clues, const smrf_row_clues_t *row, int x)
{
    view_t view;
    look(&view, clues, row, x);
    int count = offer_probes(candidates, 0, &view, 0, RAYS);
    for (int k = 0; k < 2; k++)
        count = offer(candidates, count, &view,
                      (smrf_candidate_t){x,
                                         view.on_planes[k],
                                         {smrf_packed_slope(view.planes[k]->a),
                                          smrf_packed_slope(view.planes[k]->b)}});
    const float sources[] = {view.guess, view.from_right, view.beside[0], view.beside[1]};
    for (int i = 0; i < SMRF_COUNT(sources); i++)
        count =
            offer(candidates, count, &view, (smrf_candidate_t){.x = x, .disparity = sources[i]});
    count = offer_probes(candidates, count, &view, RAYS, PROBES);
    for (int i = 0; i < count; i++)
        describe(features[i], &view, &candidates[i]);
    return count;
}

const smrf_choice_kernels_t SMRF_TIER(smrf_choice_kernels) = {measure, present, rivals};
