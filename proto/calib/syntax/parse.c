#include "proto/calib/syntax/parse.h"

#include "core/base/numbers.h"
#include "proto/bytes/json.h"
#include "proto/calib/syntax/readers.h"

#include <ctype.h>
#include <expat.h>
#include <iconv.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#define MAX_DEPTH 16

static void fail_syntax(smrf_entries_t *entries, const char *syntax, size_t line,
                        const char *problem)
{
    smrf_entries_fail(entries, "bad_calibration", "calib is not valid %s: line %zu: %s", syntax,
                      line, problem);
}

static void fail_depth(smrf_entries_t *entries)
{
    smrf_entries_fail(entries, "bad_calibration", "calib nests more than %d levels deep",
                      MAX_DEPTH);
}

/* Calibrations are ASCII apart from comments and names. This leaves one kind of line end, makes
 * no-break spaces and byte-order marks plain spaces or nothing, and other characters '?'. */
static void simplify(char *text, size_t size)
{
    char *to = text;
    for (const char *from = text; from < text + size; from++) {
        if (strncmp(from, "\xef\xbb\xbf", 3) == 0) {
            from += 2;
        } else if (strncmp(from, "\xc2\xa0", 2) == 0) {
            *to++ = ' ';
            from++;
        } else if (*from == '\r') {
            from += from[1] == '\n';
            *to++ = '\n';
        } else if (*from == '\t') {
            *to++ = ' ';
        } else {
            *to++ = *from == '\n' || (*from >= ' ' && *from <= '~') ? *from : '?';
        }
    }
    *to = '\0';
}

/* The file as a simplified string with room to double, which the caller frees. */
static char *decode(smrf_entries_t *entries, smrf_bytes_t file)
{
    char *from = (char *)file.data;
    size_t left = file.size, room = 3 * file.size; /* UTF-16 may grow by half */
    char *text = calloc(room + 1, 1), *end = text;
    if (!text) {
        entries->status = smrf_fail_memory(entries->error);
        return NULL;
    }
    if (left >= 2 && (memcmp(from, "\xff\xfe", 2) == 0 || memcmp(from, "\xfe\xff", 2) == 0)) {
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)converter != -1) {
            iconv(converter, &from, &left, &end, &room);
            iconv_close(converter);
        }
    } else if (left > 0) {
        end = mempcpy(text, from, left);
        left = 0;
    }
    if (left > 0 || strlen(text) < (size_t)(end - text))
        smrf_entries_fail(
            entries, "bad_calibration",
            "calib is not a text file; was an image or an archive sent in its place?");
    simplify(text, (size_t)(end - text));
    return text;
}

/* "P2: 1 2 3", "cam0=[1 2; 3 4]", "R_rect 1 2 3" and "1 2 3". */
static void parse_lines(smrf_entries_t *entries, const char *text)
{
    int rows = 0;
    for (const char *line = text; *line && entries->status == SMRF_OK;
         line = smrf_next_line(line)) {
        line += strspn(line, " ");
        const size_t size = strcspn(line, "#\n");
        if (size == 0)
            continue;
        char name[SMRF_ENTRY_NAME];
        size_t skip = 0;
        if (isdigit((unsigned char)*line) || strchr("+-.[", *line)) {
            snprintf(name, sizeof name, "row%d", rows++);
        } else {
            skip = strcspn(line, " :=#\n");
            smrf_entry_name(name, "", line, skip);
            skip += strspn(line + skip, " :=");
        }
        smrf_entries_open(entries, name);
        smrf_entries_add_text(entries, line + skip, size - skip);
    }
}

static int add_ini_entry(void *user, const char *section, const char *key, const char *value)
{
    char parent[SMRF_ENTRY_NAME], name[SMRF_ENTRY_NAME];
    smrf_entry_name(parent, "", section, strlen(section));
    smrf_entry_name(name, parent, key, strlen(key));
    smrf_entries_open(user, name);
    smrf_entries_add_text(user, value, strcspn(value, "#"));
    return 1;
}

static void parse_ini(smrf_entries_t *entries, char *text)
{
    /* inih would take an indented line for more of the value above it. */
    char *to = text;
    for (const char *from = text; *from; from++)
        if (*from != ' ' || (to > text && to[-1] != '\n'))
            *to++ = *from;
    *to = '\0';
    const int line = ini_parse_string(text, add_ini_entry, entries);
    if (line < 0)
        smrf_entries_fail_memory(entries);
    else if (line != 0)
        fail_syntax(entries, "INI", (size_t)line, "expected [section] or key=value");
}

