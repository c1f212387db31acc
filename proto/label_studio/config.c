#include "proto/label_studio/config.h"

#include <expat.h>
#include <string.h>
#include <strings.h>

#define MAX_CONFIG_BYTES (1 << 20)

typedef struct {
    smrf_ls_config_t *config;
    const smrf_model_t *model;
    json_t *images;  /* by name: [value, is a list] */
    bool in_control; /* the one that is answered */
    bool failed;
} reader_t;

/* Label Studio takes no notice of the case of a tag or an attribute. */
static const char *attribute(const XML_Char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcasecmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

static void replace(reader_t *reader, json_t **slot, const char *text)
{
    json_decref(*slot);
    *slot = text ? json_string(text) : NULL;
    reader->failed |= text && !*slot;
}

static bool stands_for(const XML_Char **attributes, const char *class_name)
{
    for (smrf_bytes_t rest = smrf_bytes_of(attribute(attributes, "predicted_values")); rest.size;)
        if (smrf_bytes_are(smrf_bytes_trim(smrf_bytes_split(&rest, ',')), class_name))
            return true;
    return strcasecmp(attribute(attributes, "value"), class_name) == 0 ||
           strcasecmp(attribute(attributes, "alias"), class_name) == 0;
}

static void add_label(reader_t *reader, const XML_Char **attributes)
{
    smrf_ls_config_t *config = reader->config;
    const char *alias = attribute(attributes, "alias");
    const char *name = *alias ? alias : attribute(attributes, "value");
    for (int c = 0; c < reader->model->class_count; c++) {
        if (!stands_for(attributes, reader->model->class_names[c]))
            continue;
        if (!json_object_get(config->classes, name))
            reader->failed |= json_object_set_new(config->classes, name, json_integer(c)) != 0;
        if (reader->in_control && !config->names[c])
            replace(reader, &config->names[c], name);
    }
}

/* The first BrushLabels is answered or, where there is none, the first PolygonLabels. */
static void add_control(reader_t *reader, const XML_Char **attributes, bool polygons)
{
    smrf_ls_config_t *config = reader->config;
    reader->in_control = !config->from_name || (config->polygons && !polygons);
    if (!reader->in_control)
        return;
    config->polygons = polygons;
    replace(reader, &config->from_name, attribute(attributes, "name"));
    replace(reader, &config->to_name, attribute(attributes, "toName"));
    for (int c = 0; c < SMRF_MAX_CLASSES; c++)
        replace(reader, &config->names[c], NULL);
}

static void add_image(reader_t *reader, const XML_Char **attributes)
{
    const char *list = attribute(attributes, "valueList");
    const char *value = *list ? list : attribute(attributes, "value");
    if (*value == '$')
        reader->failed |= json_object_set_new(reader->images, attribute(attributes, "name"),
                                              json_pack("[sb]", value + 1, *list != 0)) != 0;
}

static bool is_control(const XML_Char *tag)
{
    return strcasecmp(tag, "BrushLabels") == 0 || strcasecmp(tag, "PolygonLabels") == 0;
}

static void open_tag(void *reader, const XML_Char *tag, const XML_Char **attributes)
{
    if (strcasecmp(tag, "Label") == 0)
        add_label(reader, attributes);
    else if (strcasecmp(tag, "Image") == 0)
        add_image(reader, attributes);
    else if (is_control(tag))
        add_control(reader, attributes, strcasecmp(tag, "PolygonLabels") == 0);
}

static void close_tag(void *user, const XML_Char *tag)
{
    reader_t *reader = user;
    reader->in_control &= !is_control(tag);
}

static smrf_status_t fail_no_labels(smrf_error_t *error, const smrf_model_t *model)
{
    smrf_buffer_t names = {0};
    for (int c = 0; c < model->class_count; c++)
        smrf_buffer_printf(&names, "%s%s", c ? ", " : "", model->class_names[c]);
    smrf_error_set(error, SMRF_UNUSABLE, "bad_label_config",
                   "no Label of label_config names a class in its value, alias or "
                   "predicted_values; the model's classes are %s",
                   names.failed ? "" : (const char *)names.data);
    smrf_buffer_release(&names);
    return SMRF_UNUSABLE;
}

static smrf_status_t finish(const reader_t *reader, smrf_error_t *error)
{
    smrf_ls_config_t *config = reader->config;
    if (reader->failed)
        return smrf_fail_memory(error);
    if (!config->from_name)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_label_config",
                         "label_config has no BrushLabels or PolygonLabels tag to answer with");
    const json_t *image = json_object_get(reader->images, json_string_value(config->to_name));
    if (!image)
        return smrf_fail(error, SMRF_UNUSABLE, "bad_label_config",
                         "label_config has no Image named \"%.80s\" with a value such as $image",
                         json_string_value(config->to_name));
    config->image_key = json_incref(json_array_get(image, 0));
    config->image_list = json_is_true(json_array_get(image, 1));
    for (int c = 0; c < reader->model->class_count; c++)
        if (config->names[c])
            return SMRF_OK;
    return fail_no_labels(error, reader->model);
}

