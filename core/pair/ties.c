/* Sparse matching that assumes nothing about the pair, in three steps.
 *
 * 1. Both images are halved until they are a few hundred pixels wide. In each cell of a grid over
 *    the left one, the patch with the strongest corner is chosen (Shi and Tomasi 1994).
 * 2. Each patch is searched for by normalised correlation of high-passed pixels, which takes no
 *    notice of exposure. A patch that fits two places about as well is dropped.
 * 3. The match is tracked back up the pyramid by Lucas and Kanade's method (1981), with a gain and
 *    a bias. With t the left window, g its gradient and r the right window scaled to t's mean and
 *    variance, a step is -H^-1 sum g (r - t) for H = sum g g^T, and the variance of the result is
 *    the residual's times H^-1. Where a finer level has only noise, the coarser answer stands.
 */
#include "core/pair/ties.h"

#include "core/base/numbers.h"
#include "core/image/colour.h"
#include "core/pair/ties_kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PATCH = SMRF_PATCH,
    WINDOW = SMRF_WINDOW,
    TOP_AREA = 40000, /* the most pixels in the smallest level... */
    TOP_SIDE = 32,    /* ...unless a side would fall under this */
    THUMBNAIL_BANDS = 5,
    CELLS = 64,
    MARGIN = 3,
    MOST_STEPS = 4,
    FINE_WIDTH = 64,  /* of a window at full size */
    FINE_REACH = 128, /* longer periods show at the smallest level */
    PERIODIC_PEAKS = 3,
};

#define LEAST_CORNER 32.0f
#define LEAST_SCORE 0.55f
#define GOOD_SCORE 0.8f
#define RIVAL_MARGIN 1.4f /* a rival must fall this many times farther short of a perfect score */
#define PERIODIC_SCORE 0.7f
#define PERIOD_PEAK 0.85f /* these two are shares of the best score */
#define PERIOD_DIP 0.4f
#define LEAST_TRACK_SCORE 0.7
#define TEXTURE_CONTRAST (0.25f * SMRF_MOST_DETAIL)
#define TEXTURE_SMOOTHNESS 0.3f

static const smrf_ties_kernels_t *kernels_of(const smrf_survey_t *survey)
{
    return smrf_ties_kernels(survey->context->isa);
}

/* The strongest corner of each cell in one band of rows. */
static int choose_in_band(smrf_patch_t *patches, const smrf_survey_t *survey, int side, int first,
                          int end, int columns)
{
    const smrf_map_u8_t *grey = &survey->levels[side][survey->top];
    const int span = grey->width - PATCH - 2 * MARGIN + 1;
    float strongest[SMRF_MAX_TIES] = {0};
    smrf_patch_t places[SMRF_MAX_TIES];
    for (int y = first; y < end; y += PATCH / 2) {
        const float *energy = survey->scores + MARGIN;
        kernels_of(survey)->corners(survey->scores, survey->scores + grey->stride, grey, y);
        for (int cell = 0; cell < columns; cell++) {
            /* Cells keep half a patch apart, so that no two choose the same corner. */
            const int stop = (cell + 1) * span / columns - PATCH / 2;
            for (int x = cell * span / columns; x < stop; x += 2) {
                if (energy[x] > strongest[cell]) {
                    strongest[cell] = energy[x];
                    places[cell] = (smrf_patch_t){MARGIN + x, y};
                }
            }
        }
    }
    int count = 0;
    for (int cell = 0; cell < columns; cell++)
        if (strongest[cell] >= LEAST_CORNER)
            patches[count++] = places[cell];
    return count;
}

static int choose_patches(smrf_patch_t patches[SMRF_MAX_TIES], const smrf_survey_t *survey,
                          int side)
{
    const smrf_map_u8_t *grey = &survey->levels[side][survey->top];
    const int width = grey->width - PATCH - 2 * MARGIN + 1;
    const int height = grey->height - PATCH - 2 * MARGIN + 1;
    const int square = (int)(sqrt((double)CELLS * height / width) + 0.5);
    const int bands = smrf_clamp(smrf_min(square, height / PATCH), 1, CELLS);
    const int columns = smrf_min(smrf_min(CELLS / bands + 1, SMRF_MAX_TIES / bands), width / PATCH);
    int count = 0;
    for (int band = 0; band < bands && columns > 0; band++)
        count += choose_in_band(patches + count, survey, side, MARGIN + band * height / bands,
                                MARGIN + (band + 1) * height / bands, columns);
    return count;
}