/* C++ programs write a map whose keys are numbers as a list of [number, object]. */
static bool is_keyed_pair(const json_t *value)
{
    return json_array_size(value) == 2 && !json_is_object(json_array_get(value, 0)) &&
           json_is_object(json_array_get(value, 1));
}

/* A list's items all go to the list's own entry. */
static void add_json(smrf_entries_t *entries, json_t *value, const char *name, bool listed,
                     int depth)
{
    if (depth > MAX_DEPTH)
        fail_depth(entries);
    if (!json_is_object(value) && !listed)
        smrf_entries_open(entries, name);
    if (entries->status != SMRF_OK)
        return;

    if (json_is_object(value) && !listed) {
        const char *key;
        json_t *member;
        json_object_foreach(value, key, member)
        {
            char inner[SMRF_ENTRY_NAME];
            smrf_entry_name(inner, name, key, strlen(key));
            add_json(entries, member, inner, false, depth + 1);
        }
    } else if (!listed && is_keyed_pair(json_array_get(value, 0))) {
        for (size_t i = 0; is_keyed_pair(json_array_get(value, i)); i++) {
            const json_t *pair = json_array_get(value, i), *key = json_array_get(pair, 0);
            const char *inner = json_is_string(key)
                                    ? SMRF_KEY("%s.%s", name, json_string_value(key))
                                    : SMRF_KEY("%s.%g", name, json_number_value(key));
            add_json(entries, json_array_get(pair, 1), inner, false, depth + 1);
        }
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            add_json(entries, json_array_get(value, i), name, true, depth + 1);
    } else if (json_is_number(value)) {
        smrf_entries_add_number(entries, json_number_value(value));
    } else {
        const char *text = json_is_string(value)  ? json_string_value(value)
                           : json_is_null(value)  ? "null"
                           : json_is_true(value)  ? "true"
                           : json_is_false(value) ? "false"
                                                  : "{...}";
        smrf_entries_add_text(entries, text, strlen(text));
    }
}

static json_t *parse_json(smrf_entries_t *entries, const char *text)
{
    smrf_error_t problem;
    json_t *root = NULL;
    const smrf_status_t status = smrf_json_parse(&root, &problem, "calib", smrf_bytes_of(text));
    if (status == SMRF_NO_MEMORY)
        smrf_entries_fail_memory(entries);
    else if (status != SMRF_OK)
        smrf_entries_fail(entries, "bad_calibration", "%s; " SMRF_CALIB_CURE, problem.detail);
    else if (json_object_get(root, SMRF_STORED_CAMERA_KEY))
        return root;
    else
        add_json(entries, root, "", false, 0);
    json_decref(root);
    return NULL;
}

typedef struct {
    smrf_entries_t *entries;
    int depth;
    struct {
        char name[SMRF_ENTRY_NAME];
        bool is_list;
    } open[MAX_DEPTH + 1];
    char key[SMRF_ENTRY_NAME]; /* the name of the value that comes next */
    bool has_key;
} yaml_walk_t;

static void add_yaml_node(yaml_walk_t *walk, const yaml_event_t *event)
{
    const bool scalar = event->type == YAML_SCALAR_EVENT, alias = event->type == YAML_ALIAS_EVENT;
    const char *text = scalar ? (const char *)event->data.scalar.value : "*alias";
    const bool listed = walk->open[walk->depth].is_list;
    if (scalar && walk->depth > 0 && !listed && !walk->has_key) {
        smrf_entry_name(walk->key, walk->open[walk->depth].name, text, strlen(text));
        walk->has_key = true;
        return;
    }
    if (!walk->has_key)
        memcpy(walk->key, walk->open[walk->depth].name, sizeof walk->key);
    walk->has_key = false;
    if (!listed && event->type != YAML_MAPPING_START_EVENT)
        smrf_entries_open(walk->entries, walk->key);
    if (scalar || alias) {
        smrf_entries_add_text(walk->entries, text, strlen(text));
    } else if (walk->depth == MAX_DEPTH) {
        fail_depth(walk->entries);
    } else {
        memcpy(walk->open[++walk->depth].name, walk->key, sizeof walk->key);
        walk->open[walk->depth].is_list = event->type == YAML_SEQUENCE_START_EVENT;
    }
}

