#include "core/label/net/hypercolumn.h"

#include "core/label/net/pieces.h"
#include "core/label/net/scene.h"
#include "core/label/surface/depth_cues.h"

#include <math.h>
#include <string.h>

#define MIN_PIXELS 3000.0
#define COLUMN_CHANNELS 176
#define COLUMNS_A_ROW 32

/* The scores of the scene and of its mirror image are averaged, where the frame has this many
 * pixels for each of the scene's. */
#define MIRROR_RATIO 4.0

const smrf_nn_layer_t smrf_hypercolumn_trunk[SMRF_TRUNK_LAYERS] = {
    SMRF_NN_INPUT_OF(SMRF_IN_CHANNELS, 1),
    [SMRF_TRUNK_FIRST] = SMRF_NN_CONV3(0, SMRF_NN_LANES, 1),
    SMRF_NN_DOWN(1, 32),
    [SMRF_TRUNK_HALF] = SMRF_NN_CONV3(2, 32, 1),
    SMRF_NN_DOWN(3, 48),
    [SMRF_TRUNK_QUARTER] = SMRF_NN_CONV3(4, 48, 2),
    SMRF_NN_DOWN(5, 64),
    SMRF_NN_CONV3(6, 64, 2),
    [SMRF_TRUNK_EIGHTH] = SMRF_NN_CONV3(7, 64, 4),
};

void smrf_hypercolumn_head(smrf_nn_layer_t layers[SMRF_HEAD_LAYERS], int class_count)
{
    const smrf_nn_layer_t head[SMRF_HEAD_LAYERS] = {
        SMRF_NN_INPUT_OF(COLUMN_CHANNELS, 1),
        SMRF_NN_CONV1(0, 64),
        SMRF_NN_CONV1(1, 32),
        SMRF_NN_CONV1(2, smrf_round_up(class_count, SMRF_NN_LANES), .activation = SMRF_NN_LINEAR),
    };
    memcpy(layers, head, sizeof head);
}

typedef struct {
    const smrf_frame_t *frame;
    smrf_scene_t scene;
    smrf_pieces_t pieces;
    bool mirrored;
    smrf_nn_pass_t trunk, head;
    uint16_t (*sums)[SMRF_NN_LANES]; /* of the first layer, a piece each */
} job_t;

static bool make_scene(smrf_scene_t *scene, const smrf_frame_t *frame)
{
    const float focal_px = frame->params->model->net.focal_px;
    const double width = frame->width * smrf_minf(focal_px / (float)frame->camera.fx, 1);
    const double height = frame->height * smrf_minf(focal_px / (float)frame->camera.fy, 1);
    const double pixels = fmax(width * height, 1e-9);
    const double scale = sqrt(fmin(fmax(pixels, MIN_PIXELS), SMRF_HYPERCOLUMN_MAX_PIXELS) / pixels);
    return smrf_scene_allocate(scene, &frame->context->scratch,
                               (int)fmin(fmax(width * scale + 0.5, 2), frame->width),
                               (int)fmin(fmax(height * scale + 0.5, 2), frame->height)) &&
           smrf_scene_resample(scene, frame);
}

static ptrdiff_t piece_in(const smrf_nn_tensor_t *tensor, int piece)
{
    return (ptrdiff_t)piece * tensor->channels;
}

/* Starts each column with its piece's depth cues, and aims the scene. */
static bool place_cues(job_t *job, const smrf_surface_t *surfaces)
{
    const smrf_frame_t *frame = job->frame;
    const smrf_ground_t ground =
        surfaces ? smrf_ground_fit(surfaces, frame->segments.count) : (smrf_ground_t){0};
    const smrf_depth_cues_t *cues =
        surfaces ? smrf_depth_cues_make(frame, surfaces, &ground) : NULL;
    const smrf_nn_tensor_t *columns = &job->head.tensors[0];
    const float zoom_x = (float)job->scene.width / (float)frame->width;
    const float zoom_y = (float)job->scene.height / (float)frame->height;
    memset(columns->bytes, 0, (size_t)columns->height * (size_t)columns->stride);
    for (int i = 0; i < job->pieces.count; i++) {
        const smrf_piece_t *piece = &job->pieces.items[i];
        smrf_depth_cues_t own = cues ? cues[piece->segment] : smrf_depth_cues_unknown();
        if (cues && job->pieces.count > frame->segments.count)
            smrf_depth_cues_place(&own, &ground,
                                  smrf_plane_point(&frame->camera, &frame->planes[piece->segment],
                                                   (piece->x + 0.5f) / zoom_x - 0.5f,
                                                   (piece->y + 0.5f) / zoom_y - 0.5f));
        memcpy(columns->bytes + piece_in(columns, i), own.of, sizeof own);
    }
    smrf_scene_aim(&job->scene, frame, &frame->camera, ground.pitch);
    return cues || !surfaces;
}

static void sum_first_layer(const job_t *job)
{
    const smrf_nn_tensor_t *first = &job->trunk.tensors[SMRF_TRUNK_FIRST];
    const int32_t *at = job->pieces.at;
    memset(job->sums, 0, (size_t)job->pieces.count * sizeof *job->sums);
    for (int y = 0; y < first->height; y++) {
        for (int x = 0; x < first->width; x++) {
            uint8_t values[SMRF_NN_LANES];
            memcpy(values,
                   first->bytes + smrf_nn_at(first, job->mirrored ? first->width - 1 - x : x, y),
                   sizeof values);
            uint16_t *sum = job->sums[*at++];
            for (int c = 0; c < SMRF_NN_LANES; c++)
                sum[c] += values[c];
        }
    }
}

