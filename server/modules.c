#include "server/server.h"

#define X(name) extern const smrf_module_t name;
MODULES
#undef X
#define X(name) &name,
const smrf_module_t *const smrf_modules[] = {MODULES NULL};
