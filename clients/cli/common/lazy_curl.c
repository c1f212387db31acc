/* The functions of libcurl that the command line calls, which load it when it is first used.
 *
 * With the two dozen libraries that it brings, it would take a tenth of the time of `stereomrf
 * infer` on one pair. With these defined here the linker leaves it out. If a call to any other
 * function is added, it is linked as usual, and only that time is lost. */
#define CURL_DISABLE_TYPECHECK
#include "clients/cli/common/flags.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>

#undef curl_easy_getinfo
#undef curl_easy_setopt

#define LIBRARY "libcurl.so.4"

static void *find(const char *name)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY);
    void *function = library ? dlsym(library, name) : NULL;
    if (function)
        return function;
    smrf_cli_say("stereomrf: %s", dlerror());
    exit(SMRF_EXIT_FAILURE);
}

#define REAL(name) (__extension__(__typeof__(&(name))) find(#name))

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define FORWARD(type, name, parameters, ...)                                                       \
    type name parameters                                                                           \
    {                                                                                              \
        return REAL(name)(__VA_ARGS__);                                                            \
    }
#define FORWARD_VOID(name, parameters, ...)                                                        \
    void name parameters                                                                           \
    {                                                                                              \
        REAL(name)(__VA_ARGS__);                                                                   \
    }

/* clang-format off */
FORWARD(CURLcode, curl_global_init, (long flags), flags)
FORWARD_VOID(curl_global_cleanup, (void), )
FORWARD(curl_version_info_data *, curl_version_info, (CURLversion age), age)
FORWARD_VOID(curl_free, (void *memory), memory)
FORWARD(CURL *, curl_easy_init, (void), )
FORWARD_VOID(curl_easy_reset, (CURL *curl), curl)
FORWARD_VOID(curl_easy_cleanup, (CURL *curl), curl)
FORWARD(CURLcode, curl_easy_perform, (CURL *curl), curl)
FORWARD(const char *, curl_easy_strerror, (CURLcode code), code)
FORWARD(char *, curl_easy_escape, (CURL *curl, const char *text, int size), curl, text, size)
FORWARD(struct curl_slist *, curl_slist_append, (struct curl_slist *list, const char *text), list, text)
FORWARD_VOID(curl_slist_free_all, (struct curl_slist *list), list)
FORWARD(curl_mime *, curl_mime_init, (CURL *curl), curl)
FORWARD_VOID(curl_mime_free, (curl_mime *form), form)
FORWARD(curl_mimepart *, curl_mime_addpart, (curl_mime *form), form)
FORWARD(CURLcode, curl_mime_name, (curl_mimepart *part, const char *name), part, name)
FORWARD(CURLcode, curl_mime_filename, (curl_mimepart *part, const char *name), part, name)
FORWARD(CURLcode, curl_mime_data, (curl_mimepart *part, const char *data, size_t size), part, data, size)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */

_Static_assert(sizeof(curl_off_t) == sizeof(long), "both kinds of number are passed on as long");

/* An option's number tells the type of its value. */
CURLcode curl_easy_setopt(CURL *curl, CURLoption option, ...)
{
    __typeof__(&curl_easy_setopt) set = REAL(curl_easy_setopt);
    va_list value;
    va_start(value, option);
    const bool number = option < CURLOPTTYPE_OBJECTPOINT ||
                        (option >= CURLOPTTYPE_OFF_T && option < CURLOPTTYPE_BLOB);
    const CURLcode code = /* NOLINTNEXTLINE(bugprone-branch-clone): their types differ */
        number ? set(curl, option, va_arg(value, long)) : set(curl, option, va_arg(value, void *));
    va_end(value);
    return code;
}

CURLcode curl_easy_getinfo(CURL *curl, CURLINFO info, ...)
{
    va_list place;
    va_start(place, info);
    const CURLcode code = REAL(curl_easy_getinfo)(curl, info, va_arg(place, void *));
    va_end(place);
    return code;
}
