/* Text to entries: JSON, YAML, XML, INI, and lines of a key and numbers. */
#ifndef SMRF_CALIB_SYNTAX_H
#define SMRF_CALIB_SYNTAX_H

#include "proto/calib/calibration.h"
#include "proto/calib/entries.h"

/* Adds one file's entries. Lines of bare numbers are named row0, row1 and so on. A stored camera
 * adds none, and is returned instead; the caller releases it. */
json_t *smrf_entries_parse(smrf_entries_t *entries, const smrf_calib_file_t *file);

#endif