static smrf_status_t read_for(smrf_ls_config_t *config, smrf_error_t *error, const char *xml,
                              const smrf_model_t *model)
{
    *config = (smrf_ls_config_t){.classes = json_object()};
    xml += strspn(xml, " \t\r\n");
    if (strlen(xml) > MAX_CONFIG_BYTES)
        return smrf_fail(error, SMRF_TOO_LARGE, "bad_label_config",
                         "label_config has %zu bytes; the limit is %d", strlen(xml),
                         MAX_CONFIG_BYTES);
    XML_Parser parser = XML_ParserCreate("UTF-8");
    if (!parser)
        return smrf_fail_memory(error);
    reader_t reader = {.config = config, .model = model, .images = json_object()};
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, open_tag, close_tag);
    const smrf_status_t status = XML_Parse(parser, xml, (int)strlen(xml), XML_TRUE) == XML_STATUS_OK
                                     ? finish(&reader, error)
                                     : smrf_fail(error, SMRF_MALFORMED, "bad_label_config",
                                                 "label_config is not valid XML: line %lu: %s",
                                                 (unsigned long)XML_GetCurrentLineNumber(parser),
                                                 XML_ErrorString(XML_GetErrorCode(parser)));
    json_decref(reader.images);
    XML_ParserFree(parser);
    return status;
}

/* Whether a config that was read for one view of a model has a class that the other view lacks. */
static bool needs_view(const smrf_ls_config_t *config, const smrf_model_t *view,
                       const smrf_model_t *other)
{
    for (int c = 0; c < view->class_count; c++) {
        bool shared = false;
        for (int o = 0; o < other->class_count; o++)
            shared |= strcmp(view->class_names[c], other->class_names[o]) == 0;
        if (config->names[c] && !shared)
            return true;
    }
    return false;
}

smrf_status_t smrf_ls_config_read(smrf_ls_config_t *config, smrf_error_t *error, const char *xml,
                                  const smrf_model_t *model)
{
    const smrf_status_t status = read_for(config, error, xml, model);
    const smrf_model_t *view = model->fine_view;
    if (!view || status == SMRF_NO_MEMORY || needs_view(config, model, view))
        return status;
    smrf_ls_config_t finer;
    smrf_error_t finer_error;
    const smrf_status_t finer_status = read_for(&finer, &finer_error, xml, view);
    if (finer_status != SMRF_OK || !needs_view(&finer, view, model)) {
        smrf_ls_config_release(&finer);
        return finer_status == SMRF_NO_MEMORY ? smrf_fail_memory(error) : status;
    }
    smrf_ls_config_release(config);
    *config = finer;
    config->finer = true;
    return SMRF_OK;
}

void smrf_ls_config_release(smrf_ls_config_t *config)
{
    json_decref(config->from_name);
    json_decref(config->to_name);
    json_decref(config->image_key);
    json_decref(config->classes);
    for (int c = 0; c < SMRF_MAX_CLASSES; c++)
        json_decref(config->names[c]);
    *config = (smrf_ls_config_t){0};
}
