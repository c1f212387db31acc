/* The appearance is a small GIST (Oliva and Torralba, IJCV 2001). The picture is shrunk to a
 * thumbnail and cut into 4 by 3 cells. Each gives its lightness against the whole picture's, two
 * opponent colours, and the strength of its vertical and of its horizontal edges. Lightness is the
 * square root of the grey value, so that shadows count, and a change of exposure counts little. */
#include "core/select/descriptor.h"

#include <math.h>
#include <string.h>

#define COLUMNS 4
#define ROWS 3
#define CELL_SIDE 16 /* in pixels of the thumbnail */
#define WIDTH (COLUMNS * CELL_SIDE)
#define HEIGHT (ROWS * CELL_SIDE)
#define SAMPLES 3 /* each way, for a pixel of the thumbnail */

/* Gains, with which each kind of value varies about as much between streets as the others. */
#define LIGHTNESS_GAIN 8.0f
#define COLOUR_GAIN 1.0f
#define EDGE_GAIN 48.0f

#define ORDINARY_EDGES                                                                             \
    6.0f /* the mean byte of the edges, below which a picture is nearly blank                      \
          */

/* A person 50 m away still covers a few of these. */
#define LABEL_COLUMNS 256
#define LABEL_ROWS 128

enum {
    LIGHTNESS,
    RED,
    BLUE,
    EDGES_X,
    EDGES_Y,
    CELL_VALUES
};

_Static_assert(CELL_VALUES *COLUMNS *ROWS < SMRF_APPEARANCE_BYTES, "the exposure follows");

/* The pixel at the centre of one of count equal parts of a side. */
static int centre(int part, int count, int side)
{
    return (2 * part + 1) * side / (2 * count);
}

static void shrink_row(int sums[WIDTH][3], smrf_image_t image, const int *offsets, int y)
{
    const int step = image.channels == 3;
    for (int k = 0; k < SAMPLES; k++) {
        const uint8_t *row =
            SMRF_ROW(image, centre(y * SAMPLES + k, HEIGHT * SAMPLES, image.height));
        for (int x = 0; x < WIDTH; x++)
            for (int j = 0; j < SAMPLES; j++)
                for (int c = 0; c < 3; c++)
                    sums[x][c] += row[offsets[x * SAMPLES + j] + c * step];
    }
}

static void sum_cells(float cells[ROWS * COLUMNS][CELL_VALUES], smrf_image_t image)
{
    int offsets[WIDTH * SAMPLES];
    for (int x = 0; x < WIDTH * SAMPLES; x++)
        offsets[x] = centre(x, WIDTH * SAMPLES, image.width) * image.channels;
    float last[WIDTH] = {0}; /* this row's lightness before x, and from there on the last row's */
    for (int y = 0; y < HEIGHT; y++) {
        int sums[WIDTH][3] = {0};
        shrink_row(sums, image, offsets, y);
        for (int x = 0; x < WIDTH; x++) {
            const int *rgb = sums[x];
            const float unit = 1.0f / (SAMPLES * SAMPLES);
            const float lightness = sqrtf((float)(rgb[0] + 2 * rgb[1] + rgb[2]) * unit / 4);
            float *cell = cells[y / CELL_SIDE * COLUMNS + x / CELL_SIDE];
            cell[LIGHTNESS] += lightness;
            cell[RED] += (float)(rgb[0] - rgb[1]) * unit;
            cell[BLUE] += (float)(2 * rgb[2] - rgb[0] - rgb[1]) * unit / 2;
            cell[EDGES_X] += x ? fabsf(lightness - last[x - 1]) : 0;
            cell[EDGES_Y] += y ? fabsf(lightness - last[x]) : 0;
            last[x] = lightness;
        }
    }
}

static uint8_t to_byte(float value)
{
    return (uint8_t)smrf_clampf(value + 0.5f, 0, UINT8_MAX);
}

static void describe_image(uint8_t *out, smrf_image_t image)
{
    float cells[ROWS * COLUMNS][CELL_VALUES] = {0}, exposure = 0;
    const float mean = 1.0f / (CELL_SIDE * CELL_SIDE);
    sum_cells(cells, image);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        exposure += cells[i][LIGHTNESS] * mean / (ROWS * COLUMNS);
    memset(out, 0, SMRF_APPEARANCE_BYTES);
    for (int i = 0; i < ROWS * COLUMNS; i++, out += CELL_VALUES) {
        out[LIGHTNESS] = to_byte(128 + LIGHTNESS_GAIN * (cells[i][LIGHTNESS] * mean - exposure));
        for (int k = RED; k <= BLUE; k++)
            out[k] = to_byte(128 + COLOUR_GAIN * cells[i][k] * mean);
        for (int k = EDGES_X; k <= EDGES_Y; k++)
            out[k] = to_byte(EDGE_GAIN * cells[i][k] * mean);
    }
    /* Counted several times, which tells night from day. */
    memset(out, to_byte(LIGHTNESS_GAIN * exposure),
           SMRF_APPEARANCE_BYTES - CELL_VALUES * COLUMNS * ROWS);
}

float smrf_appearance_detail(const smrf_appearance_t *appearance)
{
    int edges = 0;
    for (int i = 0; i < CELL_VALUES * ROWS * COLUMNS; i += CELL_VALUES)
        edges += appearance->of[i + EDGES_X] + appearance->of[i + EDGES_Y];
    return smrf_minf((float)edges / (2 * ROWS * COLUMNS * ORDINARY_EDGES), 1);
}

size_t smrf_descriptor_make(uint8_t descriptor[SMRF_MAX_DESCRIPTOR_BYTES], smrf_image_t left,
                            smrf_map_u8_t labels, const smrf_model_t *model)
{
    describe_image(descriptor, left);
    size_t size = SMRF_APPEARANCE_BYTES;
    if (!labels.data)
        return size;
    /* Neighbours mostly share a class, and would wait for each other at a single counter. */
    int counts[4][UINT8_MAX + 1] = {0};
    for (int y = 0; y < LABEL_ROWS; y++) {
        const uint8_t *row = SMRF_ROW(labels, centre(y, LABEL_ROWS, labels.height));
        for (int x = 0; x < LABEL_COLUMNS; x++)
            counts[x % 4][row[centre(x, LABEL_COLUMNS, labels.width)]]++;
    }
    for (int c = 0; c < model->class_count; c++) {
        const int count = counts[0][c] + counts[1][c] + counts[2][c] + counts[3][c];
        const int share =
            (int)((int64_t)count * UINT16_MAX / (LABEL_ROWS * (int64_t)LABEL_COLUMNS));
        if (!share)
            continue;
        descriptor[size++] = (uint8_t)share;
        descriptor[size++] = (uint8_t)(share >> 8);
        const size_t length = strlen(model->class_names[c]) + 1;
        memcpy(descriptor + size, model->class_names[c], length);
        size += length;
    }
    return size;
}

const char *smrf_descriptor_class(float *share, size_t *at, const uint8_t *descriptor, size_t size)
{
    const uint8_t *end = *at + 2 < size ? memchr(descriptor + *at + 2, 0, size - *at - 2) : NULL;
    if (!end)
        return NULL;
    const uint8_t *entry = descriptor + *at;
    *share = (float)(entry[0] | entry[1] << 8) / UINT16_MAX;
    *at = (size_t)(end + 1 - descriptor);
    return (const char *)entry + 2;
}
