/* The object net's masks, and the map of cells that they are painted on. */
#ifndef SMRF_OBJECTS_CANVAS_H
#define SMRF_OBJECTS_CANVAS_H

#include "core/nn/nn.h"
#include "core/objects/window.h"

typedef struct {
    smrf_bounds_t bounds;                              /* of its window */
    int xs[SMRF_WINDOW_SIDE], ys[SMRF_WINDOW_SIDE];    /* see smrf_window_places */
    int8_t logits[SMRF_WINDOW_SIDE][SMRF_WINDOW_SIDE]; /* in units of SMRF_NN_LOGIT_ONE */
    int box[4]; /* the first column and row with a positive logit, and those past the last */
} smrf_mask_t;

/* From the net's last layer. Returns the number of positive logits; none is outside the frame. */
int smrf_mask_read(smrf_mask_t *mask, const smrf_nn_tensor_t *layer, smrf_bounds_t bounds,
                   const smrf_frame_t *frame);

/* At a pixel of the frame. */
float smrf_mask_logit(const smrf_mask_t *mask, float x, float y);

typedef struct {
    smrf_map_u16_t ids;
    smrf_map_u8_t strengths; /* of the claim that a cell's object has to it */
    unsigned *columns;       /* for painting */
} smrf_canvas_t;

/* An empty one. False when the arena runs out. */
bool smrf_canvas_make(smrf_canvas_t *canvas, smrf_arena_t *arena, int width, int height);

/* Gives id the mask's cells, but for those that another object has a stronger claim to. quality is
 * the mask's, from 0 to 1. */
void smrf_canvas_paint(const smrf_canvas_t *canvas, const smrf_mask_t *mask, int id, float quality);

#endif
