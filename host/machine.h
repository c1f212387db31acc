#ifndef SMRF_HOST_MACHINE_H
#define SMRF_HOST_MACHINE_H

/* The cores that this process may use: its affinity, capped by its container's quota. */
int smrf_machine_cores(void);

#endif
