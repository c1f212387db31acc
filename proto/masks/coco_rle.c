/* A mask is read column by column as runs that alternate, starting with zeros. From the fourth on,
 * a run is stored as its difference from the one two before. Each number is written five bits at a
 * time, lowest first, with 32 added where more follow, and 48 added to make a character. */
#include "proto/masks/coco_rle.h"

#include "core/base/arena.h"

static void end_run(smrf_coco_mask_t *mask, int position)
{
    const int length = position - mask->position;
    int *two_before = &mask->last_runs[mask->run_count % 2];
    int rest = mask->run_count > 2 ? length - *two_before : length;
    *two_before = length;
    mask->position = position;
    mask->run_count++;
    for (bool more = true; more;) {
        const int group = rest & 31;
        rest = (rest - group) / 32;
        more = rest != (group & 16 ? -1 : 0);
        smrf_buffer_append(&mask->counts, &(char){(char)('0' + group + (more ? 32 : 0))}, 1);
    }
}

void smrf_coco_masks_make(smrf_coco_mask_t *masks, int count, smrf_map_u8_t labels)
{
    for (int label = 0; label < count; label++)
        masks[label] = (smrf_coco_mask_t){0};
    int last = SMRF_NO_LABEL;
    for (int x = 0; x < labels.width; x++)
        for (int y = 0, end = 0; y < labels.height; y = end) {
            const int label = SMRF_ROW(labels, y)[x];
            while (end < labels.height && SMRF_ROW(labels, end)[x] == label)
                end++;
            if (label != last && last < count)
                end_run(&masks[last], x * labels.height + y);
            if (label != last && label < count)
                end_run(&masks[label], x * labels.height + y);
            if (label < count)
                smrf_extent_add(&masks[label].extent, x, y, x + 1, end);
            last = label;
        }
    for (int label = 0; label < count; label++)
        end_run(&masks[label], labels.width * labels.height);
}

int64_t smrf_coco_next_run(smrf_coco_runs_t *runs)
{
    int64_t length = 0, weight = 1;
    for (int group = 32; group & 32; weight *= 32, runs->text++) {
        group = *runs->text - '0';
        if (group < 0 || group > 63 || weight > UINT32_MAX)
            return -1;
        length += weight * ((group & 31) - ((group & 48) == 16 ? 32 : 0));
    }
    int64_t *two_before = &runs->last_runs[runs->count % 2];
    *two_before = length + (runs->count++ > 2 ? *two_before : 0);
    return *two_before;
}
