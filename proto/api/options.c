#include "proto/api/options.h"

#include <math.h>

#define AT(member) offsetof(smrf_options_t, member)

static const char *const outputs[] = {"labels", "disparity", "segments", "beliefs",    "confidence",
                                      "planes", "rectified", "objects",  "free_space", NULL};
static const char *const stereos[] = {"fast", "sgm", "pcbp", "layered", "best", NULL};
static const char *const variants[] = {"auto",   "Nw_EP",    "Nw2D_EP", "Nw3D_EP",
                                       "Nw_E3D", "Nw3D_E3D", "learned", NULL};
static const char *const segmenters[] = {"auto", "slic", "meanshift", "fine", NULL};
static const char *const units[] = {"auto", "m", "cm", "mm", NULL};
static const char *const mosaics[] = {"none", "rggb", "grbg", "gbrg", "bggr", NULL};
static const char *const answers[] = {"auto", "yes", "no", NULL};

/* clang-format off */
#define CALIBRATION_ROWS \
    {"fx", SMRF_FIELD_NUMBER, AT(numbers.fx), "The focal length in pixels", .min = 1, .max = 1e6}, \
    {"fy", SMRF_FIELD_NUMBER, AT(numbers.fy), "The vertical focal length, if not fx", .min = 1, \
     .max = 1e6}, \
    {"cx", SMRF_FIELD_NUMBER, AT(numbers.cx), "The principal point's column", .min = -1e5, \
     .max = 1e5}, \
    {"cy", SMRF_FIELD_NUMBER, AT(numbers.cy), "The principal point's row", .min = -1e5, \
     .max = 1e5}, \
    {"baseline_m", SMRF_FIELD_NUMBER, AT(numbers.baseline_m), \
     "The distance between the cameras in metres", .min = 1e-4, .max = 10}, \
    {"doffs", SMRF_FIELD_NUMBER, AT(numbers.doffs), \
     "The right view's cx minus the left's; depth is fx * baseline_m / (disparity + doffs)", \
     .min = -1e5, .max = 1e5}, \
    {"baseline_unit", SMRF_FIELD_CHOICE, AT(baseline_unit), \
     "The unit of a calibration file that states none", .fallback = "auto", .choices = units}, \
    {"layout", SMRF_FIELD_CHOICE, AT(layout), \
     "Where the right camera sits, unless a calibration file says that the two are stacked", \
     .fallback = "beside", .choices = smrf_layout_names}, \
    {"alpha", SMRF_FIELD_NUMBER, AT(alpha), \
     "The rectified view of raw cameras, as in OpenCV: 0 crops to leave no black, 1 keeps every pixel", \
     .min = 0, .max = 1}
/* clang-format on */

const smrf_field_t smrf_calibration_fields[] = {CALIBRATION_ROWS, {0}};

const smrf_field_t smrf_option_fields[] = {
    {"outputs", SMRF_FIELD_SET, AT(outputs),
     "What the JSON result holds; stages that no output needs do not run",
     .fallback = "labels,disparity,segments,beliefs", .choices = outputs},
    {"stereo", SMRF_FIELD_CHOICE, AT(stereo),
     "How disparity is found; best is slower and more accurate, and sgm is the matcher alone",
     .fallback = "fast", .choices = stereos},
    {"variant", SMRF_FIELD_CHOICE, AT(variant),
     "The label MRF's potentials; auto is the best that the model holds", .fallback = "auto",
     .choices = variants},
    {"segmenter", SMRF_FIELD_CHOICE, AT(segmenter),
     "How segments are made; auto is meanshift for stereo=layered, else slic; fine is slic with "
     "smaller segments",
     .fallback = "auto", .choices = segmenters},
    {"beta", SMRF_FIELD_NUMBER, AT(beta),
     "The strength of the label MRF's edges; by default the model's", .min = 0, .max = 1000},
    {"min_disparity", SMRF_FIELD_NUMBER, AT(min_disparity),
     "The smallest disparity to search, in pixels; by default 0, or lower where the pair needs it",
     .min = -SMRF_MAX_DISPARITY, .max = SMRF_MAX_DISPARITY},
    {"max_disparity", SMRF_FIELD_INT, AT(max_disparity),
     "The largest disparity to search, in pixels; 0 finds the pair's range", .fallback = "0",
     .min = 0, .max = SMRF_MAX_DISPARITY},
    {"min_confidence", SMRF_FIELD_NUMBER, AT(min_confidence),
     "The least probability of being right that a point of depth.png or cloud.ply has; 0 keeps all",
     .fallback = "0.8", .min = 0, .max = 1},
    {"model", SMRF_FIELD_NAME, AT(model), .help = "The model to label with, if not the default"},
    {"classes", SMRF_FIELD_NAME, AT(classes),
     .help = "The name of the model's finer classes, such as cityscapes, to label with those"},
    {"camera", SMRF_FIELD_NAME, AT(camera), .help = "A stored camera, in place of a calib part"},
    CALIBRATION_ROWS,
    {"rectified", SMRF_FIELD_CHOICE, AT(rectified),
     "Whether a pair from raw cameras has been rectified already; auto judges by its rows",
     .fallback = "auto", .choices = answers},
    {"bayer", SMRF_FIELD_CHOICE, AT(bayer),
     "For a sensor's raw mosaics: the colours of each view's top-left 2x2 pixels",
     .fallback = "none", .choices = mosaics},
    {"check_pair", SMRF_FIELD_BOOL, AT(check_pair),
     "Refuse swapped, misaligned, identical and unrelated images", .fallback = "true"},
    {"sequence", SMRF_FIELD_BOOL, AT(sequence),
     "The pair is a frame of a drive, and builds on the one before it", .fallback = "false"},
    {"time_s", SMRF_FIELD_NUMBER, AT(time_s),
     "In a sequence: when the pair was taken, in seconds by any one clock", .min = -1e12,
     .max = 1e12},
    {"frame_rate", SMRF_FIELD_NUMBER, AT(frame_rate),
     "In a sequence whose frames have no times: the frames a second, if not 10", .min = 0.01,
     .max = 1000},
    {0},
};

