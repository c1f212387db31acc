/* libstereomrf: labels, disparity and beliefs from a stereo pair in memory.
 *
 * Conventions, which hold everywhere:
 * - Every map has the size of the input and belongs to the left image. Pixel centres are at whole
 *   coordinates; x runs right, y down and Z forward, in metres.
 * - Disparity is x_left - x_right in pixels, and Z = fx * baseline_m / (disparity + doffs).
 *   It is negative where the cameras converge or were cropped. 0 means unknown, so a known
 *   disparity is at least SMRF_MIN_DISPARITY away from 0.
 * - Strides count elements, not bytes.
 * - Results are the same for every thread count and instruction set.
 */
#ifndef STEREOMRF_H
#define STEREOMRF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#include <atomic>
using std::atomic_bool;
extern "C" {
#else
#include <stdatomic.h>
#endif

#define SMRF_VERSION "0.2.0"

#define SMRF_MIN_SIDE 16
#define SMRF_MAX_SIDE 8192
#define SMRF_MAX_DISPARITY 4000
#define SMRF_MIN_DISPARITY (1.0f / 16)
#define SMRF_MAX_CLASSES 64
#define SMRF_NO_LABEL 255
#define SMRF_NO_SEGMENT 65535
#define SMRF_MAX_OBJECTS 255

/* The kind of a failure. The daemon maps each to one HTTP status. */
typedef enum {
    SMRF_OK,
    SMRF_MALFORMED,
    SMRF_UNAUTHORIZED,
    SMRF_FORBIDDEN,
    SMRF_NOT_FOUND,
    SMRF_NOT_ALLOWED,
    SMRF_CONFLICT,
    SMRF_STALE,
    SMRF_PRECONDITION_MISSING,
    SMRF_TOO_LARGE,
    SMRF_UNSUPPORTED,
    SMRF_UNUSABLE, /* well formed, but no right answer can be given for it */
    SMRF_RATE_LIMITED,
    SMRF_BUSY,
    SMRF_TIMED_OUT,
    SMRF_CANCELLED,
    SMRF_UPSTREAM,
    SMRF_NO_MEMORY,
    SMRF_NO_SPACE,
    SMRF_INTERNAL,
} smrf_status_t;

typedef struct {
    smrf_status_t status;
    const char *code; /* static and stable, such as "calibration_required" */
    char detail[512]; /* names the field, the value and the limit or the cure */
} smrf_error_t;

/* A view of 8-bit pixels: grey (1 channel) or interleaved RGB (3). */
typedef struct {
    uint8_t *data;
    int width, height, channels;
    ptrdiff_t stride;
} smrf_image_t;

/* Views of one-channel maps. data is NULL where a map was not made. */
typedef struct {
    uint8_t *data;
    int width, height;
    ptrdiff_t stride;
} smrf_map_u8_t;

typedef struct {
    uint16_t *data;
    int width, height;
    ptrdiff_t stride;
} smrf_map_u16_t;

typedef struct {
    float *data;
    int width, height;
    ptrdiff_t stride;
} smrf_map_f32_t;

/* A rectified pair's geometry. baseline_m is 0 where there is no calibration. */
typedef struct {
    double fx, fy, cx, cy, baseline_m, doffs;
} smrf_camera_t;

/* Where the right camera sits, seen from the left one. For stacked cameras disparity runs along
 * columns: y_left - y_right for one below, and y_right - y_left for one above. */
typedef enum {
    SMRF_LAYOUT_BESIDE,
    SMRF_LAYOUT_BELOW,
    SMRF_LAYOUT_ABOVE,
} smrf_layout_t;

typedef struct smrf_context smrf_context_t;
typedef struct smrf_model smrf_model_t;
typedef struct smrf_rectifier smrf_rectifier_t;
typedef struct smrf_frame smrf_frame_t;

/* All borrowed for the call. */
typedef struct {
    smrf_image_t left, right;
    smrf_camera_t camera;
    const smrf_rectifier_t *rectifier; /* for raw cameras, else NULL */
    smrf_map_u8_t mask;                /* optional: non-zero pixels, the bonnet, get no label */
    smrf_map_f32_t disparity;          /* optional: another matcher's result, in place of ours */
    smrf_layout_t layout;              /* of a pair with no rectifier */

    /* These serve SMRF_WANT_SEQUENCE. */
    const uint8_t
        *previous; /* a copy of the state that the frame before gave; NULL for the first */
    size_t previous_size;
    bool has_time;
    double time_s;     /* when the pair was taken, by any one clock */
    double interval_s; /* between frames, where their times do not say; 0 stands for 0.1 */
} smrf_input_t;

typedef enum {
    SMRF_STEREO_FAST,
    SMRF_STEREO_SGM,
    SMRF_STEREO_PCBP,
    SMRF_STEREO_LAYERED,
    SMRF_STEREO_BEST,
} smrf_stereo_t;

typedef enum {
    SMRF_SEGMENTER_AUTO, /* mean shift for layered stereo, else SLIC */
    SMRF_SEGMENTER_SLIC, /* the same as FINE for PCBP, and for a model that labels whole segments */
    SMRF_SEGMENTER_MEANSHIFT,
    SMRF_SEGMENTER_FINE, /* SLIC with twice as many segments, and more work on their planes */
} smrf_segmenter_t;

typedef enum {
    SMRF_VARIANT_AUTO, /* the best that the model holds */
    SMRF_VARIANT_NW_EP,
    SMRF_VARIANT_NW2D_EP,
    SMRF_VARIANT_NW3D_EP,
    SMRF_VARIANT_NW_E3D,
    SMRF_VARIANT_NW3D_E3D,
    SMRF_VARIANT_LEARNED,
} smrf_variant_t;

/* Whether a pair from raw cameras has been rectified already. */
typedef enum {
    SMRF_RECTIFIED_AUTO,
    SMRF_RECTIFIED_YES,
    SMRF_RECTIFIED_NO,
} smrf_rectified_t;

/* What the caller wants. Stages that nothing wanted needs do not run. */
enum {
    SMRF_WANT_DISPARITY = 1 << 0,
    SMRF_WANT_CONFIDENCE = 1 << 1,
    SMRF_WANT_SEGMENTS = 1 << 2,
    SMRF_WANT_PLANES = 1 << 3,  /* planes and borders */
    SMRF_WANT_BELIEFS = 1 << 4, /* beliefs, each segment's label and the uncertainty */
    SMRF_WANT_LABELS = 1 << 5,
    SMRF_WANT_RECTIFIED = 1 << 6,
    /* Each of these brings the ground, the disparity and the beliefs with it. */
    SMRF_WANT_OBJECTS = 1 << 7,    /* objects and instances */
    SMRF_WANT_FREE_SPACE = 1 << 8, /* needs a calibration */
    /* The pair is a frame of a drive. Brings the disparity, confidence and beliefs with it. */
    SMRF_WANT_SEQUENCE = 1 << 9,
};

typedef struct {
    unsigned want;
    smrf_stereo_t stereo;
    smrf_segmenter_t segmenter;
    smrf_variant_t variant;
    smrf_rectified_t rectified;
    bool check_pair;           /* refuse swapped, misaligned, identical and unrelated images */
    int max_disparity;         /* 0 finds the range */
    float beta;                /* edge strength; below 0 takes the model's */
    const smrf_model_t *model; /* borrowed; needed for labels, beliefs and PCBP */
    const atomic_bool *cancel; /* borrowed, optional: set it from any thread to stop the call */
    bool has_min_disparity;    /* false finds the range's lower end */
    int min_disparity;
} smrf_params_t;

/* disparity = a * (x - x0) + b * (y - y0) + c, about the segment's centre (x0, y0). */
typedef struct {
    float a, b, c, x0, y0;
} smrf_plane_t;

typedef enum {
    SMRF_COPLANAR,
    SMRF_HINGE,
    SMRF_FIRST_IN_FRONT,
    SMRF_SECOND_IN_FRONT,
} smrf_boundary_t;

/* Two segments that touch; first < second. */
typedef struct {
    uint16_t first, second;
} smrf_edge_t;

/* A point p lies normal . p + height_m above the ground. */
typedef struct {
    float normal[3], height_m;
    bool measured; /* false where no ground is in view: it is then taken to be level */
} smrf_ground_plane_t;

typedef struct {
    int id;       /* its value in the instance map, from 1 */
    int label;    /* its class */
    float belief; /* that it is an object of that class */
    int box[4];   /* x0, y0, x1, y1: its first and last column and row */
    int pixels;
    /* The rest is 0 where there is no calibration. */
    float distance_m;    /* the median depth of its pixels */
    float position_m[3]; /* the middle of its footprint */
    float size_m[3];     /* length, width and height */
    float heading_rad;   /* of its length, within pi/2 of straight ahead; right is positive */
    /* In a sequence, where an object also keeps its id; else 0. */
    int track;             /* from 1. Unlike an id, it is never given to another object */
    float velocity_mps[3]; /* over the ground, along the camera's axes */
    float speed_error_mps; /* a standard deviation; 0 while the velocity is not known */
} smrf_object_t;

/* Ranges are along the ground, from the point under the camera. */
typedef struct {
    float bearing_deg; /* 0 is straight ahead, and right is positive */
    float obstacle_m;  /* to the first obstacle; 0 where there is none */
    float free_m;      /* to that, or else to the farthest ground that is seen */
} smrf_direction_t;

/* The values of ROS's map files. */
enum {
    SMRF_GRID_OCCUPIED = 0,
    SMRF_GRID_UNKNOWN = 205,
    SMRF_GRID_FREE = 254,
};

typedef struct {
    int direction_count;
    const smrf_direction_t *directions; /* from left to right */
    float reach_m;                      /* how far obstacles were looked for */
    smrf_map_u8_t grid; /* a square from above, with the camera at the middle of its lower edge */
    float cell_m;
} smrf_free_space_t;

typedef enum {
    SMRF_LINK_FIRST,
    SMRF_LINK_FOLLOWS,
    SMRF_LINK_CUT, /* the previous frame was not found again, so the result is this pair's alone */
} smrf_sequence_link_t;

typedef struct {
    int index; /* of the frame, from 0 */
    smrf_sequence_link_t link;
    double pose[3][4];    /* [R | t] from this left camera's coordinates to the first one's */
    double interval_s;    /* since the previous frame */
    double speed_mps;     /* the camera's, where the frame follows. It and t need a calibration */
    const uint8_t *state; /* for the next frame */
    size_t state_size;
} smrf_sequence_t;

#define SMRF_MAX_STAGES 16
#define SMRF_MAX_WARNINGS 6

typedef struct {
    const char *name; /* static */
    double ms;
} smrf_timing_t;

/* Every pointer is borrowed from the context, until its next call. */
typedef struct {
    int width, height;
    smrf_camera_t camera; /* of the rectified pair */
    smrf_map_f32_t disparity;
    smrf_map_u8_t confidence; /* 255 x the probability that the disparity is right */
    smrf_map_u16_t segments;
    smrf_map_u8_t labels;
    smrf_image_t rectified_left, rectified_right;

    int segment_count, edge_count;
    const smrf_plane_t *planes; /* one a segment, in the rectified left image */
    const smrf_edge_t *edges;
    const uint8_t *boundaries; /* one smrf_boundary_t an edge */

    int class_count;
    const float *beliefs;          /* segment_count rows of class_count, each summing to 1 */
    const uint8_t *segment_labels; /* each row's largest entry */
    smrf_variant_t variant;        /* the one that ran */
    float uncertainty;             /* the expected share of wrongly labelled pixels */

    bool was_raw;                     /* the pair was rectified here */
    float row_offset_px;              /* y_right - y_left that was measured and made up for */
    int min_disparity, max_disparity; /* the range that was searched */
    smrf_layout_t layout;
    bool taken_as_fisheye; /* the calibration named no lens model, and the pair fits that one */

    double compute_ms;
    int stage_count, warning_count;
    smrf_timing_t stages[SMRF_MAX_STAGES];
    char warnings[SMRF_MAX_WARNINGS][256];

    const smrf_frame_t *frame; /* the stages' own data, for training and refinement */

    smrf_ground_plane_t ground;
    smrf_map_u16_t instances; /* an object's id, or 0 */
    int object_count;
    smrf_object_t *objects;
    smrf_free_space_t free_space;
    smrf_sequence_t sequence;
} smrf_result_t;

typedef enum {
    SMRF_ISA_BEST,
    SMRF_ISA_SSE2,
    SMRF_ISA_SSE4,
    SMRF_ISA_AVX2,
    SMRF_ISA_AVX512,
    SMRF_ISA_NEON,
} smrf_isa_t;

/* The best instruction set that this processor has, up to cap. */
smrf_isa_t smrf_isa_choose(smrf_isa_t cap);
const char *smrf_isa_name(smrf_isa_t isa);

/* A context holds threads and reusable memory, and serves one call at a time. The caller owns it.
 * NULL when memory or threads run out. */
smrf_context_t *smrf_context_create(int threads, smrf_isa_t cap);
void smrf_context_destroy(smrf_context_t *context);

/* The following calls use at most this many of the context's threads. */
void smrf_context_limit_threads(smrf_context_t *context, int threads);

/* The memory that the context keeps between calls, and a way to give it back. Trimming ends the
 * life of the last result. */
size_t smrf_context_bytes(const smrf_context_t *context);
void smrf_context_trim(smrf_context_t *context);

/* Labels, disparity, segments and beliefs by the default methods; set model before use. */
smrf_params_t smrf_params_default(void);

/* An upper bound on the memory that smrf_infer takes for a pair of this size. It is lower with
 * rectified set to SMRF_RECTIFIED_YES, which suits any input that has no rectifier. For stacked
 * cameras, add the bound with width and height exchanged. */
size_t smrf_infer_bytes(int width, int height, const smrf_params_t *params);

smrf_status_t smrf_infer(smrf_result_t *result, smrf_error_t *error, smrf_context_t *context,
                         const smrf_input_t *input, const smrf_params_t *params);

#ifdef __cplusplus
}
#endif

#endif
