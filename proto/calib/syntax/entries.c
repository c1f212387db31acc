#include "proto/calib/syntax/entries.h"

#include "core/base/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SEPARATORS " \t\n,;[]()\"'"

const char *smrf_format_key(char name[SMRF_ENTRY_NAME], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, SMRF_ENTRY_NAME, format, arguments);
    va_end(arguments);
    return name;
}

void smrf_entry_name(char name[SMRF_ENTRY_NAME], const char *parent, const char *key, size_t size)
{
    while (size > 0 && isspace((unsigned char)key[size - 1]))
        size--;
    for (; size > 0 && isspace((unsigned char)*key); size--)
        key++;
    if (*parent && size == 4 && strncasecmp(key, "data", 4) == 0)
        size = 0;
    snprintf(name, SMRF_ENTRY_NAME, "%s%s%.*s", parent, *parent && size ? "." : "", (int)size, key);
    for (; *name; name++)
        *name = (char)tolower((unsigned char)*name);
}

void smrf_entries_fail_memory(smrf_entries_t *entries)
{
    if (entries->status == SMRF_OK)
        entries->status = smrf_fail_memory(entries->error);
}

void smrf_entries_fail_count(smrf_entries_t *entries)
{
    smrf_entries_fail(entries, "bad_calibration",
                      "calib has more than %d entries; send only the stereo cameras' part",
                      SMRF_MAX_ENTRIES);
}

void smrf_entries_open(smrf_entries_t *entries, const char *name)
{
    if (entries->count == SMRF_MAX_ENTRIES) {
        smrf_entries_fail_count(entries);
        return;
    }
    smrf_entry_t *entry = &entries->items[entries->count++];
    *entry = (smrf_entry_t){.file = entries->file_count - 1};
    snprintf(entry->name, sizeof entry->name, "%s", name);
}

void smrf_entries_add_number(smrf_entries_t *entries, double value)
{
    smrf_entry_t *entry = &entries->items[entries->count - 1];
    if (entry->count < SMRF_ENTRY_VALUES)
        entry->values[entry->count] = value;
    entry->count++;
}

static void add_token(smrf_entries_t *entries, const char *text, size_t size)
{
    smrf_entry_t *entry = &entries->items[entries->count - 1];
    char token[128], *end;
    snprintf(token, sizeof token, "%.*s", (int)size, text);
    const double value = strtod(token, &end);
    if (end == token + smrf_min((int)size, sizeof token) && isfinite(value))
        smrf_entries_add_number(entries, value);
    else if (!entry->word[0])
        snprintf(entry->word, sizeof entry->word, "%.*s", (int)size, text);
}

void smrf_entries_add_text(smrf_entries_t *entries, const char *text, size_t size)
{
    size_t start = 0;
    for (size_t i = 0; i <= size; i++) {
        if (i < size && !strchr(SEPARATORS, text[i]))
            continue;
        if (i > start)
            add_token(entries, text + start, i - start);
        start = i + 1;
    }
}

bool smrf_entry_in_scope(const smrf_entries_t *entries, const smrf_entry_t *entry)
{
    return entries->scope == SMRF_ANY_FILE || entry->file == entries->scope;
}

bool smrf_entries_equal(const smrf_entry_t *a, const smrf_entry_t *b)
{
    for (int i = 0; i < SMRF_ENTRY_VALUES; i++)
        if (a->values[i] != b->values[i])
            return false;
    return a->count == b->count && strcmp(a->word, b->word) == 0;
}

static const smrf_entry_t *find_one(smrf_entries_t *entries, const char *name, int size)
{
    const smrf_entry_t *found = NULL;
    for (int i = 0; i < entries->count; i++) {
        smrf_entry_t *entry = &entries->items[i];
        if (!smrf_entry_in_scope(entries, entry) ||
            strncasecmp(entry->name, name, (size_t)size) != 0 || entry->name[size])
            continue;
        if (found && !smrf_entries_equal(found, entry))
            smrf_entries_fail(entries, "bad_calibration",
                              "calib gives %.*s twice, with different values; send one rig's "
                              "calibration",
                              size, name);
        entry->read = true;
        found = entry;
    }
    return found;
}

