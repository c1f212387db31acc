/* The options of a request. Use the table with the functions of proto/api/fields.h. */
#ifndef SMRF_PROTO_API_OPTIONS_H
#define SMRF_PROTO_API_OPTIONS_H

#include "proto/api/fields.h"
#include "proto/bytes/limits.h"
#include "proto/calib/calibration.h"
#include "proto/image/bayer.h"

/* The members of the JSON result that `outputs` chooses among. */
enum {
    SMRF_OUTPUT_LABELS = 1 << 0,
    SMRF_OUTPUT_DISPARITY = 1 << 1,
    SMRF_OUTPUT_SEGMENTS = 1 << 2,
    SMRF_OUTPUT_BELIEFS = 1 << 3,
    SMRF_OUTPUT_CONFIDENCE = 1 << 4,
    SMRF_OUTPUT_PLANES = 1 << 5,
    SMRF_OUTPUT_RECTIFIED = 1 << 6,
    SMRF_OUTPUT_OBJECTS = 1 << 7,
    SMRF_OUTPUT_FREE_SPACE = 1 << 8,
};

/* Plain data, which may be copied. */
typedef struct {
    unsigned outputs;
    smrf_stereo_t stereo;
    smrf_variant_t variant;
    smrf_segmenter_t segmenter;
    double beta;          /* NaN takes the model's */
    double min_disparity; /* NaN finds it */
    int max_disparity;
    double min_confidence;
    char model[SMRF_MAX_NAME + 1], camera[SMRF_MAX_NAME + 1]; /* empty where not given */
    char classes[SMRF_MAX_NAME + 1];                          /* likewise */
    smrf_camera_t numbers;                                    /* NaN where not given */
    smrf_unit_t baseline_unit;
    smrf_layout_t layout;
    double alpha; /* NaN where not given */
    smrf_rectified_t rectified;
    bool check_pair;
    smrf_bayer_t bayer;
    bool sequence;
    double time_s, frame_rate; /* NaN where not given */
} smrf_options_t;

extern const smrf_field_t smrf_option_fields[];
extern const smrf_field_t smrf_calibration_fields[]; /* the rows from fx to alpha */

smrf_options_t smrf_options_default(void);

/* Appends the canonical text, a query string that needs no escaping: equal options give equal
 * text, and it names the defaults too, so it keeps its meaning if they change. */
void smrf_options_format(smrf_buffer_t *out, const smrf_options_t *options);

/* Reads name=value&name=value, unescaped, over the options that are there. */
smrf_status_t smrf_options_parse(smrf_options_t *options, smrf_error_t *error, const char *text);

/* The SMRF_WANT_ bits that SMRF_OUTPUT_ bits need. */
unsigned smrf_outputs_want(unsigned chosen);

/* For smrf_infer, with no model yet. */
smrf_params_t smrf_options_params(const smrf_options_t *options);

/* For smrf_calibration_read, with no files yet. */
smrf_calib_source_t smrf_options_calibration(const smrf_options_t *options);

#endif
