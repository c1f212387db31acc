#include "server/http/target.h"
#include "tests/support/check.h"

#include <string.h>

static unsigned fit(const char *path, const char *pattern)
{
    smrf_target_t target = {0};
    smrf_error_t error;
    CHECK_EQUAL(smrf_target_set_path(&target, &error, path), SMRF_OK);
    return smrf_target_match(&target, pattern);
}

TEST(a_pattern_fits_whole_segments)
{
    CHECK(fit("/", "/") && fit("/v2/", "/v2/") && fit("/a/b", "/a/{name}") && fit("/%61", "/a"));
    CHECK(!fit("/a", "/") && !fit("/", "/a") && !fit("/ab", "/a") && !fit("/a", "/ab"));
    CHECK(!fit("/a/", "/a") && !fit("/a/", "/a/{name}") && !fit("/a", "/a/{name}"));
    CHECK(!fit("/a%2Fb", "/a/b") && !fit("/a/b/c", "/a/{name}"));
}

TEST(earlier_literals_fit_better)
{
    CHECK(fit("/jobs/7/refine", "/jobs/{id}/refine") > fit("/jobs/7/refine", "/jobs/{id}/{file}"));
    CHECK(fit("/jobs/all/x", "/jobs/all/{file}") > fit("/jobs/all/x", "/jobs/{id}/x"));
}

TEST(values_are_decoded_once)
{
    smrf_target_t target = {0};
    smrf_error_t error;
    CHECK_EQUAL(smrf_target_set_path(&target, &error, "/jobs/a%2Fb/%2541"), SMRF_OK);
    CHECK(strcmp(smrf_target_value(&target, "/jobs/{id}/{idea}", "id"), "a/b") == 0);
    CHECK(strcmp(smrf_target_value(&target, "/jobs/{id}/{idea}", "idea"), "%41") == 0);
    CHECK(!smrf_target_value(&target, "/jobs/{id}/{idea}", "i"));
}
