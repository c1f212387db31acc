#include "core/label/net/scene.h"

#include "core/label/net/resample.h"

#include <math.h>

/* A very long or very short lens is brought within these, which bound the time taken. */
#define MIN_PIXELS 3000.0
#define MAX_PIXELS 160000.0

/* A frame with fewer than this many pixels for each of the scene's spends most of its time in the
 * net already, and goes without the mirrored pass. */
#define MIRROR_RATIO 4.0

/* A segment of more than LARGE pixels is cut along a grid of squares of side BLOCK. */
#define LARGE 48
#define BLOCK 4

#define PIECES_A_TASK 512

static void choose_size(smrf_scene_t *scene, const smrf_frame_t *frame, int fineness)
{
    const double width = frame->width * smrf_minf(SMRF_SCENE_FOCAL_PX / (float)frame->camera.fx, 1);
    const double height =
        frame->height * smrf_minf(SMRF_SCENE_FOCAL_PX / (float)frame->camera.fy, 1);
    const double pixels = fmax(width * height, 1e-9);
    const double scale = sqrt(fmin(fmax(pixels, MIN_PIXELS), MAX_PIXELS) / pixels);
    scene->width = fineness * (int)fmin(fmax(width * scale + 0.5, 2), frame->width);
    scene->height = fineness * (int)fmin(fmax(height * scale + 0.5, 2), frame->height);
    scene->both_ways =
        (double)frame->width * frame->height >= MIRROR_RATIO * scene->width * scene->height;
}

/* Gives each pixel the segment of the cell at its centre. */
static void sample_segments(smrf_scene_t *scene, int *cell_x, const smrf_frame_t *frame)
{
    const smrf_map_u16_t cells = frame->segments.cells;
    for (int x = 0; x < scene->width; x++)
        cell_x[x] = (int)((2 * (int64_t)x + 1) * cells.width / (2 * (int64_t)scene->width));
    int32_t *piece_at = scene->piece_at;
    for (int y = 0; y < scene->height; y++) {
        const uint16_t *row =
            SMRF_ROW(cells, (2 * (int64_t)y + 1) * cells.height / (2 * (int64_t)scene->height));
        for (int x = 0, width = scene->width; x < width; x++)
            *piece_at++ = row[cell_x[x]];
    }
}

void smrf_scene_measure_pieces(smrf_scene_t *scene)
{
    smrf_piece_t *pieces = scene->pieces;
    const int width = scene->width;
    for (int i = 0; i < scene->piece_count; i++)
        pieces[i].count = 0;
    const int32_t *piece_at = scene->piece_at;
    for (int y = 0; y < scene->height; y++) {
        for (int x = 0; x < width; x++) {
            smrf_piece_t *piece = &pieces[*piece_at++];
            const float keep = (float)(piece->count++ > 0);
            piece->x = keep * piece->x + (float)x;
            piece->y = keep * piece->y + (float)y;
        }
    }
    for (int i = 0; i < scene->piece_count; i++) {
        const float share = 1 / (float)smrf_max(pieces[i].count, 1);
        pieces[i].x *= share;
        pieces[i].y *= share;
    }
}

/* The piece that a large segment has in the block where it was last met. */
typedef struct {
    int block, piece;
} latest_t;

static void cut_block(smrf_scene_t *scene, latest_t *latest, int left, int top, int fineness)
{
    const int side = BLOCK * fineness, block = 1 + top * scene->width + left;
    for (int y = top; y < smrf_min(top + side, scene->height); y++) {
        for (int x = left; x < smrf_min(left + side, scene->width); x++) {
            int32_t *piece = &scene->piece_at[y * scene->width + x];
            const int segment = *piece;
            if (scene->pieces[segment].count <= LARGE * fineness * fineness)
                continue;
            if (latest[segment].block != block) {
                const int index = latest[segment].block ? scene->piece_count++ : segment;
                latest[segment] = (latest_t){block, index};
                if (index != segment)
                    scene->pieces[index] = (smrf_piece_t){.segment = segment};
            }
            *piece = latest[segment].piece;
        }
    }
}

typedef struct {
    smrf_scene_t *scene;
    const smrf_frame_t *frame;
    int fineness;
    float zoom_x, zoom_y; /* from the frame's pixels to the scene's */
    int *cell_x;
    latest_t *latest;
    const smrf_piece_t *made; /* the pieces, before they have depth and a home in the arena */

    const smrf_surface_t *surfaces;
    smrf_ground_t ground;
    smrf_depth_cues_t *cues;
    smrf_match_tally_t *tallies;
} job_t;

