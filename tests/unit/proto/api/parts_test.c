#include "core/base/numbers.h"
#include "proto/api/parts.h"
#include "proto/bytes/base64.h"
#include "proto/bytes/json.h"
#include "tests/support/check.h"

#include <string.h>

#define FORM "multipart/form-data; boundary=B"
#define NAMED(name) "Content-Disposition: form-data; name=" name

static smrf_error_t error;

/* The parts as "name(filename)=bytes;", or the error's code. */
static const char *read_as(const char *type, const char *body)
{
    static smrf_buffer_t text;
    smrf_buffer_clear(&text);
    smrf_buffer_puts(&text, "");
    smrf_parts_t parts;
    const bool good = smrf_parts_parse(&parts, &error, type, smrf_bytes_of(body)) == SMRF_OK;
    for (int i = 0; good && i < parts.count; i++)
        smrf_buffer_printf(&text, "%s(%s)=%.*s;", parts.items[i].name, parts.items[i].filename,
                           SMRF_SHOW(parts.items[i].bytes));
    smrf_parts_release(&parts);
    return good ? (const char *)text.data : error.code;
}

static void check_cases(const char *const cases[][3], int count)
{
    for (int i = 0; i < count; i++) {
        const char *found = read_as(cases[i][0], cases[i][1]);
        CHECK_THAT(strcmp(found, cases[i][2]) == 0, "case %d gave %s", i, found);
    }
}

TEST(multipart_is_read_as_real_clients_write_it)
{
    static const char *const cases[][3] = {
        {FORM, "--B\r\n" NAMED("\"a\"; filename=\"l.png\"") "\r\n\r\nx\r\n--B--\r\n",
         "a(l.png)=x;"},
        {"multipart/form-data; boundary=\"B\"",
         "--B\r\n" NAMED("a; filename=l.png; filename*=utf-8''l.png") "\r\n\r\nx\r\n--B--",
         "a(l.png)=x;"},
        {"Multipart/Form-Data;Boundary=B; charset=utf-8",
         "--B\r\ncontent-disposition:form-data;name=a\r\n\r\nx\r\n--B--", "a()=x;"},
        {FORM,
         "--B\r\nContent-Disposition: form-data; filename=\"x; name=b\"; name=a\r\n\r\n\r\n--B--",
         "a(x; name=b)=;"},
        {FORM, "preamble\r\n--B \r\n" NAMED("a") "\r\n\r\nx\r\n--Bx\r\n\r\n--B--\r\nepilogue",
         "a()=x\r\n--Bx\r\n;"},
        {FORM, "--B\n" NAMED("a") "\n\nx\r\n--B\n" NAMED("b") "\n\ny\n--B--\n", "a()=x\r;b()=y;"},
        {FORM, "--B\r\n" NAMED("a; filename=\"\"") "\r\n\r\n\r\n--B--", ""},
    };
    check_cases(cases, SMRF_COUNT(cases));
}

TEST(broken_multipart_is_refused)
{
    static const char *const cases[][3] = {
        {FORM, "--B\r\n" NAMED("a") "\r\n\r\nxyz", "bad_multipart"},
        {FORM, "--B\r\n" NAMED("a") "\r\n\r\nxyz\r\n--B", "bad_multipart"},
        {FORM, "--B\r\n" NAMED("a") "\r\n\r\nxyz\r\n--B\r\n", "bad_multipart"},
        {FORM, "--C\r\n" NAMED("a") "\r\n\r\nxyz\r\n--C--", "bad_multipart"},
        {FORM, "--B\r\nContent-Type: image/png\r\n\r\nxyz\r\n--B--", "bad_multipart"},
        {FORM, "--B\r\nContent-Transfer-Encoding: base64\r\n\r\n\r\n--B--", "unsupported_encoding"},
        {"multipart/form-data", "--B--", "bad_multipart"},
        {"image/png", "xyz", "unsupported_media_type"},
        {FORM, "", "missing_part"},
    };
    check_cases(cases, SMRF_COUNT(cases));
}

