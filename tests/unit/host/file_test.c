#include "host/file.h"
#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static smrf_error_t error;

static bool holds(const char *path, const char *text)
{
    smrf_buffer_t found = {0};
    const bool same = smrf_file_read(&found, &error, path, 100) == SMRF_OK &&
                      strcmp((char *)found.data, text) == 0;
    smrf_buffer_release(&found);
    return same;
}

TEST(files_are_replaced_whole_and_links_stay_links)
{
    char folder[] = "/tmp/stereomrf-file-XXXXXX";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    CHECK(smrf_folder_create(&error, "a/b/", SMRF_FILE_DURABLE) == SMRF_OK);
    CHECK(smrf_file_write(&error, "a/b/file", smrf_bytes_of("a long text"), 0) == SMRF_OK);
    CHECK(symlink("a/b/file", "link") == 0);
    CHECK(smrf_file_write(&error, "link", smrf_bytes_of("short"), SMRF_FILE_DURABLE) == SMRF_OK);
    CHECK(holds("a/b/file", "short"));

    /* A secret never follows a link. */
    struct stat facts;
    CHECK(smrf_file_write(&error, "link", smrf_bytes_of("secret"), SMRF_FILE_PRIVATE) == SMRF_OK);
    CHECK(holds("a/b/file", "short") && lstat("link", &facts) == 0);
    CHECK_EQUAL(facts.st_mode, S_IFREG | 0600);

    smrf_buffer_t bytes = {0};
    CHECK(smrf_file_read(&bytes, &error, "link", 5) == SMRF_TOO_LARGE);
    CHECK(smrf_file_read(&bytes, &error, "none", 5) == SMRF_NOT_FOUND &&
          strstr(error.detail, "none"));
    CHECK(smrf_folder_create(&error, "link/c", 0) != SMRF_OK);
    smrf_buffer_release(&bytes);

    /* The folders can be removed only if no partial file was left in them. */
    CHECK(smrf_file_remove(&error, "a/b/file") == SMRF_OK &&
          smrf_file_remove(&error, "link") == SMRF_OK);
    CHECK(rmdir("a/b") == 0 && rmdir("a") == 0 && rmdir(folder) == 0);
}
