#include "host/catalog/camera_store.h"

#include "host/file.h"
#include "proto/api/fields.h"
#include "proto/bytes/json.h"
#include "proto/bytes/limits.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUFFIX ".json"

struct smrf_camera_store {
    char folder[PATH_MAX];
    pthread_mutex_t writing; /* held across a change, so that memory and disk agree on its order */
    pthread_mutex_t lock;    /* guards texts, and is never held across the disk */
    json_t *texts;           /* by name */
};

static smrf_status_t remember(smrf_camera_store_t *store, smrf_error_t *error, const char *name,
                              const char *text)
{
    json_t *value = json_string_nocheck(text);
    pthread_mutex_lock(&store->lock);
    const int failed = json_object_set_new(store->texts, name, value);
    pthread_mutex_unlock(&store->lock);
    return failed ? smrf_fail_memory(error) : SMRF_OK;
}

static smrf_status_t path_of(char path[PATH_MAX], smrf_error_t *error,
                             const smrf_camera_store_t *store, const char *name)
{
    const smrf_status_t status = smrf_name_check(error, "camera", name);
    if (status != SMRF_OK)
        return status;
    return smrf_path_format(path, error, "%s/%s" SUFFIX, store->folder, name);
}

/* The text is not judged here: a damaged or newer file fails its own requests, by name, and leaves
 * the other cameras working. */
static smrf_status_t load(smrf_camera_store_t *store, smrf_error_t *error, char *file_name)
{
    char *suffix = strrchr(file_name, '.');
    if (!suffix || strcmp(suffix, SUFFIX) != 0)
        return SMRF_OK;
    *suffix = '\0';
    char path[PATH_MAX];
    if (path_of(path, error, store, file_name) != SMRF_OK)
        return SMRF_OK;
    smrf_buffer_t text = {0};
    smrf_status_t status = smrf_file_read(&text, error, path, SMRF_CALIB_MAX_BYTES);
    if (status == SMRF_OK)
        status = remember(store, error, file_name, (const char *)text.data);
    smrf_buffer_release(&text);
    return status;
}

static smrf_status_t load_all(smrf_camera_store_t *store, smrf_error_t *error)
{
    struct dirent **files;
    const int count = scandir(store->folder, &files, NULL, NULL);
    if (count < 0)
        return errno == ENOENT ? SMRF_OK : smrf_fail_file(error, "read", store->folder);
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < count; i++) {
        if (status == SMRF_OK)
            status = load(store, error, files[i]->d_name);
        free(files[i]);
    }
    free((void *)files);
    return status;
}

smrf_status_t smrf_camera_store_open(smrf_camera_store_t **store, smrf_error_t *error,
                                     const char *data_dir)
{
    smrf_camera_store_t *opened = *store = calloc(1, sizeof *opened);
    if (!opened)
        return smrf_fail_memory(error);
    pthread_mutex_init(&opened->writing, NULL);
    pthread_mutex_init(&opened->lock, NULL);
    opened->texts = json_object();
    smrf_status_t status = opened->texts
                               ? smrf_path_format(opened->folder, error, "%s/cameras", data_dir)
                               : smrf_fail_memory(error);
    if (status == SMRF_OK)
        status = load_all(opened, error);
    if (status != SMRF_OK) {
        smrf_camera_store_close(opened);
        *store = NULL;
    }
    return status;
}

void smrf_camera_store_close(smrf_camera_store_t *store)
{
    if (!store)
        return;
    json_decref(store->texts);
    pthread_mutex_destroy(&store->lock);
    pthread_mutex_destroy(&store->writing);
    free(store);
}

static smrf_status_t fail_unknown(smrf_error_t *error, const char *name)
{
    return smrf_fail(error, SMRF_NOT_FOUND, "unknown_camera",
                     "no camera is stored as \"%.80s\"; GET /v1/cameras lists them, and "
                     "PUT /v1/cameras/{name} stores one",
                     name);
}

smrf_status_t smrf_camera_store_get(char **text, smrf_error_t *error, smrf_camera_store_t *store,
                                    const char *name)
{
    pthread_mutex_lock(&store->lock);
    const char *held = json_string_value(json_object_get(store->texts, name));
    *text = held ? strdup(held) : NULL;
    pthread_mutex_unlock(&store->lock);
    if (!held)
        return fail_unknown(error, name);
    return *text ? SMRF_OK : smrf_fail_memory(error);
}

