#include "server/web/page.h"

#include "core/base/numbers.h"
#include "proto/bytes/embed.h"
#include "server/exchange.h"

#include <string.h>

SMRF_EMBED(api_js, "clients/web/api.js");
SMRF_EMBED(connection_js, "clients/web/connection.js");
SMRF_EMBED(corrections_js, "clients/web/corrections.js");
SMRF_EMBED(dom_js, "clients/web/dom.js");
SMRF_EMBED(editor_js, "clients/web/editor.js");
SMRF_EMBED(errors_js, "clients/web/errors.js");
SMRF_EMBED(files_js, "clients/web/files.js");
SMRF_EMBED(hints_js, "clients/web/hints.js");
SMRF_EMBED(icon_svg, "clients/web/icon.svg");
SMRF_EMBED(index_html, "clients/web/index.html");
SMRF_EMBED(jobs_js, "clients/web/jobs.js");
SMRF_EMBED(keys_js, "clients/web/keys.js");
SMRF_EMBED(layers_js, "clients/web/layers.js");
SMRF_EMBED(main_js, "clients/web/main.js");
SMRF_EMBED(marker_js, "clients/web/marker.js");
SMRF_EMBED(messages_js, "clients/web/messages.js");
SMRF_EMBED(panels_js, "clients/web/panels.js");
SMRF_EMBED(png_js, "clients/web/png.js");
SMRF_EMBED(pointer_js, "clients/web/pointer.js");
SMRF_EMBED(review_js, "clients/web/review.js");
SMRF_EMBED(session_js, "clients/web/session.js");
SMRF_EMBED(style_css, "clients/web/style.css");
SMRF_EMBED(tools_js, "clients/web/tools.js");
SMRF_EMBED(upload_js, "clients/web/upload.js");
SMRF_EMBED(viewer_js, "clients/web/viewer.js");

#define SCRIPT "text/javascript; charset=utf-8"

static const struct {
    const char *name, *type;
    smrf_bytes_t (*content)(void);
} FILES[] = {
    {"api.js", SCRIPT, api_js},
    {"connection.js", SCRIPT, connection_js},
    {"corrections.js", SCRIPT, corrections_js},
    {"dom.js", SCRIPT, dom_js},
    {"editor.js", SCRIPT, editor_js},
    {"errors.js", SCRIPT, errors_js},
    {"files.js", SCRIPT, files_js},
    {"hints.js", SCRIPT, hints_js},
    {"icon.svg", "image/svg+xml", icon_svg},
    {"jobs.js", SCRIPT, jobs_js},
    {"keys.js", SCRIPT, keys_js},
    {"layers.js", SCRIPT, layers_js},
    {"main.js", SCRIPT, main_js},
    {"marker.js", SCRIPT, marker_js},
    {"messages.js", SCRIPT, messages_js},
    {"panels.js", SCRIPT, panels_js},
    {"png.js", SCRIPT, png_js},
    {"pointer.js", SCRIPT, pointer_js},
    {"review.js", SCRIPT, review_js},
    {"session.js", SCRIPT, session_js},
    {"style.css", "text/css; charset=utf-8", style_css},
    {"tools.js", SCRIPT, tools_js},
    {"upload.js", SCRIPT, upload_js},
    {"viewer.js", SCRIPT, viewer_js},
};

/* The page runs only its own scripts, talks only to this daemon, and cannot be framed. */
static const char POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for "
    "'script'";

static smrf_status_t reply(smrf_exchange_t *exchange, const char *type, smrf_bytes_t content)
{
    smrf_reply_header(exchange, "Content-Security-Policy", "%s", POLICY);
    smrf_reply_header(exchange, "Cache-Control", "no-cache");
    return smrf_reply_static(exchange, 200, type, content.data, content.size);
}

static smrf_status_t show_page(smrf_exchange_t *exchange, smrf_error_t *error)
{
    (void)error;
    return reply(exchange, "text/html; charset=utf-8", index_html());
}

static smrf_status_t show_file(smrf_exchange_t *exchange, smrf_error_t *error)
{
    const char *name = smrf_exchange_path(exchange, "file");
    for (int i = 0; i < SMRF_COUNT(FILES); i++)
        if (strcmp(FILES[i].name, name) == 0)
            return reply(exchange, FILES[i].type, FILES[i].content());
    return smrf_fail(error, SMRF_NOT_FOUND, "not_found", "the page has no file '%.80s'", name);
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
};

const smrf_module_t smrf_web_module = {SMRF_ROUTES(ROUTES)};
