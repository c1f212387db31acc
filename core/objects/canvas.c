#include "core/objects/canvas.h"

#include "core/objects/net.h"

#include <string.h>

#define SIDE SMRF_WINDOW_SIDE
#define WEIGHT_ONE 64    /* of the weights that interpolate */
#define QUALITY_LOGITS 3 /* what the best mask adds to its claims */

int smrf_mask_read(smrf_mask_t *mask, const smrf_nn_tensor_t *layer, smrf_bounds_t bounds,
                   const smrf_frame_t *frame)
{
    mask->bounds = bounds;
    smrf_window_places(mask->xs, SIDE, bounds, 0, frame->width);
    smrf_window_places(mask->ys, SIDE, bounds, 1, frame->height);
    uint64_t columns = 0, rows = 0;
    int count = 0;
    for (int j = 0; j < SIDE; j++) {
        const uint8_t *row = layer->bytes + smrf_nn_at(layer, 0, j) + SMRF_MASK_OWN;
        for (int i = 0; i < SIDE; i++) {
            const bool outside = (mask->xs[i] | mask->ys[j]) < 0;
            const int logit =
                outside ? 0 : row[(ptrdiff_t)i * layer->channels] - SMRF_NN_LOGIT_ZERO;
            mask->logits[j][i] = (int8_t)logit;
            columns |= (uint64_t)(logit > 0) << i;
            rows |= (uint64_t)(logit > 0) << j;
            count += logit > 0;
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        const uint64_t used = axis ? rows : columns;
        mask->box[axis] = used ? __builtin_ctzll(used) : 0;
        mask->box[axis + 2] = used ? 64 - __builtin_clzll(used) : 0;
    }
    return count;
}

float smrf_mask_logit(const smrf_mask_t *mask, float x, float y)
{
    const smrf_bounds_t *bounds = &mask->bounds;
    const float i = SIDE * (x + 0.5f - bounds->left) / (bounds->right - bounds->left);
    const float j = SIDE * (y + 0.5f - bounds->top) / (bounds->bottom - bounds->top);
    const bool inside = i >= 0 && i < SIDE && j >= 0 && j < SIDE;
    return (float)(inside ? mask->logits[(int)j][(int)i] : INT8_MIN) / SMRF_NN_LOGIT_ONE;
}

bool smrf_canvas_make(smrf_canvas_t *canvas, smrf_arena_t *arena, int width, int height)
{
    *canvas =
        (smrf_canvas_t){smrf_arena_map_u16(arena, width, height),
                        smrf_arena_map_u8(arena, width, height), SMRF_NEW(arena, unsigned, width)};
    if (arena->failed)
        return false;
    memset(canvas->ids.data, 0, sizeof(uint16_t) * (size_t)canvas->ids.stride * (size_t)height);
    memset(canvas->strengths.data, 0, (size_t)canvas->strengths.stride * (size_t)height);
    return true;
}

/* One axis of a window on the canvas. */
typedef struct {
    float origin, step; /* in pixels of the frame */
    int first, end;     /* the cells that the mask may reach */
} axis_t;

static axis_t axis_of(const smrf_mask_t *mask, int axis, int cells)
{
    const float origin = axis ? mask->bounds.top : mask->bounds.left;
    const float step = ((axis ? mask->bounds.bottom : mask->bounds.right) - origin) / SIDE;
    const float first = origin + step * (float)smrf_max(mask->box[axis] - 1, 0);
    const float end = origin + step * (float)smrf_min(mask->box[axis + 2] + 1, SIDE);
    return (axis_t){origin, step, smrf_clamp((int)(first / SMRF_CELL), 0, cells),
                    smrf_clamp((int)(end / SMRF_CELL) + 1, 0, cells)};
}

/* Between the window's pixels, in units of WEIGHT_ONE. */
static int place_of(const axis_t *axis, int cell)
{
    const float place = (smrf_cell_centre(cell) + 0.5f - axis->origin) / axis->step - 0.5f;
    return smrf_clamp((int)(WEIGHT_ONE * place), 0, WEIGHT_ONE * (SIDE - 1) - 1);
}

void smrf_canvas_paint(const smrf_canvas_t *canvas, const smrf_mask_t *mask, int id, float quality)
{
    const axis_t across = axis_of(mask, 0, canvas->ids.width);
    const axis_t down = axis_of(mask, 1, canvas->ids.height);
    const int base = 1 + (int)(QUALITY_LOGITS * SMRF_NN_LOGIT_ONE * quality);
    unsigned *columns = canvas->columns;
    for (int x = across.first; x < across.end; x++)
        columns[x] = (unsigned)place_of(&across, x);
    for (int y = down.first; y < down.end; y++) {
        const int place = place_of(&down, y), lower = place % WEIGHT_ONE;
        const int8_t *upper = mask->logits[place / WEIGHT_ONE];
        const int8_t *next = mask->logits[place / WEIGHT_ONE + 1];
        int16_t row[SIDE];
        for (int i = 0; i < SIDE; i++)
            row[i] = (int16_t)((WEIGHT_ONE - lower) * upper[i] + lower * next[i]);
        uint16_t *ids = SMRF_ROW(canvas->ids, y);
        uint8_t *strengths = SMRF_ROW(canvas->strengths, y);
        for (int x = across.first; x < across.end; x++) {
            const int16_t *pair = row + columns[x] / WEIGHT_ONE;
            const int right = (int)(columns[x] % WEIGHT_ONE);
            const int logit = (WEIGHT_ONE - right) * pair[0] + right * pair[1];
            const int strength = base + logit / (WEIGHT_ONE * WEIGHT_ONE);
            if (logit > 0 && strength > strengths[x]) {
                strengths[x] = (uint8_t)strength;
                ids[x] = (uint16_t)id;
            }
        }
    }
}
