#include "core/label/net/pieces.h"

#include "core/label/net/scene.h"

/* A segment of more than LARGE pixels is cut along a grid of squares of side BLOCK. */
#define LARGE 48
#define BLOCK 4

/* An empty piece's centre is left alone. Returns the largest count. */
static int measure(const smrf_pieces_t *pieces)
{
    for (int i = 0; i < pieces->count; i++)
        pieces->items[i].count = 0;
    const int32_t *at = pieces->at;
    for (int y = 0; y < pieces->height; y++) {
        for (int x = 0; x < pieces->width; x++) {
            smrf_piece_t *piece = &pieces->items[*at++];
            const float keep = (float)(piece->count++ > 0);
            piece->x = keep * piece->x + (float)x;
            piece->y = keep * piece->y + (float)y;
        }
    }
    int largest = 0;
    for (smrf_piece_t *piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
        const float share = 1 / (float)smrf_max(piece->count, 1);
        piece->x *= share;
        piece->y *= share;
        largest = smrf_max(largest, piece->count);
    }
    return largest;
}

/* The piece that a large segment has in the block where it was last met. */
typedef struct {
    int block, piece;
} latest_t;

static void cut_block(smrf_pieces_t *pieces, latest_t *latest, int left, int top)
{
    const int block = 1 + top * pieces->width + left;
    for (int y = top; y < smrf_min(top + BLOCK, pieces->height); y++) {
        for (int x = left; x < smrf_min(left + BLOCK, pieces->width); x++) {
            int32_t *piece = &pieces->at[y * pieces->width + x];
            const int segment = *piece;
            if (pieces->items[segment].count <= LARGE)
                continue;
            if (latest[segment].block != block) {
                const int index = latest[segment].block ? pieces->count++ : segment;
                latest[segment] = (latest_t){block, index};
                if (index != segment)
                    pieces->items[index] = (smrf_piece_t){.segment = segment};
            }
            *piece = latest[segment].piece;
        }
    }
}

bool smrf_pieces_make(smrf_pieces_t *pieces, const smrf_frame_t *frame, int width, int height)
{
    smrf_arena_t *scratch = &frame->context->scratch;
    const smrf_segments_t *segments = &frame->segments;
    *pieces =
        (smrf_pieces_t){width, height, segments->count, SMRF_NEW(scratch, int32_t, width * height),
                        SMRF_NEW(scratch, smrf_piece_t, segments->count + width * height)};
    latest_t *latest = SMRF_ZERO(scratch, latest_t, segments->count);
    const int *cell_x = smrf_centres_in(scratch, segments->cells.width, width);
    if (scratch->failed)
        return false;
    const float zoom_x = (float)width / (float)frame->width;
    const float zoom_y = (float)height / (float)frame->height;
    for (int i = 0; i < segments->count; i++) {
        const smrf_moments_t *cells = &segments->items[i].cells;
        pieces->items[i] = (smrf_piece_t){i, 0, (cells->x + 0.5f) * zoom_x - 0.5f,
                                          (cells->y + 0.5f) * zoom_y - 0.5f};
    }
    for (int y = 0; y < height; y++) {
        const uint16_t *row =
            SMRF_ROW(segments->cells, smrf_centre_in(segments->cells.height, y, height));
        for (int x = 0; x < width; x++)
            pieces->at[y * width + x] = row[cell_x[x]];
    }
    if (measure(pieces) <= LARGE)
        return true;
    for (int top = 0; top < height; top += BLOCK)
        for (int left = 0; left < width; left += BLOCK)
            cut_block(pieces, latest, left, top);
    measure(pieces);
    return true;
}
