#include "host/machine.h"

#include "core/base/numbers.h"
#include "host/file.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

int smrf_machine_cores(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;

    /* "QUOTA PERIOD" in microseconds, or "max PERIOD". */
    smrf_buffer_t text = {0};
    smrf_error_t ignored;
    if (smrf_file_read(&text, &ignored, "/sys/fs/cgroup/cpu.max", 1 << 16) == SMRF_OK) {
        char *rest = NULL;
        const double quota = strtod((char *)text.data, &rest), period = strtod(rest, NULL);
        if (quota > 0 && quota < period * cores)
            cores = (int)ceil(quota / period);
    }
    smrf_buffer_release(&text);
    return smrf_max(cores, 1);
}