/* Bilinear, to a sixteenth of a pixel, at the scene's point (x, y). Returns the end of to. */
static uint8_t *interpolate(uint8_t *to, const smrf_nn_pass_t *trunk, int layer, float x, float y)
{
    const smrf_nn_tensor_t *from = &trunk->tensors[layer];
    const float sixteenths = 16.0f / (float)trunk->net->nodes[layer].shrink;
    const int u = smrf_clamp((int)(x * sixteenths + 0.5f), 0, 16 * (from->width - 1));
    const int v = smrf_clamp((int)(y * sixteenths + 0.5f), 0, 16 * (from->height - 1));
    const int a = u & 15, b = v & 15;
    const int weights[4] = {(16 - a) * (16 - b), a * (16 - b), (16 - a) * b, a * b};
    for (int first = 0; first < from->channels; first += SMRF_NN_LANES) {
        uint16_t sums[SMRF_NN_LANES] = {0};
        for (int k = 0; k < 4; k++) {
            const uint8_t *corner = from->bytes +
                                    smrf_nn_at(from, (u + k % 2 * 15) / 16, (v + k / 2 * 15) / 16) +
                                    first;
            for (int c = 0; c < SMRF_NN_LANES; c++)
                sums[c] += (uint16_t)(corner[c] * (uint16_t)weights[k]);
        }
        for (int c = 0; c < SMRF_NN_LANES; c++)
            to[first + c] = (uint8_t)((uint16_t)(sums[c] + 128) >> 8);
    }
    return to + from->channels;
}

static void finish_columns(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = opaque;
    const smrf_nn_tensor_t *columns = &job->head.tensors[0];
    const smrf_nn_tensor_t *fine = &job->trunk.tensors[SMRF_TRUNK_FIRST];
    for (int i = first; i < end; i++) {
        const smrf_piece_t *piece = &job->pieces.items[i];
        const float x = job->mirrored ? (float)(fine->width - 1) - piece->x : piece->x,
                    y = piece->y;
        uint8_t *column = columns->bytes + piece_in(columns, i) + SMRF_DEPTH_CUES;
        const uint8_t *nearest =
            fine->bytes + smrf_nn_at(fine, smrf_clamp((int)(x + 0.5f), 0, fine->width - 1),
                                     smrf_clamp((int)(y + 0.5f), 0, fine->height - 1));
        const float share = 1 / (float)smrf_max(piece->count, 1);
        for (int c = 0; c < SMRF_NN_LANES; c++) {
            const float half_up = (float)job->sums[i][c] * share + 0.5f;
            column[c] = piece->count ? (uint8_t)half_up : nearest[c];
        }
        column = interpolate(column + SMRF_NN_LANES, &job->trunk, SMRF_TRUNK_HALF, x, y);
        column = interpolate(column, &job->trunk, SMRF_TRUNK_QUARTER, x, y);
        interpolate(column, &job->trunk, SMRF_TRUNK_EIGHTH, x, y);
    }
}

static void score_pieces(job_t *job)
{
    smrf_context_t *context = job->frame->context;
    smrf_scene_t *scene = &job->scene;
    if (job->mirrored) {
        smrf_map_mirror(scene->luma, scene->luma);
        for (int k = 0; k < 2; k++)
            smrf_map_mirror(scene->chroma[k], scene->chroma[k]);
        scene->levels = smrf_scene_levels(scene);
    }
    smrf_scene_encode(&job->trunk.tensors[0], context, scene);
    smrf_nn_run(&job->trunk, context);
    sum_first_layer(job);
    smrf_pool_spans(context->pool, job->pieces.count, 256, finish_columns, job);
    smrf_nn_run(&job->head, context);
}

/* A segment's score is the mean of its pieces', by area, over the scene's views. */
bool smrf_hypercolumn_energies(const smrf_frame_t *frame, const smrf_model_t *model,
                               const smrf_surface_t *surfaces)
{
    smrf_arena_t *scratch = &frame->context->scratch;
    job_t job = {.frame = frame};
    const smrf_scene_t *scene = &job.scene;
    if (!make_scene(&job.scene, frame) ||
        !smrf_pieces_make(&job.pieces, frame, scene->width, scene->height))
        return false;
    const int count = job.pieces.count, classes = model->class_count;
    int *areas = SMRF_ZERO(scratch, int, frame->segments.count);
    job.sums = smrf_arena_alloc(scratch, (size_t)count, sizeof *job.sums);
    if (!smrf_nn_prepare(&job.trunk, scratch, model->net.trunk, scene->width, scene->height) ||
        !smrf_nn_prepare(&job.head, scratch, model->net.head, COLUMNS_A_ROW,
                         smrf_div_up(count, COLUMNS_A_ROW)) ||
        !place_cues(&job, surfaces))
        return false;
    const int views =
        (double)frame->width * frame->height >= MIRROR_RATIO * scene->width * scene->height ? 2 : 1;
    const smrf_piece_t *pieces = job.pieces.items;
    const smrf_nn_tensor_t *scores = &job.head.tensors[SMRF_HEAD_LAYERS - 1];
    for (int i = 0; i < count; i++)
        areas[pieces[i].segment] += views * smrf_max(pieces[i].count, 1);
    memset(frame->node_energy, 0, (size_t)frame->segments.count * (size_t)classes * sizeof(float));
    for (int view = 0; view < views; view++) {
        job.mirrored = view;
        score_pieces(&job);
        for (int i = 0; i < count; i++) {
            float *row = frame->node_energy + (ptrdiff_t)pieces[i].segment * classes;
            const float share =
                (float)smrf_max(pieces[i].count, 1) / (float)areas[pieces[i].segment];
            for (int c = 0; c < classes; c++)
                row[c] -= share * scores->floats[piece_in(scores, i) + c];
        }
    }
    return true;
}
