/* The syntaxes that have files of their own. Each adds to the entries' last file. */
#ifndef SMRF_PROTO_CALIB_SYNTAX_READERS_H
#define SMRF_PROTO_CALIB_SYNTAX_READERS_H

#include "proto/bytes/buffer.h"
#include "proto/calib/syntax/entries.h"

#define SMRF_NPY_SIGNATURE "\x93NUMPY"

/* An entry for each array, named after its file. */
void smrf_parse_npy(smrf_entries_t *entries, smrf_bytes_t file);
void smrf_parse_npz(smrf_entries_t *entries, smrf_bytes_t file);

/* What `rs-enumerate-devices -c` prints about the two stereo imagers. The blocks of imager S, 1 or
 * 2, become imagerS.0, imagerS.1 and so on; the pose is imagers.rotation and .translation. */
void smrf_parse_realsense(smrf_entries_t *entries, const char *text);

static inline const char *smrf_next_line(const char *line)
{
    while (*line && *line++ != '\n') {
    }
    return line;
}

#endif
