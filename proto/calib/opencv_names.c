#include "proto/calib/opencv_names.h"

#include "core/base/numbers.h"

#include <ctype.h>
#include <string.h>

/* Cameras are numbered from 0 in some files and from 1 in others. */
typedef enum {
    NO_MARK,
    LEFT,
    RIGHT,
    ZERO,
    ONE,
    TWO,
} side_mark_t;

typedef struct {
    smrf_cv_role_t role;
    smrf_cv_role_t hint; /* the role if no word gives one: "matrix" is also in "rotation matrix" */
    side_mark_t side;
} meaning_t;

/* A name is understood if it is made of these words alone, each perhaps with a plural s. */
static const struct {
    const char *words;
    meaning_t meaning;
} vocabulary[] = {
    {"left l", {.side = LEFT}},
    {"right r", {.side = RIGHT}},
    {"0", {.side = ZERO}},
    {"1", {.side = ONE}},
    {"2", {.side = TWO}},
    {"k m cm", {.role = SMRF_CV_INTRINSICS}},
    {"matrix matrices mat mtx intrinsic", {.hint = SMRF_CV_INTRINSICS}},
    {"distortionmodel distortiontype distmodel", {.role = SMRF_CV_LENS_MODEL}},
    {"distortion distort dist dc kc d", {.role = SMRF_CV_DISTORTION}},
    {"rotation rot rectification rectify recttran rect r", {.role = SMRF_CV_ROTATION}},
    {"translation tran trn t", {.role = SMRF_CV_TRANSLATION}},
    {"extrinsic transformation transform", {.hint = SMRF_CV_POSE}},
    {"projection proj p", {.role = SMRF_CV_PROJECTION}},
    {"q disparitytodepth dispartitytodepth disptodepth disp2depth reprojection",
     {.role = SMRF_CV_REPROJECTION}},
    {"e f essential fundamental", {.role = SMRF_CV_EPIPOLAR}},
    {"size resolution res shape dimension dim", {.role = SMRF_CV_SIZE}},
    {"width", {.role = SMRF_CV_WIDTH}},
    {"height", {.role = SMRF_CV_HEIGHT}},
    {"camera cam stereo calibration calib parameter param coefficient coeff coef vector vec image "
     "img frame map",
     {0}},
};

static bool is_letter(size_t size, meaning_t meaning)
{
    return size == 1 && meaning.role;
}

static bool parse(meaning_t *whole, const char *text, meaning_t so_far, bool lettered);

/* A name has one side and one role. A role that one letter gives must stand alone, or "rl" and
 * "lr" would both be read into R_lr. */
static bool parse_after(meaning_t *whole, const char *text, size_t size, meaning_t word,
                        meaning_t so_far, bool lettered)
{
    if ((word.side && so_far.side) ||
        (word.role && so_far.role &&
         (word.role != so_far.role || lettered || is_letter(size, word))))
        return false;
    const meaning_t joined = {word.role ? word.role : so_far.role,
                              word.hint ? word.hint : so_far.hint,
                              word.side ? word.side : so_far.side};
    lettered |= is_letter(size, word);
    return parse(whole, text + size, joined, lettered) ||
           (size > 1 && text[size] == 's' && parse(whole, text + size + 1, joined, lettered));
}

static bool parse(meaning_t *whole, const char *text, meaning_t so_far, bool lettered)
{
    if (!*text) {
        *whole = so_far;
        whole->role = so_far.role ? so_far.role : so_far.hint;
        return whole->role != SMRF_CV_NOTHING;
    }
    for (int i = 0; i < SMRF_COUNT(vocabulary); i++)
        for (const char *word = vocabulary[i].words; *word;) {
            const size_t size = strcspn(word, " ");
            if (*word == *text && strncmp(word, text, size) == 0 &&
                parse_after(whole, text, size, vocabulary[i].meaning, so_far, lettered))
                return true;
            word += size + (word[size] == ' ');
        }
    return false;
}

/* Lone numbers such as k1 and p2 are distortion terms, and long lists are one for each view of the
 * chessboard. Other wrong counts are left for the reader to name. */
