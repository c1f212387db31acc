#include "proto/artifacts/encoders.h"

#include "proto/bytes/json.h"

#include <string.h>

#define PNG "image/png"
#define BYTES "application/octet-stream"

const smrf_artifact_t smrf_artifacts[] = {
    {"result.json", SMRF_JSON_TYPE, 0, false, smrf_encode_result,
     "the result, with the members that outputs names"},
    {"labels.png", PNG, SMRF_WANT_LABELS, false, smrf_encode_labels,
     "8-bit grey: the index of the class, 255 for none"},
    {"disparity.png", PNG, SMRF_WANT_DISPARITY, false, smrf_encode_disparity_png,
     "16-bit grey: pixels x 256, 0 where unknown"},
    {"disparity.pfm", "image/x-portable-floatmap", SMRF_WANT_DISPARITY, false,
     smrf_encode_disparity_pfm, "floats: pixels, which may be negative; infinity where unknown"},
    {"depth.png", PNG, SMRF_WANT_DISPARITY | SMRF_WANT_CONFIDENCE, true, smrf_encode_depth,
     "16-bit grey: metres x 256, 0 for sky, under min_confidence or past 255 m"},
    {"confidence.png", PNG, SMRF_WANT_CONFIDENCE, false, smrf_encode_confidence,
     "8-bit grey: 255 x the probability that the disparity is within 3 px or 5%"},
    {"segments.png", PNG, SMRF_WANT_SEGMENTS, false, smrf_encode_segments,
     "16-bit grey: the index of the segment, 65535 for none"},
    {"beliefs.npy", BYTES, SMRF_WANT_BELIEFS, false, smrf_encode_beliefs,
     "float32, segments x classes"},
    {"uncertainty.png", PNG, SMRF_WANT_BELIEFS | SMRF_WANT_SEGMENTS, false, smrf_encode_uncertainty,
     "8-bit grey: 255 x (1 - the belief in the label)"},
    {"planes.json", SMRF_JSON_TYPE, SMRF_WANT_PLANES, false, smrf_encode_planes,
     "each segment's plane, and the type of each boundary"},
    {"cloud.ply", BYTES, SMRF_WANT_DISPARITY | SMRF_WANT_CONFIDENCE | SMRF_WANT_LABELS, true,
     smrf_encode_cloud, "the points of depth.png in metres, with colour, label and confidence"},
    {"left.png", PNG, SMRF_WANT_RECTIFIED, false, smrf_encode_left,
     "the left view as it was decoded, which every map fits"},
    {"rectified-left.png", PNG, SMRF_WANT_RECTIFIED, false, smrf_encode_rectified_left,
     "the left view, rectified"},
    {"rectified-right.png", PNG, SMRF_WANT_RECTIFIED, false, smrf_encode_rectified_right,
     "the right view, rectified"},
    {"coco.json", SMRF_JSON_TYPE, SMRF_WANT_LABELS | SMRF_WANT_OBJECTS, false, smrf_encode_coco,
     "COCO, with a compressed RLE mask for each object, and for the rest of each class"},
    {"polygons.json", SMRF_JSON_TYPE, SMRF_WANT_LABELS | SMRF_WANT_OBJECTS, false,
     smrf_encode_polygons,
     "COCO, with polygons for each object, and for each other connected region"},
    {"cvat.zip", "application/zip", SMRF_WANT_LABELS | SMRF_WANT_OBJECTS, false, smrf_encode_cvat,
     "CVAT's Segmentation mask 1.1"},
    {"overlay.png", PNG, SMRF_WANT_LABELS, false, smrf_encode_overlay,
     "for the eye: the classes' colours over the left image"},
    {"disparity-color.png", PNG, SMRF_WANT_DISPARITY, false, smrf_encode_disparity_colours,
     "for the eye: blue is far, red is near, black is unknown"},
    {"boundaries.png", PNG, SMRF_WANT_PLANES | SMRF_WANT_SEGMENTS, false, smrf_encode_boundaries,
     "for the eye: grey is coplanar, green a hinge, and an occlusion has red in front of blue"},
    {"objects.json", SMRF_JSON_TYPE, SMRF_WANT_OBJECTS, false, smrf_encode_objects,
     "each object's class, box, distance, position, size and heading"},
    {"instances.png", PNG, SMRF_WANT_OBJECTS, false, smrf_encode_instances,
     "16-bit grey: the id of the object, 0 for none"},
    {"kitti.txt", "text/plain", SMRF_WANT_OBJECTS, true, smrf_encode_kitti,
     "the objects in KITTI's 3D label format"},
    {"objects.png", PNG, SMRF_WANT_OBJECTS, false, smrf_encode_objects_picture,
     "for the eye: each object in a colour of its own over the left image"},
    {"free-space.json", SMRF_JSON_TYPE, SMRF_WANT_FREE_SPACE, true, smrf_encode_free_space,
     "the ground plane, the first obstacle in each direction, and the occupancy grid"},
    {"occupancy.png", PNG, SMRF_WANT_FREE_SPACE, true, smrf_encode_occupancy,
     "8-bit grey, from above: 0 occupied, 205 unknown, 254 free"},
    {"birds-eye.png", PNG, SMRF_WANT_FREE_SPACE | SMRF_WANT_OBJECTS, true, smrf_encode_birds_eye,
     "for the eye: the occupancy grid, with the objects on it"},
    {"state.bin", BYTES, SMRF_WANT_SEQUENCE, false, smrf_encode_state,
     "what the next frame of a drive takes as its part previous"},
    {0},
};

