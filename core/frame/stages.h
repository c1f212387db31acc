/* The stages that core/pipeline/pipeline.c runs, in order, with what each leaves in the frame or
 * result. */
#ifndef SMRF_FRAME_STAGES_H
#define SMRF_FRAME_STAGES_H

#include "core/frame/frame.h"

/* With what objects, free space and sequences are found from. */
static inline unsigned smrf_want_with_needs(unsigned want)
{
    want |= want & SMRF_WANT_SEQUENCE ? SMRF_WANT_CONFIDENCE : 0;
    const bool more = want & (SMRF_WANT_OBJECTS | SMRF_WANT_FREE_SPACE | SMRF_WANT_SEQUENCE);
    return want | (more ? SMRF_WANT_DISPARITY | SMRF_WANT_BELIEFS : 0);
}

/* label/: refuses a model, variant and calibration that do not go together; result->variant. */
smrf_stage_fn smrf_label_choose_variant;

/* camera/: for raw cameras, replaces left, right and camera; rectifier and result->was_raw. */
smrf_stage_fn smrf_rectify_pair;

/* image/: grey and cell_grey. */
smrf_stage_fn smrf_make_grey;

/* camera/: refuses a bad pair, and lines grey[1]'s rows up with grey[0]'s; result->row_offset_px.
 */
smrf_stage_fn smrf_check_pair;

/* image/: luv. */
smrf_stage_fn smrf_make_luv;

/* stereo/: matches, by semi-global matching or from the caller's map; result->max_disparity. */
smrf_stage_fn smrf_match;
smrf_stage_fn smrf_match_from_input;

/* depth/match/: for stacked cameras, matches from the result's disparity, made on a rotated frame.
 */
smrf_stage_fn smrf_match_from_result;

/* segment/: segments. SLIC reads the matches; mean shift needs only luv. */
smrf_stage_fn smrf_segment_slic;
smrf_stage_fn smrf_segment_meanshift;

/* plane/: planes, fitted to the matches and smoothed; then boundaries, the cheapest of Yamaguchi et
 * al.'s four labels for each edge. */
smrf_stage_fn smrf_fit_planes;
smrf_stage_fn smrf_label_boundaries;

/* pcbp/: better planes and boundaries, starting from those. */
smrf_stage_fn smrf_pcbp_solve;

/* layered/: planes, boundaries and matches from the segments and the images alone. */
smrf_stage_fn smrf_layered_solve;

/* depth/refiner/: result->disparity and result->confidence. */
smrf_stage_fn smrf_paint_disparity;

/* label/: node_energy and edge_energy, for which a dense net first splits the segments and their
 * planes; then result->beliefs, segment_labels and uncertainty. */
smrf_stage_fn smrf_label_potentials;
smrf_stage_fn smrf_label_beliefs;

/* objects/: result->ground; result->instances, with each object's label and belief;
 * result->free_space. */
smrf_stage_fn smrf_find_ground;
smrf_stage_fn smrf_separate_objects;
smrf_stage_fn smrf_find_free_space;

/* objects/: the rest of result->objects, from the maps as they are returned. */
smrf_stage_fn smrf_describe_objects;

/* sequence/: sequence, with the camera's motion, and the previous depth among the matches; then
 * the flow, from the disparity; then the objects' ids and speeds; last, result->sequence.state. */
smrf_stage_fn smrf_sequence_find_motion;
smrf_stage_fn smrf_sequence_find_flow;
smrf_stage_fn smrf_sequence_track_objects;
smrf_stage_fn smrf_sequence_write_state;

/* segment/: result->segments; then result->labels. */
smrf_stage_fn smrf_paint_segments;
smrf_stage_fn smrf_paint_labels;

/* frame/: result->camera and planes; takes the shift out of those, the range and the disparity. */
smrf_stage_fn smrf_undo_shift;

/* camera/: moves every map of the result made so far to the pixels of the image that was sent, and
 * takes the masked pixels out of result->segments. Labels are painted from that map afterwards. */
smrf_stage_fn smrf_restore_view;

#endif