static bool has_shape_for(const smrf_entry_t *entry, smrf_cv_role_t role)
{
    if (role == SMRF_CV_LENS_MODEL)
        return entry->word[0];
    if (role == SMRF_CV_WIDTH || role == SMRF_CV_HEIGHT)
        return true;
    if (role == SMRF_CV_SIZE)
        return entry->count == 2 || entry->count == 3;
    if (role == SMRF_CV_POSE)
        return entry->count == 12 || entry->count == 16;
    return (entry->count > 1 && entry->count <= 2 * SMRF_ENTRY_VALUES) ||
           (entry->count == 0 && role == SMRF_CV_DISTORTION && !entry->word[0]);
}

/* left.yml and right.yml may each hold one camera under the same keys. */
static side_mark_t side_of_file(const char *name)
{
    const bool left = name && strcasestr(name, "left"), right = name && strcasestr(name, "right");
    return left == right ? NO_MARK : left ? LEFT : RIGHT;
}

static meaning_t meaning_of(const smrf_entries_t *entries, const smrf_entry_t *entry)
{
    char text[SMRF_ENTRY_NAME] = "";
    size_t size = 0;
    for (const char *c = entry->name; *c; c++)
        if (isalnum((unsigned char)*c))
            text[size++] = *c;
    meaning_t meaning = {0};
    if (!smrf_entry_in_scope(entries, entry) || !parse(&meaning, text, (meaning_t){0}, false) ||
        !has_shape_for(entry, meaning.role))
        meaning = (meaning_t){0};
    if (!meaning.side && (meaning.role == SMRF_CV_INTRINSICS || meaning.role == SMRF_CV_DISTORTION))
        meaning.side = side_of_file(entries->file_names[entry->file]);
    /* A 3x4 array in a file of its own is a projection, whatever the file is called. The left
     * camera's has no offset. */
    if (!meaning.role && entries->is_array[entry->file] && entry->count == 12 &&
        entry->values[10] == 1 && smrf_entry_in_scope(entries, entry))
        meaning =
            (meaning_t){.role = SMRF_CV_PROJECTION,
                        .side = entry->values[3] == 0 && entry->values[7] == 0 ? LEFT : RIGHT};
    return meaning;
}

static int side_of(side_mark_t mark, bool from_zero)
{
    if (mark == LEFT || mark == (from_zero ? ZERO : ONE))
        return 0;
    return mark == NO_MARK ? SMRF_CV_NO_SIDE : 1;
}

/* How good an entry's claim is, where R stands beside rvec, or image_width beside a board's. */
static int rank_of(const smrf_entry_t *entry, smrf_cv_role_t role)
{
    if (role >= SMRF_CV_SIZE)
        return strstr(entry->name, "image") || strstr(entry->name, "img");
    if (role == SMRF_CV_ROTATION)
        return entry->count == 9 ? 2 : entry->count == 3;
    return role == SMRF_CV_TRANSLATION && entry->count == 3;
}

smrf_cv_entries_t smrf_cv_sort(const smrf_entries_t *entries)
{
    meaning_t meanings[SMRF_MAX_ENTRIES];
    unsigned from_zero = 0; /* a bit for each role: K0 and K1 may go with R1 and R2 */
    for (int i = 0; i < entries->count; i++) {
        meanings[i] = meaning_of(entries, &entries->items[i]);
        from_zero |= (unsigned)(meanings[i].side == ZERO) << meanings[i].role;
    }
    smrf_cv_entries_t sorted = {0};
    for (int i = 0; i < entries->count; i++) {
        const smrf_cv_role_t role = meanings[i].role;
        if (role == SMRF_CV_NOTHING)
            continue;
        const smrf_entry_t *entry = &entries->items[i];
        const int side = side_of(meanings[i].side, from_zero >> role & 1);
        const smrf_entry_t *held = sorted.at[role][side];
        const int lead = held ? rank_of(entry, role) - rank_of(held, role) : 1;
        if (lead > 0) {
            sorted.at[role][side] = entry;
            sorted.rivals[role][side] = NULL;
        } else if (lead == 0 && !smrf_entries_equal(held, entry)) {
            sorted.rivals[role][side] = entry;
        }
    }
    return sorted;
}
