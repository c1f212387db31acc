#include "server/adapters/kserve.h"
#include "server/adapters/label_studio.h"
#include "server/annotate/annotate.h"
#include "server/annotate/import/import.h"
#include "server/annotate/snapshot_cache.h"
#include "server/cameras/routes.h"
#include "server/cluster/cluster.h"
#include "server/daemon/daemon.h"
#include "server/infer/infer.h"
#include "server/jobs/review/ordered_list.h"
#include "server/jobs/running/lifecycle.h"
#include "server/models/routes.h"
#include "server/ops/routes.h"
#include "server/privacy/erase.h"
#include "server/trainings/trainings.h"
#include "server/web/page.h"

/* A module comes after those whose state it uses. /openapi.json keeps this order. */
const smrf_module_t *const smrf_modules[] = {
    &smrf_infer_module,     &smrf_models_module,       &smrf_cameras_module,
    &smrf_jobs_module,      &smrf_review_module,       &smrf_local_jobs_module,
    &smrf_gateway_module,   &smrf_worker_node_module,  &smrf_snapshots_module,
    &smrf_annotate_module,  &smrf_erase_module,        &smrf_import_module,
    &smrf_trainings_module, &smrf_label_studio_module, &smrf_kserve_module,
    &smrf_web_module,       &smrf_ops_module,          NULL,
};

_Static_assert(sizeof smrf_modules / sizeof(void *) <= SMRF_MAX_MODULES, "each has a state");
