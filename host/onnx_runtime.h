/* The part of ONNX Runtime's C API that we call. The library is opened at run time, so a build
 * needs neither it nor its header. Names and signatures are those of onnxruntime_c_api.h. */
#ifndef SMRF_HOST_ONNX_RUNTIME_H
#define SMRF_HOST_ONNX_RUNTIME_H

#include "core/base/error.h"

typedef struct OrtAllocator OrtAllocator;
typedef struct OrtEnv OrtEnv;
typedef struct OrtMemoryInfo OrtMemoryInfo;
typedef struct OrtModelMetadata OrtModelMetadata;
typedef struct OrtSession OrtSession;
typedef struct OrtSessionOptions OrtSessionOptions;
typedef struct OrtStatus OrtStatus; /* NULL is success */
typedef struct OrtTensorTypeAndShapeInfo OrtTensorTypeAndShapeInfo;
typedef struct OrtValue OrtValue;

enum {
    SMRF_ORT_FLOAT = 1, /* of ONNXTensorElementDataType */
    SMRF_ORT_UINT8 = 2,
};

/* Each function's place in OrtApi, a table to which releases only ever append; its result; its
 * name; and its parameters. */
#define SMRF_ORT_FUNCTIONS(X)                                                                      \
    X(2, const char *, GetErrorMessage, const OrtStatus *)                                         \
    X(3, OrtStatus *, CreateEnv, int log_level, const char *log_id, OrtEnv **)                     \
    X(6, OrtStatus *, DisableTelemetryEvents, const OrtEnv *)                                      \
    X(7, OrtStatus *, CreateSession, const OrtEnv *, const char *path, const OrtSessionOptions *,  \
      OrtSession **)                                                                               \
    X(9, OrtStatus *, Run, OrtSession *, const void *options, const char *const *input_names,      \
      const OrtValue *const *inputs, size_t, const char *const *output_names, size_t, OrtValue **) \
    X(10, OrtStatus *, CreateSessionOptions, OrtSessionOptions **)                                 \
    X(17, OrtStatus *, DisableMemPattern, OrtSessionOptions *)                                     \
    X(19, OrtStatus *, DisableCpuMemArena, OrtSessionOptions *)                                    \
    X(24, OrtStatus *, SetIntraOpNumThreads, OrtSessionOptions *, int)                             \
    X(49, OrtStatus *, CreateTensorWithDataAsOrtValue, const OrtMemoryInfo *, void *data,          \
      size_t bytes, const int64_t *shape, size_t rank, int type, OrtValue **)                      \
    X(51, OrtStatus *, GetTensorMutableData, OrtValue *, void **)                                  \
    X(60, OrtStatus *, GetTensorElementType, const OrtTensorTypeAndShapeInfo *, int *)             \
    X(61, OrtStatus *, GetDimensionsCount, const OrtTensorTypeAndShapeInfo *, size_t *)            \
    X(62, OrtStatus *, GetDimensions, const OrtTensorTypeAndShapeInfo *, int64_t *, size_t)        \
    X(65, OrtStatus *, GetTensorTypeAndShape, const OrtValue *, OrtTensorTypeAndShapeInfo **)      \
    X(69, OrtStatus *, CreateCpuMemoryInfo, int allocator_type, int memory_type, OrtMemoryInfo **) \
    X(76, OrtStatus *, AllocatorFree, OrtAllocator *, void *)                                      \
    X(78, OrtStatus *, GetAllocatorWithDefaultOptions, OrtAllocator **)                            \
    X(93, void, ReleaseStatus, OrtStatus *)                                                        \
    X(95, void, ReleaseSession, OrtSession *)                                                      \
    X(96, void, ReleaseValue, OrtValue *)                                                          \
    X(99, void, ReleaseTensorTypeAndShapeInfo, OrtTensorTypeAndShapeInfo *)                        \
    X(100, void, ReleaseSessionOptions, OrtSessionOptions *)                                       \
    X(111, OrtStatus *, SessionGetModelMetadata, const OrtSession *, OrtModelMetadata **)          \
    X(116, OrtStatus *, ModelMetadataLookupCustomMetadataMap, const OrtModelMetadata *,            \
      OrtAllocator *, const char *key, char **value)                                               \
    X(118, void, ReleaseModelMetadata, OrtModelMetadata *)                                         \
    X(130, OrtStatus *, AddSessionConfigEntry, OrtSessionOptions *, const char *, const char *)

typedef struct {
#define SMRF_ORT_MEMBER(place, result, name, ...) result (*name)(__VA_ARGS__);
    SMRF_ORT_FUNCTIONS(SMRF_ORT_MEMBER)
#undef SMRF_ORT_MEMBER
    void *library;
    OrtEnv *env;
    OrtMemoryInfo *host_memory;
    OrtAllocator *allocator;
} smrf_ort_t;

/* The library is never closed. */
smrf_status_t smrf_ort_open(smrf_ort_t *ort, smrf_error_t *error, const char *path);

/* provider is a name such as "CUDA", or NULL for the processor. The caller releases *session. */
smrf_status_t smrf_ort_create_session(OrtSession **session, smrf_error_t *error,
                                      const smrf_ort_t *ort, const char *path, const char *provider,
                                      int threads);

#define smrf_fail_backbone(error, ...)                                                             \
    smrf_fail(error, SMRF_UNUSABLE, "backbone_unusable", __VA_ARGS__)

/* Releases the runtime's status, and gives it as one of ours that names the path. */
static inline smrf_status_t smrf_ort_check(smrf_error_t *error, const smrf_ort_t *ort,
                                           OrtStatus *failure, const char *path)
{
    if (!failure)
        return SMRF_OK;
    const smrf_status_t status =
        smrf_fail_backbone(error, "%s: %s", path, ort->GetErrorMessage(failure));
    ort->ReleaseStatus(failure);
    return status;
}

#endif
