/* NumPy's .npy, and .npz, which is a zip archive of those. An array is a signature, a version, the
 * length of a header, the header (a Python dictionary of descr, fortran_order and shape) and the
 * values. Only small arrays are read; a larger one gives its name and its count. */
#include "proto/calib/syntax/readers.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEAD_BYTES 2048 /* of an archive's member: room for a header and a small array */
#define MAX_HEADER 512

typedef struct {
    bool big_endian, column_major;
    char kind;   /* f, i, u or b for numbers, U or S for text, O for pickled objects */
    size_t size; /* of a number in bytes, or of a text in characters */
    int count, rows;
    smrf_bytes_t values;
} array_t;

static uint64_t read_unsigned(const uint8_t *bytes, size_t size, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

/* What follows a key of the header, or NULL. */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": (") : NULL;
}

/* Axes of length 1 do not count: OpenCV's arrays often have one. */
static void read_shape(array_t *array, const char *text)
{
    double count = 1;
    array->rows = 1;
    for (char *end = NULL;; text = end + strspn(end, "L, ")) {
        const long length = strtol(text, &end, 10);
        if (end == text)
            break;
        count = fmin(count * fmax((double)length, 0), INT_MAX);
        array->rows = array->rows == 1 ? (int)count : array->rows;
    }
    array->count = (int)count;
}

static bool read_header(array_t *array, smrf_bytes_t file)
{
    if (file.size < 12 || !smrf_bytes_start_with(file, SMRF_NPY_SIGNATURE))
        return false;
    const size_t start = file.data[6] == 1 ? 10 : 12;
    const size_t size = read_unsigned(file.data + 8, start - 8, false);
    if (size > file.size - start)
        return false;
    char header[MAX_HEADER] = "";
    memcpy(header, file.data + start, size < MAX_HEADER ? size : MAX_HEADER - 1);
    const char *type = value_of(header, "descr"), *order = value_of(header, "fortran_order");
    const char *shape = value_of(header, "shape");
    if (!type || !order || !shape || strlen(type) < 3)
        return false;
    *array = (array_t){
        .big_endian = type[0] == '>',
        .column_major = order[0] == 'T',
        .kind = type[1],
        .size = strtoul(type + 2, NULL, 10),
        .values = smrf_bytes_after(file, start + size),
    };
    read_shape(array, shape);
    return true;
}

static bool holds_numbers(const array_t *array)
{
    if (array->kind == 'f')
        return array->size == sizeof(float) || array->size == sizeof(double);
    return strchr("iub", array->kind) && array->size >= 1 && array->size <= 8;
}

static double number_at(const array_t *array, int index)
{
    const uint64_t bits = read_unsigned(array->values.data + (size_t)index * array->size,
                                        array->size, array->big_endian);
    if (array->kind != 'f') {
        const uint64_t sign = array->kind == 'i' ? 1ull << (8 * array->size - 1) : 0;
        return sign ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
    }
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return array->size == sizeof(float) ? narrow.value : wide.value;
}

static void add_numbers(smrf_entries_t *entries, const array_t *array)
{
    for (int i = 0; i < array->count; i++) {
        const int columns = array->count / array->rows;
        const double value =
            number_at(array, array->column_major ? i % columns * array->rows + i / columns : i);
        if (isfinite(value))
            smrf_entries_add_number(entries, value);
        else
            smrf_entries_add_text(entries, "nan", 3);
    }
}

static void add_text(smrf_entries_t *entries, const array_t *array)
{
    const size_t step = array->kind == 'U' ? 4 : 1;
    char text[SMRF_ENTRY_WORD] = "";
    for (size_t i = 0; i + 1 < sizeof text && i < array->size; i++) {
        if ((i + 1) * step > array->values.size)
            break;
        const uint64_t code = read_unsigned(array->values.data + i * step, step, array->big_endian);
        text[i] = (char)(code == 0 || (code >= ' ' && code <= '~') ? code : '?');
    }
    smrf_entries_add_text(entries, text, strlen(text));
}

