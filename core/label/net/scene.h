/* A frame as the net sees it: resampled to a fixed number of pixels a radian, whatever the camera,
 * with its depth put in metres above and along the ground. */
#ifndef SMRF_LABEL_NET_SCENE_H
#define SMRF_LABEL_NET_SCENE_H

#include "core/label/net/depth_cues.h"

#define SMRF_SCENE_FOCAL_PX 200.0f

/* The channels of the net's input. */
enum {
    SMRF_IN_TONE,
    SMRF_IN_DETAIL_X, /* these three are the differences within the pixel's 2x2 lumas */
    SMRF_IN_DETAIL_Y,
    SMRF_IN_DETAIL_XY,
    SMRF_IN_TEXTURE, /* the sum of their sizes */
    SMRF_IN_CHROMA_U,
    SMRF_IN_CHROMA_V,
    SMRF_IN_ELEVATION,
    SMRF_IN_CHANNELS,
};

/* A segment, or a part of one that is too large to judge as a whole. */
typedef struct {
    int segment;
    int count;  /* of its pixels; 0 for a segment that fell between them */
    float x, y; /* its centre */
    smrf_depth_cues_t depth;
} smrf_piece_t;

struct smrf_scene {
    int width, height;
    float horizon_y, focal_y;
    smrf_map_u8_t luma;      /* twice as wide and high */
    smrf_map_u8_t chroma[2]; /* u + 128 and v + 128 */
    int32_t *piece_at;       /* height rows of width */
    int piece_count, segment_count;
    bool both_ways;       /* its mirror image is judged too */
    smrf_piece_t *pieces; /* piece i is segment i's first, for each segment */
};

/* Makes the scene of a calibrated frame from an arena, with fineness times the usual pixels each
 * way. surfaces is NULL to leave depth out. False when memory runs out. */
bool smrf_scene_make(smrf_scene_t *scene, smrf_arena_t *arena, smrf_context_t *context,
                     const smrf_frame_t *frame, const smrf_surface_t *surfaces, int fineness);

/* Sets each piece's count and centre from piece_at. An empty piece's centre is left alone. */
void smrf_scene_measure_pieces(smrf_scene_t *scene);

/* The scene as a mirror shows it, from an arena. False when memory runs out. */
bool smrf_scene_mirror(smrf_scene_t *to, smrf_arena_t *arena, const smrf_scene_t *from);

/* Turns a map left to right, in place or into another of its size. */
void smrf_map_mirror(smrf_map_u8_t to, smrf_map_u8_t from);

/* Fills the pixels of the net's input. */
void smrf_scene_encode(uint8_t *input, const smrf_grid_t *grid, smrf_pool_t *pool,
                       const smrf_scene_t *scene);

#endif
