#include "clients/cli/common/backbone.h"

#include "host/backbones.h"

#define TEXT(member)                                                                               \
    SMRF_FIELD_TEXT, offsetof(smrf_backbone_flags_t, member), .max = SMRF_SETTING_BYTES - 1

const smrf_field_t smrf_backbone_flags[] = {
    {"backbone_dir", TEXT(folder), .help = "Where `make large` put a large model's backbone"},
    {"backbone_provider", TEXT(provider),
     .help = "What runs the backbone: cpu, cuda, tensorrt or migraphx"},
    {0},
};

smrf_status_t smrf_cli_load_backbone(smrf_error_t *error, const smrf_backbone_flags_t *flags,
                                     const char *name)
{
    if (!*name)
        return SMRF_OK;
    smrf_settings_t settings;
    smrf_status_t status = smrf_settings_load(&settings, error, 0, NULL);
    if (status == SMRF_OK && *flags->provider)
        status = smrf_fields_set(&settings, error, smrf_setting_fields, "backbone_provider",
                                 flags->provider);
    if (status != SMRF_OK)
        return status;
    smrf_backbones_configure(*flags->folder ? flags->folder : settings.backbone_dir,
                             settings.backbone_provider);
    const smrf_backbone_t *backbone = smrf_backbone_named(name);
    return backbone ? smrf_backbone_load(error, backbone) : smrf_fail_memory(error);
}