static void fail_damaged(smrf_entries_t *entries, const char *what, const char *why)
{
    smrf_entries_fail(entries, "bad_calibration", "calib is a damaged %s: %s", what,
                      why ? why : "it is cut short");
}

static void add_array(smrf_entries_t *entries, const char *path, smrf_bytes_t file)
{
    array_t array;
    if (!read_header(&array, file)) {
        fail_damaged(entries, "NumPy file", "an array has no valid header");
        return;
    }
    char name[SMRF_ENTRY_NAME];
    const char *slash = strrchr(path, '/'), *stem = slash ? slash + 1 : path;
    const char *dot = strrchr(stem, '.');
    smrf_entry_name(name, "", stem, dot ? (size_t)(dot - stem) : strlen(stem));
    smrf_entries_open(entries, name);
    if (entries->status != SMRF_OK)
        return;
    if (array.kind == 'U' || array.kind == 'S')
        add_text(entries, &array);
    else if (!holds_numbers(&array))
        smrf_entries_add_text(entries, SMRF_PICKLED, strlen(SMRF_PICKLED));
    else if (array.count > SMRF_ENTRY_VALUES)
        entries->items[entries->count - 1].count = array.count;
    else if ((size_t)array.count * array.size > array.values.size)
        fail_damaged(entries, "NumPy file", NULL);
    else
        add_numbers(entries, &array);
}

void smrf_parse_npy(smrf_entries_t *entries, smrf_bytes_t file)
{
    const char *name = entries->file_names[entries->file_count - 1];
    add_array(entries, name ? name : "", file);
}

/* libarchive reads the whole directory before it gives the first member. */
static bool has_few_members(smrf_bytes_t file)
{
    for (int count = 0; count <= SMRF_MAX_ENTRIES; count++) {
        const uint8_t *record = memmem(file.data, file.size, "PK\1\2", 4);
        if (!record)
            return true;
        file = smrf_bytes_after(file, (size_t)(record - file.data) + 4);
    }
    return false;
}

static void fail_archive(smrf_entries_t *entries, struct archive *zip)
{
    if (archive_errno(zip) == ENOMEM)
        smrf_entries_fail_memory(entries);
    fail_damaged(entries, "zip archive", archive_error_string(zip));
}

static void add_members(smrf_entries_t *entries, struct archive *zip)
{
    const int before = entries->count;
    struct archive_entry *member = NULL;
    for (int found; entries->status == SMRF_OK &&
                    (found = archive_read_next_header(zip, &member)) != ARCHIVE_EOF;) {
        uint8_t head[HEAD_BYTES];
        const la_ssize_t size =
            found < ARCHIVE_WARN ? -1 : archive_read_data(zip, head, sizeof head);
        const smrf_bytes_t start = {head, (size_t)size};
        if (size < 0)
            fail_archive(entries, zip);
        else if (smrf_bytes_start_with(start, SMRF_NPY_SIGNATURE) && archive_entry_pathname(member))
            add_array(entries, archive_entry_pathname(member), start);
    }
    if (entries->count == before)
        smrf_entries_fail(entries, "unknown_calibration",
                          "calib is a zip archive with no NumPy array in it; unpack it and send "
                          "the calibration file itself");
}

void smrf_parse_npz(smrf_entries_t *entries, smrf_bytes_t file)
{
    struct archive *zip = archive_read_new();
    if (!zip)
        smrf_entries_fail_memory(entries);
    else if (!has_few_members(file))
        smrf_entries_fail_count(entries);
    else if (archive_read_support_format_zip_seekable(zip) != ARCHIVE_OK ||
             archive_read_open_memory(zip, file.data, file.size) != ARCHIVE_OK)
        fail_archive(entries, zip);
    else
        add_members(entries, zip);
    archive_read_free(zip);
}
