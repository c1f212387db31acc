#include "core/depth/match/photo.h"

#include "core/base/numbers.h"
#include "core/depth/match/photo_kernel.h"

#include <string.h>

typedef struct {
    smrf_photo_t *photo;
    const smrf_map_u8_t *grey;
} job_t;

static void describe_rows(void *argument, int first, int end, int thread)
{
    (void)thread;
    const job_t *job = argument;
    const smrf_map_u16_t nearest_q4 = job->photo->nearest_q4;
    for (int y = first; y < end; y++) {
        smrf_photo_kernels(job->photo->isa)->describe(job->photo, job->grey, y);
        memset(SMRF_ROW(nearest_q4, y), 0, (size_t)nearest_q4.width * sizeof *nearest_q4.data);
    }
}

bool smrf_photo_init(smrf_photo_t *photo, smrf_arena_t *arena, const smrf_frame_t *frame)
{
    const int width = frame->luv->width, height = frame->luv->height;
    const ptrdiff_t columns = (ptrdiff_t)SMRF_CELL * width;
    *photo = (smrf_photo_t){
        .isa = frame->context->isa,
        .columns = columns,
        .left = SMRF_NEW(arena, uint64_t, columns * height),
        .right = SMRF_NEW(arena, uint64_t, 2 * columns * height),
        .nearest_q4 = smrf_arena_map_u16(arena, width, height),
    };
    if (arena->failed)
        return false;
    smrf_pool_spans(frame->context->pool, height, 8, describe_rows, &(job_t){photo, frame->grey});
    return true;
}

void smrf_photo_see(smrf_photo_t *photo, const smrf_matches_t *matches)
{
    for (int y = 0; y < photo->nearest_q4.height; y++) {
        const uint16_t *disparity_q4 = SMRF_ROW(matches->disparity_q4, y);
        uint16_t *nearest_q4 = SMRF_ROW(photo->nearest_q4, y);
        for (int x = 0; x < photo->nearest_q4.width; x++) {
            const int place = x - (disparity_q4[x] + SMRF_Q4) / (SMRF_CELL * SMRF_Q4);
            if (place >= 0 && disparity_q4[x] > nearest_q4[place])
                nearest_q4[place] = disparity_q4[x];
        }
    }
}

void smrf_photo_costs(smrf_by_particle_t costs, const smrf_photo_t *photo,
                      const smrf_particles_t *planes, smrf_cells_t cells)
{
    smrf_photo_kernels(photo->isa)->costs(costs, photo, planes, cells);
}