smrf_status_t smrf_camera_store_describe(json_t **camera, smrf_error_t *error,
                                         smrf_camera_store_t *store, const char *name)
{
    char *text;
    smrf_status_t status = smrf_camera_store_get(&text, error, store, name);
    if (status != SMRF_OK)
        return status;
    smrf_calib_source_t source = smrf_calib_source_default();
    source.files[source.file_count++] = (smrf_calib_file_t){text, strlen(text)};
    smrf_calibration_t calibration;
    status = smrf_calibration_read(&calibration, error, &source);
    free(text);
    if (status != SMRF_OK)
        return status;
    *camera = json_pack("{ss}", "name", name);
    if (json_object_update_new(*camera, smrf_calibration_json(&calibration)) != 0) {
        json_decref(*camera);
        *camera = NULL;
        status = smrf_fail_memory(error);
    }
    smrf_calibration_release(&calibration);
    return status;
}

typedef char name_t[SMRF_MAX_NAME + 1];

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static name_t *sorted_names(size_t *count, smrf_camera_store_t *store)
{
    *count = 0;
    pthread_mutex_lock(&store->lock);
    name_t *names = calloc(json_object_size(store->texts) + 1, sizeof *names);
    for (void *at = json_object_iter(store->texts); at && names;
         at = json_object_iter_next(store->texts, at))
        snprintf(names[(*count)++], sizeof *names, "%s", json_object_iter_key(at));
    pthread_mutex_unlock(&store->lock);
    if (names)
        qsort(names, *count, sizeof *names, compare_names);
    return names;
}

json_t *smrf_camera_store_list(smrf_camera_store_t *store)
{
    size_t count;
    name_t *names = sorted_names(&count, store);
    json_t *cameras = names ? json_array() : NULL;
    for (size_t i = 0; i < count && cameras; i++) {
        smrf_error_t error;
        json_t *camera = NULL;
        const smrf_status_t status = smrf_camera_store_describe(&camera, &error, store, names[i]);
        if (status == SMRF_NOT_FOUND)
            continue;
        if (status != SMRF_OK && status != SMRF_NO_MEMORY)
            camera = json_pack("{ss so}", "name", names[i], "error", smrf_json_text(error.detail));
        if (json_array_append_new(cameras, camera) != 0) {
            json_decref(cameras);
            cameras = NULL;
        }
    }
    free(names);
    return json_pack("{so}", "cameras", cameras);
}

smrf_status_t smrf_camera_store_put(smrf_camera_store_t *store, smrf_error_t *error,
                                    const char *name, const smrf_calibration_t *calibration)
{
    char path[PATH_MAX];
    smrf_status_t status = path_of(path, error, store, name);
    if (status != SMRF_OK)
        return status;
    char *text = smrf_calibration_store(calibration);
    if (!text)
        return smrf_fail_memory(error);
    pthread_mutex_lock(&store->writing);
    status = smrf_folder_create(error, store->folder, SMRF_FILE_DURABLE);
    if (status == SMRF_OK)
        status = smrf_file_write(error, path, smrf_bytes_of(text), SMRF_FILE_DURABLE);
    if (status == SMRF_OK)
        status = remember(store, error, name, text);
    pthread_mutex_unlock(&store->writing);
    free(text);
    return status;
}

static smrf_status_t remove_durably(smrf_error_t *error, const char *folder, const char *path)
{
    const int handle = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool gone = handle >= 0 && unlink(path) == 0 && fsync(handle) == 0;
    const smrf_status_t status = gone ? SMRF_OK : smrf_fail_file(error, "delete", path);
    if (handle >= 0)
        close(handle);
    return status;
}

smrf_status_t smrf_camera_store_remove(smrf_camera_store_t *store, smrf_error_t *error,
                                       const char *name)
{
    char path[PATH_MAX];
    if (path_of(path, error, store, name) != SMRF_OK)
        return fail_unknown(error, name);
    pthread_mutex_lock(&store->writing);
    smrf_status_t status = remove_durably(error, store->folder, path);
    if (status == SMRF_OK || status == SMRF_NOT_FOUND) {
        pthread_mutex_lock(&store->lock);
        status = json_object_del(store->texts, name) == 0 ? SMRF_OK : fail_unknown(error, name);
        pthread_mutex_unlock(&store->lock);
    }
    pthread_mutex_unlock(&store->writing);
    return status;
}