smrf_options_t smrf_options_default(void)
{
    smrf_options_t options = {0};
    smrf_fields_init(&options, smrf_option_fields);
    return options;
}

void smrf_options_format(smrf_buffer_t *out, const smrf_options_t *options)
{
    for (const smrf_field_t *field = smrf_option_fields; field->name; field++) {
        const size_t start = out->size;
        smrf_buffer_printf(out, "%s%s=", field == smrf_option_fields ? "" : "&", field->name);
        const size_t value = out->size;
        smrf_field_format(out, field, options);
        if (out->size == value)
            out->size = start;
    }
    smrf_buffer_puts(out, "");
}

smrf_status_t smrf_options_parse(smrf_options_t *options, smrf_error_t *error, const char *text)
{
    smrf_status_t status = SMRF_OK;
    for (smrf_bytes_t rest = smrf_bytes_of(text); rest.size && status == SMRF_OK;) {
        smrf_bytes_t value = smrf_bytes_split(&rest, '&');
        const smrf_bytes_t name = smrf_bytes_split(&value, '=');
        smrf_buffer_t pair = {0};
        smrf_buffer_append(&pair, name.data, name.size);
        smrf_buffer_append(&pair, "", 1);
        smrf_buffer_append(&pair, value.data, value.size);
        status = smrf_buffer_check(&pair, error);
        if (status == SMRF_OK)
            status = smrf_fields_set(options, error, smrf_option_fields, (char *)pair.data,
                                     (char *)pair.data + name.size + 1);
        smrf_buffer_release(&pair);
    }
    return status;
}

unsigned smrf_outputs_want(unsigned chosen)
{
    static const unsigned wants[] = {
        SMRF_WANT_LABELS,    SMRF_WANT_DISPARITY,  SMRF_WANT_SEGMENTS,
        SMRF_WANT_BELIEFS,   SMRF_WANT_CONFIDENCE, SMRF_WANT_PLANES,
        SMRF_WANT_RECTIFIED, SMRF_WANT_OBJECTS,    SMRF_WANT_FREE_SPACE,
    };
    unsigned want = 0;
    for (int bit = 0; outputs[bit]; bit++)
        want |= chosen >> bit & 1 ? wants[bit] : 0;
    return want;
}

smrf_params_t smrf_options_params(const smrf_options_t *options)
{
    smrf_params_t params = smrf_params_default();
    params.want = smrf_outputs_want(options->outputs);
    params.stereo = options->stereo;
    params.segmenter = options->segmenter;
    params.variant = options->variant;
    params.rectified = options->rectified;
    params.check_pair = options->check_pair;
    params.max_disparity = options->max_disparity;
    params.has_min_disparity = !isnan(options->min_disparity);
    if (params.has_min_disparity)
        params.min_disparity = (int)floor(options->min_disparity);
    if (!isnan(options->beta))
        params.beta = (float)options->beta;
    return params;
}

smrf_calib_source_t smrf_options_calibration(const smrf_options_t *options)
{
    smrf_calib_source_t source = smrf_calib_source_default();
    source.numbers = options->numbers;
    source.baseline_unit = options->baseline_unit;
    source.layout = options->layout;
    source.alpha = options->alpha;
    return source;
}