/* OpenCV's own parser takes "data:[1, 2]", so files that were typed for it lack the space. Each
 * line grows by a byte at most, for which decode has left room. */
static void space_after_keys(char *text)
{
    const size_t size = strlen(text);
    const char *line = memmove(text + size, text, size + 1);
    while (*line) {
        const char *next = smrf_next_line(line);
        const size_t indent = strspn(line, " "), key = indent + strcspn(line + indent, " :#\n");
        const bool tight = line[key] == ':' && !strchr(" \n", line[key + 1]);
        const size_t head = tight ? key + 1 : 0, rest = (size_t)(next - line) - head;
        memmove(text, line, head);
        text += head;
        if (tight)
            *text++ = ' ';
        memmove(text, line + head, rest);
        text += rest;
        line = next;
    }
    *text = '\0';
}

static void parse_yaml(smrf_entries_t *entries, char *text, bool had_tabs)
{
    if (strcasestr(text, "%YAML:"))
        space_after_keys(text);
    /* OpenCV's "%YAML:1.0" is not a valid directive, so directives become comments. */
    for (char *mark = text; (mark = strcasestr(mark, "%YAML")); mark++)
        *mark = '#';
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) {
        smrf_entries_fail_memory(entries);
        return;
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    yaml_walk_t walk = {.entries = entries};
    for (bool more = true; more && entries->status == SMRF_OK;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            if (!parser.problem)
                smrf_entries_fail_memory(entries);
            else
                smrf_entries_fail(entries, "bad_calibration",
                                  "calib is not valid YAML: line %zu: %s%s",
                                  parser.problem_mark.line + 1, parser.problem,
                                  had_tabs ? "; indent with spaces, not tabs" : "");
            break;
        }
        if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT)
            walk.depth--;
        else if (event.type == YAML_SCALAR_EVENT || event.type == YAML_ALIAS_EVENT ||
                 event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT)
            add_yaml_node(&walk, &event);
        more = event.type != YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
}

/* OpenCV's XML: the root element has no name here, and each leaf is an entry. */
typedef struct {
    smrf_entries_t *entries;
    XML_Parser parser;
    const char *text;
    int depth;
    char names[MAX_DEPTH + 1][SMRF_ENTRY_NAME];
    XML_Index content; /* where the open element's text starts, or -1 once it has had a child */
} xml_walk_t;

static void open_element(void *user, const XML_Char *name, const XML_Char **attributes)
{
    xml_walk_t *walk = user;
    (void)attributes;
    if (++walk->depth > MAX_DEPTH) {
        fail_depth(walk->entries);
        XML_StopParser(walk->parser, XML_FALSE);
    } else if (walk->depth > 1) {
        char inner[SMRF_ENTRY_NAME];
        smrf_entry_name(inner, walk->names[walk->depth - 1], name, strlen(name));
        memcpy(walk->names[walk->depth], inner, sizeof inner);
    }
    walk->content = XML_GetCurrentByteIndex(walk->parser) + XML_GetCurrentByteCount(walk->parser);
}

static void close_element(void *user, const XML_Char *name)
{
    xml_walk_t *walk = user;
    const XML_Index end = XML_GetCurrentByteIndex(walk->parser);
    (void)name;
    if (walk->entries->status == SMRF_OK && walk->content >= 0 && end > walk->content) {
        smrf_entries_open(walk->entries, walk->names[walk->depth]);
        smrf_entries_add_text(walk->entries, walk->text + walk->content,
                              (size_t)(end - walk->content));
    }
    walk->content = -1;
    walk->depth--;
}

static void parse_xml(smrf_entries_t *entries, const char *text)
{
    xml_walk_t walk = {.entries = entries, .parser = XML_ParserCreate("UTF-8"), .text = text};
    if (!walk.parser) {
        smrf_entries_fail_memory(entries);
        return;
    }
    XML_SetUserData(walk.parser, &walk);
    XML_SetElementHandler(walk.parser, open_element, close_element);
    XML_Parse(walk.parser, text, (int)strlen(text), XML_TRUE);
    const enum XML_Error fault = XML_GetErrorCode(walk.parser);
    if (fault == XML_ERROR_NO_MEMORY)
        smrf_entries_fail_memory(entries);
    else if (fault != XML_ERROR_NONE)
        fail_syntax(entries, "XML", XML_GetCurrentLineNumber(walk.parser), XML_ErrorString(fault));
    XML_ParserFree(walk.parser);
}