bool smrf_survey_start(smrf_survey_t *survey, smrf_context_t *context, const smrf_map_u8_t grey[2])
{
    smrf_arena_t *scratch = &context->scratch;
    *survey = (smrf_survey_t){.context = context, .levels = {{grey[0]}, {grey[1]}}};
    const smrf_map_u8_t *top = &survey->levels[0][0];
    while (top->width * top->height > TOP_AREA &&
           smrf_min(top->width, top->height) >= 2 * TOP_SIDE) {
        for (int side = 0; side < 2; side++)
            survey->levels[side][survey->top + 1] =
                smrf_halve(scratch, context, &survey->levels[side][survey->top]);
        top = &survey->levels[0][++survey->top];
    }
    for (int side = 0; side < 2; side++)
        survey->detail[side] = smrf_arena_map_f32(scratch, top->width, top->height);
    survey->norms = smrf_arena_map_f32(scratch, top->width, top->height);
    survey->quads = SMRF_ZERO(scratch, uint32_t, top->stride * top->height + SMRF_ALIGN);
    survey->scores = SMRF_ZERO(scratch, float, 4 * top->stride + SMRF_ALIGN);
    survey->score_rows = SMRF_ZERO(scratch, int32_t, top->stride);
    if (scratch->failed)
        return false;

    for (int side = 0; side < 2; side++)
        kernels_of(survey)->detail(&survey->detail[side], &survey->levels[side][survey->top]);
    kernels_of(survey)->pack(survey->quads, &survey->detail[1]);
    kernels_of(survey)->inverse_norms(&survey->norms, &survey->detail[1]);
    survey->patch_count = choose_patches(survey->patches, survey, 0);
    return true;
}

/* Copies a patch out, and returns its squared length. */
static float load_patch(float patch[PATCH * PATCH], const smrf_map_f32_t *detail, smrf_patch_t at)
{
    float columns[PATCH] = {0}, energy = 0;
    for (int y = 0; y < PATCH; y++) {
        for (int x = 0; x < PATCH; x++) {
            const float value = patch[y * PATCH + x] = SMRF_ROW(*detail, at.y + y)[at.x + x];
            columns[x] += value * value;
        }
    }
    for (int x = 0; x < PATCH; x++)
        energy += columns[x];
    return energy;
}

/* Texture has contrast, and unlike noise is much the same from one pixel to the next. */
int smrf_survey_texture(const smrf_survey_t *survey, int side)
{
    smrf_patch_t patches[SMRF_MAX_TIES];
    const int count = choose_patches(patches, survey, side);
    int textured = 0;
    for (int i = 0; i < count; i++) {
        float patch[PATCH * PATCH], alike = 0;
        const float energy = load_patch(patch, &survey->detail[side], patches[i]);
        for (int y = 0; y < PATCH - 1; y++)
            for (int x = y * PATCH; x < y * PATCH + PATCH - 1; x++)
                alike += patch[x] * (patch[x + 1] + patch[x + PATCH]);
        textured +=
            energy > PATCH * PATCH * TEXTURE_CONTRAST * TEXTURE_CONTRAST &&
            alike / (2 * (PATCH - 1) * (PATCH - 1)) > TEXTURE_SMOOTHNESS * energy / (PATCH * PATCH);
    }
    return textured;
}

/* The correlation of two windows' gradients along their rows, in which sky over ground counts for
 * nothing. */
static double correlate_gradients(const uint8_t *left, const uint8_t *right, ptrdiff_t stride,
                                  int width, int height)
{
    int64_t ll = 1, rr = 1, lr = 0;
    for (int y = 0; y < height; y++, left += stride, right += stride) {
        for (int x = 2; x < width; x++) {
            const int64_t l = left[x] - left[x - 2], r = right[x] - right[x - 2];
            ll += l * l;
            rr += r * r;
            lr += l * r;
        }
    }
    return (double)lr / sqrt((double)ll * (double)rr);
}

int smrf_survey_fine_fits(const smrf_survey_t *survey)
{
    const smrf_map_u8_t *left = &survey->levels[0][0], *right = &survey->levels[1][0];
    const int width = smrf_min(FINE_WIDTH, left->width), last = left->width - width;
    int fits = 0;
    for (const smrf_patch_t *at = survey->patches; at < survey->patches + survey->patch_count;
         at++) {
        const int x = smrf_min(at->x << survey->top, last), y = at->y << survey->top;
        bool found = false;
        for (int d = 0; d <= smrf_min(x, FINE_REACH) && !found; d++)
            found = correlate_gradients(SMRF_ROW(*left, y) + x, SMRF_ROW(*right, y) + x - d,
                                        2 * left->stride, width, PATCH / 2) >= GOOD_SCORE;
        fits += found;
    }
    return fits;
}

