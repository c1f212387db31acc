#include "clients/library/stereomrf_io.h"

#include "host/backbones.h"
#include "host/catalog/model_load.h"
#include "host/file.h"
#include "proto/bytes/limits.h"
#include "proto/calib/calibration.h"
#include "proto/image/image.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    smrf_input_t input; /* first, so that its address is the whole's */
    smrf_arena_t pixels;
    smrf_fitted_camera_t fitted;
} loaded_input_t;

static void configure_backbones(void)
{
    const char *folder = getenv("STEREOMRF_BACKBONE_DIR");
    smrf_backbones_configure(folder ? folder : "", SMRF_PROVIDER_CPU);
}

smrf_status_t smrf_model_load(smrf_model_t **model, smrf_error_t *error, const char *path)
{
    smrf_status_t status =
        path ? smrf_model_read_file(model, error, path) : smrf_model_read_default(model, error);
    if (status != SMRF_OK || !(*model)->net.backbone)
        return status;
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure_backbones);
    status = smrf_backbone_load(error, (*model)->net.backbone);
    if (status != SMRF_OK) {
        smrf_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

void smrf_model_free(smrf_model_t *model)
{
    smrf_model_destroy(model);
}

const char *smrf_model_class_name(const smrf_model_t *model, int label)
{
    return label >= 0 && label < model->class_count ? model->class_names[label] : NULL;
}

static smrf_status_t load_views(loaded_input_t *loaded, smrf_error_t *error,
                                const char *const paths[2])
{
    smrf_buffer_t bytes[2] = {{0}};
    smrf_image_file_t files[2];
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < 2 && status == SMRF_OK; i++) {
        status = smrf_file_read(&bytes[i], error, paths[i], SMRF_MAX_IMAGE_BYTES);
        files[i] = (smrf_image_file_t){paths[i], smrf_buffer_bytes(&bytes[i])};
    }
    smrf_image_t views[2] = {{0}};
    smrf_arena_t *const arenas[2] = {&loaded->pixels, &loaded->pixels};
    if (status == SMRF_OK)
        status = smrf_image_decode_pair(views, error, arenas, NULL, files);
    loaded->input.left = views[0];
    loaded->input.right = views[1];
    smrf_buffer_release(&bytes[0]);
    smrf_buffer_release(&bytes[1]);
    return status;
}

static smrf_status_t load_camera(loaded_input_t *loaded, smrf_error_t *error,
                                 const char *const paths[2])
{
    smrf_buffer_t bytes[2] = {{0}};
    smrf_calib_source_t source = smrf_calib_source_default();
    smrf_status_t status = SMRF_OK;
    for (int i = 0; i < 2 && status == SMRF_OK; i++)
        if (paths[i]) {
            status = smrf_file_read(&bytes[i], error, paths[i], SMRF_CALIB_MAX_BYTES);
            source.names[source.file_count] = basename(paths[i]);
            source.files[source.file_count++] = (smrf_calib_file_t){bytes[i].data, bytes[i].size};
        }
    smrf_input_t *input = &loaded->input;
    smrf_calibration_t calibration = {0};
    if (status == SMRF_OK)
        status = smrf_calibration_read(&calibration, error, &source);
    if (status == SMRF_OK)
        status = smrf_calibration_fit(&loaded->fitted, error, &calibration, input->left.width,
                                      input->left.height, NULL);
    input->camera = loaded->fitted.camera;
    input->layout = loaded->fitted.layout;
    input->rectifier = loaded->fitted.rectifier;
    input->mask = loaded->fitted.mask;
    smrf_calibration_release(&calibration);
    smrf_buffer_release(&bytes[0]);
    smrf_buffer_release(&bytes[1]);
    return status;
}

smrf_status_t smrf_input_load(smrf_input_t **input, smrf_error_t *error, const char *left_path,
                              const char *right_path, const char *calib_path,
                              const char *second_calib_path)
{
    *input = NULL;
    loaded_input_t *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return smrf_fail_memory(error);
    smrf_status_t status = load_views(loaded, error, (const char *[]){left_path, right_path});
    if (status == SMRF_OK)
        status = load_camera(loaded, error, (const char *[]){calib_path, second_calib_path});
    if (status == SMRF_OK)
        *input = &loaded->input;
    else
        smrf_input_free(&loaded->input);
    return status;
}

void smrf_input_free(smrf_input_t *input)
{
    loaded_input_t *loaded = (loaded_input_t *)input;
    if (!loaded)
        return;
    smrf_fitted_camera_release(&loaded->fitted);
    smrf_arena_release(&loaded->pixels);
    free(loaded);
}
