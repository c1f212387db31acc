#include "host/onnx_runtime.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define API_VERSION 17 /* that of release 1.17, and served by every later one */
#define LOG_FATAL_ONLY 4
#define DEVICE_ALLOCATOR 0
#define DEFAULT_MEMORY 0

typedef void function_t(void);

typedef struct {
    function_t *const *(*GetApi)(uint32_t version);
    const char *(*GetVersionString)(void);
} api_base_t;

/* ISO C has no cast from an object pointer to a function pointer. */
static function_t *find_function(void *library, const char *name)
{
    const void *symbol = dlsym(library, name);
    function_t *function;
    memcpy((void *)&function, (const void *)&symbol, sizeof function);
    return function;
}

smrf_status_t smrf_ort_open(smrf_ort_t *ort, smrf_error_t *error, const char *path)
{
    ort->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!ort->library)
        return smrf_fail_backbone(error, "ONNX Runtime does not load: %s", dlerror());
    const api_base_t *(*get_base)(void) =
        (const api_base_t *(*)(void))find_function(ort->library, "OrtGetApiBase");
    function_t *const *table = get_base ? get_base()->GetApi(API_VERSION) : NULL;
    if (!table)
        return smrf_fail_backbone(error, "%s is not ONNX Runtime 1.%d or later", path, API_VERSION);
#define TAKE(place, result, name, ...) ort->name = (result(*)(__VA_ARGS__))table[place];
    SMRF_ORT_FUNCTIONS(TAKE)
#undef TAKE
    OrtStatus *failure = ort->GetAllocatorWithDefaultOptions(&ort->allocator);
    if (!failure)
        failure = ort->CreateCpuMemoryInfo(DEVICE_ALLOCATOR, DEFAULT_MEMORY, &ort->host_memory);
    if (!failure)
        failure = ort->CreateEnv(LOG_FATAL_ONLY, "stereomrf", &ort->env);
    if (!failure)
        failure = ort->DisableTelemetryEvents(ort->env);
    return smrf_ort_check(error, ort, failure, path);
}

/* Memory goes back after each run, and idle threads sleep, since other work shares the machine. */
static OrtStatus *configure(OrtSessionOptions *options, const smrf_ort_t *ort, int threads)
{
    OrtStatus *failure = ort->SetIntraOpNumThreads(options, threads);
    if (!failure)
        failure = ort->DisableCpuMemArena(options);
    if (!failure)
        failure = ort->DisableMemPattern(options);
    return failure ? failure
                   : ort->AddSessionConfigEntry(options, "session.intra_op.allow_spinning", "0");
}

smrf_status_t smrf_ort_create_session(OrtSession **session, smrf_error_t *error,
                                      const smrf_ort_t *ort, const char *path, const char *provider,
                                      int threads)
{
    OrtStatus *(*append_provider)(OrtSessionOptions *, int device) = NULL;
    if (provider) {
        char name[128];
        snprintf(name, sizeof name, "OrtSessionOptionsAppendExecutionProvider_%s", provider);
        append_provider =
            (OrtStatus * (*)(OrtSessionOptions *, int)) find_function(ort->library, name);
        if (!append_provider)
            return smrf_fail_backbone(error,
                                      "backbone-provider is %s, but the ONNX Runtime in "
                                      "backbone-dir was built without it; see docs/large-model.md",
                                      provider);
    }
    OrtSessionOptions *options = NULL;
    OrtStatus *failure = ort->CreateSessionOptions(&options);
    if (!failure)
        failure = configure(options, ort, threads);
    if (!failure && append_provider)
        failure = append_provider(options, 0);
    if (!failure)
        failure = ort->CreateSession(ort->env, path, options, session);
    ort->ReleaseSessionOptions(options);
    return smrf_ort_check(error, ort, failure, path);
}