double smrf_survey_likeness(const smrf_survey_t *survey, int width)
{
    smrf_map_u8_t pair[2] = {survey->levels[0][survey->top], survey->levels[1][survey->top]};
    while (pair->width > width && pair->height >= 2 * THUMBNAIL_BANDS)
        for (int side = 0; side < 2; side++)
            pair[side] = smrf_halve(&survey->context->scratch, survey->context, &pair[side]);
    if (!pair[0].data || !pair[1].data)
        return 1;
    double sum = 0;
    for (int band = 0; band < THUMBNAIL_BANDS; band++) {
        double best = 0;
        const int first = band * pair->height / THUMBNAIL_BANDS;
        const int rows = (band + 1) * pair->height / THUMBNAIL_BANDS - first;
        for (int disparity = 0; disparity <= pair->width * 2 / 5; disparity++)
            best = fmax(best, correlate_gradients(SMRF_ROW(pair[0], first) + disparity,
                                                  SMRF_ROW(pair[1], first), pair->stride,
                                                  pair->width - disparity, rows));
        sum += best;
    }
    return sum / THUMBNAIL_BANDS;
}

typedef struct {
    int dx, dy;
    float score, rival;
    bool periodic;
} peak_t;

/* Whether the scores come near the best several times, with dips between. Along an edge they stay
 * high instead. */
static bool is_periodic(const float *scores, int count, float best)
{
    int peaks = 0;
    bool dipped = true;
    for (int i = 0; i < count; i++) {
        if (dipped && scores[i] > PERIOD_PEAK * best) {
            peaks++;
            dipped = false;
        }
        dipped |= scores[i] < PERIOD_DIP * best;
    }
    return peaks >= PERIODIC_PEAKS;
}

static smrf_template_t make_template(const float patch[PATCH * PATCH])
{
    smrf_template_t template = {0};
    int8_t bytes[PATCH * PATCH];
    for (int i = 0; i < PATCH * PATCH; i++) {
        bytes[i] = (int8_t)patch[i];
        template.sum += (int)patch[i];
    }
    memcpy(template.words, bytes, sizeof bytes);
    return template;
}

static peak_t find_peak(const smrf_survey_t *survey, smrf_patch_t at, smrf_search_t search)
{
    const smrf_map_f32_t *right = &survey->detail[1];
    const int reach = search == SMRF_SEARCH_NEAR ? right->width / 3 + 2 : right->width;
    const int rise = search == SMRF_SEARCH_NEAR ? (survey->top > 1 ? 1 : 4 >> survey->top) : 14;
    const int first = smrf_max(at.x - reach, 0);
    const int count = smrf_min(at.x + reach, right->width - PATCH) - first + 1;
    float patch[PATCH * PATCH], *scores = survey->scores;
    const float length = sqrtf(load_patch(patch, &survey->detail[0], at) + 1);
    const smrf_template_t template = make_template(patch);
    memset(scores, 0, (size_t)count * sizeof *scores);
    for (int y = smrf_max(at.y - rise, 0); y <= smrf_min(at.y + rise, right->height - PATCH); y++)
        kernels_of(survey)->correlate(scores, survey->score_rows, &template,
                                      survey->quads + y * right->stride + first,
                                      SMRF_ROW(survey->norms, y) + first, right->stride, count, y);
    int best = 0;
    float score = 0, rival = 0;
    for (int i = 0; i < count; i++) {
        if (scores[i] > score) {
            score = scores[i];
            best = i;
        }
    }
    for (int i = 0; i < count; i++)
        if (scores[i] > rival && abs(i - best) > 2)
            rival = scores[i];
    return (peak_t){first + best - at.x, survey->score_rows[best] - at.y, score / length,
                    rival / length,
                    score >= PERIODIC_SCORE * length && is_periodic(scores, count, score)};
}

/* From left to right, in pixels of one level. */
typedef struct {
    double dx, dy, variance;
} shift_t;

/* A sum of products about the means. */
static double centred(double sum_ab, double sum_a, double sum_b)
{
    return sum_ab - sum_a * sum_b / SMRF_WINDOW_AREA;
}

