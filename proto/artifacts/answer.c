#include "proto/artifacts/answer.h"

#include "core/base/numbers.h"

#include <stdlib.h>

smrf_workspace_t *smrf_workspace_create(int threads, smrf_isa_t cap,
                                        smrf_rectifier_cache_t *rectifiers)
{
    smrf_workspace_t *workspace = calloc(1, sizeof *workspace);
    if (!workspace)
        return NULL;
    workspace->rectifiers = rectifiers;
    workspace->context = smrf_context_create(threads, cap);
    if (workspace->context)
        return workspace;
    free(workspace);
    return NULL;
}

void smrf_workspace_destroy(smrf_workspace_t *workspace)
{
    if (!workspace)
        return;
    smrf_workspace_trim(workspace);
    smrf_context_destroy(workspace->context);
    free(workspace);
}

size_t smrf_workspace_bytes(const smrf_workspace_t *workspace)
{
    size_t bytes = smrf_context_bytes(workspace->context);
    for (int i = 0; i < SMRF_COUNT(workspace->views); i++)
        bytes += smrf_arena_bytes(&workspace->views[i]);
    return bytes;
}

void smrf_workspace_trim(smrf_workspace_t *workspace)
{
    smrf_context_trim(workspace->context);
    smrf_fitted_camera_release(&workspace->camera);
    for (int i = 0; i < SMRF_COUNT(workspace->views); i++)
        smrf_arena_release(&workspace->views[i]);
}