smrf_status_t smrf_artifact_find(const smrf_artifact_t **artifact, smrf_error_t *error,
                                 const char *name)
{
    for (*artifact = smrf_artifacts; (*artifact)->name; ++*artifact)
        if (strcmp((*artifact)->name, name) == 0)
            return SMRF_OK;
    *artifact = NULL;
    smrf_error_set(error, SMRF_NOT_FOUND, "unknown_artifact",
                   "there is no artifact \"%.80s\"; the artifacts are:", name);
    for (const smrf_artifact_t *known = smrf_artifacts; known->name; known++)
        smrf_error_set(error, SMRF_NOT_FOUND, error->code, "%s%s %s", error->detail,
                       known == smrf_artifacts ? "" : ",", known->name);
    return SMRF_NOT_FOUND;
}

static unsigned want_of(const smrf_artifact_t *artifact, unsigned outputs)
{
    return artifact->want ? artifact->want : smrf_outputs_want(outputs);
}

void smrf_request_want(smrf_request_t *request, const smrf_artifact_t *artifact)
{
    request->want |= want_of(artifact, request->options.outputs);
    if (artifact->metric)
        request->metric = artifact->name;
}

static unsigned held_by(const smrf_result_t *result)
{
    return (result->disparity.data ? SMRF_WANT_DISPARITY : 0) |
           (result->confidence.data ? SMRF_WANT_CONFIDENCE : 0) |
           (result->segments.data ? SMRF_WANT_SEGMENTS : 0) |
           (result->planes ? SMRF_WANT_PLANES : 0) | (result->beliefs ? SMRF_WANT_BELIEFS : 0) |
           (result->labels.data ? SMRF_WANT_LABELS : 0) |
           (result->instances.data ? SMRF_WANT_OBJECTS : 0) |
           (result->free_space.directions ? SMRF_WANT_FREE_SPACE : 0) |
           (result->sequence.state ? SMRF_WANT_SEQUENCE : 0) |
           (result->rectified_left.data ? SMRF_WANT_RECTIFIED : 0);
}

smrf_status_t smrf_artifact_write(smrf_buffer_t *out, smrf_error_t *error,
                                  smrf_workspace_t *workspace, const smrf_artifact_t *artifact,
                                  const smrf_answer_t *answer)
{
    const bool draws_on_left =
        artifact->encode == smrf_encode_left || artifact->encode == smrf_encode_overlay ||
        artifact->encode == smrf_encode_boundaries || artifact->encode == smrf_encode_cloud ||
        artifact->encode == smrf_encode_objects_picture;
    if ((want_of(artifact, answer->outputs) & ~held_by(&answer->result)) ||
        (draws_on_left && !answer->left.data))
        return smrf_fail(error, SMRF_UNUSABLE, "output_unavailable",
                         "this result does not hold all that %s needs", artifact->name);
    if (artifact->metric && !(answer->result.camera.baseline_m > 0))
        return smrf_fail_uncalibrated(error, artifact->name);
    smrf_arena_t *scratch = &workspace->context->scratch;
    const smrf_status_t status = artifact->encode(
        &(smrf_encoding_t){out, error, workspace, answer, &answer->result, scratch});
    smrf_arena_reset(scratch);
    return status == SMRF_OK ? smrf_buffer_check(out, error) : status;
}