/* Improves shift for the window around (x, y), or leaves it and returns false. */
static bool track(shift_t *shift, const smrf_survey_t *survey, int level, int x, int y)
{
    const smrf_map_u8_t *left = &survey->levels[0][level], *right = &survey->levels[1][level];
    const int x0 = x - WINDOW / 2, y0 = y - WINDOW / 2;
    const int last_x = left->width - WINDOW - 1, last_y = left->height - WINDOW - 1;
    if (x0 < 1 || y0 < 1 || x0 > last_x || y0 > last_y)
        return false;
    smrf_window_t w;
    kernels_of(survey)->load_window(&w, SMRF_ROW(*left, y0) + x0, left->stride);
    const double xx = centred(w.xx, w.x, w.x), xy = centred(w.xy, w.x, w.y);
    const double yy = centred(w.yy, w.y, w.y), vv = centred(w.vv, w.v, w.v);
    const double determinant = xx * yy - xy * xy;

    shift_t now = *shift;
    for (int step = 1; determinant > 1; step++) {
        const double at_x = x0 + now.dx, at_y = y0 + now.dy;
        if (!(at_x >= 0 && at_y >= 0 && at_x <= last_x && at_y <= last_y) ||
            fabs(now.dx - shift->dx) > 3 || fabs(now.dy - shift->dy) > 3)
            break;
        const int fixed_x = (int)(at_x * 64 + 0.5), fixed_y = (int)(at_y * 64 + 0.5);
        const smrf_window_sums_t s =
            kernels_of(survey)->compare_window(&w, SMRF_ROW(*right, fixed_y / 64) + fixed_x / 64,
                                               right->stride, fixed_x % 64, fixed_y % 64);
        const double gain = sqrt(vv / (centred(s.rr, s.r, s.r) + 1));
        const double ex = gain * centred(s.rx, s.r, w.x) - centred(w.vx, w.v, w.x);
        const double ey = gain * centred(s.ry, s.r, w.y) - centred(w.vy, w.v, w.y);
        /* The factors of 2 and 4 are because the differences span two pixels. */
        const double move_x = 2 * (xy * ey - yy * ex) / determinant;
        const double move_y = 2 * (xy * ex - xx * ey) / determinant;
        now.dx += move_x;
        now.dy += move_y;
        if (step < MOST_STEPS && fabs(move_x) + fabs(move_y) > (level ? 0.4 : 0.1))
            continue;
        const double score = gain * centred(s.rv, s.r, w.v) / (vv + 1);
        if (score < LEAST_TRACK_SCORE || fabs(move_y) > 0.4)
            break;
        /* Neighbouring residuals are alike, so a window counts as one sample a row. */
        now.variance = 4 * xx / determinant * 2 * (1 - score) * vv / WINDOW;
        *shift = now;
        return true;
    }
    return false;
}

/* False unless the match holds one level up from where it was found. */
static bool refine(smrf_tie_t *tie, const smrf_survey_t *survey, smrf_patch_t at, peak_t peak)
{
    shift_t shift = {peak.dx, peak.dy, 0};
    int x = at.x + PATCH / 2, y = at.y + PATCH / 2;
    if (survey->top == 0 && !track(&shift, survey, 0, x, y))
        return false;
    for (int level = survey->top - 1; level >= 0; level--) {
        x *= 2;
        y *= 2;
        shift = (shift_t){2 * shift.dx, 2 * shift.dy, 4 * shift.variance};
        if (!track(&shift, survey, level, x, y) && level == survey->top - 1)
            return false;
    }
    *tie = (smrf_tie_t){(float)x - 0.5f, (float)y - 0.5f,       (float)-shift.dx,
                        (float)shift.dy, (float)shift.variance, peak.periodic};
    return true;
}

void smrf_survey_search(smrf_ties_t *ties, const smrf_survey_t *survey, smrf_search_t search)
{
    ties->count = ties->repeated = ties->periodic = 0;
    for (int i = 0; i < survey->patch_count; i++) {
        const peak_t peak = find_peak(survey, survey->patches[i], search);
        ties->periodic += peak.periodic;
        if (1 - peak.rival < RIVAL_MARGIN * (1 - peak.score) + 0.02f)
            ties->repeated += peak.score >= GOOD_SCORE;
        else if (peak.score >= LEAST_SCORE)
            ties->count += refine(&ties->items[ties->count], survey, survey->patches[i], peak);
    }
}

void smrf_ties_add(smrf_ties_t *ties, const smrf_ties_t *more)
{
    for (const smrf_tie_t *tie = more->items; tie < more->items + more->count; tie++) {
        int i = 0;
        while (i < ties->count && (ties->items[i].x != tie->x || ties->items[i].y != tie->y))
            i++;
        if (i == ties->count && i < SMRF_MAX_TIES)
            ties->items[ties->count++] = *tie;
    }
}
