#include "host/settings.h"
#include "tests/support/check.h"

#include <string.h>

static smrf_settings_t settings;
static smrf_error_t error;

static smrf_status_t parse(const char *text)
{
    smrf_fields_init(&settings, smrf_setting_fields);
    return smrf_settings_parse(&settings, &error, "my.conf", smrf_bytes_of(text));
}

TEST(a_file_reads_alike_however_it_was_typed)
{
    static const char *const texts[] = {
        "workers = 3\ndata-dir = /srv/a b#1\n",
        "\xef\xbb\xbfworkers=3\r\n\r\ndata_dir=/srv/a b#1",
        "workers = 3\rdata-dir = /srv/a b#1\r",
        "; mine\n  WORKERS\t= '3' # three\n\tData-Dir = \"/srv/a b#1\"  \n",
        "workers = 3\nqueue =\ndata-dir = /srv/a b#1 # here\n",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        CHECK_THAT(parse(texts[i]) == SMRF_OK, "%zu: %s", i, error.detail);
        CHECK(settings.workers == 3 && strcmp(settings.data_dir, "/srv/a b#1") == 0);
    }
}

TEST(a_mistake_names_its_line_and_shows_no_secret)
{
    static const char *const texts[] = {
        "\nlabel-studio-token secret",
        "\nlabel-studio-token: secret==",
        "\nlabel-studio-token = \"secret",
        "queue = 1\nqueue = 2",
        "\nwrokers = 2",
        "\nworkers = 1.5",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        CHECK(parse(texts[i]) == SMRF_MALFORMED);
        CHECK_THAT(strstr(error.detail, "my.conf line 2") && !strstr(error.detail, "secret"), "%s",
                   error.detail);
    }
}
