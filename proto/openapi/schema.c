#include "proto/openapi/schema.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define WORD_BYTES 64

typedef struct {
    const char *at;
    json_t *named;
} parser_t;

static json_t *parse_schema(parser_t *parser);

static bool accept(parser_t *parser, char c)
{
    parser->at += strspn(parser->at, " \n");
    const bool found = *parser->at == c;
    parser->at += found && c;
    return found;
}

static bool read_word(char word[WORD_BYTES], parser_t *parser)
{
    parser->at += strspn(parser->at, " \n");
    int size = 0;
    while (size < WORD_BYTES - 1 && *parser->at &&
           (isalnum((unsigned char)*parser->at) || strchr("_-./", *parser->at)))
        word[size++] = *parser->at++;
    word[size] = 0;
    return size > 0;
}

/* NOLINTBEGIN(misc-no-recursion): schemas nest, and they are the program's own text. */

/* After the opening brace. */
static json_t *parse_object(parser_t *parser)
{
    json_t *properties = json_object(), *required = json_array();
    bool good = true;
    while (good && !accept(parser, '}')) {
        char name[WORD_BYTES];
        good = read_word(name, parser) &&
               (accept(parser, '?') || json_array_append_new(required, json_string(name)) == 0) &&
               accept(parser, ':') &&
               json_object_set_new(properties, name, parse_schema(parser)) == 0;
        accept(parser, ',');
    }
    json_t *object = good ? json_pack("{ss sO sO*}", "type", "object", "properties", properties,
                                      "required", json_array_size(required) ? required : NULL)
                          : NULL;
    json_decref(properties);
    json_decref(required);
    return object;
}

/* After the @. */
static json_t *parse_reference(parser_t *parser)
{
    char name[WORD_BYTES];
    if (!read_word(name, parser))
        return NULL;
    const bool defined = accept(parser, '{');
    if ((defined || !json_object_get(parser->named, name)) &&
        json_object_set_new(parser->named, name, defined ? parse_object(parser) : json_null()) != 0)
        return NULL;
    return json_pack("{ss+}", "$ref", "#/components/schemas/", name);
}

static json_t *parse_words(parser_t *parser)
{
    char word[WORD_BYTES];
    if (!read_word(word, parser))
        return NULL;
    if (strcmp(word, "any") == 0)
        return json_object();
    if (strcmp(word, "base64") == 0 || strcmp(word, "binary") == 0)
        return json_pack("{ss ss}", "type", "string", "format", word[1] == 'a' ? "byte" : "binary");
    static const char *const types[] = {"string", "integer", "number", "boolean", "object", NULL};
    for (int i = 0; types[i]; i++)
        if (strcmp(word, types[i]) == 0)
            return json_pack("{ss}", "type", word);
    json_t *choices = json_array();
    do
        json_array_append_new(choices, json_string(word));
    while (accept(parser, '|') && read_word(word, parser));
    return json_pack("{ss so}", "type", "string", "enum", choices);
}

static json_t *parse_type(parser_t *parser)
{
    if (accept(parser, '{'))
        return parse_object(parser);
    if (accept(parser, '@'))
        return parse_reference(parser);
    if (!accept(parser, '['))
        return parse_words(parser);
    json_t *array = json_pack("{ss so}", "type", "array", "items", parse_schema(parser));
    if (accept(parser, ']'))
        return array;
    json_decref(array);
    return NULL;
}

static json_t *parse_schema(parser_t *parser)
{
    json_t *schema = parse_type(parser);
    const bool nullable = accept(parser, '?'), described = accept(parser, '\'');
    /* A reference takes no other keys, and what it names would still refuse a null. */
    const char *reference = json_string_value(json_object_get(schema, "$ref"));
    if (reference && nullable) {
        json_t *copy = json_deep_copy(json_object_get(parser->named, strrchr(reference, '/') + 1));
        json_decref(schema);
        schema = copy;
    } else if (reference && described) {
        schema = json_pack("{s[o]}", "allOf", schema);
    }
    if (nullable)
        json_object_set_new(schema, "nullable", json_true());
    if (described) {
        /* A quote before a letter is an apostrophe. */
        size_t size = 0;
        while (parser->at[size] &&
               (parser->at[size] != '\'' || isalpha((unsigned char)parser->at[size + 1])))
            size++;
        json_object_set_new(schema, "description", json_stringn(parser->at, size));
        parser->at += size + (parser->at[size] != 0);
    }
    return schema;
}

/* NOLINTEND(misc-no-recursion) */

json_t *smrf_schema_parse(json_t *named, const char *text)
{
    parser_t parser = {text, named};
    json_t *schema = parse_schema(&parser);
    if (accept(&parser, 0))
        return schema;
    json_decref(schema);
    return NULL;
}
