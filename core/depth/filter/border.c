/* Rectifying leaves black where the raw image ends. Black matches black at any disparity, and its
 * edge is the strongest feature in the image, so both would pass for surfaces. */
#include "core/depth/filter/border.h"

#include "core/base/numbers.h"

enum {
    BLACK = 1,  /* the lightest border that JPEG leaves */
    MARGIN = 4, /* pixels: the reach of the matching cost, and one for blending */
};

/* Black that is not of our own making is a border if it covers this share of the image: less is
 * chance, and more is the night or a backdrop. */
#define LEAST_SHARE 0.005
#define MOST_SHARE 0.4

#define LEAST_STRETCH 0.33 /* of a side: less, away from its corners, is a black object */

/* How deep the border is at each pixel of the left, right, top and bottom sides. */
typedef struct {
    int *left, *right, *top, *bottom;
    int width, height;
} border_t;

/* Walks one side of an image. Returns the area of its border. */
static int measure_side(int *depths, const uint8_t *first, ptrdiff_t along, int length,
                        ptrdiff_t inwards, int most)
{
    for (int i = 0; i < length; i++)
        for (depths[i] = 0; depths[i] < most && first[i * along + depths[i] * inwards] <= BLACK;)
            depths[i]++;
    int area = 0;
    for (int start = 0, end = 0; start < length; start = ++end) {
        while (end < length && depths[end])
            end++;
        const bool is_border = start == 0 || end == length || end - start >= LEAST_STRETCH * length;
        for (int i = start; i < end; i++) {
            area += is_border ? depths[i] : 0;
            depths[i] = is_border ? depths[i] + MARGIN : 0;
        }
    }
    return area;
}

/* Returns roughly the border's share of the image. */
static double find_border(const border_t *border, const smrf_map_u8_t *grey)
{
    const int width = grey->width, height = grey->height;
    const ptrdiff_t stride = grey->stride;
    const int sides =
        measure_side(border->left, grey->data, stride, height, 1, width / 2) +
        measure_side(border->right, grey->data + width - 1, stride, height, -1, width / 2);
    const int ends =
        measure_side(border->top, grey->data, 1, width, stride, height / 2) +
        measure_side(border->bottom, SMRF_ROW(*grey, height - 1), 1, width, -stride, height / 2);
    return (double)smrf_max(sides, ends) / width / height;
}

static bool shows(const border_t *border, int x, int y)
{
    return x >= border->left[y] && x < border->width - border->right[y] && y >= border->top[x] &&
           y < border->height - border->bottom[x];
}

bool smrf_drop_border_matches(smrf_frame_t *frame, int shift)
{
    smrf_arena_t *scratch = &frame->context->scratch;
    border_t borders[2];
    double share = 0;
    for (int side = 0; side < 2; side++) {
        borders[side] = (border_t){SMRF_NEW(scratch, int, frame->height),
                                   SMRF_NEW(scratch, int, frame->height),
                                   SMRF_NEW(scratch, int, frame->width),
                                   SMRF_NEW(scratch, int, frame->width),
                                   frame->width,
                                   frame->height};
        if (scratch->failed)
            return false;
        const double black = find_border(&borders[side], &frame->grey[side]);
        share = black > share ? black : share;
    }
    if (share < LEAST_SHARE || (share > MOST_SHARE && !frame->result->was_raw))
        return true;

    const smrf_matches_t *matches = &frame->matches;
    for (int row = 0; row < matches->weight.height; row++) {
        for (int cell = 0; cell < matches->weight.width; cell++) {
            const int x = SMRF_CELL * cell, y = SMRF_CELL * row;
            const int right_x = x + shift - SMRF_ROW(matches->guess_q4, row)[cell] / SMRF_Q4;
            if (shows(&borders[0], x, y) &&
                shows(&borders[1], smrf_clamp(right_x, 0, frame->width - 1), y))
                continue;
            SMRF_ROW(matches->disparity_q4, row)[cell] = 0;
            SMRF_ROW(matches->confidence, row)[cell] = 0;
            SMRF_ROW(matches->weight, row)[cell] = 0;
        }
    }
    return true;
}
