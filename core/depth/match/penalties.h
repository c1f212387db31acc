/* The constants of the paths, in the units of cost.h, where a good match costs about 20 and a
 * chance one about 50. A step is P1, for 1 px of disparity; a jump is P2, for more. */
#ifndef SMRF_DEPTH_MATCH_PENALTIES_H
#define SMRF_DEPTH_MATCH_PENALTIES_H

enum {
    UNSEEN_COST = 36,

    ROW_STEP = 16,
    ROW_JUMP = 100,
    ROW_JUMP_AT_EDGE = 36,

    /* Floors and roads come nearer going down the image, and little does the opposite. A leap is
     * 2 px, which a floor needs when the baseline is over half the cameras' height above it. */
    STEP_NEARER_BELOW = 9,
    LEAP_NEARER_BELOW = 36,
    STEP_NEARER_ABOVE = 26,
    COLUMN_JUMP = 130,
    COLUMN_JUMP_AT_EDGE = 60,

    /* How much of the rise on either side of a winner is taken to be steps, not matching cost.
     * Left in, it pulls sub-pixel disparities towards whole numbers; more makes slopes noisy. */
    STEPS_BESIDE_WINNER = 12,
};

#endif
