/* Ties: a few dozen points that are found in both images, to a fraction of a pixel. */
#ifndef SMRF_PAIR_TIES_H
#define SMRF_PAIR_TIES_H

#include "core/base/context.h"

#define SMRF_MAX_TIES 96
#define SMRF_TIE_LEVELS 7

/* The left image's (x, y) is the right image's (x - disparity, y + drop). */
typedef struct {
    float x, y, disparity, drop;
    float variance; /* of drop */
    bool periodic;  /* its patch nearly fits at several places along the row, so it may be false */
} smrf_tie_t;

typedef struct {
    int count;
    smrf_tie_t items[SMRF_MAX_TIES];
    int repeated; /* patches that fit well, but in more than one place */
    int periodic; /* patches, tied or not, that nearly fit at several places along a row */
} smrf_ties_t;

typedef struct {
    int x, y; /* of its first pixel, at the smallest level */
} smrf_patch_t;

/* A pair made ready for searching. Its maps are in the context's scratch arena. */
typedef struct {
    smrf_context_t *context;
    int top; /* the smallest level, where the search is done */
    smrf_map_u8_t levels[2][SMRF_TIE_LEVELS];
    smrf_map_f32_t detail[2], norms;
    uint32_t *quads; /* the right image's detail, packed for correlating */
    float *scores;   /* room for four rows */
    int32_t *score_rows;
    int patch_count;
    smrf_patch_t patches[SMRF_MAX_TIES];
} smrf_survey_t;

typedef enum {
    SMRF_SEARCH_NEAR, /* a third of the width either way, and about 0.5% of it up and down */
    SMRF_SEARCH_FAR,  /* the whole width, and about 5% of it up and down */
} smrf_search_t;

/* grey holds two arena maps. False when memory runs out. */
bool smrf_survey_start(smrf_survey_t *survey, smrf_context_t *context, const smrf_map_u8_t grey[2]);

void smrf_survey_search(smrf_ties_t *ties, const smrf_survey_t *survey, smrf_search_t search);

/* Adds the ties of more that start at a point where ties has none. */
void smrf_ties_add(smrf_ties_t *ties, const smrf_ties_t *more);

/* How many patches spread over one side's image hold real texture, rather than noise or nothing. */
int smrf_survey_texture(const smrf_survey_t *survey, int side);

/* How many patches are found along their own rows at full size. That finds patterns which are too
 * fine for the smallest level, but cannot tell one period from the next. */
int smrf_survey_fine_fits(const smrf_survey_t *survey);

/* How alike the two are as thumbnails of at most this width, from 0 to 1. It survives noise, blur
 * and snow that leave no ties. */
double smrf_survey_likeness(const smrf_survey_t *survey, int width);

#endif
