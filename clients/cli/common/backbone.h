/* The flags of the commands that can run a large model. */
#ifndef SMRF_CLIENTS_CLI_COMMON_BACKBONE_H
#define SMRF_CLIENTS_CLI_COMMON_BACKBONE_H

#include "host/settings.h"

/* Empty where the daemon's setting of the same name applies. */
typedef struct {
    smrf_setting_text_t folder, provider;
} smrf_backbone_flags_t;

extern const smrf_field_t smrf_backbone_flags[];

/* Call it before any thread starts. Does nothing for an empty name. */
smrf_status_t smrf_cli_load_backbone(smrf_error_t *error, const smrf_backbone_flags_t *flags,
                                     const char *name);

#endif
