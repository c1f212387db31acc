/* The report has a block for each stream and size, and one for each pair of streams:
 *
 *    Intrinsic of "Infrared 1" / 848x480 / {Y8}        Extrinsic from "Infrared 1" To "Infrared 2"
 * : Width:       848                                  Rotation Matrix: PPX:         425.5 1  0  0
 *     Distortion:  Brown Conrady                          ...
 *     Coeffs:      0  0  0  0  0                        Translation Vector: -0.0501  0  0
 */
#include "proto/calib/syntax/readers.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* 1 or 2 for a stereo imager, or else 0. A D400's are infrared, and a T265's fisheyes. */
static int imager_of(const char *stream)
{
    const char *number = strchr(stream, ' ');
    if (!number ||
        (strncasecmp(stream, "Infrared ", 9) != 0 && strncasecmp(stream, "Fisheye ", 8) != 0))
        return 0;
    return strcmp(number, " 1") == 0 ? 1 : strcmp(number, " 2") == 0 ? 2 : 0;
}

/* Sets block to the name of the block that line opens, or to "" for one about other streams. */
static bool opens_block(char block[SMRF_ENTRY_NAME], int counts[3], const char *line)
{
    char first[32], second[32];
    const bool pose =
        sscanf(line, "%*[Ee]xtrinsic from \"%31[^\"]\" %*[Tt]o \"%31[^\"]\"", first, second) == 2;
    if (!pose && sscanf(line, "%*[Ii]ntrinsic of \"%31[^\"]\"", first) != 1 &&
        sscanf(line, "%*[Mm]otion %31s", first) != 1)
        return false;
    const int imager = imager_of(first);
    block[0] = '\0';
    if (pose && imager == 1 && imager_of(second) == 2)
        snprintf(block, SMRF_ENTRY_NAME, "imagers");
    else if (!pose && imager)
        snprintf(block, SMRF_ENTRY_NAME, "imager%d.%d", imager, counts[imager]++);
    return true;
}

void smrf_parse_realsense(smrf_entries_t *entries, const char *text)
{
    char block[SMRF_ENTRY_NAME] = "";
    int counts[3] = {0};
    bool in_matrix = false;
    for (; *text && entries->status == SMRF_OK; text = smrf_next_line(text)) {
        char line[256], name[SMRF_ENTRY_NAME];
        text += strspn(text, " ");
        snprintf(line, sizeof line, "%.*s", (int)strcspn(text, "\n"), text);
        const char *colon = strchr(line, ':');
        if (opens_block(block, counts, line) || !block[0]) {
            in_matrix = false;
        } else if (colon) {
            smrf_entry_name(name, block, line, strcspn(line, " :"));
            smrf_entries_open(entries, name);
            smrf_entries_add_text(entries, colon + 1, strlen(colon + 1));
            in_matrix = strcmp(name, "imagers.rotation") == 0;
        } else if (in_matrix) {
            smrf_entries_add_text(entries, line, strlen(line));
        }
    }
}
