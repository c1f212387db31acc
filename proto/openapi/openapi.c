#include "proto/openapi/openapi.h"

#include "core/base/numbers.h"
#include "proto/api/problem.h"
#include "proto/artifacts/artifacts.h"
#include "proto/bytes/embed.h"
#include "proto/bytes/json.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

SMRF_EMBED(common_schemas, "proto/openapi/schemas/common.json");
SMRF_EMBED(result_schemas, "proto/openapi/schemas/result.json");
SMRF_EMBED(objects_schemas, "proto/openapi/schemas/objects.json");
SMRF_EMBED(jobs_schemas, "proto/openapi/schemas/jobs.json");
SMRF_EMBED(annotate_schemas, "proto/openapi/schemas/annotate.json");
SMRF_EMBED(catalog_schemas, "proto/openapi/schemas/catalog.json");
SMRF_EMBED(trainings_schemas, "proto/openapi/schemas/trainings.json");
SMRF_EMBED(label_studio_schemas, "proto/openapi/schemas/label_studio.json");
SMRF_EMBED(kserve_schemas, "proto/openapi/schemas/kserve.json");

static smrf_bytes_t (*const schema_files[])(void) = {
    common_schemas,  result_schemas,    objects_schemas,      jobs_schemas,  annotate_schemas,
    catalog_schemas, trainings_schemas, label_studio_schemas, kserve_schemas};

/* Each function here returns a new reference, or NULL. jansson passes a NULL on to the top. */

static json_t *strings_of(const char *const *words)
{
    json_t *array = json_array();
    for (; *words; words++)
        json_array_append_new(array, json_string(*words));
    return array;
}

static json_t *default_of(const smrf_field_t *field)
{
    if (field->type == SMRF_FIELD_BOOL)
        return json_boolean(strcmp(field->fallback, "true") == 0);
    if (field->type == SMRF_FIELD_INT)
        return json_integer(strtoll(field->fallback, NULL, 10));
    if (field->type == SMRF_FIELD_NUMBER)
        return json_real(strtod(field->fallback, NULL));
    if (field->type != SMRF_FIELD_SET)
        return json_string(field->fallback);
    json_t *array = json_array();
    for (smrf_bytes_t rest = smrf_bytes_of(field->fallback); rest.size;) {
        const smrf_bytes_t word = smrf_bytes_split(&rest, ',');
        json_array_append_new(array, json_stringn((const char *)word.data, word.size));
    }
    return array;
}

static json_t *schema_of(const smrf_field_t *field)
{
    switch (field->type) {
    case SMRF_FIELD_BOOL:
        return json_pack("{ss}", "type", "boolean");
    case SMRF_FIELD_INT:
        return json_pack("{ss sI sI}", "type", "integer", "minimum", (json_int_t)field->min,
                         "maximum", (json_int_t)field->max);
    case SMRF_FIELD_NUMBER:
        return json_pack("{ss sf sf}", "type", "number", "minimum", field->min, "maximum",
                         field->max);
    case SMRF_FIELD_CHOICE:
        return json_pack("{ss so}", "type", "string", "enum", strings_of(field->choices));
    case SMRF_FIELD_SET:
        return json_pack("{ss s{ss so}}", "type", "array", "items", "type", "string", "enum",
                         strings_of(field->choices));
    case SMRF_FIELD_NAME:
        return json_pack("{ss ss si}", "type", "string", "pattern", "^[A-Za-z0-9][A-Za-z0-9._-]*$",
                         "maxLength", SMRF_MAX_NAME);
    default:
        return json_pack("{ss}", "type", "string");
    }
}

static void add_fields(json_t *parameters, const smrf_field_t *table, const char *place)
{
    for (const smrf_field_t *field = table; field && field->name; field++) {
        json_t *schema =
            strcmp(place, "header") == 0 ? json_pack("{ss}", "type", "string") : schema_of(field);
        if (field->fallback)
            json_object_set_new(schema, "default", default_of(field));
        json_array_append_new(parameters,
                              json_pack("{ss ss ss* so* so}", "name", field->name, "in", place,
                                        "description", field->help, "explode",
                                        field->type == SMRF_FIELD_SET ? json_false() : NULL,
                                        "schema", schema));
    }
}

