/* Calibration files as one flat table of named lists of numbers, whatever their syntax. Names are
 * in lower case and join nested keys with dots. A matrix's `data` goes under the matrix's name. */
#ifndef SMRF_PROTO_CALIB_SYNTAX_ENTRIES_H
#define SMRF_PROTO_CALIB_SYNTAX_ENTRIES_H

#include "core/base/error.h"

#define SMRF_ENTRY_VALUES 16
#define SMRF_ENTRY_NAME 64
#define SMRF_ENTRY_WORD 40
#define SMRF_CALIB_MAX_FILES 10 /* a NumPy file may hold only one matrix */
#define SMRF_MAX_ENTRIES 1024
#define SMRF_ANY_FILE (-1)
#define SMRF_CALIB_CURE "mend the file, or send fx, fy, cx, cy and baseline_m in its place"
#define SMRF_NUMPY_CURE                                                                            \
    "save the matrices with numpy.savez(\"calib.npz\", K1=K1, D1=D1, K2=K2, D2=D2, R=R, T=T, "     \
    "image_size=(width, height))"
#define SMRF_PICKLED "<objects>" /* the word of a NumPy array that holds no plain numbers */

typedef struct {
    char name[SMRF_ENTRY_NAME];
    char word[SMRF_ENTRY_WORD]; /* the first thing in it that is not a finite number, or empty */
    int file;
    bool read; /* a lookup has found it */
    int count; /* may exceed SMRF_ENTRY_VALUES */
    double values[SMRF_ENTRY_VALUES];
} smrf_entry_t;

/* Only the first failure is kept, and after it lookups give zeros: a reader takes all that it needs
 * and then checks status once. */
typedef struct {
    smrf_status_t status;
    smrf_error_t *error; /* borrowed */
    int file_count;      /* new entries belong to the last file */
    int scope;           /* the file that lookups search, or SMRF_ANY_FILE */
    const char *file_names[SMRF_CALIB_MAX_FILES]; /* borrowed; NULL where not known */
    bool is_array[SMRF_CALIB_MAX_FILES];          /* the file is one array, named after it */
    int count;
    smrf_entry_t items[SMRF_MAX_ENTRIES];
} smrf_entries_t;

#define smrf_entries_fail(entries, code, ...)                                                      \
    ((entries)->status == SMRF_OK                                                                  \
         ? (void)((entries)->status =                                                              \
                      smrf_fail((entries)->error, SMRF_UNUSABLE, code, __VA_ARGS__))               \
         : (void)0)

/* An entry's name, as by printf. The result lives as long as the enclosing block. */
#define SMRF_KEY(format, ...) smrf_format_key((char[SMRF_ENTRY_NAME]){0}, format, __VA_ARGS__)
const char *smrf_format_key(char name[SMRF_ENTRY_NAME], const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The name of key inside parent, which may be empty. */
void smrf_entry_name(char name[SMRF_ENTRY_NAME], const char *parent, const char *key, size_t size);

/* Starts an entry, to which the calls below add. */
void smrf_entries_open(smrf_entries_t *entries, const char *name);
void smrf_entries_add_number(smrf_entries_t *entries, double value);
void smrf_entries_add_text(smrf_entries_t *entries, const char *text, size_t size);

void smrf_entries_fail_memory(smrf_entries_t *entries);

/* The refusal of more than SMRF_MAX_ENTRIES. */
void smrf_entries_fail_count(smrf_entries_t *entries);

bool smrf_entry_in_scope(const smrf_entries_t *entries, const smrf_entry_t *entry);
bool smrf_entries_equal(const smrf_entry_t *a, const smrf_entry_t *b);

/* names lists other spellings after bars, as in "M1|K1". Case does not count. An entry that is
 * given twice with different values is a failure. */
const smrf_entry_t *smrf_entries_find(smrf_entries_t *entries, const char *names);

/* Reads an entry that must be there with exactly count numbers. */
void smrf_entries_numbers(double *values, smrf_entries_t *entries, const char *names, int count);
double smrf_entries_number(smrf_entries_t *entries, const char *names);
double smrf_entries_number_or(smrf_entries_t *entries, const char *names, double absent);

/* Fails if an entry that no lookup has found would change the geometry: one that is not zero, and
 * is named as a lens term is. Only entries inside parent count; "" stands for all. */
void smrf_entries_refuse_strays(smrf_entries_t *entries, const char *parent);

#endif
