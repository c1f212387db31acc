#include "host/data_dir.h"

#include "core/base/numbers.h"
#include "host/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static void remove_partial_files(const char *data_dir)
{
    static const char *const folders[] = {".", "cameras", "models", "models/archive"};
    for (int i = 0; i < SMRF_COUNT(folders); i++) {
        char path[PATH_MAX];
        smrf_error_t ignored;
        if (smrf_path_format(path, &ignored, "%s/%s", data_dir, folders[i]) == SMRF_OK)
            smrf_folder_remove_partial(path);
    }
}

smrf_status_t smrf_data_dir_claim(int *lock, smrf_error_t *error, const char *data_dir)
{
    *lock = open(data_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0)
        return smrf_fail_file(error, "open", data_dir);
    if (flock(*lock, LOCK_EX | LOCK_NB) == 0) {
        remove_partial_files(data_dir);
        return SMRF_OK;
    }
    const smrf_status_t status =
        errno != EWOULDBLOCK
            ? smrf_fail_file(error, "lock", data_dir)
            : smrf_fail(error, SMRF_CONFLICT, "data_dir_in_use",
                        "another stereomrfd is using %s; stop it, or give this one its own "
                        "--data-dir",
                        data_dir);
    close(*lock);
    *lock = -1;
    return status;
}