static bool describe_artifacts(json_t *parameter)
{
    json_t *names = json_array();
    smrf_buffer_t text = {0};
    for (const smrf_artifact_t *artifact = smrf_artifacts; artifact->name; artifact++) {
        json_array_append_new(names, json_string(artifact->name));
        smrf_buffer_printf(&text, "- `%s`: %s\n", artifact->name, artifact->help);
    }
    json_object_set_new(json_object_get(parameter, "schema"), "enum", names);
    json_object_set_new(parameter, "description", json_stringn((char *)text.data, text.size));
    const bool whole = !text.failed;
    smrf_buffer_release(&text);
    return whole;
}

static json_t *parameters_of(const smrf_operation_t *operation)
{
    json_t *parameters = json_array();
    smrf_bytes_t rest = smrf_bytes_of(operation->path);
    for (smrf_bytes_split(&rest, '{'); rest.size; smrf_bytes_split(&rest, '{')) {
        const smrf_bytes_t name = smrf_bytes_split(&rest, '}');
        json_t *parameter = json_pack("{ss% ss sb s{ss}}", "name", name.data, name.size, "in",
                                      "path", "required", true, "schema", "type", "string");
        const bool whole = !smrf_bytes_are(name, "artifact") || describe_artifacts(parameter);
        if (json_array_append_new(parameters, parameter) != 0 || !whole) {
            json_decref(parameters);
            return NULL;
        }
    }
    for (int i = 0; i < SMRF_COUNT(operation->doc->query); i++)
        add_fields(parameters, operation->doc->query[i], "query");
    add_fields(parameters, operation->doc->headers, "header");
    return parameters;
}

/* A schema with members is referred to, and a plainer one is written in place. */
static json_t *schema_named(json_t *named, const char *name)
{
    json_t *schema = json_object_get(named, name);
    return json_object_get(schema, "properties")
               ? json_pack("{ss+}", "$ref", "#/components/schemas/", name)
               : json_incref(schema);
}

static json_t *artifact_content(json_t *named)
{
    json_t *content = json_object();
    for (const smrf_artifact_t *artifact = smrf_artifacts; artifact->name; artifact++) {
        const bool json = strcmp(artifact->media_type, SMRF_JSON_TYPE) == 0;
        json_object_set_new(
            content, artifact->media_type,
            json_pack("{so}", "schema", schema_named(named, json ? "Object" : "Binary")));
    }
    return content;
}

/* A form's schema as JSON has it: each file is base64. */
static json_t *as_base64(const json_t *form)
{
    json_t *copy = json_deep_copy(form);
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach(json_object_get(copy, "properties"), name, member)
    {
        json_t *items = json_object_get(member, "items");
        json_t *format = json_object_get(items ? items : member, "format");
        if (format)
            json_string_set(format, "byte");
    }
    return copy;
}

static json_t *content_of(json_t *named, const char *type, const char *name)
{
    if (strcmp(name, SMRF_REPLY_ARTIFACT) == 0)
        return artifact_content(named);
    json_t *content =
        json_pack("{s{so}}", type ? type : SMRF_JSON_TYPE, "schema", schema_named(named, name));
    if (content && type && strcmp(type, SMRF_MULTIPART_TYPE) == 0)
        json_object_set_new(content, SMRF_JSON_TYPE,
                            json_pack("{so}", "schema", as_base64(json_object_get(named, name))));
    return content;
}

/* Such as get_v1_jobs_id. */
static json_t *id_of(const smrf_operation_t *operation)
{
    char text[256];
    snprintf(text, sizeof text, "%s%s", operation->method, operation->path);
    size_t size = 0;
    for (const char *c = text; *c; c++)
        if (*c != '{' && *c != '}')
            text[size++] = isalnum((unsigned char)*c) ? (char)tolower((unsigned char)*c) : '_';
    return json_stringn(text, size);
}

