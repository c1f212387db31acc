#include "proto/bytes/embed.h"
#include "proto/model/model_file.h"

SMRF_EMBED(street_model, "config/models/street.smrf");

const uint8_t *smrf_model_default_file(size_t *size)
{
    *size = street_model().size;
    return street_model().data;
}

smrf_status_t smrf_model_read_default(smrf_model_t **model, smrf_error_t *error)
{
    return smrf_model_read(model, error, street_model().data, street_model().size);
}
