#include "core/base/numbers.h"
#include "core/base/random.h"
#include "proto/masks/frame_name.h"
#include "tests/support/check.h"

#include <string.h>

TEST(names_keep_their_folders_and_lose_what_is_unsafe)
{
    static const struct {
        const char *name, *safe;
        bool same;
    } cases[] = {
        {"drive2/000001.png", "drive2/000001.png", true},
        {"./a//b\\straße 1.png", "a/b/straße 1.png", true},
        {"a_b.png", "a_b.png", true},
        {"a\tb.png", "a%09b.png", false},
        {"a\xc2\x9b\xff.png", "a%C2%9B%FF.png", false},
        {"../../x.png", "%2E./%2E./x.png", false},
        {"a/...png", "a/%2E..png", false},
        {"/etc/x.png", "etc/x.png", false},
        {"C:\\x.png", "C%3A/x.png", false},
        {"#1 .png", "%231%20.png", false},
    };
    for (int i = 0; i < SMRF_COUNT(cases); i++) {
        char safe[SMRF_FRAME_NAME_BYTES];
        const bool same = smrf_frame_name_make_safe(safe, cases[i].name);
        CHECK_THAT(same == cases[i].same && !strcmp(safe, cases[i].safe), "%d gave %s", i, safe);
    }
}

TEST(no_name_leaves_its_folder_with_or_without_its_extension)
{
    smrf_random_t random = {3};
    for (int trial = 0; trial < 20000; trial++) {
        char name[9] = "", safe[SMRF_FRAME_NAME_BYTES + 2] = "/";
        for (int i = smrf_random_below(&random, 8); i >= 0; i--)
            name[i] = "...//\\a \n"[smrf_random_below(&random, 9)];
        smrf_frame_name_make_safe(safe + 1, name);
        memcpy(safe + 1 + smrf_frame_name_stem(safe + 1), "/", 2);
        CHECK_THAT(!strstr(safe, "/../") && !strstr(safe, "/./") && !strstr(safe, "//") &&
                       !strpbrk(safe, "\\\n"),
                   "%s gave %s", name, safe);
    }
}