static void make_pieces(const job_t *job)
{
    smrf_scene_t *scene = job->scene;
    const int count = job->frame->segments.count, fineness = job->fineness;
    scene->piece_count = scene->segment_count = count;
    for (int i = 0; i < count; i++) {
        const smrf_moments_t *cells = &job->frame->segments.items[i].cells;
        scene->pieces[i] = (smrf_piece_t){
            .segment = i,
            .x = (cells->x + 0.5f) * job->zoom_x - 0.5f,
            .y = (cells->y + 0.5f) * job->zoom_y - 0.5f,
        };
    }
    sample_segments(scene, job->cell_x, job->frame);
    smrf_scene_measure_pieces(scene);

    int largest = 0;
    for (int i = 0; i < count; i++)
        largest = smrf_max(largest, scene->pieces[i].count);
    if (largest > LARGE * fineness * fineness) {
        for (int top = 0; top < scene->height; top += BLOCK * fineness)
            for (int left = 0; left < scene->width; left += BLOCK * fineness)
                cut_block(scene, job->latest, left, top, fineness);
        smrf_scene_measure_pieces(scene);
    }
}

/* Neither of these two splits well, but each can run beside the other. */
static void make_pieces_or_cues(void *opaque, int task, int thread)
{
    (void)thread;
    job_t *job = opaque;
    if (task == 0) {
        make_pieces(job);
    } else {
        job->ground = smrf_ground_fit(job->surfaces, job->frame->segments.count);
        smrf_depth_cues_begin(job->cues, job->tallies, job->frame, job->surfaces, &job->ground);
    }
}

static void finish_cues(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = opaque;
    for (int i = first; i < end; i++)
        smrf_depth_cues_finish(job->cues, job->frame, job->surfaces, i);
}

static void finish_pieces(void *opaque, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = opaque;
    const smrf_frame_t *frame = job->frame;
    const bool any_cut = job->scene->piece_count > job->scene->segment_count;
    for (int i = first; i < end; i++) {
        smrf_piece_t *piece = &job->scene->pieces[i];
        *piece = job->made[i];
        piece->depth = job->surfaces ? job->cues[piece->segment] : smrf_depth_cues_unknown();
        if (job->surfaces && any_cut)
            smrf_depth_cues_place(&piece->depth, &job->ground,
                                  smrf_plane_point(&frame->camera, &frame->planes[piece->segment],
                                                   (piece->x + 0.5f) / job->zoom_x - 0.5f,
                                                   (piece->y + 0.5f) / job->zoom_y - 0.5f));
    }
}

static bool add_pieces(job_t *job, smrf_arena_t *arena, smrf_context_t *context)
{
    smrf_scene_t *scene = job->scene;
    smrf_arena_t *scratch = &context->scratch;
    const int count = job->frame->segments.count, pixels = scene->width * scene->height;
    job->cell_x = SMRF_NEW(scratch, int, scene->width);
    job->latest = SMRF_ZERO(scratch, latest_t, count);
    job->cues = SMRF_NEW(scratch, smrf_depth_cues_t, count);
    job->tallies = SMRF_ZERO(scratch, smrf_match_tally_t, count);
    job->made = scene->pieces = SMRF_NEW(scratch, smrf_piece_t, count + pixels);
    scene->piece_at = SMRF_NEW(arena, int32_t, pixels);
    if (scratch->failed || arena->failed)
        return false;
    smrf_pool_run(context->pool, job->surfaces ? 2 : 1, make_pieces_or_cues, job);
    if (job->surfaces)
        smrf_pool_spans(context->pool, count, PIECES_A_TASK, finish_cues, job);
    scene->pieces = SMRF_NEW(arena, smrf_piece_t, scene->piece_count);
    if (scene->pieces)
        smrf_pool_spans(context->pool, scene->piece_count, PIECES_A_TASK, finish_pieces, job);
    return scene->pieces != NULL;
}

bool smrf_scene_make(smrf_scene_t *scene, smrf_arena_t *arena, smrf_context_t *context,
                     const smrf_frame_t *frame, const smrf_surface_t *surfaces, int fineness)
{
    choose_size(scene, frame, fineness);
    job_t job = {
        .scene = scene,
        .frame = frame,
        .fineness = fineness,
        .zoom_x = (float)scene->width / (float)frame->width,
        .zoom_y = (float)scene->height / (float)frame->height,
        .surfaces = surfaces,
    };
    scene->luma = smrf_arena_map_u8(arena, 2 * scene->width, 2 * scene->height);
    scene->chroma[0] = smrf_arena_map_u8(arena, scene->width, scene->height);
    scene->chroma[1] = smrf_arena_map_u8(arena, scene->width, scene->height);
    if (arena->failed || !smrf_resample(scene->luma, context, frame->grey[0]) ||
        !smrf_resample(scene->chroma[0], context, frame->luv[1]) ||
        !smrf_resample(scene->chroma[1], context, frame->luv[2]) ||
        !add_pieces(&job, arena, context))
        return false;
    scene->focal_y = (float)frame->camera.fy * job.zoom_y;
    scene->horizon_y =
        ((float)frame->camera.cy + 0.5f) * job.zoom_y - 0.5f + job.ground.pitch * scene->focal_y;
    return true;
}
