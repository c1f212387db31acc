/* cc example.c $(pkg-config --cflags --libs stereomrf) && ./a.out left.png right.png calib.txt */
#include <stdio.h>
#include <stereomrf_io.h>

int main(int argc, char **argv)
{
    smrf_error_t error = {.detail = "usage: example LEFT RIGHT CALIB [MODEL]"};
    smrf_context_t *context = smrf_context_create(1, SMRF_ISA_BEST);
    smrf_params_t params = smrf_params_default();
    smrf_model_t *model = NULL;
    smrf_input_t *input = NULL;
    smrf_result_t result;
    bool ok = context && argc >= 4 && smrf_model_load(&model, &error, argv[4]) == SMRF_OK &&
              smrf_input_load(&input, &error, argv[1], argv[2], argv[3], NULL) == SMRF_OK;
    params.model = model;
    ok = ok && smrf_infer(&result, &error, context, input, &params) == SMRF_OK;
    if (ok) {
        const int x = result.width / 2, y = result.height * 9 / 10;
        const int label = result.labels.data[y * result.labels.stride + x];
        const double disparity = result.disparity.data[y * result.disparity.stride + x];
        printf("%s at %.1f m\n", label == SMRF_NO_LABEL ? "-" : smrf_model_class_name(model, label),
               result.camera.fx * result.camera.baseline_m / (disparity + result.camera.doffs));
    } else {
        fprintf(stderr, "%s\n", error.detail);
    }
    smrf_input_free(input);
    smrf_model_free(model);
    smrf_context_destroy(context);
    return !ok;
}