static bool has_section(const char *text)
{
    for (const char *line = text; *line; line = smrf_next_line(line)) {
        line += strspn(line, " ");
        if (*line == '[' && isalpha((unsigned char)line[1 + strspn(line + 1, " ")]))
            return true;
    }
    return false;
}

/* YAML has a header, a list or a nested block. Flat "key: value" lines need no YAML parser. */
static bool is_yaml(const char *text)
{
    for (const char *line = text; *line; line = smrf_next_line(line)) {
        const char *colon = line + strcspn(line, ":#\n");
        if (strncasecmp(line, "%YAML", 5) == 0 ||
            (*colon == ':' && strspn(colon + 1 + strspn(colon + 1, " "), "[{!\n") > 0))
            return true;
    }
    return false;
}

static json_t *parse_text(smrf_entries_t *entries, smrf_bytes_t file)
{
    json_t *stored = NULL;
    char *text = decode(entries, file);
    if (entries->status == SMRF_OK) {
        const char *start = text + strspn(text, " \n");
        if (!*start)
            smrf_entries_fail(entries, "bad_calibration", "calib is empty");
        else if (strncmp(start, "```", 3) == 0)
            smrf_entries_fail(entries, "bad_calibration",
                              "calib starts with ```; remove those lines");
        else if (*start == '{' || (*start == '/' && strchr(start, '{')))
            stored = parse_json(entries, text);
        else if (*start == '<')
            parse_xml(entries, start);
        else if (strcasestr(text, "Intrinsic of \"") && strcasestr(text, "PPX:"))
            smrf_parse_realsense(entries, text);
        else if (has_section(text))
            parse_ini(entries, text);
        else if (is_yaml(text))
            parse_yaml(entries, text, memchr(file.data, '\t', file.size));
        else
            parse_lines(entries, text);
    }
    free(text);
    return stored;
}

/* Names the formats that people have and that are not read. */
static void refuse_foreign(smrf_entries_t *entries, smrf_bytes_t file)
{
    static const char *const pickles[] = {"\x80\x02", "\x80\x03", "\x80\x04",
                                          "\x80\x05", "(dp0",     "(lp0"};
    for (int i = 0; i < SMRF_COUNT(pickles); i++)
        if (smrf_bytes_start_with(file, pickles[i]))
            smrf_entries_fail(entries, "unknown_calibration",
                              "calib is a Python pickle, which is not read because loading one "
                              "runs code; " SMRF_NUMPY_CURE);
    if (smrf_bytes_start_with(file, "MATLAB "))
        smrf_entries_fail(
            entries, "unknown_calibration",
            "calib is a MATLAB .mat file, which is not read. Export it in MATLAB, and "
            "send calib.json: [c.K1, c.D1, c.K2, c.D2, c.R, c.T] = "
            "stereoParametersToOpenCV(stereoParams); c.image_size = "
            "fliplr(stereoParams.CameraParameters1.ImageSize); c.units = "
            "stereoParams.WorldUnits; writelines(jsonencode(c), \"calib.json\")");
    if (smrf_bytes_start_with(file, "\x1f\x8b"))
        smrf_entries_fail(entries, "unknown_calibration",
                          "calib is compressed with gzip; unpack it with gunzip first");
}

json_t *smrf_entries_parse(smrf_entries_t *entries, smrf_bytes_t file, const char *name)
{
    const bool is_array = smrf_bytes_start_with(file, SMRF_NPY_SIGNATURE);
    entries->is_array[entries->file_count] = is_array;
    entries->file_names[entries->file_count++] = name;
    refuse_foreign(entries, file);
    if (entries->status != SMRF_OK)
        return NULL;
    if (is_array)
        smrf_parse_npy(entries, file);
    else if (smrf_bytes_start_with(file, "PK\3\4"))
        smrf_parse_npz(entries, file);
    else if (file.size <= SMRF_CALIB_MAX_TEXT_BYTES)
        return parse_text(entries, file);
    else
        entries->status = smrf_fail(entries->error, SMRF_TOO_LARGE, "calibration_too_large",
                                    "calib has %zu bytes, and the limit for text is %d; send the "
                                    "matrices without any tables for remap",
                                    file.size, SMRF_CALIB_MAX_TEXT_BYTES);
    return NULL;
}