const smrf_entry_t *smrf_entries_find(smrf_entries_t *entries, const char *names)
{
    while (*names) {
        const int size = (int)strcspn(names, "|");
        const smrf_entry_t *entry = find_one(entries, names, size);
        if (entry)
            return entry;
        names += size + (names[size] == '|');
    }
    return NULL;
}

void smrf_entries_numbers(double *values, smrf_entries_t *entries, const char *names, int count)
{
    const smrf_entry_t *entry = smrf_entries_find(entries, names);
    const int size = (int)strcspn(names, "|");
    if (!entry)
        smrf_entries_fail(entries, "calibration_incomplete", "calib has no %.*s", size, names);
    else if (entry->word[0])
        smrf_entries_fail(
            entries, "bad_calibration",
            "calib's %.*s holds \"%s\", which is not a finite number; " SMRF_CALIB_CURE, size,
            names, entry->word);
    else if (entry->count != count)
        smrf_entries_fail(entries, "bad_calibration", "calib's %.*s has %d numbers, not %d%s", size,
                          names, entry->count, count,
                          entry->count > count ? "; the decimal mark must be a point" : "");
    for (int i = 0; i < count; i++)
        values[i] = entry && entries->status == SMRF_OK ? entry->values[i] : 0;
}

double smrf_entries_number(smrf_entries_t *entries, const char *names)
{
    double value;
    smrf_entries_numbers(&value, entries, names, 1);
    return value;
}

double smrf_entries_number_or(smrf_entries_t *entries, const char *names, double absent)
{
    return smrf_entries_find(entries, names) ? smrf_entries_number(entries, names) : absent;
}

static bool is_among(const char *word, size_t size, const char *const *list)
{
    while (*list && (strlen(*list) != size || strncmp(*list, word, size) != 0))
        list++;
    return *list != NULL;
}

/* The matrices K1 and P1 share their names with terms that are single numbers. */
static bool is_lens_word(const char *word, size_t size, int count)
{
    static const char *const terms[] = {"k1", "k2", "k3", "k4", "k5", "k6", "p1",
                                        "p2", "s1", "s2", "s3", "s4", NULL};
    static const char *const stems[] = {"skew", "xi",    "tau",       "taux",
                                        "tauy", "prism", "thinprism", NULL};
    static const char *const lists[] = {"dist",
                                        "disto",
                                        "distortion",
                                        "distcoeffs",
                                        "distortioncoefficients",
                                        "radialdistortion",
                                        "tangentialdistortion",
                                        "radial",
                                        "tangential",
                                        "coeffs",
                                        NULL};
    const size_t letters = strcspn(word, "_- 012");
    return is_among(word, letters, stems) ||
           (count == 1 ? is_among(word, size, terms) : is_among(word, letters, lists));
}

static bool changes_geometry(const smrf_entry_t *entry)
{
    const char *dot = strrchr(entry->name, '.'), *key = dot ? dot + 1 : entry->name;
    const bool binning = strncmp(key, "binning", 7) == 0;
    bool acts = false;
    for (int i = 0; i < smrf_min(entry->count, SMRF_ENTRY_VALUES); i++)
        acts |= entry->values[i] != 0 && !(binning && entry->values[i] == 1);
    if (!acts || binning)
        return acts;
    for (const char *word = key; *word; word += strspn(word, "_- ")) {
        const size_t size = strcspn(word, "_- ");
        /* Files also record a term's standard deviation, and whether it was held fixed. */
        if (is_lens_word(word, size, entry->count))
            return !strstr(key, "err") && !strstr(key, "std") && !strstr(key, "fix") &&
                   !strstr(key, "zero") && !strstr(key, "flag");
        word += size;
    }
    return false;
}

void smrf_entries_refuse_strays(smrf_entries_t *entries, const char *parent)
{
    const size_t size = strlen(parent);
    for (int i = 0; i < entries->count; i++) {
        const smrf_entry_t *entry = &entries->items[i];
        if (entry->read || strncasecmp(entry->name, parent, size) != 0 ||
            (size && entry->name[size] != '.') || !changes_geometry(entry))
            continue;
        smrf_entries_fail(entries, "bad_calibration",
                          "calib's %s would change the geometry, but this format has no place for "
                          "it. If the pair is rectified or the entry does not apply, remove it; "
                          "else send the lenses as OpenCV's K1, D1, K2, D2, R and T",
                          entry->name);
    }
}