TEST(json_gives_the_same_parts)
{
    static const char *const cases[][3] = {
        {SMRF_JSON_TYPE, "{\"a\": \"eHl6\", \"b\" : \"data:image/png;base64,eA==\"}",
         "a()=xyz;b()=x;"},
        {NULL, "{\"a\": [\"Pz8\\/\", \"Pz8_\", \"Pz\\n8/\", \"eHk\"]}",
         "a()=?\?\?;a()=?\?\?;a()=?\?\?;a()=xy;"},
        {SMRF_JSON_TYPE, "\xef\xbb\xbf{\"c\": {\"k\": \"}\"}, \"m\": null, \"a\": \"eA==\"}",
         "c()={\"k\":\"}\"};a()=x;"},
        {SMRF_JSON_TYPE, "{\"a\": \"eA==eA==\"}", "bad_base64"},
        {SMRF_JSON_TYPE, "{\"a\": \"left.png\"}", "bad_base64"},
        {SMRF_JSON_TYPE, "{\"a\": \"eHl6e\"}", "bad_base64"},
        {SMRF_JSON_TYPE, "{\"a\": \"data:text/plain,xyzw\"}", "bad_base64"},
        {SMRF_JSON_TYPE, "{\"a\": \"eA==\", \"a\": \"eA==\"}", "bad_json"},
        {SMRF_JSON_TYPE, "{\"a\": \"eA==", "bad_json"},
        {SMRF_JSON_TYPE, "[\"eA==\"]", "bad_json"},
        {SMRF_JSON_TYPE, "{\"beta\": 2}", "bad_part"},
    };
    check_cases(cases, SMRF_COUNT(cases));
}

static const char *read_repeated(const char *type, const char *start, const char *piece, int count)
{
    smrf_buffer_t body = {0};
    smrf_buffer_puts(&body, start);
    for (int i = 0; i < count; i++)
        smrf_buffer_puts(&body, piece);
    const char *found = read_as(type, (char *)body.data);
    smrf_buffer_release(&body);
    return found;
}

TEST(each_limit_has_its_own_error)
{
    const char *part = NAMED("a") "\r\n\r\n\r\n--B\r\n";
    CHECK(strcmp(read_repeated(FORM, "--B\r\n", part, SMRF_MAX_PARTS + 1), "too_many_parts") == 0);
    CHECK(strcmp(read_repeated(FORM, "--B\r\n", "A: b\r\n", 2000), "part_headers_too_large") == 0);
    CHECK(strcmp(read_repeated(NULL, "{\"a\":", "[", SMRF_MAX_JSON_DEPTH), "json_too_deep") == 0);
    CHECK(strcmp(read_repeated(NULL, "{\"a\":[", "0,", SMRF_MAX_JSON_VALUES + 1),
                 "json_too_large") == 0);
    CHECK(strcmp(read_repeated(NULL, "{\"a\":[", "{},", SMRF_MAX_JSON_CONTAINERS),
                 "json_too_large") == 0);
}

TEST(base64_has_the_rfcs_vectors)
{
    static const char *const coded[] = {"",         "Zg==",     "Zm8=",    "Zm9v",
                                        "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
    for (size_t size = 0; size <= 6; size++) {
        smrf_buffer_t text = {0}, bytes = {0};
        smrf_base64_encode(&text, (smrf_bytes_t){(const uint8_t *)"foobar", size});
        CHECK(strcmp((char *)text.data, coded[size]) == 0);
        CHECK(smrf_base64_decode(&bytes, &error, "it", smrf_buffer_bytes(&text)) == SMRF_OK);
        CHECK(bytes.size == size && memcmp(bytes.data, "foobar", size) == 0);
        smrf_buffer_release(&text);
        smrf_buffer_release(&bytes);
    }
}

TEST(bytes_that_are_not_utf8_become_question_marks)
{
    json_t *text = smrf_json_text("caf\xc3\xa9 \xff\xed\xa0\x80 \xe2\x82");
    CHECK(strcmp(json_string_value(text), "caf\xc3\xa9 ?\?\?\? ?\?") == 0);
    json_decref(text);
}
