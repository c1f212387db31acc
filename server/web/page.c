#include "server/web/page.h"

#include "core/base/numbers.h"
#include "proto/bytes/archive.h"
#include "proto/bytes/embed.h"
#include "server/exchange.h"

#include <stdio.h>
#include <string.h>

#define MAX_FILE_BYTES (1 << 20)

/* clients/web, which the Makefile packs into the build folder. */
#define PAGE_ARCHIVE "web.tar"
SMRF_EMBED(page_archive, PAGE_ARCHIVE);

static const struct {
    const char *extension, *type;
} TYPES[] = {
    {".css", "text/css; charset=utf-8"},
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

/* The page runs only its own scripts, talks only to this daemon, and cannot be framed. */
static const char POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for "
    "'script'";

static smrf_status_t reply(smrf_exchange_t *exchange, smrf_error_t *error, const char *path)
{
    const char *extension = strrchr(path, '.'), *type = NULL;
    for (int i = 0; extension && i < SMRF_COUNT(TYPES); i++)
        type = strcmp(TYPES[i].extension, extension) == 0 ? TYPES[i].type : type;
    smrf_archive_t archive;
    smrf_status_t status = smrf_archive_open(&archive, error, "the page", page_archive());
    while (status == SMRF_OK && archive.path && strcmp(archive.path, path) != 0)
        status = smrf_archive_next(&archive, error);
    smrf_buffer_t content = {0};
    if (status == SMRF_OK)
        status = archive.path && type ? smrf_archive_read(&content, error, &archive, MAX_FILE_BYTES)
                                      : smrf_fail(error, SMRF_NOT_FOUND, "not_found",
                                                  "the page has no file '%.80s'", path);
    smrf_archive_close(&archive);
    if (status == SMRF_OK) {
        smrf_reply_header(exchange, "Content-Security-Policy", "%s", POLICY);
        smrf_reply_header(exchange, "Cache-Control", "no-cache");
        status = smrf_reply_buffer(exchange, error, 200, type, &content);
    }
    smrf_buffer_release(&content);
    return status;
}

static smrf_status_t show_page(smrf_exchange_t *exchange, smrf_error_t *error)
{
    return reply(exchange, error, "index.html");
}

static smrf_status_t show_file(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const char *folder = smrf_exchange_path(exchange, "folder");
    char path[128];
    snprintf(path, sizeof path, "%s%s%s", folder ? folder : "", folder ? "/" : "",
             smrf_exchange_path(exchange, "file"));
    return reply(exchange, error, path);
}

static const smrf_route_doc_t PAGE_DOC = {
    .summary = "The web page, for viewing and correcting results",
    .reply = "Text",
    .reply_type = "text/html",
};

static const smrf_route_doc_t FILE_DOC = {
    .summary = "A script, style sheet or icon of the web page",
    .reply = "Text",
    .reply_type = "*/*",
};

/* The page holds no data, and has to load in order to ask for a token. */
static const smrf_route_t ROUTES[] = {
    {"GET", "/", SMRF_ROLE_PUBLIC, SMRF_BODY_NONE, SMRF_ON_LOOP, show_page, &PAGE_DOC},
    {"GET", "/web/{file}", SMRF_ROLE_PUBLIC, SMRF_BODY_NONE, SMRF_ON_LOOP, show_file, &FILE_DOC},
    {"GET", "/web/{folder}/{file}", SMRF_ROLE_PUBLIC, SMRF_BODY_NONE, SMRF_ON_LOOP, show_file,
     &FILE_DOC},
};

const smrf_module_t smrf_web_module = {SMRF_ROUTES(ROUTES)};