static json_t *describe(json_t *named, const smrf_operation_t *operation)
{
    const smrf_route_doc_t *doc = operation->doc;
    char status[16];
    snprintf(status, sizeof status, "%d", doc->status ? doc->status : 200);
    json_t *success = doc->reply ? json_pack("{ss so}", "description", "Success", "content",
                                             content_of(named, doc->reply_type, doc->reply))
                                 : json_pack("{ss}", "description", "Success");
    json_t *failure = doc->failure ? json_pack("{ss so}", "description", "A failure", "content",
                                               content_of(named, NULL, doc->failure))
                                   : json_pack("{ss}", "$ref", "#/components/responses/Problem");
    json_t *object =
        json_pack("{so ss* so s{so so} so*}", "operationId", id_of(operation), "summary",
                  doc->summary, "parameters", parameters_of(operation), "responses", status,
                  success, "default", failure, "security", operation->open ? json_array() : NULL);
    if (!doc->body ||
        json_object_set_new(object, "requestBody",
                            json_pack("{sb so}", "required", true, "content",
                                      content_of(named, doc->body_type, doc->body))) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static smrf_status_t add_operation(json_t *paths, json_t *named, smrf_error_t *error,
                                   const smrf_operation_t *operation)
{
    const char *const names[] = {operation->doc->body, operation->doc->reply,
                                 operation->doc->failure};
    for (int i = 0; i < SMRF_COUNT(names); i++)
        if (names[i] && strcmp(names[i], SMRF_REPLY_ARTIFACT) != 0 &&
            !json_object_get(named, names[i]))
            return smrf_fail(error, SMRF_INTERNAL, "bad_schema",
                             "%s %s names the schema %s, which does not exist", operation->method,
                             operation->path, names[i]);
    char method[16] = "";
    for (size_t i = 0; i + 1 < sizeof method && operation->method[i]; i++)
        method[i] = (char)tolower((unsigned char)operation->method[i]);
    if (!json_object_get(paths, operation->path))
        json_object_set_new(paths, operation->path, json_object());
    if (json_object_set_new(json_object_get(paths, operation->path), method,
                            describe(named, operation)) == 0)
        return SMRF_OK;
    return smrf_fail_memory(error);
}

static smrf_status_t add_schemas(json_t *named, smrf_error_t *error, smrf_bytes_t file)
{
    json_t *schemas = NULL;
    const smrf_status_t status = smrf_json_parse(&schemas, error, "a file of schemas", file);
    if (status != SMRF_OK)
        return status;
    return json_object_update_new(named, schemas) == 0 ? SMRF_OK : smrf_fail_memory(error);
}

static json_t *document_of(json_t *paths, json_t *named)
{
    json_t *components =
        json_pack("{sO s{s{ss so}} s{s{ss ss} s{ss ss}}}", "schemas", named, "responses", "Problem",
                  "description", "A failure", "content",
                  content_of(named, SMRF_PROBLEM_TYPE, "Problem"), "securitySchemes", "bearer",
                  "type", "http", "scheme", "bearer", "basic", "type", "http", "scheme", "basic");
    return json_pack("{ss s{ss ss ss} s[{s[]}{s[]}] sO so}", "openapi", "3.0.3", "info", "title",
                     "stereomrf", "version", SMRF_VERSION, "description",
                     "Labels, disparity and beliefs from stereo pairs. Routes need a token, as a "
                     "bearer token or a Basic password, once any token has been made.",
                     "security", "bearer", "basic", "paths", paths, "components", components);
}

smrf_status_t smrf_openapi_write(smrf_buffer_t *out, smrf_error_t *error,
                                 const smrf_operation_t *operations, int count)
{
    json_t *paths = json_object(), *named = json_object();
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < SMRF_COUNT(schema_files) && status == SMRF_OK; i++)
        status = add_schemas(named, error, schema_files[i]());
    for (int i = 0; i < count && status == SMRF_OK; i++)
        status = add_operation(paths, named, error, &operations[i]);
    if (status == SMRF_OK) {
        smrf_json_write(out, document_of(paths, named));
        status = smrf_buffer_check(out, error);
    }
    json_decref(paths);
    json_decref(named);
    return status;
}
